"""Every link in the project's prose, and in the copies that `nbcore notebooks` makes of it."""

import re

import nbformat
import pytest
from bs4 import BeautifulSoup
from links import PAGES, dead_links

from nbcore._support import paths
from nbcore.course import _html, _series

ROOT = paths.NOTEBOOKS.parent
SERIES = _series.choose()


def pages(folder):
    found = (path for path in folder.rglob("*") if path.suffix in PAGES)
    return sorted(path for path in found if ".ipynb_checkpoints" not in path.parts)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """An output folder, made from the stored outputs."""
    folder = tmp_path_factory.mktemp("out")
    for path in SERIES:
        nbformat.write(_html.with_manual_links(_series.read(path)), folder / path.name)
    assert _html.write_pages(folder) == []
    return folder


def test_the_checker_finds_each_kind_of_dead_link(tmp_path):
    (tmp_path / "a.md").write_text("# The `m`, again\n[1](#the-m-again) [2](#no) [3](b.md) [4](..)")
    (tmp_path / "c.html").write_text('<a href="https://x.test"></a><img src="//x.test/i.png">')
    dead = ["a.md: #no", "a.md: b.md", "a.md: ..", "c.html: //x.test/i.png"]
    assert dead_links(pages(tmp_path), tmp_path) == dead


def test_the_projects_links_are_alive():
    folders = (ROOT / name for name in ("data", "docs", "notebooks"))
    files = [ROOT / "README.md", *(page for folder in folders for page in pages(folder))]
    assert dead_links(files, ROOT) == []


def test_the_copies_links_are_alive_and_stay_in_their_folder(out):
    assert dead_links(pages(out), out) == []


@pytest.mark.parametrize("path", SERIES, ids=lambda path: path.stem)
def test_a_page_keeps_its_links_to_the_docs_and_its_alt_text(out, path):
    cells = _series.read(path).cells
    page = BeautifulSoup((out / f"{path.stem}.html").read_text("utf-8"), "html.parser")
    prose = "".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert len(page.select("a[href^='manual/docs/']")) == len(re.findall(r"\]\(\.\./docs/", prose))
    assert {image["alt"] for image in page.select(".output_png img")} == {
        cell.metadata.alt for cell in cells if "alt" in cell.metadata
    }


@pytest.mark.parametrize("path", SERIES, ids=lambda path: path.stem)
def test_plain_papermill_passes_over_the_sliders_and_nothing_else(path):
    for cell in _series.read(path).cells:
        is_slider = cell.cell_type == "code" and "interact(" in cell.source
        assert (_series.SLIDER in cell.metadata.get("tags", [])) == is_slider
