import pickle
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, ShuffleSplit
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from nbcore import RobustNB, RobustStack, add_label_noise, load_dataset, pair_label_noise
from nbcore._support.one_hot import OneHot, StandardScores
from nbcore.robust import _base_classifiers, _stack
from nbcore.robust._stack import ablations

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(_base_classifiers.Forest, "size", 10)


def blobs(n, k=2, d=4, apart=3.0, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(k, size=n)
    return rng.normal(size=(n, d)) + apart * (np.arange(d) % k == y[:, None]), y


def mixed(n=90):
    X, y = blobs(n, k=3, d=3)
    frame = pd.DataFrame({"a": X[:, 0], "b": np.where(X[:, 1] > 1.5, "up", "down"), "c": X[:, 2]})
    frame["d"], frame["id"] = X[:, 0] > 1.5, [f"row {i}" for i in range(n)]
    frame.loc[::7, "a"] = frame.loc[::5, "b"] = None
    return frame.set_axis(range(n, 0, -1)), np.array(["x", "y", "z"])[y]


class Spy(ClassifierMixin, BaseEstimator):
    """Notes whether it is asked about a row whose first value it was trained on."""

    leaks: ClassVar[list] = []

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), set(np.asarray(X)[:, 0])
        return self

    def predict(self, X):
        self.leaks.append(bool(self.seen_ & set(np.asarray(X)[:, 0])))
        return self.classes_[np.zeros(len(X), int)]


