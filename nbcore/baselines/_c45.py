"""Growing and pruning a C4.5 tree (Quinlan, 1993, chapters 2 to 4; Quinlan, 1996).

Where the books leave a tolerance or a tie open, the choice is the one that agrees with J48. No
step recurses, since a tree may be thousands of levels deep. A branch that no training row takes
has no node, since a column may have thousands of levels.

``values`` is the table with nominal values as codes and missing values as NaN. The compiled loops,
which score the tests at one node, take it transposed, as ``columns``.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from .._checks import check_integer
from .._compiled import compiled
from .._docstrings import shared_docs
from .._encoding import likeliest
from ._base import Baseline

EPSILON = 1e-6  # weights, gains and thresholds this close count as equal
MIN_STEP = 1e-5  # C4.5 cuts only between values that lie further apart than this, in their unit
_NEGLIGIBLE = 1e-3  # of gain, or of a training error
_SIMPLER_WINS_WITHIN = 0.1  # estimated errors
_MAX_FRAGMENTS = 50_000_000  # that one test makes of the rows with a missing value


@shared_docs
class C45Classifier(Baseline):
    """Quinlan's C4.5 decision tree, with the defaults and tie-breaks of Weka's J48.

    Tests are chosen by gain ratio. A nominal column has a branch for each level, and a row whose
    value is missing goes down every branch in part. The grown tree is pruned by estimated error,
    with subtree raising. Printing a fitted classifier shows its tree.

    Like the original, it takes numbers that differ by 0.00001 or less for equal, but not in a
    column of tiny numbers, where that would leave next to nothing to cut.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence factor of the error estimates, above 0 and at most 0.5. Less prunes more.
    min_rows : int, default=2
        A test needs two branches with at least this many rows.
    {categorical_features}
    {classes}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes.
    n_leaves_ : int
        The number of leaves, empty ones included.

    Examples
    --------
    >>> from nbcore import load_dataset
    >>> iris = load_dataset("iris")
    >>> print(C45Classifier().fit(iris.X, iris.y))
    petalwidth <= 0.6: Iris-setosa (50)
    petalwidth > 0.6
    |   petalwidth <= 1.7
    |   |   petallength <= 4.9: Iris-versicolor (48/1)
    |   |   petallength > 4.9
    |   |   |   petalwidth <= 1.5: Iris-virginica (3)
    |   |   |   petalwidth > 1.5: Iris-versicolor (3/1)
    |   petalwidth > 1.7: Iris-virginica (46/1)
    """

    _root: "Node"

    def __init__(
        self,
        confidence: float = 0.25,
        min_rows: int = 2,
        *,
        categorical_features: Any = "from_dtype",
        classes: Any = None,
    ) -> None:
        self.confidence = confidence
        self.min_rows = min_rows
        self.categorical_features = categorical_features
        self.classes = classes

    def _learn(self, values: NDArray, labels: NDArray) -> None:
        if not isinstance(self.confidence, Real) or not 0 < self.confidence <= 0.5:
            raise ValueError(f"confidence must be above 0 and at most 0.5; got {self.confidence!r}")
        check_integer("min_rows", self.min_rows, minimum=1)
        names, k = self._schema.names, len(self.classes_)
        self._root = Learner(
            values, labels, self._levels, names, k, self.min_rows, self.confidence
        ).learn()
        self.n_leaves_ = self._root.n_leaves

    def _probabilities(self, values: NDArray) -> NDArray:
        return self._root.probabilities(values)

    def export_text(self) -> str:
        """Return the tree as text.

        Returns
        -------
        str
            A line for each branch. A leaf shows its class, and in brackets the training weight
            that reaches it and, after a slash, the part of that which it misclassifies.
        """
        check_is_fitted(self)
        root = self._root
        if not root.children:
            return self._leaf_text(root, root.counts)
        lines, pending = [], [(root, b, "") for b in reversed(range(root.split.branches))]
        while pending:
            node, branch, indent = pending.pop()
            child = node.children.get(branch) or Node(np.zeros(1))
            lines.append(indent + self._branch_text(node.split, branch))
            if child.children:
                below = reversed(range(child.split.branches))
                pending += [(child, b, f"{indent}|   ") for b in below]
            else:
                lines[-1] += f": {self._leaf_text(child, node.deciding_counts(branch))}"
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.export_text() if hasattr(self, "n_leaves_") else repr(self)

    def _branch_text(self, split: "Split", branch: int) -> str:
        name = self._schema.names[split.column]
        if split.threshold is not None:
            return f"{name} {'>' if branch else '<='} {split.threshold:z.12g}"
        return f"{name} = {self._schema.levels[self._schema.column_order[split.column]][branch]}"

    def _leaf_text(self, leaf: "Node", counts: NDArray) -> str:
        commonest = counts[None] > counts.max() - EPSILON
        label = self.classes_[likeliest(commonest, self.classes_, self.classes)[0]]
        errors = f"/{round(leaf.errors, 2):.12g}" if leaf.errors > EPSILON else ""
        return f"{label} ({round(leaf.size, 2):.12g}{errors})"


def _unit(column: NDArray) -> float:
    """Return what a column's tolerances are relative to: 1 as in J48, or else its least step.

    J48's would blind the tree if they hid over nine steps in ten, or a cluster of many values.
    """
    x = np.unique(column[~np.isnan(column)])
    x = x[np.diff(x, prepend=-np.inf) > 1e-13 * np.abs(x)]  # less is rounding, as in 0.1 + 0.2
    steps, many = np.diff(x), max(11, len(x) // 10)
    hidden = x[:-1] + MIN_STEP >= x[1:]
    if hidden.sum() > 0.9 * len(steps) or (x[many:] - x[:-many] <= MIN_STEP).any():
        return steps.min()
    return 1.0


class Cases(NamedTuple):
    """The rows that reach a node, in order. A missing value on the way leaves only a part."""

    rows: NDArray
    weights: NDArray

    def take(self, at: NDArray) -> "Cases":
        """Select some of the cases."""
        return Cases(self.rows[at], self.weights[at])

    def joined(self, missing: "Cases", share: float) -> "Cases":
        """Add a share of each case whose value is missing."""
        rows = np.concatenate([self.rows, missing.rows])
        both = Cases(rows, np.concatenate([self.weights, share * missing.weights]))
        return both.take(rows.argsort(kind="stable"))


NO_CASES = Cases(np.empty(0, np.int64), np.empty(0))


class Split(NamedTuple):
    """A test of one column: two branches at a threshold, or a branch for each nominal level."""

    column: int
    branches: int
    threshold: float | None = None
    tolerance: float = EPSILON

    def sort(self, values: NDArray, cases: Cases) -> tuple[dict[int, Cases], Cases]:
        """Return the cases of each branch that gets any, and those whose value is missing."""
        x = values[cases.rows, self.column]
        if self.threshold is not None:
            above = x - self.threshold
            places = {0: above < self.tolerance, 1: above >= self.tolerance}
        else:
            order = x.argsort(kind="stable")[: np.count_nonzero(x >= 0)]  # NaN comes last
            starts = np.flatnonzero(np.diff(x[order], prepend=-1)).tolist()
            spans = zip(starts, [*starts[1:], len(order)], strict=False)
            places = {int(x[order[start]]): order[start:end] for start, end in spans}
        parts = {b: part for b, at in places.items() if len((part := cases.take(at)).rows)}
        return parts, cases.take(np.isnan(x))


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A split with its children by branch or, with no children, a leaf."""

    counts: NDArray  # the training weight of each class
    split: Split = field(default=Split(-1, 0))
    children: dict[int, "Node"] = field(default_factory=dict)
    estimate: float = math.nan  # the errors to expect from here down, once pruned

    @property
    def size(self) -> float:
        """The training weight that reaches the node."""
        return math.fsum(self.counts.tolist())

    @property
    def errors(self) -> float:
        """The training weight that a leaf here would misclassify."""
        return self.size - max(self.counts.tolist())

    @property
    def n_leaves(self) -> int:
        """The number of leaves from here down, empty branches included."""
        return 1 + sum(node.split.branches - 1 for node in self.walk() if node.children)

    def walk(self) -> Iterator["Node"]:
        """Yield the nodes from here down, depth first."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children.values())

    def deciding_counts(self, branch: int) -> NDArray:
        """Return a child's counts; a branch that no training row took follows this node."""
        child = self.children.get(branch)
        return child.counts if child and child.size > EPSILON else self.counts

    def probabilities(self, values: NDArray) -> NDArray:
        """Return the probability of each class for each row."""
        if not self.children:
            return np.tile(_shares(self.counts), (len(values), 1))
        proba = np.zeros((len(values), len(self.counts)))
        cases = Cases(np.arange(len(values)), np.ones(len(values)))
        pending = [self._descend(values, cases, proba)]
        while pending:
            if step := next(pending[-1], None):
                pending.append(step[0]._descend(values, step[1], proba))
            else:
                pending.pop()
        return proba

    def _descend(
        self, values: NDArray, cases: Cases, proba: NDArray
    ) -> Iterator[tuple["Node", Cases]]:
        """Add to ``proba`` what this node's leaves say, and yield each subtree with its cases."""
        parts, missing = self.split.sort(values, cases)
        sizes = {b: child.size for b, child in self.children.items()} if len(missing.rows) else {}
        shares = branch_shares(sizes, self.split.branches) if sizes else {}
        from_leaves = np.zeros(len(self.counts))  # the same for each row whose value is missing
        for b in sorted(parts | shares):
            child, part = self.children.get(b), parts.get(b, NO_CASES)
            if child and child.children:
                yield child, part.joined(missing, shares[b]) if b in shares else part
                continue
            leaf = _shares(self.deciding_counts(b))
            if b in parts:
                proba[part.rows] += part.weights[:, None] * leaf
            if b in shares:
                from_leaves += shares[b] * leaf
        proba[missing.rows] += missing.weights[:, None] * from_leaves

    def __reduce__(self) -> tuple[Any, ...]:
        return _unflatten, ([(n.counts, n.split, list(n.children)) for n in self.walk()],)


