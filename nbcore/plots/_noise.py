"""Figures of label noise: scores against its rate, and the heat map of a transition matrix."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import FuncFormatter, PercentFormatter

from ..robust._noise_models import check_transition
from ..stats import check_no_saved_index
from ._style import GRID, method_colors, new_axes
from ._text import MARKERS, add_legend, cover, legend_below, text_width

_NAME_LENGTH = 40
_MAX_NAMES = 60  # along an axis


def plot_noise_curves(
    table: pd.DataFrame,
    *,
    ylabel: str = "Accuracy",
    ax: Axes | None = None,
    width: float = 5.5,
    math: bool = False,
) -> Axes:
    """Draw each method's score against the rate of label noise.

    Parameters
    ----------
    table : DataFrame
        A row for each noise rate, with the rates as fractions in the index, and a column for
        each method.
    ylabel : str, default="Accuracy"
    ax : Axes, optional
        By default a new figure, with the legend below the curves.
    width : float, default=5.5
        The new figure's width in inches, such as a journal's column.
    math : bool, default=False
        Typeset what stands between dollar signs in the methods' names.

    Returns
    -------
    Axes
    """
    check_no_saved_index(table)
    rates = pd.to_numeric(table.index, errors="coerce")
    if table.empty or not ((rates >= 0) & (rates <= 1)).all():
        raise ValueError(
            "the table needs a column for each method, and noise rates such as 0.3 as its index; "
            f"the index starts {table.index[:5].tolist()}"
        )
    table = table.set_axis(rates).sort_index().astype(float)
    names = [str(name) for name in table.columns]
    own = ax is None
    if ax is None:
        ax = new_axes(width, min(0.68 * width, 3))

    colors = method_colors(table.columns)
    pen: dict[str, Any] = {"ms": 3.5, "lw": 1.2} if width < 5 else {"ms": 5, "lw": 1.8}
    lines = []
    for (name, scores), marker in zip(table.items(), cycle(MARKERS)):
        lines += ax.plot(scores, color=colors[name], marker=marker, label=str(name), **pen)
    if own:
        legend_below(ax, lines, names, math)
    else:
        add_legend(ax, lines, names, math, fontsize=9)
    if (
        table.index.to_series().diff().min() >= (rates.max() - rates.min()) / 10.5
        or len(table) == 1
    ):
        ax.set_xticks(table.index)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda rate, _: f"{round(100 * rate, 6):g}%"))
    ax.set_xlabel("Noise in the training rows")
    ax.set_ylabel(ylabel, parse_math=False)
    ax.grid(True, color=GRID)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    cover(ax.yaxis.label)
    return ax


def plot_transition(matrix: Any, ax: Axes | None = None) -> Axes:
    """Draw how often each true class is given as each class.

    Colour follows the square root of the share, so that rare errors show beside the diagonal.
    Cells that are large enough also print it, in percent; one that is exactly zero stays blank.

    Parameters
    ----------
    matrix : DataFrame or array-like of shape (n_classes, n_classes)
        A row for each true class and a column for each given one, named by a DataFrame's labels.
        Rows are divided by their sums, so counts will do.
    ax : Axes, optional
        By default a new figure, sized for the classes and their names.

    Returns
    -------
    Axes
    """
    import seaborn as sns  # it loads pyplot and IPython, which the curves can do without

    table = check_transition(matrix)
    k, totals = len(table), table.to_numpy().sum(axis=1, keepdims=True)
    shares = table.to_numpy() / np.where(totals > 0, totals, 1)
    ticks = range(0, k, -(-k // _MAX_NAMES))
    names = [_shortened(str(table.columns[i])) for i in ticks]
    if ax is None:
        side, margin = float(np.clip(1.2 + 0.27 * k, 2.2, 9)), text_width(names, 9)
        below = margin if margin > 0.9 * side / len(ticks) else 0.2
        ax = new_axes(1.15 * side + margin + 1.35, side + below + 0.5)
        ax.figure.set_layout_engine("compressed")  # type: ignore[union-attr]
        cell = 72 * side / k
    else:  # names and the colour bar will take part of its room
        cell = 0.8 * 72 * min(ax.bbox.size) / ax.figure.dpi / k
    size = min(9, 0.8 * cell * ticks.step)
    upright = 72 * text_width(names, size) <= 0.9 * cell * ticks.step

    percents = np.where(shares < 0.005, "<1", np.char.mod("%.0f", 100 * shares))
    sns.heatmap(
        shares,
        mask=shares == 0,
        cmap="Blues",
        norm=PowerNorm(0.5, 0, 1),
        vmin=0,
        vmax=1,
        annot=np.char.add(percents, "%" if cell >= 32 else "") if cell >= 13 else False,
        fmt="",
        annot_kws={"size": min(10, 0.38 * cell)},
        square=True,
        xticklabels=False,  # seaborn would read the names as markup
        yticklabels=False,
        cbar_ax=ax.inset_axes((1.04, 0, 0.04, 1)),
        cbar_kws={
            "label": "Share of the true class",
            "ticks": [0, 0.05, 0.2, 0.5, 1],
            "format": PercentFormatter(1),
        },
        rasterized=k > _MAX_NAMES,
        ax=ax,
    )
    ax.set_facecolor(colormaps["Blues"](0))
    middles = np.add(ticks, 0.5)
    ax.set_xticks(middles, names, size=size, rotation=0 if upright else 90, parse_math=False)
    ax.set_yticks(middles, names, size=size, rotation=0, parse_math=False)
    ax.set(xlabel="Given class", ylabel="True class")
    ax.tick_params(length=0)
    ax.grid(False)
    cover(ax.figure)
    return ax


def _shortened(name: str) -> str:
    """Keep both ends of a long name, since either may be what tells it from the others."""
    half = _NAME_LENGTH // 2
    return name if len(name) <= _NAME_LENGTH else f"{name[: half - 1]}…{name[-half:]}"
