"""The notebooks of the series: finding them, setting their parameters, and students' copies."""

import ast
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from .._support.output import MANIFEST
from .._support.paths import NOTEBOOKS

# Other batch runners, plain papermill among them, pass over cells with this tag. They could hang
# at a widget (see _run._ShellChannel), and would not notice its errors.
SLIDER = "skip-execution"


def choose(names: Sequence[str] = ()) -> list[Path]:
    """Return the notebooks named as "10", "m_sweep" or "10_m_sweep"; by default all."""
    series = sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))
    if not series:
        raise ValueError(f"there are no notebooks in {NOTEBOOKS}")
    known: dict[str, Path] = {}
    for path in series:
        number, words = path.stem.split("_", 1)
        known |= dict.fromkeys([number, str(int(number)), words, path.stem], path)
    chosen = set()
    for name in names:
        stem = Path(name).name.removesuffix(".ipynb")
        if stem not in known:
            raise ValueError(
                f"no notebook is called {name!r}{_hint(stem, (p.stem for p in series))}"
            )
        if Path(name).name != name and Path(name).resolve() != known[stem].resolve():
            raise ValueError(
                f"{name!r} is not the series' own {stem}; run other files with papermill"
            )
        chosen.add(known[stem])
    return sorted(chosen) or series


def _hint(word: str, choices: Iterable[str]) -> str:
    """Return the end of an error message: the nearest choice, or else all of them."""
    choices = sorted(choices)
    for nearest in get_close_matches(word, choices, n=1):
        return f"; did you mean {nearest!r}?"
    return f"; choose from {', '.join(choices)}" if choices else ""


def read(path: Path) -> NotebookNode:
    """Read a notebook, or raise a ValueError that names it."""
    try:
        notebook = nbformat.convert(nbformat.reader.reads(path.read_text("utf-8-sig")), 4)
        # Jupyter and its extensions add fields of their own, which do no harm.
        nbformat.validate(notebook, relax_add_props=True)
    except Exception as error:  # nbformat fails in many ways on JSON that is no notebook
        raise ValueError(f"{path} cannot be read as a notebook") from error
    return notebook


def tags(cell: NotebookNode) -> list[str]:
    """Return a cell's tags."""
    return cell.metadata.get("tags", [])


# Parameters. Papermill only warns of a misspelt name, and passes a list on as a string, so
# ``-p NAME VALUE`` is checked against the notebooks' own defaults.

_CHOICES = {"suite": ("starter", "full"), "protocol": ("published", "corrected")}
_WORDS = {"true": True, "false": False, "none": None}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", list: "a list"}
_BY_ANNOTATION = {"str": "", "int": 0, "float": 0.0, "bool": False, "list": []}


def parse_parameters(
    pairs: Sequence[Sequence[str]], notebooks: Mapping[str, NotebookNode]
) -> dict[str, dict[str, Any]]:
    """Return, for each notebook, the typed values of those parameters that it has."""
    declared = {title: _declared(notebook) for title, notebook in notebooks.items()}
    known = {name for parameters in declared.values() for name in parameters}
    values: dict[str, dict[str, Any]] = {title: {} for title in notebooks}
    for name, text in pairs:
        if name not in known:
            raise ValueError(f"no chosen notebook has the parameter {name!r}{_hint(name, known)}")
        if name in _CHOICES and text not in _CHOICES[name]:
            raise ValueError(f"{name} must be {' or '.join(_CHOICES[name])}; got {text!r}")
        for title, parameters in declared.items():
            if name in parameters:
                example, optional = parameters[name]
                try:
                    values[title][name] = _parse(text, example, optional)
                except (ValueError, TypeError, SyntaxError):
                    kind = _KINDS.get(type(example), "a value")
                    like = "" if optional else f", like its default {example!r}"
                    raise ValueError(
                        f"in {title}, {name} must be {kind}{like}; got {text!r}"
                    ) from None
    return values


