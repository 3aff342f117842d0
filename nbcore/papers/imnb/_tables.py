"""The paper's tables: as printed, as computed from accuracies, and why the two may differ."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
import pandas as pd

from ..._support.paths import DATA
from ...datasets import Dataset
from ...stats import equalized_loss, friedman_test, holm_test

NOISE = (0.0, 0.1, 0.2, 0.3)
M_VALUES = range(1, 21)
PAPER_M = dict(zip(NOISE, (1, 2, 8, 13), strict=True))  # Table 2's choices
METHODS = ["Classical NB", "Laplace NB", "mNB", "ImNB"]
# Each of these is another set of the suite under a second name.
DUPLICATES = ["japanese-crx", "liver-disorders", "mol-splice-junction"]

Accuracies = Callable[[float], pd.DataFrame]  # from a noise level to data sets by methods

CAPTIONS = {
    1: "The data sets",
    2: "Friedman ranks of mNB for each m",
    3: "Mean accuracy (%)",
    4: "Friedman ranks",
    **{5 + i: f"Unadjusted p-values at {rate:.0%} noise" for i, rate in enumerate(NOISE)},
    9: "Equalized loss of accuracy",
    **{10 + i: f"Accuracy (%) at {rate:.0%} noise" for i, rate in enumerate(NOISE)},
}
DECIMALS = dict.fromkeys(CAPTIONS, 2) | dict.fromkeys(range(5, 9), 6) | {9: 4}


def published_table(noise: float = 0.0) -> pd.DataFrame:
    """Return the published accuracies at one noise level (Tables 10 to 13).

    They come from a protocol of their own, so do not test fresh results against them: pass your
    classifier to :func:`reproduce` instead.

    Parameters
    ----------
    noise : {0.0, 0.1, 0.2, 0.3}, default=0.0
        The fraction of wrong training labels.

    Returns
    -------
    DataFrame
        75 data sets by the paper's four methods, in percent.

    Examples
    --------
    >>> published_table(0.1).loc["iris"].tolist()
    [93.0, 93.07, 94.0, 94.0]
    """
    check_noise(noise)
    cells = _read("accuracy")
    table = cells[cells.pop("noise") == noise].set_index("dataset")
    return table.set_axis(pd.Index(METHODS, name="method"), axis=1)


def printed(number: int) -> pd.DataFrame:
    """Return one of the paper's tables as it is printed, errata included.

    Parameters
    ----------
    number : int
        From 1 to 13.

    Returns
    -------
    DataFrame
        Tables 3, 4 and 9 have a row for each noise level; Tables 5 to 8 one for each pair.
    """
    check_table_number(number)
    if number >= 10:
        return published_table(NOISE[number - 10])
    if 5 <= number <= 8:
        pairs = _read("tables_5_to_8")
        return pairs[pairs.pop("table") == number].set_index("pair")
    table = _read(f"table_{number}")
    table = table.set_index(table.columns[0])
    return table.rename(columns=float).rename_axis(columns="noise") if number == 2 else table


def check_noise(noise: float) -> None:
    """Require one of the paper's noise levels."""
    if noise not in NOISE:
        raise ValueError(f"noise must be one of the paper's levels {NOISE}; got {noise!r}")


def check_table_number(number: int) -> None:
    """Require the number of one of the paper's tables."""
    if number not in range(1, 14):
        raise ValueError(f"the paper has Tables 1 to 13; got {number!r}")


def _read(name: str) -> pd.DataFrame:
    return _file(name).copy()


@cache
def _file(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "published" / f"imnb_{name}.csv")


def stored_accuracy(protocol: str) -> pd.DataFrame:
    """Read a protocol's ``accuracy.csv``."""
    return pd.read_csv(DATA / "results" / f"imnb_{protocol}" / "accuracy.csv")


