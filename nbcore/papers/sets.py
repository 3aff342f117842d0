"""The study of set-valued prediction, which comes from neither paper.

It sets the credal classifier beside ImNB, and makes sets from RobustNB's probabilities.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import wilcoxon

from .._checks import check_integer
from .._support.prose import count, percent
from ..datasets import Dataset
from ..datasets._prepare import as_datasets
from ..folds import WekaStratifiedKFold
from ..naive_bayes import ImpreciseMEstimateNB
from ..robust._nb import RobustNB
from ..sets import (
    SCORERS,
    ConformalSets,
    NaiveCredalClassifier,
    best_sets,
    predict_sets,
    set_scores,
)
from ..study import run_study
from ._reproduction import BaseReproduction, Claim, Figures, Tables, pivot, rank_diagram, verdict
from ._running import (
    KEYS,
    Experimenter,
    FirstFolds,
    load,
    load_crowd,
    merge_means,
    under,
    with_run_options,
)

__all__ = ["Reproduction", "claims", "learning_curves", "reproduce", "stored"]

NOISE = (0.0, 0.3)
MEASURES = ["u65", "u80", "coverage", "determinacy", "size"]
CREDAL = {"Credal": {}, "Credal, ε = 0.05": {"epsilon": 0.05}, "Credal, s = 4": {"s": 4.0}}
UTILITY = {"Utility u65": "u65", "Utility u80": "u80"}
CONFORMAL = ["Conformal, estimated rate", "Conformal, true rate", "Conformal, uncorrected"]
METHODS = ["ImNB", *CREDAL, "RobustNB", *UTILITY, *CONFORMAL]


def right_and_single(model: Any, X: Any, y: Any) -> float:
    """Return the share of all rows whose set is just the true class.

    Unlike the accuracy of the single answers, it exists in every fold and can be averaged.
    """
    scores = set_scores(y, predict_sets(model, X))
    return scores["determinacy"] * np.nan_to_num(scores["single_accuracy"])


class CredalBesideImNB(NaiveCredalClassifier):
    """The credal classifier's sets with ImNB's single answers, to compare them row by row."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit both."""
        self.precise_ = ImpreciseMEstimateNB(classes=self.classes).fit(X, y, sample_weight)
        return super().fit(X, y, sample_weight)

    def predict(self, X: Any) -> NDArray:
        """Return ImNB's answers."""
        return self.precise_.predict(X)


def _mean(scores: pd.Series) -> float:
    return scores.mean(skipna=False)  # without its failures, a method would look better


def _credal(model: Any, X: Any, y: Any, *, measure: str) -> float:
    return set_scores(y, model.predict_set(X))[measure]


def _imnb(model: Any, X: Any, y: Any, *, only_open: bool) -> float:
    right = model.predict(X) == np.asarray(y)
    return np.mean(right & (model.predict_set(X).sum(axis=1) > 1) if only_open else right)


def _robust(model: Any, X: Any, y: Any, wrong: NDArray, *, variant: str, measure: str) -> float:
    proba = model.predict_proba(X)
    if variant == "RobustNB":
        return set_scores(y, model.classes_[proba.argmax(axis=1)])[measure]
    if variant in UTILITY:
        sets = pd.DataFrame(best_sets(proba, UTILITY[variant]), columns=model.classes_)
        return set_scores(y, sets)[measure]
    if variant != "Conformal, estimated rate":
        model = model.recalibrated(noise_rate=wrong.mean() if "true" in variant else 0.0)
    if measure == "rate":
        return model.noise_rate_
    return set_scores(y, model.sets_from_proba(proba))[measure]


