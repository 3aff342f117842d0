"""Pair, matrix, borderline and instance-dependent noise, and the plot of a transition matrix."""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score

from nbcore import (
    LaplaceNB,
    MixedNB,
    add_label_noise,
    borderline_label_noise,
    instance_label_noise,
    matrix_label_noise,
    pair_label_noise,
    plots,
    run_study,
)
from nbcore.robust import _noise_models
from nbcore.robust._noise_models import NOISE_MODELS, as_noise_model, describe_noise, weighted_rows

ABC = list("abc")
T = pd.DataFrame([[0.9, 0.1, 0], [0.05, 0.8, 0.15], [0.1, 0, 0.9]], ABC, ABC)


def mixed(n=90, seed=0):
    rng = np.random.default_rng(seed)
    y = pd.Series(rng.choice(ABC, n), name="kind")
    X = pd.DataFrame({"x": rng.normal(size=n) + (y == "a"), "z": 1e200 * rng.normal(size=n)})
    X = X.assign(hue=rng.choice(["red", "blue", None], n), flag=rng.random(n) < 0.5, one=0.1)
    X.loc[::7, "x"] = np.nan
    return X.assign(empty=np.nan), y


def models(X):
    by_features = [partial(f, X=X) for f in (borderline_label_noise, instance_label_noise)]
    return [pair_label_noise, partial(matrix_label_noise, matrix=1 - np.eye(3)), *by_features]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rate", [0, 0.004, 0.1, 0.25, 0.99, 1])
def test_exactly_the_rate_changes_and_nothing_else(rate):
    X, y = mixed()
    y = y.mask(y.index % 9 == 0).astype("category").set_axis(range(500, 590))
    before = X.copy(), y.copy()
    for model in models(X):
        noisy = model(y, rate, random_state=1)
        assert (noisy != y)[y.notna()].sum() == round(rate * 80)
        assert noisy.isna().equals(y.isna()) and (noisy.dtype, noisy.name) == (y.dtype, "kind")
        assert noisy.equals(model(y, rate, random_state=1))
        assert X.equals(before[0]) and y.equals(before[1])


def test_arrays_are_left_untouched():
    X, y = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 3
    before = X.copy(), y.copy()
    for model in models(X):
        assert (model(y, 0.5, classes=np.arange(3), random_state=0) != y).sum() == 15
    assert (before[0] == X).all() and (before[1] == y).all()


def test_pair_noise_follows_the_order_of_the_classes():
    assert "".join(pair_label_noise(ABC, 1, classes=list("cba"))) == "cab"
    y = np.arange(50) % 2
    pair, uniform = (f(y, 0.3, random_state=4) for f in (pair_label_noise, add_label_noise))
    assert (pair == uniform).all()


def test_rows_are_drawn_in_proportion_to_their_weights():
    weights, rng = np.array([0, 1, 2, 3, 4, 90.0]), np.random.default_rng(0)
    draws = np.array([weighted_rows(weights, 3, np.arange(6) % 2, rng) for _ in range(2000)])
    assert all(len(set(rows)) == 3 for rows in draws)
    assert np.bincount(draws.flat) / 2000 == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1], abs=0.03)


@pytest.mark.parametrize("scale", [1, 4])
def test_matrix_noise_has_the_matrixs_pattern_at_any_rate(scale):
    y = np.repeat(ABC, [6000, 3000, 3000])
    noisy = matrix_label_noise(y, 0.125 * scale, matrix=T, random_state=0)
    found = confusion_matrix(y, noisy, normalize="true")
    expected = np.eye(3) + scale * (T.to_numpy() - np.eye(3))
    assert found == pytest.approx(expected, abs=0.02) and not found[expected == 0].any()
    assert found.diagonal() == pytest.approx(expected.diagonal(), abs=1e-3)


@pytest.mark.parametrize(
    "matrix",
    [
        T.to_numpy(),
        T.iloc[[2, 0, 1], [1, 2, 0]],
        T.mul([10, 200, 30], axis=0),
        T.reset_index(drop=True),
    ],
)
def test_a_matrix_is_matched_by_name_and_may_hold_counts(matrix):
    y = ABC * 30
    same = [matrix_label_noise(y, 0.3, matrix=m, random_state=0) for m in (T, matrix)]
    assert (same[0] == same[1]).all()


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.ones((2, 2)), r"shape \(2, 2\), but 3 classes"),
        (np.ones((3, 2)), "must be square"),
        ([[1, 2], [3]], "table of numbers"),
        (None, "must be square"),
        (T.reset_index(), "names as its index"),
        (T.replace(0.15, -0.15), "'b' given as 'c' is negative"),
        (T.replace(0.15, np.nan), "'b' given as 'c' is missing"),
        (T.rename(index={"c": "d"}, columns={"c": "d"}), "unknown class 'd'"),
        (T.rename(index={"c": "d"}), "unknown class 'd'"),
        (T.rename(index={"c": "a"}, columns={"c": "a"}), "'a' is twice"),
        (T.iloc[:2, :2], "'c' is missing"),
        (np.eye(3), "cannot reach.*0 of the 30"),
        ([[1, 1, 0], [0, 1, 0], [0, 0, 0]], "cannot reach.*at most 0.3333"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, message):
    with pytest.raises(ValueError, match=message):
        matrix_label_noise(ABC * 10, 0.4, matrix=matrix)


