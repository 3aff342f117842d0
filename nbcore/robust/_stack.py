"""RobustStack: base classifiers under a meta-learner that models label noise.

The meta-learner fits a weight for each base classifier's out-of-fold evidence, and a transition
matrix T. Its constants were chosen once, on ``nbcore.papers.robust.design_sets`` and on dog-4.
"""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, log_softmax, logit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .._checks import all_or_nothing, check_target
from .._docstrings import shared_docs
from .._duplicates import DistinctRows, join_groups
from .._encoding import (
    Features,
    MixedInputMixin,
    Schema,
    as_one_row,
    check_table,
    likeliest,
    take_rows,
)
from .._support.workers import progress_bar
from ..folds import group_codes, inner_folds
from ..text._columns import TEXT, blanked, message_groups, text_codes, text_columns, texts_of
from ._base_classifiers import default_classifiers, fit_held_out, matrix_encoder, users_classifiers
from ._likelihood import minimize_scaled, score_likelihood
from ._text import TextForms, with_words

# A weight is a base classifier's share times a common scale.
_SHARE_PRECISION = 30.0  # a share is normal around its prior share
_SCALE, _SCALE_PRECISION = 3.0, 2.0  # the scale is log-normal around this
_OFFSET_PRECISION = 2.0  # a class's offset is normal around 0
_WRONG_LABELS = 2.0  # the rate's prior: as if so many had been found already
_SPREAD = 1.2  # in an uneven T, the standard deviation of the errors' logits
_INFORMATION = 0.3  # of what the rows say about T, the part that the weights cannot mimic
_STEPS = 60
_ANCHOR_ROWS = 2000  # up to so many rows the priors hold T, and anchor points would be too few


