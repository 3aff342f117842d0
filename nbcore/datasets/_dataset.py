"""The container that every loader returns, and the notes that travel with it."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from .._encoding import Features, as_table, encode_labels
from .._support.prose import count
from ..text._columns import text_columns

NoteKind = Literal[
    "reading",  # how the file is written, and what its cells were taken for
    "role",  # what a column is used for
    "left out",  # columns that are no features
    "groups",  # rows that stay in one fold
    "kept",  # a column that stays a feature because the user named it
    "warning",  # a doubt that the user must see
]


class Note(str):
    """A decision or a doubt about a table. People read it as a sentence, and code by its fields.

    The ``message`` is a clause, without a capital or a full stop. It may end in ``advice``.
    """

    kind: NoteKind
    message: str
    columns: tuple[Any, ...]
    advice: str  # how to decide otherwise

    def __new__(cls, kind: NoteKind, message: str, *columns: Any, advice: str = "") -> Self:
        advice = advice and f"; {advice}"
        message += advice
        sentence = f"Warning: {message}" if kind == "warning" else message[0].upper() + message[1:]
        note = super().__new__(cls, f"{sentence}.")
        note.kind, note.message, note.columns, note.advice = kind, message, columns, advice
        return note

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.kind, self.message, *self.columns


def of_kind(notes: Iterable[str], *kinds: NoteKind) -> list[Note]:
    """Pick the notes of some kinds. A plain sentence, such as a user's own, has none."""
    return [note for note in notes if isinstance(note, Note) and note.kind in kinds]


def without_warnings(notes: Iterable[str]) -> list[str]:
    """Pick the notes that are no warnings, for a place where those are shown apart."""
    return [note for note in notes if not of_kind([note], "warning")]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A named classification problem.

    Parameters
    ----------
    name : str
        The label of its row in tables of results.
    X : DataFrame
        The features. The loaders give nominal ones the ``category`` type, with the declared levels
        in declared order, and numeric ones ``float64``.
    y : Series
        The classes, categorical. It keeps declared classes that no row has, and a missing value for
        each row without a class.
    notes : tuple of str, optional
        What :func:`read_dataset` decided and doubted, one sentence each.
    groups : array-like, optional
        A group for each row, such as its patient. A study never splits a group between training
        and test.
    noisy_y : array-like, optional
        The labels as people gave them. A study trains on these, and tests on ``y``.
    dropped : DataFrame, optional
        Repeated identifiers that :func:`read_dataset` left out. They may still serve as groups.
    annotations : DataFrame, optional
        Every label that was given, as rows by annotators, missing where one gave none.
    spelling : optional
        How its file was written, which ``read_dataset(like=...)`` reads the next one by.

    Examples
    --------
    >>> from nbcore import load_dataset
    >>> print(load_dataset("hepatitis").summary())
    hepatitis: 155 rows, 19 features (6 numeric, 13 categorical), 167 missing values
    Numeric: AGE, BILIRUBIN (6 missing), ALK_PHOSPHATE (29 missing), ...
    Categorical: SEX (2 levels), STEROID (2 levels, 1 missing), ...
    Classes in 'Class': DIE (32), LIVE (123)
    """

    name: str
    X: pd.DataFrame
    y: pd.Series
    notes: tuple[str, ...] = ()
    groups: pd.Series | None = None
    noisy_y: pd.Series | None = None
    dropped: pd.DataFrame | None = None
    annotations: pd.DataFrame | None = None
    spelling: Any = None

    def checked(self) -> Self:
        """Return the same data in the one form that studies and commands work on, or refuse it.

        ``X`` is a DataFrame or a two-dimensional array, with one type a column. ``y``, ``groups``
        and ``noisy_y`` are Series on one index. ``y`` and ``noisy_y`` have the same categories:
        the declared classes, or else the sorted ones, and then any that only ``noisy_y`` has.
        No row, level or class is dropped or moved.
        """
        X = _with_settled_types(as_table(self.X))
        given = {"y": self.y, "groups": self.groups, "noisy_y": self.noisy_y}
        columns = {
            field: _as_column(values, field, len(X))
            for field, values in given.items()
            if field == "y" or values is not None
        }
        y, index = columns["y"], (X if isinstance(X, pd.DataFrame) else columns["y"]).index
        classes = encode_labels(y, y.cat.categories if y.dtype == "category" else None)[0]
        if "noisy_y" in columns:
            classes = _with_noisy_labels(classes, columns["noisy_y"])
        dtype = pd.CategoricalDtype(_as_class_names(classes), getattr(y.dtype, "ordered", False))
        for field in columns.keys() - {"groups"}:
            labels = pd.Categorical.from_codes(
                encode_labels(columns[field], classes)[1], dtype=dtype
            )
            columns[field] = pd.Series(labels, name=columns[field].name)
        _refuse_measurements(np.asarray(columns["y"].dropna().unique()), len(X))
        return replace(self, X=X, **{field: c.set_axis(index) for field, c in columns.items()})

    def describe(self) -> pd.DataFrame:
        """Tabulate each feature's type, and its numbers of distinct and of missing values."""
        X = pd.DataFrame(self.X)
        types = ["numeric" if dtype.kind in "iuf" else "categorical" for dtype in X.dtypes]
        for j in text_columns(X):
            types[j] = "text"
        return pd.DataFrame(
            {"type": types, "distinct": X.nunique(), "missing": X.isna().sum()}, index=X.columns
        )

    def summary(self) -> str:
        """Say what the set holds: rows, types, missing values, classes, groups, noise and notes."""
        return f"{self.name}: " + "\n".join([*facts(self), *self.notes])

    def __repr__(self) -> str:
        rows, features = np.shape(self.X)
        classes = pd.Series(self.y).nunique()
        return f"<Dataset {self.name!r}: {rows} rows, {features} features, {classes} classes>"


