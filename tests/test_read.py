"""Users' files: the same table however it was saved, or a message that names the cause."""

import io
import random
import warnings

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from pandas.testing import assert_frame_equal

from nbcore import load_dataset, read_dataset
from nbcore.datasets import _columns, _table

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = (
    "zone,dose,pay,label\nNA,1.5,1200,None\nEU,,980,Sévère\nNA,-2.25,31000,None\n"
    "Côte,0.125,7,Mild\nEU,4,15,Mild\n"
)
TABLE = pd.DataFrame(
    {
        "zone": pd.Categorical(["NA", "EU", "NA", "Côte", "EU"]),
        "dose": [1.5, np.nan, -2.25, 0.125, 4],
        "pay": [1200.0, 980, 31000, 7, 15],
        "label": pd.Categorical(["None", "Sévère", "None", "Mild", "Mild"]),
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(tmp_path / name, **options)

    return read


def whole(dataset):
    return dataset.X.assign(**{dataset.y.name: dataset.y})


def workbook(**sheets):
    book, file = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("31000", "31.000"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "thousands spaces": EUROPEAN.replace("31000", "31\u202f000"),
    "percent, currency": CLEAN.replace("0.125", "12.5%")
    .replace("1.5", "150%")
    .replace("-2.25", "-225%")
    .replace(",4,", ",400%,")
    .replace("980", "$980"),
    "minus sign": CLEAN.replace("-", "−"),
    "brackets": CLEAN.replace("-2.25", "(2.25)"),
    "full width": CLEAN.replace("980", "９８０"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decomposed": CLEAN.replace("é", "e\u0301"),
    "title": "Trial, May 2024\n\n" + CLEAN,
    "titles with commas": "Trial, May, 2024, Paris\nBy A, B, C, D\n" + EUROPEAN,
    "padded titles": "Trial,,,\nSaved,3 May,by me,\n,,,\n" + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n", "\n\n , ,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing commas": CLEAN.replace("\n", ",\n").replace("label,", "label"),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "quoted": "".join('"' + line.replace(",", '" , "') + '"\n' for line in CLEAN.splitlines()),
    "question mark": CLEAN.replace(",,", ",?,"),
    "NA among numbers": CLEAN.replace(",,", ",NA,"),
    "header again": CLEAN + "zone,dose,pay,label\n",
    "footer": CLEAN + "Total,3.375,33202,\nSource: own data,,,\n",
    "bare footnotes": CLEAN + "Source: WHO, 2020\n* provisional\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_text_as_people_save_it(read, way):
    assert_frame_equal(whole(read(SAVED[way])), TABLE, check_exact=True)


def test_every_format_gives_the_same_table(read):
    cells = TABLE.astype(object).where(TABLE.notna(), None).values.tolist()
    sheet = [["Trial"], [], [None, *TABLE], *([None, *row] for row in cells)]
    arff = (
        "@relation t\n@attribute zone {Côte,EU,NA}\n@attribute dose real\n@attribute pay integer\n"
        "@attribute label string\n@data\n" + CLEAN.partition("\n")[2].replace(",,", ",?,")
    )
    plain = TABLE.astype({"zone": object, "dose": "float32", "pay": "Int64"})
    for name, content in {
        "t.XLSX": workbook(Notes=[["Read me"]], Data=sheet),
        "t.parquet": TABLE.to_parquet(),
        "plain.parquet": plain.to_parquet(),
        "t.arff": arff.encode("cp1252"),
    }.items():
        assert_frame_equal(whole(read(content, name)), TABLE, check_exact=True)


@pytest.mark.parametrize(
    "name", ["iris", "vote", "hepatitis", "ionosphere", "credit-rating-german"]
)
def test_real_tables_survive_a_european_spreadsheet(read, name):
    table = whole(load_dataset(name))
    found = whole(read(table.to_csv(sep=";", decimal=",", index=False)))
    assert_frame_equal(found.astype(object), table.astype(object), check_exact=True)


def test_the_summary_says_what_was_read(read):
    dataset = read("zone,dose,label\nNA,1.5,None\nEU,?,Mild\nNA,2.5,None\nEU,1,\n", target="label")
    assert dataset.summary().splitlines() == [
        "t: 4 rows, 2 features (1 numeric, 1 categorical), 1 missing value",
        "Numeric: dose (1 missing)",
        "Categorical: zone (2 levels)",
        "Classes in 'label': Mild (1), None (2); 1 row without a class",
        "Values are separated by commas.",
    ]


def test_overrides(read):
    text = "ward,size,y,note\n10,1,1.0,a\n9,big,0,b\n9,-99,1,c\n"
    dataset = read(text, drop="note", categorical=["ward"], numeric="size", missing=[-99])
    assert list(dataset.X["ward"].cat.categories) == ["9", "10"]
    assert dataset.X["size"].isna().tolist() == [False, True, True]
    assert dataset.y.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("x,y\n-999.0,a\n1.5,b\n", "-999"),
        ("x;y\n-999,0;a\n1,5;b\n", "-999"),
        ("x;y\n9,9;a\n1,5;b\n", 9.9),
    ],
)
def test_a_number_that_marks_missing_values_is_found_however_it_is_written(read, text, mark):
    np.testing.assert_array_equal(read(text, missing=mark).X["x"], [np.nan, 1.5])


def test_a_mark_with_a_zero_decimal_is_missing_among_codes_and_percentages(read):
    text = "code,share,y\n1,12%,a\n9.0,9.0,b\n9,3%,a\n"
    assert read(text, missing="9", categorical="code").X.count().tolist() == [1, 2]


def test_a_name_among_its_values_is_no_cause_for_a_warning_by_itself(read):
    assert len(read("age,smoker,y\n" + "30,smoker,a\n41,never,b\n" * 3).X) == 6


def test_an_infinity_can_mark_missing_values(read):
    table = pd.DataFrame({"x": [-np.inf, 1], "y": ["a", "b"]})
    assert read(table.to_parquet(), "t.parquet", missing="-inf").X["x"].count() == 1


def test_a_workbooks_numbers_keep_their_values_beside_typed_ones(read):
    book = workbook(A=[["x", "y"], [1.234, "a"], ["1,5", "b"], [2.125, "a"]])
    assert read(book, "t.xlsx").X["x"].tolist() == [1.234, 1.5, 2.125]


def test_a_first_row_that_may_be_data_draws_a_warning(read):
    text = "green,1,A\n" + "red,2,B\nblue,3,A\n" * 3
    with pytest.warns(UserWarning, match="'A' is also one of its values.*header_line="):
        read(text)
    assert [len(read(text, header_line=line).X) for line in (0, 1)] == [7, 6]


def test_overrides_of_declared_types(read):
    arff = "@relation t\n@attribute a {1,2,9}\n@attribute b real\n@attribute y real\n@data\n"
    options = {"numeric": "a", "categorical": ["b", "y"], "missing": "9"}
    dataset = read(arff + "1,1,0.5\n2,?,1\n9,9,1", "t.arff", **options)
    assert dataset.X["a"].sum() == 3
    assert dataset.X["b"].cat.codes.tolist() == [0, -1, -1]
    assert dataset.y.tolist() == ["0.5", "1", "1"]


def test_parquet_keeps_categories_that_are_numbers(read):
    table = pd.DataFrame({"ward": pd.Categorical([7, 3]), "y": ["a", "b"]})
    assert read(table.to_parquet(), "t.parquet").X["ward"].tolist() == ["7", "3"]


def test_damage_inside_a_binary_file_is_refused(read):
    book, parquet = workbook(A=[["x", "y"], [1, "a"], [2, "b"]]), TABLE.to_parquet()
    at = book.index(b"sheet1.xml") + len(b"sheet1.xml")
    with pytest.raises(ValueError, match="damaged"):
        read(book[:at] + bytes(8) + book[at + 8 :], "t.xlsx")
    with pytest.raises(ValueError, match="not readable"):
        read(parquet[:4] + bytes(8) + parquet[12:], "t.parquet")


def test_codes_with_leading_zeros_stay_codes(read):
    assert read("zip,y\n01234,a\n1234,b\n").X["zip"].tolist() == ["01234", "1234"]


def test_numbers_as_column_names(read):
    assert list(read("400,410,y\n1,2,0\n3,4,1\n").X) == ["400", "410"]


@pytest.mark.parametrize(
    ("text", "option", "value", "first"),
    [
        ("x;y\n1,250;a\n2,500;b\n", "decimal", ",", 1.25),
        ('x,y\n"1,250",a\n"2,500",b\n', "decimal", ".", 1250),
        ("x;y\n1.250;a\n2.500;b\n", "decimal", ",", 1250),
        ('w,q,y\n1.250,"2,1",a\n2.500,3,b\n', "decimal", ",", 1250),
        ("x,y\n12%,a\n15,b\n", "numeric", "x", 0.12),
        ("p,q;y\nu,v;a\nv,u;b\n", "delimiter", ";", "u,v"),
        ("x:y\n1:a\n2:b\n", "delimiter", ":", 1),
        ("1,a\n2,b\n3,a\n", "header_line", 0, 1),
        ("1,NA,a\n2,5,b\n3,6,a\n", "header_line", 0, 1),
        ("Trial,May\nx,y\n1,a\n2,b\n3,a\n4,b\n", "header_line", 2, 1),
        ("x,y\nж,a\nз,b\n".encode("utf-16-le"), "encoding", "utf-16-le", "ж"),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, text, option, value, first):
    with pytest.raises(ValueError, match=f"{option}="):
        read(text)
    assert read(text, **{option: value}).X.iloc[0, 0] == first


def test_sheets(read):
    book = workbook(A=[["x", "y"], [1, "a"], [2, "b"]], B=[["x", "y"], [1.234, "a"], [2, "b"]])
    with pytest.raises(ValueError, match=r"'A', 'B'.*sheet="):
        read(book, "t.xlsx")
    assert read(book, "t.xlsx", sheet="B", decimal=",").X["x"].tolist() == [1.234, 2]


def column(values, name="x"):
    return f"{name},y\n" + "".join(f"{value},{'ab'[i % 2]}\n" for i, value in enumerate(values))


@pytest.mark.parametrize(
    ("text", "message", "option"),
    [
        (column(range(12)), "'x' looks like an identifier", "numeric"),
        (column(f"P{i}" for i in range(12)), "'x' looks like an identifier", "categorical"),
        (column(range(7, 700, 61), "case_id"), "'case_id' looks like an identifier", "numeric"),
        (column([*range(0, 99, 9), *"abcdefgh"] * 2), r"many words, such as 'a'", "numeric"),
        (column(["", "?"]), "has no values", "numeric"),
    ],
)
def test_doubtful_columns_draw_a_warning_until_their_type_is_given(read, text, message, option):
    with pytest.warns(UserWarning, match=message):
        dataset = read(text)
    assert "Warning: " in dataset.summary()
    assert "Warning" not in read(text, **{option: dataset.X.columns[0]}).summary()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN, {"target": "Lable"}, "no target column 'Lable'; did you mean 'label'"),
        (CLEAN, {"drop": "qqq"}, "no column 'qqq'; it has 'zone', 'dose'"),
        (CLEAN, {"target": "label", "drop": "label"}, "cannot be dropped"),
        (CLEAN, {"target": "dose"}, "'dose' looks continuous"),
        (column(range(0, 900, 30)), {"target": "x"}, "'x' looks continuous"),
        (CLEAN, {"numeric": "zone"}, "'zone' .* has no number"),
        (CLEAN, {"decimal": ","}, r"'1.5' \(line 2\)"),
        (CLEAN, {"encoding": "ascii"}, "encoding="),
        ("x,y\n1,a\n2,a\n", {}, "'y' has only one class, 'a'"),
        ("", {}, "empty"),
        ("\n ,\n", {}, "empty"),
        ("x,y\n", {}, "no rows"),
        ("x,z,y\n1,2,a\n\n3,b\n4,5,b\n", {}, "ragged: line 4 has 2 values"),
        ("x;y\n1,5;a\n2,5\n3,5;b\n4,5\n5,5;a\n", {}, "ragged: line 3 has 1 value"),
        ("x,y\n1,a\n2,5,b\n3,b\n", {}, "ragged: line 3 has 3 values"),
        ("x,y\n1,5,a\n2,5,b\n3,5,a\n", {}, "ragged: line 2 has 3 values"),
        ("x,z,y\n1,a\n2,b\n3,a\n", {}, "ragged: line 2 has 2 values"),
        ('x,y\n1,a\n2,"b\n3,b\n', {}, "line 3 opens a quote"),
        (f"x,y\n{'z' * 200_000},a\n2,b\n", {}, "line 2 .* limit of 131,072 characters"),
        ("x,z,y\nRome,1,a\nOslo,2,b\nNew York\n", {}, "ragged: line 4 has 1 value"),
        ("x,x ,y\n1,2,a\n3,4,b\n", {}, "duplicate columns named 'x'"),
        ("x,y\n1,a\n-Inf,b\n", {}, r"'x' has an infinite value \(line 3\)"),
        ("x,y\n1,a\n1e999,b\n", {}, "infinite"),
        ("x,y\ninf,a\ninf,b\n", {}, "infinite"),
        ("x;y\n1.5;a\n2,5;b\n", {}, "mixes decimal marks"),
        ("x,y\n$1,a\n€2,b\n", {}, "mixes the units"),
        (CLEAN, {"name": "t.xlsx"}, "not an xlsx workbook"),
        (CLEAN, {"name": "t.parquet"}, "not readable as Parquet"),
        (CLEAN, {"name": "t.xls"}, "not supported"),
        (pd.DataFrame({"x": [[1], [2]]}).to_parquet(), {"name": "t.parquet"}, "'x' hold lists"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_refusals_are_one_line_that_names_the_file(read, content, options, message):
    with pytest.raises(ValueError, match=message) as refusal:
        read(content, **options)
    assert f"{options.get('name', 't.csv')}: " in str(refusal.value)
    assert "\n" not in str(refusal.value)


PLAIN = ["1", "20", "-3", "0", "1.250", "12.500", "0.125", "1.5", "1,250", "1,5", "1e3", "-999.0"]
ODD = ["007", "00.5", "NA", "?", "", "1e999", " 4", "5 ", "x1", "12%", "1.234,5", "5.", ".5", "2-"]


def test_the_short_cut_for_long_columns_changes_nothing(read, monkeypatch):
    def outcome(text, long, options):
        monkeypatch.setattr(_columns, "LONG", long)
        try:
            with warnings.catch_warnings(action="ignore"):
                dataset = read(text, header_line=1, **options)
        except ValueError:
            return None
        return dataset.X.to_csv(), list(dataset.X.dtypes), dataset.notes

    for rng in map(random.Random, range(60)):
        pools = [rng.sample(PLAIN, 2) + rng.sample(ODD, rng.randrange(2)) for _ in "uv"]
        rows = [[*map(rng.choice, pools), label] for label in "ababab"]
        text = "\n".join(map(rng.choice(";\t").join, [["u", "v", "y"], *rows]))
        options = rng.choice([{}, {}, {"missing": -999}, {"decimal": ","}, {"numeric": "u"}])
        assert outcome(text, 0, options) == outcome(text, 10, options), text


def test_a_long_file_is_judged_by_all_its_rows(read):
    body = "".join(f"{i % 7},{i % 5}.5,{i % 3},{'ab'[i % 2]}\n" for i in range(1500))
    dataset = read(f"code,x,n,y\n{body}007,NA,0.25,a\n")
    assert dataset.X.iloc[-1].fillna(-1).tolist() == [7, -1, 0.25]
    assert dataset.X["x"].sum() == 3750
    for last, fault in {"1,2,a": "line 1502 has 3", '1,2,3,"a\n1,2,3,b': "line 1502 opens"}.items():
        with pytest.raises(ValueError, match=fault):
            read(f"code,x,n,y\n{body}{last}\n")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS", "MAX_COLUMNS"])
def test_limits_hold_in_every_format(read, monkeypatch, limit):
    monkeypatch.setattr(_table, limit, 1)
    for name, content in {
        "t.csv": CLEAN,
        "t.parquet": TABLE.to_parquet(),
        "t.xlsx": workbook(A=[["x", "y"], [1, "a"], [2, "b"]]),
        "t.svm": "1 1:2\n0 2:3\n",
        "t.arff": "@relation t\n@attribute x real\n@attribute y {a,b}\n@data\n{}\n{1 b}",
    }.items():
        with pytest.raises(ValueError, match="the limit is 1"):
            read(content, name)
