"""RobustNB: weighted naive Bayes, fitted through a model of label noise.

It counts cells, each a nominal value or a short interval of numbers. Tables have one row a cell,
and column j owns the cells ``starts[j]:starts[j + 1]``. Two fits follow, of the weights and of the
corrections. Each maximises the likelihood of the noisy labels, times mild priors, whose constants
were chosen once, on the sets of ``nbcore.papers.robust.design_sets``.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import log_softmax

from .._checks import all_or_nothing, check_target, check_weights
from .._compiled import compiled, count_codes
from .._docstrings import shared_docs
from .._duplicates import DistinctRows
from .._encoding import Schema, check_table
from ..discretization import Bins, SortedColumns
from ..naive_bayes import BaseNB
from ..probability import laplace_estimate
from ._likelihood import cell_likelihood, minimize_scaled, score_likelihood, symmetric_transition

_WEIGHT_PRECISION = 3.0  # each view's weight is normal around 1/2
_OFFSET_PRECISION = 2.0  # each class's offset is normal around 0
_SCALE_COST = 0.1  # for each feature: the more there are, the more they repeat each other
_WRONG_LABELS = 2.0  # the rate's prior: as if so many had been found already
_CURVATURE = 0.3  # of a fitted model's loss, relative to one that knows only the prior

# Prior standard deviations of the corrections, relative to the size of a feature's evidence.
_LEVEL_SD, _LINE_SD, _CURVE_SD = 0.6, 1.5, 0.5


@shared_docs
class RobustNB(BaseNB):
    """Naive Bayes with weighted evidence, fitted through a model of label noise.

    This is nbcore's own method, not one of the papers'. It needs no tuning and is not told the
    noise rate. A prediction is still a prior plus one term for each feature; see :meth:`explain`.

    Parameters
    ----------
    {categorical_features}
    {classes}

    Attributes
    ----------
    classes_, class_log_prior_ : ndarray of shape (n_classes,)
        The classes and their log priors, with the fitted offsets.
    noise_rate_ : float
        The estimated share of wrong training labels, duplicates aside. Overlapping classes
        look like noise and raise it. On small sets of well separated classes it runs low, and with
        only a few dozen rows it is little more than a guess.
    feature_weights_ : ndarray of shape (n_features,)
        The weight of each feature's evidence, where plain naive Bayes has 1. Features that repeat
        each other share a weight. It is not an importance: evidence near 0 can have any weight.
    label_error_proba_ : ndarray of shape (n_rows,)
        For each training row, the probability that its label is wrong.

    Notes
    -----
    1. A value's evidence is log(m-estimate / prior). A training row is left out of its own counts.
       Duplicates are counted once, unless chance explains them, as in a small nominal table.
    2. A number gives evidence twice: from its MDL bin, and from a smooth window of ranks.
    3. Non-negative weights on the evidence maximise the conditional likelihood, as in WANBIA
       (Zaidi, Cerquides, Carman and Webb, JMLR 2013).
    4. That likelihood lets each label be flipped to a random other class, at a fitted rate.
    5. Each feature's evidence gets a small correction, fitted through the same likelihood.

    Examples
    --------
    >>> from nbcore import add_label_noise, load_dataset
    >>> wine = load_dataset("wine")
    >>> noisy = add_label_noise(wine.y, 0.2, random_state=0)
    >>> model = RobustNB().fit(wine.X, noisy)
    >>> round(model.noise_rate_, 2)
    0.12
    >>> suspects = model.label_error_proba_.argsort()[-20:]
    >>> int((noisy != wine.y).iloc[suspects].sum())
    20
    """

    def __init__(self, *, categorical_features: Any = "from_dtype", classes: Any = None) -> None:
        self.categorical_features = categorical_features
        self.classes = classes

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from training rows, some of whose labels may be wrong.

        A weight has the effect of that many duplicates: the row matters more to the predictions,
        but its label is no more likely to be right.
        """
        X = check_table(self, X, reset=True)
        classes, labels = check_target(y, len(X), self.classes)
        schema = Schema.of(X, self.categorical_features)
        codes, numbers = schema.codes(X), schema.numbers(X)
        k, weights = len(classes), check_weights(sample_weight, len(labels))
        unused = weights == 0
        used = ~unused if unused.any() else slice(None)  # a slice copies nothing
        rows = DistinctRows.of(codes[used], numbers[used], labels[used], weights[used])
        training = TrainingCells.of(
            codes[used], numbers[used], schema.n_levels, labels[used], k, rows
        )
        wrong = np.zeros(len(rows.first))
        if k == 1:  # there is nothing to weigh, and no other class to flip to
            tables = np.zeros((2, *training.N_tc.shape))
            model = Parameters(tables, np.zeros(1), np.ones(len(schema.names)), log_scale=0, rate=0)
        else:
            by_label = labels[used][rows.first].argsort(kind="stable")
            model, wrong[by_label] = self._learn(training)

        self._schema, self._layout, self._table = schema, training.layout, model.tables[0]
        self.classes_, self.noise_rate_ = classes, float(model.rate)
        self.class_log_prior_ = log_softmax(np.log(training.prior) + model.offsets)
        self.feature_weights_ = model.weights[schema.column_order]
        self.label_error_proba_ = np.empty(len(labels))
        self.label_error_proba_[used] = wrong[rows.inverse]
        if unused.any():  # these were never counted, so they are judged as new rows are
            scores = self._log_scores(codes[unused], numbers[unused])
            T = symmetric_transition(model.rate, k)
            judged = score_likelihood(scores, labels[unused], weights[unused], T)
            self.label_error_proba_[unused] = judged[-1]
        return self

    def _learn(self, training: "TrainingCells") -> tuple["Parameters", NDArray]:
        """Return the model, and the probability that each row's label is wrong."""
        uses = self._uses_step
        evidence = training.evidence(leave_out=uses("leave-one-out"), smooth=uses("smoothing"))
        model = fit_weights(training, evidence, weigh=uses("weights"), flip=uses("noise model"))
        if not uses("corrections"):
            return model, label_errors(training, model)
        corrected = fit_corrections(training, model, rescale=uses("weights"))
        wrong = label_errors(training, corrected)
        if not np.allclose(training.weights, training.frequencies):
            # Duplicates have no say in which labels are wrong, but predictions should heed them.
            with_duplicates = training._replace(weights=training.frequencies)
            corrected = fit_corrections(with_duplicates, model, rescale=uses("weights"))
        return corrected, wrong

    def _uses_step(self, step: str) -> bool:
        """Say whether to use one of the five steps; the study's ablations each skip one."""
        return True

    def _evidence(self, codes: NDArray, numbers: NDArray) -> NDArray:
        return self._table[self._layout.cells(codes, numbers)[:, self._schema.column_order]]

    def _log_scores(self, codes: NDArray, numbers: NDArray) -> NDArray:
        cells = self._layout.cells(codes, numbers)
        return sum((self._table[column] for column in cells.T), self.class_log_prior_)


