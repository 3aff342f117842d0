"""Noise beyond the papers' uniform kind, and each model's name and description.

Pair and matrix noise depend on a row's class alone. Borderline and instance noise depend on its
features: they see the columns of ``OneHot(StandardScores())``, but work from the levels' codes, so
that the indicators are never written out. Attribute noise changes the features themselves.
"""

import math
import os
import warnings
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import truncnorm

from .._checks import check_rate
from .._compiled import compiled
from .._encoding import Schema, as_table, match_labels
from .._support.one_hot import StandardScores
from ..datasets._columns import as_counts
from ..datasets._formats import read_grid
from ..datasets._table import is_number
from ..noise import (
    add_label_noise,
    any_rows,
    as_generator,
    decode,
    encode,
    n_changes,
    weka_label_noise,
)

_NEIGHBOURS = 10
_MAX_PAIRS = 10**9  # of rows to compare: all pairs of 31,622 rows, and a few seconds' work
_SPREAD = 0.1  # of the rows' chances to change
_MAX_BYTES = 20_000_000  # a thousand classes at full precision


def pair_label_noise(y: Any, rate: float, *, classes: Any = None, random_state: Any = None) -> Any:
    """Change exactly ``round(rate * n)`` of n labels, each to the next class.

    The last class goes to the first. With two classes this is `add_label_noise`.

    Parameters
    ----------
    y : array-like of shape (n,)
        The labels, which are left untouched. Missing ones stay so, and do not count toward n.
    rate : float
        The fraction to change, from 0 to 1.
    classes : array-like, optional
        The classes in the order of the cycle; by default those in ``y``, sorted.
    random_state : int, Generator or RandomState, optional
        The source of randomness.

    Returns
    -------
    Series or ndarray of shape (n,)
        The noisy labels; a Series with the same index if ``y`` is one.

    Examples
    --------
    >>> pair_label_noise(["ash", "elm", "oak"], 1).tolist()
    ['elm', 'oak', 'ash']
    """
    classes, labels = encode(y, rate, classes)
    rows = any_rows(labels, rate, as_generator(random_state))
    labels[rows] = (labels[rows] + 1) % len(classes)
    return decode(y, classes, labels)


def matrix_label_noise(
    y: Any, rate: float, *, matrix: Any, classes: Any = None, random_state: Any = None
) -> Any:
    """Change exactly ``round(rate * n)`` of n labels, in the pattern of a transition matrix.

    The matrix gives the pattern and ``rate`` the amount. A label's chance to change is in
    proportion to what its class's row holds off the diagonal, and that row picks its new class.

    Parameters
    ----------
    y : array-like of shape (n,)
        The labels, which are left untouched. Missing ones stay so, and do not count toward n.
    rate : float
        The fraction to change, from 0 to 1.
    matrix : DataFrame or array-like of shape (n_classes, n_classes)
        A row for each true class and a column for each given one: by name in a DataFrame, and
        otherwise in the order of ``classes``. Rows are divided by their sums, so counts will do.
        If the whole diagonal is zero, the entries are weights of errors and stay as they are.
    classes : array-like, optional
        All the classes; by default those in ``y``, sorted.
    random_state : int, Generator or RandomState, optional
        The source of randomness.

    Returns
    -------
    Series or ndarray of shape (n,)
        The noisy labels; a Series with the same index if ``y`` is one.

    Raises
    ------
    ValueError
        If the matrix does not fit the classes, or lets too few labels change for the rate.

    Warns
    -----
    UserWarning
        If a class has fewer rows than its share of the changes. The others make up the rest.

    Examples
    --------
    >>> y = ["healthy"] * 4 + ["ill"] * 4
    >>> overlooked = [[1.0, 0.0], [0.4, 0.6]]
    >>> matrix_label_noise(y, 0.25, matrix=overlooked, random_state=0).tolist().count("ill")
    2
    """
    classes, labels = encode(y, rate, classes)
    errors, rng = error_weights(matrix, classes), as_generator(random_state)
    weights = np.append(errors.sum(axis=1), 0)[labels]  # a missing label's code, -1, finds the 0
    _check_reach(weights, labels, rate, classes)
    rows = weighted_rows(weights, n_changes(labels, rate), labels, rng)
    noisy = labels.copy()
    for c in np.unique(labels[rows]):
        changed = rows[labels[rows] == c]
        noisy[changed] = rng.choice(len(classes), len(changed), p=errors[c] / errors[c].sum())
    return decode(y, classes, noisy)


