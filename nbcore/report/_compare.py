"""``compare``: the noise sweep on a user's data, and the checks that come before it."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from .._checks import check_choice, check_integer
from .._support.estimators import by_contents, needs_numbers, users_own, written_here
from .._support.prose import count
from ..baselines import C45Classifier, KNNClassifier
from ..baselines._one_dependence import AODE, HiddenNB, TreeAugmentedNB
from ..datasets import Dataset
from ..datasets._prepare import prepare
from ..folds import WekaStratifiedKFold
from ..naive_bayes import ClassicalNB, ImpreciseMEstimateNB, LaplaceNB, MEstimateNB, MixedNB
from ..robust._filters import FilteredClassifier
from ..robust._nb import RobustNB
from ..robust._noise_models import as_noise_model, matrix_label_noise
from ..robust._weighted import WeightedNB
from ..selection import PSONB
from ..study import StudyResults, run_study
from ..study._folds import CodedDataset, check_auc, draw_folds, seeded_folds
from ..study._scoring import check_scoring
from ..study._tasks import check_rates
from ..text._columns import reads_as_text
from ._analysis import measures
from ._comparison import Comparison, check_out
from ._protocol import Protocol

_DEFAULT = {
    "Classical NB": ClassicalNB,
    "Laplace NB": LaplaceNB,
    "mNB": MEstimateNB,
    "ImNB": ImpreciseMEstimateNB,
    "MixedNB": MixedNB,
    "RobustNB": RobustNB,
}
_ON_REQUEST = {
    "PSO-NB": PSONB,
    "C4.5": C45Classifier,
    "k-NN": KNNClassifier,
    **{model.__name__: model for model in (AODE, HiddenNB, TreeAugmentedNB, WeightedNB)},
    "ENN + mNB": lambda: FilteredClassifier(MEstimateNB(), "enn"),
    "EF + mNB": lambda: FilteredClassifier(MEstimateNB(), "ensemble"),
    "IPF + mNB": lambda: FilteredClassifier(MEstimateNB(), "iterative"),
}


def compare(
    data: Any,
    classifiers: Any = None,
    *,
    target: str | None = None,
    methods: Iterable[str] | None = None,
    noise: float | Iterable[float] = (0.0, 0.1, 0.2, 0.3),
    scoring: Any = "accuracy",
    folds: int = 10,
    repeats: int = 10,
    random_state: int = 0,
    encode: bool = True,
    n_jobs: int | None = None,
    results_dir: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    groups: str | Literal[False] | None = None,
    keep: str | Iterable[str] = (),
    noisy_target: str | None = None,
    noise_model: Callable[..., Any] | str | os.PathLike[str] = "uniform",
    math: bool = False,
    against: str | None = None,
) -> Comparison:
    """Compare classifiers with the papers' methods under label noise, and write a report.

    Parameters
    ----------
    data : path, DataFrame, Dataset, (X, y), or a list or dict of them
        The data sets. For reading options beyond `target`, pass what `read_dataset` returns.
    classifiers : classifier, or a list or dict of them, optional
        Your own scikit-learn classifiers or pipelines.
    target : str, optional
        The class column of the files and DataFrames; by default the last.
    methods : list of str, optional
        Which of nbcore's methods to run. By default "Classical NB", "Laplace NB", "mNB", "ImNB",
        "MixedNB" and "RobustNB". There are also "PSO-NB", "C4.5", "k-NN", "AODE", "HiddenNB",
        "TreeAugmentedNB", "WeightedNB", and mNB after a :class:`FilteredClassifier`'s three
        filters: "ENN + mNB", "EF + mNB" (ensemble) and "IPF + mNB" (iterative).
    noise : float or list of float, default=(0.0, 0.1, 0.2, 0.3)
        The fractions of training labels to change.
    scoring : str, scorer, or a list or dict of them, default="accuracy"
        Any scikit-learn scorers, such as "balanced_accuracy", "neg_log_loss" or "roc_auc", or the
        measures of sets, such as "u65". The report shows each, and advises by the first.
    folds, repeats : int, default=10
        The stratified cross-validation.
    random_state : int, default=0
        The seed of the folds, the noise and any classifier without a seed of its own.
    encode : bool, default=True
        Give classifiers that take only numbers one-hot categories, and medians for missing
        values, learnt in each training fold. False hands every classifier the table as it is.
    n_jobs : int, optional
        The number of joblib workers; -1 for one a core.
    results_dir : path, optional
        A folder in which to store finished work, and from which to resume.
    out : path, optional
        The folder for the report, as in :meth:`Comparison.write`. By default nothing is written.
    groups : str or False, optional
        A column, such as the patient, whose rows are never split between training and test. By
        default a repeated identifier, and duplicates that would bias the scores; False for none.
    keep : str or list of str, optional
        Columns that stay features, though they look like identifiers.
    noisy_target : str, optional
        A column of labels as people gave them. Methods train on it, and are tested on `target`.
    noise_model : str, path or callable, default="uniform"
        "uniform", "pair", "borderline", "instance", "attribute", the CSV file of a transition
        matrix, or a function as :func:`run_study` takes it.
    math : bool, default=False
        Typeset what stands between dollar signs in your classifiers' names.
    against : str, optional
        The method with which the findings and the tables of wins and losses compare the others.
        By default your first classifier, or without any, ImNB.

    Returns
    -------
    Comparison

    Warns
    -----
    UserWarning
        To say which columns were taken for identifiers, and which rows were kept together.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from nbcore import load_dataset
    >>> tree = {"Tree": DecisionTreeClassifier()}
    >>> comparison = compare(load_dataset("iris"), tree, methods=["ImNB"], repeats=1)
    >>> means = comparison.means()
    >>> means.loc[0.3].idxmax()
    'ImNB'
    """
    check_integer("folds", folds, minimum=2)
    check_integer("repeats", repeats, minimum=1)
    check_integer("random_state", random_state, minimum=0)
    rates, scorers = check_rates(noise), check_scoring(scoring)
    noise_model, own = as_noise_model(noise_model), users_own(classifiers)
    models, renamed = beside(own, built_in(methods))
    if not models:
        raise ValueError("there is nothing to compare: name a classifier or a method")
    if against is not None:
        check_choice("against", against, list(models))
    if math:
        from ..plots._markup import formulas

        formulas(models)  # a faulty one should fail before the work
    roles: dict[str, Any] = {"target": target, "groups": groups, "noisy_target": noisy_target}
    datasets = prepare(
        data, **roles, keep=keep, folds=folds, classifiers=own.values(), encode=encode, aloud=True
    )
    cv = seeded_folds(folds, repeats, random_state)
    if out is not None:
        check_out(out, [path for dataset in datasets for path in dataset.inputs])
    for dataset in datasets:
        check_design(dataset, cv, scorers.values())
        check_matrix(dataset, noise_model, max(rates))

    imnb = renamed.get("ImNB", "ImNB")
    protocol = Protocol(
        methods=models,
        controls=[name for name in (against, *own, imnb, *models) if name in models],
        rates=rates,
        noise_model=noise_model,
        cv=cv,
        measures=measures(scoring, scorers),
        seed=random_state,
        encode=encode,
        math=math,
        renamed=[
            f"{old} is your classifier; nbcore's runs as {new}" for old, new in renamed.items()
        ],
    )
    for warning in protocol.renamed:
        warnings.warn(warning, stacklevel=2)
    results = sweep(
        models,
        datasets,
        encode=encode,
        noise=rates,
        cv=cv,
        noise_model=noise_model,
        scoring=scorers,
        random_state=random_state,
        n_jobs=n_jobs,
        results_dir=results_dir,
        keep_predictions="first repeat",
    )
    comparison = Comparison(datasets, results, protocol)
    if out is not None:
        comparison.write(out)
    return comparison


def built_in(names: Iterable[str] | None) -> dict[str, Any]:
    """Make our own methods from their names, whatever the case and spacing."""

    def key(name: str) -> str:
        return "".join(filter(str.isalnum, str(name).casefold()))

    known = _DEFAULT | _ON_REQUEST
    spelt = {key(name): name for name in known} | {"hnb": "HiddenNB", "tan": "TreeAugmentedNB"}
    chosen = []
    for name in [names] if isinstance(names, str) else _DEFAULT if names is None else names:
        if key(name) not in spelt:
            raise ValueError(f"there is no method {name!r}; choose from {', '.join(known)}")
        chosen.append(spelt[key(name)])
    return {name: known[name]() for name in chosen}


def beside(own: dict[str, Any], ours: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Put our methods after the user's. Also return the new name of each whose own was taken."""
    models, renamed = dict(own), {}
    for name, model in ours.items():
        free = name
        while free in models:
            free = renamed[name] = f"{free} (nbcore)"
        models[free] = model
    return models, renamed


