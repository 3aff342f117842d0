"""The core's loops that NumPy cannot vectorise, compiled by numba. None holds an idea of its own.

Columns lie end to end: column j owns the entries ``starts[j]:starts[j + 1]``. A *code* is a
value's number within its column, or -1 if it is missing. The tests hold each loop to a plain
Python reference; most of those are in ``tests/references.py``.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function on first use, and keep the machine code on disk if possible."""
    try:
        return njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # neither the package nor the home folder is writable
        return njit(nogil=True, error_model="numpy")(function)


# Log scores this close are equal but for rounding, which differs between processors.
TIE = 1e-9


# Nominal columns: code and count the values, add up their weights, pick the winner.


@compiled
def small_values(X: NDArray, span: int) -> NDArray:
    """Mark which of 0, 1, ..., span - 1 each column holds; a last mark stands for all others."""
    seen = np.zeros((X.shape[1], span + 1), np.bool_)
    for i in range(X.shape[0]):
        for j in range(X.shape[1]):
            seen[j, min(np.uint64(X[i, j]), np.uint64(span))] = True
    return seen


@compiled
def small_codes(X: NDArray, table: NDArray) -> NDArray:
    """Look each integer up in its column's table, whose last entry serves all beyond it."""
    codes, last = np.empty(X.shape, np.int32), np.uint64(table.shape[1] - 1)
    for i in range(X.shape[0]):
        for j in range(X.shape[1]):
            codes[i, j] = table[j, min(np.uint64(X[i, j]), last)]
    return codes


@compiled
def recode(
    codes: NDArray, rows: NDArray, n_levels: NDArray, declared: NDArray
) -> tuple[NDArray, NDArray]:
    """Code each undeclared column's levels as the given rows meet them; all others are unseen."""
    codes, n_levels = codes.copy(), n_levels.copy()
    for j in np.flatnonzero(~declared):
        places, seen = np.full(n_levels[j], -1), 0
        for i in rows:
            if codes[i, j] >= 0 and places[codes[i, j]] < 0:
                places[codes[i, j]] = seen
                seen += 1
        for i in range(len(codes)):
            if codes[i, j] >= 0:
                codes[i, j] = places[codes[i, j]] if places[codes[i, j]] >= 0 else seen
        n_levels[j] = seen
    return codes, n_levels


@compiled
def count_codes(
    N_tc: NDArray, codes: NDArray, starts: NDArray, labels: NDArray, weights: NDArray
) -> None:
    """Add the rows' weights to the counts by value and class."""
    for i in range(len(codes)):
        weight, c = weights[i], labels[i]
        if weight > 0:
            for j in range(codes.shape[1]):
                if codes[i, j] >= 0:
                    N_tc[np.uint64(starts[j] + codes[i, j]), np.uint64(c)] += weight


@compiled
def values_in_use(codes: NDArray, starts: NDArray) -> tuple[NDArray, NDArray]:
    """List the values that some row has, and code the rows by their places in that list."""
    places, used = np.full(starts[-1], -1, np.int32), np.empty(starts[-1], np.int64)
    recoded, size = np.full(codes.shape, -1, np.int32), 0
    for i in range(len(codes)):
        for j in range(codes.shape[1]):
            if codes[i, j] >= 0:
                value = np.uint64(starts[j] + codes[i, j])
                if places[value] < 0:
                    places[value], used[size] = size, value
                    size += 1
                recoded[i, j] = places[value]
    return used[:size], recoded


@compiled
def add_up(scores: NDArray, codes: NDArray, starts: NDArray, table: NDArray) -> None:
    """Add to each row of scores the table's rows for its codes."""
    n, d = codes.shape
    rows = np.empty(d, np.uint64)
    for i in range(n):
        size = 0
        for j in range(d):
            rows[size] = starts[j] + codes[i, j]
            size += codes[i, j] >= 0
        for j in range(0, size - 3, 4):  # four at a time saves loads and stores of the scores
            a, b, c, e = rows[j], rows[j + 1], rows[j + 2], rows[j + 3]
            for w in range(table.shape[1]):
                scores[i, w] += (table[a, w] + table[b, w]) + (table[c, w] + table[e, w])
        for j in range(size - size % 4, size):
            a = rows[j]
            for w in range(table.shape[1]):
                scores[i, w] += table[a, w]


