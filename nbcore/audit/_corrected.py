"""A copy of the user's file in which only the checked labels have changed.

Each label is changed where it stands, so that all else keeps its spelling and its format. The copy
is then read back. If it is not as it should be, the table is written anew.
"""

import io
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd

from ..datasets._export import spreadsheet
from ..datasets._formats import _decode, read_table
from ..datasets._table import Layout, as_text, tidy
from ._review import Review


def corrected_copy(review: Review) -> tuple[str, bytes]:
    """Return the copy's suffix and its content."""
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