@shared_docs
class RobustStack(MixedInputMixin, ClassifierMixin, BaseEstimator):
    """Classifiers whose out-of-fold evidence is weighed through a model of label noise.

    This is nbcore's own method, not one of the papers'. It needs no tuning and is not told the
    noise rate. It predicts the true class; :meth:`predict_label_proba` is for the label that a row
    would be given.

    Parameters
    ----------
    estimators : list or dict, optional
        Any scikit-learn classifiers, or (name, classifier) pairs. One that needs numbers gets
        categories one-hot and missing values filled. By default: RobustNB, a linear
        discriminant, kernel ridge regression, two votes of neighbours and two forests.
        Free text gets naive Bayes, ridge regressions and two models of its topics. Above
        20,000 rows, gradient boosting replaces the three slowest.
    cv : int or splitter, default=5
        The inner folds. The default forests use their out-of-bag rows instead, and above 20,000
        rows RobustNB and boosting use two halves.
    random_state : int, optional
        The seed of every base classifier that has none of its own.
    n_jobs : int, optional
        How many threads fit the folds or trees; -1 for all cores. No result depends on it.
    {classes}
    progress : bool or "auto", default=False
        Whether to show a bar while fitting; with "auto", only to someone who is watching.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    member_names_ : list of str
        The names of the base classifiers.
    weights_ : ndarray of shape (n_base_classifiers,)
        The weight of each one's evidence. Those that repeat each other share a weight.
    transition_ : ndarray of shape (n_classes, n_classes)
        The chance that a row of each true class (rows) is given each label (columns).
    label_error_proba_ : ndarray of shape (n_rows,)
        For each training row, the probability that its label is wrong.
    noise_rate_ : float
        The mean of those, duplicates aside. It is a guess, since overlapping classes look like
        noise; :func:`nbcore.audit_labels` measures the rate on rows that someone has checked.
    out_of_fold_proba_ : dict
        By base classifier, every training row's probabilities from a fit that did not see the row.
    held_out_, meta_learner_ : tuple
        What the meta-learner was fitted on, and its parameters; for nbcore's audit and ablations.

    Notes
    -----
    1. Each base classifier m gives every training row probabilities pₘ, without having seen it or
       its duplicates.
    2. The true class has the probabilities p = softmax(b + Σ wₘ log(pₘ + 1/k)), with wₘ ≥ 0.
    3. The given label has the probabilities p T. That likelihood, which is RobustNB's, is
       maximised over w, b and T. T stays near one symmetric rate unless the labels show otherwise.

    Examples
    --------
    >>> from nbcore import add_label_noise, load_dataset
    >>> wine = load_dataset("wine")
    >>> noisy = add_label_noise(wine.y, 0.2, random_state=0)
    >>> model = RobustStack(random_state=0).fit(wine.X, noisy)
    >>> round(model.noise_rate_, 1)
    0.2
    >>> suspects = model.label_error_proba_.argsort()[-20:]
    >>> int((noisy != wine.y).iloc[suspects].sum())
    20
    """

    _reads_text = True

    def __init__(
        self,
        estimators: Any = None,
        *,
        cv: Any = 5,
        random_state: Any = None,
        n_jobs: int | None = None,
        classes: Any = None,
        progress: bool | str = False,
    ) -> None:
        self.estimators = estimators
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.classes = classes
        self.progress = progress

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from training rows, some of whose labels may be wrong."""
        X = check_table(self, X, reset=True)
        classes, labels = check_target(y, len(X), self.classes)
        self._texts = texts = text_columns(X)
        self._schema = Schema.of(rest := blanked(X, texts))
        codes, numbers = self._schema.codes(rest), self._schema.numbers(rest)
        kept = KeptRows.of(codes, numbers, labels, groups, text_codes(X, texts))
        X, labels = take_rows(X, kept.rows), labels[kept.rows]
        folds = kept.folds(self.cv, numbers[kept.rows], labels)

        self._encoder = matrix_encoder().fit(blanked(X, texts)) if self.estimators is None else None
        self._words = TextForms(X, texts) if texts and self.estimators is None else None
        forms = self._forms(X, fit=True)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        if self.estimators is None:
            bases = default_classifiers(len(classes), len(labels), codes.shape[1], seed)
            if self._words:
                others = bases if len(texts) < X.shape[1] else []
                bases = [*self._words.classifiers(len(classes), seed), *others]
        else:
            bases = users_classifiers(self.estimators, forms["table"], classes, seed)

        self._bases, proba = [], np.empty((len(bases), len(labels), len(classes)))
        with progress_bar(len(bases), self.progress, "classifier") as bar:
            for m, base in enumerate(bases):
                model, proba[m] = fit_held_out(
                    base.model, forms[base.form], labels, kept.groups, folds, self.n_jobs
                )
                self._bases.append(base._replace(model=model))
                bar.update()

        evidence, shares = as_evidence(proba), np.array([base.share for base in bases])
        self.meta_learner_ = fit_meta_learner(evidence, labels, kept.weights, shares)
        wrong = self.meta_learner_.wrong(evidence, labels)
        self.classes_, self.member_names_ = classes, [base.name for base in bases]
        self.weights_, _, self.transition_ = self.meta_learner_
        self.label_error_proba_ = wrong[kept.places]
        self.noise_rate_ = float(np.average(wrong, weights=kept.weights))
        self.held_out_ = HeldOut(kept, labels, proba, shares)
        return self

    @property
    def out_of_fold_proba_(self) -> dict[str, NDArray]:
        """Each base classifier's probabilities for the training rows, from fits without them."""
        proba = self.held_out_.proba[:, self.held_out_.kept.places]
        return dict(zip(self.member_names_, proba, strict=True))

    def predict(self, X: Any) -> NDArray:
        """Return the most probable true class of each row; of equals, the first in ``classes``."""
        scores = self.predict_log_proba(X)
        winners = likeliest(scores, self.classes_, self.classes)
        return self.classes_[winners]

    def predict_log_proba(self, X: Any) -> NDArray:
        """Return the log probability of each true class for each row."""
        evidence = as_evidence(self._base_proba(X))
        return log_softmax(self.meta_learner_.scores(evidence), axis=1)

    def predict_proba(self, X: Any) -> NDArray:
        """Return the probability of each true class."""
        return np.exp(self.predict_log_proba(X))

    def predict_label_proba(self, X: Any) -> NDArray:
        """Return the probability of each label, as it would be recorded: p T.

        Overlap between classes can pass for noise, which makes :meth:`predict_proba` too sure.
        These probabilities are the ones that were fitted to the labels, so they hold either way.
        """
        return self.predict_proba(X) @ self.transition_

    def explain(self, row: Any) -> pd.DataFrame:
        """Show how the base classifiers' weighted evidence for one row adds up.

        Parameters
        ----------
        {row}

        Returns
        -------
        DataFrame
            One column a class; the line ``(prior)`` and then one for each base classifier, as
            natural logarithms. The softmax of the column sums is :meth:`predict_proba`. Each word
            of free text follows, with what the scores would lose without it; the classifiers' lines
            then hold only the rest.
        """
        check_is_fitted(self, "weights_")
        evidence = self._weighted_evidence(row := as_one_row(self, row))
        if evidence.shape[1] != 1:
            raise ValueError(f"explain takes one row; got {evidence.shape[1]}")
        table = pd.DataFrame(
            np.vstack([log_softmax(self.meta_learner_.offsets), evidence[:, 0]]),
            index=pd.Index(["(prior)", *self.member_names_], name="classifier"),
            columns=pd.Index(self.classes_, name="class"),
        )
        return with_words(table, row, self._texts, self._weighted_evidence)

    def _weighted_evidence(self, X: Any) -> NDArray:
        return self.weights_[:, None, None] * as_evidence(self._base_proba(X))

    def _base_proba(self, X: Any) -> NDArray:
        check_is_fitted(self, "weights_")
        X = check_table(self, X, reset=False)
        forms = self._forms(X)
        return np.stack([base.model.predict_proba(forms[base.form]) for base in self._bases])

    def _forms(self, X: Features, *, fit: bool = False) -> dict[str, Any]:
        """Return the rows in each form that the base classifiers take."""
        rest = blanked(X, self._texts)
        codes, numbers = self._schema.codes(rest), self._schema.numbers(rest)
        if self._encoder is not None:
            as_numbers = np.hstack([np.where(codes < 0, np.nan, codes), numbers])
            forms = {"codes": as_numbers, "matrix": self._encoder.transform(rest)}
            return forms | (self._words.of(X, forms["matrix"], fit=fit) if self._words else {})
        table = pd.DataFrame(rest).set_axis(self._schema.names, axis=1)
        for j, column in zip(self._schema.numeric, numbers.T, strict=True):
            if table.dtypes.iloc[j].kind == "O":  # or numbers would be taken for categories
                table.isetitem(j, column)
        for j in self._texts:
            table.isetitem(j, pd.array(texts_of(X, j), TEXT))
        return {"table": table}