def test_a_class_that_runs_out_of_rows_is_named():
    y = np.array(ABC * 10)
    with pytest.warns(UserWarning, match="every label of class 'b'"):
        assert (matrix_label_noise(y, 0.9, matrix=T, random_state=0) != y).sum() == 27


@pytest.mark.parametrize("seed", range(3))
def test_borderline_noise_equals_a_plain_search(seed):
    X, y = mixed(seed=seed)
    numbers = X[["x", "z"]] / [1, 1e200]
    numbers = ((numbers - numbers.mean()) / numbers.std(ddof=0)).fillna(0)
    points = np.hstack([numbers, pd.get_dummies(X[["hue", "flag"]].astype(object), dummy_na=True)])
    distances = cdist(*[points.astype(float)] * 2) + np.diag([np.inf] * len(y))
    labels = y.to_numpy()
    foreign = labels[:, None] != labels
    share = np.take_along_axis(foreign, distances.argsort()[:, :10], 1).mean(axis=1)
    to_others = np.where(foreign, distances, np.inf)
    keys = list(zip(-share, to_others.min(axis=1), strict=True))

    noisy = borderline_label_noise(labels, 0.3, X=X, random_state=0)
    changed = noisy != labels
    assert sorted(keys[i] for i in np.flatnonzero(changed)) == sorted(keys)[:27]
    assert (noisy == labels[to_others.argmin(axis=1)])[changed].all()


def test_the_search_is_kept_across_rates_and_seeds_and_never_stale():
    X, y = np.arange(20.0)[:, None], np.repeat([0, 1], 10)

    def changed(rate, seed):
        return np.flatnonzero(borderline_label_noise(y, rate, X=X, random_state=seed) != y).tolist()

    _noise_models._borders.cache_clear()
    assert (changed(0.1, 1), changed(0.2, 2)) == ([9, 10], [8, 9, 10, 11])
    assert _noise_models._borders.cache_info().misses == 1
    y[10:12] = 0
    assert changed(0.1, 1) == [11, 12]
    X[[0, 11]] = X[[11, 0]]
    assert changed(0.1, 1) == [0, 12]


def test_a_sampled_search_still_finds_the_border_and_a_rare_class(monkeypatch):
    monkeypatch.setattr(_noise_models, "_MAX_PAIRS", 1)
    X = np.random.default_rng(0).uniform(-1, 1, (8000, 2))
    y = (X[:, 0] > 0).astype(int)
    changed = borderline_label_noise(y, 0.05, X=X, random_state=0) != y
    assert changed.sum() == 400 and np.abs(X[changed, 0]).max() < 0.2
    lonely = np.arange(8000) == 7
    assert (borderline_label_noise(lonely, 0.05, X=X) != lonely).sum() == 400


@pytest.mark.parametrize("nominal", [False, True])
def test_with_two_classes_the_features_foretell_instance_noise(nominal):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(ABC, (4000, 3)) if nominal else rng.normal(size=(4000, 3)))
    y = np.zeros(4000, int)
    wrong = instance_label_noise(y, 0.2, X=X, classes=[0, 1], random_state=0) != y
    points = pd.get_dummies(X).to_numpy(float)
    guess = LogisticRegression().fit(points, wrong).decision_function(points)
    assert 0.62 < roc_auc_score(wrong, guess) < 0.72  # chances of 0.2 ± 0.1 allow about 0.67


def test_instance_noise_gives_like_rows_like_classes_whatever_the_units():
    X, y = np.repeat(np.random.default_rng(0).normal(size=(10, 50)), 100, axis=0), [0] * 1000
    noisy = instance_label_noise(y, 1, X=X, classes=range(9), random_state=0)
    assert np.mean([np.bincount(copies).max() for copies in noisy.reshape(10, 100)]) > 60
    assert (
        noisy == instance_label_noise(y, 1, X=9 + 50 * X, classes=range(9), random_state=0)
    ).all()


