"""``audit_labels`` and its result: what a model and the checked rows say together.

The result's sentences call a label wrong only where a check has shown it.
"""

import copy
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_random_state

from .._checks import check_integer, check_target
from .._support.estimators import walk
from .._support.prose import count, joined
from ..datasets._dataset import wrong_labels
from ..datasets._table import option
from ..robust._stack import (
    HeldOut,
    KeptRows,
    MetaLearner,
    RobustStack,
    as_evidence,
    fit_meta_learner,
)
from ._answers import MAX_CLASSES
from ._consensus import Consensus
from ._judge import MIN_ROWS, Judge, checked_proba
from ._review import Review, open_review
from ._sample import BATCH, Measurement, Plan

_FEW_ROWS = 5  # of a class
_MAX_NAMED = 5  # classes in one summary


def audit_labels(
    data: Any,
    estimator: Any = None,
    *,
    checked: Any = None,
    proba: Any = None,
    target: str | None = None,
    groups: Any = None,
    noisy_target: str | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | str = "auto",
    **reading: Any,
) -> "Audit":
    """Put the rows in order of suspicion, and measure the share of wrong labels by checked rows.

    Every row is judged by classifiers that did not see it. Features alone cannot tell how many
    labels are wrong: check the rows of :meth:`Audit.to_check`, and pass them as `checked`.

    Parameters
    ----------
    data : path, DataFrame, Dataset, (X, y) or Consensus
        One data set, a sheet that an audit wrote, or the result of :func:`combine_labels`. If it
        has ``noisy_y``, those are the labels to audit. With `proba`, the labels alone will do.
    estimator : classifier, optional
        A :class:`RobustStack`, or any classifier to be the only base classifier of one. By
        default ``RobustStack()``.
    checked : Series, dict or path, optional
        The true labels of the rows that someone has looked at, on the data's index, whether they
        proved right or wrong. Or a sheet that has been filled in.
    proba : array-like of shape (n_rows, n_classes), optional
        Any model's out-of-fold probabilities, in place of the stack. The columns are the sorted
        classes, as in scikit-learn, unless a DataFrame names them.
    target : str, optional
        The class column of a file or a DataFrame; by default the last.
    groups : str or array-like, optional
        A column, or a value for each row. Rows of one group never judge each other.
    noisy_target : str, optional
        A column of labels to audit, where ``target`` holds the true ones to compare with.
    random_state : int, default=0
        It fixes the random sample too, so keep it from one batch of checks to the next.
    n_jobs : int, optional
        How many threads to use; -1 for all cores.
    progress : bool or "auto", default="auto"
        Whether to show a bar; with "auto", only to someone who is watching.
    **reading
        For a file, other options of :func:`read_dataset`. To audit the consensus of a file's
        annotators, also ``annotators``, or ``item`` and ``annotator``, as for the command.

    Returns
    -------
    Audit

    Examples
    --------
    >>> from nbcore import add_label_noise, load_dataset
    >>> wine = load_dataset("wine")
    >>> noisy = add_label_noise(wine.y, 0.1, random_state=0)
    >>> audit = audit_labels((wine.X, noisy))
    >>> audit.measured, audit.interval
    (False, (0.0, 1.0))
    >>> audit = audit.with_checks(wine.y[audit.to_check(60)])
    >>> audit.measured, round(audit.rate, 1)
    (True, 0.1)
    """
    if proba is not None and estimator is not None:
        raise ValueError("proba takes the place of the estimator, so pass only one of them")
    if proba is not None and _is_labels(data):
        labels = pd.Series(data)
        data = pd.DataFrame({"": 0.0}, labels.index), labels
    options = {"target": target, "groups": groups, "noisy_target": noisy_target, **reading}
    review = open_review(data, checked, estimator, options, aloud=True, n_jobs=n_jobs)
    return audit_review(review, estimator, proba, random_state, n_jobs, progress)


