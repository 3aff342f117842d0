import functools
import io
import random
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.metrics import accuracy_score, get_scorer, log_loss, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneOut, ShuffleSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from nbcore import (
    Dataset,
    ImpreciseMEstimateNB,
    LaplaceNB,
    MEstimateNB,
    MixedNB,
    TunedNB,
    WekaStratifiedKFold,
    add_label_noise,
    load_dataset,
    run_study,
)
from nbcore._support.workers import _someone_is_watching
from nbcore.papers import imnb

IRIS, WINE = load_dataset("iris"), load_dataset("wine")


def awkward():
    """Text seen in one row only, missing values and labels, a lone and an empty class."""
    rng = np.random.default_rng(1)
    y = pd.Categorical([*rng.choice(["z", "a"], 58), "lone", None], ["z", "none", "a", "lone"])
    X = pd.DataFrame(
        {
            "text": rng.choice(list("abcdefghijklmnopqrst"), 60),
            "number": (y == "a") * 2 + rng.normal(size=60).round(1),
            "flag": rng.random(60) < 0.1,
            "sparse": [1.0] + [np.nan] * 59,
        }
    )
    X.loc[::7, ["text", "number"]] = np.nan
    return Dataset("awkward", X, pd.Series(y))


@pytest.mark.parametrize("protocol", ["published", "corrected"])
@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss"])
def test_shared_counts_equal_fitting_each_method(protocol, scoring, monkeypatch):
    methods = imnb.methods(protocol)
    methods = {n: m for n, m in methods.items() if "m=" not in n or n[-3:] in ("=1)", "=8)")}
    piped = {name: make_pipeline(method) for name, method in methods.items()}
    data = [awkward(), load_dataset("glass"), load_dataset("hepatitis")]
    options = {"noise": [0, 0.3], "cv": 4, "scoring": scoring, "classes": "declared"}
    fitted = run_study(piped, data, **options).scores
    monkeypatch.setattr(MixedNB.__base__, "fit", None)
    assert_frame_equal(run_study(methods, data, **options).scores, fitted, rtol=1e-9)


@pytest.mark.parametrize(("usual", "rare"), [("ill", "ILL"), ("1", "01"), ("a b", " a  b")])
def test_a_level_spelt_in_two_ways_scores_as_in_a_fit(usual, rare):
    X = pd.DataFrame({"state": [rare] + [usual] * 4 + ["well"] * 7})
    y, cv = np.array(list("BBBBBAAAAAAA")), [(np.r_[1:12], np.r_[0])]
    assert cross_val_score(MEstimateNB(), X, y, cv=cv) == [1]  # as unseen, it would get the prior
    assert run_study({"m": MEstimateNB()}, (X, y), cv=cv).scores["score"].tolist() == [1]
    assert TunedNB(MEstimateNB(), {"m": [1, 2]}, cv=cv).fit(X, y).best_score_ == 1


def test_ties_are_broken_in_one_order_whatever_the_scorers():
    X, y = np.zeros((8, 1)), pd.Series(pd.Categorical(list("abababbb"), ["b", "a"]))
    cv, own = [(np.r_[:6], np.r_[6:8])], make_scorer(accuracy_score)
    for scoring in ("accuracy", own, {"own": own, "named": "accuracy"}):
        scores = run_study({"m": LaplaceNB()}, (X, y), cv=cv, scoring=scoring).scores["score"]
        assert (scores == 1).all()


def test_a_scorer_gets_columns_in_sorted_order():
    def first_column(model, X, y):
        assert list(model.classes_) == list(model[-1].classes_) == ["a", "b"]
        return (model.predict_proba(X)[0, 0] + model[-1].predict_proba(X)[0, 0]) / 2

    X, y = np.zeros((5, 1)), pd.Series(pd.Categorical(list("abbbb"), ["b", "a"]))
    methods, cv = {"m": make_pipeline(MixedNB(0))}, [(np.r_[:4], np.r_[4])]
    assert_allclose(run_study(methods, (X, y), cv=cv, scoring=first_column).scores["score"], 0.25)


def test_a_subclass_that_overrides_predict_is_obeyed():
    class Stubborn(LaplaceNB):
        def predict(self, X):
            return np.repeat(self.classes_[0], len(X))

    assert_allclose(run_study({"s": Stubborn()}, IRIS, cv=5).scores["score"], 1 / 3)


