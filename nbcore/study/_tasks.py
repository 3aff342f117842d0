"""A study's checked request, and the tasks that compute its scores, here or in a worker."""

import copy
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context, get_config
from sklearn.base import clone
from threadpoolctl import ThreadpoolController

from .._checks import check_rate
from .._encoding import encode_labels, take_rows
from .._support.estimators import adapted, fit_in_groups, is_ours, last_step, prepared
from ..naive_bayes import CountingNB
from ._folds import ONE_AT_A_TIME, CodedDataset, Fold, global_seed
from ._noise import training_sets
from ._scoring import AlignedClassifier, CachedClassifier, get_scorer
from ._shared_counts import Training, cross_validate
from ._surroundings import ModuleValues, Reads, noting_reads


@dataclass(frozen=True, eq=False)
class Request:
    """The methods, the noise and the measures."""

    methods: dict[str, Any]
    rates: list[float]
    noise_model: Callable[..., Any]
    scorers: dict[str, Any]
    declared: bool
    values: ModuleValues  # of the whole study, for its workers
    stored: bool

    @property
    def code(self) -> list[Any]:
        """All that may hold a user's code."""
        return [self.methods, self.noise_model, self.scorers]

    @contextmanager
    def surroundings(self) -> Iterator[Reads]:
        """Give this process the study's values; for a store, note what is read from outside."""
        with ONE_AT_A_TIME:
            self.values.restore()
            if self.stored:
                self.values.clear_caches(self.code, tuple(self.methods))
                with noting_reads() as reads:
                    yield reads
            else:
                yield {}

    @property
    def by_name(self) -> bool:
        """Whether all scorers are given by name; any other may look inside the estimator."""
        return all(isinstance(scorer, str) for scorer in self.scorers.values())


def check_methods(methods: Any) -> dict[str, Any]:
    """Return a clone of each classifier."""
    if not isinstance(methods, Mapping) or not methods:
        raise ValueError('methods must be a dict of names and classifiers, as {"NB": MixedNB()}')
    clones = {}
    for name, method in methods.items():
        try:
            clones[name] = clone(method)
            if isinstance(method, CountingNB):
                method._check_parameters()
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            raise ValueError(f"{name}: {error}") from None
    return clones


def check_rates(noise: Any) -> list[float]:
    """Return one noise rate or several as a list of distinct fractions."""
    rates = list(noise) if np.iterable(noise) and not isinstance(noise, str) else [noise]
    for rate in rates:
        check_rate(rate)
    rates = [round(float(rate), 12) for rate in rates]  # 0.1 + 0.2 must draw the noise of 0.3
    if not rates or len(set(rates)) < len(rates):
        raise ValueError(f"noise must list one or more distinct rates; got {rates}")
    return rates


Fit = tuple[int, int, int]  # the places in a task of a rate, a method and a fold


@dataclass
class TaskResult:
    """What a task sends back."""

    scores: NDArray  # by rate, method, fold and measure; NaN where that failed
    errors: dict[str, str] = field(default_factory=dict)  # by method
    warnings: dict[tuple[str, type[Warning]], str] = field(default_factory=dict)
    choices: dict[Fit, dict[str, Any]] = field(default_factory=dict)
    predictions: dict[Fit, tuple[NDArray, NDArray]] = field(default_factory=dict)
    reads: Reads = field(default_factory=dict)

    @contextmanager
    def noting_errors(self, method: str) -> Iterator[None]:
        """Keep a method's first error, and go on."""
        try:
            yield
        except (Exception, SystemExit) as error:
            self.errors.setdefault(
                method, f"{type(error).__name__}: {' '.join(str(error).split())}"
            )


