import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import CategoricalNB
from sklearn.utils.estimator_checks import parametrize_with_checks

from nbcore import (
    ClassicalNB,
    ImpreciseMEstimateNB,
    LaplaceNB,
    MDLDiscretizer,
    MEstimateNB,
    MixedNB,
    load_dataset,
)

VARIANTS = [ClassicalNB, LaplaceNB, MEstimateNB, ImpreciseMEstimateNB, MixedNB]
variants = pytest.mark.parametrize("variant", VARIANTS)

S = [["a", "u"], ["a", "u"], ["b", "v"], ["b", "v"], ["b", "u"]], list("AAABB")
S_WITH_GAP = [*S[0], [None, "u"]], [*S[1], "B"]
MIXED = [["red", x] for x in range(1, 7)] + [["blue", x] for x in range(11, 17)], [*"AAAAAABBBBBB"]
VETOES = [["a", "u"], ["a", "u"], ["b", "v"]], list("AAB")


@parametrize_with_checks([variant() for variant in VARIANTS] + [MDLDiscretizer()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("form", [list, pd.DataFrame, lambda rows: np.array(rows, dtype=object)])
@pytest.mark.parametrize(
    ("model", "data", "query", "expected"),
    [
        (LaplaceNB(), S, ["a", "u"], 27 / 35),
        (MixedNB(), S, ["a", "u"], 96 / 121),
        (MEstimateNB(m=4), S, ["a", "w"], 5 / 7),
        (LaplaceNB(), S, ["a", "w"], 9 / 13),
        (ClassicalNB(), S, ["b", "w"], 1 / 3),
        (MixedNB(), S, ["a", "w"], 16 / 21),
        (MixedNB(), S_WITH_GAP, ["a", None], 12 / 17),
        (MixedNB(), S, [None, np.nan], 4 / 7),
        (LaplaceNB(), MIXED, ["red", 2], 49 / 50),
        (ClassicalNB(), VETOES, ["a", "v"], 2 / 3),
        (MixedNB(alpha=0), ([[7]] * 4, list("AAAB")), [7], 3 / 4),
    ],
)
def test_cases_worked_by_hand(model, data, query, expected, form):
    model.fit(form(data[0]), data[1])
    assert_allclose(model.predict_proba(form([query])), [[expected, 1 - expected]])


rows = st.lists(st.sampled_from(["a", "b", "c", None]), min_size=6, max_size=6)


@pytest.mark.parametrize(
    ("rule", "model"),
    [
        ("classical", ClassicalNB()),
        ("laplace", LaplaceNB()),
        ("m", MEstimateNB(4)),
        ("imprecise", ImpreciseMEstimateNB(4)),
    ],
)
@given(st.lists(st.tuples(rows, st.sampled_from("ABC")), min_size=1, max_size=15), rows)
def test_probabilities_equal_exact_fractions(rule, model, table, query):
    X, y = map(list, zip(*table, strict=True))
    exact = references.exact_posterior(rule, X, y, query)
    assert_allclose(model.fit(X, y).predict_proba([query])[0], np.array(exact, dtype=float))
    assert model.predict([query])[0] == sorted(set(y))[exact.index(max(exact))]


@given(st.integers(0, 10**6))
def test_gaussians_equal_the_reference(seed):
    rng = np.random.default_rng(seed)
    x, y, queries = rng.normal(size=40).round(2), np.arange(40) % 2, rng.uniform(-1, 1, 30)
    expected = np.array([[*references.gaussian_likelihoods(x, y, q)] for q in queries])
    proba = MixedNB().fit(np.c_[x], y).predict_proba(np.c_[queries])
    assert_allclose(proba, expected / expected.sum(axis=1, keepdims=True), rtol=1e-6)


@pytest.mark.parametrize("offset", [0, -2, 10**12])
def test_a_long_table_of_integers_equals_categorical_nb(offset):
    rng = np.random.default_rng(0)
    X, y = rng.integers(5, size=(40_000, 6)) * 2, rng.integers(3, size=40_000)
    prior = (np.bincount(y) + 1) / (len(y) + 3)
    expected = CategoricalNB(class_prior=prior).fit(X // 2, y).predict_proba(X // 2)
    model = MixedNB(categorical_features="all").fit(X + offset, y)
    assert_allclose(model.predict_proba(X + offset), expected)
    assert_allclose(model.predict_proba((X + offset).astype(float)), expected)
    unseen = np.array([[1, 3, -7, 99, 10**15, -(10**15)]]) + offset
    assert_allclose(model.predict_proba(unseen), [prior])


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    y = rng.choice(["no", "yes", "maybe"], 90)
    X = pd.DataFrame(
        {
            "number": (y == "yes") * 3 + rng.normal(size=90),
            "text": np.where(rng.random(90) < 0.6, y, "other"),
            "count": pd.array(rng.integers(4, size=90) + 4 * (y == "no"), dtype="Int64"),
            "level": pd.Categorical(rng.choice(["lo", "hi"], 90), ["lo", "mid", "hi"]),
            "flag": pd.array(rng.random(90) < 0.5, dtype="boolean"),
            "empty": np.nan,
        }
    )
    return X.mask(rng.random(X.shape) < 0.1), y


@variants
def test_explanations_add_up_to_the_probabilities(variant, frame):
    X, y = frame
    model = pickle.loads(pickle.dumps(variant().fit(X, y)))
    for i, expected in enumerate(model.predict_proba(X)[:12]):
        for row in (X.iloc[i], X.iloc[[i]], X.iloc[i].tolist(), X.iloc[i, ::-1].to_dict()):
            explanation = model.explain(row)
            assert_allclose(softmax(explanation.sum()), expected)
        assert explanation.index.tolist() == ["(prior)", *X]
        assert (explanation.iloc[1:][X.iloc[i].isna()] == 0).all(axis=None)


@variants
def test_weights_are_repeated_rows(variant, frame):
    X, y = frame
    weights = np.arange(90) % 4
    repeated = np.repeat(np.arange(90), weights)
    expected = variant().fit(X.iloc[repeated], y[repeated]).predict_proba(X)
    assert_allclose(variant().fit(X, y, sample_weight=weights).predict_proba(X), expected)


@variants
def test_batches_may_bring_new_levels_and_classes_declared_before(variant, frame):
    X, y = frame[0][["text", "level", "flag"]], frame[1]
    model = variant()
    for label in np.unique(y):
        model.partial_fit(X[y == label], y[y == label], classes=np.unique(y))
    assert_allclose(model.predict_proba(X), variant().fit(X, y).predict_proba(X))


def test_gaussian_batches_pool_their_moments():
    x, y = np.c_[[0, 1, 2, 3, 4, 5, 5, 5, 1, 0, 4]], np.array([0, 0, 1, 0, 1, 1, 1, 0, 0, 0, 1])
    model = MixedNB().partial_fit(x[:6], y[:6]).partial_fit(x[6:], y[6:])
    assert_allclose(model.predict_proba(x), MixedNB().fit(x, y).predict_proba(x))


@variants
def test_a_refused_batch_loses_nothing(variant):
    model = variant().fit(*MIXED)
    before = model.predict_proba(MIXED[0])
    for X, y in [([["new", np.inf]], ["A"]), ([["new", 1]], ["C"])]:
        with pytest.raises(ValueError, match=r"infinity|label 'C'"):
            model.partial_fit(X, y)
    assert_allclose(model.predict_proba(MIXED[0]), before)


@variants
def test_ties_go_to_the_first_declared_class(variant):
    model = variant(classes=["z", "a"]).fit([["x"], ["x"]], ["a", "z"])
    assert model.classes_.tolist() == ["a", "z"] and model.predict([["x"]]) == ["z"]


@variants
def test_thousands_of_features_do_not_underflow(variant):
    X = np.repeat([[0], [0], [1], [1]], 5000, axis=1)
    model = variant(categorical_features="all").fit(X, [0, 0, 1, 1])
    assert_allclose(model.predict_proba(X[[0, 2]]), [[1, 0], [0, 1]], atol=1e-12)


@pytest.mark.parametrize("chosen", [["code"], [1], [False, True]])
def test_a_numeric_column_can_be_counted_by_value(chosen):
    X, y = pd.DataFrame({"x": [1.5] * 8, "code": [1, 2, 3, 4] * 2}), list("ABAB") * 2
    assert ClassicalNB(categorical_features=chosen).fit(X, y).predict(X).tolist() == y


def test_categories_are_matched_by_name_not_by_code():
    train = pd.DataFrame({"f": pd.Categorical(["a", "b"], ["a", "b"])})
    test = pd.DataFrame({"f": pd.Categorical(["a", "b"], ["c", "b", "a"])})
    assert LaplaceNB().fit(train, ["A", "B"]).predict(test).tolist() == ["A", "B"]


def test_s_sets_the_prior_and_m_the_shrinkage():
    model = ImpreciseMEstimateNB(m=1, s=2).fit([["a"]] * 5 + [["b"]], list("AAAAAB"))
    assert_allclose(np.exp(model.class_log_prior_), [5 / 8, 3 / 8])
    assert_allclose(model.predict_proba([["b"]]), [[5 / 16, 11 / 16]])


def test_grid_search_on_mixed_data():
    data = load_dataset("hepatitis")
    search = GridSearchCV(MEstimateNB(), {"m": [1, 1e6]}, cv=3).fit(data.X, data.y)
    assert search.best_params_ == {"m": 1}


@pytest.mark.parametrize(
    ("model", "X", "y", "message"),
    [
        (MEstimateNB(m=-1), *S, "m must be"),
        (MEstimateNB(m="2"), *S, "m must be"),
        (ImpreciseMEstimateNB(s=np.nan), *S, "s must be"),
        (MixedNB(alpha=-1), *S, "alpha must be"),
        (LaplaceNB(classes=["A"]), *S, "label 'B'"),
        (LaplaceNB(classes=["A", "B", "A"]), *S, "distinct"),
        (LaplaceNB(categorical_features="auto"), *S, "categorical_features must"),
        (LaplaceNB(categorical_features=["nope"]), *S, "'nope'"),
        (LaplaceNB(), S[0], ["A", None, "A", "B", "B"], "row 1 has no class"),
        (LaplaceNB(), pd.DataFrame({"dose": [1, np.inf]}), [0, 1], "'dose' contains infinity"),
        (LaplaceNB(), pd.DataFrame({"day": pd.date_range("2020", periods=2)}), [0, 1], "'day'"),
        (LaplaceNB(), pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], "two columns named 'a'"),
    ],
)
def test_bad_input_is_named(model, X, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)


def test_a_word_in_a_numeric_column_is_named():
    with pytest.raises(ValueError, match=r"'x1' was numeric.*'big'"):
        LaplaceNB().fit(*MIXED).predict([["red", "big"]])


def test_partial_fit_sorts_its_classes_as_scikit_learn_does():
    assert LaplaceNB().partial_fit(*S, classes=["B", "A"]).classes_.tolist() == ["A", "B"]


def test_decimals_are_numbers():
    X = pd.DataFrame({"x": [Decimal(x) for _, x in MIXED[0]]})
    for table in (X, X.astype(pd.ArrowDtype(pyarrow.decimal128(4, 1)))):
        assert MDLDiscretizer().fit(table, MIXED[1]).cut_points_[0].tolist() == [8.5]


def test_a_column_of_gaps_does_not_silently_count_later_numbers():
    model = MixedNB().partial_fit([[None], [None]], ["A", "B"])
    with pytest.raises(ValueError, match="'x0' had only missing values"):
        model.partial_fit([[1.5]], ["A"])


def test_a_row_is_matched_by_column_names_that_are_numbers():
    model = LaplaceNB().fit(pd.DataFrame(S[0]), S[1])
    assert model.explain({1: "v", 0: "a"}).equals(model.explain(["a", "v"]))
