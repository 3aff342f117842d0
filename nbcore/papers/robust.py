"""The study of RobustNB, which is this project's own method and comes from neither paper."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._checks import check_choice, check_rate
from .._encoding import encode_labels
from ..datasets import Dataset
from ..folds import WekaStratifiedKFold
from ..naive_bayes import ImpreciseMEstimateNB, MEstimateNB, MixedNB
from ..robust._nb import RobustNB
from ..stats import holm_test, wins_ties_losses
from ._reproduction import BaseReproduction, Figures, Tables, pivot, rank_diagram, select
from ._rivals import ScaledSVM, ShrinkageLDA, TunedForest, TunedLogistic, untuned_rivals
from ._running import (
    KEYS,
    Experimenter,
    FirstFolds,
    by_sets,
    design_sets,
    detection_auc,
    load,
    merge_means,
    noise_rate,
    on_sets,
    under,
    with_run_options,
)
from .imnb import NOISE, PAPER_M, paper_noise

__all__ = [
    "Ablation",
    "FirstFolds",
    "Reproduction",
    "ScaledSVM",
    "ShrinkageLDA",
    "TunedForest",
    "TunedLogistic",
    "design_sets",
    "one_way_noise",
    "reproduce",
    "stored",
]

STEPS = ("leave-one-out", "smoothing", "weights", "noise model", "corrections")
EXPERIMENTS = {
    "main": "10 x 10 folds, the paper's noise",
    "one run": "one 10-fold run, the paper's noise",
    "toward larger": "one 10-fold run, one-way noise toward the larger class of each pair",
    "toward smaller": "one 10-fold run, one-way noise toward the smaller class of each pair",
}
MEASURES = ["accuracy", "log_loss", "noise_rate", "auc"]
ENDS = (0.0, 0.3)  # the noise levels at which the slow rivals and the ablations are run


class Ablation(RobustNB):
    """RobustNB without one of its five steps, to see what that step is worth.

    Parameters
    ----------
    without : {"leave-one-out", "smoothing", "weights", "noise model", "corrections"}
        The step to skip. Without weights, the scale stays at 1 too.
    categorical_features, classes
        As in :class:`nbcore.RobustNB`.
    """

    def __init__(
        self, without: str, *, categorical_features: Any = "from_dtype", classes: Any = None
    ) -> None:
        super().__init__(categorical_features=categorical_features, classes=classes)
        self.without = without

    def _uses_step(self, step: str) -> bool:
        check_choice("without", self.without, STEPS)
        return step != self.without


def paper_methods(noise: float) -> dict[str, Any]:
    """Return ImNB and mNB as the paper's equations define them, and its two baselines."""
    return {
        "ImNB": ImpreciseMEstimateNB(),
        "mNB": MEstimateNB(PAPER_M[noise]),
        "Laplace NB (Gaussian)": MixedNB(alpha=1),
        "Classical NB (Gaussian)": MixedNB(alpha=0),
    }


def one_way_noise(
    y: Any, rate: float, *, classes: Any = None, random_state: Any = None, toward: str = "larger"
) -> NDArray:
    """Add class-dependent noise: one class of each pair loses labels to the other.

    The classes are paired by size: the largest with the second, the third with the fourth, and so
    on. Ties go by the order of ``classes``, and an odd class out keeps its labels.

    Parameters
    ----------
    y : array-like of shape (n,)
        The labels, none of them missing.
    rate : float
        The fraction of each losing class to change.
    classes : array-like, optional
        All the classes; by default those in ``y``, sorted.
    random_state : int, optional
        The seed.
    toward : {"larger", "smaller"}, default="larger"
        Which class of a pair gains the labels.

    Returns
    -------
    ndarray of shape (n,)

    Examples
    --------
    >>> y = ["well"] * 90 + ["ill"] * 10
    >>> int((one_way_noise(y, 0.3) == "ill").sum())
    7
    """
    check_rate(rate)
    check_choice("toward", toward, ("larger", "smaller"))
    classes, labels = encode_labels(y, classes)
    if labels.min() < 0:
        raise ValueError(f"row {labels.argmin()} has no class; leave such rows out")
    rng, counts, noisy = np.random.default_rng(random_state), np.bincount(labels), labels.copy()
    by_size = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    for larger, smaller in zip(by_size[::2], by_size[1::2], strict=False):
        source, target = (smaller, larger) if toward == "larger" else (larger, smaller)
        rows = np.flatnonzero(labels == source)
        noisy[rng.choice(rows, round(rate * len(rows)), replace=False)] = target
    return classes[noisy]


