"""Groups, given labels and lists of splits: which rows and labels a fit may see."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    PredefinedSplit,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder
from test_rules import Lidstone

from nbcore import (
    PSONB,
    Dataset,
    LaplaceNB,
    MDLDiscretizer,
    MixedNB,
    PSOSelector,
    RobustStack,
    TunedNB,
    load_dataset,
    run_study,
)
from nbcore.folds import GroupedStratifiedKFold

IRIS, RNG = load_dataset("iris"), np.random.default_rng(0)
PATIENT = np.arange(120).repeat(4)
COINS = Dataset(
    "coins",
    pd.DataFrame(RNG.normal(size=(120, 2))[PATIENT]),
    pd.Series(RNG.choice(["heads", "tails"], 120)[PATIENT]),
    groups=pd.Series(PATIENT).map("p{}".format),
)
SEEN = []


class Spy(ClassifierMixin, BaseEstimator):
    def __init__(self, a=0):
        self.a = a

    def fit(self, X, y):
        self.rows_, self.y_, self.classes_ = X.index, y, np.unique(y)
        return self

    def predict(self, X):
        SEEN.append((self.rows_, self.y_, X.index))
        return np.repeat(self.classes_[0], len(X))


@pytest.fixture(autouse=True)
def forget():
    SEEN.clear()


def test_twins_cannot_flatter_a_method_once_they_are_grouped():
    nearest = {"1-NN": KNeighborsClassifier(1)}
    parted = run_study(nearest, replace(COINS, groups=None), cv=KFold(10, shuffle=True))
    assert parted.table().iloc[0, 0] > 0.95
    results = run_study(nearest, COINS)
    assert 0.35 < results.table().iloc[0, 0] < 0.65
    assert results.scores.groupby("repeat")["score"].apply(tuple).nunique() == 10


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3)), min_size=8), st.integers(2, 5))
def test_grouped_folds_test_each_row_once_and_cut_no_group(rows, k):
    groups, y = np.array(rows).T
    k = min(k, len(set(groups)))
    if k > 1:
        splits = list(GroupedStratifiedKFold(k).split(y, y, groups))
        assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(y)))
        for train, test in splits:
            assert len(test) and len(train) + len(test) == len(y)
            assert not set(groups[train]) & set(groups[test])


def test_grouped_folds_are_stratified():
    y = np.repeat([0, 1, 2], [360, 80, 40])
    for _, test in GroupedStratifiedKFold(n_repeats=2).split(y, y, PATIENT):
        assert np.bincount(y[test]).tolist() == [36, 8, 4]


@pytest.mark.parametrize("cv", [GroupKFold(3), LeaveOneGroupOut()])
def test_scikit_learns_group_splitters_work(cv):
    groups = np.arange(150) % 4
    expected = cross_val_score(MixedNB(), IRIS.X, IRIS.y, groups=groups, cv=cv)
    results = run_study({"nb": MixedNB()}, replace(IRIS, groups=groups), cv=cv)
    assert_allclose(results.scores["score"], expected)


@pytest.mark.parametrize(
    "method",
    [
        GridSearchCV(Spy(), {"a": [0]}),
        make_pipeline("passthrough", GridSearchCV(Spy(), {"a": [0]}, cv=KFold(3, shuffle=True))),
        TunedNB(Spy(), {"a": [0]}),
        VotingClassifier([("search", GridSearchCV(Spy(), {"a": [0]}))]),
        GridSearchCV(GridSearchCV(Spy(), {"a": [0]}, cv=2), {}, cv=2),
        TunedNB(GridSearchCV(Spy(), {"a": [0]}, cv=2), {}, cv=2),
        PSONB(Spy(), n_particles=1, n_generations=1),
        PSONB(TunedNB(Spy(), {"a": [0]}, cv=2), n_particles=1, n_generations=1, cv=2),
        make_pipeline(PSOSelector(Spy(), n_particles=1, n_generations=1), MixedNB()),
    ],
)
def test_inner_folds_keep_groups_whole(method):
    rows = RNG.permutation(480)
    data = Dataset("shuffled", COINS.X.iloc[rows], COINS.y.iloc[rows], groups=PATIENT[rows])
    assert run_study({"m": method}, data, cv=2).failures.empty and len(SEEN) > 4
    assert not any(set(PATIENT[train]) & set(PATIENT[test]) for train, _, test in SEEN)


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline])
def test_groups_reach_a_stack_under_metadata_routing(wrap):
    methods = {"stack": wrap(RobustStack([Spy()], cv=2))}
    with config_context(enable_metadata_routing=True):
        data = replace(COINS, X=COINS.X + RNG.normal(size=COINS.X.shape))
        assert run_study(methods, data, cv=2).failures.empty and len(SEEN) > 4
    assert not any(set(PATIENT[train]) & set(PATIENT[test]) for train, _, test in SEEN)


@pytest.mark.skipif(
    "cv_object" not in TargetEncoder._parameter_constraints["cv"], reason="takes no folds"
)
@pytest.mark.parametrize("wrap", [lambda step: step, lambda s: make_column_transformer((s, [0]))])
def test_a_target_encoder_learns_nothing_from_a_rows_own_group(wrap):
    encoded = []
    note = FunctionTransformer(lambda X: encoded.append(X) or X)
    method = make_pipeline(wrap(TargetEncoder()), note, MixedNB())
    run_study({"m": method}, replace(COINS, X=pd.DataFrame(PATIENT)), cv=2)
    assert len(encoded) == 4 and all(np.ptp(X) < 0.2 for X in encoded)  # a leak gives 0 and 1


def test_folds_that_groups_cannot_reach_are_pointed_out():
    method = BaggingClassifier(TunedNB(LaplaceNB(), {}), n_estimators=1)
    with pytest.warns(UserWarning, match="inner folds of TunedNB ignore the groups"):
        run_study({"m": method}, COINS, cv=2)


@pytest.mark.parametrize(
    ("changes", "cv", "message"),
    [
        ({"groups": [1, 2, 3]}, 2, "but groups has 3"),
        ({"groups": np.arange(150) % 3}, 10, "cannot make 10 folds of 3 groups"),
        ({"groups": [None, *range(149)]}, 2, "missing value in row 0"),
        ({"groups": np.arange(150) % 9}, KFold(3), "one group in both"),
        ({}, GroupKFold(3), "groups"),
        ({"noisy_y": IRIS.y[:9]}, 2, "but noisy_y has 9"),
        ({"noisy_y": IRIS.y.cat.codes}, 2, "none of y's classes"),
    ],
)
def test_bad_groups_and_labels_are_refused_before_any_fit(changes, cv, message):
    with pytest.raises(ValueError, match=f"^iris: .*{message}"):
        run_study({"spy": Spy()}, [COINS, replace(IRIS, **changes)][isinstance(cv, KFold) :], cv=cv)
    assert not SEEN


@pytest.mark.filterwarnings("ignore:noisy_y has")
def test_methods_train_on_given_labels_and_are_tested_on_true_ones():
    given = pd.Series(np.roll(IRIS.y.to_numpy(object), 20)).mask(IRIS.y.index == 7)
    given[9] = "weed"
    data = replace(IRIS, noisy_y=given)
    with pytest.warns(UserWarning, match="'weed', which y lacks"):
        results = run_study({"spy": Spy()}, data, noise=[0, 0.2], cv=2, keep_predictions=True)
    changed = [(y != given[train]).sum() / round(0.2 * len(y)) for train, y, _ in SEEN]
    assert changed == [0, 0, 1, 1] and not any(7 in train for train, *_ in SEEN)
    assert results.predictions["true"].tolist() == IRIS.y[results.predictions["row"]].tolist()
    methods = {"shared": LaplaceNB(), "fitted": make_pipeline(LaplaceNB())}
    table = run_study(methods, data, noise=0.2, cv=3, scoring="neg_log_loss").table()
    assert_allclose(table["shared"], table["fitted"])


def test_a_noise_model_that_names_x_gets_the_training_rows_once_for_all_methods():
    calls = []

    def by_width(y, rate, *, X, classes, random_state):
        calls.append((X, rate))
        assert (IRIS.y[X.index] == y).all()
        return np.where(X["petalwidth"] < rate, classes[-1], y)

    methods = {"a": Spy(), "b": Spy(), "nb": MixedNB()}
    run_study(methods, IRIS, noise=[0, 0.15, 0.3], cv=2, noise_model=by_width)
    assert [rate for _, rate in calls] == [0.15, 0.3] * 2 and calls[0][0] is calls[1][0]
    assert len({tuple(y) for _, y, _ in SEEN}) == 6


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ([(np.r_[:150], np.r_[:10])], "both training and test"),
        (list(KFold(2).split(np.r_[:120])), "30 of 150 rows are in no split"),
        (PredefinedSplit(np.arange(100) % 2), "50 of 150 rows are in no split"),
    ],
)
def test_doubtful_lists_of_splits_are_pointed_out(splits, message):
    with pytest.warns(UserWarning, match=message) as caught:
        run_study({"nb": MixedNB()}, IRIS, cv=splits)
    assert [warning.filename for warning in caught] == [__file__]


def test_declared_classes_reach_whatever_ends_in_our_estimator():
    piped = make_pipeline(MDLDiscretizer(), Lidstone(1))
    methods = {
        "bare": LaplaceNB(),
        "pipeline": piped,
        "search": GridSearchCV(piped, {}, cv=2),
        "candidate": GridSearchCV(piped, {"lidstone": [LaplaceNB()]}, cv=2),
        "tuned": make_pipeline(TunedNB(Lidstone(), {"a": [1]}, cv=2)),
    }
    glass, options = load_dataset("glass"), {"cv": 2, "scoring": "neg_log_loss"}
    table = run_study(methods, glass, classes="declared", **options).table()
    assert_allclose(table.iloc[0], table["bare"].item())
    assert table["bare"].item() != run_study({"": LaplaceNB()}, glass, **options).table().iloc[0, 0]
    swarm = make_pipeline(PSONB(n_particles=1, n_generations=1))
    known = lambda model, X, y: len(model[-1].classes_)  # noqa: E731
    assert (
        run_study({"": swarm}, glass, classes="declared", cv=2, scoring=known).scores.score[0] == 7
    )
    with pytest.warns(UserWarning, match="bag: the declared classes"):
        run_study({"bag": BaggingClassifier(LaplaceNB(), 1)}, glass, classes="declared", cv=2)
