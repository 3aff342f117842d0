import re
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.pipeline import make_pipeline

from nbcore import (
    ImpreciseMEstimateNB,
    MDLDiscretizer,
    MixedNB,
    WekaStratifiedKFold,
    holm_test,
    load_dataset,
    run_study,
)
from nbcore.cli import main
from nbcore.papers import imnb

protocols = pytest.mark.parametrize("protocol", ["published", "corrected"])


@protocols
def test_the_command_writes_everything_and_agrees_with_the_stored_run(protocol, tmp_path, capsys):
    assert (
        main(["reproduce", "imnb", "--protocol", protocol, "-j", "1", "--out", str(tmp_path)]) == 0
    )
    assert f"{protocol} protocol, 14 of 75 data sets" in capsys.readouterr().out
    wanted = {f"table_{n:02}.csv" for n in range(1, 14)} | {f"figure_{n}.png" for n in range(1, 5)}
    wanted |= {"table_13.tex", "figure_4.pdf", "errata.csv", "misses.csv", "index.html"}
    assert wanted < {path.name for path in tmp_path.rglob("*")}
    page = (tmp_path / "index.html").read_text("utf-8")
    assert "This run has 14 of the paper" in page and "Table 2 cannot be compared" in page
    accuracy = pd.read_csv(tmp_path / "accuracy.csv")
    assert list(accuracy) == ["protocol", "dataset", "noise", "method", "accuracy", "paper"]
    assert accuracy["paper"].count() == 14 * 16
    run = imnb.Reproduction(accuracy, pd.read_csv(tmp_path / "datasets.csv", index_col=0))
    assert run.agrees_with(imnb.stored(protocol))
    assert not imnb.stored(protocol).agrees_with(run)


def test_the_command_gives_the_same_on_two_workers_and_no_warning(tmp_path):
    program = "import sys, nbcore.cli; sys.exit(nbcore.cli.main())"
    command = [sys.executable, "-c", program, "reproduce", "imnb", "-j", "2", "--out", tmp_path]
    assert (
        "Warning" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    )
    datasets = pd.read_csv(tmp_path / "datasets.csv", index_col=0)
    run = imnb.Reproduction(pd.read_csv(tmp_path / "accuracy.csv"), datasets)
    assert len(datasets) == 14 and run.agrees_with(imnb.stored())


@protocols
def test_the_stored_results_are_what_the_full_suite_gives(protocol, full_data):
    fresh, stored = imnb.reproduce(protocol, "full", n_jobs=-1), imnb.stored(protocol)
    assert_frame_equal(fresh.accuracy, stored.accuracy, rtol=0, atol=1e-9)
    assert_frame_equal(fresh.datasets, stored.datasets)


def test_the_published_protocol_matches_the_paper():
    stored = imnb.stored("published")
    gaps = np.abs(
        [stored.table(n).to_numpy() - imnb.published_table(n).to_numpy() for n in imnb.NOISE]
    )
    assert gaps.size == 1200 and (gaps <= 0.005 + 1e-9).sum() == 1200 - len(stored.misses()) >= 1181
    assert (stored.ours(2) - imnb.printed(2)).abs().max(axis=None) <= 0.15
    assert stored.ours(2).idxmin().tolist() == [1, 2, 8, 13]


def test_the_page_leads_with_the_verdict_and_explains_each_miss(tmp_path):
    run = imnb.stored()
    accuracy = run.accuracy.copy()
    changed = accuracy.eval("dataset == 'iris' and noise == 0.3 and method == 'ImNB'")
    accuracy.loc[changed, "accuracy"] += 1
    page = imnb.Reproduction(accuracy, run.datasets).write(tmp_path)[-1].read_text("utf-8")
    page = re.sub(r'(?s)<div class="on-paper">.*?</div></div>\n</div>', "", page)
    misses = pd.read_csv(tmp_path / "misses.csv")
    assert len(misses) == len(run.misses()) + 1
    assert page.index(f"{1200 - len(misses)} of 1200 cells match") < page.index("<table")
    assert misses["reason"].str[:10].value_counts().to_dict() == {
        "Within 0.1": 11,
        "Some train": 8,
        "Unexplaine": 1,
    }
    cells = page[page.index("Table 10. ") : page.index("Table 1. ")]
    assert cells.count('class="marked"') == len(misses)
    assert "2.39 of 2.55 points" in page and "doi:10.1142" in page
    assert pd.read_csv(tmp_path / "exports/table_03.csv").iloc[-1, :2].tolist() == ["ImNB", 79.88]
    assert "0.326935" in page and "This run has" not in page
    latex = (tmp_path / "exports/table_10.tex").read_text("utf-8")
    assert re.search(r"56\.49}?\\rlap", latex) and "divide by zero" in latex


def use_only(monkeypatch, *names):
    loaders = {name: partial(load_dataset, name) for name in names}
    monkeypatch.setattr("nbcore.papers.imnb._study.suite_loaders", lambda *_, **__: loaders)
    return [load() for load in loaders.values()]


@pytest.fixture
def three_sets(monkeypatch):
    use_only(monkeypatch, "iris", "hepatitis", "breast-cancer")


def test_an_added_method_meets_the_papers_folds_and_noise(three_sets):
    with pytest.warns(UserWarning, match=r"yours is called ImNB \(yours\)"):
        run = imnb.reproduce(classifiers={"ImNB": ImpreciseMEstimateNB()})
    table = run.with_added(0.2)
    assert list(table)[:2] == ["ImNB (yours)", "Classical NB (corrected)"]
    assert table["ImNB (yours)"].tolist() == pytest.approx(table["ImNB (corrected)"].tolist())
    printed = run.with_added(0.2, "published").iloc[:, 1:]
    assert printed.columns[0] == "Classical NB (Gaussian, published)"
    assert np.abs(printed.values - imnb.published_table(0.2).loc[table.index].values).max() < 0.0051


