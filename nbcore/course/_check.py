"""Marking an answer against its key. The keys are in ``answers/``, one file for each notebook."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from importlib.resources import files
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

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
    file = files(__package__) / "answers" / f"{_FORMER_NUMBERS.get(notebook, notebook)}.toml"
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
        given = _plain(answer)
    except Exception as error:  # whatever a student's code raises
        return 4, f"Not yet: your code raised {type(error).__name__}: {error}{hint}"
    if {item is ... for item in _leaves(given)} == {True}:  # still the scaffold
        return 3, "Not answered yet."
    if any(item is ... for item in _leaves(given)):
        return 3, "Not yet: a part of the answer is still `...`."
    if all(item is None for item in _leaves(given)):
        return 3, "Not yet: the answer is empty or None. Is a `return` missing?"
    if trial:
        try:
            given = _plain(trial(answer))
        except Exception as error:
            kind = f"the answer should be {key['kind']}. " if "kind" in key else ""
            return 2, f"Not yet: {kind}Trying it raised {type(error).__name__}: {error}{hint}"

    right = key["answer"]
    options = {name: key[name] for name in ("tolerance", "any_order") if name in key}
    if any(_matches(given, one, **options) for one in [right, *key.get("also", [])]):
        return 0, f"Right. {key.get('why', '')}".strip()
    for mistake in key.get("mistakes", []):
        if _matches(given, mistake["answer"], **options):
            return 1, f"Not yet.\nHint: {mistake['hint']}"
    if not trial:
        for scale, unit in [(0.01, "a fraction of 1, not a percentage"), (100, "in percent")]:
            if _matches(given, right, scale=scale, **options):
                return 1, f"Not yet: the answer should be {unit}."
        any_order = key.get("any_order", False)
        if (part := _misfit(given, right, any_order)) is not None:
            what = "the answer" if part is right else "each result"
            return 2, f"Not yet: {what} should be {_describe(part, any_order)}.{hint}"
    return 1, f"Not yet.{hint}"


# Whether an answer says the same as a key's, in whichever form it is written.

_LONGEST = 10_000  # far more items than any answer has; an iterator may have no end
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class _Labelled(list):
    """The values of a dict or a Series, which may be meant by label or by position."""

    def __init__(self, items: Iterable[tuple[Any, Any]]) -> None:
        pairs = list(items)
        super().__init__(_plain(value) for _, value in pairs)
        self.labels = [_word(label) for label, _ in pairs]

    def ordered(self, wanted: Iterable[Any]) -> list[Any]:
        """Return the values in the order of these labels. The others fill the places left."""
        places: dict[int, int] = {}
        names = [_word(name) for name in wanted]
        for same in (str.__eq__, _abbreviates):
            for place, name in sorted(enumerate(names), key=lambda pair: -len(pair[1])):
                for i, label in enumerate(self.labels):
                    if i not in places.values() and same(label, name):
                        places.setdefault(place, i)
        others = (i for i in range(len(self)) if i not in places.values())
        return [self[places[p] if p in places else next(others)] for p in range(len(names))]


def _plain(value: Any) -> Any:
    """Return a value as single items in nested lists."""
    if isinstance(value, pd.DataFrame):
        value = value.squeeze()
    if isinstance(value, pd.DataFrame):
        return _Labelled(value.iterrows())
    if isinstance(value, Mapping | pd.Series):
        return _Labelled(value.items())
    if isinstance(value, np.ndarray | np.generic):
        value = value.squeeze().tolist()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(item) for item in islice(value, _LONGEST)]
    return value


def _leaves(given: Any) -> Iterator[Any]:
    """Yield the single items of a `_plain` answer."""
    if isinstance(given, list):
        for item in given:
            yield from _leaves(item)
    else:
        yield given


def _matches(
    given: Any, right: Any, tolerance: float = 0.005, any_order: bool = False, scale: float = 1
) -> bool:
    """Tell whether a `_plain` answer, with its numbers times `scale`, says the same as a key's."""
    if isinstance(right, list | dict):
        given, right = _side_by_side(given, right)
        if any_order:
            given, right = sorted(given, key=_rank), sorted(right, key=_rank)
        return len(given) == len(right) and all(
            _matches(one, other, tolerance, scale=scale)
            for one, other in zip(given, right, strict=True)
        )
    if isinstance(given, list):
        return len(given) == 1 and _matches(given[0], right, tolerance, scale=scale)
    if isinstance(right, bool):
        return _TRUTH.get(_word(given)) is right
    if isinstance(right, str):
        return _word(given) == _word(right)
    if isinstance(right, int):
        return abs(_number(given) - right) <= 1e-9
    # With its sign, a percentage is right whether the key is in percent or not.
    scales = [1, 0.01] if isinstance(given, str) and "%" in given else [scale]
    return any(abs(_number(given) * each - right) <= tolerance + 1e-9 for each in scales)


