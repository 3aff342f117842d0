"""The one station that prepares a user's table, for ``compare``, ``audit`` and ``predict``.

    cells -> types -> roles -> Dataset

A file's cells get their types and roles from the reader. `as_datasets` stops there, and changes
nothing that it is not asked to: it serves ``run_study``. `prepare` types the text and dates of a
DataFrame as a file's would be, goes on to what the commands decide by themselves, and records each
decision as a `Note`.
"""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._duplicates import duplicate_ids, join_groups, lone_if_missing
from .._encoding import as_table, holds_lists
from .._support.estimators import needs_numbers, needs_table, written_here
from ..folds import group_codes
from ..text._columns import (
    last_but_text,
    reads_as_text,
    repeat_groups,
    text_columns,
    with_text,
)
from ._columns import type_frame
from ._dataset import Dataset, Note, NoteKind, of_kind
from ._formats import stem
from ._identifiers import identifier_kind, names_places, without_named_identifiers
from ._levels import level_order, match_levels
from ._read import raise_warnings, read_dataset, read_file
from ._roles import footer_notes, kept_note, left_out_note
from ._table import find, listed, option

_PATH = str | os.PathLike
_KINDS = "a Dataset, a path, a DataFrame or a pair (X, y)"


@dataclass(frozen=True, eq=False, repr=False)
class Prepared(Dataset):
    """A checked Dataset whose X is a DataFrame, and where it came from."""

    source: Path | None = None
    # On request, a DataFrame of all the user's columns. A file's are text, indexed by line.
    written: Any = None
    independent: bool = False  # the user wants no rows kept together

    @property
    def given(self) -> pd.Series:
        """The labels to learn from."""
        return self.y if self.noisy_y is None else self.noisy_y

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        return [self.source] if self.source else []

    def labelled(self) -> Self:
        """Return the rows that have a label to learn from."""
        known = self.given.notna().to_numpy()
        parts = {k: v for k, v in vars(self).items() if isinstance(v, pd.DataFrame | pd.Series)}
        return replace(self, **{field: part[known] for field, part in parts.items()})

    def group_codes(self) -> NDArray | None:
        """Code the groups as 0, 1, ..., refusing a row that has a label and no group."""
        known = self.given.notna().to_numpy()
        return None if self.groups is None else group_codes(self.groups, len(known), known)

    def duplicate_ids(self) -> NDArray:
        """Give rows with equal features the same number."""
        codes = np.column_stack([pd.factorize(column)[0] for _, column in self.X.items()])
        return duplicate_ids(codes, np.empty((len(codes), 0)))


class _Wishes(NamedTuple):
    """What the caller's options and classifiers ask of the roles."""

    keep: list[Any]
    folds: int
    reads_words: bool  # some classifier may read a column whose texts all differ
    picks_columns: bool  # some classifier finds its columns by name or by place


