"""The stack's base classifiers, and their probabilities for rows that they did not see.

Beside RobustNB, the defaults are five small kinds of classifier, each on a matrix Z and labels
0, 1, ..., k - 1, any of which may be absent. They check nothing, since a stack fits most of them
six times. A user's own classifiers are wrapped to look the same.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax
from sklearn import config_context
from sklearn.base import clone
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neighbors import NearestNeighbors
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from .._encoding import Features, align_columns, encode_labels, take_rows
from .._support.estimators import adapted, contents, fit_in_groups, unseeded, users_own
from .._support.one_hot import ClippedScores, OneHot
from ..folds import Splits
from ._likelihood import symmetric_transition
from ._nb import RobustNB

_LARGE = 20_000  # rows


class BaseClassifier(NamedTuple):
    """A model with ``fit(rows, labels)`` and ``predict_proba(rows)`` for all k classes."""

    name: str
    model: Any
    form: str  # of its rows: the user's "table", its "codes" and numbers, or the "matrix"
    share: float = 1.0  # how far it is trusted beforehand


def default_classifiers(k: int, n_rows: int, n_nominal: int, seed: int) -> list[BaseClassifier]:
    """Return RobustNB, which is the safest under noise, and others that see what it cannot."""
    bayes: Any = RobustNB(categorical_features=list(range(n_nominal)), classes=np.arange(k))
    on_matrix = {
        "discriminant": Discriminant(k, seed),
        "kernel ridge": KernelRidge(k, seed),
        "10 neighbours": (neighbours := Neighbours(k, seed, count=10, power=0.5)),
        "30 neighbours": Neighbours(k, seed, count=30, power=1),
        "extra trees": (forest := Forest(k, seed, tree=ExtraTreeClassifier)),
        "random forest": Forest(k, seed, tree=partial(DecisionTreeClassifier, min_samples_leaf=3)),
    }
    if n_rows > _LARGE:
        # Boosting learns more from so many rows than the three slowest do, in far less time.
        del on_matrix["kernel ridge"], on_matrix["30 neighbours"], on_matrix["random forest"]
        bayes, on_matrix["boosting"] = Halves(bayes, seed), Halves(Boosting(k, seed), seed)
        part = max(_LARGE / n_rows, 0.2)  # which keeps their time level as the table grows
        neighbours.max_rows, forest.size = int(part * _LARGE), int(part * forest.size)
    others = [BaseClassifier(name, model, "matrix") for name, model in on_matrix.items()]
    return [BaseClassifier("RobustNB", bayes, "codes", share=3.0), *others]


def matrix_encoder() -> OneHot:
    """Return what makes Z, in the single precision that trees use.

    It sees no label, so all inner folds can share it. RobustNB still counts the rarer levels.
    """
    return OneHot(ClippedScores(), max_levels=32, min_count=2, dtype=np.float32)


def users_classifiers(
    estimators: Any, X: pd.DataFrame, classes: NDArray, seed: int
) -> list[BaseClassifier]:
    """Check the user's classifiers, and adapt each to categories and missing values if need be."""
    classifiers, rng = [], np.random.default_rng(seed)
    for name, estimator in users_own(_named(estimators)).items():
        model = clone(estimator)
        if names := unseeded(model):
            model.set_params(**{p: int(rng.integers(2**31)) for p in names})
        model = UsersClassifier(name, adapted(model, contents(X)), classes)
        classifiers.append(BaseClassifier(name, model, "table"))
    return classifiers


def _named(estimators: Any) -> dict[str, Any]:
    if isinstance(estimators, Mapping):
        estimators = list(estimators.items())
    if not isinstance(estimators, list | tuple) or not estimators:
        raise ValueError(
            "estimators must be None, or a list of classifiers or of (name, classifier) pairs; "
            f"got {estimators!r}"
        )
    named: dict[str, Any] = {}
    for entry in estimators:
        is_pair = isinstance(entry, tuple) and len(entry) == 2
        name, estimator = entry if is_pair else (type(entry).__name__, entry)
        unique, number = str(name), 1
        while unique in named:
            number += 1
            unique = f"{name} {number}"
        named[unique] = estimator
    return named


