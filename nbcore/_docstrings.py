"""Docstring text that many estimators share, written once."""

import inspect
import re
from textwrap import indent
from typing import TypeVar

_Class = TypeVar("_Class", bound=type)

_SHARED = {
    "X": """X : DataFrame or array-like of shape (n_rows, n_features)
    Text, category, boolean and numeric columns, with or without missing values.""",
    "y": """y : array-like of shape (n_rows,)
    The class of each row.""",
    "sample_weight": """sample_weight : array-like of shape (n_rows,), optional
    How many times each row counts. Shares, which are all below 1 and average less than a half,
    are scaled to average 1.""",
    "groups": """groups : array-like of shape (n_rows,), optional
    Rows that belong together, such as one patient's. No inner fold splits a group.""",
    "row": """row : Series, dict, list or one-row DataFrame
    The row in question.""",
    "categorical_features": """categorical_features : {"from_dtype", "all"} or list, optional
    Text, category and boolean columns are always nominal. To treat numeric ones so too,
    give their names, positions or a mask.""",
    "classes": """classes : array-like, optional
    All the classes, by default those in ``y``. Their order breaks ties; ``classes_`` is sorted.""",
    "pair_m": """m : float, optional
    Use the m-estimate in place of the method's own smoothing: P(c | xᵢ, xⱼ) is shrunk toward
    P(c | xⱼ), and that toward the prior, each by m rows. A rare pair then says little.""",
    "counted": """classes_, class_count_, class_log_prior_ : ndarray of shape (n_classes,)
    The classes, their training weights and their log priors.
counts_ : DataFrame
    The counts N_tc, by feature and value or bin.
cut_points_ : dict
    The MDL cuts of each binned feature.""",
}
_BY_CLASS = "ndarray of shape (n_rows, n_classes)\n    The columns follow ``classes_``."
_RETURNS = {
    "fit": "self",
    "partial_fit": "self",
    "predict": "ndarray of shape (n_rows,)",
    "predict_proba": _BY_CLASS,
    "predict_log_proba": _BY_CLASS,
    "predict_label_proba": _BY_CLASS,
    "predict_set": "DataFrame of bool\n    One column a class: whether it is in the row's set.",
}


def shared_docs(cls: _Class) -> _Class:
    """Complete a class's docstrings.

    A line such as ``{classes}`` becomes that entry. ``fit``, ``predict`` and their kin get the
    sections Parameters and Returns, unless they have the former.
    """
    cls.__doc__ = _filled(cls.__doc__)
    for name, member in vars(cls).items():
        method = inspect.unwrap(member)
        if name.startswith("_") or not inspect.isfunction(method) or not method.__doc__:
            continue
        text = inspect.cleandoc(method.__doc__)
        if name in _RETURNS and "Parameters\n" not in text:
            entries = [_SHARED[p] for p in inspect.signature(method).parameters if p != "self"]
            text += "\n\nParameters\n----------\n" + "\n".join(entries)
            text += "\n\nReturns\n-------\n" + _RETURNS[name]
        method.__doc__ = _filled(text)
        if inspect.isfunction(member):  # a decorator has copied the docstring
            member.__doc__ = method.__doc__
    return cls


def _filled(text: str | None) -> str | None:
    return text and re.sub(r"(?m)^( *)\{(\w+)\}$", lambda m: indent(_SHARED[m[2]], m[1]), text)
