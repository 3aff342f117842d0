"""How RobustNB's fit scales: ``python -m benchmarks.robust_nb``. Exits 1 beyond a limit."""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from nbcore import RobustNB, add_label_noise, load_dataset

from .measure import Row, cpu_time, peak_mebibytes, run


def synthetic(n: int) -> tuple[NDArray, NDArray]:
    """Return 20 correlated numeric features and five classes, with 20% of the labels wrong."""
    rng = np.random.default_rng(0)
    centres, y = rng.normal(size=(5, 20)), rng.integers(5, size=n)
    X = centres[y] + rng.normal(size=(n, 20)) + rng.normal(size=(n, 1))
    return X, add_label_noise(y, 0.2, random_state=0)


def rows() -> Iterator[Row]:
    """Measure each fit, after a first one has compiled the code."""
    RobustNB().fit(*synthetic(100))
    letter = load_dataset("letter")
    seconds, _ = cpu_time(lambda: RobustNB().fit(letter.X, letter.y))
    yield Row("letter", f"{seconds:.1f} CPU-s", limit="10 s", within=seconds <= 10)

    costs = []
    for n in (100_000, 1_000_000):
        fit = partial(RobustNB().fit, *synthetic(n))
        costs.append((cpu_time(fit, repeats=1)[0], peak_mebibytes(fit)))
        yield Row(f"{n:,} x 20", "{:.1f} CPU-s, {:.0f} MiB beyond the input".format(*costs[-1]))
    time, memory = np.divide(costs[1], costs[0])
    growth = f"{time:.1f}x the time, {memory:.1f}x the memory"
    yield Row("ten times the rows", growth, limit="13x", within=bool(max(time, memory) <= 13))

    code = "from benchmarks.robust_nb import *; RobustNB().fit(*synthetic(1_000_000))"
    peak = run(sys.executable, "-c", code).mebibytes
    yield Row(
        "1,000,000 x 20, whole process", f"{peak:.0f} MiB", limit="4 GiB", within=peak <= 4096
    )


def report(measured: Iterator[Row]) -> int:
    """Print a Markdown table, and return the exit status."""
    print("| fit | measured | limit | within it |\n" + "| --- " * 4 + "|")
    beyond = False
    with threadpool_limits(1):
        for row in measured:
            verdict = "" if not row.limit else "yes" if row.within else "NO"
            print(f"| {row.work} | {row.ours} | {row.limit} | {verdict} |", flush=True)
            beyond |= not row.within
    return int(beyond)


if __name__ == "__main__":
    sys.exit(report(rows()))
