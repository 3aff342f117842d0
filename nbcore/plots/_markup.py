"""Text as HTML and as LaTeX. It stays text, but for the formulas that are asked for."""

import html
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from pathlib import Path

import matplotlib as mpl
from matplotlib.font_manager import get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.mathtext import MathTextParser

from ._letters import letter

FORMULA = re.compile(r"(?<!\\)\$.+?(?<!\\)\$")
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(%|±\d+\.\d+\*?)?", re.ASCII)

_MAY_BREAK = r"\nobreak\hfil\penalty900\hfilneg{}"  # if it must, the line may end short here
_EMS = {" ": 0.334, "_": 0.75, "<": 0.778, ">": 0.778, "|": 0.278, "±": 0.778, "−": 0.778, "–": 0.5}


def formulas(names: Iterable[object]) -> frozenset[str]:
    """Collect the parts of names that stand between dollar signs, and refuse a faulty one."""
    found = frozenset(formula for name in names for formula in FORMULA.findall(str(name)))
    for formula in sorted(found):
        try:
            MathTextParser("path").parse(formula)
        except ValueError as error:
            reason = str(error).strip().splitlines()[-1]
            raise ValueError(f"the formula {formula} cannot be typeset: {reason}") from None
    return found


def split(text: str, math: Collection[str]) -> list[str]:
    """Cut a text at these formulas, which take the odd positions."""
    return re.split(f"({'|'.join(map(re.escape, math))})", text) if math else [text]


def as_html(text: str, math: Collection[str] = ()) -> str:
    """Escape a text for HTML, with its formulas as MathML."""
    parts = split(text, math)
    return "".join(_mathml(p) if i % 2 else html.escape(p) for i, p in enumerate(parts))


def _mathml(formula: str) -> str:
    from latex2mathml.converter import convert

    return convert(formula[1:-1].replace("<", r"\lt ").replace(">", r"\gt "))


def as_latex(text: str, math: Collection[str] = ()) -> str:
    """Escape a text for LaTeX."""
    if NUMBER.fullmatch(text):
        return text.replace("-", "$-$").replace("%", r"\%").replace("±", r"$\pm$")
    parts = split(text, math)
    return "".join(p if i % 2 else _escaped(p) for i, p in enumerate(parts))


def as_paragraph(text: str, math: Collection[str] = ()) -> str:
    """Escape a caption or a note, whose lines may break inside a long word such as a file name."""

    def breakable(word: str) -> str:
        if len(word) < 25:
            return _escaped(word)
        pieces = re.findall(r".{1,20}?(?:[_/.-]|(?<=[a-z])(?=[A-Z])|$)|.{1,20}", word)
        return "".join(_MAY_BREAK + _escaped(piece) for piece in pieces)

    parts = enumerate(split(unicodedata.normalize("NFC", text), math))
    return "".join(p if i % 2 else " ".join(map(breakable, re.split(r"\s", p))) for i, p in parts)


def _escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(map(letter, unicodedata.normalize("NFC", text))))


@lru_cache(4096)
def ems(text: str, math: frozenset[str] = frozenset()) -> float:
    """Return the width of a text in LaTeX's Computer Modern, in units of the font's size."""
    if NUMBER.fullmatch(text):
        text = text.replace("-", "−")
    parts = split(text, math)
    symbols = len(re.findall(r"\\[a-zA-Z]+|[^${}_^ ]", "".join(parts[1::2])))  # a rough guess
    plain = "".join(parts[::2])
    return sum(map(_em, plain)) + 0.112 * len(re.findall("[.:?!] ", plain)) + 0.9 * symbols


@cache
def _em(character: str) -> float:
    base = unicodedata.normalize("NFD", character)[0]
    if base in _EMS:
        return _EMS[base]
    if not (base.isascii() and base.isprintable()):
        return 0.65 if base.islower() else 1
    font = get_font(Path(mpl.get_data_path(), "fonts", "ttf", "cmr10.ttf"))
    advance = font.load_char(ord(base), LoadFlags.NO_SCALE).horiAdvance
    return (advance + 2) / font.units_per_EM  # this copy of the font rounds them down
