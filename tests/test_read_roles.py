"""Groups, noisy labels, files read like another, and a user's rows written out again."""

import csv
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from pandas.testing import assert_frame_equal
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from nbcore import Dataset, compare, load_dataset, read_dataset
from nbcore.datasets._export import beside, spreadsheet
from nbcore.datasets._formats import read_grid
from nbcore.datasets._prepare import as_datasets, prepare

pytestmark = pytest.mark.filterwarnings("error")

VISITS = "x,truth,nurse,patient\n1,ill,Ill,007\n2,ill,well,007\n3,well,,7\n4,well, well,7\n"


@pytest.fixture
def file(tmp_path):
    def file(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return file


def test_groups_and_noisy_labels_leave_the_features(file):
    dataset = read_dataset(file(VISITS), groups="patient", noisy_target="nurse")
    assert (list(dataset.X), dataset.y.name) == (["x"], "truth")
    assert dataset.groups.tolist() == ["007", "007", "7", "7"]
    assert dataset.noisy_y.dtype == dataset.y.dtype
    assert dataset.noisy_y.cat.codes.tolist() == [0, 1, -1, 1]
    assert dataset.summary().splitlines()[3:5] == [
        "Groups in 'patient': 2, of 2 to 2 rows",
        "Noisy labels in 'nurse': 1 of 3 (33.3%) differ from the class; 1 row without one",
    ]


def test_noisy_labels_are_matched_as_numbers_where_the_classes_are(file):
    dataset = read_dataset(file("x,n,y\n1,1.0,1\n2,NA,0\n3,0.0,1\n"), noisy_target="n")
    assert dataset.noisy_y.dtype == dataset.y.dtype
    assert dataset.noisy_y.dropna().tolist() == [1, 0]


def test_noisy_labels_that_are_no_class(file):
    path = file("x,n,y\n1,a,a\n2,b,b\n3,c,b\n")
    with pytest.warns(UserWarning, match="'n' has 'c', which 'y' does not have"):
        dataset = read_dataset(path, noisy_target="n")
    assert list(dataset.y.cat.categories) == list(dataset.noisy_y.cat.categories) == list("abc")
    with pytest.raises(ValueError, match=r"'x' has '1', '2', '3', .* \(line 2\)"):
        read_dataset(path, noisy_target="x")
    with pytest.raises(ValueError, match="must be different columns"):
        read_dataset(path, target="y", groups="y")


ROW = np.arange(60)
DROPPED = {
    "patient": (ROW // 3, True),
    "SubjectID": (ROW // 10, True),
    "Kennung": ([f"K{i:03}" for i in ROW // 2], True),
    "name": ([chr(65 + i) * 3 for i in ROW // 3], True),
    "case_id": (ROW, False),
    "age": (20 + ROW // 3, False),
    "patient_age": (20 + ROW // 3, False),
    "town": ([chr(65 + i) * 3 for i in ROW % 11], False),
    "quarter": ([f"Q{i}" for i in ROW % 4], False),
    "day": ([f"2024-05-{i + 1:02}" for i in ROW // 3], False),
}


@pytest.mark.parametrize("name", DROPPED)
def test_dropping_a_repeated_identifier_draws_a_warning(file, name):
    values, suspect = DROPPED[name]
    path = file(pd.DataFrame({name: values, "x": ROW % 7, "y": ROW // 3 % 2}).to_csv(index=False))
    if suspect:
        with pytest.warns(UserWarning, match=r"repeated identifier.*groups= \(--groups\)"):
            assert read_dataset(path, drop=name).notes[-1].startswith("Warning: ")
    assert (
        "Warning" not in read_dataset(path, drop=name, groups=name if suspect else None).summary()
    )


def test_every_way_to_pass_data(file):
    iris, frame = load_dataset("iris"), pd.read_csv(file(VISITS))
    X, y = iris.X.to_numpy(), list(iris.y)
    found = as_datasets([iris, (X, y), frame, file(VISITS)], "truth")
    assert [dataset.name for dataset in found] == ["iris", "data 2", "data 3", "t"]
    assert found[0].X is iris.X and found[1].X is X and found[1].y is y
    assert [dataset.name for dataset in as_datasets({0: iris, "b": (X, y)})] == [0, "b"]
    for dataset in as_datasets([frame, file(VISITS)], groups="patient", noisy_target="nurse"):
        names = dataset.y.name, dataset.groups.name, dataset.noisy_y.name
        assert (list(dataset.X), names) == (["x"], ("truth", "patient", "nurse"))
    with pytest.raises(ValueError, match=r"Dataset\(name, X, y, groups="):
        as_datasets((X, y), groups="patient")


def test_checking_moves_no_level_or_class():
    X = pd.DataFrame({"c": pd.Categorical(list("bab"), list("zba")), "m": [1, "x", None]})
    y = pd.Categorical(["no", "yes", None], ["yes", "maybe", "no"])
    with pytest.warns(UserWarning, match="label 'nope', which y lacks"):
        data = Dataset("d", X, y, groups=[[1], [1], [2]], noisy_y=["nope", "yes", "no"]).checked()
    assert data.X["c"].dtype == X["c"].dtype and data.X["m"].dropna().tolist() == ["1", "x"]
    assert list(data.y.cat.categories) == ["yes", "maybe", "no", "nope"]
    assert (data.y.cat.codes.tolist(), data.noisy_y.cat.codes.tolist()) == ([2, 0, -1], [3, 0, 2])
    assert data.groups.tolist() == [1, 1, 2] and data.checked().y.equals(data.y)


SAMPLES = pd.DataFrame(
    {
        "sample": [f"S{i}" for i in ROW],
        "number": ROW,
        "ward": np.resize(["west", "east"], 60),
        "said": np.resize(["Ill", "well", "well"], 60),
        "y": np.resize(["well", "ill"], 60),
    }
)


def test_a_file_a_frame_and_a_dataset_are_prepared_alike(file):
    X = SAMPLES.iloc[:, :3].astype({"ward": pd.CategoricalDtype(["west", "north", "east"])})
    y = SAMPLES["y"].astype(pd.CategoricalDtype(["well", "dead", "ill"]))
    forms = [file(SAMPLES.to_csv(index=False)), SAMPLES, Dataset("d", X, y, noisy_y=SAMPLES.said)]
    once = prepare(forms, noisy_target="said", keep="number")
    for data in [*once, *prepare(once)]:
        assert data.X.values.tolist() == SAMPLES[["number", "ward"]].values.tolist()
        assert list(data.y.cat.categories) == ["ill", "well"]
        assert data.given.tolist() == SAMPLES["said"].str.lower().tolist()
        about = [(note.kind, note.columns) for note in data.notes if "sample" in note.columns]
        assert about == [("left out", ("sample",))]
    assert list(once[2].X["ward"].cat.categories) == ["east", "west"]


def test_a_column_stays_for_whoever_asks_for_it(file):
    texts = pd.DataFrame({"text": [f"{'good' if i % 2 else 'poor'} no{i}" for i in ROW]})
    frame = texts.assign(x=ROW % 7, y=ROW % 2)
    named = read_dataset(file(frame.to_csv(index=False)), categorical="text")
    assert "text" in prepare(named)[0].X and "text" in prepare(frame, encode=False)[0].X
    words = make_pipeline(make_column_transformer((CountVectorizer(), "text")), MultinomialNB())
    assert compare(frame, words, methods=[], noise=0, folds=2, repeats=1).means().iloc[0, 0] == 1


def test_notes_are_sentences_that_keep_their_kind(file):
    notes = read_dataset(file(VISITS), target="truth", drop="nurse").notes
    assert notes == ("Values are separated by commas.", "The column 'nurse' was left out.")
    again = pickle.loads(pickle.dumps(notes))
    assert again == notes and (again[1].kind, again[1].columns) == ("left out", ("nurse",))


def test_a_small_file_as_a_grid(file):
    text = ";é;b\r\n\r\né;0,9; 0,1\r\nb;0;1\r\n".encode("cp1252")
    assert read_grid(file(text)) == [["", "é", "b"], ["é", "0,9", "0,1"], ["b", "0", "1"]]


@pytest.fixture
def training(file):
    return read_dataset(file("ward,flag,dose,y\n01,TRUE,1.5,a\n02,FALSE,2,b\n01,TRUE,3,a\n"))


def test_new_rows_get_the_training_types(file, training):
    new = read_dataset(file("note,dose,flag,ward\nhello,007,True,1\n", "new.csv"), like=training)
    assert_frame_equal(new.X, training.X[:1].assign(dose=7.0))
    assert new.y.isna().all() and new.y.dtype == training.y.dtype
    again = read_dataset(file("y,ward,flag,dose\nb,02,FALSE,\n", "new.csv"), like=training)
    assert again.y.tolist() == ["b"] and again.X["dose"].dtype == float


def test_what_the_training_rows_lack_is_named(file, training):
    with pytest.warns(UserWarning) as caught:
        new = read_dataset(file("ward,flag,dose\n03,TRUE,low\n01,,2\n"), like=training.X)
    assert new.X["ward"].tolist() == ["03", "01"]
    assert "'low' was read as missing, in 1 row from line 2" in str(caught[0].message)
    assert "1 of 2 rows, column 'ward' has values" in str(caught[1].message)
    with pytest.raises(ValueError, match="no column 'dose'; did you mean 'dosis'"):
        read_dataset(file("ward,flag,dosis\n01,TRUE,1\n"), like=training)
    with pytest.raises(ValueError, match="lacks the columns 'ward', 'flag'"):
        read_dataset(file("x,dose\n1,1\n"), like=training)


@pytest.mark.parametrize(
    ("old", "new", "options", "expected"),
    [
        (
            "x,y\nNew York,a\nSan Jose,b\n",
            "x\nSan Jose\nNew York\n",
            {},
            [["San Jose"], ["New York"]],
        ),
        ("x;y\n1,5;a\n2;b\n", "x\n2,5\n", {}, [[2.5]]),
        ("400,410,y\n1,2,0\n3,4,1\n", "410,400\n5,6\n7,8\n", {}, [[6, 5], [8, 7]]),
        ("a,1,2\nb,3,4\n", "5,6\n", {"header_line": 0, "target": "V1"}, [[5, 6]]),
        ("1.5 2 a\n2.5 1 b\n3 1 a\n", "4 5\n", {}, [[4, 5]]),
        ("1 1:2\n0 3:1\n", "0 2:5\n", {}, [[0, 5, 0]]),
        (
            "q,x,y\nAverage,1,a\nGood,2,b\n",
            "q,x\nGood,1\nAverage,2\n",
            {},
            [["Good", 1], ["Average", 2]],
        ),
    ],
)
def test_files_that_only_the_training_file_explains(file, old, new, options, expected):
    like = read_dataset(file(old), **options)
    assert read_dataset(file(new, "new.csv"), like=like, **options).X.values.tolist() == expected


def test_rows_come_as_written_with_their_lines(file):
    text = 'Trial\n\nid,share,note,y\n007,12%,"two\nlines",a\n\n8,3.50%,,b,\n9,?,x,\nTotal,,,\n'
    (dataset,) = prepare(file(text), drop=["id", "note"], as_written=True)
    rows = dataset.written
    assert (rows.index.name, list(rows.index), len(dataset.X)) == ("line", [4, 7, 8], 3)
    assert rows.values.tolist() == [
        ["007", "12%", "two\nlines", "a"],
        ["8", "3.50%", "", "b"],
        ["9", "?", "x", ""],
    ]
    arff = "@relation t\n@attribute x real\n@attribute y {'a b',c}\n@data\n1.50,'a b'\n%\n?,c\n"
    rows = prepare(file(arff, "t.arff"), as_written=True)[0].written
    assert (list(rows.index), rows.values.tolist()) == ([5, 7], [["1.50", "a b"], ["?", "c"]])
    table = pd.DataFrame({"id": [2**60 + 1, 5], "y": ["a", "b"]})
    rows = prepare(file(table.to_parquet(), "t.parquet"), as_written=True)[0].written
    assert (rows.index.name, rows.at[1, "id"]) == ("row", str(2**60 + 1))


def test_text_stays_text_in_a_spreadsheet():
    texts = ["=1+1", "-2+3", " @A1", "+cmd", "-2.5", "-12%", "007", "é,\n", "1-2", "12"]
    frame = beside(pd.DataFrame({"=x": texts}, index=range(5, 15)), pd.DataFrame({"=x": ROW[:10]}))
    data = spreadsheet(frame)
    header, *rows = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    assert data.startswith(b"\xef\xbb\xbf") and header == ["'=x", "'=x_2"]
    assert [row[0] for row in rows] == [f"'{text}" for text in texts[:4]] + texts[4:]
    cells = next(load_workbook(io.BytesIO(spreadsheet(frame, ".xlsx"))).active.columns)
    assert [cell.value for cell in cells] == ["=x", *texts]
    assert "f" not in {cell.data_type for cell in cells}


def test_a_summary_of_arrays():
    dataset = Dataset("d", np.ones((3, 1)), [0, 1, 1], groups=[1, 1, None], noisy_y=[0, 0, 1])
    assert "Groups: 1, of 2 to 2 rows; 1 row without a group" in dataset.summary()
    assert "Noisy labels: 1 of 3" in dataset.summary()
