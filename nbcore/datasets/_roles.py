"""What each column of a file is for: the class, a feature, a group or an identifier."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import pandas as pd

from ..text._columns import last_but_text, reads_as_text
from ._dataset import Note
from ._identifiers import SAVED_INDEX, identifier_kind
from ._levels import match_levels
from ._table import (
    FOOTNOTE,
    FileTable,
    as_text,
    find,
    footer_note,
    is_number,
    listed,
    option,
    tidied,
    tidy,
)

_TOTAL = re.compile(
    r"(?i)((grand |sub)?tota+l[se]?|sum(me|a)?|mean|average|gesamt|somme|итого|всего|合计|合計)"
    r"( ?\(.*\))?:?"
)


class Roles(NamedTuple):
    """The columns that are no features."""

    target: str
    groups: str | None
    noisy_target: str | None
    left_out: set[str]


def choose_roles(
    table: FileTable,
    target: str | None,
    groups: str | None,
    noisy_target: str | None,
    drop: set[str],
    wanted: set[str],
    text: set[str],
) -> Roles:
    """Settle the roles: the user's word comes first, then the file's. `wanted` columns stay."""
    names = list(table.cells)
    given = {"target": target, "groups": groups, "noisy target": noisy_target}
    taken = {
        role: find(name, names, f"{role} column")
        for role, name in given.items()
        if name is not None
    }
    if len(set(taken.values())) < len(taken):
        raise ValueError(f"the {' and the '.join(taken)} must be different columns")
    if taken.get("target") in drop:
        raise ValueError(f"the target {taken['target']!r} cannot be dropped")
    spoken_for = {*drop, *wanted, *taken.values()}
    reasons = {
        "": [name for name in names if name in drop and name not in taken.values()],
        ", as row names": [name for name in _row_names(table) if name not in spoken_for],
        ", as the file asks": [name for name in table.unused if name not in spoken_for],
    }
    left_out = {name for columns in reasons.values() for name in columns}
    table.notes += [left_out_note(columns, why) for why, columns in reasons.items() if columns]
    if unnamed := [name for name in table.unnamed if name not in left_out - drop]:
        table.note("reading", f"the header leaves columns unnamed; they are {listed(unnamed)}")
    free = [name for name in names if name not in left_out and name not in taken.values()]
    if len(free) + ("target" in taken) < 2:
        raise ValueError("it needs at least two columns, a class and a feature")
    free = [name for name in free if name not in text]
    if target is None and table.target not in free:
        last = taken["target"] = last_but_text(table.cells[free or names])
        which = "the last column" + " that is no free text" * (last != [*free, *text][-1])
        table.note("role", f"no target was named, so {which}, {last!r}, is the class", last)
    taken.setdefault("target", str(table.target))
    if both := text & {*taken.values()}:
        raise ValueError(f"column {min(both)!r} cannot be both text and the class or the groups")
    return Roles(taken["target"], taken.get("groups"), taken.get("noisy target"), left_out)


def left_out_note(columns: list[Any], why: str, advice: str = "") -> Note:
    """Tell of columns that are no features."""
    which = "column {} was" if len(columns) == 1 else "columns {} were"
    message = f"the {which.format(listed(columns, 30))} left out{why}"
    return Note("left out", message, *columns, advice=advice)


def kept_note(name: Any) -> Note:
    """Tell of a column that the user wants as a feature."""
    return Note("kept", f"column {name!r} is a feature, as asked", name)


def _row_names(table: FileTable) -> list[str]:
    """Find the index that pandas or R saved. In a file sorted by class it gives the class away."""
    found = []
    for name, column in table.cells.items():
        if name not in table.unnamed:
            break
        texts = tidied(column).to_pandas()
        distinct = texts.nunique()
        if texts.str.fullmatch(r"\d+").all():  # numbers repeat after pandas.concat
            found += [name] * (distinct >= min(10, len(texts) / 2))
        elif distinct >= 0.9 * len(texts) and not texts.str.fullmatch(r"-?\d*[.,]\d+").any():
            found.append(name)
    return [*found, *filter(SAVED_INDEX.fullmatch, table.cells)]


def skip_footer(
    table: FileTable,
    target: str | None,
    levels: Collection[str] | None = None,
    texts: Collection[str] = (),
) -> None:
    """Leave out the totals and footnotes below a table.

    Rows to predict come with the `levels` of the training data, and its columns of free `texts`.
    There, a lone name is a case, and so is any message.
    """
    while len(table.cells) > 1 and table.cells.shape[1] > 1:
        cells = {name: tidy(as_text(cell)) for name, cell in table.cells.iloc[-1].items()}
        filled = [(name, text) for name, text in cells.items() if text]
        if not filled:
            return
        name, label = filled[0]
        column, place = table.cells[name], table.place(len(table.cells) - 1)
        prose = re.search(r"[^\W\d]{3}.* ", label) if levels is None else FOOTNOTE.match(label)
        footnote = len(filled) == 1 and name != target and prose
        if not (footnote or _TOTAL.fullmatch(label)) or column.dtype in (float, "category"):
            return
        above = tidied(column.iloc[:-1]).to_pylist()
        message = name in texts or (footnote and reads_as_text(column))
        if message or label in (levels or ()) or label in above:
            return
        # With a class that other rows have, it is a case. But numbered classes have a total too.
        if name != target and (its_class := cells.get(target)):
            rating = label.casefold() == "average" and len({*above}) < len(above)
            known = its_class in tidied(table.cells[target].iloc[:-1]).to_pylist()
            if known and (rating or not is_number(its_class)):
                return
        table.notes.append(footer_note(place, label))
        table.cells = table.cells.iloc[:-1]


def footer_notes(frame: pd.DataFrame, target: Any) -> list[Note]:
    """Return a note for each of a DataFrame's last rows that a file would lose as a footer."""
    cells = frame.rename(columns=str).set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
    if len(frame) and _TOTAL.fullmatch(str(frame.index[-1])):  # as after frame.loc["Total"] = ...
        cells.insert(0, "the index", frame.index.astype(object), allow_duplicates=True)
    table = FileTable(cells)
    if cells.columns.is_unique:
        skip_footer(table, str(target))
    return table.notes


