"""Whether an answer says the same as a key's, in whichever form it is written."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

_LONGEST = 10_000  # far more items than any answer has; an iterator may have no end
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class _Labelled(list):
    """The values of a dict or a Series, which may be meant by label or by position."""

    def __init__(self, items: Iterable[tuple[Any, Any]]) -> None:
        pairs = list(items)
        super().__init__(plain(value) for _, value in pairs)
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


def plain(value: Any) -> Any:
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
        return [plain(item) for item in islice(value, _LONGEST)]
    return value


def leaves(given: Any) -> Iterator[Any]:
    """Yield the single items of a `plain` answer."""
    if isinstance(given, list):
        for item in given:
            yield from leaves(item)
    else:
        yield given


def is_blank(given: Any) -> bool:
    """Tell whether a `plain` answer is still the scaffold's."""
    return {item is ... for item in leaves(given)} == {True}


def matches(
    given: Any, right: Any, tolerance: float = 0.005, any_order: bool = False, scale: float = 1
) -> bool:
    """Tell whether a `plain` answer, with its numbers times `scale`, says the same as a key's."""
    if isinstance(right, list | dict):
        given, right = _side_by_side(given, right)
        if any_order:
            given, right = sorted(given, key=_rank), sorted(right, key=_rank)
        return len(given) == len(right) and all(
            matches(one, other, tolerance, scale=scale)
            for one, other in zip(given, right, strict=True)
        )
    if isinstance(given, list):
        return len(given) == 1 and matches(given[0], right, tolerance, scale=scale)
    if isinstance(right, bool):
        return _TRUTH.get(_word(given)) is right
    if isinstance(right, str):
        return _word(given) == _word(right)
    if isinstance(right, int):
        return abs(_number(given) - right) <= 1e-9
    # With its sign, a percentage is right whether the key is in percent or not.
    scales = [1, 0.01] if isinstance(given, str) and "%" in given else [scale]
    return any(abs(_number(given) * each - right) <= tolerance + 1e-9 for each in scales)


def misfit(given: Any, right: Any, any_order: bool = False) -> Any:
    """Return the part of a key for which the answer has the wrong kind of thing, or else None."""
    if isinstance(right, list | dict):
        items, parts = _side_by_side(given, right)
        if any_order:  # how many there are may be the question
            return right if any(misfit(item, parts[0]) is not None for item in items) else None
        if len(items) != len(parts):
            return right
        return next((part for part in map(misfit, items, parts) if part is not None), None)
    if isinstance(given, list):
        return misfit(given[0], right) if len(given) == 1 else right
    if isinstance(right, bool):
        fits = _word(given) in _TRUTH
    elif isinstance(right, str):
        fits = isinstance(given, str) and (len(right) > 1 or _is_letter(_word(given)))
    else:
        number = _number(given)
        fits = number.is_integer() if isinstance(right, int) else not np.isnan(number)
    return None if fits else right


def describe(right: Any, any_order: bool = False) -> str:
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
