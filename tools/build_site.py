"""Build one searchable site from the README, the notebooks, the docs and the docstrings.

Usage: python tools/build_site.py [FOLDER]

Nothing is run and nothing is fetched: the notebooks show their stored outputs. The build fails on
any of Sphinx's warnings, such as a dead link. Its settings are in tools/site/conf.py.
"""

import importlib
import inspect
import pkgutil
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from sphinx.cmd.build import build_main

import nbcore
from nbcore._support.output import printing_backups, writing_folder
from nbcore.course import _series

ROOT = Path(__file__).resolve().parent.parent
# Pages may link to any of the project's files, except keys and solved homework.
LEFT_OUT = shutil.ignore_patterns(
    ".*", "__pycache__", "answers", "homework", "build", "nbcore-*", "out"
)
CODE = re.compile(r"(\[)?(?P<code>`(?P<name>\w*)[^`]*`)(?(1)\]\((?P<guide>[^)]+)\))")
INHERITED = ":inherited-members: BaseEstimator, _MetadataRequester, _SetOutputMixin, tuple"


def for_the_site(notebook: NotebookNode) -> NotebookNode:
    """Give the figures' alt text to MyST-NB, and fold the solutions away."""
    for cell in notebook.cells:
        tags, options = cell.metadata.get("tags", []), {}
        if "alt" in cell.metadata:
            options["image"] = {"alt": cell.metadata.alt}
        if "solution" in tags and cell.cell_type == "markdown":
            cell.source = (
                f"<details><summary>The reasoning</summary>\n\n{cell.source}\n\n</details>"
            )
        elif "solution" in tags or "check" in tags:
            tags.append("hide-cell")
            what = "solution" if "solution" in tags else "check"
            options |= {"code_prompt_show": f"Show the {what}", "code_prompt_hide": "Hide it"}
        elif _series.SLIDER in tags:
            cell.source += "  # in Jupyter, this shows a slider"
        cell.metadata.mystnb = options
    return notebook


def public_names() -> dict[Any, str]:
    """Return each public class and function, with its shortest import."""
    found = (module.name for module in pkgutil.walk_packages(nbcore.__path__, "nbcore."))
    names: dict[Any, str] = {}
    for name in ["nbcore", *(name for name in found if "._" not in name)]:
        module = importlib.import_module(name)
        for public in sorted(getattr(module, "__all__", []), key=str.lower):
            if callable(value := getattr(module, public)):
                names.setdefault(value, f"{name}.{public}")
    return names


def reference(names: dict[Any, str]) -> dict[str, str]:
    """Return a page for each public module, with the public names that it defines."""
    pages: dict[str, str] = {}
    for value, name in names.items():
        home = name.rpartition(".")[0]
        home = value.__module__.split("._")[0] if home == "nbcore" else home
        pages.setdefault(home, f"{home}\n{'=' * len(home)}\n\n.. automodule:: {home}\n")
        if inspect.isclass(value):
            pages[home] += f"\n.. autoclass:: {name}\n   :members:\n   {INHERITED}\n"
        else:
            pages[home] += f"\n.. autofunction:: {name}\n"
    return dict(sorted(pages.items()))


def with_reference_links(line: str, names: dict[Any, str]) -> str:
    """Link the names in a line of the API page. A table's row may begin with their package."""
    package = re.match(r"\| `(nbcore[\w.]+)` \|", line)
    module = importlib.import_module(package[1] if package else "nbcore")

    def link(code: re.Match[str]) -> str:
        value = getattr(module, code["name"], None)
        if not callable(value) or value not in names:
            return code[0]
        guide = f" ([guide]({code['guide']}))" if code["guide"] else ""
        return f"[{code['code']}](#{names[value]}){guide}"

    return CODE.sub(link, line)


def gather(source: Path) -> None:
    """Lay out the site's sources as in the project, so that their links hold."""
    shutil.copytree(ROOT, source, ignore=LEFT_OUT)
    course = [f"notebooks/{path.name}" for path in _series.choose()]
    for name in course:
        nbformat.write(for_the_site(_series.read(source / name)), source / name)
    (source / "reference").mkdir()
    names, api = public_names(), source / "docs" / "api.md"
    lines = api.read_text("utf-8").splitlines(keepends=True)
    api.write_text("".join(with_reference_links(line, names) for line in lines), "utf-8")
    pages = reference(names)
    for name, text in pages.items():
        (source / "reference" / f"{name}.rst").write_text(text, "utf-8")

    readme = (source / "README.md").read_text("utf-8")
    docs = [f"docs/{path.name}" for path in sorted((source / "docs").glob("*.md"))]
    as_listed = re.findall(r"\| \[[^]]*\]\((docs/[^)#]+)", readme)
    contents = {
        "Course": course,
        "Manual": dict.fromkeys([*as_listed, *docs, "data/README.md", "CHANGELOG.md"]),
        "Reference": [f"reference/{name}.rst" for name in pages],
    }
    for caption, files in contents.items():
        readme += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n"
        readme += "\n".join([*files, "```\n"])
    (source / "README.md").write_text(readme, "utf-8")


def main(out: str = "out/site") -> None:
    """Build the site into `out`, or else exit with an error and leave that as it was."""
    with printing_backups(), tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "site")
        gather(source)
        options = ["--quiet", "--fail-on-warning", "--conf-dir", ROOT / "tools" / "site"]
        options += ["--doctree-dir", Path(scratch, "doctrees"), source, built]
        if build_main([str(option) for option in options]):
            sys.exit("the site was not built")
        shutil.copy(built / "README.html", built / "index.html")
        with writing_folder(out, "site") as stage:
            shutil.copytree(built, stage, dirs_exist_ok=True)
    print(f"Open {Path(out, 'index.html')}")


if __name__ == "__main__":
    main(*sys.argv[1:])
