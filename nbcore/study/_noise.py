"""A fold's training rows and labels as a noise model leaves them."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .._encoding import Features, encode_labels, take_rows
from ._folds import CodedDataset, Fold, global_seed, names_argument
from ._shared_counts import Training


def corrupts_features(noise_model: Callable[..., Any]) -> bool:
    """Tell a model like ``add_attribute_noise`` by its first argument."""
    with suppress(ValueError):  # compiled code may have no signature
        return list(inspect.signature(noise_model).parameters)[:1] == ["X"]
    return False


def training_sets(
    data: CodedDataset, fold: Fold, rates: list[float], noise_model: Callable[..., Any]
) -> list[Training]:
    """Return what a fold trains on at each noise rate."""
    given = (data.labels if data.given is None else data.given)[fold.train]
    # A model that need not see the labels' values can offer a quicker form that works on codes.
    wrapped = hasattr(noise_model, "__wrapped__")  # functools.wraps copies attributes
    on_codes = None if wrapped else getattr(noise_model, "on_codes", None)
    wants_rows = not on_codes and any(rates) and names_argument(noise_model, "X")
    clean = take_rows(data.X, fold.train) if wants_rows else None
    rows = {} if clean is None else {"X": clean.copy()}

    def corrupted(rate: float) -> Training:
        seed = data.seed("noise", rate, fold.number)
        if on_codes:
            return Training(on_codes(given, rate, len(data.classes), seed))
        X, y = rows.get("X"), data.classes[given]
        with global_seed(seed):
            if corrupts_features(noise_model):
                X = noise_model(X, rate, random_state=seed)
            else:
                y = noise_model(y, rate, classes=data.classes.copy(), random_state=seed, **rows)
        if isinstance(y, tuple) and len(y) == 2 and np.ndim(y[0]) == 2:
            X, y = y
        noisy = encode_labels(y, data.classes)[1]
        if len(noisy) != len(given) or noisy.min() < 0:
            raise ValueError("noise_model must return one label for each label that it is given")
        if clean is None:
            return Training(noisy)
        if not _equal(rows["X"], clean):  # a change in place counts, but for this rate alone
            rows["X"] = clean.copy()
        return Training(noisy, None if _equal(X, clean) else _like(clean, X))

    try:
        return [corrupted(rate) if rate else Training(given) for rate in rates]
    except ValueError as error:
        raise ValueError(f"{data.name}: {error}") from error


def _equal(a: Any, b: Features) -> bool:
    return type(a) is type(b) and pd.DataFrame(a).equals(pd.DataFrame(b))


def _like(clean: Features, X: Any) -> Features:
    """Check the features that a noise model returned, and give them the form of the test rows."""
    if np.shape(X) != clean.shape:
        raise ValueError(f"noise_model must return X in its shape {clean.shape}; got {np.shape(X)}")
    if not isinstance(clean, pd.DataFrame):
        return np.asarray(X)
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, clean.index, clean.columns)
