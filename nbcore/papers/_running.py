"""How the studies run: their data sets and folds, their mean scores, and their scorers."""

import inspect
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from operator import length_hint
from typing import Any, TypeVar

import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import NDArray
from scipy.stats import rankdata

from .._checks import check_choice
from .._support.workers import Lost, progress_bar, run_jobs
from ..datasets import Dataset, catalog, load_suite
from ..folds import WekaStratifiedKFold
from ..study import StudyResults, run_study
from ._reproduction import BaseReproduction

_Result = TypeVar("_Result", bound=BaseReproduction)

KEYS = ["dataset", "noise", "method"]
SETS = ("all", "design", "held out")


# Data sets and folds


def load(paper: str, suite: str) -> list[Dataset]:
    """Load a paper's offline sets ("starter"), or all of them ("full")."""
    check_choice("suite", suite, ("starter", "full"))
    return load_suite(paper, starter=suite == "starter")


def load_crowd(suite: str) -> list[Dataset]:
    """Load the sets with a crowd's labels, none of which is in the starter suite."""
    return load_suite("crowd") if suite == "full" else []


def design_sets() -> list[str]:
    """Name the 25 sets on which RobustNB's design was chosen; the other 50 are held out.

    They are the first, fourth, seventh, ... of the ImNB paper's 75. That leaves each of its three
    pairs of duplicates on one side.

    Returns
    -------
    list of str

    Examples
    --------
    >>> design_sets()[:3]
    ['acute-infl-nephritis', 'arrhythmia', 'balance-scale']
    """
    return list(catalog().query("suite == 'imnb'").index[::3])


def on_sets(rows: pd.DataFrame, sets: str) -> pd.DataFrame:
    """Keep the rows of all data sets, of those that our methods were designed on, or the rest."""
    check_choice("sets", sets, SETS)
    if sets == "all":
        return rows
    return rows[rows["dataset"].isin([*design_sets(), "dog-4"]) == (sets == "design")]


def by_sets(table: Callable[..., pd.DataFrame], **options: Any) -> pd.DataFrame:
    """Put the tables of all, the design and the held-out sets under each other."""
    return pd.concat({sets: table(sets=sets, **options) for sets in SETS}, names=["sets"])


class FirstFolds(WekaStratifiedKFold):
    """The ImNB paper's 10-fold runs, cut short on large sets.

    A set of 2,000 rows or more gets the first two folds of each run, and one of 10,000 or more
    the first. That still tests at least 400 rows a run, as many as a typical small set has.

    Parameters
    ----------
    n_repeats : int, default=1
        How many of the runs to take.

    Examples
    --------
    >>> [FirstFolds().get_n_splits(range(rows)) for rows in (150, 2000, 20000)]
    [10, 2, 1]
    """

    def __init__(self, n_repeats: int = 1) -> None:
        super().__init__(n_repeats=n_repeats)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[NDArray, NDArray]]:
        """Yield the training and test rows of each fold that a set of this size gets."""
        for number, fold in enumerate(super().split(X, y, groups)):
            if number % self.n_splits < _folds_a_run(X):
                yield fold

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds for the rows of X, over all runs."""
        return self.n_repeats * _folds_a_run(X)


def _folds_a_run(X: Any) -> int:
    rows = 0 if X is None else len(X)
    return 10 if rows < 2000 else 2 if rows < 10_000 else 1


# Running


class Experimenter:
    """Calls `run_study` with the same options each time, and collects the failures.

    The classes are by default those that a file declares, as in the ImNB paper.
    """

    def __init__(self, **options: Any) -> None:
        self.options = {"classes": "declared", **options}
        self.failures = pd.DataFrame(columns=["dataset", "method", "error"])

    def study(
        self, methods: dict[str, Any], datasets: list[Dataset], **design: Any
    ) -> StudyResults:
        """Return the score of every fold."""
        results = run_study(methods, datasets, **self.options | design)
        failures = pd.concat([self.failures, results.failures])
        self.failures = failures.drop_duplicates(["dataset", "method"], ignore_index=True)
        return results

    def means(
        self, methods: dict[str, Any], datasets: list[Dataset], **design: Any
    ) -> pd.DataFrame:
        """Return a row for each data set, noise rate and method, with a column for each measure.

        Accuracy is in percent, as in the paper. A mean with a failed fold is NaN.
        """
        results = self.study(methods, datasets, **design)
        scores = results.scores
        if "measure" not in scores:
            scores = scores.assign(measure=results.measures[0])
        folds = scores.groupby([*KEYS, "measure"], sort=False)["score"]
        means = folds.mean().where(folds.count() == folds.size())
        table = means.unstack().reindex(means.index.droplevel("measure").unique())
        table[[name for name in table if name.endswith("accuracy")]] *= 100
        return table[list(results.measures)].rename_axis(columns=None).reset_index()


def merge_means(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Join tables of `Experimenter.means`, to one row for each data set, noise rate and method.

    Scorers named "variant: measure" judge variants of one fit. Each variant becomes a method.
    """
    means = pd.concat(parts, ignore_index=True)
    variants = []
    for name in list(means.filter(like=": ")):
        method, measure = name.split(": ")
        scores = {measure: means.pop(name)}
        variants.append(means[["dataset", "noise"]].assign(method=method, **scores))
    return pd.concat([means, *variants]).groupby(KEYS, sort=False).first().reset_index()


