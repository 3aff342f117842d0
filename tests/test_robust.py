import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from nbcore import (
    ImpreciseMEstimateNB,
    MDLDiscretizer,
    RobustNB,
    add_label_noise,
    load_dataset,
    m_estimate,
)
from nbcore._duplicates import DistinctRows, duplicate_ids
from nbcore.papers.robust import Ablation
from nbcore.robust._likelihood import cell_likelihood, minimize_scaled, score_likelihood
from nbcore.robust._nb import TrainingCells, pool_neighbours

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def blobs(n, k=2, d=4, apart=2.0, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(k, size=n)
    return rng.normal(size=(n, d)) + apart * (np.arange(d) % k == y[:, None]), y


def mixed(n=80):
    X, y = blobs(n, k=3, d=3)
    frame = pd.DataFrame({"a": X[:, 0], "b": np.where(X[:, 1] > 1, "up", "down"), "c": X[:, 2]})
    frame["d"], frame["e"] = X[:, 0] > 0, pd.Categorical(np.where(y == 2, "u", "v"), list("uvw"))
    frame.loc[::7, "a"] = frame.loc[::5, "b"] = None
    return frame, np.array(["x", "y", "z"])[y]


def cells_of(codes, numbers, labels, k):
    each, ones = np.arange(len(labels)), np.ones(len(labels))
    rows = DistinctRows(each, each, each, ones, ones)
    return TrainingCells.of(codes, numbers, codes.max(axis=0).astype(int) + 1, labels, k, rows)


def slopes(function, x, step=1e-6):
    steps = step * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([function(x + h) - function(x - h) for h in steps], x.shape) / (2 * step)


@parametrize_with_checks([RobustNB()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("k", "d", "rate"), [(2, 1, 0.2), (3, 6, 0.3), (5, 4, 0.0)])
def test_the_likelihood_and_its_gradients_match_a_plain_reference(k, d, rate):
    rng = np.random.default_rng(k)
    cells, y = rng.integers(5, size=(12, d), dtype=np.uint32), np.sort(rng.integers(k, size=12))
    tables, prior, weights = rng.normal(size=(2, 5, k)), rng.normal(size=k), rng.random(12)
    T = (1 - rate) * np.eye(k) + rate * rng.dirichlet(np.ones(k), k)

    def scores(tables, prior):
        own = np.eye(k, dtype=bool)[y]
        return prior + np.where(own, tables[1][cells].sum(1), tables[0][cells].sum(1))

    def loss(scores, T):
        return -weights @ np.log((softmax(scores, axis=1) @ T)[np.arange(12), y])

    first_row, z = np.searchsorted(y, np.arange(k + 1)), scores(tables, prior)
    value, d_tables, d_prior, d_T, wrong = cell_likelihood(
        cells, first_row, weights, tables, prior, T
    )
    joint = softmax(z, axis=1) * T[:, y].T
    assert value == pytest.approx(loss(z, T))
    assert wrong == pytest.approx(1 - joint[np.arange(12), y] / joint.sum(axis=1))
    by_tables = slopes(lambda t: loss(scores(t, prior), T), tables)
    assert d_tables == pytest.approx(by_tables, abs=1e-6)
    assert d_prior == pytest.approx(slopes(lambda p: loss(scores(tables, p), T), prior), abs=1e-6)
    assert d_T == pytest.approx(slopes(lambda t: loss(z, t), T, 1e-8), rel=1e-4, abs=1e-6)

    expected = value, slopes(lambda z: loss(z, T), z), d_T, wrong
    for ours, theirs in zip(score_likelihood(z, y, weights, T), expected, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-6)


def test_both_objectives_have_the_right_gradient(monkeypatch):
    checked = []

    def check(objective, start, *_):
        x = start + np.random.default_rng(0).uniform(0, 0.2, len(start))
        assert objective(x)[1] == pytest.approx(slopes(lambda z: objective(z)[0], x), abs=1e-5)
        checked.append(len(x))
        return x

    monkeypatch.setattr("nbcore.robust._nb.minimize_scaled", check)
    RobustNB().fit(*mixed())
    assert len(checked) == 2


def test_a_trial_step_that_overflows_is_taken_back():
    def objective(x):
        return (np.exp(2 * x) - 4 * np.exp(x)).sum(), 2 * np.exp(2 * x) - 4 * np.exp(x)

    start = np.zeros(1)
    x = minimize_scaled(objective, start, curvature=np.array([1e-8]))
    assert objective(x)[0] <= objective(start)[0]


def test_smoothing_matches_a_plain_reference():
    counts = np.random.default_rng(0).integers(1, 9, (9, 3)).astype(float)
    expected = []
    for block in counts[:4], counts[4:]:
        sizes = block.sum(axis=1)
        ranks = (sizes.cumsum() - sizes / 2) / sizes.sum()
        expected.append(np.exp(-0.5 * ((ranks[:, None] - ranks) / 0.2) ** 2) @ block)
    smoothed = pool_neighbours(counts, counts.sum(axis=1), np.array([0, 4, 9]), 0.2)
    assert smoothed == pytest.approx(np.vstack(expected))


@given(st.integers(0, 999), st.integers(2, 200), st.integers(0, 2))
def test_cells_match_a_plain_reference(seed, n, decimals):
    X, y = blobs(n, k=3, d=2, apart=3, seed=seed)
    X = X.round(decimals)
    sample, mdl = (
        cells_of(np.empty((n, 0), np.int32), X, y, 3),
        MDLDiscretizer().fit(X, y).cut_points_,
    )
    for j, (x, cuts) in enumerate(zip(X.T, sample.layout.intervals.cut_points, strict=True)):
        values, counts = np.unique(x, return_counts=True)
        quantile = (16 * (counts.cumsum() - counts / 2) / n).astype(int)
        middles = (values[:-1] / 2 + values[1:] / 2)[np.diff(quantile) > 0]
        assert cuts.tolist() == sorted({*middles, *mdl[j]})
        cell, wide = np.searchsorted(cuts, x), np.searchsorted(mdl[j], x)
        for i in range(0, n, 10):
            t = sample.layout.starts[j] + cell[i]
            assert sample.means[t] == pytest.approx(x[cell == cell[i]].mean())
            assert (sample.N_tc[t] == np.bincount(y[cell == cell[i]], minlength=3)).all()
            assert (sample.bins[t] == np.bincount(y[wide == wide[i]], minlength=3)).all()


def test_leave_one_out_evidence_equals_counting_again_without_the_row():
    rng = np.random.default_rng(0)
    codes, y = rng.integers(4, size=(30, 1), dtype=np.int32), rng.integers(3, size=30)
    sample = cells_of(codes, np.empty((30, 0)), y, 3)
    evidence = sample.evidence(leave_out=True, smooth=True)[0]
    for i, (t, label) in enumerate(zip(codes[:, 0], y, strict=True)):
        rest = np.arange(30) != i
        prior = (np.bincount(y[rest]) + 1) / 32
        h = m_estimate(np.bincount(y[rest & (codes[:, 0] == t)], minlength=3), prior, 9) / prior
        ours = np.where(np.arange(3) == label, evidence[1, t], evidence[0, t])
        # The priors keep their denominator, n + k, which moves the result a little.
        assert softmax(ours) == pytest.approx(h / h.sum(), abs=0.005)


def test_explain_adds_up_to_the_prediction():
    X, y = mixed()
    model = RobustNB().fit(X, y)
    for i in range(10):
        explanation = model.explain(X.iloc[[i]])
        assert explanation.index.tolist() == ["(prior)", *X]
        assert softmax(explanation.sum()) == pytest.approx(model.predict_proba(X.iloc[[i]])[0])
    strange = model.explain({"a": None, "b": "never seen", "c": None, "d": None, "e": "w"})
    assert (strange.drop("(prior)") == 0).all(axis=None)


def test_results_depend_on_neither_the_run_nor_the_order_of_rows_and_columns():
    X, y = mixed()
    model, rows = RobustNB().fit(X, y), np.random.default_rng(0).permutation(len(y))
    again = pickle.loads(pickle.dumps(RobustNB().fit(X, y)))
    assert np.array_equal(model.predict_proba(X), again.predict_proba(X))
    other = RobustNB().fit(X.iloc[rows, ::-1], y[rows])
    assert other.predict_proba(X.iloc[:, ::-1]) == pytest.approx(model.predict_proba(X), abs=1e-6)
    assert other.feature_weights_[::-1] == pytest.approx(model.feature_weights_, abs=1e-6)
    assert other.label_error_proba_ == pytest.approx(model.label_error_proba_[rows], abs=1e-6)


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_the_unit_of_a_number_does_not_matter(unit):
    X, y = blobs(60)
    expected = RobustNB().fit(X, y).predict_proba(X)
    assert RobustNB().fit(unit * X, y).predict_proba(unit * X) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("k", [2, 4])
@pytest.mark.parametrize("rate", [0.0, 0.1, 0.3])
def test_it_finds_the_noise_where_classes_are_apart(k, rate):
    X, y = blobs(2000, k, apart=4)
    noisy = add_label_noise(y, rate, random_state=0)
    model = RobustNB().fit(X, noisy)
    # The cost on the scale leaves the model a little unsure, which it takes out of the rate.
    assert rate - 0.04 < model.noise_rate_ < rate + 0.01
    assert model.label_error_proba_.mean() == pytest.approx(model.noise_rate_, abs=0.01)
    assert model.score(*blobs(1000, k, apart=4, seed=1)) > 0.97
    assert rate == 0 or roc_auc_score(noisy != y, model.label_error_proba_) > 0.99


def test_copies_of_a_feature_share_its_weight():
    (X, y), (X_test, y_test) = blobs(1000, d=2, apart=1), blobs(1000, d=2, apart=1, seed=1)
    copies = [0] * 8 + [1]
    model = RobustNB().fit(X[:, copies], y)
    assert model.feature_weights_[:8].max() < model.feature_weights_[8] / 3
    plain = ImpreciseMEstimateNB().fit(X[:, copies], y)
    ours, theirs = (log_loss(y_test, m.predict_proba(X_test[:, copies])) for m in (model, plain))
    assert ours < 0.6 * theirs


@pytest.mark.parametrize(
    ("X", "y", "classes", "expected"),
    [
        ([[1.0]], ["a"], None, ["a"]),
        ([[1.0]], ["b"], ["a", "b"], ["b"]),
        ([[1.0], [2.0]], ["a", "b"], None, ["a", "b"]),
        ([["u"], ["v"], ["w"]], [0, 1, 2], None, [0, 1, 2]),
        ([[7.0]] * 4, list("abbb"), None, list("bbbb")),
        ([[np.nan, 0.0]] * 4, list("abbb"), None, list("bbbb")),
        ([[7.0]] * 2, ["a", "b"], ["b", "a"], ["b", "b"]),
        ([[-1.7e308], [1.7e308]] * 5, [0, 1] * 5, None, [0, 1] * 5),
    ],
)
def test_tiny_constant_and_one_class_data(X, y, classes, expected):
    model = RobustNB(classes=classes).fit(X, y)
    assert model.predict(X).tolist() == expected
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert 0 <= model.noise_rate_ < 1 and (model.feature_weights_ >= 0).all()
    assert ((model.label_error_proba_ >= 0) & (model.label_error_proba_ <= 1)).all()


def test_far_more_columns_than_rows():
    X, y = blobs(240, d=3000, apart=0.3)
    assert RobustNB().fit(X[:40], y[:40]).score(X[40:], y[40:]) > 0.95


@pytest.mark.parametrize("rate", [0.0, 0.3])
def test_a_declared_class_with_no_true_rows_is_not_predicted(rate):
    wine = load_dataset("wine")
    classes = [*wine.y.cat.categories, "none"]
    noisy = add_label_noise(wine.y, rate, classes=classes, random_state=0)
    model = RobustNB(classes=classes).fit(wine.X, noisy)
    assert model.classes_.tolist() == sorted(classes)
    assert "none" not in model.predict(wine.X) and model.score(wine.X, wine.y) > 0.9


def test_numbers_can_be_counted_as_categories():
    X, y = np.arange(200)[:, None] % 40, np.arange(200) % 2
    assert RobustNB(categorical_features=[0]).fit(X, y).score(X, y) == 1


def test_each_ablation_skips_its_step():
    X, y = mixed()
    steps = ["leave-one-out", "smoothing", "weights", "noise model", "corrections"]
    models = {step: Ablation(step).fit(X, y) for step in steps}
    assert models["noise model"].noise_rate_ == 0
    assert models["weights"].feature_weights_ == pytest.approx(1)
    whole = RobustNB().fit(X, y).predict_proba(X)
    assert all(abs(model.predict_proba(X) - whole).max() > 1e-3 for model in models.values())
    with pytest.raises(ValueError, match="without must be"):
        Ablation("weighs").fit(X, y)


def with_noise(name):
    data = load_dataset(name)
    noisy = np.asarray(add_label_noise(data.y, 0.2, random_state=0))
    return data.X, noisy, noisy != np.asarray(data.y)


@given(st.integers(0, 999))
def test_duplicates_match_a_plain_reference(seed):
    rng = np.random.default_rng(seed)
    codes, numbers = rng.integers(-1, 2, (30, 2)), rng.choice([0.0, -0.0, 1.5, np.nan], (30, 2))
    rows = [str(row) for row in np.hstack([codes, numbers + 0.0])]
    assert duplicate_ids(codes, numbers).tolist() == [
        list(dict.fromkeys(rows)).index(r) for r in rows
    ]


@pytest.mark.parametrize("name", ["wine", "vote", "breast-cancer"])
@pytest.mark.parametrize("times", [2, 5])
def test_a_copied_table_gives_the_same_model(name, times):
    X, y, _ = with_noise(name)
    rows = np.tile(np.arange(len(y)), times)
    once, copied = RobustNB().fit(X, y), RobustNB().fit(X.iloc[rows], y[rows])
    assert copied.noise_rate_ == pytest.approx(once.noise_rate_)
    assert copied.label_error_proba_ == pytest.approx(once.label_error_proba_[rows])
    assert copied.predict_proba(X) == pytest.approx(once.predict_proba(X))


@pytest.mark.parametrize("name", ["wine", "hepatitis"])
@pytest.mark.parametrize("which", ["a third", "the wrong ones", "one"])
def test_duplicates_of_some_rows_do_not_vouch_for_them(name, which):
    X, y, wrong = with_noise(name)
    each = np.arange(len(y))
    extra = {"a third": 4 * (each % 3 == 0), "the wrong ones": 4 * wrong, "one": 999 * (each == 0)}
    rows = np.concatenate([each, np.repeat(each, extra[which])])
    once, copied = RobustNB().fit(X, y), RobustNB().fit(X.iloc[rows], y[rows])
    assert copied.noise_rate_ == pytest.approx(once.noise_rate_, abs=0.02)
    assert copied.label_error_proba_ == pytest.approx(once.label_error_proba_[rows], abs=0.1)


def test_duplicates_that_were_labelled_apart_give_the_rate():
    wine = load_dataset("wine")
    rows = np.tile(np.arange(178), 5)
    noisy = add_label_noise(wine.y.iloc[rows], 0.2, random_state=0)
    assert RobustNB().fit(wine.X.iloc[rows], noisy).noise_rate_ == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize(("d", "copies_of_columns"), [(2, 1), (5, 1), (5, 6)])
def test_chance_repeats_in_a_nominal_table_stay_informative(d, copies_of_columns):
    rng = np.random.default_rng(0)
    X = rng.random((3000, d)) < 0.4
    truth = np.where(X[:, 0], 0.85, 0.25)
    X = np.tile(X, copies_of_columns)
    model = RobustNB().fit(X, rng.random(3000) < truth)
    assert (model.predict(X) == (truth > 0.5)).all()
    labelled = model.noise_rate_ + (1 - 2 * model.noise_rate_) * model.predict_proba(X)[:, 1]
    assert abs(labelled - truth).mean() < 0.03


def test_weights_equal_repeats_and_move_the_predictions():
    X, y = mixed()
    times = np.random.default_rng(0).integers(4, size=len(y))
    rows = np.repeat(np.arange(len(y)), times)
    weighed, repeated = RobustNB().fit(X, y, times), RobustNB().fit(X.iloc[rows], y[rows])
    assert weighed.predict_proba(X) == pytest.approx(repeated.predict_proba(X))
    assert weighed.label_error_proba_[rows] == pytest.approx(repeated.label_error_proba_)
    joint = weighed.predict_proba(X) * np.where(
        weighed.classes_ == y[:, None], 1 - weighed.noise_rate_, weighed.noise_rate_ / 2
    )
    right = joint[weighed.classes_ == y[:, None]] / joint.sum(axis=1)
    assert weighed.label_error_proba_[times == 0] == pytest.approx(1 - right[times == 0])

    X, y = blobs(300, apart=0.5)
    plain = RobustNB().fit(X, y).predict_proba(X)
    assert RobustNB().fit(X, y, 1 + 9 * y).predict_proba(X)[:, 1].mean() > 0.8 > plain[:, 1].mean()
    assert RobustNB().fit(X, y, np.full(300, 1 / 300)).predict_proba(X) == pytest.approx(plain)
