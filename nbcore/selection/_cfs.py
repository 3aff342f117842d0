"""Correlation-based feature selection (Hall, 1999), as Weka's CfsSubsetEval with BestFirst."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._checks import all_or_nothing, check_flag, check_integer, check_target
from .._compiled import compiled
from .._docstrings import shared_docs
from .._encoding import Features, Schema, check_table
from ..discretization import Bins, SortedColumns
from ._base import Selector

_IMPROVEMENT = 1e-5  # a merit must rise by more than this to count as better
_UNCORRELATED = 1e-6
_MAX_CELLS = 10**8  # of one contingency table

_Redundancy = Callable[[int], NDArray]  # a feature's correlation with every feature


@shared_docs
class CFSSelector(Selector):
    """Keep features that correlate with the class but not with each other.

    The merit of k features is ``sum(r_cf) / sqrt(k + 2 * sum(r_ff))``, where r is the symmetric
    uncertainty between a feature and the class, or between two features. Numeric columns are cut
    by MDL for this purpose only. A best-first search grows the subset from empty.

    As in Weka, two features with no correlation at all count as fully redundant. That keeps out
    constant columns, but also all except one feature of a complete factorial design.

    The work grows with rows × columns × kept columns, since each kept one meets all the others.

    Parameters
    ----------
    locally_predictive : bool, default=True
        After the search, add each remaining feature, best first, unless it correlates more with a
        chosen feature than with the class.
    patience : int, default=5
        The search stops after this many expansions in a row without improvement.
    {categorical_features}

    Attributes
    ----------
    support_ : ndarray of bool
        Which features are kept; always at least one.
    merit_ : float
        The merit of the subset that the search found, before any additions.
    scores_ : ndarray of shape (n_features,)
        Each feature's symmetric uncertainty with the class.

    Examples
    --------
    >>> from nbcore import load_dataset
    >>> iris = load_dataset("iris")
    >>> CFSSelector().fit(iris.X, iris.y).get_feature_names_out().tolist()
    ['petallength', 'petalwidth']
    """

    def __init__(
        self,
        *,
        locally_predictive: bool = True,
        patience: int = 5,
        categorical_features: Any = "from_dtype",
    ) -> None:
        self.locally_predictive = locally_predictive
        self.patience = patience
        self.categorical_features = categorical_features

    @all_or_nothing
    def fit(self, X: Any, y: Any) -> Self:
        """Choose the features."""
        check_integer("patience", self.patience, minimum=1)
        check_flag("locally_predictive", self.locally_predictive)
        X = check_table(self, X, reset=True)
        _, labels = check_target(y, len(X))
        columns, levels = _nominal_columns(X, labels, Schema.of(X, self.categorical_features))

        varies = columns.min(axis=1) < columns.max(axis=1)  # MDL leaves most noise in one bin

        def correlations(j: int, wanted: NDArray) -> NDArray:
            r = symmetric_uncertainties(columns, levels, j, np.append(wanted & varies[:-1], False))
            # Single precision makes correlations that differ only by rounding tie.
            r = r[:-1].astype(np.float32)
            return np.where(r < _UNCORRELATED, 0, r.astype(float))

        def redundancy(j: int, wanted: NDArray) -> NDArray:
            r = correlations(j, wanted)
            return np.where(r == 0, 1, r)

        every = np.ones(X.shape[1], bool)
        with_every = cache(lambda j: redundancy(j, every))
        self.scores_ = correlations(X.shape[1], every)
        self.merit_, chosen = _best_first(self.scores_, with_every, self.patience)
        chosen = chosen or [int(self.scores_.argmax())]
        if self.locally_predictive:
            eligible = every.copy()
            eligible[chosen] = False
            for j in chosen:
                eligible &= with_every(j) <= self.scores_
            for j in np.argsort(-self.scores_, kind="stable").tolist():
                if eligible[j]:
                    chosen.append(j)
                    eligible[j] = False
                    eligible &= redundancy(j, eligible) <= self.scores_
        self.support_ = np.isin(np.arange(X.shape[1]), chosen)
        return self


def _nominal_columns(X: Features, labels: NDArray, schema: Schema) -> tuple[NDArray, NDArray]:
    """Return the codes of each feature and, last, of the class, and their numbers of levels."""
    numbers, weights = schema.numbers(X), np.ones(len(X))
    counts = SortedColumns(numbers).count(labels, weights, int(labels.max()) + 1)
    bins = Bins.by_mdl(counts, weights, count_candidates=True)
    features = np.hstack([schema.codes(X), bins.codes(numbers)])[:, schema.column_order]
    columns = np.ascontiguousarray(np.vstack([features.T, labels]), dtype=np.int32)
    levels = columns.max(axis=1).astype(np.int64) + 1
    if np.sort(levels)[-2:].prod() > _MAX_CELLS:
        j = levels[:-1].argmax()
        raise ValueError(
            f"column {schema.names[j]!r} has {levels[j]:,} values, too many to correlate; "
            "drop it if it is an identifier"
        )
    return columns, levels


class _Subset(NamedTuple):
    """A subset, with the sums that its merit came from, so that a larger one only adds to them."""

    merit: float
    features: list[int]
    inner: list[float]  # each feature's total correlation with those before it
    links: NDArray  # every column's total correlation with the features but the last


def _best_first(
    relevance: NDArray, redundancy: _Redundancy, patience: int
) -> tuple[float, list[int]]:
    """Expand the best open subset by each feature, until that stops paying; return the best."""
    best: tuple[float, list[int]] = (0.0, [])
    open_subsets, stale = [_Subset(0.0, [], [], np.zeros(len(relevance)))], 0
    while open_subsets and stale < patience:
        _, subset, inner, links = open_subsets.pop(0)
        if subset:
            links = links + redundancy(subset[-1])
        r_cf = math.fsum(relevance[subset]) + relevance
        merits = r_cf / np.sqrt(len(subset) + 1 + 2 * (math.fsum(inner) + links))
        merits[subset] = -np.inf
        stale += 1
        for j in np.flatnonzero(merits > best[0]).tolist():
            if merits[j] > best[0] + _IMPROVEMENT:
                best, stale = (float(merits[j]), [*subset, j]), 0
        for j in np.argsort(-merits, kind="stable")[: min(patience, len(merits) - len(subset))]:
            open_subsets.append(_Subset(merits[j], [*subset, int(j)], [*inner, links[j]], links))
        open_subsets = sorted(open_subsets, key=lambda entry: -entry.merit)[:patience]
    return best


@compiled
def _share_out_missing(table: NDArray) -> None:
    """Spread a table's last row and column, the missing values, over the others by frequency."""
    a, b, both = np.zeros(len(table) - 1), np.zeros(table.shape[1] - 1), 0.0
    for i in range(len(a)):
        a[i], both = table[i].sum(), both + table[i, :-1].sum()
    for j in range(len(b)):
        b[j] = table[:, j].sum()
    n_a, n_b = a.sum(), b.sum()
    if n_a == 0 or n_b == 0:
        return
    neither = table[-1, -1] / both if both else 0.0
    for i in range(len(a)):
        for j in range(len(b)):
            only_one = table[-1, j] * a[i] / n_a + table[i, -1] * b[j] / n_b
            table[i, j] += only_one + table[i, j] * neither
    table[-1, :-1] = table[:-1, -1] = 0.0
    if both:
        table[-1, -1] = 0.0


