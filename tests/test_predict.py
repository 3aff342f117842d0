"""``nbcore predict``, against the same steps done by hand."""

import io
import re
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, recall_score

from nbcore import LaplaceNB, NaiveCredalClassifier, RobustStack, UtilitySets, load_dataset
from nbcore.cli import main
from nbcore.sets import best_sets

IRIS = load_dataset("iris")
X = IRIS.X.assign(ward=pd.Categorical(np.resize(["01", "02", "03"], 150)))
Y = IRIS.y.astype(str)
OLD, NEW = np.arange(150) % 5 > 0, np.arange(150) % 5 == 0
BAYES = ["--classifier", "nbcore:LaplaceNB"]


@pytest.fixture
def predict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(kind=Y)[OLD].to_csv("train.csv", index=False, sep=";", decimal=",")
    shuffled = X[NEW].iloc[:, ::-1].assign(ward=X["ward"].astype(int), code="007", predicted="=A1")
    shuffled.to_csv("new.csv", index=False)

    def predict(*flags):
        assert main(["predict", "train.csv", "new.csv", *flags]) == 0
        return pd.read_csv("out/predictions.csv", dtype={"code": str})

    return predict


def test_the_default_is_the_stack_and_the_users_columns_stay(predict, capsys):
    table = predict("--sets")
    assert list(table)[:8] == [*X.columns[::-1], "code", "predicted", "predicted_2"]
    assert (table["code"] == "007").all() and (table["predicted"] == "'=A1").all()
    model = RobustStack(random_state=0).fit(X[OLD], Y[OLD])
    recorded = model.predict_proba(X[NEW]) @ model.transition_
    assert table["predicted_2"].tolist() == model.classes_[recorded.argmax(axis=1)].tolist()
    found = table[[f"proba_{label}" for label in model.classes_]]
    np.testing.assert_allclose(found, recorded, atol=1e-9)
    assert table["set_size"].tolist() == best_sets(recorded, "u65").sum(axis=1).tolist()
    assert re.search(
        r"120 training rows.*accuracy 0\.9.*\n.*gets 0\.333\.", capsys.readouterr().out
    )


def test_held_out_rows_show_that_chance_labels_cannot_be_learnt(predict, capsys):
    rng = np.random.default_rng(0)
    copied = pd.DataFrame(rng.normal(size=(80, 3))).add_prefix("x").assign(y=["a", "b"] * 40)
    for name in ("train.csv", "new.csv"):
        pd.concat([copied] * 3).iloc[:, : 3 + (name == "train.csv")].to_csv(name, index=False)
    for flags in ([], ["--classifier", "sklearn.tree:DecisionTreeClassifier"]):
        predict(*flags)
        assert float(re.search(r"accuracy (\d\.\d+)", capsys.readouterr().out)[1]) < 0.65


def test_the_scores_are_scikit_learns_and_every_row_is_accounted_for(predict, capsys):
    X.assign(kind=Y.mask(np.arange(150) > 140))[OLD].to_csv("train.csv", index=False)
    X.assign(kind=Y.mask(Y.index == 0).mask(Y.index == 5, "rose"))[NEW].to_csv(
        "new.csv", index=False
    )
    predicted, true = predict(*BAYES)["predicted"][2:], Y[NEW][2:]
    said = capsys.readouterr().out
    assert f"28 rows with a class in 'kind': accuracy {accuracy_score(true, predicted):.3f}" in said
    assert f"guessing Iris-setosa, the commonest class in training, gets {8 / 28:.3f}" in said
    for label, recall in zip(Y.unique(), recall_score(true, predicted, average=None), strict=True):
        assert f"{label}: {recall:.3f} (" in said
    assert "from 112 rows, leaving out 8 rows" in said and "1 row without a class" in said
    assert re.search("1 row with a class that the training file lacks.*'rose'", said)


