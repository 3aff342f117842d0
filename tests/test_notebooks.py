"""The form of the committed notebooks, as docs/writing-notebooks.md gives it.

nbval compares their outputs with a fresh run. Here each runs once more, as a student's copy on
other parameters.
"""

import ast
import base64
import io
import json
import re
import tomllib
from itertools import pairwise
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

from nbcore import course
from nbcore.course import _run, _series
from nbcore.course._html import markdown_to_html
from nbcore.course._series import student_copy, tags

SERIES = _series.choose()
KEYS = Path(course.__file__).parent / "answers"
KEY_FIELDS = {"answer", "also", "kind", "hint", "why", "mistakes", "tolerance", "any_order"}
WIDEST_FIGURE = 570  # pixels, or 5.5 inches; type of 9 points is then still legible on a phone


@pytest.fixture(params=SERIES, ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture
def cells(path):
    return _series.read(path).cells


def code(cells):
    return [cell for cell in cells if cell.cell_type == "code"]


def tagged(cells, tag):
    return [cell for cell in cells if tag in tags(cell)]


def prose(cells):
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


def link_to(path):
    title = _series.read(path).cells[0].source.splitlines()[0].removeprefix("# ")
    return f"[{title}]({path.name})"


def exercises(cells):
    """Each solution with its check."""
    return list(zip(tagged(code(cells), "solution"), tagged(cells, "check"), strict=True))


def driven_part(cells):
    """The code from the parameters to the summary."""
    (parameters,) = tagged(cells, "parameters")
    (summary,) = (cell for cell in cells if "## Summary" in prose([cell]))
    return code(cells[cells.index(parameters) : cells.index(summary)])


def needs_and_minutes(path):
    head = _series.read(path).cells[0].source
    assumes, minutes = re.search(
        r"\*\*Assumes:\*\*(.+)\*\*Time:\*\* (\d+) min", head, re.S
    ).groups()
    return set(re.findall(r"\]\((\d\d)_\w+\.ipynb\)", assumes)), int(minutes)


def test_the_series_is_numbered_without_gaps():
    assert [int(path.name[:2]) for path in SERIES] == list(range(len(SERIES)))


def test_the_numbers_are_the_reading_order():
    for path, following in pairwise(SERIES):
        assert f"Next: {link_to(following)}" in _series.read(path).cells[-1].source
        assert max(needs_and_minutes(following)[0]) < following.name[:2], following.name


def test_the_first_notebook_lists_what_it_assumes_and_its_time(path):
    overview = prose(_series.read(SERIES[0]).cells)
    row = re.search(rf"^\| {re.escape(link_to(path))}.*\|(.*)\| (\d+) \|$", overview, re.M)
    assert row, "notebook 00 has no row for it"
    assert (set(re.findall(r"\d\d", row[1])), int(row[2])) == needs_and_minutes(path)


def test_title_goals_summary_and_exercises(path, cells):
    assert cells[0].source.startswith(f"# {path.name[:2]} · ")
    assert "**Goals.**" in cells[0].source and needs_and_minutes(path)
    _, closing = prose(cells).split("## Summary")
    assert "## Exercises" in closing and "**Problem" in closing
    assert prose(cells).count("**Quick question") >= 2
    assert "## Further reading" in closing


def test_every_cell_has_run_in_order(cells):
    assert [cell.execution_count for cell in code(cells)] == list(range(1, len(code(cells)) + 1))


def test_outputs_are_clean(cells):
    for cell in code(cells):
        for output in cell.outputs:
            assert output.output_type != "error" and output.get("name") != "stderr"
            shown = {k: v for k, v in output.get("data", {}).items() if k != "image/png"}
            text = output.get("text", "") + json.dumps(shown)
            assert not re.search(r"(?<![\w.])/(home|root|tmp|work|Users|var)/| at 0x", text)
            assert not re.search(r"\[\d+ rows x \d+ columns\]", text), (
                "nbval cannot see hidden rows"
            )


def test_only_sliders_escape_nbval(cells):
    for cell in code(cells):
        assert "NBVAL_" not in cell.source
        allowed = {"nbval-ignore-output", _series.SLIDER} if "interact(" in cell.source else set()
        assert set(tags(cell)) - {"parameters", "solution", "check"} == allowed


def test_code_writes_no_prose(cells):
    assert not [cell.source for cell in code(cells) if "Markdown(" in cell.source]


def test_figures_have_alt_text_and_fit_a_phone(cells):
    for cell in code(cells):
        images = [o.data["image/png"] for o in cell.outputs if "image/png" in o.get("data", {})]
        assert len(images) == ("alt" in cell.metadata), f"one figure, with alt:\n{cell.source}"
        for image in images:
            assert len(cell.metadata.alt.split()) >= 8
            width = Image.open(io.BytesIO(base64.b64decode(image))).width
            assert width <= WIDEST_FIGURE, cell.source


def test_every_equation_is_typeset(cells):
    html = markdown_to_html(prose(cells), [])
    html = re.sub(r"<(code|pre)\b.*?</\1>", "", html, flags=re.DOTALL)
    assert not re.findall(r".{0,30}(?:\$|\\[A-Za-z]).{0,30}", html)


def test_one_parameters_cell_whose_values_the_command_accepts(path, cells):
    (cell,) = tagged(cells, "parameters")
    defaults = {
        (line.target if isinstance(line, ast.AnnAssign) else line.targets[0]).id: (
            ast.literal_eval(line.value)
        )
        for line in ast.parse(cell.source).body
    }
    assert cell.metadata.tests and all(
        defaults | other != defaults for other in cell.metadata.tests
    )
    for values in [defaults, *cell.metadata.tests]:
        pairs = [(name, str(value)) for name, value in values.items()]
        parsed = _series.parse_parameters(pairs, {"": _series.read(path)})[""]
        assert json.dumps(parsed) == json.dumps(values) or parsed == values


def test_an_exercise_is_a_question_a_solution_and_a_check(cells):
    kinds = {"solution": "s", "check": "c"}
    letters = "".join(
        next((kinds[tag] for tag in tags(cell) if tag in kinds), "x")
        if cell.cell_type == "code"
        else ("w" if "solution" in tags(cell) else "q")
        for cell in cells
    )
    assert set(re.sub("qw?sc", "", letters)) <= {"q", "x"}
    assert len(exercises(cells)) >= 3
    for solution, check in exercises(cells):
        assert len({solution.source, solution.metadata.scaffold, solution.metadata.wrong}) == 3
        assert printed(check).startswith("Right"), check.source


def test_each_check_has_a_key_whose_hints_keep_the_answer(path, cells):
    (file,) = (f for f in KEYS.iterdir() if f.stem in path.stem.split("_", 1))
    keys = tomllib.loads(file.read_text(encoding="utf-8"))
    keys = {name: key for name, key in keys.items() if not key.get("retired")}
    sources = "\n".join(cell.source for cell in tagged(cells, "check"))
    assert re.findall(rf'check\(\s*"{file.stem}\.(\w+)"', sources) == list(keys)
    for name, key in keys.items():
        assert set(key) <= KEY_FIELDS, name
        hints = " ".join(entry["hint"] for entry in [key, *key.get("mistakes", [])])
        if type(key["answer"]) in (int, float):
            assert key["answer"] not in map(float, re.findall(r"\d+(?:\.\d+)?", hints)), name


def test_the_student_copy_has_answer_cells_and_no_trace_of_a_solution(path, cells):
    student = student_copy(_series.read(path))
    answered = [a for a, b in pairwise(student.cells) if "check" in tags(b) and not b.outputs]
    assert answered == tagged(student.cells, "answer")
    assert len(answered) == len(exercises(cells))
    whole = json.dumps(student)
    for solution in tagged(cells, "solution"):
        assert json.dumps(solution.source)[1:-1] not in whole


def with_values(part, values):
    """The cells that the parameters drive, with these values in force."""
    assignments = "\n".join(f"{name} = {value!r}" for name, value in values.items())
    return [part[0].source, assignments, *(cell.source for cell in part[1:])]


def refusal(part, values):
    """Code that prints why the parameters' part refuses these values."""
    source = "\n".join(with_values(part, values))
    return f"try:\n    exec({source!r})\nexcept ValueError as error:\n    print('Refused:', error)"


@pytest.mark.slow
def test_a_student_copy_runs_on_other_parameters_and_its_checks_tell_right_from_wrong(
    path, tmp_path, monkeypatch
):
    # A kernel takes seconds to start, so all that needs one shares this run.
    notebook = _series.read(path)
    student = code(student_copy(notebook).cells)
    part = driven_part(student_copy(notebook).cells)
    first, *others = part[0].metadata.tests
    start = student.index(part[0])

    steps = [cell.source for cell in student[:start]] + with_values(part, first)
    steps += [cell.source for cell in student[start + len(part) :]]
    for values in others:
        steps += with_values(part, values)
    checks = {check.source for _, check in exercises(notebook.cells)}
    expected = {i: r"Not answered yet\.\n$" for i, step in enumerate(steps) if step in checks}
    for solution, check in exercises(notebook.cells):
        # The wrong answer must be judged as an answer, not fail as code.
        attempts = {
            solution.metadata.wrong: r"Not yet(\.|: the answer should).*\nHint: \S",
            **dict.fromkeys([*solution.metadata.get("also", []), solution.source], "Right"),
        }
        for attempt, verdict in attempts.items():
            steps += [attempt, check.source]
            expected[len(steps) - 1] = verdict
    for values in part[0].metadata.get("refused", []):
        steps.append(refusal(part, values))
        names = "|".join(name.replace("_", ".") for name in values)
        expected[len(steps) - 1] = rf".*Refused: .*\b({names})\b"

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NBCORE_DATA", str(tmp_path))
    trial = new_notebook(cells=list(map(new_code_cell, steps)), metadata=notebook.metadata)
    executed, failure = _run.execute(trial)
    assert failure is None
    for i, pattern in expected.items():
        assert re.match(pattern, printed(executed.cells[i]), re.S), "\n".join(steps[i - 1 : i + 1])
    outputs = [output for cell in executed.cells for output in cell.outputs]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
