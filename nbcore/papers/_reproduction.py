"""How a study's scores are stored, laid out as tables, judged, and shown as text or as a page."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import pandas as pd

from .. import plots  # it loads matplotlib only when a figure is drawn
from .._support.paths import DATA
from .._support.prose import count, failure_notes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..report._page import Page

HALF_A_DIGIT = 0.005 + 1e-9  # the papers round exact halves both ways

Tables = dict[str, tuple[str, pd.DataFrame, int]]  # by file stem: caption, table and decimals
Figures = dict[str, tuple[str, Callable[[], Any]]]  # by file stem: caption, and what draws it


@dataclass(frozen=True, eq=False, repr=False)
class BaseReproduction(ABC):
    """A study's results. A subclass holds the scores as fields, and says what to show of them.

    Each field is written to a CSV file of its name, from which the stored results are read.

    Attributes
    ----------
    failures : DataFrame
        Columns ``dataset``, ``method`` and ``error``, as in :class:`nbcore.StudyResults`.
    """

    failures: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["dataset", "method", "error"]), kw_only=True
    )

    _paper: ClassVar[str] = (
        "Castellano, Moral-García, Mantas and Abellán (2020). On the use of "
        "m-probability-estimation and imprecise probabilities in the naïve Bayes classifier. "
        "International Journal of Uncertainty, Fuzziness and Knowledge-Based Systems 28(4). "
        "doi:10.1142/S0218488520500282"
    )
    _folder: ClassVar[str] = ""  # of the stored results

    def summary(self) -> str:
        """Return the verdict and the main tables as text.

        Returns
        -------
        str
        """
        lines = [self._title()]
        for about, verdict in self._verdicts.items():
            lines += ["", about, *verdict] if about else verdict
        lines += map(": ".join, failure_notes(self.failures))
        for caption, table, decimals in self._tables().values():
            number = f"{{:.{decimals}f}}".format  # pandas takes no "%.2f" in an object column
            lines += ["", caption, table.to_string(na_rep="", float_format=number)]
        return "\n".join(lines)

    def write(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write ``index.html``, the scores, and in ``exports`` the tables and figures.

        Parameters
        ----------
        folder : path
            Where to write; it is made if need be. A file of your own that is in the way is kept
            under a backup name.

        Returns
        -------
        list of Path
        """
        from ..report._page import Page  # and with it matplotlib, which a study does not need

        page = Page(self._title(), kind=type(self).__module__.removesuffix("._reproduction"))
        for about, verdict in self._verdicts.items():
            if verdict:
                page.verdict(*verdict, about=about)
        page.text(f"The paper: {self._paper}")
        for lead, error in failure_notes(self.failures):
            page.warning(f": {error}", lead)
        for stem, frame in self._data().items():
            page.data(stem, frame)
        self._compose(page)
        return page.write(folder)

    def __repr__(self) -> str:
        return f"<{self._title()}>"

    @abstractmethod
    def _title(self) -> str:
        """Name the study in one line."""

    @abstractmethod
    def _tables(self) -> Tables:
        """Return the tables of the summary."""

    @classmethod
    def _stored(cls, folder: str = "") -> Self:
        """Read the results that come with nbcore."""
        folder = folder or cls._folder
        files = (DATA / "results" / folder / f"{f.name}.csv" for f in fields(cls) if not f.kw_only)
        return cls(*map(pd.read_csv, files))  # type: ignore[arg-type]

    def _data(self) -> dict[str, pd.DataFrame]:
        """Return the tidy frames that are written whole, by file stem."""
        return {f.name: getattr(self, f.name) for f in fields(self) if not f.kw_only}

    def _verdict(self) -> list[str]:
        """Say what was found, the main point first."""
        return []

    def _sample_verdict(self) -> list[str]:
        """Say what was found on part of the suite, where no claim can be judged."""
        return self._verdict()

    def _full_suite(self) -> Self | None:
        """Return the stored run of this study, if there is one."""
        return self._stored() if self._folder else None

    @property
    def _sets(self) -> set[str]:
        return set(next(iter(self._data().values()))["dataset"])

    @cached_property
    def _sampled(self) -> Self | None:
        """The stored run, if this one has only some of its data sets."""
        full = self._full_suite()
        return None if full is None or full._sets <= self._sets else full

    @cached_property
    def _verdicts(self) -> dict[str, list[str]]:
        """The verdicts, by what they are about. A sample's comes after that of the full suite."""
        if (full := self._sampled) is None:
            return {"": self._verdict()}
        stored, n, total = full._verdict(), len(self._sets), len(full._sets)
        limit = (
            f"This sample shows how the methods behave on {count(n, 'data set')}. Its means may "
            "fall on either side of the full suite's, and its tests miss differences that the "
            f"full suite shows, so it cannot overturn the verdict above. For all the "
            "data sets, run with --suite full."
        )
        own = [line for line in self._sample_verdict() if line not in stored]
        return {
            f"On all {total} data sets, by the results stored with nbcore:": stored,
            f"In this run, on {n} of the {total}:": [*own, limit],
        }

    def _figures(self) -> Figures:
        return {}

    def _compose(self, page: "Page") -> None:
        """Fill the page below the verdict."""
        for stem, (caption, table, decimals) in self._tables().items():
            page.table(stem, caption, table, decimals=decimals)
        for stem, (caption, draw) in self._figures().items():
            page.figure(stem, caption, draw, png=True)


