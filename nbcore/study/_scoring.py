"""Scorers that survive what small folds do: lose a class from the training or the test rows."""

import copy
import inspect
import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.utils import Tags, get_tags

from .._encoding import align_columns
from ..sets import SCORERS
from ._folds import names_argument

_ANSWERS = ("predict", "predict_proba", "predict_log_proba", "decision_function", "predict_set")
_ONE_AGAINST_REST = {
    "roc_auc": metrics.roc_auc_score,
    "roc_auc_ovr": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
}


def check_scoring(scoring: Any) -> dict[str, Any]:
    """Name the measures of one scorer, or of a list or dict of them."""
    if isinstance(scoring, Mapping):
        named = [(str(name), scorer) for name, scorer in scoring.items()]
    else:
        listed = scoring if isinstance(scoring, list | tuple) else [scoring]
        listed = sorted(scoring, key=str) if isinstance(scoring, set) else listed
        named = [(_name(scorer), scorer) for scorer in listed]
    for _, scorer in named:
        _check_scorer(scorer)
    if not named or len(dict(named)) < len(named):
        names = [name for name, _ in named]
        raise ValueError(f"scoring needs one or more distinct measures, as in a dict; got {names}")
    return dict(named)


def _name(scorer: Any) -> str:
    if not callable(scorer):
        return str(scorer)
    metric = re.match(r"make_scorer\((\w+)", repr(scorer))
    return getattr(scorer, "__name__", metric[1] if metric else "score").strip("<>")


def _check_scorer(scorer: Any) -> None:
    known = [*metrics.get_scorer_names(), *SCORERS]
    if callable(scorer):
        from_sklearn = (getattr(scorer, "__module__", None) or "").startswith("sklearn.metrics._")
        if from_sklearn and hasattr(scorer, "__name__"):
            raise ValueError(f"{scorer.__name__} is a metric; wrap it in sklearn's make_scorer")
    elif not isinstance(scorer, str) or scorer not in known:
        nearest = get_close_matches(str(scorer), known, n=1, cutoff=0.5)
        hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
        raise ValueError(f"scoring={scorer!r} is not one of scikit-learn's scorers or ours{hint}")


def get_scorer(scoring: Any, classes: NDArray) -> Callable[[Any, Any, NDArray, NDArray], float]:
    """Return a function of (fitted classifier, X, y, which training labels were wrong)."""
    classes, name = np.sort(classes), scoring if isinstance(scoring, str) else None
    scorer: Callable[..., Any]
    if name in SCORERS:
        scorer = SCORERS[scoring]
    elif name in _ONE_AGAINST_REST and len(classes) > 2:
        scorer = partial(_one_against_rest, _ONE_AGAINST_REST[scoring])
    else:
        scorer = _told_the_classes(metrics.get_scorer(scoring), classes)
    asks_for_wrong = names_argument(scorer, "wrong")

    def score(model: Any, X: Any, y: NDArray, wrong: NDArray) -> float:
        if not np.array_equal(getattr(model, "classes_", classes), classes):
            model = AlignedClassifier(model, classes)
        value = float(scorer(model, X, y, **({"wrong": wrong} if asks_for_wrong else {})))
        if not np.isfinite(value):
            raise ValueError("the score is undefined on a test fold; it may lack a class")
        return value

    return score


def _told_the_classes(scorer: Any, classes: NDArray) -> Any:
    """Fill in a metric's ``labels`` and ``pos_label``, for which scorers have no public setter."""
    if not hasattr(scorer, "_score_func"):
        return scorer
    takes, told = inspect.signature(scorer._score_func).parameters, {}
    if "labels" in takes and scorer._response_method != "predict":
        told["labels"] = classes
    binary = len(classes) == 2 and scorer._kwargs.get("average", "binary") == "binary"
    if "pos_label" in takes and binary and 1 not in classes.tolist():
        told["pos_label"] = classes[-1]
    scorer = copy.copy(scorer)
    scorer._kwargs = told | scorer._kwargs
    return scorer


def _one_against_rest(metric: Callable[..., float], model: Any, X: Any, y: NDArray) -> float:
    """Average a metric over the classes that the test fold has."""
    scores = getattr(model, "predict_proba", None) or model.decision_function
    columns = zip(model.classes_, scores(X).T, strict=True)
    return float(np.mean([metric(y == c, p) for c, p in columns if (y == c).any()]))


class _Proxy:
    """Passes for a fitted classifier."""

    def __init__(self, model: Any) -> None:
        self._model = model

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # for isinstance
        return self._model.__class__

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self._model)

    def __getitem__(self, step: Any) -> Any:
        return self._model[step]

    def __reduce_ex__(self, protocol: Any) -> Any:  # a copy or a pickle is of the classifier
        return self._model.__reduce_ex__(protocol)


class CachedClassifier(_Proxy):
    """A classifier that works out each kind of answer for the test rows once, for all measures."""

    def __init__(self, model: Any, X: Any) -> None:
        super().__init__(model)
        self._X = X
        self._answers: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._model, name)
        if name not in _ANSWERS:
            return method

        def remembered(X: Any, **options: Any) -> Any:
            if X is not self._X or options:
                return method(X, **options)
            if name not in self._answers:
                self._answers[name] = method(X)
            return copy.copy(self._answers[name])

        remembered.__name__ = name  # scikit-learn goes by it
        return remembered


class AlignedClassifier(_Proxy):
    """A classifier with a column for every class, in the given order."""

    def __init__(self, model: Any, classes: NDArray) -> None:
        super().__init__(model)
        self.classes_ = classes

    def __getitem__(self, step: Any) -> Any:
        part = self._model[step]
        return AlignedClassifier(part, self.classes_) if hasattr(part, "predict") else part

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._model, name)
        if name not in ("predict_proba", "predict_log_proba", "decision_function"):
            return method

        def aligned(X: Any) -> NDArray:
            values = method(X)
            if values.ndim == 1:
                values = np.column_stack([-values, values])
            absent = 0.0 if name == "predict_proba" else np.finfo(np.float64).min
            values = align_columns(values, self._model.classes_, self.classes_, fill=absent)
            return values[:, 1] if name == "decision_function" and values.shape[1] == 2 else values

        aligned.__name__ = name
        return aligned
