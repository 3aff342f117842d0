"""From a file to its cells: unpacking, telling the format, and the formats that libraries read."""

import bz2
import gzip
import io
import lzma
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePath
from typing import Any
from xml.etree.ElementTree import ParseError

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa

from ._arff import read_arff
from ._columns import EXACT
from ._dataset import Note
from ._table import (
    MAX_BYTES,
    FileTable,
    Layout,
    Row,
    Spelling,
    Style,
    Uncalculated,
    as_stored,
    as_text,
    check_bytes,
    check_shape,
    check_unique,
    cut_table,
    find,
    find_header,
    first_rows,
    is_blank,
    listed,
    option,
    tidy,
    unify,
)
from ._text import read_text

_FORMATS = "CSV, TSV, xlsx, Parquet, Stata or ARFF"
_PACKED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": None}
# More, such as cp1250, cp1254 or cp949, would be taken for Western files too often.
_CODE_PAGES = ["cp1252", "cp1251", "cp1253", "gb18030", "cp932"]
_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".sav", ".mat", ".tar", ".tgz")
_NO_DATA = re.compile(r"(?i)(^|/)(\.|__MACOSX/|readme|licen[cs]e|index$)|[-.]names(\.txt)?$|/$")
_ARFF = re.compile(r"(?i)(?:\s|%.*)*+@(relation|attribute)\s")
_LIBSVM = re.compile(
    r"(?:[-+.\d]*+\s*\n|#.*)*+ *[-+.\d]+([ \t]+(qid|\d+):[-+.\deE]+)++\s*(#|$)", re.M
)


def stem(path: PurePath) -> str:
    """Name a file without its suffixes: data.csv.gz and data.arff.txt are both "data"."""
    inner = PurePath(path.stem)
    twice = path.suffix.lower() in _PACKED or inner.suffix.lower() == ".arff"
    return inner.stem if twice and inner.suffix[1:].isalpha() else path.stem


def read_table(path: Path, layout: Layout) -> FileTable:
    """Read a file in the format that its suffix names or, if it is text, that its start shows."""
    check_bytes(path.stat().st_size)
    data, suffix = path.read_bytes(), path.suffix.lower()
    if data and suffix in _PACKED:
        data, suffix = _unpack(data, path)
    if not data:
        raise ValueError("the file is empty")
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(data, layout)
    if suffix in (".parquet", ".pq"):
        return _read_parquet(data)
    if suffix == ".dta":
        return _read_stata(data)
    if suffix in _UNSUPPORTED or suffix in _PACKED:
        raise ValueError(f"{suffix} files are not supported; save it as {_FORMATS}")
    text, encoding, confidence = _decode(data, layout)
    del data  # up to 1 GB
    if suffix == ".arff" or (layout.header_line is None and _ARFF.match(text)):
        table = read_arff(unify(text))
    elif layout.delimiter is None and layout.header_line is None and _LIBSVM.match(text):
        table = _read_libsvm(text, layout)
    else:
        table = read_text(text, suffix, layout)
    if not encoding.lower().startswith("utf") and not text.isascii():
        table.code_page = encoding
        words = list(islice(re.finditer(r"([^\0-\x7f]{1,20})\w{0,20}", text), 100))
        # Western text is the usual case, but it seldom has three accents or symbols in a row.
        sure = (
            all(len(word[1]) < 3 for word in words) if encoding == "cp1252" else confidence > 0.04
        )
        first = re.findall(r"\w*$", text[: words[0].start()][-20:])[0] + words[0][0]
        table.note(
            "reading" if sure or layout.encoding or layout.earlier.code_page else "warning",
            f"the text was read as {encoding}, which gives {first!r}; "
            f"if that is garbled, set {option('encoding')}",
        )
    return table