def fit_held_out(
    model: Any, rows: Features, labels: NDArray, groups: NDArray, folds: Splits, n_jobs: int | None
) -> tuple[Any, NDArray]:
    """Return the model fitted on all rows, and each row's probabilities from a fit without it."""
    if isinstance(model, Forest | Halves):
        return model, model.fit_out_of_bag(rows, labels, groups, n_jobs)
    grouped = isinstance(model, UsersClassifier) and groups.max() + 1 < len(groups)

    def fit(train: Any) -> Any:
        extra = {"groups": groups[train]} if grouped else {}
        return deepcopy(model).fit(take_rows(rows, train), labels[train], **extra)

    def vote(train: NDArray, test: NDArray) -> NDArray:
        return fit(train).predict_proba(take_rows(rows, test))

    jobs = [delayed(fit)(np.arange(len(labels))), *(delayed(vote)(*fold) for fold in folds)]
    fitted, *votes = Parallel(n_jobs, require="sharedmem")(jobs)
    if not folds:  # a single row
        return fitted, fitted.predict_proba(rows)
    tested = np.concatenate([test for _, test in folds])
    total = np.zeros((len(labels), votes[0].shape[1]))
    np.add.at(total, tested, np.vstack(votes))
    return fitted, total / np.bincount(tested)[:, None]


class UsersClassifier:
    """A user's classifier. It sees the user's own labels, and need not give probabilities."""

    def __init__(self, name: str, estimator: Any, classes: NDArray) -> None:
        self.name, self.estimator, self.classes = name, estimator, classes

    def fit(self, X: Features, labels: NDArray, groups: NDArray | None = None) -> Self:
        """Fit the classifier, unless the rows are all of one class."""
        self.present = np.unique(labels)
        if len(self.present) > 1:
            try:
                self.estimator = fit_in_groups(self.estimator, X, self.classes[labels], groups)
            except Exception as error:
                error.add_note(
                    f"This is the stack's base classifier {self.name!r}, on {len(X)} rows."
                )
                raise
        return self

    def predict_proba(self, X: Features) -> NDArray:
        """Return its probabilities, or else the softmax of its margins, or else its one vote."""
        model, k = self.estimator, len(self.classes)
        if len(self.present) == 1:
            return np.eye(k)[self.present.repeat(len(X))]
        known, found = getattr(model, "classes_", ()), None
        if len(known) and hasattr(model, "predict_proba"):
            found = model.predict_proba(X)
        elif len(known) and hasattr(model, "decision_function"):
            margins = model.decision_function(X)
            found = softmax(np.outer(margins, [-1, 1]) if margins.ndim == 1 else margins, axis=1)
        if found is None or np.shape(found)[1] != len(known):
            return np.eye(k)[encode_labels(model.predict(X), self.classes)[1]]
        proba = align_columns(found, known, self.classes)
        proba[~np.isfinite(proba).all(axis=1)] = 1 / k  # it has no opinion
        return proba


class Discriminant:
    """Shrinkage LDA that doubts its labels: EM fits the class means and a T together.

    Where classes form clusters, the clusters then put the labels right. The idea is Lawrence and
    Schölkopf's (ICML 2001).
    """

    rounds, max_rows, max_columns = 8, 20_000, 400

    def __init__(self, k: int, seed: int) -> None:
        self.k, self.seed = k, seed

    def fit(self, Z: NDArray, labels: NDArray) -> Self:
        """Alternate between the discriminant and each row's chances of its true class."""
        Z, labels = _at_most(self.max_rows, Z, labels, self.seed)
        self.columns = _most_relevant(self.max_columns, Z, labels, self.k)
        self.centre = Z[:, self.columns].mean(axis=0, dtype=float)
        Z, n, k = Z[:, self.columns] - self.centre, len(Z), self.k
        total, given = Z.T @ Z / n, np.eye(k)[labels]
        truth, T = given, symmetric_transition(0.3 * (k - 1) / k, k)
        for step in range(self.rounds + 1):
            sizes = truth.sum(axis=0)
            means = truth.T @ Z / np.maximum(sizes, 1e-9)[:, None]
            within = total - (means.T * sizes) @ means / n
            variances = within.diagonal() + 1e-3 * total.diagonal().mean() + 1e-12
            if step == 0:
                residuals = (Z - means[labels]) / np.sqrt(variances)
                shrinkage = np.clip(ledoit_wolf_shrinkage(residuals, assume_centered=True), 0.01, 1)
            else:
                T = (truth.T @ given + 1 / k) / (sizes + 1)[:, None]
            covariance = (1 - shrinkage) * within + shrinkage * np.diag(variances)
            self.slopes = cho_solve(cho_factor(covariance), means.T)
            self.offsets = np.log(sizes + 0.5) - (means * self.slopes.T).sum(axis=1) / 2
            truth = softmax(Z @ self.slopes + self.offsets + np.log(T.T[labels]), axis=1)
        return self

    def predict_proba(self, Z: NDArray) -> NDArray:
        """Return the probabilities of the true classes."""
        return softmax((Z[:, self.columns] - self.centre) @ self.slopes + self.offsets, axis=1)


