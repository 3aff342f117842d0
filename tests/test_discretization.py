import re
import subprocess

import numpy as np
import pandas as pd
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from nbcore import ImpreciseMEstimateNB, MDLDiscretizer, load_dataset
from nbcore._support.paths import DATA


def cuts(x, y, weights=None):
    return MDLDiscretizer().fit(np.c_[x], y, weights).cut_points_[0].tolist()


def test_tied_values_are_never_parted():
    x, y = np.repeat([1, 2], 10), np.array(list("AAAAAAAAABABBBBBBBBB"))
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(20)
        assert cuts(x[order], y[order]) == [1.5]


@pytest.mark.parametrize("x", [range(1, 9), [7] * 8, [np.nan] * 8])
def test_no_cut_is_one_bin(x):
    mdl = MDLDiscretizer().fit(np.c_[x], list("ABABABAB"))
    assert mdl.cut_points_[0].size == 0
    assert mdl.transform([[-9], [99]]).tolist() == [[0], [0]]


def test_bins_are_closed_on_the_right_and_gaps_stay():
    mdl = MDLDiscretizer().fit(np.c_[1:25], ["A"] * 4 + ["B"] * 8 + ["C"] * 12)
    assert_allclose(mdl.transform(np.c_[[4.5, 4.6, 12.5, np.nan]]).ravel(), [0, 1, 1, np.nan])


@pytest.mark.parametrize("low", [1 + 2**-52, 1.7e308])
def test_neighbouring_floats_are_parted(low):
    x, y = np.repeat([low, np.nextafter(low, np.inf)], 10), np.repeat([0, 1], 10)
    assert (MDLDiscretizer().fit_transform(np.c_[x], y).ravel() == y).all()


@given(st.integers(0, 10**6), st.integers(2, 120), st.integers(2, 5), st.integers(2, 40))
def test_cuts_equal_the_reference(seed, n, k, spread):
    rng = np.random.default_rng(seed)
    y = rng.integers(k, size=n)
    x = np.round(spread * (y + rng.normal(0, 0.4, n)))
    expected = references.mdl_cuts(sorted(zip(x, y, strict=True)))
    assert cuts(x, y) == expected
    # Two copies of half the weight take the route that has no table of logarithms.
    assert cuts(np.tile(x, 2), np.tile(y, 2), np.full(2 * n, 0.5)) == expected


def test_a_frame_keeps_its_index_and_its_nominal_columns():
    X = pd.DataFrame({"colour": ["red"] * 6 + ["blue"] * 6, "size": [*range(1, 7), *range(11, 17)]})
    X.index += 50
    mdl = MDLDiscretizer().fit(X, X["colour"])
    binned = mdl.transform(X)
    assert [c.tolist() for c in mdl.cut_points_] == [[], [8.5]]
    assert binned["colour"].equals(X["colour"])
    assert binned["size"].dtype == "category" and binned["size"].tolist() == [0] * 6 + [1] * 6


@pytest.mark.parametrize("name", ["hepatitis", "glass"])
def test_a_pipeline_equals_cutting_inside_fit(name):
    data = load_dataset(name)
    inside = ImpreciseMEstimateNB().fit(data.X, data.y)
    piped = make_pipeline(MDLDiscretizer(), ImpreciseMEstimateNB()).fit(data.X, data.y)
    assert_allclose(piped.predict_proba(data.X), inside.predict_proba(data.X))


@pytest.mark.parametrize("name", ["glass", "vehicle", "ionosphere", "diabetes-pima"])
def test_cuts_equal_wekas(weka, name):
    command = ["java", "-cp", weka, "weka.filters.supervised.attribute.Discretize", "-c", "last"]
    file = DATA / "starter" / f"{name}.arff"
    arff = subprocess.run([*command, "-i", file], capture_output=True, text=True, check=True).stdout
    lines = [line for line in arff.splitlines() if line.startswith("@attribute")][:-1]
    data = load_dataset(name)
    for line, ours in zip(lines, MDLDiscretizer().fit(data.X, data.y).cut_points_, strict=True):
        theirs = re.findall(r"\((-?[\d.]+)-", line)  # the lower edges, to six decimals
        assert_allclose(ours, np.array(theirs, dtype=float), atol=1e-6)