def _with_settled_types(X: Features) -> Features:
    """Refuse what no fold could take, and give each column one type for all folds."""
    frame = pd.DataFrame(X)
    if len({isinstance(name, str) for name in frame}) > 1:
        raise ValueError("some column names are text and some are not: make them all text")
    floats = frame.infer_objects().select_dtypes("floating")
    for row, j in np.argwhere(np.isinf(floats.to_numpy(np.float64, na_value=np.nan)))[:1]:
        raise ValueError(f"column {floats.columns[j]!r} is infinite in row {row} (counted from 0)")
    untyped = frame.columns[frame.dtypes == np.dtype(object)]
    mixed = [c for c in untyped if infer_dtype(frame[c].dropna()) in ("mixed", "mixed-integer")]
    if not mixed:
        return X
    frame = frame.copy()
    for name in mixed:  # words among numbers
        frame[name] = frame[name].map(lambda v: str(v) if np.isscalar(v) else v, na_action="ignore")
    return frame if isinstance(X, pd.DataFrame) else frame.to_numpy()


def _as_column(values: Any, field: str, n_rows: int) -> pd.Series:
    if np.shape(values)[1:] == (1,):
        values = pd.DataFrame(values).iloc[:, 0].rename(getattr(values, "columns", [None])[0])
    if np.ndim(values) != 1:
        raise ValueError(f"{field} must hold one value a row; got shape {np.shape(values)}")
    if len(values) != n_rows:
        raise ValueError(f"X has {n_rows} rows but {field} has {len(values)}")
    return pd.Series(values)


def _with_noisy_labels(classes: NDArray, noisy_y: pd.Series) -> NDArray:
    """Add the labels that people gave and that no row truly has."""
    used = pd.Index(encode_labels(noisy_y)[0], dtype=object)
    new = used[~used.isin(classes)].tolist()
    if len(new) == len(used):
        raise ValueError(
            f"noisy_y has none of y's classes: {new[:3]} against {classes[:3].tolist()}"
        )
    if not new:
        return classes
    warnings.warn(f"noisy_y has the label {new[0]!r}, which y lacks; is it misspelt?", stacklevel=3)
    return np.array([*classes, *new], dtype=object)


def _as_class_names(classes: NDArray) -> NDArray:
    """Give the classes a type that classifiers take."""
    classes = pd.Series(classes).infer_objects().to_numpy()
    if classes.dtype == object and infer_dtype(classes) != "string":  # such as pd.cut's intervals
        return np.array([str(label) for label in classes], dtype=object)
    return classes


def _refuse_measurements(classes: NDArray, n_rows: int) -> None:
    mostly_distinct = classes.dtype.kind in "iuf" and len(classes) > max(20, n_rows / 2)
    if mostly_distinct or (classes.dtype.kind == "f" and (classes != np.rint(classes)).any()):
        raise ValueError(
            "y is continuous, not a set of classes: bin it, make its labels text, or choose "
            "another class column"
        )


def facts(data: Dataset) -> list[str]:
    """Return the lines of a summary, without the name and the notes."""
    features, y = data.describe(), pd.Series(data.y)
    kinds: dict[str, list[str]] = {"numeric": [], "categorical": [], "text": []}
    for name, kind, distinct, missing in features.itertuples():
        details = [count(distinct, "level")] * (kind == "categorical")
        details += [f"{missing:,} missing"] * (missing > 0)
        kinds[kind].append(f"{name} ({', '.join(details)})" if details else str(name))
    classes = _first([f"{label} ({n:,})" for label, n in y.value_counts(sort=False).items()])
    texts = f", {len(kinds['text'])} text" if kinds["text"] else ""
    lines = [
        f"{count(len(y), 'row')}, {count(len(features), 'feature')} "
        f"({len(kinds['numeric'])} numeric, {len(kinds['categorical'])} categorical{texts}), "
        f"{count(int(features['missing'].sum()), 'missing value')}",
        *(f"{kind.title()}: {_first(names)}" for kind, names in kinds.items() if names),
        f"Classes{_source(y)}: {classes}{_without(y, 'a class')}",
    ]
    if data.groups is not None:
        groups = pd.Series(data.groups)
        sizes = groups.value_counts().loc[lambda counts: counts > 0]
        lines.append(
            f"Groups{_source(groups)}: {len(sizes):,}, of {sizes.min():,} to {sizes.max():,} "
            f"rows{_without(groups, 'a group')}"
        )
    if data.noisy_y is not None:
        given, wrong = pd.Series(data.noisy_y), wrong_labels(data)
        lines.append(
            f"Noisy labels{_source(given)}: {wrong.sum():,} of {len(wrong):,} "
            f"({wrong.mean():.1%}) differ from the class{_without(given, 'one')}"
        )
    return lines


def wrong_labels(data: Dataset) -> pd.Series:
    """Tell whether ``noisy_y`` differs from ``y``, by position, for the rows that have both."""
    true, given = (pd.Series(labels).to_numpy(object) for labels in (data.y, data.noisy_y))
    pairs = pd.DataFrame({"true": true, "given": given}).dropna()
    return pairs["true"] != pairs["given"]


def _source(column: pd.Series) -> str:
    return "" if column.name is None else f" in {column.name!r}"


def _without(column: pd.Series, what: str) -> str:
    return f"; {count(column.isna().sum(), 'row')} without {what}" if column.hasnans else ""


def _first(items: list[str], most: int = 30) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")
