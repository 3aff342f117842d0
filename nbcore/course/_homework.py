"""Turn the projects in ``homework/`` into nbgrader's source notebooks.

A project is Markdown. Each fenced block is a cell, and the words after its language give its
part: ``answer NAME``, ``answer NAME POINTS`` if it is marked by hand, or ``test NAME POINTS``.
"""

import re
from importlib.resources import files
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from .._support.output import writing_folder
from ._series import check_solution_folder

PROJECTS = ["own_rule", "find_the_leak", "audit_a_file"]
_FENCE = re.compile(r"^```(.+)\n((?s:.*?))^```$", re.MULTILINE)
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_CONFIG = """\
from nbcore.course import configure_grading

c = get_config()
configure_grading(c)
c.CourseDirectory.course_id = "nbcore"
c.Execute.timeout = 300  # seconds a cell; a student's own study can be slow
"""


def write_homework(folder: Path) -> list[Path]:
    """Write ``source/PROJECT/`` for each project, and return the notebooks' paths."""
    paths = [Path("source", name, f"{name}.ipynb") for name in PROJECTS]
    for path in paths:
        # A backup left in there would be released to the students as one more notebook.
        if (folder / path.parent).exists():
            raise FileExistsError(f"{folder / path.parent} exists; move it away to write it anew")
    check_solution_folder(folder)
    apples, true = orchard()
    wrong = true.index[true != apples["variety"].to_numpy()].tolist()
    with writing_folder(folder, "homework", keep_earlier=True) as stage:
        for path in paths:
            text = (files(__package__) / "homework" / f"{path.stem}.md").read_text("utf-8")
            (stage / path.parent).mkdir(parents=True)
            nbformat.write(_notebook(text.replace("WRONG_TICKETS", str(wrong))), stage / path)
        clinic().to_csv(stage / "source/find_the_leak/clinic.csv", index=False)
        apples.to_csv(stage / "source/audit_a_file/orchard.csv", index=False, sep=";", decimal=",")
        true.to_csv(stage / "source/audit_a_file/laboratory.csv")
        if not (folder / "nbgrader_config.py").exists():
            (stage / "nbgrader_config.py").write_text(_CONFIG, encoding="utf-8")
    return [folder / path for path in paths]


def _notebook(text: str) -> nbformat.NotebookNode:
    parts = _FENCE.split(text)
    blocks = [("markdown", parts[0])]
    for heading, code, prose in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        blocks += [(heading, code), ("markdown", prose)]
    filled = [(heading, source.strip()) for heading, source in blocks if source.strip()]
    cells = [_cell(f"cell-{i}", source, *head.split()) for i, (head, source) in enumerate(filled)]
    return new_notebook(cells=cells, metadata={"kernelspec": _KERNEL})


def _cell(
    place: str, source: str, language: str, part: str = "given", name: str = "", points: str = ""
) -> nbformat.NotebookNode:
    marks = {
        "schema_version": 3,
        "grade_id": f"{name}_{part}" if name else place,
        "solution": part == "answer",
        "locked": part != "answer",
        "grade": bool(points),
        "task": False,
    } | ({"points": int(points)} if points else {})
    new_cell = new_code_cell if language == "python" else new_markdown_cell
    return new_cell(source, id=place, metadata={"nbgrader": marks})


def clinic() -> pd.DataFrame:
    """Return three visits of each of 80 patients, whose markers say nothing of the diagnosis."""
    random = np.random.RandomState(0)
    patient = np.repeat(np.arange(80), 3)
    ill = random.permutation(np.arange(80) % 2)[patient]
    levels = random.normal(size=(80, 300))[patient] + random.normal(0, 0.3, size=(240, 300))
    visits = pd.DataFrame({"patient": patient + 1, "visit": np.tile([1, 2, 3], 80)})
    markers = pd.DataFrame(levels.round(2), columns=[f"m{j:03d}" for j in range(300)])
    after = {"dose": ill * random.choice([0, 5, 10, 10, 20], 240), "diagnosis": ill}
    return pd.concat([visits, markers, pd.DataFrame(after)], axis=1)


def orchard() -> tuple[pd.DataFrame, pd.Series]:
    """Return 450 apples, some of them in the wrong crate, and each ticket's true variety."""
    random = np.random.RandomState(0)
    true = np.repeat([0, 1, 2], 150)
    typical = np.array([[150, 11.0, 5.5, 7.0], [172, 12.6, 4.4, 7.9], [140, 13.2, 6.4, 8.1]])
    measured = typical[true] + random.normal(size=(450, 4)) * [12, 0.8, 0.6, 0.5]
    given = np.where((true == 1) & (random.rand(450) < 0.3), 0, true)
    given = np.where(random.rand(450) < 0.03, (given + 1) % 3, given)
    apples = pd.DataFrame(measured.round(1), columns=["weight", "sugar", "acid", "firmness"])
    varieties = np.array(["Amber", "Blush", "Crisp"])
    apples["variety"] = varieties[given]
    # Tickets are given out crate by crate, so they repeat each label, right or wrong.
    order = np.lexsort([random.rand(450), given])
    apples = apples.iloc[order]
    apples.insert(0, "ticket", np.arange(1001, 1451))
    return apples, pd.Series(varieties[true[order]], apples["ticket"], name="variety")