class CellLayout(NamedTuple):
    """All columns' cells, end to end: nominal levels, intervals, and one for missing values."""

    intervals: Bins
    starts: NDArray  # column j, the nominal ones first, owns the cells starts[j]:starts[j + 1]

    def cells(self, codes: NDArray, numbers: NDArray) -> NDArray:
        """Return the cell of every value."""
        cells = np.hstack([codes, self.intervals.codes(numbers)])
        missing = cells < 0
        cells += self.starts[:-1]
        cells[missing] = self.starts[-1]
        return cells.view(np.uint32)

    def spread(self, values: NDArray) -> NDArray:
        """Hand each column's value (on the last axis) to its cells; the missing cell gets 0."""
        spread = np.zeros((*values.shape[:-1], self.starts[-1] + 1))
        spread[..., :-1] = np.repeat(values, self.starts[1:] - self.starts[:-1], axis=-1)
        return spread

    def total(self, values: NDArray) -> NDArray:
        """Add up the cells (on the last axis) of each column."""
        return np.add.reduceat(values[..., :-1], self.starts[:-1], axis=-1)


class TrainingCells(NamedTuple):
    """The distinct training rows as cells, sorted by label, with their counts.

    Duplicates are counted once, so that leaving a row out leaves nothing of it.
    """

    layout: CellLayout
    cells: NDArray  # (rows, columns)
    first_row: NDArray  # label y owns the rows first_row[y]:first_row[y + 1]
    weights: NDArray  # of the rows in the likelihood; they add up to n
    frequencies: NDArray  # the same with the duplicates, scaled to the same sum
    N_c: NDArray  # (classes,)
    N_tc: NDArray  # (cells, classes)
    bins: NDArray  # for each interval, the counts of the MDL bin that holds it
    means: NDArray  # for each interval, the mean of its values

    @classmethod
    def of(
        cls,
        codes: NDArray,
        numbers: NDArray,
        n_levels: NDArray,
        labels: NDArray,
        k: int,
        rows: DistinctRows,
    ) -> Self:
        """Cut the numeric columns at quantiles and by MDL, and count."""
        if len(rows.first) < len(labels):
            codes, numbers, labels = codes[rows.first], numbers[rows.first], labels[rows.first]
        counted, n = rows.effective_counts, rows.effective_counts.sum()
        counts = SortedColumns(numbers).count(labels, counted, k)
        mdl, quantiles = Bins.by_mdl(counts, counted), round(2 * n ** (1 / 3))
        quantiles = max(16, min(quantiles, len(labels)))
        edges, first, bins, means = refine(
            counts.values, counts.weights, counts.starts, *mdl, quantiles
        )
        sizes = np.concatenate([[0], n_levels + 1, np.diff(first)])  # + 1 for unseen values
        layout = CellLayout(Bins(edges, first), sizes.cumsum())
        cells = layout.cells(codes, numbers)
        unshifted = np.append(np.zeros(cells.shape[1], np.int64), layout.starts[-1] + 1)
        N_tc = np.zeros((unshifted[-1], k))
        count_codes(N_tc, cells.view(np.int32), unshifted, labels, counted)
        N_tc[-1] = 0
        N_c, order = np.bincount(labels, counted, minlength=k), labels.argsort(kind="stable")
        first_row = np.searchsorted(labels[order], np.arange(k + 1))
        weights, frequencies = (w[order] * (n / w.sum()) for w in (rows.shares, rows.weights))
        in_bins = mdl.totals(counts)[bins]
        return cls(layout, cells[order], first_row, weights, frequencies, N_c, N_tc, in_bins, means)

    @property
    def n(self) -> float:
        """The effective count of the rows."""
        return self.N_c.sum()

    @property
    def prior(self) -> NDArray:
        """Laplace's estimate of P(c)."""
        return laplace_estimate(self.N_c)

    def evidence(self, *, leave_out: bool, smooth: bool) -> NDArray:
        """Return log(m-estimate / prior), of shape (2 views, 2, cells, classes).

        A number is viewed through its MDL bin and through a smooth window of ranks; a nominal
        value looks the same in both views. On the second axis, 0 is the evidence proper. 1 is what
        a training row gets for its own label: the evidence with that row left out of the counts.
        """
        n, k = self.n, len(self.N_c)
        N_tc, numeric = np.stack([self.N_tc, self.N_tc]), slice(-1 - len(self.means), -1)
        N_tc[:, numeric] = self.bins
        if smooth:
            counts, starts = self.N_tc[numeric], self.layout.intervals.starts
            N_tc[1, numeric] = pool_neighbours(counts, counts.sum(axis=1), starts, 0.3 * n**-0.2)

        m, N_t = 3 * k, N_tc.sum(axis=2, keepdims=True)
        h = h_own = (N_tc / self.prior + m) / (N_t + m)
        if leave_out:  # the denominators shrink alike for all classes, so they can stay
            prior_without = np.maximum(self.N_c, 1) / (n + k)
            h_own = (np.maximum(N_tc - 1, 0) / prior_without + m) / (N_t + m)
        return np.log(np.stack([h, h_own], axis=1))

    def shapes(self, table: NDArray) -> csr_array:
        """Return the shapes (cells, shapes) in which a table of evidence may be corrected.

        They are a spike for each nominal level, and a line and a parabola for each numeric column.
        Each is as large as its prior allows: in proportion to the evidence of its own column and
        of the average column, so that weak data are left alone.
        """
        layout, prior, N_t = self.layout, self.prior, self.N_tc.sum(axis=1)
        variance = layout.total((table - (table @ prior)[:, None]) ** 2 @ prior * N_t)
        size = layout.spread(np.sqrt((variance + variance.mean()) / 2 / self.n))

        share = N_t / np.maximum(layout.spread(layout.total(N_t)), 1)

        def standardized(x: NDArray) -> NDArray:
            x = x - layout.spread(layout.total(share * x))
            return x / np.sqrt(layout.spread(layout.total(share * x**2)) + 1e-24)

        starts, levels = layout.intervals.starts, len(table) - 1 - len(self.means)
        column = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        largest = np.maximum.reduceat(abs(self.means), starts[:-1])[column]  # or squares overflow
        x = np.concatenate([np.zeros(levels), self.means / np.where(largest, largest, 1), [0]])
        line = standardized(x)
        curve = standardized(line.clip(-3, 3) ** 2)

        spikes, intervals = np.arange(levels), np.arange(levels, len(table) - 1)
        rows = np.concatenate([spikes, intervals, intervals])
        shapes = np.concatenate([spikes, levels + 2 * column, levels + 2 * column + 1])
        heights = np.concatenate(
            [np.full(levels, _LEVEL_SD), _LINE_SD * line[intervals], _CURVE_SD * curve[intervals]]
        )
        return csr_array((heights * size[rows], (rows, shapes)), (len(table), shapes.max() + 1))