def as_classes(table: FileTable, y: pd.Series, declared: bool) -> pd.Series:
    """Make the target categorical, refusing one that cannot be a class."""
    name, rows, distinct = y.name, y.count(), y.nunique()
    if distinct < 2:
        found = f"only one class, {as_text(y.dropna().iloc[0])!r}" if distinct else "no values"
        raise ValueError(
            f"the target {name!r} has {found}; "
            f"choose a column with at least two classes as {option('target')}"
        )
    hint = (
        f"choose the class column with {option('target')}, "
        f"or name this one in {option('categorical')} if its values are classes"
    )
    if y.dtype == float:
        if (y.dropna() % 1 != 0).any() or distinct > max(10, rows / 3):
            raise ValueError(
                f"the target {name!r} looks continuous, with {distinct} different numbers; {hint}"
            )
        if distinct > 20:
            doubt = f"the target {name!r} has {distinct} different numbers; {hint}"
            table.note("warning", doubt, str(name))
        return y.astype("category").cat.rename_categories(int)
    if not declared and distinct > max(10, rows / 2):
        raise ValueError(
            f"the target {name!r} looks continuous or like an identifier, with {distinct} "
            f"different values in {rows} rows; {hint}"
        )
    return y


def as_noisy_labels(
    table: FileTable, given: pd.Series, y: pd.Series
) -> tuple[pd.Series, pd.Series]:
    """Return the true and the given labels, with the same categories."""
    given, new = match_levels(given, y.cat.categories)
    fault = f"the noisy target {given.name!r} has {listed(new)}, which {y.name!r} does not have"
    hint = f"write the classes alike in both, or name a mark for no label in {option('missing')}"
    if not given.count():
        raise ValueError(f"the noisy target {given.name!r} has no values")
    if 2 * given.isin(new).sum() > given.count() or given.cat.categories.inferred_type not in (
        "string",
        "integer",
    ):
        raise ValueError(f"{fault} ({table.place(given.isin(new).argmax())}); {hint}")
    if new:
        table.note("warning", f"{fault}; unless that is a further class, {hint}", str(given.name))
    return y.cat.set_categories(given.cat.categories), given


def inspect_features(table: FileTable, X: pd.DataFrame, y: pd.Series, settled: set[str]) -> None:
    """Warn of features that are empty or identifiers, and record those that the user asked for."""
    labels = y.cat.codes.to_numpy()
    for name, column in X.items():
        kind = identifier_kind(name, column, labels)
        if name in settled:
            if kind or (column.dtype == "category" and reads_as_text(column)):
                table.notes.append(kept_note(name))
        elif not column.count():
            table.note("warning", f"column {name!r} has no values", name)
        elif kind == "subject":
            _warn_of_subjects(table, f"column {name!r}", name)
        elif kind in ("row", "word"):
            table.note(
                "warning",
                f"column {name!r} looks like an identifier; compare, audit and predict leave it "
                f"out, and for anything else name it in {option('drop')}",
                name,
            )


def dropped_identifiers(table: FileTable, names: list[str], y: pd.Series) -> pd.DataFrame | None:
    """Return those of the dropped columns that may say which rows come from one subject."""
    found, labels = {}, y.cat.codes.to_numpy()
    for name in names:
        column = tidied(table.cells[name]).to_pandas()
        column = column.mask(column.isin(["", "?", "NA"]))
        if column.dropna().str.fullmatch(r"-?\d{1,15}(\.0)?").all():
            column = column.astype(float)
        if identifier_kind(name, column, labels) in ("subject", "category"):
            found[name] = column
            _warn_of_subjects(table, f"the dropped column {name!r}", name)
    return pd.DataFrame(found) if found else None


def _warn_of_subjects(table: FileTable, which: str, name: str) -> None:
    table.note(
        "warning",
        f"{which} looks like a repeated identifier; compare, audit and predict allow for that, "
        f"and for anything else name it in {option('groups')}",
        name,
    )
