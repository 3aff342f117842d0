"""The stack on free text: its base classifiers, the forms that they take, and each word's part."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.linear_model import Ridge

from .._encoding import Features, column_names
from ..text._columns import texts_of
from ..text._features import Tfidf, Topics, side_by_side
from ..text._words import without, word_label, words
from ._base_classifiers import BaseClassifier, Discriminant, KernelRidge

_MAX_CHARACTERS = 3_000_000  # in more text than this, runs of letters cost much and add little
_MAX_EXPLAINED = 500  # distinct words of a text


class TextForms:
    """A table's text as TF-IDF of "words", of "letters" and of all "terms", and as "topics"."""

    def __init__(self, X: Features, columns: list[int]) -> None:
        self.views = {"words": [Tfidf(j) for j in columns]}
        if sum(len(text) for j in columns for text in texts_of(X, j)) <= _MAX_CHARACTERS:
            self.views["letters"] = [Tfidf(j, letters=True) for j in columns]

    def of(self, X: Features, matrix: NDArray, *, fit: bool) -> dict[str, Any]:
        """Return each form. The topics stand beside the ``matrix`` of the other columns."""
        forms = {
            view: side_by_side([tfidf.matrix(X, fit=fit) for tfidf in columns])
            for view, columns in self.views.items()
        }
        terms = side_by_side(list(forms.values()))
        if fit:  # no label is seen, so all inner folds can share it
            self.topics = Topics(terms)
        return forms | {"terms": terms, "topics": np.hstack([matrix, self.topics.scores(terms)])}

    def classifiers(self, k: int, seed: int) -> list[BaseClassifier]:
        """Return naive Bayes, the safest under noise, and others that see what it cannot."""
        return [
            BaseClassifier("naive Bayes on terms", Multinomial(k), "terms", share=3.0),
            *(BaseClassifier(f"ridge on {view}", LinearRidge(k), view) for view in self.views),
            BaseClassifier("discriminant on topics", Discriminant(k, seed), "topics"),
            BaseClassifier("kernel ridge on topics", KernelRidge(k, seed), "topics"),
        ]


class Multinomial:
    """Multinomial naive Bayes, with TF-IDF in the place of counts."""

    alpha = 0.03  # small, as the weights are

    def __init__(self, k: int) -> None:
        self.k = k

    def fit(self, Z: Any, labels: NDArray) -> Self:
        """Add up each term's weights by class."""
        given = np.eye(self.k, dtype=Z.dtype)[labels]
        totals = Z.T @ given + self.alpha
        self.slopes = np.log(totals / totals.sum(axis=0, dtype=float)).astype(Z.dtype)
        with np.errstate(divide="ignore"):
            self.offsets = np.log(given.mean(axis=0, dtype=float))
        return self

    def predict_proba(self, Z: Any) -> NDArray:
        """Return the probability of each class."""
        return softmax(Z @ self.slopes + self.offsets, axis=1)


class LinearRidge:
    """Ridge regression of the classes' indicators: as good as logistic on text, and faster."""

    def __init__(self, k: int) -> None:
        self.k, self.model = k, Ridge(alpha=1.0, solver="sparse_cg", tol=1e-2)

    def fit(self, Z: Any, labels: NDArray) -> Self:
        """Solve for one coefficient a term and class."""
        self.model.fit(Z, np.eye(self.k)[labels])
        return self

    def predict_proba(self, Z: Any) -> NDArray:
        """Return the fitted indicators, cut off at 0 and scaled to add up to 1."""
        fitted = np.maximum(self.model.predict(Z).reshape(-1, self.k), 0)
        return fitted / fitted.sum(axis=1, keepdims=True)


def with_words(
    explanation: pd.DataFrame,
    row: Features,
    columns: list[int],
    weighted_evidence: Callable[[Any], NDArray],
) -> pd.DataFrame:
    """Move what the scores lose without each word from the classifiers' lines to its own."""
    names, cells = column_names(row), pd.DataFrame(row).to_numpy(object)[0]
    variants = {}
    for j in columns:
        (text,) = texts_of(row, j)
        for word in list(dict.fromkeys(words(text)))[:_MAX_EXPLAINED]:
            variant = variants[word_label(word, names, j)] = cells.copy()
            variant[j] = without(text, word)
    if not variants:
        return explanation
    rows = np.array(list(variants.values()), dtype=object)
    rows = pd.DataFrame(rows, columns=names) if isinstance(row, pd.DataFrame) else rows
    lost = explanation.to_numpy()[1:, None] - weighted_evidence(rows)  # classifiers, words, classes
    explanation.iloc[1:] -= lost.sum(axis=1)
    lines = pd.DataFrame(lost.sum(axis=0), list(variants), explanation.columns)
    return pd.concat([explanation, lines]).rename_axis(explanation.index.name)