def borderline_label_noise(
    y: Any, rate: float, *, X: Any, classes: Any = None, random_state: Any = None
) -> Any:
    """Change exactly ``round(rate * n)`` of n labels, those closest to another class.

    The rows with the largest share of other classes among their ten nearest neighbours change
    first and, among equals, those nearest to a row of another class. Each takes the class of that
    row. Above 31,622 rows, neighbours are sought in a fixed sample that has every class.

    Parameters
    ----------
    y : array-like of shape (n,)
        The labels, which are left untouched. Missing ones stay so, and do not count toward n.
    rate : float
        The fraction to change, from 0 to 1.
    X : DataFrame or array-like of shape (n, n_features)
        Text, category, boolean and numeric columns, with or without missing values. A study
        passes the training rows.
    classes : array-like, optional
        All the classes; by default those in ``y``. One without rows is never given.
    random_state : int, Generator or RandomState, optional
        Chooses among rows that are equally close to another class, and nothing else.

    Returns
    -------
    Series or ndarray of shape (n,)
        The noisy labels; a Series with the same index if ``y`` is one.

    Examples
    --------
    >>> X = [[1], [2], [3], [4], [5], [6]]
    >>> "".join(borderline_label_noise(list("aaabbb"), 1 / 3, X=X))
    'aababb'
    """
    classes, labels = encode(y, rate, classes)
    rows, numbers, codes = _features(X, labels)
    if count := n_changes(labels, rate):
        if len(np.unique(labels[rows])) < 2:
            raise ValueError("borderline noise needs rows of at least two classes")
        points = np.hstack([numbers, codes], dtype=np.float32)
        share, distance, other = _borders(points.tobytes(), labels[rows].tobytes(), codes.shape[1])
        luck = as_generator(random_state).random(len(rows))
        closest = np.lexsort((luck, distance, -share))[:count]
        labels[rows[closest]] = other[closest]
    return decode(y, classes, labels)


def instance_label_noise(
    y: Any, rate: float, *, X: Any, classes: Any = None, random_state: Any = None
) -> Any:
    """Change exactly ``round(rate * n)`` of n labels, by random linear functions of the features.

    Each class c has a standard normal vector v and matrix W. The rows' chances to change are
    drawn from N(rate, 0.1²), truncated to [0, 1], and dealt out in the order of x·v. A row's new
    class is drawn from the softmax of x·W over the other classes.

    This is the model of Xia et al. (NeurIPS 2020) but for that order. Their chances ignore x,
    which with two classes gives uniform noise.

    Parameters
    ----------
    y : array-like of shape (n,)
        The labels, which are left untouched. Missing ones stay so, and do not count toward n.
    rate : float
        The fraction to change, from 0 to 1.
    X : DataFrame or array-like of shape (n, n_features)
        Text, category, boolean and numeric columns, with or without missing values. A study
        passes the training rows.
    classes : array-like, optional
        The classes to draw from; by default those in ``y``.
    random_state : int, Generator or RandomState, optional
        The source of randomness, for v and W too.

    Returns
    -------
    Series or ndarray of shape (n,)
        The noisy labels; a Series with the same index if ``y`` is one.

    Examples
    --------
    >>> from nbcore import load_dataset
    >>> iris = load_dataset("iris")
    >>> int((instance_label_noise(iris.y, 0.2, X=iris.X, random_state=0) != iris.y).sum())
    30
    """
    classes, labels = encode(y, rate, classes)
    rows, numbers, codes = _features(X, labels)
    if count := n_changes(labels, rate):
        rng, n, true = as_generator(random_state), len(rows), labels[rows]
        proneness, other = np.empty(n), np.empty_like(true)
        for c in np.unique(true):
            at = true == c
            scores = _project(numbers[at], codes[at], len(classes), rng)
            proneness[at] = scores[:, c]  # W has no use for its own class's column: let that be v
            scores[:, c] = -np.inf
            # The largest score after Gumbel noise is a draw from the softmax.
            other[at] = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
        mean, chances = float(rate), np.empty(n)
        low, high = -mean / _SPREAD, (1 - mean) / _SPREAD
        draws = truncnorm.rvs(low, high, mean, _SPREAD, size=n, random_state=rng)
        chances[np.lexsort((rng.random(n), proneness))] = np.sort(draws)
        changed = weighted_rows(chances, count, true, rng)
        labels[rows[changed]] = other[changed]
    return decode(y, classes, labels)