def run_experiments(
    run: Experimenter, datasets: list[Dataset], noise: tuple[float, ...] = NOISE
) -> pd.DataFrame:
    """Return the mean measures by data set, noise and method."""
    study = partial(run.means, datasets=datasets, noise=noise, cv=FirstFolds(), classes="observed")

    scorers: dict[str, Any] = {measure: partial(_credal, measure=measure) for measure in MEASURES}
    scorers["right_and_single"] = right_and_single
    scorers["imnb_right_and_open"] = partial(_imnb, only_open=True)
    scorers["ImNB: u65"] = partial(_imnb, only_open=False)
    credal = study({name: CredalBesideImNB(**how) for name, how in CREDAL.items()}, scoring=scorers)

    wanted = [("RobustNB", "u65"), *((v, m) for v in [*UTILITY, *CONFORMAL] for m in MEASURES)]
    wanted += [(variant, "rate") for variant in CONFORMAL[:2]]
    scorers = {f"{v}: {m}": partial(_robust, variant=v, measure=m) for v, m in wanted}
    conformal = ConformalSets(RobustNB(), noise_rate="estimated")
    robust = study({"Conformal": conformal}, scoring=scorers)

    table = merge_means([credal, robust]).set_index(KEYS)
    single = table.index.isin(["ImNB", "RobustNB"], level="method")  # their u65 is their accuracy
    table.loc[single, "u80"] = table.loc[single, "coverage"] = table.loc[single, "u65"]
    table.loc[single, ["determinacy", "size"]] = 1.0
    table = table[[*MEASURES, "right_and_single", "imnb_right_and_open", "rate"]]
    order = pd.MultiIndex.from_product([[d.name for d in datasets], noise, METHODS], names=KEYS)
    return table.reindex(order).round(6).reset_index()


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(BaseReproduction):
    """The study's scores, and its tables.

    Attributes
    ----------
    scores : DataFrame
        Means over folds, as fractions, for each ``suite`` ("imnb" or "crowd"), ``dataset``,
        ``noise`` and ``method``. The crowd's own errors are not counted in ``noise``.
    """

    scores: pd.DataFrame
    _folder = "sets"

    def table(self, noise: float, measure: str = "u65") -> pd.DataFrame:
        """Return one measure, data sets by methods, for the ImNB paper's sets.

        Parameters
        ----------
        noise : {0.0, 0.3}
        measure : str, default="u65"
            A column of ``scores``.

        Returns
        -------
        DataFrame
        """
        return pivot(self._rows(noise), measure)

    def means(self, noise: float | str) -> pd.DataFrame:
        """Return each method's means over the data sets: the size in classes, the rest in percent.

        Parameters
        ----------
        noise : {0.0, 0.3, "crowd"}

        Returns
        -------
        DataFrame
        """
        means = self._rows(noise).groupby("method", sort=False)[MEASURES].agg(_mean)
        return means * [1 if measure == "size" else 100 for measure in MEASURES]

    def open_rows(self) -> pd.DataFrame:
        """Return, in percent, what happens on the rows that the credal classifier leaves open.

        Every data set has the same weight before its rows are divided into decided and open.

        Returns
        -------
        DataFrame
            A column for each noise rate.
        """
        columns = {}
        for noise in NOISE:
            means = (
                self._rows(noise).drop(columns=["suite", "dataset"]).groupby("method").agg(_mean)
            )
            credal, imnb = means.loc["Credal"], means.loc["ImNB", "u65"]
            decided, single = credal["determinacy"], credal["right_and_single"]
            columns[f"{percent(noise)} noise"] = {
                "rows left open": 1 - decided,
                "decided: credal right": single / decided,
                "decided: ImNB right": (imnb - credal["imnb_right_and_open"]) / decided,
                "open: ImNB right": credal["imnb_right_and_open"] / (1 - decided),
                "open: set holds the class": (credal["coverage"] - single) / (1 - decided),
            }
        return 100 * pd.DataFrame(columns)

    def spread(self) -> pd.DataFrame:
        """Return how the coverage of 90% conformal sets varies over the data sets, in percent.

        Returns
        -------
        DataFrame
            The least, the quartiles, the most, and the share of data sets under 85%.
        """
        quantiles = {"least": 0, "lower": 0.25, "median": 0.5, "upper": 0.75, "most": 1}
        parts = {}
        for noise in NOISE:
            table = self.table(noise, "coverage")[CONFORMAL]
            part = pd.DataFrame({name: table.quantile(q) for name, q in quantiles.items()})
            part["under 85"] = (table < 0.85).mean()
            parts[percent(noise)] = 100 * part.where(table.notna().all(), axis=0)
        return pd.concat(parts, names=["noise"])

    def crowd(self) -> pd.DataFrame:
        """Return the rate corrected for, the coverage and the size on each crowd-labelled set.

        Returns
        -------
        DataFrame
        """
        rows = self._rows("crowd").set_index(["dataset", "method"])
        rows = rows.loc[rows.index.isin(CONFORMAL, level="method"), ["rate", "coverage", "size"]]
        return rows.fillna({"rate": 0}) * [100, 100, 1]

    def _rows(self, noise: float | str) -> pd.DataFrame:
        if noise not in (*NOISE, "crowd"):
            raise ValueError(f"noise must be 0, 0.3 or 'crowd'; got {noise!r}")
        crowd = self.scores["suite"] == "crowd"
        return self.scores[crowd if noise == "crowd" else ~crowd & (self.scores["noise"] == noise)]

    def _title(self) -> str:
        return f"Sets of classes, on {count(len(self.table(0.0)), 'data set')}"

    def _verdict(self) -> list[str]:
        clean, noisy = (self.means(noise) for noise in NOISE)
        u65 = [
            f"{clean.loc[method, 'u65']:.1f} and {noisy.loc[method, 'u65']:.1f}"
            for method in ("Utility u65", next(iter(CREDAL)))
        ]
        sets = [
            "{coverage:.1f}% of the true classes with {size:.2f} classes a set".format(**line)
            for _, line in noisy.loc[CONFORMAL].iterrows()
        ]
        return [
            f"On clean labels and at 30% noise, RobustNB's best sets have a u65 of {u65[0]}; "
            f"the naive credal classifier has {u65[1]}.",
            f"At 30% noise, conformal sets for 90% cover {sets[0]} when corrected by the estimated "
            f"rate, and {sets[2]} when uncorrected. Neither is a guarantee.",
        ]

    def _tables(self) -> Tables:
        units = "mean over data sets (%; size in classes)"
        tables = {
            "clean": (f"Clean labels: {units}", self.means(0.0), 2),
            "noisy": (f"30% uniform noise: {units}", self.means(0.3), 2),
            "open_rows": ("The credal classifier's decided and open rows (%)", self.open_rows(), 1),
            "spread": ("Coverage over data sets, with 90% asked for (%)", self.spread(), 1),
        }
        if not self._rows("crowd").empty:
            tables["crowd"] = (f"The crowd's labels: {units}", self.means("crowd"), 2)
            tables["crowd_sets"] = ("Conformal sets on the crowd's labels", self.crowd(), 2)
        return tables

    def _figures(self) -> Figures:
        return {
            f"ranks_{100 * noise:.0f}": rank_diagram(
                f"Mean ranks by u65 at {percent(noise)} noise", self.table(noise)
            )
            for noise in NOISE
        }


