"""Plain, slow versions of the compiled loops and the classifiers, to test those against."""

import math
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from statistics import NormalDist, fmean, pstdev


class JavaRandom:
    """java.util.Random, from its specification."""

    def __init__(self, seed):
        self.state = (seed ^ 0x5DEECE66D) % 2**48

    def bits(self, n):
        self.state = (self.state * 0x5DEECE66D + 11) % 2**48
        return self.state >> (48 - n)

    def integer(self, bound):
        if bound.bit_count() == 1:
            return bound * self.bits(31) >> 31
        while (draw := self.bits(31)) >= 2**31 - 2**31 % bound:
            pass
        return draw % bound

    def double(self):
        return (self.bits(26) * 2**27 + self.bits(27)) / 2**53

    def shuffled(self, items):
        items = list(items)
        for j in reversed(range(1, len(items))):
            i = self.integer(j + 1)
            items[i], items[j] = items[j], items[i]
        return items


def weka_folds(y, n_folds, seed):
    random = JavaRandom(seed)
    rows = random.shuffled(range(len(y)))
    placed = 1
    while placed < len(rows):
        group = y[rows[placed - 1]]
        for j in range(placed, len(rows)):
            if y[rows[j]] == group:
                rows[placed], rows[j] = rows[j], rows[placed]
                placed += 1
        placed += 1
    dealt = [row for start in range(n_folds) for row in rows[start::n_folds]]
    start = 0
    for fold in range(n_folds):
        end = start + len(y) // n_folds + (fold < len(y) % n_folds)
        parts = random.shuffled(dealt[:start] + dealt[end:]), dealt[start:end]
        yield [[row for row in part if y[row] is not None] for part in parts]
        start = end


def weka_noise(y, percent, k, seed):
    quota = {c: int(n / 100 * percent + 0.5) for c, n in Counter(y).items()}
    order, random = list(range(len(y))), JavaRandom(seed)
    for i in reversed(range(len(y))):
        j = int(random.double() * i)
        order[i], order[j] = order[j], order[i]
    noisy, random = list(y), JavaRandom(seed)
    for row in order:
        if quota[y[row]]:
            quota[y[row]] -= 1
            while noisy[row] == y[row]:
                noisy[row] = 1 - y[row] if k == 2 else int(random.double() * k)
    return noisy


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def mdl_cuts(pairs):
    """Fayyad and Irani's cuts for sorted (value, class) pairs."""
    values, labels, n = [x for x, _ in pairs], [c for _, c in pairs], len(pairs)
    places = [i for i in range(1, n) if values[i] > values[i - 1]]
    if not places:
        return []
    left_over = {i: i * entropy(labels[:i]) + (n - i) * entropy(labels[i:]) for i in places}
    i = next(i for i in places if left_over[i] < min(left_over.values()) + 1e-9)
    whole, left, right = (len(set(p)) * entropy(p) for p in (labels, labels[:i], labels[i:]))
    cost = math.log2(n - 1) + math.log2(3 ** len(set(labels)) - 2) - (whole - left - right)
    gain = n * entropy(labels) - left_over[i]
    if gain <= max(cost, 0):
        return []
    return [*mdl_cuts(pairs[:i]), (values[i - 1] + values[i]) / 2, *mdl_cuts(pairs[i:])]


def algorithm_1(counts, s):
    """The paper's loop in exact fractions, for whole counts and a whole s."""
    counts, total = [Fraction(n) for n in counts], sum(counts) + s
    for _ in range(s):
        lowest = [j for j, n in enumerate(counts) if n == min(counts)]
        for j in lowest:
            counts[j] += Fraction(1, len(lowest))
    return [n / total for n in counts]


def exact_posterior(rule, rows, y, query, m=4):
    """Eq. 11 in exact fractions, for nominal rows with None for a gap."""
    classes = sorted(set(y))
    N_c, k = [y.count(c) for c in classes], len(classes)
    if rule == "classical":
        prior = [Fraction(n, len(y)) for n in N_c]
    else:
        laplace = [Fraction(n + 1, len(y) + k) for n in N_c]
        prior = algorithm_1(N_c, m) if rule == "imprecise" else laplace
    scores = list(prior)
    for j, value in enumerate(query):
        seen = [c for row, c in zip(rows, y, strict=True) if row[j] == value]
        if value is None or (rule == "classical" and not seen):
            continue
        for i, c in enumerate(classes):
            if rule == "classical":
                conditional = Fraction(seen.count(c), len(seen))
            elif rule == "laplace":
                conditional = Fraction(seen.count(c) + 1, len(seen) + k)
            else:
                conditional = (seen.count(c) + m * prior[i]) / (len(seen) + m)
            scores[i] *= conditional / prior[i]
    return [score / sum(scores) for score in scores] if any(scores) else prior


def gaussian_likelihoods(x, y, query):
    """Weka's P(query | c) for one numeric column."""
    gaps = [b - a for a, b in pairwise(sorted(set(x)))]
    delta = sum(gaps) / len(gaps) if gaps else 0.01
    for c in sorted(set(y)):
        rounded = [round(v / delta) * delta for v, label in zip(x, y, strict=True) if label == c]
        normal = NormalDist(fmean(rounded), max(pstdev(rounded), delta / 6))
        centre = round(query / delta) * delta
        yield normal.cdf(centre + delta / 2) - normal.cdf(centre - delta / 2)


def dawid_and_skene(answers, steps):
    """Their EM, on (row, annotator, label) triples. Return posteriors and confusion matrices."""
    rows, people, classes = (sorted(set(part)) for part in zip(*answers, strict=True))
    votes, sizes = Counter((i, label) for i, _, label in answers), Counter(i for i, *_ in answers)
    belief = {i: {c: votes[i, c] / sizes[i] for c in classes} for i in rows}
    for _ in range(steps):
        chance = {}
        for who in people:
            theirs = [(i, label) for i, person, label in answers if person == who]
            for c in classes:
                for given in classes:
                    hits = sum(belief[i][c] for i, label in theirs if label == given)
                    chance[who, c, given] = hits / sum(belief[i][c] for i, _ in theirs)
        prior = {c: fmean(belief[i][c] for i in rows) for c in classes}
        for i in rows:
            said = [(who, label) for row, who, label in answers if row == i]
            joint = {c: prior[c] * math.prod(chance[w, c, g] for w, g in said) for c in classes}
            belief[i] = {c: joint[c] / sum(joint.values()) for c in classes}
    return belief, chance
