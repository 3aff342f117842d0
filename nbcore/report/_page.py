"""The HTML page of every report: its blocks of text, tables and figures, and their exports."""

import base64
import gc
import io
import os
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from .._support.output import writing_folder
from ..datasets._export import spreadsheet
from ..plots import MarkedTable
from ..plots._latex import MISSING, TEXT_WIDTH, as_printed_table, rounded, to_latex
from ..plots._letters import MACRO, untypeset
from ..plots._markup import as_html, as_paragraph, formulas
from ..plots._style import page_style
from ..plots._text import PAGE, SMALL, MissingFontWarning, cover

EXPORTS = "exports"  # the folder of the tables and figures
_PRINT_WIDTH = 430  # points of LaTeX's type, which a browser's wider type makes a sheet of paper
_JOURNAL: dict[Any, Any] = {
    "font.size": SMALL,
    "axes.titlesize": SMALL + 1,
    "svg.hashsalt": "nbcore",
}
# Without dates, the same study writes the same bytes.
_OPTIONS: dict[str, dict[str, Any]] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
    "png": {"dpi": 200},
}
_FONTS = r"""\ifdefined\Umathchar % LuaLaTeX or XeLaTeX: a second font, for what the first lacks
  \usepackage{fontspec}
  \IfFontExistsTF{FONT}{\newfontfamily\nbfont{FONT}[Scale=MatchLowercase]
    \newcommand\nbletter[3]{{\iffontchar\font`#1 \else\nbfont\fi\iffontchar\font`#1 #1\else?\fi}}}{}
\else % pdflatex: Cyrillic, if it is installed
  \IfFileExists{t2aenc.def}{\usepackage[T2A,OT1]{fontenc}}{}
\fi"""


