"""An audit in sentences. They call a label wrong only where a check has shown it."""

from typing import Any

import numpy as np

from .._support.prose import count, joined
from ..datasets._dataset import wrong_labels
from ._sample import BATCH

_FEW_ROWS = 5  # of a class
_MAX_NAMED = 5  # classes in one summary


def summary(audit: Any, n: int = BATCH) -> list[str]:
    """Return the headline and the lines under it, for an Audit that asks for `n` more rows."""
    lines = _measured(audit, n) if audit.measured else _guessed(audit) + _hard_classes(audit)
    if audit._review.consensus is not None:
        lines.append(_crowd(audit._review.consensus))
    if (duplicates := audit._disagreeing).any():
        sets, rows = duplicates.max(), np.count_nonzero(duplicates)
        lines.append(
            f"{count(sets, 'set')} of duplicate rows, {rows:,} rows in all, "
            f"{'disagrees' if sets == 1 else 'disagree'} on the label."
        )
    if unlabelled := (~audit._review.labelled).sum():
        lines.append(f"Left out, for want of a label: {count(unlabelled, 'row')}.")
    data = audit._review.data
    if data.noisy_y is not None and len(wrong := wrong_labels(data.labelled())):
        suspect = audit.rows["probability"].to_numpy()[wrong.index] > 0.5
        lines.append(
            f"By the true classes, which the audit did not use, {wrong.sum():,} labels "
            f"({wrong.mean():.1%}) are wrong, and {(wrong & suspect).sum():,} of them are suspect."
        )
    return lines


def _measured(audit: Any, n: int) -> list[str]:
    (wrong, low, high, strata), rows = audit._measurement, len(audit.rows)
    checked, found = audit._checked.sum(), audit._found.sum()
    if checked == rows:
        return [f"All {rows:,} labels are checked, and {found:,} ({audit.rate:.1%}) proved wrong."]
    span = "95% range: {:.1%} to {:.1%}".format(*audit.interval)
    if found:
        lines = [
            f"The measured share of wrong labels is {audit.rate:.1%} ({span}).",
            f"Of {count(checked, 'checked row')}, {found:,} had a wrong label. Among the other "
            f"{rows - checked:,}, about {wrong - found:,} probably remain "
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


def _guessed(audit: Any) -> list[str]:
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


def _crowd(consensus: Any) -> str:
    votes, people = consensus.votes.to_numpy(), (consensus.annotators["labels"] > 0).sum()
    several, split = (votes.sum(axis=1) > 1).sum(), ((votes > 0).sum(axis=1) > 1).sum()
    made = f"The consensus joins {votes.sum():,} labels from {count(people, 'annotator')}"
    if not several:
        return f"{made}. No row has two, so the annotators cannot be compared."
    return f"{made}, who disagree on {split:,} of the {count(several, 'row')} with several."


def _hard_classes(audit: Any) -> list[str]:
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