@dataclass(frozen=True, eq=False)
class Task:
    """Some methods on some folds of one data set, at some noise rates."""

    data: CodedDataset
    request: Request
    folds: list[Fold]
    noisy: dict[int, list[Training]]  # by fold and rate, if drawn beforehand
    keep: int  # the folds below this number keep their predictions
    shared: bool
    config: dict[str, Any] = field(default_factory=get_config)  # workers do not inherit it

    @property
    def size(self) -> int:
        """The number of fits that the task stands for."""
        return len(self.request.rates) * len(self.request.methods) * len(self.folds)

    def only(self, names: list[str]) -> Self:
        """Return the same task for some of its methods."""
        methods = {name: self.request.methods[name] for name in names}
        return replace(self, request=replace(self.request, methods=methods))

    def blank(self) -> TaskResult:
        """Return a result without any score."""
        request = self.request
        shape = map(len, (request.rates, request.methods, self.folds, request.scorers))
        return TaskResult(np.full(tuple(shape), np.nan))

    def run(self) -> TaskResult:
        """Compute the scores. A method that fails scores NaN, and its first error is kept."""
        # A worker would print a warning on every fold, out of reach of the caller's filters.
        catching = warnings.catch_warnings(record=True)
        with (
            self.request.surroundings() as reads,
            catching as caught,
            config_context(**self.config),
        ):
            warnings.simplefilter("always")
            result = (self.shared and not self.data.has_text and self._share()) or self._refit()
        result.reads, names = reads, ", ".join(map(str, self.request.methods))
        result.warnings = {(names, w.category): str(w.message).strip() for w in caught}
        return result

    def _training(self, fold: Fold) -> list[Training]:
        drawn, request = self.noisy.get(fold.number), self.request
        return drawn or training_sets(self.data, fold, request.rates, request.noise_model)

    def _share(self) -> TaskResult | None:
        """Score all methods on one count of each fold. Return None if that cannot be done."""
        data, result, scorers = self.data, self.blank(), self._scorers()
        by_accuracy = list(self.request.scorers.values()) == ["accuracy"]
        variants = [copy.copy(method) for method in self.request.methods.values()]
        for variant in variants:
            variant.classes = data.classes
        kept = sum(fold.number < self.keep for fold in self.folds)  # they come first
        versions: list[Training] = []

        def folds() -> Iterator[tuple[NDArray, NDArray, list[Training]]]:
            for fold in self.folds:
                versions[:] = self._training(fold)
                yield fold.train, fold.test, versions

        with_proba = kept if by_accuracy else len(self.folds)
        try:
            for f, r, accuracy, answers in cross_validate(
                data.X, variants, data.classes, data.labels, folds(), with_proba=with_proba
            ):
                if by_accuracy:
                    result.scores[r, :, f, 0] = accuracy
                for m in range(len(variants) if f < with_proba else 0):
                    model, rows = answers.classifier(m), self.folds[f].test[:, None]
                    if f < kept:
                        result.predictions[r, m, f] = model.winners, model.proba
                    if not by_accuracy:
                        self._score(result, (r, m, f), scorers, model, rows, versions[r].labels)
        except (Exception, SystemExit):  # refitting finds out which method is to blame
            return None
        return result

    def _refit(self) -> TaskResult:
        data, request, result, scorers = self.data, self.request, self.blank(), self._scorers()
        classes = data.classes
        # Sums depend on the number of threads, and results must not depend on n_jobs.
        with _thread_pools().limit(limits=1):
            for f, fold in enumerate(self.folds):
                groups = None if data.groups is None else data.groups[fold.train]
                for r, (labels, noisy_X) in enumerate(self._training(fold)):
                    seed = data.seed("model", request.rates[r], fold.number)
                    for m, (name, estimator) in enumerate(request.methods.items()):
                        with result.noting_errors(name), global_seed(seed):
                            X, rows = take_rows(data.X, fold.train), take_rows(data.X, fold.test)
                            X = X if noisy_X is None else noisy_X.copy()
                            by_words = data.has_text and is_ours(estimator)
                            model = adapted(estimator, "text") if by_words else estimator
                            model = prepared(model, classes, seed, declared=request.declared)
                            model = fit_in_groups(model, X, classes[labels], groups)
                            if chosen := _choices(model):
                                result.choices[r, m, f] = chosen
                            if len(scorers) > 1 or fold.number < self.keep:
                                model = CachedClassifier(model, rows)
                            self._score(result, (r, m, f), scorers, model, rows, labels)
                            if fold.number < self.keep:
                                result.predictions[r, m, f] = _answers(model, rows, classes)
        return result

    def _scorers(self) -> list[Any]:
        return [get_scorer(scorer, self.data.classes) for scorer in self.request.scorers.values()]

    def _score(
        self, result: TaskResult, fit: Fit, scorers: list[Any], model: Any, X: Any, labels: NDArray
    ) -> None:
        data, name, fold = self.data, list(self.request.methods)[fit[1]], self.folds[fit[2]]
        y, wrong = data.classes[data.labels[fold.test]], labels != data.labels[fold.train]
        for i, scorer in enumerate(scorers):
            with result.noting_errors(name):  # one undefined measure does not cost the others
                result.scores[(*fit, i)] = scorer(model, X, y, wrong)


_thread_pools = cache(ThreadpoolController)


def _answers(model: Any, X: Any, classes: NDArray) -> tuple[NDArray, NDArray]:
    """Return the predicted classes' codes (-1 for any other answer) and the probabilities."""
    winners, proba = np.full(len(X), -1), np.full((len(X), len(classes)), np.nan)
    with suppress(Exception):  # a classifier need offer no more than its measures ask for
        winners[:] = encode_labels(np.ravel(model.predict(X)), classes)[1]
        proba[:] = AlignedClassifier(model, classes).predict_proba(X)
    return winners, proba


def _choices(model: Any) -> dict[str, Any]:
    chosen = getattr(last_step(model), "best_params_", None)
    return {str(k): _plain(v) for k, v in chosen.items()} if isinstance(chosen, Mapping) else {}


def _plain(value: Any) -> Any:
    """Make a parameter's value one that JSON keeps."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float | str | None) else " ".join(repr(value).split())
