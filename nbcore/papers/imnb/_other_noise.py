"""The paper's study under another kind of noise, for which the paper prints nothing."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from ... import plots
from ..._support.prose import count, percent
from ...stats import friedman_test
from .._reproduction import PaperReproduction, Tables, pivot, rank_diagram
from ._added import ABOUT, AddedMethods, labelled
from ._protocols import methods, paper_columns
from ._tables import NOISE, PAPER_M, check_noise, printed

if TYPE_CHECKING:
    from ...report._page import Page


@dataclass(frozen=True, eq=False, repr=False)
class OtherNoise(PaperReproduction):
    """The accuracies of the paper's methods, and of yours, under a noise model of your choice.

    Attributes
    ----------
    accuracy : DataFrame
        Columns ``protocol``, ``dataset``, ``noise``, ``method`` and ``accuracy`` (percent).
    description : str
        What the noise model does.
    """

    description: str

    def table(self, noise: float = 0.0) -> pd.DataFrame:
        """Return your classifiers and the paper's four; mNB has the paper's m for that level.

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
        table = pivot(self.accuracy[self.accuracy["noise"] == noise], "accuracy")
        papers = table[paper_columns(self.protocol, noise)]
        papers = papers.rename(columns={f"mNB (m={PAPER_M[noise]})": "mNB"})
        own = table.drop(columns=list(methods(self.protocol)))
        return own.join(labelled(papers, self.protocol))

    @cached_property
    def _all(self) -> AddedMethods:
        return AddedMethods({rate: self.table(rate) for rate in NOISE}, self.protocol)

    def _title(self) -> str:
        sets = count(self.accuracy["dataset"].nunique(), "data set")
        return f"The ImNB paper's study under other noise, on {sets}"

    def _verdict(self) -> list[str]:
        n, total = len(self._sets), len(printed(1))
        sample = (
            f"This run has {n} of the paper's {total} data sets, so its tests miss differences "
            "that all would show. No such run is stored; --suite full makes one."
        )
        return [
            *map(self._all.verdict, self._all.own),
            "This is not the paper's noise, so no published figure stands beside these.",
            *[sample] * (n < total),
            self.description,
            f"The four methods are run {ABOUT[self.protocol]}, and mNB has the paper's m.",
        ]

    def _tables(self) -> Tables:
        complete = self._all.complete.items()
        ranks = pd.DataFrame({f"{percent(r)} noise": friedman_test(t).ranks for r, t in complete})
        return {
            "means": ("Mean accuracy (%)", self._all.means(), 2),
            "ranks": ("Friedman ranks; 1 is best", ranks.rename_axis(index="Method"), 2),
        }

    def _data(self) -> dict[str, pd.DataFrame]:
        return {"accuracy": self.accuracy}

    def _compose(self, page: "Page") -> None:
        self._record_classifiers(page)
        if self._all.own:
            self._all.show(page, self._all)
            return
        super()._compose(page)
        for rate, table in self._all.complete.items():
            at, level = f"at {percent(rate)} noise", f"{100 * rate:.0f}"
            page.figure(f"diagram_{level}", *rank_diagram(f"Mean ranks {at}.", table))
            cells = plots.mark_best(table.rename_axis(index="Data set"))
            page.table(f"accuracy_{level}", f"Accuracy (%) {at}.", cells, fold=True)
