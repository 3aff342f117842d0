"""What ``compare`` returns: the scores, and the tables and tests drawn from them."""

import os
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from sklearn.dummy import DummyClassifier

from .._checks import check_choice
from .._support.output import check_folder
from .._support.prose import count, percent
from ..datasets._prepare import Prepared
from ..study import StudyResults, run_study
from ._analysis import MOST_SETS, Analysis, advice
from ._protocol import Protocol

if TYPE_CHECKING:
    from ..plots import MarkedTable


def check_out(folder: str | os.PathLike[str], inputs: list[Path]) -> None:
    """Refuse, before the work, a folder that cannot take the report."""
    check_folder(folder, ["scores.csv"], inputs=inputs)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The outcome of :func:`compare`.

    Where a method takes `measure`, that is one of ``results.measures``, by default the first.

    Attributes
    ----------
    datasets : list of Dataset
        The data as the methods met them.
    results : StudyResults
        Every fold's score and tuned parameters, the first repeat's predictions, and any failures.
    """

    datasets: list[Prepared]
    results: StudyResults
    _protocol: Protocol

    def advice(self) -> list[str]:
        """Say which method to use on this data and how sure that is, the answer first."""
        return advice(list(self._analyses.values()))

    def means(self, dataset: str | None = None, measure: str | None = None) -> pd.DataFrame:
        """Return the mean score of each method (columns) at each noise rate (rows).

        Parameters
        ----------
        dataset : str, optional
            One data set's name. By default the mean over all, which is NaN for a method that
            failed on any.
        measure : str, optional
        """
        return self._by(measure).means(dataset)

    def ela(self, dataset: str | None = None, measure: str | None = None) -> pd.DataFrame | None:
        """Return the Equalized Loss of Accuracy of :meth:`means` at each rate above 0.

        Lower is better. It is None unless the score runs from 0 to 1 and the study has rate 0 and
        another.
        """
        return self._by(measure).ela(dataset)

    def tests(self, measure: str | None = None) -> pd.DataFrame:
        """Test the differences at each noise rate, with Holm's correction.

        With five data sets or more, this is the test of all pairs on ranks, and ``difference`` is
        that of the mean scores. With fewer it is the corrected resampled t-test of all pairs on
        each data set, of which these are one method's rows. A method is left out where it failed.

        Returns
        -------
        DataFrame
            Columns ``dataset`` (None for a test across all), ``noise``, ``a``, ``b``,
            ``difference`` (a − b), ``margin``, ``p``, ``p_holm`` and ``significant``. A t-test is
            significant exactly when its difference is larger than its margin.
        """
        return self._by(measure).tests.copy()

    def table(
        self, noise: float | None = None, against: str | None = None, measure: str | None = None
    ) -> "MarkedTable":
        """Return each data set's mean ± SD, with significant wins and losses against one method.

        Parameters
        ----------
        noise : float, optional
            One of the rates; by default the lowest.
        against : str, optional
            By default the method that the report tests against the others.
        measure : str, optional

        Returns
        -------
        MarkedTable
            Data sets by methods, then the means and each method's wins, ties and losses.
        """
        from ._wins import wins_table

        analysis, controls = self._by(measure), self._protocol.controls
        rate = min(analysis.tables) if noise is None else noise
        if rate not in analysis.tables:
            raise ValueError(f"there is no noise rate {noise!r}; there are {[*analysis.tables]}")
        against = against or analysis.control(None) or controls[0]
        check_choice("against", against, list(self._protocol.methods))
        return wins_table(analysis, rate, against)

    def paragraph(self) -> str:
        """Describe the protocol, seeds and versions, for the methods section of a paper."""
        tested = any(len(analysis.tests) for analysis in self._analyses.values())
        return self._protocol.paragraph(self.datasets, tested)

    def findings(self, measure: str | None = None) -> list[str]:
        """Say in a sentence for each noise rate which method leads, and what the tests support."""
        return self._by(measure).findings()

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Write ``report.html``, ``scores.csv``, and in ``exports`` the tables and figures.

        A file of your own that is in the way is kept under a backup name.

        Returns
        -------
        Path
            That of ``report.html``, which needs none of the other files.
        """
        from ._sections import report  # and with it matplotlib, which a study does not need

        page = report(self.datasets, list(self._analyses.values()), self._protocol)
        inputs = [path for data in self.datasets for path in data.inputs]
        return page.write(folder, inputs=inputs)[-1]

    def __repr__(self) -> str:
        parts = []
        for analysis in self._analyses.values():
            table = analysis.means().rename(index=percent).T.rename_axis(index=None)
            title = f"Mean {analysis.measure.name} on {count(len(self.datasets), 'data set')}"
            text = table.to_string(float_format="{:.4f}".format, na_rep="failed")
            parts.append(f"{title}\n{text}")
        return "\n\n".join(parts)

    @cached_property
    def _analyses(self) -> dict[str, Analysis]:
        protocol, guesses = self._protocol, None
        if len(self.datasets) <= MOST_SETS:
            scoring = {measure.key: measure.scorer for measure in protocol.measures}
            design: dict[str, Any] = {
                "cv": protocol.cv,
                "scoring": scoring,
                "random_state": protocol.seed,
            }
            ways = {name: way for m in protocol.measures for name, way in m.guesses.items()}
            models = {name: DummyClassifier(strategy=way) for name, way in ways.items()}
            with warnings.catch_warnings(action="ignore"):  # a guess that fails is not used
                guesses = run_study(models, self.datasets, progress=False, **design)
        controls = protocol.controls
        return {m.key: Analysis(m, self.results, controls, guesses) for m in protocol.measures}

    def _by(self, measure: str | None) -> Analysis:
        key = next(iter(self._analyses)) if measure is None else measure
        check_choice("measure", key, list(self._analyses))
        return self._analyses[key]