@with_run_options
def reproduce(run: Experimenter, suite: str) -> Reproduction:
    """Run the study: one cross-validation on clean labels and one at 30% uniform noise.

    The full suite is the ImNB paper's 75 data sets and the crowd's four.
    """
    parts = {"imnb": run_experiments(run, load("imnb", suite))}
    if crowd := load_crowd(suite):
        parts["crowd"] = run_experiments(run, crowd, (0.0,))
    return Reproduction(under("suite", parts))


def stored() -> Reproduction:
    """Return the results of ``nbcore reproduce sets --suite full`` that come with nbcore.

    Returns
    -------
    Reproduction
    """
    return Reproduction._stored()


def claims(results: Reproduction | None = None) -> pd.DataFrame:
    """Judge whether keeping all the IDM's priors protects against 30% uniform label noise.

    If it does, then beside ImNB, which keeps one prior, the naive credal classifier

    1. warns: it leaves more rows open under noise than on clean labels;
    2. stays reliable: its sets lose less coverage than ImNB loses accuracy;
    3. is worth more: under noise its u65 is above ImNB's accuracy.

    Each part must be significant at 0.05 in a one-sided Wilcoxon test over the data sets.

    Parameters
    ----------
    results : Reproduction, optional
        By default the stored results on the 75 data sets.

    Returns
    -------
    DataFrame
        One line, with the columns of the papers' ledgers.
    """
    results = stored() if results is None else results

    def clean_and_noisy(method: str, measure: str) -> pd.DataFrame:
        return 100 * pd.concat([results.table(noise, measure)[method] for noise in NOISE], axis=1)

    def loss(pair: pd.DataFrame) -> pd.Series:
        return pair.iloc[:, 0] - pair.iloc[:, 1]

    def change(pair: pd.DataFrame) -> str:
        return "{:.1f} to {:.1f}".format(*pair.mean())

    imnb = clean_and_noisy("ImNB", "u65")
    single, covered, u65 = (
        clean_and_noisy("Credal", m) for m in ("determinacy", "coverage", "u65")
    )
    gains = [loss(single), loss(imnb) - loss(covered), u65.iloc[:, 1] - imnb.iloc[:, 1]]
    checks = [wilcoxon(g[g.abs() > 0], alternative="greater").pvalue < 0.05 for g in gains]
    said = ["yes" if check else "no" for check in checks]
    claim = Claim(
        "Imprecision protects against label noise",
        "none: neither paper tries a credal classifier",
        "not tried",
        f"at 30% noise: more sets, {said[0]} (determinacy {change(single)}); "
        f"a smaller loss than ImNB's, {said[1]} (coverage {change(covered)}, ImNB {change(imnb)}); "
        f"a higher u65, {said[2]} ({u65.iloc[:, 1].mean():.1f})",
        verdict(checks),
    )
    return pd.DataFrame([claim])


