"""RobustStack and RobustNB beside tuned rivals. Both are this project's own methods."""

import warnings
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._checks import check_choice
from .._support.prose import p_value
from ..datasets import Dataset
from ..naive_bayes import ImpreciseMEstimateNB
from ..robust._nb import RobustNB
from ..robust._stack import RobustStack, ablations
from ..stats import holm_test, wins_ties_losses
from ._reproduction import BaseReproduction, Figures, Tables, pivot, rank_diagram, select
from ._rivals import ScaledSVM, ShrinkageLDA, TunedForest, TunedLogistic
from ._running import (
    Experimenter,
    FirstFolds,
    auc,
    by_sets,
    detection_auc,
    detection_f1,
    f1,
    load,
    load_crowd,
    merge_means,
    noise_rate,
    on_sets,
    true_rate,
    under,
    with_run_options,
)
from .noise import NOISE_MODELS, sets_for

__all__ = ["Reproduction", "reproduce", "stored"]

BASE_CLASSIFIERS = (
    "RobustNB",
    "discriminant",
    "kernel ridge",
    "10 neighbours",
    "30 neighbours",
    "extra trees",
    "random forest",
)
VARIANTS = (
    "symmetric T",
    "no noise model",
    *(f"without {name}" for name in BASE_CLASSIFIERS),
    *(f"{name} alone" for name in BASE_CLASSIFIERS),
)
CONDITIONS = {
    "clean": "clean labels",
    "uniform": "30% uniform noise",
    "pair": "30% pair noise",
    "instance": "30% instance-dependent noise",
    "crowd": "a crowd's labels",
}
MEASURES = ["accuracy", "true_rate", "noise_rate", "auc", "f1"]


class CleanlabEstimate(NamedTuple):
    """What cleanlab makes of the training labels."""

    rate: float
    suspicion: NDArray
    flagged: NDArray


class CachingStack(RobustStack):
    """The default stack, with its ablations and cleanlab's estimates cached for the scorers."""

    _variants: tuple[Any, dict[str, NDArray]] = (None, {})

    def variants(self, X: Any) -> dict[str, NDArray]:
        """Return each variant's predictions."""
        if self._variants[0] is not X:
            proba = ablations(self, X)
            self._variants = X, {name: self.classes_[p.argmax(axis=1)] for name, p in proba.items()}
        return self._variants[1]

    @cached_property
    def cleanlab(self) -> dict[str, CleanlabEstimate]:
        """Its default estimates, from each base classifier's out-of-fold probabilities."""
        from cleanlab.count import num_label_issues
        from cleanlab.filter import find_label_issues
        from cleanlab.rank import get_label_quality_scores

        given = self.held_out_.labels[self.held_out_.kept.places]
        present, labels = np.unique(given, return_inverse=True)  # it wants rows of every class
        estimates = {}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="cleanlab")  # it warns of each tiny class
            for name, proba in self.out_of_fold_proba_.items():
                proba = proba[:, present].clip(1e-12)
                proba /= proba.sum(axis=1, keepdims=True)
                estimates[name] = CleanlabEstimate(
                    num_label_issues(labels, proba) / len(labels),
                    -get_label_quality_scores(labels, proba),
                    find_label_issues(labels, proba, n_jobs=1),
                )
        return estimates


def ablation_scorers() -> dict[str, Any]:
    """Name a scorer "VARIANT: accuracy" for each variant of the stack."""
    return {f"{name}: accuracy": partial(_variant_accuracy, name) for name in VARIANTS}


def cleanlab_scorers() -> dict[str, Any]:
    """Name a scorer "cleanlab on NAME: MEASURE" for each base classifier and measure."""
    scorers: dict[str, Any] = {
        "noise_rate": _cleanlab_rate,
        "auc": _cleanlab_auc,
        "f1": _cleanlab_f1,
    }
    return {
        f"cleanlab on {name}: {measure}": partial(scorer, name)
        for name in BASE_CLASSIFIERS
        for measure, scorer in scorers.items()
    }


def _variant_accuracy(variant: str, model: Any, X: Any, y: NDArray) -> float:
    return np.mean(model.variants(X)[variant] == y)


def _cleanlab_rate(name: str, model: Any, X: Any, y: Any) -> float:
    return model.cleanlab[name].rate


def _cleanlab_auc(name: str, model: Any, X: Any, y: Any, wrong: NDArray) -> float:
    return auc(wrong, model.cleanlab[name].suspicion)


def _cleanlab_f1(name: str, model: Any, X: Any, y: Any, wrong: NDArray) -> float:
    return f1(wrong, model.cleanlab[name].flagged)


