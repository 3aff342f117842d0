"""From cells to types: whether a column holds numbers, dates or categories."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from .._encoding import as_table
from .._support.prose import count
from ..text._columns import TEXT, reads_as_text
from ._dataset import Dataset, Note
from ._dates import EPOCH, ORDERS, as_years, may_be_date, seconds
from ._levels import NO_VALUE, tidy_levels
from ._table import (
    UNIT,
    FileTable,
    Spelling,
    Stored,
    Style,
    Uncalculated,
    as_arrow,
    as_stored,
    as_text,
    listed,
    option,
    tidied,
)

_Data = TypeVar("_Data", bound=Dataset)
_INFINITY = r"(?i)[-+−]?(inf|infinity|∞)"
_MONEY = r"USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|INR|(?:R|US|A|C)\$|Rs\.?|kr\.?|[₹₽₩]"
_QUANTITY = re.compile(
    rf"(?:({_MONEY}) ?(?=[-\d]))?([-+−]?[\d.,'’ ]*\d(?:[eE][-+]?\d+)?+)"
    r"(?(1)| ?((?:sq\.? |fl\.? )?(?:[^\W\d_]|[°℃‰₹₽₩])\S{0,11}(?: old| per \w+)?))"
)
_HAS_UNIT = re.compile(rf"\n(?:[-+−]?[\d.,'’ ]++(?![eE][-+\d])[^-+%/:\n]|{_MONEY})")
_TICKS = r"([1-9]|1[0-5])(, ?([1-9]|1[0-5]))*"  # the boxes that were ticked in a survey
_WIDE = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width forms of ASCII
_OTHER = {".": ",", ",": "."}
_SPACE = "\\s\u2000-\u200a\u205f\u3000"
_PLAINER = {
    f"[{_SPACE}'’$€£¥]": "",
    r"^\((.*)\)$|^(.*)-$": r"-\1\2",  # an accountant's negatives
    r"^\+?[-−]+": "-",
    r"^([^eE]*)%$": r"\1e-2",
    r"^\+": "",
}
# What a worksheet shows whole: no unit, padding, time zone or missing day, and few enough digits.
_BARE_NUMBER = re.compile(r"\s*(?!-?\d{16}|0\d)[-−]?[\d.,'’\s]+([eE][-+]?\d+)?\s?%?\s*")
_BARE_DATE = re.compile(r"(?i)\s*(\w+\W+){2,3}\d+([ T]\d\d?:[\d:.]+( ?[ap]m)?)?\s*")
EXACT = 2**53  # beyond this a float loses digits, so a whole number is a code
LONG = 1000  # rows, beyond which plain numbers are converted in bulk


def type_columns(
    table: FileTable,
    names: list[str],
    categorical: Collection[str | None],
    numeric: Collection[str],
    spelling: Spelling,
    target: str | None = None,
) -> pd.DataFrame:
    """Give some columns of a table the type ``float64``, ``category`` or that of free text.

    Those that `spelling` has a style for held numbers or dates in the training file.
    """
    typed, quantities, dated = {}, [], []
    for name, cells in table.cells[names].items():
        earlier = spelling.styles.get(name)
        missing = ("", "?", *spelling.missing, *table.missing, *(earlier or Style()).words)
        wanted = name in numeric or earlier is not None
        nominal = not wanted and (name in categorical or name in table.nominal)
        if cells.dtype == float and not nominal:
            typed[name] = cells.mask(cells.isin(_missing_numbers(missing, "."))).to_numpy()
        elif cells.dtype == "category" and not wanted and (nominal or name not in table.dates):
            marks = cells.cat.categories.intersection(spelling.missing)
            typed[name] = cells.array.remove_categories(marks)
        else:
            column = Column(table, name, missing, in_bulk=not nominal, earlier=earlier)
            if nominal:
                typed[name] = column.categories()
            elif name != target and column.holds_dates():
                dated.append(column)
            elif wanted or column.holds_numbers(as_class=name == target):
                quantities.append(column)
            elif reads_as_text(pd.Series(levels := column.categories())) and name != target:
                typed[name] = pd.array(levels.astype(object), TEXT)
            else:
                typed[name] = tidy_levels(table, name, levels, name == target)
    ticked = [c for c in quantities if c.name not in numeric and c.could_be_ticks()]
    marks = {m for m in ".," for c in quantities if c not in ticked and c.needs(m).any()}
    if commas := "," in (spelling.decimal or marks):
        table.note("reading", "numbers have decimal commas")
    for column in quantities:
        if column in ticked and not commas:
            typed[column.name] = column.categories()
            column.note(
                f"was read as lists of choices; if they are numbers, set {option('decimal')}"
            )
        else:
            typed[column.name] = column.numbers(spelling.decimal, marks, column.name in numeric)
    orders = {order for order in ORDERS for column in dated if column.needs_order(order).any()}
    typed |= {column.name: as_years(column.dates(orders)) for column in dated}
    for name in names:
        if typed[name].dtype == float and (infinite := np.isinf(typed[name])).any():
            raise ValueError(
                f"column {name!r} has an infinite value ({table.place(infinite.argmax())}); "
                f"infinities must be replaced, or named in {option('missing')}"
            )
    return pd.DataFrame({name: typed[name] for name in names})


def type_frame(data: _Data, features: bool = True) -> _Data:
    """Read the text and dates among the labels, and in the `features`, as those of a file."""
    if data.spelling is not None:  # it has been read already
        return data
    X, y = data.X, data.y
    frame = pd.DataFrame(as_table(X))
    features = features and frame.columns.is_unique
    untyped = {name: column for name, column in frame.items() if features and _is_untyped(column)}
    cells = {str(name): list(map(as_stored, column)) for name, column in untyped.items()}
    table = FileTable(pd.DataFrame(cells, dtype=object).rename_axis("row"))
    typed = type_columns(table, list(cells), (), (), Spelling())
    for name, column in untyped.items():
        if _differs(read := typed[str(name)], column):
            X = frame = frame.copy(deep=False)
            frame[name] = read.to_numpy()  # words stay words, since they may be free text
            told = any(str(name) in note.columns for note in table.notes)
            if read.dtype == float and not told:
                table.note("reading", f"the text in column {name!r} was read as numbers", name)
    for name in [name for name, kind in frame.dtypes.items() if features and kind.kind == "m"]:
        X = frame = frame.copy(deep=False)
        frame[name] = frame[name].dt.total_seconds()
        table.note("reading", f"the durations in column {name!r} were read as seconds", name)
    if np.ndim(y) == 1 and infer_dtype(given := pd.Series(y)) in ("string", "mixed-integer"):
        labels = replace(table, cells=given.to_frame(name := str(given.name or "y")))
        tidy = tidy_levels(labels, name, Column(labels, name, ("", "?")).categories(), True)
        if _differs(pd.Series(tidy), given):
            own = {as_text(label): label for label in given.dropna().unique()}  # 1 stays a number
            y = pd.Series([own.get(t, t) for t in tidy], given.index, object, given.name)
    # Only files have reading options.
    notes = [Note(n.kind, n.message.partition("; ")[0], *n.columns) for n in table.notes]
    return replace(
        data, X=X, y=y, notes=(*data.notes, *notes), spelling=Spelling(styles=table.styles)
    )


def _is_untyped(column: pd.Series) -> bool:
    if column.dtype in ("category", TEXT) or not column.count():
        return False
    kind = infer_dtype(column.dropna())
    if kind.startswith("mixed"):
        plain = all(map(np.isscalar, column.dropna())) and kind != "mixed-integer-float"
    else:
        plain = kind in ("string", "datetime64", "datetime", "date", "period")
    # Values may read like phrases: "9 de julio de 2022", "50 km per hour".
    first = map(str, column.dropna().head(20))
    valued = any(may_be_date(text) or _QUANTITY.fullmatch(text) for text in first)
    return plain and (valued or not reads_as_text(column))


def _differs(typed: pd.Series, given: pd.Series) -> bool:
    texts = [list(map(as_text, column.astype(object))) for column in (typed, given)]
    return typed.dtype == float or texts[0] != texts[1]


def with_values(table: FileTable, spelling: Spelling) -> pd.DataFrame:
    """Return a text file's cells as written, with the numbers and dates among them `Stored`."""
    rows = table.as_written()
    texts = replace(table, cells=rows.copy(), notes=[], styles={})
    marks = {style.decimal for style in table.styles.values()} - {""}
    orders = {style.order for style in table.styles.values()} & {*ORDERS}
    declared = table.cells.select_dtypes("category").columns.difference(table.dates)
    for name in rows.columns.difference([*table.nominal, *declared]):
        style = table.styles.get(name, Style())
        column = Column(texts, name, ("", "?", *spelling.missing, *style.words))
        with suppress(ValueError):  # a column that is no feature may be anything
            values: list[Any]
            if column.holds_dates():
                times = column.dates({style.order} & {*ORDERS} or orders).tolist()
                values = [EPOCH + timedelta(seconds=s) if s == s else s for s in times]
                is_bare = _BARE_DATE.fullmatch
            elif name in table.styles or column.holds_numbers():
                values = column.numbers(style.decimal or spelling.decimal, marks, True).tolist()
                is_bare = _BARE_NUMBER.fullmatch
            else:
                continue
            cells = [
                as_stored(value, "0.0#%" * ("%" in text), text)
                if value == value and is_bare(text)
                else text
                for text, value in zip(rows[name], values, strict=True)
            ]
            rows[name] = pd.Series(cells, rows.index, dtype=object)
    return rows


