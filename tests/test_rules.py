"""Users' own rules: what they inherit, and that a study scores them as ``clone().fit()`` does."""

import inspect
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from nbcore import (
    PSONB,
    ImpreciseMEstimateNB,
    LaplaceNB,
    MEstimateNB,
    MixedNB,
    RatioNB,
    WekaStratifiedKFold,
    load_dataset,
    run_study,
)
from nbcore.selection import subset_fitness

IRIS = load_dataset("iris")
RNG = np.random.default_rng(0)
Y = RNG.choice(list("abc"), 45)
X = pd.DataFrame(
    {
        "rare words": RNG.choice(list("defghijklmnopqrstuvw"), 45),
        "number": (Y == "a") * 3 + RNG.normal(size=45),
        "level": pd.Categorical(np.where(RNG.random(45) < 0.5, Y, "z")),
    }
).mask(RNG.random((45, 3)) < 0.1)
FOLDS = list(WekaStratifiedKFold(3).split(X, Y))


class Lidstone(RatioNB):
    def __init__(self, a=0.5):
        self.a = a

    def estimate_prior(self, N_c):
        return (N_c + self.a) / (N_c + self.a).sum()

    def estimate_conditional(self, N_tc, prior):
        return (N_tc + self.a) / (N_tc + self.a).sum(axis=1, keepdims=True)


def test_a_rule_gives_the_exact_fractions():
    S = [list(row) for row in ("au", "au", "bv", "bv", "bu")]
    # Priors 7/12 and 5/12; P(A | a) = 5/6; P(A | u) = 5/8.
    a = Fraction(5, 6) * Fraction(5, 8) / Fraction(7, 12)
    b = Fraction(1, 6) * Fraction(3, 8) / Fraction(5, 12)
    assert_allclose(Lidstone().fit(S, list("AAABB")).predict_proba(S[:1])[0, 0], float(a / (a + b)))


def test_a_rule_passes_scikit_learns_checks():
    check_estimator(Lidstone(), on_skip=None)


def test_counts_and_cuts_are_labelled():
    model = Lidstone().fit(X, Y)
    (cuts,) = model.cut_points_.values()
    assert list(model.cut_points_) == ["number"] and len(cuts)
    assert model.counts_.index.unique("feature").tolist() == list(X)
    for name, column in X.assign(number=pd.cut(X["number"], [-np.inf, *cuts, np.inf])).items():
        expected, found = pd.crosstab(column, Y), model.counts_.loc[name]
        assert_allclose(found if name == "number" else found.loc[expected.index], expected)
    assert MixedNB().fit(X, Y).cut_points_ == {}
    assert MixedNB().fit(IRIS.X, IRIS.y).counts_.empty
    with pytest.raises(NotFittedError):
        _ = Lidstone().counts_


def test_an_explanation_names_values_and_bins():
    row = IRIS.X.iloc[60].mask(IRIS.X.columns == "sepalwidth")
    values = LaplaceNB().fit(IRIS.X, IRIS.y).explain(row).attrs["values"]
    assert list(values.values()) == [
        "5 (≤ 5.55)",
        "missing",
        "3.5 (> 2.45, ≤ 4.75)",
        "1 (> 0.8, ≤ 1.75)",
    ]


@pytest.mark.parametrize(
    ("estimate", "message"),
    [
        (lambda N: N.sum(axis=0), "shape"),
        (lambda N: N - 1, "probabilities"),
        (lambda N: None, "shape"),
    ],
)
def test_a_faulty_rule_is_named_and_spoils_no_other(estimate, message):
    faulty = type("Faulty", (Lidstone,), {"estimate_conditional": lambda _, N, p: estimate(N)})
    with pytest.warns(FitFailedWarning, match=f"bad failed .*estimate_conditional .*{message}"):
        table = run_study({"bad": faulty(), "good": Lidstone()}, (X, Y), cv=3).table()
    assert table.isna().iloc[0].tolist() == [True, False]


def tilted(values):
    values = np.asarray(values)
    return values * np.linspace(0.3, 1, values.shape[-1])


def mutating(N):
    N += 3
    return N


def remembered(self, value):
    return vars(self).setdefault("first", value)


