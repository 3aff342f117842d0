"""Naive Bayes: a log prior, plus one term of evidence for each feature.

``fit`` takes the :class:`Counts`, and a rule turns them into a table of log weights. ``predict``
adds up each row's weights. The ImNB paper's four classifiers share Eq. 11, in :class:`RatioNB`, and
differ only in two estimates from ``probability.py``. :class:`MixedNB` is the textbook's variant.

As in the paper, N_c counts the training rows of class c, and N_tc those of them with value t.
A sparse matrix of counts is one feature, the word, which a row has as often as it has words.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import log_softmax, ndtr
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ._checks import (
    all_or_nothing,
    check_estimate,
    check_number,
    check_target,
    check_weights,
    weight_of_a_row,
)
from ._compiled import (
    add_up,
    count_codes,
    decide,
    distinct_rounded,
    mean_spacing,
    moments,
)
from ._docstrings import shared_docs
from ._encoding import (
    Features,
    Levels,
    MixedInputMixin,
    Schema,
    as_labels,
    as_one_row,
    check_counts,
    check_table,
    holds_counts,
    row_blocks,
    tie_order,
)
from .discretization import Bins, Histogram, SortedCounts
from .probability import classical_estimate, idm_max_entropy, laplace_estimate, m_estimate

__all__ = [
    "ClassicalNB",
    "ImpreciseMEstimateNB",
    "LaplaceNB",
    "MEstimateNB",
    "MixedNB",
    "RatioNB",
]


LIKELIHOOD_FLOOR = 1e-75
_DEFAULT_PRECISION = 0.01  # for a column with a single value
_CELLS_AT_ONCE = 2**21


class Counts(NamedTuple):
    """How often each class was seen, overall and with each value of each counted column.

    Nominal columns come first, each with a last row of zeros that stands for unseen values.
    Numeric columns follow, if there are bins for them.
    """

    N_c: NDArray  # (classes,)
    N_tc: NDArray  # (values, classes)
    starts: NDArray  # column j owns the rows starts[j]:starts[j + 1]
    declared: NDArray  # for each row, whether it is a level even if it was never seen
    bins: Bins | None

    @classmethod
    def of(
        cls,
        levels: Levels,
        codes: Iterable[tuple[slice, NDArray]],
        numbers: SortedCounts,
        bins: Bins | None,
        labels: NDArray,
        weights: NDArray,
    ) -> Self:
        """Count training rows. Their nominal ``codes`` come in blocks, to spare memory."""
        k = numbers.k
        starts = np.concatenate([[0], (levels.n_levels + 1).cumsum()])
        declared = levels.declared.repeat(levels.n_levels + 1)
        declared[starts[1:] - 1] = False

        N_c = np.bincount(labels, weights, minlength=k)
        N_tc = np.zeros((starts[-1], k))
        for rows, block in codes:
            count_codes(N_tc, block, starts, labels[rows], weights[rows])
        nominal = cls(N_c, N_tc, starts, declared, None)
        return nominal if bins is None else nominal.with_bins(bins, numbers)

    def with_bins(self, bins: Bins, numbers: SortedCounts) -> Self:
        """Add the numeric columns, cut into these bins, to the counts of the nominal ones."""
        N_tc = np.concatenate([self.N_tc, bins.totals(numbers)])
        starts = np.concatenate([self.starts[:-1], self.starts[-1] + bins.starts])
        declared = np.concatenate([self.declared, np.full(len(bins.edges), True)])
        return type(self)(self.N_c, N_tc, starts, declared, bins)

    def plus(self, earlier: "Counts") -> Self:
        """Add the counts of earlier rows, whose columns may have had fewer levels."""
        shift = np.repeat(self.starts[:-1] - earlier.starts[:-1], np.diff(earlier.starts))
        N_tc = self.N_tc.copy()
        N_tc[np.arange(len(earlier.N_tc)) + shift] += earlier.N_tc
        return self._replace(N_c=self.N_c + earlier.N_c, N_tc=N_tc)

    def values_of(self, codes: NDArray, numbers: NDArray) -> NDArray:
        """Return each row's level or bin in each counted column, or -1 where it is missing."""
        if self.bins is None or not numbers.size:
            return codes
        return np.concatenate([codes, self.bins.codes(numbers)], axis=1)

    @property
    def seen(self) -> NDArray:
        """For each value, whether any training row has it."""
        return self.N_tc @ np.ones(len(self.N_c)) > 0

    def column_totals(self, values: NDArray) -> NDArray:
        """For each row of ``values``, laid out like ``N_tc``, return the sum over its column."""
        totals = np.add.reduceat(values, self.starts[:-1])
        return np.repeat(totals, self.starts[1:] - self.starts[:-1], axis=0)


