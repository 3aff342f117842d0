"""Write the three homework projects into a course folder, ready for nbgrader."""

import argparse
from pathlib import Path

from ._homework import write_homework

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m nbcore.course", description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder, or an nbgrader course of yours")
    folder = parser.parse_args().folder
    try:
        notebooks = write_homework(folder)
    except (OSError, ValueError) as error:
        parser.exit(2, f"nbcore: {error}\n")
    print("Wrote, with their solutions:", *notebooks, sep="\n  ")
    if b"configure_grading" not in (folder / "nbgrader_config.py").read_bytes():
        print("For right marks, end your nbgrader_config.py with these lines:")
        print("  from nbcore.course import configure_grading\n  configure_grading(c)")
    print(f"Next, in {folder}: nbgrader generate_assignment {notebooks[0].stem}")
