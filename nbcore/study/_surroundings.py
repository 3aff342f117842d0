"""What a user's code takes from around it: its modules' values, files and the environment.

A worker imports modules afresh, so it is sent the values that they have in the study's process.
Files and environment variables cannot be known beforehand, so they are noted as a fit reads them.
"""

import hashlib
import os
import pickle
import pkgutil
import platform
import sys
import traceback
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from itertools import takewhile
from typing import Any

from joblib import wrap_non_picklable_objects

from .._support.code import is_installed, is_users, module_values, reached

Reads = dict[str, str | None]  # by "file PATH" or "variable NAME": a digest, or None if absent

_entered: set[Any] = set()


class ModuleValues:
    """The values that some code reads in the user's modules. They are gathered only for workers."""

    def __init__(self, code: Any) -> None:
        self.code, self.home, self.study = code, (platform.node(), os.getpid()), uuid.uuid4()

    @cached_property
    def pickles(self) -> dict[tuple[str, str], bytes]:
        """Each value that can be sent, by its owner and its name."""
        return {key: p for key, value in module_values(self.code).items() if (p := _pickled(value))}

    def __getstate__(self) -> dict[str, Any]:
        return {"home": self.home, "study": self.study, "pickles": self.pickles}

    def restore(self) -> None:
        """In a worker, assign once those values that differ from its own."""
        if self.home == (platform.node(), os.getpid()) or self.study in _entered:
            return
        for (path, name), sent in self.pickles.items():
            # A module that a worker cannot import is not used there, and a read-only name is equal.
            with suppress(ImportError, AttributeError):
                owner = pkgutil.resolve_name(path)
                if name not in vars(owner) or _pickled(vars(owner)[name]) != sent:
                    setattr(owner, name, pickle.loads(sent)[0])
        _entered.add(self.study)

    def clear_caches(self, code: Any, methods: tuple[str, ...]) -> None:
        """Make a loader under ``functools.cache`` read its file again, once for each method."""
        if (self.study, methods) not in _entered:
            _entered.add((self.study, methods))
            for item in reached(code):
                if hasattr(type(item), "cache_clear") and is_users(item.__wrapped__):
                    item.cache_clear()


def _pickled(value: Any) -> bytes | None:
    with suppress(Exception):  # a worker has locks and connections of its own
        return pickle.dumps(wrap_non_picklable_objects([value], keep_wrapper=False))
    return None


def current_digest(source: str) -> str | None:
    """Return the digest of what a file or an environment variable holds now."""
    kind, name = source.split(" ", 1)
    if kind == "variable":
        value = os.environ.get(name)
        return None if value is None else hashlib.sha256(os.fsencode(value)).hexdigest()
    if os.path.isfile(name):  # reading a pipe would empty it
        with suppress(OSError), open(name, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return None


_watchers: list[tuple[Reads, set[str]]] = []  # each with all the sources that it has met
# The modules and compiled code that these load are identified as code.
_LOADERS = ("importlib", "linecache", "numba", "llvmlite", "zipimport")


@contextmanager
def noting_reads() -> Iterator[Reads]:
    """Note the files that Python opens, and the environment variables that users' code reads."""
    _listen()
    reads: Reads = {}
    before, os.environ.__class__ = os.environ.__class__, _WatchedEnvironment
    _watchers.append((reads, set()))
    try:
        yield reads
    finally:
        _watchers.pop()
        os.environ.__class__ = before


def _note(source: str, *, read: bool = True) -> None:
    """Take a source's digest when it is first met. What a fit wrote itself is no input."""
    first = [reads for reads, met in _watchers if source not in met]
    for _, met in _watchers:
        met.add(source)  # before the digest, which reads it too
    for reads in first if read else ():
        reads[source] = current_digest(source)


def _callers() -> Iterator[Any]:
    """Yield the frames between a read and the study, the innermost first."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(2)))
    return takewhile(
        lambda f: not f.f_globals.get("__name__", "").startswith("nbcore.study"), frames
    )


@cache  # a hook cannot be taken away, so one serves all studies
def _listen() -> None:
    def hook(event: str, arguments: tuple) -> None:
        if event != "open" or not _watchers or isinstance(arguments[0], int):
            return
        path, flags = os.fsdecode(arguments[0]), arguments[2]
        if is_installed(path) or path.startswith(("/proc/", "/sys/", "/dev/")):
            return
        if not any(f.f_globals.get("__name__", "").startswith(_LOADERS) for f in _callers()):
            _note(f"file {path}", read=not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL))

    sys.addaudithook(hook)


class _WatchedEnvironment(os._Environ):
    def __getitem__(self, name: str) -> str:
        # Libraries look up such things as the number of threads, which differs in a worker.
        names = (frame.f_globals.get("__name__", "") for frame in _callers())
        reader = next(
            (n for n in names if n.partition(".")[0] not in sys.stdlib_module_names), None
        )
        if reader is not None and (reader not in sys.modules or is_users(sys.modules[reader])):
            _note(f"variable {name}")
        return super().__getitem__(name)
