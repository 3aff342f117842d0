"""Feature selection by Kennedy and Eberhart's binary particle swarm.

:func:`binary_swarm` is Eq. 3 and 5 of the PSO-NB paper. :class:`PSONB` and :class:`PSOSelector`
run it with a fitness that comes from the training rows alone.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    MetaEstimatorMixin,
    RegressorMixin,
    is_classifier,
)
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._checks import all_or_nothing, check_integer, check_number
from .._docstrings import shared_docs
from .._encoding import Features, as_one_row, check_table, column_names
from .._support.estimators import fit_in_groups
from ..naive_bayes import MixedNB
from ._base import Selector, take_columns
from ._fitness import Fitness, restricted, subset_fitness


class _Search(MetaEstimatorMixin, BaseEstimator):
    """The parameters and the search that the classifier and the selector share."""

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_particles: int = 40,
        n_generations: int = 200,
        cv: Any = 5,
        inertia: float = 1.0,
        c1: float = 2.0,
        c2: float = 2.0,
        v_max: float = 4.0,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_particles = n_particles
        self.n_generations = n_generations
        self.cv = cv
        self.inertia = inertia
        self.c1 = c1
        self.c2 = c2
        self.v_max = v_max
        self.random_state = random_state

    @property
    def _model(self) -> Any:
        return MixedNB() if self.estimator is None else self.estimator

    def _search(self, X: Features, y: Any, groups: Any, scoring: Any) -> None:
        if not hasattr(self._model, "fit") or isinstance(self._model, type):
            raise ValueError(
                f"estimator must be an instance such as MixedNB(); got {self._model!r}"
            )
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        by_accuracy = is_classifier(self._model) and scoring in (None, "accuracy")
        result = binary_swarm(
            subset_fitness(self._model, X, y, cv=self.cv, scoring=scoring, groups=groups),
            X.shape[1],
            n_particles=self.n_particles,
            n_generations=self.n_generations,
            inertia=self.inertia,
            c1=self.c1,
            c2=self.c2,
            v_max=self.v_max,
            target=1.0 if by_accuracy else np.inf,
            random_state=self.random_state,
        )
        self.support_, self.history_ = result.support, result.history
        self.best_score_ = result.fitness

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # A pipeline's tags do not say what its first step takes.
        if isinstance(self._model, BaseEstimator) and not isinstance(self._model, Pipeline):
            takes = get_tags(self._model).input_tags
            tags.input_tags.allow_nan, tags.input_tags.string = takes.allow_nan, takes.string
            tags.input_tags.sparse = takes.sparse
        return tags


@shared_docs
class PSONB(ClassifierMixin, _Search):
    """Naive Bayes on the features that a particle swarm chooses.

    A subset's fitness is its accuracy in a cross-validation of the training rows, so no test row
    has a say. The paper's figures are only approached when the test rows are the judge; that
    protocol is in :mod:`nbcore.papers.pso`.

    Parameters
    ----------
    estimator : classifier, default=MixedNB()
        The counting naive Bayes classifiers are fitted once an inner fold. Any other, ``RobustNB``
        included, is refitted for each subset, which is far slower.
    n_particles : int, default=40
        The size of the swarm.
    n_generations : int, default=200
        The number of generations. The search ends sooner if a subset scores 100%.
    cv : int, splitter or iterable of (train, test), default=5
        The inner folds. A number means ``WekaStratifiedKFold``, which allows classes of any size.
    inertia : float, default=1.0
        How much of its velocity a particle keeps.
    c1, c2 : float, default=2.0
        The pull toward the particle's own best subset, and toward the swarm's.
    v_max : float, default=4.0
        The limit on velocities.
    random_state : int, Generator or RandomState, optional
        The swarm's seed.

    Attributes
    ----------
    support_ : ndarray of bool
        Which features were chosen; always at least one.
    history_ : DataFrame
        A row for each generation: ``best_fitness`` so far, ``mean_fitness``, and the best subset's
        ``n_features`` and ``features`` (their positions).
    best_score_ : float
        The chosen subset's fitness. As the best of thousands, it overstates the accuracy to expect.
    estimator_ : classifier
        The estimator, fitted on the chosen features of all the training rows.
    classes_ : ndarray of shape (n_classes,)
        The classes.

    Examples
    --------
    >>> from nbcore import load_dataset
    >>> iris = load_dataset("iris")
    >>> model = PSONB(random_state=0).fit(iris.X, iris.y)
    >>> iris.X.columns[model.support_].tolist(), round(model.best_score_, 3)
    (['sepalwidth', 'petallength', 'petalwidth'], 0.967)
    """

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the features, then fit the estimator on them."""
        X = check_table(self, X, reset=True)
        if isinstance(self._model, RegressorMixin):
            raise ValueError("estimator must be a classifier; for a regressor use PSOSelector")
        self._search(X, y, groups, "accuracy")
        model = restricted(self._model, X, self.support_)
        self.estimator_ = fit_in_groups(model, take_columns(X, self.support_), y, groups)
        self.classes_ = self.estimator_.classes_
        self._names = column_names(X)
        return self

    def predict(self, X: Any) -> NDArray:
        """Return the most probable class of each row."""
        return self._ask("predict", X)

    @available_if(lambda self: hasattr(self._model, "predict_proba"))
    def predict_proba(self, X: Any) -> NDArray:
        """Return the probability of each class for each row."""
        return self._ask("predict_proba", X)

    @available_if(lambda self: hasattr(self._model, "predict_log_proba"))
    def predict_log_proba(self, X: Any) -> NDArray:
        """Return the log probability of each class for each row."""
        return self._ask("predict_log_proba", X)

    @available_if(lambda self: hasattr(self._model, "explain"))
    def explain(self, row: Any) -> pd.DataFrame:
        """Show how one row's scores add up.

        Parameters
        ----------
        row : Series, dict, list or one-row DataFrame
            The row to explain, with all the features seen in ``fit``.

        Returns
        -------
        DataFrame
            The estimator's explanation, in which a feature that was not chosen has evidence 0.
        """
        check_is_fitted(self, "estimator_")
        chosen = self._ask("explain", as_one_row(self, row))
        table = np.zeros((1 + self.n_features_in_, chosen.shape[1]))
        table[np.append(True, self.support_)] = chosen
        index = pd.Index([chosen.index[0], *self._names], name=chosen.index.name)
        explanation = pd.DataFrame(table, index, chosen.columns)
        names = index[1:][self.support_]
        explanation.attrs["values"] = dict(
            zip(names, chosen.attrs.get("values", {}).values(), strict=False)
        )
        return explanation

    def _ask(self, method: str, X: Any) -> Any:
        check_is_fitted(self, "estimator_")
        chosen = take_columns(check_table(self, X, reset=False), self.support_)
        return getattr(self.estimator_, method)(chosen)


