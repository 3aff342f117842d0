"""The ImNB paper's rules for turning counts into probabilities.

Every function takes counts with the classes on the last axis, so one call handles one
distribution or a whole table of them. Equation numbers are the paper's.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "classical_estimate",
    "idm_interval",
    "idm_max_entropy",
    "laplace_estimate",
    "m_estimate",
]


def classical_estimate(counts: ArrayLike) -> NDArray[np.float64]:
    """Estimate probabilities by relative frequencies (Eq. 13 and 14).

    Parameters
    ----------
    counts : array-like of shape (..., k)
        How often each of the k classes was seen.

    Returns
    -------
    ndarray of shape (..., k)
        The probabilities. With no observations they are 0/0, that is NaN.

    Examples
    --------
    >>> classical_estimate([3, 1, 0])
    array([0.75, 0.25, 0.  ])
    """
    counts, N = _counts_and_total(counts)
    with np.errstate(invalid="ignore"):
        return counts / N


def laplace_estimate(counts: ArrayLike) -> NDArray[np.float64]:
    """Estimate probabilities by Laplace's law of succession (Eq. 15 and 16).

    Parameters
    ----------
    counts : array-like of shape (..., k)
        How often each of the k classes was seen.

    Returns
    -------
    ndarray of shape (..., k)
        The probabilities, as if every class had been seen once more.

    Examples
    --------
    >>> laplace_estimate([5, 2, 0])
    array([0.6, 0.3, 0.1])
    """
    counts, N = _counts_and_total(counts)
    k = counts.shape[-1]
    return (counts + 1) / (N + k)


def m_estimate(counts: ArrayLike, prior: ArrayLike, m: ArrayLike) -> NDArray[np.float64]:
    """Shrink relative frequencies toward a prior: Cestnik's m-estimate (Eq. 19 and 22).

    Parameters
    ----------
    counts : array-like of shape (..., k)
        How often each of the k classes was seen.
    prior : array-like of shape (k,)
        What to believe before seeing anything.
    m : float
        How many observations the prior is worth. An array broadcasts against ``counts``.

    Returns
    -------
    ndarray of shape (..., k)
        The probabilities. ``m=0`` gives :func:`classical_estimate`.

    Examples
    --------
    >>> m_estimate([2, 0], prior=[0.6, 0.4], m=2)
    array([0.8, 0.2])
    """
    counts, N = _counts_and_total(counts)
    prior, m = _non_negative("prior", prior), _non_negative("m", m)
    if prior.shape[-1:] != counts.shape[-1:] or not _adds_up_to_1(prior):
        raise ValueError(f"prior must be {counts.shape[-1]} probabilities that add up to 1")
    with np.errstate(invalid="ignore"):
        return (counts + m * prior) / (N + m)


def idm_interval(counts: ArrayLike, s: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Bound each probability by the Imprecise Dirichlet Model (Eq. 20).

    Parameters
    ----------
    counts : array-like of shape (..., k)
        How often each of the k classes was seen.
    s : float
        The number of hidden observations, which may belong to any class.

    Returns
    -------
    lower, upper : ndarray of shape (..., k)
        The probability of each class if none, or all, of the hidden observations are its own.

    Examples
    --------
    >>> idm_interval([6, 2, 0], s=2)
    (array([0.6, 0.2, 0. ]), array([0.8, 0.4, 0.2]))
    """
    counts, N = _counts_and_total(counts)
    _non_negative("s", s)
    with np.errstate(invalid="ignore"):
        return counts / (N + s), (counts + s) / (N + s)


def idm_max_entropy(counts: ArrayLike, s: float) -> NDArray[np.float64]:
    """Pick the most uniform distribution that the IDM allows (Algorithm 1).

    Parameters
    ----------
    counts : array-like of shape (..., k)
        How often each of the k classes was seen.
    s : float
        The number of hidden observations.

    Returns
    -------
    ndarray of shape (..., k)
        The distribution of maximum entropy in the credal set of Eq. 21.

    Notes
    -----
    Algorithm 1 pours the mass s, a unit at a time, onto the smallest counts. Its test for equal
    counts is fragile in floating point, so this computes the final water level directly.

    Examples
    --------
    >>> idm_max_entropy([5, 1, 0], s=4)
    array([0.5 , 0.25, 0.25])
    """
    counts, N = _counts_and_total(counts)
    _non_negative("s", s)
    # Spread s over the j smallest counts, for each j: the water settles at the lowest such level.
    j = np.arange(1, counts.shape[-1] + 1)
    level = ((np.sort(counts).cumsum(axis=-1) + s) / j).min(axis=-1, keepdims=True)
    with np.errstate(invalid="ignore"):
        return np.maximum(counts, level) / (N + s)


def _adds_up_to_1(prior: NDArray[np.float64]) -> bool:
    return all(abs(sum(row) - 1) <= 1e-6 for row in prior.reshape(-1, prior.shape[-1]).tolist())


def _counts_and_total(counts: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    counts = _non_negative("counts", counts)
    if counts.ndim == 0 or counts.shape[-1] == 0:
        raise ValueError("counts must hold one number for each class")
    return counts, counts @ np.ones((counts.shape[-1], 1))  # far quicker than sum on short rows


def _non_negative(name: str, values: ArrayLike) -> NDArray[np.float64]:
    array = np.asarray(values, dtype=np.float64)
    if not (array.min(initial=0) >= 0 and array.max(initial=0) < np.inf):
        raise ValueError(f"{name} must be finite and not negative")
    return array
