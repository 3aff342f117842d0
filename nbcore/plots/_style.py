"""The house style, and each method's colour."""

import colorsys
import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, count
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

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

# A variant of seaborn's "whitegrid". It is whole without seaborn, which a page need not load.
_STYLE: dict[Any, Any] = {
    "figure.figsize": (5, 3.2),
    "figure.dpi": 100,
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "font.sans-serif": mpl.rcParamsDefault["font.sans-serif"],  # the same font on every machine
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], ".15"),
    "axes.titlesize": 11,
    "axes.grid": True,
    "axes.axisbelow": True,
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
    "lines.solid_capstyle": "round",
    "legend.frameon": False,
    "image.cmap": "cividis",
    "pdf.fonttype": 42,  # publishers refuse matplotlib's default, Type 3
}
_ON_PAGE = ContextVar("on_page", default=False)


def use_style() -> None:
    """Apply the notebooks' style to all later matplotlib figures."""
    import matplotlib.pyplot as plt
    import seaborn as sns

    # In Jupyter the backend brings settings of its own when it loads, so it has to go first.
    plt.get_backend()
    sns.set_style("whitegrid")
    sns.set_palette("colorblind")
    mpl.rcParams.update(_STYLE)


@contextmanager
def page_style(settings: dict[Any, Any]) -> Iterator[None]:
    """Draw in the house style with these settings, whatever the user's are, and without pyplot."""
    token = _ON_PAGE.set(True)
    try:
        with mpl.rc_context():
            mpl.rcdefaults()
            mpl.rcParams.update(_STYLE | settings)
            yield
    finally:
        _ON_PAGE.reset(token)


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


def new_figure(width: float, height: float, layout: Any = "constrained") -> Figure:
    """Return a figure of this size in inches. Unless it is for a page, ``plt.show`` shows it."""
    if _ON_PAGE.get():
        return Figure((width, height), layout=layout)
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(width, height), layout=layout)


def new_axes(width: float, height: float) -> Axes:
    """Return the Axes of a new figure, laid out so that nothing clips."""
    return new_figure(width, height).add_subplot()
