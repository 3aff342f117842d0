"""Keeping solutions and the students' copies in separate folders."""

import re
from collections.abc import Iterable
from pathlib import Path

from .._support.output import MANIFEST

# The files are searched, not parsed, since a damaged notebook still gives its solutions away.
_SOLVED = re.compile(rb'"tags":\s*\[[^\]]*"solution"|### BEGIN SOLUTION')
_TO_SOLVE = re.compile(rb'"tags":\s*\[[^\]]*"answer"')


def check_handout_folder(folder: Path) -> None:
    """Refuse to write students' copies where a solved notebook lies, under any name."""
    if solved := _first(folder.rglob("*.ipynb"), _SOLVED):
        raise ValueError(f"{solved} has solutions; give --student a folder of its own")


def check_solution_folder(folder: Path) -> None:
    """Refuse to write solutions into a folder of students' copies, or into one inside it."""
    above = [parent for parent in folder.resolve().parents if (parent / MANIFEST).is_file()]
    notebooks = (path for each in [folder, *above] for path in sorted(each.glob("*.ipynb")))
    if copy := _first(notebooks, _TO_SOLVE):
        raise ValueError(f"{copy} is a student's copy; write the solutions outside its folder")


def _first(paths: Iterable[Path], pattern: re.Pattern[bytes]) -> Path | None:
    return next((p for p in paths if p.is_file() and pattern.search(p.read_bytes())), None)
