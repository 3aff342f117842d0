"""The study of RobustNB: its measures are what they say, and its stored results are current."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from nbcore import RobustNB, WekaStratifiedKFold, holm_test, load_dataset
from nbcore.papers import imnb, robust
from nbcore.papers._running import (
    KEYS,
    Experimenter,
    detection_auc,
    detection_f1,
    noise_rate,
    true_rate,
)

ONE_RUN = {"cv": 10, "noise_model": imnb.paper_noise}
SCORERS = {"accuracy": "accuracy", "neg_log_loss": "neg_log_loss"}
SCORERS |= {"noise_rate": noise_rate, "auc": detection_auc}
# An optimiser's last digits differ between processors, and may tip a row that was a near tie.
TOLERANCE = {"accuracy": 0.15, "log_loss": 2e-3, "noise_rate": 2e-3, "auc": 2e-3}


def assert_stored(fresh, tolerance=TOLERANCE):
    keys = ["experiment", *KEYS]
    fresh = fresh.set_index(keys)
    stored = robust.stored().scores.set_index(keys).loc[fresh.index]
    for name, atol in tolerance.items():
        pd.testing.assert_series_equal(fresh[name], stored[name], rtol=0, atol=atol)


def first_run(names):
    datasets, scoring = [load_dataset(name) for name in names], SCORERS
    methods = {"RobustNB": RobustNB()}
    means = Experimenter().means(methods, datasets, noise=0.3, scoring=scoring, **ONE_RUN)
    return means.assign(experiment="one run", log_loss=-means["neg_log_loss"])


def test_the_measures_of_detection_equal_scikit_learns():
    data = load_dataset("hepatitis")
    train, test = next(WekaStratifiedKFold().split(data.X, data.y))
    X, y, classes = data.X.iloc[train], data.y.iloc[train], data.y.cat.categories
    noisy = imnb.paper_noise(y, 0.3, classes=classes)
    model, wrong = RobustNB(classes=classes).fit(X, noisy), noisy != y
    expected = {
        "accuracy": 100 * model.score(data.X.iloc[test], data.y.iloc[test]),
        "noise_rate": model.noise_rate_,
        "true_rate": wrong.mean(),
        "auc": roc_auc_score(wrong, model.label_error_proba_),
        "f1": f1_score(wrong, model.label_error_proba_ > 0.5),
    }
    scoring = SCORERS | {"f1": detection_f1, "true_rate": true_rate}
    design = {**ONE_RUN, "cv": [(train, test)], "noise": 0.3, "scoring": scoring}
    means = Experimenter().means({"RobustNB": RobustNB()}, [data], **design)
    assert means.loc[0, list(expected)].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("toward", "counts"), [("larger", [52, 28, 23, 7, 4]), ("smaller", [28, 52, 14, 16, 4])]
)
def test_one_way_noise_moves_labels_within_pairs(toward, counts):
    y = np.repeat(list("abcde"), [40, 40, 20, 10, 4])
    noisy = robust.one_way_noise(y, 0.3, classes=list("zabcde"), random_state=0, toward=toward)
    assert np.unique(noisy, return_counts=True)[1].tolist() == counts


def test_duplicates_are_on_one_side_of_the_split():
    design = set(robust.design_sets())
    assert len(design) == 25
    assert {"splice", "mol-splice-junction"} <= design
    assert not {"bupa", "liver-disorders", "credit-rating-australian", "japanese-crx"} & design


def test_every_experiment_on_one_starter_set(monkeypatch):
    monkeypatch.setattr(robust, "NOISE", [0.3])  # a sample: one rate, and no forest
    monkeypatch.setattr(robust, "ENDS", [0.3])
    logistic = {"Logistic regression": robust.untuned_rivals()["Logistic regression"]}
    monkeypatch.setattr(robust, "untuned_rivals", lambda: logistic)
    fresh = robust.run_experiments(Experimenter(), [load_dataset("iris")])
    assert set(fresh["experiment"]) == set(robust.EXPERIMENTS)
    assert_stored(fresh)


def test_the_first_run_on_sets_with_repeated_rows():
    assert_stored(first_run(["spect", "vote"]))


def test_the_first_run_on_larger_sets(full_data):
    assert_stored(first_run(["anneal", "segment"]))


def test_the_stored_results_put_robust_nb_ahead_of_imnb():
    study = robust.stored()
    assert (study.means().loc["RobustNB"] >= [83.0, 82.0, 81.0, 79.9]).all()
    tests = study.against_imnb()
    assert (tests["wins"] > tests["losses"]).all() and (tests["p_holm"] < 0.05).all()
    for noise in imnb.NOISE:
        loss = study.table(noise, measure="log_loss")
        test = holm_test(loss, greater_is_better=False).iloc[0]
        assert len(loss) == 75 and test["a"] == "RobustNB" and test["significant"]
        corrected = imnb.stored("corrected").table(noise)["ImNB"]
        assert study.table(noise)["ImNB"].tolist() == pytest.approx(corrected.tolist())


def test_writing_keeps_the_scores_and_shows_every_table(tmp_path):
    study = robust.stored()
    paths = study.write(tmp_path)
    assert all(path.name in paths[-1].read_text() for path in paths if path.suffix == ".csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "scores.csv"), study.scores)
    assert f"{study.table(0.3)['RobustNB'].mean():.2f}" in study.summary()


def test_a_summary_prints_a_column_of_both_numbers_and_text():
    class Mixed(robust.Reproduction):
        def _tables(self):
            return {"mixed": ("Mixed", pd.DataFrame({"p": [0.126, "< 0.001"]}), 2)}

    assert Mixed(robust.stored().scores).summary().split()[-5:] == ["0", "0.13", "1", "<", "0.001"]


def test_a_table_that_was_not_measured_is_refused():
    with pytest.raises(ValueError, match=r"one of \[0.0, 0.3\]; got 0.1"):
        robust.stored().table(0.1, experiment="one run")