def audit_review(
    review: Review,
    estimator: Any = None,
    proba: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | str = "auto",
) -> "Audit":
    """Fit the model and fix the plan. Neither sees a check, so both are alike in every round."""
    data = review.data.labelled()
    classes, labels = _classes(data.given)
    seed = review.settings.get("seed", int(check_random_state(random_state).randint(2**31 - 1)))
    if review.consensus is not None and estimator is None and proba is None:
        opinions = [o.loc[review.labelled, classes] for o in review.consensus._opinions]
        stack, judge = None, Judge.of_opinions(np.array(opinions), labels)
    elif proba is None:
        stack = _stack(estimator, seed)
        stack.set_params(classes=classes, progress=progress, n_jobs=n_jobs or stack.n_jobs)
        stack.fit(data.X, classes[labels], groups=data.group_codes())
        judge = Judge.of(stack.held_out_, stack.meta_learner_)
    else:
        proba, rows = checked_proba(proba, classes, review.labelled)[None], np.arange(len(labels))
        kept, share = KeptRows(rows, rows, np.ones(len(rows)), rows), np.ones(1)
        fitted = fit_meta_learner(as_evidence(proba), labels, kept.weights, share)
        stack, judge = None, Judge.of(HeldOut(kept, labels, proba, share), fitted)
    plan = review.plan or Plan.of(judge.meta_learner.wrong(judge.evidence, labels), labels, seed)
    review = review._replace(settings=review.settings | {"seed": seed})
    return Audit(review, judge, plan, classes, stack)