def learning_curves(
    estimator: Any,
    data: Any,
    *,
    sizes: Iterable[int] | None = None,
    noise: Iterable[float] = (0.0, 0.3),
    cv: int = 10,
    **options: Any,
) -> pd.DataFrame:
    """Measure a classifier's sets against the number of training rows and the label noise.

    Parameters
    ----------
    estimator : classifier
    data : Dataset, path or (X, y)
        One data set.
    sizes : list of int, optional
        How many of a fold's training rows to use, drawn at random. By default five sizes, from 20
        rows to all.
    noise : list of float, default=(0.0, 0.3)
    cv : int, default=10
        The number of folds.
    **options
        For :func:`nbcore.run_study`, such as ``noise_model``, ``n_jobs`` or ``results_dir``.

    Returns
    -------
    DataFrame
        ``determinacy``, ``single_accuracy`` and ``coverage``, indexed by ``noise`` and ``rows``:
        what :func:`nbcore.plots.plot_determinacy` draws. A mean with a failed fold is NaN.

    Examples
    --------
    >>> from nbcore import NaiveCredalClassifier, load_dataset
    >>> car = load_dataset("car")
    >>> curves = learning_curves(NaiveCredalClassifier(), car, sizes=[30, 1000], noise=[0], cv=3)
    >>> bool(curves.loc[(0, 30), "determinacy"] < 0.5 < curves.loc[(0, 1000), "determinacy"])
    True
    """
    dataset, *others = as_datasets(data)
    if others:
        raise ValueError(f"learning_curves takes one data set; got {len(others) + 1}")
    splits = WekaStratifiedKFold(cv).split(dataset.X, dataset.y, dataset.groups)
    shuffled = np.random.default_rng(0).permutation
    folds = [(shuffled(a), b) for a, b in splits]
    most = min(len(train) for train, _ in folds)
    if sizes is None:
        sizes = np.geomspace(min(20, most), most, 5).round().astype(int).tolist()
    sizes, noise = sorted(set(sizes)), list(noise)
    for size in sizes:
        check_integer("a size", size, minimum=2)
        if size > most:
            raise ValueError(f"a size of {size} is more than the {most} training rows of a fold")

    scoring = {name: SCORERS[name] for name in ("determinacy", "coverage")}
    scoring["single_accuracy"] = right_and_single
    means = {}
    for size in sizes:
        smaller = [(train[:size], test) for train, test in folds]
        scores = run_study(
            {"sets": estimator}, [dataset], noise=noise, cv=smaller, scoring=scoring, **options
        ).scores
        by_measure = scores.groupby(["noise", "measure"], observed=True)["score"]
        means[size] = by_measure.agg(_mean).unstack()
    table = pd.concat(means, names=["rows"]).swaplevel().sort_index().rename_axis(columns=None)
    table["single_accuracy"] /= table["determinacy"]
    return table[["determinacy", "single_accuracy", "coverage"]]
