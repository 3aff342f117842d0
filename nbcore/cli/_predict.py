"""``nbcore predict``: fit on one file, and write another's rows with their likely classes."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from .._support.output import check_file, writing_file
from . import _options

_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".xlsx")


class Answers(NamedTuple):
    """What a classifier says of some rows. The tables have a column for each class."""

    predicted: Any
    proba: Any = None
    sets: Any = None


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the subcommand."""
    parser = commands.add_parser(
        "predict",
        help="fit on one file, and predict the classes of another's rows",
        description="Fit a classifier on TRAIN, and write the rows of NEW with a class and "
        "probabilities. NEW needs TRAIN's features, in any order, and no class column.",
    )
    add = parser.add_argument
    add("train", type=Path, metavar="TRAIN", help=f"rows with a class: {_options.FORMATS}")
    add("new", type=Path, metavar="NEW", help="the rows to predict")
    add("--target", metavar="COLUMN", help="the class column of TRAIN (default: the last)")
    add(
        "--checked",
        type=Path,
        metavar="SHEET",
        help="a filled-in sheet from an audit of TRAIN: learn from it, and predict the true class",
    )
    _options.add_classifier_option(parser, default="RobustStack, for the label as recorded")
    add("--sets", action="store_true", help="also give each row the set of its plausible classes")
    add(
        "--out",
        type=Path,
        default=Path("out/predictions.csv"),
        metavar="FILE",
        help="a .csv, .tsv or .xlsx file (default: %(default)s)",
    )
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--no-encode", action="store_true", help="hand your classifier the columns as they are")
    _options.add_reading_options(parser)
    return parser


def run(args: argparse.Namespace) -> int:
    """Run the subcommand. The status is 1 if the classifier failed."""
    from ..audit._audit import audit_review
    from ..datasets._export import beside, check_sheet, spreadsheet
    from ..datasets._prepare import prepare_new_rows
    from ..robust._stack import RobustStack

    inputs = [args.train, args.new, *filter(None, [args.checked])]
    _options.check_inputs(*inputs)
    if args.out.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"--out must be a .csv, .tsv or .xlsx file, not {args.out.name}")
    with _options.plain_warnings():
        name, model = _classifier(args)
        training, review = _training(model, args)
        inputs += training.inputs  # a sheet leads to its own file
        check_file(args.out, inputs=inputs)
        _options.print_summary(training if review is None else review.data)
        new = prepare_new_rows(args.new, training, **_options.reading_options(args))
        _options.print_summary(new, f"{len(new.X):,} to predict")
        if args.out.suffix.lower() == ".xlsx":
            check_sheet(new.written.shape)
        # Unless the user chose a model of noise, or checks vouch for it, it must sharpen nothing.
        as_recorded = args.classifier is None and review is None
        taught = review is not None and isinstance(model, RobustStack)
        try:
            if taught:
                fitted = audit_review(review, model, random_state=args.seed).stack
            else:
                fitted = _fitted(model, training.labelled(), new.X, args)
            answers = _answers(fitted, new.X, as_recorded, args.sets)
        except Exception as error:  # the user's own code can raise anything
            _options.print_failure(name, error)
            return 1
        with writing_file(args.out, "predict", inputs=inputs) as staged:
            staged.write_bytes(spreadsheet(beside(new.written, _columns(answers)), args.out.suffix))
        what = "the true class" if taught else "the label as recorded" if as_recorded else None
        print(*_findings(name, what, answers, training, review), f"Wrote {args.out}\n", sep="\n")
        if reason := _why_unscored(new, training):
            print(f"There is no accuracy on {args.new.name}: {reason}.", flush=True)
        else:
            print(*_on_new_rows(answers, new.y, training), sep="\n")
            if reason := _why_optimistic(new.labelled().X, training.labelled().X):
                print(f"\nThat may be too good for other rows: {reason}.", flush=True)
        if reason:
            print(*_on_held_out_rows(model, fitted, training.labelled(), taught, args), sep="\n")
    return 0


def _classifier(args: argparse.Namespace) -> tuple[str, Any]:
    from ..robust._stack import RobustStack
    from ..sets import gives_sets

    if args.classifier is None:
        return "RobustStack", RobustStack(progress="auto")
    name, model = _options.load_classifier(args.classifier)
    if args.sets and not gives_sets(model) and not hasattr(model, "predict_proba"):
        raise ValueError(
            f"--sets needs a classifier with sets or probabilities; {name} has neither"
        )
    return name, model


