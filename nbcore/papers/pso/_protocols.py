"""The two protocols, and the paper's oddities. ``docs/pso-nb.md`` gives the evidence."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import make_pipeline

from ...baselines import C45Classifier, KNNClassifier
from ...datasets import Dataset
from ...folds import WekaStratifiedKFold
from ...naive_bayes import Counts, MixedNB
from ...selection import PSONB, CFSSelector, binary_swarm, subset_fitness
from ...study import run_study
from .._running import run_all
from ._tables import printed, short_name

PROTOCOLS = ("published", "corrected")
LEAKY_PSO, LEAKY_CFS = "PSO-NB (leaky)", "CFS (leaky)"
PARTITIONS = 5  # the paper's one partition is unknown, so we average over a few
SOURCES = ("no selection", "inner CV", "whole data (leaky)", "test fold (leaky)")

INNER = WekaStratifiedKFold(5)  # named, so that duplicates move no fold
Folds = list[tuple[NDArray, NDArray]]


class RunningRangeKNN(KNNClassifier):
    """IBk to the letter: each test row widens the ranges for all the rows after it."""

    def _ranges(self, queries: NDArray) -> tuple[NDArray, NDArray]:
        low, high = super()._ranges(queries)
        return np.fmin.accumulate(low), np.fmax.accumulate(high)


class EqualPriorNB(MixedNB):
    """Naive Bayes that takes all classes to be equally likely."""

    def _log_weights(self, counts: Counts) -> tuple[NDArray, NDArray]:
        log_prior, weights = super()._log_weights(counts)
        return np.full_like(log_prior, -np.log(len(log_prior))), weights


def paper_nb(data: Dataset) -> tuple[MixedNB, Any]:
    """Return the naive Bayes that best fits the PSO-NB column, and the features as it takes them.

    It counts every value, with equal priors, on the sets that Table 1 marks "Y", and fits Gaussians
    on the others. This was chosen after seeing the column; the paper does not say it.
    """
    if printed(1).loc[short_name(data.name), "numeric"] == "Y":
        return EqualPriorNB(), data.X.astype("category")
    numbers = data.X.apply(lambda x: x.cat.codes.where(x.notna()) if x.dtype == "category" else x)
    return MixedNB(), numbers.to_numpy(float)


def paper_folds(n: int, seed: int) -> Folds:
    """Draw ten unstratified folds of n // 10 test rows; the rest are never tested."""
    rows = np.random.RandomState(seed).permutation(n)
    return [(np.setdiff1d(rows, test), test) for test in np.split(rows[: n - n % 10], 10)]


def accuracy_by_source(data: Dataset, source: str, repeat: int) -> list[float]:
    """Cross-validate the paper's naive Bayes on the subsets that one source of fitness chooses."""
    (nb, X), y = paper_nb(data), data.y.cat.codes.to_numpy()
    folds, d = paper_folds(len(y), repeat), X.shape[1]

    def search(fitness: Any, fold: int) -> NDArray:
        return binary_swarm(fitness, d, target=1, random_state=10 * repeat + fold).support

    subset = np.ones(d, dtype=bool)
    if source == "whole data (leaky)":
        subset = search(subset_fitness(nb, X, y, cv=folds), 0)
    accuracies = []
    for fold, (train, test) in enumerate(folds):
        test_accuracy = subset_fitness(nb, X, y, cv=[(train, test)])
        if source == "inner CV":
            subset = search(subset_fitness(nb, X.take(train, axis=0), y[train], cv=INNER), fold)
        elif source == "test fold (leaky)":
            subset = search(test_accuracy, fold)
        accuracies.append(100 * np.asarray(test_accuracy(subset[None]))[0])
    return accuracies


def fold_accuracies(
    protocol: str, datasets: list[Dataset], n_repeats: int, results_dir: Any = None, **how: Any
) -> pd.DataFrame:
    """Run a protocol; return a row for each data set, method and repeat, a column for each fold."""

    def study(methods: dict[str, Any], sets: list[Dataset]) -> pd.DataFrame:
        cv = WekaStratifiedKFold(n_repeats=n_repeats)
        options = {"cv": cv, "classes": "declared", "results_dir": results_dir, **how}
        scores = run_study(methods, sets, **options).scores
        return 100 * scores.pivot(index=["dataset", "method", "repeat"], columns="fold")["score"]

    rivals = {"NB": MixedNB(), "C4.5": C45Classifier(), "k-NN": KNNClassifier()}
    if protocol == "corrected":
        selecting = {
            "PSO-NB": PSONB(MixedNB(), cv=INNER),
            "CFS": make_pipeline(CFSSelector(), MixedNB()),
        }
        table, order = study(selecting | rivals, datasets), [*selecting, *rivals]
    else:
        jobs = [
            (data, SOURCES[-1], r) for data in datasets for r in range(min(n_repeats, PARTITIONS))
        ]
        index = pd.MultiIndex.from_tuples([(data.name, LEAKY_PSO, r) for data, _, r in jobs])
        selected = [replace(d, X=CFSSelector().fit_transform(d.X, d.y)) for d in datasets]
        parts = [
            study(rivals | {"k-NN": RunningRangeKNN()}, datasets),
            study({LEAKY_CFS: MixedNB()}, selected),
            pd.DataFrame(run_all(accuracy_by_source, jobs, lost=[np.nan] * 10, **how), index),
        ]
        table, order = pd.concat(parts).sort_index(), [LEAKY_PSO, LEAKY_CFS, *rivals]
    table = table.loc[[data.name for data in datasets], order, :]
    return table.rename_axis(index=["dataset", "method", "repeat"], columns=None)
