"""An audit's folder: the sheets, the corrected copy, and a page for the data's owner."""

import json
import os
import re
import shlex
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import log_softmax

from .. import plots
from .._support.output import writing_file
from .._support.prose import as_flags, count
from ..datasets._dataset import of_kind, without_warnings
from ..datasets._export import spreadsheet
from ..datasets._table import as_text
from ..report._page import Page
from ..robust._nb import RobustNB
from ..text._columns import text_columns
from ..text._nb import TextNB
from ._corrected import corrected_copy
from ._review import COPY, protect_checks
from ._sheet import BOOKKEEPING, CSV, OURS, WORKBOOK, as_sheet

_LISTED, _DRAWN, _COLUMNS, _CHARACTERS = 10, 2, 12, 160  # of the user's rows, on the page
_WORKBOOK_CELLS = 500_000  # beyond this, writing a workbook takes longer than the audit


def write_folder(audit: Any, folder: Path, n: int) -> list[Path]:
    """Write all that `Audit.write` promises."""
    review, batch = audit._review, audit._next_rows(n)
    page = Page(
        f"Label audit: {audit.name}",
        f"The labels in column {review.settings['labels']!r}",
        name="audit.html",
        kind="audit",
        exports=False,
    )
    page.verdict(*audit.summary(n).splitlines())
    for note in of_kind(review.data.notes, "warning"):
        page.warning(as_flags(f"{note.message}."), lead="Warning:")
    _next_steps(page, audit, batch, folder / _sheets(page, audit, batch, folder))
    for section in (_found, _annotators, _suspects, _classes, _duplicates):
        section(page, audit)
    _method(page, audit)

    protect_checks(review, folder)
    if not (review.true >= 0).any() and not review.is_consensus:
        return page.write(folder, inputs=review.data.inputs)
    # The copy is of a kind of its own, so that the audit of another file leaves it in place.
    suffix, content = corrected_copy(review)
    copy = folder / (re.sub(r'[\\/:*?"<>|]', "_", audit.name) + f"_corrected{suffix}")
    what = "Your items and their consensus" if review.is_consensus else "Your data"
    page.file(copy.name, None, f"{what}, with {count(review.changed.sum(), 'label')} put right")
    with writing_file(copy, COPY, inputs=review.data.inputs) as staged:
        staged.write_bytes(content)
        return [copy, *page.write(folder, inputs=review.data.inputs)]


