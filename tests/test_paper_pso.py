from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from weka_rivals import ask_weka, first_fold

import nbcore
from nbcore.cli import main
from nbcore.papers import pso
from nbcore.papers.pso._protocols import RunningRangeKNN, accuracy_by_source, paper_folds

WEKA = pd.read_csv(Path(__file__).with_name("pso_baselines_weka.csv"), index_col=[0, 1])


@pytest.mark.parametrize(
    ("protocol", "method", "theirs"),
    [
        ("published", "NB", "nb"),
        ("published", "C4.5", "c45"),
        ("published", "k-NN", "knn"),
        ("published", "CFS (leaky)", "cfs_whole_data"),
        ("corrected", "NB", "nb"),
        ("corrected", "C4.5", "c45"),
        ("corrected", "CFS", "cfs_per_fold"),
    ],
)
def test_stored_rivals_equal_weka_on_all_19_sets(protocol, method, theirs):
    ours, weka = pso.stored(protocol), WEKA.xs(theirs, level="method")
    assert ours.table()[method].to_dict() == pytest.approx(weka["weka_mean"].to_dict(), abs=1e-4)
    assert ours.sd()[method].to_dict() == pytest.approx(weka["weka_sd"].to_dict(), abs=2e-4)


def test_stored_knn_that_forgets_test_rows_stays_near_weka():
    weka = WEKA.xs("knn", level="method")["weka_mean"].to_dict()
    assert pso.stored("corrected").table()["k-NN"].to_dict() == pytest.approx(weka, abs=0.25)


def test_running_ranges_are_what_ibk_does(weka):
    X, y, train, test = first_fold(nbcore.load_dataset("glass"))
    train, test = test, train  # with few training rows, many test rows fall outside their range
    ((theirs,),) = ask_weka(weka, [(X, y, train, test)], ["IBk"])
    for kind, same in {RunningRangeKNN: True, nbcore.KNNClassifier: False}.items():
        model = kind(classes=list(y.cat.categories)).fit(X.iloc[train], y.iloc[train])
        declared = np.searchsorted(model.classes_, model.classes)
        assert np.allclose(model.predict_proba(X.iloc[test])[:, declared], theirs) == same


@pytest.mark.parametrize("protocol", ["published", "corrected"])
def test_stored_means_are_those_of_the_stored_folds_beside_the_printed_ones(protocol):
    result = pso.stored(protocol)
    folds = result.folds.set_index(["dataset", "method", "repeat"]).mean(axis=1)
    means = folds.groupby(["dataset", "method"], sort=False).mean()
    assert result.accuracy["accuracy"].tolist() == pytest.approx(means.tolist(), abs=1e-4)
    assert result.accuracy["paper"].tolist() == pso.published_table().stack().tolist()


def test_only_the_test_fold_comes_within_three_points_of_the_published_column():
    rows = pso.stored_experiment("sources")
    table = rows.pivot_table("accuracy", "dataset", "source").rename(lambda name: name[4:])
    error = table.sub(pso.published_table()["PSO-NB"], axis=0).abs().mean()
    assert error[error < 3].index.tolist() == ["test fold (leaky)"]
    leaky = pso.stored("published").table()["PSO-NB (leaky)"]
    assert leaky.to_dict() == pytest.approx(table["test fold (leaky)"].to_dict())


def test_with_random_labels_only_the_leaky_swarm_beats_chance():
    wdbc = nbcore.load_dataset("pso/wdbc")
    coins = np.random.RandomState(0).permutation(200) % 2
    data = replace(wdbc, X=wdbc.X[:200], y=pd.Series(coins, dtype="category"))
    honest, leaky = (accuracy_by_source(data, s, 0) for s in ("inner CV", "test fold (leaky)"))
    assert np.mean(honest) < 58 and np.mean(leaky) > 68


def test_the_papers_folds_leave_the_remainder_in_training():
    folds = paper_folds(47, seed=0)
    assert len({row for _, test in folds for row in test}) == 40
    assert all(len(test) == 4 and sorted([*train, *test]) == [*range(47)] for train, test in folds)


def test_errata_come_from_the_printed_table():
    assert pso.errata()[["printed", "should_be"]].to_numpy().tolist()[:3] == [
        ["81.05", "81.15"],
        ["12 sets", "10 wins and 1 tie"],
        ["16 sets", "14 wins and 1 tie"],
    ]
    assert pso.printed(2).loc["sonar_all_data", "PSO-NB"] == "90.50±4.97*"


def test_the_ledger_labels_the_leak_and_judges_by_the_corrected_protocol():
    ledger = pso.claims()
    assert ledger["published_protocol"].str.endswith("(leaky)").all()
    assert ledger["published_evidence"][0] == "84.63 against 78.07"
    assert ledger["corrected_protocol"][0].startswith("80.01 against 78.06")
    assert ledger["verdict"].tolist() == [*["does not hold"] * 4, "holds in part", "does not hold"]


def test_the_command_gives_the_stored_figures_and_labels_the_leak(tmp_path, capsys):
    assert main(["reproduce", "pso", "-j", "1", "--out", str(tmp_path)]) == 0
    written = pd.read_csv(tmp_path / "accuracy.csv")
    assert list(written) == ["protocol", "dataset", "noise", "method", "accuracy", "paper"]
    assert len(written.merge(pso.stored("published").accuracy)) == len(written) == 25
    for text in capsys.readouterr().out, (tmp_path / "exports/table_02.csv").read_text("utf-8"):
        assert "PSO-NB (leaky)" in text


def test_the_page_marks_each_miss_and_the_slip_in_the_row_of_means(tmp_path):
    run = pso.stored()
    page = run.write(tmp_path)[-1].read_text("utf-8")
    assert page.index("62 of the rivals&#x27; 76 means match") < page.index("<table")
    sides = run.beside(2).to_numpy()
    table = page[page.index("Table 2. ") : page.index('<div class="on-paper">')]
    assert table.count('class="marked"') == (sides[:, :5] != sides[:, 5:]).sum() + 1
    assert "Weka 3.6.14 gives our figure" in page and "Unexplained" not in page
    assert table.count("*</td>") == 12 and "+6.56 points" in page and "+1.94 when" in page
    assert "go to step 2" in (tmp_path / "exports/errata.tex").read_text("utf-8")


@pytest.mark.parametrize(
    "call",
    [
        lambda: pso.reproduce("honest"),
        lambda: pso.reproduce(suite="all"),
        lambda: pso.reproduce(n_repeats=0),
        lambda: pso.stored("honest"),
        lambda: pso.experiment("leak"),
        lambda: pso.stored_experiment("leak"),
        lambda: pso.printed(3),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(ValueError, match="got"):
        call()