def _is_labels(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return all(map(np.isscalar, data[:1]))
    return getattr(data, "ndim", 0) == 1


def _classes(given: pd.Series) -> tuple[NDArray, NDArray]:
    """Return the classes that occur and each row's code, or say why they cannot be audited."""
    n, k = len(given), given.nunique()
    column = "the labels" if given.name is None else f"the labels in {given.name!r}"
    if n < MIN_ROWS:
        raise ValueError(f"an audit needs at least {MIN_ROWS} rows with a label; got {n}")
    if k < 2:
        raise ValueError(f"{column} are all the same; an audit needs at least two classes")
    if k > (most := min(n // 2, MAX_CLASSES)):
        raise ValueError(
            f"{column} have {k:,} different values in {n:,} rows, and an audit takes at most "
            f"{most}; is that the class column? Name it with {option('target')}"
        )
    return check_target(given, n)


def _stack(estimator: Any, seed: int) -> RobustStack:
    if isinstance(estimator, RobustStack):
        stack = clone(estimator)
    else:
        stack = RobustStack(None if estimator is None else [estimator])
    own = stack.estimators.items() if isinstance(stack.estimators, dict) else stack.estimators
    for entry in own if np.iterable(own) else ():
        parts = walk(entry[-1] if isinstance(entry, tuple) else entry)
        if any(isinstance(part, FrozenEstimator) and is_classifier(part) for part in parts):
            raise ValueError(
                "a frozen classifier cannot judge labels that it may have been fitted on; pass it "
                "unfitted, or pass probabilities from a model that saw none of them as proba="
            )
    return stack.set_params(random_state=seed) if stack.random_state is None else stack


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

    def summary(self, n: int = BATCH) -> str:
        """Say what is known, a sentence or two a line, and whether `n` more checks would pay."""
        known = self._measurement
        lines = _measured(self, known, n) if known else _guessed(self) + _hard_classes(self)
        if self._review.consensus is not None:
            lines.append(_crowd(self._review.consensus))
        if (duplicates := self._disagreeing).any():
            sets, rows = duplicates.max(), np.count_nonzero(duplicates)
            lines.append(
                f"{count(sets, 'set')} of duplicate rows, {rows:,} rows in all, "
                f"{'disagrees' if sets == 1 else 'disagree'} on the label."
            )
        if unlabelled := (~self._review.labelled).sum():
            lines.append(f"Left out, for want of a label: {count(unlabelled, 'row')}.")
        data = self._review.data
        if data.noisy_y is not None and len(wrong := wrong_labels(data.labelled())):
            caught = wrong & (self.rows["probability"].to_numpy()[wrong.index] > 0.5)
            lines.append(
                f"By the true classes, which the audit did not use, {wrong.sum():,} labels "
                f"({wrong.mean():.1%}) are wrong, and {caught.sum():,} of them are suspect."
            )
        return "\n".join(lines)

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
        from ._folder import write_folder  # it loads matplotlib

        return write_folder(self, Path(folder), n)

    def __repr__(self) -> str:
        return f"<Audit of {self.name!r}: {self.summary().splitlines()[0]}>"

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


def _measured(audit: Audit, measurement: Measurement, n: int) -> list[str]:
    (wrong, low, high, strata), rows = measurement, len(audit.rows)
    checked, found = audit._checked.sum(), audit._found.sum()
    if checked == rows:
        return [f"All {rows:,} labels are checked, and {found:,} ({audit.rate:.1%}) proved wrong."]
    span = "95% range: {:.1%} to {:.1%}".format(*audit.interval)
    if found:
        lines = [
            f"The measured share of wrong labels is {audit.rate:.1%} ({span}).",
            f"Of {count(checked, 'checked row')}, {found:,} had a wrong label. Among the other "
            f"{rows - checked:,}, about {wrong - found:,} probably "
            f"{'remains' if wrong - found == 1 else 'remain'} "
            f"({low - found:,} to {high - found:,}).",
        ]
    else:
        lines = [
            f"No wrong label was found in {count(checked, 'checked row')} ({span}).",
            f"Among the other {rows - checked:,} there may still be up to {high:,}.",
        ]

    batch = audit._next_rows(n)
    finds = min(round(audit.rows["probability"].to_numpy()[batch].sum()), wrong - found)
    # A range shrinks with the root of the sample, and with the rows that are left to doubt.
    sampled, left = strata["in the sample"].sum(), 1 - len(batch) / (rows - checked)
    width = (high - low) / rows * left * np.sqrt((sampled + 1) / (sampled + 1 + len(batch) / 2))
    advice = (
        "More checking would pay"
        if 20 * finds >= len(batch)
        else "More checking would probably find little"
    )
    expected = f"hold about {count(finds, 'wrong label')}, and " if found and finds else ""
    advice += (
        f": the next {count(len(batch), 'row')} should {expected}narrow the range from "
        f"{100 * (high - low) / rows:.0f} points to about {100 * width:.0f}."
    )
    return [*lines, advice] if len(batch) else lines


def _guessed(audit: Audit) -> list[str]:
    rows, checked = len(audit.rows), audit._checked.sum()
    lines = [f"The share of wrong labels among these {rows:,} rows is not measured yet."]
    if checked:
        lines.append(
            f"Of {count(checked, 'checked row')}, {audit._found.sum():,} had a wrong label. Too "
            "few of them are from the random sample to speak for the others."
        )
    if audit._review.is_consensus:
        return [*lines, "Annotators often err together, so only checked rows can tell."]
    if not audit.informative:
        return [*lines, "The features cannot judge these labels: they predict them only by chance."]
    return [
        *lines,
        f"The model's guess is {audit.rate:.1%}, and it doubts {count(len(audit.suspects), 'row')}."
        " That may be far too high or too low: only checked rows can tell.",
    ]


def _crowd(consensus: Consensus) -> str:
    votes, people = consensus.votes.to_numpy(), (consensus.annotators["labels"] > 0).sum()
    several, split = (votes.sum(axis=1) > 1).sum(), ((votes > 0).sum(axis=1) > 1).sum()
    made = f"The consensus joins {votes.sum():,} labels from {count(people, 'annotator')}"
    if not several:
        return f"{made}. No row has two, so the annotators cannot be compared."
    return f"{made}, who disagree on {split:,} of the {count(several, 'row')} with several."


def _hard_classes(audit: Audit) -> list[str]:
    sizes, lines = audit.rows["given"].value_counts(), []
    rare = [repr(str(c)) for c in audit.hard_classes if sizes[c] < _FEW_ROWS]
    hard = sorted((c for c in audit.hard_classes if sizes[c] >= _FEW_ROWS), key=lambda c: -sizes[c])
    for label in hard[:_MAX_NAMED]:
        others = joined([repr(str(other)) for other in audit.hard_classes[label]], "or")
        lines.append(f"Class {str(label)!r} is hard to tell apart from {others}.")
    if len(hard) > _MAX_NAMED:
        lines.append(f"The same holds for {len(hard) - _MAX_NAMED} more of the classes.")
    if hard:
        lines.append("Such overlap is no sign of wrong labels, though it may hide some.")
    if len(rare) > _MAX_NAMED:
        rare[_MAX_NAMED:] = [f"{len(rare) - _MAX_NAMED} more"]
    if rare:
        lines.append(f"Too few rows to judge, or perhaps misspelt: {joined(rare)}.")
    return lines
