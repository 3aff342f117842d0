"""What the commands share: reading a user's files, messages, ``--classifier`` and workers."""

import argparse
import ast
import functools
import importlib
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._support.output import printing_backups
from .._support.prose import as_flags

FORMATS = "CSV, TSV, xlsx, Parquet, ARFF and more"
_CLASSIFIER = re.compile(
    r"(?:(?P<name>.+?)\s*=\s*)??(?P<module>[\w.]+):(?P<attribute>[\w.]+)(?P<arguments>\(.*\))?"
)
_MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
_READING: dict[str, dict[str, Any]] = {
    "groups": {"help": "a column, such as the patient, whose rows are never split between folds"},
    "noisy_target": {"help": "a column of labels as people gave them, to train on"},
    "drop": _MANY | {"help": "columns to leave out"},
    "categorical": _MANY | {"help": "columns to read as categories"},
    "numeric": _MANY | {"help": "columns to read as numbers; words count as missing"},
    "text": _MANY | {"help": "columns to read as free text, by their words"},
    "missing": _MANY | {"metavar": "VALUE", "help": "marks of a missing value, besides ?"},
    "delimiter": {"metavar": "CHAR", "help": "the character between values, 'tab' or 'whitespace'"},
    "decimal": {"metavar": "CHAR", "help": "the decimal mark, . or ,"},
    "encoding": {"metavar": "NAME", "help": "such as cp1250"},
    "header_line": {"type": int, "metavar": "N", "help": "the line with the names; 0 for none"},
    "sheet": {"metavar": "NAME", "help": "the worksheet of an xlsx file"},
}


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """Declare a flag for each keyword of ``read_dataset`` but the target."""
    group = parser.add_argument_group("reading the files")
    for name, settings in _READING.items():
        settings = {"metavar": "COLUMN", **settings}
        group.add_argument(f"--{name.replace('_', '-')}", **settings)
    group.add_argument("--keep", metavar="COLUMN", help="features, not identifiers", **_MANY)
    no_groups: dict[str, Any] = {"dest": "groups", "action": "store_const", "const": False}
    group.add_argument("--no-groups", help="take all rows as independent", **no_groups)


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return those flags' values, as keywords of ``prepare``."""
    return {name: v for name in (*_READING, "keep") if (v := getattr(args, name)) is not None}


def check_inputs(*files: Path) -> None:
    """Refuse a file that is not there."""
    for file in files:
        if not file.is_file():
            raise ValueError(f"{file}: there is no such file")


def print_summary(dataset: Any, *lines: str) -> None:
    """Say what was read, in these lines or in full. The warnings have gone to stderr already."""
    from ..datasets._dataset import facts, without_warnings

    lines = (*(lines or facts(dataset)), *without_warnings(dataset.notes))
    print(f"{dataset.name}: " + as_flags("\n  ".join(lines)), end="\n\n", flush=True)


def print_failure(what: str, error: Exception) -> None:
    """Tell in one line of an error in the user's own code."""
    reason = " ".join(f"{type(error).__name__}: {error}".split())
    print(f"nbcore: error: {what} failed: {reason}", file=sys.stderr)


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Show each warning as one line on stderr, and once, though every fold may repeat it."""

    @functools.cache
    def show(line: str) -> None:
        print(f"nbcore: warning: {as_flags(line)}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: show(str(message).strip().split("\n")[0])
        with printing_backups():
            yield


def add_classifier_option(parser: argparse.ArgumentParser, *, default: str | None = None) -> None:
    """Declare ``--classifier``: a single one if a default is named, and else a list."""
    parser.add_argument(
        "--classifier",
        action="store" if default else "append",
        default=None if default else [],
        metavar="module:Class",
        help="a scikit-learn classifier, or a function that makes one"
        + (f" (default: {default})" if default else "; repeatable")
        + ". With a name and arguments: "
        "'Forest=sklearn.ensemble:RandomForestClassifier(n_estimators=50)'",
    )


def load_classifiers(specs: list[str]) -> dict[str, Any]:
    """Make several classifiers, by name."""
    classifiers: dict[str, Any] = {}
    for name, classifier in map(load_classifier, specs):
        if name in classifiers:
            raise ValueError(f"two classifiers are called {name!r}; name one, as NAME=module:Class")
        classifiers[name] = classifier
    return classifiers


def load_classifier(spec: str) -> tuple[str, Any]:
    """Make the classifier that ``[NAME=]module:attribute[(key=literal, ...)]`` describes."""
    from .._support.estimators import users_own

    match = _CLASSIFIER.fullmatch(spec.strip())
    if not match:
        raise ValueError(
            f"--classifier takes module:Class, such as sklearn.tree:DecisionTreeClassifier; "
            f"got {spec!r}"
        )
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # for a module that lies beside the data
    try:
        found: Any = importlib.import_module(match["module"].removesuffix(".py"))
        found = functools.reduce(getattr, match["attribute"].split("."), found)
        if match["arguments"] or isinstance(found, type) or not hasattr(found, "fit"):
            call: Any = ast.parse(f"f{match['arguments'] or '()'}", mode="eval").body
            found = found(
                *map(_literal, call.args), **{k.arg: _literal(k.value) for k in call.keywords}
            )
    except Exception as error:  # the user's own code can raise anything
        reason = " ".join(str(error).split())
        raise ValueError(f"--classifier {spec}: {type(error).__name__}: {reason}") from None
    name = match["name"] or match["attribute"]
    users_own({name: found})  # refuses what is no classifier
    return name, found


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:
        raise ValueError(f"{ast.unparse(node)} is no number, quoted text or the like") from None


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    """Add ``--jobs`` and ``--scheduler`` to a subcommand."""
    parser.add_argument(
        "-j", "--jobs", type=int, default=-1, metavar="N", help="workers (default: one a core)"
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address"
    )


@contextmanager
def workers(args: argparse.Namespace, *, fork: bool = False) -> Iterator[int]:
    """Send the work to the cluster, if one was named, or to local workers; yield ``n_jobs``.

    ``fork`` is only for commands that run no user's code.
    """
    from .._support.workers import own_workers

    if args.jobs == 0:
        raise ValueError("--jobs must be a number of workers, or -1 for one a core")
    with own_workers(fork=fork) if args.scheduler is None else _cluster(args.scheduler):
        yield args.jobs


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    from joblib import parallel_config

    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ValueError("--scheduler needs Dask: pip install distributed") from None
    try:
        with Client(address), parallel_config(backend="dask"):
            yield
    except KilledWorker:
        raise ChildProcessError("one task killed several of the cluster's workers") from None
