"""The chance that each label is wrong: by the features alone, and then as checked rows teach.

A stack takes for noise whatever its base classifiers cannot explain. That is fair only where the
features tell the classes apart, so that is tested first.
"""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from scipy.stats import binom, hypergeom

from .._encoding import align_columns, match_labels
from ..datasets._table import listed
from ..robust._stack import HeldOut, MetaLearner, as_evidence, fit_meta_learner

MIN_ROWS = 10
_ASSUMED_RATE = 0.01  # where no two classes can be told apart; it only puts the rows in order
_TRUST = 3.0  # the sum of the weights that a stack starts from
_Z = 3.0  # high, since held-out rows vouch for each other in pairs, which adds variance
_HARD = 0.25  # of a class's rows, taken for classes that it cannot be told from
# The standard deviations of the priors of what checks may add to a class's score.
_EACH, _ALL, _LABEL, _POSTERIOR, _PAIR = 0.4, 2.0, 2.0, 0.3, 0.6


class Judge(NamedTuple):
    """What the features say about the labels."""

    evidence: NDArray  # (base classifiers, rows, classes), out of fold
    labels: NDArray
    meta_learner: MetaLearner  # with no more noise between overlapping classes than between others
    informative: bool  # whether the features predict the labels better than chance
    overlaps: dict[int, list[int]]  # for each hard class, those that its rows are taken for

    @classmethod
    def of(cls, held_out: HeldOut, fitted: MetaLearner) -> Self:
        """Test what the features can tell, and fit the stack's meta-learner again within that."""
        kept, labels, proba, shares = held_out
        evidence, k = as_evidence(proba), proba.shape[-1]
        scores = fitted.scores(evidence)
        informative = beats_chance(scores, labels, kept.groups)
        apart = told_apart(scores, labels) & informative
        unclear = ~apart & ~np.eye(k, dtype=bool)

        taken_for = np.zeros((k, k))  # rows by predicted class and label
        np.add.at(taken_for, (scores.argmax(axis=1), labels), kept.weights)
        usual = max(_usual_flip(taken_for, apart), _ASSUMED_RATE / (k - 1))
        if (fitted.transition[unclear] > usual).any():
            T = np.where(unclear, np.minimum(fitted.transition, usual), fitted.transition)
            T += np.diag(1 - T.sum(axis=1))
            fitted = fit_meta_learner(evidence, labels, kept.weights, shares, T)

        lost = (taken_for * unclear / taken_for.sum(axis=0)).T
        overlaps = {
            int(c): [int(other) for other in np.argsort(-lost[c])[:3] if lost[c, other] > 0]
            for c in np.flatnonzero(informative & (lost.sum(axis=1) >= _HARD))
        }
        return cls(evidence[:, kept.places], labels[kept.places], fitted, informative, overlaps)

    @classmethod
    def of_opinions(cls, proba: NDArray, labels: NDArray) -> Self:
        """Trust several tables of probabilities alike, where the labels were made from them.

        Such labels are no further evidence, and nothing could be fitted to them.
        """
        m, _, k = proba.shape
        alike = MetaLearner(np.full(m, _TRUST / m), np.zeros(k), np.full((k, k), 1 / k))
        return cls(as_evidence(proba), labels, alike, True, {})

    def posterior(self, true: NDArray | None = None) -> NDArray:
        """Return each row's probabilities of the true classes, given its features and its label.

        `true` has the class of each checked row, and -1 elsewhere. Those rows fit a softmax
        regression whose prior is centred on the posterior without them. They were picked by their
        features and labels, which it conditions on, so the picking does not bias it.
        """
        before = self.meta_learner.posterior(self.evidence, self.labels)
        if true is None or not len(rows := np.flatnonzero(true >= 0)):
            return before
        one_hot = np.eye(before.shape[1])
        given, truth, start = one_hot[self.labels], one_hot[true[rows]], np.log(before + 1e-4)
        # One coefficient each: whom to trust. Then one for each class: what is taken for what.
        shared = [_ALL * self.evidence.mean(axis=0), _LABEL * given, _POSTERIOR * start]
        votes = np.concatenate([_EACH * self.evidence, shared])
        looks = softmax(self.meta_learner.scores(self.evidence), axis=1)
        kinds = _PAIR * np.column_stack([np.ones(len(given)), given, looks])

        def log_proba(x: NDArray, rows: NDArray | slice) -> NDArray:
            trust, confusions = x[: len(votes)], x[len(votes) :].reshape(-1, len(one_hot))
            learnt = np.tensordot(trust, votes[:, rows], 1) + kinds[rows] @ confusions
            return log_softmax(start[rows] + learnt, axis=1)

        def loss(x: NDArray) -> tuple[float, NDArray]:
            errors = np.exp(log_p := log_proba(x, rows)) - truth
            gradient = np.append(np.tensordot(votes[:, rows], errors), kinds[rows].T @ errors)
            return x @ x / 2 - np.vdot(truth, log_p), x + gradient

        zeros = np.zeros(len(votes) + kinds.shape[1] * len(one_hot))
        best = minimize(loss, zeros, jac=True, method="L-BFGS-B").x
        after = np.exp(log_proba(best, slice(None)))
        after[rows] = truth
        return after

    def taught(self, posterior: NDArray) -> MetaLearner:
        """Fit the meta-learner to a posterior, to predict new rows, which have no label."""
        m, k = len(self.evidence), posterior.shape[1]
        counts = posterior.T @ np.eye(k)[self.labels] + self.meta_learner.transition
        T, start = counts / counts.sum(axis=1, keepdims=True), np.append(*self.meta_learner[:2])

        def loss(x: NDArray) -> tuple[float, NDArray]:
            log_p = log_softmax(MetaLearner(x[:m], x[m:], T).scores(self.evidence), axis=1)
            errors, moved = np.exp(log_p) - posterior, x - start
            gradient = np.append(np.tensordot(self.evidence, errors), errors.sum(axis=0))
            return moved @ moved / 2 - np.vdot(posterior, log_p), moved + gradient

        bounds = [(0, None)] * m + [(None, None)] * k
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return MetaLearner(best[:m], best[m:], T)


