"""What an audit writes beside its page: the sheets, and a corrected copy of the user's file."""

import io
import json
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._support.output import disown, untouched, writing_file
from .._support.prose import count
from ..datasets._export import beside, spreadsheet
from ..datasets._formats import _decode, read_table
from ..datasets._table import Layout, as_text, tidy
from ._page import page_of
from ._review import Review, sheets_in
from ._sheet import BOOKKEEPING, CSV, OURS, WORKBOOK, Sheet, is_filled

_COPY = "corrected copy"  # its own kind in the manifest, so another file's audit leaves it in place
_WORKBOOK_CELLS = 500_000  # beyond this, writing a workbook takes longer than the audit


def write_folder(audit: Any, folder: Path, n: int) -> list[Path]:
    """Write all that `Audit.write` promises."""
    review, batch = audit._review, audit._next_rows(n)
    sheet, workbook = _sheet(audit, batch, folder), None
    shown = max(_WORKBOOK_CELLS // sheet.shape[1], len(batch) + (review.true >= 0).sum())
    with suppress(ValueError):  # no worksheet holds so many columns, or so long a text
        hidden = sheet.columns[len(OURS) :][: len(BOOKKEEPING)]
        choices = sheet.columns[2], review.data.given.cat.categories.to_numpy(object)
        workbook = spreadsheet(sheet[:shown], ".xlsx", hidden=hidden, choices=choices)
    page = page_of(audit, n, folder / (WORKBOOK if workbook else CSV))
    if workbook:
        which = "All your rows" if shown >= len(sheet) else f"{shown:,} of your rows"
        page.file(WORKBOOK, workbook, f"{which}, starting with those to check")
    page.file(CSV, spreadsheet(sheet), "All your rows in that order, as CSV")

    _protect_checks(review, folder)
    if not (review.true >= 0).any() and not review.is_consensus:
        return page.write(folder, inputs=review.data.inputs)
    suffix, content = _corrected_copy(review)
    copy = folder / (re.sub(r'[\\/:*?"<>|]', "_", audit.name) + f"_corrected{suffix}")
    what = "Your items and their consensus" if review.is_consensus else "Your data"
    page.file(copy.name, None, f"{what}, with {count(review.changed.sum(), 'label')} put right")
    with writing_file(copy, _COPY, inputs=review.data.inputs) as staged:
        staged.write_bytes(content)
        return [copy, *page.write(folder, inputs=review.data.inputs)]


def _sheet(audit: Any, batch: NDArray, folder: Path) -> pd.DataFrame:
    """Put our columns before the user's, and the batch before the checked rows and the rest."""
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
    theirs = review.data.written
    both = beside(theirs, ours[OURS[1:] + BOOKKEEPING].set_axis(theirs.index).reset_index())
    return both.iloc[order, np.roll(np.arange(both.shape[1]), len(OURS + BOOKKEEPING))]


def _portable(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Name the file as seen from the sheet, so that the two can be moved or shared together."""
    if "file" not in settings:
        return settings
    file = Path(settings["file"])
    with suppress(ValueError):  # it is on another drive
        file = Path(os.path.relpath(file.parent.resolve() / file.name, folder.resolve()))
    return settings | {"file": file.as_posix()}


def _protect_checks(review: Review, folder: Path) -> None:
    """Have a sheet and the corrected copies backed up if it holds a check that the review lacks."""
    ours = untouched(folder)
    for path in sheets_in(folder):
        sheet = Sheet.read(path) if path.name in ours else None
        if sheet and is_filled(sheet.ours["right_label"]).any():
            with suppress(ValueError):
                if np.array_equal(review.with_checks(sheet).true, review.true):
                    continue
            for name in [path.name, *(name for name in ours if ours[name]["kind"] == _COPY)]:
                disown(folder, name)


def _corrected_copy(review: Review) -> tuple[str, bytes]:
    """Return the suffix and the content of a copy in which only the checked labels have changed.

    Each label is changed where it stands, so that all else keeps its spelling and its format. The
    copy is then read back. If it is not as it should be, the table is written anew.
    """
    old, column, given = review.data.written, review.column, review.data.given
    # A class is spelt as most of its rows spell it.
    cells, codes = old[column].to_numpy(object, copy=True), given.cat.codes.to_numpy()
    for code in np.unique(review.true[review.changed]):
        spellings = old[column].to_numpy(object)[codes == code]
        spelling = mode([*spellings] or [given.cat.categories[code]])
        cells[review.changed & (review.true == code)] = np.array([spelling], object)
    new = old.copy()
    new[column] = pd.Series(cells, old.index, object)

    source, options = review.data.source, review.settings["options"]
    suffix = Path(review.settings.get("file", "")).suffix.lower()
    if review.is_consensus:  # a new column, without the votes; no answer is changed
        new = new.iloc[:, 1:]
    elif source is not None:
        layout = Layout(**{key: options[key] for key in Layout._fields if key in options})
        edit: Callable[..., bytes] = _EDITORS.get(suffix, _edit_text)
        with suppress(ValueError, LookupError), tempfile.TemporaryDirectory() as scratch:
            content = edit(source.read_bytes(), old, new[column][review.changed], layout)
            (copy := Path(scratch, source.name)).write_bytes(content)
            if np.array_equal(read_table(copy, layout).as_written().loc[new.index], new):
                return source.suffix, content
    suffix = ".xlsx" if suffix in (".xlsx", ".xlsm") else ".csv"
    return suffix, spreadsheet(new, suffix)


def _edit_text(data: bytes, old: pd.DataFrame, labels: pd.Series, layout: Layout) -> bytes:
    encoding = _decode(data, layout)[1]
    text = data.decode(encoding)
    starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))]
    # A label is in quotes if the file has it so.
    marks = {label: next((q for q in "\"'" if f"{q}{label}{q}" in text), "") for label in {*labels}}
    pieces, done = [], 0
    for line, label in labels.items():
        *before, own = old.loc[line, : labels.name]
        start = end = starts[line - 1]
        for _ in range(1 + sum(cell.count(own) for cell in before)):  # they may hold its text too
            start = text.index(own, end)
            end = start + len(own)
        if start and text[start - 1] == text[end : end + 1] and text[end] in "\"'":
            start, end = start - 1, end + 1
        pieces += [text[done:start], f"{marks[label]}{label}{marks[label]}"]
        done = end
    return "".join([*pieces, text[done:]]).encode(encoding)


def _edit_workbook(data: bytes, old: pd.DataFrame, labels: pd.Series, layout: Layout) -> bytes:
    from openpyxl import load_workbook

    book, file = load_workbook(io.BytesIO(data)), io.BytesIO()
    pages = [page for page in book.worksheets if layout.sheet in (None, page.title)]
    above = (row for page in pages for row in page.iter_rows(max_row=old.index[0] - 1))
    header = [cell for row in above for cell in row if tidy(as_text(cell.value)) == labels.name][-1]
    for row, label in labels.items():
        cell = header.parent.cell(row, header.column, getattr(label, "value", str(label)))
        cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    book.save(file)
    return file.getvalue()


def _edit_parquet(data: bytes, old: pd.DataFrame, labels: pd.Series, layout: Layout) -> bytes:
    import pyarrow.parquet as pq

    table, file = pq.read_table(io.BytesIO(data)), io.BytesIO()
    place, rows = table.column_names.index(labels.name), np.arange(len(table))
    like = dict(zip(old[labels.name], old.index, strict=True))  # a row that has each label
    rows[labels.index - 1] = [like[label] - 1 for label in labels]
    pq.write_table(table.set_column(place, table.field(place), table[place].take(rows)), file)
    return file.getvalue()


_EDITORS = {".xlsx": _edit_workbook, ".parquet": _edit_parquet, ".pq": _edit_parquet}
