"""Duplicates, rows with the same features: which of them are copies, and which met by chance.

A copy says nothing new, and must not vouch for its original's label. But in a table of a few
nominal columns most rows have duplicates by chance, and each of them is an observation of its own.
"""

import re
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array, issparse
from scipy.sparse.csgraph import connected_components

_FEW = 20  # so few distinct rows are a table of counts, where nothing shows what is a copy
_MARGIN = 3  # the naive estimate of chance runs low where features depend on each other
# The accuracy that looking duplicates up must gain to count as a bias. Real things can agree in all
# their categories, but seldom in a measurement.
_GAIN, _GAIN_WITHOUT_MEASUREMENTS = 0.025, 0.08
_NEARLY_ALL = 0.9
_ENOUGH = 5  # distinct rows with copies; fewer are no pattern
_QUERIES, _NEIGHBOURS, _COLUMNS = 300, 20_000, 100  # samples, which bound the time
# Chinese, Japanese and Thai have no spaces; there, two letters count as a word.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{2}|(?<!\S)\S*?[^\W\d_]")


def duplicate_ids(codes: NDArray, numbers: NDArray) -> NDArray:
    """Give rows with equal features the same number: 0, 1, ... in order of appearance."""
    ids = np.zeros(len(codes), np.int64)
    for column in (*numbers.T, *codes.T):
        values, levels = pd.factorize(column, use_na_sentinel=False)
        ids, distinct = pd.factorize(ids * len(levels) + values)
        if len(distinct) == len(ids):
            break
    return ids


class DistinctRows(NamedTuple):
    """Labelled rows, with those that are equal in features and label taken together."""

    first: NDArray  # each distinct row's first place in the table
    inverse: NDArray  # each row's place among the distinct ones
    ids: NDArray  # distinct rows that differ only in their label share this number
    weights: NDArray  # how often each occurs
    by_chance: NDArray  # how many rows with its features chance alone would give

    @classmethod
    def of(cls, codes: NDArray, numbers: NDArray, labels: NDArray, weights: NDArray) -> Self:
        """Gather the rows; each of the positive ``weights`` counts as that many repeats."""
        ids = duplicate_ids(codes, numbers)
        inverse = pd.factorize(ids * (labels.max() + 1) + labels)[0]
        first = np.unique(inverse, return_index=True)[1]
        ids, weights = ids[first], np.bincount(inverse, weights)
        weights = weights / _unit(weights)
        if len(first) < _FEW:
            expected = weights
        elif np.bincount(ids, weights).max() > 1:
            expected = _expected(codes[first], numbers[first], labels[first], weights)
        else:  # nothing is repeated, so there is nothing to explain
            expected = np.zeros(len(first))
        return cls(first, inverse, ids, weights, np.bincount(ids, expected)[ids])

    @property
    def shares(self) -> NDArray:
        """The weights, scaled down where a row has more duplicates than chance explains."""
        together = np.bincount(self.ids, self.weights)[self.ids]
        return self.weights * np.minimum(1, (1 + _MARGIN * self.by_chance) / together)

    @property
    def effective_counts(self) -> NDArray:
        """How many of each row's occurrences are no copies.

        Copies never disagree. Where many duplicates do, each was labelled alone, and all count.
        """
        disagree = np.bincount(self.ids)[self.ids] > 1
        apart = disagree & (np.average(disagree, weights=self.weights) > 1 / 3)
        return np.minimum(self.weights, np.where(apart, np.inf, 1 + _MARGIN * self.by_chance))


def join_groups(groups: NDArray, ids: NDArray) -> NDArray:
    """Join the groups that share duplicates, unless that chains most of the table together."""
    n = len(groups)
    links = coo_array((np.ones(n), (groups, n + ids)), shape=(3 * n, 3 * n))
    joined = connected_components(links, directed=False)[1][groups]
    return joined if np.bincount(joined).max() <= n / 2 else groups


def lone_if_missing(groups: NDArray) -> NDArray:
    """Give each row whose group is -1 a group of its own."""
    return pd.factorize(np.where(groups < 0, -1 - np.arange(len(groups)), groups))[0]


def duplicate_groups(
    X: Any, labels: NDArray, groups: NDArray | None = None, *, at_least: int = 2
) -> NDArray | None:
    """Return groups that hold together the duplicates that would bias a score, if there are any.

    ``labels`` and ``groups`` are codes, or -1 if missing. Groups are never cut. They are joined,
    if that leaves ``at_least`` so many.
    """
    columns, ids = [], np.zeros(len(labels), np.int64)
    for _, column in _as_frame(X).items():
        try:
            codes, values = pd.factorize(column)
        except TypeError:  # such as a list in each cell
            return None
        if _is_serial(np.asarray(values), codes):
            continue
        ids, distinct = pd.factorize(ids * (len(values) + 1) + codes + 1)
        if len(distinct) > len(ids) - _ENOUGH:
            return None
        # A sentence is many features in one: chance does not repeat it.
        columns += [column] * (2 if len(values) > _FEW and holds_sentences(values) else 1)
    judged = labels >= 0
    if groups is not None:  # duplicates within a group are held together already
        groups = lone_if_missing(groups)
        judged &= ~pd.DataFrame({"group": groups, "id": ids, "y": labels}).duplicated().to_numpy()
    if not (columns and judged.any()):
        return None
    if not biasing_share(pd.concat(columns, axis=1, ignore_index=True)[judged], labels[judged]):
        return None
    if groups is None:
        return ids
    joined, distinct = pd.factorize(join_groups(groups, ids))
    return joined if at_least <= len(distinct) <= groups.max() else None


