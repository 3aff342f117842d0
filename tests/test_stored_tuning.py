"""The study of tuning m: a sample of its stored results, and how they are judged."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.model_selection import GridSearchCV

import nbcore
from nbcore.papers import imnb, tuning

KEYS = ["rule", "dataset", "noise"]


@pytest.fixture(scope="module")
def stored():
    return tuning.stored()


def test_the_stored_results_are_complete(stored):
    assert set(stored.accuracy["dataset"]) == set(imnb.printed(1).index)
    assert (len(stored.accuracy), len(stored.choices)) == (3 * 75 * 4, 2 * 75 * 4)
    assert stored.accuracy.query("rule != 'published ImNB'").notna().all(axis=None)


def test_a_fresh_run_writes_the_stored_rows(stored, monkeypatch, tmp_path):
    # Glass has numbers to cut, and a declared class without rows.
    monkeypatch.setattr(tuning, "load", lambda *_: [nbcore.load_dataset("glass")])
    tuning.reproduce(progress=False).write(tmp_path)
    for name in ("accuracy", "choices"):
        fresh = pd.read_csv(tmp_path / f"{name}.csv").set_index(KEYS)
        assert_frame_equal(fresh, getattr(stored, name).set_index(KEYS).loc[fresh.index])


def test_grid_search_makes_the_stored_choice(stored):
    data = nbcore.load_dataset("glass")
    train, _ = next(nbcore.WekaStratifiedKFold(10).split(data.X, data.y))
    tuned = tuning.methods()["ImNB"]
    classes = list(data.y.cat.categories)
    rule = nbcore.ImpreciseMEstimateNB(classes=classes)
    search = GridSearchCV(rule, tuned.param_grid, cv=tuned.cv, refit=False)
    search.fit(data.X.iloc[train], imnb.paper_noise(data.y.iloc[train], 0.3, classes=classes))
    chosen = stored.choices.set_index(KEYS).loc[("ImNB", "glass", 0.3), "fold_0"]
    assert search.best_params_["m"] == chosen


def made_up(gain_at_m9, inner_gain):
    """Twenty data sets on which every m scores 70, but for these gains at each noise level."""
    index = pd.MultiIndex.from_product([["ImNB", "published ImNB"], range(20), imnb.NOISE])
    cells = pd.DataFrame(70.0, index.set_names(KEYS), [f"m={m}" for m in range(1, 21)])
    cells["m=9"] += np.resize(gain_at_m9, len(cells))
    cells = cells.assign(inner_cv=70 + np.resize(inner_gain, len(cells)), best_in_fold=99.0)
    return tuning.Reproduction(cells.reset_index(), pd.DataFrame())


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [([1, 1, 1, 1], "holds"), ([0, 0, 1, 1], "holds in part"), ([0, -1, -1, 0], "does not hold")],
)
def test_verdicts_follow_from_the_accuracies(gains, verdict):
    assert tuning.claims(made_up(gains, 0))["verdict"].tolist() == [verdict, "does not hold"]
    assert tuning.claims(made_up(0, gains))["verdict"].tolist() == ["does not hold", verdict]


def test_a_data_set_has_no_say_in_the_m_that_other_sets_choose_for_it():
    only_the_first_set_gains = [5] * 4 + [0] * 76
    ways = made_up(only_the_first_set_gains, 0).table().loc[0]
    assert (ways["other sets"], ways["test, one m for all"]) == (70, 75)


@pytest.mark.parametrize("arguments", [("NB", 0.0), ("ImNB", 0.15)])
def test_an_unknown_rule_or_rate_is_refused(stored, arguments):
    with pytest.raises(ValueError, match=r"rule|noise"):
        stored.table(*arguments)
