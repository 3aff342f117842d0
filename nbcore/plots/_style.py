"""The house style, and each method's colour."""

import colorsys
import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, count
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

INK = "#222222"
MUTED = "#666666"
GRID = "#e6e6e6"

# From the palettes of Okabe and Ito, and of Paul Tol. The methods that share figures were given
# colours that stay apart under simulated deuteranopia and protanopia.
_METHODS = {
    "Classical NB": "#bbbbbb",
    "Laplace NB": "#e69f00",
    "mNB": "#009e73",
    "ImNB": "#0072b2",
    "MixedNB": "#882255",
    "MDL + MixedNB": "#56b4e9",
    "RobustNB": "#d55e00",
    "PSO-NB": "#cc79a7",
    "NB": "#555555",
    "CFS": "#88ccee",
    "C4.5": "#ddcc77",
    "k-NN": "#666633",
    "Logistic regression": "#332288",
    "Random forest": "#000000",
}
_SPARE = ["#ee3377", "#225522", "#ee99aa", "#663333", "#999933", "#44aa99", "#aa4499", "#6699cc"]

# What we change in seaborn's "whitegrid".
_STYLE: dict[Any, Any] = {
    "figure.figsize": (5, 3.2),
    "figure.dpi": 100,
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "font.sans-serif": mpl.rcParamsDefault["font.sans-serif"],  # the same font on every machine
    "axes.titlesize": 11,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.bottom": True,
    "ytick.left": True,
    "grid.color": GRID,
    "patch.edgecolor": INK,  # seaborn's white would hide arrows and outlines
    "patch.force_edgecolor": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "legend.frameon": False,
    "image.cmap": "cividis",
    "pdf.fonttype": 42,  # publishers refuse matplotlib's default, Type 3
}


def use_style() -> None:
    """Apply the notebooks' style to all later matplotlib figures."""
    import seaborn as sns  # it is slow to load, and tables do not need it

    # In Jupyter the backend brings settings of its own when it loads, so it has to go first.
    plt.get_backend()
    sns.set_style("whitegrid")
    sns.set_palette("colorblind")
    mpl.rcParams.update(_STYLE)


def method_colors(names: Iterable[Hashable]) -> dict[Any, str]:
    """Give each method in a figure its colour.

    The project's methods always have the same one. A variant such as "mNB (m=8)" takes its base
    name's, unless another of `names` has it. Other names get distinct spare colours.

    Parameters
    ----------
    names : iterable
        All the methods in the figure, such as a table's columns.

    Returns
    -------
    dict
        From name to hex colour, in the order given.

    Examples
    --------
    >>> method_colors(["mNB (m=8)", "ImNB", "mine"])
    {'mNB (m=8)': '#009e73', 'ImNB': '#0072b2', 'mine': '#ee3377'}
    """
    colors = {
        name: _METHODS.get(str(name), "") for name in ([names] if isinstance(names, str) else names)
    }
    spare = chain(_SPARE, _more_colors())
    for name in colors:
        if not colors[name]:
            color = _METHODS.get(re.sub(r"\s*\(.*\)$", "", str(name)), "")
            while color in colors.values():  # "" is there for as long as a name lacks its colour
                color = next(spare)
            colors[name] = color
    return colors


def _more_colors() -> Iterator[str]:
    for i in count():
        # Irrational steps keep neighbours apart in hue and lightness, and never repeat.
        yield to_hex(colorsys.hls_to_rgb(i * 0.618034 % 1, 0.3 + 0.35 * (i * 0.414214 % 1), 0.6))


def new_axes(width: float, height: float) -> Axes:
    """Return the Axes of a new figure of this size in inches, laid out so that nothing clips."""
    return plt.figure(figsize=(width, height), layout="constrained").add_subplot()
