"""Run the paper's study, set the result beside the published tables, and judge the claims."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..._checks import check_choice
from ..._support.estimators import users_own
from ..._support.prose import joined
from ...report._compare import beside, built_in
from ...report._protocol import shown
from ...robust._noise_models import as_noise_model, describe_noise
from .._reproduction import Claim, PaperReproduction, Tables, partial_warning, verdict
from ._added import ABOUT, AddedMethods, labelled
from ._other_noise import OtherNoise
from ._protocols import PROTOCOLS, paper_columns, paper_noise
from ._protocols import methods as paper_methods
from ._study import OBSERVED, run_protocol
from ._tables import (
    CAPTIONS,
    DECIMALS,
    DUPLICATES,
    M_VALUES,
    METHODS,
    NOISE,
    PAPER_M,
    check_noise,
    check_table_number,
    mean_ranks,
    printed,
    published_table,
    reasons,
    stored_accuracy,
    stored_datasets,
    summary_table,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...report._page import Page


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(PaperReproduction):
    """Our accuracies under one protocol, and the paper's tables made from them.

    Get one from :func:`reproduce` or :func:`stored`. In Tables 3 to 13, mNB has the m that the
    paper chose for each noise level.

    Attributes
    ----------
    accuracy : DataFrame
        Columns ``protocol``, ``dataset``, ``noise``, ``method``, ``accuracy`` (percent) and
        ``paper``: the published figure, where there is one.
    datasets : DataFrame
        Table 1, counted from the files.
    """

    datasets: pd.DataFrame

    def all_methods(self, noise: float = 0.0) -> pd.DataFrame:
        """Return the accuracy of every method that was run.

        Parameters
        ----------
        noise : {0.0, 0.1, 0.2, 0.3}, default=0.0
            The noise level.

        Returns
        -------
        DataFrame
            Data sets by methods, in percent.
        """
        check_noise(noise)
        return self._by_noise[noise].copy()

    def table(self, noise: float = 0.0) -> pd.DataFrame:
        """Return our version of one of Tables 10 to 13.

        Parameters
        ----------
        noise : {0.0, 0.1, 0.2, 0.3}, default=0.0
            The noise level.

        Returns
        -------
        DataFrame
            Data sets by the paper's four methods, in percent.
        """
        table = self.all_methods(noise)[paper_columns(self.protocol, noise)]
        return table.rename(columns={f"mNB (m={PAPER_M[noise]})": "mNB"})

    def sweep(self, noise: float = 0.0) -> pd.DataFrame:
        """Return the accuracy of mNB for each m.

        Parameters
        ----------
        noise : {0.0, 0.1, 0.2, 0.3}, default=0.0
            The noise level.

        Returns
        -------
        DataFrame
            Data sets by m, in percent.
        """
        table = self.all_methods(noise)[[f"mNB (m={m})" for m in M_VALUES]]
        return table.set_axis(pd.Index(list(M_VALUES), name="m"), axis=1)

    def ours(self, number: int) -> pd.DataFrame:
        """Return our version of one of the paper's tables.

        Parameters
        ----------
        number : int
            From 1 to 13.

        Returns
        -------
        DataFrame
            Shaped like :func:`printed`.
        """
        check_table_number(number)
        if number == 1:
            return self.datasets.copy()
        if number == 2:
            return self._sweep_ranks.copy()
        return summary_table(number, self.table) if number < 10 else self.table(NOISE[number - 10])

    def beside(self, number: int) -> pd.DataFrame:
        """Return one of the paper's tables, ours on the left and the published on the right.

        Parameters
        ----------
        number : int
            From 1 to 13.

        Returns
        -------
        DataFrame
            On part of the suite, the published side of Tables 3 to 9 is recomputed from the
            published cells of the same data sets.
        """
        ours, theirs, label = self.ours(number), printed(number), "published"
        if not self._whole:
            if number == 2:
                label = "published, all 75 sets"
            elif 3 <= number <= 9:
                theirs, label = summary_table(number, self._published), "published cells, same sets"
        sides = {f"ours, {self.protocol} protocol": ours, label: theirs.loc[ours.index]}
        return pd.concat(sides, axis=1).round(DECIMALS[number])

    def misses(self) -> pd.DataFrame:
        """List the cells of Tables 10 to 13 that differ from the printed two decimals.

        Returns
        -------
        DataFrame
            Indexed by data set, noise and method, the largest ``difference`` first.
        """
        return self._misses()

    def with_added(self, noise: float = 0.0, protocol: str = "corrected") -> pd.DataFrame:
        """Return your classifiers beside the paper's four methods, all on its folds and noise.

        This is the table to rank and test. Joining fresh results to :func:`published_table` is not
        safe, since the printed figures have a protocol of their own.

        Parameters
        ----------
        noise : {0.0, 0.1, 0.2, 0.3}, default=0.0
            The noise level.
        protocol : {"corrected", "published"}, default="corrected"
            That of the paper's methods, which their names show. The columns of a protocol that was
            not run come from the stored results.

        Returns
        -------
        DataFrame
            Data sets by methods, in percent.
        """
        check_choice("protocol", protocol, PROTOCOLS)
        run = self if protocol == self.protocol else self._other_protocol
        own = self.all_methods(noise)[self._own]
        return pd.concat([own, labelled(run.table(noise), protocol)], axis=1)

    def agrees_with(self, other: "Reproduction") -> bool:
        """Tell whether another run has every accuracy of this one.

        Parameters
        ----------
        other : Reproduction
            A run on the same data sets or more, such as the stored one.

        Returns
        -------
        bool
        """
        keys = ["protocol", "dataset", "noise", "method"]
        ours, theirs = (run.accuracy.set_index(keys)["accuracy"] for run in (self, other))
        return bool(((ours - theirs.reindex(ours.index)).abs() < 1e-9).all())

    def figure(self, number: int) -> "Figure":
        """Draw one of the paper's critical-difference diagrams, ours above the published cells'.

        Parameters
        ----------
        number : int
            From 1 to 4, for 0 to 30% noise.

        Returns
        -------
        Figure
        """
        if number not in range(1, 5):
            raise ValueError(f"the paper has Figures 1 to 4; got {number!r}")
        noise = NOISE[number - 1]
        return self._diagrams(self.table(noise), self._published(noise), f", {noise:.0%} noise")

    def _title(self) -> str:
        sets = f"{len(self.datasets)} of {len(printed(1))} data sets"
        return f"ImNB paper, {self.protocol} protocol, {sets}"

    def _verdict(self) -> list[str]:
        cells, misses, ranks = self.accuracy["paper"].count(), self.misses(), self.ours(2)
        lines = [f"Tables 10 to 13: {cells - len(misses)} of {cells} cells match to two decimals."]
        if self._whole:
            lines += [_discretisation()]
        if self.protocol == "corrected":
            lines += ["This protocol follows the paper's equations; it is not meant to match."]
        elif len(misses):
            size = misses["difference"].abs()
            lines += [
                f"Misses below 0.1 points: {(size < 0.1).sum()}. Larger: {(size >= 0.1).sum()}, of "
                f"up to {size.max():.2f}. A run marks and explains its own, and lists them in "
                "misses.csv."
            ]
        gaps = (self.accuracy["accuracy"] - self.accuracy["paper"]).abs()
        if halves := int((gaps - 0.005).abs().lt(1e-9).sum()):
            lines += [
                f"Exact halves among the matches: {halves}. The paper rounds these both ways, so "
                "81.925 counts as matching both 81.92 and 81.93."
            ]
        best = f"Table 2: the best m is {joined(ranks.idxmin())}"
        theirs = joined(PAPER_M.values())
        if self._whole:
            worst = (ranks - printed(2)).abs().max(axis=None)
            lines += [f"{best} (published: {theirs}), and the ranks are within {worst:.2f}."]
        else:
            lines += [f"{best} on these sets. The paper's {theirs} are for all 75."]
        if self.protocol == "published":
            lines += ["(Gaussian): MixedNB with alpha 0 and 1 on the raw data, not Eq. 13 to 17."]
        return [*(self._added["corrected"].verdict(name) for name in self._own), *lines]

    def _full_suite(self) -> "Reproduction":
        return stored(self.protocol)

    def _tables(self) -> Tables:
        tables = {"table_03": (f"Table 3: {CAPTIONS[3]}", self.beside(3).T, 2)}
        for protocol, added in self._added.items():
            caption = f"Mean accuracy (%) beside the paper's methods, {ABOUT[protocol]}"
            tables[f"added_{protocol}_means"] = caption, added.means(), 2
        return tables

    def _data(self) -> dict[str, pd.DataFrame]:
        misses = self.misses().round(6).assign(reason=self._reasons)
        return {
            "accuracy": self.accuracy,
            "datasets": self.datasets.reset_index(),
            "misses": misses.reset_index(),
        }

    def _compose(self, page: "Page") -> None:
        from ._page import add_paper

        if not self._whole:
            page.warning(*partial_warning(len(self.datasets), len(printed(1))))
        self._record_classifiers(page)
        for added in self._added.values():
            added.show(page, self._added["corrected"])
        tables = {number: self.beside(number) for number in CAPTIONS}
        add_paper(page, tables, self.figure, self._reasons, self.protocol)

    @property
    def _whole(self) -> bool:
        return len(self.datasets) == len(printed(1))

    @cached_property
    def _own(self) -> list[str]:
        """The user's methods."""
        papers = {*paper_methods(self.protocol), OBSERVED}
        return [name for name in self.accuracy["method"].unique() if name not in papers]

    @cached_property
    def _added(self) -> dict[str, AddedMethods]:
        protocols = ["corrected", self.protocol] if self._own else []
        return {p: AddedMethods({r: self.with_added(r, p) for r in NOISE}, p) for p in protocols}

    @cached_property
    def _other_protocol(self) -> "Reproduction":
        (other,) = set(PROTOCOLS) - {self.protocol}
        return Reproduction(stored_accuracy(other), self.datasets)

    @cached_property
    def _reasons(self) -> pd.Series:
        return reasons(self.misses(), self.protocol)

    @cached_property
    def _by_noise(self) -> dict[float, pd.DataFrame]:
        tables = {}
        for noise, rows in self.accuracy.groupby("noise"):
            table = rows.pivot(index="dataset", columns="method", values="accuracy")
            tables[noise] = table.loc[self.datasets.index, rows["method"].unique()]
        return tables

    @cached_property
    def _sweep_ranks(self) -> pd.DataFrame:
        return mean_ranks(self.sweep).T.rename_axis("m")

    def _published(self, noise: float) -> pd.DataFrame:
        return published_table(noise).loc[self.datasets.index]