@pytest.mark.parametrize("codes", [["NA"], [""], ["a", "b", "c"], [0, 1, 2]])
def test_other_codes_give_no_accuracy_on_the_new_file(predict, capsys, codes):
    X.assign(kind=IRIS.y.cat.codes + 1)[OLD].to_csv("train.csv", index=False)
    X[NEW].assign(kind=np.repeat(codes, 30 // len(codes))).to_csv("new.csv", index=False)
    assert len(predict(*BAYES)) == 30
    said = capsys.readouterr().out
    assert re.search("no accuracy on new.csv: .*'kind'", said) and "with a class in" not in said
    assert "On the 120 training rows" in said


def test_a_score_on_the_training_rows_is_not_left_alone(predict, capsys):
    X.assign(kind=Y).to_csv("new.csv", index=False)
    predict(*BAYES)
    assert re.search("120 of these 150 .*\nOn the 120 training rows", capsys.readouterr().out)


def test_checks_teach_the_true_class(predict, capsys):
    given = Y.mask((Y == "Iris-setosa") & (np.arange(150) % 5 < 4), "Iris-virginica")
    X.assign(kind=given)[OLD].to_csv("train.csv", index=False)
    assert main(["audit", "train.csv", "-j", "1"]) == 0
    assert main(["predict", "train.csv", "new.csv", "--checked", "out/audit/rows.csv"]) == 2
    assert "has no checks" in capsys.readouterr().err
    sheet = pd.read_csv("out/audit/rows.csv", dtype=str)
    sheet.loc[:79, "right_label"] = Y[OLD].to_numpy()[sheet["line"][:80].astype(int) - 2]
    sheet.to_csv("sheet.csv", index=False)

    assert (predict()["predicted_2"] == Y[NEW].to_numpy()).mean() < 0.7
    table = predict("--checked", "sheet.csv")
    assert (table["predicted_2"] == Y[NEW].to_numpy()).mean() > 0.85
    assert re.search("80 checks.*\n.*the true class", capsys.readouterr().out)
    tree = ["--classifier", "sklearn.tree:DecisionTreeClassifier(max_depth=2)"]
    table = predict("--checked", "sheet.csv", *tree)
    assert (table["predicted_2"] == Y[NEW].to_numpy()).mean() > 0.85
    assert main(["predict", "sheet.csv", "new.csv", *tree, "--out", "again.csv"]) == 0
    assert pd.read_csv("again.csv")["predicted_2"].equals(table["predicted_2"])
    assert main(["predict", "sheet.csv", "new.csv", "--out", "train.csv"]) == 2


def test_a_classifier_that_fails_only_on_folds_still_predicts(predict, capsys):
    assert len(predict("--classifier", "sklearn.neighbors:KNeighborsClassifier(110)")) == 30
    assert "No training rows can be held out" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "model"),
    [("LaplaceNB", UtilitySets(LaplaceNB())), ("NaiveCredalClassifier", NaiveCredalClassifier())],
)
def test_sets_and_their_measures(predict, capsys, name, model):
    X.assign(kind=Y)[NEW].to_csv("new.csv", index=False)
    table = predict("--sets", "--classifier", f"nbcore:{name}")
    sets = model.fit(X[OLD], Y[OLD]).predict_set(X[NEW])
    assert table["set"].tolist() == [" | ".join(sets.columns[row]) for row in sets.to_numpy()]
    assert table["set_size"].tolist() == sets.sum(axis=1).tolist()
    accuracy = model.score(X[NEW], Y[NEW])
    assert (
        f"30 rows with a class in 'kind': accuracy {accuracy:.3f}, u65 " in capsys.readouterr().out
    )


def test_an_ordinary_classifier_meets_missing_values_only_in_the_new_rows(predict):
    holed = IRIS.X[NEW].assign(petalwidth=np.nan)
    holed.to_csv("new.csv", index=False)
    table = predict("--drop", "ward", "--classifier", "sklearn.linear_model:LogisticRegression")
    model = LogisticRegression().fit(IRIS.X[OLD], Y[OLD])
    expected = model.predict_proba(holed.fillna(IRIS.X[OLD].median()))
    np.testing.assert_allclose(table.filter(like="proba_"), expected, atol=1e-6)


def test_groups_noisy_labels_and_rows_without_a_label(predict):
    given = Y.mask(Y == "Iris-setosa")
    X.assign(kind=Y, given=given, plant=np.arange(150) // 2).to_csv("train.csv", index=False)
    table = predict(*BAYES, "--groups", "plant", "--noisy-target", "given")
    assert list(table.filter(like="proba_")) == ["proba_Iris-versicolor", "proba_Iris-virginica"]


def test_no_file_of_the_users_is_lost(predict, tmp_path, capsys):
    before = (tmp_path / "new.csv").read_bytes()
    assert main(["predict", "train.csv", "new.csv", "--out", "./new.csv"]) == 2
    assert (tmp_path / "new.csv").read_bytes() == before
    predict(*BAYES)
    (tmp_path / "out/predictions.csv").write_text("my notes")
    predict(*BAYES)
    assert [file.read_text() for file in tmp_path.glob("out/*backup*")] == ["my notes"]
    assert "nbcore: kept" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--target", "ward"], 2, "new.csv: there is no column 'kind'"),
        (["--sets", "--classifier", "sklearn.svm:LinearSVC"], 2, "LinearSVC has neither"),
        (["--classifier", "sklearn.svm:SVR"], 2, "regressor"),
        (["--out", "p.parquet"], 2, "--out must be"),
        (["--classifier", "sklearn.svm:SVC(C=-1)"], 1, "SVC failed: InvalidParameterError"),
    ],
)
def test_faults_take_one_line_and_write_nothing(predict, tmp_path, capsys, flags, status, message):
    assert main(["predict", "train.csv", "new.csv", *flags]) == status
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_a_pipe_under_windows_1252_takes_any_name(predict, monkeypatch):
    X.assign(**{"χ−ж": Y}).to_csv("train.csv", index=False)
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", pipe)
    predict(*BAYES)
    pipe.flush()
    assert rb"\u03c7\u2212\u0436" in pipe.buffer.getvalue()