def held_out_label_proba(stack: RobustStack) -> NDArray:
    """Return p T for each training row, from a meta-learner that did not see the row either."""
    kept, labels, proba, shares = stack.held_out_
    evidence, found = as_evidence(proba), np.full(proba.shape[1:], 1 / proba.shape[2])
    for train, test in kept.folds(5, labels[:, None], labels):
        model = fit_meta_learner(evidence[:, train], labels[train], kept.weights[train], shares)
        found[test] = softmax(model.scores(evidence[:, test]), axis=1) @ model.transition
    return found[kept.places]


def ablations(stack: RobustStack, X: Any) -> dict[str, NDArray]:
    """Return the probabilities that variants of a fitted stack give the rows of X.

    The keys are "whole", "symmetric T", "no noise model", and "without NAME" and "NAME alone" for
    each base classifier. Only the meta-learner is fitted again, and one alone has none.
    """
    (kept, labels, held_out, shares), proba = stack.held_out_, stack._base_proba(X)
    training, new, everyone = as_evidence(held_out), as_evidence(proba), np.arange(len(shares))

    def refitted(chosen: NDArray, transition: NDArray | str = "fitted") -> NDArray:
        meta_learner = fit_meta_learner(
            training[chosen], labels, kept.weights, shares[chosen], transition
        )
        return softmax(meta_learner.scores(new[chosen]), axis=1)

    variants = {
        "whole": softmax(stack.meta_learner_.scores(new), axis=1),
        "symmetric T": refitted(everyone, "symmetric"),
        "no noise model": refitted(everyone, np.eye(len(stack.classes_))),
    }
    for m, name in enumerate(stack.member_names_):
        if len(shares) > 1:
            variants[f"without {name}"] = refitted(np.delete(everyone, m))
        variants[f"{name} alone"] = proba[m]
    return variants