def _discretisation() -> str:
    """Say how much of ImNB's lead its baseline makes up when it gets the same bins."""
    corrected, shares = stored("corrected"), []
    for noise in (NOISE[0], NOISE[-1]):
        _, baseline, _, imnb = published_table(noise).mean()
        binned = corrected.all_methods(noise)["MDL + MixedNB"].mean()
        shares.append(f"{binned - baseline:.2f} of {imnb - baseline:.2f} points")
    return (
        "Most of ImNB's printed lead over Laplace NB is discretisation, which the paper's "
        f"baselines did not get. Given the same bins, that baseline makes up {shares[0]} on clean "
        f"labels, and {shares[1]} at {NOISE[-1]:.0%} noise."
    )


def reproduce(
    protocol: str = "published",
    suite: str = "starter",
    *,
    n_jobs: int | None = None,
    progress: bool | str = "auto",
    classifiers: Any = None,
    methods: Iterable[str] = (),
    results_dir: str | os.PathLike[str] | None = None,
    noise_model: Any = None,
) -> Reproduction | OtherNoise:
    """Run the paper's study: 10 x 10 folds, four noise levels, every method and every m.

    Parameters
    ----------
    protocol : {"published", "corrected"}, default="published"
        What reproduces the printed tables, or what the paper's equations say.
    suite : {"starter", "full"}, default="starter"
        The data sets that come with nbcore, or all 75.
    n_jobs, progress, results_dir
        As in :func:`nbcore.run_study`.
    classifiers : classifier, or a list or dict of them, optional
        Your own, as :func:`nbcore.compare` takes them. They meet the paper's folds and noise, and
        :meth:`Reproduction.with_added` sets them beside its methods.
    methods : list of str, optional
        More of nbcore's methods to add likewise, by their names in :func:`nbcore.compare`.
    noise_model : str or callable, optional
        Another noise than the paper's, as :func:`nbcore.run_study` takes it, such as "attribute".

    Returns
    -------
    Reproduction or OtherNoise
        The latter, which has no published side, if there is a ``noise_model``.
    """
    check_choice("protocol", protocol, PROTOCOLS)
    own = _apart_from_the_papers(beside(users_own(classifiers), built_in(methods))[0])
    model = paper_noise if noise_model is None else as_noise_model(noise_model)
    accuracy, datasets, failures = run_protocol(
        protocol, suite, own, model, n_jobs=n_jobs, progress=progress, results_dir=results_dir
    )
    accuracy.insert(0, "protocol", protocol)
    about: dict[str, Any] = {"failures": failures}
    about["classifiers"] = {name: shown(classifier) for name, classifier in own.items()}
    if model is not paper_noise:
        return OtherNoise(accuracy, describe_noise(model), **about)
    tables = {r: published_table(r).set_axis(paper_columns(protocol, r), axis=1) for r in NOISE}
    paper = pd.concat(tables).stack().rename("paper")
    return Reproduction(accuracy.join(paper, on=["noise", "dataset", "method"]), datasets, **about)