def add_attribute_noise(X: Any, rate: float, *, random_state: Any = None) -> Any:
    """Replace exactly ``round(rate * n)`` of each column's n values by random ones.

    A nominal value becomes any of the levels that its column has, and a number a uniform draw from
    its column's range (Zhu and Wu, 2004). A draw may equal the old value, so a column of k levels
    changes in about ``rate * (k - 1) / k`` of its rows.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n, n_features)
        The features, which are left untouched. Missing values stay so, and do not count toward n.
    rate : float
        The fraction to replace, from 0 to 1.
    random_state : int, Generator or RandomState, optional
        The source of randomness.

    Returns
    -------
    DataFrame or ndarray of shape (n, n_features)
        The noisy features, with the types of ``X``: a column of integers gets whole numbers.

    Examples
    --------
    >>> X = np.linspace(0, 1, 20).reshape(10, 2)
    >>> (add_attribute_noise(X, 0.3, random_state=0) != X).sum(axis=0)
    array([3, 3])
    """
    check_rate(rate)
    X, rng = as_table(X), as_generator(random_state)
    numeric, noisy = Schema.of(X).numeric, pd.DataFrame(X, copy=True)
    for j, (_, column) in enumerate(pd.DataFrame(X).items()):
        values, known = column.array.copy(), np.flatnonzero(column.notna())
        if not (count := round(rate * len(known))):
            continue
        seen = values[known].unique()
        if j not in numeric:
            draws = seen[rng.integers(len(seen), size=count)]
        elif column.dtype.kind in "iu":
            whole = np.asarray(seen)
            draws = rng.integers(whole.min(), whole.max(), count, whole.dtype, endpoint=True)
        else:
            numbers, u = np.asarray(seen, np.float64), rng.random(count)
            low, high = numbers.min(), numbers.max()
            draws = ((1 - u) * low + u * high).clip(low, high)
        values[rng.choice(known, count, replace=False)] = pd.array(draws, dtype=column.dtype)
        noisy.isetitem(j, pd.Series(values, column.index, column.dtype))
    return noisy if isinstance(X, pd.DataFrame) else noisy.to_numpy(X.dtype, copy=True)


NOISE_MODELS: dict[str, Callable[..., Any]] = {
    "uniform": add_label_noise,
    "pair": pair_label_noise,
    "borderline": borderline_label_noise,
    "instance": instance_label_noise,
    "attribute": add_attribute_noise,
}

