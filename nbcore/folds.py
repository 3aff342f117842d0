"""Cross-validation folds: row for row those of Weka's Experimenter, or with groups kept whole."""

import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator, check_cv
from sklearn.utils import check_consistent_length, column_or_1d

from ._checks import check_integer
from ._compiled import group_by_class, java_random, shuffle
from ._duplicates import duplicate_groups
from ._encoding import as_labels

__all__ = ["GroupedStratifiedKFold", "WekaStratifiedKFold"]

Splits = list[tuple[NDArray, NDArray]]


class WekaStratifiedKFold(BaseCrossValidator):
    """Repeated stratified folds that equal Weka's, down to the order of the training rows.

    The order matters because Weka's noise filter picks rows by position. A class may have fewer
    rows than there are folds. Rows without a class take part in the shuffling and are then left
    out, of training and test alike. Given groups, it draws :class:`GroupedStratifiedKFold`'s folds.

    Parameters
    ----------
    n_splits : int, default=10
        The number of folds.
    n_repeats : int, default=1
        How many times to cross-validate.
    random_state : int, default=1
        The seed of the first repeat; each further repeat adds one.

    Examples
    --------
    >>> y = list("aaaaaabbbbcc")
    >>> for train, test in WekaStratifiedKFold(3).split(y, y):
    ...     print(train, test)
    [ 0 11  6  4  7 10  1  2] [5 3 8 9]
    [ 9  5  4  3  6  8  1 11] [ 0  2  7 10]
    [ 5  9  3  0 10  2  7  8] [ 4  1  6 11]
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012 (scikit-learn's routing reads it)
    _needs_groups = False

    def __init__(self, n_splits: int = 10, *, n_repeats: int = 1, random_state: int = 1) -> None:
        check_integer("n_splits", n_splits, minimum=2)
        check_integer("n_repeats", n_repeats, minimum=1)
        check_integer("random_state", random_state, minimum=0)
        self.n_splits = n_splits
        self.n_repeats = n_repeats
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[NDArray, NDArray]]:
        """Yield the training and test rows of each fold, repeat by repeat.

        Parameters
        ----------
        X : array-like of shape (n_rows, ...)
            The rows; only their number is used.
        y : array-like of shape (n_rows,)
            Their classes.
        groups : array-like of shape (n_rows,), optional
            Their groups, none of which is split between training and test.

        Yields
        ------
        train, test : ndarray of int
            Row positions.
        """
        labels = _label_codes(X, y)
        if groups is not None or self._needs_groups:
            yield from self._deal(labels, groups)
            return
        has_class = labels >= 0
        if has_class.sum() < self.n_splits:
            raise ValueError(
                f"cannot make {self.n_splits} folds of {has_class.sum()} labelled rows"
            )
        for repeat in range(self.n_repeats):
            generator = java_random(self.random_state + repeat)
            rows = np.arange(len(labels))
            shuffle(rows, generator)
            group_by_class(rows, labels)
            folds = [rows[i :: self.n_splits] for i in range(self.n_splits)]
            for i, test in enumerate(folds):
                train = np.concatenate(folds[:i] + folds[i + 1 :])
                shuffle(train, generator)
                yield train[has_class[train]], test[has_class[test]]

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds over all repeats.

        Parameters
        ----------
        X, y, groups : None
            Ignored.

        Returns
        -------
        int
        """
        return self.n_splits * self.n_repeats

    def _deal(self, labels: NDArray, groups: Any) -> Iterator[tuple[NDArray, NDArray]]:
        rows = np.flatnonzero(labels >= 0)
        members, names = pd.factorize(group_codes(groups, len(labels), needed=rows)[rows])
        if len(names) < self.n_splits:
            raise ValueError(f"cannot make {self.n_splits} folds of {len(names)} groups")
        counts = np.zeros((len(names), labels.max() + 1))
        np.add.at(counts, (members, labels[rows]), 1)
        shares, sizes = counts / counts.sum(axis=0), counts.sum(axis=1)
        for repeat in range(self.n_repeats):
            # Shaking the sizes makes repeats differ even if no two groups are of one size.
            shake = np.random.RandomState(self.random_state + repeat).uniform(1, 2, len(names))
            filled, place = np.zeros((self.n_splits, counts.shape[1])), np.empty(len(names), int)
            for g in np.argsort(-sizes * shake):
                place[g] = (filled @ (shares[g] + 1e-12)).argmin()  # a tie goes to the smaller fold
                filled[place[g]] += counts[g]
            for i in range(self.n_splits):
                yield rows[place[members] != i], rows[place[members] == i]


