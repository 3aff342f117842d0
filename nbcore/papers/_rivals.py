"""Classifiers of other families, prepared and tuned as a careful user would, for our studies."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._checks import all_or_nothing, check_target
from .._docstrings import shared_docs
from .._encoding import MixedInputMixin, check_table
from .._support.one_hot import OneHot, StandardScores
from ..folds import inner_folds

LEAF_SIZES = (1, 3, 10)
C_VALUES = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0)


@shared_docs
class _Rival(MixedInputMixin, ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier on standardised numbers and one column for each nominal level."""

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Encode the table, tune the classifier and fit it."""
        X = check_table(self, X, reset=True)
        self.classes_, labels = check_target(y, len(X), None)
        self._encoder = OneHot(StandardScores())
        self.estimator_ = self._learn(self._encoder.fit_transform(X), labels, groups)
        return self

    def predict(self, X: Any) -> NDArray:
        """Return each row's class."""
        Z = self._encode(X)
        return self.classes_[self.estimator_.predict(Z)]

    @available_if(lambda self: not isinstance(self, ScaledSVM))
    def predict_proba(self, X: Any) -> NDArray:
        """Return each row's class probabilities."""
        Z = self._encode(X)
        return self.estimator_.predict_proba(Z)

    def _encode(self, X: Any) -> NDArray:
        check_is_fitted(self)
        return self._encoder.transform(check_table(self, X, reset=False))

    def _learn(self, Z: NDArray, labels: NDArray, groups: Any) -> Any:
        raise NotImplementedError


class TunedForest(_Rival):
    """A random forest of 100 trees, with leaves of at least 1, 3 or 10 rows, chosen out of bag.

    Larger leaves outvote wrong labels, which a default forest learns by heart. With groups, three
    inner folds choose instead, since the rest of its group would vouch for a row out of bag.

    Parameters
    ----------
    random_state : int, optional
        The seed of all three forests.

    Attributes
    ----------
    best_params_ : dict
        The ``min_samples_leaf`` with the best out-of-bag accuracy; the smallest, if they tie.
    """

    def __init__(self, *, random_state: Any = None) -> None:
        self.random_state = random_state

    def _learn(self, Z: NDArray, labels: NDArray, groups: Any) -> Any:
        def score(forest: Any) -> float:
            if groups is None:
                return forest.oob_score_
            folds = inner_folds(3, Z, labels, groups, duplicates=False)
            return cross_val_score(forest, Z, labels, cv=folds).mean()

        make = partial(RandomForestClassifier, oob_score=True, random_state=self.random_state)
        best = max((make(min_samples_leaf=size).fit(Z, labels) for size in LEAF_SIZES), key=score)
        self.best_params_ = {"min_samples_leaf": best.min_samples_leaf}
        return best


@shared_docs
class ScaledSVM(_Rival):
    """An RBF support vector machine on standardised data, with scikit-learn's C and gamma."""

    def decision_function(self, X: Any) -> NDArray:
        """Return each row's margins; this classifier has no probabilities.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray
        """
        Z = self._encode(X)
        return self.estimator_.decision_function(Z)

    def _learn(self, Z: NDArray, labels: NDArray, groups: Any) -> Any:
        return SVC().fit(Z, labels)


class ShrinkageLDA(_Rival):
    """Linear discriminant analysis, with the covariance shrunk by Ledoit and Wolf's rule."""

    def _learn(self, Z: NDArray, labels: NDArray, groups: Any) -> Any:
        with warnings.catch_warnings():
            # It warns of a class of one row, which does no harm.
            warnings.filterwarnings("ignore", category=UserWarning, module="sklearn.covariance")
            return LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(Z, labels)


class TunedLogistic(_Rival):
    """Logistic regression on standardised data, with C chosen by log loss in three inner folds.

    C rises tenfold at a time, from 0.001 to 100, until the loss no longer falls.

    Attributes
    ----------
    best_params_ : dict
        The chosen ``C``.
    """

    def _learn(self, Z: NDArray, labels: NDArray, groups: Any) -> Any:
        splits = inner_folds(3, Z, labels, groups, duplicates=False)  # as in the outer folds
        folds = [(train, test) for train, test in splits if np.ptp(labels[train])]
        models = [LogisticRegression(max_iter=300, warm_start=True) for _ in folds]
        best, least = C_VALUES[0], np.inf
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # of a C that is then judged anyway
            for C in C_VALUES:
                loss = 0.0
                for model, (train, test) in zip(models, folds, strict=True):
                    model.set_params(C=C).fit(Z[train], labels[train])
                    given = labels[test, None] == model.classes_  # a class unseen here adds nothing
                    loss -= np.log(model.predict_proba(Z[test])[given].clip(1e-15)).sum()
                if loss >= least:
                    break
                best, least = C, loss
        self.best_params_ = {"C": best}
        return LogisticRegression(C=best, max_iter=1000).fit(Z, labels)


def untuned_rivals() -> dict[str, Any]:
    """Return two classifiers of other families, with scikit-learn's defaults and no tuning."""
    # The encoder is scikit-learn's too. OneHot orders its columns otherwise, so a forest with the
    # same seed would draw other features, and miss the stored results.
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=levels
    )
    return {
        "Logistic regression": make_pipeline(clone(encoder), LogisticRegression(max_iter=1000)),
        "Random forest": make_pipeline(clone(encoder), RandomForestClassifier()),
    }