def run_experiments(run: Experimenter, datasets: list[Dataset]) -> pd.DataFrame:
    """Return the mean measures by experiment, data set, noise and method."""
    ours, untuned = {"RobustNB": RobustNB()}, untuned_rivals()
    ablations = {f"without {step}": Ablation(step) for step in STEPS}
    study = partial(run.means, datasets=datasets, noise_model=paper_noise)
    once = partial(study, cv=WekaStratifiedKFold())
    repeated = partial(study, cv=WekaStratifiedKFold(n_repeats=10))
    imnb = {"ImNB": paper_methods(0.0)["ImNB"]}

    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in EXPERIMENTS}
    for rate in NOISE:
        parts["main"] += [
            repeated(ours, noise=rate, scoring=_scorers(rate)),
            repeated(imnb, noise=rate, scoring="neg_log_loss"),
            repeated(paper_methods(rate), noise=rate),
        ]
    for rate in ENDS:
        parts["one run"] += [
            once(ours, noise=rate, scoring=_scorers(rate)),
            once(paper_methods(rate) | untuned, noise=rate),
            once(ablations, noise=rate, scoring=_scorers(rate)),
        ]
    others = imnb | {"Logistic regression": untuned["Logistic regression"]}
    for toward in ("larger", "smaller"):
        one_way = partial(once, noise=0.3, noise_model=partial(one_way_noise, toward=toward))
        parts[f"toward {toward}"] += [one_way(ours, scoring=_scorers(0.3)), one_way(others)]

    rows = under("experiment", {name: merge_means(part) for name, part in parts.items()})
    rows["log_loss"] = -rows["neg_log_loss"]
    return rows[["experiment", *KEYS, *MEASURES]].round(6)


