"""What all methods share on a data set: its labels as codes, folds, noisy labels and seeds."""

import copy
import hashlib
import inspect
import random
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import PredefinedSplit

from .._encoding import Features, encode_labels, holds_lists, take_rows
from .._support.prose import count
from ..datasets import Dataset
from ..datasets._identifiers import without_named_identifiers
from ..folds import Splits, WekaStratifiedKFold, group_codes, is_named, splits_a_group
from ..text._columns import repeat_groups, text_columns, with_text


@dataclass(frozen=True, eq=False)
class CodedDataset:
    """The rows of one data set. Labels are positions in ``classes``, or -1 if missing."""

    name: str
    X: Features
    classes: NDArray
    labels: NDArray  # the true ones, for testing
    given: NDArray | None  # those for training, if they are others
    groups: NDArray | None
    identity: str  # from the study's seed and the labels, so that renaming a file changes nothing
    has_text: bool

    @classmethod
    def of(cls, dataset: Dataset, *, declared: bool, seed: int) -> Self:
        """Check a data set. With ``declared``, the categories of y that no row has are classes."""
        data = dataset.checked()
        classes, labels = encode_labels(data.y, data.y.cat.categories)
        if len(observed := classes[np.unique(labels[labels >= 0])]) < 2:
            raise ValueError(f"a study needs two classes or more; y has {observed.tolist()}")
        if not declared:
            columns = [data.y] if data.noisy_y is None else [data.y, data.noisy_y]
            classes = classes[np.isin(np.arange(len(classes)), [c.cat.codes for c in columns])]
            labels = encode_labels(data.y, classes)[1]
        given, groups = data.noisy_y, data.groups
        if given is not None:
            given = encode_labels(given, classes)[1]
        if groups is not None:
            groups = group_codes(groups, len(labels), needed=labels >= 0)
        pattern = pd.factorize(labels)[0].astype("<i8")
        identity = f"{seed} {hashlib.sha256(pattern.tobytes()).hexdigest()}"
        texts = text_columns(data.X)  # settled once, so that no fold decides otherwise
        X = with_text(data.X, texts) if texts else data.X
        return cls(data.name, X, classes, labels, given, groups, identity, bool(texts))

    def contents(self) -> list[Any]:
        """Return what the rows say, whether their words are typed as text or as categories."""
        columns = (c.map(str) if holds_lists(c) else c for _, c in pd.DataFrame(self.X).items())
        said = [
            c.to_numpy(float, na_value=np.nan) if c.dtype.kind in "iuf" else c.factorize()[0]
            for c in columns
        ]
        return [said, self.given, self.groups]

    def seed(self, purpose: str, rate: float, fold: int) -> int:
        """Derive a seed that does not depend on where or when the fold is run."""
        text = f"{self.identity} {purpose} {rate!r} {fold}"
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big") >> 1


class Fold(NamedTuple):
    """One split, numbered through all repeats."""

    number: int
    train: NDArray
    test: NDArray


def seeded_folds(folds: int, repeats: int, seed: int) -> WekaStratifiedKFold:
    """Return Weka's own folds for seed 0. No two seeds share a repeat."""
    return WekaStratifiedKFold(folds, n_repeats=repeats, random_state=(1 + seed * repeats) % 2**31)


def with_duplicates_grouped(data: CodedDataset, n_folds: int) -> CodedDataset:
    """Keep in one fold, outer and inner, the duplicates that would bias a score."""
    X = without_named_identifiers(data.X)
    if (groups := repeat_groups(X, data.labels, data.groups, at_least=n_folds)) is None:
        return data
    warnings.warn(
        f"{data.name}: duplicate rows would bias the scores, so each stays in one fold with its "
        "copies; to part them, name a splitter as cv, such as WekaStratifiedKFold(n_repeats=10)",
        stacklevel=4,
    )
    return replace(data, groups=groups)


def as_splitter(cv: Any, seed: int) -> Any:
    """Return a splitter that always gives the same folds, or a list of (train, test) rows."""
    if not is_named(cv):
        return seeded_folds(10, 10, seed) if cv is None else seeded_folds(int(cv), 1, seed)
    if isinstance(cv, PredefinedSplit):  # a list in all but name
        return list(cv.split())
    if not hasattr(cv, "get_n_splits"):
        if isinstance(cv, str) or not np.iterable(cv):
            raise ValueError(f"cv must be a number of folds, a splitter or splits; got {cv!r}")
        return list(cv)
    if getattr(cv, "random_state", 0) is None:
        cv = copy.copy(cv)
        cv.random_state = seed
    return cv


