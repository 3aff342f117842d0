"""The naive credal classifier: naive Bayes under every prior of the IDM at once.

Class a dominates class b if it is the likelier under every prior, and a row's set has the classes
that none dominates.

The IDM adds s imagined rows. The worst case for a gives x of them to b, all with the query's
values, and the other s - x to a, none with the query's values. The odds of a against b are then
``lower(a, x) / upper(b, x)``, and a dominates b if they are above 1 for every x.

In the names, ``n`` counts a class's rows, ``n_j`` those in which feature j is observed, and
``n_f`` those with the query's value of it.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from .._checks import all_or_nothing, check_number, check_target, check_weights
from .._compiled import TIE, add_up
from .._docstrings import shared_docs
from .._encoding import (
    Features,
    MixedInputMixin,
    Schema,
    as_one_row,
    check_table,
    likeliest,
    row_blocks,
)
from ..discretization import Bins, SortedCounts
from ..naive_bayes import Counts
from ._measures import row_index

_HALVINGS = 36  # x is then right to 1e-11 of s, and the log odds, flat at their least, far better
_BLOCK = 2**20  # rows x classes x features at a time


@shared_docs
class NaiveCredalClassifier(MixedInputMixin, ClassifierMixin, BaseEstimator):
    """Answer with every class that no other beats under all the priors of the IDM.

    This is Zaffalon's (2002) classifier. Where the data are too few for the prior not to matter,
    the answer has several classes, and :meth:`odds` shows why.

    Parameters
    ----------
    s : float, default=1.0
        The IDM's strength: the number of imagined rows. A larger s gives larger sets.
    epsilon : float, default=0.0
        From 0 to 0.5. At 0, a class that was never seen with one of a row's values dominates no
        other, whatever the rest of the row says. Above 0 the most extreme priors are left out,
        and a zero count weighs like ``s * epsilon`` rows.
    {categorical_features}
    {classes}

    Attributes
    ----------
    classes_, class_count_ : ndarray of shape (n_classes,)
        The classes, and the number of rows of each.
    cut_points_ : dict
        The ascending cuts of each numeric feature, by its name. Bins are closed on the right.

    Notes
    -----
    Numeric columns are cut into bins by MDL. A missing value leaves its feature out, in training
    and in a query. So does a feature that can have only one value, such as a number that MDL does
    not cut. A value that was never seen is a zero count for every class, so at ``epsilon=0`` its
    row gets all classes. A class without rows could look like anything, so it is seldom ruled out.

    Examples
    --------
    >>> X = pd.DataFrame({"f1": list("aabbb"), "f2": list("uuvvu")})
    >>> model = NaiveCredalClassifier().fit(X, list("AAABB"))
    >>> model.predict_set(X.iloc[[0, 3, 4]])
    class      A      B
    0       True  False
    3      False   True
    4       True   True
    """

    def __init__(
        self,
        s: float = 1.0,
        epsilon: float = 0.0,
        *,
        categorical_features: Any = "from_dtype",
        classes: Any = None,
    ) -> None:
        self.s = s
        self.epsilon = epsilon
        self.categorical_features = categorical_features
        self.classes = classes

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Count the training rows."""
        check_number("s", self.s)
        check_number("epsilon", self.epsilon)
        if self.epsilon > 0.5:
            raise ValueError(f"epsilon must be at most 0.5; got {self.epsilon!r}")
        X = check_table(self, X, reset=True)
        classes, labels = check_target(y, len(X), self.classes)
        weights, k = check_weights(sample_weight, len(X)), len(classes)
        schema = Schema.of(X, self.categorical_features)
        numbers = SortedCounts.of(schema.numbers(X), labels, weights, k)
        bins = Bins.by_mdl(numbers, weights)
        counts = Counts.of(schema, schema.code_blocks(X), numbers, bins, labels, weights)

        self._schema, self._counts = schema, counts
        self._constant = np.append(
            schema.declared & (schema.n_levels == 1), np.diff(bins.starts) == 1
        )
        n_j, s, epsilon = counts.column_totals(counts.N_tc), float(self.s), float(self.epsilon)
        self._credal = CredalCounts(counts.N_c, n_j, counts.N_tc, s, epsilon)
        self.classes_, self.class_count_ = classes, counts.N_c
        names = [schema.names[j] for j in schema.numeric]
        self.cut_points_ = dict(zip(names, map(np.copy, bins.cut_points), strict=True))
        return self

    def predict_set(self, X: Any) -> pd.DataFrame:
        """Return the classes that no other dominates: never none, and indexed like X."""
        blocks = row_blocks(self._check_rows(X))
        in_set = np.concatenate([self._credal.undominated(self._cells(b)) for _, b in blocks])
        return pd.DataFrame(in_set, row_index(X), pd.Index(self.classes_, name="class"))

    def predict(self, X: Any) -> NDArray:
        """Return one class from each row's set: the likeliest under the IDM's most even prior."""
        blocks, winners = row_blocks(self._check_rows(X)), []
        log_prior, evidence = self._even_prior()
        for _, block in blocks:
            cells = self._cells(block)
            scores = summed(cells, log_prior, evidence)
            scores[~self._credal.undominated(cells)] = -np.inf
            best = scores >= scores.max(axis=1, keepdims=True) - TIE
            winners.append(likeliest(best, self.classes_, self.classes))
        return self.classes_[np.concatenate(winners)]

    def odds(self, row: Any) -> pd.DataFrame:
        """Show, for each pair of classes, how far the prior can move one row's odds.

        Parameters
        ----------
        {row}

        Returns
        -------
        DataFrame
            A line for each pair, indexed by ``class`` and ``against``. ``least`` and ``greatest``
            bound the odds, ``winner`` is the class that dominates the other, if one does, and
            ``reason`` says why in words. ``attrs["set"]`` lists the row's set.
        """
        cells = self._one_row(row)
        return odds_table(self._credal, cells, self.classes_, self._schema.names)

    def explain_pair(self, row: Any, a: Any, b: Any) -> pd.DataFrame:
        """Show the counts behind one row's odds of class a against class b.

        Parameters
        ----------
        {row}
        a, b : labels
            Two of ``classes_``.

        Returns
        -------
        DataFrame
            A line for the prior and for each feature that counts: each class's rows with the row's
            value, out of those observed, and the factor in the odds under the prior that is
            worst for a and under the best. These multiply to the two bounds of :meth:`odds`.
        """
        cells, classes = self._one_row(row), self.classes_.tolist()
        if a == b or a not in classes or b not in classes:
            raise ValueError(f"give two different classes out of {classes}; got {a!r} and {b!r}")
        pair = {name: classes.index(name) for name in (a, b)}
        return pair_table(self._credal, cells, pair, self._schema.names)

    def _even_prior(self) -> tuple[NDArray, NDArray]:
        """Return the log prior and evidence with the imagined rows spread over all cells."""
        counts, sizes = self._credal, np.diff(self._counts.starts)
        share = max(counts.s, TIE) / len(counts.n)
        n_values = np.maximum(sizes - (np.arange(len(sizes)) < len(self._schema.nominal)), 1)
        in_cell = share / np.repeat(n_values, sizes)[:, None]
        evidence = np.log((counts.n_f + in_cell) / (counts.n_j + share))
        evidence[~self._counts.seen] = 0  # an unseen value would favour the smallest class
        return np.log(counts.n + share), evidence

    def _check_rows(self, X: Any) -> Features:
        check_is_fitted(self, "class_count_")
        return check_table(self, X, reset=False)

    def _one_row(self, row: Any) -> NDArray:
        check_is_fitted(self, "class_count_")
        X = self._check_rows(as_one_row(self, row))
        if len(X) != 1:
            raise ValueError(f"give one row; got {len(X)}")
        return self._cells(X)[:, self._schema.column_order]

    def _cells(self, X: Features) -> NDArray:
        codes = self._counts.values_of(self._schema.codes(X), self._schema.numbers(X))
        cells = np.where((codes < 0) | self._constant, -1, codes + self._counts.starts[:-1])
        return np.ascontiguousarray(cells, dtype=np.int32)


