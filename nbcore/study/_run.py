"""``run_study``: check the request, share out the work and gather the scores."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import FitFailedWarning

from .._checks import check_choice, check_integer
from .._support.estimators import out_of_reach, written_here
from .._support.output import check_folder
from .._support.workers import Lost, progress_bar, run_jobs
from ..datasets._prepare import as_datasets
from ..folds import is_named
from ..noise import add_label_noise
from ..robust._noise_models import as_noise_model
from ._fingerprint import Digests
from ._folds import (
    CodedDataset,
    Fold,
    as_splitter,
    check_auc,
    draw_folds,
    inside_a_fit,
    names_argument,
    with_duplicates_grouped,
)
from ._grid import ScoreGrid
from ._noise import corrupts_features, training_sets
from ._results import FAILURE_COLUMNS, StudyResults, joined_choices, joined_predictions
from ._scoring import check_scoring
from ._shared_counts import Training
from ._store import Store
from ._surroundings import ModuleValues, Reads
from ._tasks import Request, Task, check_methods, check_rates

MAX_KEPT_CELLS = 250_000_000  # of predictions: 2 GB


def run_study(
    methods: Mapping[str, Any],
    datasets: Any,
    *,
    noise: float | Iterable[float] = (0.0,),
    cv: Any = None,
    noise_model: Callable[..., Any] | str = add_label_noise,
    scoring: Any = "accuracy",
    random_state: int = 0,
    classes: str = "observed",
    n_jobs: int | None = None,
    results_dir: str | os.PathLike[str] | None = None,
    progress: bool | str = "auto",
    keep_predictions: bool | str = False,
) -> StudyResults:
    """Cross-validate classifiers on data sets, with noise in the training labels.

    All methods see the same folds and the same noise, and the test rows stay clean. The
    scores do not depend on ``n_jobs``, on the order of the work or on the other methods.

    Parameters
    ----------
    methods : dict
        Names and scikit-learn classifiers. Each is cloned for every fold, and a ``random_state``
        left at None is given a seed.
    datasets : Dataset, (X, y), or a list or dict of them
        The data. Rows without a class are left out. A Dataset's ``groups`` are never split, in
        inner folds either, and with ``noisy_y`` methods learn from those labels.
    noise : float or list of float, default=(0.0,)
        The fractions of training labels, or of each feature's training values, to change.
    cv : splitter, int or list of (train, test), optional
        The folds; by default ten runs of ten stratified folds. An int is that many folds, once.
        Both are Weka's at ``random_state=0``, unless they must keep groups whole, or duplicates
        that would bias the scores. A splitter is obeyed, and may part duplicates.
    noise_model : callable or str, default=add_label_noise
        Called as ``noise_model(y, rate, classes=..., random_state=...)`` for each rate above 0,
        with a seed derived from ``random_state``, the data set's labels, the rate and the fold. If
        its signature names ``X``, it gets the training rows too, and may return ``(X, y)``. One
        whose first argument is ``X`` is called as :func:`add_attribute_noise` is. Or "uniform",
        "pair", "borderline", "instance", "attribute", or the path of a transition matrix.
    scoring : str, scorer, or a list or dict of them, default="accuracy"
        Any scikit-learn scorers, or the measures of sets: "u65", "u80", "coverage",
        "worst_class_coverage", "determinacy" and "neg_size". They share one fit a fold. With more
        than two classes, ``"roc_auc"`` is the mean of one class against the rest.
    random_state : int, default=0
        The seed from which all others are derived.
    classes : {"observed", "declared"}, default="observed"
        Whether the noise and nbcore's classifiers also know the categories of ``y`` that no row
        has.
    n_jobs : int, optional
        The number of workers; -1 for one a core.
    results_dir : path, optional
        A folder in which to store finished work, and from which to resume.
    progress : bool or "auto", default="auto"
        Whether to show a bar; "auto" does in terminals and live notebooks.
    keep_predictions : bool or "first repeat", default=False
        Whether to fill ``predictions``. "first repeat" keeps that repeat's where they cost no
        further fit: it passes over stored scores that have none.

    Returns
    -------
    StudyResults

    Warns
    -----
    FitFailedWarning
        For each method that failed on a data set, or whose worker died. It scores NaN there and is
        listed in ``failures``; all other results are kept.

    Examples
    --------
    >>> from nbcore import ImpreciseMEstimateNB, MixedNB, load_dataset
    >>> methods = {"ImNB": ImpreciseMEstimateNB(), "MixedNB": MixedNB()}
    >>> results = run_study(methods, [load_dataset("iris")], noise=[0, 0.3])
    >>> results.table(noise=0).round(4)
    method     ImNB  MixedNB
    dataset
    iris     0.9333   0.9553
    """
    methods, rates, model = check_methods(methods), check_rates(noise), as_noise_model(noise_model)
    scorers = check_scoring(scoring)
    check_integer("random_state", random_state, minimum=0)
    check_choice("classes", classes, ("observed", "declared"))
    if keep_predictions not in (True, False, "first repeat"):
        raise ValueError(
            f"keep_predictions must be True, False or 'first repeat'; got {keep_predictions!r}"
        )
    values, stored = ModuleValues([methods, model, scorers]), results_dir is not None
    request = Request(methods, rates, model, scorers, classes == "declared", values, stored)
    grids = _plan(request, datasets, cv, random_state, keep_predictions)
    keep_all = keep_predictions not in (False, "first repeat")
    _check_room(grids, must=keep_all)
    for name, method in methods.items() if request.declared else ():
        if out_of_reach(method, grids[0].data.classes):
            warnings.warn(
                f"{name}: the declared classes reach pipelines and searches, but not the inside "
                "of this estimator, which may recode them; give its classifier classes=",
                stacklevel=2,
            )

    if results_dir is not None:
        store, digests = Store(results_dir), Digests.of(request)
        for place, grid in enumerate(grids):
            grid.resume(store, digests, place, refit_to_keep=keep_all)
        if any(grid.to_do.any() for grid in grids):  # a finished store may be read-only
            check_folder(store.folder)
    n_jobs = 1 if inside_a_fit() else n_jobs  # other threads would wait for ever for their turn
    if any(rates) and names_argument(model, "X") and not corrupts_features(model):
        _draw_noise(grids, n_jobs)
    _compute(grids, n_jobs, progress)
    for grid in grids:  # make room for the table of scores
        grid.folds.clear()

    failures = [failure for grid in grids for failure in grid.failures()]
    for name, method, message in failures:
        warnings.warn(f"{method} failed on {name}: {message}", FitFailedWarning, stacklevel=2)
    return StudyResults(
        pd.concat([grid.tidy() for grid in grids], ignore_index=True),
        pd.DataFrame(failures, columns=FAILURE_COLUMNS),
        joined_predictions([block for grid in grids for block in grid.predicted()]),
        joined_choices([fit for grid in grids for fit in grid.chosen()]),
        list(scorers),
    )


def _plan(request: Request, datasets: Any, cv: Any, seed: int, keep: Any) -> list[ScoreGrid]:
    """Check every data set and draw its folds, so that no fault shows after hours of work."""
    named, cv = is_named(cv), as_splitter(cv, seed)
    grids: list[ScoreGrid] = []
    for dataset in as_datasets(datasets):
        try:
            data = CodedDataset.of(dataset, declared=request.declared, seed=seed)
            if isinstance(cv, list) and grids and len(data.X) != len(grids[0].data.X):
                raise ValueError("one list of splits cannot fit data sets of different sizes")
            data = data if named else with_duplicates_grouped(data, cv.n_splits)
            folds = draw_folds(data, cv)
            check_auc(data, folds, request.scorers.values())
        except ValueError as error:
            raise ValueError(f"{dataset.name}: {error}") from None
        grids.append(ScoreGrid(data, folds, getattr(cv, "n_repeats", 1), request, keep))
    return grids


def _check_room(grids: list[ScoreGrid], *, must: bool) -> None:
    """Refuse predictions that would fill the memory or, unless they are a must, go without."""
    cells = sum(
        len(fold.test) * len(grid.rates) * len(grid.names) * (8 + len(grid.data.classes))
        for grid in grids
        for fold in grid.folds[: grid.keep]
    )
    if cells > MAX_KEPT_CELLS:
        problem = f"the predictions would take {cells:,} cells, and the limit is {MAX_KEPT_CELLS:,}"
        if must:
            raise ValueError(
                f"keep_predictions: {problem}; ask for fewer repeats, rates or methods"
            )
        warnings.warn(f"{problem}, so none are kept", stacklevel=3)
        for grid in grids:
            grid.keep = 0


def _draw_noise(grids: list[ScoreGrid], n_jobs: int | None) -> None:
    """Draw noise that looks at the rows once a fold, rather than for each rate and method."""
    by_name = {grid.data.name: grid for grid in grids}
    jobs = deque(
        (grid.data, grid.folds[grid.blocks[b]], replace(grid.request, methods={}))
        for grid in grids
        for b in np.flatnonzero(grid.to_do.any(axis=(0, 1)))
    )
    for (data, *_), result in run_jobs(_noise_of_a_block, jobs, n_jobs):
        if isinstance(result, Lost):
            raise ChildProcessError(f"{data.name}: the noise model failed: {result.reason}")
        grid, (drawn, reads) = by_name[data.name], result
        grid.noisy |= drawn
        grid.note_reads(grid.names, reads)


def _noise_of_a_block(
    job: tuple[CodedDataset, list[Fold], Request],
) -> tuple[dict[int, list], Reads]:
    data, folds, request = job
    drawn, small = {}, np.min_scalar_type(len(data.classes))
    with request.surroundings() as reads:
        for fold in folds:
            versions = training_sets(data, fold, request.rates, request.noise_model)
            if any(version.X is not None for version in versions):
                break  # noisy features are too large to keep; each task draws the same ones again
            drawn[fold.number] = [Training(version.labels.astype(small)) for version in versions]
    return drawn, reads


def _compute(grids: list[ScoreGrid], n_jobs: int | None, progress: bool | str) -> None:
    """Compute all that is left to do."""
    by_name = {grid.data.name: grid for grid in grids}
    # The largest data sets go first, so that no worker is left alone with one at the end.
    queue = deque(task for grid in sorted(grids, key=lambda g: -g.cells) for task in grid.tasks())
    warned: dict[tuple[str, type[Warning]], str] = {}
    with progress_bar(sum(task.size for task in queue), progress, unit="fit") as bar:
        for task, result in run_jobs(Task.run, queue, n_jobs):
            if isinstance(result, Lost):
                methods = task.request.methods
                if len(methods) > 1 and not all(map(written_here, methods.values())):
                    queue.extendleft(task.only([name]) for name in methods)  # find the culprit
                    continue
                reason, result = result.reason, task.blank()
                result.errors = dict.fromkeys(methods, reason)
                _give_up(task, queue)
            by_name[task.data.name].record(task, result)
            warned |= result.warnings
            bar.update(task.size)
    for (names, category), message in warned.items():
        warnings.warn(f"{names}: {message}", category, stacklevel=3)


def _give_up(lost: Task, queue: deque[Task]) -> None:
    """Spare further workers the methods that have just cost one on this data set."""
    for _ in range(len(queue)):
        task = queue.popleft()
        left = [name for name in task.request.methods if name not in lost.request.methods]
        if task.data is not lost.data:
            queue.append(task)
        elif left:
            queue.append(task.only(left))
