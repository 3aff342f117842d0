"""Sets of classes made from any classifier's probabilities.

:class:`UtilitySets` takes the set with the highest expected utility. :class:`ConformalSets` takes
enough classes to hold the true one in a chosen share of rows, and can allow for wrong labels.
"""

import copy
import math
import warnings
from abc import ABC, abstractmethod
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils import (
    Tags,
    _safe_indexing,
    check_consistent_length,
    check_random_state,
    get_tags,
    indexable,
)
from sklearn.utils.validation import check_is_fitted

from .._checks import all_or_nothing, check_choice, check_flag, check_integer, check_rate
from .._docstrings import shared_docs
from .._encoding import align_columns, likeliest
from .._support.estimators import fit_in_groups, fitted_steps
from ..folds import WekaStratifiedKFold, inner_folds, inner_groups
from ._measures import UTILITIES, places_among, row_index, utility_of

_TIE = 1e-8  # a score this near the threshold is within it, as in MAPIE; that can only add classes
_ROUNDING = 1e-9


@shared_docs
class SetsOfProbabilities(ClassifierMixin, MetaEstimatorMixin, BaseEstimator, ABC):
    """Pass on an estimator's probabilities, and choose a set of classes from them."""

    estimator: Any

    @abstractmethod
    def _choose(self, proba: NDArray) -> NDArray:
        """Return, rows by classes, whether the class is in the row's set."""

    def predict_set(self, X: Any) -> pd.DataFrame:
        """Return each row's set, indexed like X; it always holds the class of :meth:`predict`."""
        sets, index = self.sets_from_proba(self.predict_proba(X)), row_index(X)
        return sets if index is None else sets.set_axis(index)

    def sets_from_proba(self, proba: Any) -> pd.DataFrame:
        """Return the sets for probabilities that :meth:`predict_proba` has given already.

        Parameters
        ----------
        proba : array-like of shape (n_rows, n_classes)

        Returns
        -------
        DataFrame of bool
        """
        check_is_fitted(self, "estimator_")
        in_set = self._choose(np.asarray(proba, dtype=float))
        return pd.DataFrame(in_set, columns=pd.Index(self.classes_, name="class"))

    def predict_proba(self, X: Any) -> NDArray:
        """Return the estimator's probabilities."""
        check_is_fitted(self, "estimator_")
        return probabilities(self.estimator_, X, self.classes_)

    def predict(self, X: Any) -> NDArray:
        """Return the likeliest class of each row."""
        winners = self._likeliest(self.predict_proba(X))
        return self.classes_[winners]

    def _likeliest(self, proba: NDArray) -> NDArray:
        given = getattr(fitted_steps(self.estimator_)[-1], "classes", None)
        return likeliest(proba, self.classes_, given)

    @property
    def n_features_in_(self) -> int:
        """The number of features that the estimator saw."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray:
        """The names of the features that the estimator saw."""
        return self.estimator_.feature_names_in_

    def _check_estimator(self) -> None:
        if isinstance(self.estimator, type):
            name = self.estimator.__name__
            raise ValueError(f"estimator must be an instance: write {name}(), not {name}")
        if not hasattr(self.estimator, "predict_proba"):
            raise ValueError(
                f"{type(self).__name__} needs an estimator with probabilities, but "
                f"{type(self.estimator).__name__} has no predict_proba; scikit-learn's "
                "CalibratedClassifierCV can add one"
            )

    def _fit_copy(self, X: Any, y: Any, groups: Any) -> Any:
        return fit_in_groups(clone(self.estimator), X, y, groups)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__") and not isinstance(self.estimator, type):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags


@shared_docs
class UtilitySets(SetsOfProbabilities):
    """Turn any classifier's probabilities into the sets with the highest expected u65 or u80.

    With two classes, a row gets both unless one has a probability of at least 0.65, or 0.8. The
    sets are only as good as the probabilities: an overconfident classifier seldom hesitates.

    Parameters
    ----------
    estimator : classifier with ``predict_proba``
        It is cloned and fitted. Wrap one that is fitted already in ``FrozenEstimator``.
    utility : {"u65", "u80"}, default="u65"
        Whether a right set of two classes is worth 0.65 or 0.8 of a right single class.

    Attributes
    ----------
    estimator_ : classifier
        The fitted estimator.
    classes_ : ndarray of shape (n_classes,)

    Examples
    --------
    >>> from nbcore import LaplaceNB
    >>> X, y = [["a"], ["a"], ["a"], ["b"], ["b"], ["b"]], list("AAAABB")
    >>> UtilitySets(LaplaceNB()).fit(X, y).predict_set([["a"], ["b"]])
    class     A      B
    0      True  False
    1      True   True
    """

    def __init__(self, estimator: Any, utility: str = "u65") -> None:
        self.estimator = estimator
        self.utility = utility

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the estimator, on whatever kind of X it takes."""
        check_choice("utility", self.utility, UTILITIES)
        self._check_estimator()
        self.estimator_, self._utility = self._fit_copy(X, y, groups), self.utility
        self.classes_ = np.asarray(self.estimator_.classes_)
        return self

    def _choose(self, proba: NDArray) -> NDArray:
        return best_sets(proba, self._utility)