@pytest.mark.parametrize(
    "cv", [WekaStratifiedKFold(3), ShuffleSplit(2, random_state=0), [([1, 1, 2, 70, 170], [0, 99])]]
)
@pytest.mark.filterwarnings("ignore:.*in no split")
def test_scores_equal_cross_val_score(cv):
    expected = cross_val_score(ImpreciseMEstimateNB(), WINE.X, WINE.y, cv=cv)
    assert_allclose(run_study({"m": ImpreciseMEstimateNB()}, WINE, cv=cv).scores["score"], expected)


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "roc_auc", "f1", "neg_brier_score"])
@pytest.mark.parametrize("method", [MixedNB(), make_pipeline(MixedNB())])
def test_scorers_ignore_the_declared_order_of_classes(scoring, method):
    data, cv = load_dataset("diabetes-pima"), WekaStratifiedKFold(3)
    y = data.y.cat.reorder_categories(sorted(data.y.cat.categories, reverse=True))
    expected = cross_val_score(
        MixedNB(), data.X, y == max(y.cat.categories), cv=cv, scoring=scoring
    )
    assert_allclose(
        run_study({"m": method}, (data.X, y), cv=cv, scoring=scoring).scores.score, expected
    )


def test_scorer_objects_and_decision_functions_work():
    X, y = WINE.X.iloc[:, :2], WINE.y.cat.reorder_categories(WINE.y.cat.categories[::-1])
    cv, scorer = WekaStratifiedKFold(3), get_scorer("roc_auc_ovr")
    expected = cross_val_score(MixedNB(), X, WINE.y, cv=cv, scoring=scorer)
    for scoring in (scorer, "roc_auc"):
        assert_allclose(
            run_study({"m": MixedNB()}, (X, y), cv=cv, scoring=scoring).scores.score, expected
        )
    train, test = next(cv.split(X, y))
    first = np.asarray(y == y[0])
    margins = LinearSVC().fit(X.iloc[train], first[train]).decision_function(X.iloc[test])
    results = run_study({"svm": LinearSVC()}, (X, first), cv=[(train, test)], scoring="roc_auc")
    assert_allclose(results.scores["score"], roc_auc_score(first[test], margins))


def test_a_class_missing_from_a_fold_gets_probability_zero():
    y, X = np.array(list("AAAAAABBBBBBC")), np.c_[:13]
    results = run_study(
        {"prior": DummyClassifier()}, (X, y), cv=LeaveOneOut(), scoring="neg_log_loss"
    )
    assert_allclose(results.scores["score"][0], np.log(5 / 12))
    assert_allclose(
        results.scores["score"][12], -log_loss(["C"], [[0.5, 0.5, 0]], labels=list("ABC"))
    )
    assert run_study({"nb": LaplaceNB()}, (X, y)).scores["score"].notna().all()