def beats_chance(scores: NDArray, labels: NDArray, groups: NDArray) -> bool:
    """Tell whether the rows' own labels score higher than shuffled labels would."""
    prior = np.bincount(labels, minlength=scores.shape[1]) / len(labels)
    centred = scores - scores.mean(axis=0)
    centred -= (centred @ prior)[:, None]
    own = centred[np.arange(len(labels)), labels]
    variance, spread = (centred**2 @ prior).sum(), own - own.mean()
    if spread.any():  # the rows of a group may say the same thing many times
        variance *= max(1, (np.bincount(groups, spread) ** 2).sum() / (spread**2).sum())
    return bool(own.sum() > _Z * np.sqrt(variance) + 1e-9)


def told_apart(scores: NDArray, labels: NDArray) -> NDArray:
    """Mark the pairs of classes between which the features really choose.

    Among the rows with either label, each label must mostly be recovered, beyond chance. Noise can
    swamp a small class's label, so it is also enough if each choice is right clearly more than
    three times in five.
    """
    k = scores.shape[1]
    sizes = np.bincount(labels, minlength=k)[:, None]
    right = np.zeros((k, k), int)  # rows labelled a that score higher for a than for b
    np.add.at(right, labels, scores[np.arange(len(labels)), labels][:, None] > scores)
    chosen = right + (sizes - right).T
    beyond_chance = hypergeom.sf(right - 1, sizes + sizes.T, sizes, chosen) < 0.05
    recovered = (right > sizes / 2) & beyond_chance
    reliable = binom.sf(right - 1, chosen, 0.6) < 0.025
    return (recovered & recovered.T) | (reliable & reliable.T)


def _usual_flip(taken_for: NDArray, apart: NDArray) -> float:
    """Return the median chance that a row gets the label of a given, clearly different class."""
    sizes = taken_for.sum(axis=1, keepdims=True) * apart
    pairs = sizes > 0
    if not pairs.any():
        return 0.0
    rates = taken_for[pairs] / sizes[pairs]
    return float(np.quantile(rates, 0.5, weights=sizes[pairs], method="inverted_cdf"))


def checked_proba(proba: Any, classes: NDArray, labelled: NDArray) -> NDArray:
    """Return a row for each labelled row, and a column for each class."""
    values, names = np.asarray(proba, dtype=float), getattr(proba, "columns", None)
    if values.ndim != 2 or len(values) not in (len(labelled), labelled.sum()):
        raise ValueError(
            f"proba must have the data's {len(labelled):,} rows, and a column for each class; "
            f"got shape {values.shape}"
        )
    values = values[labelled] if len(values) == len(labelled) else values
    if not (values >= 0).all() or not np.allclose(values.sum(axis=1), 1, atol=0.02):
        raise ValueError("each row of proba must hold probabilities that add up to 1")
    numbered = names is None or isinstance(names, pd.RangeIndex)
    if numbered and values.shape[1] == len(classes):
        names = np.sort(classes)
    if names is None or -1 in match_labels(classes, names):
        raise ValueError(f"proba must have a column for each of the classes {listed(classes, 12)}")
    return align_columns(values, names, classes)
