"""The ARFF parser, against a writer of the tests' own that varies all that may vary."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcore.datasets._arff import parse_arff

HEADER = (
    "@relation trees\n@attribute 'leaf size' numeric\n@attribute kind { oak, 'red pine', elm }\n"
)


def rows(table):
    return [tuple(None if pd.isna(v) else v for v in row) for row in table.itertuples(index=False)]


def test_quotes_spaces_missing_values_and_sparse_rows():
    table = parse_arff(HEADER + "@data\n1.5,oak\n?, 'red pine'\n{0 2}\n{}\n{1 elm, 0 ?}\n")
    assert list(table) == ["leaf size", "kind"]
    assert list(table["kind"].cat.categories) == ["oak", "red pine", "elm"]
    assert rows(table) == [(1.5, "oak"), (None, "red pine"), (2, "oak"), (0, "oak"), (None, "elm")]


def test_ranges_tabs_comments_strings_and_a_quoted_question_mark():
    table = parse_arff(
        "% é\r\n@RELATION t\r\n@ATTRIBUTE\ta\tINTEGER [1,10]\r\n@attribute b{'?',\"5%\"} % why\r\n"
        "@attribute c string\r\n@DATA\r\n% it's data\r\n1,'?',x % it's one\r\n"
        "2\t'5%'\t'y z'\r\n3,?,?"
    )
    assert rows(table) == [(1, "?", "x"), (2, "5%", "y z"), (3, None, None)]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("@data\n1,ash", "line 5 has 'ash' in column 'kind'"),
        ("@data\n1,oak\nbig,oak", "line 6 has 'big' in column 'leaf size'"),
        ("@data\n1,oak,3", "line 5 has 3 values"),
        ("@data\n1,'oak", "line 5 has a quote"),
        ("@data\n1,oak,{2}", "weight"),
        ("@data\n{0 1}, {2}", "weight"),
        ("@data\n{2 1}", "index 2"),
        ("@data\n{0 1, 0 2}", "index 0"),
        ("@data\n{oak}", "pairs"),
        ("@attribute kind real\n@data", "duplicate column, 'kind'"),
        ("@attribute a {x,x}\n@data", "twice"),
        ("@attribute bag relational\n@data", "relational"),
        ("", "no @data"),
    ],
)
def test_faults_are_named(rest, message):
    with pytest.raises(ValueError, match=message):
        parse_arff(HEADER + rest)


@given(st.from_regex(r"-?[0-9]{1,20}\.[0-9]{1,20}(e-?[0-9]{1,2})?", fullmatch=True), st.booleans())
def test_numbers_are_correctly_rounded(text, with_missing):
    table = parse_arff(f"{HEADER}@data\n{text},oak\n" + "?,oak" * with_missing)
    assert table.iloc[0, 0] == float(Fraction(text))


WORDS = st.text("ab1 ,'\"\\%?{}@é\t\n", max_size=6)


@st.composite
def files(draw):
    def write(value):
        if not isinstance(value, str):
            token = "?" if value is None else repr(value)
        elif value.isalnum() and draw(st.booleans()):
            token = value
        else:
            mark = draw(st.sampled_from("'\""))
            escaped = value.replace("\\", "\\\\").replace(mark, "\\" + mark).replace("\n", "\\n")
            token = mark + escaped + mark
        return token.center(len(token) + draw(st.sampled_from([0, 2])))

    names = draw(st.lists(WORDS, min_size=1, max_size=4, unique=True))
    levels = [draw(st.none() | st.lists(WORDS, min_size=1, max_size=4, unique=True)) for _ in names]
    numbers = st.just(0.0) | st.floats(allow_nan=False, allow_infinity=False)
    cells = [st.none() | (st.sampled_from(given) if given else numbers) for given in levels]
    table = draw(st.lists(st.tuples(*cells), min_size=1, max_size=5))
    lines = ["@relation r"]
    for name, declared in zip(names, levels, strict=True):
        kind = "{" + ",".join(map(write, declared)) + "}" if declared else "Real"
        lines.append(f"@attribute {write(name)} {kind}")
    lines.append("@data")
    for row in table:
        if draw(st.booleans()):
            line = ",".join(map(write, row))
        else:
            kept = [j for j, value in enumerate(row) if value != (levels[j] or [0])[0]]
            line = "{" + ",".join(f"{j} {write(row[j])}" for j in kept) + "}"
        lines.append(line + draw(st.sampled_from(["", "\n", " % it's, so"])))
    return draw(st.sampled_from(["\n", "\r\n"])).join(lines), names, levels, table


@given(files())
def test_what_is_written_is_read(file):
    text, names, levels, expected = file
    table = parse_arff(text)
    assert list(table) == names
    assert [None if t == np.float64 else list(t.categories) for t in table.dtypes] == levels
    assert rows(table) == expected


@given(files(), st.integers(0, 10_000), st.sampled_from(["", *"',{}%\n @"]))
def test_a_damaged_file_is_read_or_refused_in_one_line(file, position, character):
    text = file[0]
    position %= len(text)
    try:
        table = parse_arff(text[:position] + character + text[position + 1 :])
    except ValueError as error:
        assert "\n" not in str(error)
    else:
        assert set(map(str, table.dtypes)) <= {"float64", "category"}
