"""What a study returns."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

FAILURE_COLUMNS = ["dataset", "method", "error"]
FIT_COLUMNS = ["dataset", "noise", "method", "repeat", "fold"]
PREDICTION_COLUMNS = [*FIT_COLUMNS, "row", "true", "predicted"]


def _empty(columns: list[str]) -> Any:
    return field(default_factory=partial(pd.DataFrame, columns=columns))


@dataclass(frozen=True, eq=False, repr=False)
class StudyResults:
    """The score of every method on every fold.

    Parameters
    ----------
    scores : DataFrame
        Columns ``dataset``, ``noise``, ``method``, ``repeat``, ``fold``, then ``measure`` if there
        are several, and ``score``. Repeats and folds count from 0, and a fold on which the method
        failed scores NaN.
    failures : DataFrame, optional
        Columns ``dataset``, ``method`` and ``error``: the first error of each pair that had one.
    predictions : DataFrame, optional
        With ``keep_predictions``, a line for each test row of each fit: its ``row`` (a position in
        the data), its ``true`` and ``predicted`` class, and a column ``proba_<class>`` for each
        class, which is NaN if the method gives no probabilities.
    choices : DataFrame, optional
        A line for each fit that has ``best_params_``, with a column for each parameter.
    measures : list of str, optional
        The names of the measures.
    """

    scores: pd.DataFrame
    failures: pd.DataFrame = _empty(FAILURE_COLUMNS)  # noqa: RUF009
    predictions: pd.DataFrame = _empty(PREDICTION_COLUMNS)  # noqa: RUF009
    choices: pd.DataFrame = _empty(FIT_COLUMNS)  # noqa: RUF009
    measures: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.measures:
            listed = self.scores["measure"].unique() if "measure" in self.scores else ["score"]
            object.__setattr__(self, "measures", list(listed))

    def table(self, noise: float | None = None, measure: str | None = None) -> pd.DataFrame:
        """Return the mean scores at one noise level.

        Parameters
        ----------
        noise : float, optional
            One of the study's rates; by default the lowest.
        measure : str, optional
            One of its measures; by default the first.

        Returns
        -------
        DataFrame
            Data sets by methods, in the study's order. A cell is NaN if a fold failed, or if it
            lacks one that another method has, as after a study that was killed.
        """
        rows, measure = self.scores, self.measures[0] if measure is None else measure
        if measure not in self.measures:
            raise ValueError(f"the study has no measure {measure!r}, only {self.measures}")
        if "measure" in rows:
            rows = rows[rows["measure"] == measure]
        rates = rows["noise"]
        rows = rows[np.isclose(rates, rates.min() if noise is None else noise)]
        if rows.empty:
            raise ValueError(f"the study has no noise rate {noise}, only {rates.unique().tolist()}")
        cells = rows.groupby(["dataset", "method"], sort=False)["score"]
        folds = rows.filter(["dataset", "repeat", "fold"]).drop_duplicates()["dataset"]
        whole = cells.count().ge(folds.value_counts(), level="dataset")
        means = cells.mean().where(whole & (cells.count() == cells.size())).unstack()
        return means.loc[rows["dataset"].unique(), rows["method"].unique()]

    def __repr__(self) -> str:
        n = self.scores[["dataset", "method", "noise"]].nunique()
        return (
            f"<StudyResults: data sets {n['dataset']}, methods {n['method']}, noise rates "
            f"{n['noise']}, scores {len(self.scores)}, failures {len(self.failures)}>"
        )


def joined_predictions(parts: list[tuple[dict[str, Any], pd.DataFrame]]) -> pd.DataFrame:
    """Put blocks of predictions under each other, each behind its data set, noise and method."""
    if not parts:
        return pd.DataFrame(columns=PREDICTION_COLUMNS)
    abouts, blocks = zip(*parts, strict=True)
    table = pd.DataFrame(abouts, columns=FIT_COLUMNS[:3])
    table = table.take(np.repeat(table.index, list(map(len, blocks)))).reset_index(drop=True)
    columns = dict(table.items())
    for name in dict.fromkeys(name for block in blocks for name in block):
        if all(name in block for block in blocks):
            mixed = len({block[name].dtype for block in blocks}) > 1  # True must not become 1
            pieces = [block[name].astype(object) if mixed else block[name] for block in blocks]
            columns[name] = pd.concat(pieces, ignore_index=True)
        else:  # a class of only some data sets takes no room in the rows of the others
            values = [block.get(name, np.full(len(block), np.nan)) for block in blocks]
            columns[name] = pd.arrays.SparseArray(np.concatenate(values))
    return pd.DataFrame(columns)


def joined_choices(fits: list[tuple[tuple, dict[str, Any]]]) -> pd.DataFrame:
    """Tabulate the parameters of fits, each of which comes with its values of ``FIT_COLUMNS``."""
    table = pd.DataFrame([fit for fit, _ in fits], columns=FIT_COLUMNS)
    chosen = pd.DataFrame([choice for _, choice in fits], dtype=object)
    for name in chosen:  # None is a choice, as in max_depth=None, and no missing value
        has_none = any(value is None for value in chosen[name])
        column = chosen[name] if has_none else chosen[name].infer_objects()
        table[f"param_{name}" if name in FIT_COLUMNS else name] = column
    return table