class KernelRidge:
    """Ridge regression of the classes' indicators, with a Gaussian kernel."""

    max_rows = 1500

    def __init__(self, k: int, seed: int) -> None:
        self.k, self.seed = k, seed

    def fit(self, Z: NDArray, labels: NDArray) -> Self:
        """Solve for one coefficient a row and class."""
        self.stretch = _stretch(Z, labels, self.k, power=0.5)
        Z, labels = _at_most(self.max_rows, Z, labels, self.seed)
        self.points, given = Z * self.stretch, np.eye(self.k)[labels]
        self.prior = given.mean(axis=0)
        factor = cho_factor(self._kernel(Z) + np.eye(len(Z)), overwrite_a=True, check_finite=False)
        self.coefficients = cho_solve(factor, given - self.prior)
        return self

    def predict_proba(self, Z: NDArray) -> NDArray:
        """Return the fitted indicators, cut off at 0 and scaled to add up to 1."""
        blocks = np.array_split(Z, len(Z) // 2000 + 1)
        fitted = np.vstack([self._kernel(block) @ self.coefficients for block in blocks])
        fitted = np.maximum(self.prior + fitted, 0)
        return fitted / fitted.sum(axis=1, keepdims=True)

    def _kernel(self, Z: NDArray) -> NDArray:
        a, b = Z * self.stretch, self.points
        return np.exp(2 * a @ b.T - (a**2).sum(axis=1)[:, None] - (b**2).sum(axis=1))


class Neighbours:
    """A vote of the nearest rows, in which the r-th nearest has the weight 1 / (r + 1)."""

    max_rows = 20_000

    def __init__(self, k: int, seed: int, *, count: int, power: float) -> None:
        self.k, self.seed, self.count, self.power = k, seed, count, power

    def fit(self, Z: NDArray, labels: NDArray) -> Self:
        """Keep the rows."""
        self.stretch = _stretch(Z, labels, self.k, self.power)
        Z, self.labels = _at_most(self.max_rows, Z, labels, self.seed)
        # Without a nudge, rounding and the number of threads would decide between equal distances.
        nudge = np.random.default_rng(self.seed).normal(scale=1e-5, size=Z.shape)
        self.search = NearestNeighbors(n_neighbors=min(self.count, len(Z)), algorithm="brute")
        self.search.fit(Z * self.stretch + nudge)
        return self

    def predict_proba(self, Z: NDArray) -> NDArray:
        """Return each class's share of the vote."""
        nearest = self.search.kneighbors(Z * self.stretch, return_distance=False)
        votes, rows = np.zeros((len(Z), self.k)), np.arange(len(Z))
        for rank, neighbour in enumerate(nearest.T, start=1):
            votes[rows, self.labels[neighbour]] += 1 / (rank + 1)
        return votes / votes.sum(axis=1, keepdims=True)


class Forest:
    """Bagged trees that draw whole groups of rows, so that out-of-bag votes are honest.

    One such forest does the work of six in cross-validation.
    """

    size, max_rows = 100, 50_000

    def __init__(self, k: int, seed: int, *, tree: Callable[..., Any]) -> None:
        self.k, self.seed, self.tree = k, seed, tree

    def fit_out_of_bag(
        self, Z: NDArray, labels: NDArray, groups: NDArray, n_jobs: int | None
    ) -> NDArray:
        """Grow the trees, and return each row's votes from those that did not see its group."""
        seeds = np.random.default_rng(self.seed).integers(2**31, size=self.size)
        parallel = Parallel(n_jobs, require="sharedmem", return_as="generator")
        votes, self.trees = np.zeros((len(Z), self.k)), []
        self.present = np.unique(labels)
        for tree, unseen, proba in parallel(
            delayed(self._grow)(Z, labels, groups, s) for s in seeds
        ):
            votes[np.ix_(unseen, self.present)] += proba
            self.trees.append(tree)
        votes[votes.sum(axis=1) == 0] = 1
        return votes / votes.sum(axis=1, keepdims=True)

    def predict_proba(self, Z: NDArray) -> NDArray:
        """Return the mean of the trees' probabilities."""
        proba = np.zeros((len(Z), self.k))
        proba[:, self.present] = sum(t.predict_proba(Z, check_input=False) for t in self.trees)
        return proba / self.size

    def _grow(
        self, Z: NDArray, labels: NDArray, groups: NDArray, seed: int
    ) -> tuple[Any, NDArray, NDArray]:
        n = groups.max() + 1
        draws = np.random.default_rng(seed).integers(
            n, size=max(1, min(n, n * self.max_rows // len(Z)))
        )
        weights = np.bincount(draws, minlength=n)[groups].astype(float)
        tree = self.tree(max_features="sqrt", random_state=seed)
        with config_context(skip_parameter_validation=True, assume_finite=True):
            tree.fit(Z, labels, sample_weight=weights, check_input=False)
        unseen = np.flatnonzero(weights == 0)
        return tree, unseen, tree.predict_proba(Z[unseen], check_input=False)


class Boosting:
    """Gradient-boosted trees, in few and long steps."""

    rounds, max_columns = 60, 100

    def __init__(self, k: int, seed: int) -> None:
        self.k, self.seed = k, seed

    def fit(self, Z: NDArray, labels: NDArray) -> Self:
        """Grow one tree a round and class. Stop early, if every class can spare rows to test."""
        self.columns = _most_relevant(self.max_columns, Z, labels, self.k)
        trees = HistGradientBoostingClassifier(
            learning_rate=0.2,
            max_iter=self.rounds,
            max_leaf_nodes=63,
            l2_regularization=10,  # or a rare class's steps would overshoot
            early_stopping=bool(1 not in np.bincount(labels) and len(Z) >= 100 * self.k),
            validation_fraction=0.05,
            n_iter_no_change=4,
            random_state=self.seed,
        )
        self.trees = UsersClassifier("boosting", trees, np.arange(self.k))
        self.trees.fit(Z[:, self.columns], labels)
        return self

    def predict_proba(self, Z: NDArray) -> NDArray:
        """Return the trees' probabilities."""
        return self.trees.predict_proba(Z[:, self.columns])


class Halves:
    """Two copies of a model, each of which learns from half of the groups and judges the others.

    That is a fifth of the work of cross-validation, and costs little where rows are plenty.
    """

    def __init__(self, model: Any, seed: int) -> None:
        self.models, self.seed = [model, deepcopy(model)], seed

    def fit_out_of_bag(
        self, Z: NDArray, labels: NDArray, groups: NDArray, n_jobs: int | None
    ) -> NDArray:
        """Fit both copies, and return each row's votes from the one that did not see its group."""
        half = np.random.default_rng(self.seed).permutation(groups.max() + 1)[groups] % 2

        def vote(i: int) -> NDArray:
            return self.models[i].fit(Z[half != i], labels[half != i]).predict_proba(Z[half == i])

        votes = np.vstack(Parallel(n_jobs, require="sharedmem")(map(delayed(vote), (0, 1))))
        return votes[half.argsort(kind="stable").argsort()]

    def predict_proba(self, Z: NDArray) -> NDArray:
        """Return the mean of the two copies' probabilities."""
        return np.mean([model.predict_proba(Z) for model in self.models], axis=0)


def _at_most(size: int, Z: NDArray, labels: NDArray, seed: int) -> tuple[NDArray, NDArray]:
    if len(Z) <= size:
        return Z, labels
    rows = np.random.default_rng(seed).choice(len(Z), size, replace=False)
    return Z[rows], labels[rows]


def _most_relevant(size: int, Z: NDArray, labels: NDArray, k: int) -> NDArray:
    return np.argsort(-_relevance(Z, labels, k), kind="stable")[:size]


def _relevance(Z: NDArray, labels: NDArray, k: int) -> NDArray:
    """Return the share of each column's variance that lies between classes, less that of chance."""
    sizes, centred = np.bincount(labels, minlength=k), Z - Z.mean(axis=0, dtype=float)
    between = ((np.eye(k)[labels].T @ centred) ** 2 / np.maximum(sizes, 1)[:, None]).sum(axis=0)
    total = np.einsum("ij,ij->j", centred, centred) + 1e-12
    return np.maximum(between / total - (np.count_nonzero(sizes) - 1) / len(Z), 0)


def _stretch(Z: NDArray, labels: NDArray, k: int, power: float) -> NDArray:
    """Return factors that make relevant columns count more in distances, with total variance 1."""
    weights = _relevance(Z, labels, k) ** power
    weights += 0.1 * weights.mean() + 1e-12  # a column may matter only together with others
    variances = Z.var(axis=0, dtype=float)
    weights *= variances > 1e-12
    return np.sqrt(weights / (weights @ variances or 1))