class KeptRows(NamedTuple):
    """The training rows without their duplicates."""

    rows: NDArray  # the places of the kept rows in the table
    places: NDArray  # for each row of the table, its place or its original's among the kept
    weights: NDArray  # of the kept rows in the likelihood
    groups: NDArray  # the rows that are held out together: the user's groups, joined by duplicates

    @classmethod
    def of(
        cls,
        codes: NDArray,
        numbers: NDArray,
        labels: NDArray,
        groups: Any,
        texts: Sequence[NDArray] = (),
    ) -> Self:
        """Drop the duplicates. Those that chance explains stay, and may judge each other."""
        n = len(labels)
        codes = np.column_stack([codes, *texts, *texts])  # a text is many features in one
        distinct = DistinctRows.of(codes, numbers, labels, np.ones(n))
        same, times = distinct.inverse, np.maximum(distinct.effective_counts.round(), 1)
        kept = pd.Series(same).groupby(same).cumcount().to_numpy() < times[same]
        places = (kept.cumsum() - 1)[np.where(kept, np.arange(n), distinct.first[same])]
        weights = (distinct.shares / times)[same[kept]]

        unlikely = distinct.by_chance[same] < 1
        together = np.where(unlikely, distinct.ids[same], n + np.arange(n))
        if groups is not None:
            groups = group_codes(groups, n)
            if groups.max() == 0:
                raise ValueError("all rows are in one group, so none can be held out")
            together = join_groups(groups, together)
        together = pd.factorize(together)[0]
        messages = message_groups(texts, together)
        together = pd.factorize((together if messages is None else messages)[kept])[0]
        if together.max() == 0:  # all rows are alike, so no duplicate can give anything away
            together = np.arange(len(together))
        return cls(np.flatnonzero(kept), places, weights / weights.mean(), together)

    def folds(self, cv: Any, X: NDArray, labels: NDArray) -> list[tuple[NDArray, NDArray]]:
        """Split the kept rows; with fewer groups than folds, each group is a fold."""
        n_groups = self.groups.max() + 1
        if not (isinstance(cv, Integral) or hasattr(cv, "get_n_splits")):
            raise ValueError(f"cv must be a number of folds or a splitter; got {cv!r}")
        if n_groups == 1:
            return []
        groups = self.groups if n_groups < len(labels) else None  # they hold the duplicates
        folds = inner_folds(cv, X, labels, groups, duplicates=False)
        folds = [(train, test) for train, test in folds if len(test)]
        if len(np.unique(np.concatenate([test for _, test in folds]))) < len(labels):
            raise ValueError(f"cv must hold out every row at least once; {cv!r} does not")
        return folds


class HeldOut(NamedTuple):
    """All that the meta-learner was fitted on, so that it can be fitted again."""

    kept: KeptRows
    labels: NDArray  # of the kept rows
    proba: NDArray  # (base classifiers, kept rows, classes)
    shares: NDArray  # how far each one was trusted beforehand


class MetaLearner(NamedTuple):
    """The meta-learner: P(class | x) = softmax(offsets + weighted evidence), and T."""

    weights: NDArray
    offsets: NDArray
    transition: NDArray

    def scores(self, evidence: NDArray) -> NDArray:
        """Return each row's log probabilities of the true classes, up to a constant."""
        return np.tensordot(self.weights, evidence, 1) + self.offsets

    def posterior(self, evidence: NDArray, labels: NDArray) -> NDArray:
        """Return the probabilities of the true classes, given the features and the label."""
        joint = softmax(self.scores(evidence), axis=1) * self.transition.T[labels]
        return joint / joint.sum(axis=1, keepdims=True)

    def wrong(self, evidence: NDArray, labels: NDArray) -> NDArray:
        """Return the probability that each label is wrong."""
        ones = np.ones(len(labels))
        return score_likelihood(self.scores(evidence), labels, ones, self.transition)[-1]


