"""HTML copies of the notebooks, with their index and the documentation that they link to.

In the project a notebook links to ``../docs/page.md``. Its copy may be anywhere, so there the link
leads to ``manual/docs/page.md`` beside it.
"""

import logging
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import deepcopy
from html import escape, unescape
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import nbformat
from jinja2 import Environment, PackageLoader
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter

from .._support.output import writing_folder
from .._support.paths import NOTEBOOKS
from ._series import SLIDER, choose, read, tags

STYLE = Path(__file__).with_name("reading.css")
_SLIDER_NOTE = '<p class="note">Open this notebook in Jupyter to move the slider.</p>'


class _Exporter(HTMLExporter):
    pages: Collection[str] = ()

    def markdown2html(self, source: str) -> str:  # type: ignore[override]
        return markdown_to_html(source, self.pages)


def write_pages(folder: Path, student: bool = False) -> list[str]:
    """Write a page for each notebook of the series in `folder`, the manual, and ``index.html``.

    Notebooks from earlier runs are included, so that their links reach the new ones. Returns what
    is wrong with those that had to be left out.
    """
    notebooks, faults = {}, []
    for path in (folder / source.name for source in choose()):
        try:
            if path.is_file():
                notebooks[path.name] = read(path)
        except ValueError as error:
            faults.append(str(error))
    files = manual([text for notebook in notebooks.values() for text in _prose(notebook)], student)
    files |= {name: html.encode() for name, html in _render(notebooks, files).items()}
    with writing_folder(folder, "notebook pages") as stage:
        for name, content in files.items():
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).write_bytes(content)
    return faults


def _render(notebooks: Mapping[str, NotebookNode], docs: Mapping[str, bytes]) -> dict[str, str]:
    places = {*notebooks, *docs}
    entries = [_entry(name, notebook, places) for name, notebook in notebooks.items()]
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    highlighting = HtmlFormatter(style="default").get_style_defs(".highlight")
    template = environment.get_template("page.html.j2", globals={"highlighting": highlighting})
    # It would complain of each figure without alt text, as in a student's own cells.
    log = logging.Logger(__name__, logging.ERROR)
    exporter = _Exporter(template_name="basic", exclude_output_prompt=True, log=log)
    exporter.pages = places

    pages = {"index.html": template.render(title="The nbcore notebooks", entries=entries)}
    for i, (entry, notebook) in enumerate(zip(entries, notebooks.values(), strict=True)):
        for cell in notebook.cells:
            if cell.cell_type == "code" and SLIDER in tags(cell) and not cell.outputs:
                cell.outputs = [nbformat.v4.new_output("display_data", {"text/html": _SLIDER_NOTE})]
        pages[f"{entry['name']}.html"] = template.render(
            title=entry["title"],
            entry=entry,
            previous=entries[i - 1] if i else None,
            next=entries[i + 1] if i + 1 < len(entries) else None,
            body=exporter.from_notebook_node(notebook)[0],
        )
    for name in (name for name in docs if name.endswith(".md")):
        text, folder = docs[name].decode(), posixpath.dirname(name)
        pages[name.removesuffix(".md") + ".html"] = template.render(
            title=text.partition("\n")[0].removeprefix("# "),
            contents=posixpath.relpath("index.html", folder),
            body=markdown_to_html(text, places, folder),
        )
    return pages


def _prose(notebook: NotebookNode) -> list[str]:
    return [cell.source for cell in notebook.cells if cell.cell_type == "markdown"]


def _entry(file: str, notebook: NotebookNode, places: Collection[str]) -> dict[str, Any]:
    """Return what the index says of a notebook: its title, its first paragraph, and its fate."""
    name = file.removesuffix(".ipynb")
    opening = next((text for text in _prose(notebook) if text.startswith("# ")), name)
    heading, _, rest = opening.partition("\n")
    code = [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]
    return {
        "name": name,
        "title": heading.removeprefix("# "),
        "lead": markdown_to_html(rest.strip().split("\n\n")[0], places),
        "failed": any(
            cell.execution_count is None or any(o.output_type == "error" for o in cell.outputs)
            for cell in code
        ),
    }


# Markdown and its equations

_TAG = re.compile(r"\\tag\{([^{}]*)\}")
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)
_OPENING = {"{", "(", "[", r"\{", r"\left", r"\begin"}
_CLOSING = {"}", ")", "]", r"\}", r"\right", r"\end"}
_RELATIONS = {"=", r"\propto", r"\approx"}
_SPACES = {r"\quad", r"\qquad"}


class _Renderer(IPythonRenderer):
    def __init__(self, pages: Collection[str], folder: str) -> None:
        super().__init__(escape=False)
        self.pages, self.folder = pages, folder

    def link(self, text: str, url: str, title: str | None = None) -> str:
        parts = urlsplit(url)
        if parts.scheme or parts.netloc or not parts.path:
            return super().link(text, url, title)
        if posixpath.normpath(posixpath.join(self.folder, parts.path)) not in self.pages:
            return f'<span title="{escape(parts.path)}: not in this folder">{text}</span>'
        page = re.sub(r"\.(md|ipynb)$", ".html", parts.path)
        return super().link(text, parts._replace(path=page).geturl(), title)

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        words = unescape(re.sub("<[^>]*>", "", text)).lower()
        anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")  # as on GitHub
        return f'<h{level} id="{anchor}">{text}</h{level}>\n'

    def inline_math(self, body: str) -> str:
        return equation_to_html(body, inline=True)

    def block_math(self, body: str) -> str:
        return equation_to_html(body)

    def latex_environment(self, name: str, body: str) -> str:
        if not name.startswith("equation"):
            body = rf"\begin{{{name}}}{body}\end{{{name}}}"
        return self.block_math(body)


