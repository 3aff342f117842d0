"""Who gave which label to which row, from a column for each annotator or a line for each label."""

import re
from collections.abc import Collection
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._encoding import meaning
from .._support.prose import count
from ..datasets._dataset import of_kind
from ..datasets._levels import NO_VALUE, level_order
from ..datasets._prepare import Prepared
from ..datasets._table import as_text, find, listed, option, tidy

MAX_CLASSES = 200
SHAPE = ("annotators", "item", "annotator")  # the options that say where the labels are
SHAPES = (
    "the labels must be a table with a column for each annotator, or with a line for each label "
    f"and the columns named in {option('item')} and {option('annotator')}"
)
_PERSON = re.compile(r"(?i)annotator|rater|worker|work.?id|coder|judge|labell?er|reviewer|turker")
_LABEL = re.compile(r"(?i)label|answer|class|category|annotation|response|vote|judge?ment")
_ITEM = re.compile(r"(?i)item|task|question|image|text|sentence|doc|unit|tweet|file|url|id$")


class Answers(NamedTuple):
    """Three codes for each label that was given, and what the codes stand for."""

    row: NDArray
    who: NDArray
    label: NDArray
    items: pd.Index
    annotators: pd.Index
    classes: pd.Index

    @classmethod
    def of_columns(cls, table: pd.DataFrame, missing: Collection[str] = ()) -> Self:
        """Read a table of rows by annotators."""
        if table.columns.has_duplicates:
            twice = table.columns[table.columns.duplicated()]
            raise ValueError(f"the annotator {listed(twice[:1])} has several columns; keep one")
        rows = [np.flatnonzero(column.notna()) for _, column in table.items()]
        labels = [table.iloc[filled, j].to_numpy(object) for j, filled in enumerate(rows)]
        who = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        given = np.concatenate(rows), who, np.concatenate(labels)
        return cls._coded(*given, table.index, table.columns.to_flat_index(), missing)

    @classmethod
    def of_lines(cls, table: pd.DataFrame, names: list[Any], missing: Collection[str] = ()) -> Self:
        """Read a table with a line for each label, from the three columns that are named."""
        items, annotators, labels = (table[name] for name in names)
        (row, items), (who, annotators) = _identities(items), _identities(annotators)
        answers = cls._coded(row, who, labels.to_numpy(object), items, annotators, missing)

        pairs = pd.Series(answers.row * len(annotators) + answers.who)
        for i in np.flatnonzero(pairs.duplicated())[:1]:
            lines = table.index[(row == answers.row[i]) & (who == answers.who[i])]
            raise ValueError(
                f"the annotator {listed([annotators[answers.who[i]]])} labelled the item "
                f"{listed([items[answers.row[i]]])} more than once ({table.index.name or 'index'} "
                f"{lines[0]} and {lines[1]}); keep one answer"
            )
        return answers

    @staticmethod
    def columns_of(table: pd.DataFrame, item: Any, annotator: Any, label: Any) -> list[Any]:
        """Find the three columns of such a table. The label's may go unnamed if only one fits."""
        if item is None or annotator is None:
            raise ValueError(f"name both {option('item')} and {option('annotator')}")
        columns = {str(name): name for name in table}
        names = [find(name, list(columns), "column") for name in (item, annotator)]
        others = [name for name in columns if name not in names]
        if label is None and len(others) > 1:  # no feature of an item or an annotator, nor a time
            items, people = (varying_columns(table, columns[name]) for name in names)
            fit = [n for n in others if columns[n] in items and columns[n] in people]
            others = [n for n in fit if table[columns[n]].nunique() <= MAX_CLASSES] or others
            others = list(filter(_LABEL.fullmatch, others)) or others
            if len(others) > 1:
                raise ValueError(
                    f"the labels could be in any of {listed(others)}; name their column in "
                    "label= (--target)"
                )
        names += others if label is None else [find(label, list(columns), "column")]
        if len(set(names)) < 3:
            raise ValueError("the item, the annotator and the label need a column each")
        return [columns[name] for name in names]

    @classmethod
    def _coded(
        cls,
        row: NDArray,
        who: NDArray,
        labels: NDArray,
        items: pd.Index,
        annotators: pd.Index,
        missing: Collection[str],
    ) -> Self:
        codes, classes = _classes(labels, who, missing)
        if not (given := codes >= 0).any():
            raise ValueError("no row has a label")
        answers = cls(row[given], who[given], codes[given], items, annotators, classes)
        if len(classes) > MAX_CLASSES:
            raise ValueError(
                f"{len(classes):,} different labels are too many for classes; {SHAPES}"
            )

        # A column of ids or of features, taken for an annotator, has labels all its own.
        used = np.zeros((len(annotators), len(classes)), bool)
        used[answers.who, answers.label] = True
        own = used & (used.sum(axis=0) == 1)
        n_own, n_used = own.sum(axis=1), used.sum(axis=1)
        strange = (n_own > 1) & (n_own == n_used) | (n_own > 10) & (n_own > 0.8 * n_used)
        for j in np.flatnonzero(strange & (np.count_nonzero(n_used) > 1))[:1]:
            raise ValueError(
                f"only {listed([annotators[j]])} gives the labels {listed(classes[own[j]], 3)}; if "
                f"that is an annotator, write the classes alike for all. Otherwise {SHAPES}"
            )
        return answers

    def votes(self) -> NDArray:
        """Count each row's labels, by class."""
        n, k = len(self.items), len(self.classes)
        return np.bincount(self.row * k + self.label, minlength=n * k).reshape(n, k)

    def as_labels(self, scores: NDArray) -> pd.Series:
        """Return the class with each row's highest score, if someone labelled the row."""
        codes = np.where(np.bincount(self.row, minlength=len(scores)), scores.argmax(axis=1), -1)
        return pd.Series(
            pd.Categorical.from_codes(codes, self.classes), self.items, name="consensus"
        )


