"""Run the committed notebooks again and store their outputs in place.

Usage: python tools/refresh_notebooks.py [NAME...]

They run as a new reader's would: offline, with their default parameters, in an empty folder.
A notebook that fails is left as it was.
"""

import os
import sys
import tempfile
from contextlib import chdir

import nbformat

from nbcore.course import _run, _series


def main(names: list[str]) -> int:
    """Refresh the named notebooks, or all, and return the exit status."""
    status = 0
    for path in _series.choose(names):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            os.environ["NBCORE_DATA"] = folder
            notebook, failure = _run.execute(_series.read(path))
        print(f"{path.stem}: {failure or 'refreshed'}", flush=True)
        if failure:
            status = 1
        else:
            nbformat.write(notebook, path)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