class Page:
    """An HTML page that needs no other file, and the exports that its captions name.

    All that is added is text, never markup. Nothing reaches the disk before :meth:`write`.

    Parameters
    ----------
    title, subtitle : str
    name : str, default="index.html"
        The page's file.
    kind : str, optional
        What wrote it; by default the title. Writing removes the untouched files of an earlier
        page of this kind that are not written again.
    math : list of str, optional
        The names whose ``$...$`` are typeset as mathematics.
    exports : bool, default=True
        Whether its tables and figures are also written as files, in the folder ``exports``.
    """

    def __init__(
        self,
        title: str,
        subtitle: str = "",
        *,
        name: str = "index.html",
        kind: str | None = None,
        math: Iterable[str] = (),
        exports: bool = True,
    ) -> None:
        self.title, self.subtitle, self.name, self.kind = title, subtitle, name, kind or title
        self._math, self.exports = formulas(math), exports
        self._blocks: list[dict[str, Any]] = []
        self._files: dict[str, bytes] = {}
        self._listed: dict[str, str] = {}
        self._no_font: list[str] = []
        self._floats: list[str] = []

    def verdict(self, *sentences: str, about: str = "") -> None:
        """Add the box that a page opens with: what it is `about`, its headline, and the rest."""
        self._add("verdict", items=sentences, about=about)

    def section(self, text: str) -> None:
        """Start a section, which the table of contents links to."""
        self._add("section", text=text)

    def heading(self, text: str) -> None:
        """Start a part of a section."""
        self._add("heading", text=text)

    def text(self, text: str) -> None:
        """Add a paragraph."""
        self._add("text", text=text)

    def link(self, file: str, text: str) -> None:
        """Add a link to a file beside the page."""
        self._add("link", file=file, text=text)

    def items(self, items: Iterable[str], fold: str = "") -> None:
        """Add a list; with `fold`, it is hidden under that line until it is opened."""
        self._add("items", items=list(items), fold=fold)

    def warning(self, text: str, lead: str = "") -> None:
        """Add a warning, with its first words in bold."""
        self._add("warning", text=text, lead=lead)

    def table(
        self,
        stem: str,
        caption: str,
        table: pd.DataFrame | MarkedTable,
        *,
        decimals: int = 2,
        fold: bool = False,
        index: bool = True,
        csv: pd.DataFrame | None = None,
    ) -> None:
        """Add a table, with ``stem.tex`` and ``stem.csv``, which holds `csv` if that is given.

        A folded table opens on a click.
        """
        if not isinstance(table, MarkedTable):
            table = unmarked(table, decimals)
        printed = as_printed_table(table, self._math, index=index)
        files = [f"{stem}.tex", f"{stem}.csv"] * self.exports
        on_paper = printed.parts(_PRINT_WIDTH)
        self._add("table", text=caption, grid=printed, on_paper=on_paper, fold=fold, files=files)
        if not self.exports:
            return
        latex = to_latex(printed, TEXT_WIDTH, _unnumbered(caption))
        long = "{longtable}" in latex
        needs = f"% Needs \\usepackage{{booktabs{',longtable' * long}}}"
        needs += ", and must stand outside any float" * long
        self._keep(f"{EXPORTS}/{stem}.tex", f"{needs}\n{latex}")
        cells = table.cells if csv is None else unmarked(csv, decimals).cells
        sheet = spreadsheet(cells.mask(cells == MISSING, ""), index=index)
        self._keep(f"{EXPORTS}/{stem}.csv", sheet)
        content = rf"\input{{{stem}.tex}}"
        self._floats.append(content if long else self._float("table", caption, content))

    def figure(self, stem: str, caption: str, draw: Callable[[], Any], png: bool = False) -> None:
        """Add the Axes or Figure that `draw` returns, with ``stem.pdf``, and PNG if asked."""
        shown, exports = ("png", ["pdf", "png"]) if png else ("svg", ["pdf"])
        exports *= self.exports
        with _collecting():
            drawing = render(draw, [*exports[:1], shown], PAGE if self.exports else np.inf)
        self._no_font += drawing.complaints
        for suffix in exports:
            self._keep(f"{EXPORTS}/{stem}.{suffix}", drawing.files[suffix])
        if self.exports:
            self._floats.append(self._float("figure", caption, rf"\includegraphics{{{stem}.pdf}}"))
        image = base64.b64encode(drawing.files[shown]).decode()
        source = f"data:image/{'png' if png else 'svg+xml'};base64,{image}"
        files = [f"{stem}.{suffix}" for suffix in exports]
        self._add("figure", text=caption, source=source, width=drawing.width, files=files)

    def data(self, stem: str, frame: pd.DataFrame, caption: str = "", index: bool = False) -> None:
        """Add ``stem.csv``, with every digit, to the files at the foot of the page."""
        self.file(f"{stem}.csv", spreadsheet(frame, index=index), caption)

    def file(self, name: str, content: str | bytes | None, caption: str = "") -> None:
        """Add any file to those at the foot of the page; without content, the caller writes it."""
        if content is not None:
            self._keep(name, content)
        self._listed[name] = caption

    def write(
        self, folder: str | os.PathLike[str], *, inputs: Iterable[str | os.PathLike[str]] = ()
    ) -> list[Path]:
        """Write all the files or none, never over `inputs`; return their paths, the page's last."""
        files = dict(self._files)
        if self._floats:
            files[f"{EXPORTS}/all.tex"] = _encoded(self._document())
        files[self.name] = _encoded(self._html())
        with writing_folder(folder, self.kind, inputs=inputs) as stage:
            for name, content in files.items():
                (stage / name).parent.mkdir(exist_ok=True)
                (stage / name).write_bytes(content)
        for complaint in self._no_font[:1]:
            warnings.warn(complaint, MissingFontWarning, stacklevel=2)
        return [Path(folder, name) for name in files]

    def _add(self, kind: str, **block: Any) -> None:
        self._blocks.append({"kind": kind, **block})

    def _keep(self, name: str, content: str | bytes) -> None:
        if name in self._files:
            raise ValueError(f"the page has two files called {name}")
        self._files[name] = _encoded(content)

    def _float(self, kind: str, caption: str, content: str) -> str:
        title = rf"\caption{{{as_paragraph(_unnumbered(caption), self._math)}}}"
        body = f"{title}\n{content}" if kind == "table" else f"{content}\n{title}"
        return f"\\begin{{{kind}}}[!htbp]\\centering\n{body}\n\\end{{{kind}}}"

    def _letters(self) -> str:
        """Return the exports' characters that need more than LaTeX's default fonts."""
        tables = [text.decode() for name, text in self._files.items() if name.endswith(".tex")]
        found = re.findall(r"\\nbletter\{(.)\}", "".join([*tables, *self._floats]))
        return "".join(sorted(set(found)))

    def _document(self) -> str:
        """Return the article that shows every export."""
        lines = [
            "% Compile this in its folder, twice, with pdflatex or lualatex.",
            r"\documentclass{article}",
            r"\usepackage{booktabs,longtable,graphicx}",
            r"\setlength{\belowcaptionskip}{4pt}",
        ]
        if letters := self._letters():
            chinese = any(unicodedata.east_asian_width(c) == "W" for c in letters)
            font = "Noto Sans CJK SC" if chinese else "DejaVu Serif"
            lines += [_FONTS.replace("FONT", font), MACRO.rstrip()]
        # LaTeX can hold back only so many floats, and a longtable must not meet any.
        lines.append(r"\begin{document}")
        for i, text in enumerate(self._floats):
            lines += [r"\clearpage"] * (i % 12 == 11 or text.startswith(r"\input")) + [text, ""]
        return "\n".join([*lines, r"\end{document}", ""])

    def _html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
        )
        environment.filters["set"] = lambda text: Markup(as_html(str(text), self._math))
        environment.filters["breakable"] = _breakable
        return environment.get_template("page.html.j2").render(
            page=self,
            blocks=self._blocks,
            listed=self._listed,
            no_font=self._no_font[:1],
            no_latex=untypeset(self._letters())[:20],
        )


