"""What holds for all our estimators: weights, batches, the order of classes, and failed fits."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer

from nbcore import (
    PSONB,
    C45Classifier,
    CFSSelector,
    ConformalSets,
    KNNClassifier,
    LaplaceNB,
    MDLDiscretizer,
    MEstimateNB,
    MixedNB,
    NaiveCredalClassifier,
    PSOSelector,
    TunedNB,
    UtilitySets,
    load_dataset,
    run_study,
)
from nbcore.discretization import Histogram, SortedCounts
from nbcore.selection import subset_fitness

WINE = load_dataset("wine")
X, Y = WINE.X, WINE.y.to_numpy()
COUNTING = [LaplaceNB(), MixedNB()]


def answers(model, rows):
    method = next(m for m in ("predict_set", "predict_proba", "transform") if hasattr(model, m))
    return np.asarray(getattr(model, method)(rows), dtype=float)


@pytest.mark.parametrize("model", [*COUNTING, NaiveCredalClassifier(), MDLDiscretizer()], ids=repr)
@pytest.mark.parametrize("total", [1e-9, 1, 10])
def test_shares_count_as_weights_that_average_1(model, total):
    weights = np.resize([0, 0.5, 1.5], 177)
    expected = answers(clone(model).fit(X[:177], Y[:177], weights), X)
    shares = total * weights / weights.sum()
    assert_allclose(answers(clone(model).fit(X[:177], Y[:177], shares), X), expected, atol=1e-9)


@pytest.mark.parametrize("weights", [[0.5] * 4, [1, 0.01, 0.01, 0.01], [2, 0, 0, 0]])
def test_other_fractions_are_counts(weights):
    model = LaplaceNB().fit([["a"]] * 4, list("AABB"), weights)
    assert model.class_count_.sum() == pytest.approx(sum(weights))


def test_adaboost_boosts():
    model = AdaBoostClassifier(LaplaceNB(), n_estimators=10).fit(X[::2], Y[::2])
    assert model.score(X[1::2], Y[1::2]) > 0.9


def in_batches(model, X, y, size, weights=None):
    for i in range(0, len(y), size):
        rows = slice(i, i + size)
        model.partial_fit(
            X[rows], y[rows], np.unique(y), None if weights is None else weights[rows]
        )
    return model


@pytest.mark.parametrize("model", COUNTING, ids=repr)
@pytest.mark.parametrize("weights", [None, np.arange(1, 179) / 15931, np.arange(1, 179) / 100])
def test_small_batches_sorted_by_class_give_the_model_of_fit(model, weights):
    rows = X.mask(np.random.default_rng(0).random(X.shape) < 0.1).to_numpy()
    expected = clone(model).fit(rows, Y, weights).predict_proba(rows)
    assert_allclose(in_batches(clone(model), rows, Y, 7, weights).predict_proba(rows), expected)


@pytest.mark.parametrize("model", COUNTING, ids=repr)
def test_a_long_sorted_stream_is_learnt_in_bounded_memory(model):
    rng, y = np.random.default_rng(0), np.arange(60_000) // 30_000
    rows, new = rng.normal(y[:, None], size=(2, len(y), 3)) * [1, 1e-9, 1] + [0, 0, 1.7e9]
    streamed = in_batches(clone(model), rows, y, 2000)
    assert streamed.score(new, y) > clone(model).fit(rows, y).score(new, y) - 0.003
    assert len(pickle.dumps(streamed)) < 150_000  # a tenth of the rows' size


def test_a_histogram_rounds_no_more_than_it_must_in_any_order():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(5000, 1)) ** 3, rng.integers(3, size=5000)

    def counted(rows):
        return SortedCounts.of(x[rows], y[rows], np.ones(len(rows)), 3)

    first, *others = np.split(x[:, 0].argsort(), 10)
    histogram = Histogram.of(counted(first))
    for rows in others:
        histogram = histogram.plus(counted(rows))
    bits = x[:, 0].view(np.uint64).tolist()
    lost = next(n for n in range(64) if len({b >> n for b in bits}) <= 1024)
    values, classes, weights, *_ = histogram.numbers
    cells = zip((values.view(np.uint64) >> lost).tolist(), classes.tolist(), strict=True)
    expected = Counter(zip([b >> lost for b in bits], y.tolist(), strict=True))
    assert sorted(zip(cells, weights, strict=True)) == sorted(expected.items())


def with_classes(classes):
    bayes = MEstimateNB(classes=classes)
    return [
        bayes,
        MixedNB(classes=classes),
        C45Classifier(classes=classes),
        KNNClassifier(99, classes=classes),
        NaiveCredalClassifier(classes=classes),
        TunedNB(bayes, {"m": [1, 2]}, scoring="neg_log_loss"),
        PSONB(bayes, n_generations=2, random_state=0),
        UtilitySets(bayes),
        ConformalSets(bayes, noise_rate=0),
    ]


@pytest.mark.parametrize(
    ("given", "plain"), list(zip(with_classes(["ill", "healthy"]), with_classes(None), strict=True))
)
def test_the_given_order_of_classes_only_breaks_ties(given, plain):
    y = np.where(Y[0] == Y, "ill", "healthy")
    assert given.fit(X, y).classes_.tolist() == ["healthy", "ill"]
    assert_allclose(answers(given, X), answers(plain.fit(X, y), X))
    if hasattr(given, "predict_proba"):
        assert get_scorer("roc_auc")(given, X, y) > 0.9
    tied = [["x"]] * 20, ["ill", "healthy"] * 10
    assert [m.fit(*tied).predict([["x"]])[0] for m in (given, plain)] == ["ill", "healthy"]


def test_shared_counts_break_ties_and_show_a_rule_the_classes_as_fit_does():
    class FirstTwoFavoured(LaplaceNB):
        def estimate_prior(self, N_c):
            return np.array([0.4, 0.4, 0.2])

        def estimate_conditional(self, N_tc, prior):
            return 0 * N_tc + prior

    rows, y = pd.DataFrame({"f": ["x"] * 7}), pd.Series(pd.Categorical([*"abcabbc"], [*"cba"]))
    folds, model = [(np.arange(3), np.arange(3, 7))], FirstTwoFavoured(classes=[*"cba"])
    assert model.fit(rows[:3], y[:3]).score(rows[3:], y[3:]) == 0.5  # it says b
    assert run_study({"": FirstTwoFavoured()}, (rows, y), cv=folds).table().iloc[0, 0] == 0.5
    assert TunedNB(model, {}, cv=folds).fit(rows, y).best_score_ == 0.5
    assert subset_fitness(model, rows, y, cv=folds)([[True]]) == 0.5


@pytest.mark.parametrize(
    "model",
    [*with_classes(None), MDLDiscretizer(), CFSSelector(), PSOSelector(MixedNB(), n_generations=2)],
    ids=lambda model: type(model).__name__,
)
def test_a_fit_that_fails_changes_nothing(model):
    bad = pd.DataFrame({"other": [np.inf, 1.0] * 10}), ["p", "q"] * 10
    with pytest.raises(ValueError, match="infinity"):
        model.fit(*bad)
    with pytest.raises(NotFittedError):
        answers(model, X)
    before = answers(model.fit(X, Y), X)
    with pytest.raises(ValueError, match="infinity"):
        model.fit(*bad)
    assert_array_equal(answers(model, X), before)
    assert set(getattr(model, "classes_", Y)) == set(Y)