def read_grid(path: Path) -> list[list[str]]:
    """Read a small text file or worksheet as equally long rows of text, with no header set apart.

    Blank rows are skipped. A ValueError does not name the file.
    """
    western = Spelling(code_page="cp1252")  # it has too few words to tell code pages apart by
    cells = read_table(path, Layout(header_line=0, earlier=western)).as_written()
    return [list(map(tidy, row)) for row in cells.to_numpy()]


def _unpack(data: bytes, path: Path) -> tuple[bytes, str]:
    """Return the bytes and the suffix of the file inside."""
    name, limit = path.stem, MAX_BYTES
    try:
        if opener := _PACKED[path.suffix.lower()]:
            file = opener(io.BytesIO(data))
        else:
            archive = zipfile.ZipFile(io.BytesIO(data))
            names = [name for name in archive.namelist() if not _NO_DATA.search(name)]
            if len(names) != 1:
                found = f"several files ({listed(names)}); unpack it" if names else "no data file"
                raise ValueError(f"it holds {found}")
            check_bytes(archive.getinfo(name := names[0]).file_size, "it unpacks to")
            file = archive.open(name)
        with file:
            data = file.read(limit + 1)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        raise ValueError(f"it is no {path.suffix} file, or it is damaged or encrypted") from None
    check_bytes(len(data), "it unpacks to at least")
    return data, PurePath(name).suffix.lower()


def _decode(data: bytes, layout: Layout) -> tuple[str, str, float]:
    """Return the text, its encoding, and how sure that is."""
    guess: Any = {"encoding": layout.encoding, "confidence": 1}
    if layout.encoding is None:
        pages = [layout.earlier.code_page] if layout.earlier.code_page else _CODE_PAGES
        guess = chardet.detect(
            data,
            include_encodings=["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", *pages],
            no_match_encoding=pages[0],
            max_bytes=1000 if data.isascii() else len(data),  # the first accent may come late
            compat_names=False,
        )
    try:
        text = data.decode(guess["encoding"]) if guess["encoding"] else "\0"
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"{option('encoding')} must name the file's encoding: {error}") from None
    if "\0" in text:
        raise ValueError(
            f"it is not text; its suffix should say whether it is {_FORMATS}, "
            f"or {option('encoding')} should name its encoding"
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip("\ufeff\x1a"), guess["encoding"], guess["confidence"]


def _read_libsvm(text: str, layout: Layout) -> FileTable:
    from sklearn.datasets import load_svmlight_file

    try:
        X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"it is not readable as LIBSVM: {error}") from None
    # New rows need not mention the last features of the training file.
    width = max([X.shape[1], *(int(name) + 1 for name in layout.features if name.isdecimal())])
    first = 0 if 0 in X.indices or "0" in layout.features else 1
    check_shape(len(y), width - first + 1)
    X.resize(len(y), width)
    lines = [i for i, line in enumerate(text.split("\n"), 1) if line.partition("#")[0].strip()]
    names = list(map(str, range(first, width)))
    cells = pd.DataFrame(X[:, first:].toarray(), pd.Index(lines, name="line"), names)
    return FileTable(
        cells.assign(label=y), target="label", notes=[Note("reading", "the format is LIBSVM's")]
    )


def _read_stata(data: bytes) -> FileTable:
    try:
        # pandas would refuse two codes with one label.
        with pd.read_stata(io.BytesIO(data), convert_categoricals=False, iterator=True) as file:
            frame, labels = file.read(), file.value_labels()
            sets = dict(zip(frame, file._lbllist, strict=True))
    except Exception as error:  # pandas lets damage surface as anything
        raise ValueError(
            f"it is not readable as Stata: {' '.join(str(error).split())[:200]}"
        ) from None
    check_shape(*frame.shape)
    # Labelled values are read as they would be from a CSV file.
    for name in (name for name in frame if sets[name] in labels):
        frame[name] = frame[name].astype(object).replace(labels[sets[name]]).astype(object)
    table = _from_frame(frame)
    table.unnamed = [name for name in frame.columns[:1] if name == "index"]  # as pandas saves it
    return table


