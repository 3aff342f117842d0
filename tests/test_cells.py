"""Cells as people type them, in a file, a DataFrame, and a second file read like the first."""

import csv
import datetime
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from pandas.testing import assert_frame_equal

from nbcore import read_dataset
from nbcore.datasets._prepare import prepare

pytestmark = pytest.mark.filterwarnings("error")

SIZES = np.random.default_rng(0).normal(60, 9, 400).round(1)
DAYS = pd.Timestamp("2023-12-20 14:30") + pd.to_timedelta(np.arange(60) * 7 % 45 * 9, "D")


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(tmp_path / name, **options)

    return read


def table(values, mark=",", **more):
    frame = pd.DataFrame({"x": list(values), **more})
    return frame.assign(y=np.resize(["a", "b"], len(frame))).to_csv(index=False, sep=mark)


def workbook(rows, **formats):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for letter, pattern in formats.items():
        for cell in book.active[letter]:
            cell.number_format = pattern
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("repeats", [1, 3])  # long columns are converted in bulk
@pytest.mark.parametrize("word", ["n.d.", "pending", "<0.5", "12a"])
def test_numbers_with_a_stray_word(read, word, repeats):
    data = read(table([*np.tile(SIZES, repeats), word]))
    np.testing.assert_array_equal(data.X["x"], [*np.tile(SIZES, repeats), np.nan])
    assert f"{word!r} was read as missing, in 1 row" in data.summary()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["05", *[12, 7] * 200], [5, 12]),
        (["unsure", *[1, 2, 3] * 10], [np.nan, 1]),
        (["61.2 kg", "70kg", "8 Kg", "9"], [61.2, 70]),
        (["61,2 °C", "-7 °C"], [61.2, -7]),
        (["1 year", "12 years"], [1, 12]),
        (["4.5 mmol/L", "6 mmol/L"], [4.5, 6]),
        (["USD 1,200.50", "USD 7"], [1200.5, 7]),
        (["1,20,000.5", "7"], [120000.5, 7]),
        (["120-", "34"], [-120, 34]),
        (["2,5", "3,1", "4"], [2.5, 3.1]),
    ],
)
def test_what_is_a_number(read, cells, values):
    np.testing.assert_array_equal(read(table(cells)).X["x"][:2], values)


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2+", "2-", "3"],
        ["1", "2-", "3"],
        ["1", "2", "1,3", "2,4", "3"],
        ["1", "1,2,4", "2,4"],
        ["2", "3", "4", "5more"],
        ["2", "4", "more"],
        ["1st", "2nd", "3rd"],
        ["2 days", "1 week"],
        ["10-19", "20-29"],
        ["Set-10", "Market-11"],
        ["1.2.10", "1.3.11"],
        ["02494", "10001", "94110"],
        ["1234567890123456789", "1234567890123456788"],
        ["AA", "Aa", "aa"],
        ["NA", "EU", "None"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("repeats", [3, 600])
def test_what_stays_a_category(read, cells, repeats):
    assert read(table(cells * repeats)).X["x"].tolist() == cells * repeats


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*(f"{size} kg" for size in SIZES), "135 lb"], "'x' mixes the units 'kg', 'lb'"),
        (["01/02/2024", "03/04/2024"], "'x', '01/02/2024' .* the day or the month first"),
        (["13/02/2024", "02/14/2024"], "'x' has the day first in '13/02/2024'"),
    ],
)
def test_what_cannot_be_told_is_refused(read, cells, message):
    with pytest.raises(ValueError, match=message):
        read(table(cells))


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d.%m.%y", "%d-%m-%Y"),
        *("%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%d%b%Y", "%Y-%m", "%B %Y"),
        *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.%f+02:00", "%m/%d/%Y %I:%M %p"),
        *("%b-%y", "%a %b %d %H:%M:%S %Y"),
    ],
)
def test_dates_are_ordered_in_time(read, spelling):
    texts = DAYS.strftime(spelling)
    meant = pd.to_datetime(texts, format=spelling.replace("+02:00", "%z"), utc=True)
    days = (read(table([*texts, "unknown"])).X["x"] - 1970) * 365.2425
    expected = (meant - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    np.testing.assert_allclose(days, [*expected, np.nan], rtol=0, atol=1e-6)


def test_one_column_of_dates_settles_another(read):
    X = read(table(["01/02/2024", "02/01/2024"], end=["13/02/2024", "1 März 2024"])).X
    assert X["x"][1] < X["x"][0] < X["end"][0] < X["end"][1]


STRAYS = ["ill", "well"] * 50 + ["Ill", "well.", "#N/A", "NaN", "NA", "NA"]


def test_stray_labels(read):
    text = pd.DataFrame({"x": SIZES[:106], "y": STRAYS}).to_csv(index=False)
    data = read(text)
    assert data.y.value_counts().to_dict() == {"ill": 51, "well": 51}
    assert "'Ill' as 'ill'" in data.summary() and "4 rows without a class" in data.summary()
    assert read(text, categorical="y").y.nunique() == 7
    assert read(text + "1,NA\n1,None\n" * 30).y.nunique() == 4


def test_a_frame_is_typed_as_its_file(read):
    frame = pd.DataFrame(
        {
            "level": [*SIZES[:105], "n.d."],
            "weight": [f"{size} kg" for size in SIZES[106:212]],
            "seen": np.resize(DAYS.strftime("%d/%m/%Y"), 106),
            "born": np.resize(DAYS, 106),
            "smoker": np.resize(["yes", "no", "Yes", "?"], 106),
            "y": STRAYS,
        }
    )
    before, (ours,) = frame.copy(), prepare(frame)
    (theirs,) = prepare(read(frame.to_csv(index=False)))
    assert [dtype.kind for dtype in ours.X.dtypes] == list("ffffO")
    assert_frame_equal(
        ours.X.assign(y=ours.y).astype(object), theirs.X.assign(y=theirs.y).astype(object)
    )
    assert_frame_equal(frame, before)
    assert "'n.d.' was read as missing" in ours.summary()


@pytest.mark.parametrize("last", ["Total,57,10", "TOTAL:,57,1", "Mean,3.5,0.5", "Total,57,all"])
def test_a_total_under_numbered_classes(read, last):
    data = read("site,x,y\n" + "north,1,0\nsouth,2,1\n" * 5 + last)
    assert data.y.tolist() == [0, 1] * 5 and "skipped as a footer" in data.summary()


@pytest.mark.parametrize(
    "below",
    [
        [["How old are you?", "Do you smoke,\nor did you?"], ['{"ImportId":"QID1"}'] * 2],
        [["How old are you?", "Do you smoke?"]],
        [["(years)", ""]],
    ],
)
def test_questions_or_units_below_the_names(read, below):
    rows = [["Q1", "Q2"], *below, *([20 + i % 9, "ab"[i % 2]] for i in range(60))]
    csv.writer(text := io.StringIO()).writerows(rows)
    for data in (read(text.getvalue()), read(workbook(rows), "t.xlsx")):
        assert (data.X["Q1"].tolist(), data.y.name) == ([20 + i % 9 for i in range(60)], "Q2")


@pytest.mark.parametrize("width", [2, 3, 5])
@pytest.mark.parametrize(
    "notes",
    [
        [["Trial"], ["Author", "Ann"], ["Do not share"]],
        [["Trial"], ["Year:", 2024], ["Site:", "Oslo"]],
        [["Exported", "by Ann"], ["Draft"], ["Rows", 20], []],
    ],
)
def test_notes_above_a_worksheets_table(read, notes, width):
    names = [*"uvwx"[: width - 1], "y"]
    rows = [[*[i % 7] * (width - 1), "ab"[i % 2]] for i in range(20)]
    data = read(workbook([*notes, names, *rows]), "t.xlsx")
    assert ([*data.X, data.y.name], len(data.X)) == (names, 20)


def test_a_worksheets_cells_are_read_as_shown(read):
    rows = [["zip", "site", "y"], [2494, "north_x000D_", "a"], [10001, "north", "b"]]
    X = read(workbook(rows, A="00000"), "t.xlsx").X
    assert X.values.tolist() == [["02494", "north"], ["10001", "north"]]


@pytest.mark.parametrize("result", [b"<v />", b"<v>0</v>"])  # as openpyxl and XlsxWriter leave it
def test_formulas_that_were_never_calculated(read, result):
    rows = [["u", "ratio", "y"], [1, "=A2/2", "a"], [2, "=A3/2", "b"]]
    book, file = zipfile.ZipFile(io.BytesIO(workbook(rows))), io.BytesIO()
    with zipfile.ZipFile(file, "w") as copy:
        for name in book.namelist():
            copy.writestr(name, book.read(name).replace(b"<v />", result))
    with pytest.raises(ValueError, match=r"'ratio' .* never calculated, as in row 2; open .* save"):
        read(file.getvalue(), "t.xlsx")
    assert list(read(file.getvalue(), "t.xlsx", drop="ratio").X) == ["u"]


def test_long_numbers_as_groups_keep_every_digit(read):
    frame = pd.DataFrame({"who": 2**62 + np.arange(4) // 2, "x": 1.5, "y": list("abab")})
    groups = read(frame.to_parquet(), "t.parquet", groups="who").groups
    assert groups.tolist() == list(map(str, frame["who"]))


@pytest.mark.parametrize(
    ("words", "page"),
    [
        (["болен", "здоров"], "cp1251"),
        (["健康", "生病"], "gbk"),
        (["υγιής", "άρρωστος"], "cp1253"),
        (["groß", "Zürich"], "cp1252"),
    ],
)
def test_code_pages(read, words, page):
    data = read(table(words * 9).encode(page))
    assert data.X["x"].tolist() == words * 9 and words[0] in data.summary()


def test_a_doubtful_code_page_is_named_and_the_right_one_remembered(read):
    text = table(["Łódź", "Kraków"] * 9)
    with pytest.warns(UserWarning, match="garbled, set encoding="):
        read(table(["건강", "질병"] * 9).encode("cp949"))
    training = read(text.encode("cp1250"), encoding="cp1250")
    for page in ("cp1250", "utf-8"):
        assert read(text.encode(page), like=training).X["x"][0] == "Łódź"


@pytest.mark.parametrize(
    ("old", "options", "new", "expected"),
    [
        (table(["1.050", "4.200", "950,50"], ";"), {}, "x\n4.200\n", [4200]),
        (table(["1.050", "4.200", "950,50"], "\t"), {}, "x\n4.200\n1050.5\n", [4.2, 1050.5]),
        (table(["1,250", "2,500"], ";"), {"decimal": ","}, "x\n2.038\n0.5\n", [2.038, 0.5]),
        (table(["1,250", "2,500"], ";"), {"decimal": ","}, "x\n2.038\n", [2.038]),
        (table(["1,250", "2,500"], ";"), {"decimal": ","}, "x\n2,038\n", [2.038]),
        (table(["12%", "45%", "80%"]), {}, "x\n45\n", [0.45]),
        (table(["12%", "45%", "80%"]), {}, "x\n0.45\n", [0.45]),
        (table([12, 45, 80]), {}, "x\n45%\n", [45]),
        (table([0.12, 0.45]), {}, "x\n45%\n", [0.45]),
        (table(["61 kg", "70 kg"]), {}, "x\n65\n", [65]),
        (table([5, -999, 7]), {"missing": -999}, "x\n-999\n6\n", [np.nan, 6]),
        (table([*SIZES, "pending"]), {}, "x\npending\n", [np.nan]),
        (table([5, 7]), {}, "name,X\nAnn,5\nBob Lee,\n", [5, np.nan]),
        (table([5, 7], ":"), {"delimiter": ":"}, "name:x\nAnn:5\n", [5]),
        (table(["13/01/1970", "14/01/1970"]), {}, "x\n02/01/1970\n", [1970 + 1 / 365.2425]),
    ],
    ids=range(15),
)
@pytest.mark.filterwarnings("ignore:.*values are near 527")
def test_a_second_file_is_read_as_the_first_was(read, old, options, new, expected):
    training = read(old, **options)
    for given in ({}, options):
        np.testing.assert_allclose(read(new, like=training, **given).X["x"], expected)


@pytest.mark.parametrize("factor", [1000, 2.2, 0.4, 0.01])
def test_a_column_on_another_scale_is_named(read, factor):
    training, new = read(table(SIZES[:300])), table(SIZES[300:] * factor)
    read(table(SIZES[300:]), like=training)
    if far := factor in (1000, 0.01):
        with pytest.raises(ValueError, match=r"'x' seems to be on another scale.*numeric="):
            read(new, like=training)
    with pytest.warns(UserWarning, match="'x' seems to be on another scale"):
        read(new, like=training.X, numeric=["x"] * far)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (["61 kg", "70 kg"], "135 lb", "'x' is in 'lb', but the training data are in 'kg'"),
        (["0.2%", "70%"], "0.5", "'x' .* percentages or fractions"),
        ([datetime.date(2024, 5, 1)] * 2, "45413", "'x' has no dates"),
    ],
)
def test_a_second_file_that_cannot_be_read_alike(read, old, new, message):
    with pytest.raises(ValueError, match=message):
        read(f"x\n{new}\n", like=read(table(old)))


def test_every_new_row_that_is_left_out_is_counted(read):
    new = read("name,x,y\nAnn,5,NA\n,,\nname,x,y\nBob,6,\nTotal,11,\n", like=read(table([5, 7])))
    assert len(new.X) == 2
    for told in ("1 empty row", "1 repeat of the header", "'Total', was", "'NA' for no class"):
        assert told in new.summary()


@pytest.mark.parametrize(
    ("spell", "starts"),
    [
        (lambda d: f"{d.year} Q{d.quarter}", "Q"),
        (lambda d: f"Q{d.quarter}/{d.year}", "Q"),
        (lambda d: d.to_period("Q"), "Q"),
        (lambda d: d.strftime("%G-W%V"), "W"),
        (lambda d: f"{d.year}年{d.month}月", "M"),
        (lambda d: f"{d.day} de {d.month_name().lower()} de {d.year}", "D"),
    ],
)
def test_a_period_is_its_first_day_in_a_file_and_a_frame(read, spell, starts):
    frame = pd.DataFrame({"x": list(map(spell, DAYS)), "y": ["a", "b"] * 30})
    first_days = read(table(DAYS.to_period(starts).start_time)).X
    assert_frame_equal(read(table(frame["x"])).X, first_days)
    assert_frame_equal(prepare(frame)[0].X, first_days)


@pytest.mark.parametrize("unit", ["sq ft", "years old", "km per hour"])
def test_a_unit_of_several_words_is_told_once(unit):
    (data,) = prepare(pd.DataFrame({"x": [f"{x} {unit}" for x in SIZES], "y": ["a", "b"] * 200}))
    assert data.X["x"].tolist() == SIZES.tolist()
    assert sum("as numbers" in note for note in data.notes) == 1


@pytest.mark.parametrize("in_index", [False, True])
def test_a_frame_loses_its_row_of_totals(in_index):
    frame = pd.DataFrame({"shop": ["north", "south"] * 10, "x": SIZES[:20], "y": [0, 0, 1, 1] * 5})
    summed = frame.copy()
    summed.loc["Total" if in_index else 20] = [None if in_index else "Total", 1200.0, 10]
    (data,) = prepare(summed, groups=np.arange(21), as_written=True)
    assert_frame_equal(data.X, prepare(frame)[0].X, check_index_type=False)
    assert data.y.tolist() == frame["y"].tolist() and len(data.groups) == len(data.written) == 20
    assert "Row 21, 'Total', was skipped as a footer." in data.notes


@pytest.mark.parametrize("last", ["Note: it came late", "Average"])
def test_the_last_new_message_is_no_footer(read, last):
    training = read(table(["it was fine", "it came late"]), text="x")
    assert read(f"x,y\nall is well,\n{last},\n", like=training).X["x"].iloc[-1] == last


def test_a_frames_durations_are_seconds():
    frame = pd.DataFrame({"stay": pd.to_timedelta(["2h", None, "1D", "90s"]), "y": [*"abab"]})
    np.testing.assert_array_equal(prepare(frame)[0].X["stay"], [7200, np.nan, 86400, 90])
    assert frame["stay"].dtype.kind == "m"
