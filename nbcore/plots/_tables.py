"""Tables with the best score in bold and the second best in italics."""

import html
from collections.abc import Callable, Collection
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from ..stats import check_no_saved_index
from ._latex import MISSING, TEXT_WIDTH, as_printed_table, rounded, to_latex
from ._markup import formulas


@dataclass(frozen=True, repr=False, eq=False)
class MarkedTable:
    """A table from `mark_best`. It shows in full, as HTML in a notebook and as text elsewhere.

    Attributes
    ----------
    cells : DataFrame
        The cells as they are printed.
    places : DataFrame
        1 where a cell is best, 2 where it is second best, and 0 elsewhere.
    marks : DataFrame, optional
        For each cell, the letter or sign of a note, or "".
    notes : tuple of str, optional
        The lines under the table.
    """

    cells: pd.DataFrame
    places: pd.DataFrame
    marks: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()

    def to_html(self) -> str:
        """Return an HTML table that needs no style sheet."""
        marked = self._marked(html.escape, "{}", "<b>{}</b>", "<i>{}</i>")
        # These classes stop Jupyter from typesetting a name such as $x$.
        classes = ["tex2jax_ignore", "mathjax_ignore"]
        with pd.option_context("display.max_colwidth", None):
            table = marked.to_html(escape=False, border=0, classes=classes)
        return table + "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)

    def to_latex(
        self, *, width: float = TEXT_WIDTH, caption: str = "", math: bool | Collection[str] = False
    ) -> str:
        """Return LaTeX that fits the page; it needs booktabs, and longtable if it runs over pages.

        Parameters
        ----------
        width : float, default=345
            The text width in points; by default the article class's.
        caption : str, optional
            For a ``longtable``, which cannot stand in a float that would give it one.
        math : bool or list of str, default=False
            Typeset what stands between dollar signs in all labels, or in these names.
        """
        if isinstance(math, bool):
            axes = [self.cells.index, self.cells.columns] if math else []
            math = [label for axis in axes for label in axis.to_frame().to_numpy().ravel()]
        return to_latex(as_printed_table(self, formulas(math)), width, caption)

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        return "\n".join([self._marked(str, "{}  ", "**{}**", "*{}* ").to_string(), *self.notes])

    def _marked(self, escape: Callable[[str], str], *templates: str) -> pd.DataFrame:
        def labels(index: pd.Index) -> pd.Index:
            levels = [
                [escape(str(x)) for x in index.get_level_values(i)] for i in range(index.nlevels)
            ]
            names = [None if name is None else escape(str(name)) for name in index.names]
            if index.nlevels == 1:
                return pd.Index(levels[0], name=names[0])
            return pd.MultiIndex.from_arrays(levels, names=names)

        rows = [
            [
                templates[place].format(escape(cell))
                for cell, place in zip(cells, places, strict=True)
            ]
            for cells, places in zip(self.cells.to_numpy(), self.places.to_numpy(), strict=True)
        ]
        table = pd.DataFrame(rows, labels(self.cells.index), labels(self.cells.columns))
        return table if self.marks is None else table + self.marks.to_numpy()


def mark_best(
    table: pd.DataFrame,
    *,
    greater_is_better: bool = True,
    axis: int = 1,
    decimals: int = 2,
    by_group: bool = False,
) -> MarkedTable:
    """Mark the best score in bold and the second best in italics, as the ImNB paper does.

    Scores that print alike are marked alike. Missing values and text are shown but not marked.

    Parameters
    ----------
    table : DataFrame
    greater_is_better : bool, default=True
        False for ranks and losses.
    axis : {1, 0}, default=1
        1 marks the best in each row, 0 the best in each column.
    decimals : int, default=2
    by_group : bool, default=False
        With two levels of columns, mark the best of each row under each top label.

    Returns
    -------
    MarkedTable

    Examples
    --------
    >>> import pandas as pd
    >>> mark_best(pd.DataFrame({"A": [77.05], "B": [79.6], "C": [79.88]}, index=["mean"]))
                A         B          C
    mean  77.05    *79.60*   **79.88**
    """
    if axis not in (0, 1, "index", "columns"):
        raise ValueError(f"axis must be 1 (best in each row) or 0 (in each column); got {axis!r}")
    if not (isinstance(decimals, Integral) and decimals >= 0):
        raise ValueError(f"decimals must be a whole number, 0 or more; got {decimals!r}")
    table = pd.DataFrame(table).infer_objects()
    check_no_saved_index(table)
    cells = np.full(table.shape, MISSING, dtype=object)
    shown = np.full(table.shape, np.nan)
    for j, (_, column) in enumerate(table.items()):
        numeric = pd.api.types.is_any_real_numeric_dtype(column)
        for i in np.flatnonzero(column.notna()):
            if numeric:
                cells[i, j] = rounded(column.iat[i], decimals)
                shown[i, j] = float(cells[i, j])
            else:
                cells[i, j] = str(column.iat[i])
    values = pd.DataFrame(shown, table.index, table.columns)
    order = {"method": "dense", "ascending": not greater_is_better}
    if by_group and axis in (1, "columns"):
        ranks = values.T.groupby(level=0).rank(**order).T
    else:
        ranks = values.rank(axis=axis, **order)
    return MarkedTable(
        pd.DataFrame(cells, table.index, table.columns), ranks.where(ranks <= 2, 0).astype(int)
    )