def _training(model: Any, args: argparse.Namespace) -> tuple[Any, Any]:
    """Return the training table with any checked labels put right, and its review if it has one."""
    from ..audit._review import open_review
    from ..audit._sheet import Sheet
    from ..datasets._prepare import prepare

    options = _options.reading_options(args)
    options.update(target=args.target, encode=not args.no_encode)
    if args.checked is None and Sheet.read(args.train) is None:
        return prepare(args.train, classifiers=[model], **options)[0], None
    review = open_review(args.train, args.checked, model, options)._replace(consensus=None)
    if not (checked := (review.true >= 0) & review.labelled).any():
        raise ValueError(f"{args.checked or args.train} has no checks: fill in its right_label")
    data, labels = review.data, review.data.given.copy()
    labels[checked] = labels.cat.categories[review.true[checked]]
    return replace(data, **{"y" if data.noisy_y is None else "noisy_y": labels}), review


def _fitted(
    model: Any, training: Any, new: Any, args: argparse.Namespace, rows: Any = slice(None)
) -> Any:
    """Fit a copy of the model on these training rows."""
    import numpy as np
    import pandas as pd

    from .._support.estimators import adapted, contents, fit_in_groups, prepared

    y, groups = np.asarray(training.given), training.group_codes()
    if not args.no_encode:  # the new rows may be the first to have missing values
        model = adapted(model, contents(pd.concat([training.X, new])))
    model, groups = (
        prepared(model, np.unique(y), args.seed),
        None if groups is None else groups[rows],
    )
    return fit_in_groups(model, training.X.iloc[rows], y[rows], groups)


def _answers(model: Any, X: Any, as_recorded: bool, with_sets: bool) -> Answers:
    import numpy as np
    import pandas as pd

    from ..sets import best_sets, gives_sets, predict_sets

    proba = sets = None
    if as_recorded:
        proba = pd.DataFrame(model.predict_label_proba(X), columns=model.classes_)
        predicted = model.classes_[proba.to_numpy().argmax(axis=1)]
    else:
        predicted = np.ravel(model.predict(X))
        if hasattr(model, "predict_proba"):
            proba = pd.DataFrame(np.asarray(model.predict_proba(X)), columns=model.classes_)
    if with_sets and gives_sets(model):
        sets = predict_sets(model, X)
    elif with_sets and proba is not None:  # as UtilitySets would
        sets = pd.DataFrame(best_sets(proba.to_numpy(), "u65"), columns=proba.columns)
    return Answers(predicted, proba, sets)


def _columns(answers: Answers) -> Any:
    """Return the columns to write."""
    import numpy as np
    import pandas as pd

    columns = {"predicted": answers.predicted}
    if answers.proba is not None:
        columns |= {f"proba_{label}": column.to_numpy() for label, column in answers.proba.items()}
    if answers.sets is not None:
        chosen, names = answers.sets.to_numpy(bool), np.array(list(map(str, answers.sets)))
        columns["set"] = np.array([" | ".join(names[row]) for row in chosen], dtype=object)
        columns["set_size"] = chosen.sum(axis=1)
    return pd.DataFrame(columns)


def _findings(
    name: str, what: str | None, answers: Answers, training: Any, review: Any
) -> list[str]:
    """Sum up what was learnt from, and the answers."""
    import pandas as pd

    from .._support.prose import count

    counts, unlabelled = pd.Series(answers.predicted).value_counts(), training.given.isna().sum()
    shown = [f"{label} ({n:,})" for label, n in counts[:10].items()] + ["…"] * (len(counts) > 10)
    left_out = f", leaving out {count(unlabelled, 'row')} without a label" * bool(unlabelled)
    lines = [f"{name} learnt from {count(training.given.count(), 'row')}{left_out}."]
    if review is not None:
        checks, changes = count((review.true >= 0).sum(), "check"), review.changed.sum()
        lines.append(f"It had {checks}, of which {changes:,} changed the label.")
    lines.append(f"It predicts{f' {what}:' if what else ''} {', '.join(shown)}.")
    if answers.proba is None:
        lines.append("It gives no probabilities.")
    if answers.sets is not None:
        lines.append(f"Sets of more than one class: {(answers.sets.sum(axis=1) > 1).sum():,}.")
    return lines


