"""The study of the kinds of noise: its stored results are current, and its verdicts follow."""

import numpy as np
import pandas as pd
import pytest

from nbcore import load_dataset
from nbcore.datasets import catalog
from nbcore.papers import imnb, noise
from nbcore.papers._running import Experimenter
from nbcore.papers.noise import count_mistakes, run_kinds

KEYS = ["kind", "dataset", "noise"]


@pytest.fixture(scope="module")
def study():
    return noise.stored()


def assert_stored(fresh, study):
    fresh = fresh.set_index(KEYS)
    pd.testing.assert_frame_equal(fresh, study.accuracy.set_index(KEYS).loc[fresh.index])


def test_every_kind_on_one_starter_set(study):
    fresh = run_kinds(Experimenter(), [load_dataset("wine")], [])
    assert set(fresh["kind"]) == {"clean", *study.kinds} - {"crowd"}
    assert_stored(fresh, study)


def test_one_crowd_set(study, full_data):
    crowd = [load_dataset("dog-2")]
    assert_stored(run_kinds(Experimenter(), [], crowd), study)
    counts = pd.crosstab(crowd[0].y, crowd[0].noisy_y)
    stored = study.transition("dog-2").loc[counts.index.tolist(), counts.columns.tolist()]
    assert stored.to_numpy().tolist() == counts.to_numpy().tolist()
    assert count_mistakes(crowd)["rows"].sum() == 200


def test_all_sets_are_there(study):
    sizes = {kind: len(study.table(kind).dropna()) for kind in study.kinds}
    assert sizes == dict.fromkeys(study.kinds, 75) | {"pair": 40, "crowd": 4}
    for name, wrong in catalog("crowd")["wrong_labels"].items():
        counts = study.transition(name).to_numpy()
        assert counts.sum() - counts.trace() == wrong


def test_the_papers_own_accuracies_get_the_papers_own_verdicts():
    paper = imnb.stored("corrected")
    rows = pd.concat({r: paper.all_methods(r).dropna(axis=1) for r in imnb.NOISE}, names=["noise"])
    rows = rows.reset_index().assign(kind=lambda t: np.where(t["noise"], "uniform", "clean"))
    judged = noise.claims(noise.Reproduction(rows, pd.DataFrame()), kind="uniform")
    columns = ["corrected_protocol", "verdict"]
    pd.testing.assert_frame_equal(judged[columns], imnb.claims()[columns])


def test_the_ledger_sums_up_the_kinds(study):
    ledger, grid = noise.claims(study), study.verdicts().drop(columns="uniform")
    assert ledger.columns.tolist() == imnb.claims().columns.tolist()
    always = grid.isin(["holds", "not tested"]).all(axis=1)
    assert (ledger["verdict"] == "holds").tolist() == always.tolist()
    assert all(kind in text for text in ledger["corrected_protocol"] for kind in grid)


def test_wrong_labels_go_to_common_classes():
    y = np.repeat(list("abc"), [6000, 3000, 1000])
    noisy = noise.common_class_noise(y, 0.24, classes=list("zabc"), random_state=0)
    expected = [[0.8, 0.15, 0.05], [0.3 * 6 / 7, 0.7, 0.3 / 7], [0.2, 0.1, 0.7]]
    shares = pd.crosstab(y, noisy, normalize="index").to_numpy()
    assert shares == pytest.approx(np.array(expected), abs=0.02)


def test_writing_keeps_the_scores_and_leads_with_the_verdict(study, tmp_path):
    rows = study.accuracy.query("kind in ['clean', 'uniform', 'crowd']").reset_index(drop=True)
    small = noise.Reproduction(rows, study.mistakes.query("dataset == 'dog-2'"))
    page = small.write(tmp_path)[-1].read_text()
    assert page.index("The best m grows with the noise.") < page.index("<table")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "accuracy.csv"), rows)


def test_a_run_without_the_crowds_sets_has_a_page(study, tmp_path):
    rows = study.accuracy.query("kind in ['clean', 'uniform'] and dataset in ['iris', 'wine']")
    page = noise.Reproduction(rows, count_mistakes([])).write(tmp_path)[-1].read_text()
    assert "on 2 of its data sets" in page and "by a crowd" not in page


def test_what_was_not_run_is_refused(study):
    with pytest.raises(ValueError, match="kind"):
        study.table("gaussian")
    with pytest.raises(ValueError, match=r"got 0\.25"):
        study.table("pair", 0.25)