def as_evidence(proba: NDArray) -> NDArray:
    """Average probabilities (the last axis) with uniform ones, and return centred logarithms.

    So much smoothing leaves no base classifier a veto. It also keeps their small probabilities,
    which are mostly the noise itself, from doing the work of T.
    """
    evidence = np.log(proba + 1 / proba.shape[-1])
    return evidence - evidence.mean(axis=-1, keepdims=True)


def fit_meta_learner(
    evidence: NDArray,
    labels: NDArray,
    row_weights: NDArray,
    shares: NDArray,
    transition: NDArray | str = "fitted",
) -> MetaLearner:
    """Maximise the likelihood of the given labels.

    Parameters
    ----------
    evidence : ndarray of shape (base classifiers, rows, classes)
    labels, row_weights : ndarray of shape (rows,)
    shares : ndarray of shape (base classifiers,)
        How far each one is trusted beforehand.
    transition : "fitted", "symmetric" or ndarray of shape (classes, classes)
        "fitted" averages a fit with one symmetric rate and one with an uneven T, each in
        proportion to how well it explains the labels for its size. A matrix is held fixed;
        any other T also heeds the anchor points of :func:`anchor_counts`.
    """
    m, _, k = evidence.shape
    if k == 1:
        return MetaLearner(np.zeros(m), np.zeros(1), np.ones((1, 1)))
    data = (evidence, labels, row_weights, shares / shares.sum())
    if not isinstance(transition, str):
        return _fit(*data, spread=0, fixed=transition)[0]

    def averaged(anchors: NDArray | None) -> MetaLearner:
        spreads = (0, _SPREAD) if transition == "fitted" else (0,)
        fits, costs = zip(*(_fit(*data, s, anchors=anchors) for s in spreads), strict=True)
        belief = softmax(np.negative(costs))
        return MetaLearner(*(np.tensordot(belief, part, 1) for part in zip(*fits, strict=True)))

    model = averaged(None)
    anchors = anchor_counts(model, evidence, labels, row_weights)
    return model if anchors is None else averaged(anchors)


def anchor_counts(
    model: MetaLearner, evidence: NDArray, labels: NDArray, row_weights: NDArray
) -> NDArray | None:
    """Count the surer half of each class by its labels, if that shows noise that the model missed.

    The base classifiers learn the noise too, so soft scores explain it nearly as well as T does.
    Priors choose between the two, until many rows outweigh them. But overlap thins out among the
    surer rows, and noise does not. Where the share of other labels stays level, the surer rows are
    anchor points: their true class is known, so their labels measure T.
    """
    if len(labels) <= _ANCHOR_ROWS:
        return None
    log_p, k = log_softmax(model.scores(evidence), axis=1), len(model.offsets)
    predicted, luck = log_p.argmax(axis=1), np.random.default_rng(0).random(len(labels))
    # Luck breaks the ties, since the rows may be sorted by their labels.
    rank = pd.Series(log_p.max(axis=1) + 1e-9 * luck).groupby(predicted).rank(pct=True)
    quarters = np.zeros((4, k, k))  # from the least sure; by predicted class and label
    np.add.at(
        quarters, (np.ceil(4 * rank.to_numpy()).astype(int) - 1, predicted, labels), row_weights
    )
    counts = quarters[2:].sum(axis=0)
    sizes, rates = counts.sum(axis=1), 1 - quarters.trace(0, 1, 2) / quarters.sum(axis=(1, 2))
    rate = 1 - counts.trace() / sizes.sum()
    error = np.sqrt(rate * (1 - rate) / sizes.sum())  # a difference of quarters has twice that

    separated = (counts.diagonal() > 0.6 * sizes)[labels].all()
    level = rates[1] - rates[3] < max(6 * error, 0.02)
    missed = np.average(model.transition.diagonal(), weights=sizes) - (1 - rate)
    return counts if separated and level and missed > max(2 * error, 0.01) else None


