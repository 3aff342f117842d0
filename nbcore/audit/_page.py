"""An audit's page, for the data's owner."""

import shlex
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import log_softmax

from .. import plots
from .._support.prose import as_flags, count
from ..datasets._dataset import of_kind, without_warnings
from ..datasets._table import as_text
from ..report._page import Page
from ..robust._nb import RobustNB
from ..text._columns import text_columns
from ..text._nb import TextNB

_LISTED, _DRAWN, _COLUMNS, _CHARACTERS = 10, 2, 12, 160  # of the user's rows, on the page


def page_of(audit: Any, n: int, sheet: Path) -> Page:
    """Say what is known, and ask for `n` checks in the sheet."""
    page = Page(
        f"Label audit: {audit.name}",
        f"The labels in column {audit._review.settings['labels']!r}",
        name="audit.html",
        kind="audit",
        exports=False,
    )
    page.verdict(*audit.summary(n).splitlines())
    for note in of_kind(audit._review.data.notes, "warning"):
        page.warning(as_flags(f"{note.message}."), lead="Warning:")
    _next_steps(page, audit, audit._next_rows(n), sheet)
    for section in (_found, _annotators, _suspects, _classes, _duplicates, _method):
        section(page, audit)
    return page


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
    headings = {"given": "given", "suggested": "looks like", "probability": "doubt"}
    _rows(page, audit, top, caption, headings)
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
