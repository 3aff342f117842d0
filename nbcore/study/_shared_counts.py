"""Cross-validate many counting classifiers from one count of each fold.

The contract: a counting classifier that overrides nothing but its rule is a function from counts
to weights. Each fold gives that function the very counts that ``fit`` would, so it predicts what
``clone().fit()`` predicts. Studies and ``TunedNB`` rely on this, for users' rules as for ours.
"""

import copy
import inspect
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from .._compiled import add_up, decide, recode, values_in_use
from .._encoding import Features, Schema, meaning, take_rows, tie_order
from ..discretization import Bins, SortedColumns
from ..naive_bayes import BaseNB, CountingNB, Counts, Gaussians

_CELLS_AT_ONCE = 2**15  # test scores that stay in the processor's cache
_IMMUTABLE = (int, float, str, np.number, type(None))
_RULE = {"__init__", "_log_weights", "_check_parameters", "_discretizes"}
# The rest of fitting and predicting: methods, fitted attributes, and what a scorer would prefer.
_STEPS = {
    *(name for base in CountingNB.__mro__ for name, v in vars(base).items() if callable(v)),
    *inspect.get_annotations(BaseNB),
    *inspect.get_annotations(CountingNB),
    *("__getattr__", "best_params_", "decision_function", "predict_set", "random_state"),
} - {*_RULE, "categorical_features", "classes"}


def shares_counts(estimator: Any) -> bool:
    """Tell whether an unfitted estimator is wholly defined by its rule from counts to weights."""
    if not isinstance(estimator, CountingNB):
        return False
    own = [vars(base) for base in type(estimator).__mro__ if base not in CountingNB.__mro__]
    return all(_STEPS.isdisjoint(names) for names in [*own, vars(estimator)])


class Training(NamedTuple):
    """What one fit learns from."""

    labels: NDArray  # positions in the classes
    X: Features | None = None  # the training rows, if noise has changed them


class FoldAnswers(NamedTuple):
    """What every variant answers for one fold's test rows."""

    classes: NDArray
    winners: NDArray  # (rows, variants): positions in ``classes``
    proba: NDArray | None  # (rows, variants, classes)

    def classifier(self, variant: int) -> "PrecomputedClassifier":
        """Return one variant's answers in a form that a scorer takes."""
        assert self.proba is not None
        return PrecomputedClassifier(self.classes, self.winners[:, variant], self.proba[:, variant])


class PrecomputedClassifier(ClassifierMixin, BaseEstimator):
    """Answers that are already computed, in the shape of a classifier."""

    def __init__(self, classes: NDArray, winners: NDArray, proba: NDArray) -> None:
        self.classes_, self.winners, self.proba = classes, winners, proba

    def predict(self, X: Any) -> NDArray:
        """Return the predicted classes."""
        return self.classes_[self.winners]

    def predict_proba(self, X: Any) -> NDArray:
        """Return the predicted probabilities."""
        return self.proba


def cross_validate(
    X: Features,
    variants: list[CountingNB],
    classes: NDArray,
    truth: NDArray,
    folds: Iterable[tuple[NDArray, NDArray, list[Training]]],
    *,
    with_proba: int,
) -> Iterator[tuple[int, int, NDArray, FoldAnswers]]:
    """Fit and test all variants on each (training rows, test rows, versions of the former).

    Yield the places of the fold and of the version, each variant's accuracy, and the answers, with
    probabilities in the first ``with_proba`` folds. All labels are positions in ``classes``.

    The variants must satisfy ``shares_counts``, and agree on ``categorical_features`` and
    ``classes``. After any error, the caller should fit them one by one.
    """
    table = _SharedTable(X, variants)
    for f, (train, test, versions) in enumerate(folds):
        fold, expected = table.fold(train, test), truth[test, None]
        for r, (labels, rows) in enumerate(versions):
            if rows is None and fold.repeats:  # noise may give each copy of a row its own label
                rows = take_rows(X, train)
            its_table, its_fold = table, fold
            if rows is not None:
                its_table, its_fold = _table_of_one_fold(rows, take_rows(X, test), variants)
            known, wanted = classes, expected
            if variants[0].classes is None:  # such a fit knows only the classes that it has met
                met, labels = np.unique(labels, return_inverse=True)
                known, wanted = classes[met], pd.Index(met).get_indexer(truth[test])[:, None]
            order, places = np.argsort(known), np.argsort(np.argsort(known))  # a fit sorts them
            ties = tie_order(known[order], variants[0].classes)
            _, winners, proba = its_table.predict(
                its_fold, places[labels], known[order], ties, with_proba=f < with_proba
            )
            proba = None if proba is None else proba[..., places]
            answers = FoldAnswers(known, order[winners], proba)
            yield f, r, (answers.winners == wanted).sum(axis=0) / len(test), answers