def check_design(dataset: Dataset, cv: WekaStratifiedKFold, scorers: Iterable[Any]) -> None:
    """Refuse a data set that these folds or scorers cannot serve, before any other is worked on."""
    labelled, folds = dataset.y.notna().to_numpy(), cv.n_splits
    fewer = "lower folds= (--folds)"
    if dataset.y.nunique() < 2:
        raise ValueError(f"{dataset.name}: a comparison needs at least two classes")
    size, unit = labelled.sum(), "labelled row"
    if dataset.groups is not None:
        size, unit = dataset.groups[labelled].nunique(), "group"
    if size < folds:
        raise ValueError(f"{dataset.name}: {count(size, unit)} cannot fill {folds} folds; {fewer}")
    try:
        data = CodedDataset.of(dataset, declared=False, seed=0)
        check_auc(data, draw_folds(data, cv), scorers)
    except ValueError as error:
        raise ValueError(f"{dataset.name}: {error}") from None


def check_matrix(dataset: Dataset, noise_model: Callable[..., Any], rate: float) -> None:
    """Refuse a transition matrix that does not suit the classes, or cannot reach a rate."""
    if getattr(noise_model, "func", None) is matrix_label_noise:
        try:
            noise_model(dataset.y.dropna(), rate, random_state=0)
        except ValueError as error:
            raise ValueError(f"{dataset.name}: {error}") from None


