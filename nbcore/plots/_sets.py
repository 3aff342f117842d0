"""Figures of sets: a row's ranges of odds, how often and where sets come, and the credal set."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon
from matplotlib.ticker import NullLocator, PercentFormatter
from numpy.typing import ArrayLike, NDArray

from .._checks import check_integer
from .._encoding import Schema, as_table
from ..probability import idm_interval, idm_max_entropy
from ..sets import predict_sets
from ._evidence import odds_axis
from ._style import GRID, INK, MUTED, method_colors, new_axes
from ._text import MARKERS, add_legend, cover, shortened, text_width, wrap

_DECIDED, _OPEN = "#0072b2", "#d55e00"
_COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777777", "#882255"]
_POINTS, _PIXELS, _STRIPE = 150, 600, 12  # along a numeric axis, along the image, and in pixels
_MOST_LEVELS, _MOST_IN_LEGEND = 30, 12
# Probabilities times this give a place on the page: each corner is one class's certainty.
_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])


def plot_odds_ranges(odds: pd.DataFrame, *, max_pairs: int = 15, ax: Axes | None = None) -> Axes:
    """Draw, for one row, the range of odds that the priors allow for each pair of classes.

    A range wholly to the right of 1:1 decides for the class named on that side. One that reaches
    across leaves the pair open. An arrow is a range without end, which comes of a zero count.

    Parameters
    ----------
    odds : DataFrame
        From ``NaiveCredalClassifier.odds(row)``.
    max_pairs : int, default=15
        The most pairs to draw. Those with classes of the row's set come first, then the closest.
    ax : Axes, optional
        By default a new figure, sized to fit.

    Returns
    -------
    Axes
    """
    check_integer("max_pairs", max_pairs, minimum=1)
    has_columns = {"least", "greatest", "winner"} <= set(getattr(odds, "columns", ()))
    if not has_columns or odds.index.nlevels != 2 or odds.empty:
        raise ValueError("give the table of NaiveCredalClassifier.odds(row), with a pair or more")
    answer = odds.attrs.get("set", [])
    with np.errstate(divide="ignore"):
        least, greatest = np.log(odds[["least", "greatest"]].to_numpy(float)).T
    least[np.isnan(least)], greatest[np.isnan(greatest)] = -np.inf, np.inf  # 0 / 0, at s = 0
    turned = -least > greatest  # so that the class with the better odds stands on the right
    least, greatest = np.where(turned, [-greatest, -least], [least, greatest])
    pairs = [pair[::-1] if turn else pair for pair, turn in zip(odds.index, turned, strict=True)]
    in_answer = np.array([(a in answer) + (b in answer) for a, b in odds.index])
    shown = np.lexsort((least, -in_answer))[:max_pairs]
    title = f"Answer: {_listed(answer)}" if answer else ""
    if ax is None:
        ax = new_axes(5.4, 0.27 * len(shown) + 1.45 + 0.17 * title.count("\n"))

    points = np.concatenate([least[shown], greatest[shown]])
    room = [0.25 if (points == end).any() else 0.06 for end in (-np.inf, np.inf)]
    left, right = odds_axis(ax, points, room=(room[0], room[1]))
    for y, i in enumerate(shown):
        color = _OPEN if pd.isna(odds["winner"].iloc[i]) else _DECIDED
        ends = np.clip([least[i], greatest[i]], left, right)
        ax.plot(ends, [y, y], color=color, lw=3.5, solid_capstyle="butt")
        for end, true_end in zip(ends, (least[i], greatest[i]), strict=True):
            marker = "|" if np.isfinite(true_end) else "<" if true_end < 0 else ">"
            ax.plot(end, y, marker, color=color, ms=8, mew=1.5, clip_on=False)

    on_right, on_left = zip(*(pairs[i] for i in shown), strict=True)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    for side, names in ((ax, on_left), (ax.secondary_yaxis("right"), on_right)):
        side.set_yticks(range(len(shown)), [shortened(n, 1.3, 9) for n in names], parse_math=False)
        side.tick_params(axis="y", length=0, pad=8, labelsize=9)
        side.spines[["left", "right"]].set_visible(False)
        cover(side)
    part = f"\n({len(shown)} of {len(odds):,} pairs)" if len(shown) < len(odds) else ""
    ax.set_xlabel(f"Odds, right-hand class to left-hand{part}", size=9)
    keys = [Line2D([], [], color=color, lw=3.5) for color in (_DECIDED, _OPEN)]
    above: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0}
    add_legend(ax, keys, ["decided", "left open"], ncols=2, fontsize=9, **above)
    ax.set_title(title, size=10, pad=22, parse_math=False)
    cover(ax)
    return ax


def _listed(classes: list[Any]) -> str:
    names = [shortened(name, 1.3, 9) for name in classes[:5]]
    more = f" or {len(classes) - 5} more" if len(classes) > 5 else ""
    return wrap((", " if more else " or ").join(names) + more, 3.2, 10)


def plot_determinacy(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw how often a classifier names one class, and how often it is then right.

    Parameters
    ----------
    table : DataFrame
        With the columns (or index levels) ``rows``, the training size, ``noise``, a fraction,
        ``determinacy`` and ``single_accuracy``, as from ``nbcore.papers.sets.learning_curves``.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    needed = ["rows", "noise", "determinacy", "single_accuracy"]
    table = table.reset_index() if isinstance(table, pd.DataFrame) else pd.DataFrame()
    if table.empty or not set(needed) <= set(table.columns):
        raise ValueError(f"give a table with {', '.join(needed)}, as learning_curves returns")
    if not table["noise"].between(0, 1).all() or table.duplicated(["rows", "noise"]).any():
        raise ValueError("the table needs one line for each size and noise rate, such as 0.3")
    if ax is None:
        ax = new_axes(5.2, 3.8)

    curves = table.sort_values("rows").groupby("noise")
    colors = colormaps["plasma"](np.linspace(0.05, 0.75, len(curves)))
    keys, names = [], []
    for (rate, curve), color, marker in zip(curves, colors, cycle(MARKERS)):
        style: dict[str, Any] = {"color": color, "marker": marker, "ms": 4.5, "clip_on": False}
        ax.plot(curve["rows"], curve["determinacy"], lw=1.8, **style)
        ax.plot(curve["rows"], curve["single_accuracy"], ls="--", lw=1.2, mfc="white", **style)
        keys.append(Line2D([], [], ls="", **style))
        names.append(f"{round(100 * rate, 6):g}% noise")
    keys += [Line2D([], [], color=INK, lw=1.8), Line2D([], [], color=INK, ls="--", lw=1.2)]
    names += ["names one class", "is right when it does"]
    add_legend(ax, keys, names, fontsize=9, loc="best", labelspacing=0.3)

    ax.set_xscale("log")
    if len(sizes := np.unique(table["rows"])) <= 8:
        ax.set_xticks(sizes, [f"{size:,.0f}" for size in sizes])
        ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set(xlabel="Training rows", ylabel="Share of answers", ylim=(0, 1))
    ax.grid(True, color=GRID)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    return ax


class _Scale(NamedTuple):
    """One feature along an axis: the values to ask about, the limits, and the rows' places."""

    values: Any
    limits: tuple[float, float]
    places: NDArray
    nominal: bool


