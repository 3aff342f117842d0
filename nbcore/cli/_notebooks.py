"""``nbcore notebooks``: run the series headlessly."""

import argparse
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from .._support.output import check_folder, writing_folder

_TIMEOUT = 6 * 3600  # with suite="full", one cell may hold a whole study


def add_parser(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    """Add the subcommand."""
    parser = commands.add_parser(
        "notebooks",
        help="run the notebooks into a folder, with HTML copies",
        description="Run the notebooks through papermill into a folder, with HTML copies.",
        epilog="example: nbcore notebooks m_sweep full_comparison -p suite full",
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="number or name (default: all)")
    parser.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter in the chosen notebooks that have it; write a list as '[0, 0.1]'",
    )
    parser.add_argument(
        "--student", action="store_true", help="put cells to answer in where the solutions are"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: out/notebooks, or out/student"
    )
    parser.add_argument(
        "-j",
        "--jobs",
        type=int,
        default=1,
        metavar="N",
        help="notebooks to run at once, or -1 for one a core (default: 1)",
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=_TIMEOUT,
        metavar="SECONDS",
        help="fail a notebook if one cell takes longer; 0 for no limit (default: %(default)s)",
    )
    return parser


def run(args: argparse.Namespace) -> int:
    """Run the chosen notebooks; one that fails does not stop the others."""
    import nbformat
    from joblib import effective_n_jobs

    from ..course import _series as series
    from ..course._html import with_manual_links, write_pages
    from ..course._run import execute_all

    if args.jobs == 0:
        raise ValueError("--jobs must be a number of notebooks, or -1 for one a core")
    if not 0 <= args.timeout <= 10**6:
        raise ValueError(
            f"--timeout must be from 0 (no limit) to 1e6 seconds; got {args.timeout:g}"
        )
    paths = series.choose(args.names)
    notebooks = {path.stem: with_manual_links(series.read(path), args.student) for path in paths}
    parameters = series.parse_parameters(args.parameter, notebooks)
    out = args.out or Path("out", "student" if args.student else "notebooks")
    check_folder(out, [path.name for path in paths], inputs=paths)
    if args.student:
        notebooks = {name: series.student_copy(nb) for name, nb in notebooks.items()}
        series.check_handout_folder(out)
    else:
        series.check_solution_folder(out)

    failed = []
    jobs = effective_n_jobs(args.jobs)
    runs = execute_all(notebooks, parameters, jobs=jobs, timeout=args.timeout or None)
    with _exit_on_sigterm(), closing(runs):
        for name, executed, failure, seconds in runs:
            with writing_folder(out, "notebooks", keep_earlier=True, inputs=paths) as stage:
                nbformat.write(executed, stage / f"{name}.ipynb")
            print(f"{name} ...", "FAILED" if failure else f"ok ({seconds:.0f} s)", flush=True)
            if failure:
                failed.append(name)
                print(f"nbcore: {name}: {failure}", file=sys.stderr)
        for fault in write_pages(out, args.student):
            print(f"nbcore: {fault}, so it has no page; run it again", file=sys.stderr)
    print(f"Open {out / 'index.html'}")
    if failed:
        print(f"nbcore: error: {', '.join(sorted(failed))} failed", file=sys.stderr)
    return 1 if failed else 0


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """Make SIGTERM unwind the stack, as Ctrl-C does, so that no kernel is left behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
