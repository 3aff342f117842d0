"""What the baselines share: one table of floats in, class probabilities out."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from .._checks import all_or_nothing, check_target
from .._compiled import TIE
from .._docstrings import shared_docs
from .._encoding import Features, MixedInputMixin, Schema, check_table, likeliest


@shared_docs
class Baseline(MixedInputMixin, ClassifierMixin, BaseEstimator, ABC):
    """A classifier that sees nominal values as codes, and missing and unseen ones as NaN."""

    categorical_features: Any
    classes: Any

    @abstractmethod
    def _learn(self, values: NDArray, labels: NDArray) -> None:
        """Check the parameters and learn from the coded rows."""

    @abstractmethod
    def _probabilities(self, values: NDArray) -> NDArray:
        """Return the probability of each class for each coded row."""

    @all_or_nothing
    def fit(self, X: Any, y: Any) -> Self:
        """Learn from training rows."""
        X = check_table(self, X, reset=True)
        self.classes_, labels = check_target(y, len(X), self.classes)
        self._schema = Schema.of(X, self.categorical_features)
        self._levels = np.full(X.shape[1], -1)  # -1 marks a numeric column
        self._levels[self._schema.nominal] = self._schema.n_levels
        self._learn(self._values(X), labels)
        return self

    def predict_proba(self, X: Any) -> NDArray:
        """Return the probability of each class; a value never seen counts as missing."""
        check_is_fitted(self)
        proba = self._probabilities(self._values(check_table(self, X, reset=False)))
        top = proba.max(axis=1, keepdims=True)
        return np.where(proba >= top - TIE, top, proba)  # rounding must not break a tie

    def predict(self, X: Any) -> NDArray:
        """Return the most probable class of each row; a tie goes to the first of ``classes``."""
        winners = likeliest(self.predict_proba(X), self.classes_, self.classes)
        return self.classes_[winners]

    def _values(self, X: Features) -> NDArray:
        schema, values = self._schema, np.empty(X.shape, order="F")
        codes = schema.codes(X)
        values[:, schema.nominal] = np.where(
            (codes < 0) | (codes == schema.n_levels), np.nan, codes
        )
        values[:, schema.numeric] = schema.numbers(X)
        return values
