"""Weighted naive Bayes: RobustNB with only its third step."""

from typing import Any, Self

from .._docstrings import shared_docs
from ._nb import RobustNB


@shared_docs
class WeightedNB(RobustNB):
    """Naive Bayes with a weight on each feature's evidence, after WANBIA (Zaidi and others, 2013).

    The weights are not negative, and maximise the likelihood of the classes given the features, so
    features that repeat each other share one. This is step 3 of :class:`RobustNB` without the other
    four: it trusts the labels. The evidence is the m-estimate's on MDL bins, with m three times the
    number of classes, and duplicates count as they do there.

    Parameters
    ----------
    {categorical_features}
    {classes}

    Attributes
    ----------
    classes_, class_log_prior_ : ndarray of shape (n_classes,)
        The classes and their log priors, with the fitted offsets.
    feature_weights_ : ndarray of shape (n_features,)
        The weight of each feature's evidence, where plain naive Bayes has 1.

    Examples
    --------
    >>> from nbcore import load_dataset
    >>> iris = load_dataset("iris")
    >>> X = iris.X.assign(copy=iris.X["petalwidth"])
    >>> alone, shared = (WeightedNB().fit(rows, iris.y).feature_weights_[3] for rows in (iris.X, X))
    >>> bool(shared < alone)
    True
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from training rows."""
        super().fit(X, y, sample_weight)
        del self.noise_rate_, self.label_error_proba_  # it has no model of noise to say them
        return self

    def _uses_step(self, step: str) -> bool:
        return step == "weights"
