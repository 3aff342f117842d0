"""The study of the family and the filters: a sample of its stored results, and the verdicts."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from nbcore import load_dataset
from nbcore.papers import family, imnb

KEYS = ["dataset", "noise", "method"]


def test_the_stored_results_are_complete():
    for noise in family.NOISE:
        table = family.table(noise)
        assert list(table.index) == list(imnb.printed(1).index)
        assert list(table) == list(family.methods()) and table.notna().all(axis=None)


def test_a_fresh_run_gives_the_stored_rows():
    # Hepatitis has numbers, categories and missing values.
    fresh = family.run([load_dataset("hepatitis")], progress=False).set_index(KEYS)
    assert_frame_equal(fresh, family.stored().set_index(KEYS).loc[fresh.index])


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [([1, 1], "holds"), ([1, 0], "holds in part"), ([0, -1], "does not hold")],
)
def test_verdicts_follow_from_the_accuracies(gains, verdict):
    index = pd.MultiIndex.from_product([range(20), family.NOISE, family.methods()], names=KEYS)
    rows = pd.DataFrame({"accuracy": 70.0}, index).reset_index()
    rows.loc[rows["method"] == "CFS + NB", "accuracy"] += np.resize(gains, 40)
    verdicts = family.claims(rows).set_index("claim")["verdict"]
    assert verdicts.pop("Selecting features by CFS improves naive Bayes") == verdict
    assert set(verdicts) == {"does not hold"}
