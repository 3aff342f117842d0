"""The fitness of feature subsets: an estimator's mean score over some folds."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import KFold

from .._checks import check_integer, check_target
from .._compiled import TIE, compiled, decide
from .._encoding import Features, Schema, as_table, take_rows, tie_order
from .._support.estimators import fit_in_groups, written_here
from ..folds import Splits, inner_folds
from ..naive_bayes import CountingNB
from ..study._shared_counts import shares_counts
from ._base import take_columns

Fitness = Callable[[NDArray], ArrayLike]  # from a row of booleans for each subset to their scores


def subset_fitness(
    estimator: Any, X: Any, y: Any, *, cv: Any = 5, scoring: Any = None, groups: Any = None
) -> Fitness:
    """Return the function that gives feature subsets their cross-validated score.

    In a counting naive Bayes a feature's evidence does not depend on the other features. So for
    accuracy it is fitted once a fold, and a subset costs only a sum. Any other estimator or score
    is refitted for each subset.

    Parameters
    ----------
    estimator : estimator
        The model to score; it is cloned.
    X : DataFrame or array-like of shape (n_rows, n_features)
        The rows.
    y : array-like of shape (n_rows,)
        Their targets.
    cv : int, splitter or iterable of (train, test), default=5
        For a classifier a number means ``WekaStratifiedKFold``, with no more folds than rows.
    scoring : str or callable, optional
        A scikit-learn scorer; by default the estimator's ``score``.
    groups : array-like of shape (n_rows,), optional
        Rows of one group stay in one fold.

    Returns
    -------
    callable
        From a boolean array with a row for each subset, to each subset's mean score.

    Examples
    --------
    >>> from nbcore import MixedNB, load_dataset
    >>> iris = load_dataset("iris")
    >>> fitness = subset_fitness(MixedNB(), iris.X, iris.y)
    >>> fitness([[True, True, False, False], [False, False, True, True]]).round(2)
    array([0.77, 0.96])
    """
    table = as_table(X)
    if is_classifier(estimator):
        classes, labels = check_target(y, len(table))
        y = classes[labels]
    y = np.asarray(y)
    folds = _folds(cv, table, y, groups, is_classifier(estimator))
    if not folds or not all(len(train) and len(test) for train, test in folds):
        raise ValueError("cv must give at least one fold, each with training and test rows")
    if scoring in (None, "accuracy") and _adds_up(estimator, table, y):
        return _ByEvidence(estimator, table, y, folds)
    return _ByRefitting(estimator, table, y, groups, folds, check_scoring(estimator, scoring))


def restricted(estimator: Any, X: Features, mask: NDArray) -> Any:
    """Clone an estimator for some of X's columns, which shifts its ``categorical_features``."""
    estimator = clone(estimator)
    if np.ndim(features := estimator.get_params(deep=False).get("categorical_features")) == 1:
        nominal = np.isin(np.arange(X.shape[1]), Schema.of(X, features).nominal)
        estimator.set_params(categorical_features=nominal[mask])
    return estimator


def _folds(cv: Any, X: Features, y: NDArray, groups: Any, stratify: bool) -> Splits:
    if stratify:
        return inner_folds(cv, X, y, groups)
    if cv is None or (isinstance(cv, Integral) and len(X) > 1):
        check_integer("cv", 5 if cv is None else cv, minimum=2)
        cv = KFold(min(int(cv or 5), len(X)))
    return inner_folds(cv, X, y if groups is None else np.zeros(len(X)), groups)


def _adds_up(estimator: Any, X: Features, y: NDArray) -> bool:
    """Say whether leaving out a feature's evidence is the same as refitting without it."""
    if not shares_counts(clone(estimator)):
        return False
    if written_here(estimator):
        return True
    # A user's rule may judge one feature by the counts of all: try the first feature alone.
    first = np.arange(X.shape[1]) == 0
    whole = _Fold.of(clone(estimator).fit(X, y), X, y)
    column = take_columns(X, first)
    alone = _Fold.of(restricted(estimator, X, first).fit(column, y), column, y)
    return np.allclose(whole.evidence[:1], alone.evidence, rtol=0, atol=1e-12)


def _as_masks(subsets: Any, n_features: int) -> NDArray:
    masks = np.ascontiguousarray(subsets, dtype=bool)
    if masks.ndim != 2 or masks.shape[1] != n_features:
        raise ValueError(f"give each subset as a row of {n_features} booleans; got {masks.shape}")
    return masks


