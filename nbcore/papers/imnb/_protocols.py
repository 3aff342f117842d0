"""The classifiers and the noise of each protocol. ``docs/protocols.md`` gives the evidence."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..._checks import check_choice
from ...naive_bayes import (
    ClassicalNB,
    Counts,
    ImpreciseMEstimateNB,
    LaplaceNB,
    MEstimateNB,
    MixedNB,
)
from ...noise import weka_label_noise
from ...probability import classical_estimate
from ._tables import M_VALUES, PAPER_M

PROTOCOLS = ("published", "corrected")


class PublishedMNB(MEstimateNB):
    """mNB as it reproduces the paper's tables: h is divided by N_c / N, not by the prior."""

    _array_parameter: ClassVar[str] = "m"

    def _log_weights(self, counts: Counts) -> tuple[NDArray, NDArray]:
        prior, possible = self.estimate_prior(counts.N_c), counts.N_c > 0  # no rows, no chance
        divisor = np.where(possible, classical_estimate(counts.N_c), 1)
        h = self.estimate_conditional(counts.N_tc, prior)
        h[..., ~counts.seen, :] = 1
        h /= divisor
        return np.log(prior * possible), np.log(h, out=h)


class PublishedImNB(ImpreciseMEstimateNB):
    """ImNB as it reproduces the paper's tables: P(c | x) is 1 for a value never seen."""

    def estimate_conditional(self, N_tc: NDArray, prior: NDArray) -> NDArray:
        seen = N_tc.any(axis=1, keepdims=True)
        return np.where(seen, super().estimate_conditional(N_tc, prior), 1)


class BinnedMixedNB(MixedNB):
    """``MDLDiscretizer`` and then ``MixedNB``, as one classifier that can share counts."""

    _discretizes: ClassVar[bool] = True


def methods(protocol: str = "published") -> dict[str, Any]:
    """Return a protocol's classifiers by name, with mNB for every m from 1 to 20.

    Parameters
    ----------
    protocol : {"published", "corrected"}, default="published"
        What reproduces the printed tables, or what the paper's equations say.

    Returns
    -------
    dict
        Ready for :func:`nbcore.run_study`. The published protocol's baselines are marked
        "(Gaussian)": they are ``MixedNB`` with alpha 0 and 1, not Eq. 13 to 17.
    """
    check_choice("protocol", protocol, PROTOCOLS)
    if protocol == "published":
        return {
            "Classical NB (Gaussian)": MixedNB(alpha=0),
            "Laplace NB (Gaussian)": MixedNB(alpha=1),
            **{f"mNB (m={m})": PublishedMNB(m) for m in M_VALUES},
            "ImNB": PublishedImNB(),
        }
    return {
        "Classical NB": ClassicalNB(),
        "Laplace NB": LaplaceNB(),
        **{f"mNB (m={m})": MEstimateNB(m) for m in M_VALUES},
        "ImNB": ImpreciseMEstimateNB(),
        "MDL + MixedNB": BinnedMixedNB(),
    }


def paper_columns(protocol: str, noise: float) -> list[str]:
    """Name the four methods that stand in Tables 10 to 13."""
    classical, laplace, *_ = methods(protocol)
    return [classical, laplace, f"mNB (m={PAPER_M[noise]})", "ImNB"]


def paper_noise(y: Any, rate: float, *, classes: Any = None, random_state: Any = None) -> Any:
    """Add noise as the paper does: Weka's AddNoise, with seed 1 in every fold.

    Parameters
    ----------
    y, rate, classes
        As in :func:`nbcore.weka_label_noise`.
    random_state : int, optional
        Ignored.

    Returns
    -------
    Series or ndarray
        The noisy labels.
    """
    return weka_label_noise(y, rate, classes=classes, random_state=1)


def _on_codes(labels: NDArray, rate: float, k: int, seed: int) -> NDArray:
    return weka_label_noise.on_codes(labels, rate, k, 1)  # type: ignore[attr-defined]


paper_noise.on_codes = _on_codes  # type: ignore[attr-defined]
