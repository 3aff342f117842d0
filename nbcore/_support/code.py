"""Take a value apart into all that determines it, a user's code and what that reads included.

Pickles will not do: they name a class without its code, and differ from process to process.
"""

import dis
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

_LIBRARIES = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))

# Ways to reach a variable by a name that is only known at run time.
_BY_NAME = {
    *("eval", "query", "exec", "globals", "import_module", "__import__", "get_ipython"),
    *("_getframe", "currentframe", "f_globals", "__globals__"),
}


class UnidentifiableError(Exception):
    """There is no telling whether a value is the one that an earlier run had."""


def fingerprint(value: Any) -> str:
    """Return a SHA-256 that is the same for equal values in any process."""
    return _Digester().digest(value)


def reached(value: Any) -> list[Any]:
    """List the objects that a value holds or its code reads, without entering a library."""
    (collector := _Collector()).digest(value)
    return [item for item, _ in collector.seen.values()]


def module_values(value: Any) -> dict[tuple[str, str], Any]:
    """Return what a value's code reads in the user's importable modules, classes and functions.

    The keys are an owner, as "module:Class", and a name in it.
    """
    found: dict[tuple[str, str], Any] = {}
    for item in filter(is_users, reached(value)):
        module = item.__name__ if isinstance(item, ModuleType) else item.__module__
        path = getattr(item, "__qualname__", "")
        if "<" in path:  # what is defined in a function travels whole, with its values
            continue
        owners = {(module, path): _members(item)}
        if isinstance(item, FunctionType):
            around = item.__globals__
            names = {name for _, name in _names_read(item.__code__)}
            names = set(around) - _BOOKKEEPING if _by_name(item.__code__) else names
            owners[module, path].pop("__wrapped__", None)
            owners[around.get("__name__"), ""] = {n: around[n] for n in names if n in around}
        for (module, path), values in owners.items():
            if module != "__main__" and is_users(sys.modules.get(module)):
                found |= {(f"{module}:{path}", name): v for name, v in values.items()}
    return found


def is_users(value: Any) -> bool:
    """Tell whether a value is a module, class or function that no library's version identifies."""
    return isinstance(value, type | FunctionType | ModuleType) and not _released_name(value)


def is_installed(file: str) -> bool:
    """Tell whether a file belongs to Python or a library, rather than to the user."""
    return file.startswith(_LIBRARIES)


class _Digester:
    def __init__(self) -> None:
        self.seen: dict[int, tuple[Any, str]] = {}

    def digest(self, value: Any) -> str:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | complex | str | bytes):
            return repr(value)
        if id(value) not in self.seen:
            self.seen[id(value)] = value, "(itself)"  # holding it keeps its id from being reused
            if isinstance(value, set | frozenset):
                digests = sorted(map(self.digest, value))
            else:
                digests = [self.digest(part) for part in self._parts(value)]
            self.seen[id(value)] = value, hashlib.sha256(" ".join(digests).encode()).hexdigest()
        return self.seen[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        """Take a value apart into what determines it."""
        if type(value) in (list, tuple):
            return [type(value).__name__, *value]
        if isinstance(value, Mapping):
            if value is sys.modules:
                raise UnidentifiableError("its code reads sys.modules")
            more = [getattr(value, "default_factory", None), getattr(value, "__dict__", None)]
            return [
                "mapping",
                *value.items(),
                *([] if type(value) is dict else [type(value), more]),
            ]
        if isinstance(value, pd.DataFrame):
            return ["table", value.index, *value.reset_index(drop=True).items()]
        if isinstance(value, pd.Index):
            return [*value.names, repr(value) if type(value) is pd.RangeIndex else value.to_numpy()]
        if isinstance(value, pd.Series):
            index = [value.index, value.name]
            if isinstance(value.dtype, pd.CategoricalDtype):
                levels = value.cat.categories.tolist()
                return [levels, value.cat.ordered, value.cat.codes.to_numpy(np.int64), *index]
            return [value.to_numpy(), *index]
        if type(value) in (np.ndarray, np.memmap):
            if value.dtype.kind in "OU":
                return [value.shape, *value.ravel().tolist()]
            return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        if isinstance(value, BuiltinFunctionType | FunctionType) and value.__name__ in _BY_NAME:
            raise UnidentifiableError(f"its code can read any variable through {value.__name__}")
        if isinstance(value, type | FunctionType | ModuleType):
            return _released_name(value) or _own_code(value)
        return _code(value) if isinstance(value, CodeType) else _object(value)


class _Collector(_Digester):
    """Goes where a digest goes, but not through data, and on past what cannot be identified."""

    def digest(self, value: Any) -> str:
        if not isinstance(value, np.ndarray | pd.Series | pd.DataFrame):
            with suppress(Exception):
                return super().digest(value)
        return ""


def _object(value: Any) -> list[Any]:
    if isinstance(value, staticmethod | classmethod):
        return [type(value), value.__func__]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, cached_property):
        return [type(value), value.func]
    if callable(value) and hasattr(value, "__wrapped__"):  # functools.cache pickles only a name
        own = {} if _released_name(type(value)) else vars(value)
        return [type(value), value.__wrapped__, *own.items()]
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:  # a lock or an open file has no value to compare
        raise UnidentifiableError(
            f"it holds a {type(value).__name__}, which has no value"
        ) from None
    if isinstance(recipe, str):
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _released_name(value: Any) -> list[Any]:
    """Identify library code by its name and version; return nothing for the user's own."""
    module = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
    package, name = module.partition(".")[0], getattr(value, "__qualname__", "")
    # functools.wraps copies a function's name, but not the place where it was written.
    home = value.__globals__.get("__name__", "") if isinstance(value, FunctionType) else module
    if "<" in name or home.partition(".")[0] != package:  # a lambda is more than its name, too
        return []
    if package == "__main__":  # a script or notebook, wherever the program that runs it lives
        return []
    if package == "nbcore":
        return [package, name]
    library = sys.modules.get(package)
    file = getattr(library, "__file__", None)
    if package in sys.stdlib_module_names and (file is None or is_installed(file)):
        return [module, name]
    if not is_installed(file or ""):
        return []
    return [module, name, str(getattr(library, "__version__", "")) or _sources(library)]


