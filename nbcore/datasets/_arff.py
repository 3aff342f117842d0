"""A reader of Weka's ARFF format, dense and sparse, and of KEEL's variant of it.

SciPy's reader and liac-arff each refuse some of the papers' files, hence this one.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ._table import FileTable, check_shape

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_FIELD = re.compile(rf"""\s*(?:(?:{_QUOTED})\s*|(?!['"\s])[^,%]*)""")
_WORD = re.compile(rf"{_QUOTED}|%.*|[^\s,]+")
_ROLE = re.compile(r"@(in|out)puts?\s+(.*)", re.IGNORECASE)
_BRACES = re.compile(rf"\{{((?:{_QUOTED}|[^}}])*+)\}}\s*(?:%.*)?")
_SPARSE_FIELD = re.compile(rf"\s*(\d+)\s+({_QUOTED}|[^,]+?)\s*(?:,|$)")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_TYPE = re.compile(r"(numeric|real|integer|string|date)\b", re.IGNORECASE)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class _Attribute(NamedTuple):
    name: str
    kind: str  # numeric, string, date, or the declared levels in their braces
    levels: list[str] | None = None


def parse_arff(text: str) -> pd.DataFrame:
    """Turn the text of an ARFF file into a table of ``float64`` and ``category`` columns."""
    return read_arff(text).cells.reset_index(drop=True)


def read_arff(text: str) -> FileTable:
    """Read the text of an ARFF or KEEL file."""
    lines = _content(text)
    attributes, roles = _header(lines)
    width, rows = len(attributes), list(lines)
    check_shape(len(rows), width)
    # In a sparse row, an attribute left out has the value zero or its first level.
    zeros = [quote(a.levels[0]) if a.levels else "0" for a in attributes]
    numbers, tokens = [number for number, _ in rows], []
    for number, line in rows:
        try:
            tokens += _sparse_row(line, zeros) if line[0] == "{" else _dense_row(line, width)
        except ValueError as error:
            raise ValueError(f"line {number} {error}") from None
    cells = np.array(tokens, dtype=object).reshape(-1, width)
    columns = {a.name: _column(a, cells[:, j], numbers) for j, a in enumerate(attributes)}
    index, target = pd.Index(numbers, dtype=int, name="line"), roles.get("out", [None])[-1]
    return FileTable(
        pd.DataFrame(columns, index),
        written=lambda: pd.DataFrame(cells, index, list(columns), dtype=object).map(_unquote),
        target=target,
        unused=[name for name in columns if name not in (*roles.get("in", [name]), target)],
        dates=[a.name for a in attributes if a.kind == "date"],
    )


def quote(value: str) -> str:
    """Write a name or a level as ARFF needs it: bare if possible, else quoted."""
    if re.fullmatch(r"[\w.+<>=/-]+", value):
        return value
    value = re.sub(r"['\\]", r"\\\g<0>", value)
    for letter, character in _ESCAPES.items():
        value = value.replace(character, "\\" + letter)
    return f"'{value}'"


def _unquote(token: str) -> str:
    token = token.strip()
    if not token.startswith(("'", '"')):
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _content(text: str) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines that are neither blank nor comments."""
    for number, line in enumerate(text.split("\n"), start=1):
        line = line.strip()
        if line and line[0] != "%":
            yield number, line


def _header(lines: Iterator[tuple[int, str]]) -> tuple[list[_Attribute], dict[str, list]]:
    """Read the attributes, and the names that KEEL lists as "in" and "out"."""
    attributes: dict[str, _Attribute] = {}
    roles: dict[str, list] = {}
    for number, line in lines:
        if line.lower().startswith("@relation"):
            continue
        if re.fullmatch(r"@data\s*(%.*)?", line, re.IGNORECASE):
            if not attributes:
                raise ValueError("it declares no @attribute")
            return list(attributes.values()), roles
        try:
            if role := _ROLE.fullmatch(line):
                names = roles.setdefault(role[1].lower(), [])
                names += map(_unquote, _words(role[2]))
                if unknown := [name for name in names if name not in attributes]:
                    raise ValueError(f"lists {unknown[0]!r}, which is no @attribute")
                continue
            attribute = _attribute(line)
        except ValueError as error:
            raise ValueError(f"line {number} {error}") from None
        if attributes.setdefault(attribute.name, attribute) is not attribute:
            raise ValueError(f"line {number} declares a duplicate column, {attribute.name!r}")
    raise ValueError("it has no @data line" if attributes else "the file is empty")


def _attribute(line: str) -> _Attribute:
    match = _ATTRIBUTE.fullmatch(line)
    if not match:
        raise ValueError(f"should be @relation, @attribute or @data, but is {line[:40]!r}")
    name, kind = _unquote(match[1]), match[2]
    if braces := _BRACES.fullmatch(kind):
        tokens = _fields(braces[1]) if "," in re.sub(_QUOTED, "", braces[1]) else _words(braces[1])
        levels = [_unquote(token) for token in tokens if token.strip()]
        if len(set(levels)) < len(levels):
            raise ValueError(f"declares a level of {name!r} twice")
        return _Attribute(name, f"{{{braces[1]}}}", levels)
    if plain := _TYPE.match(kind):
        return _Attribute(name, re.sub("real|integer", "numeric", plain[1].lower()))
    raise ValueError(
        f"gives {name!r} the type {kind[:40]!r}; use numeric, string, date or {{levels}}"
    )


def _fields(line: str) -> list[str]:
    """Split at the commas outside quotes, up to any comment. Tokens keep quotes and spaces."""
    if "'" not in line and '"' not in line:
        return line.partition("%")[0].split(",")
    fields, start = [], 0
    while match := _FIELD.match(line, start):
        fields.append(match[0])
        start = match.end() + 1
        after = line[start - 1 : start]
        if after in ("", "%"):
            return fields
        if after != ",":
            break
    raise ValueError("has a quote that is not closed, or no comma after one")


def _words(line: str) -> list[str]:
    """Split as Weka does: at any run of commas and spaces outside quotes."""
    return [word for word in _WORD.findall(line) if word[0] != "%"]


def _dense_row(line: str, width: int) -> list[str]:
    row = _words(line) if width > 1 and "," not in line else _fields(line)
    if len(row) == width + 1 and not row[-1].strip():
        row.pop()
    elif len(row) != width and len(words := _words(line)) == width and words[-1][0] != "{":
        row = words
    if len(row) == width + 1 and row[-1].strip().startswith("{"):
        raise ValueError("has an instance weight, which is not supported")
    if len(row) != width:
        raise ValueError(f"has {len(row)} values, but {width} columns are declared")
    return row


def _sparse_row(line: str, zeros: list[str]) -> list[str]:
    braces = _BRACES.fullmatch(line)
    if not braces:
        raise ValueError("should end with its closing brace (instance weights are not supported)")
    row, pairs, start, seen = zeros.copy(), braces[1].strip(), 0, set()
    while start < len(pairs):
        match = _SPARSE_FIELD.match(pairs, start)
        if not match:
            raise ValueError(f"should have 'index value' pairs, but has {pairs[start:][:40]!r}")
        index = int(match[1])
        if index >= len(row) or index in seen:
            raise ValueError(f"has the index {index}; each of 0 to {len(row) - 1} may occur once")
        seen.add(index)
        row[index], start = match[2], match.end()
    return row


def _column(
    attribute: _Attribute, tokens: np.ndarray, numbers: list[int]
) -> np.ndarray | pd.Categorical:
    """Interpret each distinct token once, then spread the results over the rows."""
    codes, distinct = pd.factorize(tokens)
    numeric, levels = attribute.kind == "numeric", attribute.levels
    if numeric:
        try:
            return distinct.astype(float)[codes]  # Python's float(), which rounds correctly
        except ValueError:
            pass  # missing values, quotes or a fault: look at the tokens one by one
    # Only a bare question mark is missing: a quoted one is an ordinary level.
    missing = ("?", "") if "<null>" in (levels or ()) else ("?", "", "<null>")
    values = [None if token.strip() in missing else _unquote(token) for token in distinct]
    if levels is None:
        levels = sorted({value for value in values if value is not None})
    elif not {*values} <= {*levels, None}:  # "{a b, c}" may declare three
        words = list(dict.fromkeys(map(_unquote, _words(attribute.kind[1:-1]))))
        levels = words if {*values} <= {*words, None} else levels
    position = {level: code for code, level in enumerate(levels)}
    read = np.full(len(values), np.nan if numeric else -1)
    for i, value in enumerate(values):
        try:
            if value is not None:
                read[i] = float(value) if numeric else position[value]
        except (ValueError, KeyError):
            wanted = "a number" if numeric else "a declared level"
            raise ValueError(
                f"line {numbers[np.argmax(codes == i)]} has {value!r} "
                f"in column {attribute.name!r}, which is not {wanted}"
            ) from None
    if numeric:
        return read[codes]
    return pd.Categorical.from_codes(read[codes], dtype=_dtype(tuple(levels)), validate=False)


@lru_cache(maxsize=64)  # wide files repeat their levels, and a dtype is slow to build and to pickle
def _dtype(levels: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(levels))
