"""Files from the field's other tools, written by those tools where Python has them."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from pandas.testing import assert_frame_equal
from sklearn.datasets import dump_svmlight_file

from nbcore import read_dataset
from nbcore.datasets import _table

pytestmark = pytest.mark.filterwarnings("error")

FRAME = pd.DataFrame(
    {
        "dose": [1.5, 2.1, np.nan, 2.5, 1.5, 3.5],
        "site": ["north", "south", "north", "far, east", "south", "south"],
        "label": list("aaabbb"),
    }
)
CSV = FRAME.to_csv(index=False).encode()


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        if isinstance(content, str):
            content = (content.replace(" / ", "\n").replace("→", "\t") + "\n").encode()
        (tmp_path / name).write_bytes(content)
        return read_dataset(tmp_path / name, **options)

    return read


def columns(dataset):
    table = pd.concat([dataset.X, dataset.y], axis=1).astype(object)
    return table.where(table.notna(), None).to_dict("list")


def saved(write, **options):
    write(file := io.BytesIO(), **options)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


FILTERED = FRAME.set_axis([0, 2, 5, 9, 11, 17])
SAME = {
    "filtered.csv": saved(FILTERED.to_csv),
    "filtered.xlsx": saved(FILTERED.to_excel),
    "twice.csv": saved(pd.read_csv(io.BytesIO(saved(FILTERED.to_csv))).to_csv),
    "named.parquet": pd.read_csv(io.BytesIO(saved(FILTERED.to_csv))).to_parquet(),
    "joined.csv": saved(FRAME.set_axis([0, 1, 2, 0, 1, 2]).to_csv),
    "words.csv": saved(FRAME.set_axis(list("uvwxyz")).to_csv),
    "short.tsv": saved(FILTERED.to_csv, sep="\t", index_label=False),
    "data.csv.gz": gzip.compress(CSV),
    "data.csv.bz2": bz2.compress(CSV),
    "data.csv.xz": lzma.compress(CSV),
    "data.zip": zipped({"d/": "", "d/a.csv": CSV, "__MACOSX/d/._a.csv": "x", "README.md": "x"}),
    "book.zip": zipped({"a.xlsx": saved(FRAME.to_excel, index=False)}),
    "data.dta": saved(FRAME.to_stata),
    "labelled.dta": saved(FRAME.astype({"label": "category", "dose": "float32"}).to_stata),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_as_the_plain_file(read, name):
    found, plain = read(SAME[name], name), read(CSV)
    assert_frame_equal(found.X.assign(y=found.y), plain.X.assign(y=plain.y), check_exact=True)
    assert found.name == name.partition(".")[0]


def test_row_names_are_noted_and_can_still_be_asked_for(read):
    assert "The column 'column 1' was left out, as row names." in read(SAME["filtered.csv"]).notes
    assert list(read(SAME["filtered.csv"], numeric="column 1").X) == ["column 1", "dose", "site"]
    assert list(read(SAME["twice.csv"], drop="Unnamed: 0").X) == ["dose", "site"]
    assert list(read(",x,y / 0.5,1,a / 1.5,2,b / 2.5,1,a").X) == ["column 1", "x"]


R_TABLE = '"dose" "label" / "1" 1.5 "a" / "2" 2.5 "b, c" / "3" 3.5 "b, c"'
DOSES = {"dose": [1.5, 2.5, 3.5], "label": ["a", "b, c", "b, c"]}
NUMBERED = {"V1": [1.5, 2.5, 3.5], "V2": [2, 13, 4], "V3": ["a", "b", "b"]}
KEEL = (
    "@relation t / @attribute Kind {a, b} / @attribute Len real[1.0, 3.0] / @attribute Id integer"
    " / @attribute Hue{red, blue} / @inputs Len, Hue / @outputs Kind / @data / a, 1.5, 1, red / "
    "b, <null>, 2, blue / b, 2.5, 3, <null>"
)
ARFF = "% by hand / @relation t / @attribute x real / @attribute y {a b} / @data / 1,a, / 2 b"
ORANGE = "kind→len→code→name / d→c→d→s / class→→→meta / a→1.5→1→x / b→2.5→2→y / b→3.5→2→z"
FILES = {
    "r.csv": (
        '"dose","site","label" / 1.5,"north","a" / 2.5,NA,"b" / NA,"south",NA / 1.5,"NA","a"',
        {
            "dose": [1.5, 2.5, None, 1.5],
            "site": ["north", None, "south", "NA"],
            "label": ["a", "b", None, "a"],
        },
    ),
    "bare-words.csv": (
        '"zone","label" / NA,a / EU,b',
        {"zone": ["NA", "EU"], "label": ["a", "b"]},
    ),
    "r.txt": (R_TABLE, DOSES),
    "r.tsv": (R_TABLE.replace('" ', '"→').replace("→/", " /").replace("5 ", "5→"), DOSES),
    "r-commas.csv": (R_TABLE.replace('" ', '",').replace(",/", " /").replace("5 ", "5,"), DOSES),
    "keel.dat": (
        KEEL,
        {"Len": [1.5, None, 2.5], "Hue": ["red", "blue", None], "Kind": ["a", "b", "b"]},
    ),
    "orange.tab": (
        ORANGE,
        {"len": [1.5, 2.5, 3.5], "code": ["1", "2", "2"], "kind": ["a", "b", "b"]},
    ),
    "spaced.tab": ("y→x /  / d→c /  / class→ / a→1 / b→2", {"x": [1, 2], "y": ["a", "b"]}),
    "no-roles.tab": ("x→y / continuous→a b / → / 1→a / 2→b", {"x": [1, 2], "y": ["a", "b"]}),
    "gaps.tab": (
        "y→x→hue / categorical→n→d / class / a→~→1 / b→2→. / b→nan→nan / a→4",
        {"x": [None, 2, None, 4], "hue": ["1", None, None, None], "y": list("abba")},
    ),
    "flags.tab": (
        "cD#kind→i#junk→D#code→x→mS#name / 1→5→1→1.5→u / 2→6→2→~→v",
        {"code": ["1", "2"], "x": [1.5, None], "kind": ["1", "2"]},
    ),
    "prices.tsv": (
        "price→y / 1.200,50→low / 8.400,50→high / 2.100,25→low",
        {"price": [1200.5, 8400.5, 2100.25], "y": ["low", "high", "low"]},
    ),
    "letters.csv": ("x,y / c,d / c,i / d,d", {"x": ["c", "c", "d"], "y": ["d", "i", "d"]}),
    "a1a": (
        "+1 1:0.5 3:2 / -1 2:1 / +1 1:1 2:1",
        {"1": [0.5, 0, 1], "2": [0, 1, 1], "3": [2, 0, 0], "label": [1, -1, 1]},
    ),
    "uci.data": ("1.5  2 a / 2.5 13 b / 3.5  4 b", NUMBERED),
    "commas.data": ("1.5,2,a / 2.5,13,b / 3.5,4,b", NUMBERED),
    "aligned.txt": ("  V1  V2 V3 /  1.5   2 a  /  2.5→13 b /  3.5   4 b", NUMBERED),
    "weka.csv": (
        r"age,irradiat,n,y / '40-49','no',3,'a' / '50, 59','\'yes\'',1,b",
        {"age": ["40-49", "50, 59"], "irradiat": ["no", "'yes'"], "n": [3, 1], "y": ["a", "b"]},
    ),
    "apostrophes.csv": ("x,y / '80s,a / '90s,b", {"x": ["'80s", "'90s"], "y": ["a", "b"]}),
    "data.arff.txt": (ARFF, {"x": [1, 2], "y": ["a", "b"]}),
    "mixed.arff": (ARFF.replace("{a b}", "{a b, c}"), {"x": [1, 2], "y": ["a", "b"]}),
}


@pytest.mark.parametrize("name", FILES)
def test_files_of_other_tools(read, name):
    text, expected = FILES[name]
    found = columns(read(text, name))
    assert (found, list(found)) == (expected, list(expected))


def test_the_users_word_comes_before_the_files(read):
    dataset = read(ORANGE, "t.tab", target="code", categorical="name")
    assert (list(dataset.X), dataset.y.name) == (["kind", "len", "name"], "code")


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_as_scikit_learn_writes_it(read, zero_based):
    X, y, file = np.array([[0, 0, 0], [1, 0, 2.5], [0, -3e-9, 0]]), [1, 2, 1], io.BytesIO()
    dump_svmlight_file(X, y, file, zero_based=zero_based, comment="a trial")
    dataset = read(file.getvalue(), "t.txt")
    assert (dataset.X.values.tolist(), dataset.y.tolist()) == (X.tolist(), y)


def test_a_doubled_tab_is_named_with_the_option_that_reads_it(read):
    text = "1.5→2→1 / 2.5→→3→2 / 3.5→4→2"
    with pytest.raises(ValueError, match=r"line 2 .* doubled tab.*delimiter=.*'whitespace'"):
        read(text)
    assert read(text, delimiter="whitespace").X["V2"].tolist() == [2, 3, 4]


def test_arff_dates_are_read_as_other_dates_are(read):
    text = "@relation t / @attribute x date / @attribute y {a,b} / @data / 2024-07-02,a / ?,b"
    assert read(text, "t.arff").X["x"][0] == pytest.approx(2024.5, abs=0.002)
    assert read(text, "t.arff", categorical="x").X["x"][0] == "2024-07-02"


def test_stata_codes_that_share_a_label(read):
    table, labels = pd.DataFrame({"x": [1, 2, 3, 4], "y": [1, 2, 3, 3]}), {1: "a", 2: "a", 3: "b"}
    data = saved(table.to_stata, write_index=False, value_labels={"y": labels})
    assert columns(read(data, "t.dta")) == {"x": [1, 2, 3, 4], "y": list("aabb")}


def test_merged_cells_fill_their_rows_but_titles_and_footnotes_do_not_spread(read):
    book = Workbook()
    rows = [["Trial"], ["site", "u", "v", "y"], ["north", 1, 2, "a"], [None, 3, None, "b"]]
    for row in [*rows, ["south", 5, 6, "b"], ["Source: our own data"]]:
        book.active.append(row)
    for area in ("A1:D1", "A3:A4", "B4:C4", "A6:D6"):
        book.active.merge_cells(area)
    assert columns(read(saved(book.save), "t.xlsx")) == {
        "site": ["north", "north", "south"],
        "u": [1, 3, 5],
        "v": [2, 3, 6],
        "y": ["a", "b", "b"],
    }


def test_a_workbook_with_an_empty_fill(read):
    book = zipfile.ZipFile(io.BytesIO(saved(FRAME.to_excel, index=False)))
    parts = {name: book.read(name) for name in book.namelist()}
    parts["xl/styles.xml"] = parts["xl/styles.xml"].replace(b"</fills>", b"<fill/></fills>")
    assert columns(read(zipped(parts), "t.xlsx")) == columns(read(CSV))


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("t.csv.gz", gzip.compress),
        ("t.csv.bz2", bz2.compress),
        ("t.csv.xz", lzma.compress),
        ("t.zip", lambda data: zipped({"t.csv": data})),
    ],
)
def test_packed_files_keep_the_limit_and_name_their_damage(read, monkeypatch, name, pack):
    for damaged in (pack(CSV)[:-30], CSV):
        with pytest.raises(ValueError, match="damaged"):
            read(damaged, name)
    monkeypatch.setattr(_table, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match=r"unpacks to .* the limit is 1,000"):
        read(pack(CSV * 100), name)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (zipped({"a.csv": CSV, "b.csv": CSV}), "t.zip", "several files .'a.csv', 'b.csv'"),
        (gzip.compress(CSV), "t.tar.gz", r"\.tar files are not supported"),
        (CSV, "t.dta", "not readable as Stata"),
        ("1 1:2 / 0 2:x", "t.svm", "not readable as LIBSVM"),
        ("1 1:2 / 0 2000000000:1", "t.svm", "the limit is 50,000"),
        (KEEL.replace("@outputs Kind", "@outputs Sort"), "t.dat", "line 7 lists 'Sort'"),
    ],
    ids=range(6),
)
def test_refusals(read, content, name, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)
