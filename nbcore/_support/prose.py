"""Numbers and lists in sentences."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the command's help must not wait for it
    import pandas as pd


def percent(rate: float) -> str:
    """Write a noise rate."""
    return f"{round(100 * rate, 10):.12g}%"


def count(n: int, noun: str) -> str:
    """Write a number of things."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def joined(words: Iterable[object], conjunction: str = "and") -> str:
    """Write a list as prose."""
    *rest, last = map(str, words)
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def as_flags(text: str) -> str:
    """Name options only as a command does: "drop= (--drop)" becomes "--drop"."""
    return re.sub(r"\b\w+=\w* \((--[\w-]+)\)", r"\1", text)


def failure_notes(failures: "pd.DataFrame") -> list[tuple[str, str]]:
    """Say which method failed on which data sets, and with what error: once for each cause."""
    causes = failures.groupby(["method", "error"], sort=False)["dataset"].unique()
    return [(f"{name} failed on {joined(sets)}", error) for (name, error), sets in causes.items()]


def p_value(p: float) -> str:
    """Write a p-value for a table."""
    return "<0.0001" if p < 0.0001 else f"{p:.4f}"
