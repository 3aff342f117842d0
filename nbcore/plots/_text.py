"""The names in a figure: their widths and line breaks, their legend, and fonts that have them."""

import re
import warnings
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from ._markup import FORMULA

# A journal's column and the text of LaTeX's article, in inches, and the type that suits them.
COLUMN, PAGE = 3.5, 4.75
SMALL = 8
MARKERS = "os^DvPX<>*"  # they tell methods apart where colour cannot, as in print


def text_width(texts: Iterable[str], size: float, math: bool = False) -> float:
    """Return the inches that the widest text needs, without drawing it."""
    font = FontProperties(size=size)
    widths = [
        text_to_path.get_text_width_height_descent(
            line, with_fallbacks(line, font), ismath=math and _is_math(line)
        )[0]
        for text in texts
        for line in text.splitlines()
    ]
    return 1.08 * max(widths, default=0) / 72  # hinting widens text on a screen


def _is_math(text: str) -> bool:
    """Tell whether all the dollar signs of a text enclose formulas."""
    return bool(FORMULA.search(text)) and "$" not in FORMULA.sub("", text)


def wrap(text: str, inches: float, size: float, math: bool = False) -> str:
    """Break a name into lines of at most this width: between words, at a capital, or anywhere."""
    formula = f"{FORMULA.pattern}|" if math else ""
    units = [rf"(?:{formula}[^\s_/-])+[\s_/-]*|.", rf"{formula}[A-Z]*[a-z]+\s*|.", f"{formula}."]
    pieces = [" ".join(text.split())]
    for unit in units:
        wide = [text_width([piece.strip()], size, math) > inches for piece in pieces]
        cut = (re.findall(unit, p) if w else [p] for p, w in zip(pieces, wide, strict=True))
        pieces = [piece for parts in cut for piece in parts]
    lines = [""]
    for piece in pieces:
        if lines[-1] and text_width([(lines[-1] + piece).strip()], size, math) > inches:
            lines.append("")
        lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


def shortened(name: Any, inches: float, size: float, lines: int = 1) -> str:
    """Fit a name on so many lines. A longer one loses its middle, since names differ at the end."""
    text = " ".join(str(name).split())
    kept = min(len(text), int(lines * inches * 216 / size))  # no letter is under a third of an em
    while True:
        cut = text if kept == len(text) else f"{text[: kept - kept // 3]}…{text[-(kept // 3) :]}"
        room = lines * inches / max(text_width([cut], size), 0.01)
        if room >= 1 or kept <= 3:
            wrapped = cut if lines == 1 else wrap(cut, inches, size)
            if wrapped.count("\n") < lines or kept <= 3:
                return wrapped
        kept = max(3, min(kept - 1, int(kept * min(room, 0.95))))


def add_legend(
    ax: Any, handles: Sequence[Artist], labels: Sequence[str], math: bool = False, **options: Any
) -> None:
    """Add a legend whose labels stay as typed; matplotlib would hide "_a" and typeset "$x$"."""
    legend = ax.legend(handles, [""] * len(handles), frameon=False, **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=math)
    cover(legend)


def legend_below(ax: Axes, handles: Sequence[Artist], labels: Sequence[str], math: bool) -> None:
    """Put the legend under a figure, in as many columns as fit, and lengthen the figure for it."""
    figure: Any = ax.figure
    width, height = figure.get_size_inches()
    size = min(9, mpl.rcParams["font.size"])
    key = 0.05 * size  # a handle and the space around it
    # A long list is wrapped for two columns, but not inside a word.
    word = text_width(" ".join(labels).split(), size)
    room = max(width / 2 - key - 0.01, word) if len(labels) > 6 else width
    labels = [wrap(label, min(room, width - key - 0.11), size, math) for label in labels]
    widths = np.array([text_width([label], size, math) + key for label in labels])
    halves_fit = sum(half.max(initial=0) for half in np.array_split(widths, 2)) <= width
    columns = int(min(len(labels), max(1 + halves_fit, width // widths.max())))
    rows = -(-len(labels) // columns) + sum(label.count("\n") for label in labels)
    figure.set_size_inches(width, height + 0.02 * size * rows + 0.1)
    spacing = {"handlelength": 1.8, "columnspacing": 1, "handletextpad": 0.6, "labelspacing": 0.4}
    options = {"loc": "outside lower center", "ncols": columns, "fontsize": size, **spacing}
    add_legend(figure, handles, labels, math, **options)


class MissingFontWarning(UserWarning):
    """No installed font has some character of a name."""


def cover(figure: Any) -> None:
    """Give each text in a figure an installed font for the characters that its own lacks."""
    for text in figure.findobj(Text):
        fonts = fallbacks(text.get_text(), text.get_fontproperties())
        if None in fonts:
            warnings.warn(
                f"no installed font can draw {text.get_text()!r}; for Chinese, Japanese and Korean "
                "install Noto Sans CJK (fonts-noto-cjk), and for other scripts Noto Sans; "
                "then delete fontlist-*.json in the folder matplotlib.get_cachedir()",
                MissingFontWarning,
                stacklevel=3,
            )
        if found := [font for font in fonts if font]:
            text.set_fontproperties(with_fallbacks(text.get_text(), text.get_fontproperties()))
            if not all(font.fname.lower().endswith(".ttf") for font in found):
                # A PDF would call a PostScript font TrueType, so such text is drawn as outlines.
                text.set_path_effects([Normal()])


def with_fallbacks(text: str, font: FontProperties) -> FontProperties:
    """Return a copy of a font that also has the characters of this text."""
    names = [entry.name for entry in fallbacks(text, font) if entry]
    font = font.copy()
    font.set_family(list(dict.fromkeys([*font.get_family(), *names])))
    return font


def fallbacks(text: str, font: FontProperties) -> list[FontEntry | None]:
    """Find a font for each character that this one lacks; None where there is none."""
    if text.isascii():
        return []
    own = _characters(font_manager.findfont(font))
    return [_font_for(c) for c in text if ord(c) not in own and c.isprintable()]


@cache
def _font_for(character: str) -> FontEntry | None:
    """Find the plainest font in matplotlib's list that has this character."""

    def plain_first(font: FontEntry) -> tuple:
        plain = font.style == "normal" and font.weight in (400, "normal", "regular")
        return not plain, "Sans" not in font.name, "Mono" in font.name, font.name

    # The Last Resort font has a box for every character.
    fonts = [f for f in fontManager.ttflist if "lastresort" not in f.name.replace(" ", "").lower()]
    fonts.sort(key=plain_first)
    return next((font for font in fonts if ord(character) in _characters(font.fname)), None)


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()