def test_the_papers_own_method_does_not_beat_itself():
    """Its equations do beat its printed column, whose protocol differs."""
    published, corrected = (imnb.stored(p).accuracy for p in ("published", "corrected"))
    mine = corrected.query("method == 'mNB (m=13)'").assign(method="Mine", paper=np.nan)
    run = imnb.Reproduction(pd.concat([published, mine]), imnb.stored().datasets)
    tests = {
        p: holm_test(run.with_added(0.3, p), test="wilcoxon", control="Mine").set_index("b")
        for p in run._added
    }
    assert tests["published"].at["mNB (published)", "significant"]
    assert not tests["corrected"].at["mNB (corrected)", "significant"]
    verdict = run.summary().splitlines()[1]
    assert verdict.startswith("On 75 data sets, Mine ranks") and "published" not in verdict


class FailsOnIris(DummyClassifier):
    def fit(self, X, y):
        if X.shape[1] == 4:
            raise ValueError("too few columns")
        return super().fit(X, y)


def test_a_failure_of_an_added_method_is_named_and_the_rest_is_written(monkeypatch, tmp_path):
    use_only(monkeypatch, "iris", "wine", "glass")
    with pytest.warns(FitFailedWarning):
        run = imnb.reproduce("corrected", classifiers=FailsOnIris())
    assert run.failures[["dataset", "method"]].values.tolist() == [["iris", "FailsOnIris"]]
    page = run.write(tmp_path)[-1].read_text("utf-8")
    assert "FailsOnIris failed on iris" in page and "On 2 data sets, FailsOnIris" in page
    assert "FailsOnIris: FailsOnIris()" in page
    assert len(pd.read_csv(tmp_path / "exports/added_corrected_tests.csv")) == 4 * 4
    assert (tmp_path / "exports/added_corrected_diagram_30.pdf").is_file()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pso", "--classifier", "sklearn.dummy:DummyClassifier"], "ImNB paper only"),
        (["imnb", "--classifier", "sklearn.dummy:DummyRegressor"], "is a regressor"),
        (["noise", "--protocol", "corrected"], "one protocol"),
        (["imnb", "--out", __file__], "is not a folder"),
    ],
)
def test_the_command_refuses_before_any_work(arguments, message, monkeypatch, capsys):
    monkeypatch.setattr("nbcore.datasets._catalog._from_files", None)
    assert main(["reproduce", "-j", "1", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_tables_3_to_9_follow_from_the_published_cells_but_for_three_slips():
    errata = imnb.errata().set_index("where")
    assert errata[~errata.index.str.startswith("Table 1,")].to_dict("split")["data"] == [
        ["0.326930", "0.326935"],
        ["0.137208", "0.154729"],
        ["0.154729", "0.137208"],
    ]
    assert errata.loc["Table 1, vehicle"].tolist() == ["N 946", "N 846"]


def test_the_textbook_baseline_is_the_pipeline():
    methods = {
        "one": imnb.methods("corrected")["MDL + MixedNB"],
        "two": make_pipeline(MDLDiscretizer(), MixedNB()),
    }
    data = [load_dataset("glass"), load_dataset("hepatitis")]
    table = run_study(methods, data, noise=0.2, cv=5, scoring="neg_log_loss").table()
    np.testing.assert_allclose(table["one"], table["two"])


def test_the_duplicates_repeat_other_sets():
    table = pd.concat([imnb.published_table(noise) for noise in imnb.NOISE], axis=1)
    assert table.duplicated(keep=False).sum() == 6
    assert not table.drop(imnb.DUPLICATES).duplicated().any()


def test_verdicts_follow_the_figures():
    published = imnb.stored("published")
    assert set(imnb.claims(published, corrected=published)["verdict"]) == {"holds"}
    worse = published.accuracy.copy()
    worse.loc[worse["method"] == "ImNB", "accuracy"] -= 20
    ledger = imnb.claims(corrected=imnb.Reproduction(worse, published.datasets))
    assert ledger["verdict"].tolist() == ["holds"] + ["does not hold"] * 6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: imnb.reproduce("honest"), "protocol must"),
        (lambda: imnb.reproduce(suite="all"), "suite must"),
        (lambda: imnb.stored().table(10), "paper's levels"),
        (lambda: imnb.printed(14), "1 to 13"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_study_runs_under_attribute_noise_without_a_published_side(monkeypatch):
    sets = use_only(monkeypatch, "iris", "breast-cancer")
    folds = lambda n_repeats: WekaStratifiedKFold(2)  # noqa: E731
    monkeypatch.setattr("nbcore.papers.imnb._study.WekaStratifiedKFold", folds)
    mine = {"Mine": ImpreciseMEstimateNB()}
    run = imnb.reproduce("corrected", classifiers=mine, noise_model="attribute")
    design = {"noise": 0.3, "cv": folds(1), "noise_model": "attribute", "classes": "declared"}
    expected = 100 * run_study(mine, sets, **design).table()["Mine"]
    for column in ("Mine", "ImNB (corrected)"):
        assert run.table(0.3)[column].tolist() == pytest.approx(expected.tolist())
    assert "attribute noise" in run.summary() and "cells match" not in run.summary()
    assert "paper" not in run.accuracy
