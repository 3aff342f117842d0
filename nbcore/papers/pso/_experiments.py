"""Experiments that the paper did not run: what the leak is worth, and what the swarm is."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..._checks import check_choice, check_integer
from ..._support.paths import DATA
from ...datasets import Dataset
from ...folds import WekaStratifiedKFold
from ...naive_bayes import ImpreciseMEstimateNB, MixedNB
from ...selection import PSONB, binary_swarm, subset_fitness
from ...study import run_study
from .._running import load, run_all
from ._protocols import INNER, PARTITIONS, SOURCES, accuracy_by_source

NOISE = (0.0, 0.1, 0.2, 0.3)
MAX_EXHAUSTIVE = 16  # features
_BUDGET = 40 * 200  # subsets that a default swarm looks at
_RUNS_A_REPEAT = 20


def _by_source(data: Dataset, repeat: int, *, shuffled: bool) -> list[dict[str, Any]]:
    if shuffled:
        order = np.random.RandomState(1000 + repeat).permutation(len(data.y))
        data = replace(data, y=data.y.iloc[order].set_axis(data.y.index))
    found = {source: np.mean(accuracy_by_source(data, source, repeat)) for source in SOURCES}
    found["largest class"] = 100 * data.y.value_counts(normalize=True).max()
    return [
        {"dataset": data.name, "source": source, "repeat": repeat, "accuracy": accuracy}
        for source, accuracy in found.items()
    ]


def _against_exhaustive(data: Dataset, repeat: int) -> list[dict[str, Any]]:
    d = data.X.shape[1]
    bits = 1 << np.arange(d)
    subsets = (np.arange(1, 2**d)[:, None] & bits) > 0  # row i is the number i + 1 in binary
    fitness = np.asarray(subset_fitness(MixedNB(), data.X, data.y, cv=INNER)(subsets))
    optimal = fitness > fitness.max() - 1e-9
    runs = []
    for seed in range(repeat * _RUNS_A_REPEAT, (repeat + 1) * _RUNS_A_REPEAT):
        swarm = binary_swarm(lambda masks: fitness[masks @ bits - 1], d, random_state=seed)
        random = np.random.RandomState(seed)
        runs.append(
            {
                "swarm": 100 * optimal[swarm.support @ bits - 1],
                "random": 100 * optimal[random.randint(len(subsets), size=_BUDGET)].any(),
                "distinct": swarm.n_evaluations,
                "random_distinct": 100 * random.permutation(optimal)[: swarm.n_evaluations].any(),
            }
        )
    facts = {"dataset": data.name, "features": d, "optima": optimal.sum(), "repeat": repeat}
    return [facts | pd.DataFrame(runs).mean().to_dict()]


def _each(
    function: Callable[..., Any], datasets: list[Dataset], n_repeats: int, **how: Any
) -> pd.DataFrame:
    jobs = [(data, repeat) for data in datasets for repeat in range(n_repeats)]
    return pd.DataFrame([row for rows in run_all(function, jobs, **how) for row in rows])


def _exhaustive(datasets: list[Dataset], n_repeats: int, **how: Any) -> pd.DataFrame:
    small = [data for data in datasets if data.X.shape[1] <= MAX_EXHAUSTIVE]
    return _each(_against_exhaustive, small, n_repeats, **how)


def _under_noise(datasets: list[Dataset], n_repeats: int, **how: Any) -> pd.DataFrame:
    swarm = PSONB(ImpreciseMEstimateNB(), cv=INNER)
    methods = {"ImNB": ImpreciseMEstimateNB(), "PSO-NB (over ImNB)": swarm}
    cv = WekaStratifiedKFold(n_repeats=n_repeats)
    scores = run_study(methods, datasets, noise=NOISE, cv=cv, **how).scores
    means = scores.groupby(["dataset", "noise", "method", "repeat"], sort=False)["score"].mean()
    return (100 * means).rename("accuracy").reset_index()


# Each experiment, and how many times it is repeated for the stored results.
EXPERIMENTS: dict[str, tuple[Callable[..., pd.DataFrame], int]] = {
    "sources": (partial(_each, partial(_by_source, shuffled=False)), PARTITIONS),
    "shuffled": (partial(_each, partial(_by_source, shuffled=True)), PARTITIONS),
    "noise": (_under_noise, 3),
    "exhaustive": (_exhaustive, 5),
}


def experiment(
    name: str,
    suite: str = "starter",
    *,
    n_repeats: int | None = None,
    n_jobs: int | None = None,
    progress: bool | str = "auto",
) -> pd.DataFrame:
    """Run one of the experiments that the paper did not.

    Parameters
    ----------
    name : {"sources", "shuffled", "noise", "exhaustive"}
        - "sources": the published protocol's ``accuracy`` for each ``source`` of fitness, and
          the share of the "largest class", which is the most that guessing can expect.
        - "shuffled": the same with the labels shuffled, so that there is nothing to learn.
        - "noise": the ``accuracy`` of ImNB with and without the swarm, under label ``noise``.
        - "exhaustive": on sets of up to 16 features, the percentage of 20 runs in which a best
          subset is found by the ``swarm``, by 8,000 ``random`` draws, and by as many different
          draws (``random_distinct``) as the swarm scored ``distinct`` subsets.
    suite : {"starter", "full"}, default="starter"
        The data sets that come with nbcore, or all 19.
    n_repeats : int, optional
        By default as many as are stored: 3 for "noise", otherwise 5. Fewer give the first of them.
    n_jobs, progress
        As in :func:`nbcore.run_study`.

    Returns
    -------
    DataFrame
        Tidy, with a row for each ``dataset``, ``repeat`` and condition; accuracies in percent.
    """
    check_choice("name", name, EXPERIMENTS)
    run, stored_repeats = EXPERIMENTS[name]
    n_repeats = stored_repeats if n_repeats is None else n_repeats
    check_integer("n_repeats", n_repeats, minimum=1)
    return run(load("pso", suite), n_repeats, n_jobs=n_jobs, progress=progress).round(6)


def stored_experiment(name: str) -> pd.DataFrame:
    """Load an experiment's results on all 19 sets, as ``python -m nbcore.papers.pso`` wrote them.

    Parameters
    ----------
    name : {"sources", "shuffled", "noise", "exhaustive"}
        As in :func:`experiment`.

    Returns
    -------
    DataFrame
    """
    check_choice("name", name, EXPERIMENTS)
    return pd.read_csv(DATA / "results" / "pso_experiments" / f"{name}.csv")
