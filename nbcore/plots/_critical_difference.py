"""The critical-difference diagram."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..stats import friedman_test, holm_test, nemenyi_critical_difference
from ._style import INK, MUTED, method_colors, new_figure
from ._text import SMALL, cover, text_width, wrap

_TESTS = {"ranks": "Holm's test on ranks", "wilcoxon": "Wilcoxon-Holm", "nemenyi": "Nemenyi's test"}

# Lengths are in inches. Heights run downwards from the rank axis.
_FONT = 10
_ROW = 0.24  # between labels
_BAR = 0.13  # between bars
_NOTE = 0.17  # between lines of notes
_ARM = 0.3  # from an end of the axis to its labels
_HEAD = 0.48  # above the axis
_RULER = 0.3  # more, for Nemenyi's ruler
_USUAL = 5.5  # the width of a new figure, unless it needs more
_TITLE = 0.35  # left free in a new figure


@dataclass
class _Diagram:
    """What is drawn. Methods are numbered from the best mean rank to the worst."""

    ranks: np.ndarray
    labels: list[str]
    colors: list[str]
    groups: list[list[int]]
    flags: dict[int, str]  # the groups whose bar passes a method that is not theirs
    notes: list[str]
    critical_difference: float | None

    @property
    def left(self) -> int:
        """How many labels stand on the left."""
        return (len(self.ranks) + 1) // 2

    @property
    def pitch(self) -> float:
        return _ROW + _NOTE * max(label.count("\n") for label in self.labels)

    @property
    def top(self) -> float:
        return _HEAD + _RULER * (self.critical_difference is not None)

    @property
    def first_label(self) -> float:
        return _BAR * len(self.groups) + (_ROW + self.pitch) / 2 + 0.04

    @property
    def first_note(self) -> float:
        return self.first_label + self.pitch * (self.left - 0.5) + _ROW / 2 + 0.04

    @property
    def height(self) -> float:
        return self.top + self.first_note + _NOTE * len(self.notes)

    def wrap_to(self, full: float, math: bool) -> None:
        """Wrap the labels and the notes, so that the whole has this width."""
        axis = np.clip(0.22 * len(self.ranks), full / 4, full / 3)
        arm = max(0.6, (full - axis) / 2 - _ARM - 0.1)
        self.labels = [wrap(label, arm, _FONT, math) for label in self.labels]
        notes = [wrap(note, full - 0.2, _FONT - 2, math) for note in self.notes]
        self.notes = "\n".join(notes).splitlines()

    def margins(self, math: bool) -> list[float]:
        """Return the room that the labels need on the left and on the right."""
        sides = self.labels[: self.left], self.labels[self.left :]
        return [_ARM + 0.1 + text_width(side, _FONT, math) for side in sides]


def plot_critical_difference(
    table: pd.DataFrame,
    *,
    test: str = "ranks",
    alpha: float = 0.05,
    greater_is_better: bool = True,
    ax: Axes | None = None,
    width: float | None = None,
    math: bool = False,
) -> Axes:
    """Draw the methods' mean ranks, with bars joining those that a test cannot tell apart.

    Two methods share a bar exactly when the test finds no significant difference between them,
    and a dot marks each of them. Wilcoxon's test can join two methods and leave out one ranked
    between them; such a bar is thin and dotted, and a note names its methods.

    Parameters
    ----------
    table : DataFrame
        Scores, data sets by methods.
    test : {"ranks", "wilcoxon", "nemenyi"}, default="ranks"
        The first two are `holm_test`'s, on all pairs. "nemenyi" joins methods within
        `nemenyi_critical_difference` of each other, and draws that length too.
    alpha : float, default=0.05
    greater_is_better : bool, default=True
        False for losses.
    ax : Axes, optional
        By default a new figure, sized to fit. In a smaller Axes the drawing shrinks.
    width : float, optional
        The new figure's width in inches, such as a journal's column. Long names are wrapped.
    math : bool, default=False
        Typeset what stands between dollar signs in the methods' names.

    Returns
    -------
    Axes
        Its x coordinate is the mean rank. Save it with ``ax.figure.savefig("cd.pdf")``.
    """
    diagram = _decide(pd.DataFrame(table), test, alpha, greater_is_better)
    shrink = 1.0
    if ax is None and width is not None:
        shrink = SMALL / _FONT
        diagram.wrap_to(full := width / shrink, math)
    margins, height = diagram.margins(math), diagram.height
    if shrink == 1:
        notes_width = text_width(diagram.notes, _FONT - 2, math) + 0.2
        full = max(sum(margins) + np.clip(0.3 * len(diagram.ranks), 1.4, 7), notes_width, _USUAL)
    if ax is None:
        free = _TITLE if width is None else 0
        figure = new_figure(width or full, shrink * height + free, "none")
        ax = figure.add_axes((0, 0, 1, height / (height + free)))
    _draw(ax, diagram, margins, full, math)
    return ax


def stacked_diagrams(tables: dict[str, pd.DataFrame], width: float) -> Figure:
    """Draw a diagram under each title, all on one scale of ranks."""
    shrink = SMALL / _FONT
    diagrams = [_decide(table, "ranks", 0.05, True) for table in tables.values()]
    for diagram in diagrams:
        diagram.wrap_to(width / shrink, False)
    margins = np.max([diagram.margins(False) for diagram in diagrams], axis=0).tolist()
    height = top = sum(diagram.height + _TITLE for diagram in diagrams)
    figure = new_figure(width, shrink * height, "none")
    for title, diagram in zip(tables, diagrams, strict=True):
        top -= diagram.height + _TITLE
        ax = figure.add_axes((0, top / height, 1, diagram.height / height))
        _draw(ax, diagram, margins, width / shrink, False)
        ax.set_title(title, size=SMALL + 1, pad=3)
    return figure


def _draw(ax: Axes, diagram: _Diagram, margins: list[float], full: float, math: bool) -> None:
    """Fill an Axes, which should be `full` inches wide; in a smaller one the drawing shrinks."""
    k, left, top, height = len(diagram.ranks), diagram.left, diagram.top, diagram.height
    room = np.divide(ax.get_window_extent().size, ax.figure.dpi)
    scale = min(1, room[0] / max(full, sum(margins) + 0.5), room[1] / height)
    per_inch = (k - 1) / (room[0] / scale - sum(margins))
    ax.set(xlim=(1 - margins[0] * per_inch, k + margins[1] * per_inch), ylim=(height - top, -top))
    ax.set(xticks=[], yticks=[])  # hidden ticks would still take time to make
    ax.set_axis_off()

    pen = _Pen(ax, scale, math)
    _draw_axis(pen, k, per_inch, diagram.critical_difference)
    for i, (rank, label) in enumerate(zip(diagram.ranks, diagram.labels, strict=True)):
        edge, side, row = (1, -1, i) if i < left else (k, 1, k - 1 - i)
        x, y = edge + side * _ARM * per_inch, diagram.first_label + diagram.pitch * row
        stem = [rank, rank, x - side * 0.06 * per_inch]
        pen.line(stem, [0, y, y], 1.4, color=diagram.colors[i], gid=f"stem-{i}")
        place = {"ha": "right" if side < 0 else "left"} | (
            {"va": "center"} if "\n" in label else {}
        )
        pen.text(x, y, label, _FONT, gid=f"label-{i}", **place)
    _draw_groups(pen, diagram, per_inch)
    for i, note in enumerate(diagram.notes):
        y = diagram.first_note + _NOTE * i
        pen.text(np.mean(ax.get_xlim()), y, note, _FONT - 2, color=MUTED)
    cover(ax)


def _decide(table: pd.DataFrame, test: str, alpha: float, greater_is_better: bool) -> _Diagram:
    if test not in _TESTS:
        raise ValueError(f"test must be 'ranks', 'wilcoxon' or 'nemenyi'; got {test!r}")
    ordered = friedman_test(table, greater_is_better=greater_is_better).ranks.sort_values(
        kind="stable"
    )
    methods, ranks = ordered.index.tolist(), ordered.to_numpy()
    if test == "nemenyi":
        difference = nemenyi_critical_difference(table, alpha=alpha)
        alike = np.abs(ranks[:, None] - ranks) < difference
    else:
        difference = None
        alike = np.zeros((len(methods), len(methods)), dtype=bool)
        for pair in holm_test(table, test=test, alpha=alpha).itertuples():
            a, b = methods.index(pair.a), methods.index(pair.b)
            alike[a, b] = alike[b, a] = not pair.significant
    neighbours = [set(np.flatnonzero(row).tolist()) - {i} for i, row in enumerate(alike)]
    cliques = _cliques(neighbours, [], set(range(len(methods))), set())
    groups = sorted(sorted(clique) for clique in cliques if len(clique) > 1)

    names = [" ".join(str(method).split()) for method in methods]
    lead = "Bars join methods that do not differ significantly" if groups else "All pairs differ"
    notes = [f"{lead} ({_TESTS[test]}, α = {alpha:g})"]
    flags: dict[int, str] = {}
    for g, group in enumerate(groups):
        if ((ranks >= ranks[group[0]]) & (ranks <= ranks[group[-1]])).sum() > len(group):
            flags[g] = f"({len(flags) + 1})"
            joined = ", ".join(names[i] for i in group)
            notes += textwrap.wrap(f"{flags[g]} joins only {joined}", 100)
    colors = method_colors(table.columns)
    labels = [f"{name} ({rank:.2f})" for name, rank in zip(names, ranks, strict=True)]
    return _Diagram(ranks, labels, [colors[m] for m in methods], groups, flags, notes, difference)


def _cliques(
    neighbours: list[set[int]], clique: list[int], open_: set[int], closed: set[int]
) -> Iterator[list[int]]:
    """Yield the largest sets of mutual neighbours (Bron and Kerbosch's algorithm, with a pivot)."""
    if not open_ and not closed:
        yield clique
        return
    pivot = max(open_ | closed, key=lambda i: len(open_ & neighbours[i]))
    for i in open_ - neighbours[pivot]:
        yield from _cliques(neighbours, [*clique, i], open_ & neighbours[i], closed & neighbours[i])
        open_, closed = open_ - {i}, closed | {i}


@dataclass
class _Pen:
    """Draws lines and text, shrunk by `scale`."""

    ax: Axes
    scale: float
    math: bool

    def line(self, x: Any, y: Any, width: float, color: str = INK, **style: Any) -> None:
        self.ax.add_artist(Line2D(x, y, lw=width * self.scale, color=color, **style))

    def text(self, x: Any, y: float, text: str, size: float = _FONT, **style: Any) -> None:
        style = {"ha": "center", "va": "center_baseline", "color": INK} | style
        self.ax.text(x, y, text, size=size * self.scale, parse_math=self.math, **style)


def _draw_axis(pen: _Pen, k: int, per_inch: float, critical_difference: float | None) -> None:
    pen.line([1, k], [0, 0], 1)
    ticks = np.arange(1, k + 1)
    pen.line(np.repeat(ticks, 3), np.tile([0, -0.06, np.nan], k), 1)
    for tick in ticks[:: int(np.ceil(0.27 * per_inch))]:
        pen.text(tick, -0.16, str(tick), _FONT - 1)
    pen.text((1 + k) / 2, -0.36, "Mean rank (1 is best)", _FONT - 1)
    if critical_difference is not None:
        y = -_HEAD - 0.06
        text = f"critical difference {critical_difference:.2f}"
        if critical_difference <= k - 1:
            pen.line([1, 1 + critical_difference], [y, y], 1.2, marker="|", ms=6 * pen.scale)
        else:
            text += ", longer than the axis"
        pen.text(1, y - 0.13, text, _FONT - 1, ha="left")


def _draw_groups(pen: _Pen, diagram: _Diagram, per_inch: float) -> None:
    for g, group in enumerate(diagram.groups):
        x, y = diagram.ranks[group], _BAR * (g + 1)
        # The overhang keeps a bar between equal ranks visible, but stops short of an outsider.
        distances = np.abs(np.delete(diagram.ranks, group)[:, None] - x[[0, -1]])
        before, after = np.min(distances / 2, axis=0, initial=0.08 * per_inch)
        ends = [x[0] - before, x[-1] + after]
        if g in diagram.flags:
            pen.line(ends, [y, y], 1, ls=":", gid=f"bar-{g}")
            pen.text(x[0] - 0.1 * per_inch, y, diagram.flags[g], _FONT - 3, ha="right")
        else:
            pen.line(ends, [y, y], 3, solid_capstyle="butt", gid=f"bar-{g}")
        dots: dict[str, Any] = {
            "marker": "o",
            "ms": 5.5 * pen.scale,
            "mfc": "white",
            "mew": 1.3 * pen.scale,
        }
        pen.line(x, np.full(len(x), y), 0, ls="", gid=f"members-{g}", **dots)
