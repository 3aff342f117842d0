"""How good set-valued answers are, and the scorers that ask any classifier for its sets."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._encoding import as_labels, match_labels
from .._support.estimators import fitted_steps

# What a right answer of two classes is worth. One class is worth 1, and a coin toss 0.5.
UTILITIES = {"u65": 0.65, "u80": 0.80}


def set_scores(y: Any, sets: Any) -> pd.Series:
    """Measure set-valued answers against the true classes.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The true classes, in the order of the rows. One that is not a column of `sets` is a miss.
    sets : DataFrame of bool, or array-like of shape (n_rows,)
        Rows by classes, as ``predict_set`` gives them; or for each row a class or a set of them.

    Returns
    -------
    Series
        With z = 1 / size for a set that holds the true class and 0 for one that does not:

        - ``u65``, ``u80``: the mean of 1.6 z − 0.6 z² and of 2.2 z − 1.2 z²;
        - ``coverage``: the share of sets that hold the true class;
        - ``worst_class_coverage``: the least coverage among the rows of one true class;
        - ``determinacy``: the share of one-class sets;
        - ``size``: the mean number of classes in a set;
        - ``single_accuracy``: the coverage of the one-class sets;
        - ``set_accuracy``, ``set_size``: the coverage and the mean size of the others;
        - ``discounted_accuracy``: the mean of z, which a random pick from each set would score.

        A measure of no rows is NaN.

    Examples
    --------
    >>> scores = set_scores(["a", "a", "b", "b"], [{"a"}, {"a", "b"}, {"b"}, {"a"}])
    >>> scores[["u65", "coverage", "determinacy", "size"]].round(4).to_dict()
    {'u65': 0.6625, 'coverage': 0.75, 'determinacy': 0.75, 'size': 1.25}
    """
    sets = _as_table(sets)
    in_set, places = sets.to_numpy(bool), places_among(y, sets.columns)
    if len(places) != len(sets) or not len(sets):
        raise ValueError(f"give a class and a set for each row; got {len(places)} and {len(sets)}")
    hit = np.pad(in_set, [(0, 0), (0, 1)])[np.arange(len(sets)), places]
    size = in_set.sum(axis=1)
    z, single = hit / np.maximum(size, 1), size == 1
    values = {
        **{name: utility_of(z, name) for name in UTILITIES},
        "coverage": hit,
        "worst_class_coverage": min((hit[places == c] for c in np.unique(places)), key=np.mean),
        "determinacy": single,
        "size": size,
        "single_accuracy": hit[single],
        "set_accuracy": hit[~single],
        "set_size": size[~single],
        "discounted_accuracy": z,
    }
    return pd.Series({name: v.mean() if len(v) else np.nan for name, v in values.items()})


def utility_of(z: NDArray, utility: str) -> NDArray:
    """Return the parabola through (0, 0), (1/2, 0.65 or 0.8) and (1, 1), at z = 1 / size."""
    return z + (4 * UTILITIES[utility] - 2) * z * (1 - z)


def predict_sets(model: Any, X: Any) -> pd.DataFrame:
    """Return the sets of any fitted classifier.

    Parameters
    ----------
    model : classifier
        A Pipeline or a search that ends in a set-valued classifier gives that one's sets. An
        ordinary classifier gives sets of one class.
    X : DataFrame or array-like of shape (n_rows, n_features)

    Returns
    -------
    DataFrame of bool
        Rows by classes.
    """
    if hasattr(model, "predict_set"):
        return model.predict_set(X)
    index = row_index(X)
    if gives_sets(model):
        *transformers, final = fitted_steps(model)
        for transformer in transformers:
            X = transformer.transform(X)
        sets = final.predict_set(X)
    else:
        sets = _as_table(np.ravel(model.predict(X)))
        if hasattr(model, "classes_"):
            classes = pd.Index(model.classes_).union(sets.columns, sort=False)
            sets = sets.reindex(columns=classes, fill_value=False)
    return sets if index is None else sets.set_axis(index)


def gives_sets(model: Any) -> bool:
    """Tell whether a model, or the end of a Pipeline or of a fitted search, has ``predict_set``."""
    return hasattr(model, "predict_set") or hasattr(fitted_steps(model)[-1], "predict_set")


def u65(model: Any, X: Any, y: Any) -> float:
    """Score a model's sets by the utility that gives 0.65 for a right set of two."""
    return float(set_scores(y, predict_sets(model, X))["u65"])


