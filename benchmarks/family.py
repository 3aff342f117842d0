"""AODE, hidden naive Bayes and TAN against Weka's, on one fold of each of the 75 sets."""

import io
import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbcore import AODE, Dataset, HiddenNB, TreeAugmentedNB, WekaStratifiedKFold, load_suite

from .measure import Row, cpu_time
from .paper import write_arff

METHODS = {"AODE": AODE, "HNB": HiddenNB, "BayesNet": TreeAugmentedNB}


def rows() -> Iterator[Row]:
    """Yield the report's lines."""
    folds = [first_fold(data) for data in load_suite("imnb")]
    weka = ask_weka(folds)
    for name, method in METHODS.items():
        predict(method, *folds[1])  # loads the compiled loops
        runs = [cpu_time(partial(predict, method, *fold), repeats=1) for fold in folds]
        seconds, classes = zip(*runs, strict=True)
        theirs = weka[weka["method"] == name]
        same = np.concatenate(classes) == np.array(" ".join(theirs["classes"]).split(), int)
        ratio = theirs["seconds"].sum() / sum(seconds)
        yield Row(
            f"`{method.__name__}`, one fold of each of the 75 sets",
            f"{sum(seconds):.1f} s",
            f"Weka: {theirs['seconds'].sum():.1f} s",
            f"{ratio:.1f}× less; the same class for {same.sum():,} of {len(same):,} rows",
            "3×, and 99% the same",
            ratio >= 3 and same.mean() >= 0.99,
        )


def first_fold(data: Dataset) -> list[Dataset]:
    """Return the training and test rows, with missing values filled: Weka's HNB takes none."""
    rows = next(WekaStratifiedKFold().split(data.X, data.y))
    X = data.X.iloc[rows[0]].dropna(axis=1, how="all")
    X = data.X[X.columns].fillna(X.mode().iloc[0])
    return [Dataset(name=data.name, X=X.iloc[part], y=data.y.iloc[part]) for part in rows]


def predict(method: Any, train: Dataset, test: Dataset) -> NDArray:
    """Fit and predict; return the classes' places in the file's list."""
    classes = train.y.cat.categories
    return classes.get_indexer(method(classes=list(classes)).fit(train.X, train.y).predict(test.X))


def ask_weka(folds: list[list[Dataset]]) -> pd.DataFrame:
    """Return Weka's time and classes for each fold and method."""
    with tempfile.TemporaryDirectory() as folder:
        parts = [part for fold in folds for part in fold]
        files = [write_arff(part, Path(folder, f"{i}.arff")) for i, part in enumerate(parts)]
        jar = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
        command = ["java", "-cp", jar, Path(__file__).with_name("WekaFamily.java"), *files]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return pd.read_csv(io.StringIO(output), dtype={"classes": str})