def _read_parquet(data: bytes) -> FileTable:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(pa.BufferReader(data)) as file:
            parts = map(file.metadata.row_group, range(file.num_row_groups))
            check_bytes(sum(part.total_byte_size for part in parts), "it unpacks to")
            check_shape(file.metadata.num_rows, file.metadata.num_columns)
            check_unique(tidy(name) for name in file.schema_arrow.names)
            if nested := [f.name for f in file.schema_arrow if pa.types.is_nested(f.type)]:
                raise ValueError(f"the cells of {listed(nested)} hold lists or records")
            frame = file.read().to_pandas(integer_object_nulls=True)
            # Arrow restores categories of text, but not those of numbers.
            for stored in (file.schema_arrow.pandas_metadata or {}).get("columns", ()):
                if stored["pandas_type"] == "categorical" and stored["name"] in frame:
                    frame[stored["name"]] = frame[stored["name"]].astype("category")
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"it is not readable as Parquet: {str(error).splitlines()[0]}") from None
    table = _from_frame(frame)
    if index := [name for name in frame.index.names if name]:
        table.note("left out", f"the stored index ({listed(index)}) was left out", *index)
    return table


def _from_frame(frame: pd.DataFrame) -> FileTable:
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
    frame.columns = [tidy(str(name)) for name in frame]
    cells = pd.DataFrame({name: _typed(column) for name, column in frame.items()})

    def written() -> pd.DataFrame:
        exact = frame.assign(**cells[frame.select_dtypes("floating").columns])
        stored = {name: list(map(as_stored, column)) for name, column in exact.items()}
        return pd.DataFrame(stored, frame.index, dtype=object)

    return FileTable(cells, written)


def _typed(column: pd.Series) -> pd.Series:
    if column.dtype == "category":
        return column.cat.rename_categories(as_text)
    if column.dtype.kind == "f" or (column.dtype.kind in "iu" and not column.abs().ge(EXACT).any()):
        if column.dtype.kind == "f" and column.dtype.itemsize < 8:
            column = column.astype("string")  # so that a short 5.1 does not become 5.0999999
        return column.astype("Float64").astype(float)
    return pd.Series(list(map(as_stored, column)), column.index, dtype=object)


_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ParseError, TypeError, OSError)
# openpyxl undoes some escapes itself, so that a _x0041_ which is left is the user's own.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_MERGED = re.compile(rb"""[<:]mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def read_workbook(data: bytes, layout: Layout) -> FileTable:
    """Read the table of one worksheet."""
    from openpyxl import load_workbook  # other files spare its memory
    from openpyxl.utils import range_boundaries

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            file = _mended(data)
            values = load_workbook(file, read_only=True, data_only=True)
            sheet = _choose_sheet(values, layout.sheet)
            formulas = load_workbook(file, read_only=True)
            # Some programs store 0 for every formula, and ask that all be calculated on opening.
            stale = b'fullCalcOnLoad="1"' in zipfile.ZipFile(file).read("xl/workbook.xml")
            rows = list(_sheet_rows(values[sheet], formulas[sheet], stale))
            # openpyxl tells of merged cells only where it holds the whole sheet in memory.
            merged = _MERGED.findall(zipfile.ZipFile(file).read(values[sheet]._worksheet_path))
    except _DAMAGE:
        raise ValueError("it is not an xlsx workbook, or it is damaged or encrypted") from None
    width = max((len(cells) for _, cells in rows), default=0)
    check_shape(len(rows), width)
    rows = [(number, cells + [""] * (width - len(cells))) for number, cells in rows]
    header = find_header(first_rows(rows, layout.header_line), layout, "row")
    index = pd.Index([number for number, _ in rows], name="row")
    grid = np.array([cells for _, cells in rows], dtype=object)
    for left, top, right, bottom in (range_boundaries(area.decode()) for area in merged):
        if top > header.number and top in index and left <= width:
            first, last = index.slice_locs(top, bottom)
            if is_blank([*grid[first, : left - 1], *grid[first, right:]]):
                right = left  # a subheading or a footnote
            grid[first:last, left - 1 : right] = grid[first : first + 1, left - 1 : left]
    table = cut_table(pd.DataFrame(grid, index, dtype=object), [], header, layout)
    written = table.cells.copy()
    table.written = lambda: written
    for name, column in table.cells.items():
        filled = [cell for cell in column if cell not in ("", "?")]
        numbers = [cell for cell in filled if type(getattr(cell, "value", None)) in (int, float)]
        if any(cell != as_text(cell.value) for cell in numbers):
            table.nominal.append(name)  # codes, which their format pads
            written[name] = list(map(str, column))
        elif len(numbers) == len(filled) and all(abs(cell.value) < EXACT for cell in numbers):
            table.cells[name] = column.mask(column.isin(["", "?"])).astype(float)
            table.styles[name] = Style(unit="%" * any("%" in n.number_format for n in numbers))
    table.notes.insert(0, Note("reading", f"the sheet is {sheet!r}"))
    return table