_SENTENCES: dict[Callable[..., Any], str] = {
    add_label_noise: (
        "The noise was uniform: training rows were drawn at random, and each was given another "
        "class at random."
    ),
    weka_label_noise: (
        "The noise was uniform, as Weka's AddNoise filter makes it: the same share of each "
        "class's training rows was given another class at random."
    ),
    pair_label_noise: (
        "The noise was pair noise: training rows were drawn at random, and each was given the "
        "next class in a cycle, which with two classes is uniform noise."
    ),
    matrix_label_noise: (
        "The noise followed a given transition matrix, scaled to each rate: training rows were "
        "drawn in proportion to the off-diagonal mass of their class's row, and each was given "
        "another class drawn from that row."
    ),
    borderline_label_noise: (
        "The noise was borderline: the training rows with the most neighbours of other classes "
        "among their ten nearest, and then those nearest to another class, were each given the "
        "class of the nearest row of another class."
    ),
    instance_label_noise: (
        "The noise was instance-dependent, adapted from Xia et al. (2020): random linear "
        "functions of a training row's features, drawn for each class, set both its chance of a "
        "wrong label and the class that it was given."
    ),
    add_attribute_noise: (
        "The noise was attribute noise, after Zhu and Wu (2004): in each column of the training "
        "rows, values drawn at random were replaced by a random level or by a uniform draw from "
        "the column's range. No label was changed."
    ),
}


def as_noise_model(model: Any) -> Callable[..., Any]:
    """Return the noise model for a name, the path of a matrix's CSV file, or a function."""
    if model is matrix_label_noise:
        raise ValueError(
            "matrix noise needs its matrix: pass partial(matrix_label_noise, matrix=M)"
        )
    if callable(model):
        return model
    if isinstance(model, str) and model in NOISE_MODELS:
        return NOISE_MODELS[model]
    if isinstance(model, str | os.PathLike) and os.path.isfile(path := os.path.expanduser(model)):
        return partial(matrix_label_noise, matrix=read_transition(Path(path)))
    is_text = isinstance(model, str | os.PathLike)
    fault = f"there is no file {os.fspath(model)!r}" if is_text else f"got {type(model).__name__}"
    raise ValueError(
        f"noise_model must be {', '.join(NOISE_MODELS)}, a matrix's CSV file, or a function like "
        f"add_label_noise; {fault}"
    )


def describe_noise(model: Callable[..., Any]) -> str:
    """Say in one sentence of plain text what a model does; of a user's own, only its name."""
    while isinstance(model, partial):
        model = model.func
    for known, sentence in _SENTENCES.items():
        if model is known:
            return sentence
    return f"The noise was made by the function {getattr(model, '__name__', type(model).__name__)}."


def check_transition(matrix: Any) -> pd.DataFrame:
    """Return a square table of floats, none negative, whose rows are in its columns' order.

    A matrix that does not name its classes gets a ``RangeIndex``.
    """
    try:
        values = np.array(matrix, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"the matrix must be a square table of numbers, with any names as its index: {error}"
        ) from None
    if values.ndim != 2 or values.shape[0] != values.shape[1] or not values.size:
        raise ValueError(
            f"the matrix must be square, true classes by given ones; got shape {values.shape}"
        )
    table = pd.DataFrame(values)
    if isinstance(matrix, pd.DataFrame):
        rows = matrix.columns if _is_unnamed(matrix.index) else matrix.index
        columns = rows if _is_unnamed(matrix.columns) else matrix.columns
        order = _places(rows, columns.tolist(), "the matrix's rows", "its columns")
        table = pd.DataFrame(values[order], columns, columns)
    values, names = table.to_numpy(), table.columns.tolist()
    for i, j in np.argwhere(~np.isfinite(values) | (values < 0))[:1]:
        fault = "negative" if values[i, j] < 0 else "missing or not finite"
        raise ValueError(
            f"the matrix's entry for {names[i]!r} given as {names[j]!r} is {fault}: "
            f"{values[i, j]:g}"
        )
    return table


def error_weights(matrix: Any, classes: NDArray) -> NDArray:
    """Return how likely each error is, in the order of the classes, with a zero diagonal."""
    table, k = check_transition(matrix), len(classes)
    values = table.to_numpy(copy=True)
    numbered = isinstance(matrix, pd.DataFrame) and set(table.columns) == set(classes)
    if numbered or not _is_unnamed(table.columns):
        order = _places(table.columns, classes.tolist(), "the matrix", "the classes")
        values = values[np.ix_(order, order)]
    elif len(values) != k:
        raise ValueError(f"the matrix has shape {values.shape}, but {k} classes need ({k}, {k})")
    if values.diagonal().any():
        totals = values.sum(axis=1, keepdims=True)
        values /= np.where(totals > 0, totals, 1)
    np.fill_diagonal(values, 0)
    return values