def markdown_to_html(source: str, pages: Collection[str], folder: str = ".") -> str:
    """Typeset equations as MathML, and point links at the pages that exist.

    `pages` lists the files of the output folder that have one. The text stands in `folder`.
    """
    return MarkdownWithMath(renderer=_Renderer(pages, folder)).render(source)


def equation_to_html(tex: str, inline: bool = False) -> str:
    """Typeset TeX as MathML. Browsers never break that, so it comes in pieces that can wrap."""
    if inline:
        return "<wbr>".join(_mathml(piece, "inline") for piece in _pieces(tex))
    clauses = (
        "".join(_mathml(piece, "block") for piece in _pieces(clause))
        for clause in _pieces(_TAG.sub("", tex), _SPACES)
    )
    html = "".join(f"<span>{clause}</span>" for clause in clauses)
    numbers = "".join(f"<span>({escape(number)})</span>" for number in _TAG.findall(tex))
    return f'<span class="equation">{html}{numbers}</span>'


def _pieces(tex: str, breaks: Collection[str] = _RELATIONS) -> Iterator[str]:
    """Cut TeX at those of the `breaks` that are outside all brackets. Spaces are dropped."""
    piece, depth = "", 0
    for token in _TOKEN.findall(tex):
        depth += (token in _OPENING) - (token in _CLOSING)
        if depth == 0 and token in breaks and piece.strip():
            yield piece
            piece = "" if token in _SPACES else "{}" + token  # keeps a relation's spacing
        else:
            piece += token
    if piece.strip():
        yield piece


def _mathml(tex: str, display: str) -> str:
    # The converter does not know \arg, would number an alignment's rows, and sets "logq".
    known = re.sub(r"\\arg(?![a-z])", r"\\operatorname{arg}", tex)
    known = re.sub(r"\{align(ed)?\}", "{align*}", known)
    known = re.sub(r"\\(log|ln|exp) +(?=[\w\\])", r"\\\1\\,", known)
    try:
        return convert(known, display=display)
    except Exception:  # the converter's errors share no base class; prose may hold two stray $
        return escape(f"${tex}$")


# The manual that goes with the copies

_FOLDER = "manual/"
_CARRIED = re.compile(r"(docs|data)/.*\.(md|png|svg)")  # a wheel has these
_FOR_TEACHERS = {"docs/teaching.md", "docs/writing-notebooks.md"}  # they tell of tests and keys
_CODE = r"(?P<ticks>`+)[\s\S]*?(?P=ticks)"
_LINK = re.compile(
    rf"{_CODE}|\[(?P<text>[^\[\]]*)\]\((?![\w+.-]+:|/)(?P<path>[^()#\s]+)(?P<anchor>#[^()\s]*)?\)"
)


def with_manual_links(notebook: NotebookNode, student: bool = False) -> NotebookNode:
    """Return a copy of one of the series whose links fit the output folder."""
    copy = deepcopy(notebook)
    for cell in copy.cells:
        if cell.cell_type == "markdown":
            cell.source = _relinked(cell.source, NOTEBOOKS.name, ".", student)
    return copy


def manual(prose: Iterable[str], student: bool = False) -> dict[str, bytes]:
    """Return the files that the copies' prose leads to, by their places in the output folder."""
    files: dict[str, bytes] = {}
    wanted = [place for text in prose for place in _targets(text, ".")]
    while wanted:
        place = wanted.pop()
        name = place.removeprefix(_FOLDER)
        if place in files or place != _place(name, student):
            continue
        if name.endswith(".md"):
            source, folder = _source(name).read_text("utf-8"), posixpath.dirname(place)
            text = _relinked(source, posixpath.dirname(name), folder, student)
            wanted += _targets(text, folder)
            files[place] = text.encode()
        elif _CARRIED.fullmatch(name):
            files[place] = _source(name).read_bytes()
    return files


def _source(name: str) -> Path:
    return NOTEBOOKS.parent / name


def _place(name: str, student: bool) -> str | None:
    """Return where a file of the project goes in the output folder, if it does."""
    if student and name in _FOR_TEACHERS:
        return None
    folder, file = posixpath.split(name)
    if folder == NOTEBOOKS.name and file.endswith(".ipynb"):
        return file
    if _CARRIED.fullmatch(name) and _source(name).is_file():
        return _FOLDER + name
    return None


def _relinked(text: str, old_folder: str, new_folder: str, student: bool) -> str:
    """Return Markdown as it must read in its new folder. A link to what stays behind is undone."""

    def relink(link: re.Match[str]) -> str:
        if link["path"] is None:
            return link[0]
        place = _place(posixpath.normpath(posixpath.join(old_folder, link["path"])), student)
        if place is None:
            return link["text"]
        return f"[{link['text']}]({posixpath.relpath(place, new_folder)}{link['anchor'] or ''})"

    return _LINK.sub(relink, text)


def _targets(text: str, folder: str) -> Iterator[str]:
    for link in _LINK.finditer(text):
        if link["path"]:
            yield posixpath.normpath(posixpath.join(folder, link["path"]))