def branch_shares(sizes: dict[int, float], branches: int) -> dict[int, float]:
    """Return each branch's part of a row whose value is missing, in proportion to the sizes."""
    total = float(np.sum(list(sizes.values())))
    if total < EPSILON:
        sizes, total = dict.fromkeys(range(branches), 1.0), branches
    return {b: size / total for b, size in sizes.items() if size / total > EPSILON}


def _shares(counts: NDArray) -> NDArray:
    return counts / counts.sum()


def _unflatten(flat: list[tuple[NDArray, Split, list[int]]]) -> Node:
    built: list[Node] = []
    for counts, split, branches in reversed(flat):
        built.append(Node(counts, split, {b: built.pop() for b in branches}))
    return built.pop()


@dataclass
class Learner:
    """The training table, and the steps that make a tree of it."""

    values: NDArray
    labels: NDArray
    levels: NDArray  # of each column; -1 for a numeric one
    names: list[Any]
    k: int
    min_rows: int
    confidence: float

    def learn(self) -> Node:
        """Grow a tree, drop the tests that mend no training error, and prune."""
        cases = Cases(np.arange(len(self.labels)), np.ones(len(self.labels)))
        root = self._grow(cases)
        nodes, errors = list(root.walk()), dict[Node, float]()
        for node in reversed(nodes):
            below = [errors[child] for child in node.children.values()]
            errors[node] = sum(below) if below else node.errors
        for node in nodes:
            if node.children and errors[node] >= node.errors - _NEGLIGIBLE:
                node.children = {}
        self._prune(root, cases)
        return root

    def _leaf(self, cases: Cases) -> Node:
        return Node(np.bincount(self.labels[cases.rows], cases.weights, minlength=self.k))

    def _divide(self, split: Split, cases: Cases) -> dict[int, Cases]:
        """Send cases down the branches; one with a missing value is shared out among them all."""
        parts, missing = split.sort(self.values, cases)
        if not len(missing.rows):
            return parts
        shares = branch_shares({b: part.weights.sum() for b, part in parts.items()}, split.branches)
        if len(missing.rows) * len(shares) > _MAX_FRAGMENTS:
            raise ValueError(
                f"C4.5 would send {len(missing.rows):,} rows with a missing value in column "
                f"{self.names[split.column]!r} down each of {len(shares):,} branches, and the "
                f"limit is {_MAX_FRAGMENTS:,} in all; drop the column or fill it in"
            )
        for b, share in shares.items():
            parts[b] = parts.get(b, NO_CASES).joined(missing, share)
        return dict(sorted(parts.items()))

    def _grow(self, cases: Cases) -> Node:
        root = self._leaf(cases)
        pending: list[tuple[Node, Cases, Any]] = [(root, cases, None)]
        while pending:
            node, cases, above = pending.pop()
            if node.size < 2 * self.min_rows - EPSILON or node.errors < EPSILON:
                continue
            columns = self.values.T.take(cases.rows, axis=1)
            order = narrowed_order(*above, cases.rows) if above else columns.argsort(kind="stable")
            if split := self._best_split(columns, order, cases):
                parts = self._divide(split, cases)
                node.split, node.children = split, {b: self._leaf(p) for b, p in parts.items()}
                for b, part in parts.items():
                    # A large child picks its rows out of this order; a small one sorts afresh.
                    large = 8 * len(part.rows) > len(cases.rows)
                    pending.append((node.children[b], part, (order, cases.rows) if large else None))
        return root

    def _best_split(self, columns: NDArray, order: NDArray, cases: Cases) -> Split | None:
        y = self.labels[cases.rows]
        gains, ratios, cuts = score_tests(
            columns, order, y, cases.weights, self.levels, self._units, self.k, self.min_rows
        )
        if (j := self._choose(gains, ratios)) is None:
            return None
        if self.levels[j] >= 0:
            return Split(j, int(self.levels[j]))
        x = self._sorted[j]  # a threshold is a value that occurs in the training rows
        tolerance = EPSILON * self._units[j]
        above = bisect_left(x, True, key=lambda v: not v - cuts[j] < tolerance)
        return Split(j, 2, x[above - 1], tolerance)

    @cached_property
    def _units(self) -> NDArray:
        return np.array([_unit(column) for column in self.values.T])

    @cached_property
    def _sorted(self) -> NDArray:
        return np.sort(self.values.T)

    def _choose(self, gains: NDArray, ratios: NDArray) -> int | None:
        """Return the column with the best gain ratio among those of at least average gain."""
        many_valued = self.levels > 0.3 * len(self.labels) - EPSILON  # they inflate the average
        counted = ~np.isnan(gains) & (~many_valued | many_valued.all())
        if not counted.any():
            return None
        best, best_ratio = None, 0.0
        for j in np.flatnonzero(gains >= gains[counted].mean() - _NEGLIGIBLE):
            if ratios[j] > best_ratio + EPSILON:
                best, best_ratio = int(j), ratios[j]
        return best

    def _prune(self, root: Node, cases: Cases) -> None:
        """From the leaves up, keep each subtree, or replace it by a leaf or its largest branch."""
        pending = [(root, cases, False)]
        while pending:
            node, cases, children_done = pending.pop()
            if node.children and not children_done:
                steps = self._steps(node, cases)
                node.children = {b: child for b, child, _ in steps}
                pending += [(node, cases, True), *((child, p, False) for _, child, p in steps)]
                continue
            node.counts = self._leaf(cases).counts
            node.estimate = as_leaf = pessimistic_errors(node.size, node.errors, self.confidence)
            if not node.children:
                continue
            children = node.children.values()
            as_is = sum(child.estimate for child in children)
            most = max(child.size for child in children)
            largest = [child for child in children if child.size > most - EPSILON][-1]
            if_raised = self._estimate(largest, cases)
            if as_leaf < min(as_is, if_raised) + _SIMPLER_WINS_WITHIN + EPSILON:
                node.children = {}
            elif if_raised < as_is + _SIMPLER_WINS_WITHIN + EPSILON:
                node.split, node.children = largest.split, largest.children
                pending.append((node, cases, False))  # with its new rows it may prune further
            else:
                node.estimate = as_is

    def _steps(self, node: Node, cases: Cases) -> list[tuple[int, Node, Cases]]:
        """List each branch that gets cases, with its child; a raised subtree may need new ones."""
        parts = self._divide(node.split, cases).items()
        return [(b, node.children.get(b) or self._leaf(NO_CASES), part) for b, part in parts]

    def _estimate(self, root: Node, cases: Cases) -> float:
        """Return the errors to expect of a pruned subtree if it were given these cases too."""
        total, pending = 0.0, [(root, cases)]
        while pending:
            node, cases = pending.pop()
            leaf = self._leaf(cases)
            if leaf.counts.tolist() == node.counts.tolist():  # none of the new cases came this way
                total += node.estimate
            elif node.children:
                pending += [(child, part) for _, child, part in self._steps(node, cases)]
            else:
                total += pessimistic_errors(leaf.size, leaf.errors, self.confidence)
        return total


