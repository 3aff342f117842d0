"""What a check cell says to the many ways of being right and wrong."""

import json
import tomllib
from decimal import Decimal
from fractions import Fraction
from itertools import count
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from nbcore.course import _check, check, require
from nbcore.course._series import student_copy

SHARES = {"oak": 0.5, "elm": 0.3, "ash": 0.2}
KEYS = {
    f"{file.stem}.{name}": key
    for file in sorted(Path(_check.__file__).with_name("answers").iterdir())
    for name, key in tomllib.loads(file.read_text("utf-8")).items()
}


@pytest.fixture
def says(monkeypatch, capsys):
    def says(given, answer, trial=None, cases=None, **key):
        key = {"answer": answer, "hint": "Think.", **key}
        monkeypatch.setattr(_check, "read_key", lambda _: key)
        assert check("00.any", given, trial, cases=cases) is None
        return capsys.readouterr().out

    return says


@pytest.mark.parametrize(
    ("answer", "ways"),
    [
        (1 / 3, [1 / 3, 0.33, Fraction(1, 3), Decimal("0.333"), "1/3", np.float32(1 / 3)]),
        (0.25, [[0.25], np.array([[0.25]]), pd.Series({"p": 0.25}), pd.DataFrame([[0.25]])]),
        (16, [16, 16.0, np.int64(16), 15.9999999999999, lambda: 16]),
        ("b", ["b", "B", " (b) ", "b.", np.str_("b"), ["b"]]),
        (False, [False, np.False_, "no", "False"]),
        ([1, 0.5], [(1, 0.5), np.array([[1], [0.5]]), pd.Series([1, 0.5]), iter([1, 0.5])]),
        ([[1, 2], [3, 4]], [np.array([[1, 2], [3, 4]]), pd.DataFrame([[1, 2], [3, 4]])]),
        (SHARES, [SHARES, pd.Series(SHARES).sort_index(), [0.5, 0.3, 0.2], pd.DataFrame([SHARES])]),
        (SHARES, [{"Ash": 0.2, "oaks": 0.5, "other": 0.3}, "0.5, 30%, 1/5"]),
        ([3, 1, 2], [pd.Series([3, 1, 2]).sort_values(), {1: 1, 0: 3, 2: 2}]),
        (["a", "d"], ["ad", "A and D", "a, d"]),
        (["balance-scale", "tae"], [pd.Series({"Balance scale": -9.0, "tae": -4.0})]),
        ([7], [7, [7], np.array([7])]),
    ],
)
def test_any_way_of_being_right_is_right(says, answer, ways):
    for given in ways:
        assert says(given, answer, why="Because.") == "Right. Because.\n", given


@pytest.mark.parametrize(
    ("answer", "ways"),
    [
        (1 / 3, [0.34, 33.3, -1 / 3, [1 / 3, 2 / 3], np.nan, np.inf]),
        (16, [16.004, 15, "sixteen"]),
        ("b", ["a", "ab", ["a", "b"], 2]),
        (True, [False, "maybe", 0.7, [True, False]]),
        ([1, 2], [[2, 1], [1], [1, 2, 3], [1, ...], 1, "12"]),
        (SHARES, [{"elm": 0.5, "oak": 0.3, "ash": 0.2}, [0.2, 0.3, 0.5]]),
    ],
)
def test_a_near_miss_is_not(says, answer, ways):
    for given in ways:
        assert says(given, answer).startswith("Not yet"), given


@pytest.mark.parametrize("answer", [0.25, 16, "b", True, [1, 2], [[1], [2]], SHARES])
@pytest.mark.parametrize("any_order", [False, True])
def test_no_value_makes_a_check_raise(says, answer, any_order):
    odd = [object(), int, len, np, b"x", 1j, 10**400, "1/0", pd.NA, pd.NaT, pd.DataFrame(), {}]
    odd += [count(), [[1], "a", None], {(1, 2): {3}}, np.zeros((2, 2, 2)), np.array(None)]
    for given in odd:
        said = says(given, answer, any_order=any_order)
        assert said.startswith("Not yet"), given


@pytest.mark.parametrize("given", [..., [..., ...], {"oak": ...}, lambda: [..., ...]])
def test_a_scaffold_gets_no_hint(says, given):
    assert says(given, 0.25) == "Not answered yet.\n"


def test_each_kind_of_slip_is_named(says):
    assert says(lambda: 1 / 0, 1).startswith("Not yet: your code raised ZeroDivisionError")
    assert says([1, 2], 0.25).startswith("Not yet: the answer should be one number.")
    assert "`return` missing" in says(lambda: [None, None], [1, 2])
    assert "still `...`" in says([1, ...], [1, 2])
    assert "a list of 3 values (oak, elm, ash)" in says([0.5, 0.5], SHARES)
    assert "each result should be one number" in says([[1, 2], [3, 4]], [0.5, 0.5])
    assert "the letter of one choice" in says("The hospital", "c")
    assert "one whole number" in says(15.5, 16)
    assert "a fraction of 1" in says([50, 30, 20], SHARES)
    assert "in percent" in says(0.871, 87.1)
    assert says(["a"], ["a", "d"], any_order=True) == "Not yet.\nHint: Think.\n"
    mistakes = [{"answer": 25.0, "hint": "A fraction, please."}]
    assert says(25, 0.25, mistakes=mistakes) == "Not yet.\nHint: A fraction, please.\n"
    assert says(26, 0.25, mistakes=mistakes) == "Not yet.\nHint: Think.\n"


