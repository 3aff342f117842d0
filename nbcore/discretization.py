"""Supervised discretisation by Fayyad and Irani's minimum description length (MDL) rule.

Numeric columns are sorted and counted by class (:class:`SortedCounts`). ``_best_cut`` has the
rule, which ``mdl_cuts`` applies again and again to give the :class:`Bins`.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._checks import all_or_nothing, check_target, check_weights
from ._compiled import compiled, count_bins, count_sorted, find_bins, merge_classes, round_off
from ._docstrings import shared_docs
from ._encoding import MixedInputMixin, Schema, check_table

__all__ = ["MDLDiscretizer"]

_HISTOGRAM_VALUES = 1024  # in each column


@shared_docs
class MDLDiscretizer(MixedInputMixin, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Cut numeric columns into bins where the class changes.

    An interval of n rows is cut at the midpoint that leaves the least class entropy, if::

        n * gain > log2(n - 1) + log2(3**k - 2) - (k * E - k1 * E1 - k2 * E2)

    where E, E1 and E2 are the entropies of the interval and its two parts, and k, k1 and k2 the
    numbers of classes in them. Both parts are then treated likewise. Bins are closed on the right,
    and a column with no accepted cut has one bin. Missing values and nominal columns pass through.

    Parameters
    ----------
    categorical_features : "from_dtype", "all" or list, default="from_dtype"
        Numeric columns to leave uncut, by name, position or boolean mask.

    Attributes
    ----------
    cut_points_ : list of ndarray
        The ascending cuts of each column; empty for a nominal one.

    Examples
    --------
    >>> X = [[x] for x in range(1, 25)]
    >>> mdl = MDLDiscretizer().fit(X, ["A"] * 4 + ["B"] * 8 + ["C"] * 12)
    >>> mdl.cut_points_
    [array([ 4.5, 12.5])]
    >>> mdl.transform([[0], [5], [13], [99]]).ravel().tolist()
    [0.0, 1.0, 2.0, 2.0]
    """

    def __init__(self, *, categorical_features: Any = "from_dtype") -> None:
        self.categorical_features = categorical_features

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the cuts."""
        X = check_table(self, X, reset=True)
        classes, labels = check_target(y, len(X))
        weights = check_weights(sample_weight, len(X))
        self._schema = Schema.of(X, self.categorical_features)
        numbers = SortedCounts.of(self._schema.numbers(X), labels, weights, len(classes))
        self._bins = Bins.by_mdl(numbers, weights)
        cuts = [np.empty(0) for _ in self._schema.nominal] + self._bins.cut_points
        self.cut_points_ = [cuts[j] for j in self._schema.column_order]
        return self

    def transform(self, X: Any) -> pd.DataFrame | NDArray:
        """Replace numbers by their bins, numbered from 0.

        Parameters
        ----------
        {X}

        Returns
        -------
        DataFrame or ndarray
            For a DataFrame, one whose binned columns have the ``category`` dtype. For an array,
            an array; as that cannot mark columns as nominal, give the next estimator
            ``categorical_features="all"``.
        """
        check_is_fitted(self, "cut_points_")
        X = check_table(self, X, reset=False)
        numeric = self._schema.numeric
        codes = self._bins.codes(self._schema.numbers(X))
        if isinstance(X, pd.DataFrame):
            binned = dict(X.items())
            for j, column in zip(numeric, codes.T, strict=True):
                bins = pd.RangeIndex(len(self.cut_points_[j]) + 1)
                binned[X.columns[j]] = pd.Categorical.from_codes(column, bins)
            return pd.DataFrame(binned, index=X.index)
        only_numbers = X.dtype.kind in "iuf" or not len(self._schema.nominal)
        array = np.empty(X.shape, dtype=np.float64 if only_numbers else object)
        array[:, self._schema.nominal] = X[:, self._schema.nominal]
        array[:, numeric] = np.where(codes < 0, np.nan, codes)
        return array

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class SortedCounts(NamedTuple):
    """Each column's distinct (value, class) pairs in ascending order, with their weights."""

    values: NDArray
    classes: NDArray
    weights: NDArray
    starts: NDArray  # column j owns the entries starts[j]:starts[j + 1]
    k: int

    @classmethod
    def of(cls, numbers: NDArray, labels: NDArray, weights: NDArray, k: int) -> "SortedCounts":
        """Sort and count columns that are needed only once."""
        if (weights != 1).any() or k > 64:
            return SortedColumns(numbers).count(labels, weights, k)
        # Sorting each class's values and merging them is far quicker than sorting row numbers.
        rows, ends = np.argsort(labels.astype(np.int8), kind="stable"), np.bincount(labels).cumsum()
        ordered = np.empty(numbers.shape[::-1])
        for i in range(0, len(rows), 1024):
            ordered[:, i : i + 1024] = numbers[rows[i : i + 1024]].T
        for one_class in np.split(ordered, ends[:-1], axis=1):
            one_class.sort()
        values, classes, totals = (np.empty(numbers.size, t) for t in (float, np.int32, float))
        starts = merge_classes(ordered, ends, values, classes, totals)
        return cls(values[: starts[-1]], classes[: starts[-1]], totals[: starts[-1]], starts, k)