@compiled
def decide(scores: NDArray, log_prior: NDArray, order: NDArray) -> NDArray:
    """Return the best class of each row and variant; a tie goes to the first in ``order``.

    The scores (rows, variants, classes) are settled in place to agree: ties become exact, and
    where every class is ruled out the prior (variants, classes) takes over.
    """
    n, variants, k = scores.shape
    winners = np.zeros((n, variants), np.int64)
    for i in range(n):
        for v in range(variants):
            top = -np.inf
            for c in range(k):
                top = max(top, scores[i, v, c])
            if top == -np.inf:
                for c in range(k):
                    scores[i, v, c] = log_prior[v, c]
                    top = max(top, log_prior[v, c])
            for place in range(k - 1, -1, -1):
                tied = np.uint64(order[place])
                if scores[i, v, tied] >= top - TIE:
                    scores[i, v, tied], winners[i, v] = top, tied
    return winners


# Numeric columns, as discretization.SortedCounts lists them: bins and Gaussian moments.


@compiled
def count_sorted(
    ordered: NDArray, order: NDArray, labels: NDArray, weights: NDArray, k: int
) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Count the (value, class) pairs of sorted columns, passing over rows of weight zero."""
    d, n = order.shape
    values, classes, totals = np.empty(d * n), np.empty(d * n, np.int32), np.empty(d * n)
    starts = np.zeros(d + 1, np.int64)
    latest = np.full(k, -1)  # each class's latest entry
    size = 0
    for j in range(d):
        current, first = np.nan, size
        for i in range(n):
            value, row = ordered[j, i], order[j, i]
            if np.isnan(value):  # NaN sorts last
                break
            first, current = size if value != current else first, value
            weight, c, end = weights[row], np.uint64(labels[row]), np.uint64(size)
            # Start an entry in any case, and keep it if it is new: a branch would be mispredicted.
            values[end], classes[end], totals[end] = value, c, 0
            new = (latest[c] < first) & (weight > 0)
            latest[c] = size if new else latest[c]
            totals[np.uint64(latest[c] if weight > 0 else size)] += weight
            size += new
        starts[j + 1] = size
    return values[:size], classes[:size], totals[:size], starts


@compiled
def merge_classes(
    ordered: NDArray, ends: NDArray, values: NDArray, classes: NDArray, totals: NDArray
) -> NDArray:
    """Do the same for columns sorted within each class, whose rows end at ``ends[c]``.

    The entries go into the last three arrays; the result is the count_sorted's ``starts``.
    """
    starts = np.zeros(len(ordered) + 1, np.int64)
    size = 0
    for j, column in enumerate(ordered):
        heads = np.concatenate((np.zeros(1, np.int64), ends[:-1]))
        front = np.full(len(ends), np.inf)  # each class's least value that is not yet counted
        for c in range(len(ends)):
            if heads[c] < ends[c]:
                front[c] = column[heads[c]]
        while True:
            least, c = np.inf, 0
            for other in range(len(front)):
                smaller = front[other] < least  # never true of NaN, and NaN sorts last
                least, c = min(least, front[other]), c + smaller * (other - c)
            if least == np.inf:
                break
            i = heads[c] + 1
            while i < ends[c] and column[i] == least:
                i += 1
            values[size], classes[size], totals[size] = least, c, i - heads[c]
            heads[c], front[c], size = i, column[i] if i < ends[c] else np.inf, size + 1
        starts[j + 1] = size
    return starts


@compiled
def round_off(
    values: NDArray,
    classes: NDArray,
    weights: NDArray,
    starts: NDArray,
    k: int,
    lost_bits: NDArray,
    limit: int,
) -> tuple[NDArray, NDArray, NDArray, NDArray, NDArray]:
    """Take the last bits off sorted columns, until each has at most ``limit`` distinct values.

    A column loses at least its ``lost_bits``. Return the entries, with equal ones added up, and
    the bits that each column has lost.
    """
    lost_bits, one = lost_bits.copy(), np.uint64(1)
    room = np.minimum(starts[1:] - starts[:-1], limit * k).sum()
    kept, kinds, totals = np.empty(room, np.uint64), np.empty(room, np.int32), np.zeros(room)
    new_starts, latest, size = np.zeros_like(starts), np.full(k, -1), 0
    for j in range(len(lost_bits)):
        column = slice(starts[j], starts[j + 1])
        bits = (values[column] + 0.0).view(np.uint64)  # adding 0 turns -0.0 into 0.0
        apart = np.zeros(66, np.int64)  # how many neighbours first differ in each bit
        for i in range(1, len(bits)):
            apart[math.frexp(float(bits[i] ^ bits[i - 1]))[1]] += 1
        while apart[lost_bits[j] + 1 :].sum() >= limit:
            lost_bits[j] += 1
        lost, first = np.uint64(lost_bits[j]), size
        for i, c in enumerate(classes[column]):
            middle = (bits[i] >> lost << lost) + (one << lost >> one)
            if size > first and middle != kept[size - 1]:
                first = size
            if latest[c] < first:
                kept[size], kinds[size], latest[c], size = middle, c, size, size + 1
            totals[latest[c]] += weights[starts[j] + i]
        new_starts[j + 1] = size
    return kept[:size].view(np.float64), kinds[:size], totals[:size], new_starts, lost_bits


@compiled
def count_bins(
    values: NDArray,
    classes: NDArray,
    weights: NDArray,
    starts: NDArray,
    k: int,
    edges: NDArray,
    first_bin: NDArray,
) -> NDArray:
    """Add up a count_sorted's weights by bin and class."""
    joint = np.zeros((len(edges), k))
    for j in range(len(starts) - 1):
        b = first_bin[j]
        for i in range(starts[j], starts[j + 1]):
            while values[i] > edges[b]:
                b += 1
            joint[b, classes[i]] += weights[i]
    return joint