def test_a_trial_marks_what_an_answer_does(says):
    def is_even(n):
        return n % 2 == 0

    assert says(8, True, is_even).startswith("Right")
    assert says(7, True, is_even).startswith("Not yet.")
    assert says(..., True, is_even).startswith("Not answered")
    assert says([7], True, is_even, kind="a number").startswith("Not yet: the answer should be a n")


def test_a_function_may_be_written_for_an_array_a_series_or_a_list(says):
    cases = [([1, 5], 2), ([3, 0], 1)]
    for top in (lambda x: x.take(x.argmax()), lambda x: x[x.idxmax()], lambda x: x.pop(x[0] < 2)):
        assert says(lambda x, k, top=top: k * top(x), [10, 3], cases=cases).startswith("Right")
    assert says(lambda x, k: x.idxmax(), [10, 3], cases=cases) == "Not yet.\nHint: Think.\n"
    assert says(lambda x, k: ..., [10, 3], cases=cases) == "Not answered yet.\n"
    assert "raised ZeroDivisionError" in says(lambda x, k: k / 0, [10, 3], cases=cases)


def forms(answer):
    """Other ways in which a student may write a key's answer."""
    if isinstance(answer, dict):
        backward = dict(reversed(answer.items()))
        return [backward, pd.Series(backward), *forms(list(answer.values()))]
    if isinstance(answer, list):
        mixed = [forms(item)[0] for item in answer]
        return [tuple(answer), mixed, pd.Series(answer), np.array(answer, object)]
    if isinstance(answer, str):
        return [answer.upper(), f"({answer})", [answer]]
    if isinstance(answer, bool):
        return [np.bool_(answer)]
    return [Fraction(answer), np.float32(answer), str(answer), pd.Series([answer])]


def near_misses(answer, tolerance):
    """A key's answer with one item a little off."""
    if isinstance(answer, dict | list):
        first, *rest = answer.values() if isinstance(answer, dict) else answer
        return [[miss, *rest] for miss in near_misses(first, tolerance)]
    if isinstance(answer, bool | str):
        return [not answer if isinstance(answer, bool) else "z"]
    step = 1 if isinstance(answer, int) else 1.5 * tolerance
    return [answer - step, answer + step]


def test_each_key_of_the_course_tells_right_from_wrong(capsys):
    def said(exercise, given):
        check(exercise, given)
        return capsys.readouterr().out

    for exercise, key in KEYS.items():
        for given in (
            form for right in [key["answer"], *key.get("also", [])] for form in forms(right)
        ):
            assert said(exercise, given).startswith("Right"), (exercise, given)
        for mistake in key.get("mistakes", []):
            assert mistake["hint"] in said(exercise, mistake["answer"]), exercise
        for given in near_misses(key["answer"], key.get("tolerance", 0.005)):
            assert said(exercise, given).startswith("Not yet"), (exercise, given)
        assert "should be" in said(exercise, object()), exercise
    assert said("bayes_theorem.no_spots", 20 / 810).startswith("Not yet")
    assert said("bayes_theorem.no_spots", 0.024).startswith("Right")


def test_a_key_may_loosen_or_tighten_the_comparison(says):
    assert says({"B", "a"}, ["b", "a"], any_order=True).startswith("Right")
    assert says([10, 9.0], [9, 10], any_order=True).startswith("Right")
    assert says(["a", "a"], ["b", "a"], any_order=True).startswith("Not yet")
    assert says(0.002, 0.001, tolerance=0.0001).startswith("Not yet")
    assert says(0.3, 0.25, tolerance=0.05).startswith("Right")


@pytest.mark.parametrize("name", ["00.nothing", "99.dry_soil", "dry_soil"])
def test_an_unknown_exercise_is_an_error(name):
    with pytest.raises(ValueError, match=f"no exercise called '{name}'"):
        check(name, 1)


def test_a_copy_from_an_earlier_release_still_checks_its_answers(capsys):
    released = json.loads((Path(__file__).parent / "released/exercises.json").read_text("utf-8"))
    for exercise, answer in released.items():
        check(exercise, answer)
        assert capsys.readouterr().out.startswith("Right"), exercise


def test_require():
    require(np.True_, "unused")
    with pytest.raises(ValueError, match="m must be"):
        require(False, "m must be 0 or more")


def test_a_student_copy_keeps_nothing_of_a_solution_and_leaves_the_original_alone():
    said = [new_output("stream", text="Right. secret")]
    solution = {"tags": ["solution"], "scaffold": "p = ...", "wrong": "p = 'near secret'"}
    cells = [
        new_markdown_cell("Question"),
        new_markdown_cell("secret", metadata={"tags": ["solution"]}),
        new_code_cell("p = 'secret'", metadata=solution, outputs=said),
        new_code_cell("check(p)", metadata={"tags": ["check"]}, outputs=said),
    ]
    notebook = new_notebook(cells=cells)
    before = nbformat.writes(notebook)
    student = student_copy(notebook)
    nbformat.validate(student)
    assert [cell.source for cell in student.cells] == ["Question", "p = ...", "check(p)"]
    assert student.cells[1].metadata == {"tags": ["answer"]}
    assert "secret" not in nbformat.writes(student)
    assert nbformat.writes(notebook) == before
