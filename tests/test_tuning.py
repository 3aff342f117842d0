import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.utils.estimator_checks import check_estimator
from test_rules import Lidstone, X, Y

from nbcore import ImpreciseMEstimateNB, MEstimateNB, MixedNB, TunedNB, load_dataset, run_study

GLASS = load_dataset("glass")
LONE = np.append(Y[:-1], "lone")


def assert_as_grid_search(estimator, grid, X, y, **options):
    ours, theirs = (s(estimator, grid, **options).fit(X, y) for s in (TunedNB, GridSearchCV))
    assert ours.best_params_ == theirs.best_params_
    assert_allclose(ours.best_score_, theirs.best_score_)
    assert set(ours.cv_results_) == {key for key in theirs.cv_results_ if "time" not in key}
    for key in filter(lambda key: key.endswith("_score"), ours.cv_results_):
        assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=1e-12)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


@pytest.mark.filterwarnings("ignore:The least populated")
@pytest.mark.parametrize("data", [(GLASS.X, GLASS.y), (X, LONE)], ids=["glass", "a lone class"])
@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (MEstimateNB(), {"m": [0, 1, 8, 50]}),
        (ImpreciseMEstimateNB(), [{"m": [1, 30], "s": [None, 9]}, {"s": [99]}]),
        (MixedNB(categorical_features="all"), {"alpha": [0.1, 1, 9]}),
        (Lidstone(), {"a": np.array([0.01, 1, 9])}),
        (MEstimateNB(), {"categorical_features": ["all", "from_dtype"]}),
    ],
)
def test_it_picks_what_grid_search_picks(estimator, grid, data):
    assert_as_grid_search(estimator, grid, *data, cv=3)


@pytest.mark.parametrize(
    "scoring", ["neg_log_loss", "f1_macro", make_scorer(f1_score, average="macro")]
)
def test_it_does_by_other_measures_too(scoring):
    cv = KFold(3, shuffle=True, random_state=0)
    assert_as_grid_search(MEstimateNB(), {"m": [1, 9, 99]}, X, Y, cv=cv, scoring=scoring)


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
def test_a_candidate_that_fails_is_named_and_passed_over():
    with pytest.warns(FitFailedWarning, match="m must be"):
        assert TunedNB(MEstimateNB(), {"m": [-1, 2]}).fit(X, Y).best_params_ == {"m": 2}
    with pytest.raises(ValueError, match="Invalid parameter 'n'"):
        TunedNB(MEstimateNB(), {"n": [1]}).fit(X, Y)


def test_in_a_study_it_chooses_as_grid_search_does():
    methods = {s.__name__: s(MEstimateNB(), {"m": [1, 99]}, cv=2) for s in (TunedNB, GridSearchCV)}
    results = run_study(methods, GLASS, noise=0.3, cv=4, classes="declared")
    for table, column in [(results.scores, "score"), (results.choices, "m")]:
        ours, theirs = table.groupby("method")[column].apply(list)
        assert ours == theirs and len(ours) == 4


def test_it_passes_scikit_learns_checks():
    check_estimator(TunedNB(MEstimateNB(), {"m": [1, 2]}), on_skip=None)


def test_splits_may_be_masks():
    fold = np.arange(len(Y)) % 3
    cv = [(fold != i, fold == i) for i in range(3)]
    assert_as_grid_search(MEstimateNB(), {"m": [3000, 1]}, X, Y, cv=cv)


@pytest.mark.filterwarnings("ignore")
def test_a_fold_without_a_score_does_not_decide_the_choice():
    X, y = np.c_[:20], np.arange(20) >= 10
    usable, one_class = (np.r_[:20:2], np.r_[1:20:2]), (np.r_[2:20], np.r_[:2])
    tuned = TunedNB(MixedNB(), {"alpha": [1, 2]}, scoring="roc_auc", cv=[usable, one_class])
    assert tuned.fit(X, y).best_score_ == 1
    with pytest.raises(ValueError, match="no candidate has a score"):
        tuned.set_params(cv=[one_class]).fit(X, y)
