"""Marking an answer against its key. The keys are in ``answers/``, one file for each notebook."""

import tomllib
from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from ._matching import describe, is_blank, leaves, matches, misfit, plain

# Copies that students already hold call a notebook by the number that it had then.
_FORMER_NUMBERS = {
    "00": "start_here",
    "01": "estimation_problems",
    "02": "m_estimate",
    "03": "idm_intervals",
    "04": "discretization",
    "05": "label_noise",
    "06": "m_sweep",
    "07": "comparing_classifiers",
    "08": "full_comparison",
    "09": "pso_nb",
    "10": "what_holds",
    "11": "robust_nb",
    "12": "your_own_data",
    "13": "noise_as_it_is",
    "14": "finding_wrong_labels",
    "15": "when_not_to_decide",
    "16": "bayes_theorem",
    "17": "beta_and_dirichlet",
    "18": "calibration",
}


def check(
    exercise: str,
    answer: Any,
    trial: Callable[[Any], Any] | None = None,
    *,
    cases: Sequence[tuple] | None = None,
) -> None:
    """Print whether an answer is right. A wrong one gets a hint, and an untouched one does not.

    Parameters
    ----------
    exercise : str
        The exercise's permanent id: its notebook's name, without the number, and its own.
    answer : object
        A number, a word, or several in a list, dict, array or Series. A function is called
        here, so that an error in unfinished code is reported and stops nothing.
    trial : callable, optional
        Where many answers are right: what it returns for the answer is marked in its place.
    cases : list of tuples, optional
        The arguments of each call of a function. Lists and tables among them are tried as NumPy
        arrays, as pandas objects and as lists, since the function may be written for any of these.

    Examples
    --------
    >>> check("start_here.dry_soil", ...)
    Not answered yet.
    >>> check("start_here.dry_soil", "a")
    Not yet: the answer should be one number.
    Hint: ...
    """
    key = read_key(exercise)
    attempts = [answer] if cases is None else [partial(_call, answer, cases, f) for f in _FORMS]
    verdicts: dict[int, str] = {}
    for attempt in attempts:
        distance, verdict = _mark(attempt, trial, key)
        verdicts.setdefault(distance, verdict)
        if not distance:
            break
    print(verdicts[min(verdicts)])


def require(condition: Any, message: str) -> None:
    """Stop a notebook with a message if one of its parameters has a value that it cannot use.

    Parameters
    ----------
    condition : bool
        What must hold.
    message : str
        Names the parameter, and the values that it may have.

    Examples
    --------
    >>> m = -1
    >>> require(m >= 0, "m must be 0 or more")
    Traceback (most recent call last):
    ValueError: m must be 0 or more
    """
    if not condition:
        raise ValueError(message)


def read_key(exercise: str) -> dict[str, Any]:
    """Return an exercise's key: its answer and hint, and what else is known of it."""
    notebook, _, name = exercise.partition(".")
    file = files(__package__) / "answers" / f"{notebook}.toml"
    if not file.is_file():
        file = files(__package__) / "answers" / f"{_FORMER_NUMBERS.get(notebook)}.toml"
    keys = tomllib.loads(file.read_text(encoding="utf-8")) if file.is_file() else {}
    if name not in keys:
        raise ValueError(f"there is no exercise called {exercise!r} in this version of nbcore")
    return keys[name]


_FORMS = (
    lambda numbers: numbers,
    lambda numbers: pd.Series(numbers) if numbers.ndim == 1 else pd.DataFrame(numbers),
    lambda numbers: numbers.tolist(),
)


def _call(function: Callable[..., Any], cases: Sequence[tuple], form: Callable) -> list[Any]:
    """Return what a function gives in each case, with its lists and tables in one form."""
    return [
        function(*(form(np.array(x, float)) if np.ndim(x) else x for x in case)) for case in cases
    ]


def _mark(answer: Any, trial: Callable[[Any], Any] | None, key: dict[str, Any]) -> tuple[int, str]:
    """Return how far an answer is from being right, and what to say of it."""
    hint = f"\nHint: {key['hint']}"
    try:
        answer = answer() if callable(answer) else answer
        given = plain(answer)
    except Exception as error:  # whatever a student's code raises
        return 4, f"Not yet: your code raised {type(error).__name__}: {error}{hint}"
    if is_blank(given):
        return 3, "Not answered yet."
    if any(item is ... for item in leaves(given)):
        return 3, "Not yet: a part of the answer is still `...`."
    if all(item is None for item in leaves(given)):
        return 3, "Not yet: the answer is empty or None. Is a `return` missing?"
    if trial:
        try:
            given = plain(trial(answer))
        except Exception as error:
            kind = f"the answer should be {key['kind']}. " if "kind" in key else ""
            return 2, f"Not yet: {kind}Trying it raised {type(error).__name__}: {error}{hint}"

    right = key["answer"]
    options = {name: key[name] for name in ("tolerance", "any_order") if name in key}
    if any(matches(given, one, **options) for one in [right, *key.get("also", [])]):
        return 0, f"Right. {key.get('why', '')}".strip()
    for mistake in key.get("mistakes", []):
        if matches(given, mistake["answer"], **options):
            return 1, f"Not yet.\nHint: {mistake['hint']}"
    if not trial:
        for scale, unit in [(0.01, "a fraction of 1, not a percentage"), (100, "in percent")]:
            if matches(given, right, scale=scale, **options):
                return 1, f"Not yet: the answer should be {unit}."
        any_order = key.get("any_order", False)
        if (part := misfit(given, right, any_order)) is not None:
            what = "the answer" if part is right else "each result"
            return 2, f"Not yet: {what} should be {describe(part, any_order)}.{hint}"
    return 1, f"Not yet.{hint}"