def _sheets(page: Page, audit: Any, batch: NDArray, folder: Path) -> str:
    """Add the sheets: the batch, the checked rows, and the rest by suspicion. Name the better."""
    review, rows = audit._review, audit.rows.reset_index(drop=True)
    places, checked = np.flatnonzero(review.labelled), review.true >= 0
    notes = [
        np.where(rows.index.isin(batch), "please check", ""),
        np.where(rows["given"].isin(list(audit.hard_classes)), "class is hard to tell apart", ""),
        [f"duplicates {number} disagree" if number else "" for number in audit._disagreeing],
        ["" if audit.informative else "the features cannot judge"] * len(rows),
    ]
    ours = rows.round({"probability": 6}).assign(
        note=["; ".join(filter(None, parts)) for parts in zip(*notes, strict=True)],
        rank=audit._plan.rank + 1,
        draw=audit._plan.draw + 1,
    )
    ours = ours.astype(object).set_axis(places).reindex(range(len(checked)))
    classes = review.data.given.cat.categories.to_numpy(object)
    ours = ours.assign(right_label=np.where(checked, classes[review.true], None), audit=None)

    turn = np.full(len(ours), len(batch))
    turn[places[batch]] = np.arange(len(batch))
    order = np.lexsort(
        [ours["rank"].astype(float), -ours["probability"].astype(float), ~checked, turn]
    )
    ours.loc[order[0], "audit"] = json.dumps(_portable(review.settings, folder), default=list)
    sheet = as_sheet(review.data.written, ours[OURS[1:] + BOOKKEEPING]).iloc[order]

    shown = max(_WORKBOOK_CELLS // sheet.shape[1], len(batch) + checked.sum())
    name, hidden = CSV, sheet.columns[len(OURS) :][: len(BOOKKEEPING)]
    with suppress(ValueError):  # no worksheet holds so many columns, or so long a text
        which = "All your rows" if shown >= len(sheet) else f"{shown:,} of your rows"
        content = spreadsheet(
            sheet[:shown], ".xlsx", hidden=hidden, choices=(sheet.columns[2], classes)
        )
        page.file(name := WORKBOOK, content, f"{which}, starting with those to check")
    page.file(CSV, spreadsheet(sheet), "All your rows in that order, as CSV")
    return name


def _portable(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Name the file as seen from the sheet, so that the two can be moved or shared together."""
    if "file" not in settings:
        return settings
    file = Path(settings["file"])
    try:
        path = os.path.relpath(file.parent.resolve() / file.name, folder.resolve())
    except ValueError:  # it is on another drive
        path = str(file)
    return settings | {"file": Path(path).as_posix()}


def _next_steps(page: Page, audit: Any, batch: NDArray, sheet: Path) -> None:
    if not len(batch):
        return
    page.section("What to do next")
    page.link(sheet.name, f"Open the sheet, {sheet.name}")
    page.items(
        [
            f"Look up the first {count(len(batch), 'row')} in their source, from the top, for as "
            "long as you have time. They are suspects and randomly drawn rows, by turns.",
            "Put each row's true class in the column right_label, also where the given label "
            "proves right. If you cannot tell, leave the cell empty.",
            f"Save the sheet, and run: nbcore audit {shlex.quote(sheet.as_posix())}"
            + f" --out {shlex.quote(sheet.parent.as_posix())}"
            * (sheet.parent != Path("out/audit")),
        ]
    )
    caption = f"The first {min(len(batch), _LISTED)} of the rows to check."
    _rows(page, audit, batch[:_LISTED], caption, {"given": "given"})


def _rows(page: Page, audit: Any, rows: NDArray, caption: str, ours: dict[str, str]) -> None:
    """Show some rows: what names them, the columns of ours that are asked for, and their values."""
    cells = audit._review.data.written[audit._review.labelled].iloc[rows]
    hidden = [audit._review.column, *_identifier(audit)]
    if audit._review.consensus is not None and "annotators" in audit._review.settings["options"]:
        hidden += list(audit._review.consensus.annotators.index)  # the votes sum them up
    cells = cells.drop(columns=hidden, errors="ignore")
    cells = cells.iloc[:, :_COLUMNS].astype(object).map(_short)
    doubt = audit.rows["probability"].clip(upper=0.99)  # only a check makes it certain
    verdicts = audit.rows.assign(probability=doubt, duplicates=audit._disagreeing)
    verdicts = verdicts.iloc[rows][list(ours)]
    table = pd.concat([verdicts.rename(columns=ours).set_axis(cells.index), cells], axis=1)
    page.table("", caption, table.set_axis(_names(audit, rows)))


def _short(cell: object) -> str:
    text = f"{cell:.6g}" if isinstance(cell, float) and cell % 1 > 0 else as_text(cell)
    return text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS]}…"


def _identifier(audit: Any) -> list[Any]:
    """List the first column that names the rows and is no feature, if there is one."""
    table, X = audit._review.data.written, audit._review.data.X
    unused = (name for name in table if name not in list(X) and name != audit._review.column)
    return [name for name in unused if table[name].nunique() > 0.9 * len(table)][:1]


def _names(audit: Any, rows: NDArray) -> pd.Index:
    """Name rows by the user's own identifier, and by their place."""
    table = audit._review.data.written[audit._review.labelled].iloc[rows]
    for name in _identifier(audit):
        places = zip(table[name], table.index, strict=True)
        return pd.Index(
            [f"{_short(own)} ({table.index.name} {at})" for own, at in places], name=name
        )
    return table.index


def _found(page: Page, audit: Any) -> None:
    if len(rows := np.flatnonzero(audit._found)):
        page.section("What the checks found")
        caption = f"{min(len(rows), _LISTED)} of the {count(len(rows), 'label')} put right."
        _rows(page, audit, rows[:_LISTED], caption, {"given": "given", "suggested": "right label"})


def _annotators(page: Page, audit: Any) -> None:
    if (consensus := audit._review.consensus) is None:
        return
    page.section("Who disagrees with whom")
    people, pairs = consensus.annotators, consensus.pairs
    page.data("annotators", people, "Every annotator's agreement and accuracy", index=True)
    shown = people.nlargest(2 * _LISTED, "labels")
    caption = (
        f"{len(shown)} of {count(len(people), 'annotator')}, the busiest first. The agreement is "
        "with others who labelled the same rows. The accuracy is judged by the consensus, so it "
        "misses the mistakes that most of them share."
    )
    habits = [_habit(consensus.confusion(name)) for name in shown.index]
    page.table("", caption, shown.assign(**{"likeliest mistake": habits}))
    if len(pairs):
        least = min(_LISTED, pairs["rows"].max())
        caption = (
            f"The pairs that differ most, of those with {count(least, 'row')} or more in common: "
            "those rows, and the share of them on which the two differ."
        )
        page.table("", caption, pairs[pairs["rows"] >= least][:_LISTED].reset_index(), index=False)


def _habit(confusion: pd.DataFrame) -> str:
    mistakes = confusion.to_numpy() * (1 - np.eye(len(confusion)))
    true, given = confusion.index[list(divmod(mistakes.argmax(), len(mistakes)))]
    return f"{true} as {given} ({mistakes.max():.0%})" if mistakes.max() > 0 else ""


def _suspects(page: Page, audit: Any) -> None:
    chances = np.where(audit._checked, 0, audit.rows["probability"])
    top = np.argsort(-chances, kind="stable")[: min(_LISTED, len(audit.suspects))]
    if not len(top):
        return
    page.section("Rows that the model doubts")
    caption = (
        f"The first {len(top)} of {count(len(audit.suspects), 'suspect')}, none of them checked. "
        "The doubt is the model's chance that the given label is wrong."
    )
    _rows(
        page,
        audit,
        top,
        caption,
        {"given": "given", "suggested": "looks like", "probability": "doubt"},
    )
    if audit.stack is None:
        return
    data, classes, meta_learner = audit._review.data.labelled(), audit._classes, audit._meta_learner
    ids = data.duplicate_ids()
    top = top[np.sort(np.unique(ids[top], return_index=True)[1])[:_DRAWN]]  # duplicates once
    others = ~np.isin(ids, ids[top])
    bayes = (TextNB if text_columns(data.X) else RobustNB)(classes=classes)
    bayes.fit(data.X, audit.rows["given"], others + 0.0 if others.any() else None)
    for row, name in zip(top, _names(audit, top), strict=True):
        label, better = audit.rows["given"].iloc[row], audit.rows["suggested"].iloc[row]
        explanation, source = bayes.explain(data.X.iloc[[row]]), "naive Bayes, value by value"
        if explanation.sum().idxmax() != better:  # naive Bayes sees it otherwise
            votes = meta_learner.weights[:, None] * audit._judge.evidence[:, row]
            lines = np.vstack([log_softmax(meta_learner.offsets), votes])
            explanation = pd.DataFrame(lines, ["(prior)", *audit.stack.member_names_], classes)
            source = "each classifier in turn"
        if explanation.sum().idxmax() == better:  # or else only the checks explain it
            page.heading(f"Why {_names(audit, top).name} {name} looks like {str(better)!r}")
            draw = partial(plots.plot_evidence, explanation, max_features=7, against=label)
            caption = (
                f"The case against {str(label)!r}, by {source}. It leaves out the label itself."
            )
            page.figure("", caption, draw)


def _classes(page: Page, audit: Any) -> None:
    if not (audit._found.any() or (len(audit.suspects) and not audit._review.is_consensus)):
        return
    page.section("Which classes may be taken for which")
    basis = "estimate, from the features and the checks," if audit._checked.any() else "guess"
    caption = f"The model's {basis} of how often a row of each true class is given each label."
    page.figure("", caption, partial(plots.plot_transition, audit.transition))
    counts = {"rows": 1, "checked": audit._checked, "found wrong": audit._found}
    table = pd.DataFrame(counts | {"label": audit.rows["given"].to_numpy()})
    table["suspects"] = ~audit._checked & (audit.rows["probability"].to_numpy() > 0.5)
    table = table.groupby("label").sum()
    page.table("", "Each label's rows.", table, fold=len(table) > 12)


def _duplicates(page: Page, audit: Any) -> None:
    if not (numbers := audit._disagreeing).any():
        return
    page.section("Duplicate rows that disagree")
    page.text(
        "These rows have the same features, but not the same label. They may be one case entered "
        "twice. With few, coarse features they may simply be different cases."
    )
    sets = pd.DataFrame({"set": numbers, "label": audit.rows["given"].to_numpy()})[numbers > 0]
    rows = sets.groupby(["set", "label"]).head(2).sort_values("set", kind="stable").index
    caption = f"Rows from {count(numbers.max(), 'set')}; the sheet's notes mark them all."
    _rows(page, audit, rows[:_LISTED], caption, {"duplicates": "set", "given": "given"})


def _method(page: Page, audit: Any) -> None:
    page.section("How far to trust this")
    judged = "The order of the rows comes from the probabilities that you gave."
    if audit.stack is not None:
        judged = (
            "Every row was judged by classifiers that saw neither it, its copies nor its group."
        )
    elif audit._review.consensus is not None:
        judged = (
            "The consensus weighs each annotator by their habits. A row's doubt comes from its "
            "votes, those weights and any features, and only puts the rows in order."
        )
    page.items(
        [
            judged,
            "An unusual row with a right label looks just like a usual row with a wrong one. Check "
            "a suspect against its source; do not just change or delete it.",
            "Mistakes that follow the features, such as a rule applied wrongly throughout, look "
            "right to any model. Only the randomly drawn rows can show them.",
            "A measured share rests on those rows and not on the model, and takes your checks to "
            "be right. Rows that you chose yourself count as known, but speak for no others.",
        ]
    )
    if audit.measured:
        strata = pd.Index(["first 20%", "next 30%", "last 50%"], name="by suspicion")
        table = audit._measurement.strata.set_axis(strata)
        page.table("", "The counts behind the range.", table, fold=True)
    if notes := without_warnings(audit._review.data.notes):
        page.items(map(as_flags, notes), fold="Notes on the data")
