"""Reading four million cells of text, against pandas, which checks and reports nothing."""

import csv
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nbcore import read_dataset

from .measure import Row, cpu_time

WAYS: dict[str, dict[str, Any]] = {
    "commas": {},
    "semicolons and decimal commas": {"sep": ";", "decimal": ","},
    "quoted words": {"quoting": csv.QUOTE_NONNUMERIC},
}


def mixed(n: int = 200_000) -> pd.DataFrame:
    """Make 8 columns of fractions, 4 of whole numbers and 8 of words, half of them incomplete."""
    rng = np.random.default_rng(0)
    words = np.array(["north", "south", "east", "west", "centre", "abroad"], dtype=object)
    columns = {f"size{j}": rng.normal(50, 20, n).round(j + 1) for j in range(8)}
    columns |= {f"count{j}": pd.array(rng.integers(10 ** (j + 1), size=n)) for j in range(4)}
    columns |= {f"kind{j}": rng.choice(words, n) for j in range(8)}
    table = pd.DataFrame(columns)
    for name in table.columns[::2]:
        table[name] = table[name].mask(rng.random(n) < 0.02)
    return table


def rows() -> Iterator[Row]:
    """Yield the report's lines."""
    table = mixed()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "mixed.csv")
        for way, options in WAYS.items():
            table.to_csv(file, index=False, **options)
            ours, dataset = cpu_time(partial(read_dataset, file))
            peer, frame = cpu_time(partial(pd.read_csv, file, **options | {"quoting": 0}))
            np.testing.assert_allclose(dataset.X.iloc[:, :12], frame.iloc[:, :12])
            yield Row(
                f"`read_dataset`, 200,000 × 20 mixed columns, {way}",
                f"{ours:.2f} s",
                f"`pandas.read_csv` {peer:.2f} s",
                f"{ours / peer:.1f} times as long",
                "at most 4 times",
                ours <= 4 * peer,
            )
