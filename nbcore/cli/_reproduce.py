"""``nbcore reproduce``: run a paper's study and write its tables and figures."""

import argparse
import importlib
from pathlib import Path
from typing import Any

from .._support.output import check_folder
from ._options import (
    add_classifier_option,
    add_worker_options,
    load_classifiers,
    plain_warnings,
    workers,
)

_PAPERS = ["imnb", "pso"]
_OUR_STUDIES = ["robust", "stack", "noise", "sets", "tuning"]


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the subcommand."""
    parser = commands.add_parser(
        "reproduce",
        help="recompute a paper's tables and figures",
        description="Recompute a paper's tables and figures, and set them beside the published.",
    )
    parser.add_argument(
        "paper",
        choices=_PAPERS + _OUR_STUDIES,
        help="a paper, or our study of RobustNB, RobustStack, kinds of noise, sets of classes or "
        "tuning m",
    )
    parser.add_argument(
        "--protocol",
        choices=["published", "corrected"],
        help="what gives the printed figures (default), or what the paper describes",
    )
    parser.add_argument(
        "--suite",
        choices=["starter", "full"],
        default="starter",
        help="the data sets that come with nbcore (default), or all, downloaded on first use",
    )
    parser.add_argument(
        "--noise-model",
        metavar="KIND",
        help="run the ImNB study, by default its corrected protocol, under other noise: uniform, "
        "pair, borderline, instance or attribute",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: out/PAPER_PROTOCOL")
    parser.add_argument(
        "--results-dir", type=Path, metavar="DIR", help="keep finished work here, and resume"
    )
    adding = parser.add_argument_group("adding methods to the ImNB paper")
    add_classifier_option(adding)
    adding.add_argument(
        "--methods", nargs="+", metavar="NAME", help="nbcore's, as in compare: AODE, EF+mNB, ..."
    )
    add_worker_options(parser)
    return parser


def run(args: argparse.Namespace) -> int:
    """Run the subcommand. The status is 1 if a method failed; the rest is still written."""
    options: dict[str, Any] = {}
    if args.paper in _PAPERS:
        options["protocol"] = args.protocol or ("corrected" if args.noise_model else "published")
    elif args.protocol:
        raise ValueError(f"the study {args.paper!r} has one protocol; leave out --protocol")
    if (args.classifier or args.methods) and args.paper != "imnb":
        flag = "--classifier" if args.classifier else "--methods"
        raise ValueError(f"{flag} adds a method to the ImNB paper only; see nbcore compare")
    if args.noise_model:
        if args.paper != "imnb":
            raise ValueError("--noise-model applies to the ImNB paper only; see nbcore compare")
        options["noise_model"] = args.noise_model
    names = [args.paper, *(Path(option).stem for option in options.values())]
    out = args.out or Path("out", "_".join(names))
    check_folder(out)
    if args.classifier:
        options["classifiers"] = load_classifiers(args.classifier)
    if args.methods:
        options["methods"] = args.methods
    if args.results_dir:
        options["results_dir"] = args.results_dir
    paper = importlib.import_module(f"nbcore.papers.{args.paper}")
    with plain_warnings():
        with workers(args, fork=not args.classifier) as n_jobs:
            result = paper.reproduce(suite=args.suite, n_jobs=n_jobs, **options)
        paths = result.write(out)
    print(f"{result.summary()}\n\nWrote {len(paths)} files to {out}")
    return 0 if result.failures.empty else 1
