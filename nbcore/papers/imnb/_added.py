"""A user's methods beside the paper's four, on the same folds and noise."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..._support.prose import count, joined, p_value, percent
from ...stats import friedman_test, holm_test
from ._tables import NOISE

if TYPE_CHECKING:
    from ...report._page import Page

ABOUT = {
    "corrected": "by the paper's equations",
    "published": "as they give the printed tables",
}
_ADVICE = {
    "corrected": "This is the comparison to report, and the one that the verdict is from.",
    "published": "These have oddities that cost them accuracy, so a lead here alone shows little.",
}
_ONLY_THERE = (
    "This lead is not significant over the same method by the paper's equations, so it may come "
    "from the published protocol's oddities."
)


def labelled(table: pd.DataFrame, protocol: str) -> pd.DataFrame:
    """Put the protocol into the names of the paper's methods."""
    names = [f"{name} ({protocol})".replace(") (", ", ") for name in table]
    return table.set_axis(names, axis=1)


def _by_noise(columns: dict[str, pd.Series]) -> pd.DataFrame:
    return pd.DataFrame(columns).add_suffix(" noise").rename_axis(index="Method")


@dataclass(frozen=True)
class AddedMethods:
    """Accuracies by noise level: the user's columns and then the paper's four, of one protocol."""

    tables: dict[float, pd.DataFrame]
    protocol: str

    @property
    def own(self) -> list[str]:
        """The user's methods."""
        return list(self.tables[0.0].columns[:-4])

    @cached_property
    def complete(self) -> dict[float, pd.DataFrame]:
        """The tables as they are ranked: rounded, and without the data sets that have a failure."""
        ran = pd.concat(self.tables).notna()
        methods = ran.groupby(level=1).all().sum() > 1
        sets = ran.loc[:, methods].all(axis=1).groupby(level=1, sort=False).all()
        return {rate: table.loc[sets, methods].round(2) for rate, table in self.tables.items()}

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Holm's test of all pairs: the rows that set a user's method against another."""
        rows = []
        for rate, table in self.complete.items():
            if len(table) < 2:
                continue
            for a, b, p, p_holm, significant in holm_test(table).itertuples(index=False):
                ours, other = sorted([a, b], key=list(table).index)
                if ours in self.own:
                    side = ("above" if ours == a else "below") if significant else ""
                    lead = (table[ours] - table[other]).mean()
                    rows.append((rate, ours, other, lead, p, p_holm, side))
        tests = pd.DataFrame(rows, columns=["noise", "a", "b", "lead", "p", "p_holm", "side"])
        order = pd.Index(self.tables[0.0].columns).get_indexer
        return tests.iloc[np.lexsort([order(tests["b"]), order(tests["a"]), tests["noise"]])]

    def means(self) -> pd.DataFrame:
        """Return the mean accuracies, methods by noise levels."""
        sets = self.complete[0.0]
        means = {percent(r): t.loc[sets.index, sets.columns].mean() for r, t in self.tables.items()}
        return _by_noise(means)

    def verdict(self, method: str) -> str:
        """Say whom one of the user's methods ranks significantly above and below, and where."""
        tests = self.tests[(self.tests["a"] == method) & ~self.tests["b"].isin(self.own)]
        if tests.empty:
            return f"{method} has too few scores to be ranked."
        parts = []
        for side, rows in tests[tests["side"] != ""].groupby("side"):
            levels = rows.groupby("b", sort=False)["noise"].agg(tuple)
            for rates, rivals in levels.groupby(levels, sort=False):
                where = f"{joined(map(percent, rates))} noise"
                where = "every noise level" if len(rates) == len(NOISE) else where
                parts.append(f"{side} {joined(rivals.index)} at {where}")
        start = f"On {count(len(self.complete[0.0]), 'data set')}, {method}"
        if not parts:
            return f"{start} differs significantly from none of the paper's four methods."
        return (
            f"{start} ranks significantly {'; '.join(parts)}. No other difference is significant."
        )

    def show(self, page: "Page", fair: "AddedMethods") -> None:
        """Add the means, ranks, tests and diagrams. `fair` has the corrected protocol."""
        from ... import plots
        from ...plots._text import PAGE
        from ...report._page import annotated, unmarked

        stem, sets = f"added_{self.protocol}", count(len(self.complete[0.0]), "data set")
        page.section(f"Your methods, {self.protocol} protocol")
        page.text(
            f"The columns marked ({self.protocol}) are the paper's methods {ABOUT[self.protocol]}. "
            f"The others are yours, as you gave them, on the same folds and noisy data; those "
            "that need numbers got one-hot categories and medians for missing values. "
            + _ADVICE[self.protocol]
        )
        if self.tests.empty:
            page.text("Too few scores are left for ranks and tests.")
            return
        means = plots.mark_best(self.means(), axis=0)
        page.table(f"{stem}_means", f"Mean accuracy (%) on {sets}.", means)
        ranks = {percent(rate): friedman_test(t).ranks for rate, t in self.complete.items()}
        table = _by_noise(ranks)
        marked = plots.mark_best(table, axis=0, greater_is_better=False)
        page.table(f"{stem}_ranks", f"Friedman ranks on {sets}; 1 is best.", marked)

        tests = self.tests
        columns = {
            "Noise": tests["noise"].map(percent),
            "Method": tests["a"],
            "Against": tests["b"],
            "Lead": tests["lead"].map("{:+z.2f}".format),
            "p": tests["p"].map(p_value),
            "Holm's p": tests["p_holm"].map(p_value),
            "Ranks": tests["side"].replace("", "n.s."),
        }
        table = pd.DataFrame(columns).set_index(["Noise", "Method", "Against"])
        notes = np.full(table.shape, "", dtype=object)
        if len(tests) == len(fair.tests):  # their rows are in the same order
            only_here = (tests["side"] == "above") & (fair.tests["side"] != "above").to_numpy()
            notes[only_here, -1] = _ONLY_THERE
        caption = (
            f"Tests on ranks over {sets}, with Holm's correction for all pairs at each level. "
            "The lead is in points of accuracy; n.s. is not significant at the 0.05 level."
        )
        page.table(f"{stem}_tests", caption, annotated(unmarked(table, 2), notes))
        for rate, table in self.complete.items():
            at, level = f"at {percent(rate)} noise", f"{100 * rate:.0f}"
            draw = partial(plots.plot_critical_difference, table, width=PAGE)
            page.figure(f"{stem}_diagram_{level}", f"Mean ranks {at}, on {sets}.", draw)
            cells = plots.mark_best(self.tables[rate].rename_axis(index="Data set"))
            page.table(f"{stem}_accuracy_{level}", f"Accuracy (%) {at}.", cells, fold=True)