class Parameters(NamedTuple):
    """P(c | x) ∝ prior(c) exp(offset(c) + the sum of the table's rows for the cells of x)."""

    tables: NDArray  # (2, cells, classes): the table, and its leave-one-out form
    offsets: NDArray
    weights: NDArray  # of each column's evidence, the scale included
    log_scale: float
    rate: float


def fit_weights(
    training: TrainingCells, evidence: NDArray, *, weigh: bool, flip: bool
) -> Parameters:
    """Fit a weight for each view of each column, a common scale, offsets and the noise rate."""
    n, d, k = training.n, training.cells.shape[1], len(training.N_c)
    layout, prior, likelihood = training.layout, training.prior, _likelihood(training)

    def unpack(x: NDArray) -> tuple[NDArray, NDArray, NDArray, float, float]:
        w, offsets, log_scale, rate = x[: 2 * d].reshape(2, d), x[2 * d : -2], x[-2], x[-1]
        tables = np.einsum("vt,vstc->stc", layout.spread(np.exp(log_scale) * w), evidence)
        return tables, w, offsets, log_scale, rate

    def objective(x: NDArray) -> tuple[float, NDArray]:
        tables, w, offsets, log_scale, rate = unpack(x)
        loss, d_tables, d_offsets, d_rate, _ = likelihood(tables, offsets, rate)
        d_w = np.exp(log_scale) * layout.total(np.einsum("stc,vstc->vt", d_tables, evidence))
        penalty, p_offsets, p_scale = _shared_penalty(offsets, log_scale, d)
        loss += penalty + _WEIGHT_PRECISION / 2 * ((w - 0.5) ** 2).sum()
        if flip:
            loss, d_rate = loss - _WRONG_LABELS * np.log(rate), d_rate - _WRONG_LABELS / rate
        d_scale, d_w = (d_w * w).sum() + p_scale, d_w + _WEIGHT_PRECISION * (w - 0.5)
        return loss, np.concatenate([d_w.ravel(), d_offsets + p_offsets, [d_scale, d_rate]])

    log_scale = min(0, np.log(8 / d) / 2) if weigh else 0
    start = np.concatenate([np.full(2 * d, 0.5), np.zeros(k), [log_scale, 0.05 * flip]])
    lower, upper = start.copy(), start.copy()
    if weigh:
        lower[: 2 * d], lower[2 * d : -1], upper[:-1] = 0, -np.inf, np.inf
    if flip:  # at (k - 1) / k the labels would say nothing at all
        lower[-1], upper[-1] = 0.5 / (n + 10), 0.9 * (k - 1) / k

    centred = evidence[:, 0] - evidence[:, 0] @ prior[:, None]
    spread = np.exp(2 * log_scale) * layout.total((centred**2 * training.N_tc).sum(axis=2))
    of_weights = _CURVATURE * spread.ravel() + _WEIGHT_PRECISION
    curvature = np.concatenate([of_weights, _shared_curvature(training), [5 * n]])
    tables, w, offsets, log_scale, rate = unpack(
        minimize_scaled(objective, start, curvature, (lower, upper))
    )
    return Parameters(tables, offsets, np.exp(log_scale) * w.sum(axis=0), log_scale, rate)