class Histogram(NamedTuple):
    """Sorted counts of bounded size: a column with too many distinct values loses its last digits.

    Old and new values are rounded alike, so the order in which they come makes no difference.
    """

    numbers: SortedCounts
    lost_bits: NDArray  # of each column

    @classmethod
    def of(cls, numbers: SortedCounts, lost_bits: NDArray | None = None) -> Self:
        """Round each column as little as will do, but by no less than its ``lost_bits``."""
        if lost_bits is None:
            lost_bits = np.zeros(len(numbers.starts) - 1, dtype=np.int64)
        values, classes, weights, starts, lost = round_off(*numbers, lost_bits, _HISTOGRAM_VALUES)
        return cls(SortedCounts(values, classes, weights, starts, numbers.k), lost)

    def plus(self, new: SortedCounts) -> Self:
        """Add the counts of more rows."""
        old = self.numbers
        values, classes, weights = map(np.concatenate, zip(old[:3], new[:3], strict=True))
        columns = [np.arange(len(self.lost_bits)).repeat(np.diff(s.starts)) for s in (old, new)]
        # Complex numbers sort by column and then by value, many times faster than lexsort does.
        order = np.argsort(np.concatenate(columns) + 1j * values, kind="stable")
        starts = old.starts + new.starts
        both = SortedCounts(values[order], classes[order], weights[order], starts, old.k)
        return self.of(both, self.lost_bits)


class SortedColumns:
    """Sort every column once; all folds and noise levels of a data set can share the order."""

    def __init__(self, numbers: NDArray) -> None:
        self.ordered = numbers.T.copy()
        self.order = np.empty(self.ordered.shape, dtype=np.uint32)
        for column, order in zip(self.ordered, self.order, strict=True):
            order[:] = column.argsort()
            column.sort()

    def count(self, labels: NDArray, weights: NDArray, k: int) -> SortedCounts:
        """Count the rows of positive weight; the others leave no trace."""
        values, classes, totals, starts = count_sorted(self.ordered, self.order, labels, weights, k)
        return SortedCounts(values, classes, totals, starts, k)


_NO_TABLE = np.empty(0)


class Bins(NamedTuple):
    """The upper edges of all columns' bins, end to end; each column's last edge is infinity."""

    edges: NDArray
    starts: NDArray  # column j owns the bins starts[j]:starts[j + 1]

    @classmethod
    def by_mdl(
        cls, numbers: SortedCounts, weights: NDArray | None, *, count_candidates: bool = False
    ) -> Self:
        """Cut by minimum description length; the rows' ``weights``, if known, only save time.

        Naming a cut costs log2(n - 1) bits or, with ``count_candidates``, as in Weka's CFS, log2 of
        the number of places between distinct values.
        """
        table = _NO_TABLE
        if weights is not None and weights.sum() < 2**24 and (weights == np.rint(weights)).all():
            table = _n_log_n_table(int(weights.sum()).bit_length())
        return cls(*mdl_cuts(*numbers, table, count_candidates))

    @property
    def cut_points(self) -> list[NDArray]:
        """The cuts of each column."""
        return [edges[:-1] for edges in np.split(self.edges, self.starts[1:])[:-1]]

    def codes(self, numbers: NDArray) -> NDArray:
        """Return the bin of each number, or -1 if it is missing."""
        return find_bins(numbers, *self)

    def totals(self, numbers: SortedCounts) -> NDArray:
        """Return the weight of each class in each bin."""
        return count_bins(*numbers, *self)