def plot_set_regions(model: Any, X: Any, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """Map where a classifier of two features names one class, and where it gives a set.

    A region with one class has that class's colour. A region with a set is striped in the colours
    of all its classes.

    Parameters
    ----------
    model : classifier
        Fitted on these two features. It may be a Pipeline.
    X : DataFrame or array-like of shape (n_rows, 2)
        Numeric or nominal. The rows set the limits of the map.
    y : array-like of shape (n_rows,), optional
        The rows' classes; if they are given, the rows are drawn.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    X = as_table(X)
    if X.shape[1] != 2:
        raise ValueError(f"the map needs a model and an X of two features; X has {X.shape[1]}")
    if y is not None and np.shape(y) != (len(X),):
        raise ValueError(f"y must hold one class for each of the {len(X)} rows")
    schema = Schema.of(X, getattr(model, "categorical_features", "from_dtype"))
    across, up = (_scale(schema, X, j) for j in (0, 1))
    grid = pd.MultiIndex.from_product([across.values, up.values]).to_frame(index=False)
    is_frame = isinstance(X, pd.DataFrame)
    sets = predict_sets(model, grid.set_axis(X.columns, axis=1) if is_frame else grid.to_numpy())
    k = sets.shape[1]
    colors = to_rgba_array(_COLORS[:k]) if k <= 8 else colormaps["turbo"](np.linspace(0, 1, k))
    names = [shortened(name, 2, 9) for name in sets.columns] if k <= _MOST_IN_LEGEND else []
    names.append("a set: stripes of its classes")
    columns = int(np.clip(4.6 // (text_width(names, 9) + 0.45), 1, 3))
    if ax is None:
        ax = new_axes(5.2, 3.8 + 0.2 * -(-len(names) // columns))

    in_set = sets.to_numpy(bool).reshape(len(across.values), len(up.values), k)
    extent = (*across.limits, *up.limits)
    ax.imshow(_striped(in_set, colors), extent=extent, origin="lower", aspect="auto")
    keys: list[Any] = []
    for name, color, marker in zip(sets.columns, colors, cycle(MARKERS)):
        style = {"marker": marker, "ls": "", "color": color, "mec": "white", "mew": 0.5}
        keys.append(Line2D([], [], ms=8, **style))
        if y is not None:
            rows = pd.Series(np.asarray(y, dtype=object)).isin([name]).to_numpy()
            ax.plot(across.places[rows], up.places[rows], ms=5.5 if len(X) < 400 else 3, **style)
    keys = [*keys[: len(names) - 1], Patch(fc="white", ec=MUTED, hatch="////", lw=0)]

    for axis, scale, name in zip((ax.xaxis, ax.yaxis), (across, up), schema.names, strict=True):
        axis.set_label_text(shortened(name, 3, 10), parse_math=False)
        if scale.nominal:
            levels = [shortened(level, 1.1, 9) for level in scale.values]
            crowded = axis is ax.xaxis and len(levels) * text_width(levels, 9) > 3.6
            axis.set_ticks(range(len(levels)), levels, parse_math=False, rotation=90 * crowded)
    ax.set(xlim=across.limits, ylim=up.limits)
    ax.tick_params(labelsize=9)
    ax.grid(False)
    above: dict[str, Any] = {
        "loc": "lower center",
        "bbox_to_anchor": (0.5, 1),
        "borderaxespad": 0.2,
    }
    add_legend(ax, keys, names, ncols=columns, fontsize=9, columnspacing=1, **above)
    cover(ax)
    return ax


def _scale(schema: Schema, X: Any, j: int) -> _Scale:
    if j in schema.nominal:
        i = schema.nominal.tolist().index(j)
        levels, codes = schema.levels[i], schema.codes(X)[:, i]
        if not 0 < len(levels) <= _MOST_LEVELS:
            raise ValueError(
                f"the map has room for 1 to {_MOST_LEVELS} values of {schema.names[j]!r}; "
                f"it has {len(levels)}"
            )
        jitter = np.random.default_rng(j).uniform(-0.3, 0.3, len(codes))
        places = np.where(codes < 0, np.nan, codes + jitter)
        return _Scale(levels.infer_objects(), (-0.5, len(levels) - 0.5), places, True)
    places = schema.numbers(X)[:, schema.numeric.tolist().index(j)]
    if np.isnan(places).all():
        raise ValueError(f"column {schema.names[j]!r} has only missing values")
    low, high = np.nanmin(places), np.nanmax(places)
    margin = 0.06 * (high - low) or 0.5
    edges = np.linspace(low - margin, high + margin, _POINTS + 1)
    return _Scale((edges[:-1] + edges[1:]) / 2, (edges[0], edges[-1]), places, False)


def _striped(in_set: NDArray, colors: NDArray) -> NDArray:
    """Return an image in which a set's classes take turns, stripe by stripe."""
    up, across = np.indices((_PIXELS, _PIXELS))
    cell = across * in_set.shape[0] // _PIXELS, up * in_set.shape[1] // _PIXELS
    size = in_set.sum(axis=2)[cell]
    turn = (up - across) // _STRIPE % np.maximum(size, 1)
    classes = np.argsort(~in_set, axis=2, kind="stable")[(*cell, turn)]
    tint = np.select([size == 1, size > 1], [0.22, 0.5])[..., None]  # an empty set stays white
    return (255 * (1 - tint * (1 - colors[classes, :3]))).astype(np.uint8)


def plot_credal_set(
    counts: ArrayLike, s: float, *, labels: Sequence[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the distributions over three classes that the IDM leaves open.

    The relative frequencies, the uniform distribution and the set's point of maximum entropy,
    which is ImNB's prior, are marked. Grid lines are 0.2 apart.

    Parameters
    ----------
    counts : array-like of shape (3,)
        How often each class was seen.
    s : float
        The IDM's strength: the number of imagined rows of unknown class.
    labels : sequence of three names, optional
        By default the index of `counts` if it is a Series, or else A, B and C.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if labels is None:
        labels = list(counts.keys()) if hasattr(counts, "keys") else "ABC"
    n = np.asarray(counts, dtype=float)
    if n.shape != (3,) or len(labels) != 3:
        raise ValueError("the simplex is drawn for three classes: give three counts and labels")
    lower, upper = idm_interval(n, s)
    if ax is None:
        ax = new_axes(5.2, 4.6)

    for level in (0.2, 0.4, 0.6, 0.8):
        for i in range(3):
            ends = level * _CORNERS[i] + (1 - level) * np.delete(_CORNERS, i, axis=0)
            ax.plot(*ends.T, color=GRID, lw=0.8, zorder=0)
    ax.add_patch(Polygon(_CORNERS, fill=False, ec=MUTED))
    for label, (x, y), align in zip(labels, _CORNERS, ("left", "right", "center"), strict=True):
        text = f"P({label}) = 1"
        place = y + (0.05 if y else -0.06)
        ax.text(x, place, text, ha=align, va="center", color=INK, size=10, parse_math=False)

    # At each vertex one class takes all s imagined rows.
    vertices = np.where(np.eye(3, dtype=bool), upper, lower) @ _CORNERS
    color = method_colors(["ImNB"])["ImNB"]
    credal_set = Polygon(vertices, fc=to_rgba(color, 0.2), ec=color, label="credal set")
    handles: list[Artist] = [ax.add_patch(credal_set)]

    def mark(p: np.ndarray, label: str, **style: Any) -> None:
        handles.extend(ax.plot(*(p @ _CORNERS), ls="", label=label, clip_on=False, **style))

    mark(idm_max_entropy(n, s), "maximum entropy", marker="D", ms=7, color=color)
    if n.sum():
        mark(n / n.sum(), "relative frequencies", marker="o", ms=5, color="#d55e00")
    mark(np.full(3, 1 / 3), "uniform", marker="+", ms=10, color=INK)

    names = [str(handle.get_label()) for handle in handles]
    below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 0}
    add_legend(ax, handles, names, ncols=2, fontsize=9, columnspacing=1, **below)
    ax.set(xlim=(-0.04, 1.04), ylim=(-0.11, 0.97), aspect="equal")
    ax.set_axis_off()
    cover(ax)
    return ax