def pessimistic_errors(n: float, errors: float, confidence: float) -> float:
    """Return n times the upper confidence limit of the error rate, after ``errors`` in n rows."""
    if n < EPSILON:
        return 0.0
    if errors < 1:  # the binomial limit is exact at no errors; interpolate from there to one
        none = n * (1 - confidence ** (1 / n))
        return none + errors * (max(pessimistic_errors(n, 1, confidence), 1) - none)
    if errors + 0.5 >= n:
        return n
    z, f = NormalDist().inv_cdf(1 - confidence), (errors + 0.5) / n
    spread = z * math.sqrt(f * (1 - f) / n + z**2 / (4 * n**2))
    return n * (f + z**2 / (2 * n) + spread) / (1 + z**2 / n)


@compiled
def score_tests(
    columns: NDArray,
    order: NDArray,
    y: NDArray,
    w: NDArray,
    levels: NDArray,
    units: NDArray,
    k: int,
    min_rows: int,
) -> tuple[NDArray, NDArray, NDArray]:
    """Return each column's gain (NaN if it offers no test), gain ratio and cut.

    ``order`` sorts each column, missing values last. ``levels`` is -1 for a numeric column.
    """
    (d, n), total = columns.shape, _sum(w)
    gains, ratios, cuts = np.zeros(d), np.zeros(d), np.zeros(d)
    x_j, y_j, w_j = np.zeros(n), np.zeros(n, np.int64), np.zeros(n)
    for j in range(d):
        m = 0
        for i in order[j]:
            x_j[m], y_j[m], w_j[m] = columns[j, i], y[i], w[i]
            m += not math.isnan(x_j[m])
        sizes = np.zeros(max(min(levels[j], m), 2) + 1)
        if levels[j] >= 0:
            saved = _nominal_test(x_j[:m], y_j, w_j, k, min_rows, sizes)
        else:
            saved, cuts[j] = _numeric_test(
                x_j[:m], y_j, w_j, k, min_rows, sizes, MIN_STEP * units[j], EPSILON * total
            )
        gains[j] = saved / total  # over all the rows: those without a value gain nothing
        sizes[-1] = total - _sum(sizes)  # and they count as one more branch
        if saved >= EPSILON and _information(sizes) >= EPSILON:
            ratios[j] = saved / _information(sizes)
    return gains, ratios, cuts


