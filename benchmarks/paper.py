"""The whole ImNB study: against Weka, and on two workers against one."""

import io
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from nbcore import Dataset, WekaStratifiedKFold, load_suite, run_study
from nbcore.papers import imnb

from .measure import NBCORE, Row, Usage, run

# Weka has no mNB or ImNB. Its NaiveBayes after MDL does the same work, and stands in for them.
VARIANTS = {"gaussian": 2, "binned": 21}
REPEATS = 10


def rows() -> Iterator[Row]:
    """Yield the report's lines."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [NBCORE, "reproduce", "imnb", "--out", folder]
        run(*command, "--jobs", 1)  # compiles the loops
        usage: dict[int, list[Usage]] = {1: [], 2: []}
        for jobs in [1, 2] * 5:  # in turns, since the speed of a shared machine drifts
            usage[jobs].append(run(*command, "--suite", "full", "--jobs", jobs))
            accuracy = pd.read_csv(folder / "accuracy.csv")
            pd.testing.assert_frame_equal(accuracy, imnb.stored().accuracy, check_exact=True)
        weka = time_weka(folder)

    one, two = (Usage(*np.median(runs, axis=0)) for runs in usage.values())
    pairs = [a.wall / b.wall for a, b in zip(usage[1], usage[2], strict=True)]
    theirs = REPEATS * (weka["seconds"] * weka["kind"].map(VARIANTS)).sum()
    difference = (weka["accuracy"] - weka["ours"]).abs()
    equal = int((difference < 1e-9).sum())
    yield Row(
        "`reproduce imnb --suite full`, CPU time",
        f"{one.cpu:.1f} s",
        f"Weka: {theirs:.0f} s, extrapolated from {weka['seconds'].sum():.0f} s",
        f"{theirs / one.cpu:.0f}× less",
        "60×",
        theirs / one.cpu >= 60,
    )
    yield Row(
        "its accuracies, first repeat",
        "",
        "Weka",
        f"{equal} of {len(weka)} equal; largest difference {100 * difference.max():.2f} points",
        "95% equal",
        equal >= 0.95 * len(weka),
    )
    memory = max(each.mebibytes for runs in usage.values() for each in runs)
    yield Row("its largest process", f"{memory:.0f} MiB", limit="1 GiB", within=memory <= 1024)
    yield Row(
        "the same on two workers, wall time",
        f"{two.wall:.1f} s",
        f"one worker: {one.wall:.1f} s",
        f"{one.wall / two.wall:.2f}× faster (pairs of runs: {min(pairs):.2f} to {max(pairs):.2f})",
        "1.7×",
        one.wall / two.wall >= 1.7,
    )


def time_weka(folder: Path) -> pd.DataFrame:
    """Run one repeat of each kind of classifier in Weka, and set our accuracies beside its own."""
    datasets = load_suite("imnb")
    files = [write_arff(data, folder / f"{data.name}.arff") for data in datasets]
    jar = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
    command = ["java", "-cp", jar, Path(__file__).with_name("WekaStudy.java"), *files]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    weka = pd.read_csv(io.StringIO(output))

    methods = {
        "gaussian": imnb.methods("published")["Laplace NB (Gaussian)"],
        "binned": imnb.methods("corrected")["MDL + MixedNB"],
    }
    design = {"cv": WekaStratifiedKFold(), "noise_model": imnb.paper_noise, "classes": "declared"}
    results = run_study(methods, datasets, noise=imnb.NOISE, **design)
    tables = {noise: results.table(noise) for noise in imnb.NOISE}
    return weka.assign(ours=[tables[r.noise][r.kind].iloc[r.file] for r in weka.itertuples()])


def write_arff(data: Dataset, path: Path) -> Path:
    """Write a data set for Weka, with numbers in place of names so that nothing needs quoting."""
    header, columns = ["@relation data"], []
    for j, column in enumerate([*(data.X[name] for name in data.X), data.y]):
        kind = "numeric"
        if column.dtype == "category":
            levels = range(len(column.cat.categories))
            kind, column = f"{{{','.join(map(str, levels))}}}", column.cat.rename_categories(levels)
        header.append(f"@attribute a{j} {kind}")
        columns.append(column.astype(object))
    body = pd.concat(columns, axis=1).to_csv(header=False, index=False, na_rep="?")
    path.write_text("\n".join([*header, "@data", body]))
    return path
