"""AODE, hidden naive Bayes, TAN and weighted naive Bayes."""

from fractions import Fraction
from math import prod

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import softmax
from sklearn.metrics import mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from weka_rivals import ask_weka, first_fold, random_problem

from nbcore import (
    AODE,
    HiddenNB,
    MDLDiscretizer,
    MEstimateNB,
    TreeAugmentedNB,
    WeightedNB,
    compare,
    load_dataset,
)
from nbcore.cli import main
from nbcore.papers import imnb

FAMILY = [AODE, HiddenNB, TreeAugmentedNB]
each_model = pytest.mark.parametrize("model", FAMILY)
each_smoothing = pytest.mark.parametrize("m", [None, 3])


def words(seed, n=60, missing=0.0):
    """Four nominal columns, of which the last two depend on the first two."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n)
    a, b = (y + rng.integers(2, size=n)) % 3, rng.integers(2, size=n)
    columns = [a, b, (a + rng.integers(2, size=n)) % 4, (b + y * rng.integers(2, size=n)) % 2]
    X = pd.DataFrame(dict(zip("abcd", columns, strict=True))).map("v{}".format)
    return X.mask(rng.random(X.shape) < missing), y


@parametrize_with_checks([AODE(), HiddenNB(m=2), TreeAugmentedNB(), WeightedNB()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_probabilities_are_wekas(weka):
    problems = []
    for name in ["iris", "glass", "wine", "vehicle"]:
        X, y, train, test = first_fold(load_dataset(name))
        bins = MDLDiscretizer().fit(X.iloc[train], y.iloc[train])
        problems.append((X, (bins.transform(X), y, train, test)))
    answers = ask_weka(weka, [binned for _, binned in problems], ["AODE", "HNB", "TAN"])
    for (X, (_, y, train, test)), (aode, hnb, tan) in zip(problems, answers, strict=True):

        def error(model, X, theirs, y=y, train=train, test=test):
            model = model(classes=list(y.cat.categories)).fit(X.iloc[train], y.iloc[train])
            ours = pd.DataFrame(model.predict_proba(X.iloc[test]), columns=model.classes_)
            return np.abs(ours[y.cat.categories].to_numpy() - theirs).max()

        assert error(AODE, X, aode) < 1e-9
        assert error(HiddenNB, X, hnb) < 1e-9
        # Weka grows the same tree, but may hang it from another root.
        rooted = (X[np.roll(X.columns, -j)] for j in range(X.shape[1]))
        assert any(error(TreeAugmentedNB, turned, tan) < 1e-9 for turned in rooted)


def likelihood(X, y, row, c, child, parent, alpha, m):
    """Estimate P(child's value | parent's value, c) in exact fractions; a parent may be None."""
    V, k = X[child].nunique(), len(set(y))
    given = np.full(len(X), True) if parent is None else (X[parent] == row[parent]).to_numpy()
    same, known = given & (X[child] == row[child]), given & X[child].notna()

    def n(mask):
        return int(mask.sum())

    if m is None:
        return (n(same & (y == c)) + alpha(V)) / (n(known & (y == c)) + V * alpha(V))
    before = Fraction(n(y == c) + 1, len(y) + k)
    if parent is not None:
        before = (n(given & (y == c)) + m * before) / (n(given) + m)
    after = (n(same & (y == c)) + m * before) / (n(same) + m)
    return after / before * Fraction(n(same) + m, n(known) + V * m)


def information(X, y, i, j):
    both = (X[i].notna() & X[j].notna()).to_numpy()
    parts = [X[both & (y == c)] for c in set(y)]
    return sum(len(part) * mutual_info_score(part[i], part[j]) for part in parts) / len(y)


@each_model
@each_smoothing
def test_the_formulas_with_missing_values(model, m):
    X, y = words(0, missing=0.2)
    fitted = model(m).fit(X, y)
    alpha = {AODE: lambda V: Fraction(1), HiddenNB: lambda V: Fraction(1, V)}.get(
        model, lambda V: Fraction(1, 2)
    )
    w = {(i, j): information(X, y, i, j) for i in X for j in X if i != j}

    def score(row, c):
        def p(child, parent):
            return likelihood(X, y, row, c, child, parent, alpha, m)

        has, add = list(row.dropna().index), alpha(3) if m is None else 1
        prior = Fraction(int((y == c).sum()) + add, len(y) + 3 * add)
        if model is TreeAugmentedNB:
            parents = fitted.parents_
            return prior * prod(p(i, parents[i] if parents[i] in has else None) for i in has)
        if model is HiddenNB:
            others = {i: [j for j in has if j != i] for i in has}
            return prior * prod(
                sum(w[i, j] * p(i, j) for j in js) / sum(w[i, j] for j in js) if js else p(i, None)
                for i, js in others.items()
            )

        def joint(j):
            both = int(((X[j] == row[j]) & (y == c)).sum())
            own = Fraction(both + 1, int(X[j].count()) + 3 * X[j].nunique())
            return own if m is None else prior * p(j, None)

        return sum(joint(j) * prod(p(i, j) for i in has if i != j) for j in has)

    rows = X.loc[[*X.count(axis=1).nsmallest(3).index, 0, 1]]
    scores = np.array([[float(score(row, c)) for c in range(3)] for _, row in rows.iterrows()])
    assert_allclose(fitted.predict_proba(rows), scores / scores.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("seed", range(3))
def test_the_tree_has_the_most_information(seed):
    X, y = words(seed, missing=0.1)
    model = TreeAugmentedNB().fit(X, y)
    w = pd.DataFrame({i: {j: information(X, y, i, j) * (i != j) for j in X} for i in X})
    assert_allclose(model.mutual_information_, w, atol=1e-11)
    assert model.parents_["a"] is None
    total = sum(w.at[child, model.parents_[child]] for child in "bcd")
    assert total == pytest.approx(-minimum_spanning_tree(-w.to_numpy()).sum())


@each_model
def test_with_one_feature_the_m_estimate_is_mnb(model):
    X, y = words(1, missing=0.1)
    expected = MEstimateNB(3).fit(X[["a"]], y).predict_proba(X[["a"]])
    assert_allclose(model(3).fit(X[["a"]], y).predict_proba(X[["a"]]), expected)


@each_model
@each_smoothing
def test_weights_are_repeats_and_explanations_add_up_on_awkward_tables(model, m):
    for seed in range(8):
        X, y, *_ = random_problem(seed)
        X["text"], X["empty"] = X.index.astype(str).str[0], None
        weights = np.random.default_rng(seed).integers(3, size=len(X))
        rows, classes = X.index.repeat(weights), list(y.cat.categories)
        fitted = model(m, classes=classes).fit(X, y, weights)
        proba = fitted.predict_proba(X)
        repeated = model(m, classes=classes).fit(X.loc[rows], y[rows])
        assert_allclose(proba, repeated.predict_proba(X), equal_nan=False)
        assert_allclose(softmax(fitted.explain(X.iloc[[0]]).sum()), proba[0], atol=1e-8)


def test_a_product_of_many_small_factors_does_not_underflow():
    rows, y = np.arange(40), np.arange(40) % 2
    X = np.tile(rows[:, None] % 4, 500)
    new = np.arange(500)[None] % 2 * 2  # half of the children contradict each parent
    log_proba = AODE(categorical_features="all").fit(X, y).predict_log_proba(new)[0]
    likely, other = 11 * Fraction(11, 14) ** 249 / 14**250, Fraction(1, 4) ** 499
    assert log_proba[0] - log_proba[1] == pytest.approx(np.log(float(likely / other)))


@each_model
def test_an_unseen_value_is_missing_and_a_row_of_them_gets_the_prior(model):
    X, y = words(2)
    fitted = model().fit(X, y)
    assert_allclose(*(fitted.predict_proba(X.assign(b=value)) for value in ("new", None)))
    nothing = pd.DataFrame("new", [0], X.columns)
    assert_allclose(fitted.predict_log_proba(nothing)[0], fitted.class_log_prior_)


@each_model
def test_too_many_pairs_are_refused_before_counting_and_the_old_fit_stays(model):
    X, y = words(0)
    fitted = model().fit(X, y)
    before = fitted.predict_proba(X)
    huge = pd.DataFrame({"flag": True, "customer": np.arange(100_000).astype(str)})
    with pytest.raises(ValueError, match=r"at most 5,000 values.*100,000 are in column 'customer'"):
        fitted.fit(huge, np.arange(100_000) % 2)
    assert_allclose(fitted.predict_proba(X), before)


@pytest.mark.parametrize("m", [0, -1, "2"])
def test_a_bad_m_is_refused(m):
    with pytest.raises(ValueError, match="m must be"):
        AODE(m).fit(*words(0))


@pytest.mark.parametrize("name", ["mfeat-pixel", "arrhythmia"])
def test_the_widest_sets_fit(name, full_data):
    X, y, train, test = first_fold(load_dataset(name))
    model = AODE(classes=list(y.cat.categories)).fit(X.iloc[train], y.iloc[train])
    assert model.score(X.iloc[test], y.iloc[test]) > y.value_counts(normalize=True).max()


def test_copies_of_a_feature_share_one_weight():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=3000)
    X = pd.DataFrame({j: y ^ (rng.random(3000) < 0.25) for j in "abc"}).astype(str)
    X["d"] = X["e"] = X["f"] = X["c"]
    model = WeightedNB().fit(X, y)
    a, b, *copies = model.feature_weights_
    assert_allclose([a, b, sum(copies)], 1, atol=0.15)
    assert not hasattr(model, "noise_rate_")


NAMES = ["AODE", "HiddenNB", "TreeAugmentedNB", "WeightedNB", "ENN + mNB", "EF + mNB", "IPF + mNB"]


def test_compare_knows_them_by_name():
    typed = ["aode", "HNB", "tan", "WeightedNB", "ENN+mNB", "ef+mnb", "IPF + mNB"]
    means = compare(load_dataset("iris"), methods=typed, noise=0.1, folds=2, repeats=1).means()
    assert list(means) == NAMES
    assert means.min(axis=None) > 0.8


def test_the_imnb_paper_takes_them_by_name(monkeypatch, tmp_path):
    monkeypatch.setattr("nbcore.datasets._catalog._names", lambda _: ["iris", "wine"])
    monkeypatch.setattr(imnb.Reproduction, "_compose", lambda *_: None)
    assert main(["reproduce", "imnb", "--methods", "aode", "-j", "1", "--out", str(tmp_path)]) == 0
    rows = pd.read_csv(tmp_path / "accuracy.csv").query("method == 'AODE'")
    assert len(rows) == 2 * 4 and rows["accuracy"].min() > 80
