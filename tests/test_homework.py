"""Release the homework and grade it with nbgrader, as docs/teaching.md says.

A kernel takes seconds to start. So one submission is graded by the real command, and for the
others only nbgrader's kernel is replaced, by ``exec`` in this process.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import nbformat
import pytest
from nbformat import from_dict
from nbformat.v4 import new_code_cell, new_notebook
from traitlets.config import Config

from nbcore.course import configure_grading
from nbcore.course._homework import PROJECTS, _notebook, write_homework

pytest.importorskip("nbgrader")
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.converters.base import NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import Execute, NbGraderPreprocessor

pytestmark = pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")  # nbgrader's own

# Slips that students make, as edits of the solutions. Each passes the tests that they can see.
SLIPS = {
    "own_rule": {
        ', "classes": "declared"': "",
        'wilcoxon(lead, alternative="greater").pvalue < 0.5': "lead.mean() > 0",
    },
    "find_the_leak": {'{"b", "d", "e"}': '{"b", "d"}', '"visit", "dose",': '"visit",'},
    "audit_a_file": {
        'cross_val_predict(model, X, place, cv=cv, method="predict_proba")': (
            "model.fit(X, place).predict_proba(X)"
        ),
        "beta(wrong + 1, tested - wrong + 1)": "beta(wrong, tested - wrong)",
    },
}
LOST = {
    "own_rule": {"experiment_test", "verdict_test"},
    "find_the_leak": {"leaks_test", "new_patients_test"},
    "audit_a_file": {"doubt_test", "interval_test"},
}


class InThisProcess(NbGraderPreprocessor):
    def preprocess(self, nb, resources):
        names = {"__name__": "__main__"}
        with chdir(resources["metadata"]["path"]):
            for cell in (cell for cell in nb.cells if cell.cell_type == "code"):
                if "skip-execution" in cell.metadata.get("tags", []):
                    continue
                try:
                    exec(cell.source, names)
                except Exception as error:
                    fields = {"ename": type(error).__name__, "evalue": str(error), "traceback": []}
                    cell.outputs = [nbformat.v4.new_output("error", **fields)]
        return nb, resources


def read(course, step, project):
    return nbformat.read(course / step / project / f"{project}.ipynb", 4)


def directory(course, project, student="*"):
    names = {"course_id": "nbcore", "assignment_id": project, "student_id": student}
    return CourseDirectory(root=str(course), **names)


def submit(course, project, student, name=None):
    """Hand in the released copy: untouched, with the solutions, or with slips in them."""
    folder = course / "submitted" / (name or student) / project
    shutil.copytree(course / "release" / project, folder)
    notebook, slips = read(course, "release", project), SLIPS[project] if student == "half" else {}
    for cell, source in zip(notebook.cells, read(course, "source", project).cells, strict=True):
        marks = cell.metadata.nbgrader
        if marks.solution and student != "empty" and (student == "right" or not marks.grade):
            cell.source = source.source
            for right, wrong in slips.items():
                cell.source = cell.source.replace(right, wrong)
    nbformat.write(notebook, folder / f"{project}.ipynb")
    return notebook, folder / f"{project}.ipynb"


def grade(course, project, student):
    steps = Autograde.class_traits()["autograde_preprocessors"].default()
    config = Config()
    config.Autograde.autograde_preprocessors = [InThisProcess if s is Execute else s for s in steps]
    configure_grading(config)
    Autograde(coursedir=directory(course, project, student), config=config).start()


def points(course, project, student):
    """The points that each test cell got, and the most that it could."""
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        grades = book.find_submission_notebook(project, project, student).grades
        return {g.name: (g.score, g.max_score) for g in grades if g.name.endswith("_test")}


def errors(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [(output.ename, output.evalue) for output in outputs if output.output_type == "error"]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    write_homework(folder)
    with pytest.MonkeyPatch.context() as patch:  # nbgrader looks for alembic on the PATH
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        for project in PROJECTS:
            GenerateAssignment(coursedir=directory(folder, project)).start()
    return folder


@pytest.mark.parametrize("project", PROJECTS)
def test_the_released_copy_has_no_solution_and_no_hidden_test(course, project):
    text = "\n".join(cell.source for cell in read(course, "release", project).cells)
    assert "YOUR CODE HERE" in text and "YOUR ANSWER HERE" in text
    for secret in ["SOLUTION", "HIDDEN", "For the marker", "WRONG_TICKETS", *SLIPS[project]]:
        assert secret not in text


@pytest.mark.parametrize("student", ["right", "half", "empty"])
@pytest.mark.parametrize("project", PROJECTS)
def test_submissions_get_all_half_and_none_of_the_points(course, project, student):
    submit(course, project, student)
    grade(course, project, student)

    got = points(course, project, student)
    assert sum(most for _, most in got.values()) == 8
    assert sum(score for score, _ in got.values()) == {"right": 8, "half": 4, "empty": 0}[student]
    if student == "half":
        assert {name for name, (score, _) in got.items() if not score} == LOST[project]
    if student == "right":
        assert errors(read(course, Path("autograded", student), project)) == []


@pytest.fixture(scope="module")
def quick_course(tmp_path_factory):
    """A course whose one project runs at once: two answers, each with a test of one point."""
    folder = tmp_path_factory.mktemp("quick")
    task = """
