"""Values that come back as another type, recoded labels, and sparse matrices."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

import nbcore
from nbcore import C45Classifier, KNNClassifier, LaplaceNB, MixedNB, RobustNB

MODELS = [
    LaplaceNB(),
    MixedNB(),
    RobustNB(),
    C45Classifier(),
    KNNClassifier(),
    nbcore.PSONB(n_particles=4, n_generations=2, random_state=0),
    make_pipeline(nbcore.CFSSelector(), MixedNB()),
    make_pipeline(nbcore.MDLDiscretizer(), LaplaceNB(categorical_features="all")),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=range(len(MODELS)))
Y = ["a", "b"] * 10


def column(values):
    return pd.DataFrame({"ward": values})


def trained_on(levels):
    return LaplaceNB(categorical_features="all").fit(column(levels * 10), Y)


@each_model
def test_a_table_means_the_same_after_read_csv(model):
    text = pd.DataFrame({"ward": ["01", "02"] * 10, "flag": ["TRUE", "FALSE"] * 10})
    read = pd.read_csv(StringIO(text.to_csv(index=False)))
    for train, test in [(text, read), (read.astype({"ward": "category"}), text)]:
        fitted = clone(model).fit(train, Y)
        assert_allclose(fitted.predict_proba(test), fitted.predict_proba(train))
        assert fitted.predict(test).tolist() == Y


@pytest.mark.parametrize(
    ("levels", "values"),
    [
        (["01", "02"], [1.0, np.nan, 3.0]),
        (["01", "02"], pd.array([1, None, 3], "Int64")),
        (["01", "02"], pd.Categorical([1, None, 3])),
        (["01", "02"], ["1", None, "3"]),
        (["ill", "well"], [" ILL", None, "new"]),
        (["ill", "Ill"], ["ill", None, "ILL"]),  # it could be either
        (["1.10", "many"], ["1.10", None, "1.1"]),  # codes such as these are no numbers
        (["1.50", "many"], [1.5, None, 3]),
        ([1, 2], [" 01", None, "unknown"]),
        ([1, 2], [1, None, "3"]),
        ([True, False], ["true", None, "maybe"]),
        ([True, False], [1, None, 2]),
        (["1", "0"], [True, None, "2"]),
        ([str(2**60 + 1), str(2**60)], pd.array([2**60 + 1, None, 2**60 + 2], "Int64")),
    ],
)
def test_the_first_level_a_gap_and_a_new_value(levels, values):
    assert_allclose(trained_on(levels).predict_proba(column(values))[:, 0], [11 / 12, 0.5, 0.5])


@pytest.mark.parametrize(
    ("levels", "value", "message"),
    [
        (["01", "1"], 1, r"text.*numbers.*could be '01' or '1'"),
        (["yes", "no"], True, "text.*booleans"),
        (["north", "south"], 0, "text.*numbers"),
        ([1, 2], "north", "numbers.*text"),
        ([1, 2], True, "numbers.*booleans"),
        (["a", "b"], b"a", "str.*bytes"),
    ],
)
def test_a_type_that_cannot_be_matched_is_named(levels, value, message):
    with pytest.raises(ValueError, match=f"column 'ward' held.*{message}"):
        trained_on(levels).predict(column([value]))


def test_gaps_have_no_type():
    model = trained_on(["north", "south"])
    for gaps in ([np.nan], [None], pd.Categorical([None], categories=[1])):
        assert_allclose(model.predict_proba(column(gaps)), 0.5)


def test_a_later_batch_adds_to_the_levels_that_it_matches():
    model = trained_on(["01", "02"]).partial_fit(column([1, 2, 3, 3]), list("abab"))
    whole = LaplaceNB().fit(column(["01", "02"] * 11 + ["03"] * 2), Y + list("abab"))
    rows = column(["01", "02", "03"])
    assert_allclose(model.predict_proba(rows), whole.predict_proba(rows))


@pytest.mark.parametrize("model", [LaplaceNB, RobustNB, C45Classifier])
def test_labels_that_scikit_learn_recoded_are_explained(model):
    X = column(["01", "02"] * 10)
    with pytest.raises(ValueError, match=r"cross_val_predict.*leave out classes="):
        cross_val_predict(model(classes=["b", "a"]), X, Y, method="predict_proba")
    assert cross_val_predict(model(), X, Y, method="predict_proba")[0, 0] > 0.5


def words():
    return CountVectorizer().fit_transform(["win cash now cash", "see you now", "win", "you"] * 5)


@each_model
def test_a_sparse_matrix_gives_what_the_dense_one_does(model):
    X = words().astype(float)  # the counting rules take integers for counts of words
    dense = clone(model).fit(X.toarray(), Y).predict_proba(X.toarray())
    assert_allclose(clone(model).fit(X, Y).predict_proba(sparse.coo_array(X)), dense)


def test_a_study_takes_a_sparse_matrix():
    X, methods = words(), {"nb": LaplaceNB(), "tree": C45Classifier()}
    scores = [nbcore.run_study(methods, (x, Y), cv=2).scores for x in (X, X.toarray())]
    pd.testing.assert_frame_equal(*scores)


def test_a_sparse_matrix_that_is_too_large_is_refused():
    X = sparse.csr_array((20, 10**9))
    with pytest.raises(ValueError, match="limit of 50,000,000 cells"):
        LaplaceNB().fit(X, Y)
    with pytest.raises(ValueError, match="limit of 50,000,000 cells"):
        nbcore.run_study({"nb": LaplaceNB()}, (X, Y))