def _misfit(given: Any, right: Any, any_order: bool = False) -> Any:
    """Return the part of a key for which the answer has the wrong kind of thing, or else None."""
    if isinstance(right, list | dict):
        items, parts = _side_by_side(given, right)
        if any_order:  # how many there are may be the question
            return right if any(_misfit(item, parts[0]) is not None for item in items) else None
        if len(items) != len(parts):
            return right
        return next((part for part in map(_misfit, items, parts) if part is not None), None)
    if isinstance(given, list):
        return _misfit(given[0], right) if len(given) == 1 else right
    if isinstance(right, bool):
        fits = _word(given) in _TRUTH
    elif isinstance(right, str):
        fits = isinstance(given, str) and (len(right) > 1 or _is_letter(_word(given)))
    else:
        number = _number(given)
        fits = number.is_integer() if isinstance(right, int) else not np.isnan(number)
    return None if fits else right


def _describe(right: Any, any_order: bool = False) -> str:
    """Name the kind of an answer."""
    if isinstance(right, list | dict):
        first, *_ = right.values() if isinstance(right, dict) else right
        kind = "letters" if _is_letter(first) else "names" if isinstance(first, str) else "values"
        labels = f" ({', '.join(right)})" if isinstance(right, dict) else ""
        return f"a list of {kind}" if any_order else f"a list of {len(right)} {kind}{labels}"
    if _is_letter(right):
        return "the letter of one choice, in quotes"
    kinds = {bool: "True or False", str: "text in quotes", int: "one whole number"}
    return kinds.get(type(right), "one number")


def _side_by_side(given: Any, right: list | dict) -> tuple[list[Any], list[Any]]:
    """Return the items of an answer and those of its key, in the same order where labels tell."""
    parts = list(right.values() if isinstance(right, dict) else right)
    if isinstance(given, str):  # "a and d", "ad" or "8, 2"
        words = [word for word in re.split(r"[,;\s]+", given.strip()) if word != "and"]
        letters = _word("".join(words))
        return list(letters) if all(map(_is_letter, parts)) and len(letters) < 5 else words, parts
    if isinstance(given, _Labelled) and len(given) == len(parts):
        if isinstance(right, dict):
            return given.ordered(right), parts
        if isinstance(parts[0], str) and not isinstance(given[0], str):  # as from nsmallest
            return given.labels, parts
        if set(given.labels) == set(map(str, range(len(parts)))):  # a Series that was sorted
            return given.ordered(range(len(parts))), parts
    return given if isinstance(given, list) else [given], parts


def _abbreviates(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def _is_letter(value: Any) -> bool:
    return isinstance(value, str) and len(value) == 1 and value.isalpha()


def _word(value: Any) -> str:
    return re.sub(r"[\W_]", "", str(value)).casefold()


def _number(value: Any) -> float:
    if isinstance(value, bool):
        return np.nan
    try:
        return float(Fraction(value.strip(" %")) if isinstance(value, str) else value)
    except (TypeError, ValueError, ArithmeticError):
        return np.nan


def _rank(value: Any) -> tuple[int, Any]:
    return (1, _word(value)) if np.isnan(_number(value)) else (0, _number(value))