```python answer NAME
def NAME():
    ### BEGIN SOLUTION
    return 1
    ### END SOLUTION
```

```python test NAME 1
### BEGIN HIDDEN TESTS
assert NAME() == 1
### END HIDDEN TESTS
```
"""
    (folder / "source/quick").mkdir(parents=True)
    text = "".join(f"Write {name}.\n{task.replace('NAME', name)}" for name in "fg")
    nbformat.write(_notebook(text), folder / "source/quick/quick.ipynb")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        GenerateAssignment(coursedir=directory(folder, "quick")).start()
    return folder


@pytest.mark.filterwarnings("ignore::nbformat.warnings.DuplicateCellId")
def test_each_student_gets_a_right_mark_or_a_named_problem(quick_course, caplog):
    blank = read(quick_course, "release", "quick").cells
    skipped = [
        from_dict(c | {"metadata": c.metadata | {"tags": ["skip-execution"]}}) for c in blank
    ]
    right = read(quick_course, "source", "quick").cells
    right = [from_dict(b | {"source": r.source}) for b, r in zip(blank, right, strict=True)]
    text, f, f_test, *g = right
    own_cell = new_code_cell("def f():\n    return 1")
    bare = [new_code_cell(cell.source) for cell in (f, f_test)]
    classroom = {  # what each student hands in, and the mark or the problem
        "a_damaged": ({"quick": None}, "does not appear to be JSON"),
        "b_two_versions": ({"quick": right, "quick (1)": right[:3]}, "holds different answers"),
        "c_other_notebook": ({"quick": bare}, "holds no copy of quick.ipynb"),
        "skipped_tests": ({"quick": skipped}, 0),
        "deleted_tests": ({"quick": [f, g[1]]}, 2),
        "deleted_tests_of_no_answer": ({"quick": [blank[1], g[1]]}, 1),
        "duplicated_cells": ({"quick": [text, text, f, f, f_test, f_test, *g]}, 2),
        "duplicated_stub": ({"quick": [text, blank[1], f, blank[1], f_test, *g]}, 2),
        "answer_in_a_new_cell": ({"quick": [text, own_cell, f_test, *g]}, 2),
        "test_before_answer": ({"quick": [text, f_test, f, *g]}, 2),
        "zipped_on_a_mac": ({"quick": right, "._quick": None}, 2),
        "renamed": ({"quick (1)": right}, 2),
        "renamed_beside_others": ({"quick": blank, "quick (1)": right, "notes": bare}, 2),
    }
    for student, (files, _) in classroom.items():
        folder = quick_course / "submitted" / student / "quick"
        folder.mkdir(parents=True)
        for name, cells in files.items():
            text = json.dumps(new_notebook() | {"cells": cells}) if cells else '{"cells": ['
            (folder / f"{name}.ipynb").write_text(text)

    with pytest.raises(NbGraderException):
        grade(quick_course, "quick", "*")
    for student, (_, expected) in classroom.items():
        assert (f"for student '{student}'" in caplog.text) == isinstance(expected, str), student
        if isinstance(expected, str):
            assert expected in caplog.text
        else:
            got = points(quick_course, "quick", student)
            assert sum(score for score, _ in got.values()) == expected, student


def test_the_real_command_grades_with_our_configuration(course, tmp_path):
    notebook, path = submit(course, "find_the_leak", "right", "kernel")
    notebook.cells = [c for c in notebook.cells if not c.metadata.nbgrader.locked]
    nbformat.write(notebook, path)
    path.rename(path.with_stem("find_the_leak (1)"))
    command = [sys.executable, "-m", "nbgrader", "autograde", "find_the_leak", "--student=kernel"]
    own_settings = {f"JUPYTER_{kind}_DIR": str(tmp_path) for kind in ("CONFIG", "DATA")}
    done = subprocess.run(command, cwd=course, env=os.environ | own_settings, capture_output=True)
    assert done.returncode == 0 and b"not recognized" not in done.stderr, done.stderr
    assert sum(score for score, _ in points(course, "find_the_leak", "kernel").values()) == 8


def test_a_lecturers_own_files_are_never_replaced(tmp_path):
    config = tmp_path / "nbgrader_config.py"
    config.write_text("# mine")
    first, *_ = write_homework(tmp_path)
    first.write_text("edited")
    with pytest.raises(FileExistsError, match="own_rule exists"):
        write_homework(tmp_path)
    assert (config.read_text(), first.read_text()) == ("# mine", "edited")
