"""Which columns of a table are free text, and which rows repeat a message."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._duplicates import duplicate_groups, join_groups, lone_if_missing
from .._encoding import Features, holds_lists

# The type of a column that is settled as free text. It behaves as pandas' own strings do, but
# pandas never picks this storage by itself, so the decision travels with the column into any fold.
TEXT = (
    pd.StringDtype("pyarrow_numpy")
    if pd.__version__.startswith("2.2.")
    else pd.StringDtype("python", np.nan)
)
# Scripts without spaces: Thai and Lao, Myanmar, Khmer, Japanese kana, and Chinese characters.
UNSPACED = (
    "[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff"
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
)
_SAMPLE = 500


def reads_as_text(column: pd.Series) -> bool:
    """Tell whether a column's values are phrases, and too varied to be the names of categories."""
    if column.dtype.kind not in "OU" or holds_lists(column):
        return False
    if len(distinct := column.dropna().unique()) < 5:
        return False
    length = np.mean([_length(str(value)) for value in distinct[:: len(distinct) // _SAMPLE + 1]])
    enough, few = (30, 5) if length >= 5 else (200, 20)
    mostly_distinct = len(distinct) >= few and len(distinct) > column.count() / 2
    return bool(length >= 2.5 and (len(distinct) >= enough or mostly_distinct))


def _length(text: str) -> float:
    """Count words. Capitalised ones count half, so that names fall short, and codes not at all."""
    text, characters = re.subn(UNSPACED, " ", text)
    initials = re.findall(r"(?<!\S)[^\w\s]*([^\W\d_])[^\s\d]*(?!\S)", text)
    return len(initials) + (characters - sum(map(str.isupper, initials))) / 2


def text_columns(X: Features) -> list[int]:
    """Return the places of the free text. A ``category`` column is what its type says."""
    if not isinstance(X, pd.DataFrame) and X.dtype.kind not in "OU":
        return []
    X = pd.DataFrame(X)
    return [
        j
        for j, dtype in enumerate(X.dtypes)
        if dtype == TEXT
        or (dtype.kind in "OU" and dtype != "category" and reads_as_text(X.iloc[:, j]))
    ]


def last_but_text(table: pd.DataFrame) -> Any:
    """Name the last column that could be a class: not one of mostly different messages."""
    for name, column in reversed(list(table.items())):
        if not (reads_as_text(column) and column.nunique() > column.count() / 2):
            return name
    return table.columns[-1]


def with_text(X: Features, columns: list[int]) -> pd.DataFrame:
    """Settle some columns as free text."""
    X = pd.DataFrame(X).copy(deep=False)
    for j in columns:
        X.isetitem(j, X.iloc[:, j].astype(object).map(str, na_action="ignore").astype(TEXT))
    return X


def texts_of(X: Features, column: int) -> tuple[str, ...]:
    """Return a column's texts; a missing one is empty."""
    values = pd.DataFrame(X).iloc[:, column].to_numpy(object)
    return tuple(map(str, np.where(pd.isna(values), "", values)))


def blanked(X: Features, columns: Collection[int]) -> Features:
    """Return a table whose text is missing, for a model of its other columns."""
    if not columns:
        return X
    table = pd.DataFrame(X).copy(deep=False)
    for j in columns:
        table.isetitem(j, np.full(len(X), np.nan))
    return table if isinstance(X, pd.DataFrame) else table.to_numpy(object)


def text_codes(X: Features, columns: list[int]) -> list[NDArray]:
    """Code each column of text, with one number for texts that differ only in case and spacing."""
    plain = ([" ".join(text.casefold().split()) for text in texts_of(X, j)] for j in columns)
    return [pd.factorize(np.array(texts, dtype=object))[0] for texts in plain]


def message_groups(codes: Sequence[NDArray], groups: NDArray | None) -> NDArray | None:
    """Return groups that keep each repeated message whole, unless the given ``groups`` do.

    The message is the most varied column. An answer that fills a tenth of the table, such as "none"
    or an empty cell, is no message.
    """
    ids = max(codes, key=np.max, default=np.zeros(0, int))
    stock = np.bincount(ids)[ids] > max(len(ids) / 10, 5)
    ids, distinct = pd.factorize(np.where(stock, -1 - np.arange(len(ids)), ids))
    if not 1 < len(distinct) < len(ids):
        return None
    if groups is None:
        return ids
    joined, distinct = pd.factorize(join_groups(groups, ids))
    return joined if len(distinct) <= groups.max() else None


def repeat_groups(
    X: Features, labels: NDArray, groups: NDArray | None, *, at_least: int
) -> NDArray | None:
    """Return groups that hold every repeated message together, or else the biasing duplicates."""
    codes = text_codes(X, text_columns(X))
    found = message_groups(codes, None if groups is None else lone_if_missing(groups))
    if found is not None and found.max() + 1 >= at_least:
        return found
    return duplicate_groups(X, labels, groups, at_least=at_least)