def _check_reach(weights: NDArray, labels: NDArray, rate: float, classes: NDArray) -> None:
    count, free, n = n_changes(labels, rate), int((weights > 0).sum()), int((labels >= 0).sum())
    if count > free:
        raise ValueError(
            f"the matrix cannot reach a noise rate of {float(rate):g}: it lets only {free} of "
            f"the {n} labels change, so the rate can be at most {math.floor(1e4 * free / n) / 1e4}"
        )
    if count:
        worst = labels[weights.argmax()]
        size = (labels == worst).sum()
        if count * size * weights.max() / weights.sum() > size + 1:  # by more than rounding
            warnings.warn(
                f"at a noise rate of {float(rate):g} every label of class "
                f"{classes.tolist()[worst]!r} changes, and the other classes lose more labels "
                "than the matrix's proportions say",
                stacklevel=3,
            )


def _places(names: pd.Index, wanted: list[Any], here: str, there: str) -> NDArray:
    """Return the position of each wanted class among the names, which must list each just once."""
    found = match_labels(names.tolist(), wanted)
    for i, name in enumerate(names.tolist()):
        if found[i] < 0:
            raise ValueError(f"unknown class {name!r} in {here}: {there} are {wanted}")
        if found[i] in found[:i]:
            raise ValueError(f"the class {name!r} is twice in {here}")
    if absent := [c for place, c in enumerate(wanted) if place not in found]:
        raise ValueError(f"the class {absent[0]!r} is missing from {here}: {there} are {wanted}")
    return np.argsort(found)


def _is_unnamed(names: pd.Index) -> bool:
    return isinstance(names, pd.RangeIndex) and names.equals(pd.RangeIndex(len(names)))


def read_transition(path: Path) -> pd.DataFrame:
    """Read a file of numbers, with or without the classes as its first row and column."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"a matrix file may have at most {_MAX_BYTES // 10**6} MB")
        return check_transition(_parse(read_grid(path)))
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def _parse(rows: list[list[str]]) -> pd.DataFrame:
    """Set the classes' names apart from the numbers."""
    rows = [row for row in rows if any(row[1:])] or rows  # without titles and footnotes
    index = columns = None
    if not is_number(rows[0][0]) or len(rows) == len(rows[0]) + 1:
        columns = rows.pop(0)
        if rows and (len(rows) != len(columns) or not is_number(rows[0][0])):
            index, columns = [row.pop(0) for row in rows], columns[1:]
    return pd.DataFrame(as_counts(rows), index, columns)


def weighted_rows(
    weights: NDArray, count: int, labels: NDArray, rng: np.random.Generator
) -> NDArray:
    """Draw ``count`` rows, each with a chance in proportion to its weight, as far as 1.

    ``Generator.choice`` would not keep the proportions: its heavy rows run out as it draws. This
    is systematic sampling, which lays the chances end to end and takes a row at each step of 1.
    """
    rows = rng.permutation(np.flatnonzero(weights > 0))
    rows = rows[np.argsort(labels[rows], kind="stable")]  # each class gets its share, within a row
    drawn = [rows[:0]]
    while count:
        chances = weights[rows] / weights[rows].sum() * count
        certain = chances > 1 - 1e-6
        if not certain.any():
            steps = rng.random() + np.arange(count)
            drawn.append(rows[np.searchsorted(chances.cumsum()[:-1], steps, side="right")])
            break
        drawn.append(rows[certain])
        rows, count = rows[~certain], count - len(drawn[-1])
    return np.concatenate(drawn)


