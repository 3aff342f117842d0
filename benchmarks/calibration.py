"""How sure ``nbcore predict`` is, and how often right: ``python -m benchmarks.calibration``.

Each of the ImNB paper's 75 sets is split once, with its own labels. Exits 1 beyond the limit.
"""

import sys

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from nbcore import RobustStack, load_suite

MOST_ROWS = 1000  # to train on, and as many to test on
LIMIT = 2.0  # points


def excess_confidence(X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    """Return the mean confidence less the accuracy, in points, on a third of the rows."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(y.notna()))
    test, train = (part[:MOST_ROWS] for part in np.split(rows, [len(rows) // 3]))
    stack, excess = RobustStack(random_state=0).fit(X.iloc[train], y.iloc[train]), {}
    for method in (stack.predict_label_proba, stack.predict_proba):
        proba = method(X.iloc[test])
        right = stack.classes_[proba.argmax(axis=1)] == y.iloc[test].to_numpy()
        excess[method.__name__] = 100 * (proba.max(axis=1).mean() - right.mean())
    return excess


def main() -> int:
    """Print the mean over the sets, the mean size, and the sets where the stack is surest."""
    with threadpool_limits(1):
        table = pd.DataFrame({d.name: excess_confidence(d.X, d.y) for d in load_suite("imnb")}).T
    means = pd.DataFrame({"mean": table.mean(), "mean size": table.abs().mean()}).T
    print(pd.concat([means, table.nlargest(5, "predict_label_proba")]).round(1))
    print("Largest:", table.max().round(1).to_dict())
    return int(abs(table["predict_label_proba"].mean()) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