def with_parameters(notebook: NotebookNode, values: Mapping[str, Any]) -> NotebookNode:
    """Return a copy whose parameters cell holds these values.

    Papermill would set them in a further cell, which undoes any later edit of this one.
    """
    copy = deepcopy(notebook)
    for cell in (cell for cell in copy.cells if "parameters" in tags(cell)):
        lines = cell.source.encode().splitlines(keepends=True)  # ast counts columns in bytes
        for name, old, _ in reversed(_assignments(cell.source)):
            if name in values:
                first, last = old.lineno - 1, (old.end_lineno or old.lineno) - 1
                before, after = lines[first][: old.col_offset], lines[last][old.end_col_offset :]
                lines[first : last + 1] = [before + repr(values[name]).encode() + after]
        cell.source = b"".join(lines).decode()
    return copy


def _assignments(source: str) -> list[tuple[str, ast.expr, str]]:
    """Return the name, the value and the annotation in each line of a parameters cell."""
    found = []
    for line in ast.parse(source).body:
        match line:
            case ast.Assign([ast.Name(name)], value):
                found.append((name, value, ""))
            case ast.AnnAssign(ast.Name(name), annotation, ast.expr() as value):
                found.append((name, value, ast.unparse(annotation)))
            case _:
                raise ValueError(f"a parameters cell holds `{ast.unparse(line)}`, not name = value")
    return found


def _declared(notebook: NotebookNode) -> dict[str, tuple[Any, bool]]:
    """Return an example of each parameter's type, and whether it may be None."""
    source = "\n".join(cell.source for cell in notebook.cells if "parameters" in tags(cell))
    parameters = {}
    for name, value, annotation in _assignments(source):
        default, kind = ast.literal_eval(value), re.split(r"\W", annotation)[0]
        example = _BY_ANNOTATION.get(kind) if default is None else default
        parameters[name] = list(example) if type(example) is tuple else example, default is None
    return parameters


def _parse(text: str, example: Any, optional: bool) -> Any:
    if optional and text == "None":
        return None
    if isinstance(example, str):
        return text
    try:
        value = _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text.strip())
    except (ValueError, SyntaxError):
        if example is not None:
            raise
        value = text
    return _like(value, example)


def _like(value: Any, example: Any) -> Any:
    if isinstance(value, tuple | list) and isinstance(example, tuple | list | None):
        # One float among the defaults, as in [0, 0.1], makes it a list of floats.
        item = max(example or [None], key=lambda x: isinstance(x, float))
        return [_like(x, item) for x in value]
    if type(example) is float and type(value) in (int, float):
        if not math.isfinite(value):
            raise ValueError(value)
        return float(value)
    if example is not None and type(value) is not type(example):
        raise TypeError(value)
    return value


# Students' copies, which never share a folder with solutions.

# The files are searched, not parsed, since a damaged notebook still gives its solutions away.
_SOLVED = re.compile(rb'"tags":\s*\[[^\]]*"solution"|### BEGIN SOLUTION')
_TO_SOLVE = re.compile(rb'"tags":\s*\[[^\]]*"answer"')


def student_copy(notebook: NotebookNode) -> NotebookNode:
    """Return a copy in which each solution has given way to a cell to answer in.

    That cell holds the solution's ``scaffold``. Solutions in Markdown are left out, and so is
    what the checks said of the solutions.
    """
    student = deepcopy(notebook)
    cells = []
    for cell in student.cells:
        if "check" in tags(cell):
            cell.update(outputs=[], execution_count=None)
        if "solution" not in tags(cell):
            cells.append(cell)
        elif cell.cell_type == "code":
            scaffold = cell.metadata.get("scaffold", "# Your answer")
            answer = nbformat.v4.new_code_cell(scaffold, metadata={"tags": ["answer"]})
            answer.id = cell.get("id", answer.id)
            cells.append(answer)
    student.cells = cells
    return student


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
