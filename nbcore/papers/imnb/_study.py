"""Run the paper's 10 x 10 folds one data set at a time, so that only the means stay in memory."""

from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from ..._checks import check_choice
from ..._support.estimators import by_contents
from ...datasets import Dataset, catalog
from ...datasets._catalog import suite_loaders
from ...folds import WekaStratifiedKFold
from ...naive_bayes import LaplaceNB
from ...study._surroundings import ModuleValues
from .._running import Experimenter, run_all
from ._protocols import methods, paper_noise
from ._tables import NOISE, describe

OBSERVED = "Laplace NB (observed classes)"


class Study(NamedTuple):
    """The mean accuracies in percent, the rows of Table 1, and the methods that failed."""

    accuracy: pd.DataFrame
    datasets: pd.DataFrame
    failures: pd.DataFrame


def run_protocol(
    protocol: str,
    suite: str,
    own: dict[str, Any],
    noise_model: Any,
    *,
    results_dir: Any,
    **how: Any,
) -> Study:
    """Run a protocol's methods, and a user's own, on the paper's folds, which part duplicates."""
    check_choice("suite", suite, ("starter", "full"))
    loaders = suite_loaders("imnb", starter=suite == "starter")
    design = {"cv": WekaStratifiedKFold(n_repeats=10), "noise_model": noise_model}
    design |= {"noise": NOISE, "results_dir": results_dir}

    # The largest go first, so that no worker is left alone with one at the end.
    sizes = catalog("imnb").loc[list(loaders), ["rows", "attributes", "classes"]].prod(axis=1)
    names = sizes.sort_values(ascending=False).index
    job = partial(_one_set, protocol, design, ModuleValues(noise_model))
    done = run_all(job, ([loaders[name]()] for name in names), total=len(names), **how)
    parts = [done[names.get_loc(name)] for name in loaders]
    failures = pd.concat([part.failures for part in parts])
    # Ranks need every method, so a data set on which one of the paper's failed is left out.
    if len(parts := [part for part in parts if part.failures.empty]) < 2:
        raise ChildProcessError("{method} failed: {error}".format(**failures.iloc[0]))
    means, datasets = [p.accuracy for p in parts], pd.concat([p.datasets for p in parts])

    run = Experimenter(**design, **how)  # a user's method may be slow, so workers share its folds
    for models, sets in by_contents(own, [loaders[name]() for name in datasets.index if own]):
        means.append(run.means(models, sets))
    rows = pd.concat(means)
    rows = rows.assign(place=datasets.index.get_indexer(rows["dataset"]))
    rows = rows.sort_values(["noise", "place"], ignore_index=True).drop(columns="place")
    # Ten decimals keep every real difference and drop those of summation order.
    return Study(rows.round(10), datasets, pd.concat([failures, run.failures], ignore_index=True))


def _one_set(protocol: str, design: dict[str, Any], values: ModuleValues, data: Dataset) -> Study:
    values.restore()
    run = Experimenter(**design, n_jobs=1, progress=False)
    means = [run.means(methods(protocol), [data])]
    if protocol == "corrected" and design["noise_model"] is paper_noise:
        # Eq. 17 favours classes without rows, so it is also shown without them. With noise that
        # would change the noisy labels too, and no longer compare like with like.
        means.append(run.means({OBSERVED: LaplaceNB()}, [data], noise=0, classes="observed"))
    return Study(pd.concat(means), describe([data]), run.failures)
