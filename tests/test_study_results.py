"""Several measures, predictions and choices: fresh, resumed, and opened by ``load_results``."""

import json
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from test_study_store import counting_fits

from nbcore import (
    Dataset,
    LaplaceNB,
    MEstimateNB,
    MixedNB,
    TunedNB,
    WekaStratifiedKFold,
    compare,
    load_dataset,
    load_results,
    run_study,
)
from nbcore.study import _run

IRIS, GLASS = load_dataset("iris"), load_dataset("glass")
THREE = ["accuracy", "neg_log_loss", "roc_auc"]
TUNED = {
    "tuned": TunedNB(MEstimateNB(), {"m": [1, 50]}, cv=2),
    "tree": GridSearchCV(DecisionTreeClassifier(), {"max_depth": [None]}, cv=2),
    "NB": MixedNB(),
}


def test_each_of_several_measures_is_what_it_is_alone():
    methods, options = (
        {"NB": LaplaceNB(), "tree": DecisionTreeClassifier()},
        {"noise": 0.2, "cv": 3},
    )
    together = run_study(methods, GLASS, scoring=THREE, **options)
    assert together.measures == THREE
    for name, rows in together.scores.groupby("measure"):
        alone = run_study(methods, GLASS, scoring=[name], **options)
        assert_frame_equal(rows.drop(columns="measure").reset_index(drop=True), alone.scores)
        assert_frame_equal(together.table(measure=name), alone.table())
    assert_frame_equal(together.table(), together.table(0.2, "accuracy"))
    with pytest.raises(ValueError, match="no measure 'f1'"):
        together.table(measure="f1")


def test_measures_share_one_fit_and_one_prediction():
    calls = Counter()

    class Counted(GaussianNB):
        def __getattribute__(self, name):
            method = super().__getattribute__(name)
            if name not in ("fit", "predict", "predict_proba"):
                return method
            return type(method)(lambda _, *args: calls.update([name]) or method(*args), self)

    scoring = {name: name for name in THREE} | {"F1": make_scorer(f1_score, average="macro")}
    scoring |= {"own": lambda model, X, y: isinstance(model, Counted) * len(model.theta_)}
    scoring |= {"noise": lambda model, X, y, wrong: wrong.mean()}
    results = run_study(
        {"m": Counted()}, IRIS, noise=0.2, cv=3, scoring=scoring, keep_predictions=True
    )
    assert calls == {"fit": 3, "predict": 3, "predict_proba": 3}
    assert_allclose([results.table(measure=m).iloc[0, 0] for m in ("own", "noise")], [3, 0.2])


def test_a_measure_that_fails_leaves_the_others():
    with pytest.warns(FitFailedWarning, match="predict_proba"):
        results = run_study(
            {"svm": LinearSVC()}, IRIS, cv=2, scoring=THREE[:2], keep_predictions=True
        )
    assert [results.table(measure=m).isna().iloc[0, 0] for m in THREE[:2]] == [False, True]
    assert results.predictions.filter(like="proba").isna().all(axis=None)
    assert results.predictions["predicted"].notna().all()


@pytest.mark.parametrize("scoring", [[], ["accuracy", "accuracy"], {"a": "acuracy"}])
def test_bad_measures_are_refused(scoring):
    with pytest.raises(ValueError, match=r"^scoring"):
        run_study({"NB": MixedNB()}, IRIS, scoring=scoring)


@pytest.mark.parametrize("method", [MixedNB(), GaussianNB()])
def test_predictions_are_those_of_cross_val_predict(method):
    cv, y = WekaStratifiedKFold(3), GLASS.y.astype(str)
    kept = run_study({"m": method}, GLASS, cv=cv, keep_predictions=True).predictions.sort_values(
        "row"
    )
    proba = cross_val_predict(method, GLASS.X, y, cv=cv, method="predict_proba")
    assert_allclose(kept[[f"proba_{label}" for label in sorted(set(y))]], proba, atol=1e-12)
    assert kept["predicted"].tolist() == cross_val_predict(method, GLASS.X, y, cv=cv).tolist()
    assert kept["true"].tolist() == y.tolist()


def test_predictions_past_the_limit_are_refused_before_any_fit(monkeypatch):
    monkeypatch.setattr(_run, "MAX_KEPT_CELLS", 1000)
    with pytest.warns(UserWarning, match="none are kept"):
        assert run_study(TUNED, IRIS, cv=2, keep_predictions="first repeat").predictions.empty
    monkeypatch.setattr(GaussianNB, "fit", lambda *_: pytest.fail("it was fitted"))
    with pytest.raises(ValueError, match=r"keep_predictions: .*limit"):
        run_study({"NB": GaussianNB()}, IRIS, keep_predictions=True)


def assert_same(found, expected):
    for name in ("scores", "predictions", "choices"):
        assert_frame_equal(getattr(found, name), getattr(expected, name), check_exact=True)
    assert found.measures == expected.measures


@pytest.mark.filterwarnings("error")
def test_everything_resumes_and_loads(tmp_path):
    cv = WekaStratifiedKFold(4, n_repeats=3)
    data = {"words": IRIS, "numbers": (IRIS.X[::-1], IRIS.y.cat.codes[::-1] + 7)}
    options = {"cv": cv, "scoring": THREE[1::-1], "results_dir": tmp_path}

    def without_a_fit(keep):
        results, fits = counting_fits(TUNED, data, keep_predictions=keep, **options)
        assert fits == 0
        return results

    without = run_study(TUNED, data, **options)
    assert without.choices.query("method == 'tree'")["max_depth"].tolist() == [None] * 24
    assert_same(without_a_fit("first repeat"), without)
    fresh = run_study(TUNED, data, keep_predictions=True, **options)
    assert len(fresh.predictions) == 2 * 3 * 3 * 150
    assert_allclose(np.nansum(fresh.predictions.filter(like="proba").to_numpy(float), axis=1), 1)
    assert_same(without_a_fit(True), fresh)
    assert_same(load_results(tmp_path), fresh)
    first = without_a_fit("first repeat").predictions
    assert_frame_equal(first, fresh.predictions.query("repeat == 0").reset_index(drop=True))