@dataclass(frozen=True, eq=False)
class CredalCounts:
    """Counts by class, and the odds that they leave possible.

    A query is given as ``cells``: for each feature a line of the two tables, or -1 to skip it.
    """

    n: NDArray  # (classes,)
    n_j: NDArray  # (values, classes)
    n_f: NDArray  # (values, classes)
    s: float
    epsilon: float

    @property
    def ends(self) -> tuple[float, float]:
        """The least and the greatest x."""
        return self.s * self.epsilon, self.s * (1 - self.epsilon)

    @np.errstate(divide="ignore", invalid="ignore")
    def lower(self, n_j: NDArray, n_f: NDArray, x: NDArray | float) -> NDArray:
        """Return log P(value | class) when the class's imagined rows have other values."""
        seen = n_f + self.s * self.epsilon
        return np.where(seen > 0, np.log(seen / (n_j + (self.s - x))), -np.inf)

    @np.errstate(divide="ignore", invalid="ignore")
    def upper(self, n_j: NDArray, n_f: NDArray, x: NDArray | float) -> NDArray:
        """Return log P(value | class) when the class's imagined rows all have the value."""
        return np.where(n_f < n_j, np.log((n_f + x) / (n_j + x)), 0.0)

    @np.errstate(divide="ignore", invalid="ignore")
    def log_odds(self, cells: NDArray, a: NDArray, b: NDArray, x: NDArray | float) -> NDArray:
        """Return the log odds of a against b at x, for each line of ``cells`` with its own pair."""
        x = np.broadcast_to(x, a.shape)
        terms = self.lower(*self._of(cells, a), x[:, None])
        terms -= self.upper(*self._of(cells, b), x[:, None])
        prior = np.log(self.n[a] + (self.s - x)) - np.log(self.n[b] + x)
        return prior + terms.sum(axis=1, where=cells >= 0)

    @np.errstate(divide="ignore", invalid="ignore")
    def least(self, cells: NDArray, a: NDArray, b: NDArray) -> tuple[NDArray, NDArray]:
        """Return the infimum of the log odds over x, and the x at which it lies.

        With at least one feature the log odds are convex in x, and with none they fall. Either way
        their slope changes sign at most once, which halving finds.
        """
        (a_j, _), (b_j, b_f) = self._of(cells, a), self._of(cells, b)
        left, right = (np.full(len(a), end) for end in self.ends)
        for _ in range(_HALVINGS):
            x = (left + right) / 2
            to_a, to_b = self.s - x[:, None], x[:, None]
            terms = 1 / (a_j + to_a) + 1 / (b_j + to_b) - 1 / (b_f + to_b)
            prior = 1 / (self.n[a] + (self.s - x)) + 1 / (self.n[b] + x)
            rising = terms.sum(axis=1, where=cells >= 0) > prior
            left, right = np.where(rising, left, x), np.where(rising, x, right)
        # If one side never moved, the infimum is the limit at that end.
        x = np.where(left == self.ends[0], left, right)
        # A zero count makes the odds 0 for every x; the end x = 0 could show that as 0 / 0.
        x[self.log_odds(cells, a, b, self.ends[1]) == -np.inf] = self.ends[1]
        return self.log_odds(cells, a, b, x), x

    def dominates(self, cells: NDArray, a: NDArray, b: NDArray) -> NDArray:
        """Tell whether the odds of a against b are above 1 for every x."""
        least, _ = self.least(cells, a, b)
        if self.epsilon > 0:
            return least > TIE
        # The ends are open. Convex odds that tend to 1 at an end, and no lower, are above 1 inside.
        first, middle, last = (self.log_odds(cells, a, b, x) for x in (0, self.s / 2, self.s))
        only_at_an_end = (least >= -TIE) & (np.minimum(first, last) <= TIE) & (middle > TIE)
        return (least > TIE) | only_at_an_end

    def undominated(self, cells: NDArray) -> NDArray:
        """Return, rows by classes, whether no other class dominates the class."""
        bounds = self._bound_tables()
        step = max(1, _BLOCK // (len(self.n) * cells.shape[1]))
        blocks = (cells[start : start + step] for start in range(0, len(cells), step))
        return np.concatenate([self._undominated(block, bounds) for block in blocks])

    @np.errstate(divide="ignore")
    def _bound_tables(self) -> list[tuple[NDArray, NDArray]]:
        """Return the log prior and evidence of lower at both ends, and of upper at the last."""
        n, n_j, n_f, (first, last) = self.n, self.n_j, self.n_f, self.ends
        lower = [(np.log(n + (self.s - x)), self.lower(n_j, n_f, x)) for x in (first, last)]
        return [*lower, (np.log(n + last), self.upper(n_j, n_f, last))]

    def _undominated(self, cells: NDArray, bounds: list[tuple[NDArray, NDArray]]) -> NDArray:
        """Settle most pairs by three naive Bayes sums a class, and minimise only for the rest."""
        lower_first, lower_last, upper_last = (summed(cells, *bound) for bound in bounds)
        # Both bounds are monotone in x, and upper rises: below this, a class loses at every x.
        surely = np.minimum(lower_first, lower_last).max(axis=1, keepdims=True)
        kept = upper_last >= surely - TIE
        for challengers in np.argsort(-lower_last, axis=1).T:  # the strongest first
            lower = np.take_along_axis(lower_last, challengers[:, None], axis=1)
            rows, b = np.nonzero(kept & (lower >= upper_last - TIE) & (lower > -np.inf))
            if not len(rows):  # nobody is ahead even at the last x, so no weaker class is either
                break
            kept[rows, b] = ~self.dominates(cells[rows], challengers[rows], b)
        return kept

    def _of(self, cells: NDArray, classes: NDArray) -> tuple[NDArray, NDArray]:
        return self.n_j[cells, classes[:, None]], self.n_f[cells, classes[:, None]]


def summed(cells: NDArray, log_prior: NDArray, evidence: NDArray) -> NDArray:
    """Return, rows by classes, the log prior plus the evidence of each row's cells."""
    scores = np.tile(log_prior, (len(cells), 1))
    add_up(scores, cells, np.zeros(cells.shape[1], dtype=np.int64), evidence)
    return scores


@np.errstate(over="ignore")
def odds_table(
    counts: CredalCounts, cells: NDArray, classes: NDArray, features: list[Any]
) -> pd.DataFrame:
    """Return the range of odds of each pair of classes, for the one row in ``cells``."""
    a, b = np.triu_indices(len(classes), 1)
    repeated, names = cells.repeat(len(a), axis=0), classes.tolist()
    wins, loses = counts.dominates(repeated, a, b), counts.dominates(repeated, b, a)
    winners = np.select([wins, loses], [a, b], -1)
    unseen = (counts.n_f[cells[0]] == 0) & (cells.T >= 0) & (counts.s * counts.epsilon == 0)

    def reason(i: int, j: int, winner: int) -> str:
        if winner >= 0:
            return f"{names[winner]} is likelier under every prior"
        zeros = [
            f"no {names[c]} row has this {features[unseen[:, c].argmax()]}"
            for c in (i, j)
            if unseen[:, c].any()
        ]
        return "; ".join(zeros) or ("the prior can tip the odds" if counts.s else "a tie")

    pairs = pd.MultiIndex.from_arrays([classes[a], classes[b]], names=["class", "against"])
    table = pd.DataFrame(
        {
            "least": np.exp(counts.least(repeated, a, b)[0]),
            "greatest": np.exp(-counts.least(repeated, b, a)[0]),
            "winner": pd.Series([names[c] if c >= 0 else None for c in winners], pairs, object),
            "reason": list(map(reason, a.tolist(), b.tolist(), winners.tolist())),
        },
        index=pairs,
    )
    table.attrs["set"] = classes[counts.undominated(cells)[0]].tolist()
    return table


@np.errstate(divide="ignore", invalid="ignore")
def pair_table(
    counts: CredalCounts, cells: NDArray, pair: dict[Any, int], features: list[Any]
) -> pd.DataFrame:
    """Return the counts and factors behind the odds of the first class against the second."""
    used = cells[0] >= 0
    n_j, n_f = counts.n_j[cells[0, used]], counts.n_f[cells[0, used]]

    def worst_factors(a: int, b: int) -> NDArray:
        x = counts.least(cells, np.array([a]), np.array([b]))[1][0]
        terms = counts.lower(n_j[:, a], n_f[:, a], x) - counts.upper(n_j[:, b], n_f[:, b], x)
        return np.append((counts.n[a] + (counts.s - x)) / (counts.n[b] + x), np.exp(terms))

    def fractions(c: int) -> list[str]:
        pairs = [(counts.n[c], counts.n.sum()), *zip(n_f[:, c], n_j[:, c], strict=True)]
        return [f"{part:.10g} of {whole:.10g}" for part, whole in pairs]

    a, b = pair.values()
    return pd.DataFrame(
        {f"rows of {name}": fractions(c) for name, c in pair.items()}
        | {"worst": worst_factors(a, b), "best": 1 / worst_factors(b, a)},
        index=pd.Index(["(prior)", *(features[j] for j in np.flatnonzero(used))], name="feature"),
    )
