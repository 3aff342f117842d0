"""The naive credal classifier, against JNCC2 and against exact fractions.

ncc_jncc2.csv holds the answers of JNCC2 1.11 (Corani and Zaffalon, JMLR 9, 2008) with s = 1,
trained on a data set's rows 0, 2, 4, ... and asked about the others.
"""

import itertools
import tracemalloc
from fractions import Fraction
from math import prod
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from nbcore import MDLDiscretizer, NaiveCredalClassifier, load_dataset
from nbcore.sets import predict_sets
from nbcore.sets._credal import CredalCounts

S = pd.DataFrame({"f1": list("aabbb"), "f2": list("uuvvu")}), list("AAABB")
QUERIES = pd.DataFrame({"f1": list("abba"), "f2": list("uvuv")})


def words(sets):
    return ["".join(sets.columns[row]) for row in sets.to_numpy()]


def exact_odds(a, b, s, epsilon, x):
    """Each class is (n, [(n_j, n_f), ...])."""
    factors = (
        (b_j + x) / (a_j + s - x) * (a_f + s * epsilon) / (b_f + x)
        for (a_j, a_f), (b_j, b_f) in zip(a[1], b[1], strict=True)
    )
    return (a[0] + s - x) / (b[0] + x) * prod(factors)


def brute_force(a, b, s, epsilon):
    """Return the least exact odds on a grid, which comes very near to an open end."""
    near = [Fraction(1, 10**12), 1 - Fraction(1, 10**12)] if epsilon == 0 else [0, 1]
    shares = [*near, *(Fraction(i, 40) for i in range(1, 40))]
    xs = [s * (epsilon + (1 - 2 * epsilon) * share) for share in shares]
    return min(exact_odds(a, b, s, epsilon, x) for x in xs)


def tallied(X, y, query, label):
    rows = [row for row, given in zip(X, y, strict=True) if given == label]
    columns = [([row[j] for row in rows], v) for j, v in enumerate(query) if v is not None]
    return len(rows), [(len(rows) - seen.count(None), seen.count(v)) for seen, v in columns]


def one_pair(a, b, s, epsilon=0.0):
    n_j, n_f = np.array([a[1], b[1]], dtype=float).T
    counts = CredalCounts(np.array([a[0], b[0]], dtype=float), n_j, n_f, s, epsilon)
    return counts, (np.arange(len(n_j))[None], np.array([0]), np.array([1]))