@dataclass(frozen=True, eq=False, repr=False)
class PaperReproduction(BaseReproduction):
    """Our accuracies under one protocol, beside those that a paper prints.

    Attributes
    ----------
    classifiers : dict
        What each added method was, with its parameters, by name.
    """

    accuracy: pd.DataFrame
    classifiers: dict[str, str] = field(default_factory=dict, kw_only=True)

    @property
    def protocol(self) -> str:
        """The protocol, "published" or "corrected"."""
        return str(self.accuracy["protocol"].iloc[0])

    def _record_classifiers(self, page: "Page") -> None:
        if self.classifiers:
            page.text("The added methods were:")
            page.items(f"{name}: {model}" for name, model in self.classifiers.items())
            rows = pd.DataFrame(self.classifiers.items(), columns=["method", "classifier"])
            page.data("classifiers", rows, "says what each added method was.")

    def _misses(self) -> pd.DataFrame:
        cells = self.accuracy.set_index(["dataset", "noise", "method"])[["accuracy", "paper"]]
        cells = cells.assign(difference=cells["accuracy"] - cells["paper"])
        cells = cells[cells["difference"].abs() > HALF_A_DIGIT]
        return cells.sort_values("difference", key=abs, ascending=False, kind="stable")

    def _diagrams(self, ours: pd.DataFrame, printed: pd.DataFrame, where: str = "") -> "Figure":
        """Draw our critical-difference diagram above that of the printed accuracies."""
        from ..plots._critical_difference import stacked_diagrams
        from ..plots._text import PAGE

        panels = {f"Ours, {self.protocol} protocol": ours, "From the published cells": printed}
        sets = f"{len(ours)} data sets{where}"
        return stacked_diagrams({f"{k}: {sets}": t.round(2) for k, t in panels.items()}, PAGE)


def select(rows: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """Keep the rows with these values, and refuse a value that the study did not run."""
    for column, value in wanted.items():
        if value not in (present := rows[column].unique().tolist()):
            raise ValueError(f"{column} must be one of {present}; got {value!r}")
        rows = rows[rows[column] == value]
    return rows


def pivot(rows: pd.DataFrame, values: str) -> pd.DataFrame:
    """Lay out one column of tidy rows as data sets by methods, both in the rows' order."""
    table = rows.pivot(index="dataset", columns="method", values=values)
    return table.loc[rows["dataset"].unique(), rows["method"].unique()]


def rank_diagram(caption: str, table: pd.DataFrame) -> tuple[str, Callable[[], Any]]:
    """Return an entry of `Figures`: critical differences, on the data sets that have all scores."""
    from ..plots._text import PAGE

    return caption, partial(plots.plot_critical_difference, table.dropna(), width=PAGE)


def partial_warning(n: int, total: int) -> tuple[str, str]:
    """Return the warning, and its first words, for a run on part of a paper's data sets."""
    return (
        f"Its means, ranks and tests cannot be held against those that the paper prints for all "
        f"{total}. The published side of each is recomputed from the printed cells of the same "
        f"{n} sets, unless its heading says otherwise. Run --suite full for the paper's own.",
        f"This run has {n} of the paper's {total} data sets.",
    )


class Claim(NamedTuple):
    """One claim of a paper; a list of them makes a DataFrame."""

    claim: str
    published_evidence: str
    published_protocol: str
    corrected_protocol: str
    verdict: str


def verdict(checks: Iterable[object]) -> str:
    """Judge a claim by how many of its parts are true under the corrected protocol."""
    passed = [bool(check) for check in checks]
    return "holds" if all(passed) else "holds in part" if any(passed) else "does not hold"
