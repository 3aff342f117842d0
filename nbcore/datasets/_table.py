"""A file's cells, which every format is turned into, and where among them the table lies.

First come the container and its helpers, then the limits on size, and then the search for the
header, which delimited text and worksheets share.
"""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from itertools import pairwise, repeat, takewhile
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._support.prose import count
from ._dataset import Note, NoteKind

_INVISIBLE = str.maketrans("\u00a0\u202f", "  ", "\u200b\ufeff")


UNIT = (
    r"[kcmµμnd]?(?:g|m|l)(?:/\w+)?|lbs?|oz|ft|in|mi|m?s|sec|min|h|hr|hour|day|week|month|year|yr|"
    r"°[cf]?|[kmgt]b"
)


class Style(NamedTuple):
    """How a column's numbers or dates are written."""

    decimal: str = ""  # the mark, if the file shows one
    unit: str = ""
    order: str = ""  # of day and month, if it holds dates
    words: tuple[str, ...] = ()  # those that stand for a missing value


class Spelling(NamedTuple):
    """How a file is written: what the user said, and what a second file is read by."""

    missing: tuple[str, ...] = ()
    decimal: str | None = None
    delimiter: str | None = None
    code_page: str | None = None
    styles: dict[str, Style] = {}  # noqa: RUF012 (never changed in place)


class Layout(NamedTuple):
    """What the caller knows of how a file is written."""

    delimiter: str | None = None
    encoding: str | None = None
    header_line: int | None = None
    sheet: str | None = None
    features: tuple[str, ...] = ()  # the columns to expect, in a file read like another
    earlier: Spelling = Spelling()  # that of the other file


@dataclass
class FileTable:
    """A file's cells, what the file says of its columns, and what is worth telling the user.

    A column is ``float64`` or ``category`` where the file says so, and else text. The index has
    each row's place in the file, and is named "line" or "row".
    """

    cells: pd.DataFrame
    written: Callable[[], pd.DataFrame] | None = None  # the cells as text, if they have types
    decimal_point: bool = True  # whether 1.234 is a decimal when nothing else in the file tells
    target: str | None = None
    unused: list[str] = field(default_factory=list)  # marked as no features
    unnamed: list[str] = field(default_factory=list)  # not named by whoever made the table
    nominal: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    missing: tuple[str, ...] = ()  # the format's own marks
    delimiter: str | None = None
    code_page: str | None = None
    styles: dict[str, Style] = field(default_factory=dict)  # of the columns typed so far
    notes: list[Note] = field(default_factory=list)

    def note(self, kind: NoteKind, message: str, *columns: str) -> None:
        """Record a decision or a doubt, and the columns that it is about."""
        self.notes.append(Note(kind, message, *columns))

    def place(self, row: SupportsIndex) -> str:
        """Say where a row is in the file."""
        return f"{self.cells.index.name} {self.cells.index[int(row)]}"

    def as_written(self) -> pd.DataFrame:
        """Return every cell as the text that the file holds. Numbers and dates are `Stored`."""
        cells = self.written().loc[self.cells.index] if self.written else self.cells
        texts = {
            name: column.fillna("NA").to_numpy(object)  # R's missing values
            if isinstance(column.dtype, pd.ArrowDtype)
            else list(map(as_text, column))
            for name, column in cells.items()
        }
        return pd.DataFrame(texts, cells.index, dtype=object)


class Stored(str):
    """The text of a cell that is a number or a date, with the value and format for a worksheet."""

    __slots__ = ("number_format", "value")
    value: Any
    number_format: str


class Uncalculated(str):
    """A formula whose result the workbook does not hold."""


def as_stored(value: object, number_format: str = "", text: str | None = None) -> str:
    """Return a value's text, which keeps the value unless that is text or missing."""
    text = as_text(value) if text is None else text
    if not text or isinstance(value, str):
        return text
    cell = Stored(text)
    cell.value, cell.number_format = value, number_format
    return cell


def as_text(value: object) -> str:
    """Write a typed value as it would stand in a CSV file."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return "" if value is pd.NaT else str(value).removesuffix(" 00:00:00")
    return "" if value is None or value is pd.NA else str(value)


def option(name: str) -> str:
    """Name an option for the callers of the function and of the command alike."""
    return f"{name}= (--{name.replace('_', '-')})"


def tidy(text: str) -> str:
    """Remove the differences that cannot be seen, outer spaces among them."""
    return text.strip() if text.isascii() else unify(text).strip()


def folded(name: str) -> str:
    """Spell a column's name without its case and spacing."""
    return re.sub(r"[\s_.]+", "", tidy(name).casefold())