def _breakable(html: Markup) -> Markup:
    """Let a long name in a table wrap after an underscore or before a capital."""
    if len(html) < 20 or "<" in html:
        return html
    return Markup(re.sub(r"(?<=_)|(?<=[a-z]{2})(?=[A-Z][a-z])", "<wbr>", html))


def _unnumbered(caption: str) -> str:
    return re.sub(r"^(Table|Figure) \d+\. ", "", caption)  # LaTeX numbers it


def _encoded(content: str | bytes) -> bytes:
    # A file's name may hold bytes that are no text.
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def unmarked(table: pd.DataFrame, decimals: int) -> MarkedTable:
    """Print a table with no best score. Whole numbers stay whole."""

    def text(value: object) -> str:
        if pd.isna(value):
            return MISSING
        return rounded(value, decimals) if isinstance(value, float | np.floating) else str(value)

    rows = [[text(value) for value in row] for row in table.itertuples(index=False, name=None)]
    cells = pd.DataFrame(rows, table.index, table.columns, dtype=object)
    return MarkedTable(cells, pd.DataFrame(0, table.index, table.columns))


def annotated(table: MarkedTable, notes: np.ndarray) -> MarkedTable:
    """Give each cell that has a note a letter, and explain the letters under the table."""
    letters = dict(zip(filter(None, pd.unique(notes.ravel())), ascii_lowercase, strict=False))
    marks = pd.DataFrame(notes).map(lambda note: letters.get(note, ""))
    lines = tuple(f"({letter}) {note}" for note, letter in letters.items())
    return MarkedTable(table.cells, table.places, marks, lines)


@contextmanager
def _collecting() -> Iterator[None]:
    """Free a figure, which is full of reference cycles, before the next is drawn."""
    enabled = gc.isenabled()
    gc.disable()  # so it stays in the youngest generation; collecting all would take far longer
    try:
        yield
    finally:
        gc.collect(0)
        if enabled:
            gc.enable()


class Drawing(NamedTuple):
    """A figure's files by format, its width in inches, and what no font could draw."""

    files: dict[str, bytes]
    width: float
    complaints: list[str]


def render(draw: Callable[[], Any], formats: Iterable[str], widest: float = np.inf) -> Drawing:
    """Call `draw` in the house style, and save the Axes or Figure that it returns."""
    recording = warnings.catch_warnings(record=True, action="default", category=UserWarning)
    with page_style(_JOURNAL), recording as caught:
        figure = draw().figure
        cover(figure)
        if figure.get_figwidth() > widest:
            figure.set_size_inches(figure.get_size_inches() * widest / figure.get_figwidth())
        files = {}
        for suffix in formats:
            figure.savefig(file := io.BytesIO(), format=suffix, **_OPTIONS[suffix])
            figure.set_layout_engine("none")  # laying out costs as much as drawing
            files[suffix] = file.getvalue()
    complaints = [str(w.message) for w in caught or [] if w.category is MissingFontWarning]
    if not complaints:  # else matplotlib has said the same again for each character
        for w in caught or []:
            warnings.warn_explicit(w.message, w.category, w.filename, w.lineno)
    return Drawing(files, figure.get_figwidth(), complaints)