class RunningCounts(NamedTuple):
    """What is kept of the training rows, by their weights as given, for ``partial_fit``."""

    nominal: Counts
    histogram: Histogram
    n_rows: int
    heaviest: float

    @classmethod
    def of(cls, nominal: Counts, numbers: SortedCounts, weights: NDArray) -> Self:
        """Keep the counts of the first rows."""
        return cls(nominal, Histogram.of(numbers), int(np.count_nonzero(weights)), weights.max())

    def plus(self, nominal: Counts, numbers: SortedCounts, weights: NDArray) -> Self:
        """Add the counts of more rows."""
        return type(self)(
            nominal.plus(self.nominal),
            self.histogram.plus(numbers),
            self.n_rows + int(np.count_nonzero(weights)),
            max(self.heaviest, weights.max()),
        )


@shared_docs
class BaseNB(MixedInputMixin, ClassifierMixin, BaseEstimator, ABC):
    """Score each class by its log prior plus every feature's evidence: the log of Eq. 11.

    A subclass's ``fit`` sets ``classes_``, ``class_log_prior_`` and ``_schema``.
    """

    # A subclass's __init__ may leave these two out.
    categorical_features: Any = "from_dtype"
    classes: Any = None

    classes_: NDArray
    class_log_prior_: NDArray
    _schema: Schema

    @abstractmethod
    def _evidence(self, codes: NDArray, numbers: NDArray) -> NDArray:
        """Return log evidence of shape (rows, features, classes), the features in X's order."""

    def _log_scores(self, codes: NDArray, numbers: NDArray) -> NDArray:
        return self.class_log_prior_ + self._evidence(codes, numbers).sum(axis=1)

    def _scores(self, X: Features) -> NDArray:
        return self._log_scores(self._schema.codes(X), self._schema.numbers(X))

    def predict(self, X: Any) -> NDArray:
        """Return the most probable class of each row; a tie goes to the first of ``classes``."""
        X = self._check_rows(X)
        return self.classes_[np.concatenate([winners for _, winners in self._decide(X)])]

    def predict_log_proba(self, X: Any) -> NDArray:
        """Return the log probability of each class; a row that rules out all gets the prior."""
        X = self._check_rows(X)
        return np.concatenate([log_softmax(scores, axis=1) for scores, _ in self._decide(X)])

    def predict_proba(self, X: Any) -> NDArray:
        """Return the probability of each class; a row that rules out all gets the prior."""
        return np.exp(self.predict_log_proba(X))

    def explain(self, row: Any) -> pd.DataFrame:
        """Show how one row's scores add up.

        Parameters
        ----------
        {row}

        Returns
        -------
        DataFrame
            One column a class. The first line, ``(prior)``, is the log prior; each other line is
            a feature's evidence as a natural logarithm: 0 for a missing value, ``-inf`` for a veto.
            The softmax of the column sums is :meth:`predict_proba`. ``attrs["values"]`` has each
            feature's value or bin as text.
        """
        check_is_fitted(self, "class_log_prior_")
        X = self._check_rows(as_one_row(self, row))
        if X.shape[0] != 1:
            raise ValueError(f"explain takes one row; got {X.shape[0]}")
        evidence, values = self._lines(X)
        table = pd.DataFrame(
            np.vstack([self.class_log_prior_, evidence]),
            index=pd.Index(["(prior)", *values], name="feature"),
            columns=pd.Index(self.classes_, name="class"),
        )
        table.attrs["values"] = values
        return table

    def _lines(self, X: Any) -> tuple[NDArray, dict[Any, str]]:
        """Return one row's evidence, and each feature's value as text."""
        schema = self._schema
        codes, numbers = schema.codes(X), schema.numbers(X)
        cells = zip(schema.names, np.asarray(X, dtype=object)[0], strict=True)
        values = {name: "missing" if pd.isna(cell) else str(cell) for name, cell in cells}
        for j, number in zip(schema.numeric, numbers[0], strict=True):
            if not np.isnan(number):
                values[schema.names[j]] = self._number_text(schema.names[j], number)
        return self._evidence(codes, numbers)[0], values

    def _number_text(self, feature: Any, number: float) -> str:
        return f"{number:g}"

    def __sklearn_clone__(self) -> Self:
        clone = super().__sklearn_clone__()
        if clone.classes is None and self.classes is not None:  # set by a study, and no parameter
            clone.classes = self.classes
        return clone

    def _check_rows(self, X: Any) -> Features:
        check_is_fitted(self, "class_log_prior_")
        return check_table(self, X, reset=False)

    def _decide(self, X: Features) -> Iterator[tuple[NDArray, NDArray]]:
        order = tie_order(self.classes_, self.classes)
        for _, block in row_blocks(X):
            scores = np.ascontiguousarray(self._scores(block))
            winners = decide(scores[:, None, :], self.class_log_prior_[None, :], order)
            yield scores, winners[:, 0]


