"""The sheet that an owner fills in: our columns, then theirs. It may come back sorted or resaved.

Format 1 lacks ``right_label``, the bookkeeping, and the rows without a label.
"""

import json
import re
from collections.abc import Iterable
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._encoding import meaning
from ..datasets._export import as_inert
from ..datasets._formats import read_table
from ..datasets._table import Layout, as_text, listed, tidy

CSV, WORKBOOK = "rows.csv", "rows.xlsx"
OURS = ["place", "given", "right_label", "suggested", "probability", "note"]
BOOKKEEPING = ["rank", "draw", "audit"]  # the Plan, and in one cell the settings
_ALWAYS = ("given", "suggested", "probability")


class OtherRows(ValueError):
    """A sheet was made for other data."""


class Sheet(NamedTuple):
    """A sheet's cells as text, indexed by where they stand in it."""

    path: Path
    ours: pd.DataFrame
    theirs: pd.DataFrame
    unit: str  # what a place is: a "line", "row" or "index" of the data
    settings: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """Read a file if it starts as our sheets do."""
        layout = _layout(path)
        if layout is None:
            return None
        try:
            cells = read_table(path, layout).as_written()
        except ValueError as error:
            if layout.header_line != 1:  # only a text that has our words, then
                return None
            raise ValueError(f"{path}: {error}") from None
        cells = cells.rename(columns=_unguarded)
        guarded = [name for name in cells if cells[name].str.startswith("'").any()]
        cells[guarded] = cells[guarded].map(_unguarded)

        def first(name: str) -> str | None:
            pattern = "line|row|index" if name == "place" else name.replace("_", ".?")
            return next((n for n in cells if re.fullmatch(rf"(?i)({pattern})(.\d+)?", n)), None)

        found = {name: first(name) for name in OURS + BOOKKEEPING}
        if not (place := found["place"]) or not all(map(found.get, _ALWAYS)):
            return None
        if all(map(found.get, BOOKKEEPING)) and not found["right_label"]:
            raise ValueError(f"{path} has lost its column 'right_label'; give it that name again")
        if not found["right_label"]:  # format 1, where any such columns are the user's
            found |= dict.fromkeys(BOOKKEEPING)
        ours = pd.DataFrame({key: cells[name] if name else "" for key, name in found.items()})
        theirs = cells.drop(columns=[name for name in found.values() if name])
        settings = {}
        with suppress(ValueError, TypeError):
            settings = dict(json.loads(max(ours["audit"], key=len)))
        return cls(path, ours, theirs, place.partition("_")[0], settings)

    def cite(self, row: int) -> str:
        """Say where a row stands, in the sheet and in the data."""
        here = f"{self.ours.index.name} {self.ours.index[row]}"
        return f"{self.path}, {here} ({self.unit} {self.ours['place'].iloc[row]} of the data)"

    def label_column(self) -> str | None:
        """Find the user's column that ``given`` repeats."""
        named = self.settings.get("labels")
        if named in list(self.theirs):
            return str(named)
        shares = {n: alike(c, self.ours["given"]).mean() for n, c in self.theirs.items()}
        best = max(reversed(shares), key=shares.__getitem__, default=None)
        return best if best and shares[best] > 0.5 else None

    def labels(self) -> tuple[pd.Series, pd.Series]:
        """Return the labels as they were audited, and the right ones where the owner gave any.

        A label that was typed over, in either of the two columns that hold it, is a check too.
        """
        given, column, right = self.ours["given"], self.label_column(), self.ours["right_label"]
        own = given if column is None else self.theirs[column]
        edited = ~alike(given, own) & is_filled(given)
        in_given = edited & ~self.could_have_been(given) & self.could_have_been(own)
        typed = own.mask(in_given, given).where(edited, "")
        return given.mask(in_given, own), right.where(is_filled(right), typed)

    def could_have_been(self, labels: pd.Series) -> NDArray:
        """Tell where these can be the audited labels: only a suspect's is not the suggested one."""
        return alike(labels, self.ours["suggested"]) != (_numbers(self.ours["probability"]) > 0.5)

    def places_in(self, table: pd.DataFrame) -> NDArray:
        """Find the sheet's rows in the data, whose cells a spreadsheet may have respelt."""
        places = table.index.get_indexer(pd.Index(_numbers(self.ours["place"])))
        lost = (places < 0) | pd.Series(places).duplicated().to_numpy()
        columns = {tidy(str(name)): column for name, column in table.items()}
        shared = [name for name in self.theirs if name in columns and name != self.label_column()]
        if shared and not lost.any():
            # A spreadsheet may respell a whole column, such as dates, but moves none of its cells.
            pairs = [(self.theirs[name], columns[name].iloc[places]) for name in shared[:20]]
            same = [
                alike(a, b) for a, b in pairs if a.isin(b.astype(object).map(as_text)).mean() > 0.5
            ]
            if same:
                worst = min(same, key=np.mean)
                lost = ~worst if worst.mean() < 0.5 else np.mean(same, axis=0) < 0.5
        if lost.any():
            raise self.mismatch(lost)
        return places

    def mismatch(self, rows: NDArray) -> OtherRows:
        """Refuse to put checks on other rows than those that were looked at."""
        made_from = listed([Path(self.settings.get("file") or "the file").name])
        return OtherRows(
            f"{self.cite(int(rows.argmax()))} is not that row of the data as they are now; "
            f"use {made_from} as it was when the sheet was made, or run the audit on the sheet"
        )


def is_filled(cells: pd.Series) -> NDArray:
    """Tell which cells hold an answer. A question mark is none."""
    return ~cells.map(tidy).isin(["", "?"]).to_numpy()


def alike(these: pd.Series, those: pd.Series) -> NDArray:
    """Compare two columns by position, but for case, spacing and the way numbers are written."""
    a, b = (
        np.array(list(map(as_text, side.astype(object))), dtype=object) for side in (these, those)
    )
    same = a == b
    rest = np.flatnonzero(~same)
    x, y = _numbers(pd.Series(a[rest])), _numbers(pd.Series(b[rest]))
    same[rest] = np.isclose(x, y, rtol=1e-9, atol=0)
    words = rest[np.isnan(x) | np.isnan(y)]
    same[words] = [meaning(tidy(a[i])) == meaning(tidy(b[i])) for i in words]
    return same


def _numbers(cells: pd.Series) -> NDArray:
    texts = [str(cell).replace(",", ".") for cell in cells]
    return np.asarray(pd.to_numeric(np.array(texts, dtype=object), errors="coerce"), dtype=float)


def _unguarded(cell: str) -> str:
    """Take off the apostrophe that kept a spreadsheet from calculating a cell."""
    return cell[1:] if cell.startswith("'") and as_inert(cell[1:]) == cell else cell


def _layout(path: Path) -> Layout | None:
    """Look for our header in a file's first lines only, since any large table passes here."""

    def header_in(lines: Iterable[object]) -> int:
        texts = enumerate((str(line).lower() for line in islice(lines, 10)), start=1)
        return next((n for n, text in texts if all(word in text for word in _ALWAYS)), 0)

    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        with path.open("rb") as file:
            number = header_in(file.read(100_000).replace(b"\0", b"").splitlines())
        return Layout(header_line=number) if number else None
    from openpyxl import load_workbook

    # If it is damaged, the reader will say so.
    with suppress(Exception), closing(load_workbook(path, read_only=True)) as book:
        for page in book.worksheets:
            if number := header_in(page.values):
                return Layout(header_line=number, sheet=page.title)
    return None
