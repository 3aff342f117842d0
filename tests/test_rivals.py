"""The tuned rivals equal what a careful user of scikit-learn would build."""

import numpy as np
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, scale
from sklearn.svm import SVC

from nbcore import WekaStratifiedKFold, add_label_noise, load_dataset
from nbcore.papers import robust


@pytest.mark.parametrize(
    ("rival", "plain"),
    [
        (robust.ScaledSVM(), SVC()),
        (robust.ShrinkageLDA(), LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")),
    ],
)
def test_mixed_columns_and_missing_values_are_encoded_as_in_a_pipeline(rival, plain):
    X, y = (data := load_dataset("hepatitis")).X, data.y
    numbers = make_pipeline(StandardScaler(), SimpleImputer())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=levels
    )
    oracle = make_pipeline(columns, plain).fit(X[:100], y[:100])
    rival.fit(X[:100], y[:100])
    answer = "predict_proba" if hasattr(oracle, "predict_proba") else "decision_function"
    assert hasattr(rival, "predict_proba") == hasattr(oracle, "predict_proba")
    assert getattr(rival, answer)(X[100:]) == pytest.approx(getattr(oracle, answer)(X[100:]))
    assert (rival.predict(X[100:]) == oracle.predict(X[100:])).all()


def test_the_forest_takes_the_leaves_that_do_best_out_of_bag():
    wine = load_dataset("wine")
    y = add_label_noise(wine.y, 0.3, random_state=0)
    forests = [
        RandomForestClassifier(min_samples_leaf=size, oob_score=True, random_state=0)
        for size in (1, 3, 10)
    ]
    best = max(forests, key=lambda forest: forest.fit(scale(wine.X), y).oob_score_)
    model = robust.TunedForest(random_state=0).fit(wine.X, y)
    assert model.best_params_["min_samples_leaf"] == best.min_samples_leaf > 1
    assert model.predict_proba(wine.X) == pytest.approx(best.predict_proba(scale(wine.X)))


def test_logistic_regression_picks_what_a_grid_search_picks():
    wine = load_dataset("wine")
    y = add_label_noise(wine.y, 0.3, random_state=0)
    grid = {"C": [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]}
    search = GridSearchCV(
        LogisticRegression(), grid, scoring="neg_log_loss", cv=WekaStratifiedKFold(3)
    )
    expected = search.fit(scale(wine.X), y).best_params_
    assert robust.TunedLogistic().fit(wine.X, y).best_params_ == expected


def test_tuning_keeps_groups_whole():
    rng, groups = np.random.default_rng(0), np.arange(30).repeat(6)
    X, y = rng.normal(size=(30, 40))[groups], (np.arange(30) % 2)[groups]
    assert robust.TunedLogistic().fit(X, y).best_params_["C"] >= 10  # it learns them by heart
    assert robust.TunedLogistic().fit(X, y, groups).best_params_["C"] <= 0.1


@pytest.mark.parametrize(("rows", "folds"), [(1999, 10), (2000, 2), (10_000, 1)])
def test_first_folds_are_the_papers(rows, folds):
    y = np.arange(rows) % 3
    paper = list(WekaStratifiedKFold(n_repeats=2).split(y, y))
    ours = list(robust.FirstFolds(n_repeats=2).split(y, y))
    assert len(ours) == robust.FirstFolds(n_repeats=2).get_n_splits(y)
    for mine, theirs in zip(ours, paper[:folds] + paper[10 : 10 + folds], strict=True):
        assert all(map(np.array_equal, mine, theirs))