def _table_of_one_fold(
    train: Features, test: Features, variants: list[CountingNB]
) -> tuple["_SharedTable", "_EncodedFold"]:
    """Encode training rows that are not simply some of the table's. The variants still share."""
    if not pd.DataFrame(train).dtypes.equals(pd.DataFrame(test).dtypes):
        raise ValueError("training rows of other types than the test rows cannot share counts")
    X = pd.concat([train, test]) if isinstance(test, pd.DataFrame) else np.vstack([train, test])
    table = _SharedTable(X, variants)
    return table, table.fold(np.arange(len(train)), np.arange(len(train), len(X)))


class _EncodedFold(NamedTuple):
    """What a fold's noise rates have in common."""

    train: NDArray
    weights: NDArray  # 1 for a training row; test rows weigh nothing
    codes: NDArray  # of all rows, by the levels of the training rows
    n_levels: NDArray
    declared: NDArray
    test_codes: NDArray
    test_numbers: NDArray
    repeats: bool  # whether a row trains twice, as in a bootstrap sample


class _SharedTable:
    """One table, encoded and sorted once, and the variants to be tried on it."""

    def __init__(self, X: Features, variants: list[CountingNB]) -> None:
        self.schema = schema = Schema.of(X, variants[0].categorical_features)
        for levels, declared in zip(schema.levels, schema.declared, strict=True):
            # A fit that has met only "ill" takes "ILL" for it, but here they would have two codes.
            if not declared and len({meaning(v, True) for v in levels}) < len(levels):
                raise ValueError("a level that is spelt in two ways cannot share counts")
        self.codes, self.numbers = schema.codes(X), schema.numbers(X)
        self.columns = SortedColumns(self.numbers)
        self.fitted: dict[str, Any] = {"n_features_in_": X.shape[1]}
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X):
            self.fitted["feature_names_in_"] = X.columns.to_numpy(object)

        order: list[int] = []
        self.families, self.first = [], True
        for binned in (True, False):
            if places := [i for i, v in enumerate(variants) if v._discretizes == binned]:
                span = slice(len(order), len(order) + len(places))
                self.families.append((binned, span, _merged([variants[i] for i in places])))
                order += places
        self.given_order = np.argsort(order)

    def fold(self, train: NDArray, test: NDArray) -> _EncodedFold:
        """Hide from a fold the levels that only its test rows have."""
        train, declared = train.astype(np.int64), self.schema.declared
        weights = np.bincount(train, minlength=len(self.codes)).astype(np.float64)
        codes, n_levels = self.codes, self.schema.n_levels
        if not declared.all():
            codes, n_levels = recode(codes, train, n_levels, declared)
        tested = codes[test], self.numbers[test]
        return _EncodedFold(train, weights, codes, n_levels, declared, *tested, weights.max() > 1)

    def predict(
        self,
        fold: _EncodedFold,
        labels: NDArray,
        classes: NDArray,
        ties: NDArray,
        *,
        with_proba: bool,
    ) -> FoldAnswers:
        """Count the training rows with these labels, and classify the test rows."""
        k, numbers = len(classes), fold.test_numbers
        all_labels = np.zeros(len(fold.weights), dtype=np.int64)
        all_labels[fold.train] = labels
        training = self.columns.count(all_labels, fold.weights, k)
        blocks = [(slice(None), fold.codes)]
        nominal = Counts.of(fold, blocks, training, None, all_labels, fold.weights)

        winners = np.empty((len(numbers), len(self.given_order)), dtype=np.int64)
        proba = np.empty((*winners.shape, k)) if with_proba else None
        for binned, span, rules in self.families:
            counts, gaussian = nominal, None
            if numbers.size and binned:
                counts = nominal.with_bins(Bins.by_mdl(training, fold.weights), training)
            elif numbers.size:
                gaussian = Gaussians.of(training).log_scores(numbers)
            codes = counts.values_of(fold.test_codes, numbers)
            used, codes = values_in_use(codes, counts.starts)
            log_prior, table = self._side_by_side(rules, counts, used, classes)
            if self.first:  # chance would depend on the other variants, and not on the fit's seed
                again = self._side_by_side(rules, counts, used, classes)
                if not all(map(np.array_equal, (log_prior, table), again)):
                    raise ValueError("a rule that draws random numbers cannot share counts")

            step, no_offsets = max(1, _CELLS_AT_ONCE // log_prior.size), 0 * counts.starts
            for i in range(0, len(codes), step):
                rows = slice(i, i + step)
                scores = log_prior[None].repeat(len(codes[rows]), axis=0)
                if gaussian is not None:
                    scores += gaussian[rows, None, :]
                add_up(scores.reshape(len(scores), -1), codes[rows], no_offsets, table)
                winners[rows, span] = decide(scores, log_prior, ties)
                if proba is not None:
                    proba[rows, span] = softmax(scores, axis=2)
        self.first, order = False, self.given_order
        return FoldAnswers(classes, winners[:, order], None if proba is None else proba[:, order])

    def _side_by_side(
        self, rules: list["_Rule"], counts: Counts, used: NDArray, classes: NDArray
    ) -> tuple[NDArray, NDArray]:
        """Lay all variants' weights of the used values side by side, to add them up at once."""
        n, k = rules[-1].places.stop, len(classes)
        log_prior, table = np.empty((n, k)), np.empty((len(used), n, k))
        by_variant = table.swapaxes(0, 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            for cls, state, mutable, places in rules:
                rule: Any = object.__new__(cls)  # like a clone, it knows nothing of other folds
                vars(rule).update(copy.deepcopy(state) if mutable else state, **self.fitted)
                rule.classes_ = classes
                if places.stop - places.start > 1:
                    # Stored class by class, the values give NumPy long loops instead of short ones.
                    few = counts._replace(N_tc=counts.N_tc.T.take(used, axis=1).T)
                    log_prior[places], by_variant[places] = rule._log_weights(few)
                else:
                    log_prior[places], weights = rule._log_weights(counts)
                    by_variant[places] = np.take(weights, used, axis=0)
        return log_prior, table.reshape(len(used), n * k)


class _Rule(NamedTuple):
    cls: type[CountingNB]
    state: dict[str, Any]
    mutable: bool
    places: slice


def _merged(variants: list[CountingNB]) -> list[_Rule]:
    """Merge neighbours that differ only in their class's ``_array_parameter`` into one rule.

    A class that names one promises to take an array for it, and to weigh each value by itself.
    """

    def mutable(variant: CountingNB) -> bool:
        state = vars(variant).items()
        return not all(isinstance(v, _IMMUTABLE) for name, v in state if name != "classes")

    def kin(variant: CountingNB) -> Any:
        name = vars(type(variant)).get("_array_parameter")  # a subclass has promised nothing
        if name is None or mutable(variant):
            return None, object()
        return name, type(variant), vars(variant) | {name: None, "classes": None}

    def rules() -> Iterator[_Rule]:
        done = 0
        for (name, *_), neighbours in groupby(variants, kin):
            run = list(neighbours)
            state = dict(vars(run[0]))
            if len(run) > 1:
                state[name] = np.array([getattr(v, name) for v in run], float)[:, None, None]
            yield _Rule(type(run[0]), state, mutable(run[0]), slice(done, done := done + len(run)))

    return list(rules())