def holds_sentences(values: Any) -> bool:
    """Tell whether some values are free text: of three words or more, on average."""
    texts = [value for value in values[:200] if isinstance(value, str)]
    return bool(texts) and sum(len(_WORD.findall(text)) for text in texts) >= 3 * len(texts)


def _as_frame(X: Any) -> pd.DataFrame:
    """Lay out whatever an estimator takes as a table whose rows are equal where its rows are."""
    if issparse(X):
        X = X @ np.random.default_rng(0).normal(size=(X.shape[1], 20))
    if not isinstance(X, pd.DataFrame):
        X = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
        X = pd.DataFrame(X.reshape(len(X), -1), copy=False)
    return X.infer_objects().reset_index(drop=True)


def _is_serial(values: NDArray, codes: NDArray) -> bool:
    """Tell whether no word or whole number repeats: copies may carry identifiers of their own."""
    if len(values) != np.count_nonzero(codes >= 0):
        return False
    measured = values.dtype.kind == "f" and (values != np.floor(values)).any()
    return not (measured or holds_sentences(values))


def biasing_share(X: pd.DataFrame, labels: NDArray) -> float:
    """Return the share of rows with copies if these would bias cross-validation, and else 0.

    Duplicates alone prove nothing: new data would have those that chance explains too. They bias a
    score if there are more, and if they give a row's class away where its other neighbours do not.
    """
    codes = np.column_stack([pd.factorize(column)[0] for _, column in X.items()])
    rows = DistinctRows.of(codes, np.empty((len(X), 0)), labels, np.ones(len(X)))
    counts = np.bincount(rows.inverse)
    copied = np.flatnonzero(counts > rows.effective_counts + 0.5)
    share = counts[copied].sum() / len(X)
    if len(copied) < _ENOUGH or share < _GAIN:
        return 0.0
    if share < _NEARLY_ALL:
        if pair_share(rows.ids[rows.inverse]) < 2 * np.prod([*map(pair_share, codes.T)]):
            return 0.0  # independent columns would give about as many duplicates
        measured = (X.select_dtypes("number").nunique() > 20).any()
        needed = _GAIN if measured else _GAIN_WITHOUT_MEASUREMENTS
        rng, alike = np.random.default_rng(0), np.bincount(rows.ids, counts)[rows.ids]
        # Under label noise some duplicates agree by luck, so those that disagree are asked too.
        for among in (copied, np.flatnonzero(alike > 1)):
            asked = rng.choice(among, _QUERIES, p=counts[among] / counts[among].sum())
            by_duplicates = (counts[asked] - 1) / (alike[asked] - 1)
            by_others = _neighbours_agree(X, codes, labels, rows, asked, rng)
            if counts[among].sum() / len(X) * (by_duplicates - by_others).mean() < needed:
                return 0.0
    return float(share)


def equal_pairs(values: NDArray) -> int:
    """Count the ordered pairs of different rows that have the same value."""
    counts = np.bincount(pd.factorize(values)[0])
    return int((counts * (counts - 1)).sum())


def pair_share(values: NDArray) -> float:
    """Return the chance that two different rows have the same value."""
    return equal_pairs(values) / (len(values) * (len(values) - 1))


def _neighbours_agree(
    X: pd.DataFrame,
    codes: NDArray,
    labels: NDArray,
    rows: DistinctRows,
    asked: NDArray,
    rng: np.random.Generator,
) -> NDArray:
    """Return, for each distinct row asked, the share of its nearest other rows in its class."""
    others = rng.permutation(len(rows.first))[:_NEIGHBOURS]
    a, b = rows.first[asked], rows.first[others]
    distance = np.where(rows.ids[asked, None] == rows.ids[others], np.inf, 0).astype(np.float32)
    for j in rng.permutation(X.shape[1])[:_COLUMNS]:
        if X.dtypes.iloc[j].kind in "iuf":
            rank = X.iloc[:, j].rank(pct=True).to_numpy(np.float32, na_value=0.5)
            distance += np.abs(rank[a, None] - rank[b])
        else:
            distance += codes[a, j, None] != codes[b, j]
    nearest = (distance == distance.min(axis=1, keepdims=True)) * rows.weights[others]
    return (nearest * (labels[a, None] == labels[b])).sum(axis=1) / nearest.sum(axis=1)


def _unit(weights: NDArray) -> float:
    """Return the weight of one row: 5 if the table was copied five times, less if scaled down."""
    if len(weights) >= _FEW and weights.max() < 2**53 and (weights == np.rint(weights)).all():
        whole = weights.astype(np.int64)
        usual = pd.Series(whole).mode()[0]
        return float(usual if np.mean(whole % usual == 0) > 0.9 else np.gcd.reduce(whole))
    return min(1.0, np.average(weights, weights=weights / weights.max()))


def _expected(codes: NDArray, numbers: NDArray, labels: NDArray, weights: NDArray) -> NDArray:
    """Return how often each distinct row would occur if, in a class, features were independent."""
    chance, sizes = np.ones(len(labels)), np.bincount(labels)
    for column in (*numbers.T, *codes.T):
        pairs = pd.factorize(column, use_na_sentinel=False)[0] * len(sizes) + labels
        pairs = pd.factorize(pairs)[0]
        chance *= np.bincount(pairs)[pairs] / (sizes[labels] + 1)
    # Copies must not swell the classes: start without repeats, and let in those that fit.
    expected = np.zeros(len(labels))
    for _ in range(20):
        expected = chance * np.bincount(labels, np.minimum(weights, 1 + _MARGIN * expected))[labels]
    return expected
