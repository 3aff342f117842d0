"""Nearest neighbours on mixed data (Aha, Kibler and Albert, 1991)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from .._checks import check_integer
from .._compiled import compiled
from .._docstrings import shared_docs
from ._base import Baseline

_DISTANCES_AT_ONCE = 2**18


@shared_docs
class KNNClassifier(Baseline):
    """The k nearest training rows vote, as in Weka's IBk.

    The distance is Euclidean. Each numeric column is scaled to [0, 1] by its range over the
    training rows and the row to classify; nominal values differ by 0 or 1; a missing value lies as
    far away as it could. All rows tied at the k-th distance vote.

    Unlike IBk, it forgets a row once it has classified it: IBk keeps the widened ranges, so that
    its answers depend on the order of the test rows.

    Parameters
    ----------
    n_neighbors : int, default=5
        The number of voters, k, or all the training rows if there are fewer.
    {categorical_features}
    {classes}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes.

    Examples
    --------
    >>> X = [["red", 1.0], ["red", 2.0], ["blue", 8.0], ["blue", None]]
    >>> KNNClassifier(1).fit(X, list("AABB")).predict([["red", 7.0], ["green", 7.0]]).tolist()
    ['A', 'B']
    """

    def __init__(
        self, n_neighbors: int = 5, *, categorical_features: Any = "from_dtype", classes: Any = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.categorical_features = categorical_features
        self.classes = classes

    def _learn(self, values: NDArray, labels: NDArray) -> None:
        check_integer("n_neighbors", self.n_neighbors, minimum=1)
        self._n_voters = min(self.n_neighbors, len(labels))
        self._columns, self._labels = np.ascontiguousarray(values.T), labels
        self._low, self._high = np.fmin.reduce(values), np.fmax.reduce(values)

    def _ranges(self, queries: NDArray) -> tuple[NDArray, NDArray]:
        """Return the least and greatest value of each column, for each query."""
        return np.fmin(self._low, queries), np.fmax(self._high, queries)

    def _probabilities(self, values: NDArray) -> NDArray:
        queries, n = np.ascontiguousarray(values), len(self._labels)
        low, high = self._ranges(queries)
        votes = np.full((len(queries), len(self.classes_)), 1 / n)  # as in IBk, none is impossible
        last = self._n_voters - 1
        for rows in gen_batches(len(queries), max(1, _DISTANCES_AT_ONCE // n)):
            distances = squared_distances(
                self._columns, self._levels >= 0, queries[rows], low[rows], high[rows]
            )
            query, voter = np.nonzero(distances <= np.partition(distances, last)[:, [last]])
            np.add.at(votes[rows], (query, self._labels[voter]), 1)
        return votes / votes.sum(axis=1, keepdims=True)


@compiled
def squared_distances(
    columns: NDArray, nominal: NDArray, queries: NDArray, low: NDArray, high: NDArray
) -> NDArray:
    """Return the distance from each query to each row, with the ranges given for that query.

    Squares are added in column order, so that ties are the same on every processor.
    """
    d, n = columns.shape
    distances = np.zeros((len(queries), n))
    for q in range(len(queries)):
        for j in range(d):
            x, column, total = queries[q, j], columns[j], distances[q]
            if nominal[j]:
                for i in range(n):
                    total[i] += column[i] != x
                continue
            start, width = low[q, j], high[q, j] - low[q, j]
            if not width > 0:
                start, width = 0.0, np.inf  # all values of a constant column scale to 0
            a = (x - start) / width
            for i in range(n):
                b = (column[i] - start) / width
                difference = a - b
                if math.isnan(difference):  # a missing value lies as far away as it could
                    known = b if math.isnan(a) else a
                    difference = 1.0 if math.isnan(known) else max(known, 1 - known)
                total[i] += difference * difference
    return distances
