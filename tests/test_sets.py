"""Sets made of probabilities, and the measures of sets."""

import itertools
import math
import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from nbcore import (
    ConformalSets,
    LaplaceNB,
    NaiveCredalClassifier,
    RobustNB,
    UtilitySets,
    add_label_noise,
    load_dataset,
    run_study,
    set_scores,
)
from nbcore.sets import SCORERS, best_sets, predict_sets
from nbcore.sets._wrappers import corrected_threshold


def blobs(n, seed=0, k=4):
    rng = np.random.default_rng(seed)
    y = rng.integers(k, size=n)
    return 1.5 * np.eye(k)[y] + rng.normal(size=(n, k)), y


class Given(ClassifierMixin, BaseEstimator):
    """Takes each row for its probabilities."""

    def fit(self, X, y):
        self.classes_ = np.arange(np.shape(X)[1])
        return self

    def predict_proba(self, X):
        return np.asarray(X)


@pytest.mark.filterwarnings("ignore:too few rows")
@parametrize_with_checks(
    [
        UtilitySets(LaplaceNB()),
        ConformalSets(GaussianNB(), 0.9, 0.1, cv=2),
        ConformalSets(GaussianNB(), by_class=True, cv=2),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_measures_by_hand():
    sets = [{"a"}, {"a", "b"}, {"a", "b", "c"}, {"b"}, set(), {"a", "b"}]
    expected = {
        "u65": (1 + 0.65 + 1.6 / 3 - 0.6 / 9) / 6,
        "u80": (1 + 0.8 + 2.2 / 3 - 1.2 / 9) / 6,
        "coverage": 3 / 6,
        "worst_class_coverage": 0,
        "determinacy": 2 / 6,
        "size": 9 / 6,
        "single_accuracy": 1 / 2,
        "set_accuracy": 2 / 4,
        "set_size": 7 / 4,
        "discounted_accuracy": (1 + 1 / 2 + 1 / 3) / 6,
    }
    y = pd.Series([*"aaaaa", "never seen"], index=range(6, 0, -1), dtype="category")
    table = pd.DataFrame([{c: c in one for c in "cab"} for one in sets])
    assert set_scores(y, sets).to_dict() == pytest.approx(expected)
    assert set_scores(y, table).to_dict() == pytest.approx(expected)
    plain = set_scores([1, 2, 2], np.array([1, 2, 1]))
    assert plain["u65"] == plain["coverage"] == 2 / 3 and np.isnan(plain["set_size"])


@pytest.mark.parametrize(
    ("y", "sets", "message"),
    [
        ([1, 2], [{"a"}, {"b"}], "both text or both numbers"),
        (["a"], [{"a"}, {"b"}], "got 1 and 2"),
        ([], [], "got 0 and 0"),
        (["a", None], [{"a"}, {"b"}], "row 1 of y has no class"),
        ([0, 1], np.eye(2, dtype=bool), "name their classes"),
        ([0, 1], pd.DataFrame([[0.3, 0.7], [1, 0]]), "True and False"),
    ],
)
def test_measures_refuse(y, sets, message):
    with pytest.raises(ValueError, match=message):
        set_scores(y, sets)


def test_scorers_find_the_sets_inside_pipelines_and_searches():
    X, y = blobs(200)
    X = pd.DataFrame(X, index=range(200, 0, -1))
    pipeline = make_pipeline(StandardScaler(), "passthrough", UtilitySets(GaussianNB()))
    search = GridSearchCV(pipeline, {"utilitysets__utility": ["u65", "u80"]}, cv=2)
    search.set_params(scoring=SCORERS["coverage"]).fit(X, y)
    direct = UtilitySets(GaussianNB(), "u80").fit(X, y).predict_set(X)
    assert direct.index.equals(X.index) and predict_sets(search, X).equals(direct)
    assert SCORERS["neg_size"](search, X, y) == -direct.sum(axis=1).mean() < -1
    plain = GaussianNB().fit(X[y > 0], y[y > 0])
    assert SCORERS["u80"](plain, X, y) == plain.score(X, y)
    assert SCORERS["determinacy"](plain, X, y) == 1


def test_a_study_scores_sets():
    data = load_dataset("vote")
    folds = [(np.arange(30), np.arange(30, 435))]
    methods = {"credal": NaiveCredalClassifier(), "plain": LaplaceNB()}
    results = run_study(methods, data, cv=folds, scoring=["accuracy", *SCORERS])
    sets = NaiveCredalClassifier().fit(data.X[:30], data.y[:30]).predict_set(data.X[30:])
    expected = set_scores(data.y[30:], sets)
    assert expected["determinacy"] < 1
    for measure in ("u65", "u80", "coverage", "determinacy"):
        assert results.table(0, measure)["credal"].item() == pytest.approx(expected[measure])
    assert results.table(0, "u65")["plain"].item() == results.table(0, "accuracy")["plain"].item()


@pytest.mark.parametrize(("utility", "a", "b"), [("u65", 1.6, 0.6), ("u80", 2.2, 1.2)])
def test_no_subset_is_worth_more_than_the_best_set(utility, a, b):
    proba = np.random.default_rng(0).dirichlet([0.7] * 5, 300)
    subsets = np.array(list(itertools.product([False, True], repeat=5))[1:])
    z = 1 / subsets.sum(axis=1)
    best = subsets[(proba @ subsets.T * (a * z - b * z**2)).argmax(axis=1)]
    assert (
        (UtilitySets(Given(), utility).fit(proba, [0] * 300).predict_set(proba) == best).all().all()
    )


def test_a_tie_in_utility_goes_to_the_smaller_set():
    assert best_sets(np.array([[0.35, 0.65], [0.36, 0.64]]), "u65").sum(axis=1).tolist() == [1, 2]


@pytest.mark.parametrize("estimator", [LogisticRegression(), GaussianNB(), KNeighborsClassifier()])
def test_at_rate_0_a_fitted_estimator_gives_mapies_sets(estimator):
    mapie = pytest.importorskip("mapie.classification")
    model, new = estimator.fit(*blobs(100)), blobs(300, 2)[0]
    for n, coverage in itertools.product((39, 100, 173), (0.5, 0.8, 0.95)):
        calibration = blobs(n, 1)
        theirs = mapie.SplitConformalClassifier(model, coverage, prefit=True)
        expected = theirs.conformalize(*calibration).predict_set(new)[1][:, :, 0]
        empty = ~expected.any(axis=1)
        expected[empty, model.predict(new)[empty]] = True
        prefit = ConformalSets(model, coverage, 0, cv="prefit").fit(*calibration)
        frozen = ConformalSets(FrozenEstimator(model), coverage, 0).fit(*calibration)
        assert (prefit.predict_set(new).to_numpy() == expected).all()
        assert frozen.threshold_ == prefit.threshold_


def test_the_threshold_against_exact_fractions_with_ties():
    rng = np.random.default_rng(0)
    for rate in [Fraction(i, 10) for i in range(6)] * 5:
        proba, labels = rng.multinomial(8, [0.5, 0.3, 0.2], 20) / 8, rng.choice([0, 0, 1, 2], 20)
        level, e = Fraction(int(rng.integers(10, 21)), 20), rate / 2
        for t in np.unique(1 - proba):
            inside = 1 - proba <= t
            covered, size = int(inside[np.arange(20), labels].sum()), int(inside.sum())
            if (covered - e * size) / (20 * (1 - rate - e)) >= level:
                break
        assert corrected_threshold(proba, labels, float(level), float(rate)) == t


def test_the_correction_covers_the_true_class_with_smaller_sets():
    (X, y), (new, truth) = blobs(4000), blobs(4000, 1)
    model = ConformalSets(GaussianNB(), 0.9, 0.3).fit(X, add_label_noise(y, 0.3, random_state=0))
    corrected = set_scores(truth, model.predict_set(new))
    plain = set_scores(truth, model.recalibrated(noise_rate=0).predict_set(new))
    assert corrected["coverage"] == pytest.approx(0.9, abs=0.02) and plain["coverage"] > 0.97
    assert corrected["size"] < plain["size"] - 1
    assert model.noise_rate == model.noise_rate_ == 0.3


def test_by_default_overlap_is_not_taken_for_noise():
    model = ConformalSets(RobustNB(), cv=2).fit(*blobs(150))
    assert model.noise_rate_ == 0 < model.estimator_.noise_rate_


def imbalanced(n, seed, share):
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < share).astype(int)
    return rng.normal(y[:, None], size=(n, 1)), y


@pytest.mark.parametrize(("share", "rate"), [(0.05, 0), (0.15, 0.1)])
def test_by_class_covers_a_rare_class_too(share, rate):
    (X, y), (new, truth) = imbalanced(8000, 0, share), imbalanced(20_000, 1, share)
    y = add_label_noise(y, rate, random_state=0)
    model = ConformalSets(LogisticRegression(), noise_rate=rate, by_class=True).fit(X, y)
    sets = model.predict_set(new)
    covered = [sets[c][truth == c].mean() for c in (0, 1)]
    assert (
        set_scores(truth, sets)["worst_class_coverage"]
        == min(covered)
        == pytest.approx(0.9, abs=0.03)
    )
    assert SCORERS["worst_class_coverage"](model.recalibrated(by_class=False), new, truth) < 0.5


def test_a_class_threshold_is_the_conformal_quantile_of_its_own_rows():
    proba, y = np.random.default_rng(0).dirichlet([1] * 3, 67), np.repeat([0, 1, 2], [40, 19, 8])
    model = ConformalSets(Given().fit(proba, y), by_class=True, cv="prefit")
    with pytest.warns(
        UserWarning, match=r"needs 9 .* each class, so every set holds \[2\]"
    ) as said:
        model.fit(proba, y)
    expected = [np.sort(1 - proba[y == c, c])[rank - 1] for c, rank in enumerate([37, 18])]
    assert model.threshold_.tolist() == [*expected, math.inf] and model.predict_set(proba)[2].all()
    assert said[0].filename == __file__


def test_the_estimated_rate_is_the_estimators_own():
    X, y = blobs(150)
    model = ConformalSets(make_pipeline(StandardScaler(), RobustNB()), 0.9, "estimated", cv=2).fit(
        X, y
    )
    assert model.noise_rate_ == model.estimator_[-1].noise_rate_ > 0
    assert model.threshold_ == model.recalibrated(noise_rate=model.noise_rate_).threshold_


def test_groups_keep_duplicates_from_vouching_for_each_other():
    X, y = blobs(60)
    X, y, groups = X.repeat(4, axis=0), y.repeat(4), np.arange(60).repeat(4)
    model = ConformalSets(KNeighborsClassifier(1), 0.9, 0)
    assert model.fit(X, y).threshold_ == 1
    X = X + np.random.default_rng(0).normal(0, 0.01, X.shape)  # near copies need their groups
    assert model.fit(X, y).threshold_ == 0 and model.fit(X, y, groups).threshold_ == 1


def test_folds_follow_the_seed_and_may_lack_a_class():
    X, y = blobs(40, k=2)
    y[1:], y[0] = 0, 1
    assert ConformalSets(LogisticRegression(), 0.97, 0).fit(X, y).threshold_ == 1
    X, y = blobs(80)
    thresholds = [
        ConformalSets(GaussianNB(), 0.8, 0, random_state=seed).fit(X, y).threshold_
        for seed in (None, None, 1, 1, 2)
    ]
    assert thresholds[0] == thresholds[1] != thresholds[2] == thresholds[3] != thresholds[4]


@pytest.mark.parametrize(("coverage", "needed"), [(0.8, 4), (0.9, 9), (0.95, 19)])
def test_too_few_rows_give_full_sets_and_a_warning(coverage, needed):
    X, y = np.arange(needed)[:, None] % 2, np.arange(needed) % 2
    model = ConformalSets(LaplaceNB(), coverage, 0)
    with warnings.catch_warnings(action="error"):
        assert model.fit(X, y).threshold_ < math.inf
    with pytest.warns(UserWarning, match=f"too few rows.* needs {needed} "):
        assert model.fit(X[1:], y[1:]).predict_set(X).all(axis=None)


def test_calibration_rows_of_an_unknown_class_are_misses():
    X, y = blobs(200)
    with pytest.warns(UserWarning, match="never saw"):
        model = ConformalSets(GaussianNB().fit(X[y > 0], y[y > 0]), 0.9, 0, cv="prefit").fit(X, y)
    assert model.predict_set(X).all(axis=None)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (UtilitySets(LinearSVC()), "LinearSVC has no predict_proba"),
        (UtilitySets(GaussianNB), r"write GaussianNB\(\)"),
        (UtilitySets(GaussianNB(), "u70"), "utility must be 'u65' or 'u80'"),
        (ConformalSets(NaiveCredalClassifier()), "needs an estimator with probabilities"),
        (ConformalSets(GaussianNB(), 0.9, "estimated"), "GaussianNB estimates none"),
        (ConformalSets(GaussianNB(), by_class="no"), "by_class must be True or False"),
        *((ConformalSets(GaussianNB(), c, 0), "coverage must") for c in (0, 1, 90, np.nan, "0.9")),
        (ConformalSets(GaussianNB(), 0.9, 0.75), "below 0.75"),
        (ConformalSets(GaussianNB(), 0.9, 30), "noise_rate.*write 0.3"),
        (ConformalSets(GaussianNB(), 0.9, "auto"), "noise_rate must"),
        (ConformalSets(GaussianNB(), 0.9, 0, cv=1), "cv must"),
        (ConformalSets(GaussianNB(), 0.9, 0, cv="fitted"), "'prefit'"),
        (ConformalSets(GaussianNB(), 0.9, 0, cv="prefit"), "FrozenEstimator"),
    ],
)
def test_refusals(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*blobs(40))
    with pytest.raises(NotFittedError):
        model.predict_set(blobs(2)[0])


def test_labels_match_whatever_their_case_unless_the_case_tells_classes_apart():
    assert set_scores(["ILL", "well"], [{"ill"}, {"ill"}])["coverage"] == 0.5
    assert set_scores(["1", "2"], [1, 2])["coverage"] == 1
    assert set_scores(["a", "A"], ["a", "a"])["coverage"] == 0.5
