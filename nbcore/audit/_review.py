"""A table under review and all that has been checked in it, from a Series or from sheets."""

import hashlib
import os
import tempfile
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._support.output import untouched
from ..datasets._dataset import Note
from ..datasets._export import beside
from ..datasets._levels import match_levels
from ..datasets._prepare import Prepared, prepare
from ..datasets._table import Layout, as_text, listed, tidy
from ._answers import SHAPE, refuse_a_line_for_each_label
from ._consensus import Consensus, as_table_to_audit, read_consensus
from ._sample import Plan
from ._sheet import CSV, WORKBOOK, OtherRows, Sheet, alike, is_filled

_PATH = str | os.PathLike
_SPELLING = (*Layout._fields, "decimal")  # options that hold for one file, and not for its sheet


class Review(NamedTuple):
    """All rows, labelled or not. ``data.written`` has the labels, and whole numbers as index."""

    data: Prepared
    true: NDArray  # each checked row's code among the categories of the labels, and else -1
    settings: dict[str, Any]  # what a sheet remembers, so that the next round needs no option
    plan: Plan | None = None  # a sheet's, which outlasts any change in the model
    consensus: Consensus | None = None  # if the labels are that of several annotators

    @property
    def labelled(self) -> NDArray:
        """Mark the rows that have a label."""
        return self.data.given.notna().to_numpy()

    @property
    def changed(self) -> NDArray:
        """Mark the rows that a check has given another label."""
        return (self.true >= 0) & (self.true != self.data.given.cat.codes.to_numpy())

    @property
    def is_consensus(self) -> bool:
        """Whether the labels are a consensus, if only one that was read back from a sheet."""
        return self.consensus is not None or bool(self.settings["options"].keys() & SHAPE)

    @property
    def column(self) -> Any:
        """The column of the labels."""
        return next(n for n in self.data.written if tidy(str(n)) == self.settings["labels"])

    def with_checks(self, checked: Any) -> Self:
        """Add the checks of a Series, a dict or a sheet. They replace their rows' old ones."""
        if isinstance(checked, _PATH | Sheet):
            return self._with_sheet(checked if isinstance(checked, Sheet) else _sheet_at(checked))
        if not isinstance(checked, pd.Series | Mapping):
            raise ValueError(
                "checked must be a Series of true labels on the data's index, or the path of a "
                f"sheet; got {type(checked).__name__}"
            )
        labels, index = pd.Series(checked, dtype=object), self.data.given.index
        if labels.index.equals(index):
            places = np.arange(len(index))
        elif not index.is_unique:
            raise ValueError("the data's index repeats, so checked cannot name its rows; reset it")
        elif ((places := index.get_indexer(labels.index)) < 0).any():
            raise ValueError(
                f"checked has rows that the data lack: {listed(labels.index[places < 0])}"
            )
        return self._with(places, labels, lambda i: f"checked, at index {labels.index[i]}")

    def _with(self, places: NDArray, labels: pd.Series, cite: Any) -> Self:
        classes = self.data.given.cat.categories
        codes = match_levels(labels, classes)[0].cat.codes.to_numpy()
        for i in np.flatnonzero((codes >= len(classes)) | (codes < 0) & labels.notna())[:1]:
            typed, names = as_text(labels.iloc[i]), list(map(as_text, classes))
            near = get_close_matches(typed, names, n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"they are {listed(names, 12)}"
            raise ValueError(f"{cite(i)}: {typed!r} is none of the classes; {hint}")
        true = self.true.copy()
        true[places[codes >= 0]] = codes[codes >= 0]
        return self._replace(true=true)

    def _with_sheet(self, sheet: Sheet) -> Self:
        places, (given, right) = sheet.places_in(self.data.written), sheet.labels()
        now = self.data.given.iloc[places]
        other = ~alike(given, now) & ~alike(given, self.data.written[self.column].iloc[places])
        other &= is_filled(given) | now.notna().to_numpy()
        # Either the label was typed over in the sheet, or the data have changed since.
        typed = sheet.could_have_been(now) & (~sheet.could_have_been(given) | alike(right, now))
        typed &= ~is_filled(sheet.ours["right_label"]) & now.notna().to_numpy()
        if (other & ~typed).any():
            raise sheet.mismatch(other & ~typed)
        right = right.mask(other, given)
        review = self._with(places, right.where(is_filled(right)), sheet.cite)

        orders = np.full((len(self.true), 2), np.nan)
        orders[places] = sheet.ours[["rank", "draw"]].apply(pd.to_numeric, errors="coerce") - 1
        orders = orders[self.labelled].T
        whole = (np.sort(orders) == np.arange(orders.shape[1])).all()
        seed = {"seed": sheet.settings["seed"]} if type(sheet.settings.get("seed")) is int else {}
        plan = Plan(*orders.astype(int)) if whole else self.plan
        return review._replace(plan=plan, settings=self.settings | seed)


def open_review(
    data: Any,
    checked: Any,
    estimator: Any,
    options: dict[str, Any],
    folder: Path | None = None,
    aloud: bool = False,
    n_jobs: int | None = None,
) -> Review:
    """Prepare data or a sheet, with the checks that lie in `folder` and then those of `checked`."""
    options = {
        k: v for k, v in options.items() if v is not None and not (isinstance(v, list) and not v)
    }
    own = (
        Sheet.read(path)
        if isinstance(data, _PATH) and (path := Path(data).expanduser()).is_file()
        else None
    )
    checked = _sheet_at(checked) if isinstance(checked, _PATH) else checked
    sheets = [sheet for sheet in (own, checked) if isinstance(sheet, Sheet)]
    if sheets and isinstance(data, _PATH):
        options = sheets[0].settings.get("options", {}) | options
    how = {"classifiers": [] if estimator is None else [estimator], "aloud": aloud}

    if own is None:
        review = _of_data(data, options, how, n_jobs)
        if not (sheets or review.consensus) and isinstance(data, _PATH | pd.DataFrame):
            refuse_a_line_for_each_label(review.data)
    elif file := _file_of(own, folder):
        review = _of_data(file, options, how, n_jobs)
        try:
            review.consensus and review.with_checks(own)
        except OtherRows:  # another release or machine may settle a close row otherwise
            review = _of_sheet(own, options, how)
    else:
        review = _of_sheet(own, options, how)

    for earlier in _earlier_sheets(review, folder, sheets) if folder else ():
        if is_filled(earlier.labels()[1]).any():
            with suppress(OtherRows):  # it will be kept as a backup
                review = _merged(review, earlier)
    for sheet in sheets:
        review = _merged(review, sheet)
    return review if checked is None or isinstance(checked, Sheet) else review.with_checks(checked)


def _earlier_sheets(review: Review, folder: Path, read: list[Sheet]) -> list[Sheet]:
    """Read a folder's sheets. If other data were audited there since, ours are in the backups."""

    def unread(paths: list[Path]) -> list[Sheet]:
        paths = [path for path in paths if not any(path.samefile(s.path) for s in read)]
        return list(filter(None, map(Sheet.read, paths)))

    sheets = unread(sheets_in(folder))
    try:
        for sheet in sheets:
            review.with_checks(sheet)
    except OtherRows:
        return unread(sorted(folder.glob("rows.backup-*"), key=os.path.getmtime)) + sheets
    return sheets


def sheets_in(folder: Path) -> list[Path]:
    """List a folder's sheets, the newest last. If neither was touched, the quicker one will do."""
    names = [CSV] if {CSV, WORKBOOK} <= untouched(folder).keys() else [CSV, WORKBOOK]
    return sorted(filter(Path.is_file, (folder / name for name in names)), key=os.path.getmtime)


def _merged(review: Review, sheet: Sheet) -> Review:
    merged = review.with_checks(sheet)
    if (revised := (review.true >= 0) & (merged.true != review.true)).any():
        index = review.data.written.index
        where = f"{index.name} {', '.join(map(str, index[revised][:10]))}"
        warnings.warn(f"{sheet.path} revises the check of {where}", stacklevel=4)
    return merged


def _sheet_at(path: str | os.PathLike[str]) -> Sheet:
    sheet = Sheet.read(Path(path).expanduser())
    if sheet is None:
        raise ValueError(
            f"{path} is no sheet of an audit: fill in the {WORKBOOK} or {CSV} that an audit wrote, "
            "keep its first columns, and save it as xlsx or CSV"
        )
    return sheet


def _file_of(sheet: Sheet, folder: Path | None) -> Path | None:
    """Find a sheet's file as it was. The sheet may have been saved elsewhere, or sent with it."""
    if not (file := sheet.settings.get("file")):
        return None
    homes = [sheet.path.parent, folder or Path(), Path("out/audit")]
    places = [Path(os.path.normpath(home.resolve() / file)) for home in homes]
    places += [sheet.path.parent / Path(file).name, Path(Path(file).name)]
    return next((path for path in places if _checksum(path) == sheet.settings.get("sha256")), None)


def _checksum(file: Any) -> str:
    if not os.path.isfile(file):
        return ""
    with open(file, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _of_data(
    source: Any, options: dict[str, Any], how: dict[str, Any], n_jobs: int | None = None
) -> Review:
    consensus = source if isinstance(source, Consensus) else None
    if options.keys() & SHAPE:
        if not isinstance(source, _PATH):
            raise ValueError("pass a table's annotators to combine_labels, and audit its result")
        consensus = read_consensus(source, options, n_jobs)
    table_to_audit = consensus and [as_table_to_audit(consensus)]
    data, *more = table_to_audit or prepare(source, **options, **how, as_written=True)
    if more:
        raise ValueError(f"an audit takes one data set at a time; got {1 + len(more)}")
    table, column, name = data.written, data.given.name, data.source and data.written.index.name
    if column not in list(table) or column in list(data.X):
        table = beside(table, data.given.rename(column or "label").to_frame())
        column = table.columns[-1]
    index = table.index
    if index.dtype.kind not in "iu" or not (index.is_unique and index.is_monotonic_increasing):
        # A sheet must be able to find its rows, and their order.
        table = beside(table, pd.DataFrame({"index": list(map(str, index))}))
        table, name = table.set_axis(range(1, len(table) + 1)), "row"
    data = replace(data, written=table.rename_axis(name or "index"))

    settings: dict[str, Any] = {"format": 2, "name": data.name, "rows": len(table)}
    settings |= {"labels": tidy(str(column)), "options": {}}
    if isinstance(source, _PATH):
        plain = {k: v for k, v in options.items() if k != "groups" or np.ndim(v) == 0}
        settings |= {"options": plain if consensus else plain | {"target": data.y.name}}
        settings |= {"file": str(data.source), "sha256": _checksum(data.source)}
    return Review(data, np.full(len(table), -1), settings, consensus=consensus)


def _of_sheet(sheet: Sheet, options: dict[str, Any], how: dict[str, Any]) -> Review:
    """Put the table together again from a sheet whose file is gone, changed or unknown."""
    settings, given = sheet.settings, sheet.labels()[0]
    if len(given) < settings.get("rows", 0):
        raise ValueError(
            f"{sheet.path} has only {len(given):,} of the {settings['rows']:,} rows, and the file "
            "that it was made from is not where or as it was; audit that file, and give the sheet "
            "as checked= (--checked)"
        )
    column = sheet.label_column() or "given"
    own = sheet.theirs.get(column, given)
    table = sheet.theirs.assign(**{column: own.where(alike(own, given) | ~is_filled(given), given)})
    places = pd.to_numeric(sheet.ours["place"], errors="coerce")
    for row in np.flatnonzero(places.isna() | places.duplicated())[:1]:
        raise ValueError(
            f"{sheet.cite(row)}: each row needs the {sheet.unit} that the audit gave it"
        )
    table = table.set_axis(pd.Index(places.astype(int), name=sheet.unit)).sort_index()

    name = str(settings.get("name", sheet.path.stem))
    if options.keys() & SHAPE:  # the consensus is judged like any other column of labels
        drop = [n for n in np.ravel(options.get("drop", [])).tolist() if n in table and n != column]
        groups = options.get("groups")
        groups = None if isinstance(groups, str) and groups not in table else groups
        reading = {"target": column, "drop": drop, "groups": groups}
    else:
        options = options | ({} if "noisy_target" in options else {"target": column})
        reading = {k: v for k, v in options.items() if k not in _SPELLING}
    with tempfile.TemporaryDirectory() as scratch:  # so the cells get types as any file's do
        table.to_csv(file := Path(scratch, "rows.csv"), index=False)
        review = _of_data(file, reading | {"header_line": 1, "delimiter": ","}, how)
    typed = table if sheet.ours.index.name == "row" else review.data.written.set_axis(table.index)
    note = Note(
        "reading", f"the rows come from {sheet.path.name}, as its file is changed or not found"
    )
    data = replace(
        review.data, name=name, source=None, written=typed, notes=(*review.data.notes, note)
    )
    options = {k: v for k, v in options.items() if k != "groups" or np.ndim(v) == 0}
    kept = {key: review.settings[key] for key in ("format", "rows", "labels")}
    if "file" in settings:  # it may come back, so its place and its options are kept
        kept["file"] = os.path.normpath(sheet.path.parent.resolve() / settings["file"])
    return Review(data, review.true, settings | kept | {"name": name, "options": options})