def rivals(condition: str) -> dict[str, Any]:
    """Return the rivals. Under pair and instance noise only the strongest, the forest, is run."""
    others = {
        "Scaled SVM": ScaledSVM(),
        "Shrinkage LDA": ShrinkageLDA(),
        "Tuned logistic": TunedLogistic(),
    }
    others = {} if condition in ("pair", "instance") else others
    return {"Tuned forest": TunedForest(), **others, "ImNB": ImpreciseMEstimateNB()}


METHODS = ["RobustStack", "RobustNB", *rivals("clean")]


def run_condition(run: Experimenter, condition: str, datasets: list[Dataset]) -> pd.DataFrame:
    """Return a row for each data set and method, with the means of its measures."""
    study = partial(
        run.means,
        datasets=sets_for(condition, datasets),
        cv=FirstFolds(),
        noise=0.3 if condition in NOISE_MODELS else 0.0,
        noise_model=NOISE_MODELS.get(condition, NOISE_MODELS["uniform"]),
    )
    scorers = {"accuracy": "accuracy", "true_rate": true_rate, "noise_rate": noise_rate}
    extras = ablation_scorers() if condition != "instance" else {}
    if condition != "clean":
        scorers |= {"auc": detection_auc, "f1": detection_f1}
        extras |= cleanlab_scorers() if find_spec("cleanlab") else {}
    stack = study({"RobustStack": CachingStack()}, scoring=scorers | extras)
    parts = [stack, study({"RobustNB": RobustNB()}, scoring=scorers), study(rivals(condition))]
    return merge_means(parts).reindex(columns=["dataset", "method", *MEASURES]).round(4)


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(BaseReproduction):
    """Our two methods beside tuned rivals. Get one from :func:`reproduce` or :func:`stored`.

    Attributes
    ----------
    scores : DataFrame
        Means over the folds, by ``condition``, ``dataset`` and ``method``: ``accuracy`` (percent)
        on true test labels, the ``true_rate`` of wrong training labels and the estimated
        ``noise_rate``, and the ``auc`` and ``f1`` at finding them. The methods include the stack's
        ablations, and cleanlab on each base classifier's probabilities.

    Notes
    -----
    The conditions are "clean"; "uniform", "pair" and "instance", each at 30%; and "crowd". Pair
    noise has only the sets with more than two classes.
    """

    scores: pd.DataFrame
    _folder = "stack"

    @property
    def conditions(self) -> list[str]:
        """The conditions that were run."""
        return list(self.scores["condition"].unique())

    def table(
        self, condition: str = "clean", *, measure: str = "accuracy", sets: str = "all"
    ) -> pd.DataFrame:
        """Return one measure under one condition.

        Parameters
        ----------
        condition : {"clean", "uniform", "pair", "instance", "crowd"}, default="clean"
            The training labels.
        measure : {"accuracy", "true_rate", "noise_rate", "rate_error", "auc", "f1"}
            The measure. The error is the distance between a data set's two rates.
        sets : {"all", "design", "held out"}, default="all"
            The stack was designed on dog-4 and on :func:`nbcore.papers.robust.design_sets`.

        Returns
        -------
        DataFrame
            Data sets by the methods that have this measure.
        """
        check_choice("measure", measure, [*MEASURES, "rate_error"])
        rows = on_sets(select(self.scores, condition=condition), sets)
        truth = rows.groupby("dataset")["true_rate"].transform("first")
        rows = rows.assign(rate_error=(rows["noise_rate"] - truth).abs())
        return pivot(rows, measure).dropna(axis=1, how="all")

    def means(self, *, measure: str = "accuracy", sets: str = "all") -> pd.DataFrame:
        """Return the mean of one measure over data sets, for our methods and the rivals.

        Parameters
        ----------
        measure, sets
            As in :meth:`table`.

        Returns
        -------
        DataFrame
            Methods by conditions; NaN where a method was not run.
        """
        return self._means(measure, sets).filter(METHODS, axis=0)

    def ablations(self, *, sets: str = "all") -> pd.DataFrame:
        """Return how many points of mean accuracy each variant is ahead of the whole stack.

        Parameters
        ----------
        sets
            As in :meth:`table`.

        Returns
        -------
        DataFrame
            Variants by conditions.
        """
        means = self._means("accuracy", sets)
        return (means.loc[list(VARIANTS)] - means.loc["RobustStack"]).dropna(axis=1, how="all")

    def detection(self, *, sets: str = "all") -> pd.DataFrame:
        """Return how well wrong labels are found, and their rate estimated.

        Parameters
        ----------
        sets
            As in :meth:`table`.

        Returns
        -------
        DataFrame
            Measures and methods by conditions. With hindsight, cleanlab gets the base classifier
            with the best mean in each cell, or the best on each data set. It needs the ``bench``
            extra.
        """
        cells: dict[tuple[str, Any], dict[str, float]] = {}
        for measure, best in {"auc": "max", "f1": "max", "rate_error": "min"}.items():
            for condition in (c for c in self.conditions if c != "clean"):
                table = self.table(condition, measure=measure, sets=sets)
                found, cleanlab = table.filter(METHODS).mean(), table.filter(like="cleanlab")
                if not cleanlab.empty:
                    found["cleanlab, best classifier"] = cleanlab.mean().agg(best)
                    found["cleanlab, best on each set"] = cleanlab.agg(best, axis=1).mean()
                for method, value in found.items():
                    cells.setdefault((measure, method), {})[condition] = value
        return pd.DataFrame(cells).T.rename_axis(["measure", "method"])

    def against(self, rival: str = "Tuned forest", *, sets: str = "all") -> pd.DataFrame:
        """Test our two methods against one rival, under each condition that it met.

        Parameters
        ----------
        rival : str, default="Tuned forest"
            One of the rows of :meth:`means`.
        sets
            As in :meth:`table`.

        Returns
        -------
        DataFrame
            By method and condition: the mean ``lead`` in points, ``wins``, ``ties`` and
            ``losses``, and the ``p`` of Wilcoxon's test, not adjusted for the other rows.
        """
        check_choice("rival", rival, METHODS)
        lines = {}
        for method in (name for name in METHODS[:2] if name != rival):
            for condition in self.conditions:
                pair = self.table(condition, sets=sets).filter([method, rival]).dropna().round(2)
                if min(pair.shape) >= 2:
                    counts = wins_ties_losses(pair, control=method).iloc[0, 2:]
                    lead = (pair[method] - pair[rival]).mean()
                    p = holm_test(pair, test="wilcoxon").loc[0, "p"]
                    lines[method, condition] = [lead, *counts, p]
        index = pd.MultiIndex.from_tuples(lines, names=["method", "condition"])
        return pd.DataFrame(list(lines.values()), index, ["lead", "wins", "ties", "losses", "p"])

    def _means(self, measure: str, sets: str) -> pd.DataFrame:
        tables = {c: self.table(c, measure=measure, sets=sets) for c in self.conditions}
        return pd.concat({c: table.mean(skipna=False) for c, table in tables.items()}, axis=1)

    def _title(self) -> str:
        sets = self.scores["dataset"].nunique()
        return f"RobustStack and RobustNB, this project's own methods, on {sets} data sets"

    def _verdict(self) -> list[str]:
        lines = []
        for condition, means in self.means().items():
            rival = means.iloc[2:].idxmax()
            lines.append(
                f"With {CONDITIONS[condition]} ({len(self.table(condition))} sets), RobustStack "
                f"averages {means['RobustStack']:.1f}% and RobustNB {means['RobustNB']:.1f}%. "
                f"The best rival is {rival}, with {means[rival]:.1f}%."
            )
        return lines

    def _tables(self) -> Tables:
        tests = by_sets(self.against)
        tests["p"] = tests["p"].map(p_value)
        leads = {c: self.table(c).eval("RobustStack - `Tuned forest`") for c in self.conditions}
        worst = pd.DataFrame(leads).loc[pd.DataFrame(leads).min(axis=1).nsmallest(10).index]
        return {
            "accuracy": ("Mean accuracy (%)", by_sets(self.means), 2),
            "tests": ("Against the tuned forest", tests, 2),
            "detection": ("Finding the wrong labels", by_sets(self.detection), 3),
            "ablations": ("Variants of the stack, in points ahead of it", self.ablations(), 2),
            "losses": ("The stack's lead over the tuned forest, where it is least", worst, 1),
        }

    def _figures(self) -> Figures:
        return {
            f"ranks_{condition}": rank_diagram(
                f"Critical differences with {CONDITIONS[condition]}",
                self.table(condition).filter(METHODS).round(2),
            )
            for condition in self.conditions
            if condition != "crowd"
        }


@with_run_options
def reproduce(run: Experimenter, suite: str) -> Reproduction:
    """Run RobustStack, RobustNB and the tuned rivals on ``robust.FirstFolds()``.

    The full suite is the ImNB paper's 75 data sets and the crowd's four.
    """
    datasets = dict.fromkeys(CONDITIONS, load("imnb", suite)) | {"crowd": load_crowd(suite)}
    parts = {name: run_condition(run, name, sets) for name, sets in datasets.items() if sets}
    return Reproduction(under("condition", parts))


def stored() -> Reproduction:
    """Load our results on all the sets, as ``nbcore reproduce stack --suite full`` wrote them.

    Returns
    -------
    Reproduction
    """
    return Reproduction._stored()