def fit_corrections(training: TrainingCells, model: Parameters, *, rescale: bool) -> Parameters:
    """Add small corrections to the weighted evidence, and refit its scale and the offsets.

    The weights and the noise rate stay. Corrections see each row's own label, so in one joint fit
    they would crowd out the leave-one-out evidence and explain the noise away.
    """
    d, k, prior = training.cells.shape[1], len(training.N_c), training.prior
    likelihood, shapes = _likelihood(training), training.shapes(model.tables[0])
    transposed = shapes.T

    def unpack(x: NDArray) -> tuple[NDArray, float, NDArray, NDArray, float]:
        amounts, offsets, log_scale = x[: -k - 1], x[-k - 1 : -1], x[-1]
        factor = np.exp(log_scale - model.log_scale)
        tables = factor * model.tables + shapes @ amounts.reshape(-1, k)
        return tables, factor, amounts, offsets, log_scale

    def objective(x: NDArray) -> tuple[float, NDArray]:
        tables, factor, amounts, offsets, log_scale = unpack(x)
        loss, d_tables, d_offsets, _, _ = likelihood(tables, offsets, model.rate)
        penalty, p_offsets, p_scale = _shared_penalty(offsets, log_scale, d)
        d_amounts = (transposed @ (d_tables[0] + d_tables[1])).ravel() + amounts
        d_scale = factor * np.einsum("stc,stc", d_tables, model.tables) + p_scale
        gradient = np.concatenate([d_amounts, d_offsets + p_offsets, [d_scale * rescale]])
        return loss + penalty + (amounts**2).sum() / 2, gradient

    start = np.concatenate([np.zeros(shapes.shape[1] * k), model.offsets, [model.log_scale]])
    of_amounts = np.outer(transposed.power(2) @ training.N_tc.sum(axis=1), prior * (1 - prior))
    curvature = np.concatenate([_CURVATURE * of_amounts.ravel() + 1, _shared_curvature(training)])
    tables, factor, _, offsets, log_scale = unpack(minimize_scaled(objective, start, curvature))
    return Parameters(tables, offsets, factor * model.weights, log_scale, model.rate)


