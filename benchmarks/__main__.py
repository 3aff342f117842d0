"""Measure the rows of docs/performance.md, and exit 1 if one is beyond its limit."""

import argparse
import importlib
import os
import sys

PARTS = ["paper", "study", "large", "growth", "reading", "sets", "swarm", "family", "commands"]


def main() -> int:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}")
    # Idle threads spin, and would be counted as CPU time on both sides.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

    print("| work | nbcore | peer | result |\n" + "| --- " * 4 + "|")
    beyond = []
    for part in parts:
        for row in importlib.import_module(f"benchmarks.{part}").rows():
            print("|", " | ".join(row[:4]), "|", flush=True)
            if not row.within:
                beyond.append(f"{row.work}: beyond its limit ({row.limit})")
    for line in beyond:
        print(line, file=sys.stderr)
    return int(bool(beyond))


if __name__ == "__main__":
    sys.exit(main())