def _mended(data: bytes) -> io.BytesIO:
    """Fill in the empty style that some programs write and openpyxl refuses."""
    file = io.BytesIO(data)
    with zipfile.ZipFile(file, "a") as archive:
        check_bytes(sum(part.file_size for part in archive.infolist()), "it unpacks to")
        if (name := "xl/styles.xml") in archive.namelist():
            empty = rb"<((?:\w+:)?)fill\s*(?:/>|>\s*</\1fill>)"
            styles = re.sub(empty, rb"<\1fill><\1patternFill/></\1fill>", archive.read(name))
            archive.writestr(name, styles)  # of two parts with one name, the later is read
    return file


def _choose_sheet(book: Any, sheet: str | None) -> str:
    if sheet is not None:
        return find(sheet, [page.title for page in book.worksheets], "sheet")
    tables = []
    for page in book.worksheets:
        page.reset_dimensions()  # some programs store wrong ones
        rows = islice(page.iter_rows(values_only=True), 1000)
        wide = sum(sum(value is not None for value in row) > 1 for row in rows)
        if page.sheet_state == "visible" and wide > 1:
            tables.append(page.title)
    if len(tables) > 1:
        raise ValueError(
            f"several sheets hold tables ({listed(tables)}); choose one with {option('sheet')}"
        )
    return str(tables[0] if tables else book.worksheets[0].title)


def _shown(cell: Any) -> str:
    """Return a cell's text, with the escapes undone and a code padded as its format shows it."""
    value, pattern = cell.value, cell.number_format
    if isinstance(value, str):
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value)
    if type(value) is int and value >= 0 and re.fullmatch(r"0[-0\\ ]*0", pattern):
        digits = str(value).zfill(pattern.count("0"))
        places = pattern.replace("\\", "").replace("0", "{}")
        extra = len(digits) - pattern.count("0")
        return as_stored(value, pattern, digits[:extra] + places.format(*digits[extra:]))
    return as_stored(value, pattern)


def _sheet_rows(values: Any, formulas: Any, stale: bool) -> Iterator[Row]:
    values.reset_dimensions()
    formulas.reset_dimensions()
    for number, pair in enumerate(zip(values.rows, formulas.rows, strict=True), start=1):
        cells: list[str] = []
        for cell, source in zip(*pair, strict=True):
            unsaved = cell.data_type == "n" and (cell.value is None or (stale and cell.value == 0))
            cells.append(Uncalculated("=") if unsaved and source.data_type == "f" else _shown(cell))
        while cells and not cells[-1]:
            cells.pop()
        if not is_blank(cells):
            check_shape(number, len(cells))
            yield number, cells