@lru_cache(maxsize=2)
def _n_log_n_table(bits: int) -> NDArray:
    n = np.arange(2.0**bits)
    return n * np.log2(np.maximum(n, 1))


@compiled
def _n_log_n(n: float, table: NDArray) -> float:
    if len(table):
        return table[np.uint64(np.int64(n))]
    return n * math.log2(n) if n > 0 else 0.0


@compiled
def _count(classes: NDArray, weights: NDArray, counts: NDArray) -> None:
    counts[:] = 0
    for i in range(len(classes)):
        counts[np.uint64(classes[i])] += weights[i]


@compiled
def _summary(counts: NDArray, table: NDArray) -> tuple[float, int, float]:
    """Return an interval's weight n, its number of classes k and its entropy E in bits."""
    n, k, terms = 0.0, 0, 0.0
    for count in counts:
        n, k, terms = n + count, k + (count > 0), terms + _n_log_n(count, table)
    return n, k, (_n_log_n(n, table) - terms) / n


@compiled
def _best_cut(
    values: NDArray,
    classes: NDArray,
    weights: NDArray,
    table: NDArray,
    work: NDArray,
    count_candidates: bool,
) -> int:
    """Return the entry before which Fayyad and Irani cut an interval, or 0 for no cut."""
    whole, left, right = work[0], work[1], work[2]
    _count(classes, weights, whole)
    n, k, E = _summary(whole, table)
    if k < 2 or n < 2:
        return 0

    # Move entries to the left one by one, keeping n₁E₁ + n₂E₂ up to date.
    term_of = work[3]
    for i, count in enumerate(whole):
        left[i], term_of[i] = 0, _n_log_n(count, table)
    n1, terms = 0.0, _n_log_n(n, table) - n * E
    best, least = 0, n * E
    rounding = 1e-12 * _n_log_n(n, table)  # a later cut must be really better: the first wins ties
    for i in range(1, len(values)):
        c, w = np.uint64(classes[i - 1]), weights[i - 1]
        left[c], n1 = left[c] + w, n1 + w
        term = _n_log_n(left[c], table) + _n_log_n(whole[c] - left[c], table)
        terms, term_of[c] = terms + (term - term_of[c]), term
        remaining = _n_log_n(n1, table) + _n_log_n(n - n1, table) - terms
        if remaining < least - rounding and values[i] > values[i - 1]:
            best, least = i, remaining
    if best == 0:
        return 0

    _count(classes[:best], weights[:best], left)
    for i, count in enumerate(whole):
        right[i] = count - left[i]
    n1, k1, E1 = _summary(left, table)
    n2, k2, E2 = _summary(right, table)
    gain = E - (n1 * E1 + n2 * E2) / n
    bits = math.log2(3.0**k - 2) if k < 600 else k * math.log2(3)  # 3^k would overflow
    delta = bits - (k * E - k1 * E1 - k2 * E2)
    choices = (values[1:] > values[:-1]).sum() if count_candidates else n - 1
    return best if n * gain > math.log2(choices) + delta else 0


@compiled
def mdl_cuts(
    values: NDArray,
    classes: NDArray,
    weights: NDArray,
    starts: NDArray,
    k: int,
    table: NDArray,
    count_candidates: bool,
) -> tuple[NDArray, NDArray]:
    """Cut each column recursively; return its bins' upper edges, the last of which is infinity.

    ``table[n]`` is n log2 n. Pass an empty table if the weights are not whole numbers.
    """
    edges, size = np.empty(len(values) + len(starts)), 0
    first_bin = np.zeros(len(starts), np.int64)
    work = np.empty((4, k))
    ends = np.empty(len(values) + 1, np.int64)  # a stack of intervals' ends, the leftmost on top
    for j in range(len(starts) - 1):
        lo, top, ends[0] = starts[j], 0, starts[j + 1]
        while top >= 0:
            hi = ends[top]
            cut = _best_cut(
                values[lo:hi], classes[lo:hi], weights[lo:hi], table, work, count_candidates
            )
            if cut:
                top += 1
                ends[top] = lo + cut
                continue
            edges[size] = np.inf
            if top > 0:
                middle = values[hi - 1] / 2 + values[hi] / 2
                # Between neighbouring floats the midpoint may round up to the right one.
                edges[size] = middle if middle < values[hi] else values[hi - 1]
            lo, top, size = hi, top - 1, size + 1
        first_bin[j + 1] = size
    return edges[:size].copy(), first_bin
