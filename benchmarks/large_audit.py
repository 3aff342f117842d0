"""The stack on large tables: ``python -m benchmarks.large_audit``. Exits 1 beyond a limit.

It needs the ``bench`` extra, for cleanlab. A tenth of the labels are flipped at random.
"""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

from nbcore import RobustStack, add_label_noise, audit_labels

from .measure import Row, cpu_time
from .robust_nb import report

ROWS = 100_000


def separated(n: int, k: int) -> tuple[NDArray, NDArray]:
    """Return k normal classes in five dimensions, whose means are 5.5 standard deviations apart."""
    rng = np.random.default_rng(1)
    y = rng.integers(k, size=n)
    return rng.normal(size=(n, 5)) + 5.5 / np.sqrt(2) * np.eye(5)[y], y


def tables() -> Iterator[tuple[str, NDArray, NDArray]]:
    """Yield tables of 20 columns, in which the class has three different shapes."""
    rng = np.random.default_rng(1)
    y = rng.integers(5, size=ROWS)
    yield "5 normal classes", 0.7 * rng.normal(size=(5, 20))[y] + rng.normal(size=(ROWS, 20)), y
    shape = {"n_informative": 10, "n_classes": 3, "flip_y": 0, "random_state": 1}
    X, y = make_classification(ROWS, 20, **shape)
    yield "3 classes of two clusters", X, y
    X = rng.uniform(-1, 1, (ROWS, 20))
    score = 2 * X[:, 0] * X[:, 1] + np.sin(4 * X[:, 2]) + (X[:, 3] > 0.3) * X[:, 4]
    yield "2 classes by a rule", X, (score > 0).astype(int)


def by_cleanlab(X: NDArray, labels: NDArray) -> NDArray:
    """Flag the rows and return their suspicion, from five folds of boosted trees."""
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    model = HistGradientBoostingClassifier(random_state=0)
    proba = cross_val_predict(model, X, labels, cv=5, method="predict_proba")
    find_label_issues(labels, proba, n_jobs=1)
    return -get_label_quality_scores(labels, proba)


def rows() -> Iterator[Row]:
    """Measure the rate as the table grows, and then the audit beside cleanlab."""
    by_cleanlab(*separated(100, 3))  # so that importing is not timed
    for n, k in [(1000, 3), (3000, 2), (10_000, 3), (30_000, 2), (ROWS, 3)]:
        X, y = separated(n, k)
        noisy = add_label_noise(y, 0.1, random_state=0)
        stack = RobustStack(random_state=0).fit(X, noisy)
        rate, found = stack.noise_rate_, np.mean(stack.label_error_proba_[noisy != y] > 0.5)
        measured = f"rate {rate:.3f}, {found:.1%} of the wrong rows found"
        within = abs(rate - 0.1) <= 0.02 and found >= 0.85
        yield Row(f"{n:,} rows, {k} classes", measured, limit="0.02; 85%", within=within)

    for name, X, y in tables():
        noisy = add_label_noise(y, 0.1, random_state=0)
        ours, audit = cpu_time(partial(audit_labels, (X, noisy)), repeats=1)
        theirs, suspicion = cpu_time(partial(by_cleanlab, X, noisy), repeats=1)
        aucs = [roc_auc_score(noisy != y, s) for s in (audit.rows["probability"], suspicion)]
        measured = f"{ours:.1f} CPU-s, AUC {aucs[0]:.4f}; cleanlab {theirs:.1f}, {aucs[1]:.4f}"
        within = ours <= 1.25 * theirs and aucs[0] >= aucs[1]
        yield Row(name, measured, limit="1.25x the time; its AUC", within=within)


if __name__ == "__main__":
    sys.exit(report(rows()))