def as_arrow(column: pd.Series) -> pa.Array:
    """Return a column of any type as text. A missing value is empty."""
    if not isinstance(column.dtype, pd.ArrowDtype):
        return pa.array(map(as_text, column), pa.string())
    texts = pa.array(column.array)
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    return texts.fill_null("") if texts.null_count else texts


def tidied(column: pd.Series | pa.Array) -> pa.Array:
    """Tidy a whole column."""
    texts = as_arrow(column) if isinstance(column, pd.Series) else column
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        return pc.ascii_trim(texts, " \t\n\r\v\f\x1c\x1d\x1e\x1f")
    coded = texts.dictionary_encode()
    return pa.array(map(tidy, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)


def unify(text: str) -> str:
    """Use one kind of space, and one of the two ways to write é."""
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE))


def listed(values: Iterable[object], most: int = 5) -> str:
    """Quote the first few values."""
    shown = [repr(str(value)[:60]) for value in values]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def check_unique(names: Iterable[str]) -> None:
    """Refuse column names that repeat."""
    if twice := [name for name, n in Counter(names).items() if n > 1]:
        raise ValueError(f"it has duplicate columns named {listed(twice)}; give each its own name")


def find(name: object, names: Sequence[str], what: str) -> str:
    """Return the name that was asked for, or refuse and suggest the nearest."""
    wanted = tidy(str(name))
    if wanted in names:
        return wanted
    folded = {other.casefold(): other for other in names}
    if nearest := get_close_matches(wanted.casefold(), folded, n=1):
        raise ValueError(f"there is no {what} {wanted!r}; did you mean {folded[nearest[0]]!r}?")
    raise ValueError(f"there is no {what} {wanted!r}; it has {listed(names, 12)}")


MAX_BYTES = 1_000_000_000
MAX_CELLS = 50_000_000
MAX_COLUMNS = 50_000


