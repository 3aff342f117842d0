"""Delimited text: the delimiter and quotes that its first rows show, and then its cells."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ._dataset import Note
from ._table import (
    SAMPLE,
    FileTable,
    Header,
    Layout,
    Row,
    check_shape,
    cut_table,
    find_header,
    first_rows,
    fits,
    folded,
    is_blank,
    is_number,
    option,
    tidy,
    usual_width,
)

Dialect = dict[str, Any]  # keywords of csv.reader

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
# Each value that starts with an apostrophe, and the one that ends it.
_APOSTROPHES = re.compile(r"'(?<![^,;\t|\n]')(?:(?:[^'\\\n]|\\.)*+(')(?![^,;\t|\n]))?")
# A value between tabs that starts with a quote and is not quoted as a whole.
_STRAY_QUOTE = re.compile(r'"(?<![^\t\n]")(?!(?:[^"\n]|"")*+" *[\t\n,;|])')
_BARE_WORD = re.compile(r"(?<![\w.])(?!(NA|NaN|Inf|TRUE|FALSE)\b)[^\W\d]")


def lines(text: str) -> Iterator[str]:
    """Yield the lines without a copy of the whole."""
    return (line[0] for line in re.finditer(r".*\n", text))


def squeezed(text: str) -> str:
    """Make tabs spaces, and remove those around each line."""
    return "\n".join(line.strip(" ") for line in text.replace("\t", " ").split("\n"))


def records(text: str, dialect: Dialect, strict: bool = False) -> Iterator[Row]:
    """Yield the rows one by one, with the line on which each starts."""
    reader, number = csv.reader(lines(text), skipinitialspace=True, **dialect), 1
    written = lines(text)
    try:
        for cells in reader:
            record = "".join(islice(written, reader.line_num - number + 1))
            # Strict parsing refuses a space after a quote, but only it notices a quote that is
            # never closed and swallows the following rows.
            if strict and reader.line_num > number:
                next(csv.reader([re.sub(r'" +', '"', record)], reader.dialect, strict=True))
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            fault = f"line {number} opens a quote that is not closed"
            if "field limit" in str(error):
                fault += f", or has a value over the limit of {csv.field_size_limit():,} characters"
            raise ValueError(fault) from None


def sample(text: str, dialect: Dialect, layout: Layout) -> list[Row]:
    """Return the first rows that are not empty."""
    filled = (row for row in records(text, dialect) if not is_blank(row[1]))
    return first_rows(filled, layout.header_line)


def choose_quotes(text: str) -> Dialect:
    """Take Weka's single quotes if each is closed and no value has double ones."""
    if (
        "\t" in text
        and _STRAY_QUOTE.search(text)
        and len({line.count("\t") for line in lines(text)}) == 1
    ):
        return {"quotechar": "\x1f", "escapechar": None}  # tabs need no quotes, so these are text
    ends = _APOSTROPHES.findall(text) if "'" in text else []
    if ends and all(ends) and not re.search(r'"(?<![^,;\t|\n]")', text):
        return {"quotechar": "'", "escapechar": "\\" if "\\'" in text else None}
    return {"quotechar": '"', "escapechar": None}


def quotes_words(text: str) -> bool:
    """Tell whether every word is quoted, as by R, which leaves NA bare only where it is missing."""
    top = "".join(line for line in islice(lines(text), SAMPLE) if line[0] != "#")
    return '"' in top and not _BARE_WORD.search("".join(top.split('"')[::2]))