@shared_docs
class CountingNB(BaseNB):
    """A naive Bayes that is defined by one rule, ``_log_weights``, from counts to weights."""

    _discretizes: ClassVar[bool] = True  # numeric columns: MDL bins, or else Gaussians
    _on_words = False  # whether it was fitted on sparse counts
    _counts: Counts
    _running: RunningCounts
    _gaussians: "Gaussians | None"
    _weights: NDArray

    def __init__(self, *, categorical_features: Any = "from_dtype", classes: Any = None) -> None:
        self.categorical_features = categorical_features
        self.classes = classes

    @abstractmethod
    def _log_weights(self, counts: Counts) -> tuple[NDArray, NDArray]:
        """Return the log prior, and the log weight of every counted value for every class."""

    def _check_parameters(self) -> None:
        """Refuse bad values of the variant's own parameters."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from training rows."""
        return self._learn(X, y, sample_weight, self.classes, first=True)

    @all_or_nothing
    def _learn(self, X: Any, y: Any, sample_weight: Any, classes: Any, *, first: bool) -> Self:
        self._check_parameters()
        if first:
            self._on_words = holds_counts(X)
        if self._on_words:
            return self._learn_words(X, y, sample_weight, classes, first=first)
        X = check_table(self, X, reset=first)
        classes, labels = check_target(y, len(X), classes)
        weights = check_weights(sample_weight, len(X), as_given=True)

        schema = Schema.of(X, self.categorical_features) if first else self._schema.extended(X)
        numbers = SortedCounts.of(schema.numbers(X), labels, weights, len(classes))
        counts = Counts.of(schema, schema.code_blocks(X), numbers, None, labels, weights)
        if first:
            self._running = running = RunningCounts.of(counts, numbers, weights)
        else:
            self._running = running = self._running.plus(counts, numbers, weights)
            counts, numbers = running.nominal, running.histogram.numbers
        if (unit := weight_of_a_row(counts.N_c.sum(), running.heaviest, running.n_rows)) != 1:
            counts = counts._replace(N_c=counts.N_c / unit, N_tc=counts.N_tc / unit)
            numbers = numbers._replace(weights=numbers.weights / unit)

        gaussians = None if self._discretizes else Gaussians.of(numbers)
        if self._discretizes:
            bins = Bins.by_mdl(numbers, weights if first and unit == 1 else None)
            counts = counts.with_bins(bins, numbers)

        self.classes_, self.class_count_ = classes, counts.N_c
        self._schema, self._counts, self._gaussians = schema, counts, gaussians
        with np.errstate(divide="ignore", invalid="ignore"):
            self.class_log_prior_, self._weights = self._log_weights(counts)
        return self

    def _learn_words(self, X: Any, y: Any, weights: Any, classes: Any, *, first: bool) -> Self:
        X = check_counts(self, X, reset=first)
        (n, size), (classes, labels) = X.shape, check_target(y, X.shape[0], classes)
        rows = np.eye(len(classes))[labels] * check_weights(weights, n)[:, None]
        counts = Counts(
            rows.sum(axis=0), X.T @ rows, np.array([0, size]), np.ones(size, bool), None
        )
        self._counts = counts = counts if first else counts.plus(self._counts)
        self._schema = Schema.of(pd.DataFrame({"word": pd.Categorical(np.arange(size))}))
        self.classes_, self.class_count_ = classes, counts.N_c
        with np.errstate(divide="ignore", invalid="ignore"):
            self.class_log_prior_ = self._log_weights(counts)[0]
            # A word is set against its class's share of all words. Against the share of rows, every
            # common word would speak for the class that writes more.
            self._weights = self._log_weights(counts._replace(N_c=counts.N_tc.sum(axis=0)))[1]
        return self

    def _check_rows(self, X: Any) -> Features:
        return check_counts(self, X, reset=False) if self._on_words else super()._check_rows(X)

    def _scores(self, X: Any) -> NDArray:
        return self.class_log_prior_ + X @ self._weights if self._on_words else super()._scores(X)

    def _lines(self, X: Any) -> tuple[NDArray, dict[Any, str]]:
        if not self._on_words:
            return super()._lines(X)
        times = {f"x{j}": f"{n:g}" for j, n in zip(X.indices, X.data, strict=True)}
        return X.data[:, None] * self._weights[X.indices], times

    def _log_scores(self, codes: NDArray, numbers: NDArray) -> NDArray:
        scores = np.tile(self.class_log_prior_, (len(codes), 1))
        if self._gaussians is not None:
            scores += self._gaussians.log_scores(numbers)
        add_up(scores, self._counts.values_of(codes, numbers), self._counts.starts, self._weights)
        return scores

    def _evidence(self, codes: NDArray, numbers: NDArray) -> NDArray:
        counts = self._counts
        evidence = _look_up(self._weights, counts.values_of(codes, numbers), counts.starts[:-1])
        if self._gaussians is not None:
            rows, table = self._gaussians.log_likelihoods(numbers)
            evidence = np.concatenate([evidence, _look_up(table, rows, 0)], axis=1)
        return evidence[:, self._schema.column_order]

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch of rows.

        The first call fixes the classes. Later ones may bring new nominal values, and numeric
        columns are cut afresh each time, so the batches may have any size and order. The model
        is that of ``fit``, except that a column with over 1,024 distinct numbers is rounded.
        """
        first = not hasattr(self, "class_log_prior_")
        known = self.classes if first else self.classes_
        if known is not None and classes is not None and set(classes) != set(known):
            raise ValueError(f"classes={classes!r} differs from the classes {known!r} set before")
        if known is None and classes is not None:
            known = np.unique(as_labels(classes))
        return self._learn(X, y, sample_weight, known, first=first)

    @property
    def counts_(self) -> pd.DataFrame:
        """How often each class (columns) was seen with each value or bin of each feature (rows)."""
        check_is_fitted(self, "class_log_prior_")
        schema, counts = self._schema, self._counts
        values = {schema.names[j]: v for j, v in zip(schema.nominal, schema.levels, strict=True)}
        values |= {name: _intervals(cuts) for name, cuts in self.cut_points_.items()}
        starts = dict(zip(values, counts.starts, strict=False))
        rows = [(n, i, v) for n in schema.names for i, v in enumerate(values.get(n, []))]
        labels = [pd.Index([row[part] for row in rows], dtype=object) for part in (0, 2)]
        return pd.DataFrame(
            counts.N_tc[[starts[name] + i for name, i, _ in rows]],
            index=pd.MultiIndex.from_arrays(labels, names=["feature", "value"]),
            columns=pd.Index(self.classes_, name="class"),
        )

    @property
    def cut_points_(self) -> dict[Any, NDArray]:
        """The ascending cuts of each binned feature, by its name. Bins are closed on the right."""
        check_is_fitted(self, "class_log_prior_")
        if self._counts.bins is None:
            return {}
        names = [self._schema.names[j] for j in self._schema.numeric]
        return dict(zip(names, map(np.copy, self._counts.bins.cut_points), strict=True))

    def _number_text(self, feature: Any, number: float) -> str:
        if not len(cuts := self.cut_points_.get(feature, ())):
            return f"{number:g}"
        span = _intervals(cuts)[np.searchsorted(cuts, number)]
        sides = {f"> {span.left:g}": span.left, f"≤ {span.right:g}": span.right}
        return f"{number:g} ({', '.join(side for side in sides if np.isfinite(sides[side]))})"


@shared_docs
class RatioNB(CountingNB):
    """The base of a new rule: choose the class that maximises P(c) Π P(c | x) / P(c) (Eq. 11, 12).

    A subclass defines the two estimates. It gets MDL bins, missing values, weights,
    :meth:`explain`, and in a study or ``TunedNB`` one count of each fold for all its variants.

    Parameters
    ----------
    {categorical_features}
    {classes}

    Attributes
    ----------
    {counted}

    Examples
    --------
    >>> class JeffreysNB(RatioNB):
    ...     def estimate_prior(self, N_c):
    ...         return (N_c + 0.5) / (N_c + 0.5).sum()
    ...
    ...     def estimate_conditional(self, N_tc, prior):
    ...         return (N_tc + 0.5) / (N_tc + 0.5).sum(axis=1, keepdims=True)
    >>> model = JeffreysNB().fit([["a"], ["a"], ["b"], ["b"], ["b"]], list("AAABB"))
    >>> model.counts_
    class            A    B
    feature value
    x0      a      2.0  0.0
            b      1.0  2.0
    >>> model.predict_proba([["a"]]) * 6
    array([[5., 1.]])
    """

    @abstractmethod
    def estimate_prior(self, N_c: NDArray) -> NDArray:
        """Estimate P(c).

        Parameters
        ----------
        N_c : ndarray of shape (n_classes,)
            The number of training rows of each class.

        Returns
        -------
        ndarray of shape (n_classes,)
        """

    @abstractmethod
    def estimate_conditional(self, N_tc: NDArray, prior: NDArray) -> NDArray:
        """Estimate P(c | x) for every value x of every feature.

        Parameters
        ----------
        N_tc : ndarray of shape (n_values, n_classes)
            The class counts among the rows with each value. A value never seen has a row of zeros.
        prior : ndarray of shape (n_classes,)
            What :meth:`estimate_prior` returned.

        Returns
        -------
        ndarray of shape (n_values, n_classes)
            NaN, as from 0/0, counts as no evidence.
        """

    def _log_weights(self, counts: Counts) -> tuple[NDArray, NDArray]:
        N_c, N_tc = counts.N_c.copy(), np.copy(counts.N_tc)  # other rules read the originals
        prior = check_estimate(self.estimate_prior(N_c), N_c, "estimate_prior")
        conditional = check_estimate(
            self.estimate_conditional(N_tc, prior), N_tc, "estimate_conditional"
        )
        h = conditional / prior  # Eq. 12
        h[~np.isfinite(h)] = 1  # 0/0 is no evidence, and a class with prior 0 is out anyway
        return np.log(prior), np.log(h)


@shared_docs
class ClassicalNB(RatioNB):
    """Naive Bayes with relative frequencies (Eq. 13 and 14).

    One zero count rules a class out. A value never seen in training is skipped, and numeric
    columns are cut by MDL. The paper's *column* "Classical NB" is not this classifier but
    ``MixedNB(alpha=0)``.

    Parameters
    ----------
    {categorical_features}
    {classes}

    Attributes
    ----------
    {counted}

    Examples
    --------
    >>> X, y = [["a", "u"], ["a", "u"], ["b", "v"], ["b", "v"], ["b", "u"]], list("AAABB")
    >>> ClassicalNB().fit(X, y).predict_proba([["a", "u"]])
    array([[1., 0.]])
    """

    def estimate_prior(self, N_c: NDArray) -> NDArray:
        """Estimate P(c) = N_c / N."""
        return classical_estimate(N_c)

    def estimate_conditional(self, N_tc: NDArray, prior: NDArray) -> NDArray:
        """Estimate P(c | x) = N_tc / N_t."""
        return classical_estimate(N_tc)


@shared_docs
class LaplaceNB(RatioNB):
    """Naive Bayes with Laplace's estimate of P(c | x) (Eq. 15 to 17).

    It pulls P(c | x) toward 1/k, so a rare value speaks for the rare classes (Section 2.3).
    Numeric columns are cut by MDL. The paper's *column* "Laplace NB" is not this classifier but
    ``MixedNB(alpha=1)``, which smooths P(x | c) as the textbooks do.

    Parameters
    ----------
    {categorical_features}
    {classes}

    Attributes
    ----------
    {counted}

    Examples
    --------
    >>> X, y = [["a", "u"], ["a", "u"], ["b", "v"], ["b", "v"], ["b", "u"]], list("AAABB")
    >>> LaplaceNB().fit(X, y).predict_proba([["a", "u"]]) * 35
    array([[27.,  8.]])
    """

    def estimate_prior(self, N_c: NDArray) -> NDArray:
        """Estimate P(c) = (N_c + 1) / (N + k)."""
        return laplace_estimate(N_c)

    def estimate_conditional(self, N_tc: NDArray, prior: NDArray) -> NDArray:
        """Estimate P(c | x) = (N_tc + 1) / (N_t + k)."""
        return laplace_estimate(N_tc)


@shared_docs
class MEstimateNB(RatioNB):
    """Cestnik's naive Bayes, mNB: P(c | x) is shrunk toward Laplace's prior (Eq. 19).

    Numeric columns are cut by MDL.

    Parameters
    ----------
    m : float, default=2.0
        How many rows the prior is worth.
    {categorical_features}
    {classes}

    Attributes
    ----------
    {counted}

    Examples
    --------
    >>> X, y = [["a", "u"], ["a", "u"], ["b", "v"], ["b", "v"], ["b", "u"]], list("AAABB")
    >>> MEstimateNB(m=4).fit(X, y).predict_proba([["a", "never seen"]]) * 7
    array([[5., 2.]])
    """

    _array_parameter: ClassVar[str] = "m"  # this rule can take many values of m in one call

    def __init__(
        self, m: float = 2.0, *, categorical_features: Any = "from_dtype", classes: Any = None
    ) -> None:
        super().__init__(categorical_features=categorical_features, classes=classes)
        self.m = m

    def estimate_prior(self, N_c: NDArray) -> NDArray:
        """Estimate P(c) = (N_c + 1) / (N + k)."""
        return laplace_estimate(N_c)

    def estimate_conditional(self, N_tc: NDArray, prior: NDArray) -> NDArray:
        """Estimate P(c | x) = (N_tc + m P(c)) / (N_t + m)."""
        return m_estimate(N_tc, prior, self.m)

    def _check_parameters(self) -> None:
        check_number("m", self.m)


@shared_docs
class ImpreciseMEstimateNB(RatioNB):
    """ImNB: the m-estimate around the IDM's most uniform prior (Algorithm 1, Eq. 22 and 23).

    Numeric columns are cut by MDL.

    Parameters
    ----------
    m : float, default=4.0
        How many rows the prior is worth in the conditionals.
    s : float, optional
        The IDM's strength, which flattens the prior. By default it equals ``m``, as in the paper.
    {categorical_features}
    {classes}

    Attributes
    ----------
    {counted}

    Examples
    --------
    >>> X, y = [["a", "u"], ["a", "u"], ["b", "v"], ["b", "v"], ["b", "u"]], list("AAABB")
    >>> ImpreciseMEstimateNB().fit(X, y).explain(["a", "v"]).round(3)
    class        A      B
    feature
    (prior) -0.693 -0.693
    x0       0.288 -0.405
    x1       0.000  0.000
    """

    def __init__(
        self,
        m: float = 4.0,
        s: float | None = None,
        *,
        categorical_features: Any = "from_dtype",
        classes: Any = None,
    ) -> None:
        super().__init__(categorical_features=categorical_features, classes=classes)
        self.m = m
        self.s = s

    def estimate_prior(self, N_c: NDArray) -> NDArray:
        """Take for P(c) the distribution of maximum entropy in the credal set (Algorithm 1)."""
        return idm_max_entropy(N_c, self.m if self.s is None else self.s)

    def estimate_conditional(self, N_tc: NDArray, prior: NDArray) -> NDArray:
        """Estimate P(c | x) = (N_tc + m P(c)) / (N_t + m)."""
        return m_estimate(N_tc, prior, self.m)

    def _check_parameters(self) -> None:
        check_number("m", self.m)
        if self.s is not None:
            check_number("s", self.s)


@shared_docs
class MixedNB(CountingNB):
    """Weka's NaiveBayes: smoothed P(x | c) for nominal columns, Gaussians for numeric ones.

    With ``alpha`` 0 and 1 this gives the ImNB paper's columns "Classical NB" and "Laplace NB",
    which :class:`ClassicalNB` and :class:`LaplaceNB` do not. A ``category`` column's levels all
    count, seen or not; any other unseen value is skipped, as if it were missing.

    Parameters
    ----------
    alpha : float, default=1.0
        The pseudo-count added to every class and to every (value, class) pair.
    {categorical_features}
    {classes}

    Attributes
    ----------
    {counted}

    Examples
    --------
    >>> X, y = [["a", "u"], ["a", "u"], ["b", "v"], ["b", "v"], ["b", "u"]], list("AAABB")
    >>> MixedNB().fit(X, y).predict_proba([["a", "u"]]) * 121
    array([[96., 25.]])
    """

    _discretizes: ClassVar[bool] = False

    def __init__(
        self, alpha: float = 1.0, *, categorical_features: Any = "from_dtype", classes: Any = None
    ) -> None:
        super().__init__(categorical_features=categorical_features, classes=classes)
        self.alpha = alpha

    def _log_weights(self, counts: Counts) -> tuple[NDArray, NDArray]:
        is_level = counts.declared | counts.seen
        prior = counts.N_c + self.alpha
        smoothed = counts.N_tc + self.alpha * is_level[:, None]
        likelihood = np.fmax(smoothed / counts.column_totals(smoothed), LIKELIHOOD_FLOOR)
        return np.log(prior / prior.sum()), np.log(likelihood) * is_level[:, None]

    def _check_parameters(self) -> None:
        check_number("alpha", self.alpha)


class Gaussians(NamedTuple):
    """Moments by column and class, of values rounded to multiples of the column's precision."""

    delta: NDArray  # the precision: the mean spacing of distinct training values
    n: NDArray
    mean: NDArray
    squares: NDArray  # the sum of squared deviations from the mean

    @classmethod
    def of(cls, numbers: SortedCounts) -> Self:
        """Take the moments."""
        delta = mean_spacing(numbers.values, numbers.starts, _DEFAULT_PRECISION)
        return cls(delta, *moments(*numbers, delta))

    def log_likelihoods(self, numbers: NDArray) -> tuple[NDArray, NDArray]:
        """Return each number's row in a table (-1 if missing), and that table of log P(x | c)."""
        variance = np.divide(self.squares, self.n, out=np.zeros_like(self.n), where=self.n > 0)
        sd = np.maximum(np.sqrt(variance), self.delta[:, None] / 6)
        rows, j, x = distinct_rounded(numbers, self.delta)
        distance, half, sd = x[:, None] - self.mean[j], self.delta[j, None] / 2, sd[j]
        mass = ndtr((distance + half) / sd) - ndtr((distance - half) / sd)
        return rows, np.log(np.maximum(mass, LIKELIHOOD_FLOOR))

    def log_scores(self, numbers: NDArray) -> NDArray:
        """Return the sum over the columns of log P(x | c), for each row and class."""
        d, k = self.mean.shape
        scores = np.zeros((len(numbers), k))
        step = max(1, _CELLS_AT_ONCE // max(1, d * k))
        for i in range(0, len(numbers) if d else 0, step):
            rows, table = self.log_likelihoods(numbers[i : i + step])
            add_up(scores[i : i + step], rows, np.zeros(d + 1, dtype=np.int64), table)
        return scores


def _intervals(cuts: Any) -> pd.IntervalIndex:
    # Twelve digits spare the labels a midpoint's rounding error, as in 2.9499999999999997.
    return pd.IntervalIndex.from_breaks([-np.inf, *(float(f"{c:.12g}") for c in cuts), np.inf])


def _look_up(table: NDArray, codes: NDArray, starts: NDArray | int) -> NDArray:
    """Fetch each code's row of the table; a missing value gets zeros."""
    padded = np.vstack([table, np.zeros(table.shape[1])])
    return padded[np.where(codes < 0, -1, starts + codes)]
