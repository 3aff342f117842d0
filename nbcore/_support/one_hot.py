"""A table as a matrix of numbers, for the classifiers that take nothing else."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from .._encoding import MixedInputMixin, Schema, check_table


class OneHot(MixedInputMixin, TransformerMixin, BaseEstimator):
    """A 0/1 column for each level of the nominal columns, followed by the numeric columns.

    A missing value is a level like any other, and a level that has no column is all zeros.

    Parameters
    ----------
    numbers : transformer, optional
        What to do to the numeric columns, such as :class:`StandardScores`; by default nothing.
    max_levels : int, optional
        Keep so many levels of a column at most, from the most frequent down.
    min_count : int, default=1
        Keep only the levels that so many training rows have.
    alphabetical : bool, default=False
        Put the numbers first and each column's levels in the order of their text. A seeded forest
        depends on the order of its columns.
    dtype : type, default=np.float64

    Examples
    --------
    >>> OneHot(StandardScores()).fit_transform([[1, "red"], [3, None], [None, "red"]])
    array([[ 0.,  1., -1.],
           [ 1.,  0.,  1.],
           [ 0.,  1.,  0.]])
    """

    def __init__(
        self,
        numbers: Any = None,
        *,
        max_levels: int | None = None,
        min_count: int = 1,
        alphabetical: bool = False,
        dtype: Any = np.float64,
    ) -> None:
        self.numbers = numbers
        self.max_levels = max_levels
        self.min_count = min_count
        self.alphabetical = alphabetical
        self.dtype = dtype

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the levels and the scales of the training rows; no label is looked at."""
        X = check_table(self, X, reset=True)
        self.schema_ = Schema.of(X)
        self.levels_ = list(map(self._kept_levels, self.schema_.codes(X).T, self.schema_.levels))
        self.numbers_ = None
        if self.numbers is not None and len(self.schema_.numeric):
            self.numbers_ = clone(self.numbers).fit(self.schema_.numbers(X))
        return self

    def transform(self, X: Any) -> NDArray:
        """Return the matrix; if no column is left, one of zeros, which classifiers accept."""
        check_is_fitted(self)
        X = check_table(self, X, reset=False)
        codes, numbers = self.schema_.codes(X), self.schema_.numbers(X)
        if self.numbers_ is not None:
            numbers = self.numbers_.transform(numbers)
        indicators = [x[:, None] == levels for x, levels in zip(codes.T, self.levels_, strict=True)]
        blocks = [numbers, *indicators] if self.alphabetical else [*indicators, numbers]
        matrix = np.hstack(blocks, dtype=self.dtype)
        return matrix if matrix.size else np.zeros((len(X), 1), self.dtype)

    def _kept_levels(self, codes: NDArray, names: pd.Index) -> NDArray:
        levels, counts = np.unique(codes, return_counts=True)
        kept = np.flatnonzero(counts >= self.min_count)
        if self.max_levels is not None:
            kept = kept[np.argsort(-counts[kept], kind="stable")[: self.max_levels]]
        if self.alphabetical:
            text = np.array([*map(str, names), ""])  # a missing value's code, -1, finds the ""
            kept = kept[text[levels[kept]].argsort()]
        return levels[kept]


class StandardScores(TransformerMixin, BaseEstimator):
    """Numbers as standard deviations from their column's mean, with a missing value at the mean."""

    def fit(self, X: NDArray, y: Any = None) -> Self:
        """Learn each column's mean and standard deviation."""
        largest = np.nan_to_num(np.fmax.reduce(np.abs(X), axis=0))
        extreme = (largest > 1e9) | ((largest > 0) & (largest < 1e-9))
        # Dividing by a power of two rounds nothing, and keeps their squares finite and above 0.
        self.units_ = np.where(extreme, np.ldexp(0.5, np.frexp(largest)[1]), 1)
        with np.errstate(invalid="ignore"):  # a column without values has no mean
            scaler = StandardScaler().fit(X / self.units_)
        self.means_, self.deviations_ = scaler.mean_, scaler.scale_
        return self

    def transform(self, X: NDArray) -> NDArray:
        """Return the standard scores."""
        return np.nan_to_num((X / self.units_ - self.means_) / self.deviations_, copy=False)


class ClippedScores(TransformerMixin, BaseEstimator):
    """Standard scores within ±6, in which a wild value such as 999999 cannot flatten the rest."""

    def fit(self, X: NDArray, y: Any = None) -> Self:
        """Learn each column's mean and standard deviation, with its outliers pulled in."""
        self.units_, self.means_, self.deviations_ = np.transpose([_scale(x) for x in X.T])
        return self

    def transform(self, X: NDArray) -> NDArray:
        """Return the standard scores, with a missing value at the mean."""
        with np.errstate(over="ignore"):
            return np.nan_to_num(((X / self.units_ - self.means_) / self.deviations_).clip(-6, 6))


def _scale(x: NDArray) -> tuple[float, float, float]:
    """Return a unit that keeps a column's squares finite, and its mean and deviation in that."""
    x = np.sort(x[~np.isnan(x)])
    if not len(x) or x[0] == x[-1]:
        return 1.0, 0.0, np.inf
    tail = len(x) // 100 + 1
    low, high = x[tail], x[-1 - tail]
    if low >= high:
        low, high = x[0], x[-1]
    unit = max(abs(low), abs(high))
    low, high = low / unit, high / unit
    with np.errstate(over="ignore"):
        x = (x / unit).clip(low - 3 * (high - low), high + 3 * (high - low))
    return unit, x.mean(), x.std()