@parametrize_with_checks([RobustStack(cv=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("transition", ["fitted", np.eye(3) * 0.7 + 0.1])
def test_the_objective_has_the_right_gradient(monkeypatch, transition):
    monkeypatch.setattr(_stack, "anchor_counts", lambda *_: np.arange(9.0).reshape(3, 3))
    rng, checked = np.random.default_rng(0), []

    def check(objective, start, *_):
        x = start + rng.uniform(0, 0.3, len(start))
        steps = 1e-6 * np.eye(len(x))
        slopes = [(objective(x + h)[0] - objective(x - h)[0]) / 2e-6 for h in steps]
        checked.append(objective(x)[1] == pytest.approx(slopes, abs=1e-5))
        return x

    monkeypatch.setattr(_stack, "minimize_scaled", check)
    evidence, labels = rng.normal(size=(2, 30, 3)), rng.integers(3, size=30)
    _stack.fit_meta_learner(evidence, labels, rng.random(30), np.ones(2), transition)
    assert checked and all(checked)


def test_the_learners_match_scikit_learns(monkeypatch):
    (Z, y), (new, _) = blobs(3000, k=3, apart=1), blobs(50, k=3, apart=1, seed=1)
    monkeypatch.setattr(_base_classifiers.Discriminant, "rounds", 0)
    monkeypatch.setattr(_base_classifiers, "ledoit_wolf_shrinkage", lambda *_, **__: 0)
    theirs = LinearDiscriminantAnalysis().fit(Z, y).predict_proba(new)
    assert _base_classifiers.Discriminant(3, 0).fit(Z, y).predict_proba(new) == pytest.approx(
        theirs, abs=0.005
    )

    Z, y = Z[:200], y[:200]
    ours = _base_classifiers.KernelRidge(3, 0).fit(Z, y)
    ridge = KernelRidge(kernel="rbf", gamma=1).fit(Z * ours.stretch, np.eye(3)[y] - ours.prior)
    theirs = (ours.prior + ridge.predict(new * ours.stretch)).clip(0)
    assert ours.predict_proba(new) == pytest.approx(theirs / theirs.sum(axis=1, keepdims=True))

    ours = _base_classifiers.Neighbours(3, 0, count=7, power=1).fit(Z, y)
    by_rank = KNeighborsClassifier(7, weights=lambda d: np.ones_like(d) / np.arange(2, 9))
    theirs = by_rank.fit(Z * ours.stretch, y).predict_proba(new * ours.stretch)
    assert ours.predict_proba(new) == pytest.approx(theirs)


def test_the_attributes_follow_from_the_formulas():
    X, y = mixed()
    model = RobustStack(random_state=0).fit(X, y)
    offsets = model.explain(X.iloc[0]).loc["(prior)"].to_numpy()
    votes = np.array(list(model.out_of_fold_proba_.values()))
    p = softmax(offsets + np.tensordot(model.weights_, np.log(votes + 1 / 3), 1), axis=1)
    T, rows, given = model.transition_, np.arange(len(y)), np.searchsorted(model.classes_, y)
    wrong = 1 - p[rows, given] * T[given, given] / (p @ T)[rows, given]
    assert model.label_error_proba_ == pytest.approx(wrong)
    assert model.noise_rate_ == pytest.approx(wrong.mean())
    assert T.sum(axis=1) == pytest.approx(1) and (T.argmax(axis=1) == range(3)).all()
    for i in range(5):
        explained = softmax(model.explain(X.iloc[i]).sum())
        assert explained == pytest.approx(model.predict_proba(X.iloc[[i]])[0])


@pytest.mark.parametrize("rate", [0.0, 0.3])
def test_even_noise_is_found_and_gives_an_even_matrix(rate):
    X, y = blobs(1500, k=3, d=6)
    noisy = add_label_noise(y, rate, random_state=0)
    model = RobustStack(random_state=0).fit(X, noisy)
    assert model.noise_rate_ == pytest.approx(rate, abs=0.03)
    assert model.transition_ == pytest.approx(np.where(np.eye(3), 1 - rate, rate / 2), abs=0.05)
    assert model.score(*blobs(500, k=3, d=6, seed=1)) > 0.97
    assert np.mean((model.label_error_proba_ > 0.5) == (noisy != y)) > 0.97


def test_uneven_noise_is_found():
    X, y = blobs(800, k=4, d=8)
    model = RobustStack(random_state=0).fit(X, pair_label_noise(y, 0.3, random_state=0))
    expected = 0.7 * np.eye(4) + 0.3 * np.roll(np.eye(4), 1, axis=1)
    assert model.transition_ == pytest.approx(expected, abs=0.08)


def votes_that_learnt_the_noise(n, k, apart, noise):
    """Return the evidence of a classifier that knows p T exactly, the labels and the classes."""
    X, y = blobs(n, k, d=k, apart=apart)
    labels = noise(y, 0.1, random_state=0) if noise else y
    proba = softmax(apart * X, axis=1) @ pd.crosstab(y, labels, normalize="index").to_numpy()
    order = labels.argsort()  # as in a file that is sorted by class
    return _stack.as_evidence(proba[None, order].round(2)), labels[order], y[order]


@pytest.mark.parametrize("n", [4000, 30_000])
@pytest.mark.parametrize(("k", "noise"), [(2, add_label_noise), (4, pair_label_noise)])
def test_the_rate_does_not_fade_as_the_table_grows(n, k, noise):
    evidence, labels, y = votes_that_learnt_the_noise(n, k, 3.8, noise)
    wrong = _stack.fit_meta_learner(evidence, labels, np.ones(n), np.ones(1)).wrong(
        evidence, labels
    )
    assert wrong.mean() == pytest.approx(0.1, abs=0.02)
    assert np.mean(wrong[labels != y] > 0.5) > 0.85


@pytest.mark.parametrize("apart", [0, 0.3, 0.7, 2])
def test_overlap_gives_no_anchor_points(apart):
    evidence, labels, _ = votes_that_learnt_the_noise(4000, 2, apart, None)
    noiseless = _stack.MetaLearner(np.ones(1), np.zeros(2), np.eye(2))
    assert _stack.anchor_counts(noiseless, evidence, labels, np.ones(4000)) is None


def test_a_large_table_is_boosted_in_halves_that_keep_groups_whole(monkeypatch):
    monkeypatch.setattr(_base_classifiers, "_LARGE", 200)
    monkeypatch.setattr(_base_classifiers.Boosting, "rounds", 5)
    X, y = blobs(600, k=3, d=3, apart=4)
    y[0] = 3  # a class that one half lacks
    model = RobustStack(classes=range(5), random_state=0).fit(X, y)
    for name in ("RobustNB", "boosting"):
        assert np.mean(model.out_of_fold_proba_[name].argmax(axis=1) == y) > 0.9
    assert model.score(*blobs(200, k=3, d=3, apart=4, seed=1)) > 0.95

    groups, spy = np.arange(600) // 6, _base_classifiers.UsersClassifier("", Spy(), np.arange(4))
    Spy.leaks.clear()
    _base_classifiers.Halves(spy, 0).fit_out_of_bag(groups[:, None], y, groups, None)
    assert Spy.leaks == [False, False]


def test_label_probabilities_hold_where_overlap_passes_for_noise():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(4000, 1)) + rng.normal(scale=0.1, size=(4000, 1))
    y = rng.random(4000) < np.where(X[:, 0] > 0.5, 0.8, 0.2)
    model = RobustStack([GaussianNB()]).fit(X, y)
    assert model.predict_label_proba([[0], [1]])[:, 1] == pytest.approx([0.2, 0.8], abs=0.03)
    assert model.predict_proba([[1]])[0, 1] > 0.9


def test_it_sees_what_naive_bayes_cannot():
    X = np.random.default_rng(0).uniform(-1, 1, (900, 3))
    y = X[:, 0] * X[:, 1] > 0
    noisy = add_label_noise(y[:600], 0.2, random_state=0)
    assert RobustStack(random_state=0).fit(X[:600], noisy).score(X[600:], y[600:]) > 0.88
    assert RobustNB().fit(X[:600], noisy).score(X[600:], y[600:]) < 0.65


def test_a_copied_table_gives_the_same_model():
    wine = load_dataset("wine")
    noisy, rows = add_label_noise(wine.y, 0.2, random_state=0), np.tile(np.arange(178), 5)
    once = RobustStack(random_state=0).fit(wine.X, noisy)
    copied = RobustStack(random_state=0).fit(wine.X.iloc[rows], noisy.iloc[rows])
    assert copied.noise_rate_ == pytest.approx(once.noise_rate_)
    assert copied.label_error_proba_ == pytest.approx(once.label_error_proba_[rows])


@pytest.mark.parametrize("cv", [5, KFold(3)])
def test_duplicates_and_groups_are_held_out_together(cv):
    X, y = blobs(60)
    rows = np.tile(np.arange(60), 3)
    relabelled = add_label_noise(y[rows], 0.2, random_state=0)
    visits = np.column_stack([rows, blobs(180)[0]])
    Spy.leaks.clear()
    RobustStack([Spy()], cv=cv).fit(X[rows], relabelled)
    RobustStack([Spy()], cv=cv).fit(X[rows], relabelled, groups=np.arange(180) // 2)
    RobustStack([Spy()], cv=cv).fit(visits, relabelled, groups=rows.astype(str))
    assert Spy.leaks and not any(Spy.leaks)
    RobustStack([Spy()], cv=cv).fit(visits, relabelled)
    assert any(Spy.leaks)


def test_the_forests_keep_groups_together_too():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(100), 4)
    X = rng.normal(size=(100, 5))[groups] + rng.normal(scale=0.01, size=(400, 5))
    y = rng.integers(2, size=100)[groups]

    def aucs(**given):
        votes = RobustStack(random_state=0).fit(X, y, **given).out_of_fold_proba_
        return {name: roc_auc_score(y, proba[:, 1]) for name, proba in votes.items()}

    assert aucs()["extra trees"] > 0.95 and max(aucs(groups=groups).values()) < 0.65


def test_chance_repeats_stay_informative():
    rng = np.random.default_rng(0)
    X = rng.random((1200, 4)) < 0.5
    y = X.sum(axis=1) % 2  # only its duplicates tell a row's class
    model = RobustStack(random_state=0).fit(X, add_label_noise(y, 0.2, random_state=0))
    assert model.score(X, y) == 1 and model.noise_rate_ == pytest.approx(0.2, abs=0.03)


def test_any_classifiers_take_a_raw_table():
    X, y = mixed()
    classifiers = [
        LogisticRegression(class_weight={"x": 2}),
        SVC(),
        ("codes", OutputCodeClassifier(GaussianNB())),
        RobustNB(classes=["z", "y", "x", "w"]),
        DecisionTreeClassifier(),
        DecisionTreeClassifier(max_depth=2),
    ]
    model = RobustStack(classifiers, random_state=0).fit(X, y)
    assert model.member_names_[2::3] == ["codes", "DecisionTreeClassifier 2"]
    assert model.score(X, y) > 0.9 and not hasattr(classifiers[0], "coef_")
    votes = model.out_of_fold_proba_["RobustNB"]
    assert np.mean(model.classes_[votes.argmax(axis=1)] == y) > 0.85
    as_array = RobustStack(classifiers, random_state=0).fit(X.to_numpy(), y)
    assert as_array.weights_ == pytest.approx(model.weights_)


def test_a_base_classifier_that_guesses_gets_no_weight():
    X, y = blobs(600, apart=1)
    weights = (
        RobustStack([DummyClassifier(strategy="stratified"), GaussianNB()], random_state=0)
        .fit(X, y)
        .weights_
    )
    assert 0 <= weights[0] < weights[1] / 10


def test_results_depend_on_the_seed_alone():
    X, y = mixed()
    model = pickle.loads(pickle.dumps(RobustStack(random_state=1).fit(X, y)))
    again = RobustStack(random_state=1, n_jobs=2).fit(X, y)
    assert np.array_equal(model.predict_proba(X), again.predict_proba(X))


@pytest.mark.parametrize(
    ("X", "y", "classes"),
    [
        ([[1.0]], ["a"], None),
        ([[1.0]], ["b"], ["a", "b"]),
        ([[1.0], [2.0]], ["a", "b"], None),
        ([["u"], ["v"], ["w"]], [0, 1, 2], None),
        ([[7.0]] * 4, list("abbb"), None),
        ([[np.nan, 0.0]] * 4, list("abbb"), list("cba")),
        ([[-1.7e308], [1.7e308]] * 5, [0, 1] * 5, None),
        ([[float(i)] for i in range(21)], [0] * 10 + [1] * 10 + [2], None),
    ],
)
@pytest.mark.parametrize("classifiers", [None, [DummyClassifier()]])
def test_tiny_constant_and_one_class_data(X, y, classes, classifiers):
    model = RobustStack(classifiers, classes=classes, random_state=0).fit(X, y)
    assert model.classes_.tolist() == sorted(classes or set(y))
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert set(model.predict(X)) <= set(y)
    assert ((model.label_error_proba_ >= 0) & (model.label_error_proba_ <= 1)).all()


@pytest.mark.parametrize("kind", [RobustNB, RobustStack])
def test_classes_are_sorted_and_a_failed_refit_leaves_the_old_model(kind, monkeypatch):
    X, y = mixed()
    model = kind(classes=["z", "x", "y"]).fit(X, y)
    before = model.predict_proba(X)
    assert model.classes_.tolist() == ["x", "y", "z"]
    assert roc_auc_score(y, before, multi_class="ovr") > 0.95
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(RobustNB, "_learn", lambda *_: 1 / 0)
        model.fit(blobs(30)[0], np.resize(["x", "z"], 30))
    assert np.array_equal(model.predict_proba(X), before)


def test_robust_nb_takes_weights_that_add_up_to_one():
    X, y = mixed()
    shares = RobustNB().fit(X, y, sample_weight=np.full(len(y), 1 / len(y)))
    assert shares.predict_proba(X) == pytest.approx(RobustNB().fit(X, y).predict_proba(X), abs=1e-3)


def test_wide_data_and_a_wild_value():
    X, y = blobs(140, d=600, apart=0.6)
    assert RobustStack(cv=2, random_state=0).fit(X[:40], y[:40]).score(X[40:], y[40:]) > 0.95
    X, y = blobs(100, d=1, apart=6)
    X[0] = 1e30
    votes = RobustStack(random_state=0).fit(X, y).out_of_fold_proba_
    assert min(np.mean(proba.argmax(axis=1) == y) for proba in votes.values()) > 0.9


def test_an_ablation_equals_a_stack_fitted_without_that_base_classifier():
    (X, y), classifiers = blobs(100, apart=1), [GaussianNB(), KNeighborsClassifier()]
    model = RobustStack(classifiers).fit(X, y)
    variants = ablations(model, X)
    assert variants["whole"] == pytest.approx(model.predict_proba(X))
    without = RobustStack(classifiers[1:]).fit(X, y).predict_proba(X)
    assert variants["without GaussianNB"] == pytest.approx(without)
    assert variants["GaussianNB alone"] == pytest.approx(GaussianNB().fit(X, y).predict_proba(X))
    assert abs(variants["no noise model"] - variants["whole"]).max() > 0.01


@pytest.mark.parametrize(
    ("settings", "groups", "message"),
    [
        ({"estimators": []}, None, "estimators must be"),
        ({"estimators": GaussianNB()}, None, "estimators must be"),
        ({"estimators": [GaussianNB]}, None, "pass an instance"),
        ({"estimators": [LinearRegression()]}, None, "is a regressor"),
        ({"cv": 1}, None, "cv must be"),
        ({"cv": "five"}, None, "cv must be"),
        ({"cv": ShuffleSplit(2)}, None, "every row"),
        ({}, [1] * 30, "one group"),
        ({}, [1, 2], "group"),
    ],
)
def test_bad_arguments_are_named(settings, groups, message):
    with pytest.raises(ValueError, match=message):
        RobustStack(**settings).fit(*blobs(30), groups=groups)


def test_the_encoder_agrees_with_pandas_and_keeps_the_frequent_levels():
    X = pd.DataFrame({"x": [1, 2, np.nan, 5, 2, 2], "c": ["a", "b", "b", None, "b", None]})
    levels = pd.get_dummies(X["c"], dummy_na=True)[[np.nan, "a", "b"]]
    scores = ((X["x"] - X["x"].mean()) / X["x"].std(ddof=0)).fillna(0)
    for unit in (1e-300, 1, 1e300):
        matrix = OneHot(StandardScores()).fit_transform(X.assign(x=unit * X["x"]))
        assert matrix == pytest.approx(np.column_stack([levels, scores]))
    new = pd.DataFrame({"x": [7, 7, 7], "c": ["b", "a", "unseen"]})
    assert OneHot(max_levels=1).fit(X).transform(new).tolist() == [[1, 7], [0, 7], [0, 7]]
    assert OneHot(min_count=2).fit(X).transform(new)[:, :2].tolist() == [[0, 1], [0, 0], [0, 0]]
    X["c"] = pd.Categorical(X["c"], ["b", "a"])
    matrix = OneHot(alphabetical=True).fit_transform(X)
    np.testing.assert_array_equal(matrix, np.column_stack([X["x"], levels]))
