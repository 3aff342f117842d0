"""Which rows to check, and what the checks say of the share of wrong labels.

This is stratified random sampling with a Beta posterior in each stratum. The model only sorts the
rows into strata, so a bad model widens the range and does not bias it.
"""

import zlib
from functools import reduce
from itertools import compress, cycle, islice
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.signal import convolve
from scipy.special import softmax
from scipy.stats import betabinom

BATCH = 100  # rows to check at a time
_CUTS = (0.2, 0.5)  # the strata: the most suspect 20% of the rows, the next 30% and the rest
_PRIOR = 1 / 3  # added to a stratum's counts of wrong and of right labels
_FEWEST = 2  # sampled rows of each stratum; one may have been checked by chance
_SMALL = 0.1  # of all rows: so small a remainder of a stratum can do without a sample
_SKIP = 2  # a skipped row ends a sample, unless more than so many checked rows follow


class Measurement(NamedTuple):
    """How many of all the labels are wrong: the posterior's median and its central 95%."""

    wrong: int
    low: int
    high: int
    strata: pd.DataFrame  # the counts behind it


class Plan(NamedTuple):
    """Two orders of the rows, fixed before any check.

    Nobody has to record why a row was checked. The checked start of ``rank`` is known in full, the
    checked start of each stratum's ``draw`` is a random sample, and any other check is a choice.
    """

    rank: NDArray  # each row's place by suspicion, from 0
    draw: NDArray  # its place in a random order

    @classmethod
    def of(cls, suspicion: NDArray, labels: NDArray, seed: int) -> Self:
        """Rank the rows, and shuffle them.

        The labels seed the shuffle too. Once they are corrected, the old sample has no wrong label
        left, and must not pass for a random one.
        """
        digest = zlib.crc32(pd.factorize(labels)[0].astype("<i4").tobytes())
        random = np.random.RandomState([seed, digest])
        # Ties get a shuffle of their own, or the top suspects would be taken out of the sample.
        draw, ties = random.permutation(len(labels)), random.permutation(len(labels))
        return cls(np.lexsort([ties, -suspicion]).argsort(), draw)

    def strata(self) -> list[NDArray]:
        """Return the rows of each stratum, in their random order."""
        shuffled = self.draw.argsort()
        stratum = np.digitize(self.rank[shuffled] / len(shuffled), _CUTS)
        return [shuffled[stratum == s] for s in range(len(_CUTS) + 1)]

    def next_rows(self, n: int, suspicion: NDArray, checked: NDArray) -> NDArray:
        """Take suspects and random rows by turns, so that the owner may stop anywhere."""
        taken = checked.copy()
        orders = [np.lexsort([self.rank, -suspicion]), *self.strata()]
        suspects, *strata = ((row for row in order if not taken[row]) for order in orders)
        turns = cycle(queue for stratum in strata for queue in (suspects, stratum))
        asked: list[int] = []
        wanted = min(n, int(np.count_nonzero(~checked)))
        while len(asked) < wanted:
            for row in islice(next(turns), 1):
                asked.append(row)
                taken[row] = True
        return np.array(asked, dtype=int)

    def measure(self, checked: NDArray, wrong: NDArray) -> Measurement | None:
        """Count the wrong labels, if each stratum has a random sample. Both arguments are masks."""
        top = (self.rank < _checked_start(checked[self.rank.argsort()])) & checked
        counts = []
        for stratum in self.strata():
            rows = stratum[~top[stratum]]
            sample = rows[: _checked_start(checked[rows])]
            counts.append([_tally(part, checked, wrong) for part in (sample, rows[len(sample) :])])
            if checked[sample].sum() < _FEWEST and (~checked[rows]).sum() > _SMALL * len(checked):
                return None

        def quantile(q: float, parts: list, side: float) -> int:
            chances = (_unchecked_wrong(sample, rest, side) for sample, rest in parts)
            return int(wrong.sum() + reduce(convolve, chances, np.ones(1)).cumsum().searchsorted(q))

        # At the low end, a stratum whose sample shows no wrong label has none.
        sampled = np.array(counts)[:, 0]
        low = quantile(0.025, list(compress(counts, sampled[:, 0])), 0)
        middle, high = quantile(0.5, counts, 0.5), quantile(0.975, counts, 1)
        strata = {
            "rows": [len(stratum) for stratum in self.strata()],
            "checked": [checked[stratum].sum() for stratum in self.strata()],
            "wrong": [wrong[stratum].sum() for stratum in self.strata()],
            "in the sample": sampled[:, :2].sum(axis=1),
            "wrong in the sample": sampled[:, 0],
        }
        return Measurement(middle, low, high, pd.DataFrame(strata))


def _checked_start(checked: NDArray) -> int:
    """Return how far an order has been worked through, allowing for the odd skipped row."""
    return int(np.append(0, np.where(checked, 1, -_SKIP).cumsum()).argmax())


def _tally(rows: NDArray, checked: NDArray, wrong: NDArray) -> tuple[int, int, int]:
    """Count the wrong, the right and the unchecked labels among some rows."""
    return wrong[rows].sum(), (checked & ~wrong)[rows].sum(), (~checked)[rows].sum()


def _unchecked_wrong(
    sample: tuple[int, int, int], rest: tuple[int, int, int], side: float
) -> NDArray:
    """Return the chances that 0, 1, 2, ... of a stratum's unchecked labels are wrong.

    The sample tells how many of the rest are wrong. Chosen rows among the rest may be anything but
    typical, so they only rule out the totals that they contradict. The `side` is 0 for the range's
    low end, where the skipped rows are right and the chosen ones may be all the wrong ones, and 1
    for its high end.
    """
    (wrong, right, skipped), (found, _, unchecked) = sample, rest
    guessed = int(skipped * side)
    a, b = wrong + guessed + _PRIOR, right + skipped - guessed + _PRIOR
    totals = np.arange(found * (side > 0), found + unchecked + 1)
    chances = softmax(betabinom.logpmf(totals, sum(rest), a, b))
    return np.bincount(guessed + np.maximum(totals - found, 0), chances)