def prepare(
    data: Any,
    *,
    target: str | None = None,
    groups: Any = None,
    noisy_target: str | None = None,
    keep: Any = (),
    folds: int = 10,
    classifiers: Iterable[Any] = (),
    encode: bool = True,
    as_written: bool = False,
    aloud: bool = False,
    **reading: Any,
) -> list[Prepared]:
    """Prepare whatever `as_datasets` takes. What is prepared already stays as it is.

    `groups` is a column, a value for each row, or False for none, and `reading` has more options
    for files. The columns in `keep` are no identifiers. For answers that go back beside the user's
    rows, `as_written` keeps those, and the classes' types. A caller that does not print the notes
    has the decisions raised `aloud`, as warnings.
    """
    column = groups if np.ndim(groups) == 0 and groups is not False else None
    roles: dict[str, Any] = {"target": target, "groups": column, "noisy_target": noisy_target}
    own = [model for model in classifiers if not (written_here(model) or needs_numbers(model))]
    wishes = _Wishes(
        keep=[keep] if np.isscalar(keep) else list(keep),
        folds=folds,
        reads_words=bool(own) or not encode,
        picks_columns=any(map(needs_table, classifiers)),
    )
    prepared = []
    for name, item in _named(data):
        origin: dict[str, Any]
        footer: list[Note] = []
        if is_file := isinstance(item, _PATH):
            dataset, table = read_file(_existing(item), **roles, **reading)
            written = table.as_written() if as_written else None
            origin = {"source": Path(item).expanduser().absolute(), "written": written}
        elif reading:
            raise TypeError(f"{next(iter(reading))!r} is an option only for reading a file")
        else:
            dataset = _as_dataset(name, item, roles)
            if isinstance(item, pd.DataFrame) and (footer := footer_notes(item, dataset.y.name)):
                item = item.iloc[: -len(footer)].infer_objects()
                dataset = _as_dataset(name, item, roles)
            origin = {"written": item} if as_written and isinstance(item, pd.DataFrame) else {}
        one = replace(Prepared(**vars(dataset) | origin), name=str(name))
        if groups is not None and column is None:
            one = replace(one, groups=None if groups is False else groups)
        if footer:
            rest = None if one.groups is None else one.groups[: len(item)]
            one = _noted(one, *footer, groups=rest)
        if groups is not None:
            one = replace(one, independent=groups is False)
        try:
            typed = type_frame(one, features=encode and not wishes.picks_columns)
            untyped = None if typed.X is one.X else pd.DataFrame(one.X)
            one = _with_types(typed, numbered_classes=not as_written)
            one = _with_text(one, retyped=encode and not wishes.picks_columns)
            one.group_codes()
            if as_written and one.written is None:
                one = replace(
                    one, written=one.X if untyped is None else untyped.set_axis(one.X.index)
                )
            prepared.append(_with_roles(one, wishes))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        if is_file:
            raise_warnings(prepared[-1], item)
        for note in prepared[-1].notes if aloud else ():
            if isinstance(note, Note) and note.kind != "kept" and note not in dataset.notes:
                warnings.warn(f"{name}: {note.message}", stacklevel=3)
    return prepared


def prepare_new_rows(path: Path, training: Prepared, **reading: Any) -> Prepared:
    """Read the rows to predict, with the training set's columns and types."""
    reading = {name: value for name, value in reading.items() if name not in ("keep", "groups")}
    X, left_out = training.X, _about(training.notes, "left out", "groups")
    blank = [name for name in X if name in left_out]
    dataset, table = read_file(path, like=replace(training, X=X.drop(columns=blank)), **reading)
    dataset = replace(dataset, X=dataset.X.reindex(columns=X.columns, fill_value=0.0))
    raise_warnings(dataset, path)
    return Prepared(**vars(dataset), source=path, written=table.as_written())


def _with_types(data: Prepared, numbered_classes: bool) -> Prepared:
    """Keep the levels and classes that occur, sorted: what a CSV file of the rows would tell."""
    declared = getattr(data.y, "dtype", None) == "category"
    if data.noisy_y is not None and np.ndim(data.noisy_y) == 1:
        classes = replace(data, noisy_y=None).checked().y.cat.categories
        data = replace(data, noisy_y=match_levels(pd.Series(data.noisy_y), classes)[0])
    data = data.checked()
    X = pd.DataFrame(data.X, copy=True).set_axis(data.y.index).infer_objects()
    if nested := [name for name, column in X.items() if holds_lists(column)]:
        raise ValueError(f"the cells of {listed(nested)} hold lists or records")
    for name, column in X.select_dtypes("category").items():
        X[name] = column.cat.set_categories(_occurring(column))
    classes, labels = _occurring(data.y, data.given), {}
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", str(label)) for label in classes)
    for field in ("y", "noisy_y"):
        if (column := getattr(data, field)) is not None:
            labels[field] = column.cat.set_categories(classes)
            if numbered_classes and declared and whole:  # such as the {0,1} of an ARFF file
                labels[field] = labels[field].cat.rename_categories(int)
    return replace(data, X=X, **labels)


