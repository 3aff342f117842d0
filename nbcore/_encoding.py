"""Tables and labels as plain arrays.

Nominal columns become ``codes``: a value's position among its column's levels, -1 if it is missing,
and one past the last level if it was never seen. Numeric columns become ``numbers``, with NaN for
a missing value. Labels become their positions among the classes.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import validate_data

from ._compiled import small_codes, small_values

Features: TypeAlias = pd.DataFrame | NDArray

_MAX_SPARSE_CELLS = 50_000_000  # as for a file
_BLOCK_ROWS = 16_384
_SMALL = 256  # an array of integers below this is coded by look-up rather than by hashing
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_WHOLE = re.compile(r"([-+]?\d{1,100})([.,]00?)?")
_BOOLEANS = {"true": True, "false": False}


class MixedInputMixin:
    """Tell scikit-learn that an estimator takes text, missing values and sparse matrices."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


def as_table(X: Any) -> Features:
    """Return X as a DataFrame or a two-dimensional array, with its values' types intact."""
    if issparse(X):
        if math.prod(X.shape) > _MAX_SPARSE_CELLS:
            raise ValueError(
                f"a sparse X is made dense, and shape {X.shape} is over the limit of "
                f"{_MAX_SPARSE_CELLS:,} cells; keep fewer columns, for instance with max_features="
            )
        X = X.toarray(order="C")
    if not isinstance(X, pd.DataFrame):
        # NumPy would turn a list of text and numbers into text alone.
        dtype = object if isinstance(X, list | tuple) else None
        return check_array(X, dtype=dtype, ensure_all_finite=False)
    if 0 in X.shape:
        raise ValueError(f"X needs at least one row and one column; got shape {X.shape}")
    if not X.columns.is_unique:
        raise ValueError(f"X has two columns named {X.columns[X.columns.duplicated()][0]!r}")
    return X


def check_table(estimator: Any, X: Any, *, reset: bool) -> Features:
    """Return X as a table, and record (``reset``) or check its columns as scikit-learn does."""
    table = as_table(X)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return table


def holds_counts(X: Any) -> bool:
    """Tell whether X counts words: it is sparse, with integers none of which is negative."""
    return issparse(X) and X.dtype.kind in "iu" and csr_array(X).data.min(initial=0) >= 0


def holds_lists(column: pd.Series) -> bool:
    """Tell whether some cells are lists, dicts or arrays, which only a user's steps can read."""
    mixed = column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed")
    return mixed and not all(map(pd.api.types.is_hashable, column))