def _fit(
    evidence: NDArray,
    labels: NDArray,
    row_weights: NDArray,
    shares: NDArray,
    spread: float,
    fixed: NDArray | None = None,
    anchors: NDArray | None = None,
) -> tuple[MetaLearner, float]:
    """Return the most probable parameters, and minus the log of its model's marginal likelihood.

    Against a class's own label, the odds of another are expit(level + spread * deviation). That
    is below 1, so the classes cannot swap; with no spread, T has one symmetric rate.
    """
    (m, _, k), n = evidence.shape, row_weights.sum()
    own, flat = np.eye(k, dtype=bool), evidence.reshape(m, -1)
    ends = np.cumsum([m, 1, k, 1])

    def unpack(x: NDArray) -> tuple[MetaLearner, NDArray, Sequence[NDArray]]:
        share, log_scale, offsets, level, deviations = parts = np.split(x, ends)
        odds = np.where(own, 1, expit(level + spread * deviations.reshape(k, k)))
        T = odds / odds.sum(axis=1, keepdims=True) if fixed is None else fixed
        return MetaLearner(_SCALE * np.exp(log_scale) * share, offsets, T), odds, parts

    def objective(x: NDArray) -> tuple[float, NDArray]:
        model, odds, (_, log_scale, _, level, _) = unpack(x)
        T = model.transition
        loss, d_scores, d_T, _ = score_likelihood(model.scores(evidence), labels, row_weights, T)
        if anchors is not None:
            loss, d_T = loss - np.vdot(anchors, np.log(T)), d_T - anchors / T
        d_weights = flat @ d_scores.ravel()
        d_logits = T * (d_T - (d_T * T).sum(axis=1, keepdims=True)) * (1 - odds) * (fixed is None)
        # The level's prior keeps the rate away from 0, and from where labels would say nothing.
        usual = expit(level[0])
        rate = 1 - 1 / (1 + (k - 1) * usual)
        loss -= _WRONG_LABELS * np.log(rate) + np.log1p(-usual)
        d_level = d_logits.sum() - _WRONG_LABELS * (1 - rate) * (1 - usual) + usual
        gradient = (
            _SCALE * np.exp(log_scale) * d_weights,
            [d_weights @ model.weights],
            d_scores.sum(axis=0),
            [d_level],
            spread * d_logits.ravel(),
        )
        pull = precision * (x - mean)
        return loss + pull @ (x - mean) / 2, np.concatenate(gradient) + pull

    sizes = [m, 1, k, 1, k * k]
    precision = np.repeat([_SHARE_PRECISION, _SCALE_PRECISION, _OFFSET_PRECISION, 0, 1], sizes)
    mean = np.concatenate([shares, np.zeros(sum(sizes) - m)])
    # From a low rate, an uneven T stays stuck where the evidence itself explains the noise.
    start = mean.copy()
    start[m], start[m + k + 1] = 0.3 * (spread > 0), logit((0.35 if spread else 0.1) / (k - 1))

    prior = (np.bincount(labels, row_weights, k) + 1) / (n + k)
    per_row = (
        0.4 * evidence.var(axis=2).mean(axis=1),
        [0.1],
        0.3 * prior * (1 - prior),
        [0.05],
        np.repeat(0.1 * spread**2 * prior / k, k),
    )
    curvature = n * np.concatenate(per_row) + np.maximum(precision, 1)
    lower = np.repeat([0, -10, -np.inf, -20, -np.inf], sizes)
    upper = np.repeat([np.inf, 10, np.inf, 20, np.inf], sizes)
    x = minimize_scaled(objective, start, curvature, (lower, upper), _STEPS)

    # Laplace's approximation charges each deviation for how narrowly the rows pin it down.
    model, odds, _ = unpack(x)
    T, squares = model.transition, np.zeros((k, k)) if anchors is None else anchors.copy()
    if spread:
        np.add.at(squares.T, labels, row_weights[:, None] * model.posterior(evidence, labels) ** 2)
    information = (squares * (1 - 2 * T) + squares.sum(axis=1)[:, None] * T**2) * (1 - odds) ** 2
    return model, objective(x)[0] + np.log1p(_INFORMATION * spread**2 * information).sum() / 2
