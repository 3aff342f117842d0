"""Run jobs in worker processes, so that a crash costs one job and no worker outlives its parent.

joblib's own pool gives up all jobs when one worker dies, and cannot say whose fault it was. So each
worker here is a pool of one. A backend of threads or of a cluster, such as Dask, is used as it is.
"""

import multiprocessing
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pickle import PicklingError
from typing import Any, NamedTuple

import psutil
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.externals.loky import ProcessPoolExecutor
from joblib.parallel import LokyBackend, MultiprocessingBackend, get_active_backend

from .code import is_installed

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_start: ContextVar[str | None] = ContextVar("start", default=None)
_idle: dict[Any, list[Any]] = {}  # a worker takes seconds to start, so the next study reuses it


class Lost(NamedTuple):
    """Stands for the result of a job whose worker could not finish it."""

    reason: str


@contextmanager
def own_workers(*, fork: bool) -> Iterator[None]:
    """Serve a command: keep users' code out of this process even with one job, or else fork.

    A forked worker saves the seconds of its imports, but is only safe for our own code.
    """
    token = _start.set("fork" if fork else "isolate")
    try:
        yield
    finally:
        _start.reset(token)
        _dismiss_idle()


def run_jobs(
    function: Callable[[Any], Any], queue: deque, n_jobs: int | None
) -> Iterator[tuple[Any, Any]]:
    """Empty a queue of jobs, and yield each with its result, or ``Lost``, as it finishes.

    The caller may change the queue between results.
    """
    backend = get_active_backend()[0]
    local = isinstance(backend, LokyBackend | MultiprocessingBackend)
    n = effective_n_jobs(n_jobs) if local else 0
    if n > 1 or (local and _start.get() == "isolate"):
        yield from _in_workers(function, queue, n)
    # Some backends can only return all results at once.
    return_as = "generator_unordered" if backend.supports_return_generator else "list"
    while queue:
        if local:
            yield (job := queue.popleft()), function(job)
            continue
        jobs = list(queue)
        queue.clear()
        parallel = Parallel(n_jobs, return_as=return_as, batch_size=1)
        for i, result in parallel(delayed(_numbered)(function, *job) for job in enumerate(jobs)):
            yield jobs[i], result


def _numbered(function: Callable[[Any], Any], i: int, job: Any) -> tuple[int, Any]:
    return i, function(job)


def _in_workers(function: Callable[[Any], Any], queue: deque, n: int) -> Iterator[tuple[Any, Any]]:
    surroundings = _surroundings()
    free, busy = _idle.pop(surroundings, []), {}  # type: list[Any], dict[Any, Any]
    _dismiss_idle()

    def hand_out() -> None:
        while queue and len(busy) < n:
            worker = free.pop() if free else _new_worker()
            with suppress(BrokenExecutor):  # it was killed while idle
                busy[worker.submit(_unnested, function, queue[0])] = worker, queue[0]
                queue.popleft()

    try:
        while queue or busy:
            hand_out()
            future = wait(busy, return_when=FIRST_COMPLETED).done.pop()
            worker, job = busy.pop(future)
            error = future.exception()
            if isinstance(error, BrokenExecutor):
                unread = "un-serialize" in str(error)
                yield job, Lost(_UNSENT if unread else "its worker crashed, exited or was killed")
                continue
            free.append(worker)
            hand_out()  # the worker need not wait while its result is stored
            yield job, Lost(_UNSENT) if isinstance(error, PicklingError) else future.result()
    finally:
        for worker, _ in busy.values():
            worker.shutdown(kill_workers=True)
        _idle[surroundings] = free


_UNSENT = "it cannot be pickled and sent to a worker; run_study with one job needs no worker"


def _new_worker() -> Any:
    forks = _start.get() == "fork" and sys.platform == "linux"
    start = {"context": multiprocessing.get_context("fork")} if forks else {"env": _ONE_THREAD}
    return ProcessPoolExecutor(
        1, timeout=300, initializer=_leave_with, initargs=(os.getpid(),), **start
    )


def _dismiss_idle() -> None:
    while _idle:
        for worker in _idle.popitem()[1]:
            worker.shutdown(kill_workers=True)


def _surroundings() -> Any:
    """Sum up what a worker takes from this process as it starts, the user's modules included."""
    files = (vars(m).get("__file__") for m in list(sys.modules.values()) if hasattr(m, "__dict__"))
    own = [f for f in files if isinstance(f, str) and not is_installed(f) and os.path.isfile(f)]
    edits = frozenset((file, os.path.getmtime(file)) for file in own)
    return os.getpid(), _start.get(), os.getcwd(), *sys.path, *os.environ.items(), edits


def _unnested(function: Callable[[Any], Any], job: Any) -> Any:
    with parallel_config(backend="threading"):  # as in joblib's workers: no pools within pools
        return function(job)


def _leave_with(parent: int) -> None:
    """End this worker when its parent has gone, even by SIGKILL, which the parent cannot act on."""

    def watch() -> None:
        me = psutil.Process()
        while parent in (ancestor.pid for ancestor in me.parents()):
            time.sleep(0.5)
        for child in me.children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def progress_bar(total: int, progress: bool | str, unit: str) -> Any:
    """Return a tqdm bar; with ``progress="auto"`` it appears only if the work takes a while."""
    if progress not in (True, False, "auto"):
        raise ValueError(f"progress must be True, False or 'auto'; got {progress!r}")
    auto = progress == "auto"
    if not (_someone_is_watching() if auto else progress):
        from tqdm import tqdm

        return tqdm(disable=True)
    from tqdm.auto import tqdm

    return tqdm(total=total, unit=unit, unit_scale=total > 999, delay=2 * auto, leave=not auto)


def _someone_is_watching() -> bool:
    if os.environ.get("NBCORE_PROGRESS") == "0":
        return False
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if kernel := getattr(shell, "kernel", None):
        # A live front end offers to answer input(); papermill and nbval do not.
        return bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
    return sys.stderr.isatty()
