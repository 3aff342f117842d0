"""The paper's tables and figures on a page, with their axes named and each miss explained."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..._support.prose import joined, percent
from ...plots import MarkedTable, mark_best
from ...report._page import Page, annotated, unmarked
from ._tables import CAPTIONS, DECIMALS, NOISE, errata, notes

_TESTS = range(5, 9)
_SECTIONS = {
    "Means and ranks": [3, 4, 9],
    "Tests and diagrams": _TESTS,
    "The best m": [2],
    "Every cell": range(10, 14),
    "The data sets": [1],
}
_ROWS = {"dataset": "Data set", "method": "Method", "pair": "Pair", "m": "m"}


def add_paper(
    page: Page,
    tables: dict[int, pd.DataFrame],
    figure: Callable[[int], Figure],
    reasons: pd.Series,
    protocol: str,
) -> None:
    """Add the two-sided `tables` by their numbers, the four figures, and the errata."""
    n = len(tables[1])
    page.text(
        "In the paper's tables, our columns come first, then the published. The best of a "
        "side is bold, and the second best italic. A shaded cell differs from the paper, and its "
        "letter gives the reason."
    )
    for title, numbers in _SECTIONS.items():
        page.section(title)
        for number in numbers:
            beside = tables[number]
            if number == 2 and "published" not in beside:
                page.warning(
                    "The paper does not print the accuracies behind it, so the published side is "
                    f"for 75 data sets, and ours for {n}.",
                    "The two sides of Table 2 cannot be compared.",
                )
            why = notes(number, beside, reasons, protocol)
            if beside.index.name == "noise":
                beside, why = _methods_as_rows(beside, why)
            table = annotated(_labelled(number, beside), why)
            caption = f"Table {number}. {CAPTIONS[number]}, on {n} data sets."
            caption = f"Table 1. {CAPTIONS[1]}." if number == 1 else caption
            page.table(f"table_{number:02}", caption, table, decimals=DECIMALS[number], csv=beside)
            if number in _TESTS:
                i = number - 4
                caption = f"Figure {i}. Ranks at {percent(NOISE[i - 1])} noise. {_changes(beside)}"
                page.figure(f"figure_{i}", caption, partial(figure, i), png=True)
    page.section("Errata")
    slips = errata().set_axis(["Where", "Printed", "Should be"], axis=1)
    caption = "Where the paper differs from its own cells, or from the data files."
    page.table("errata", caption, slips, index=False)


def _methods_as_rows(beside: pd.DataFrame, why: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Turn each side of a table, and its notes, as the paper prints it."""
    sides = beside.columns.unique(0)
    methods = pd.Index(beside[sides[0]].columns, name="method")
    turned = pd.concat({side: beside[side].T.set_axis(methods) for side in sides}, axis=1)
    return turned, np.hstack([half.T for half in np.hsplit(why, 2)])


def _labelled(number: int, beside: pd.DataFrame) -> MarkedTable:
    table = beside.rename_axis(index=_ROWS[beside.index.name], columns=[None, None])
    if number == 1 or number in _TESTS:
        return unmarked(table, DECIMALS[number])
    if number >= 10:
        return mark_best(table, by_group=True)
    table = table.rename(columns=lambda rate: f"{percent(rate)} noise", level=1)
    return mark_best(table, greater_is_better=number == 3, decimals=DECIMALS[number], axis=0)


def _changes(tests: pd.DataFrame) -> str:
    """Say whether our diagram joins the same methods as the published one."""
    better = tests.xs("better", axis=1, level=1)
    pairs = better.index[better.nunique(axis=1) > 1]
    return f"The two differ on {joined(pairs)}." if len(pairs) else "The two join the same methods."