def _sources(module: Any) -> list[bytes]:
    """Read a module's file, or all the files of a package."""
    files = [file for path in getattr(module, "__path__", []) for file in Path(path).rglob("*.py")]
    if not files and getattr(module, "__file__", None):
        files = [Path(module.__file__)]
    return [file.read_bytes() for file in sorted(files)]


def _own_code(value: Any) -> list[Any]:
    """Take the user's own code apart, with every value that it reads from around it."""
    if isinstance(value, ModuleType):
        return [value.__name__, _sources(value), _members(value)]
    if isinstance(value, type):
        return [value.__qualname__, type(value), value.__bases__, _members(value)]
    around, code = _surroundings(value), value.__code__
    if "modules" in code.co_names and any(item is sys for item in around.values()):
        around["modules"] = sys.modules
    return [code, value.__defaults__, value.__kwdefaults__, vars(value), around]


def _by_name(code: CodeType) -> list[str]:
    words = (word for part in _with_inner(code) for word in (*part.co_names, *part.co_consts))
    return sorted(_BY_NAME & {word for word in words if type(word) is str})


def _code(code: CodeType) -> list[Any]:
    for name in _by_name(code):
        raise UnidentifiableError(f"{code.co_name} can read any variable through {name}")
    arguments = [code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags]
    names = [code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars]
    return [code.co_code, code.co_consts, code.co_exceptiontable, *arguments, *names]


# What Python and scikit-learn note down on a class or a module, sometimes only once it is used.
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__doc__", "__module__", "__slotnames__", "__firstlineno__"),
    *("__builtins__", "__loader__", "__spec__", "__file__", "__cached__", "__path__"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__warningregistry__"),
    *("__dataclass_fields__", "__orig_bases__", "__parameters__", "_abc_impl"),
}


def _members(value: Any) -> dict[str, Any]:
    """Return what a class, a module or a function has as its attributes."""
    return {name: item for name, item in sorted(vars(value).items()) if name not in _BOOKKEEPING}


def _surroundings(function: FunctionType) -> dict[str, Any]:
    """Collect the globals, enclosing variables and modules that a function uses."""
    code, found = function.__code__, {}
    for operation, name in _names_read(code):
        if operation == "IMPORT_NAME":
            for module in (name, function.__globals__.get("__package__")):  # it may be relative
                with suppress(ImportError, ValueError):
                    found[f"import {module}"] = import_module(module or "")
        elif name in function.__globals__:
            found[name] = function.__globals__[name]
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            found[name] = cell.cell_contents
    return found


@cache
def _names_read(code: CodeType) -> list[tuple[str, str]]:
    reading = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS", "IMPORT_NAME")
    steps = [step for part in _with_inner(code) for step in dis.get_instructions(part)]
    return [(step.opname, step.argval) for step in steps if step.opname in reading]


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _with_inner(inner)
