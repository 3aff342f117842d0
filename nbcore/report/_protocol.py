"""How a comparison was run, and the paragraph that says so. It states only what nbcore did."""

import platform
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator

from .. import __version__
from .._support.estimators import (
    MAX_LEVELS,
    fills_missing,
    gets_text_as,
    is_encoded,
    may_be_encoded,
    written_here,
)
from .._support.prose import count, joined, percent
from ..datasets import Dataset
from ..datasets._dataset import of_kind, wrong_labels
from ..folds import WekaStratifiedKFold
from ..naive_bayes import ClassicalNB, LaplaceNB
from ..robust._noise_models import describe_noise
from ._analysis import ALPHA, MANY_SETS, Measure


@dataclass(frozen=True)
class Protocol:
    """The settings of a comparison, and the warnings that its reader must see."""

    methods: dict[str, Any]
    controls: list[str]  # on each data set, the control is the first of these that has scores
    rates: list[float]
    noise_model: Callable[..., Any]
    cv: WekaStratifiedKFold
    measures: list[Measure]
    seed: int
    encode: bool
    math: bool
    renamed: list[str]  # a sentence for each of our methods that gave up its name

    def paragraph(self, datasets: Sequence[Dataset], tested: bool) -> str:
        """Describe the study, for the methods section of a paper."""
        libraries = [f"{n} {version(n)}" for n in ("scikit-learn", "numpy", "pandas", "scipy")]
        software = [f"nbcore {__version__}", *libraries, f"Python {platform.python_version()}"]
        sentences = [
            *self._folds(datasets),
            *_data(datasets),
            *self._noise(),
            self._scores(),
            *self._classifiers(datasets),
            *([self._tests(len(datasets))] if tested else []),
            f"The software was {joined(software)}.",
        ]
        return " ".join(sentences)

    def _folds(self, datasets: Sequence[Dataset]) -> list[str]:
        cv, first = self.cv, self.cv.random_state
        many = cv.n_repeats > 1
        runs = f"{cv.n_repeats} repeats" if many else "one run"
        seeds = f"seeds {first} to {first + cv.n_repeats - 1}" if many else f"seed {first}"
        grouped = {d.name: d.groups for d in datasets if d.groups is not None}
        if len(grouped) < len(datasets):
            seeds = f"Weka's folds{' for data without groups' * bool(grouped)}, {seeds}"
        sentences = [
            f"We ran {count(len(self.methods), 'classifier')} on {count(len(datasets), 'data set')}"
            f", by {runs} of stratified {cv.n_splits}-fold cross-validation ({seeds})."
        ]
        if grouped:
            sizes = [count(g.nunique(), "group") + _by(g, name) for name, g in grouped.items()]
            sentences.append(
                "The folds were grouped, so that no group had rows in both training and test "
                f"({'; '.join(sizes)})."
            )
        return sentences

    def _noise(self) -> list[str]:
        seed = f"seed {self.seed}, from which unseeded classifiers also drew theirs"
        if not any(self.rates):
            return [
                f"No noise was added, and all classifiers met the same folds. Unseeded ones drew "
                f"their seeds from seed {self.seed}."
            ]
        return [
            f"The training rows were given noise at a rate of "
            f"{joined(map(percent, self.rates), 'or')} ({seed}).",
            describe_noise(self.noise_model),
            "All classifiers met the same folds and the same noise, and no test row was changed.",
        ]

    def _scores(self) -> str:
        named = [f"{m.name} (scorer {shown(m.scorer)})" for m in self.measures]
        subject = "scores are the means" if len(named) > 1 else "score is the mean"
        return f"The {subject} over the test folds of {joined(named)}."

    def _classifiers(self, datasets: Sequence[Dataset]) -> list[str]:
        models = [f"{name}, {shown(model)}" for name, model in self.methods.items()]
        subject = "classifiers were" if len(models) > 1 else "classifier was"
        sentences = [
            f"The {subject} {'; '.join(models)}.",
            "Each was fitted anew on each training fold.",
        ]
        if any(type(model) in (ClassicalNB, LaplaceNB) for model in self.methods.values()):
            sentences.append(
                "ClassicalNB and LaplaceNB follow the ImNB paper's equations, on MDL bins; the "
                "baselines of those names in its tables are Gaussian, like MixedNB."
            )
        steps: dict[str, Any] = {
            f"categories were one-hot encoded (up to {MAX_LEVELS} levels a feature, a missing "
            "value being a level)": is_encoded,
            "free text became TF-IDF of words and pairs of words": partial(gets_text_as, "tfidf"),
            "free text became up to 50 components of its TF-IDF": partial(gets_text_as, "topics"),
            "missing numbers were filled with the training fold's median": fills_missing,
            "the table was encoded as numbers only if a fit on it failed": may_be_encoded,
        }
        for step, applies in steps.items() if self.encode else ():
            if names := [
                n for n, m in self.methods.items() if any(applies(m, d.X) for d in datasets)
            ]:
                sentences.append(f"For {joined(names)}, {step}.")
        return sentences

    def _tests(self, n_sets: int) -> str:
        each = " and for each measure" * (len(self.measures) > 1)
        if n_sets < MANY_SETS:
            return (
                "Differences on each data set were tested with the two-sided corrected resampled "
                "t-test (Nadeau and Bengio, 2003), with Holm's correction for all pairs of "
                f"classifiers within each data set and noise rate{each}, at the {ALPHA} level."
            )
        return (
            f"At each noise rate{each}, ranks across the data sets were tested with Friedman's "
            f"test and with Holm's procedure on all pairs (Demšar, 2006), at the {ALPHA} level."
        )


def _data(datasets: Sequence[Dataset]) -> list[str]:
    """Say which columns and rows were not used, and which labels were trained on."""
    notes = [(d, n) for d in datasets for n in of_kind(d.notes, "left out", "groups")]
    sentences = [f"In {d.name}, {note.message.removesuffix(note.advice)}." for d, note in notes]
    if unlabelled := [f"{d.y.isna().sum():,} in {d.name}" for d in datasets if d.y.hasnans]:
        sentences.append(f"Rows without a class were left out ({joined(unlabelled)}).")
    if given := [(d, d.noisy_y) for d in datasets if d.noisy_y is not None]:
        shares = [
            f"{wrong_labels(d).mean():.1%} of those{_by(labels, d.name)}" for d, labels in given
        ]
        sentences.append(
            "The classifiers were trained on the labels as they were given, before any added "
            f"noise, and tested on the true ones; {joined(shares)} differ."
        )
    return sentences


def _by(column: pd.Series, dataset: str) -> str:
    return f" in {dataset}" if column.name is None else f" in {column.name!r} of {dataset}"


def shown(item: Any) -> str:
    """Show a classifier or a scorer on one line; ours with the defaults that readers look for."""
    if isinstance(item, str):
        return item
    if written_here(item) and isinstance(item, BaseEstimator):
        plumbing = ("categorical_features", "classes")
        given = item.get_params(deep=False).items()
        values = [f"{k}={v!r}" for k, v in given if k not in plumbing and v is not None]
        text = f"{type(item).__name__}({', '.join(values)})"
    elif type(item).__repr__ is BaseEstimator.__repr__:
        text = item.__repr__(N_CHAR_MAX=10_000)  # by default it leaves out a pipeline's middle
    else:
        text = getattr(item, "__name__", None) or repr(item)
    return " ".join(re.sub(r" at 0x\w+", "", text).split())
