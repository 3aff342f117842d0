import numpy as np
import pandas as pd
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score

from nbcore import (
    MixedNB,
    WekaStratifiedKFold,
    _compiled,
    add_label_noise,
    load_dataset,
    weka_label_noise,
)

injectors = pytest.mark.parametrize("inject", [add_label_noise, weka_label_noise])


def test_the_generator_is_javas():
    state = _compiled.java_random(1)
    assert [_compiled.next_int(state, 10) for _ in range(5)] == [5, 8, 7, 3, 4]


@pytest.mark.parametrize("bound", [1, 16, 1000, 2**30 + 1])
def test_draws_equal_the_reference(bound):
    state, reference = _compiled.java_random(7), references.JavaRandom(7)
    for _ in range(50):
        assert _compiled.next_int(state, bound) == reference.integer(bound)
        assert _compiled.next_double(state) == reference.double()


@given(st.lists(st.sampled_from(["a", "b", "c", None]), max_size=40), st.integers(2, 5))
def test_folds_equal_the_reference(y, n_folds):
    y = [*y, *"aabbc"]
    folds = WekaStratifiedKFold(n_folds, n_repeats=2, random_state=3).split(y, y)
    expected = [fold for seed in (3, 4) for fold in references.weka_folds(y, n_folds, seed)]
    assert [[train.tolist(), test.tolist()] for train, test in folds] == expected


def test_a_class_may_be_smaller_than_the_fold_count():
    y = list("AAAAAABBBBBBC")
    assert sorted(np.concatenate([test for _, test in WekaStratifiedKFold().split(y, y)])) == [
        *range(13)
    ]


def test_scikit_learn_gets_the_published_figure_with_these_folds():
    iris = load_dataset("iris")
    scores = cross_val_score(MixedNB(), iris.X, iris.y, cv=WekaStratifiedKFold(n_repeats=10))
    assert round(100 * scores.mean(), 2) == 95.53


def test_bad_folds_are_refused():
    with pytest.raises(ValueError, match="n_splits must"):
        WekaStratifiedKFold(1)
    with pytest.raises(ValueError, match="10 folds of 4"):
        next(WekaStratifiedKFold().split([0] * 4, [0, 0, 1, 1]))


@given(st.integers(2, 5), st.integers(0, 100), st.integers(0, 9), st.data())
def test_weka_noise_equals_the_reference(k, percent, seed, data):
    y = data.draw(st.lists(st.integers(0, k - 1), min_size=1, max_size=60))
    noisy = weka_label_noise(y, percent / 100, classes=range(k), random_state=seed)
    assert noisy.tolist() == references.weka_noise(y, percent, k, seed)


@given(st.integers(2, 200), st.floats(0, 1))
def test_exactly_the_rate_changes(n, rate):
    y = np.arange(n) % 3
    assert (add_label_noise(y, rate, random_state=0) != y).sum() == round(rate * n)


@injectors
def test_text_labels_change_and_the_input_does_not(inject):
    y = np.repeat([f"class {i}" for i in range(10)], 20)
    before = y.copy()
    noisy = inject(y, 0.3, random_state=5)
    assert (noisy != y).sum() == 60 and set(noisy) <= set(y)
    assert (y == before).all() and (noisy == inject(y, 0.3, random_state=5)).all()


@injectors
def test_a_series_keeps_its_index_type_and_gaps(inject):
    y = pd.Series(["b", None, "a", "b"] * 5, index=range(100, 120), dtype="category", name="y")
    noisy = inject(y, 1, random_state=0)
    assert noisy.dtype == y.dtype and noisy.index.equals(y.index) and noisy.name == "y"
    assert noisy.isna().equals(y.isna()) and (noisy != y).all()


@injectors
def test_a_declared_class_can_be_drawn_and_is_not_cut_short(inject):
    noisy = inject(np.array(["a"] * 10), 0.5, classes=["a", "longer"], random_state=0)
    assert sorted(noisy) == ["a"] * 5 + ["longer"] * 5


def test_wrong_labels_spread_evenly():
    noisy = add_label_noise(np.zeros(9000, int), 1, classes=range(4), random_state=0)
    assert np.bincount(noisy) == pytest.approx([0, 3000, 3000, 3000], abs=150)


@injectors
@pytest.mark.parametrize(
    ("y", "rate", "classes", "message"),
    [
        ([0, 1], 30, None, "write 0.3"),
        ([0, 1], float("nan"), None, "between 0 and 1"),
        ([0, 0], 0.5, None, "two classes"),
        ([0, 2], 0.5, [0, 1], "label 2"),
        ([0, "a"], 0.5, None, "mixes text and numbers"),
    ],
)
def test_bad_noise_is_refused(inject, y, rate, classes, message):
    with pytest.raises(ValueError, match=message):
        inject(y, rate, classes=classes)