def check_counts(estimator: Any, X: Any, *, reset: bool) -> csr_array:
    """Return counts of words as a sparse matrix, and record or check their number of columns."""
    X = validate_data(estimator, X, reset=reset, accept_sparse="csr", ensure_non_negative=True)
    X = csr_array(X, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()  # a word that is absent must not bring its veto
    return X


def as_one_row(estimator: Any, row: Any) -> Any:
    """Make a table for a fitted estimator out of a Series, a dict or a list."""
    if isinstance(row, pd.DataFrame) or issparse(row):
        return row
    names = getattr(estimator, "feature_names_in_", None)
    if isinstance(row, Mapping | pd.Series):
        row = dict(row)
        if names is not None and (absent := [name for name in names if name not in row]):
            raise ValueError(f"the row has no value for {absent[0]!r}; use None if it is missing")
        keys = estimator._schema.names if hasattr(estimator, "_schema") else []
        if names is None and set(keys) != set(row):
            keys = list(row)
        row = [row[key] for key in (keys if names is None else names)]
    values = np.atleast_2d(np.array(row, dtype=object))
    if values.shape[1] != estimator.n_features_in_:
        raise ValueError(f"the row needs {estimator.n_features_in_} values; got {values.shape[1]}")
    return values if names is None else pd.DataFrame(values, columns=names)


def column_names(X: Features) -> list[Any]:
    """Name the columns; those of an array are ``x0``, ``x1`` and so on."""
    if isinstance(X, pd.DataFrame):
        return X.columns.tolist()
    return [f"x{j}" for j in range(X.shape[1])]


def take_rows(X: Features, rows: Any) -> Features:
    """Select rows by position."""
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def row_blocks(X: Features) -> Iterator[tuple[slice, Features]]:
    """Yield a long table piece by piece, so that work on it needs little memory."""
    for start in range(0, X.shape[0], _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        yield rows, X if X.shape[0] <= _BLOCK_ROWS else take_rows(X, rows)


class Levels(Protocol):
    """What counting needs to know of the nominal columns: two parts of a :class:`Schema`."""

    @property
    def n_levels(self) -> NDArray: ...

    @property
    def declared(self) -> NDArray: ...


@dataclass(frozen=True, eq=False)
class Schema:
    """Which columns are nominal, and with what levels.

    Attributes
    ----------
    names : list
        Every column's name; ``x0``, ``x1``, ... for an array.
    nominal, numeric : ndarray of int
        The positions of the columns of each kind.
    levels : list of Index
        The levels of each nominal column.
    declared : ndarray of bool
        For each nominal column, whether its dtype lists the levels; if not, they are those seen.
    """

    names: list[Any]
    nominal: NDArray
    numeric: NDArray
    levels: list[pd.Index]
    declared: NDArray

    @classmethod
    def of(cls, X: Features, categorical_features: Any = "from_dtype") -> Self:
        """Learn the schema of training rows."""
        names = column_names(X)
        columns = _columns(X, range(len(names)))
        is_nominal = _chosen(categorical_features, names)
        is_nominal |= [not _is_numeric(*pair) for pair in zip(columns, names, strict=True)]
        nominal, numeric = np.flatnonzero(is_nominal), np.flatnonzero(~is_nominal)
        declared = np.array([_declares_levels(columns[j]) for j in nominal], bool)
        if _all_integer_codes(X, nominal) and not (seen := small_values(X, _SMALL))[:, -1].any():
            levels = [np.flatnonzero(marks).tolist() for marks in seen]
        else:
            levels = [_levels(columns[j]) for j in nominal]
        return cls(names, nominal, numeric, [_as_index(found) for found in levels], declared)

    def extended(self, X: Features) -> Self:
        """Return the schema with the levels that are new in X added after the known ones."""
        levels = []
        for j, column in enumerate(_columns(X, self.nominal)):
            name, old, values = self.names[self.nominal[j]], self.levels[j], _levels(column)
            if old.empty and not pd.isna(column).all() and _is_numeric(column, name):
                raise ValueError(
                    f"column {name!r} had only missing values in the first batch, and was taken "
                    "for nominal; give it a numeric type there"
                )
            pairs = zip(values, self._find(j, values, respelt=False), strict=True)
            levels.append(_as_index([*old, *(value for value, code in pairs if code == len(old))]))
        return replace(self, levels=levels)

    @cached_property
    def n_levels(self) -> NDArray:
        """The number of levels of each nominal column, which is also its code for unseen values."""
        return np.array([len(levels) for levels in self.levels], dtype=np.int64)

    @cached_property
    def column_order(self) -> NDArray:
        """The index that puts [nominal columns..., numeric columns...] back in X's order."""
        return np.argsort(np.concatenate([self.nominal, self.numeric]))

    @cached_property
    def _small_table(self) -> NDArray | None:
        """Each column's codes for 0, 1, ..., _SMALL, if all levels are integers below that."""
        table = np.repeat(self.n_levels[:, None], _SMALL + 1, axis=1).astype(np.int32)
        for j, levels in enumerate(self.levels):
            if not all(type(level) is int and 0 <= level < _SMALL for level in levels):
                return None
            table[j, list(levels)] = np.arange(len(levels))
        return table

    @cached_property
    def _look_ups(self) -> list[tuple[dict[Any, int], set[type]]]:
        """Each column's code for each level, and the types of its levels."""
        listed = [levels.tolist() for levels in self.levels]
        return [({v: i for i, v in enumerate(found)}, set(map(type, found))) for found in listed]

    def _find(self, j: int, values: list[Any], *, respelt: bool = True) -> list[int]:
        """Return the codes of some values of the j-th nominal column.

        Without ``respelt``, values of the levels' own type count as new unless they are equal.
        """
        (known, types), levels = self._look_ups[j], self.levels[j]
        unseen, name = len(levels), self.names[self.nominal[j]]
        same_type = len(types) == 1 and types.issuperset(map(type, values))
        if same_type and (not respelt or all(value in known for value in values)):
            return [known.get(value, unseen) for value in values]
        try:
            places = match_labels(values, levels)
            if not same_type and max(places, default=0) < 0:
                _check_kinds(values, levels.tolist())
        except ValueError as error:
            raise ValueError(
                f"column {name!r} held {_types(levels)} in training but now holds "
                f"{_types(values)}, and {error}; give the column the type that it had in training"
            ) from None
        return [unseen if place < 0 else place for place in places]

    def codes(self, X: Features) -> NDArray:
        """Return the nominal columns as int32 codes."""
        if _all_integer_codes(X, self.nominal) and self._small_table is not None:
            return small_codes(X, self._small_table)
        codes = np.empty((len(self.nominal), len(X)), dtype=np.int32)
        for j, column in enumerate(_columns(X, self.nominal)):
            local, values = _factorize(column)
            all_missing = local.max(initial=-1) < 0  # whatever type they have
            codes[j] = -1 if all_missing else np.array([*self._find(j, values), -1])[local]
        return np.ascontiguousarray(codes.T)

    def code_blocks(self, X: Features) -> Iterator[tuple[slice, NDArray]]:
        """Yield the codes of a long table piece by piece."""
        return ((rows, self.codes(block)) for rows, block in row_blocks(X))

    def numbers(self, X: Features) -> NDArray:
        """Return the numeric columns as float64."""
        if isinstance(X, np.ndarray) and X.dtype.kind in "iuf":
            chosen = X.take(self.numeric, axis=1) if len(self.nominal) else X
            numbers = np.require(chosen, np.float64, ["C", "W"])  # one layout, one compilation
        else:
            numbers = np.empty((len(self.numeric), len(X)))
            for j, column in enumerate(_columns(X, self.numeric)):
                numbers[j] = _as_floats(column, self.names[self.numeric[j]])
            numbers = np.ascontiguousarray(numbers.T)
        if np.isinf(numbers).any():
            name = self.names[self.numeric[np.isinf(numbers).any(axis=0).argmax()]]
            raise ValueError(f"column {name!r} contains infinity: make it a number or NaN")
        return numbers


def _columns(X: Features, positions: Sequence[int] | NDArray) -> list[Any]:
    if isinstance(X, pd.DataFrame):
        names = X.columns.tolist()
        return [X[names[j]] for j in positions]
    return [X[:, j] for j in positions]


def _chosen(features: Any, names: list[Any]) -> NDArray:
    """Turn ``categorical_features`` into a mask."""
    if isinstance(features, str) and features in ("from_dtype", "all"):
        return np.full(len(names), features == "all")
    if np.ndim(features) != 1:
        raise ValueError(
            "categorical_features must be 'from_dtype', 'all', or a list of column names, "
            f"positions or booleans; got {features!r}"
        )
    if np.asarray(features).dtype == bool:
        if len(features) != len(names):
            raise ValueError(f"categorical_features needs {len(names)} booleans, one a column")
        return np.array(features)
    mask = np.zeros(len(names), dtype=bool)
    for feature in features:
        if isinstance(feature, int | np.integer) and 0 <= feature < len(names):
            mask[feature] = True
        elif feature in names:
            mask[names.index(feature)] = True
        else:
            raise ValueError(f"categorical_features names {feature!r}, which is not a column of X")
    return mask


def _is_numeric(column: Any, name: Any) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    if column.dtype.kind in "mMc":
        raise ValueError(f"column {name!r} has type {column.dtype}: make it numbers or text")
    if column.dtype.kind == "O" and not isinstance(column.dtype, pd.StringDtype):
        return pd.api.types.infer_dtype(np.asarray(column[~pd.isna(column)], object)) in _NUMERIC
    return column.dtype.kind in "iuf"


def _declares_levels(column: Any) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b"


def _all_integer_codes(X: Features, nominal: NDArray) -> bool:
    return isinstance(X, np.ndarray) and X.dtype.kind in "iu" and len(nominal) == X.shape[1]


def _levels(column: Any) -> list[Any]:
    return [False, True] if column.dtype.kind == "b" else _factorize(column)[1]


def _as_index(levels: list[Any]) -> pd.Index:
    return pd.Index(levels, dtype=object, tupleize_cols=False)


def _factorize(column: Any) -> tuple[NDArray, list[Any]]:
    """Return each value's position among the column's own levels, and those levels."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes, np.asarray(column.dtype.categories.array, object).tolist()
    plain = isinstance(column.dtype, np.dtype)
    codes, values = pd.factorize(np.asarray(column) if plain else column.array)
    return codes, np.asarray(values, object).tolist()


def _as_floats(column: Any, name: Any) -> NDArray:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return np.asarray(column)
    values = np.asarray(column, dtype=object)
    try:
        return np.where(pd.isna(values), np.nan, values).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"column {name!r} was numeric in training, but: {error}") from None


def as_labels(y: Any) -> NDArray:
    """Return labels as a one-dimensional array, without turning NaN into the text 'nan'."""
    if isinstance(y, list | tuple) and any(isinstance(label, str) for label in y):
        labels = np.array(y, dtype=object)
    else:
        labels = np.asarray(y)
    if labels.ndim != 1:
        raise ValueError(f"y must hold one label a row; got shape {labels.shape}")
    return labels


def encode_labels(y: Any, classes: Any = None, *, hint: str = "") -> tuple[NDArray, NDArray]:
    """Return the classes (by default those in y, sorted) and each row's code, -1 if missing."""
    codes, seen = pd.factorize(as_labels(y))
    if classes is None:
        try:
            classes = np.sort(seen)
        except TypeError:
            raise ValueError("y mixes text and numbers: make its labels all of one type") from None
    if np.ndim(classes) != 1 or not pd.Index(classes).is_unique or pd.isna(list(classes)).any():
        raise ValueError(f"classes must be a list of distinct labels; got {classes!r}")
    classes = as_labels(classes)
    places = pd.Index(classes, dtype=object).get_indexer(pd.Index(seen, dtype=object))
    if (places < 0).any():
        stranger = seen[places < 0].tolist()[0]
        raise ValueError(
            f"y has the label {stranger!r}, which is not among {classes.tolist()}{hint}"
        )
    return classes, np.append(places, -1)[codes]


def tie_order(classes: NDArray, given: Any) -> NDArray:
    """Return the positions of the classes, from the one that wins a tie to the one that loses.

    ``given`` is an estimator's parameter ``classes``. Without it the first class wins.

    Examples
    --------
    >>> tie_order(np.array(["a", "b", "c"]), ["c", "a", "b"])
    array([2, 0, 1])
    """
    rank = {} if given is None else {label: i for i, label in enumerate(given)}
    return np.argsort([rank.get(label, len(rank)) for label in classes], kind="stable")


def likeliest(scores: NDArray, classes: NDArray, given: Any) -> NDArray:
    """Return the position of each row's highest score; of equals, the first in ``given``."""
    order = tie_order(classes, given)
    return order[scores[:, order].argmax(axis=1)]


def align_columns(values: Any, own: Any, classes: Any, *, fill: float = 0.0) -> NDArray:
    """Turn a model's columns, one for each of its ``own`` classes, into those of ``classes``.

    A class that the model never saw gets ``fill``, and one that is not asked for is left out.
    """
    values, places = np.asarray(values, dtype=np.float64), np.array(match_labels(own, classes))
    aligned = np.full((len(values), len(classes)), fill)
    aligned[:, places[places >= 0]] = values[:, places >= 0]
    return aligned


def match_labels(values: Collection[Any], known: Iterable[Any]) -> list[int]:
    """Return each value's position among the known classes or levels, or -1 if it is none of them.

    A value matches its equal or, failing that, the only one with its :func:`meaning`. People type
    "ILL" for "ill", and a reader of CSV files turns "01" into 1 and "TRUE" into True, or not, by
    what else the column holds. If the lost type leaves a choice, as 1 does between "1" and "01",
    that is an error.

    Examples
    --------
    >>> match_labels(["ILL", "well", 1.0, "new"], ["well", "ill", "01"])
    [1, 0, 2, -1]
    """
    known = np.fromiter(known, object).tolist()
    equal = {(_kind(label), label): place for place, label in enumerate(known)}
    places = [equal.get((_kind(value), value), -1) for value in values]
    if -1 not in places:
        return places

    only_flags = _only_flags(known)
    alike = defaultdict(list)
    for place, label in enumerate(known):
        alike[meaning(label, only_flags)].append(place)
    for i, value in enumerate(values):
        if places[i] >= 0:
            continue
        _, meant = key = meaning(value, only_flags)
        found = alike.get(key, [])
        retyped = [place for place in found if _kind(known[place]) != _kind(value)]
        if len(retyped) > 1:
            raise ValueError(f"{value!r} could be {known[retyped[0]]!r} or {known[retyped[1]]!r}")
        is_code = isinstance(meant, float) and not meant.is_integer()  # "1.10" is not "1.1"
        if retyped or (len(found) == 1 and not is_code):
            places[i] = (retyped or found)[0]
    return places


def meaning(value: Any, flags_as_numbers: bool = False) -> tuple[str, Any]:
    """Return the kind and the value that a label stands for, whatever its case, spacing or type."""
    if isinstance(value, str):
        text = " ".join(value.casefold().split())
        if whole := _WHOLE.fullmatch(text):
            return "numbers", int(whole[1])
        if _NUMBER.fullmatch(text):
            return "numbers", float(text)
        value = _BOOLEANS.get(text, text)
    if flags_as_numbers and _kind(value) == "booleans":
        return "numbers", int(value)
    return _kind(value), value


def _only_flags(known: list[Any]) -> bool:
    """Tell whether True can stand for 1."""
    return all(meaning(label)[1] in (0, 1) for label in known)


def _check_kinds(values: list[Any], levels: list[Any]) -> None:
    """Refuse numbers where there were words, say: to skip them all as unseen would hide a fault."""
    flags = _only_flags(levels)
    has, had = (
        {kind for value in side for kind in (_kind(value), meaning(value, flags)[0])}
        for side in (values, levels)
    )
    if had and has.isdisjoint(had):
        raise ValueError(f"{values[0]!r} matches no level, such as {levels[0]!r}")


def _types(values: Iterable[Any]) -> str:
    return " and ".join(dict.fromkeys(f"{_kind(v)} ({type(v).__name__})" for v in values))


def _kind(value: Any) -> str:
    if isinstance(value, str):
        return "text"
    if isinstance(value, bool | np.bool_):
        return "booleans"
    return "numbers" if isinstance(value, Real | Decimal) else "other objects"
