"""Making nbgrader's marks depend on a student's answers alone.

nbgrader trusts the cells that come back. It gives full marks to a test that is tagged to be skipped
and none for one that was deleted, and a duplicated cell stops the whole class. So each one is
rebuilt: the released notebook, with the student's answers and added cells put into it.
"""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nbformat import NotebookNode

_MISSING = "# This cell was deleted. The answer may be in a cell nearby."


def configure_grading(c: Any) -> None:
    """Make ``nbgrader autograde`` rebuild each submission from the released notebook.

    Parameters
    ----------
    c : traitlets.config.Config
        What ``get_config()`` returns in a course's ``nbgrader_config.py``.
    """
    c.Autograde.pre_convert_hook = name_as_released
    c.Autograde.sanitize_preprocessors.prepend([rebuild])


def name_as_released(notebooks: list[str], **_: Any) -> None:
    """Copy a submission such as ``own_rule (1).ipynb`` to the only name that nbgrader grades."""
    folder = Path(notebooks[0]).parent
    released = list(Path("release", folder.name).glob("*.ipynb"))
    if len(released) == 1 and not (folder / released[0].name).exists():
        notebooks.append(str(shutil.copy(notebooks[0], folder / released[0].name)))


def rebuild(_: "NotebookNode", resources: dict[str, Any]) -> tuple["NotebookNode", dict[str, Any]]:
    """Return the released notebook with a student's work in it. This is nbgrader's first step."""
    from ._series import read

    project, name = (resources["nbgrader"][key] for key in ("assignment", "notebook"))
    released = read(Path("release", project, f"{name}.ipynb"))
    folder = Path(resources["metadata"]["path"])
    # A zip file from a Mac has a hidden "._NAME.ipynb" beside each notebook, which is none.
    handed_in = {path.name: read(path) for path in sorted(folder.glob("[!.]*.ipynb"))}
    versions = {
        file: _merged(released, notebook)
        for file, notebook in handed_in.items()
        if _is_copy(notebook, released)
    }
    if not versions:
        raise ValueError(f"{folder} holds no copy of {name}.ipynb whose cells can be recognised")
    worked = {file: cells for file, cells in versions.items() if cells != released.cells}
    if len({tuple(cell.source for cell in cells) for cells in worked.values()}) > 1:
        raise ValueError(f"{folder} holds different answers in {' and '.join(worked)}; keep one")
    released.cells = next(iter(worked.values()), released.cells)
    return released, resources


def _marks(cell: "NotebookNode") -> dict[str, Any]:
    return cell.metadata.get("nbgrader", {})


def _is_copy(notebook: "NotebookNode", released: "NotebookNode") -> bool:
    """Tell whether most of a notebook's answers and tests are those of this project."""
    theirs, ours = (
        {m.get("grade_id") for m in map(_marks, each.cells) if m.get("solution") or m.get("grade")}
        for each in (notebook, released)
    )
    return len(theirs & ours) > len(theirs - ours)


def _merged(released: "NotebookNode", submitted: "NotebookNode") -> list["NotebookNode"]:
    """Return the released cells with the answers filled in, each followed by the cells added."""
    from nbformat import from_dict

    given = {_marks(cell).get("grade_id", cell.get("id")): cell for cell in released.cells}
    answers: dict[str, NotebookNode] = {}
    added: dict[str | None, list[NotebookNode]] = {name: [] for name in [None, *given]}
    place, seen = None, set()
    for number, cell in enumerate(submitted.cells):
        name = _marks(cell).get("grade_id") or cell.get("id")
        original = given.get(name)
        if original and name not in seen:
            place = name
            seen.add(name)
        if original and (not _marks(original).get("solution") or cell.source == original.source):
            continue
        if original and name not in answers:
            answers[name] = cell
        elif cell.source.strip():  # a second version of an answer runs where the student put it
            added[place].append(from_dict(cell | {"metadata": {}, "id": f"added-{number}"}))

    cells = added[None]
    for name, cell in given.items():
        if name in answers:
            cell = from_dict(cell | {"source": answers[name].source})
            if cell.cell_type == "markdown" and "attachments" in answers[name]:
                cell.attachments = answers[name].attachments
        elif _marks(cell).get("solution") and name not in seen:
            cell = from_dict(cell | {"source": _MISSING})  # the stub would undo such an answer
        cells += [cell, *added[name]]
    return cells