def _scorers(rate: float) -> dict[str, Any]:
    scorers = {"accuracy": "accuracy", "neg_log_loss": "neg_log_loss", "noise_rate": noise_rate}
    return scorers | ({"auc": detection_auc} if rate else {})  # clean labels have none to find


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(BaseReproduction):
    """RobustNB beside the ImNB paper's methods. Get one from :func:`reproduce` or :func:`stored`.

    Attributes
    ----------
    scores : DataFrame
        Means over the folds, by ``experiment``, ``dataset``, ``noise`` and ``method``:
        ``accuracy`` (percent) and ``log_loss`` on clean test labels, the estimated ``noise_rate``,
        and the ``auc`` of ``label_error_proba_`` at finding the changed training labels.

    Notes
    -----
    The experiment "main" has the ImNB paper's 10 x 10 folds and four noise levels. "one run" has
    the first 10 folds at 0 and 30% noise, and adds two untuned rivals and the ablations. "toward
    larger" and "toward smaller" have those folds and :func:`one_way_noise` at 30%. Tuned rivals
    are in :mod:`nbcore.papers.stack`.
    """

    scores: pd.DataFrame
    _folder = "robust_nb"

    def table(
        self, noise: float = 0.0, *, experiment: str = "main", measure: str = "accuracy"
    ) -> pd.DataFrame:
        """Return one measure at one noise level.

        Parameters
        ----------
        noise : float, default=0.0
            The noise level.
        experiment : {"main", "one run", "toward larger", "toward smaller"}, default="main"
            The experiment.
        measure : {"accuracy", "log_loss", "noise_rate", "auc"}, default="accuracy"
            The measure.

        Returns
        -------
        DataFrame
            Data sets by the methods that have this measure.
        """
        return pivot(select(self._rows(experiment, measure), noise=noise), measure)

    def means(
        self, *, experiment: str = "main", measure: str = "accuracy", sets: str = "all"
    ) -> pd.DataFrame:
        """Return the mean of one measure over data sets.

        Parameters
        ----------
        experiment, measure
            As in :meth:`table`.
        sets : {"all", "design", "held out"}, default="all"
            The data sets; see :func:`design_sets`.

        Returns
        -------
        DataFrame
            Methods by noise levels.
        """
        rows = on_sets(self._rows(experiment, measure), sets)
        means = rows.groupby(["method", "noise"])[measure].mean().unstack()
        return means.loc[rows["method"].unique()]

    def against_imnb(self) -> pd.DataFrame:
        """Test RobustNB's accuracy against ImNB's, in the main experiment.

        Returns
        -------
        DataFrame
            For all sets and for the held-out ones, at each noise level: RobustNB's wins, ties and
            losses, and the rank test's p after Holm's correction for all pairs of the five methods.
        """
        lines = {}
        for sets, dropped in {"all": [], "held out": design_sets()}.items():
            for noise in NOISE:
                table = self.table(noise).drop(index=dropped, errors="ignore").round(2)
                tests, pair = holm_test(table), ["RobustNB", "ImNB"]
                test = tests[tests["a"].isin(pair) & tests["b"].isin(pair)].iloc[0]
                counts = wins_ties_losses(table[pair], control="RobustNB").iloc[0]
                lines[sets, noise] = [*counts[["wins", "ties", "losses"]], test["p_holm"]]
        columns = ["wins", "ties", "losses", "p_holm"]
        index = pd.MultiIndex.from_tuples(lines, names=["sets", "noise"])
        return pd.DataFrame(list(lines.values()), index, columns)

    def _rows(self, experiment: str, measure: str) -> pd.DataFrame:
        check_choice("measure", measure, MEASURES)
        return select(self.scores, experiment=experiment).dropna(subset=measure)

    def _title(self) -> str:
        sets = self.scores["dataset"].nunique()
        return f"RobustNB, this project's own method, on {sets} of the ImNB paper's data sets"

    def _verdict(self) -> list[str]:
        means, tests = self.means(), self.against_imnb().loc["all"]
        ours, imnb = means.loc["RobustNB"], means.loc["ImNB"]
        ahead = (tests["p_holm"] < 0.05) & (tests["wins"] > tests["losses"])
        return [
            f"RobustNB averages {ours[0.0]:.1f}% on clean labels and {ours[0.3]:.1f}% at 30% "
            f"noise, where ImNB averages {imnb[0.0]:.1f}% and {imnb[0.3]:.1f}%.",
            f"It is significantly better than ImNB at {ahead.sum()} of the {len(ahead)} noise "
            "levels, by Holm's test.",
            "The forest and the logistic regression on this page are untuned, which favours "
            "RobustNB under noise. For tuned rivals, run: nbcore reproduce stack",
        ]

    def _tables(self) -> Tables:
        errors = {r: (self.table(r, measure="noise_rate")["RobustNB"] - r).abs() for r in NOISE}
        noise = {
            "mean estimate": self.means(measure="noise_rate").loc["RobustNB"],
            "mean absolute error": pd.DataFrame(errors).mean(),
            "median absolute error": pd.DataFrame(errors).median(),
            "AUC of detection": self.means(measure="auc").loc["RobustNB"],
        }
        one_way = {e: self.means(experiment=e)[0.3] for e in ("toward larger", "toward smaller")}
        main, once = EXPERIMENTS["main"], EXPERIMENTS["one run"]
        return {
            "accuracy": (f"Mean accuracy in percent ({main})", by_sets(self.means), 2),
            "log_loss": (f"Mean log loss ({main})", by_sets(self.means, measure="log_loss"), 3),
            "holm": (f"RobustNB against ImNB ({main})", self.against_imnb(), 10),
            "noise": (f"RobustNB's view of the noise ({main})", pd.DataFrame(noise).T, 3),
            "one_run": (f"Untuned rivals, ablations ({once})", self.means(experiment="one run"), 2),
            "one_way": ("Under one-way noise of 30% (one 10-fold run)", pd.DataFrame(one_way), 2),
        }

    def _figures(self) -> Figures:
        return {
            f"ranks_{100 * noise:.0f}": rank_diagram(
                f"Critical differences at {noise:.0%} noise ({EXPERIMENTS['one run']})",
                self.table(noise, experiment="one run").filter(regex="^(?!without)").round(2),
            )
            for noise in ENDS
        }


@with_run_options
def reproduce(run: Experimenter, suite: str) -> Reproduction:
    """Run all the experiments on RobustNB, on the ImNB paper's data sets."""
    return Reproduction(run_experiments(run, load("imnb", suite)))


def stored() -> Reproduction:
    """Load our results on all 75 sets, as ``nbcore reproduce robust --suite full`` wrote them.

    Returns
    -------
    Reproduction
    """
    return Reproduction._stored()
