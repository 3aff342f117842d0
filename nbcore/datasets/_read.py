"""``read_dataset``: a user's file through cells, types and roles, or typed like a training set."""

import os
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ..text._columns import reads_as_text, with_text
from ._columns import type_columns, with_values
from ._dataset import Dataset, of_kind, without_warnings
from ._formats import read_table, stem
from ._like import typed_like
from ._roles import (
    as_classes,
    as_noisy_labels,
    choose_roles,
    dropped_identifiers,
    inspect_features,
    skip_footer,
)
from ._table import FileTable, Layout, Spelling, as_text, find, option, tidy

_Names = str | Iterable[str]


def read_dataset(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    drop: _Names = (),
    categorical: _Names = (),
    numeric: _Names = (),
    text: _Names = (),
    missing: _Names = (),
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
    groups: str | None = None,
    noisy_target: str | None = None,
    like: Dataset | pd.DataFrame | None = None,
) -> Dataset:
    r"""Read a classification problem from a file: delimited text, xlsx, Parquet, ARFF and more.

    Most files need no option but `target`. Where a file could be read in two ways, the error names
    the option that settles it. :meth:`Dataset.summary` says what was read.

    Parameters
    ----------
    path : path-like
        The file, perhaps packed as gz, bz2, xz or zip. The suffix tells xlsx, Parquet and Stata
        files; ARFF, KEEL, Orange, LIBSVM and delimited text are told by their first lines. The
        limits are 1 GB unpacked, 50 million cells and 50,000 columns.
    target : str, optional
        The column that holds the class; by default the one that the file marks as such, or else
        the last one that no other option takes away.
    drop : str or list of str, optional
        Columns to leave out.
    categorical : str or list of str, optional
        Columns to read as categories, whatever they look like.
    numeric : str or list of str, optional
        Columns to read as numbers. Any words in them become missing values.
    text : str or list of str, optional
        Columns to read as free text, whose words are the features. Varied phrases are so anyway.
    missing : str or list of str, optional
        Marks of a missing value, besides ``?`` and the empty cell.
    delimiter : str, optional
        The character between values, or ``"whitespace"`` for any run of spaces and tabs. By default
        a comma, semicolon, tab, bar or whitespace, whichever fits.
    decimal : {".", ","}, optional
        The decimal mark; by default the one that the file's numbers show.
    encoding : str, optional
        The encoding of a text file; by default Unicode or a common code page, whichever fits.
    header_line : int, optional
        The line or worksheet row, counted from 1, that names the columns. With 0 there is none,
        and they are called V1, V2 and so on. By default titles above the header are skipped.
    sheet : str, optional
        The worksheet, if several hold tables.
    groups : str, optional
        A column, such as the patient, whose rows a study must keep together. It leaves ``X``.
    noisy_target : str, optional
        A column of labels as people gave them, where `target` has the true ones. It leaves ``X``
        and becomes ``noisy_y``, with the categories of ``y``.
    like : Dataset or DataFrame, optional
        The training data, when the file holds new rows to predict. ``X`` gets its columns, in its
        order and with its types; other columns are left out. The file needs no class, and then
        all of ``y`` is missing. It is read as the Dataset's own file was, unless its cells show
        otherwise. Of the options that name columns, only `target` and `numeric` are used.

    Returns
    -------
    Dataset
        Named after the file. Categories are strings, and so are classes unless all are numbers.
        Dates are years with a fraction.

    Raises
    ------
    ValueError
        With one line that names the file and the fault.

    Warns
    -----
    UserWarning
        Of a column that looks like an identifier, a doubtful encoding, and the like.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "trial.csv")
    ...     _ = file.write_text("zone;dose;effect\nNA;1,5;None\nEU;?;Mild\nNA;2,5;None\n")
    ...     trial = read_dataset(file, target="effect")
    >>> trial.X
      zone  dose
    0   NA   1.5
    1   EU   NaN
    2   NA   2.5
    """
    options = {name: value for name, value in locals().items() if name != "path"}
    dataset = read_file(path, **options)[0]
    raise_warnings(dataset, path)
    return dataset


def raise_warnings(dataset: Dataset, path: str | os.PathLike[str]) -> None:
    """Turn the doubts about a file into Python warnings, at the caller of our caller."""
    for note in of_kind(dataset.notes, "warning"):
        warnings.warn(f"{Path(path).name}: {note.message}", stacklevel=3)


