"""Sphinx's settings for tools/build_site.py."""

import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

import nbcore
from nbcore.course import _html

project, release, copyright = "nbcore", nbcore.__version__, "The nbcore developers"
extensions = ["myst_nb", "sphinx.ext.autodoc", "numpydoc"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "data/README.md"]
include_patterns += ["docs/*.md", "notebooks/*", "reference/*"]
default_role = "code"
smartquotes = False  # it would turn --flag into a dash
# Inherited docstrings point into scikit-learn's manual, and Pygments has no lexer for CSV.
suppress_warnings = ["ref.ref", "ref.term", "ref.python", "misc.highlighting_failure"]

nb_execution_mode = "off"
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4

autodoc_typehints = "none"  # the docstrings give the types
numpydoc_show_class_members = False  # autodoc shows them

html_theme = "furo"
html_title = "nbcore"
html_math_renderer = "mathml"  # the default, MathJax, comes from the network
html_copy_source = False
html_static_path = ["site.css", str(_html.STYLE)]
html_css_files = [_html.STYLE.name, "site.css"]

_PRIVATE = re.compile(r"\b_[a-z]")


def _equation(translator: Any, node: nodes.Element) -> None:
    inline = isinstance(node, nodes.math)
    translator.body.append(_html.equation_to_html(node.astext(), inline))
    raise nodes.SkipNode


def _skip(app: Sphinx, what: str, name: str, *_: Any) -> bool | None:
    """Leave out the methods that scikit-learn adds to every estimator for its metadata routing."""
    return (name.startswith("set_") and name.endswith("_request")) or None


def _without_private_names(app: Sphinx, what: str, name: str, *rest: Any) -> None:
    """Keep only the summary of a module's docstring that is a guide to the private source."""
    lines = rest[-1]
    if what == "module" and any(map(_PRIVATE.search, lines)):
        lines[1:] = [""]


def _signature(app: Sphinx, what: str, name: str, *rest: Any) -> tuple[str, None] | None:
    """Show no arguments for a result class that is made of private ones: no user calls it."""
    return ("", None) if what == "class" and _PRIVATE.search(rest[-2] or "") else None


def setup(app: Sphinx) -> None:
    """Typeset equations as the HTML copies do, and keep the reference to what is public."""
    app.add_html_math_renderer("mathml", (_equation, None), (_equation, None))
    app.connect("autodoc-skip-member", _skip)
    app.connect("autodoc-process-docstring", _without_private_names, priority=400)
    app.connect("autodoc-process-signature", _signature, priority=400)