@compiled
def find_bins(numbers: NDArray, edges: NDArray, first_bin: NDArray) -> NDArray:
    """Give each number its bin within its column, closed on the right; -1 for NaN."""
    n, d = numbers.shape
    bins = np.empty((n, d), np.int32)
    x, b = np.empty(n), np.empty(n, np.int64)
    for j in range(d):
        for i in range(n):
            x[i], b[i] = numbers[i, j], first_bin[j]
        width = first_bin[j + 1] - first_bin[j]
        while width > 1:  # a binary search of all rows in step, so that nothing waits on a branch
            half = width // 2
            for i in range(n):
                b[i] += half * (x[i] > edges[np.uint64(b[i] + half - 1)])
            width -= half
        for i in range(n):
            bins[i, j] = -1 if np.isnan(x[i]) else b[i] - first_bin[j]
    return bins


@compiled
def mean_spacing(values: NDArray, starts: NDArray, default: float) -> NDArray:
    """Return each column's mean spacing of distinct values.

    The steps are added one by one, as in Weka: the last bit decides how some values round.
    """
    spacing = np.full(len(starts) - 1, default)
    for j in range(len(spacing)):
        total, distinct = 0.0, 0
        for i in range(starts[j] + 1, starts[j + 1]):
            total += values[i] - values[i - 1]
            distinct += values[i] > values[i - 1]
        if distinct:
            spacing[j] = total / distinct
    return spacing