class _Fold(NamedTuple):
    """A fold's test rows as a fitted naive Bayes sees them: the arguments of ``count_hits``."""

    evidence: NDArray
    log_prior: NDArray
    labels: NDArray  # -1 for a class that the training rows lack
    fallback: int

    @classmethod
    def of(cls, model: CountingNB, X: Features, y: NDArray) -> Self:
        evidence = model._evidence(model._schema.codes(X), model._schema.numbers(X))
        order = tie_order(model.classes_, model.classes)  # here the first class wins a tie
        prior = model.class_log_prior_[order]
        places = {c: i for i, c in enumerate(model.classes_[order])}
        return cls(
            np.ascontiguousarray(evidence.transpose(1, 2, 0)[:, order]),
            prior,
            np.array([places.get(label, -1) for label in y.tolist()]),
            decide(prior[None, None].copy(), prior[None], np.arange(len(prior)))[0, 0],
        )


class _ByEvidence:
    def __init__(self, estimator: CountingNB, X: Features, y: NDArray, folds: list[Any]) -> None:
        self.folds = [
            _Fold.of(
                clone(estimator).fit(take_rows(X, train), y[train]), take_rows(X, test), y[test]
            )
            for train, test in folds
        ]
        self.finite = np.all([np.isfinite(f.evidence).all(axis=(1, 2)) for f in self.folds], axis=0)

    def __call__(self, subsets: Any) -> NDArray:
        masks = _as_masks(subsets, len(self.finite))
        typical = (2 * masks.sum(axis=0) > len(masks)) & self.finite
        accuracies = [count_hits(masks, typical, *fold) / len(fold.labels) for fold in self.folds]
        return sum(accuracies, np.zeros(len(masks))) / len(accuracies)


class _ByRefitting:
    def __init__(
        self, estimator: Any, X: Features, y: NDArray, groups: Any, folds: Splits, scorer: Any
    ) -> None:
        self.groups = None if groups is None else np.asarray(groups)
        self.estimator, self.X, self.y, self.folds, self.scorer = estimator, X, y, folds, scorer

    def __call__(self, subsets: Any) -> NDArray:
        return np.array([self._score(mask) for mask in _as_masks(subsets, self.X.shape[1])])

    def _score(self, mask: NDArray) -> float:
        estimator, X = restricted(self.estimator, self.X, mask), take_columns(self.X, mask)
        scores = []
        for train, test in self.folds:
            groups = None if self.groups is None else self.groups[train]
            model = fit_in_groups(clone(estimator), take_rows(X, train), self.y[train], groups)
            scores.append(self.scorer(model, take_rows(X, test), self.y[test]))
        return sum(scores) / len(scores)


@compiled
def _add(scores: NDArray, evidence: NDArray, sign: float, out: NDArray) -> None:
    for i in range(len(out)):
        out[i] = scores[i] + sign * evidence[i]


@compiled
def _hits(scores: NDArray, labels: NDArray, fallback: int, top: NDArray, winner: NDArray) -> int:
    """Count the rows whose class wins by the rule of ``decide``; scores are (classes, rows)."""
    k, n = scores.shape
    for i in range(n):
        top[i] = scores[0, i]
    for c in range(1, k):
        for i in range(n):
            top[i] = scores[c, i] if scores[c, i] > top[i] else top[i]
    for c in range(k - 1, -1, -1):
        for i in range(n):
            winner[i] = c if scores[c, i] >= top[i] - TIE else winner[i]
    hits = 0
    for i in range(n):
        hits += labels[i] == (winner[i] if top[i] > -np.inf else fallback)
    return hits


@compiled
def count_hits(
    masks: NDArray,
    base: NDArray,
    evidence: NDArray,
    log_prior: NDArray,
    labels: NDArray,
    fallback: int,
) -> NDArray:
    """Count the rows that naive Bayes gets right with each mask's features.

    ``evidence`` is (features, classes, rows), and ``fallback`` the class of a row that rules out
    every class. The scores of the subset ``base`` are added up once, and each mask only corrects
    them where it differs. So ``base`` must not hold a feature with infinite evidence.
    """
    d, k, n = evidence.shape
    flat = evidence.reshape(d, k * n)
    start, scores = np.empty(k * n), np.empty(k * n)
    for c in range(k):
        start[c * n : (c + 1) * n] = log_prior[c]
    for j in range(d):
        if base[j]:
            _add(start, flat[j], 1.0, start)
    top, winner, hits = np.empty(n), np.zeros(n, np.int64), np.empty(len(masks), np.int64)
    for p, mask in enumerate(masks):
        so_far = start
        for j in range(d):
            if mask[j] != base[j]:
                _add(so_far, flat[j], 1.0 if mask[j] else -1.0, scores)
                so_far = scores
        hits[p] = _hits(so_far.reshape(k, n), labels, fallback, top, winner)
    return hits