@pytest.mark.parametrize("model", [borderline_label_noise, instance_label_noise])
@pytest.mark.parametrize(
    ("X", "message"), [(None, "pass them as X"), ([[1]], "1 rows"), ([[1], [np.inf]], "infinity")]
)
def test_bad_features_are_refused(model, X, message):
    with pytest.raises(ValueError, match=message):
        model([0, 1], 0.5, X=X)


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        (",b,a\nb,1,0\na,0.5,0.5\n", ["a", "b"]),
        ('\ufeff"true";"NA";"é, 2"\r\n"é, 2";0;1\r\n"NA";0,5;0,5\r\n\r\n', ["NA", "é, 2"]),
        ("b\ta\n1\t0\n1\t1", ["a", "b"]),
        ("0.5, 0.5\n0, 1\n", ["a", "b"]),
        (",2,1\n2,1,0\n1,5,5\n", [1, 2]),
        ("2,1\n1,0\n5,5\n", [1.0, 2.0]),
        (",Ill,WELL\nIll,1.000,0.125\nWELL,0,1\n", ["ill", "well"]),
        (",01,02\n01,5,5\n02,0,1\n", ["01", "02"]),
        (",TRUE,FALSE\nTRUE,1,0\nFALSE,1,1\n", [False, True]),
    ],
)
def test_a_matrix_file_as_people_save_it(text, classes, tmp_path):
    (tmp_path / "m.csv").write_bytes(text.encode())
    assert as_noise_model(str(tmp_path / "m.csv"))(classes, 0.5).tolist() == [classes[1]] * 2


@pytest.mark.parametrize(
    "text",
    [
        ',a,b\na,"1,200",30\nb,1,5\n',
        ";a;b\na;1.200;30\nb;1;5\n",
        "Errors,,\n,a,b\na,1200,30\nb,1,5\nSource: us,,\n",
        "Errors, May 2024\n\n,a,b\na,1200,30\nb,1,5\n",
    ],
)
def test_a_matrix_file_with_thousands_or_a_title(text, tmp_path):
    (tmp_path / "m.csv").write_text(text)
    matrix = as_noise_model(tmp_path / "m.csv").keywords["matrix"]
    assert matrix.to_dict("index") == {"a": {"a": 1200, "b": 30}, "b": {"a": 1, "b": 5}}


def test_a_matrix_file_in_windows_1252(tmp_path):
    (tmp_path / "m.csv").write_bytes(";sain;âgé\nsain;0,5;0,5\nâgé;0;1\n".encode("cp1252"))
    assert as_noise_model(tmp_path / "m.csv")(["sain", "âgé"], 0.5).tolist() == ["âgé"] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"1,0\n1\n", "ragged"),
        (b",a,b\na,1,\nb,0,1", "table of numbers"),
        (b",a,b\na,1,-1\nb,0,1", "negative"),
        (b",a,b\na,1,0\n", "square"),
    ],
)
def test_a_bad_matrix_file_is_named(content, message, tmp_path):
    (tmp_path / "m.csv").write_bytes(content)
    with pytest.raises(ValueError, match=f"m.csv: .*{message}"):
        as_noise_model(tmp_path / "m.csv")


def test_models_by_name_and_in_words():
    assert as_noise_model("pair") is as_noise_model(pair_label_noise) is pair_label_noise
    for bad in ("boderline", np.eye(2)):
        with pytest.raises(ValueError, match="uniform, pair, borderline, instance, attribute, a"):
            as_noise_model(bad)
    for name, model in {**NOISE_MODELS, "matrix": partial(matrix_label_noise, matrix=T)}.items():
        assert name in describe_noise(model)
    assert describe_noise(partial(mixed)) == "The noise was made by the function mixed."


@pytest.mark.parametrize("name", ["uniform", "pair", "borderline", "instance", "matrix"])
def test_a_study_runs_under_each_model(name):
    X, y = mixed()
    model = NOISE_MODELS.get(name, partial(matrix_label_noise, matrix=T))
    data = X.assign(copy=y), y
    results = run_study({"nb": LaplaceNB()}, data, noise=[0, 0.7], cv=3, noise_model=model)
    assert results.table(0).iloc[0, 0] == 1 and results.table(0.7).iloc[0, 0] < 0.7


@pytest.mark.parametrize("k", [2, 26])
def test_the_plot_shows_shares_by_true_class_with_names_that_fit(k):
    names = [f"${i}^$ class" for i in range(k)]
    counts = pd.DataFrame(3 * np.eye(k) + np.eye(k, k, 1), names, names)
    ax = plots.plot_transition(counts.iloc[::-1])
    ax.figure.draw_without_rendering()
    shares = ax.collections[0].get_array().filled(0)
    assert shares[:2, :2].tolist() == [[0.75, 0.25], [0, 0.75 if k > 2 else 1]]
    assert [text.get_text().rstrip("%") for text in ax.texts[:2]] == ["75", "25"]
    for labels in (ax.get_xticklabels(), ax.get_yticklabels()):
        assert [label.get_text() for label in labels] == names
        boxes = [label.get_window_extent() for label in labels]
        assert all(box.count_overlaps(boxes) == 1 and min(box.p0) >= 0 for box in boxes)
    plt.close(ax.figure)


def test_a_study_searches_once_a_fold():
    _noise_models._borders.cache_clear()
    methods = {"nb": LaplaceNB(), "mixed": MixedNB()}
    run_study(methods, mixed(), noise=[0, 0.1, 0.2, 0.3], cv=3, noise_model="borderline")
    assert _noise_models._borders.cache_info().misses == 3
