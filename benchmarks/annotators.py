"""Several annotators: ``python -m benchmarks.annotators [CSV]``. Exits 1 beyond a limit.

It needs the ``bench`` extra, for cleanlab, and the suite ``real``. The accuracies go to the CSV
file if one is named, as they did to ``data/results/annotators/accuracy.csv``.
"""

import sys
import tracemalloc
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from nbcore import Dataset, audit_labels, combine_labels, load_dataset

from .measure import Row, cpu_time
from .robust_nb import report

SETS = ["leaves", "income", "labelme", "cause"]
DRAWS = 5
RIVALS = ["vote", "Dawid and Skene", "CROWDLAB"]


def thinned(annotations: pd.DataFrame, most: int, seed: int) -> pd.DataFrame:
    """Keep at most so many of each row's labels, at random."""
    lots = pd.DataFrame(
        np.random.RandomState(seed).rand(*annotations.shape), columns=annotations.columns
    )
    kept = lots.where(annotations.notna()).rank(axis=1) <= most
    return annotations.where(kept).dropna(axis=1, how="all")


def accuracies(data: Dataset, annotations: pd.DataFrame, seed: int) -> dict[str, float]:
    """Score each method. A tied vote counts as a fair draw among its winners."""
    from cleanlab.multiannotator import get_label_quality_multiannotator as crowdlab

    ours = combine_labels(annotations, data.X, random_state=seed)
    votes, proba, true = ours.votes.to_numpy(), ours.feature_proba, data.y.cat.codes.to_numpy()
    winners = votes == votes.max(axis=1, keepdims=True)
    right = {
        "vote": winners[np.arange(len(true)), true] / winners.sum(axis=1),
        "Dawid and Skene": combine_labels(annotations, m=0).labels.cat.codes == true,
        "combine_labels": combine_labels(annotations).labels.cat.codes == true,
        "with features": ours.labels.cat.codes == true,
    }
    if proba is not None and votes.sum(axis=1).max() > 1:  # it needs rows with several labels
        codes = annotations.apply(lambda column: column.cat.codes).replace(-1, np.nan)
        with warnings.catch_warnings(action="ignore"):
            brief = {"return_detailed_quality": False, "return_annotator_stats": False}
            found = crowdlab(codes, proba.to_numpy(), verbose=False, **brief)
        right["CROWDLAB"] = found["label_quality"]["consensus_label"].to_numpy() == true
    return {method: 100 * np.mean(hits) for method, hits in right.items()}


def accuracy_table(sets: list[Dataset]) -> pd.DataFrame:
    """Return the means over the draws, with one label a row, with three and with all."""
    table = {}
    for name, most in {"one": 1, "three": 3, "all": 10**6}.items():
        for data in sets:
            draws = [accuracies(data, thinned(data.annotations, most, s), s) for s in range(DRAWS)]
            table[name, data.name] = pd.DataFrame(draws).mean(skipna=False)
    methods = [*RIVALS, "combine_labels", "with features"]
    return pd.DataFrame(table).T[methods].rename_axis(["labels", "dataset"])


def checks(data: Dataset) -> Row:
    """Measure the error of a consensus by 100 checks, in 40 draws."""
    first = combine_labels(thinned(data.annotations, 3, 0), data.X)
    rate, held, found = np.mean(first.labels != data.y), [], []
    for seed in range(40):
        audit = audit_labels(first, random_state=seed)
        rows = audit.to_check(100)
        low, high = audit.with_checks(data.y[rows]).interval
        held.append(low <= rate <= high)
        found.append(np.mean((first.labels != data.y)[rows[::2]]))
    measured = (
        f"{rate:.0%} wrong, {1 - first.proba.max(axis=1).mean():.0%} by the model, "
        f"{np.mean(found):.0%} of the suspects; the range holds it in {np.mean(held):.0%}"
    )
    return Row(f"{data.name}, three labels, 100 checks", measured)


def many_labels(n: int) -> Row:
    """Time n labels of five classes from a thousand annotators, five to an item."""
    random, item = np.random.default_rng(0), np.arange(n) // 5
    who = (random.integers(1000, size=n // 5)[item] + 7 * (np.arange(n) % 5)) % 1000
    careful = random.random(n) < random.uniform(0.3, 0.9, 1000)[who]
    label = np.where(careful, item % 5, random.integers(5, size=n))
    lines = pd.DataFrame({"item": item, "who": who, "label": label})
    combine = partial(combine_labels, lines, item="item", annotator="who")
    seconds, _ = cpu_time(lambda: combine().labels, repeats=1)
    tracemalloc.start()
    _ = combine().labels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    measured = f"{seconds:.1f} CPU-s, {peak / 2**20:.0f} MiB"
    return Row(
        f"{n:,} labels",
        measured,
        limit="10 s; 300 bytes a label",
        within=seconds < 10 and peak < 300 * n,
    )


def rows(csv: str | None = None) -> Iterator[Row]:
    """Yield the report's lines."""
    sets = [load_dataset(name) for name in SETS]
    table = accuracy_table(sets)
    if csv:
        table.round(2).to_csv(csv)
    for labels, least in {"one": 0, "three": 77.5, "all": 79.5}.items():
        mean = table.loc[labels].mean().dropna()
        plain = "vote" if labels == "one" else "Dawid and Skene"
        within = mean["with features"] >= max(least, mean.filter(RIVALS).max())
        within &= mean["combine_labels"] >= mean[plain] - 0.05
        measured = ", ".join(f"{method} {value:.1f}" for method, value in mean.items())
        limit = f"with features, {f'{least} and ' * bool(least)}the rivals; without, {plain}"
        yield Row(f"labels a row: {labels}", measured, limit=limit, within=within)
    yield from map(checks, sets)
    yield from map(many_labels, (100_000, 1_000_000))


if __name__ == "__main__":
    sys.exit(report(rows(*sys.argv[1:])))
