"""Run the paper's study, set its results beside the published tables, and judge its claims."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..._checks import check_choice, check_integer
from ...datasets import Dataset, catalog
from ...stats import holm_test
from .._reproduction import (
    HALF_A_DIGIT,
    Claim,
    PaperReproduction,
    Tables,
    partial_warning,
    verdict,
)
from .._running import load
from ._protocols import PROTOCOLS, fold_accuracies
from ._tables import (
    BAYES,
    METHODS,
    SAID_FIRST_OF_BAYES,
    SAID_LEAD,
    cells,
    check_table_number,
    first_places,
    paper_table,
    plus_minus,
    printed,
    published_table,
    short_name,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...report._page import Page

_NOTES = {
    "published": "Leaky: PSO-NB's swarm scores subsets on the test fold, and CFS selects on the "
    "whole data set. Neither figure estimates accuracy on new rows; --protocol corrected does. "
    "This protocol was inferred from the printed table, and PSO-NB's naive Bayes chosen to fit it.",
    "corrected": "Every method learns from the training fold alone; it is not meant to match.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(PaperReproduction):
    """Our accuracies under one protocol, and the paper's tables made from them.

    Get one from :func:`reproduce` or :func:`stored`.

    Attributes
    ----------
    accuracy : DataFrame
        Columns ``protocol``, ``dataset``, ``noise`` (always 0), ``method``, ``accuracy`` (percent)
        and ``paper``, the published figure.
    folds : DataFrame
        Columns ``dataset``, ``method`` and ``repeat``, then the accuracy of each of the ten folds.
    """

    folds: pd.DataFrame
    _paper = (
        "Li, Ding and Li (2014). A Novel Naive Bayes Classification Algorithm Based on Particle "
        "Swarm Optimization. The Open Automation and Control Systems Journal 6, 747–753. "
        "doi:10.2174/1874444301406010747"
    )

    def table(self) -> pd.DataFrame:
        """Return the mean accuracies.

        Returns
        -------
        DataFrame
            Data sets by the five methods, in percent.
        """
        return paper_table(self.accuracy, "accuracy")

    def sd(self) -> pd.DataFrame:
        """Return the standard deviation of the accuracy over all folds.

        Returns
        -------
        DataFrame
            Shaped like :meth:`table`.
        """
        scores = self.folds.melt(["dataset", "method", "repeat"])
        spread = scores.groupby(["dataset", "method"], sort=False)["value"].std()
        return paper_table(spread.reset_index(), "value")

    def beside(self, number: int) -> pd.DataFrame:
        """Return one of the paper's tables, ours on the left and the published on the right.

        Parameters
        ----------
        number : {1, 2}
            The data sets, or the accuracies as "mean ± SD".

        Returns
        -------
        DataFrame
            On both sides, Table 2's last row is the mean over the data sets shown.
        """
        check_table_number(number)
        names = self.table().index
        if number == 1:
            sets = catalog().loc["pso/" + names, ["rows", "attributes", "classes"]].set_axis(names)
            ours = sets.rename(columns={"attributes": "features"})
            return pd.concat({"ours": ours, "published": printed(1).loc[names]}, axis=1)
        sides = {
            f"ours, {self.protocol} protocol": (self.table(), self.sd()),
            "published": (cells("mean").loc[names], cells("sd").loc[names]),
        }
        return pd.concat({k: plus_minus(*map(_with_mean, v)) for k, v in sides.items()}, axis=1)

    def figure(self) -> "Figure":
        """Draw our critical-difference diagram above that of the published means.

        Returns
        -------
        Figure
        """
        ours = self.table()
        return self._diagrams(ours, published_table().loc[ours.index])

    def _title(self) -> str:
        sets = f"{len(self.table())} of {len(printed(1))} data sets"
        return f"PSO-NB paper, {self.protocol} protocol, {sets}"

    def _verdict(self) -> list[str]:
        ours = self.table().set_axis(METHODS, axis=1)
        theirs = published_table().loc[ours.index]
        error = (ours - theirs).abs()
        rivals = (error.drop(columns="PSO-NB") <= HALF_A_DIGIT).to_numpy()
        runs = {p: self if p == self.protocol else stored(p) for p in PROTOCOLS}
        tables = [theirs, *(run.table().set_axis(METHODS, axis=1) for run in runs.values())]
        claimed, leaky, fair = ((t["PSO-NB"] - t["NB"])[ours.index].mean() for t in tables)
        leak = "with a leak" if self.protocol == "published" else "without the leak"
        return [
            f"PSO-NB's lead over NB is {claimed:+.2f} points in the published cells. Ours is "
            f"{leaky:+.2f} when the swarm sees the test fold, and {fair:+.2f} when it does not.",
            f"Table 2: {rivals.sum()} of the rivals' {rivals.size} means match to two decimals. "
            f"PSO-NB's, {leak}, are {error['PSO-NB'].mean():.2f} points off on average.",
            _NOTES[self.protocol],
            "A run has one protocol, and takes the lead under the other from the stored results.",
        ]

    def _full_suite(self) -> "Reproduction":
        return stored(self.protocol)

    def _tables(self) -> Tables:
        ours, theirs = self.table(), paper_table(self.accuracy, "paper")
        error = (ours - theirs).abs()
        columns = {
            "ours": ours.mean(),
            "published": theirs.mean(),
            "mean absolute error": error.mean(),
            "cells that match": (error <= HALF_A_DIGIT).sum(),
        }
        caption = f"Mean accuracy (%) on {len(ours)} data sets."
        return {"agreement": (caption, pd.DataFrame(columns).rename_axis("Method"), 2)}

    def _compose(self, page: "Page") -> None:
        from ._page import add_tables

        ours = self.table()
        if len(ours) < len(printed(1)):
            page.warning(*partial_warning(len(ours), len(printed(1))))
        super()._compose(page)
        if len(ours) > 1:
            caption = "Mean ranks. The paper has no such figure; the lower is drawn from its table."
            page.figure("critical_difference", caption, self.figure, png=True)
        known = (ours - stored(self.protocol).table().loc[ours.index]).abs() < 1e-6
        add_tables(page, self.beside(1), self.beside(2), known.to_numpy(), self.protocol)


def reproduce(
    protocol: str = "published",
    suite: str = "starter",
    *,
    n_repeats: int = 10,
    n_jobs: int | None = None,
    progress: bool | str = "auto",
    results_dir: str | os.PathLike[str] | None = None,
) -> Reproduction:
    """Run the paper's study: PSO-NB and its four rivals, by 10-fold cross-validation.

    Parameters
    ----------
    protocol : {"published", "corrected"}, default="published"
        What approaches the printed table, leaks included, or the same methods with every learned
        step inside the training fold.
    suite : {"starter", "full"}, default="starter"
        The data sets that come with nbcore, or all 19.
    n_repeats : int, default=10
        How often to cross-validate; fewer give the first of the stored repeats. The leaky PSO-NB
        has at most five.
    n_jobs, progress, results_dir
        As in :func:`nbcore.run_study`.

    Returns
    -------
    Reproduction
    """
    check_choice("protocol", protocol, PROTOCOLS)
    check_integer("n_repeats", n_repeats, minimum=1)
    how = {"n_jobs": n_jobs, "progress": progress, "results_dir": results_dir}
    return run(protocol, load("pso", suite), n_repeats, **how)


def run(protocol: str, datasets: list[Dataset], n_repeats: int, **how: Any) -> Reproduction:
    """Run a protocol on some of the paper's sets."""
    folds = fold_accuracies(protocol, datasets, n_repeats, **how)
    failed = folds.index[folds.isna().any(axis=1)].to_frame(index=False)
    failures = failed[["dataset", "method"]].drop_duplicates(ignore_index=True)
    failures["error"] = "a fit failed, or its worker died; the data set is left out"
    datasets = [data for data in datasets if data.name not in set(failed["dataset"])]
    if not datasets:
        raise ChildProcessError(f"{failures['method'][0]} failed, and no data set is complete")
    folds = folds[~folds.index.isin(failed["dataset"], level="dataset")]
    means = folds.mean(axis=1, skipna=False).groupby(["dataset", "method"], sort=False).mean()
    paper = published_table().loc[[short_name(data.name) for data in datasets], METHODS]
    # Ten decimals keep every real difference and drop those of summation order.
    accuracy = means.round(10).rename("accuracy").reset_index()
    accuracy = accuracy.assign(protocol=protocol, noise=0.0, paper=paper.to_numpy().ravel())
    columns = ["protocol", "dataset", "noise", "method", "accuracy", "paper"]
    folds = folds.round(4).add_prefix("fold_").reset_index()
    return Reproduction(accuracy[columns], folds, failures=failures)