@shared_docs
class PSOSelector(_Search, Selector):
    """Choose features for any estimator with a particle swarm, by cross-validation.

    It is the search of :class:`PSONB`. Most estimators must be refitted for each of up to
    ``n_particles * n_generations`` subsets, so start with a smaller swarm.

    Parameters
    ----------
    estimator : estimator
        The classifier or regressor that judges the subsets.
    scoring : str or callable, optional
        A scikit-learn scorer; by default the estimator's ``score``.
    n_particles, n_generations, cv, inertia, c1, c2, v_max, random_state
        As in :class:`PSONB`.

    Attributes
    ----------
    support_, history_, best_score_
        As in :class:`PSONB`.

    Examples
    --------
    >>> from nbcore import KNNClassifier, load_dataset
    >>> iris = load_dataset("iris")
    >>> selector = PSOSelector(KNNClassifier(), n_generations=5, random_state=0)
    >>> selector.fit(iris.X, iris.y).get_feature_names_out().tolist()
    ['petallength', 'petalwidth']
    """

    def __init__(
        self,
        estimator: Any,
        *,
        scoring: Any = None,
        n_particles: int = 40,
        n_generations: int = 200,
        cv: Any = 5,
        inertia: float = 1.0,
        c1: float = 2.0,
        c2: float = 2.0,
        v_max: float = 4.0,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            estimator,
            n_particles=n_particles,
            n_generations=n_generations,
            cv=cv,
            inertia=inertia,
            c1=c1,
            c2=c2,
            v_max=v_max,
            random_state=random_state,
        )
        self.scoring = scoring

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the features; for a regressor, y holds numbers."""
        self._search(check_table(self, X, reset=True), y, groups, self.scoring)
        return self


@dataclass(frozen=True, eq=False, repr=False)
class SwarmResult:
    """What :func:`binary_swarm` found.

    Attributes
    ----------
    support : ndarray of bool
        The best subset.
    fitness : float
        Its fitness.
    history : DataFrame
        A row for each generation, from 1: ``best_fitness`` so far, the particles'
        ``mean_fitness``, and the best subset's ``n_features`` and ``features`` (their positions).
    n_evaluations : int
        How many distinct subsets were scored.
    """

    support: NDArray
    fitness: float
    history: pd.DataFrame
    n_evaluations: int

    def __repr__(self) -> str:
        features = np.flatnonzero(self.support).tolist()
        return f"<SwarmResult: features {features}, fitness {self.fitness:.4g}>"


def binary_swarm(
    fitness: Fitness,
    n_features: int,
    *,
    n_particles: int = 40,
    n_generations: int = 200,
    inertia: float = 1.0,
    c1: float = 2.0,
    c2: float = 2.0,
    v_max: float = 4.0,
    target: float = np.inf,
    random_state: Any = None,
) -> SwarmResult:
    """Search for the non-empty subset of greatest fitness.

    Parameters
    ----------
    fitness : callable
        Takes a boolean array with a row for each subset, and returns a number for each. It is
        never given the empty subset, nor one subset twice.
    n_features : int
        The number of features to choose from.
    n_particles : int, default=40
        The size of the swarm.
    n_generations : int, default=200
        The number of generations, the random first one included.
    inertia : float, default=1.0
        How much of its velocity a particle keeps.
    c1, c2 : float, default=2.0
        The pull toward the particle's own best subset, and toward the swarm's.
    v_max : float, default=4.0
        The limit on velocities. At 4 a settled bit still flips one time in 55.
    target : float, default=inf
        Stop once the fitness reaches this.
    random_state : int, Generator or RandomState, optional
        The seed.

    Returns
    -------
    SwarmResult

    Examples
    --------
    >>> wanted = [True, False, True, False]
    >>> binary_swarm(lambda subsets: (subsets == wanted).mean(axis=1), 4, random_state=0)
    <SwarmResult: features [0, 2], fitness 1>
    """
    sizes = {"n_features": n_features, "n_particles": n_particles, "n_generations": n_generations}
    for name, size in sizes.items():
        check_integer(name, size, minimum=1)
    for name, value in {"inertia": inertia, "c1": c1, "c2": c2, "v_max": v_max}.items():
        check_number(name, value)
    is_generator = isinstance(random_state, np.random.Generator)
    random = random_state if is_generator else check_random_state(random_state)
    scored = _CachedFitness(fitness)
    v = np.zeros((n_particles, n_features))
    own_best, own_fitness = np.zeros_like(v), np.full(n_particles, -np.inf)
    best, best_fitness, history = np.zeros(n_features), -np.inf, []
    features: tuple[int, ...] = ()

    for _ in range(n_generations):
        r, r1, r2 = random.random((3, *v.shape))
        x = _positions(v, r)
        f = scored(x)
        improved = f > own_fitness
        own_best[improved], own_fitness[improved] = x[improved], f[improved]
        if f[leader := f.argmax()] > best_fitness:
            best, best_fitness = x[leader].astype(float), f[leader]
            features = tuple(np.flatnonzero(best).tolist())
        history.append((best_fitness, f.sum() / n_particles, len(features), features))
        if best_fitness >= target:
            break
        v = inertia * v + c1 * r1 * (own_best - x) + c2 * r2 * (best - x)  # Eq. 3
        v = v.clip(-v_max, v_max)

    if not features:
        raise ValueError("no subset has a fitness: every one tried scored NaN or minus infinity")
    table = pd.DataFrame(
        history,
        index=pd.RangeIndex(1, len(history) + 1, name="generation"),
        columns=["best_fitness", "mean_fitness", "n_features", "features"],
    )
    return SwarmResult(best.astype(bool), float(best_fitness), table, len(scored.known))


def _positions(v: NDArray, r: NDArray) -> NDArray:
    """Switch each bit on with probability S(v); an empty subset gets its nearest miss."""
    S = 1 / (1 + np.exp(np.minimum(-v, 700)))  # Eq. 5
    x = r < S
    for i in np.flatnonzero(~x.any(axis=1)):
        x[i, np.argmax(S[i] - r[i])] = True
    return x


class _CachedFitness:
    """A fitness that scores each subset once: a settling swarm repeats itself."""

    def __init__(self, fitness: Fitness) -> None:
        self.fitness = fitness
        self.known: dict[bytes, float] = {}

    def __call__(self, subsets: NDArray) -> NDArray:
        packed = np.packbits(subsets, axis=1)
        keys = packed.view(f"V{packed.shape[1]}").ravel().tolist()
        if new := {key: i for i, key in enumerate(keys) if key not in self.known}:
            values = np.asarray(self.fitness(subsets[list(new.values())]), dtype=float)
            if values.shape != (len(new),):
                raise ValueError(
                    f"fitness must return one number a subset; got shape {values.shape}"
                )
            # A difference in the last bits is no improvement, and NaN is the worst of all.
            self.known.update(zip(new, np.fmax(values.round(12), -np.inf).tolist(), strict=True))
        return np.array([self.known[key] for key in keys])