def _why_unscored(new: Any, training: Any) -> str | None:
    """Say why the new file's classes cannot score the answers, if they cannot."""
    from ..datasets._table import listed

    column, classes, found = (
        new.y.name,
        list(training.y.cat.categories),
        list(new.y.dropna().unique()),
    )
    if not found:
        return f"it has no classes in a column {column!r}"
    # 0 and 1 for 1 and 2 share a code, which then means another class.
    if {*found} - {*classes} and {*classes} - {*found}:
        return f"{column!r} has {listed(found)}, where the training file has {listed(classes)}"
    return None


def _why_optimistic(new: Any, old: Any) -> str | None:
    """Say so if more than a few of the scored rows were learnt from."""
    from pandas.util import hash_pandas_object

    seen = hash_pandas_object(new, index=False).isin(hash_pandas_object(old, index=False))
    if seen.mean() <= 0.05:
        return None
    return f"{seen.sum():,} of these {len(new):,} have the very features of a training row"


def _on_new_rows(answers: Answers, y: Any, training: Any) -> list[str]:
    """Score the rows that have one of the training file's classes, and count the others."""
    from .._support.prose import count
    from ..datasets._table import listed

    known = y.isin(training.y.cat.categories).to_numpy()
    scored = Answers(*(None if part is None else part[known] for part in answers))
    heading = f"On the {count(known.sum(), 'row')} with a class in {y.name!r}"
    lines, strangers = _scores(heading, scored, y[known], training.given), y[~known].dropna()
    if y.hasnans:
        lines.append(f"Not scored: {count(y.isna().sum(), 'row')} without a class.")
    if len(strangers):
        lines.append(
            f"Not scored: {count(len(strangers), 'row')} with a class that the training file "
            f"lacks, and that is never predicted: {listed(list(strangers.unique()))}."
        )
    return lines


def _on_held_out_rows(
    model: Any, fitted: Any, training: Any, taught: bool, args: argparse.Namespace
) -> list[str]:
    """Score each training row by a model that did not see it, its duplicates or its group."""
    import numpy as np
    from sklearn.frozen import FrozenEstimator

    from .._support.estimators import walk
    from ..folds import inner_folds
    from ..robust._stack import as_evidence, held_out_label_proba

    X, y = training.X, training.given
    if any(isinstance(part, FrozenEstimator) for part in walk(model)):
        return ["No training rows can be held out either: a frozen model may have seen them all."]
    if taught:
        kept, _, proba, _ = fitted.held_out_
        best = fitted.meta_learner_.scores(as_evidence(proba)).argmax(axis=1)[kept.places]
        heading = f"Against the {len(y):,} training labels, of which unchecked ones may be wrong"
        return _scores(heading, Answers(fitted.classes_[best]), y, y)
    try:
        if args.classifier is None:
            predicted = fitted.classes_[held_out_label_proba(fitted).argmax(axis=1)]
        else:
            predicted = np.empty(len(y), object)
            for train, test in inner_folds(5, X, np.asarray(y), training.group_codes()):
                on_fold = _fitted(model, training, X, args, train)
                predicted[test] = np.ravel(on_fold.predict(X.iloc[test]))
    except Exception as error:  # four fifths of the rows may be too few for the user's classifier
        return [f"No training rows can be held out either: {' '.join(str(error).split())}"]
    return _scores(f"On the {len(y):,} training rows, held out in turn", Answers(predicted), y, y)


def _scores(heading: str, answers: Answers, y: Any, training_labels: Any) -> list[str]:
    """Give the accuracy beside that of a constant guess, and each class's recall."""
    from ..sets import set_scores

    right, commonest = y.astype(object) == answers.predicted, training_labels.mode().iloc[0]
    scores, guessed = {"accuracy": right.mean()}, (y == commonest).mean()
    if answers.sets is not None:
        measures = set_scores(y.to_numpy(object), answers.sets)
        scores |= measures[["u65", "u80", "coverage", "determinacy", "size"]].to_dict()
    recalls = right.groupby(y, observed=True).agg(["mean", "sum", "size"])
    return [
        f"{heading}: {', '.join(f'{measure} {value:.3f}' for measure, value in scores.items())}.",
        f"Always guessing {commonest}, the commonest class in training, gets {guessed:.3f}"
        + (", so the classifier is no better." if right.mean() <= guessed else "."),
        "Recall, the share of each class's rows that it got right:",
        *(f"  {label}: {r:.3f} ({n:,} of {size:,})" for label, r, n, size in recalls.itertuples()),
    ]
