"""The likelihood of noisy labels, which RobustNB and RobustStack both maximise.

A row's true class has the probabilities p = softmax(scores), and its label has p T, where T is the
transition matrix. ``_noisy_label`` is that equation for one row, with its gradient.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from .._compiled import compiled


def symmetric_transition(rate: float, k: int) -> NDArray:
    """Return P(label | class) if labels turn into a random other class at this rate."""
    return np.where(np.eye(k, dtype=bool), 1.0 - rate, rate / max(k - 1, 1))


def minimize_scaled(
    objective: Callable[[NDArray], tuple[float, NDArray]],
    start: NDArray,
    curvature: NDArray,
    limits: tuple[NDArray, NDArray] | None = None,
    steps: int = 30,
) -> NDArray:
    """Run L-BFGS in units that make the curvature about 1, where a few steps are enough."""
    unit = curvature**-0.5

    def scaled(z: NDArray) -> tuple[float, NDArray]:
        with np.errstate(over="ignore", invalid="ignore"):  # a wild trial step is taken back
            loss, gradient = objective(z * unit)
            return loss, gradient * unit

    bounds = None if limits is None else Bounds(limits[0] / unit, limits[1] / unit)
    options = {"maxiter": steps, "ftol": 1e-6}
    result = minimize(
        scaled, start / unit, method="L-BFGS-B", jac=True, bounds=bounds, options=options
    )
    return result.x * unit


@compiled
def _noisy_label(
    scores: NDArray, y: int, weight: float, T: NDArray, d_T: NDArray
) -> tuple[float, float]:
    """Return minus the log likelihood of one row's label y, and the probability that it is wrong.

    The true class has the probabilities p = softmax(scores), and the label has p @ T. The scores
    are replaced by their gradient, and that of T is added to ``d_T``.
    """
    p, k, top, total, flipped = scores, len(scores), scores[0], 0.0, 0.0
    for c in range(k):
        top = max(top, p[c])
    for c in range(k):
        p[c] = math.exp(max(p[c] - top, -200.0))  # no label is quite impossible
        total += p[c]
        flipped += p[c] * T[c, y] * (c != y)
    given = p[y] * T[y, y] + flipped
    before, after = weight / total, weight / given
    for c in range(k):
        d_T[c, y] -= p[c] * after
        p[c] *= before - T[c, y] * after  # P(c | x) - P(c | x, y)
    return -weight * math.log(given / total), flipped / given


@compiled
def score_likelihood(
    scores: NDArray, labels: NDArray, weights: NDArray, T: NDArray
) -> tuple[float, NDArray, NDArray, NDArray]:
    """Return minus the log likelihood of noisy labels, given each row's scores for the classes.

    Also return the gradients in ``scores`` and ``T``, and the probability that each label is wrong.
    """
    loss, d_scores, d_T, wrong = 0.0, scores.copy(), np.zeros(T.shape), np.empty(len(labels))
    for i in range(len(labels)):
        row_loss, wrong[i] = _noisy_label(d_scores[i], labels[i], weights[i], T, d_T)
        loss += row_loss
    return loss, d_scores, d_T, wrong


@compiled
def cell_likelihood(
    cells: NDArray,
    first_row: NDArray,
    weights: NDArray,
    tables: NDArray,
    log_prior: NDArray,
    T: NDArray,
) -> tuple[float, NDArray, NDArray, NDArray, NDArray]:
    """Return minus the log likelihood of noisy labels, with scores added up from tables.

    The rows of ``cells`` are sorted by label: label y owns ``first_row[y]:first_row[y + 1]``. At
    each of its cells a row takes ``tables[1]`` for its own label and ``tables[0]`` for the other
    classes. Also return the gradients in ``tables``, ``log_prior`` and ``T``, and for each row
    the probability that its label is wrong.
    """
    (n, d), k = cells.shape, len(log_prior)
    table, d_table, d_tables = tables[0].copy(), np.zeros(tables[0].shape), np.zeros(tables.shape)
    loss, d_prior, d_T, wrong, p = 0.0, np.zeros(k), np.zeros((k, k)), np.empty(n), np.empty(k)
    for y in range(k):
        for t in range(len(table)):  # swapping a column once a label spares a test for every cell
            table[t, y], d_tables[0, t, y], d_table[t, y] = tables[1, t, y], d_table[t, y], 0.0
        for i in range(first_row[y], first_row[y + 1]):
            for c in range(k):
                p[c] = log_prior[c]
            for j in range(0, d - 3, 4):  # four at a time saves loads and stores
                r, s, u, v = cells[i, j], cells[i, j + 1], cells[i, j + 2], cells[i, j + 3]
                for c in range(k):
                    p[c] += (table[r, c] + table[s, c]) + (table[u, c] + table[v, c])
            for j in range(d - d % 4, d):
                r = cells[i, j]
                for c in range(k):
                    p[c] += table[r, c]

            row_loss, wrong[i] = _noisy_label(p, y, weights[i], T, d_T)
            loss += row_loss
            for c in range(k):
                d_prior[c] += p[c]
            for j in range(0, d - 3, 4):
                r, s, u, v = cells[i, j], cells[i, j + 1], cells[i, j + 2], cells[i, j + 3]
                for c in range(k):
                    slope = p[c]
                    d_table[r, c] += slope
                    d_table[s, c] += slope
                    d_table[u, c] += slope
                    d_table[v, c] += slope
            for j in range(d - d % 4, d):
                r = cells[i, j]
                for c in range(k):
                    d_table[r, c] += p[c]
        for t in range(len(table)):
            d_tables[1, t, y] = d_table[t, y]
            table[t, y], d_table[t, y] = tables[0, t, y], d_tables[0, t, y]
    for t in range(len(table)):
        for c in range(k):
            d_tables[0, t, c] = d_table[t, c]
    return loss, d_tables, d_prior, d_T, wrong