@compiled
def _cross(a: NDArray, b: NDArray, levels_a: int, levels_b: int) -> NDArray:
    """Count the rows with each pair of values."""
    table, signs = np.zeros((levels_a + 1, levels_b + 1)), 0
    for row in range(len(a)):
        table[a[row], b[row]] += 1
        signs |= a[row] | b[row]
    if signs < 0:
        _share_out_missing(table)
    return table


@compiled
def _surprise(count: float, n: int) -> float:
    return -count / n * math.log2(count / n) if count > 0 else 0.0


@compiled
def symmetric_uncertainties(
    columns: NDArray, levels: NDArray, a: int, wanted: NDArray | None = None
) -> NDArray:
    """Return 2 I(A; B) / (H(A) + H(B)) between column a and each other one.

    A missing value has the code -1. Columns outside the mask ``wanted`` get 0.
    """
    d, n = columns.shape
    found = np.zeros(d)
    for b in range(d):
        if b == a or (wanted is not None and not wanted[b]):
            continue
        table = _cross(columns[a], columns[b], levels[a], levels[b])
        H_a = H_b = H_ab = 0.0
        for i in range(table.shape[0]):
            H_a += _surprise(table[i].sum(), n)
            for count in table[i]:
                H_ab += _surprise(count, n)
        for j in range(table.shape[1]):
            H_b += _surprise(table[:, j].sum(), n)
        if min(H_a, H_b) > 1e-6:
            found[b] = 2 * (H_a + H_b - H_ab) / (H_a + H_b)
    return found
