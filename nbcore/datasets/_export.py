"""The one writer of CSV files and workbooks. In a spreadsheet, each cell keeps its type."""

import datetime
import io
import re
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from ._table import Stored, as_text

# What a spreadsheet would calculate. A signed number or a lone dash is no formula.
_SIGNED = r"[-+][$€£¥]?[\d., ]*([eE][-+]?\d+)?[%$€£¥]?\s*\Z"
_FORMULA = re.compile(rf"[\t\r]|\s*(?!{_SIGNED})[-+=@＝＋－＠]")
# What XML cannot hold is written as _x0001_, and so is the first character of a look-alike.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{1,4}_)")
_LONGEST_TEXT = 32_767
_SHEET = (1_048_575, 16_384)


def beside(rows: pd.DataFrame, extra: pd.DataFrame) -> pd.DataFrame:
    """Put columns to the right of a user's rows, by position, under names that are still free."""
    names = list(rows)
    for name in extra:
        candidates = (f"{name}_{i}" if i > 1 else name for i in range(1, len(names) + 2))
        names.append(next(free for free in candidates if free not in names))
    return pd.concat([rows, extra.set_axis(rows.index)], axis=1).set_axis(names, axis=1)


def as_inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would calculate."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def spreadsheet(
    frame: pd.DataFrame, suffix: str = ".csv", *, index: bool = False, **form: Any
) -> bytes:
    """Write a frame as the bytes of a .csv, .tsv or .xlsx file, with its index if that is asked.

    A workbook may have `hidden` columns, and `choices`: a column's name and its drop-down list.
    """
    header = [": ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame]
    cells = frame.set_axis(range(len(header)), axis=1)
    if index:
        header = [*(name or "" for name in frame.index.names), *header]
        cells = cells.rename_axis([-1 - i for i in range(frame.index.nlevels)]).reset_index()
    if suffix.lower() == ".xlsx":
        return _workbook(cells.set_axis(header, axis=1), **form)
    for j, column in cells.select_dtypes(exclude=["number", "bool"]).items():
        if any(as_inert(cell) is not cell for cell in column.unique()):
            cells[j] = np.array(list(map(as_inert, column)), dtype=object)
    mark, header = "\t" if suffix.lower() == ".tsv" else ",", list(map(as_inert, header))
    text = cells.to_csv(sep=mark, header=header, index=False, lineterminator="\r\n")
    return text.encode("utf-8-sig")  # Excel needs the byte-order mark to see UTF-8


def check_sheet(shape: tuple[int, int]) -> None:
    """Refuse a table that no worksheet holds."""
    if shape[0] > _SHEET[0] or shape[1] > _SHEET[1]:
        raise ValueError(f"a worksheet cannot hold {shape[0]:,} × {shape[1]:,} cells; write a .csv")


def _workbook(frame: pd.DataFrame, hidden: Any = (), choices: Any = None) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    def cell(given: object, name: str) -> object:
        value = given.value if isinstance(given, Stored) else given
        if isinstance(value, np.number | np.bool_):
            value = value.item()
        if not (text := as_text(given)):
            return None
        if not _fits_a_cell(value):
            text = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
            if len(text) > _LONGEST_TEXT:
                raise ValueError(
                    f"column {name[:60]!r} has a text of {len(text):,} characters, and a "
                    f"worksheet's cell holds {_LONGEST_TEXT:,}; write a .csv"
                )
            written = WriteOnlyCell(sheet, text)
            written.data_type = "s"
            return written
        if type(value) is float:  # openpyxl would round it to 16 digits
            written = WriteOnlyCell(sheet, repr(value))
            written.data_type = "n"
        elif isinstance(value, datetime.datetime) and value.time() == datetime.time():
            written = WriteOnlyCell(sheet, value.date())
        else:
            written = WriteOnlyCell(sheet, value)
        if (shown := getattr(given, "number_format", "")) not in ("", "General"):
            written.number_format = shown
        return written

    check_sheet(frame.shape)
    book, file = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("rows")
    sheet.freeze_panes = "A2"
    names = list(map(str, frame))
    for j, name in enumerate(names, start=1):  # a date that is too wide shows as ####
        longest = max(map(len, [name, *map(as_text, frame.iloc[:100, j - 1])]))
        sheet.column_dimensions[get_column_letter(j)].width = min(max(longest + 2, 11), 22)
        sheet.column_dimensions[get_column_letter(j)].hidden = name in hidden
    try:
        if choices:  # on a sheet of their own, where they may be many and hold commas
            (name, values), listing = choices, book.create_sheet("choices")
            listing.sheet_state, letter = "hidden", get_column_letter(names.index(name) + 1)
            for value in values:
                listing.append([cell(value, name)])
            rule = DataValidation("list", f"choices!$A$1:$A${len(values)}", allow_blank=True)
            rule.add(f"{letter}2:{letter}{len(frame) + 1}")
            sheet.data_validations.append(rule)
        for row in (names, *frame.itertuples(index=False)):
            sheet.append(list(map(cell, row, names)))
    finally:
        book.save(file)  # which also removes openpyxl's temporary file
    return file.getvalue()


def _fits_a_cell(value: Any) -> bool:
    """Tell whether a worksheet has a type that holds this value without loss."""
    if isinstance(value, int | Decimal):
        return len(str(value).strip("-").replace(".", "")) <= 15
    if isinstance(value, datetime.date | datetime.time):
        return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
    return abs(value) < np.inf if type(value) is float else isinstance(value, datetime.timedelta)