def label_errors(training: TrainingCells, model: Parameters) -> NDArray:
    """Return the probability that each label is wrong, for the rows in their sorted order."""
    return _likelihood(training)(model.tables, model.offsets, model.rate)[-1]


def _likelihood(training: TrainingCells) -> Callable[[NDArray, NDArray, float], tuple]:
    rows, log_prior = (training.cells, training.first_row, training.weights), np.log(training.prior)
    identity = np.eye(len(log_prior))
    slope = symmetric_transition(1, len(log_prior)) - identity

    def likelihood(tables: NDArray, offsets: NDArray, rate: float) -> tuple:
        loss, d_tables, d_offsets, d_T, wrong = cell_likelihood(
            *rows, tables, log_prior + offsets, identity + rate * slope
        )
        return loss, d_tables, d_offsets, np.vdot(d_T, slope), wrong

    return likelihood


def _shared_penalty(offsets: NDArray, log_scale: float, d: int) -> tuple[float, NDArray, float]:
    """Return minus the log prior of the offsets and the scale, and its gradient in each.

    Without a cost on the scale, the fit could be certain of every row and call its mistakes noise.
    """
    cost = _SCALE_COST * d * np.exp(log_scale)
    penalty = _OFFSET_PRECISION / 2 * offsets @ offsets + log_scale**2 / 2 + cost
    return penalty, _OFFSET_PRECISION * offsets, log_scale + cost


