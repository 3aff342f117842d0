"""Noise filters: drop the training rows that others vote against, and learn from the rest.

Each filter is a function from the rows to a mask of those that it votes against.
"""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import gen_batches
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._checks import all_or_nothing, check_choice, check_target
from .._docstrings import shared_docs
from .._encoding import Features, MixedInputMixin, Schema, check_table, take_rows
from .._support.estimators import adapted, contents, fit_in_groups, users_own
from ..baselines._c45 import C45Classifier
from ..baselines._knn import squared_distances
from ..folds import group_codes, inner_folds
from ._base_classifiers import Discriminant, matrix_encoder

_FOLDS = 5
_FEW = 0.01  # of the rows: a round of the iterative filter that drops fewer is its last
_DISTANCES_AT_ONCE = 2**18


class Rows(NamedTuple):
    """The training rows as the voters see them."""

    values: NDArray  # numbers, and codes for nominal values; NaN where missing
    nominal: NDArray  # a mask of the columns
    labels: NDArray
    groups: NDArray | None

    def folds(self, rows: NDArray) -> list[NDArray]:
        """Deal some rows into stratified folds of whole groups; none, if they are all one group."""
        groups = None if self.groups is None else self.groups[rows]
        if len(np.unique(rows if groups is None else groups)) < 2:
            return []
        return [rows[test] for _, test in inner_folds(_FOLDS, rows, self.labels[rows], groups)]

    def ranked(self) -> Self:
        """Replace numbers by their ranks, so that C4.5 can cut them however small their unit."""
        return self._replace(values=rankdata(self.values, "dense", axis=0, nan_policy="omit"))

    def tree_misses(self, train: NDArray, test: NDArray) -> NDArray:
        """Grow a C4.5 tree on some rows, and say which of some others it gets wrong."""
        tree = C45Classifier(categorical_features=self.nominal)
        tree.fit(self.values[train], self.labels[train])
        return tree.predict(self.values[test]) != self.labels[test]

    def neighbours_disagree(self, count: int, groups: NDArray) -> NDArray:
        """Say whether most of each row's nearest rows in other groups have another label."""
        values, labels, n = self.values, self.labels, len(self.labels)
        columns, against = np.ascontiguousarray(values.T), np.zeros(n, bool)
        ranges = np.fmin.reduce(values), np.fmax.reduce(values)
        for rows in gen_batches(n, _DISTANCES_AT_ONCE // n + 1):
            low, high = (np.tile(end, (len(values[rows]), 1)) for end in ranges)
            distances = squared_distances(columns, self.nominal, values[rows], low, high)
            strangers = groups[rows, None] != groups
            distances[~strangers] = np.inf
            last = min(count, n) - 1
            voters = strangers & (distances <= np.partition(distances, last)[:, [last]] + 1e-12)
            others = voters & (labels != labels[rows, None])
            against[rows] = 2 * np.count_nonzero(others, axis=1) > np.count_nonzero(voters, axis=1)
        return against


def edited_neighbours(rows: Rows, X: Features) -> NDArray:
    """Vote against a row if most of its three nearest rows have another label (Wilson, 1972)."""
    return rows.neighbours_disagree(3, np.arange(len(X)) if rows.groups is None else rows.groups)


def ensemble(rows: Rows, X: Features) -> NDArray:
    """Vote against a row that two of three classifiers miss out of fold (Brodley and Friedl)."""
    labels, ranked, Z = rows.labels, rows.ranked(), matrix_encoder().fit_transform(X)
    misses, fold_of = np.zeros((2, len(X)), int)
    for fold, test in enumerate(rows.folds(np.arange(len(X)))):
        train = np.delete(np.arange(len(X)), test)
        linear = Discriminant(labels.max() + 1, seed=0)
        linear.rounds = 0  # a plain discriminant, which trusts its labels
        linear.fit(Z[train], labels[train])
        misses[test] += linear.predict_proba(Z[test]).argmax(axis=1) != labels[test]
        misses[test] += ranked.tree_misses(train, test)
        fold_of[test] = fold
    return misses + rows.neighbours_disagree(1, fold_of) >= 2


def iterative_partitioning(rows: Rows, X: Features) -> NDArray:
    """Drop the rows that most trees of parts miss, until few go (Khoshgoftaar and Rebours)."""
    ranked, removed = rows.ranked(), np.zeros(len(X), bool)
    while parts := rows.folds(left := np.flatnonzero(~removed)):
        removed[left] = np.mean([ranked.tree_misses(part, left) for part in parts], axis=0) > 0.5
        if removed[left].sum() < _FEW * len(X):
            break
    return removed


FILTERS = {"ensemble": ensemble, "enn": edited_neighbours, "iterative": iterative_partitioning}


def _offered(method: str) -> Any:
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))


