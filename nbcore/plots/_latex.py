"""A table as it is printed, in HTML or in LaTeX, and the LaTeX that makes it fit the page.

A table that fits is a bare ``tabular``. A wider one gets wrapped names and then smaller type, and
at last is cut into panels that repeat the row labels. One that is too long for a float with a
caption, even in smaller type, is a ``longtable``.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ._letters import MACRO
from ._markup import NUMBER, as_latex, as_paragraph, ems, split

MISSING = "–"  # how a missing value is printed
BETTER, WORSE = "∘", "•"  # as the field marks a significant difference

# Lengths are in points, and those of LaTeX's article class.
TEXT_WIDTH = 345
_TEXT_HEIGHT = 550
_RULES = 20  # of a panel, with the space under it
_INDENT, _SPACE = 15, 3.4  # which \input puts before and after a table
_LABEL = 8  # ems that the row labels keep
_LONGEST_WORD = 7  # ems; a longer one is broken


class Cell(NamedTuple):
    """A text with its place (1 is bold, 2 italic) and the letter or sign of a note."""

    text: str
    place: int = 0
    mark: str = ""


@dataclass(frozen=True)
class PrintedTable:
    """A table as rows of cells. The first `labels` columns name the rows."""

    groups: list[list[str]]  # the upper rows of the head, in which equal neighbours are joined
    head: list[Cell]
    body: list[list[Cell]]
    labels: int
    left: list[bool]  # the columns of words, which are aligned left
    notes: tuple[str, ...]
    math: frozenset[str]

    def spans(self, row: list[str]) -> Iterator[tuple[str, int, int]]:
        """Yield each text of a row of `groups`, with the start and stop of its columns."""
        for text, run in groupby(range(len(row)), row.__getitem__):
            columns = list(run)
            yield text, columns[0], columns[-1] + 1

    @cached_property
    def letters(self) -> list[int]:
        """The length of the longest text in each column of labels, up to a limit."""
        rows = [self.head, *self.body]
        return [min(30, 1 + max(len(row[j].text) for row in rows)) for j in range(self.labels)]

    def part(self, columns: range) -> "PrintedTable":
        """Return the row labels and these columns."""

        def take(row: list) -> list:
            return row[: self.labels] + row[columns.start : columns.stop]

        groups, body = list(map(take, self.groups)), list(map(take, self.body))
        # A note goes with the cells that have its letter, and any other under the last panel.
        marks = {cell.mark for row in self.body for cell in row}
        elsewhere = tuple(f"({m})" for m in marks - {cell.mark for row in body for cell in row})
        notes = tuple(note for note in self.notes if not note.startswith(elsewhere))
        if columns.stop < len(self.head):
            notes = tuple(note for note in notes if note.startswith("("))
        return PrintedTable(
            groups, take(self.head), body, self.labels, take(self.left), notes, self.math
        )

    def parts(self, width: float) -> list["PrintedTable"]:
        """Cut the table into the fewest panels that fit a width in points, in small type."""
        return [panel.table for panel in _fitted(self, width)[-1]]


def as_printed_table(
    table: Any, math: frozenset[str] = frozenset(), *, index: bool = True
) -> PrintedTable:
    """Lay a `MarkedTable` out, with or without its row labels."""

    def texts(labels: pd.Index) -> list[list[str]]:
        levels = [labels.get_level_values(i) for i in range(labels.nlevels)]
        return [[" ".join(str(label).split()) for label in level] for level in levels]

    cells = table.cells
    labels = list(zip(*texts(cells.index), strict=True)) if index else [()] * len(cells)
    corner = ["" if name is None else str(name) for name in cells.index.names] if index else []
    *groups, head = texts(cells.columns)
    if corner and not any(corner) and cells.columns.names[-1] is not None:
        corner[-1] = str(cells.columns.names[-1])
    marks = np.full(cells.shape, "") if table.marks is None else table.marks.to_numpy()
    body = []
    for i, row in enumerate(zip(cells.to_numpy(), table.places.to_numpy(), marks, strict=True)):
        # An outer label is printed only where it changes.
        same = [i > 0 and labels[i][:k] == labels[i - 1][:k] for k in range(1, len(corner))]
        names = [Cell("" if s else t) for t, s in zip(labels[i], [*same, False], strict=False)]
        body.append([*names, *map(Cell, *row)])
    words = [
        any(re.search(r"[^\W\d_]{4}", cell) for cell in column) for column in cells.to_numpy().T
    ]
    return PrintedTable(
        [[""] * len(corner) + row for row in groups],
        [Cell(text) for text in corner + head],
        body,
        len(corner),
        [True] * len(corner) + words,
        table.notes,
        math,
    )


def rounded(value: float | np.floating, decimals: int) -> str:
    """Print a number."""
    # Rounding error must not send two copies of 71.565 different ways.
    return f"{round(float(value), decimals + 9):z.{decimals}f}"


class _Type(NamedTuple):
    command: str
    em: float  # Computer Modern's smaller sizes are relatively wider
    line: float
    padding: float  # on each side of a column


_PLAIN = _Type("", 10, 12, 6)
_SMALLER = [_Type(r"\small", 9.25, 11, 4), _Type(r"\footnotesize", 8.5, 9.5, 3)]
_SMALLEST = _Type(r"\scriptsize", 8, 8, 3)  # only to keep a table on one page
_STYLES = [("{}", 1), (r"\textbf{{{}}}", 1.15), (r"\textit{{{}}}", 1.03)]  # and their widths
_SIGNS = {BETTER: r"\circ", WORSE: r"\bullet"}


def to_latex(table: PrintedTable, width: float, caption: str) -> str:
    """Set a table no wider than `width`. Only a ``longtable`` shows the caption."""
    caption_lines = max(3, 2 + _PLAIN.em * ems(caption) // width)  # an author's may be longer
    room = _TEXT_HEIGHT - _PLAIN.line * (caption_lines + 1)

    def too_tall(panels: list[_Panel]) -> bool:
        return sum(panel.height + _RULES for panel in panels) > room

    plain = _Panel(table, _PLAIN, None)
    layouts = [[plain]] * (plain.width <= width) + _fitted(table, width - 1)
    layouts.append([_Panel(panel.table, _SMALLEST, width - 1) for panel in layouts[-1]])
    panels = min(layouts, key=too_tall)
    if too_tall(panels):
        first, *rest = panels
        tables = [first.longtable(caption), *(panel.longtable("") for panel in rest)]
        body = "\\addtocounter{table}{-1}\n".join(tables)
    elif panels == [plain] and plain.width <= width - _INDENT - _SPACE:
        body = plain.tabular() + "\n"
    else:
        body = "\\par\\medskip\n".join(f"\\noindent\n{panel.tabular()}%\n" for panel in panels)
    if (size := panels[0].size) is not _PLAIN:
        body = f"{{{size.command}\\setlength{{\\tabcolsep}}{{{size.padding}pt}}%\n{body}\\par}}\n"
    return MACRO * (r"\nbletter" in body) + body


def _fitted(table: PrintedTable, width: float) -> list[list["_Panel"]]:
    """Find the fewest panels with which the table fits, in each size of type that allows it."""
    first, n = table.labels, len(table.head) - table.labels
    for count in range(1, max(n, 1) + 1):
        edges = [first + -(-i * n // count) for i in range(count + 1)]
        parts = [table.part(range(a, b)) for a, b in pairwise(edges)]
        layouts = [[_Panel(part, size, width) for part in parts] for size in _SMALLER]
        if fitting := [ps for ps in layouts if all(panel.width <= width for panel in ps)]:
            return fitting
    return layouts[-1:]


class _Panel:
    """A table in one size of type, with its words wrapped to reach a width if one is given."""

    def __init__(self, table: PrintedTable, size: _Type, width: float | None) -> None:
        self.table, self.size = table, size
        columns = list(zip(table.head, *table.body, strict=True))
        self.widths = [max(map(self._width, column)) for column in columns]
        padding = 2 * size.padding * len(columns)
        if width is None:
            for text, a, b in (span for row in table.groups for span in table.spans(row)):
                self.widths[b - 1] += max(0, self._width(Cell(text)) - self._room(a, b))
        else:
            self.widths = self._narrowed(columns, width - padding)
        self.width = sum(self.widths) + padding
        rows = [table.head, *table.body]
        lines = sum(max(map(len, map(self._lines, row, self.widths))) for row in rows)
        notes = sum(
            len(self._lines(Cell(note), self._room(0, len(columns)))) for note in table.notes
        )
        self.height = size.line * (lines + len(table.groups) + notes)

    def _narrowed(self, columns: list[tuple[Cell, ...]], room: float) -> list[float]:
        """Narrow the widest columns first, but none below its widest word or number."""
        least = [
            max(self._width(c._replace(text=w.rstrip())) for c in column for w in self._words(c))
            for column in columns
        ]
        for j, (_, *cells) in enumerate(columns):  # and a short entry stays whole
            widest = max(map(self._width, cells), default=0)
            least[j] = max(least[j], widest * (widest < _LONGEST_WORD * self.size.em))
        least[0] = max(least[0], min(self.widths[0], _LABEL * self.size.em))
        # A row label that is wrapped costs a line in every row, so it gets the larger share.
        shares = [3 if left else 1 for left in self.table.left]
        for cap in range(int(room), 0, -1):
            widths = [
                max(low, min(full, share * cap))
                for low, full, share in zip(least, self.widths, shares, strict=True)
            ]
            if sum(widths) <= room:
                return widths
        return least

    def _width(self, cell: Cell) -> float:
        return ems(cell.text, self.table.math) * self.size.em * _STYLES[cell.place][1]

    def _room(self, a: int, b: int) -> float:
        return sum(self.widths[a:b]) + 2 * self.size.padding * (b - a - 1)

    def _words(self, cell: Cell) -> list[str]:
        """Cut a text where a line may end."""
        words = []
        for i, part in enumerate(split(cell.text, self.table.math)):
            if i % 2 or NUMBER.fullmatch(part):
                words.append(part)
                continue
            for word in re.split(r"(?<=[\s_/])|(?<=\w-)(?=\D)|(?<=[a-z]{2})(?=[A-Z][a-z])", part):
                pieces = 1 + int(ems(word) // _LONGEST_WORD)
                step = max(1, -(-len(word) // pieces))
                words += [word[j : j + step] for j in range(0, len(word), step)]
        return words or [""]

    def _lines(self, cell: Cell, room: float) -> list[str]:
        if self._width(cell) <= room + 0.01:
            return [cell.text]
        lines = [""]
        for word in self._words(cell):
            longer = cell._replace(text=(lines[-1] + word).rstrip())
            if lines[-1] and self._width(longer) > room + 0.01:
                lines.append("")
            lines[-1] += word
        return [line.strip() for line in lines]

    def _set(self, cell: Cell, room: float, position: str, align: str) -> str:
        style = _STYLES[cell.place][0]
        lines = [style.format(as_latex(line, self.table.math)) for line in self._lines(cell, room)]
        mark = _SIGNS.get(cell.mark, rf"^{{\rm {cell.mark}}}")
        text = r"\\".join(lines) + (rf"\rlap{{${mark}$}}" if cell.mark else "")
        if len(lines) == 1:
            return text
        box = rf"\begin{{tabular}}[{position}]{{@{{}}{align}@{{}}}}{text}\end{{tabular}}"
        return (
            f"{box}% {as_latex(cell.text, self.table.math)}\n"  # whole, so that a search finds it
        )

    def _row(self, cells: list[Cell], position: str) -> str:
        columns = zip(cells, self.widths, self._aligns, strict=True)
        return " & ".join(self._set(c, w, position, a) for c, w, a in columns) + " \\\\\n"

    @property
    def _aligns(self) -> str:
        return "".join("l" if left else "r" for left in self.table.left)

    def _head(self) -> str:
        head = "\\toprule\n"
        for row in self.table.groups:
            spans = list(self.table.spans(row))
            texts = [(b - a, self._set(Cell(t), self._room(a, b), "b", "c")) for t, a, b in spans]
            if self.size is not _PLAIN:  # they have been wrapped to fit, and need no width
                texts = [(n, rf"\makebox[0pt]{{{text}}}") for n, text in texts]
            head += " & ".join(rf"\multicolumn{{{n}}}{{c}}{{{text}}}" for n, text in texts)
            rules = "".join(rf"\cmidrule(lr){{{a + 1}-{b}}}" for text, a, b in spans if text)
            head += f" \\\\\n{rules}\n"
        return head + self._row(self.table.head, "b") + "\\midrule\n"

    def _body(self) -> str:
        return "".join(self._row(row, "t") for row in self.table.body)

    def _notes(self) -> str:
        if not self.table.notes:
            return ""
        n, notes = (
            len(self.widths),
            r"\par ".join(as_paragraph(note, self.table.math) for note in self.table.notes),
        )
        size = self.size.command if self.size is _SMALLEST else r"\footnotesize"
        box = rf"\parbox[t]{{{self._room(0, n):.0f}pt}}{{{size}\raggedright {notes}\strut}}"
        # Without a width, it cannot unsettle the columns of a longtable.
        return f"\\multicolumn{{{n}}}{{l}}{{\\rlap{{{box}}}}} \\\\\n"

    def tabular(self) -> str:
        rows = f"{self._head()}{self._body()}\\bottomrule\n{self._notes()}"
        return f"\\begin{{tabular}}{{{self._aligns}}}\n{rows}\\end{{tabular}}"

    def longtable(self, caption: str) -> str:
        title = f"\\caption{{{as_paragraph(caption, self.table.math)}}} \\\\\n" if caption else ""
        return (
            f"\\begin{{longtable}}{{{self._aligns}}}\n{title}{self._head()}\\endfirsthead\n"
            f"{self._head()}\\endhead\n\\bottomrule\n{self._notes()}\\endfoot\n"
            f"{self._body()}\\end{{longtable}}\n"
        )
