"""The figures that the paper prints, and its errata."""

import pandas as pd

from ..._support.paths import DATA
from .._reproduction import pivot

METHODS = ["PSO-NB", "CFS", "NB", "C4.5", "k-NN"]  # the paper writes Cfs-BestFirst and KNN
BAYES = ["PSO-NB", "CFS", "NB"]
SAID_FIRST_OF_BAYES = 16  # Section 5
SAID_LEAD = 6  # points, over NB and over CFS


def printed(number: int) -> pd.DataFrame:
    """Return one of the paper's two tables as it is printed, errata included.

    Parameters
    ----------
    number : {1, 2}
        The data sets, or the accuracies.

    Returns
    -------
    DataFrame
        Table 2 is text, "mean ± SD" with the paper's stars, and ends with the row of means.
    """
    check_table_number(number)
    if number == 1:
        return pd.read_csv(DATA / "published" / "pso_table_1.csv", index_col="dataset")
    stars = cells("starred").map(lambda starred: "*" * starred)
    return plus_minus(cells("mean"), cells("sd")) + stars


def published_table() -> pd.DataFrame:
    """Return the published mean accuracies (Table 2).

    Returns
    -------
    DataFrame
        19 data sets by five methods, in percent.

    Examples
    --------
    >>> published_table().loc["iris"].tolist()
    [97.33, 96.2, 94.87, 94.73, 95.73]
    """
    return cells("mean").drop("mean")


def cells(part: str) -> pd.DataFrame:
    """Return the "mean", "sd" or "starred" of each cell of Table 2, its last row included."""
    return paper_table(pd.read_csv(DATA / "published" / "pso_table_2.csv"), part)


def paper_table(rows: pd.DataFrame, values: str) -> pd.DataFrame:
    """Lay out tidy rows as data sets by methods, with the paper's names for the data sets."""
    return pivot(rows, values).rename(index=short_name)


def short_name(name: str) -> str:
    """Spell a data set as the paper does."""
    return name.removeprefix("pso/")


def plus_minus(mean: pd.DataFrame, sd: pd.DataFrame) -> pd.DataFrame:
    """Join two tables as "mean ± SD"."""
    return mean.map("{:.2f}±".format) + sd.map("{:.2f}".format)


def check_table_number(number: int) -> None:
    """Require the number of one of the paper's tables."""
    if number not in (1, 2):
        raise ValueError(f"the paper has Tables 1 and 2; got {number!r}")


def errata() -> pd.DataFrame:
    """List where the paper disagrees with its own Table 2, and two misprints in its algorithm.

    Returns
    -------
    DataFrame
        Columns ``where``, ``printed`` and ``should_be``.
    """
    table, found = published_table(), []
    for part, label in {"mean": "mean", "sd": "mean SD"}.items():
        said, mean = cells(part).loc["mean"], cells(part).drop("mean").mean()
        for method in said.index[(said - mean).abs() > 0.01]:  # more than rounding explains
            where = f"Table 2, {label} of {method}"
            found.append((where, f"{said[method]:.2f}", f"{mean[method]:.2f}"))
    stars = cells("starred")["PSO-NB"].sum()
    found += [
        ("Table 2, stars for first place", f"{stars} sets", first_places(table)),
        ("Section 5, first of three", f"{SAID_FIRST_OF_BAYES} sets", first_places(table[BAYES])),
        ("Eq. 4", "v(t) + 1", "v(t + 1)"),
        ("Section 4, step 11", "go to step 3", "go to step 2"),
    ]
    return pd.DataFrame(found, columns=["where", "printed", "should_be"])


def first_places(table: pd.DataFrame) -> str:
    """Count the data sets on which PSO-NB is best."""
    margin = table["PSO-NB"] - table.drop(columns="PSO-NB").max(axis=1)
    counts = {"win": (margin > 0).sum(), "tie": (margin == 0).sum()}
    return " and ".join(f"{n} {word}{'s' * int(n != 1)}" for word, n in counts.items())
