import inspect
import math
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, entropy
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from weka_rivals import compare, first_fold, random_problem

import nbcore
from nbcore import C45Classifier, CFSSelector, KNNClassifier
from nbcore.baselines._c45 import pessimistic_errors, score_tests
from nbcore.selection._cfs import symmetric_uncertainties

WEKA = pd.read_csv(Path(__file__).with_name("pso_baselines_weka.csv"), index_col=[0, 1])

# Quinlan (1993), Figure 2-1.
GOLF = pd.DataFrame(
    {
        "outlook": ["sunny"] * 5 + ["overcast"] * 4 + ["rain"] * 5,
        "temperature": [75, 80, 85, 72, 69, 72, 83, 64, 81, 71, 65, 75, 68, 70],
        "humidity": [70, 90, 85, 95, 70, 90, 78, 65, 75, 80, 70, 80, 80, 96],
        "windy": [bool(int(windy)) for windy in "11000101011000"],
    }
)
PLAY = list("ynnnyyyyynnyyy")


def score_one_column(x, y, levels):
    weights, k = np.ones(len(x)), len(set(y))
    found = score_tests(
        x[None], x[None].argsort(), y, weights, np.array([levels]), np.ones(1), k, 2
    )
    return [values[0] for values in found]


@parametrize_with_checks([C45Classifier(), KNNClassifier(), CFSSelector()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_all_three_agree_with_weka_on_mixed_data_with_missing_values(weka):
    problems = {seed: random_problem(seed) for seed in range(60)}
    for name in ("breast-cancer", "credit-rating-german", "glass", "hepatitis", "soybean", "vote"):
        problems[name] = first_fold(nbcore.load_dataset(name))
    table = compare(weka, problems)
    assert table["test rows"].sum() > 1400
    assert not table[["C4.5 probabilities", "k-NN probabilities", "CFS subsets"]].any(axis=None)


@pytest.mark.parametrize("name", ["balance", "iris", "wine"])
def test_public_rivals_give_wekas_ten_by_ten_accuracies(name):
    methods = {
        "c45": C45Classifier(),
        "knn": KNNClassifier(),
        "cfs_per_fold": make_pipeline(CFSSelector(), nbcore.MixedNB()),
    }
    ours = 100 * nbcore.run_study(methods, nbcore.load_dataset(f"pso/{name}")).table().iloc[0]
    error = (ours - WEKA.loc[name, "weka_mean"]).abs()
    assert error["c45"] < 1e-4 and error["cfs_per_fold"] < 1e-4
    assert error["knn"] < 0.25  # IBk also learns ranges from earlier test rows


def test_c45_grows_quinlans_tree():
    assert str(C45Classifier().fit(GOLF, PLAY)).splitlines() == [
        "outlook = sunny",
        "|   humidity <= 75: y (2)",
        "|   humidity > 75: n (3)",
        "outlook = overcast: y (4)",
        "outlook = rain",
        "|   windy = False: y (3)",
        "|   windy = True: n (2)",
    ]


def test_c45_sends_missing_and_unseen_values_down_every_branch():
    tree = C45Classifier().fit(GOLF, PLAY)
    rows = pd.DataFrame([["sunny", 70, None, True], ["fog", 70, 90, True]], columns=GOLF.columns)
    assert tree.predict_proba(rows)[:, 1] == pytest.approx([2 / 5, 4 / 14])


def test_gain_and_gain_ratio_with_a_missing_value_are_those_of_quinlans_chapter_3():
    outlook = pd.factorize(GOLF["outlook"])[0].astype(float)
    outlook[5] = np.nan
    y = (np.array(PLAY) == "y").astype(np.int64)
    assert score_one_column(outlook, y, levels=3)[:2] == pytest.approx((0.199, 0.110), abs=5e-4)


@pytest.mark.parametrize("seed", range(5))
def test_numeric_test_equals_a_plain_search(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=90)
    x = (y + rng.normal(size=90)).round(1)

    def gain(cut):
        sides = [y[x <= cut], y[x > cut]]
        after = sum(len(side) * entropy(np.bincount(side), base=2) for side in sides) / 90
        return entropy(np.bincount(y), base=2) - after

    distinct = np.unique(x)
    cuts = [c for c in (distinct[1:] + distinct[:-1]) / 2 if 3 <= (x <= c).sum() <= 87]
    saved, _, cut = score_one_column(x, y, levels=-1)
    assert cut == pytest.approx(max(cuts, key=gain))
    assert saved == pytest.approx(gain(cut) - math.log2(len(cuts)) / 90)


@pytest.mark.parametrize(("n", "errors"), [(1, 0), (6, 0), (9, 0), (16, 1), (100, 20), (500, 3)])
def test_pessimistic_errors_are_near_the_exact_binomial_limit(n, errors):
    exact = n * beta.ppf(0.75, errors + 1, n - errors)
    assert pessimistic_errors(n, errors, 0.25) == pytest.approx(exact, rel=0.04 if errors else 1e-9)


def test_c45_prunes_more_with_less_confidence():
    data = nbcore.load_dataset("credit-rating-german")
    leaves = [C45Classifier(c).fit(data.X, data.y).n_leaves_ for c in (0.01, 0.25, 0.5)]
    assert leaves[0] < leaves[1] < leaves[2]
    assert leaves[1] == 103  # J48's tree


def test_a_tree_too_deep_for_recursion_is_grown_printed_and_pickled():
    x = np.arange(3000.0)[:, None]
    y = x[:, 0] // 25 % 2
    C45Classifier().fit(x[:99], y[:99])  # compiling needs a deep stack
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 100)
    try:
        tree = pickle.loads(pickle.dumps(C45Classifier().fit(x, y)))
        assert "|   " * 110 in str(tree) and (tree.predict(x) == y).all()
    finally:
        sys.setrecursionlimit(limit)


def test_c45_with_nothing_to_split_on_is_one_leaf():
    tree = C45Classifier().fit([[1, None]] * 5, list("abbab"))
    assert (str(tree), str(C45Classifier())) == ("b (5/2)", "C45Classifier()")


@pytest.mark.parametrize("scale", [1e-5, 1e-6, 1e-12, 1e-100, 1e12])
@pytest.mark.parametrize(
    "model",
    [
        C45Classifier(),
        KNNClassifier(),
        nbcore.LaplaceNB(),
        nbcore.MixedNB(),
        make_pipeline(CFSSelector(), nbcore.LaplaceNB()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_unit_of_the_numbers_does_not_matter(model, scale):
    iris = nbcore.load_dataset("iris")
    X, y = iris.X.to_numpy(), iris.y
    expected = model.fit(X[::2], y[::2]).predict(X)
    # Rounding may settle a tie, or a value right on a cut, the other way.
    assert (model.fit(X[::2] * scale, y[::2]).predict(X * scale) != expected).sum() <= 2


def test_c45_cuts_tiny_steps_beside_large_numbers():
    iris = nbcore.load_dataset("iris")
    X = iris.X.assign(petalwidth=1000 + iris.X["petalwidth"] * 1e-6)
    X.loc[0, "petalwidth"] = 0  # an outlier makes the range look wide
    assert str(C45Classifier().fit(X, iris.y)).startswith("petalwidth <= 1000.0000006: Iris-setosa")
    p = np.logspace(-60, 0, 200)[:, None]
    p[100:, 0] = np.linspace(0.01, 1, 100)  # half of the values are ordinary
    y = p[:, 0] < 1e-45
    assert C45Classifier().fit(p, y).score(p, y) == 1


def test_c45_does_not_cut_at_rounding_errors():
    X = pd.DataFrame({"sum": [0.3, 0.1 + 0.2] * 9, "empty": np.nan, "one": 1e-9})
    X["zero"] = [0, 1e-17] * 8 + [1, 1]
    assert C45Classifier().fit(X, [0, 1] * 9).n_leaves_ == 1


def test_c45_splits_on_thousands_of_levels_and_mixes_them_for_a_new_one(monkeypatch):
    codes = np.arange(12_000) // 4
    X = pd.DataFrame({"code": pd.Categorical(codes, categories=range(4000))})
    tree = C45Classifier().fit(X, codes % 3 == 0)
    assert tree.n_leaves_ == len(str(tree).splitlines()) == 4000
    rows = pd.DataFrame({"code": [0, 1, 3500, 9999, None]})
    assert tree.predict_proba(rows)[:, 1] == pytest.approx([1, 0, 1 / 3, 1 / 3, 1 / 3])
    monkeypatch.setattr("nbcore.baselines._c45._MAX_FRAGMENTS", 10_000)
    X.loc[:9, "code"] = np.nan
    with pytest.raises(ValueError, match=r"10 rows with a missing .* 'code' down each of 2,998"):
        tree.fit(X, codes % 3 == 0)


def test_knn_equals_scikit_learn_where_nothing_ties():
    rng = np.random.default_rng(0)
    X, y, queries = rng.random((80, 4)), rng.integers(3, size=80), rng.random((40, 4))
    X[:2] = [[0], [1]]
    theirs = KNeighborsClassifier().fit(X, y).predict(queries)
    stretch = np.array([1, 10, 100, 1000])
    assert (KNNClassifier().fit(X * stretch, y).predict(queries * stretch) == theirs).all()


def test_knn_lets_all_tied_neighbours_vote():
    model = KNNClassifier(1).fit([["a"], ["a"], ["a"], ["b"]], list("xyyx"))
    assert model.predict_proba([["a"]])[0] == pytest.approx(np.array([1.25, 2.25]) / 3.5)


def test_knn_puts_a_missing_value_as_far_away_as_it_could_be():
    model = KNNClassifier(1).fit([[0.0], [4.0], [10.0], [np.nan]], list("abcd"))
    assert model.predict([[np.nan], [9.0]]).tolist() == ["b", "c"]


@pytest.mark.parametrize("model", [C45Classifier, KNNClassifier])
def test_ties_go_to_the_first_declared_class(model):
    X, y = [[0]] * 4, list("abab")
    assert [model(classes=c).fit(X, y).predict([[0]])[0] for c in (None, ["b", "a"])] == ["a", "b"]


@pytest.mark.parametrize("model", [C45Classifier(), KNNClassifier()], ids=repr)
def test_a_prediction_depends_on_its_own_row_alone_and_survives_pickling(model):
    X, y, train, test = random_problem(3)
    together = model.fit(X.iloc[train], y.iloc[train]).predict_proba(X.iloc[test])
    copy = pickle.loads(pickle.dumps(model))
    assert (together == np.vstack([copy.predict_proba(X.iloc[[i]]) for i in test])).all()


def test_symmetric_uncertainty_equals_its_definition():
    columns = np.random.default_rng(0).integers(3, size=(4, 50), dtype=np.int32)
    found = symmetric_uncertainties(columns, np.full(4, 3), 3)
    for a, value in zip(columns[:3], found, strict=False):
        H_a, H_b, H_ab = (entropy(np.bincount(x)) for x in (a, columns[3], 3 * a + columns[3]))
        assert value == pytest.approx(2 * (H_a + H_b - H_ab) / (H_a + H_b))


def test_cfs_drops_copies_constants_and_noise_and_keeps_the_types():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 300))
    X = pd.DataFrame({"a": pd.Categorical(a), "copy": a, "one": 1, "noise": rng.random(300)})
    X["b"] = np.where(b, "yes", "no")
    kept = CFSSelector().fit_transform(X, 2 * a + b)
    pd.testing.assert_frame_equal(kept, X[["a", "b"]])


def test_cfs_keeps_a_feature_even_if_none_helps():
    for local in (True, False):
        selector = CFSSelector(locally_predictive=local).fit([[1, 1]] * 4, list("abab"))
        assert selector.support_.tolist() == [True, False]


def test_cfs_refuses_to_cross_two_identifiers():
    ids = [f"id{i}" for i in range(11_000)]
    with pytest.raises(ValueError, match="'left' has 11,000 values"):
        CFSSelector().fit(pd.DataFrame({"left": ids, "right": ids}), np.arange(11_000) % 2)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (C45Classifier(confidence=25), "confidence"),
        (C45Classifier(confidence="low"), "confidence"),
        (C45Classifier(min_rows=0), "min_rows"),
        (KNNClassifier(2.5), "n_neighbors"),
        (CFSSelector(patience=0), "patience"),
        (CFSSelector(locally_predictive="no"), "locally_predictive"),
    ],
    ids=repr,
)
def test_bad_parameters_are_named(model, name):
    with pytest.raises(ValueError, match=name):
        model.fit(GOLF, PLAY)
