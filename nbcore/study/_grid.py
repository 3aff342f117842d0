"""One data set's grid of rates, methods and folds: what is stored, left to do, and done."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._support.code import fingerprint
from .._support.estimators import walk
from ._fingerprint import SOURCES, Digests, or_unique
from ._folds import CodedDataset, Fold
from ._shared_counts import Training, shares_counts
from ._store import Store
from ._surroundings import Reads
from ._tasks import Request, Task, TaskResult

_BLOCK = 10  # folds that are stored together
_TASK_CELLS = 2**24  # rows x columns x classes x blocks: a second or two of shared counting

Block = tuple[int, int, int]  # the places of a rate, a method and a block of folds


class ScoreGrid:
    """The scores of one data set by rate, method, fold and measure; NaN until they are known."""

    def __init__(
        self, data: CodedDataset, folds: list[Fold], n_repeats: int, request: Request, keep: Any
    ) -> None:
        self.data, self.folds, self.request = data, folds, request
        self.names, self.rates = list(request.methods), request.rates
        self.folds_a_repeat = max(1, len(folds) // n_repeats)
        self.keep = self.folds_a_repeat if keep == "first repeat" else len(folds) * keep
        self.blocks = [slice(i, i + _BLOCK) for i in range(0, len(folds), _BLOCK)]
        self.cells = data.X.size * len(data.classes)

        shape = len(self.rates), len(self.names)
        self.to_do = np.ones((*shape, len(self.blocks)), dtype=bool)
        self.noisy: dict[int, list[Training]] = {}  # by fold and rate, if drawn beforehand
        self.scores = np.full((*shape, len(folds), len(request.scorers)), np.nan)
        self.errors: dict[str, list[tuple[int, float, str]]] = defaultdict(list)
        self.choices: dict[Block, list[dict[str, Any] | None]] = {}
        self.predictions: dict[Block, pd.DataFrame] = {}
        self.store: Store | None = None

    def resume(self, store: Store, digests: Digests, place: int, *, refit_to_keep: bool) -> None:
        """Fill in what an earlier run has stored, and store what is computed from now on."""
        data, self.store, self.digests, self.place = self.data, store, digests, place
        more = [] if data.given is None and data.groups is None else [data.given, data.groups]
        self.data_digest = or_unique(
            "a data set", [data.X, data.labels.astype(np.int64), data.classes, *more]
        )
        self.contents = fingerprint(data.contents())
        self.fold_digests = [
            fingerprint([(f.number, f.train.astype(np.int32), f.test) for f in self.folds[b]])
            for b in self.blocks
        ]
        for r, m, b in np.ndindex(self.to_do.shape):
            paths = [store.current_path(inputs) for inputs in self._inputs((r, m, b))]
            for i, record in enumerate(map(store.read, paths)):
                if record is not None:
                    self.scores[r, m, self.blocks[b], i] = record["scores"]
                    if "choices" in record:
                        self.choices[r, m, b] = record["choices"]
            kept = self.folds[self.blocks[b]][: max(0, self.keep - b * _BLOCK)]
            size = sum(len(fold.test) for fold in kept)
            for found in map(store.read_predictions, paths if kept else []):
                if found is not None and len(found) >= size:
                    self.predictions[r, m, b] = found[:size].assign(**self._numbers(kept))
            unkept = refit_to_keep and (r, m, b) not in self.predictions
            self.to_do[r, m, b] = unkept or np.isnan(self.scores[r, m, self.blocks[b]]).any()

    def tasks(self) -> Iterator[Task]:
        """Divide what is left to do into tasks."""
        shared = np.array([self._shares(method) for method in self.request.methods.values()])
        for r, m, b in np.argwhere(self.to_do & ~shared[:, None]):
            yield self._task([r], [m], [b], shared=False)

        # Rates and blocks that lack the same methods go together.
        groups = defaultdict(list)
        for b in range(len(self.blocks)):
            rates = defaultdict(list)
            for r, lacking in enumerate(self.to_do[:, :, b] & shared):
                if lacking.any():
                    rates[tuple(np.flatnonzero(lacking))].append(r)
            for methods, same in rates.items():
                groups[tuple(same), methods].append(b)
        step = max(1, _TASK_CELLS // self.cells)
        for (same_rates, methods), blocks in groups.items():
            for i in range(0, len(blocks), step):
                yield self._task(same_rates, methods, blocks[i : i + step], shared=True)

    def _shares(self, method: Any) -> bool:
        if not (self.request.by_name and shares_counts(method)):
            return False
        types = method.categorical_features
        return method.classes is None and isinstance(types, str) and types == "from_dtype"

    def _task(self, rates: Any, methods: Any, blocks: Any, *, shared: bool) -> Task:
        request = replace(self.request, rates=[self.rates[r] for r in rates])
        folds = [fold for b in blocks for fold in self.folds[self.blocks[b]]]
        drawn = [fold.number for fold in folds if fold.number in self.noisy]
        noisy = {number: [self.noisy[number][r] for r in rates] for number in drawn}
        task = Task(self.data, request, folds, noisy, self.keep, shared)
        return task.only([self.names[m] for m in methods])

    def record(self, task: Task, result: TaskResult) -> None:
        """Enter what a task has found; store each measure of a block that has no failed fold."""
        rates = [self.rates.index(rate) for rate in task.request.rates]
        methods = [self.names.index(name) for name in task.request.methods]
        folds = [fold.number for fold in task.folds]
        places = np.ix_(rates, methods, folds)
        new = np.isnan(self.scores[places])
        self.scores[places] = np.where(new, result.scores, self.scores[places])
        for name, error in result.errors.items():
            self.errors[name].append((folds[0], task.request.rates[0], error))
        self.note_reads(task.request.methods, result.reads)
        if not (self.store or result.choices or result.predictions):
            return
        for (i, r), (j, m) in product(enumerate(rates), enumerate(methods)):
            for first in range(0, len(folds), _BLOCK):
                block = r, m, folds[first] // _BLOCK
                fits = [(i, j, f) for f in range(first, min(first + _BLOCK, len(folds)))]
                if any(fit in result.choices for fit in fits):
                    self.choices[block] = [result.choices.get(fit) for fit in fits]
                if kept := [fit for fit in fits if fit in result.predictions]:
                    answers = [result.predictions[fit] for fit in kept]
                    tested = [task.folds[f] for *_, f in kept]
                    self.predictions[block] = self._tabulate(tested, answers)
                if self.store:
                    self._write(self.store, block, new[i, j, first])

    def note_reads(self, names: Iterable[str], reads: Reads) -> None:
        """Make files and environment variables inputs of all that these methods store from now."""
        for name in names if reads else ():
            self._reads(name).update(reads)

    def _reads(self, name: str) -> Reads:
        # Code may read a file once and keep it, for all fits of all variants of a method.
        assert self.store is not None
        return self.store.reads[tuple(map(type, walk(self.request.methods[name])))]

    def _tabulate(self, folds: list[Fold], answers: list[tuple[NDArray, NDArray]]) -> pd.DataFrame:
        rows, classes = np.concatenate([fold.test for fold in folds]), self.data.classes
        winners, proba = map(np.concatenate, zip(*answers, strict=True))
        table = pd.DataFrame(self._numbers(folds)).assign(
            row=rows,
            true=classes[self.data.labels[rows]],
            predicted=pd.Series(classes[winners]).where(winners >= 0),
        )
        return table.join(pd.DataFrame(proba, columns=[f"proba_{label}" for label in classes]))

    def _numbers(self, folds: list[Fold]) -> dict[str, NDArray]:
        numbers = np.repeat([fold.number for fold in folds], [len(fold.test) for fold in folds])
        return {"repeat": numbers // self.folds_a_repeat, "fold": numbers % self.folds_a_repeat}

    def _write(self, store: Store, block: Block, new: NDArray) -> None:
        r, m, b = block
        numbers = [fold.number for fold in self.folds[self.blocks[b]]]
        repeat, fold = np.divmod(numbers, self.folds_a_repeat)
        about: dict[str, Any] = {"dataset": self.data.name, "method": self.names[m]}
        about |= {"noise": self.rates[r], "repeat": repeat.tolist(), "fold": fold.tolist()}
        about |= {"contents": self.contents, "classifier": self.digests.classifiers[m]}
        about |= {"choices": self.choices[block]} if block in self.choices else {}
        scores, inputs = self.scores[r, m, self.blocks[b]].T, self._inputs(block)
        if reads := self._reads(self.names[m]):
            inputs = [store.with_reads(one, reads) for one in inputs]
        complete = np.flatnonzero(~np.isnan(scores).any(axis=1)).tolist()
        if complete and block in self.predictions:  # first, so that no kill leaves scores alone
            store.write_predictions(store.path(inputs[complete[0]]), self.predictions[block])
        for i in filter(new.__getitem__, complete):
            about |= {"measure": list(self.request.scorers)[i], "order": [self.place, m, i]}
            store.write(inputs[i], scores[i].tolist(), about)

    def _inputs(self, block: Block) -> list[dict[str, Any]]:
        """Return, for each measure, all that a block's scores depend on."""
        r, m, b = block
        inputs = {
            "data": self.data_digest,
            "estimator": self.digests.methods[m],
            "folds": self.fold_digests[b],
            "nbcore": SOURCES,
            "noise": self.rates[r],
            "noise_model": self.digests.noise_model,
            "seed": self.data.identity,
        }
        return [inputs | {"scoring": digest} for digest in self.digests.scorers]

    def tidy(self) -> pd.DataFrame:
        """Return one row a score."""
        r, m, f, i = np.indices(self.scores.shape).reshape(4, -1)
        measures = pd.Index(list(self.request.scorers))
        return pd.DataFrame(
            {
                "dataset": pd.Index([self.data.name]).repeat(len(f)),
                "noise": np.take(self.rates, r),
                "method": pd.Index(self.names).take(m),
                "repeat": f // self.folds_a_repeat,
                "fold": f % self.folds_a_repeat,
                **({"measure": measures.take(i)} if len(measures) > 1 else {}),
                "score": self.scores.ravel(),
            }
        )

    def failures(self) -> list[tuple[str, str, str]]:
        """Return each failing method's error on the earliest fold."""
        failed = [name for name in self.names if name in self.errors]
        return [(self.data.name, name, min(self.errors[name])[-1]) for name in failed]

    def chosen(self) -> Iterator[tuple[tuple, dict[str, Any]]]:
        """Yield each tuned fit with its parameters."""
        for (r, m, b), choices in sorted(self.choices.items()):
            for number, choice in enumerate(choices, b * _BLOCK):
                if choice is not None:
                    where = divmod(number, self.folds_a_repeat)
                    yield (self.data.name, self.rates[r], self.names[m], *where), choice

    def predicted(self) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
        """Yield each block of predictions with what it belongs to."""
        for r, m, b in sorted(self.predictions):
            about = {"dataset": self.data.name, "noise": self.rates[r], "method": self.names[m]}
            yield about, self.predictions[r, m, b]