def _with_text(data: Prepared, *, retyped: bool) -> Prepared:
    """Settle the free text, also where it came as categories that the user did not ask for."""
    texts, kept = text_columns(data.X), _about(data.notes, "kept")
    for j, (name, column) in enumerate(data.X.items() if retyped else ()):
        if column.dtype == "category" and name not in kept and reads_as_text(column):
            texts.append(j)
    return replace(data, X=with_text(data.X, texts))


def _occurring(*columns: pd.Series) -> pd.Index:
    """Sort the categories that any of the columns uses. Ordered ones all stay."""
    levels = columns[0].cat.categories
    if columns[0].cat.ordered:
        return levels
    levels = levels[np.isin(np.arange(len(levels)), [column.cat.codes for column in columns])]
    key = float if levels.dtype.kind in "iuf" else level_order
    return pd.Index(sorted(levels, key=key), dtype=levels.dtype, tupleize_cols=False)


def _with_roles(data: Prepared, wishes: _Wishes) -> Prepared:
    """Take the identifiers out of the features, and find the rows that must stay in one fold."""
    X, labels = data.X, np.where(data.y.isna(), data.given.cat.codes, data.y.cat.codes)
    asked = [_column(X, name, "column") for name in wishes.keep]
    data = _noted(data, *map(kept_note, asked))
    settled = _about(data.notes, "kept", "role")
    columns = _beside_features(data) | {name: X[name] for name in X if name not in settled}
    kinds = {name: identifier_kind(name, c, labels, wishes.folds) for name, c in columns.items()}
    if X.shape[1] == 1 and without_named_identifiers(X) is X:  # there is nothing else to learn from
        kinds[X.columns[0]] = None
    decided = {*asked, *filter(kinds.get, kinds)}
    answered = [note for note in of_kind(data.notes, "warning") if decided & {*note.columns}]
    data = replace(data, notes=tuple(note for note in data.notes if note not in answered))

    subjects = [name for name, kind in kinds.items() if kind == "subject"]
    places = list(filter(names_places, subjects))
    if data.groups is not None or places != subjects:  # patients are the groups, not hospitals
        kinds |= dict.fromkeys(places, "category")
    chosen = {name: columns[name] for name in subjects if kinds[name] == "subject"}
    if chosen and data.groups is None and not data.independent:
        data = _grouped_by(data, chosen)
    for name in [name for name, kind in kinds.items() if kind == "category"]:
        data = _with_category(data, name, columns[name], retyped=not wishes.picks_columns)
    unwanted = ("row", "subject") if wishes.reads_words else ("row", "subject", "word")
    data = _without(data, [name for name in X if kinds.get(name) in unwanted], wishes.picks_columns)
    data = replace(data, dropped=None)
    return data if data.independent else _with_duplicates_grouped(data, labels, wishes.folds)


def _noted(data: Prepared, *notes: Note, **changes: Any) -> Prepared:
    return replace(data, notes=tuple(dict.fromkeys([*data.notes, *notes])), **changes)


def _about(notes: Iterable[str], *kinds: NoteKind) -> set[Any]:
    return {name for note in of_kind(notes, *kinds) for name in note.columns}


def _beside_features(data: Dataset) -> dict[Any, pd.Series]:
    """Return what else may tell the groups: the index, and the columns that were dropped."""
    index, dropped = data.X.index, data.dropped
    levels = [pd.Series(index.get_level_values(i), index) for i in range(index.nlevels)]
    found = {"the index" if level.name is None else level.name: level for level in levels}
    # Rows may have been selected since. If they were numbered anew too, nothing ties them up.
    renumbered = index.equals(pd.RangeIndex(len(index)))
    if dropped is not None and (len(dropped) == len(index) or not renumbered):
        found |= dict(dropped.reindex(index).items())
    return found


