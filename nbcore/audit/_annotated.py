"""A file of several annotators' labels as a table to audit: a row an item, and its consensus."""

import re
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from .._support.prose import count
from ..datasets._dataset import Note, of_kind
from ..datasets._export import beside
from ..datasets._prepare import Prepared, prepare
from ..datasets._roles import left_out_note
from ..datasets._table import FileTable, find, option, tidy
from ._answers import Answers
from ._consensus import Consensus, proba_from_features

SHAPE = ("annotators", "item", "annotator")  # the options that say where the labels are
_VOTE, _NOTHING = "the vote", "\0"  # columns that stand in while the features are read
_PERSON = re.compile(r"(?i)annotator|rater|worker|work.?id|coder|judge|labell?er|reviewer|turker")
_ITEM = re.compile(r"(?i)item|task|question|image|text|sentence|doc|unit|tweet|file|url|id$")


def read_consensus(path: Any, options: dict[str, Any], n_jobs: int | None) -> Consensus:
    """Combine a file's labels. Its other columns are read as any file's features are."""
    options = dict(options)
    annotators, item, annotator, label = (options.pop(key, None) for key in (*SHAPE, "target"))
    if annotators is not None and (item, annotator) != (None, None):
        raise ValueError(f"give either {option('annotators')}, or {option('item')} and --annotator")
    if "noisy_target" in options or (annotators is not None and label is not None):
        raise ValueError(
            "the labels to audit are the annotators' consensus, so there is no target to name; "
            f"leave a column of true classes out with {option('drop')}"
        )
    missing, dropped = (np.ravel(options.get(key, [])).tolist() for key in ("missing", "drop"))
    found: list[tuple[Answers, pd.DataFrame]] = []

    def by_item(table: FileTable) -> None:
        rows = table.as_written()
        if annotators is not None:
            used = [find(name, list(rows), "column") for name in np.ravel(annotators)]
            answers = Answers.of_columns(rows[used], missing)
        else:
            names = Answers.columns_of(
                rows.drop(columns=dropped, errors="ignore"), item, annotator, label
            )
            answers = Answers.of_lines(rows, names, missing)
            rows, used = _first_lines(table, rows, dropped, *names)
        if "consensus" in rows and "consensus" not in used:  # such as a corrected copy's
            table.notes.append(left_out_note(["consensus"], ", as it would vouch for itself"))
            used.append("consensus")
        cells = table.cells.loc[rows.index].drop(columns=list({*used} - {*dropped}))
        table.cells = cells.assign(
            **{_NOTHING: 0.0, _VOTE: answers.as_labels(answers.votes()).array}
        )
        found.append((answers, rows))

    (data,) = prepare(path, **options, target=_VOTE, reshape=by_item, as_written=True)
    ((answers, rows),) = found
    if len(data.X) < len(rows):
        raise ValueError(f"{path}: its last row is a total or a footnote; remove it")
    rows = rows.assign(**{name: column for name, column in data.written.items() if name in rows})
    data = replace(data, X=data.X.drop(columns=_NOTHING), written=rows)
    if data.X.empty:
        data = replace(data, notes=tuple(n for n in data.notes if not of_kind([n], "groups")))
    # The seed is fixed, since a sheet fits its file only while the consensus stays the same.
    proba = None if data.X.empty else proba_from_features(answers, data, 0, n_jobs)
    return Consensus(answers._replace(items=data.X.index), proba, len(answers.classes), data)


def _first_lines(
    table: FileTable, lines: pd.DataFrame, dropped: list[str], item: str, annotator: str, label: str
) -> tuple[pd.DataFrame, list[str]]:
    """Return a line for each item, and the columns taken from it since they are about a label."""
    varying = [name for name in _varying(lines, item) if name not in (annotator, label)]
    table.note("role", f"each line is a label in {label!r}, by {annotator!r}, for {item!r}")
    if untold := [name for name in varying if name not in dropped]:
        table.notes.append(left_out_note(untold, " for differing within an item"))
    used = [annotator, label, *varying]
    return lines[~lines[item].map(tidy).duplicated()].drop(columns=used), used


def _varying(table: pd.DataFrame, item: Any) -> list[Any]:
    """List the columns that differ between the lines of some item."""
    return [name for name, n in table.groupby(item, observed=True).nunique().max().items() if n > 1]


def as_table_to_audit(consensus: Consensus) -> Prepared:
    """Return the rows with the consensus as their label. The votes stand first, to be seen."""
    labels, votes = consensus.labels, consensus.votes
    nothing = pd.DataFrame(index=labels.index)
    data = consensus._data or Prepared("consensus", nothing, labels, written=nothing)
    kinds, kind = np.unique(votes, axis=0, return_inverse=True)
    texts = [
        ", ".join(f"{votes.columns[c]} ({n[c]})" for c in np.argsort(-n, kind="stable") if n[c])
        for n in kinds
    ]
    table = beside(data.written, pd.DataFrame({"consensus": labels, "votes": np.take(texts, kind)}))
    table = table.iloc[:, np.roll(np.arange(table.shape[1]), 1)]
    if consensus._prior is not None:
        used = "the features were weighed together with the labels"
    else:
        used = "the consensus rests on the labels alone"
        used += ", as the features do not predict them" * (not data.X.empty)
    labels = labels.rename(table.columns[-1])
    return replace(data, y=labels, written=table, notes=(*data.notes, Note("role", used)))


def refuse_a_line_for_each_label(data: Prepared) -> None:
    """Refuse a table whose rows are really several annotators' labels for fewer items.

    Such items repeat with different labels, but hardly ever with the same annotator. Repeated
    measurements do so too, so either nothing else may change within an item or the names must tell.
    """
    table, label = data.written, data.given.name
    if label not in list(table) or table.columns.has_duplicates:
        return
    sizes = table.drop(columns=label).nunique()
    sizes = sizes[sizes.between(2, min(0.95 * len(table), len(table) - 10))].sort_values(
        ascending=False, kind="stable"
    )
    asked = {name for note in of_kind(data.notes, "kept") for name in note.columns}
    named = [name for name in sizes.index if _PERSON.search(str(name))]
    # Every feature of an item repeats with it, so the likeliest names come first.
    items = sorted(sizes.index[sizes >= 5], key=lambda name: not _ITEM.search(str(name)))
    items = list(dict.fromkeys([*items[:2], *sizes.index[sizes >= 5][:1]]))
    codes = table.apply(lambda column: pd.factorize(column)[0]) if items else table
    changing = {item: _varying(codes, item) for item in items}
    for item, who in product(items, [*named, *sizes.index]):
        varying = changing[item]
        if who not in varying or label not in varying or asked & {item, who}:
            continue
        alone = not any(name in data.X and name != who for name in varying)
        hints = bool(_ITEM.search(str(item))) + (who in named)
        if not alone and hints < 2:
            continue
        lines, shares = codes[item].value_counts(), codes[who].value_counts(normalize=True)
        by_chance = (lines * (lines - 1) / 2).sum() * (shares**2).sum()
        repeats = codes.duplicated([item, who]).sum()
        if repeats < (lines - 1).sum() / 10 if hints else 10 * (repeats + 1) < by_chance:
            raise ValueError(
                f"{data.name} seems to have a line for each label: {count(sizes[item], 'item')} in "
                f"{item!r}, labelled by {sizes[who]:,} annotators in {who!r}. To audit their "
                f"consensus, name these in {option('item')} and {option('annotator')}. If the "
                f"lines are separate cases, name {who!r} in {option('keep')}"
            )
