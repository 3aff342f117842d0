"""RobustStack's time: ``python -m benchmarks.robust_stack``. Exits 1 beyond a limit."""

import sys
from collections.abc import Iterator
from functools import partial

from nbcore import RobustStack, add_label_noise, load_dataset
from nbcore.papers.robust import TunedForest

from .measure import Row, cpu_time
from .robust_nb import report, synthetic


def rows() -> Iterator[Row]:
    """Measure each fit, after a first one has compiled the code."""
    stack, forest = RobustStack(random_state=0), TunedForest(random_state=0)
    stack.fit(*synthetic(100))
    tables = {}
    for name in ("iris", "vote", "soybean"):
        data = load_dataset(name)
        tables[name] = data.X, add_label_noise(data.y, 0.2, random_state=0)
    tables["10,000 x 20"] = synthetic(10_000)
    for name, table in tables.items():
        ours, theirs = (cpu_time(partial(m.fit, *table), repeats=1)[0] for m in (stack, forest))
        measured = f"{ours:.1f} CPU-s, {ours / theirs:.1f}x the tuned forest's"
        yield Row(name, measured, limit="4x", within=ours <= 4 * theirs)


if __name__ == "__main__":
    sys.exit(report(rows()))
