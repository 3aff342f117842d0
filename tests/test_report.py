"""What the report advises, warns of and states, with groups, given labels and several measures."""

import html
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, recall_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from nbcore import (
    MixedNB,
    UtilitySets,
    WekaStratifiedKFold,
    compare,
    load_dataset,
    pair_label_noise,
    read_dataset,
    run_study,
)
from nbcore.cli import main
from nbcore.report._sections import reliability
from nbcore.robust._noise_models import describe_noise

QUICK = {"folds": 5, "repeats": 1, "noise": 0}


def blobs(seed=0, n=120, apart=3):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    table = pd.DataFrame(rng.normal(size=(n, 2)) + apart * y[:, None], columns=["u", "v"])
    return table.assign(y=np.where(y, "yes", "no"))


def text(path):
    page = re.sub("<style>.*</style>", "", path.read_text("utf-8"), flags=re.DOTALL)
    return html.unescape(re.sub("<[^>]*>", "", page))


def test_the_advice_names_a_clear_winner_and_the_score_of_guessing():
    data = blobs()
    advice = compare(data, DummyClassifier(), methods="MixedNB", **QUICK).advice()
    assert advice[0].endswith("use MixedNB, which is significantly better than every other method.")
    assert f"commonest class scores {data['y'].value_counts(normalize=True).max():.4f}" in advice[1]


def test_the_advice_picks_no_winner_among_equals():
    answers = [
        compare(blobs(seed, apart=2), methods=["ImNB", "MixedNB", "k-NN"], **QUICK).advice()[0]
        for seed in range(5)
    ]
    assert sum(answer.startswith("No method can be told apart") for answer in answers) >= 4


def test_on_chance_labels_no_method_beats_guessing():
    data = blobs(n=200, apart=0).assign(y=["ill"] * 30 + ["well"] * 170)
    options = {"methods": ["Classical NB", "k-NN"], "scoring": ["accuracy", "f1_macro"]}
    comparison = compare(data, **options, **QUICK)
    answer, evidence, other, _ = comparison.advice()
    assert all("no method is significantly better than guessing" in s for s in (answer, other))
    assert "use " not in answer and "commonest class scores 0.8500" in evidence


@pytest.mark.parametrize("seed", range(4))
def test_tests_intervals_and_marks_are_one_family(seed):
    own = {"Guess": DummyClassifier(), "Tree": DecisionTreeClassifier()}
    data, design = blobs(seed, apart=1), {"folds": 5, "repeats": 2, "noise": 0}
    comparison = compare(data, own, methods=["MixedNB", "k-NN"], against="Tree", **design)
    folds = comparison.results.scores.pivot(index=["repeat", "fold"], columns="method")["score"]
    p = {}
    for pair in combinations(folds, 2):
        d = folds[pair[0]] - folds[pair[1]]
        p[frozenset(pair)] = 2 * stats.t.sf(abs(d.mean()) / np.sqrt((0.1 + 0.25) * d.var()), 9)
    p = pd.Series(p).sort_values()
    holm = (p * np.arange(6, 0, -1)).cummax().clip(upper=1).to_dict()

    tests, table = comparison.tests().set_index("b"), comparison.table()
    assert tests["p_holm"].to_dict() == pytest.approx(
        {b: holm[frozenset(["Tree", b])] for b in ("Guess", "MixedNB", "k-NN")}
    )
    assert (tests["significant"] == (tests["difference"].abs() > tests["margin"])).all()
    assert table.cells.columns[0] == "Tree"
    for b, test in tests.iterrows():
        mark, total = ("•", "0/0/1") if test.difference > 0 else ("∘", "1/0/0")
        expected = (mark, total) if test.significant else ("", "0/1/0")
        assert (table.marks[b].iloc[0], table.cells.at["W/T/L", b]) == expected
        assert table.cells[b].iloc[0] == f"{100 * folds[b].mean():.2f}±{100 * folds[b].std():.2f}"
    with pytest.raises(ValueError, match="against"):
        comparison.table(against="Forest")


def test_the_advice_across_data_sets_keeps_what_cannot_be_told_apart():
    own = {"Guess": DummyClassifier(), "Copy": MixedNB()}
    for n, answer in {
        2: "Use Copy or MixedNB: on every data set each leads, or cannot be told from the leader.",
        8: "On this data, use Copy or MixedNB, which tie, and are significantly better",
    }.items():
        comparison = compare([blobs(i) for i in range(n)], own, methods="MixedNB", **QUICK)
        assert comparison.advice()[0].startswith(answer)


def test_coverage_alone_gives_no_advice():
    sets = {"Sets": UtilitySets(LogisticRegression())}
    data = blobs(apart=1).assign(colour=["red", "blue"] * 60)
    comparison = compare(
        data, sets, target="y", methods="ImNB", scoring=["coverage", "u65"], **QUICK
    )
    assert comparison.results.failures.empty
    assert "u65" in comparison.advice()[1] and "coverage" not in " ".join(comparison.advice())
    assert comparison.means().at[0, "Sets"] > comparison.means(measure="u65").at[0, "Sets"]


def test_methods_train_on_the_given_labels_and_are_tested_on_the_true():
    data = blobs().assign(said=lambda table: table["y"].map({"yes": "no", "no": "yes"}))
    comparison = compare(data, methods="MixedNB", target="y", noisy_target="said", **QUICK)
    assert comparison.means().iloc[0, 0] < 0.1
    assert "100.0% of those in 'said'" in comparison.paragraph()