def u80(model: Any, X: Any, y: Any) -> float:
    """Score a model's sets by the utility that gives 0.8 for a right set of two."""
    return float(set_scores(y, predict_sets(model, X))["u80"])


def coverage(model: Any, X: Any, y: Any) -> float:
    """Score a model by the share of its sets that hold the true class."""
    return float(set_scores(y, predict_sets(model, X))["coverage"])


def worst_class_coverage(model: Any, X: Any, y: Any) -> float:
    """Score a model by the coverage of the class that its sets hold least often."""
    return float(set_scores(y, predict_sets(model, X))["worst_class_coverage"])


def determinacy(model: Any, X: Any, y: Any) -> float:
    """Score a model by the share of its sets that have one class."""
    return float(set_scores(y, predict_sets(model, X))["determinacy"])


def neg_size(model: Any, X: Any, y: Any) -> float:
    """Score a model by minus the mean size of its sets, so that higher is better."""
    return -float(set_scores(y, predict_sets(model, X))["size"])


SCORERS: dict[str, Callable[[Any, Any, Any], float]] = {
    scorer.__name__: scorer
    for scorer in (u65, u80, coverage, worst_class_coverage, determinacy, neg_size)
}


def places_among(y: Any, classes: Any) -> NDArray:
    """Return each label's position among the classes, or -1 for a label that is none of them."""
    labels = as_labels(np.asarray(y)[:, 0] if np.asarray(y).shape[1:] == (1,) else y)
    codes, seen = pd.factorize(labels)
    if (codes < 0).any():
        raise ValueError(f"row {codes.argmin()} of y has no class; leave such rows out")
    seen, classes = seen.tolist(), np.asarray(classes, dtype=object).tolist()
    places = np.array(match_labels(seen, classes), dtype=int)
    if (
        seen
        and classes
        and places.max() < 0
        and isinstance(seen[0], str) != isinstance(classes[0], str)
    ):
        raise ValueError(
            f"y has labels such as {seen[0]!r}, but the classes are such as {classes[0]!r}: "
            "make both text or both numbers"
        )
    # Where y has both "a" and "A" they are two classes, and a set with the one misses the other.
    taken = [
        p >= 0 and classes[p] != label and classes[p] in seen
        for label, p in zip(seen, places, strict=True)
    ]
    return np.where(taken, -1, places)[codes]


def row_index(X: Any) -> pd.Index | None:
    """Return the index that answers about X should carry, if it has one."""
    return X.index if isinstance(X, pd.DataFrame | pd.Series) else None


def _as_table(sets: Any) -> pd.DataFrame:
    if isinstance(sets, pd.DataFrame):
        is_boolean = sets.to_numpy().dtype == bool or sets.isin([True, False]).all(axis=None)
        if not (is_boolean and sets.columns.is_unique):
            raise ValueError("sets must have one column of True and False for each class")
        return sets
    if np.ndim(sets) != 1 if isinstance(sets, np.ndarray) else _has_lists(sets):
        raise ValueError(
            "sets must name their classes: give a DataFrame with a column for each class, "
            "or a Python set for each row"
        )
    answers = [one if isinstance(one, set | frozenset) else [one] for one in sets]
    codes, classes = pd.factorize(np.array([c for one in answers for c in one], dtype=object))
    if (codes < 0).any():
        raise ValueError("an answer is missing; write set() for an empty one")
    in_set = np.zeros((len(answers), len(classes)), dtype=bool)
    in_set[np.repeat(np.arange(len(answers)), [len(one) for one in answers]), codes] = True
    return pd.DataFrame(in_set, columns=classes)


def _has_lists(sets: Any) -> bool:
    """Tell whether an answer is a list, which could mean either classes or a row of booleans."""
    return any(isinstance(one, list | tuple | np.ndarray) for one in sets)
