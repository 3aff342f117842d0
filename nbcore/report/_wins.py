"""Each data set's mean ± SD, with significant wins and losses against one method."""

import numpy as np
import pandas as pd

from ..plots import MarkedTable, mark_best
from ..plots._latex import BETTER, MISSING, WORSE, rounded
from ._analysis import ALPHA, Analysis


def wins_table(analysis: Analysis, rate: float, control: str) -> MarkedTable:
    """Return the table of `Comparison.table`. Its marks are the tests of the whole report."""
    means = analysis.tables[rate]
    means = means[[control, *means.columns.drop(control)]]
    in_percent = "accuracy" in analysis.measure.name and analysis.scores["score"].max() <= 1
    scale, decimals = (100, 2) if in_percent else (1, 3)
    marked = mark_best(scale * means, decimals=decimals)
    cells = marked.cells.copy()
    outcomes = pd.DataFrame(np.nan, means.index, means.columns)  # 1 is a win, 0 a tie, -1 a loss
    for name in means.index:
        for method, sd in (scale * analysis.observations(name, rate).std()).items():
            cells.at[name, method] += f"±{rounded(sd, decimals)}"
        for test in analysis.against(control, name, rate).itertuples():
            outcomes.at[name, test.b] = -np.sign(test.difference) * test.significant

    overall = mark_best(scale * means.mean(skipna=False).to_frame("Mean").T, decimals=decimals)
    totals = [
        MISSING if column.isna().all() else "/".join(str((column == k).sum()) for k in (1, 0, -1))
        for _, column in outcomes.items()
    ]
    cells = pd.concat([cells, overall.cells, pd.DataFrame([totals], ["W/T/L"], means.columns)])
    cells = cells.rename_axis(index="Data set", columns=None)
    places = np.vstack([marked.places, overall.places, np.zeros(len(totals), int)])
    marks = np.full(cells.shape, "")
    marks[:-2] = np.select([outcomes > 0, outcomes < 0], [BETTER, WORSE], "")
    words = "higher, lower" if analysis.measure.caveat else "better, worse"
    note = (
        f"{BETTER}, {WORSE}: significantly {words} than {control}, by the corrected resampled "
        f"t-test at the {ALPHA} level, with Holm's correction for all pairs on a data set. W/T/L "
        f"counts a column's wins, ties and losses against {control}."
        + " Scores are in percent."
        * bool(in_percent)
    )
    frames = (pd.DataFrame(values, cells.index, cells.columns) for values in (places, marks))
    return MarkedTable(cells, next(frames), next(frames), (note,))