def draw_folds(data: CodedDataset, cv: Any) -> list[Fold]:
    """Split the rows that have a class. One without a given label is tested, but trains nothing."""
    splits = _listed(data, cv) if isinstance(cv, list) else _drawn(data, cv)
    if data.groups is not None and splits_a_group(splits, data.groups):
        raise ValueError(
            "cv puts rows of one group in both training and test; pass a number of folds, or a "
            "group splitter such as GroupKFold"
        )
    if data.given is not None:
        splits = [(train[data.given[train] >= 0], test) for train, test in splits]
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise ValueError("every fold needs training rows and test rows that have a class")
    small = np.min_scalar_type(len(data.labels))  # a study holds all its folds at once
    return [Fold(i, a.astype(small), b.astype(np.int32)) for i, (a, b) in enumerate(splits)]


def check_auc(data: CodedDataset, folds: list[Fold], scorers: Iterable[Any]) -> None:
    """Refuse to score by AUC where a test fold has only one class."""
    if not any(isinstance(scorer, str) and scorer.startswith("roc_auc") for scorer in scorers):
        return
    if lacking := sum(np.ptp(data.labels[fold.test]) == 0 for fold in folds):
        units = np.arange(len(data.labels)) if data.groups is None else data.groups
        sizes = pd.Series(units).groupby(data.labels).nunique().drop(-1, errors="ignore")
        size = count(sizes.min(), "row" if data.groups is None else "group")
        raise ValueError(
            f"AUC needs two classes in every test fold, but class "
            f"{str(data.classes[sizes.idxmin()])!r} has {size}, and {lacking} of {len(folds)} "
            "folds have one class; use fewer folds (--folds), or choose another score"
        )


def _drawn(data: CodedDataset, cv: Any) -> Splits:
    labelled = np.flatnonzero(data.labels >= 0)
    if isinstance(cv, WekaStratifiedKFold):  # rows without a class take part in Weka's shuffling
        return list(cv.split(data.X, np.where(data.labels < 0, np.nan, data.labels), data.groups))
    X, y = take_rows(data.X, labelled), data.classes[data.labels[labelled]]
    groups = [] if data.groups is None else [data.groups[labelled]]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        return [(labelled[a], labelled[b]) for a, b in copy.deepcopy(cv).split(X, y, *groups)]


def _listed(data: CodedDataset, cv: list[Any]) -> Splits:
    rows, unused = np.arange(len(data.labels)), data.labels >= 0
    try:
        pairs = [(rows[train], rows[test]) for train, test in cv]
    except IndexError as error:
        raise ValueError(f"the splits in cv do not fit its {len(rows)} rows: {error}") from None
    splits = [(a[data.labels[a] >= 0], b[data.labels[b] >= 0]) for a, b in pairs]
    for train, test in splits:
        unused[train] = unused[test] = False
    doubts = {
        "a split in cv has rows in both training and test; the scores will be optimistic": (
            splits_a_group(splits, rows)
        ),
        f"{unused.sum()} of {len(rows)} rows are in no split of cv; was it made for other rows?": (
            splits and unused.any()
        ),
    }
    for doubt in filter(doubts.get, doubts):
        warnings.warn(f"{data.name}: {doubt}", stacklevel=5)
    return splits


def names_argument(function: Callable[..., Any], name: str) -> bool:
    """Tell whether a noise model or a scorer asks for something by its signature."""
    try:
        return name in inspect.signature(function).parameters
    except ValueError:  # compiled code may have none
        return False


# Threads share those generators, and the warning filters too. So within a process they take turns.
ONE_AT_A_TIME = threading.RLock()
_seeded = ContextVar("seeded", default=False)
inside_a_fit = _seeded.get


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Seed the global generators for a while."""
    with ONE_AT_A_TIME:
        python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        token = _seeded.set(True)
        try:
            yield
        finally:
            _seeded.reset(token)
            random.setstate(python)
            np.random.set_state(numpy)  # noqa: NPY002