def _apart_from_the_papers(own: dict[str, Any]) -> dict[str, Any]:
    """Rename a user's classifier that would be taken for one of the paper's."""
    taken = {
        *METHODS,
        OBSERVED,
        *(name for protocol in PROTOCOLS for name in paper_methods(protocol)),
    }
    named = {}
    for name, model in own.items():
        new = name
        while new in taken or new.endswith(("corrected)", "published)")):
            new += " (yours)"
        if new != name:
            warnings.warn(f"the paper has a method {name}, so yours is called {new}", stacklevel=3)
        named[new] = model
        taken.add(new)
    return named


def stored(protocol: str = "published") -> Reproduction:
    """Load our results on all 75 data sets, as ``nbcore reproduce imnb --suite full`` wrote them.

    Parameters
    ----------
    protocol : {"published", "corrected"}, default="published"
        The protocol.

    Returns
    -------
    Reproduction
    """
    check_choice("protocol", protocol, PROTOCOLS)
    return Reproduction(stored_accuracy(protocol), stored_datasets(protocol))


Finding = tuple[str, list[bool]]  # what the figures show, and the checks that the claim must pass


class _Evidence:
    """One source of accuracies, under the paper's names for the methods."""

    def __init__(self, source: Reproduction | None, left_out: list[str]) -> None:
        self.source, self.left_out = source, left_out

    def table(self, noise: float) -> pd.DataFrame:
        table = self.source.table(noise) if self.source else published_table(noise)
        return table.set_axis(METHODS, axis=1).drop(self.left_out, errors="ignore")

    def with_textbook_baseline(self, noise: float) -> pd.DataFrame:
        """Return the table with ``MixedNB`` as "Laplace NB", on bins if the protocol has them."""
        table = self.table(noise)
        if self.source and self.source.protocol == "corrected":
            table["Laplace NB"] = self.source.all_methods(noise)["MDL + MixedNB"]
        return table

    def best_m(self) -> Finding:
        if source := self.source:
            ranks = mean_ranks(
                lambda rate: source.sweep(rate).drop(self.left_out, errors="ignore")
            ).T
        else:
            ranks = printed(2)
        best = ranks.idxmin()
        rises = best.is_monotonic_increasing and best.iloc[-1] > best.iloc[0]
        return f"best m {_listed(best, 'd')}", [rises]

    def leads(self, methods: list[str], rivals: list[str]) -> Finding:
        means = summary_table(3, self.table)
        lead = means[methods].min(axis=1) - means[rivals].max(axis=1)
        return f"lead {_listed(lead, '+.2f')} points", list(lead > 0)

    def significant(
        self, rivals: list[str], levels: tuple[float, ...] = NOISE, *, textbook: bool = False
    ) -> Finding:
        table, pairs = self.with_textbook_baseline if textbook else self.table, _pairs(rivals)
        wins = [
            rate
            for i, rate in enumerate(NOISE)
            if (summary_table(5 + i, table).loc[pairs, "better"] == "ImNB").all()
        ]
        text = f"at {_listed(wins, '.0%')} noise" if wins else "at no noise level"
        return f"significant {text}", [rate in wins for rate in levels]

    def most_robust(self) -> Finding:
        lowest = summary_table(9, self.table).idxmin(axis=1)
        return f"lowest ELA: {_listed(lowest, 's')}", list(lowest == "ImNB")

    def findings(self) -> dict[str, Finding]:
        baselines = METHODS[:2]
        return {
            "The best m grows with the noise": self.best_m(),
            "mNB and ImNB beat both baselines in mean accuracy": self.leads(METHODS[2:], baselines),
            "ImNB is always significantly better than both baselines": self.significant(baselines),
            "The same, against textbook Laplace smoothing": self.significant(
                ["Laplace NB"], textbook=True
            ),
            "ImNB is always more accurate than tuned mNB": self.leads(["ImNB"], ["mNB"]),
            "ImNB is significantly better than mNB at 10% and 20% noise": self.significant(
                ["mNB"], (0.1, 0.2)
            ),
            "ImNB is the most robust, by ELA": self.most_robust(),
        }


