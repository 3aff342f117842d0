"""Noise in the features, and noise in rows that train twice."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from test_study import awkward

from nbcore import (
    ImpreciseMEstimateNB,
    MEstimateNB,
    MixedNB,
    add_attribute_noise,
    load_dataset,
    run_study,
)

IRIS = load_dataset("iris")
COUNTING = {"mNB": MEstimateNB(), "ImNB": ImpreciseMEstimateNB(), "NB": MixedNB()}
PIPED = {name: make_pipeline(method) for name, method in COUNTING.items()}


@pytest.mark.filterwarnings("ignore:.*in no split")
def test_shared_counts_equal_fits_under_bootstrap_splits(monkeypatch):
    glass, rows = load_dataset("glass"), np.arange(214)
    samples = np.random.default_rng(0).choice(rows, (4, 214))
    options = {"cv": [(s, np.setdiff1d(rows, s)) for s in samples], "noise": [0, 0.3]}
    fitted = run_study(PIPED, glass, **options).scores
    monkeypatch.setattr(MixedNB.__base__, "fit", None)
    assert_frame_equal(run_study(COUNTING, glass, **options).scores, fitted)


def test_attribute_noise_replaces_a_share_of_each_column():
    rng, n = np.random.default_rng(0), 2000
    X = pd.DataFrame({"x": rng.exponential(size=n), "kind": rng.choice(list("aaaaaabc"), n)})
    X.loc[:999, "x"] = np.nan
    before, noisy = X.copy(), add_attribute_noise(X, 0.3, random_state=0)
    assert_frame_equal(X, before)
    assert_frame_equal(noisy, add_attribute_noise(X, 0.3, random_state=0))
    assert_frame_equal(noisy.isna(), X.isna())
    new = noisy["x"][noisy["x"] != X["x"]].dropna()
    uniform = stats.uniform(X["x"].min(), X["x"].max() - X["x"].min())
    assert len(new) == 300 and stats.kstest(new, uniform.cdf).pvalue > 0.01
    assert stats.chisquare(add_attribute_noise(X, 1, random_state=0).kind.value_counts())[1] > 0.01


def test_attribute_noise_keeps_types_ranges_and_levels():
    X = pd.DataFrame(
        {
            "whole": np.array([-128, 5, 127, 3], np.int8),
            "single": np.array([0.1, 0.2, 0.3, 0.4], np.float32),
            "huge": [-1e308, 1e308, 0, 0],
            "constant": 0.1,
            "empty": np.nan,
            "flag": [True, False, True, True],
            "text": ["a", None, "b", "b"],
            "objects": pd.array([1.5, None, 2, 3], object),
            "declared": pd.Categorical([7, 9, 7, 7], [7, 8, 9]),
        }
    ).set_axis([5, 5, 1, 0])
    for table in (X, X.drop(columns="huge").convert_dtypes()):
        noisy = add_attribute_noise(table, 1, random_state=np.random.RandomState(0))
        assert noisy.dtypes.equals(table.dtypes) and noisy.isna().equals(table.isna())
        assert set(noisy["declared"]) <= {7, 9} and set(noisy["constant"]) == {0.1}
        assert noisy["single"].between(table["single"].min(), table["single"].max()).all()
    assert_frame_equal(add_attribute_noise(X, 0), X)
    assert set(add_attribute_noise([["a", 1], ["b", 2]], 1)[:, 0]) <= {"a", "b"}
    with pytest.raises(ValueError, match=r"write 0\.3"):
        add_attribute_noise(X, 30)


def test_shared_counts_equal_fits_under_attribute_noise(monkeypatch):
    data = {"a": awkward(), "b": load_dataset("hepatitis"), "c": (IRIS.X.to_numpy(), IRIS.y)}
    options = {"noise": [0, 0.4], "cv": 2, "noise_model": "attribute", "scoring": "neg_log_loss"}
    fitted = run_study(PIPED, data, **options)
    assert (fitted.table(0.4).loc["c"] < fitted.table(0).loc["c"]).any()
    monkeypatch.setattr(MixedNB.__base__, "fit", None)
    assert_frame_equal(run_study(COUNTING, data, **options).scores, fitted.scores, rtol=1e-9)


def in_place(y, rate, *, X, classes, random_state):
    X += 10 * rate
    classes[:] = classes[::-1].copy()
    return y


@pytest.mark.parametrize(
    "model",
    [
        in_place,
        lambda y, rate, *, X, classes, random_state: (X + 10 * rate, y),
        lambda X, rate, *, random_state: X.to_numpy() + 10 * rate,
    ],
)
def test_a_users_model_changes_the_training_features_alone(model):
    class Shifted(MixedNB):
        def fit(self, X, y):
            return super().fit(X + 1, y)

    cv, before = [(np.r_[:150:2], np.r_[1:150:2])], IRIS.X.copy()
    methods = {"shared": MixedNB(), "fitted": PIPED["NB"]}
    results = run_study(methods, IRIS, noise=[0.3, 0.1, 0], cv=cv, noise_model=model)
    for rate, oracle in {0.1: Shifted(), 0: MixedNB()}.items():
        assert (results.table(rate) == cross_val_score(oracle, IRIS.X, IRIS.y, cv=cv)[0]).all(
            axis=None
        )
    assert_frame_equal(IRIS.X, before)


def test_features_of_another_shape_are_refused():
    with pytest.raises(ValueError, match=r"iris: .*X in its shape \(75, 4\)"):
        run_study(COUNTING, IRIS, noise=0.1, cv=2, noise_model=lambda X, *_, **__: X[1:])