class GroupedStratifiedKFold(WekaStratifiedKFold):
    """Repeated folds that keep each group whole, and the classes as even as that allows.

    Groups are dealt out, roughly the largest first, each to the fold that has least of its classes.
    Unlike scikit-learn's ``StratifiedGroupKFold``, it takes classes of any size and repeats itself.

    Parameters
    ----------
    n_splits, n_repeats, random_state
        As in :class:`WekaStratifiedKFold`.

    Examples
    --------
    >>> y, patients = list("aaaabbbb"), [1, 1, 2, 2, 3, 3, 4, 4]
    >>> [test.tolist() for _, test in GroupedStratifiedKFold(2).split(y, y, patients)]
    [[2, 3, 6, 7], [0, 1, 4, 5]]
    """

    _needs_groups = True


def group_codes(groups: Any, n_rows: int, needed: Any = slice(None)) -> NDArray:
    """Code the groups as 0, 1, ..., refusing a missing one among the rows that are ``needed``."""
    if np.shape(groups) != (n_rows,):
        given = f"{len(groups)}" if np.ndim(groups) == 1 else f"{groups!r:.40}"
        raise ValueError(f"groups must have one value for each of {n_rows} rows; got {given}")
    codes = pd.factorize(pd.Series(groups))[0]
    for row in np.arange(n_rows)[needed][codes[needed] < 0][:1]:
        raise ValueError(
            f"groups has a missing value in row {row} (counted from 0); give it a group"
        )
    return codes


def splits_a_group(splits: Splits, groups: NDArray) -> bool:
    """Tell whether some group has rows on both sides of a split."""
    return any(np.isin(groups[test], groups[train]).any() for train, test in splits)


def is_named(cv: Any) -> bool:
    """Tell whether the user chose the folds, and not just their number."""
    return not (cv is None or isinstance(cv, Integral))


def inner_groups(cv: Any, X: Any, y: Any, groups: Any = None) -> Any:
    """Return what inner folds must keep whole: the groups, and duplicates that would bias a score.

    Whoever names a splitter has chosen the folds, so then duplicates are not looked for.
    """
    if is_named(cv):
        return groups
    codes = None if groups is None else group_codes(groups, len(y))
    found = duplicate_groups(X, _label_codes(X, y), codes)
    return groups if found is None else found


def inner_folds(cv: Any, X: Any, y: Any, groups: Any = None, *, duplicates: bool = True) -> Splits:
    """Split an estimator's training rows as its ``cv`` says, but never inside a group.

    A number means that many stratified folds, or one for each row or group if those are fewer.
    These keep ``duplicates`` together too, as :func:`inner_groups` finds them. A splitter that
    would cut groups gives way to as many grouped folds.
    """
    groups = inner_groups(cv, X, y, groups) if duplicates else groups
    if groups is not None:
        groups = group_codes(groups, len(y))
        if isinstance(cv, WekaStratifiedKFold) and groups.max() + 1 < cv.n_splits:
            cv = cv.n_splits
    if isinstance(cv, Integral):
        check_integer("cv", cv, minimum=2)
        size, unit = (len(y), "sample") if groups is None else (groups.max() + 1, "group")
        if size < 2:
            raise ValueError(f"cross-validation needs at least 2 {unit}s; got 1 {unit}")
        cv = WekaStratifiedKFold(min(int(cv), size))
    splitter = check_cv(cv, y, classifier=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        drawn = splitter.split(X, y) if groups is None else splitter.split(X, y, groups)
        rows = np.arange(len(y))  # a split may be a pair of masks
        splits = [(rows[train], rows[test]) for train, test in drawn]
    if groups is not None and splits_a_group(splits, groups):
        return inner_folds(max(2, min(len(splits), 10)), X, y, groups, duplicates=False)
    return splits


def _label_codes(X: Any, y: Any) -> NDArray:
    if y is None:
        raise ValueError("stratified folds need the classes: pass y")
    check_consistent_length(X, y)
    return pd.factorize(as_labels(column_or_1d(y) if np.ndim(y) == 2 else y))[0]