def _grouped_by(data: Prepared, columns: dict[Any, pd.Series]) -> Prepared:
    """Make groups that keep some identifiers whole. A row that has none is a group by itself."""
    coded = {name: lone_if_missing(pd.factorize(column)[0]) for name, column in columns.items()}
    widest = min(coded, key=lambda name: coded[name].max())
    joined = reduce(join_groups, coded.values(), coded[widest])
    cut = any(len({*zip(codes, joined, strict=True)}) > codes.max() + 1 for codes in coded.values())
    if cut or len(set(joined)) < coded[widest].max() / 2:
        raise ValueError(
            f"the repeated identifiers {listed(columns)} cross, so no folds can keep both whole; "
            f"name in {option('groups')} the one whose values will be new when the model is used"
        )
    groups = columns[widest].rename(widest)
    if groups.hasnans or len(set(joined)) != groups.nunique():
        groups = pd.Series(joined, groups.index, name=widest)
    message = f"the identifier {widest!r} is no feature, and rows that share it stay in one fold"
    advice = f"{option('groups')} names other groups, and {option('keep')} makes it a feature"
    return _noted(data, Note("groups", message, widest, advice=advice), groups=groups)


def _with_category(data: Prepared, name: Any, column: pd.Series, *, retyped: bool) -> Prepared:
    """Tell of an identifier of a few large groups. If it is a number, its order means nothing."""
    X, role = data.X.copy(deep=False), "a category" if name in data.X else "not the groups"
    if retyped and name in X and column.dtype.kind in "iuf":
        X[name] = column.astype("category").cat.rename_categories(int)
    message = f"{name!r}, with {column.nunique()} values, is {role}"
    advice = f"to test on values that training has not met, name it in {option('groups')}"
    return _noted(data, Note("role", message, name, advice=advice), X=X)


def _without(data: Prepared, names: list[Any], keep_places: bool) -> Prepared:
    """Leave out identifiers, or blank them where the columns must keep their names and places."""
    advice = f"to make a feature of such a column, name it in {option('keep')}"
    if len(names) == data.X.shape[1]:
        raise ValueError(f"it has no feature but the identifier {listed(names)}; {advice}")
    if untold := [name for name in names if name not in _about(data.notes, "groups")]:
        data = _noted(data, left_out_note(untold, " for identifying rows", advice))
    X = data.X.drop(columns=names)
    return replace(data, X=X.reindex(columns=data.X.columns, fill_value=0.0) if keep_places else X)


def _with_duplicates_grouped(data: Prepared, labels: NDArray, folds: int) -> Prepared:
    codes = None if data.groups is None else pd.factorize(data.groups)[0]
    found = repeat_groups(without_named_identifiers(data.X), labels, codes, at_least=folds)
    if found is None:
        return data
    message = "duplicate rows would bias a score, so each stays in one fold with its copies"
    note = Note("groups", message, advice="groups=False (--no-groups) parts them")
    groups = pd.Series(found, data.X.index, name=getattr(data.groups, "name", None))
    return _noted(data, note, groups=groups)


def as_datasets(
    data: Any,
    target: str | None = None,
    *,
    groups: str | None = None,
    noisy_target: str | None = None,
) -> list[Dataset]:
    """Turn paths, DataFrames, Datasets and (X, y), alone or in a list or dict, into Datasets.

    The X and y of a Dataset or a pair stay the objects that they are, and a dict's keys become the
    names. `target` names the class column of files and DataFrames. The columns that `groups` and
    `noisy_target` name leave X.
    """
    roles = {"target": target, "groups": groups, "noisy_target": noisy_target}
    return [_as_dataset(name, item, roles) for name, item in _named(data)]


