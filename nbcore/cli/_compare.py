"""``nbcore compare``: your own data and classifier against the papers' methods."""

import argparse
from itertools import cycle
from pathlib import Path
from typing import Any

from ._options import (
    FORMATS,
    add_classifier_option,
    add_reading_options,
    add_worker_options,
    check_inputs,
    load_classifiers,
    plain_warnings,
    print_summary,
    reading_options,
    workers,
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the subcommand."""
    parser = commands.add_parser(
        "compare",
        help="compare classifiers under label noise on your own files",
        description="Compare your classifiers with the papers' methods under label noise, and "
        "write report.html, scores.csv, and LaTeX tables and PDF figures in exports/.",
    )
    add = parser.add_argument
    files = add("files", nargs="+", type=Path, metavar="FILE", help=FORMATS)
    files.required = False  # they may follow --scoring, which then takes them; see _files
    add(
        "--target",
        action="append",
        metavar="COLUMN",
        help="the class column (default: the last); give it once, or once for each file",
    )
    add_classifier_option(parser)
    add("--math", action="store_true", help="typeset $...$ in your classifiers' names")
    add("--out", type=Path, default=Path("out/compare"), metavar="DIR", help="default: %(default)s")

    add = parser.add_argument_group("the study").add_argument
    add(
        "--noise",
        nargs="+",
        type=float,
        default=[0.0, 0.1, 0.2, 0.3],
        metavar="RATE",
        help="fractions of the training labels to change (default: 0 0.1 0.2 0.3)",
    )
    add(
        "--methods",
        nargs="*",
        metavar="NAME",
        help="nbcore's methods to run (default: ClassicalNB LaplaceNB mNB ImNB MixedNB RobustNB; "
        "also PSO-NB, C4.5, k-NN, AODE, HiddenNB, TreeAugmentedNB, WeightedNB, and the noise "
        "filters ENN+mNB, EF+mNB and IPF+mNB)",
    )
    add(
        "--noise-model",
        default="uniform",
        metavar="KIND",
        help="uniform (default), pair, borderline, instance, attribute (noise in the features), "
        "or a transition matrix as a CSV file",
    )
    add(
        "--scoring",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="one or more of accuracy (default), balanced_accuracy, neg_log_loss, roc_auc, u65 and "
        "other scorers; the advice follows the first",
    )
    add(
        "--against",
        metavar="NAME",
        help="the method that wins and losses are counted against (default: your first, or ImNB)",
    )
    add("--folds", type=int, default=10, metavar="K", help="default: 10")
    add("--repeats", type=int, default=10, metavar="N", help="default: 10")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--no-encode", action="store_true", help="hand your classifiers the columns as they are")
    add("--results-dir", type=Path, metavar="DIR", help="keep finished work here, and resume")

    add_reading_options(parser)
    add_worker_options(parser)
    return parser


def run(args: argparse.Namespace) -> int:
    """Run the subcommand. The status is 1 if a classifier failed; the report is still written."""
    from ..report import compare
    from ..report._comparison import check_out
    from ..robust._noise_models import as_noise_model
    from ..study._scoring import check_scoring
    from ..study._tasks import check_rates

    files, scoring = _files(args)
    check_rates(args.noise)
    check_scoring(scoring)
    noise_model = as_noise_model(args.noise_model)
    check_out(args.out, files)
    classifiers = load_classifiers(args.classifier)
    with plain_warnings():
        datasets = _read(files, classifiers, args)
        with workers(args) as n_jobs:
            comparison = compare(
                datasets,
                classifiers,
                methods=args.methods,
                noise=args.noise,
                noise_model=noise_model,
                scoring=scoring,
                folds=args.folds,
                repeats=args.repeats,
                random_state=args.seed,
                encode=not args.no_encode,
                math=args.math,
                against=args.against,
                n_jobs=n_jobs,
                results_dir=args.results_dir,
            )
        print(
            comparison, "", *comparison.findings(), "", *comparison.advice(), sep="\n", flush=True
        )
        print(f"\nWrote {comparison.write(args.out)}")
    return 0 if comparison.results.failures.empty else 1


def _files(args: argparse.Namespace) -> tuple[list[Path], list[str]]:
    """Return the files and the scorers, also of ``--scoring accuracy FILE``."""
    files, scoring = args.files or [], args.scoring or ["accuracy"]
    if not files:
        files = [Path(name) for name in scoring[1:] if "." in name or Path(name).is_file()]
        scoring = [name for name in scoring if Path(name) not in files]
    if not files:
        raise ValueError("name at least one FILE to compare the methods on")
    return files, scoring


def _read(files: list[Path], classifiers: dict[str, Any], args: argparse.Namespace) -> list[Any]:
    from ..datasets._prepare import file_names, prepare

    targets = args.target or [None]
    if len(targets) not in (1, len(files)):
        raise ValueError("give --target once, or once for each file")
    check_inputs(*files)
    options = reading_options(args)
    options.update(classifiers=classifiers.values(), encode=not args.no_encode, folds=args.folds)
    datasets = []
    for name, file, target in zip(file_names(files), files, cycle(targets)):
        datasets += prepare({name: file}, target=target, **options)
    for dataset in datasets:
        print_summary(dataset)
    return datasets
