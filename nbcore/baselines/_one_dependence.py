"""AODE, hidden naive Bayes and TAN: each feature depends on the class and on one other, its parent.

All three count pairs of values, and estimate P(xᵢ | xⱼ, c) from those counts. They differ in what
they do about not knowing the right parent: AODE averages whole models, one for each parent; hidden
naive Bayes averages each feature's parents; and TAN chooses one for each.

The values of all features are numbered through, and a missing one is -1. A table of pairs has the
shape (classes, values, values): the class, the child's value, and then the parent's.
"""

from abc import abstractmethod
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from .._checks import all_or_nothing, check_number, check_target, check_weights
from .._compiled import compiled
from .._docstrings import shared_docs
from .._encoding import Schema, check_table
from ..discretization import Bins, SortedCounts
from ..naive_bayes import BaseNB
from ..probability import laplace_estimate, m_estimate

MAX_PAIR_COUNTS = 50_000_000  # values² × classes: 400 MB
_CELLS_AT_ONCE = 2**21


@shared_docs
class OneDependenceNB(BaseNB):
    """Count the pairs, and estimate P(xᵢ | xⱼ, c). A subclass says how to combine the parents."""

    def __init__(
        self,
        m: float | None = None,
        *,
        categorical_features: Any = "from_dtype",
        classes: Any = None,
    ) -> None:
        self.m = m
        self.categorical_features = categorical_features
        self.classes = classes

    @abstractmethod
    def _pseudo_count(self, n_values: int) -> float:
        """Return what the method's authors add to each count of a variable with so many values."""

    @abstractmethod
    def _learn(self, pairs: NDArray, singles: NDArray) -> None:
        """Learn from the counts of pairs, which may be overwritten, and of single values."""

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from training rows."""
        if self.m is not None:
            check_number("m", self.m)
            if self.m == 0:
                raise ValueError("m must be above 0, since most pairs of values are never seen")
        X = check_table(self, X, reset=True)
        self.classes_, labels = check_target(y, len(X), self.classes)
        k, weights = len(self.classes_), check_weights(sample_weight, len(X))
        self._schema = schema = Schema.of(X, self.categorical_features)
        codes, numbers = schema.codes(X), schema.numbers(X)
        self._bins = Bins.by_mdl(SortedCounts.of(numbers, labels, weights, k), weights)
        self._number_values(codes[weights > 0])

        pairs = np.zeros((k, self._starts[-1], self._starts[-1]))
        rows = labels.argsort(kind="stable")  # one class at a time is kinder to the cache
        count_pairs(pairs, self._values(codes, numbers)[rows], labels[rows], weights[rows])
        self.class_count_ = N_c = np.bincount(labels, weights, minlength=k)
        prior = N_c + (self._pseudo_count(k) if self.m is None else 1)
        self.class_log_prior_ = np.log(prior / prior.sum())
        self._learn(pairs, pairs.diagonal(axis1=1, axis2=2).copy())
        return self

    def _number_values(self, codes: NDArray) -> None:
        """Give a number to each bin, and each level that is declared or seen; refuse too many."""
        schema, k = self._schema, len(self.classes_)
        used = []  # each column's last entry serves missing values, and the one before unseen ones
        for column, size, declared in zip(codes.T, schema.n_levels, schema.declared, strict=True):
            seen = np.bincount(column + 1, minlength=size + 1)[1:] > 0
            used.append(np.append(seen | declared, [False, False]))
        used += [np.arange(size + 1) < size for size in np.diff(self._bins.starts)]
        used = [used[j] for j in schema.column_order]
        sizes = np.array([np.count_nonzero(marks) for marks in used])
        if int(sizes.sum()) ** 2 * k > MAX_PAIR_COUNTS:
            raise ValueError(
                f"{type(self).__name__} counts every pair of values in every class, so with {k} "
                f"classes it takes at most {int((MAX_PAIR_COUNTS / k) ** 0.5):,} values and bins; "
                f"X has {sizes.sum():,}, of which {sizes.max():,} are in column "
                f"{schema.names[sizes.argmax()]!r}. Drop identifiers, merge rare values or select "
                "features first"
            )
        self._starts = np.append(0, sizes.cumsum())
        marks = np.concatenate(used)
        self._numbering = np.where(marks, marks.cumsum() - 1, -1).astype(np.int32)
        self._offsets = np.cumsum([0, *map(len, used[:-1])], dtype=np.int32)

    def _values(self, codes: NDArray, numbers: NDArray) -> NDArray:
        """Return the number of each row's value of each feature, the features in X's order."""
        codes = np.hstack([codes, self._bins.codes(numbers)])[:, self._schema.column_order]
        return np.ascontiguousarray(self._numbering[self._offsets + codes])

    @property
    def _features(self) -> list[slice]:
        """The values of each feature that has any."""
        return [slice(start, stop) for start, stop in pairwise(self._starts) if start < stop]

    def _estimate(self, pairs: NDArray, singles: NDArray) -> NDArray:
        """Turn the counts into P(xᵢ | xⱼ, c), in place. A feature with itself gets P(xᵢ | c)."""
        prior = laplace_estimate(self.class_count_)
        given_parent = prior if self.m is None else m_estimate(singles.T, prior, self.m).T.copy()
        for own in self._features:
            self._smooth(pairs[:, own], given_parent)
            pairs[:, own, own] = self._smooth(singles[:, own, None].copy(), prior)
        return pairs

    def _smooth(self, counts: NDArray, class_proba: NDArray) -> NDArray:
        """Turn one feature's counts, by class, value and parent's value, into likelihoods."""
        size, totals = counts.shape[1], counts.sum(axis=1, keepdims=True)
        if self.m is None:
            counts += self._pseudo_count(size)
            counts /= totals + size * self._pseudo_count(size)
        else:  # Bayes' rule, on the m-estimate of P(c | xᵢ, xⱼ) around P(c | xⱼ)
            class_proba = class_proba.reshape(len(counts), 1, -1)
            counts += self.m * class_proba
            counts /= class_proba * (totals.sum(axis=0) + size * self.m)
        return counts

    def _log_scores(self, codes: NDArray, numbers: NDArray) -> NDArray:
        size = _CELLS_AT_ONCE // (self.n_features_in_ * len(self.classes_)) + 1
        batches = gen_batches(len(codes), size)
        return np.vstack([self._batch_scores(codes[rows], numbers[rows]) for rows in batches])

    def _batch_scores(self, codes: NDArray, numbers: NDArray) -> NDArray:
        return super()._log_scores(codes, numbers)


@shared_docs
class AODE(OneDependenceNB):
    """Averaged one-dependence estimators (Webb, Boughton and Wang, 2005), as Weka's AODE.

    Each feature p in turn is the parent of all the others, and the models are averaged: class c
    scores Σₚ P(c, xₚ) Πᵢ P(xᵢ | xₚ, c). One is added to every count. A value that is missing or was
    never seen is no parent, and a row without any parent gets the prior.

    That score is no product over the features, so :meth:`explain` shows what each feature adds to
    those before it.

    Parameters
    ----------
    {pair_m}
    {categorical_features}
    {classes}

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : ndarray of shape (n_classes,)
        The classes, their training weights and their log priors.

    Examples
    --------
    Neither feature says anything alone, so naive Bayes could only guess.

    >>> X, y = [["a", "u"], ["a", "v"], ["b", "u"], ["b", "v"]] * 3, list("ABBA") * 3
    >>> AODE().fit(X, y).predict_proba([["a", "u"], ["a", "v"]])
    array([[0.8, 0.2],
           [0.2, 0.8]])
    """

    def _pseudo_count(self, n_values: int) -> float:
        return 1

    def _learn(self, pairs: NDArray, singles: NDArray) -> None:
        self._seen = np.append(singles.any(axis=0), False)  # a missing value finds the last entry
        self._table = table = self._estimate(pairs, singles)
        for own in self._features:  # as a parent, a feature brings P(c, xₚ)
            if self.m is None:
                table[:, own, own] = (singles[:, own, None] + 1) / (singles[:, own] + 1).sum()
            else:
                table[:, own, own] *= np.exp(self.class_log_prior_)[:, None, None]
        np.log(table, out=table)  # so that a product over the children is a sum

    def _batch_scores(self, codes: NDArray, numbers: NDArray) -> NDArray:
        return self._average(self._values(codes, numbers))

    def _average(self, values: NDArray) -> NDArray:
        is_parent = self._seen[values]
        models = np.where(is_parent, add_children(self._table, values), -np.inf)
        orphans = ~is_parent.any(axis=1)
        models[:, orphans, 0] = self.class_log_prior_[:, None]
        best = models.max(axis=2)  # taken out, so that the exponentials do not underflow
        total = np.exp(models - best[..., None]).sum(axis=2)
        return (best + np.log(total / (is_parent.sum(axis=1) + orphans))).T

    def _evidence(self, codes: NDArray, numbers: NDArray) -> NDArray:
        values = self._values(codes, numbers)
        first = np.tri(values.shape[1] + 1, values.shape[1], -1, dtype=bool)  # 0, 1, ... features
        return np.array([np.diff(self._average(np.where(first, x, -1)), axis=0) for x in values])


@shared_docs
class HiddenNB(OneDependenceNB):
    """Hidden naive Bayes (Jiang, Zhang and Cai, 2009), as Weka's HNB.

    Each feature has a hidden parent, a mixture of all the others: class c scores
    P(c) Πᵢ Σⱼ wᵢⱼ P(xᵢ | xⱼ, c). The weights wᵢⱼ are in proportion to the conditional mutual
    information of the two features, and are shared among the parents that the row has. A feature
    with no informative parent has P(xᵢ | c). Each distribution gets one imaginary row.

    Parameters
    ----------
    {pair_m}
    {categorical_features}
    {classes}

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : ndarray of shape (n_classes,)
        The classes, their training weights and their log priors.
    mutual_information_ : ndarray of shape (n_features, n_features)
        I(i; j | c), in nats; 0 on the diagonal.

    Examples
    --------
    >>> X, y = [["a", "u"], ["a", "v"], ["b", "u"], ["b", "v"]] * 3, list("ABBA") * 3
    >>> HiddenNB().fit(X, y).predict_proba([["a", "u"]]) * 50
    array([[49.,  1.]])
    """

    def _pseudo_count(self, n_values: int) -> float:
        return 1 / n_values

    def _learn(self, pairs: NDArray, singles: NDArray) -> None:
        information = mutual_information(pairs, self._starts) / self.class_count_.sum()
        self.mutual_information_ = information = information.round(12)  # so that 0 is exact
        # So small a weight on P(xᵢ | c) counts only where no parent has any.
        self._weights = information + 1e-100 * np.eye(len(information))
        self._table = self._estimate(pairs, singles)
        sizes = np.diff(self._starts)
        self._table *= self._weights.repeat(sizes, axis=0).repeat(sizes, axis=1)

    def _evidence(self, codes: NDArray, numbers: NDArray) -> NDArray:
        values = self._values(codes, numbers)
        known = values >= 0
        mixtures = add_parents(self._table, values).transpose(1, 2, 0)
        mixtures[known] /= (known @ self._weights)[known, None]
        return np.log(mixtures, out=mixtures, where=known[..., None])


@shared_docs
class TreeAugmentedNB(OneDependenceNB):
    """Tree-augmented naive Bayes, TAN (Friedman, Geiger and Goldszmidt, 1997), as in Weka.

    The features form the tree with the most conditional mutual information, rooted at the first:
    class c scores P(c) Πᵢ P(xᵢ | x_parent(i), c). A half is added to every count. A feature whose
    parent's value is missing has P(xᵢ | c), as the root does.

    Parameters
    ----------
    {pair_m}
    {categorical_features}
    {classes}

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : ndarray of shape (n_classes,)
        The classes, their training weights and their log priors.
    mutual_information_ : ndarray of shape (n_features, n_features)
        I(i; j | c), in nats; 0 on the diagonal.
    parents_ : dict
        Each feature's parent, by their names; the root's is None.

    Examples
    --------
    >>> from nbcore import load_dataset
    >>> iris = load_dataset("iris")
    >>> TreeAugmentedNB().fit(iris.X, iris.y).parents_["petalwidth"]
    'petallength'
    """

    def _pseudo_count(self, n_values: int) -> float:
        return 0.5

    def _learn(self, pairs: NDArray, singles: NDArray) -> None:
        information = mutual_information(pairs, self._starts) / self.class_count_.sum()
        self.mutual_information_ = information.round(12)  # so that rounding breaks no tie
        self._parents, names = spanning_tree(self.mutual_information_), self._schema.names
        self.parents_ = {names[i]: names[j] if i else None for i, j in enumerate(self._parents)}
        self._table = self._estimate(pairs, singles)

    def _evidence(self, codes: NDArray, numbers: NDArray) -> NDArray:
        values = self._values(codes, numbers)
        parents, known = values[:, self._parents], values >= 0
        parents = np.where(parents < 0, values, parents)
        evidence = np.zeros((*values.shape, len(self.classes_)))
        evidence[known] = np.log(self._table[:, values[known], parents[known]]).T
        return evidence


def mutual_information(pairs: NDArray, starts: NDArray) -> NDArray:
    """Return N · I(i; j | c) for all pairs of features, each from the rows that have both.

    With S for the sum of n log n over a table's counts, it is S(i,j,c) - S(i,c) - S(j,c) + S(c).
    """

    def n_log_n(n: NDArray) -> NDArray:
        return n * np.log(np.maximum(n, 1e-300))

    d = len(starts) - 1
    feature = np.arange(d).repeat(np.diff(starts))  # of each value
    both, one, neither = np.zeros((3, d, d))
    for i, (start, stop) in enumerate(pairwise(starts)):
        counts = pairs[:, start:stop]
        totals = counts.sum(axis=1)  # of each other value, in the rows that have feature i
        both[i] = np.bincount(feature[start:], n_log_n(counts[..., start:]).sum(axis=(0, 1)), d)
        one[i] = np.bincount(feature, n_log_n(totals).sum(axis=0), d)
        neither[i] = n_log_n(np.array([np.bincount(feature, t, d) for t in totals])).sum(axis=0)
    information = np.triu(both - one - one.T + neither, 1).clip(0)
    return information + information.T


def spanning_tree(weights: NDArray) -> NDArray:
    """Return each node's parent in the heaviest tree, by Prim's method. Node 0 is its own."""
    parents, outside = np.zeros(len(weights), int), np.arange(len(weights)) > 0
    best = weights[0].copy()  # each node's heaviest link into the tree so far
    while outside.any():
        new = np.where(outside, best, -np.inf).argmax()
        outside[new] = False
        nearer = outside & (weights[new] > best)
        parents[nearer], best[nearer] = new, weights[new, nearer]
    return parents


@compiled
def count_pairs(pairs: NDArray, values: NDArray, labels: NDArray, weights: NDArray) -> None:
    """Add each row's weight to the count of every pair of its values, in its class."""
    for i in range(values.shape[1]):  # one feature's part of the table stays in the cache
        for row in range(len(values)):
            if values[row, i] >= 0:
                counts, weight = pairs[labels[row], values[row, i]], weights[row]
                for j in range(values.shape[1]):
                    if values[row, j] >= 0:
                        counts[np.uint32(values[row, j])] += weight


@compiled
def add_parents(table: NDArray, values: NDArray) -> NDArray:
    """Return Σⱼ table[c, xᵢ, xⱼ], by class, row and child i."""
    sums = np.zeros((len(table), *values.shape))
    for c, i, row in np.ndindex(len(table), values.shape[1], len(values)):
        if values[row, i] >= 0:
            terms, total = table[c, values[row, i]], 0.0
            for j in range(values.shape[1]):
                if values[row, j] >= 0:
                    total += terms[np.uint32(values[row, j])]
            sums[c, row, i] = total
    return sums


@compiled
def add_children(table: NDArray, values: NDArray) -> NDArray:
    """Return Σᵢ table[c, xᵢ, xⱼ], by class, row and parent j; any number where xⱼ is missing."""
    sums = np.zeros((len(table), *values.shape))
    parents = np.maximum(values, 0).astype(np.uint32)
    for c, i, row in np.ndindex(len(table), values.shape[1], len(values)):
        if values[row, i] >= 0:
            for j in range(values.shape[1]):
                sums[c, row, j] += table[c, np.uint32(values[row, i]), parents[row, j]]
    return sums