@shared_docs
class ConformalSets(SetsOfProbabilities):
    """Sets that hold the true class in a chosen share of rows.

    A class scores 1 − p. A row's set has the classes whose score is within a threshold, and always
    the likeliest one. The threshold is the least that covers enough held-out rows. Given a noise
    rate, it is corrected for labels that were flipped to a random other class.

    Parameters
    ----------
    estimator : classifier with ``predict_proba``
    coverage : float, default=0.9
        The share of rows whose set should hold the true class, between 0 and 1.
    noise_rate : float or "estimated", default=0.0
        The share of wrong labels in ``y``; 0 makes no correction. "estimated" takes the fitted
        estimator's ``noise_rate_``, as ``RobustNB`` and ``RobustStack`` have it.
    by_class : bool, default=False
        Whether to reach the coverage in each class, by a threshold for each. Otherwise it is
        reached over all rows, and a rare class may be covered far less.
    cv : int, splitter, list of (train, test) or "prefit", default=5
        The folds that give held-out probabilities; the estimator is then fitted on all rows. With
        "prefit" or a ``FrozenEstimator`` nothing is fitted, and all rows calibrate: they must be
        new to the estimator.
    random_state : int or RandomState, optional
        Shuffles the folds of an int ``cv``. By default they are the same in every fit.

    Attributes
    ----------
    estimator_ : classifier
        The fitted estimator.
    classes_ : ndarray of shape (n_classes,)
    noise_rate_ : float
        The rate that was corrected for.
    threshold_ : float, or with ``by_class`` ndarray of shape (n_classes,)
        The greatest score 1 − p that a set admits. Where it is infinite, all sets hold the class.

    Warns
    -----
    UserWarning
        If the rows cannot vouch for the coverage, as when there are fewer than
        coverage / (1 − coverage). Every set then holds all classes or, with ``by_class``, the
        classes with so few rows.

    Notes
    -----
    There is a guarantee in one case: a prefit estimator, ``noise_rate=0``, and calibration rows
    with right labels that are exchangeable with the new rows. It is about the mean over rows and
    over calibration samples, those of each class with ``by_class``, and not about one row. With
    folds or a rate above 0 the coverage is approximate. It falls short if the rate is too high, as
    an estimate is where classes overlap.

    Examples
    --------
    >>> from nbcore import LaplaceNB, add_label_noise, load_dataset, set_scores
    >>> car = load_dataset("car")
    >>> X, y = car.X[::2], add_label_noise(car.y[::2], 0.3, random_state=0)
    >>> model = ConformalSets(LaplaceNB(), noise_rate=0.3).fit(X, y)
    >>> for one in (model, model.recalibrated(noise_rate=0)):
    ...     scores = set_scores(car.y[1::2], one.predict_set(car.X[1::2]))
    ...     print(f"{scores['coverage']:.2f} {scores['size']:.1f}")
    0.92 1.4
    1.00 3.0
    """

    def __init__(
        self,
        estimator: Any,
        coverage: float = 0.9,
        noise_rate: float | str = 0.0,
        *,
        by_class: bool = False,
        cv: Any = 5,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.coverage = coverage
        self.noise_rate = noise_rate
        self.by_class = by_class
        self.cv = cv
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the estimator, unless it is prefit, and find the threshold."""
        self._check_parameters()
        prefit = isinstance(self.cv, str) or isinstance(self.estimator, FrozenEstimator)
        if prefit and not hasattr(self.estimator, "classes_"):
            raise NotFittedError(
                "cv='prefit' needs a fitted estimator; to keep it fitted in a study or a search, "
                "wrap it in sklearn.frozen.FrozenEstimator"
            )
        model = self.estimator if prefit else self._fit_copy(X, y, groups)
        classes = np.asarray(model.classes_)
        self._rate_of(model)  # refuse before the folds are fitted
        labels = places_among(y, classes)
        check_consistent_length(X, labels, groups)
        if len(labels) < rows_needed(self.coverage):  # perhaps too few for folds as well
            rows, proba = np.empty(0, dtype=int), np.empty((0, len(classes)))
        elif prefit:
            rows, proba = np.arange(len(labels)), probabilities(model, X, classes)
        else:
            rows, proba = self._out_of_fold(X, classes[labels], groups, classes)
        self.estimator_, self.classes_ = model, classes
        self._proba, self._labels = proba, labels[rows]
        self._labels_once = labels[np.unique(rows)]  # repeated folds bring no more rows
        return self._calibrate(stacklevel=4)

    def recalibrated(
        self,
        *,
        coverage: float | None = None,
        noise_rate: float | str | None = None,
        by_class: bool | None = None,
    ) -> Self:
        """Return a fitted copy with other settings, without fitting anything again.

        Parameters
        ----------
        coverage : float, optional
        noise_rate : float or "estimated", optional
        by_class : bool, optional

        Returns
        -------
        ConformalSets
        """
        if not hasattr(self, "threshold_"):
            raise NotFittedError("call fit before recalibrated")
        other = copy.copy(self)
        other.coverage = self.coverage if coverage is None else coverage
        other.noise_rate = self.noise_rate if noise_rate is None else noise_rate
        other.by_class = self.by_class if by_class is None else by_class
        other._check_parameters()
        return other._calibrate(stacklevel=3)

    def _choose(self, proba: NDArray) -> NDArray:
        in_set = 1 - proba <= self.threshold_ + _TIE
        in_set[np.arange(len(proba)), self._likeliest(proba)] = True
        return in_set

    def _calibrate(self, stacklevel: int) -> Self:
        rate, k = self._rate_of(self.estimator_), len(self.classes_)
        needed = rows_needed(self.coverage)

        def threshold(only: int | None) -> float:
            n = len(self._labels_once) if only is None else np.sum(self._labels_once == only)
            if n < needed or _says_nothing(rate, k):
                return math.inf
            level = conformal_level(n, self.coverage)
            return corrected_threshold(self._proba, self._labels, level, rate * (k > 1), only)

        self.noise_rate_ = rate
        self.threshold_ = (
            np.array([*map(threshold, range(k))]) if self.by_class else threshold(None)
        )
        if np.isinf(self.threshold_).any():
            held = (
                self.classes_[np.isinf(self.threshold_)].tolist()
                if self.by_class
                else "all classes"
            )
            cause = f"too few rows: a coverage of {self.coverage:g} needs {needed} to calibrate on"
            if _says_nothing(rate, k):
                cause = f"at the estimated noise rate of {rate:.2f} the labels say nothing"
            elif self.by_class:
                cause += " in each class" + ", and more than noise would give it" * (rate > 0)
            elif len(self._labels_once) >= needed:
                cause = "too many calibration rows are of classes that the estimator never saw"
            warnings.warn(f"{cause}, so every set holds {held}", stacklevel=stacklevel)
        return self

    def _rate_of(self, model: Any) -> float:
        if not isinstance(self.noise_rate, str):
            if _says_nothing(self.noise_rate, k := len(model.classes_)):
                raise ValueError(
                    f"with {k} classes noise_rate must be below {1 - 1 / k:.4g}, at which a label "
                    f"says nothing of the true class; got {self.noise_rate!r}"
                )
            return float(self.noise_rate)
        source = model if hasattr(model, "noise_rate_") else fitted_steps(model)[-1]
        if not hasattr(source, "noise_rate_"):
            raise ValueError(
                f"noise_rate='estimated' needs an estimator with a noise_rate_, such as RobustNB; "
                f"{type(source).__name__} estimates none, so give a rate: 0 for clean labels"
            )
        return float(source.noise_rate_)

    def _out_of_fold(self, X: Any, y: NDArray, groups: Any, classes: NDArray) -> tuple[Any, Any]:
        """Return the held-out rows, and their probabilities from models that did not see them."""
        X, groups = indexable(X, None if groups is None else np.asarray(groups))
        rows, proba, groups = [], [], self._kept_whole(X, y, groups)
        for train, test in inner_folds(self._splitter(len(y)), X, y, groups, duplicates=False):
            part = _safe_indexing(X, train), y[train]
            if (y[train] == y[train[0]]).all():  # many classifiers refuse to learn one class
                model = DummyClassifier().fit(*part)
            else:
                model = self._fit_copy(*part, None if groups is None else groups[train])
            rows.append(test)
            proba.append(probabilities(model, _safe_indexing(X, test), classes))
        return np.concatenate(rows), np.concatenate(proba)

    def _kept_whole(self, X: Any, y: NDArray, groups: Any) -> Any:
        return inner_groups(self.cv, X, y, groups)

    def _splitter(self, n_rows: int) -> Any:
        if not isinstance(self.cv, Integral) or self.random_state is None:
            return self.cv
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        return WekaStratifiedKFold(max(2, min(int(self.cv), n_rows)), random_state=int(seed))

    def _check_parameters(self) -> None:
        self._check_estimator()
        if not (isinstance(self.coverage, Real) and 0 < float(self.coverage) < 1):
            raise ValueError(
                f"coverage must lie strictly between 0 and 1, such as 0.9; got {self.coverage!r}"
            )
        if isinstance(self.noise_rate, str) and self.noise_rate != "estimated":
            raise ValueError(f"noise_rate must be a number or 'estimated'; got {self.noise_rate!r}")
        if not isinstance(self.noise_rate, str):
            try:
                check_rate(self.noise_rate)
            except ValueError as error:
                raise ValueError(f"noise_rate: {error}") from None
        check_flag("by_class", self.by_class)
        if isinstance(self.cv, str):
            check_choice("cv, if it is a word,", self.cv, ["prefit"])
        elif isinstance(self.cv, Real):
            check_integer("cv", self.cv, minimum=2)


def best_sets(proba: NDArray, utility: str) -> NDArray:
    """Return, rows by classes, the set of highest expected utility; of equals, the smallest."""
    # Among sets of one size the likeliest classes are best, so only the size is left to choose.
    order = np.argsort(-proba, axis=1, kind="stable")
    sizes = np.arange(1, proba.shape[1] + 1)
    expected = utility_of(1 / sizes, utility) * np.take_along_axis(proba, order, 1).cumsum(axis=1)
    best = (expected >= expected.max(axis=1, keepdims=True) - 1e-12).argmax(axis=1)
    return order.argsort(axis=1) <= best[:, None]


def corrected_threshold(
    proba: NDArray, labels: NDArray, level: float, rate: float, only: int | None = None
) -> float:
    """Return the least t at which the sets {c: 1 - p(c) <= t} cover ``level`` of the true classes.

    A label is right with chance 1 - rate, and is each other class with chance e = rate / (k - 1).
    So a set holds the label with chance e * size + (1 - rate - e) * [it holds the true class].
    Solved for the last term, that estimates the true coverage without a single true class. The same
    holds for ``only`` one class, among the rows that truly are of it.

    A label of -1 is in no set. If no threshold reaches the level, the result is infinite.
    """
    n, k = proba.shape
    e = rate / max(k - 1, 1)
    is_label = labels[:, None] == np.arange(k)
    if only is not None:
        proba, is_label = proba[:, only], is_label[:, only]
    if_all_covered = (n if only is None else is_label.sum()) - e * proba.size
    if if_all_covered <= _ROUNDING:  # noise alone would give the class as many labels
        return math.inf
    # As t passes its score, a class joins a row's set: it adds 1 if it is the label, and costs e.
    scores, place = np.unique(1 - proba.ravel(), return_inverse=True)
    covered, size = np.bincount(place, is_label.ravel()).cumsum(), np.bincount(place).cumsum()
    true_coverage = (covered - e * size) / if_all_covered
    enough = true_coverage >= level - _ROUNDING
    return float(scores[enough.argmax()]) if enough.any() else math.inf


def conformal_level(n: int, coverage: float) -> float:
    """Return the share of n calibration rows to cover, so that a new row is covered too."""
    return math.ceil((n + 1) * coverage - _ROUNDING) / n


def rows_needed(coverage: float) -> int:
    """Return the least n for which the rank ceil((n + 1) coverage) is at most n."""
    return max(1, math.ceil(coverage / (1 - coverage) - _ROUNDING))


def _says_nothing(rate: float, k: int) -> bool:
    """Tell whether the true class is no likelier as a label than any other."""
    return k > 1 and rate >= 1 - 1 / k - 1e-12


def probabilities(model: Any, X: Any, classes: NDArray) -> NDArray:
    """Return a model's probabilities of these classes, with 0 for one that it never saw."""
    own = np.asarray(model.predict_proba(X), dtype=float)
    if not np.isfinite(own).all():
        raise ValueError(f"{type(model).__name__} gave a probability that is not a number")
    return align_columns(own, model.classes_, classes)