def _shared_curvature(training: TrainingCells) -> NDArray:
    n, prior = training.n, training.prior
    return np.append(_CURVATURE * n * prior * (1 - prior) + _OFFSET_PRECISION, 0.15 * n + 1)


@compiled
def refine(
    values: NDArray, weights: NDArray, starts: NDArray, cuts: NDArray, first_bin: NDArray, q: int
) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Cut sorted columns at their q-quantiles as well as at their MDL cuts.

    Return the cells' upper edges, each column's first cell, and each cell's MDL bin and mean.
    """
    room = len(cuts) + (len(starts) - 1) * q
    edges, bins, means = np.empty(room), np.empty(room, np.int64), np.zeros(room)
    first_cell, cell = np.zeros(len(starts), np.int64), 0
    for j in range(len(starts) - 1):
        i, end, b = starts[j], starts[j + 1], first_bin[j]
        n, below, inside, quantile = weights[i:end].sum(), 0.0, 0.0, 0
        while i < end:
            first, value, tied = i, values[i], 0.0
            while i < end and values[i] == value:
                tied, i = tied + weights[i], i + 1
            # Equal values stay together, in the quantile of their middle rank.
            previous, quantile = quantile, int(q * (below + tied / 2) / n)
            if below > 0 and (quantile > previous or value > cuts[b]):
                middle = values[first - 1] / 2 + value / 2
                edges[cell], bins[cell] = middle if middle < value else values[first - 1], b
                b, cell, inside = b + (value > cuts[b]), cell + 1, 0.0
            below, inside = below + tied, inside + tied
            means[cell] = means[cell] * (1 - tied / inside) + value * (tied / inside)
        edges[cell], bins[cell], cell = np.inf, b, cell + 1
        first_cell[j + 1] = cell
    return edges[:cell], first_cell, bins[:cell], means[:cell]


@compiled
def pool_neighbours(counts: NDArray, sizes: NDArray, starts: NDArray, bandwidth: float) -> NDArray:
    """Add to each cell its neighbours' counts, weighted by a Gaussian in the distance of ranks."""
    smoothed = counts.copy()
    for j in range(len(starts) - 1):
        width = bandwidth * sizes[starts[j] : starts[j + 1]].sum()
        for a in range(starts[j], starts[j + 1]):
            distance = 0.0
            for b in range(a + 1, starts[j + 1]):
                distance += (sizes[b - 1] + sizes[b]) / 2
                weight = math.exp(-0.5 * (distance / width) ** 2)
                for c in range(counts.shape[1]):
                    smoothed[a, c] += weight * counts[b, c]
                    smoothed[b, c] += weight * counts[a, c]
    return smoothed
