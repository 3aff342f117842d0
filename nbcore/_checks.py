"""Checks of what users pass in, each with a message that names the fault and the fix."""

import math
from collections.abc import Callable, Collection
from functools import wraps
from numbers import Integral, Real
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ._encoding import as_labels, encode_labels

_Fit = TypeVar("_Fit", bound=Callable[..., Any])


def all_or_nothing(fit: _Fit) -> _Fit:
    """Make a ``fit`` that fails, or is interrupted, leave its estimator as it was.

    The method must replace fitted attributes, and not change them in place.
    """

    @wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(_Fit, guarded)


def check_number(name: str, value: Any, *, minimum: float = 0) -> None:
    """Require a finite number of at least ``minimum``."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and minimum <= value < math.inf):
        raise ValueError(f"{name} must be a finite number of at least {minimum}; got {value!r}")


def check_integer(name: str, value: Any, *, minimum: int) -> None:
    """Require a whole number of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    """Require one of a few words."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}; got {value!r}")


def check_flag(name: str, value: Any) -> None:
    """Require True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}")


def check_rate(rate: Any) -> None:
    """Require a noise rate between 0 and 1, and point out a likely percentage."""
    if isinstance(rate, bool) or not isinstance(rate, Real):
        raise ValueError(f"a noise rate must be a number between 0 and 1; got {rate!r}")
    share = float(rate)
    if not 0 <= share <= 1:
        hint = f" (for {share:g}%, write {share / 100:g})" if 1 < share <= 100 else ""
        raise ValueError(f"a noise rate is a fraction between 0 and 1; got {share:g}{hint}")


_RECODED = (
    ". If you gave other labels, scikit-learn has encoded them as 0, 1, ..., as cross_val_predict "
    "does for probabilities, and as voting, stacking and bagging do: leave out classes=, or give "
    "it as those numbers"
)


def check_target(y: Any, n_rows: int, classes: Any = None) -> tuple[NDArray, NDArray]:
    """Check the y given to ``fit``; return the classes, sorted, and each row's code."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    if np.asarray(y).ndim != 1:
        y = column_or_1d(y, warn=True)
    y = as_labels(y)
    if len(y) != n_rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_rows} and {len(y)}")
    if pd.isna(y).any():
        row = pd.isna(y).argmax()
        raise ValueError(f"Input y contains NaN: row {row} has no class; leave such rows out")
    if y.dtype.kind == "f":
        assert_all_finite(y, input_name="y")
    if y.dtype == object and not isinstance(y[0], str):
        y = pd.Series(y).infer_objects().to_numpy()
    if y.dtype.kind in "fc":
        check_classification_targets(y)
    recoded = (
        classes is not None and y.dtype.kind in "iu" and 0 <= y.min() <= y.max() < np.size(classes)
    )
    classes, labels = encode_labels(y, classes, hint=_RECODED if recoded else "")
    classes, places = encode_labels(classes)  # scikit-learn's metrics assume sorted classes
    return classes, places[labels]


def check_weights(sample_weight: Any, n_rows: int, *, as_given: bool = False) -> NDArray:
    """Check ``sample_weight``, and return how many times each row counts; by default once."""
    if sample_weight is None:
        return np.ones(n_rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, expected ({n_rows},)")
    if weights.min() < 0:
        raise ValueError("sample_weight must not be negative")
    if weights.max() == 0:
        raise ValueError("sample_weight is zero for all rows: some weight must be non-zero")
    if as_given:
        return weights
    return weights / weight_of_a_row(weights.sum(), weights.max(), int(np.count_nonzero(weights)))


def weight_of_a_row(total: float, heaviest: float, n_rows: int) -> float:
    """Return the weight that counts as one row: 1, unless the weights are shares.

    Shares, such as AdaBoost's, add up to 1. Taken for counts they would make the whole table a
    single row, which the prior drowns and MDL never cuts. So their mean counts as one row.
    """
    mean = total / n_rows
    return mean if heaviest < 1 and mean < 0.5 else 1.0


def check_estimate(estimate: Any, counts: NDArray, method: str) -> NDArray:
    """Check what a rule's method made of some counts. A conditional may be NaN, as 0/0 is."""
    p = np.asarray(estimate, dtype=np.float64)
    if p.shape[-counts.ndim :] != counts.shape:
        raise ValueError(f"{method} must return the counts' shape {counts.shape}; got {p.shape}")
    least, most = (np.fmin, np.fmax) if counts.ndim == 2 else (np.minimum, np.maximum)
    if not (least.reduce(p, None, initial=0) >= 0 and most.reduce(p, None, initial=0) < np.inf):
        raise ValueError(f"{method} must return probabilities; got {p.min():g} to {p.max():g}")
    return p