def check_bytes(size: int, what: str = "it has") -> None:
    """Refuse a file that is too large."""
    if size > MAX_BYTES:
        raise ValueError(f"{what} {size:,} bytes; the limit is {MAX_BYTES:,}")


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table that is too large."""
    if columns > MAX_COLUMNS:
        raise ValueError(f"it has {columns:,} columns; the limit is {MAX_COLUMNS:,}")
    if rows * columns > MAX_CELLS:
        raise ValueError(
            f"it has about {rows:,} rows of {columns:,} columns; the limit is {MAX_CELLS:,} cells"
        )


Row = tuple[int, list[str]]  # its number in the file, and its cells

SAMPLE = 300  # the rows from which a file's layout is judged
FOOTNOTE = re.compile(r"[*#†©]+ ?\w|[^\W\d][\w ]*: \S")  # such as "Source: WHO"
_MISSING = ("", "?", "NA", "NaN", "nan")
_NUMBER = re.compile(
    r"[-+−]?[$€£]? ?(\d{1,3}([.,' ]\d{3})+([.,]\d+)?|\d*[.,]?\d+)([eE][-+]?\d+)? ?[%€]?"
)


class Header(NamedTuple):
    """The names of the columns, and the row below which the table starts; 0 if no row has them."""

    number: int
    names: list[str]
    notes: tuple[Note, ...] = ()
    refusal: str = ""  # it waits, since ragged rows are the more telling fault


def is_blank(cells: Iterable[str]) -> bool:
    """Tell whether nothing is written in these cells."""
    return not any(map(tidy, cells))


def usual_width(rows: list[Row]) -> int:
    """Count the cells that most of the last rows have."""
    widths = Counter(len(cells) for _, cells in rows[-SAMPLE:] if len(cells) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def first_rows(rows: Iterable[Row], header_line: int | None) -> list[Row]:
    """Take the rows up to the header, and a sample from there on."""
    taken: list[Row] = []
    for row in rows:
        taken.append(row)
        if len(taken) >= SAMPLE and taken[-SAMPLE][0] >= (header_line or 0):
            break
    return taken


def find_header(rows: list[Row], layout: Layout, unit: str, optional: bool = False) -> Header:
    """Find the header among the first rows. If it is `optional`, data may come first."""
    if not rows:
        raise ValueError("the file is empty")
    given, refusal, notes, hint = layout.header_line, "", [], option("header_line")
    if given is None and (known := set(map(folded, layout.features))):
        given = next((number for number, cells in rows if known <= set(map(folded, cells))), None)
        # The training file had no header either.
        unnamed = given is None and all(re.fullmatch(r"v\d+", name) for name in known)
        given = 0 if unnamed and known.isdisjoint(map(folded, rows[0][1])) else given
    # A survey's export has the names, the questions, and then a line for the survey's own use.
    survey = next((i for i, (_, c) in enumerate(rows) if '{"ImportId"' in "".join(c[:1])), 0)
    if survey > 1 and given is None:
        given = rows[survey - 2][0]
    if given is None:
        start, grid, refusal = _guess_header(rows, unit)
        if optional and grid and _mostly_data(grid):
            note = f"no {unit} seems to name the columns; if one does, give it as {hint}"
            return _numbered(rows, layout)._replace(notes=(Note("reading", note),))
        if name := _name_among_values(grid):
            warning = (
                f"the column name {name!r} is also one of its values; set {hint} to 0 if {unit} "
                f"{rows[start][0]} is data, or to {rows[start][0]} if it is the header"
            )
            notes.append(Note("warning", warning))
    elif given == 0:
        return _numbered(rows, layout)
    elif (start := next((i for i, (number, _) in enumerate(rows) if number == given), -1)) < 0:
        raise ValueError(f"{unit} {given} is empty, so it cannot be the header")
    if start:
        note = f"the header is {unit} {rows[start][0]}; the text above it was skipped"
        notes.append(Note("reading", note))
    last = max(start, survey)
    if layout.header_line is None and last == start and _describes(rows[start:]):
        last, refusal = start + 1, ""
    if last > start:
        note = f"the header goes on to {unit} {rows[last][0]}, with questions or units"
        notes.append(Note("reading", note))
    return Header(rows[last][0], rows[start][1], tuple(notes), refusal)


def _describes(rows: list[Row]) -> bool:
    """Tell whether the second row has the questions or the units of the names in the first."""
    grid = [list(map(tidy, cells)) for _, cells in rows[:9] if len(cells) == len(rows[0][1])]
    if len(grid) < 4 or len(rows[1][1]) != len(grid[0]):
        return False
    verdicts = [
        bool(re.fullmatch(rf"[\[(]\D.*[\])]|%|(?i:(?:{UNIT})s?)|.*\w ?\?", cell))
        or (
            " " not in name
            and " " in cell
            and (cell.count(" ") > 1 or folded(cell) == folded(name))
        )
        for name, cell in zip(grid[0], grid[1], strict=True)
        if cell.strip("-–")
    ]
    if (verdicts and 2 * sum(verdicts) <= len(verdicts)) or any(map(is_number, grid[1])):
        return False
    return any(  # it stands above numbers
        cell not in _MISSING and sum(map(is_number, below)) > 1
        for cell, *below in zip(*grid[1:], strict=True)
    )


def _mostly_data(grid: list[list[str]]) -> bool:
    """Tell whether the first row is like the others, and more than a numbering of the columns."""
    verdicts, numbers = fits(grid, 0), [cell for cell in grid[0] if is_number(cell)]
    counting = len(numbers) > 1 and all(map(str.isdecimal, numbers))
    counting = counting and all(int(a) < int(b) for a, b in pairwise(numbers))
    return 2 * sum(verdicts) > len(verdicts) and (all(verdicts) or not counting)


def _numbered(rows: list[Row], layout: Layout) -> Header:
    names = [f"V{j + 1}" for j in range(usual_width(rows))]
    names = list(layout.features) if len(layout.features) == len(names) else names
    titles = list(takewhile(lambda r: len(r[1]) < len(names) and not is_number(r[1][-1]), rows))
    notes = [Note("reading", f"{cells[0][:40]!r} was skipped as a title") for _, cells in titles]
    return Header(titles[-1][0] if titles else 0, names, tuple(notes))


def cut_table(cells: pd.DataFrame, odd: list[Row], header: Header, layout: Layout) -> FileTable:
    """Take the table below a header, from rows of the usual width and the `odd` ones."""
    unit, names, notes = cells.index.name, list(map(tidy, header.names)), list(header.notes)
    if len(names) < 2 and not layout.features:
        raise ValueError(
            "it has one column, but needs a class and a feature; "
            f"if another mark separates the values, give it as {option('delimiter')}"
        )
    cells = cells.loc[header.number + 1 :]
    odd = [row for row in odd if row[0] > header.number and not is_blank(row[1])]
    repeats = [number for number, row in odd if row == header.names]
    if header.number and len(names) == cells.shape[1] > 1:
        repeats += list(_rows_of(cells, names))
    if repeats:
        notes.append(Note("reading", f"skipped {count(len(repeats), 'repeat')} of the header"))
        odd = [row for row in odd if row[1] != header.names]
    empty = list(_rows_of(cells, repeat("")))
    if unit == "row" and len(cells):  # a worksheet does not store them
        empty += list(pd.RangeIndex(cells.index[0], cells.index[-1]).difference(cells.index))
    if empty and layout.features:
        notes.append(Note("reading", f"skipped {count(len(empty), 'empty row')}"))
    if skipped := [*repeats, *empty]:
        cells = cells.drop(index=skipped, errors="ignore")
    if cells.empty and not odd:
        raise ValueError("it has a header but no rows")
    while odd and len(cells) and odd[-1][0] > cells.index[-1] and len(odd[-1][1]) < cells.shape[1]:
        if not FOOTNOTE.match(text := odd[-1][1][0].lstrip(" ")):
            break
        notes.append(footer_note(f"{unit} {odd.pop()[0]}", text))
    cells = _even_out(cells, odd, names, tabs=layout.delimiter == "\t")
    if header.refusal:
        raise ValueError(header.refusal)
    table = FileTable(cells, notes=notes)
    _name_columns(table, names)
    return table


def footer_note(place: str, text: str) -> Note:
    """Tell of a last row that is no case."""
    return Note("reading", f"{place}, {text[:40]!r}, was skipped as a footer")


def _rows_of(cells: pd.DataFrame, texts: Iterable[str]) -> pd.Index:
    """Find the rows that hold just these texts. Few are left to try after the first column."""
    rows = np.arange(len(cells))
    for (_, column), text in zip(cells.items(), texts, strict=False):
        rows = rows[pc.equal(tidied(column), text).to_numpy(zero_copy_only=False)[rows]]
        if not rows.size:
            break
    return cells.index[rows]


def _even_out(cells: pd.DataFrame, odd: list[Row], names: list[str], tabs: bool) -> pd.DataFrame:
    """Refuse ragged rows, allowing for delimiters that merely trail."""
    shortest = min([len(row) for _, row in odd] + [cells.shape[1]] * (len(cells) > 0))
    width = shortest if shortest < len(names) and is_blank(names[shortest:]) else len(names)
    suspects = cells.index[: 0 if cells.shape[1] == width else None]
    if cells.shape[1] > width:
        suspects = suspects.difference(_rows_of(cells.iloc[:, width:], repeat("")))
    for number, row in sorted(odd + [(n, list(map(as_text, cells.loc[n]))) for n in suspects[:1]]):
        if len(row) < width or not is_blank(row[width:]):
            hint = "; a value that holds the delimiter needs quotes" * (len(row) > width)
            if tabs and len(row) > width == sum(map(bool, row)):
                hint = f"; if its doubled tab is one, set {option('delimiter')} to 'whitespace'"
            raise ValueError(
                f"the rows are ragged: {cells.index.name} {number} has {len(row)} "
                f"value{'s' * (len(row) > 1)} where the header has {width}{hint}"
            )
    rest = pd.DataFrame([row[:width] for _, row in odd], [number for number, _ in odd])
    if len(rest):
        rest = rest.astype(cells.dtypes.iloc[0]).rename_axis(cells.index.name)
        cells = pd.concat([cells, rest]).sort_index() if len(cells) else rest
    return cells.iloc[:, :width]


def _name_columns(table: FileTable, header: list[str]) -> None:
    names = {
        j: header[j] or f"column {j + 1}"
        for j, column in table.cells.items()
        if header[j] or not is_blank(map(as_text, column.unique()))
    }
    check_unique(names.values())
    if 2 * sum(map(is_number, names.values())) > len(names):
        hint = f"if they are data, set {option('header_line')} to 0"
        table.note("reading", f"most column names are numbers; {hint}")
    table.unnamed = [name for j, name in names.items() if not header[j]]
    table.cells = table.cells[list(names)].set_axis(list(names.values()), axis=1)


def _name_among_values(grid: list[list[str]]) -> str | None:
    """Find a sign that the header is a row of data. Features may well be numbered, though."""
    if not grid or 2 * sum(verdicts := fits(grid, 0)) <= len(verdicts):
        return None
    for name, *column in zip(grid[0], *(row for row in grid if row != grid[0]), strict=True):
        if name and (not is_number(name) or name == grid[0][-1]) and name in column:
            return name
    return None


def _guess_header(rows: list[Row], unit: str) -> tuple[int, list[list[str]], str]:
    """Skip titles. Return the header's position, the rows from it on, and any reason to refuse."""
    width = usual_width(rows)
    full = [cells for _, cells in rows if len(cells) == width]
    used = [j for j in range(width) if any(tidy(cells[j]) for cells in full)]
    if len(used) < 2:
        return 0, [], ""
    # The rows that span the table, cut down to the columns in use.
    spans = [
        (i, [tidy(cells[j]) for j in used])
        for i, (_, cells) in enumerate(rows)
        if len(cells) > used[-1] and is_blank(cells[used[-1] + 1 :])
    ]
    grid = [cells for _, cells in spans]
    filled = [sum(map(bool, cells)) for cells in grid]
    at = next((k for k, n in enumerate(filled) if 2 * n > len(used)), 0)
    # Notes such as "Exported, 3 May" may fill several cells. The header is then a later row that
    # is unlike the data, and fuller than they are or set apart from them.
    numbers, usual = [rows[i][0] for i, _ in spans], np.median(filled)
    for k in range(at + 1, min(at + 30, len(grid) - 1)):
        if filled[k] < filled[at] or 2 * filled[k] <= len(used) or grid[k][0].endswith(":"):
            continue
        verdicts, gap = fits(grid, k), numbers[k] > numbers[k - 1] + 1
        apart = gap or filled[k - 1] < filled[k] or grid[k - 1][0].endswith(":")
        stands_out = apart and verdicts and grid.count(grid[k]) == 1
        if not any(verdicts) and (filled[k] > filled[at] or stands_out):
            at = k
        elif filled[k] >= usual and (not apart or 2 * sum(verdicts) > len(verdicts)):
            break
    start, verdicts, refusal = spans[at][0], fits(grid, at), ""
    number, hint = rows[start][0], option("header_line")
    below = fits(grid, at + 1) if len(grid) > at + 4 else []
    if verdicts and all(verdicts):
        if start and len(rows[start - 1][1]) not in (1, width):
            return start - 1, [], f"{unit} {rows[start - 1][0]} may be the header; set {hint}"
        refusal = (
            f"{unit} {number} looks like data, not column names; "
            f"set {hint} to the header's {unit} number, or to 0 if there is none"
        )
    elif len(below) > 1 and not any(below) and grid[at + 1] not in grid[at + 2 :] + grid[: at + 1]:
        second = rows[spans[at + 1][0]][0]
        refusal = (
            f"{unit}s {number} and {second} both look like headers; "
            f"set {hint} to {second} if that holds the names, or to {number} if it is data"
        )
    return start, grid[at:], refusal


def fits(grid: list[list[str]], row: int) -> list[bool]:
    """Tell, for each column that gives evidence, whether a row's cell is like those below it."""
    verdicts = []
    others = [cells for cells in grid[row + 1 :] if cells != grid[row]]  # a header may recur
    for cell, *column in zip(grid[row], *others, strict=True):
        below = [value for value in column if value not in _MISSING]
        if cell in _MISSING or not below:
            continue
        if 2 * sum(map(is_number, below)) > len(below):
            verdicts.append(is_number(cell) or cell in below)
        elif cell in below or 2 * len(set(below)) <= len(below):
            verdicts.append(cell in below)
    return verdicts


@lru_cache(maxsize=8192)  # the first rows are gone through several times
def is_number(cell: str) -> bool:
    """Tell roughly whether a cell holds a number."""
    return _NUMBER.fullmatch(cell.strip()) is not None