def as_counts(rows: list[list[str]]) -> np.ndarray:
    """Read a table of counts or shares. No share is 1,200, so there the comma marks thousands."""
    cells = pd.DataFrame({"": [cell for row in rows for cell in row]}, dtype=object)
    column = Column(FileTable(cells), "", ("?",))
    readings = [column.readings[mark] for mark in ".," if column.needs(mark).any()]
    values = readings[0] if readings else np.fmax(*column.readings.values())
    for text in pc.filter(column.texts, np.isnan(values)).to_pylist()[:1]:
        raise ValueError(f"it must be a table of numbers with one decimal mark, but has {text!r}")
    return values[column.codes].reshape(len(rows), -1 if rows else 0)


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    if len(texts) < 500:  # Arrow is quicker for each text, but compiles the pattern on every call
        match = re.compile(pattern, re.ASCII).fullmatch
        return np.array([match(text) is not None for text in texts.to_pylist()], dtype=bool)
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def _numbers(texts: pa.Array, decimal: str) -> np.ndarray:
    """Read numbers as a spreadsheet shows them, such as -1.234,5 or 12%; NaN for the rest."""
    lakhs = rf"[1-9]\d?([{_OTHER[decimal]}]\d\d)+[{_OTHER[decimal]}]\d\d\d|" * (decimal == ".")
    whole = rf"(\d+|{lakhs}[1-9]\d?\d?([{_OTHER[decimal]}{_SPACE}'’]\d\d\d)+)"
    size = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d{{1,4}})?"
    amount = rf"([$€£¥][{_SPACE}]?-?)?{size}[{_SPACE}]?[%$€£¥]?"
    valid = _matches(texts, rf"[-+−]?{amount}|\({amount}\)|{amount}-")
    values = np.full(len(texts), np.nan)
    if not valid.all() and (infinite := _matches(texts, _INFINITY)).any():
        values[infinite] = np.where(_matches(texts, "[-−].*"), -np.inf, np.inf)[infinite]
    if not valid.any():
        return values
    digits = pc.filter(texts, valid)
    digits = pc.replace_substring(pc.replace_substring(digits, _OTHER[decimal], ""), decimal, ".")
    try:
        values[valid] = digits.cast(pa.float64())
    except pa.ArrowInvalid:
        for pattern, plainer in _PLAINER.items():
            digits = pc.replace_substring_regex(digits, pattern, plainer)
        values[valid] = pc.ascii_rtrim(digits, "%").cast(pa.float64())
        values[valid] /= np.where(_matches(digits, ".*%"), 100, 1)  # as in 1e-3%
    return values


