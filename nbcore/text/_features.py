"""Free text as numbers, for the classifiers that do not count: TF-IDF, and its leading topics."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils.extmath import randomized_svd

from .._encoding import Features, MixedInputMixin, check_table
from ._columns import blanked, text_columns, texts_of
from ._words import fit_counts, words, words_and_pairs

N_TOPICS = 50
_SVD_ROWS = 20_000


class Tfidf:
    """The terms of one column, each weighed by its rarity, in rows of length 1.

    The terms are the words and pairs of words that two training texts have or, with ``letters``,
    all runs of two to five letters. Those see past accents, endings and misspellings.
    """

    def __init__(self, column: int, *, letters: bool = False) -> None:
        self.column, self.letters = column, letters
        runs = {"analyzer": "char_wb", "ngram_range": (2, 5), "strip_accents": "unicode"}
        terms = runs if letters else {"analyzer": words_and_pairs, "min_df": 2}
        self.terms = CountVectorizer(**terms, dtype=np.float32)
        self.weights = TfidfTransformer(sublinear_tf=True)

    def matrix(self, X: Features, *, fit: bool) -> Any:
        """Return a sparse row for each text; with ``fit``, learn the terms from these."""
        texts = texts_of(X, self.column)
        if self.letters:  # each distinct word is cut up only once
            spelt = CountVectorizer(analyzer=words, dtype=np.float32)
            times, texts = fit_counts(spelt, texts), spelt.get_feature_names_out()
        counts = fit_counts(self.terms, texts) if fit else self.terms.transform(texts)
        counts = times @ counts if self.letters else counts
        return (self.weights.fit(counts) if fit else self.weights).transform(counts, copy=False)


class Topics:
    """Latent semantic analysis: the directions in which texts differ most, as standard scores."""

    def __init__(self, terms: Any) -> None:
        rows = np.random.default_rng(0).permutation(terms.shape[0])[:_SVD_ROWS]
        _, sizes, axes = randomized_svd(terms[rows], N_TOPICS, n_iter=3, random_state=0)
        self.axes = axes[sizes >= 1e-3 * sizes[0]]  # the others are rounding errors
        self.scaler = StandardScaler().fit(normalize(terms @ self.axes.T))

    def scores(self, terms: Any) -> NDArray:
        """Return each text's place on each topic."""
        return self.scaler.transform(normalize(terms @ self.axes.T))


def side_by_side(matrices: list[Any]) -> Any:
    """Join TF-IDF matrices into one whose rows still have length 1."""
    if len(matrices) == 1:
        return matrices[0]
    return normalize(sparse.hstack(matrices, format="csr"), copy=False)


class TextEncoder(MixedInputMixin, TransformerMixin, BaseEstimator):
    """Turn the free text of a table into numbers.

    Parameters
    ----------
    others : transformer, optional
        What makes numbers of the other columns. With it, the result is a sparse matrix of those and
        of TF-IDF. Without it, the result is the table with its text blank and topics added.
    """

    def __init__(self, others: Any = None) -> None:
        self.others = others

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the terms of the training rows; no label is looked at."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Learn from the training rows, and encode them."""
        X = check_table(self, X, reset=True)
        self.columns_ = text_columns(X)
        self.tfidf_ = [Tfidf(j) for j in self.columns_]
        matrices = [tfidf.matrix(X, fit=True) for tfidf in self.tfidf_]
        if self.others is None:
            self.topics_ = list(map(Topics, matrices))
        else:
            self.others_ = clone(self.others).fit(blanked(X, self.columns_))
        return self._joined(X, matrices)

    def transform(self, X: Any) -> Any:
        """Encode further rows."""
        X = check_table(self, X, reset=False)
        return self._joined(X, [tfidf.matrix(X, fit=False) for tfidf in self.tfidf_])

    def _joined(self, X: Features, matrices: list[Any]) -> Any:
        rest = blanked(X, self.columns_)
        if self.others is not None:
            others = sparse.csr_matrix(self.others_.transform(rest))
            return sparse.hstack([others, *matrices], format="csr")
        tables = [table := pd.DataFrame(rest).rename(columns=str)]
        for tfidf, topics, matrix in zip(self.tfidf_, self.topics_, matrices, strict=True):
            leading = tfidf.terms.get_feature_names_out()[np.argsort(-abs(topics.axes))[:, :3]]
            names = [
                f"{table.columns[tfidf.column]} {i} ({', '.join(terms)})"
                for i, terms in enumerate(leading, start=1)
            ]
            tables.append(pd.DataFrame(topics.scores(matrix), table.index, names))
        return pd.concat(tables, axis=1)