@compiled
def _nominal_test(
    x: NDArray, y: NDArray, w: NDArray, k: int, min_rows: int, sizes: NDArray
) -> float:
    """Return the bits saved by a branch for each level (NaN if not allowed); fill in ``sizes``.

    The values are sorted, so that levels without rows cost nothing.
    """
    counts = np.zeros(k)
    for i in range(len(x)):
        counts[y[i]] += w[i]
    saved, large, b = _information(counts), 0, 0
    counts[:] = 0
    for i in range(len(x)):
        counts[y[i]] += w[i]
        if i == len(x) - 1 or x[i + 1] != x[i]:
            sizes[b] = _sum(counts)
            saved -= _information(counts)
            large += sizes[b] > min_rows - EPSILON
            counts[:], b = 0, b + 1
    return saved if large >= 2 else np.nan


@compiled
def _numeric_test(
    x: NDArray,
    y: NDArray,
    w: NDArray,
    k: int,
    min_rows: int,
    sizes: NDArray,
    step: float,
    tolerance: float,
) -> tuple[float, float]:
    """Do the same for the best cut of sorted values, and return that cut too."""
    left, right = np.zeros(k), np.zeros(k)
    for i in range(len(x)):
        right[y[i]] += w[i]
    known, before = _sum(right), _information(right)
    least = 0.1 * known / k  # each side needs a tenth of an average class, within limits
    least = min_rows if least < min_rows + EPSILON else min(least, 25.0)
    best, cut, candidates, n_left = 0.0, np.nan, 0, 0.0
    for i in range(len(x) - 1):
        left[y[i]] += w[i]
        right[y[i]] -= w[i]
        n_left += w[i]
        if x[i] + step < x[i + 1] and min(n_left, known - n_left) > least - EPSILON:
            candidates += 1
            saved = before - _information(left) - _information(right)
            if saved > best + tolerance:
                middle = x[i] / 2 + x[i + 1] / 2
                best, cut = saved, middle if middle < x[i + 1] else x[i]
                sizes[0], sizes[1] = n_left, known - n_left
    best -= math.log2(max(candidates, 1))  # the cost of naming the cut (Quinlan, 1996)
    return best if best >= tolerance else np.nan, cut


@compiled
def _information(counts: NDArray) -> float:
    """Return the entropy of the counts times their total."""
    terms = 0.0
    for count in counts:
        terms += _bits(count)
    return _bits(_sum(counts)) - terms


@compiled
def _bits(n: float) -> float:
    return n * math.log2(n) if n >= EPSILON else 0.0


@compiled
def _sum(counts: NDArray) -> float:
    total = 0.0
    for count in counts:
        total += count
    return total


@compiled
def narrowed_order(order: NDArray, rows: NDArray, kept: NDArray) -> NDArray:
    """Turn the order that sorts each column of ``rows`` into that of ``kept``, a part of them."""
    places, m = np.full(len(rows), -1), 0
    for i in range(len(rows)):
        if m < len(kept) and rows[i] == kept[m]:
            places[i], m = m, m + 1
    narrowed = np.empty((len(order), len(kept)), order.dtype)
    for j in range(len(order)):
        m = 0
        for i in order[j]:
            if places[i] >= 0:
                narrowed[j, m], m = places[i], m + 1
    return narrowed
