"""A second file, read as the training file was unless its own cells show otherwise."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from ..text._columns import TEXT, text_columns
from ._columns import type_columns
from ._dataset import Dataset
from ._levels import match_levels
from ._roles import skip_footer
from ._table import FileTable, Spelling, Style, find, folded, listed, option, tidy


def typed_like(
    table: FileTable, like: Dataset, spelling: Spelling, target: str | None, numeric: list[str]
) -> Dataset:
    """Take the columns of a training set from a table, and give them its types."""
    y, features = pd.Series(like.y).astype("category"), [tidy(str(name)) for name in like.X]
    target = tidy(str(y.name if target is None else target))
    *names, target = _own_names(table, [*features, target])
    if absent := [name for name in names if name not in table.cells]:
        others = [name for name in table.cells if name not in names] or list(table.cells)
        if len(absent) == 1:
            find(absent[0], others, "column")  # refuses, and suggests the nearest
        raise ValueError(f"it lacks the columns {listed(absent, 12)}, which the training data have")
    old = dict(like.X.set_axis(names, axis=1).items())
    labelled = target in table.cells and target not in old
    levels = {
        name: column.astype("category").cat.categories
        for name, column in old.items()
        if column.dtype.kind not in "iuf"
    }
    texts = [names[j] for j in text_columns(like.X)]
    skip_footer(table, target, [level for known in levels.values() for level in known], texts)
    table.nominal += list(levels)
    styles = {
        name: spelling.styles.get(feature, Style())
        for name, feature in zip(names, features, strict=True)
        if name not in levels
    }
    spelling = spelling._replace(styles=styles)
    asked = {*_own_names(table, numeric)} & {*styles}
    X = type_columns(
        table, [*old, *[target] * labelled], {*levels, target} - {*styles}, asked, spelling
    )
    for name in styles:
        X[name] = _on_scale(table, X[name], old[name], spelling, name in asked)
    for name, known in levels.items():
        if name in texts:  # new messages are no surprise
            X[name] = X[name].astype(object).astype(TEXT)
            continue
        X[name], new = match_levels(X[name], known)
        if new:
            table.note(
                "warning",
                f"in {X[name].isin(new).sum():,} of {len(X):,} rows, column {name!r} has values "
                f"that the training data lack: {listed(new)}",
                name,
            )
    given = X.pop(target) if labelled else pd.Series([None] * len(X), name=y.name)
    y = match_levels(given, y.cat.categories)[0]
    if len(marks := given[given.notna() & y.isna()]):
        rows = f"{len(marks):,} of {len(y):,} rows"
        table.note("reading", f"in {rows}, {target!r} has {listed(marks.unique())} for no class")
    return Dataset("", X.set_axis(like.X.columns, axis=1), y)


def _own_names(table: FileTable, wanted: list[str]) -> list[str]:
    """Spell names as the table does, where it can mean no other: Dose for dose."""
    spare: dict[str, list[str]] = {}
    for name in table.cells.columns.difference(wanted):
        spare.setdefault(folded(name), []).append(name)
    found = [[] if name in table.cells else spare.pop(folded(name), []) for name in wanted]
    return [own[0] if len(own) == 1 else name for name, own in zip(wanted, found, strict=True)]


def _on_scale(
    table: FileTable, new: pd.Series, old: pd.Series, spelling: Spelling, asked: bool
) -> pd.Series:
    """Take the reading of a column that is on the training data's scale, or say that none is."""
    name = str(new.name)
    was, now = spelling.styles[name], table.styles.get(name, Style())
    if was.unit and now.unit and was.unit != now.unit:
        raise ValueError(
            f"column {name!r} is in {now.unit!r}, but the training data are in {was.unit!r}"
        )
    if was.order and not now.order and new.count():
        raise ValueError(f"column {name!r} has no dates, as it has in the training data")
    known, sizes = _sizes(old), _sizes(new)
    if not len(known) or not len(sizes):
        return new
    if (was.unit == "%") != (now.unit == "%"):
        other = new / 100 if was.unit else (new * 100).round(10)
        low, high = known.min() / 2, known.max() * 2
        as_it_is, scaled = (((low <= s) & (s <= high)).mean() for s in (sizes, _sizes(other)))
        if as_it_is == scaled:
            raise ValueError(
                f"column {name!r} has percent signs in only one of the two files, and its numbers "
                "could be percentages or fractions; write it alike in both"
            )
        if scaled > as_it_is:
            table.note("reading", f"column {name!r} was read in percent, as in training", name)
            new = other
    if _off_scale(new, known) and now.decimal and not spelling.decimal:
        mark = "," if now.decimal == "." else "."
        with suppress(ValueError):  # its cells allow no other reading
            again = replace(table, notes=[], styles={})
            other = type_columns(again, [name], (), (), spelling._replace(decimal=mark))[name]
            if not _off_scale(other, known):
                note = f"in column {name!r} the decimal mark is {mark!r}, by the training values"
                table.note("reading", note, name)
                table.styles[name] = again.styles[name]
                return other
    if _off_scale(new, known):
        fault = (
            f"column {name!r} seems to be on another scale: its values are near "
            f"{new[new != 0].median():.4g}, and those of the training data near "
            f"{old[old != 0].median():.4g}; check its unit"
        )
        # A few rows, or a moderate shift, may well be real.
        if not asked and min(len(sizes), len(known)) >= 5 and _off_scale(new, known, by=10):
            raise ValueError(f"{fault}, or name it in {option('numeric')} to take it as it is")
        table.note("warning", fault, name)
    return new


def _sizes(column: pd.Series) -> np.ndarray:
    sizes = np.abs(column.to_numpy(float, na_value=np.nan))
    return sizes[sizes > 0]


def _off_scale(column: pd.Series, known: np.ndarray, by: float = 1.1) -> bool:
    """Tell whether the typical value is beyond nearly all known ones; far beyond, in few rows."""
    sizes, (low, high) = _sizes(column), np.quantile(known, [0.01, 0.99])
    slack = by + 4 / min(len(sizes), len(known))
    return not low / slack <= np.median(sizes) <= high * slack