def file_names(paths: list[Path]) -> list[str]:
    """Name each file by its stem, or by its whole path where stems repeat."""
    for path, count in Counter(path.resolve() for path in paths).items():
        if count > 1:
            raise ValueError(f"{path} is given twice")
    stems = Counter(stem(path) for path in paths)
    return [stem(path) if stems[stem(path)] == 1 else str(path) for path in paths]


def _is_pair(data: Any) -> bool:
    if not isinstance(data, tuple | list) or len(data) != 2:
        return False
    X, y = data
    if isinstance(y, tuple | list):
        return all(np.ndim(label) == 0 for label in y[:1])
    one_column = hasattr(y, "shape") and y.shape[1:] in ((), (1,))
    return one_column and not isinstance(X, Dataset | _PATH)


def _named(data: Any) -> list[tuple[Any, Any]]:
    """Return each data set as it was given, with its name."""
    if isinstance(data, _PATH | Dataset | pd.DataFrame) or _is_pair(data):
        data = [data]
    if isinstance(data, np.ndarray) or not np.iterable(data):
        raise ValueError(f"the data must be {_KINDS}, or a list or dict of them")
    named = list(data.items()) if isinstance(data, Mapping) else _with_default_names(list(data))
    if not named:
        raise ValueError("a study needs at least one data set")
    for name, count in Counter(name for name, _ in named).items():
        if count > 1:
            raise ValueError(f"two data sets are named {name!r}; pass a dict with distinct names")
    return named


def _with_default_names(items: list[Any]) -> list[tuple[str, Any]]:
    files = iter(file_names([Path(item) for item in items if isinstance(item, _PATH)]))
    named = []
    for position, item in enumerate(items, start=1):
        name = item.name if isinstance(item, Dataset) else f"data {position}"
        named.append((next(files) if isinstance(item, _PATH) else name, item))
    return named


def _existing(path: str | os.PathLike[str]) -> str | os.PathLike[str]:
    if not Path(path).suffix and not Path(path).expanduser().exists():
        raise ValueError(
            f"there is no file {str(path)!r}; a data set must be {_KINDS}, and load_dataset "
            "gives those of the papers"
        )
    return path


def _as_dataset(name: Any, item: Any, roles: dict[str, Any]) -> Dataset:
    if isinstance(item, _PATH):
        return replace(read_dataset(_existing(item), **roles), name=name)
    if isinstance(item, pd.DataFrame):
        dataset = _set_aside(Dataset(name, as_table(item), None), roles)
        X, target = dataset.X, roles["target"]
        label = last_but_text(X) if target is None else _column(X, target, "target column")
        return replace(dataset, X=X.drop(columns=label), y=X[label])
    if isinstance(item, Dataset):
        return _set_aside(replace(item, name=name), roles)
    if _is_pair(item):
        return _set_aside(Dataset(name, *item), roles)
    raise ValueError(f"{name}: expected {_KINDS}, not {item!r:.40}")


def _set_aside(dataset: Dataset, roles: dict[str, Any]) -> Dataset:
    """Move the columns of groups and of noisy labels out of X, unless the set has them already."""
    for field, role in (("groups", "groups"), ("noisy_y", "noisy_target")):
        if roles[role] is None or getattr(dataset, field) is not None:
            continue
        X = dataset.X
        if not np.isscalar(roles[role]) or not isinstance(X, pd.DataFrame):
            raise ValueError(
                f"{dataset.name}: {role} names a column of a file or a DataFrame; "
                f"for arrays, pass Dataset(name, X, y, {field}=...)"
            )
        columns = (_beside_features(dataset) if field == "groups" else {}) | dict(X.items())
        label = _column(columns, roles[role], f"{role} column")
        dataset = replace(dataset, X=X.drop(columns=label, errors="ignore"))
        dataset = replace(dataset, **{field: columns[label]})
    return dataset


def _column(frame: Iterable[Any], name: object, what: str) -> Any:
    columns = {str(column): column for column in frame}
    return columns[str(name) if str(name) in columns else find(name, list(columns), what)]
