"""The ``nbcore`` command.

Each subcommand's module has ``add_parser`` and ``run``, and imports the library only inside
``run``, so that ``--help`` answers at once.
"""

import argparse
import io
import sys
from collections.abc import Sequence

from .. import __version__
from .._support.output import printing_backups
from .._support.prose import as_flags
from . import _audit, _compare, _fetch, _notebooks, _predict, _reproduce

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the ``nbcore`` command.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments; by default those of the process.

    Returns
    -------
    int
        The exit status: 0 on success, 1 if part of the work failed, 2 on bad input.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe under Windows-1252 has no χ or −
            stream.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="nbcore", description="A research companion to two naive Bayes papers."
    )
    parser.add_argument("--version", action="version", version=f"nbcore {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (_notebooks, _reproduce, _compare, _audit, _predict, _fetch):
        command.add_parser(commands).set_defaults(run=command.run)
    args = parser.parse_args(argv)
    try:
        with printing_backups():
            return int(args.run(args))
    except (ValueError, OSError) as error:
        print(f"nbcore: error: {as_flags(str(error))}", file=sys.stderr)
        return 1 if isinstance(error, ChildProcessError) else 2
    except KeyboardInterrupt:
        print("nbcore: interrupted", file=sys.stderr)
        return 130
