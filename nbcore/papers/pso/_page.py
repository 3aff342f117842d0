"""The paper's two tables on a page, with each miss explained."""

import numpy as np
import pandas as pd

from ...report._page import Page, annotated, unmarked
from ._tables import cells, errata, printed

_PARTITION = (
    "The paper's partition and seeds are unknown, so this column can be approached but not matched."
)
_WEKA = (
    "Weka 3.6.14 gives our figure on this file, not the printed one. The paper's copy of the data "
    "or its version of Weka may differ."
)
_SPREAD = "The mean matches, but not the standard deviation."
_UNKNOWN = "Unexplained: nbcore's stored run, with all its repeats, gives another figure."
_FOLLOWS = "Follows from the cells above, or from their rounding."
_ERRATUM = "The paper prints another mean, which is not that of its cells: see the errata."
_FILE = "The copy of the data that gives the rivals' printed accuracies has this many."
_CORRECTED = {
    "PSO-NB": "Our swarm sees only the training fold. The printed figure is approached only when "
    "it scores subsets on the test fold.",
    "CFS": "We select in each training fold. The printed figure comes out when CFS selects once, "
    "on the whole data set.",
    "k-NN": "Our ranges are not widened by earlier test rows, as Weka's are. Weka itself also "
    "misses some of the printed figures.",
}


def add_tables(
    page: Page, sets: pd.DataFrame, accuracy: pd.DataFrame, known: np.ndarray, protocol: str
) -> None:
    """Add the two-sided tables and the errata. `known` marks the cells of the stored run."""
    page.section("Accuracy")
    page.text(
        "Our columns come first, then the published. A shaded cell differs from the paper, "
        "and its letter gives the reason."
    )
    stars = cells("starred").loc[accuracy.index].map(lambda starred: "*" * starred)
    starred = accuracy.copy()
    starred["published"] += stars
    table = unmarked(starred.rename_axis(index="Data set", columns=[None, None]), 2)
    caption = f"Table 2. Accuracy (%), as mean ± standard deviation ({len(sets)} data sets)."
    caption += " The stars are the paper's own, for first place."
    page.table(
        "table_02", caption, annotated(table, _notes(accuracy, known, protocol)), csv=starred
    )

    page.section("The data sets")
    notes = np.full(sets.shape, "", dtype=object)
    ours = sets["ours"]
    notes[:, : ours.shape[1]][(ours != sets["published"][ours.columns]).to_numpy()] = _FILE
    table = annotated(unmarked(sets.rename_axis(index="Data set"), 0), notes)
    page.table("table_01", "Table 1. The data sets.", table, csv=sets)

    page.section("Errata")
    slips = errata().set_axis(["Where", "Printed", "Should be"], axis=1)
    page.table("errata", "Where the paper disagrees with itself.", slips, index=False)


def _notes(beside: pd.DataFrame, known: np.ndarray, protocol: str) -> np.ndarray:
    ours, theirs = (beside[side] for side in beside.columns.unique(0))
    why = {"PSO-NB": _PARTITION} if protocol == "published" else _CORRECTED
    left = np.tile(np.array([why.get(name, _WEKA) for name in theirs], object), (len(ours), 1))
    left[_means(ours) == _means(theirs)] = _SPREAD
    left[:-1][~known] = _UNKNOWN
    left[-1] = _FOLLOWS
    left[ours.to_numpy() == theirs.to_numpy()] = ""
    right = np.full(left.shape, "", dtype=object)
    if len(theirs) == len(printed(2)):
        right[-1, np.abs(_means(theirs) - _means(printed(2)))[-1] > 0.015] = _ERRATUM
    return np.hstack([left, right])


def _means(cells: pd.DataFrame) -> np.ndarray:
    return cells.map(lambda cell: float(cell.partition("±")[0])).to_numpy()
