"""Choose a counting classifier's parameters by cross-validation, counting each fold once."""

import copy
import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, ParameterGrid, StratifiedKFold
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._checks import all_or_nothing, check_integer, check_target
from .._docstrings import shared_docs
from .._encoding import Features, MixedInputMixin, check_table
from .._support.estimators import fit_in_groups, group_inner_folds
from ..folds import Splits, inner_folds, inner_groups
from ._shared_counts import Training, cross_validate, shares_counts

__all__ = ["TunedNB"]


def _offers(method: str) -> Callable[[Any], Any]:
    return available_if(lambda self: hasattr(self.estimator, method))


@shared_docs
class TunedNB(MixedInputMixin, ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """``GridSearchCV`` for counting classifiers: the same choice, from one count of each fold.

    Any other classifier, or a scorer that is not given by name, goes through ``GridSearchCV``.

    Parameters
    ----------
    estimator : classifier
        A :class:`RatioNB` or :class:`MixedNB`.
    param_grid : dict or list of dict
        The values to try for each parameter. Of equal scores, the first wins.
    cv : int, splitter or iterable of (train, test), default=5
        The inner folds. A number means scikit-learn's ``StratifiedKFold``, or
        ``GroupedStratifiedKFold`` if there are groups, or duplicates that would bias the scores.
    scoring : str or callable, optional
        One scikit-learn scorer; by default accuracy.

    Attributes
    ----------
    best_params_ : dict
        The chosen parameters.
    best_score_ : float
        Their mean score. As the best of many, it overstates the score to expect.
    best_index_ : int
        Their place in ``cv_results_``.
    best_estimator_ : classifier
        The estimator with those parameters, fitted on all the rows.
    cv_results_ : dict
        As in ``GridSearchCV``, without the times. A fold on which no candidate has a score is
        left out of the means.
    classes_ : ndarray of shape (n_classes,)
        The classes.

    Examples
    --------
    >>> from nbcore import MEstimateNB, load_dataset
    >>> vote = load_dataset("vote")
    >>> TunedNB(MEstimateNB(), {"m": [1, 10, 100]}).fit(vote.X, vote.y).best_params_
    {'m': 100}
    """

    def __init__(
        self, estimator: Any, param_grid: Any, *, cv: Any = 5, scoring: Any = None
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.cv = cv
        self.scoring = scoring

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Score every candidate, then fit the best on all the rows."""
        if not (self.scoring is None or isinstance(self.scoring, str) or callable(self.scoring)):
            raise ValueError(f"scoring must be one scorer or its name; got {self.scoring!r}")
        X, estimator = check_table(self, X, reset=True), clone(self.estimator)
        classes, labels = check_target(y, len(X), getattr(estimator, "classes", None))
        y, grid = classes[labels], list(ParameterGrid(self.param_grid))
        groups = inner_groups(self.cv, X, y, groups)
        folds = self._folds(X, y, labels, groups)

        scores = self._by_counts(estimator, grid, X, classes, labels, folds)
        if scores is None:
            search = GridSearchCV(
                estimator, self.param_grid, cv=folds, scoring=self.scoring, refit=False
            )
            if groups is not None:
                group_inner_folds(search := clone(search), X, y, groups)
            found = search.fit(X, y).cv_results_
            scores = np.column_stack([found[f"split{i}_test_score"] for i in range(len(folds))])
        self.cv_results_ = _results(grid, scores)
        if np.isnan(self.cv_results_["mean_test_score"]).all():
            raise ValueError(
                f"no candidate has a score on every inner fold; {self.scoring!r} may need more "
                "rows of each class, so lower cv or choose another scorer"
            )
        self.best_index_ = int(self.cv_results_["rank_test_score"].argmin())
        self.best_params_ = grid[self.best_index_]
        self.best_score_ = self.cv_results_["mean_test_score"][self.best_index_]
        best = estimator.set_params(**clone(self.best_params_, safe=False))
        self.best_estimator_ = fit_in_groups(best, X, y, groups)
        self.classes_ = self.best_estimator_.classes_
        return self

    def _folds(self, X: Features, y: NDArray, labels: NDArray, groups: Any) -> Splits:
        if isinstance(self.cv, Integral) and groups is None:
            check_integer("cv", self.cv, minimum=2)
            if np.bincount(labels).max() >= self.cv:
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "The least populated class")
                    return list(StratifiedKFold(self.cv).split(labels, labels))
        return inner_folds(self.cv, X, y, groups, duplicates=False)

    def _by_counts(
        self,
        estimator: Any,
        grid: list[dict[str, Any]],
        X: Features,
        classes: NDArray,
        labels: NDArray,
        folds: Splits,
    ) -> NDArray | None:
        """Return the scores by candidate and fold, or None where counts cannot be shared."""
        free = set(estimator.get_params(deep=False)) - {"categorical_features", "classes"}
        only_the_rule_varies = all(free.issuperset(params) for params in grid)
        if not (shares_counts(estimator) and only_the_rule_varies) or callable(self.scoring):
            return None
        scorer = None if self.scoring in (None, "accuracy") else get_scorer(self.scoring)
        variants = [copy.copy(estimator) for _ in grid]
        scores = np.empty((len(grid), len(folds)))
        try:
            for variant, params in zip(variants, grid, strict=True):
                for name, value in params.items():
                    setattr(variant, name, value)
                variant._check_parameters()
            fits = ((train, test, [Training(labels[train])]) for train, test in folds)
            for f, _, accuracy, answers in cross_validate(
                X, variants, classes, labels, fits, with_proba=len(folds) if scorer else 0
            ):
                scores[:, f], test = accuracy, folds[f][1]
                if scorer:
                    rows, y = test[:, None], classes[labels[test]]
                    scores[:, f] = [
                        scorer(answers.classifier(v), rows, y) for v in range(len(grid))
                    ]
        except Exception:  # GridSearchCV finds out which candidates fail, and says why
            return None
        return scores

    def predict(self, X: Any) -> NDArray:
        """Return the best estimator's class for each row."""
        return self._best().predict(X)

    @_offers("predict_proba")
    def predict_proba(self, X: Any) -> NDArray:
        """Return the best estimator's probability of each class for each row."""
        return self._best().predict_proba(X)

    @_offers("explain")
    def explain(self, row: Any) -> pd.DataFrame:
        """Show how the best estimator's scores for one row add up.

        Parameters
        ----------
        {row}

        Returns
        -------
        DataFrame
        """
        return self._best().explain(row)

    def _best(self) -> Any:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_


def _results(grid: list[dict[str, Any]], scores: NDArray) -> dict[str, Any]:
    """Lay the scores out as ``GridSearchCV`` does."""
    results: dict[str, Any] = {}
    for name in dict.fromkeys(name for params in grid for name in params):
        values = np.fromiter((params.get(name) for params in grid), object, len(grid))
        results[f"param_{name}"] = np.ma.array(values, mask=[name not in p for p in grid])
    results["params"] = grid
    results |= {f"split{i}_test_score": column for i, column in enumerate(scores.T)}
    if not (undefined := np.isnan(scores).all(axis=0)).all():  # as AUC is on a fold of one class
        scores = scores[:, ~undefined]
    means = scores.mean(axis=1)
    ranks = rankdata(-np.where(np.isnan(means), -np.inf, means), method="min").astype(np.int32)
    return results | {
        "mean_test_score": means,
        "std_test_score": scores.std(axis=1),
        "rank_test_score": ranks,
    }