def choose_delimiter(text: str, quotes: Dialect, layout: Layout) -> str:
    """Take the mark that splits most rows evenly. ``csv.Sniffer`` is misled by titles."""

    def split_evenly(text: str, mark: str) -> dict[int, list[str]]:
        rows = sample(text, quotes | {"delimiter": mark}, layout)
        rows = [row for row in rows if row[0] >= (layout.header_line or 0)]
        width = usual_width(rows)
        return {number: cells for number, cells in rows if len(cells) == width > 1}

    top = list(islice(lines(text), SAMPLE + (layout.header_line or 0)))
    if [folded(top[0]).strip('"')] == list(map(folded, layout.features)):
        return "\t"  # a single column, whose values may hold commas and spaces
    if (earlier := layout.earlier.delimiter) not in (None, *DELIMITERS, "whitespace"):
        widths = map(len, split_evenly(text, str(earlier)).values())
        if max(widths, default=0) >= len(layout.features):
            return str(earlier)
    even = {mark: split_evenly(text, mark) for mark in DELIMITERS}
    most = max(map(len, even.values()))
    spaced = split_evenly(squeezed("".join(top)), " ")
    if len(spaced) > 2 * most or re.fullmatch(r'"[^"]*"( "[^"]*")+\n', top[0]):
        return "whitespace"
    if most == 0:
        return ","
    even = {mark: rows for mark, rows in even.items() if 2 * len(rows) > most}
    if len(even) == 1:
        return min(even)
    shared = set.intersection(*map(set, even.values()))
    # In "1,5;2,5;A" both marks split evenly. The right one leaves more numbers whole, does not
    # always stand between digits, and splits more rows, in that order. But commas that stand
    # between digits and miss the header are decimal.
    merit = {}
    for mark, split in even.items():
        numbers = sum(is_number(cell) for number in shared for cell in split[number][:100])
        joints = (a[-1:] + b[:1] for number in shared for a, b in pairwise(split[number]))
        decimal = mark == "," and all(len(joint) == 2 and joint.isdigit() for joint in joints)
        merit[mark] = not decimal or len(split) == most, numbers, not decimal, len(split)
    best, *tied = [mark for mark in merit if merit[mark] == max(merit.values())]
    if tied:
        raise ValueError(
            f"its values could be separated by {DELIMITERS[best]} or by {DELIMITERS[tied[0]]}; "
            f"say which with {option('delimiter')}"
        )
    return best


_ORANGE_TYPE = re.compile(
    r"|[cdnst]|continuous|numeric|discrete|categorical|string|text|time|basket|\S+( \S+)+"
)
_ORANGE_FLAGS = re.compile(r"([CDTS]?[cimw]?[CDTS]?)(?<=.)#(.+)")  # as in cD#kind
_ORANGE_ROLE = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S*+)( |$))*")


def read_text(text: str, suffix: str, layout: Layout) -> FileTable:
    """Read delimited text."""
    if not text.endswith("\n") or text.endswith("\n\n"):
        text = text.rstrip("\n") + "\n"
    dialect = choose_quotes(text)
    delimiter = layout.delimiter or choose_delimiter(text, dialect, layout)
    dialect["delimiter"] = " " if delimiter == "whitespace" else delimiter
    if delimiter == "whitespace":
        text = squeezed(text)
    rows = sample(text, dialect, layout)
    last, orange = _orange_header(rows, suffix) if layout.header_line in (None, 1) else (0, [])
    cells, odd = _parse(text, dialect, len(orange) or usual_width(rows))
    if orange:
        note = Note("reading", "the header gives types and roles, as Orange writes them")
        header = Header(last, [name for name, _, _ in orange], (note,))
        odd = [(number, row + [""] * (len(orange) - len(row))) for number, row in odd]
    else:
        # With commas and no quotes, a surplus value is more likely half of a number such as 1,5.
        if delimiter != "," or quotes_words(text):
            layout = layout._replace(header_line=_pad_short_header(rows, layout))
        # These come from programs and archives that often leave the names out.
        bare = suffix == ".data" or dialect["delimiter"] == " " or dialect["quotechar"] == "'"
        header = find_header(rows, layout, "line", optional=bare)
    table = cut_table(cells, odd, header, layout._replace(delimiter=delimiter))
    table.delimiter, table.missing = delimiter, ("~", ".", "nan") if orange else ()
    for name, kind, roles in orange:
        if {"class", "c"} & {*roles.split()}:
            table.target = name
        elif re.search(r"(^| )(meta|ignore|weight|[miw])( |$)", roles):
            table.unused.append(name)
        else:
            table.unused += [name] * (kind in ("s", "string", "text", "basket"))
        table.nominal += [name] * (kind in ("d", "discrete", "categorical") or " " in kind)
    marks = {**DELIMITERS, "whitespace": "spaces or tabs"}.get(delimiter, repr(delimiter))
    table.notes.insert(0, Note("reading", f"values are separated by {marks}"))
    # Semicolons come from countries where 1.234 is over a thousand.
    table.decimal_point = delimiter != ";"
    return table


