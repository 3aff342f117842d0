"""``nbcore audit``: ask for some rows to be checked, and measure the share of wrong labels."""

import argparse
from pathlib import Path
from typing import Any

from .._support.output import check_folder
from . import _options


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the subcommand."""
    parser = commands.add_parser(
        "audit",
        help="find the wrong labels in a file, and measure their share",
        description="Write a sheet that starts with the rows to check. Fill in their right labels "
        "and audit the sheet, to get the share of wrong labels, the next rows and a corrected "
        "copy. The file itself is never changed.",
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help=f"{_options.FORMATS}; or a filled-in sheet")
    add("--checked", type=Path, metavar="SHEET", help="a filled-in sheet from an audit of FILE")
    add("--target", metavar="COLUMN", help="the class column (default: the last)")
    add("--batch", type=int, default=100, metavar="N", help="rows to ask for (default: 100)")
    add("--out", type=Path, default=Path("out/audit"), metavar="DIR", help="default: %(default)s")
    _options.add_classifier_option(parser, default="RobustStack")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("-j", "--jobs", type=int, default=-1, metavar="N", help="threads (default: one a core)")
    add = parser.add_argument_group("several annotators, whose consensus is audited").add_argument
    add("--annotators", nargs="+", action="extend", metavar="COLUMN", help="a column for each")
    add("--item", metavar="COLUMN", help="with a line for each label: what was labelled")
    add("--annotator", metavar="COLUMN", help="and by whom; the label is in --target")
    _options.add_reading_options(parser)
    return parser


def run(args: argparse.Namespace) -> int:
    """Run the subcommand."""
    from ..audit._answers import SHAPE
    from ..audit._audit import audit_review
    from ..audit._review import open_review

    _options.check_inputs(*filter(None, [args.file, args.checked]))
    if args.jobs == 0:
        raise ValueError("--jobs must be a number of threads, or -1 for one a core")
    if not 0 <= args.seed < 2**32:
        raise ValueError(f"--seed must be from 0 to {2**32 - 1}; got {args.seed}")
    if args.batch < 1:
        raise ValueError(f"--batch must be a number of rows; got {args.batch}")
    with _options.plain_warnings():
        name, model = _options.load_classifier(args.classifier) if args.classifier else ("", None)
        options = _options.reading_options(args) | {
            key: getattr(args, key) for key in ("target", *SHAPE)
        }
        review = open_review(args.file, args.checked, model, options, args.out, n_jobs=args.jobs)
        check_folder(args.out, ["rows.csv", "rows.xlsx"], inputs=review.data.inputs)
        _options.print_summary(review.data)
        try:
            audit = audit_review(review, model, random_state=args.seed, n_jobs=args.jobs)
        except Exception as error:  # the user's own code can raise anything
            if model is None:
                raise
            _options.print_failure(f"the audit with {name}", error)
            return 1
        files = audit.write(args.out, args.batch)
    print(audit.summary(args.batch))
    if asked := len(audit.to_check(args.batch)):
        sheet = next(file for file in files if file.stem == "rows")
        print(f"Next, fill in right_label in the first {asked:,} rows of {sheet}, and audit that.")
    print("Wrote", ", ".join(map(str, files)))
    return 0
