"""Categories as people type them: their order, stray spellings, and marks of a missing value."""

import re
import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from .._encoding import match_labels, meaning
from ._table import FileTable, as_text, listed, option, tidy

# No one names a category so. The others may be one: NA is also North America.
_ERROR = r"nan|<na>|#(n/a|nv|div/0!|value!|wert!|num!|ref!|name\?|null!)"
NO_VALUE = rf"(?i:{_ERROR}|n[./]?a\.?|n\.d\.?|n/d|null|[-–—.]|--+)"


def level_order(level: object) -> tuple[float, str]:
    """Sort whole numbers by value, and after them words by spelling."""
    level = str(level)
    return float(level) if re.fullmatch(r"-?[0-9]+", level) else np.inf, level


def match_levels(column: pd.Series, levels: pd.Index) -> tuple[pd.Series, list[Any]]:
    """Give a column known levels, where it spells them so or can mean no other.

    Also return the values that match none. They become further levels, but a mark such as NA is
    a missing value.
    """
    column = column.astype("category").cat.remove_unused_categories()
    values = column.cat.categories.tolist()
    texts, known = ([tidy(as_text(value)) for value in side] for side in (values, levels))
    found = []
    for value, text, place in zip(values, texts, match_labels(texts, known), strict=True):
        if place >= 0:
            value = levels[place]
        elif re.fullmatch(NO_VALUE, text):
            value = None
        elif levels.dtype.kind == "i" and type(n := meaning(text)[1]) is int and abs(n) < 1e15:
            value = n
        found.append(value)
    new = [level for level in dict.fromkeys(found) if level is not None and level not in levels]
    levels = levels.append(pd.Index(new)) if new else levels
    codes = np.append(levels.get_indexer(pd.Index(found, dtype=object)), -1)[column.cat.codes]
    return pd.Series(pd.Categorical.from_codes(codes, levels), column.index, name=column.name), new


def tidy_levels(table: FileTable, name: str, column: pd.Categorical, as_class: bool) -> Any:
    """Merge the spellings of one category, and make stray marks such as NA missing values."""
    levels, is_mark = (
        column.categories.tolist(),
        re.compile(NO_VALUE + "|none" * as_class).fullmatch,
    )
    keys = [" ".join(unicodedata.normalize("NFKC", level).casefold().split()) for level in levels]
    if len({key.rstrip(".") for key in keys}) == len(keys) and not any(map(is_mark, keys)):
        return column
    counts, marks = np.bincount(column.codes + 1)[1:], list[int]()
    spellings = defaultdict[str, list[int]](list)
    for code in np.argsort(-counts, kind="stable").tolist():
        (marks if is_mark(keys[code]) else spellings[keys[code].rstrip(".")]).append(code)
    codes, sizes = np.arange(len(levels)), [counts[same[0]] for same in spellings.values()]
    for code in marks:
        few = len(sizes) > 1 and counts[code] <= max(3, len(column) / 20)
        error = re.fullmatch(_ERROR, levels[code], re.I) and levels[code] != "Nan"  # a name
        if error or (few and 4 * counts[code] < np.median(sizes)):
            codes[code] = -1
        else:
            spellings[levels[code].casefold()].append(code)
    for key, (usual, *others) in spellings.items():
        if not others:
            continue
        # The case is the meaning in a and A, or in the genotypes AA, Aa and aa.
        written = {" ".join(levels[code].split()) for code in (usual, *others)}
        plain = written <= {key, key.upper(), key.title(), key.capitalize()}
        word = plain and (len(key) > 2 or key in ("no", "ja", "si", "sí", "да", "ok"))
        if word or len(written) == 1 or 4 * counts[others].sum() <= counts[usual]:
            codes[others] = usual
    if not (changed := np.flatnonzero(codes != np.arange(len(levels)))).size:
        return column
    readings = [
        f"{listed([levels[code]])} as {listed([levels[to]]) if to >= 0 else 'missing'}"
        for code, to in zip(changed[:5], codes[changed], strict=False)
    ]
    table.note(
        "reading",
        f"column {name!r} was read with {', '.join(readings)}{', and so on' * (len(changed) > 5)}; "
        f"to keep it as written, name it in {option('categorical')}",
        name,
    )
    merged = pd.Categorical.from_codes(np.append(codes, -1)[column.codes], dtype=column.dtype)
    return merged.remove_unused_categories()
