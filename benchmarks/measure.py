"""Ways to time a function or a command."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

NBCORE = str(Path(sys.executable).with_name("nbcore"))


class Row(NamedTuple):
    """One line of the report."""

    work: str
    ours: str
    peer: str = ""
    result: str = ""
    limit: str = ""  # to catch a slowdown
    within: bool = True


class Usage(NamedTuple):
    """What a command took, its child processes included."""

    cpu: float
    wall: float
    mebibytes: float  # of the largest single process


def cpu_time(function: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """Return the least CPU time of a few calls, and the function's answer."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        answer = function()
        times.append(time.process_time() - start)
    return min(times), answer


def peak_mebibytes(function: Callable[[], Any]) -> float:
    """Return the most memory that a call holds at once, beyond its input."""
    tracemalloc.start()
    function()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 2**20


def run(*command: Any) -> Usage:
    """Run a command to its end."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Usage(
        usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / unit
    )