def stored(protocol: str = "published") -> Reproduction:
    """Load our results on all 19 data sets, as ``nbcore reproduce pso --suite full`` wrote them.

    Parameters
    ----------
    protocol : {"published", "corrected"}, default="published"
        The protocol.

    Returns
    -------
    Reproduction
    """
    check_choice("protocol", protocol, PROTOCOLS)
    return Reproduction._stored(f"pso_{protocol}")


def _with_mean(table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table, table.mean().to_frame("mean").T]).rename_axis("dataset")


def claims() -> pd.DataFrame:
    """Judge the paper's claims by the stored results on all 19 data sets.

    Each verdict comes from the corrected protocol. "Beats" needs a higher mean and a significant
    Wilcoxon test, Holm-adjusted over the four rivals; a lead of "about 6" points needs at least 5.
    A count of first places holds in part if it is missed, yet no other method has as many.

    Returns
    -------
    DataFrame
        Columns ``claim``, ``published_evidence``, ``published_protocol``, ``corrected_protocol``
        and ``verdict``: "holds", "holds in part" or "does not hold".
    """
    paper = published_table()
    leaky, fair = (stored(p).table().set_axis(METHODS, axis=1) for p in ("published", "corrected"))
    p = holm_test(fair, test="wilcoxon", control="PSO-NB").set_index("b")["p_holm"]
    lead = fair["PSO-NB"].mean() - fair.mean()

    def means(table: pd.DataFrame, a: str, *others: str) -> str:
        rest = " and ".join(f"{table[b].mean():.2f}" for b in others)
        return f"{table[a].mean():.2f} against {rest}"

    def beats(claim: str, rivals: list[str], *more: bool) -> Claim:
        tests = " and ".join(f"{p[rival]:.2g}" for rival in rivals)
        return Claim(
            claim,
            means(paper, "PSO-NB", *rivals),
            f"{means(leaky, 'PSO-NB', *rivals)} (leaky)",
            f"{means(fair, 'PSO-NB', *rivals)} (Holm p = {tests})",
            verdict([*(lead[rival] > 0 and p[rival] < 0.05 for rival in rivals), *more]),
        )

    def first(claim: str, methods: list[str], said: int) -> Claim:
        tables = [table[methods].round(2) for table in (paper, leaky, fair)]
        firsts = tables[-1].eq(tables[-1].max(axis=1), axis=0).sum()
        evidence, with_leak, without = map(first_places, tables)
        checks = [firsts["PSO-NB"] >= said, firsts["PSO-NB"] > firsts.drop("PSO-NB").max()]
        return Claim(claim, evidence, f"{with_leak} (leaky)", without, verdict(checks))

    stars = int(cells("starred")["PSO-NB"].sum())
    ledger = [
        beats(f"PSO-NB beats {name} by about {SAID_LEAD} points", [m], lead[m] >= SAID_LEAD - 1)
        for m, name in {"NB": "plain naive Bayes", "CFS": "naive Bayes after CFS"}.items()
    ]
    ledger += [
        beats("PSO-NB beats C4.5 and k-NN", ["C4.5", "k-NN"]),
        first(f"PSO-NB ranks first on {stars} of the {len(paper)} sets", METHODS, stars),
        first(
            f"Of the three naive Bayes methods it ranks first on {SAID_FIRST_OF_BAYES}",
            BAYES,
            SAID_FIRST_OF_BAYES,
        ),
        Claim(
            "CFS makes naive Bayes slightly worse",
            means(paper, "CFS", "NB"),
            f"{means(leaky, 'CFS', 'NB')} (leaky)",
            means(fair, "CFS", "NB"),
            verdict([fair["CFS"].mean() < fair["NB"].mean()]),
        ),
    ]
    return pd.DataFrame(ledger)
