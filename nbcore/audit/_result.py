"""``Audit``: what the model and the checks say together."""

import copy
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._checks import check_integer
from ..robust._stack import MetaLearner, RobustStack
from ._judge import Judge
from ._review import Review
from ._sample import BATCH, Measurement, Plan
from ._summary import summary


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """The result of :func:`audit_labels`. Its tables are on the data's index."""

    _review: Review
    _judge: Judge
    _plan: Plan
    _classes: NDArray  # those that some row is labelled with
    _stack: RobustStack | None  # as it was fitted, without the checks

    @property
    def name(self) -> str:
        """The data's name."""
        return self._review.data.name

    @property
    def measured(self) -> bool:
        """Whether enough of the random sample has been checked to give a range."""
        return self._measurement is not None

    @property
    def rate(self) -> float:
        """The share of the given labels that is wrong, those that checks have found included.

        Until it is measured this is the model's guess, or NaN if the features cannot judge or the
        labels are a consensus.
        """
        if self._measurement is not None:
            return self._measurement.wrong / len(self.rows)
        can_guess = self.informative and not self._review.is_consensus
        return float(self.rows["probability"].mean()) if can_guess else np.nan

    @property
    def interval(self) -> tuple[float, float]:
        """The rate's 95% range; (0, 1) until it is measured."""
        if self._measurement is None:
            return 0.0, 1.0
        return self._measurement.low / len(self.rows), self._measurement.high / len(self.rows)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Every labelled row: ``given``, ``suggested`` and the ``probability`` of a wrong label.

        The suggestion is another class only where that is over a half. A checked row has 0 or 1.
        """
        labels, others = self._judge.labels, self._posterior.copy()
        others[np.arange(len(labels)), labels] = 0
        wrong = np.where(self._checked, self._found, others.sum(axis=1).clip(max=1))
        suggested = self._classes[np.where(wrong > 0.5, others.argmax(axis=1), labels)]
        given = self._review.data.given[self._review.labelled]
        true = given.cat.categories.to_numpy()[self._review.true[self._review.labelled]]
        suggested = np.where(self._checked, true, suggested)
        columns = {"given": self._classes[labels], "suggested": suggested, "probability": wrong}
        return pd.DataFrame(columns, given.index)

    @property
    def suspects(self) -> pd.DataFrame:
        """The unchecked rows whose label the model doubts, the most suspect first."""
        ranked = self.rows[~self._checked].sort_values(
            "probability", ascending=False, kind="stable"
        )
        return ranked[ranked["probability"] > 0.5]

    @property
    def disagreements(self) -> pd.DataFrame:
        """The rows that have a duplicate with another label; ``duplicates`` numbers each set."""
        numbers = self._disagreeing
        order = np.argsort(numbers, kind="stable")[np.count_nonzero(numbers == 0) :]
        return self.rows.assign(duplicates=numbers).iloc[order]

    @property
    def checked(self) -> pd.Series:
        """The true labels of the rows that have been checked."""
        return self.corrected()[self._review.true >= 0]

    @property
    def informative(self) -> bool:
        """Whether the features predict the labels better than chance."""
        return self._judge.informative

    @property
    def hard_classes(self) -> dict[Any, list[Any]]:
        """The classes that the features cannot tell from others, each with up to three of those."""
        names = self._classes.tolist()
        return {names[c]: self._classes[more].tolist() for c, more in self._judge.overlaps.items()}

    @property
    def transition(self) -> pd.DataFrame:
        """The model's chance that a row of each true class (rows) is given each label (columns)."""
        axes = (pd.Index(self._classes, name=name) for name in ("true", "given"))
        return pd.DataFrame(self._meta_learner.transition, *axes)

    @cached_property
    def stack(self) -> RobustStack | None:
        """The fitted stack, as the checks have taught it. It predicts new rows' true classes.

        There is none if the audit was given ``proba`` or a consensus.
        """
        if self._stack is None or not self._checked.any():
            return self._stack
        stack = copy.copy(self._stack)
        stack.weights_, _, stack.transition_ = stack.meta_learner_ = self._meta_learner
        stack.label_error_proba_ = self.rows["probability"].to_numpy()
        stack.noise_rate_ = float(stack.label_error_proba_.mean())
        return stack

    def to_check(self, n: int = BATCH) -> pd.Index:
        """Return the index of the `n` rows to look at next: suspects and random rows, by turns.

        Check them in this order, and stop where you like. None has been checked before.
        """
        return self.rows.index[self._next_rows(n)]

    def with_checks(self, checked: Any) -> Self:
        """Return this audit with further checks, without fitting the classifiers again.

        Parameters
        ----------
        checked : Series, dict or path
            As for :func:`audit_labels`. A row's new check replaces its old one.
        """
        review = self._review.with_checks(checked)
        return replace(self, _review=review, _plan=review.plan or self._plan)

    def corrected(self) -> pd.Series:
        """Return all the labels, with the checked ones put right and no other changed."""
        given, true = self._review.data.given, self._review.true
        codes = np.where(true >= 0, true, given.cat.codes)
        labels = pd.Categorical.from_codes(codes, dtype=given.dtype)
        return pd.Series(np.asarray(labels), given.index, name=given.name)

    def summary(self) -> str:
        """Say what is known, a sentence or two a line."""
        return "\n".join(summary(self))

    def write(self, folder: str | os.PathLike[str], n: int = BATCH) -> list[Path]:
        """Write the sheets, the page and, once rows are checked, a corrected copy of the data.

        Parameters
        ----------
        folder : path
            It is made if need be. A file there that nbcore did not write is kept as a backup, and
            so is a sheet with checks that this audit lacks.
        n : int, default=100
            How many rows the sheets ask for.

        Returns
        -------
        list of Path
            The files, the page last.
        """
        from ._page import write_folder  # it loads matplotlib

        return write_folder(self, Path(folder), n)

    def __repr__(self) -> str:
        return f"<Audit of {self.name!r}: {summary(self)[0]}>"

    def _next_rows(self, n: int) -> NDArray:
        check_integer("n", n, minimum=0)
        # Until there is a random sample, the suspects stay those that the plan was made for.
        suspicion = self.rows["probability"].to_numpy() if self.measured else -self._plan.rank
        return self._plan.next_rows(n, suspicion, self._checked)

    @cached_property
    def _checked(self) -> NDArray:
        return self._review.true[self._review.labelled] >= 0

    @cached_property
    def _found(self) -> NDArray:
        """Mark the rows that a check has shown to be wrong."""
        return self._review.changed[self._review.labelled]

    @cached_property
    def _measurement(self) -> Measurement | None:
        return self._plan.measure(self._checked, self._found)

    @cached_property
    def _posterior(self) -> NDArray:
        true = pd.Index(self._classes).get_indexer(self.corrected()[self._review.labelled])
        return self._judge.posterior(np.where(self._checked, true, -1))

    @cached_property
    def _meta_learner(self) -> MetaLearner:
        judge = self._judge
        return judge.taught(self._posterior) if self._checked.any() else judge.meta_learner

    @cached_property
    def _disagreeing(self) -> NDArray:
        """Give each set of duplicates with several labels a number from 1, and other rows 0."""
        numbers = np.zeros(len(self.rows), int)
        if self._stack is not None:  # or else the features may be anything
            ids = self._review.data.labelled().duplicate_ids()
            labels = pd.Series(self.corrected()[self._review.labelled].to_numpy())
            disagree = labels.groupby(ids).transform("nunique").to_numpy() > 1
            numbers[disagree] = pd.factorize(ids[disagree])[0] + 1
        return numbers