@compiled
def moments(
    values: NDArray, classes: NDArray, weights: NDArray, starts: NDArray, k: int, delta: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Return, by column and class, the weight, mean and squared deviations of rounded values."""
    n, mean, squares = (
        np.zeros((len(delta), k)),
        np.zeros((len(delta), k)),
        np.zeros((len(delta), k)),
    )
    for j in range(len(delta)):
        for i in range(starts[j], starts[j + 1]):
            n[j, classes[i]] += weights[i]
            mean[j, classes[i]] += weights[i] * (np.rint(values[i] / delta[j]) * delta[j])
        for c in range(k):
            mean[j, c] = mean[j, c] / n[j, c] if n[j, c] else 0.0
        for i in range(starts[j], starts[j + 1]):
            deviation = np.rint(values[i] / delta[j]) * delta[j] - mean[j, classes[i]]
            squares[j, classes[i]] += weights[i] * deviation**2
    return n, mean, squares


@compiled
def distinct_rounded(numbers: NDArray, delta: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Round to multiples of delta, and list the results with few repeats.

    Return each number's place in the list (-1 for NaN), and the list's columns and values.
    """
    n, d = numbers.shape
    places = np.full((n, d), -1, np.int32)
    columns, rounded = np.empty(n * d, np.int64), np.empty(n * d)
    recent = np.full(4096, -1)  # a hash table that forgets on collision
    size = 0
    for j in range(d):
        first = size
        for i in range(n):
            if np.isnan(numbers[i, j]):
                continue
            step = np.rint(numbers[i, j] / delta[j])
            slot = int(min(max(step, -1e18), 1e18)) & 4095
            if recent[slot] < first or rounded[recent[slot]] != step * delta[j]:
                columns[size], rounded[size], recent[slot] = j, step * delta[j], size
                size += 1
            places[i, j] = recent[slot]
    return places, columns[:size], rounded[:size]


# Weka's shuffling, stratifying and label noise, on the generator java.util.Random.

_MULTIPLIER, _INCREMENT, _MASK = 0x5DEECE66D, 0xB, (1 << 48) - 1


def java_random(seed: int) -> NDArray:
    """Return the state of ``new Random(seed)``, in an array so that draws can advance it."""
    return np.array([(int(seed) ^ _MULTIPLIER) & _MASK], dtype=np.int64)


@compiled
def _next_bits(state: NDArray, bits: int) -> int:
    state[0] = (state[0] * _MULTIPLIER + _INCREMENT) & _MASK
    return state[0] >> (48 - bits)


@compiled
def next_int(state: NDArray, bound: int) -> int:
    """Draw as ``Random.nextInt(bound)`` does."""
    if bound & (bound - 1) == 0:
        return (bound * _next_bits(state, 31)) >> 31
    while True:
        bits = _next_bits(state, 31)
        value = bits % bound
        if bits - value + bound - 1 < 1 << 31:  # the incomplete last cycle would bias the draw
            return value


@compiled
def next_double(state: NDArray) -> float:
    """Draw as ``Random.nextDouble()`` does."""
    high = _next_bits(state, 26)
    return ((high << 27) + _next_bits(state, 27)) / (1 << 53)


@compiled
def shuffle(rows: NDArray, state: NDArray) -> None:
    """Shuffle in place, from the last position down."""
    for j in range(len(rows) - 1, 0, -1):
        other = next_int(state, j + 1)
        rows[j], rows[other] = rows[other], rows[j]


@compiled
def group_by_class(rows: NDArray, labels: NDArray) -> None:
    """Bring each class's rows together in place, by swaps: a stable sort gives other folds."""
    free = 0
    while free < len(rows):
        label = labels[rows[free]]
        for j in range(free, len(rows)):
            if labels[rows[j]] == label:
                rows[free], rows[j] = rows[j], rows[free]
                free += 1


@compiled
def noise_order(n: int, state: NDArray) -> NDArray:
    """Return the order in which AddNoise visits n rows."""
    order = np.arange(n)
    for i in range(n - 1, -1, -1):
        other = int(next_double(state) * i)
        order[i], order[other] = order[other], order[i]
    return order


@compiled
def change_labels(labels: NDArray, order: NDArray, quota: NDArray, state: NDArray) -> NDArray:
    """Visit rows in order, and change each label whose class has quota left."""
    noisy, k, left = labels.copy(), len(quota), quota.sum()
    for row in order:
        if left == 0:
            break
        label = labels[row]
        if label < 0 or quota[label] == 0:
            continue
        quota[label] -= 1
        left -= 1
        if k == 2:
            noisy[row] = 1 - label
        while noisy[row] == label:
            noisy[row] = int(next_double(state) * k)
    return noisy
