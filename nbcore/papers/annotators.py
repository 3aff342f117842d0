"""Ways to combine several annotators' labels, compared on four crowd-labelled sets."""

import pandas as pd

from .._support.paths import DATA


def stored() -> pd.DataFrame:
    """Return the accuracies, in percent, that ``python -m benchmarks.annotators`` measured.

    There is a row for each number of labels a row and each data set, and a column for each method.
    """
    return pd.read_csv(DATA / "results" / "annotators" / "accuracy.csv", index_col=[0, 1])