def under(column: str, parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Put tables under each other, with their names in a first column."""
    return pd.concat(parts, names=[column]).reset_index(column).reset_index(drop=True)


_REPRODUCE = """

Parameters
----------
suite : {"starter", "full"}, default="starter"
    The data sets that come with nbcore, or all of the study's, downloaded on first use.
n_jobs, progress, results_dir
    As in :func:`nbcore.run_study`.

Returns
-------
Reproduction
"""


def with_run_options(study: Callable[[Experimenter, str], _Result]) -> Callable[..., _Result]:
    """Make a study's public ``reproduce`` from a function of an Experimenter and a suite."""

    def reproduce(
        suite: str = "starter",
        *,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
        results_dir: str | os.PathLike[str] | None = None,
    ) -> _Result:
        run = Experimenter(n_jobs=n_jobs, progress=progress, results_dir=results_dir)
        result = study(run, suite)
        return replace(result, failures=run.failures)

    reproduce.__module__, reproduce.__qualname__ = study.__module__, study.__qualname__
    reproduce.__doc__ = inspect.cleandoc(study.__doc__ or "") + _REPRODUCE
    return reproduce


def run_all(
    function: Callable[..., Any],
    jobs: Iterable[Any],
    *,
    n_jobs: int | None,
    progress: bool | str,
    total: int | None = None,
    lost: Any = None,
) -> list[Any]:
    """Call a function on each tuple of arguments; ``lost`` stands in for a dead worker's result.

    Jobs are taken only a little ahead of the workers, so a generator need not hold all their data
    at once. Give its length as ``total``.
    """
    results = [lost] * (total or length_hint(jobs))
    waiting = enumerate(jobs)
    queue = deque(islice(waiting, 2 * effective_n_jobs(n_jobs) - 1))
    with progress_bar(len(results), progress, unit="run") as bar:
        for (i, _), result in run_jobs(partial(_call, function), queue, n_jobs):
            if not isinstance(result, Lost):
                results[i] = result
            elif lost is None:
                raise ChildProcessError(f"a run failed: {result.reason}")
            queue.extend(islice(waiting, 1))
            bar.update()
    return results


def _call(function: Callable[..., Any], job: tuple[int, Any]) -> Any:
    return function(*job[1])


# Scorers of how well a model knows its wrong training labels


def noise_rate(model: Any, X: Any, y: Any) -> float:
    """Return the model's estimate of the share of wrong labels."""
    return model.noise_rate_


def detection_auc(model: Any, X: Any, y: Any, wrong: NDArray) -> float:
    """Return the chance that a wrong label looks more suspect to the model than a right one."""
    return auc(wrong, model.label_error_proba_)


def auc(wrong: NDArray, suspicion: NDArray) -> float:
    """Return the area under the ROC curve, by Mann and Whitney's ranks."""
    n = wrong.sum()
    return (rankdata(suspicion)[wrong].mean() - (n + 1) / 2) / (len(wrong) - n)


def detection_f1(model: Any, X: Any, y: Any, wrong: NDArray) -> float:
    """Return the F1 score of the labels that the model finds more likely wrong than right."""
    return f1(wrong, model.label_error_proba_ > 0.5)


def true_rate(model: Any, X: Any, y: Any, wrong: NDArray) -> float:
    """Return the share of the training labels that were wrong."""
    return wrong.mean()


def f1(wrong: NDArray, flagged: NDArray) -> float:
    """Return the harmonic mean of precision and recall."""
    return 2 * (wrong & flagged).sum() / (wrong.sum() + flagged.sum())
