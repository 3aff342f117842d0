"""The stored study of set-valued prediction, and what is derived from it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nbcore import Dataset, LaplaceNB, NaiveCredalClassifier, load_dataset
from nbcore.papers import sets
from nbcore.papers._running import Experimenter
from nbcore.papers.sets import KEYS, METHODS, run_experiments


@pytest.fixture(scope="module")
def stored():
    return sets.stored()


def recomputed_equals_stored(stored, dataset, noise):
    fresh = run_experiments(run := Experimenter(), [dataset], (noise,))
    kept = stored.scores.set_index(KEYS).drop(columns="suite").loc[fresh.set_index(KEYS).index]
    assert run.failures.empty
    # An optimiser's last digits differ between machines, and can move a row across a threshold.
    assert fresh.set_index(KEYS).to_numpy() == pytest.approx(
        kept.to_numpy(), abs=0.015, nan_ok=True
    )


def test_a_sample_is_computed_again(stored):
    recomputed_equals_stored(stored, load_dataset("glass"), 0.3)  # its classes are unsorted


def test_a_crowd_set_is_computed_again(stored, full_data):
    recomputed_equals_stored(stored, load_dataset("dog-2"), 0.0)


def test_it_is_complete(stored):
    for noise in (0.0, 0.3):
        table = stored.table(noise)
        assert table.shape == (75, len(METHODS)) and table.notna().all(axis=None)
    assert stored.crowd().shape == (4 * 3, 3)


def test_sets_cover_at_least_what_their_likeliest_class_does(stored):
    coverage = stored.scores.pivot(index=["dataset", "noise"], columns="method", values="coverage")
    sets_of_robust_nb = coverage.filter(regex="Utility|Conformal")
    assert sets_of_robust_nb.ge(coverage["RobustNB"] - 1e-6, axis=0).all(axis=None)


def test_decided_and_open_rows_add_up_to_imnbs_accuracy(stored):
    rows = stored.open_rows()["0% noise"] / 100
    share = rows["rows left open"]
    total = share * rows["open: ImNB right"] + (1 - share) * rows["decided: ImNB right"]
    assert total == pytest.approx(stored.table(0.0)["ImNB"].mean())


@pytest.mark.parametrize(("change", "verdict"), [(-0.1, "holds"), (0.1, "does not hold")])
def test_the_verdict_follows_the_scores(stored, change, verdict):
    scores = stored.scores.assign(u65=0.8, coverage=0.8, determinacy=0.8)
    noisy = (scores["noise"] > 0) & (scores["method"] == "Credal")
    scores.loc[noisy, ["u65", "coverage", "determinacy"]] += np.array([-1, -1, 1]) * change
    assert sets.claims(replace(stored, scores=scores))["verdict"].item() == verdict


def test_learning_curves_by_hand():
    # The feature gives the class away, but two rows cannot outweigh five imagined ones.
    y = pd.Series(list("ab") * 30)
    data = Dataset("plain", y.to_frame("hint"), y)
    curves = sets.learning_curves(NaiveCredalClassifier(s=5), data, sizes=[2, 40], noise=[0], cv=3)
    assert curves["determinacy"].tolist() == [0, 1] and curves["coverage"].tolist() == [1, 1]
    assert curves["single_accuracy"].tolist() == pytest.approx([np.nan, 1], nan_ok=True)
    with pytest.raises(ValueError, match="more than the 40 training rows"):
        sets.learning_curves(LaplaceNB(), data, sizes=[41], cv=3)


class FailsWithoutRowZero(LaplaceNB):
    def fit(self, X, y):
        if 0 not in X.index:
            raise ValueError("no row 0")
        return super().fit(X, y)


@pytest.mark.filterwarnings("ignore")
def test_a_failed_fold_is_not_left_out_of_a_mean(stored):
    iris = load_dataset("iris")
    curves = sets.learning_curves(FailsWithoutRowZero(), iris, sizes=[100], noise=[0], cv=3)
    assert curves.shape == (1, 3) and curves.isna().all(axis=None)
    scores = stored.scores.copy()
    scores.loc[(scores["dataset"] == "iris") & (scores["method"] == "Credal"), sets.MEASURES] = (
        np.nan
    )
    failed = replace(stored, scores=scores)
    assert failed.means(0.0)["u65"].isna().tolist() == [name == "Credal" for name in METHODS]
    assert failed.open_rows().isna().all(axis=None)
