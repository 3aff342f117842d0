"""``audit_labels``: from a table or a sheet, through a model that saw no check, to an Audit."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_random_state

from .._checks import check_target
from .._support.estimators import walk
from ..datasets._table import option
from ..robust._stack import HeldOut, KeptRows, RobustStack, as_evidence, fit_meta_learner
from ._answers import MAX_CLASSES
from ._judge import MIN_ROWS, Judge, checked_proba
from ._result import Audit
from ._review import Review, open_review
from ._sample import Plan


def audit_labels(
    data: Any,
    estimator: Any = None,
    *,
    checked: Any = None,
    proba: Any = None,
    target: str | None = None,
    groups: Any = None,
    noisy_target: str | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | str = "auto",
    **reading: Any,
) -> Audit:
    """Put the rows in order of suspicion, and measure the share of wrong labels by checked rows.

    Every row is judged by classifiers that did not see it. Features alone cannot tell how many
    labels are wrong: check the rows of :meth:`Audit.to_check`, and pass them as `checked`.

    Parameters
    ----------
    data : path, DataFrame, Dataset, (X, y) or Consensus
        One data set, a sheet that an audit wrote, or the result of :func:`combine_labels`. If it
        has ``noisy_y``, those are the labels to audit. With `proba`, the labels alone will do.
    estimator : classifier, optional
        A :class:`RobustStack`, or any classifier to be the only base classifier of one. By
        default ``RobustStack()``.
    checked : Series, dict or path, optional
        The true labels of the rows that someone has looked at, on the data's index, whether they
        proved right or wrong. Or a sheet that has been filled in.
    proba : array-like of shape (n_rows, n_classes), optional
        Any model's out-of-fold probabilities, in place of the stack. The columns are the sorted
        classes, as in scikit-learn, unless a DataFrame names them.
    target : str, optional
        The class column of a file or a DataFrame; by default the last.
    groups : str or array-like, optional
        A column, or a value for each row. Rows of one group never judge each other.
    noisy_target : str, optional
        A column of labels to audit, where ``target`` holds the true ones to compare with.
    random_state : int, default=0
        It fixes the random sample too, so keep it from one batch of checks to the next.
    n_jobs : int, optional
        How many threads to use; -1 for all cores.
    progress : bool or "auto", default="auto"
        Whether to show a bar; with "auto", only to someone who is watching.
    **reading
        For a file, other options of :func:`read_dataset`. To audit the consensus of a file's
        annotators, also ``annotators``, or ``item`` and ``annotator``, as for the command.

    Returns
    -------
    Audit

    Examples
    --------
    >>> from nbcore import add_label_noise, load_dataset
    >>> wine = load_dataset("wine")
    >>> noisy = add_label_noise(wine.y, 0.1, random_state=0)
    >>> audit = audit_labels((wine.X, noisy))
    >>> audit.measured, audit.interval
    (False, (0.0, 1.0))
    >>> audit = audit.with_checks(wine.y[audit.to_check(60)])
    >>> audit.measured, round(audit.rate, 1)
    (True, 0.1)
    """
    if proba is not None and estimator is not None:
        raise ValueError("proba takes the place of the estimator, so pass only one of them")
    if proba is not None and _is_labels(data):
        labels = pd.Series(data)
        data = pd.DataFrame({"": 0.0}, labels.index), labels
    options = {"target": target, "groups": groups, "noisy_target": noisy_target, **reading}
    review = open_review(data, checked, estimator, options, aloud=True, n_jobs=n_jobs)
    return audit_review(review, estimator, proba, random_state, n_jobs, progress)


def audit_review(
    review: Review,
    estimator: Any = None,
    proba: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | str = "auto",
) -> Audit:
    """Fit the model and fix the plan. Neither sees a check, so both are alike in every round."""
    data = review.data.labelled()
    classes, labels = _classes(data.given)
    seed = review.settings.get("seed", int(check_random_state(random_state).randint(2**31 - 1)))
    if review.consensus is not None and estimator is None and proba is None:
        opinions = [o.loc[review.labelled, classes] for o in review.consensus._opinions]
        stack, judge = None, Judge.of_opinions(np.array(opinions), labels)
    elif proba is None:
        stack = _stack(estimator, seed)
        stack.set_params(classes=classes, progress=progress, n_jobs=n_jobs or stack.n_jobs)
        stack.fit(data.X, classes[labels], groups=data.group_codes())
        judge = Judge.of(stack.held_out_, stack.meta_learner_)
    else:
        proba, rows = checked_proba(proba, classes, review.labelled)[None], np.arange(len(labels))
        kept, share = KeptRows(rows, rows, np.ones(len(rows)), rows), np.ones(1)
        fitted = fit_meta_learner(as_evidence(proba), labels, kept.weights, share)
        stack, judge = None, Judge.of(HeldOut(kept, labels, proba, share), fitted)
    plan = review.plan or Plan.of(judge.meta_learner.wrong(judge.evidence, labels), labels, seed)
    review = review._replace(settings=review.settings | {"seed": seed})
    return Audit(review, judge, plan, classes, stack)


def _is_labels(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return all(map(np.isscalar, data[:1]))
    return getattr(data, "ndim", 0) == 1


def _classes(given: pd.Series) -> tuple[NDArray, NDArray]:
    """Return the classes that occur and each row's code, or say why they cannot be audited."""
    n, k = len(given), given.nunique()
    column = "the labels" if given.name is None else f"the labels in {given.name!r}"
    if n < MIN_ROWS:
        raise ValueError(f"an audit needs at least {MIN_ROWS} rows with a label; got {n}")
    if k < 2:
        raise ValueError(f"{column} are all the same; an audit needs at least two classes")
    if k > (most := min(n // 2, MAX_CLASSES)):
        raise ValueError(
            f"{column} have {k:,} different values in {n:,} rows, and an audit takes at most "
            f"{most}; is that the class column? Name it with {option('target')}"
        )
    return check_target(given, n)


def _stack(estimator: Any, seed: int) -> RobustStack:
    if isinstance(estimator, RobustStack):
        stack = clone(estimator)
    else:
        stack = RobustStack(None if estimator is None else [estimator])
    own = stack.estimators.items() if isinstance(stack.estimators, dict) else stack.estimators
    for entry in own if np.iterable(own) else ():
        parts = walk(entry[-1] if isinstance(entry, tuple) else entry)
        if any(isinstance(part, FrozenEstimator) and is_classifier(part) for part in parts):
            raise ValueError(
                "a frozen classifier cannot judge labels that it may have been fitted on; pass it "
                "unfitted, or pass probabilities from a model that saw none of them as proba="
            )
    return stack.set_params(random_state=seed) if stack.random_state is None else stack