def sweep(
    models: dict[str, Any], datasets: Sequence[Dataset], *, encode: bool, **options: Any
) -> StudyResults:
    """Score all methods. The studies share folds and noise, which depend on the labels alone."""
    ours = {
        n: model for n, model in models.items() if written_here(model) and not needs_numbers(model)
    }
    others = {name: model for name, model in models.items() if name not in ours}
    studies = [(ours, [_without_level_lists(dataset) for dataset in datasets])]
    studies += by_contents(others, [*datasets]) if encode else [(others, [*datasets])]
    parts = [run_study(methods, data, **options) for methods, data in studies if methods]

    order = {
        "dataset": [dataset.name for dataset in datasets],
        "noise": parts[0].scores["noise"].unique(),
        "method": list(models),
    }

    def join(name: str) -> pd.DataFrame:
        frames = [getattr(part, name) for part in parts]
        frames = [frame for frame in frames if len(frame)] or frames[:1]
        columns = dict.fromkeys(column for frame in frames for column in frame)
        frame = pd.DataFrame({column: _stacked(frames, column) for column in columns})
        keys = [pd.Index(order[c]).get_indexer(frame[c]) for c in reversed(order) if c in frame]
        return frame.take(np.lexsort(keys)).reset_index(drop=True)

    frames = {name: join(name) for name in ("scores", "failures", "predictions", "choices")}
    return StudyResults(**frames, measures=parts[0].measures)


def _stacked(frames: list[pd.DataFrame], name: str) -> pd.Series:
    """Join one column of several frames, not all of which need have it."""
    parts = [frame.get(name, pd.Series(np.nan, frame.index)) for frame in frames]
    if any(name not in frame for frame in frames) or len({part.dtype for part in parts}) > 1:
        # A class of only some data sets takes no room in the others, and True must not become 1.
        kind = pd.SparseDtype(float) if name.startswith("proba_") else object
        parts = [part.astype(kind) for part in parts]
    return pd.concat(parts, ignore_index=True)


def _without_level_lists(dataset: Dataset) -> Dataset:
    """Make categories plain text: their lists of levels come from the test rows too."""
    X = dataset.X.copy()
    for name, column in X.select_dtypes("category").items():
        if not reads_as_text(column):  # or the study would take it for text after all
            X[name] = column.astype(object).map(str, na_action="ignore").astype(object)
    return replace(dataset, X=X)