@shared_docs
class FilteredClassifier(MixedInputMixin, ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Drop the training rows whose labels look wrong, and fit a classifier on the rest.

    If a filter votes against all the rows of a class, they all stay. Rows to predict are never
    filtered. The filters draw no random numbers.

    Parameters
    ----------
    estimator : classifier
        It is cloned. If it takes only numbers, it gets one-hot categories and medians for missing
        values, as in :func:`compare`.
    method : {"ensemble", "enn", "iterative"}, default="ensemble"
        "ensemble" drops a row that at least two of C4.5, the nearest neighbour and a linear
        discriminant miss in five-fold cross-validation. "enn", edited nearest neighbours, drops it
        if most of its three nearest rows, as :class:`KNNClassifier` finds them, have another label.
        "iterative" grows C4.5 on each fifth of the rows, drops those that most of the trees miss,
        and repeats that until a round drops less than 1% of the table.

    Attributes
    ----------
    removed_ : ndarray of bool, of shape (n_rows,)
        For each training row, whether it was dropped.
    estimator_ : classifier
        The estimator, fitted on the other rows.
    classes_ : ndarray of shape (n_classes,)

    Notes
    -----
    The time of "ensemble" and "enn" grows with the square of the number of rows.

    Examples
    --------
    >>> from nbcore import C45Classifier, add_label_noise, load_dataset
    >>> wine = load_dataset("wine")
    >>> noisy = add_label_noise(wine.y, 0.2, random_state=0)
    >>> model = FilteredClassifier(C45Classifier()).fit(wine.X, noisy)
    >>> int(model.removed_.sum()), int((noisy != wine.y)[model.removed_].sum())
    (48, 34)
    """

    def __init__(self, estimator: Any, method: str = "ensemble") -> None:
        self.estimator = estimator
        self.method = method

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Filter the rows and fit the estimator. No row is a neighbour of one in its own group."""
        check_choice("method", self.method, FILTERS)
        users_own({"estimator": self.estimator})  # refuses what is no classifier
        X = check_table(self, X, reset=True)
        classes, labels = check_target(y, len(X))
        groups = None if groups is None else group_codes(groups, len(X))

        told = getattr(self.estimator, "categorical_features", None)
        schema = Schema.of(X, "from_dtype" if told is None else told)
        codes = schema.codes(X)
        values = np.hstack([np.where(codes < 0, np.nan, codes), schema.numbers(X)])
        nominal = schema.column_order < len(schema.nominal)
        rows = Rows(np.ascontiguousarray(values[:, schema.column_order]), nominal, labels, groups)
        against = FILTERS[self.method](rows, X)
        self.removed_ = against & np.isin(labels, labels[~against])  # no class goes whole

        kept = np.flatnonzero(~self.removed_)
        model = adapted(clone(self.estimator), contents(pd.DataFrame(X).infer_objects()))
        groups = None if groups is None else groups[kept]
        self.estimator_ = fit_in_groups(model, take_rows(X, kept), classes[labels[kept]], groups)
        self.classes_ = np.asarray(getattr(self.estimator_, "classes_", classes))
        return self

    def predict(self, X: Any) -> NDArray:
        """Return the estimator's class for each row."""
        return self._ask("predict", X)

    @_offered("predict_proba")
    def predict_proba(self, X: Any) -> NDArray:
        """Return the estimator's probabilities."""
        return self._ask("predict_proba", X)

    @_offered("decision_function")
    def decision_function(self, X: Any) -> NDArray:
        """Return the estimator's margins.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray
        """
        return self._ask("decision_function", X)

    def _ask(self, method: str, X: Any) -> NDArray:
        check_is_fitted(self, "estimator_")
        return getattr(self.estimator_, method)(check_table(self, X, reset=False))