def test_the_noise_model_is_that_of_a_study_and_a_bad_matrix_is_refused(tmp_path):
    iris, options = load_dataset("iris"), {"noise": 0.4}
    found = compare(iris, methods="MixedNB", noise_model="pair", folds=3, repeats=1, **options)
    cv = WekaStratifiedKFold(3)
    direct = run_study({"MixedNB": MixedNB()}, iris, noise_model=pair_label_noise, cv=cv, **options)
    assert found.results.scores["score"].tolist() == direct.scores["score"].tolist()
    assert describe_noise(pair_label_noise) in found.paragraph()
    page = text(found.write(tmp_path / "out"))
    assert page.index(describe_noise(pair_label_noise)) < page.index("Mean accuracy")
    (tmp_path / "T.csv").write_text(",a,b\na,0.8,0.2\nb,0.1,0.9\n")
    with pytest.raises(ValueError, match="iris: "):
        compare(iris, noise_model=tmp_path / "T.csv")


def test_the_paragraph_states_only_what_was_done(tmp_path):
    blobs().assign(site=["a", "b"] * 60, note=1).to_csv(tmp_path / "trial.csv", index=False)
    data = read_dataset(tmp_path / "trial.csv", target="y", drop="note")
    scaled = {"Scaled": make_pipeline(StandardScaler(), LogisticRegression())}
    paragraph = compare(data, scaled, methods=[], **QUICK).paragraph()
    assert re.search(r"In trial, [^.]*note[^.]*left out|In trial, left out[^.]*note", paragraph)
    assert "StandardScaler()" in paragraph and "one-hot" in paragraph
    for untrue in ("nothing was scaled", "median", "without a class", "t-test", "noisy labels"):
        assert untrue not in paragraph


def test_a_users_imnb_keeps_its_name_and_ours_runs_too():
    with pytest.warns(UserWarning, match=r"runs as ImNB \(nbcore\)"):
        means = compare(blobs(), {"ImNB": DummyClassifier()}, methods="ImNB", **QUICK).means()
    assert means.at[0, "ImNB"] < 0.6 and means.at[0, "ImNB (nbcore)"] > 0.9


def test_the_report_shows_each_measure_and_the_errors_by_class(tmp_path):
    tuned = {"Tree": GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, None]}, cv=2)}
    data = {"iris": load_dataset("iris"), "blobs": blobs().assign(u=["a", "b"] * 60)}
    measures = ["accuracy", "neg_log_loss"]
    comparison = compare(data, tuned, methods="ImNB", scoring=measures, out=tmp_path, **QUICK)
    page = text(tmp_path / "report.html")
    assert page.index(comparison.advice()[0]) < page.index("Mean negative log loss on iris.")
    assert (comparison.tests("neg_log_loss")["p"] != comparison.tests()["p"]).all()

    rows = comparison.results.predictions.query("dataset == 'iris' and method == 'Tree'")
    true, predicted = rows["true"].astype(str), rows["predicted"].astype(str)
    matrices = pd.read_csv(tmp_path / "exports/confusion_matrices_1-iris.csv", index_col=[0, 1])
    assert matrices.to_numpy()[:3].tolist() == confusion_matrix(true, predicted).tolist()
    recall = pd.read_csv(tmp_path / "exports/recall_1-iris.csv", index_col=0).loc["Tree"]
    assert recall.tolist() == pytest.approx(recall_score(true, predicted, average=None), abs=1e-3)
    assert "Tree,max_depth,iris,None (100%)" in (tmp_path / "exports/tuned.csv").read_text()
    assert (tmp_path / "exports/reliability_2-blobs.pdf").is_file()

    compare(blobs(), methods="ImNB", out=tmp_path, **QUICK)
    assert not [*tmp_path.rglob("*iris*"), *tmp_path.rglob("m2-*"), *tmp_path.rglob("*backup*")]


def test_a_calibrated_method_lies_on_the_diagonal():
    rng = np.random.default_rng(0)
    confidence = rng.uniform(0.5, 1, 20_000)
    right = rng.random(len(confidence)) < confidence
    rows = pd.DataFrame({"noise": 0, "method": "M", "true": True, "predicted": right})
    bins = reliability(rows.assign(confidence=confidence))
    assert len(bins) == 10
    assert bins["accuracy"].tolist() == pytest.approx(bins["confidence"].tolist(), abs=0.035)


def test_the_command_names_a_method_whose_worker_died(tmp_path, capsys, monkeypatch):
    blobs().to_csv(tmp_path / "trial.csv", index=False)
    (tmp_path / "dies.py").write_text(
        "import os\nfrom sklearn.dummy import DummyClassifier\n"
        "class Dies(DummyClassifier):\n    def fit(self, X, y): os._exit(0)\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    options = "--folds 2 --repeats 1 --noise 0 -j 1 --methods ImNB --classifier dies:Dies"
    assert main(["compare", *options.split(), "--scoring", "accuracy", "trial.csv"]) == 1
    assert "Dies failed on trial" in capsys.readouterr().err
    assert pd.read_csv("out/compare/scores.csv").dropna()["method"].tolist() == ["ImNB"] * 2