def test_all_methods_see_the_same_noise_and_tests_stay_clean():
    seen = []

    class Spy(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            seen.append((tuple(X.index), tuple(y)))
            self.classes_ = np.unique(y)
            return self

        def predict(self, X):
            return IRIS.y[X.index].to_numpy()

    results = run_study({"a": Spy(), "b": Spy()}, IRIS, noise=0.2, cv=3)
    assert (results.scores["score"] == 1).all()
    assert len(seen) == 6 and len(set(seen)) == 3
    assert [(IRIS.y[list(rows)] != list(y)).sum() for rows, y in seen] == [20] * 6


def test_a_noise_model_gets_labels_classes_and_its_own_seed_for_each_fold():
    calls = []

    def model(y, rate, classes, random_state):
        calls.append((set(y), list(classes), random_state))
        return add_label_noise(y, rate, classes=classes, random_state=random_state)

    data, options = awkward(), {"noise": [0.1, 0.2], "cv": 3}
    wrapped = run_study({"nb": LaplaceNB()}, data, noise_model=model, **options)
    assert_frame_equal(wrapped.scores, run_study({"nb": LaplaceNB()}, data, **options).scores)
    assert all(y <= set(classes) and classes == ["z", "a", "lone"] for y, classes, _ in calls)
    assert len({seed for *_, seed in calls}) == 6


def test_scores_depend_on_the_seed_but_not_on_jobs_order_or_company():
    methods = {"trees": ExtraTreesClassifier(3), "ImNB": ImpreciseMEstimateNB(), "NB": MixedNB()}
    cv = KFold(3, shuffle=True)

    def scores(methods, data, noise, **options):
        tidy = run_study(methods, data, noise=noise, cv=cv, **options).scores
        return tidy.set_index(["dataset", "noise", "method", "fold"])["score"]

    whole = scores(methods, [IRIS, WINE], [0.1, 0.3])
    backward = scores(dict(reversed(methods.items())), [WINE, IRIS], [0.1 + 0.2, 0.1], n_jobs=2)
    alone = scores({"trees": methods["trees"]}, [WINE], 0.3)
    assert backward.equals(whole[backward.index]) and alone.equals(whole[alone.index])
    assert not whole.equals(scores(methods, [IRIS, WINE], [0.1, 0.3], random_state=1))
    assert cv.random_state is None and methods["trees"].random_state is None


def test_a_failing_method_is_named_and_the_rest_kept():
    with pytest.warns(FitFailedWarning, match="svm failed on vote: ValueError"):
        results = run_study(
            {"svm": LinearSVC(), "nb": MixedNB()}, [IRIS, load_dataset("vote")], cv=2
        )
    assert results.failures[["dataset", "method"]].to_numpy().tolist() == [["vote", "svm"]]
    assert results.table().isna().to_numpy().tolist() == [[False, False], [True, False]]


def test_a_warning_of_every_fold_is_given_once():
    with pytest.warns(ConvergenceWarning, match="slow: ") as caught:
        run_study({"slow": LinearSVC(max_iter=1)}, [IRIS, WINE], cv=3)
    assert len(caught) == 1


def test_the_table_keeps_the_order_given():
    data = {"z": (IRIS.X.to_numpy(), IRIS.y.tolist()), "a": WINE}
    results = run_study({"b": MixedNB(), "a": LaplaceNB()}, data, noise=[0.2, 0])
    assert list(results.scores) == ["dataset", "noise", "method", "repeat", "fold", "score"]
    assert results.scores[["repeat", "fold"]].max().tolist() == [9, 9]
    assert (list(results.table(0.2).index), list(results.table(0.2))) == (["z", "a"], ["b", "a"])
    with pytest.raises(ValueError, match=r"no noise rate 0\.1"):
        results.table(0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": [30]}, "write 0.3"),
        ({"noise": [0.1, 0.1]}, "distinct"),
        ({"scoring": "acuracy"}, "did you mean 'accuracy'"),
        ({"scoring": accuracy_score}, "make_scorer"),
        ({"classes": "all"}, "'observed' or 'declared'"),
        ({"cv": [([0, 1], [999])]}, "do not fit its 150 rows"),
        ({"cv": [(np.r_[1:150], [0])], "datasets": [IRIS, WINE]}, "different sizes"),
        ({"datasets": (IRIS.X, np.arange(150))}, "continuous"),
        ({"cv": "ten"}, "cv must"),
        ({"progress": "yes"}, "progress must"),
        ({"methods": [MixedNB()]}, "must be a dict"),
        ({"methods": {"mine": MixedNB}}, "mine: .*instance"),
        ({"methods": {"mine": MixedNB(-1)}}, "mine: alpha must"),
        ({"datasets": []}, "at least one"),
        ({"datasets": 7}, "must be a Dataset"),
        ({"datasets": [IRIS, IRIS]}, "two data sets are named 'iris'"),
        ({"datasets": {"d": (IRIS.X, IRIS.X.iloc[:, 0])}}, "d: y is continuous"),
        ({"datasets": {"d": (IRIS.X, ["A"] * 150)}}, "d: .*two classes"),
        ({"datasets": {"d": (IRIS.X, IRIS.y[:9])}}, "150 rows but y has 9"),
        ({"datasets": {"d": (IRIS.X.replace(4.9, np.inf), IRIS.y)}}, "infinite in row 1 "),
        ({"noise": 0.1, "noise_model": lambda y, *_, **__: y[1:]}, "one label for each"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        run_study(**{"methods": {"nb": MixedNB()}, "datasets": [IRIS]} | options)


def test_the_bar_is_for_terminals_or_on_request(capsys, monkeypatch):
    run_study({"nb": MixedNB()}, IRIS, cv=2)
    assert capsys.readouterr().err == ""
    run_study({"nb": MixedNB()}, IRIS, cv=2, progress=True)
    assert "100%" in capsys.readouterr().err
    monkeypatch.delenv("NBCORE_PROGRESS", raising=False)
    monkeypatch.setattr(
        sys, "stderr", type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    )
    assert _someone_is_watching()


def test_a_search_reads_probabilities_in_the_right_order():
    data = load_dataset("credit-rating-german")  # it declares good before bad
    search = GridSearchCV(MEstimateNB(), {"m": [2, 1e5]}, cv=2, scoring="roc_auc")
    tables = [run_study({"s": search}, (data.X, y), cv=2).table() for y in (data.y, list(data.y))]
    assert_frame_equal(*tables)


def test_randomness_out_of_reach_is_seeded_too_and_then_restored():
    cv = KFold(2, shuffle=True)
    search = GridSearchCV(make_pipeline(MixedNB()), {"mixednb": [ExtraTreesClassifier(1)]}, cv=cv)
    before = random.getstate()
    assert_frame_equal(*(run_study({"s": search}, WINE, noise=0.3, cv=3).scores for _ in range(2)))
    assert random.getstate() == before


def test_a_wrapped_noise_model_is_called():
    harmless = functools.wraps(add_label_noise)(lambda y, *_, **__: y)
    results = run_study({"nb": MixedNB()}, IRIS, noise=[0, 0.6], cv=3, noise_model=harmless)
    assert_frame_equal(results.table(0), results.table(0.6))


def test_neighbours_with_further_parameters_keep_them():
    class Tilted(MEstimateNB):
        def __init__(self, m=50, tilt=1):
            super().__init__(m)
            self.tilt = tilt

        def estimate_prior(self, N_c):
            return np.array([self.tilt, 1, 1]) / (self.tilt + 2)

    study = functools.partial(run_study, datasets=IRIS, cv=3, scoring="neg_log_loss")
    both = study({"flat": Tilted(), "tilted": Tilted(tilt=9)}).table()
    assert both["tilted"].equals(study({"tilted": Tilted(tilt=9)}).table()["tilted"])
    assert not both["tilted"].equals(both["flat"])


def test_workers_get_scikit_learns_settings():
    by_name = make_column_transformer(("passthrough", ["petalwidth"]))
    with config_context(transform_output="pandas"):
        methods = {"p": make_pipeline(StandardScaler(), by_name, MixedNB())}
        assert run_study(methods, IRIS, cv=2, n_jobs=2).table().iloc[0, 0] > 0.9


@pytest.mark.parametrize(
    "scoring",
    [
        "neg_brier_score",
        "roc_auc_ovo",
        "top_k_accuracy",
        "average_precision",
        make_scorer(log_loss, response_method="predict_proba"),
        lambda model, X, y: model[-1].score(X, y),
    ],
)
def test_scorers_survive_a_class_smaller_than_the_fold_count(scoring):
    results = run_study(
        {"p": make_pipeline(MixedNB())}, load_dataset("glass"), cv=10, scoring=scoring
    )
    assert results.scores["score"].notna().all()


def test_both_routes_take_intervals_as_classes_and_a_word_among_numbers():
    X = IRIS.X.iloc[:, :3].astype(object)
    X.iloc[5, 0] = "?"
    y = pd.cut(IRIS.X.iloc[:, 3], 3).to_frame()
    table = run_study({"a": MixedNB(), "b": make_pipeline(MixedNB())}, (X, y), cv=3).table()
    assert table.iloc[0, 0] == table.iloc[0, 1] > 0.8


class WantsNumbers(ClassifierMixin, BaseEstimator):
    """Takes only the classes 0, 1, ..., as XGBoost does, and notes none of them, like cleanlab."""

    def fit(self, X, y):
        if set(y) != set(range(len(set(y)))):
            raise ValueError("invalid classes")
        self.model = GaussianNB().fit(X, y)
        return self

    def predict(self, X):
        return self.model.predict(X)

    def predict_proba(self, X):
        return self.model.predict_proba(X)


@pytest.mark.parametrize("classes", [["c", "a", "b", "lone"], [1, 2, 3, 4], [0, 2, 3, 1]])
@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: make_pipeline(StandardScaler(), m)])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_classifier_that_wants_numbered_classes_gets_them(classes, wrap):
    y = np.array(classes)[np.r_[3, IRIS.y.cat.codes[1:]]]
    options = {"cv": 2, "noise": [0, 0.2], "scoring": ["accuracy", "neg_log_loss"]}
    found, expected = (
        run_study({"m": wrap(model)}, (IRIS.X, y), keep_predictions=True, **options)
        for model in (WantsNumbers(), GaussianNB())
    )
    assert found.failures.empty
    assert_frame_equal(found.scores, expected.scores)
    assert_frame_equal(found.predictions, expected.predictions)


def test_a_fault_behind_the_numbered_classes_is_named():
    with pytest.warns(FitFailedWarning, match="invalid classes.*numbered from 0.*NaN"):
        run_study({"m": WantsNumbers()}, (IRIS.X.replace(5.0, np.nan), IRIS.y), cv=2)