# For each method, ways to override it, given the inherited one as `old`.
OVERRIDES = {
    "estimate_prior": [
        lambda self, old, N: tilted(old(N)) / tilted(old(N)).sum(),
        lambda self, old, N: old(mutating(N)),
        lambda self, old, N: remembered(self, old(N**4)),
        lambda self, old, N: old(N + 9 * getattr(self, "n_features_in_", 0) * np.arange(3)),
        lambda self, old, N: old(N + 50 * (self.classes_ == "b")),
        lambda self, old, N: old(
            N + self.counts_.iloc[0].to_numpy() if hasattr(self, "counts_") else N
        ),
    ],
    "estimate_conditional": [
        lambda self, old, N, p: old(N + float(getattr(self, "m", 1)), p),
        lambda self, old, N, p: old(mutating(N), p),
        lambda self, old, N, p: old(N + N.mean(axis=0) + len(N), p),
        lambda self, old, N, p: old(N.cumsum(axis=0), p),
    ],
    "_log_weights": [lambda self, old, counts: tuple(map(tilted, old(counts)))],
    "_log_scores": [lambda self, old, *rows: tilted(old(*rows))],
    "_check_rows": [lambda self, old, X: old(X[::-1])],
    "_decide": [lambda self, old, X: old(X[::-1])],
    "fit": [lambda self, old, X, y: old(X[5:], y[5:])],
    "predict": [lambda self, old, X: old(X)[::-1]],
    "predict_log_proba": [lambda self, old, X: old(X)[:, ::-1]],
    "predict_proba": [lambda self, old, X: old(X)[::-1]],
}


def subclass(base, chosen):
    def method(name, change):
        inherited = getattr(base, name)
        return lambda self, *args, **named: change(self, inherited.__get__(self), *args, **named)

    members = {n: method(n, OVERRIDES[n][i]) for n, i in chosen if hasattr(base, n)}
    return type("Mine", (base,), members)


def assert_scored_as_fitted(cls):
    takes_m = "m" in inspect.signature(cls).parameters
    methods = {"one": cls(1), "other": cls(9)} if takes_m else {"one": cls()}
    results = run_study(methods, (X, Y), cv=FOLDS, scoring=["accuracy", "neg_log_loss"])
    expected = []
    for method in methods.values():
        for train, test in FOLDS:
            model, rows = clone(method).fit(X.iloc[train], Y[train]), X.iloc[test]
            expected += [model.score(rows, Y[test]), -log_loss(Y[test], model.predict_proba(rows))]
    assert_allclose(results.scores["score"], expected, rtol=1e-9)


EACH = [(name, i) for name, ways in OVERRIDES.items() for i in range(len(ways))]


@pytest.mark.parametrize("override", EACH, ids=str)
def test_each_override_scores_the_same_in_a_study(override):
    assert_scored_as_fitted(subclass(MEstimateNB, [override]))


@settings(max_examples=15)
@given(
    st.sampled_from([MEstimateNB, ImpreciseMEstimateNB, LaplaceNB, MixedNB, Lidstone]),
    st.lists(st.sampled_from(EACH), max_size=3),
)
def test_any_subclass_scores_the_same_in_a_study(base, chosen):
    assert_scored_as_fitted(subclass(base, chosen))


def test_a_random_rule_is_seeded_as_any_estimator_is():
    class Shaky(Lidstone):
        def estimate_prior(self, N_c):
            return np.random.dirichlet(N_c / 10)  # noqa: NPY002

    methods = {"alone": Shaky(), "piped": make_pipeline(Shaky())}
    table = run_study(methods, (X, Y), cv=3, scoring="neg_log_loss").table()
    assert table.iloc[0, 0] == table.iloc[0, 1]


def test_users_variants_need_no_fit_of_their_own(monkeypatch):
    monkeypatch.setattr(RatioNB.__base__, "fit", None)
    methods = {f"a={a}": Lidstone(a) for a in range(1, 21)} | {"ImNB": ImpreciseMEstimateNB()}
    assert run_study(methods, (X, Y), cv=3).failures.empty


def test_a_swarm_refits_a_rule_that_looks_across_features():
    cls, subset = subclass(Lidstone, [("estimate_conditional", 2)]), [False, True, True]
    expected = run_study({"": cls()}, (X.loc[:, subset], Y), cv=FOLDS).table().iloc[0, 0]
    assert_allclose(subset_fitness(cls(), X, Y, cv=FOLDS)([subset]), expected)
    assert PSONB(Lidstone(), n_generations=2).fit(X, Y).explain(X.iloc[1]).attrs["values"]


def test_a_subclass_keeps_its_own_helpers_whatever_their_names():
    class Helped(LaplaceNB):
        def _prior(self, anything):
            raise AssertionError

        _conditional = _prior

    expected = LaplaceNB().fit(IRIS.X, IRIS.y).predict_proba(IRIS.X)
    assert_allclose(Helped().fit(IRIS.X, IRIS.y).predict_proba(IRIS.X), expected)