@lru_cache
def _missing_numbers(missing: tuple[str, ...], decimal: str) -> np.ndarray:
    """Read the marks of a missing value as numbers, so that -999 also stands for -999.0."""
    first, second = (_numbers(pa.array(missing), mark) for mark in (decimal, _OTHER[decimal]))
    numbers = np.where(np.isnan(first), second, first)
    return numbers[~np.isnan(numbers)]


class Column:
    """The distinct texts of a column, and their values under either decimal mark.

    With `in_bulk`, most plain numbers are converted at once, and are not among the texts.
    `earlier` is its style in the training file.
    """

    def __init__(
        self,
        table: FileTable,
        name: str,
        missing: tuple[str, ...],
        in_bulk: bool = False,
        earlier: Style | None = None,
    ) -> None:
        self.table, self.name, self.missing, self.earlier = table, name, missing, earlier
        column = self.written = table.cells[name]
        if column.dtype == object and Uncalculated in (kinds := list(map(type, column))):
            raise ValueError(
                f"column {name!r} has formulas that were never calculated, as in "
                f"{table.place(kinds.index(Uncalculated))}; open the file in a spreadsheet program "
                "and save it"
            )
        cells, in_bulk = as_arrow(column), in_bulk and isinstance(column.dtype, pd.ArrowDtype)
        self.bulk = plain_numbers(cells, _missing_numbers(missing, ".")) if in_bulk else None
        self.rows = np.flatnonzero(np.isnan(self.bulk[0])) if self.bulk else range(len(cells))
        written = (cells.take(self.rows) if self.bulk else cells).dictionary_encode()
        texts = tidied(written.dictionary)
        marked = pc.is_in(texts, pa.array(missing))
        if whole := [text for text in missing if re.fullmatch("-?[0-9]+", text)]:
            # pandas writes -999 as -999.0; three zeros could be thousands.
            marked = pc.or_(marked, _matches(texts, f"({'|'.join(whole)})[.,]00?"))
        merged = pc.if_else(marked, None, texts).dictionary_encode()
        self.texts = merged.dictionary
        self.codes = merged.indices.fill_null(-1).take(written.indices).to_numpy()  # -1 if missing
        lines = pa.ListArray.from_arrays([0, len(self.texts)], self.texts)
        self.joined = "\n" + pc.binary_join(lines, "\n")[0].as_py() + "\n"  # quick to search

    @cached_property
    def in_full(self) -> "Column":
        """The same column, with every cell among the texts."""
        return (
            Column(self.table, self.name, self.missing, False, self.earlier) if self.bulk else self
        )

    @cached_property
    def counts(self) -> np.ndarray:
        """How many cells have each text."""
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @cached_property
    def size(self) -> int:
        """How many cells are not missing."""
        return int(len(self.written) - len(self.rows) + self.counts.sum())

    @cached_property
    def quantities(self) -> tuple[pa.Array, list[str]]:
        """The texts without their units, and the units: known ones, or one that most cells have."""
        texts = self.texts
        if not self.joined.isascii():
            texts = pa.array([text.translate(_WIDE) for text in texts.to_pylist()])
        if not _HAS_UNIT.search(self.joined):
            return texts, []
        parts = [_QUANTITY.fullmatch(text) for text in texts.to_pylist()]
        names = [_unit_name(part[1] or part[3]) if part else "" for part in parts]
        rows: Counter[str] = Counter()
        for name, n in zip(names, self.counts.tolist(), strict=True):
            rows[name] += n
        known = re.compile(f"{UNIT}|{_MONEY}", re.IGNORECASE).fullmatch
        units = [name for name in rows if name and (known(name) or 2 * rows[name] > self.size)]
        bare = [p[2] if p and name in units else None for p, name in zip(parts, names, strict=True)]
        return pc.coalesce(pa.array(bare, pa.string()), texts), units

    @cached_property
    def readings(self) -> dict[str, np.ndarray]:
        """The value of each text with a decimal point, and with a decimal comma."""
        texts, cells = self.quantities[0], self.written
        point = _numbers(texts, ".")
        if self.joined.isascii() and "." not in self.joined and "," not in self.joined:
            return {".": point, ",": point}
        comma = _numbers(texts, ",")
        if cells.dtype == object:  # a workbook's numbers have one value, whatever is around them
            stored = {cell for cell in cells if isinstance(cell, Stored)}
            comma = np.where([text in stored for text in self.texts.to_pylist()], point, comma)
        return {".": point, ",": comma}

    @cached_property
    def words(self) -> np.ndarray:
        """Which texts are neither numbers nor a usual sign for a missing number."""
        return self._words(self.readings)

    def _words(self, readings: dict[str, np.ndarray]) -> np.ndarray:
        words = np.isnan(np.fmin(*readings.values()))
        return words & ~_matches(self.texts, NO_VALUE) if words.any() else words

    def note(self, message: str) -> None:
        """Tell how the column was read."""
        self.table.note("reading", f"column {self.name!r} {message}", self.name)

    def have(self, sign: str, pattern: str = "") -> np.ndarray:
        """Tell which texts contain a sign, and if there is a pattern, match it."""
        if sign not in self.joined:
            return np.zeros(len(self.texts), dtype=bool)
        return _matches(self.texts, pattern or f".*[{sign}].*")

    def holds_numbers(self, as_class: bool = False) -> bool:
        """Tell whether the texts are numbers, but for strays. Codes and grades are not."""
        values = np.fmin(*self.readings.values())
        if np.isnan(values).all():
            return not len(values)
        padded = self.counts[self.have("\n0", r"0\d+")].sum()
        if padded and padded > max(self.size / 30, self.size >= 10):
            return False
        if (np.abs(values) >= EXACT).any() and _matches(self.texts, rf"-?\d+|{NO_VALUE}").all():
            return False
        units, signed = self.quantities[1], self.have("-\n", r"\d+-").any()
        if not (self.words.any() or units or signed):
            return True
        values = np.unique(np.append(values, self.bulk[0] if self.bulk else []))
        values = values[~np.isnan(values)]
        if signed and np.isin(np.abs(values), range(11)).all():
            return False
        if as_class:
            return not (self.words.any() or units)
        if self.have(",", rf"(\d\d?, ?){{2}}{_TICKS}").any() and self._only_ticks():
            return False
        if len(units) > 1 and len(values) <= 10:
            return False
        if not (mostly := self._mostly(len(values), self.words)) and len(values) > 10:
            self.table.note(
                "warning",
                f"column {self.name!r} holds many numbers and many words, such as "
                f"{self.cite(self.words)}, and was read as categories; to read the words as "
                f"missing, name it in {option('numeric')}",
                self.name,
            )
        return mostly

    def _mostly(self, n_values: int, words: np.ndarray) -> bool:
        """Tell whether some words are strays among values, not categories such as "5 or more"."""
        if n_values > 10:
            return bool(words.sum() <= max(5, n_values / 10))
        rare = self.counts[words].sum() <= max(self.size / 20, self.size >= 5)
        return not words.any() or (rare and not _matches(self.texts, r".*\d.*")[words].any())

    def _only_ticks(self) -> bool:
        return bool(_matches(self.texts, f"{_TICKS}|{NO_VALUE}").all())

    def could_be_ticks(self) -> bool:
        """Tell whether 1, 2 and "1,3" may be a survey's answers as well as decimals."""
        if self.earlier or not self.table.decimal_point or "," not in self.joined:
            return False
        if not (self._only_ticks() and self.in_full._only_ticks()):
            return False
        answers = [list(map(int, re.findall(r"\d+", t))) for t in self.in_full.texts.to_pylist()]
        alone = {ticks[0] for ticks in answers if len(ticks) == 1}
        return bool(alone) and all(
            len({*ticks}) == len(ticks) and (ticks == sorted(ticks) or {*ticks} <= alone)
            for ticks in answers
        )

    def needs(self, mark: str) -> np.ndarray:
        """Tell which texts are numbers under this decimal mark only."""
        return ~np.isnan(self.readings[mark]) & np.isnan(self.readings[_OTHER[mark]])

    def cite(self, which: np.ndarray) -> str:
        """Quote the first of some texts, with its place in the file."""
        return f"{self.texts[np.argmax(which)].as_py()[:40]!r} ({self._place(which)})"

    def _place(self, which: np.ndarray) -> str:
        return self.table.place(self.rows[np.argmax(self.codes == np.argmax(which))])

    def numbers(self, decimal: str | None, marks: set[str], asked: bool) -> np.ndarray:
        """Read the column as numbers, given the decimal marks that the file is seen to use."""
        mark = decimal or self._choose_mark(marks)
        if self.bulk and (self.bulk[1] not in ("", mark) or "%" in self.joined):
            return self.in_full.numbers(mark, marks, asked)
        if (wrong := self.needs(_OTHER[mark])).any():
            raise ValueError(
                f"column {self.name!r} has {self.cite(wrong)}, "
                f"which is no number if {option('decimal')} is {mark!r}"
            )
        values = self.readings[mark]
        if self.words.any() and np.isnan(values).all():
            raise ValueError(
                f"column {self.name!r} is to be numeric but has no number, only "
                f"{self.cite(self.words)} and the like"
            )
        units = [unit for unit in "$£¥€%" if self.have(unit)[~np.isnan(values)].any()]
        if len(units := units + self.quantities[1]) > 1:
            raise ValueError(
                f"column {self.name!r} mixes the units {listed(units)}; convert it to one, or name "
                f"it in {option('categorical')}"
            )
        if units == ["%"] and not asked:
            percent = self.have("%")
            if (plain := ~percent & (np.abs(values) > 1)).any():
                raise ValueError(
                    f"column {self.name!r} mixes {self.cite(percent)} with {self.cite(plain)}; "
                    f"write all as percentages or none, or name it in {option('numeric')} to read "
                    "1% as 0.01 and the rest as they stand"
                )
        if self.quantities[1]:
            self.note(f"was read as numbers, in {units[0]!r}")
        if (minus := self.have("-\n", r"\d+-")).any():
            self.note(f"has {self.cite(minus)}, which was read as a negative number")
        shown = decimal or marks or self.earlier or mark in self.joined
        self.table.styles[self.name] = Style(
            mark if shown else "", "".join(units), words=self._strays(values, self.words)
        )
        numbers = np.append(values, np.nan)[self.codes]
        if self.bulk:
            self.bulk[0][self.rows], numbers = numbers, self.bulk[0]
        numbers[np.isin(numbers, _missing_numbers(self.missing, mark))] = np.nan
        return numbers

    def _strays(self, values: np.ndarray, words: np.ndarray) -> tuple[str, ...]:
        """Tell of the texts that have no value, and return the words among them."""
        if (lost := np.isnan(values)).any():
            message = (
                f"in column {self.name!r}, {listed(pc.filter(self.texts, lost).to_pylist())} "
                f"{'was' if lost.sum() == 1 else 'were'} read as missing, in "
                f"{count(self.counts[lost].sum(), 'row')} from {self._place(lost)} on"
            )
            news = self.earlier is not None and words.any()
            self.table.note("warning" if news else "reading", message, self.name)
        return tuple(pc.filter(self.texts, words).to_pylist())

    @cached_property
    def times(self) -> dict[str, np.ndarray]:
        """The seconds of each text, with the day first and with the month first."""
        return seconds(self.texts)

    def holds_dates(self) -> bool:
        """Tell whether the texts are dates or times, but for strays."""
        if self.bulk or not any(map(may_be_date, self.texts[:20].to_pylist())):
            return False
        n_dates = int((~np.isnan(np.fmin(*self.times.values()))).sum())
        words = self._words(self.times)
        return n_dates > 0 and (self.earlier is not None or self._mostly(n_dates, words))

    def needs_order(self, order: str) -> np.ndarray:
        """Tell which texts are dates in this order of day and month only."""
        return ~np.isnan(self.times[order]) & np.isnan(np.add(*self.times.values()))

    def dates(self, orders: set[str]) -> np.ndarray:
        """Read the column as seconds, given the orders that the file is seen to use."""
        own = {order: which for order in ORDERS if (which := self.needs_order(order)).any()}
        hint = f"write the dates as in 2024-12-31, or name the column in {option('categorical')}"
        if len(own) > 1:
            both = " and the month in ".join(map(self.cite, own.values()))
            raise ValueError(f"column {self.name!r} has the day first in {both}; {hint}")
        doubtful = np.abs(np.subtract(*self.times.values())) > 0
        orders = {*own} or orders or {(self.earlier or Style()).order} & {*ORDERS}
        if doubtful.any() and len(orders) != 1:
            raise ValueError(
                f"in column {self.name!r}, {self.cite(doubtful)} could have the day or the month "
                f"first; {hint}"
            )
        values = self.times[min(orders or ORDERS)]
        order = min(orders) if own or doubtful.any() else "unambiguous"
        self.note(f"holds dates or times ({order}), which were read as years with a fraction")
        words = self._strays(values, self._words(self.times))
        self.table.styles[self.name] = Style(order=order, words=words)
        return np.append(values, np.nan)[self.codes]

    def _choose_mark(self, marks: set[str]) -> str:
        point, comma = self.needs("."), self.needs(",")
        if point.any() and comma.any():
            raise ValueError(
                f"column {self.name!r} mixes decimal marks, in {self.cite(point)} and "
                f"{self.cite(comma)}; use one, or name the column in {option('categorical')}"
            )
        if point.any() or comma.any():
            return "." if point.any() else ","
        if self.earlier and self.earlier.decimal and marks <= {self.earlier.decimal}:
            return self.earlier.decimal
        doubtful = (self.readings["."] != self.readings[","]) & ~np.isnan(self.readings["."])
        if marks == {","} and self.table.decimal_point:
            # A stray "1,2" in another column is too little to turn 1.250 into 1250.
            if not (doubtful := doubtful & self.have(".")).any():
                return ","
        elif len(marks) == 1:
            return min(marks)
        elif self.table.decimal_point:
            doubtful &= self.have(",")
        if doubtful.any():
            raise ValueError(
                f"in column {self.name!r}, the mark in {self.cite(doubtful)} could be for decimals "
                f"or for thousands; set {option('decimal')} to '.' or ','"
            )
        return "."

    def categories(self) -> pd.Categorical:
        """Read the column as categories, sorted as by `level_order`."""
        if self.bulk:
            return self.in_full.categories()
        sizes = np.where(_matches(self.texts, r"-?\d+"), self.readings["."], np.inf)
        order = pc.sort_indices(self.texts).to_numpy()
        order = order[np.argsort(sizes[order], kind="stable")]
        levels = self.texts.take(order).to_numpy(zero_copy_only=False)
        ranks = np.append(np.argsort(order), -1).astype(np.min_scalar_type(-len(order) - 1))
        return pd.Categorical.from_codes(ranks.take(self.codes), levels, validate=False)