def read_file(
    path: str | os.PathLike[str],
    like: Dataset | pd.DataFrame | None = None,
    missing: _Names = (),
    decimal: str | None = None,
    reshape: Callable[[FileTable], None] = lambda table: None,
    **options: Any,
) -> tuple[Dataset, FileTable]:
    """Read as `read_dataset` does, but warn of nothing yet, and return the file's cells too."""
    path = Path(path).expanduser()
    layout = _checked(Layout(**{key: options.pop(key) for key in Layout._fields if key in options}))
    if decimal not in (None, ".", ","):
        raise ValueError(f"{option('decimal')} must be '.' or ',', not {decimal!r}")
    if isinstance(like, pd.DataFrame):
        like = Dataset("", like, pd.Series(dtype=object))
    spelling = Spelling(tuple(tidy(as_text(mark)) for mark in _as_list(missing)), decimal)
    if like is not None:
        if not isinstance(like, Dataset) or not isinstance(like.X, pd.DataFrame):
            raise ValueError("like must be a DataFrame, or a Dataset that holds one")
        earlier, features = like.spelling or Spelling(), tuple(tidy(str(name)) for name in like.X)
        layout = layout._replace(features=features, earlier=earlier)
        # The training file's own mark is in the styles, where the new cells may overrule it.
        spelling = earlier._replace(
            missing=(*earlier.missing, *spelling.missing),
            decimal=None if decimal == earlier.decimal else decimal,
        )
    try:
        table = read_table(path, layout)
        if not len(table.cells):
            raise ValueError("it has a header but no rows")
        reshape(table)
        if like is None:
            dataset = _as_dataset(table, spelling, **options)
        else:
            numeric = [tidy(str(name)) for name in _as_list(options.get("numeric", ()))]
            dataset = typed_like(table, like, spelling, options.get("target"), numeric)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if table.cells.index.name == "line":  # the other formats have types of their own
        table.written = partial(with_values, replace(table), spelling)
    notes = (*without_warnings(table.notes), *of_kind(table.notes, "warning"))
    spelling = Spelling(spelling.missing, decimal, table.delimiter, table.code_page, table.styles)
    return replace(dataset, name=stem(path), notes=notes, spelling=spelling), table


def _as_list(values: _Names) -> list[str]:
    return [values] if isinstance(values, str | int | float) else list(values)


def _checked(layout: Layout) -> Layout:
    words = {"tab": "\t", r"\t": "\t", "space": " ", r"\s+": "whitespace"}
    mark, line = words.get(layout.delimiter or "", layout.delimiter), layout.header_line
    if mark not in (None, "whitespace") and (len(str(mark)) != 1 or str(mark) in '"\r\n'):
        raise ValueError(
            f"{option('delimiter')} must be one character, 'tab' or 'whitespace', not {mark!r}"
        )
    if line is not None and (not isinstance(line, int) or line < 0):
        raise ValueError(f"{option('header_line')} must be 0 or a line number, not {line!r}")
    return layout._replace(delimiter=mark)


def _as_dataset(
    table: FileTable,
    spelling: Spelling,
    target: str | None = None,
    groups: str | None = None,
    noisy_target: str | None = None,
    drop: _Names = (),
    categorical: _Names = (),
    numeric: _Names = (),
    text: _Names = (),
) -> Dataset:
    drop, categorical, numeric, text = (
        {find(name, list(table.cells), "column") for name in _as_list(given)}
        for given in (drop, categorical, numeric, text or ())
    )
    if both := categorical & numeric:
        raise ValueError(f"column {min(both)!r} cannot be both categorical and numeric")
    if both := text & (categorical | numeric):
        raise ValueError(f"column {min(both)!r} cannot be both text and categorical or numeric")
    settled = categorical | numeric | text
    roles = choose_roles(table, target, groups, noisy_target, drop, wanted=settled, text=text)
    skip_footer(table, roles.target)
    table.nominal += list(categorical | text)
    as_written = {roles.groups, roles.noisy_target} - {None}
    names = [name for name in table.cells if name not in roles.left_out]
    X = type_columns(
        table, names, categorical | as_written, numeric - as_written, spelling, roles.target
    )
    y = as_classes(table, X.pop(roles.target), declared=roles.target in categorical)
    dataset = Dataset("", X, y, groups=X.pop(roles.groups) if roles.groups else None)
    if roles.noisy_target:
        y, noisy_y = as_noisy_labels(table, X.pop(roles.noisy_target), y)
        dataset = replace(dataset, y=y, noisy_y=noisy_y)
    # Stored categories, as in Parquet and ARFF files, may be messages too.
    text |= {n for n in X.select_dtypes("category") if n not in settled and reads_as_text(X[n])}
    dataset = replace(dataset, X=(X := with_text(X, [j for j, n in enumerate(X) if n in text])))
    inspect_features(table, X, y, settled)
    if not roles.groups:
        dropped = [name for name in table.cells if name in roles.left_out]
        dataset = replace(dataset, dropped=dropped_identifiers(table, dropped, y))
    return dataset
