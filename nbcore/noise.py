"""The ImNB paper's label noise: give a share of the rows another class, at random.

A noise model is a function ``model(y, rate, *, classes, random_state)`` that returns new labels.
One that looks at the features also takes ``X``; ``robust/_noise_models.py`` has such kinds.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._checks import check_integer, check_rate
from ._compiled import change_labels, java_random, noise_order
from ._encoding import as_labels, encode_labels

__all__ = ["add_label_noise", "weka_label_noise"]


def add_label_noise(y: Any, rate: float, *, classes: Any = None, random_state: Any = None) -> Any:
    """Change exactly ``round(rate * n)`` of n labels, each to another class.

    Parameters
    ----------
    y : array-like of shape (n,)
        The labels, which are left untouched. Missing ones stay so, and do not count toward n.
    rate : float
        The fraction to change, from 0 to 1.
    classes : array-like, optional
        The classes to draw from; by default those in ``y``.
    random_state : int, Generator or RandomState, optional
        The source of randomness.

    Returns
    -------
    Series or ndarray of shape (n,)
        The noisy labels; a Series with the same index if ``y`` is one.

    Examples
    --------
    >>> y = np.repeat(["oak", "elm", "ash"], 10)
    >>> int((add_label_noise(y, 0.3, random_state=0) != y).sum())
    9
    """
    classes, labels = encode(y, rate, classes)
    return decode(y, classes, _uniform_noise(labels, rate, len(classes), random_state))


def weka_label_noise(y: Any, rate: float, *, classes: Any = None, random_state: int = 1) -> Any:
    """Change labels exactly as Weka's AddNoise filter does.

    Each class has its own quota, rounded half up, so the total may differ a little from
    ``rate * n``. Rows are picked by position: the result depends on their order.

    Parameters
    ----------
    y : array-like of shape (n,)
        The labels, which are left untouched. Missing ones stay so.
    rate : float
        The fraction of each class to change, from 0 to 1.
    classes : array-like, optional
        The classes to draw from, in declared order; by default those in ``y``, sorted.
    random_state : int, default=1
        The seed of Java's generator.

    Returns
    -------
    Series or ndarray of shape (n,)
        The noisy labels; a Series with the same index if ``y`` is one.

    Examples
    --------
    >>> weka_label_noise([0] * 10 + [1] * 6 + [2] * 4, 0.3)
    array([0, 2, 0, 0, 2, 0, 2, 0, 0, 0, 2, 1, 1, 1, 1, 2, 2, 2, 1, 2])
    """
    check_integer("random_state", random_state, minimum=0)
    classes, labels = encode(y, rate, classes)
    return decode(y, classes, _weka_noise(labels, rate, len(classes), random_state))


def _uniform_noise(labels: NDArray, rate: float, k: int, random_state: Any) -> NDArray:
    rng = as_generator(random_state)
    rows = any_rows(labels, rate, rng)
    noisy = labels.copy()
    noisy[rows] = (labels[rows] + rng.integers(1, max(k, 2), len(rows))) % max(k, 1)
    return noisy


def _weka_noise(labels: NDArray, rate: float, k: int, random_state: int) -> NDArray:
    percent = round(rate * 100, 9)  # 0.3 * 100 is not quite 30
    counts = np.bincount(labels + 1, minlength=k + 1)[1:]
    quota = (counts / 100 * percent + 0.5).astype(np.int64)
    order = _weka_order(len(labels), random_state)
    return change_labels(labels, order, quota, java_random(random_state))


@lru_cache(maxsize=4)  # training folds come in two lengths
def _weka_order(n: int, seed: int) -> NDArray:
    return noise_order(n, java_random(seed))


# A study holds its labels as codes already, and calls these directly.
add_label_noise.on_codes = _uniform_noise  # type: ignore[attr-defined]
weka_label_noise.on_codes = _weka_noise  # type: ignore[attr-defined]


def encode(y: Any, rate: float, classes: Any) -> tuple[NDArray, NDArray]:
    """Check a model's arguments; return the classes and each row's code, -1 if it is missing."""
    check_rate(rate)
    classes, labels = encode_labels(y, classes)
    if rate > 0 and len(classes) < 2:
        raise ValueError("label noise needs at least two classes; name them with classes=")
    return classes, labels


def decode(y: Any, classes: NDArray, labels: NDArray) -> Any:
    """Turn codes into labels, missing where y is, and with its index and type if it is a Series."""
    noisy = np.where(labels < 0, as_labels(y), classes[labels]) if -1 in labels else classes[labels]
    if not isinstance(y, pd.Series):
        return noisy
    dtype = y.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = pd.CategoricalDtype(dtype.categories.union(classes, sort=False), dtype.ordered)
    return pd.Series(noisy, index=y.index, name=y.name, dtype=dtype)


def as_generator(random_state: Any) -> np.random.Generator:
    """Accept scikit-learn's sources of randomness as well as NumPy's."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    return np.random.default_rng(random_state)


def n_changes(labels: NDArray, rate: float) -> int:
    """Count the labels that are to change."""
    return round(rate * int(np.count_nonzero(labels >= 0)))


def any_rows(labels: NDArray, rate: float, rng: np.random.Generator) -> NDArray:
    """Draw the rows to change, each as likely as any other."""
    return rng.choice(np.flatnonzero(labels >= 0), n_changes(labels, rate), replace=False)