@parametrize_with_checks([NaiveCredalClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_every_answer_of_jncc2():
    answers = pd.read_csv(Path(__file__).with_name("ncc_jncc2.csv"), dtype={"classes": str})
    assert len(answers) == 1698
    for name, rows in answers.groupby("dataset"):
        data = load_dataset(name)
        model = NaiveCredalClassifier().fit(data.X[::2], data.y[::2])
        sets = model.predict_set(data.X.iloc[rows["row"]])
        ours = [set(sets.columns[row]) for row in sets.to_numpy()]
        assert ours == [set(answer.split("|")) for answer in rows["classes"]]


def test_the_small_table():
    X, y = S
    assert words(NaiveCredalClassifier().fit(X, y).predict_set(QUERIES)) == ["A", "B", "AB", "A"]
    assert words(NaiveCredalClassifier(s=2).fit(X, y).predict_set(QUERIES)) == ["AB"] * 4
    tenfold = NaiveCredalClassifier(s=2).fit(pd.concat([X] * 10), y * 10)
    weighted = NaiveCredalClassifier(s=2).fit(X, y, sample_weight=[10] * 5)
    assert words(tenfold.predict_set(QUERIES))[2] == words(weighted.predict_set(QUERIES))[2] == "B"


@pytest.mark.parametrize("epsilon", [Fraction(0), Fraction(1, 10), Fraction(1, 2)])
def test_small_tables_with_missing_values_ties_and_zeros_against_exact_fractions(epsilon):
    rng = np.random.default_rng(epsilon.denominator)
    for s in (Fraction(1, 2), Fraction(1), Fraction(2)) * 4:
        n, d = rng.integers(2, 25), rng.integers(1, 4)
        X = rng.choice(np.array(["p", "q", None]), (n, d), p=[0.55, 0.3, 0.15]).tolist()
        y = rng.choice(list("ABC"), n, p=[0.6, 0.3, 0.1]).tolist()
        queries = rng.choice(np.array(["p", "q", None, "new"]), (4, d), p=[0.4, 0.3, 0.25, 0.05])
        model = NaiveCredalClassifier(float(s), float(epsilon), classes=list("ABC")).fit(X, y)
        sets, singles = words(model.predict_set(queries)), model.predict(queries)
        for query, answer, single in zip(queries, sets, singles, strict=True):
            counts = {c: tallied(X, y, query, c) for c in "ABC"}
            least = {
                (a, b): brute_force(counts[a], counts[b], s, epsilon)
                for a, b in itertools.permutations("ABC", 2)
            }
            assert set(answer) == set("ABC") - {b for (_, b), odds in least.items() if odds > 1}
            assert single in answer
            for (a, b), line in model.odds(query).iterrows():
                assert line["least"] == pytest.approx(float(least[a, b]), rel=2e-3, abs=1e-9)
                assert line["least"] <= least[a, b] + 1e-9
                assert 1 / line["greatest"] == pytest.approx(float(least[b, a]), 2e-3, 1e-9)


def test_the_least_odds_may_lie_inside():
    a, b = (40, [(6, 3)] * 3), (30, [(30, 2), (30, 30), (30, 30)])
    counts, pair = one_pair(a, b, 8.0)
    least, x = counts.least(*pair)
    xs = np.linspace(0, 8, 200_001)
    on_grid = exact_odds(a, b, 8, 0, xs)
    assert 0 < on_grid.argmin() < len(xs) - 1
    assert np.exp(least[0]) == pytest.approx(on_grid.min(), rel=1e-9)
    assert x[0] == pytest.approx(xs[on_grid.argmin()], abs=1e-4)


@pytest.mark.parametrize(
    ("a", "b", "s", "epsilon", "x", "dominates"),
    [
        ((3, [(3, 2)]), (2, [(2, 1)]), 1, 0, 1, True),  # at the open end x = s
        ((2, [(2, 2), (2, 2)]), (3, [(3, 1), (3, 3)]), 1, 0, 1, True),  # and flat there
        ((7, [(1, 1), (1, 1)]), (2, [(2, 2), (2, 2)]), 1, 0, 0, True),  # at the open end x = 0
        ((9, [(9, 9), (2, 1)]), (3, [(3, 2), (3, 3)]), 2, 0, 1, False),  # inside
        ((3, [(3, 2)]), (2, [(2, 1)]), 2, 0.25, 1.5, False),  # at a closed end
    ],
)
def test_least_odds_of_exactly_1(a, b, s, epsilon, x, dominates):
    assert exact_odds(a, b, s, Fraction(epsilon), Fraction(x)) == 1
    counts, pair = one_pair(a, b, s, epsilon)
    assert counts.least(*pair)[0][0] == pytest.approx(0, abs=1e-12)
    assert counts.dominates(*pair)[0] == dominates


def test_a_tiny_or_zero_s_leaves_a_tie_open():
    X, y = [["a"], ["a"], ["b"]], list("ABB")
    for s in (0, 1e-12):
        model = NaiveCredalClassifier(s).fit(X, y)
        assert words(model.predict_set([["a"], ["b"], ["new"], [None]])) == ["AB", "B", "AB", "B"]
        assert model.predict([["a"], ["b"]]).tolist() == ["A", "B"]


def test_a_larger_s_only_adds_classes_and_epsilon_only_removes_them():
    data = load_dataset("soybean")

    def sets(**how):
        model = NaiveCredalClassifier(**how).fit(data.X[::2], data.y[::2])
        return model.predict_set(data.X[1::8]).to_numpy()

    small, middle, large = sets(epsilon=0.1), sets(), sets(s=3)
    assert small.any(axis=1).all() and (small <= middle).all() and (middle <= large).all()
    assert small.sum() < middle.sum() < large.sum()


def test_numbers_are_cut_by_mdl_and_an_uncut_one_is_left_out():
    data = load_dataset("glass")
    model = NaiveCredalClassifier().fit(data.X, data.y)
    binned = make_pipeline(MDLDiscretizer(), NaiveCredalClassifier()).fit(data.X, data.y)
    pd.testing.assert_frame_equal(model.predict_set(data.X), predict_sets(binned, data.X))
    cut = data.X.loc[:, [len(cuts) > 0 for cuts in binned[0].cut_points_]]
    assert cut.shape[1] < data.X.shape[1]
    assert (
        NaiveCredalClassifier().fit(cut, data.y).predict_set(cut).equals(model.predict_set(data.X))
    )


def test_it_says_why_a_pair_is_open():
    model = NaiveCredalClassifier().fit(*S)
    odds = model.odds({"f1": "b", "f2": "u"})
    assert odds.attrs["set"] == ["A", "B"]
    assert odds.iloc[0].tolist()[2:] == [None, "the prior can tip the odds"]
    steps = model.explain_pair(["b", "u"], "A", "B")
    assert steps["rows of A"].tolist() == ["3 of 5", "1 of 3", "2 of 3"]
    assert steps[["worst", "best"]].prod().tolist() == pytest.approx(odds.iloc[0].tolist()[:2])
    assert model.odds(["a", "u"]).loc[("A", "B"), "winner"] == "A"
    unseen = model.odds(["a", "w"]).iloc[0]
    assert unseen["reason"] == "no A row has this f2; no B row has this f1"
    assert (unseen["least"], unseen["greatest"]) == (0, np.inf)
    assert model.explain_pair([None, "u"], "B", "A").index.tolist() == ["(prior)", "f2"]
    with pytest.raises(ValueError, match="two different classes"):
        model.explain_pair(["a", "u"], "A", "C")


def test_memory_does_not_grow_with_the_square_of_the_classes():
    rng = np.random.default_rng(0)
    y = np.arange(4000) % 200
    X = (y[:, None] * np.arange(1, 4) + rng.integers(2, size=(4000, 3))) % 23
    model = NaiveCredalClassifier(categorical_features="all").fit(X, y)
    tracemalloc.start()
    model.predict_set(X[:2000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 200**2 / 2  # under half a byte for each row and pair


@pytest.mark.parametrize(
    "how", [{"s": -1}, {"s": np.nan}, {"s": "1"}, {"epsilon": 0.6}, {"epsilon": -0.1}]
)
def test_bad_parameters_are_named(how):
    with pytest.raises(ValueError, match=f"^{next(iter(how))} must be"):
        NaiveCredalClassifier(**how).fit(*S)