def _features(X: Any, labels: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Return the rows that have a class, their standardised numbers and their nominal codes."""
    if X is None:
        raise ValueError("this noise model looks at the features: pass them as X")
    X, rows = as_table(X), np.flatnonzero(labels >= 0)
    if len(X) != len(labels):
        raise ValueError(f"X has {len(X)} rows but y has {len(labels)}")
    schema = Schema.of(X)
    numbers, codes = schema.numbers(X)[rows], schema.codes(X)[rows]
    return rows, StandardScores().fit_transform(numbers) if numbers.size else numbers, codes


def _project(numbers: NDArray, codes: NDArray, k: int, rng: np.random.Generator) -> NDArray:
    """Multiply the features by a standard normal matrix of k columns."""
    scores = numbers @ rng.standard_normal((numbers.shape[1], k))
    for column in codes.T:
        places, levels = pd.factorize(column)
        scores += rng.standard_normal((len(levels), k))[places]
    return scores


@lru_cache(maxsize=1)  # a study asks again for each rate; bytes as the key cannot go stale
def _borders(table: bytes, coded: bytes, n_nominal: int) -> tuple[NDArray, NDArray, NDArray]:
    """Search the neighbours of rows whose last ``n_nominal`` columns are nominal."""
    labels = np.frombuffer(coded, np.int64)
    points = np.frombuffer(table, np.float32).reshape(len(labels), -1)
    # Shuffled, so that in a file sorted by class ties do not all go to the first class.
    rows = np.random.default_rng(0).permutation(len(labels))
    place_in_class = pd.Series(rows).groupby(labels[rows]).cumcount().to_numpy()
    sampled = np.arange(len(rows)) < max(_MAX_PAIRS // len(rows), 1000)
    rows = rows[sampled | (place_in_class == 0)]
    columns = np.ascontiguousarray(points[rows].T)
    k = min(_NEIGHBOURS, len(rows) - 1)
    return search_borders(points, labels, rows, columns, n_nominal, k)


@compiled
def search_borders(
    points: NDArray, labels: NDArray, rows: NDArray, columns: NDArray, n_nominal: int, k: int
) -> tuple[NDArray, NDArray, NDArray]:
    """Compare each point with the given ``rows``, whose values are in ``columns``, transposed.

    Return the share of other classes among its k nearest (all that tie with the k-th count), and
    the squared distance and the class of the nearest row of another class.
    """
    n, theirs = len(points), labels[rows].astype(np.int32)
    shares, margins, others = np.zeros(n), np.zeros(n), np.zeros(n, np.int64)
    place = np.full(n, -1)
    place[rows] = np.arange(len(rows))
    distances, nearest = np.zeros(len(rows), np.float32), np.zeros(k, np.float32)
    for p in range(n):
        _distances(points[p], columns, n_nominal, distances)
        if place[p] >= 0:
            distances[place[p]] = np.inf  # a row is not its own neighbour
        nearest[:] = np.inf
        own, margin, radius = np.int32(labels[p]), np.float32(np.inf), np.float32(np.inf)
        for i in range(len(rows)):
            if distances[i] < margin and theirs[i] != own:
                margin, others[p] = distances[i], theirs[i]
            if distances[i] < radius:
                nearest[nearest.argmax()] = distances[i]
                radius = nearest.max()
        near = foreign = 0
        for i in range(len(rows)):
            near += distances[i] <= radius
            foreign += (distances[i] <= radius) & (theirs[i] != own)
        shares[p], margins[p] = foreign / near, margin
    return shares, margins, others


@compiled
def _distances(point: NDArray, columns: NDArray, n_nominal: int, out: NDArray) -> None:
    """Fill in squared distances. Two levels differ in two indicators, so they are 2 apart."""
    out[:] = 0
    for j in range(len(point)):
        x, column = point[j], columns[j]
        if j < len(point) - n_nominal:
            for i in range(len(out)):
                out[i] += (column[i] - x) * (column[i] - x)
        else:
            for i in range(len(out)):
                out[i] += np.float32(2) if column[i] != x else np.float32(0)