def _unit_name(unit: str) -> str:
    """Spell a unit in one way: Kg as kg, and years as year."""
    return re.sub(r"(?<=\w\w)s$", "", unit.casefold().rstrip("."))


def plain_numbers(cells: pa.Array, missing: np.ndarray) -> tuple[np.ndarray, str] | None:
    """Convert the plain numbers of a column of text, and name their decimal mark if they have one.

    NaN stands for each cell that needs a closer look: missing values, words, codes such as 007,
    and enough of the numbers to judge the mark by.
    """
    if len(cells) <= LONG or not re.search(r"\d", head := "".join(cells[:100].to_pylist())):
        return None
    cells, mark = tidied(cells) if " " in head else cells, "," if "," in head else "."
    # Arrow keeps a column's bytes end to end. A plain cell ends in a digit and is not padded with
    # zeros; looking at those bytes is far quicker than a pattern. The others become nulls.
    _, offsets, buffer = cells.buffers()
    ends = np.frombuffer(offsets, np.int32)[cells.offset :][: len(cells) + 1]
    lengths, codes = np.diff(ends), np.frombuffer(buffer, np.uint8)
    if mark == ",":  # it swaps places with the point, which differs from it in one bit
        codes = codes ^ (((codes | 2) == ord(".")).view(np.uint8) * np.uint8(2))
    plain = (lengths > 0) & _is_digit(codes.take(ends[1:] - 1, mode="clip"))
    zeros = np.flatnonzero((codes.take(ends[:-1], mode="clip") == ord("0")) & (lengths > 1))
    plain[zeros] &= ~_is_digit(codes[ends[zeros] + 1])
    buffers = [pa.py_buffer(np.packbits(plain, bitorder="little")), pa.py_buffer(ends)]
    digits = pa.Array.from_buffers(pa.string(), len(cells), [*buffers, pa.py_buffer(codes)])
    try:
        digits[:100].cast(pa.float64())  # so that words such as P17 fail quickly
        values = np.frombuffer(digits.cast(pa.float64()).buffers()[1], count=len(cells))
    except pa.ArrowInvalid:
        return None
    if not (read := plain & (np.abs(values) < EXACT) & ~np.isin(values, missing)).any():
        return None
    values = np.where(read, values, np.nan)
    values[read.argmax()] = np.nan
    if not (codes == ord(".")).any():
        return values, ""
    # One number whose mark cannot stand for thousands settles it; else any with a mark must do.
    for pattern in (r"^-?(0|\d{4,})?\.|\.(\d{0,2}|\d{4,})(\D|$)", r"\."):
        for part in (digits[:100], digits):
            found = pc.match_substring_regex(part, pattern).fill_null(False)
            if (rows := np.flatnonzero(np.array(found) & read[: len(part)])).size:
                values[rows[0]] = np.nan
                return values, mark
    return values, ""


def _is_digit(codes: np.ndarray) -> np.ndarray:
    return (codes >= ord("0")) & (codes <= ord("9"))
