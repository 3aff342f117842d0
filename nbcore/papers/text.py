"""The stored accuracies on free text, which ``python -m benchmarks.text accuracy`` computes."""

import pandas as pd

from .._support.paths import DATA

__all__ = ["stored"]

FILE = DATA / "results" / "text" / "accuracy.csv"


def stored() -> pd.DataFrame:
    """Return each method's accuracy on the true classes of four sets of text.

    Returns
    -------
    DataFrame
        Means over three folds, in percent. A row for each ``set`` and for the ``labels`` that were
        trained on, "true" or "given", and a column for each method.
    """
    return pd.read_csv(FILE, index_col=["set", "labels"])
