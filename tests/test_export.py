"""A user's rows, written out again with every digit and type."""

import datetime
import io

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from nbcore.datasets._export import spreadsheet
from nbcore.datasets._read import read_file

pytestmark = pytest.mark.filterwarnings("error")

DAY, LONG = datetime.datetime(2024, 5, 17), 1234567890123456789
FRAME = pd.DataFrame(
    {
        "mean": [135.14285714285714, 102.0, np.nan],
        "day": [DAY, DAY.replace(hour=9), None],
        "code": ["007", "12", "12"],
        "key": pd.array([LONG, LONG + 1, None], "Int64"),
        "y": [0, 1, 1],
    }
)
CELLS = [
    (135.14285714285714, DAY, "007", str(LONG), 0),
    (102, DAY.replace(hour=9), "12", str(LONG + 1), 1),
    (None, None, "12", None, 1),
]


def cells(frame):
    return list(load_workbook(io.BytesIO(spreadsheet(frame, ".xlsx"))).active.values)[1:]


@pytest.mark.parametrize("name", ["t.csv", "european.csv", "t.parquet", "t.xlsx"])
def test_numbers_dates_and_codes_keep_their_types(tmp_path, name):
    ways = {
        "t.csv": FRAME.to_csv(index=False).encode(),
        "european.csv": FRAME.to_csv(index=False, sep=";", decimal=",").encode(),
        "t.parquet": FRAME.to_parquet(),
        "t.xlsx": spreadsheet(FRAME, ".xlsx"),
    }
    (tmp_path / name).write_bytes(ways[name])
    written = read_file(tmp_path / name)[1].as_written()
    assert cells(written) == cells(FRAME) == CELLS
    assert str(LONG + 1).encode() in spreadsheet(written)


def test_what_a_worksheet_has_no_type_for_is_text():
    odd = [np.inf, pd.Timestamp(DAY, tz="UTC"), datetime.date(1850, 1, 2), pd.Interval(0, 1)]
    assert cells(pd.DataFrame({"x": odd})) == [(str(value),) for value in odd]


def test_any_text_comes_back_or_is_refused():
    texts = ["a\uffffb", "tile_x0041_y", "bell\x07", "two\r\nlines", "z" * 32_767]
    assert [unescape(text) for (text,) in cells(pd.DataFrame({"x": texts}))] == texts
    with pytest.raises(ValueError, match=r"'x' has a text of 40,000 characters.*\.csv"):
        cells(pd.DataFrame({"x": ["z" * 40_000]}))


def test_a_code_that_its_format_pads_is_written_as_text(tmp_path):
    book = load_workbook(
        io.BytesIO(spreadsheet(pd.DataFrame({"x": [7, 12], "y": [0, 1]}), ".xlsx"))
    )
    for cell in book.active["A"]:
        cell.number_format = "00"
    book.save(tmp_path / "t.xlsx")
    assert cells(read_file(tmp_path / "t.xlsx")[1].as_written()) == [("07", 0), ("12", 1)]