def _parse(text: str, dialect: Dialect, width: int) -> tuple[pd.DataFrame, list[Row]]:
    """Return the rows of the usual width, indexed by their lines, and the other rows."""
    mark, quote, lines = dialect["delimiter"], dialect["quotechar"], text.count("\n")
    check_shape(lines, width)
    if ("  " in text or "\n " in text) if mark == " " else quote in text and f" {quote}" in text:
        # Arrow does not skip the spaces before a value, and would miss the quote after them.
        start = rf"(?<![^{re.escape(mark)}\n])(?=[ {quote}]) *"
        text = "".join(filter(None, re.split(f"{start}((?:{quote}[^{quote}]*{quote})*)", text)))
    try:
        table, odd = _split(text, dialect, width, block_size=2**20)
    except pa.ArrowInvalid:  # a row is longer than that
        table, odd = _split(text, dialect, width, block_size=2**30)
    numbers = np.arange(1, len(table) + len(odd) + 1)
    longest = [pc.max(pc.binary_length(column)).as_py() or 0 for column in table.columns]
    if len(numbers) != lines or max([*longest, *map(len, odd.values())]) > csv.field_size_limit():
        # Values run over several lines, unless a quote is left open; Arrow does not tell which.
        numbers = np.array([number for number, _ in records(text, dialect, strict=True)])
    cells = table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(range(width), axis=1)
    cells.index = pd.Index(np.delete(numbers, list(odd)), name="line")
    return cells, [(int(numbers[i]), next(records(f"{odd[i]}\n", dialect))[1]) for i in odd]


def _split(text: str, dialect: Dialect, width: int, block_size: int) -> tuple[pa.Table, dict]:
    """Return the rows of this width as text, and the other rows unsplit, by their position."""
    names, odd = list(map(str, range(width))), {}

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode()),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=block_size, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=dialect["delimiter"],
            quote_char=dialect["quotechar"],
            escape_char=dialect["escapechar"] or False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            null_values=["NA"],
            strings_can_be_null=quotes_words(text),
            quoted_strings_can_be_null=False,
        ),
    )
    return table, odd


def _pad_short_header(rows: list[Row], layout: Layout) -> int | None:
    """Give R's row names an empty heading, if the header is one short. Return the header's line."""
    width = len(rows[-1][1]) if rows else 0
    at = next((i for i, (_, cells) in enumerate(rows) if len(cells) == width), 0)
    if not at or not 1 < len(rows[at - 1][1]) == width - 1:
        return layout.header_line
    grid = [[tidy(cell) for cell in cells] for _, cells in rows[at:] if len(cells) == width]
    (number, header), firsts, verdicts = rows[at - 1], [row[0] for row in grid], fits(grid, 0)
    above_data = layout.header_line is None and (not verdicts or 2 * sum(verdicts) > len(verdicts))
    if (
        (above_data or layout.header_line == number)
        and len({*firsts}) == len(firsts)
        and not any(re.fullmatch(r"-?\d*[.,]\d+", name) for name in firsts)
        and not is_blank(row[-1] for row in grid)
    ):
        header.insert(0, "")
        return number
    return layout.header_line


def _orange_header(rows: list[Row], suffix: str) -> tuple[int, list[tuple[str, str, str]]]:
    """Return the last line of Orange's header, and each column's name, type and roles; or none."""
    flagged = [_ORANGE_FLAGS.fullmatch(tidy(cell)) or cell for cell in rows[0][1]] if rows else []
    if any(isinstance(m, re.Match) and (suffix == ".tab" or m[2][0].isalpha()) for m in flagged):
        parts = [m.groups() if isinstance(m, re.Match) else ("", tidy(m)) for m in flagged]
        return rows[0][0], [
            (name, flags.strip("cimw").lower(), flags.strip("CDTS")) for flags, name in parts
        ]
    if len(rows) < 3:
        return 0, []
    names, kinds, roles = ([tidy(cell) for cell in cells] for _, cells in rows[:3])
    last = rows[2][0]
    if last > rows[1][0] + 1 and "class" not in roles:  # the line of roles is blank
        last, roles = rows[1][0], []
    is_orange = (
        len(names) >= len(kinds)
        and any(kind and " " not in kind for kind in kinds)
        and all(map(_ORANGE_TYPE.fullmatch, kinds))
        and all(map(_ORANGE_ROLE.fullmatch, roles))
        and (
            suffix == ".tab"
            or "class" in roles
            or {"continuous", "discrete", "categorical"} & {*kinds}
        )
    )
    padding = [""] * len(names)
    return last, list(zip(names, kinds + padding, roles + padding, strict=False)) * bool(is_orange)
