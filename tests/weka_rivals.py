"""Compare C4.5, k-NN and CFS with Weka, which is run as a black box.

As a script it prints the agreement on the ImNB paper's sets and on random tables:

    python tests/weka_rivals.py [RANDOM_TABLES] [SEED]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import nbcore

MAX_TEST_ROWS = 100


def write_arff(path, X, y):
    header, columns = ["@relation r"], []
    for j, column in enumerate([*(X[name] for name in X), y]):
        if column.dtype == "category":
            levels = ",".join(map(str, range(len(column.cat.categories))))
            header.append(f"@attribute a{j} {{{levels}}}")
            columns.append(["?" if code < 0 else str(code) for code in column.cat.codes])
        else:
            header.append(f"@attribute a{j} numeric")
            columns.append(["?" if np.isnan(x) else repr(x) for x in column.tolist()])
    path.write_text("\n".join([*header, "@data", *map(",".join, zip(*columns, strict=True))]))


def ask_weka(jar, problems, rivals=("J48", "IBk afresh", "CFS")):
    """Return, for each (X, y, train, test), the answer of each rival."""
    with tempfile.TemporaryDirectory() as folder:
        jobs = []
        for i, (X, y, *parts) in enumerate(problems):
            files = [Path(folder, f"{i}-{part}.arff") for part in ("train", "test")]
            for file, rows in zip(files, parts, strict=True):
                write_arff(file, X.iloc[rows], y.iloc[rows])
            jobs.append("\t".join([*map(str, files), *rivals]))
        program = Path(__file__).with_name("WekaRivals.java")
        command = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", jar, program]
        output = subprocess.check_output(command, input="\n".join(jobs), text=True)
    return [json.loads(line) for line in output.splitlines()]


def random_problem(seed):
    """Make a small table with ties, gaps, constant columns, and unused levels and classes."""
    rng = np.random.default_rng(seed)
    n, k = int(rng.choice([8, 20, 60, 150, 400])) + 20, int(rng.integers(2, 6))
    y, columns = rng.choice(k, n, p=rng.dirichlet(np.full(k, 2.0))), {}
    for j in range(rng.integers(1, 10)):
        signal = rng.normal(size=k)[y] * rng.choice([0, 1, 2]) + rng.normal(size=n)
        signal *= rng.random() > 0.05
        gaps = rng.random(n) < rng.choice([0, 0.05, 0.3, 1], p=[0.5, 0.25, 0.22, 0.03])
        if rng.random() < 0.5:
            levels = int(rng.choice([1, 2, 3, 5, 12]))
            codes = np.where(gaps, -1, np.floor(signal * rng.choice([0.5, 2])) % levels)
            columns[f"f{j}"] = pd.Categorical.from_codes(codes.astype(int), range(levels + 1))
        else:
            columns[f"f{j}"] = np.where(gaps, np.nan, signal.round(rng.choice([0, 1, 3])))
    y = pd.Series(pd.Categorical.from_codes(y, range(k + rng.integers(2))))
    return pd.DataFrame(columns), y, np.arange(20, n), np.arange(20)


def first_fold(data):
    train, test = next(nbcore.WekaStratifiedKFold().split(data.X, data.y))
    return data.X, data.y, train, test[:MAX_TEST_ROWS]


def agreement(problem, answer):
    """Count the test rows on which our probabilities, and our classes, differ from Weka's."""
    (X, y, train, test), (j48, ibk, cfs) = problem, answer
    found, classes = {"test rows": len(test)}, list(y.cat.categories)
    for name, model, theirs in [
        ("C4.5", nbcore.C45Classifier(classes=classes), np.array(j48)),
        ("k-NN", nbcore.KNNClassifier(classes=classes), np.array(ibk)),
    ]:
        ours = model.fit(X.iloc[train], y.iloc[train]).predict_proba(X.iloc[test])
        ours = ours[:, np.searchsorted(model.classes_, classes)]  # Weka keeps the declared order
        found[f"{name} probabilities"] = (abs(ours - theirs).max(axis=1) > 1e-6).sum()
        found[f"{name} classes"] = (ours.argmax(axis=1) != theirs.argmax(axis=1)).sum()
    subset = nbcore.CFSSelector().fit(X.iloc[train], y.iloc[train]).get_support(indices=True)
    return found | {"CFS subsets": int(subset.tolist() != cfs[:-1])}  # Weka lists the class last


def compare(jar, problems):
    answers = ask_weka(jar, problems.values())
    return pd.DataFrame(map(agreement, problems.values(), answers), index=list(problems))


if __name__ == "__main__":
    count, seed = (int(word) for word in [*sys.argv[1:], *["1000", "0"][len(sys.argv) - 1 :]])
    for title, problems in {
        "ImNB sets": {data.name: first_fold(data) for data in nbcore.load_suite("imnb")},
        "random tables": {i: random_problem(i) for i in range(seed, seed + count)},
    }.items():
        table = compare(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"), problems)
        differing = table[table.iloc[:, 1:].any(axis=1)]
        print(f"{len(table)} {title}; those that differ:\n{differing.to_string()}\n{table.sum()}\n")