def stored_datasets(protocol: str = "published") -> pd.DataFrame:
    """Read Table 1 as it was counted from the files."""
    return pd.read_csv(DATA / "results" / f"imnb_{protocol}" / "datasets.csv", index_col="dataset")


def describe(datasets: Iterable[Dataset]) -> pd.DataFrame:
    """Compute Table 1."""
    rows = {}
    for data in datasets:
        levels = [len(t.categories) for t in data.X.dtypes if isinstance(t, pd.CategoricalDtype)]
        n, d = data.X.shape
        span = "-".join(map(str, sorted({min(levels), max(levels)}))) if levels else "-"
        rows[data.name] = (n, d, d - len(levels), len(levels), len(data.y.cat.categories), span)
    columns = ["N", "Feat", "Num", "Nom", "k", "Range"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("dataset")


def mean_ranks(accuracies: Accuracies) -> pd.DataFrame:
    """Rank accuracies rounded to two decimals; one row a noise level."""
    return _by_noise(lambda rate: friedman_test(accuracies(rate).round(2)).ranks)


def summary_table(number: int, accuracies: Accuracies) -> pd.DataFrame:
    """Compute one of Tables 3 to 9."""
    if number == 4:
        return mean_ranks(accuracies)
    if 5 <= number <= 8:
        return _pairs(accuracies(NOISE[number - 5]).round(2))
    means = _by_noise(lambda rate: accuracies(rate).mean())
    if number == 3:
        return means
    # The paper divides Table 3's rounded means; it does not average each data set's ELA.
    means = means.round(2) / 100
    return means.iloc[1:].apply(lambda noisy: equalized_loss(means.iloc[0], noisy), axis=1)


def recomputed(number: int) -> pd.DataFrame:
    """Compute one of Tables 3 to 9 from the published cells of Tables 10 to 13.

    Parameters
    ----------
    number : int
        From 3 to 9.

    Returns
    -------
    DataFrame
        Shaped like :func:`printed`, which it equals but for the errata.
    """
    if number not in range(3, 10):
        raise ValueError(f"only Tables 3 to 9 follow from the published cells; got {number!r}")
    return _recomputed(number).copy()


@cache
def _recomputed(number: int) -> pd.DataFrame:
    return summary_table(number, published_table).round(DECIMALS[number])


def _pairs(table: pd.DataFrame) -> pd.DataFrame:
    """Name each pair as the paper does, with its p-value and the winner by Holm's test."""
    paper_names = dict(zip(table.columns, METHODS, strict=True))
    rows = {}
    for test in holm_test(table.rename(columns=paper_names)).itertuples():
        pair = " vs. ".join(sorted([test.a, test.b], key=METHODS.index))
        rows[pair] = (test.p, test.a if test.significant else "neither")
    return pd.DataFrame.from_dict(rows, orient="index", columns=["p", "better"]).rename_axis("pair")


def _by_noise(row: Callable[[float], pd.Series]) -> pd.DataFrame:
    table = pd.DataFrame([row(rate) for rate in NOISE], index=pd.Index(NOISE, name="noise"))
    return table.rename_axis(columns=None)


def errata() -> pd.DataFrame:
    """List where Tables 3 to 9 differ from their own cells, and Table 1 from the data files.

    Returns
    -------
    DataFrame
        Columns ``where``, ``printed`` and ``should_be``. Table 1's column of ranges is left out,
        since the paper does not say whether it counts declared or observed levels.
    """
    rows = []
    for number in range(3, 10):
        theirs, ours = printed(number).stack(), recomputed(number).stack()
        for (row, column), value in theirs[theirs != ours[theirs.index]].items():
            both = (f"{x:.{DECIMALS[number]}f}" for x in (value, ours[row, column]))
            rows.append((f"Table {number}, {row}", *both))
    tables = [table.drop(columns="Range") for table in (printed(1), stored_datasets())]
    for name, differs in (tables[0] != tables[1]).iterrows():
        if differs.any():
            cells = (table.loc[name, differs].items() for table in tables)
            both = (", ".join(f"{column} {value}" for column, value in cell) for cell in cells)
            rows.append((f"Table 1, {name}", *both))
    return pd.DataFrame(rows, columns=["where", "printed", "should_be"])


_SMALL = (
    "Within 0.1 points: a few test rows of the 100 folds are decided the other way. We have not "
    "found the cause."
)
_EMPTY_CLASS = (
    "Some training folds have a class without rows, and their test rows a value never seen. The "
    "original seems to divide by zero there, which nbcore does not imitate."
)
_UNKNOWN = "Unexplained: nbcore's stored run on this data set gives another figure too."
_GAUSSIAN = "Not the same classifier: ours follows Eq. 13 to 17; the printed one is Gaussian."
_ODDITIES = (
    "Ours follows the equations. The printed figure comes out with P(c | x) = 1 for a value never "
    "seen and, in mNB, with the relative frequency as the divisor."
)
_FOLLOWS = "Follows from the marked cells of Tables 10 to 13, or from the cells' rounding."
_ROUNDING = "Every cell matches, but the published side is computed from rounded ones."
_SWEEP = (
    "Ranks of mNB, which has marked cells in Tables 10 to 13. The paper does not print the "
    "accuracies behind them."
)
_PROTOCOL = "From the paper's equations, which the printed figures do not follow."
_FILE = "The data file has this, as the errata say."
_RANGE = "We count the levels that the file declares; the paper does not say what it counts."
_ERRATUM = "A slip in the paper: its own Tables 10 to 13 give the figure in the errata."


def reasons(misses: pd.DataFrame, protocol: str) -> pd.Series:
    """Explain each miss in Tables 10 to 13."""
    method = misses.index.get_level_values("method").astype(str)
    if protocol == "corrected":
        return pd.Series(np.where(method.str.contains("mNB"), _ODDITIES, _GAUSSIAN), misses.index)
    # The reasons were established for the stored run, and hold for no other figure.
    stored = stored_accuracy(protocol).set_index(misses.index.names)["accuracy"]
    known = (misses["accuracy"] - stored.reindex(misses.index)).abs() < 1e-9
    cases = [~known, misses["difference"].abs() < 0.1, method.str.startswith("mNB")]
    return pd.Series(np.select(cases, [_UNKNOWN, _SMALL, _EMPTY_CLASS], _UNKNOWN), misses.index)


def notes(number: int, beside: pd.DataFrame, why: pd.Series, protocol: str) -> np.ndarray:
    """Return a note, or "", for each cell of a table that has ours left and the published right.

    `why` holds the :func:`reasons`.
    """
    (_, ours), (label, theirs) = ((side, beside[side]) for side in beside.columns.unique(0))
    left, right = np.full((2, *ours.shape), "", dtype=object)
    differs = ours.to_numpy() != theirs.to_numpy()
    if number >= 10:
        noise = NOISE[number - 10]
        columns = ours.rename(columns={"mNB": f"mNB (m={PAPER_M[noise]})"}).columns
        cells = pd.MultiIndex.from_product([ours.index, [noise], columns])
        left = why.reindex(cells, fill_value="").to_numpy(object).reshape(ours.shape)
    elif number == 1:
        left[differs] = np.where(ours.columns == "Range", _RANGE, _FILE)[differs.nonzero()[1]]
    elif number == 2:
        if label == "published":  # or else the two sides have different data sets
            left[differs] = _SWEEP if protocol == "published" else _PROTOCOL
    else:
        if label == "published":
            meant = recomputed(number).loc[ours.index].to_numpy()
            right[meant != printed(number).loc[ours.index].to_numpy()] = _ERRATUM
            differs = ours.to_numpy() != meant
        follows = _FOLLOWS if len(why) else _ROUNDING
        left[differs] = follows if protocol == "published" else _PROTOCOL
    return np.hstack([left, right])
