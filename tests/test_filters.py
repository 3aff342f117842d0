"""The three noise filters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from nbcore import (
    C45Classifier,
    FilteredClassifier,
    KNNClassifier,
    MEstimateNB,
    WekaStratifiedKFold,
    add_label_noise,
    load_dataset,
)

each_filter = pytest.mark.parametrize("method", ["ensemble", "enn", "iterative"])


def blobs(n=200, k=2, apart=3.0, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % k
    return rng.normal(size=(n, 3)) + apart * y[:, None], y


def removed(method, X, y, **groups):
    return FilteredClassifier(MEstimateNB(), method).fit(X, y, **groups).removed_


@parametrize_with_checks(
    [FilteredClassifier(MEstimateNB(), "enn"), FilteredClassifier(LogisticRegression())]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("k", [2, 4])
def test_edited_nearest_neighbours_are_imbalanced_learns(k):
    under_sampling = pytest.importorskip("imblearn.under_sampling")
    X, y = blobs(k=k, apart=1)
    X[:, 0] *= 1000
    gone = np.zeros(len(y), bool)
    for c in range(k):  # its vote is for the commonest label, so set each class against the rest
        oracle = under_sampling.EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode")
        oracle.fit_resample(minmax_scale(X), (y == c).astype(int))
        gone |= (y == c) & ~np.isin(np.arange(len(y)), oracle.sample_indices_)
    assert gone.sum() > 20
    assert_array_equal(removed("enn", X, y), gone)


def test_the_ensemble_is_a_majority_of_three_out_of_fold():
    X, y = blobs(apart=1.5)
    y = add_label_noise(y, 0.2, random_state=0)
    voters = [C45Classifier(), KNNClassifier(1), LinearDiscriminantAnalysis()]
    misses = sum(cross_val_predict(v, X, y, cv=WekaStratifiedKFold(5)) != y for v in voters)
    assert (removed("ensemble", X, y) != (misses >= 2)).sum() <= 2  # our discriminant is shrunk


def test_iterative_partitioning_repeats_until_few_go():
    X, y = blobs(apart=1.5)
    X = X.argsort(axis=0).argsort(axis=0)
    y, left, rounds = add_label_noise(y, 0.2, random_state=0), np.arange(len(y)), 0
    while True:
        parts = [left[part] for _, part in WekaStratifiedKFold(5).split(left, y[left])]
        trees = [C45Classifier().fit(X[p], y[p]) for p in parts]
        bad = sum(t.predict(X[left]) != y[left] for t in trees) >= 3
        left, rounds = left[~bad], rounds + 1
        if bad.sum() < 2:
            break
    assert rounds > 1
    assert_array_equal(np.flatnonzero(~removed("iterative", X, y)), left)


@each_filter
def test_wrong_labels_go_and_the_estimator_learns_from_the_rest(method):
    X, y = blobs()
    noisy = add_label_noise(y, 0.1, random_state=0)
    model = FilteredClassifier(LogisticRegression(), method).fit(X, noisy)
    assert model.removed_[noisy != y].mean() >= 0.85 and model.removed_[noisy == y].mean() < 0.1
    alone = LogisticRegression().fit(X[~model.removed_], noisy[~model.removed_])
    assert_allclose(model.predict_proba(X), alone.predict_proba(X))
    assert_array_equal(removed(method, X * 2.0**-40, noisy), model.removed_)


@each_filter
def test_a_class_that_all_vote_against_stays(method):
    X, y = blobs()
    y[[0, 1, 2]], y[3] = 7, 8
    model = FilteredClassifier(LogisticRegression(), method).fit(X, y)
    assert not model.removed_[:4].any()
    assert model.classes_.tolist() == [0, 1, 7, 8]


class KeepsGroups(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, groups=None):
        self.groups_, self.classes_ = groups, np.unique(y)
        return self

    def predict(self, X):
        return self.classes_[np.zeros(len(X), int)]


@pytest.mark.parametrize("method", ["ensemble", "enn"])
def test_a_group_cannot_vouch_for_its_own_label(method):
    X, y = blobs(60)
    y[:3] = 1 - y[:3]
    patients = np.arange(60).repeat(15)
    X, y = X[patients] + 0.01 * blobs(900, apart=0)[0], y[patients]
    assert removed(method, X, y)[:45].mean() < 0.2
    model = FilteredClassifier(KeepsGroups(), method).fit(X, y, groups=patients)
    assert model.removed_[:45].mean() > 0.9
    assert_array_equal(model.estimator_.groups_, patients[~model.removed_])


def test_each_part_of_the_iterative_filter_has_whole_groups(monkeypatch):
    parts, fit = [], C45Classifier.fit
    monkeypatch.setattr(C45Classifier, "fit", lambda t, X, y: parts.append(X[:, 0]) or fit(t, X, y))
    X, y = blobs()
    X[:, 0] = patients = np.arange(len(y)) // 5
    removed("iterative", X, y, groups=patients)
    assert sum(len(set(part)) for part in parts[:5]) == 40


@each_filter
def test_a_single_group_has_nobody_to_vote_against_it(method):
    X, y = blobs(apart=0)
    assert not removed(method, X, y, groups=np.zeros(len(y))).any()


@each_filter
def test_any_classifier_takes_a_raw_table(method):
    data = load_dataset("hepatitis")
    X = data.X.assign(empty=np.nan, word=data.X.index.astype(str).str[0])
    model = FilteredClassifier(SVC(), method).fit(X, data.y)
    assert set(model.predict(X.assign(word="new"))) <= set(data.y)
    assert model.decision_function(X).shape == (len(X),)
    assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((SVC(), "tomek"), "method must be"), ((SVC,), "pass an instance"), (("enn",), "no scikit")],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        FilteredClassifier(*arguments).fit(*blobs())