def _identities(column: pd.Series) -> tuple[NDArray, pd.Index]:
    """Code items or annotators in the order in which they come."""
    codes, names = pd.factorize(column)
    merged, texts = pd.factorize(np.array([tidy(as_text(name)) for name in names], object))
    for i in np.flatnonzero(np.append(texts[merged] == "", True)[codes])[:1]:
        place = f"{column.index.name or 'index'} {column.index[i]}"
        raise ValueError(f"the column {column.name!r} is empty at {place}")
    first = np.unique(merged, return_index=True)[1]
    return merged[codes], pd.Index(list(names[first]), name=column.name)


def _classes(labels: NDArray, who: NDArray, missing: Collection[str]) -> tuple[NDArray, pd.Index]:
    """Code the labels, with -1 for none. Of the spellings of a class, the commonest names it."""
    codes, values = pd.factorize(labels)
    texts = [tidy(as_text(value)) for value in values]
    keys: list[Any] = [meaning(text.rstrip("."), flags_as_numbers=True) for text in texts]
    # The case is the meaning in the genotypes AA, Aa and aa, which most annotators then all use.
    for key in {
        key for key in keys[:MAX_CLASSES] if re.fullmatch(r"(?!no)[a-z]{1,2}", str(key[1]))
    }:
        same = [i for i, other in enumerate(keys) if other == key]
        written = pd.Series(texts)[codes[uses := np.isin(codes, same)]]
        if (written.groupby(who[uses]).nunique() > 1).mean() > 0.5:
            keys = [texts[i] if i in same else other for i, other in enumerate(keys)]

    names: dict[Any, Any] = {}
    for i in np.argsort(-np.bincount(codes + 1)[1:], kind="stable"):
        text, value = texts[i], values[i]
        mark = re.fullmatch(NO_VALUE, text) and not (text == "-" and "+" in texts)
        if mark or text in ("", "?", *missing):
            keys[i] = None
        else:
            whole = isinstance(value, float) and value.is_integer()  # gaps make floats of 0 and 1
            name = text if isinstance(value, str) else value
            names.setdefault(keys[i], int(value) if whole else name)
    places = {key: i for i, key in enumerate(sorted(names, key=lambda k: level_order(names[k])))}
    classes = pd.Index([names[key] for key in places])
    classes = classes.map(as_text) if classes.inferred_type.startswith("mixed") else classes
    return np.array([*(places.get(key, -1) for key in keys), -1])[codes], classes


def varying_columns(table: pd.DataFrame, item: Any) -> list[Any]:
    """List the columns that differ between the lines of some item."""
    return [name for name, n in table.groupby(item, observed=True).nunique().max().items() if n > 1]


def refuse_a_line_for_each_label(data: Prepared) -> None:
    """Refuse a table whose rows are really several annotators' labels for fewer items.

    Such items repeat with different labels, but hardly ever with the same annotator. Repeated
    measurements do so too, so either nothing else may change within an item or the names must tell.
    """
    table, label = data.written, data.given.name
    if label not in list(table) or table.columns.has_duplicates:
        return
    sizes = table.drop(columns=label).nunique()
    sizes = sizes[sizes.between(2, min(0.95 * len(table), len(table) - 10))].sort_values(
        ascending=False, kind="stable"
    )
    asked = {name for note in of_kind(data.notes, "kept") for name in note.columns}
    named = [name for name in sizes.index if _PERSON.search(str(name))]
    # Every feature of an item repeats with it, so the likeliest names come first.
    items = sorted(sizes.index[sizes >= 5], key=lambda name: not _ITEM.search(str(name)))
    items = list(dict.fromkeys([*items[:2], *sizes.index[sizes >= 5][:1]]))
    codes = table.apply(lambda column: pd.factorize(column)[0]) if items else table
    changing = {item: varying_columns(codes, item) for item in items}
    for item, who in product(items, [*named, *sizes.index]):
        varying = changing[item]
        if who not in varying or label not in varying or asked & {item, who}:
            continue
        alone = not any(name in data.X and name != who for name in varying)
        hints = bool(_ITEM.search(str(item))) + (who in named)
        if not alone and hints < 2:
            continue
        lines, shares = codes[item].value_counts(), codes[who].value_counts(normalize=True)
        by_chance = (lines * (lines - 1) / 2).sum() * (shares**2).sum()
        repeats = codes.duplicated([item, who]).sum()
        if repeats < (lines - 1).sum() / 10 if hints else 10 * (repeats + 1) < by_chance:
            raise ValueError(
                f"{data.name} seems to have a line for each label: {count(sizes[item], 'item')} in "
                f"{item!r}, labelled by {sizes[who]:,} annotators in {who!r}. To audit their "
                f"consensus, name these in {option('item')} and {option('annotator')}. If the "
                f"lines are separate cases, name {who!r} in {option('keep')}"
            )