def claims(
    published: Reproduction | None = None,
    corrected: Reproduction | None = None,
    *,
    distinct: bool = False,
) -> pd.DataFrame:
    """Judge the conclusions of the paper's Sections 4.2 and 5.

    Parameters
    ----------
    published, corrected : Reproduction, optional
        Our results under each protocol; by default the stored ones.
    distinct : bool, default=False
        Leave out the three data sets that the suite holds twice. Table 2 cannot be recomputed
        from published cells, so the published best m stays that of all 75.

    Returns
    -------
    DataFrame
        Each ``claim`` with its ``published_evidence``, our figures under the
        ``published_protocol`` and the ``corrected_protocol``, and a ``verdict`` that follows from
        the last. Lists run from the lowest noise level to the highest.
    """
    sources = None, published or stored("published"), corrected or stored("corrected")
    paper, theirs, ours = (_Evidence(s, DUPLICATES if distinct else []).findings() for s in sources)
    rows = [Claim(c, paper[c][0], theirs[c][0], ours[c][0], verdict(ours[c][1])) for c in paper]
    return pd.DataFrame(rows)


def _pairs(rivals: list[str]) -> list[str]:
    return [f"{rival} vs. ImNB" for rival in rivals]


def _listed(values: Iterable[object], spec: str) -> str:
    return ", ".join(format(value, spec) for value in values)