def test_damaged_predictions_are_computed_again(tmp_path):
    options = {"cv": 2, "keep_predictions": True, "results_dir": tmp_path}
    fresh = run_study({"NB": MixedNB()}, IRIS, **options)
    (file,) = tmp_path.rglob("*.parquet")
    file.write_bytes(file.read_bytes()[:-9])
    assert_same(run_study({"NB": MixedNB()}, IRIS, **options), fresh)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"methods": {"mNB": MEstimateNB(50)}}, "mNB"),
        ({"cv": 4}, "iris"),
        ({"random_state": 1}, "iris"),
        ({"noise_model": "pair"}, "iris"),
        ({"datasets": {"iris": (IRIS.X.iloc[:, :1], IRIS.y)}}, "iris"),
    ],
)
def test_two_versions_are_kept_apart(tmp_path, change, name):
    base = {"methods": {"mNB": MEstimateNB()}, "datasets": IRIS, "noise": 0.3, "cv": 3}
    means = [run_study(**o, results_dir=tmp_path).table().iloc[0, 0] for o in (base, base | change)]
    with pytest.warns(UserWarning, match=f"2 versions of {name}"):
        table = load_results(tmp_path).table()
    found = table.iloc[0] if name == "mNB" else table.iloc[:, 0]
    assert found.to_dict() == {f"{name} (version {v + 1})": means[v] for v in range(2)}


def test_loading_says_what_is_missing(tmp_path):
    with pytest.raises(ValueError, match="no stored results"):
        load_results(tmp_path / "nothing")
    run_study({"a": MixedNB(), "b": LaplaceNB()}, IRIS, results_dir=tmp_path)
    file, other, *_ = tmp_path.rglob("*.json")
    file.write_text("{")
    with pytest.warns(UserWarning) as caught:
        assert len(load_results(tmp_path).scores) == 190
    assert (
        pd.Series(caught.list).map(lambda w: str(w.message)).str.contains("damaged|90 folds").sum()
        == 2
    )
    other.write_text(json.dumps(json.loads(other.read_text()) | {"format": 99}))
    with pytest.raises(ValueError, match="later nbcore"):
        load_results(tmp_path)


def test_other_rows_or_parameters_are_kept_apart_even_where_nothing_overlaps(tmp_path):
    run_study({"a": MEstimateNB(1)}, {"d": (IRIS.X[::-1], IRIS.y)}, cv=2, results_dir=tmp_path)
    run_study({"b": MixedNB()}, {"d": IRIS}, cv=2, results_dir=tmp_path)
    run_study({"a": MEstimateNB(9)}, GLASS, cv=2, results_dir=tmp_path)
    with pytest.warns(UserWarning, match="2 versions"):
        scores = load_results(tmp_path).scores
    assert set(scores["dataset"] + ": " + scores["method"]) == {
        "d (version 1): a (version 1)",
        "d (version 2): b",
        "glass: a (version 2)",
    }


@pytest.mark.filterwarnings("error")
def test_the_forms_that_compare_gives_each_method_are_no_versions(tmp_path):
    data, options = [IRIS, load_dataset("hepatitis")], {"noise": 0, "folds": 2, "repeats": 1}
    made = compare(data, {"g": GaussianNB()}, methods=["ImNB"], results_dir=tmp_path, **options)
    assert_frame_equal(load_results(tmp_path).table(), made.results.table(), check_like=True)


def test_stored_predictions_are_never_shortened(tmp_path):
    options = {"cv": WekaStratifiedKFold(2, n_repeats=2), "results_dir": tmp_path}
    run_study({"NB": MixedNB()}, IRIS, keep_predictions=True, **options)
    run_study({"NB": MixedNB()}, IRIS, keep_predictions="first repeat", scoring=THREE, **options)
    assert len(load_results(tmp_path).predictions) == 300


def test_a_users_own_tuner_may_name_things_as_it_likes(tmp_path):
    class Tuner(GaussianNB):
        estimator, param_grid, best_params_ = None, (1, 2), (0.5, 3)

    results = run_study({"t": Tuner()}, IRIS, cv=2, classes="declared", results_dir=tmp_path)
    assert results.failures.empty and results.choices.empty


def test_a_study_of_our_own_rules_loads_none_of_scikit_learns_large_modules():
    code = (
        "import sys; from nbcore import LaplaceNB, load_dataset, run_study;"
        "run_study({'NB': LaplaceNB()}, load_dataset('iris'), cv=2); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    large = {f"sklearn.{name}" for name in ("calibration", "compose", "ensemble", "impute")}
    assert not large & set(loaded.stdout.split())


def test_inner_folds_that_ignore_the_groups_do_not_reach_the_test_rows():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(200), 4)
    X = pd.DataFrame(random.normal(size=(200, 4))[groups] + random.normal(0, 0.01, (800, 4)))
    coins = Dataset("coins", X, pd.Series(random.integers(0, 2, 200)[groups]), groups=groups)
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 15]}, cv=2)
    methods = {
        "bagged search": BaggingClassifier(search, n_estimators=2),
        "out of bag": RandomForestClassifier(20, oob_score=True),
    }
    with pytest.warns(UserWarning, match="ignore the groups"):
        assert run_study(methods, coins, cv=3).table().max(axis=None) < 0.6  # a leak gives 1
