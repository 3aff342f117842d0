"""A counting rule on a table with free text."""

from collections import Counter
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from .._checks import all_or_nothing
from .._docstrings import shared_docs
from .._encoding import Features, check_table
from ..naive_bayes import BaseNB, CountingNB, MEstimateNB
from ._columns import blanked, text_columns, texts_of
from ._words import count_words, learn_words, word_label, words


@shared_docs
class TextNB(BaseNB):
    """Naive Bayes that counts the words of free text, alone or beside other columns.

    Each word of a text is a clue, weighed by the rule's own estimates. A word that no training text
    has is skipped. Other columns give the evidence that they give the rule by itself.
    :meth:`explain` has a line for each word.

    Parameters
    ----------
    estimator : counting classifier, optional
        The rule: one of the papers' four, :class:`MixedNB`, or your own :class:`RatioNB`. By
        default ``MEstimateNB()``.
    {classes}

    Attributes
    ----------
    classes_, class_log_prior_ : ndarray of shape (n_classes,)
    word_counts_ : DataFrame
        How often each class (columns) used each word in each column of text (rows).

    Examples
    --------
    >>> from nbcore import load_dataset
    >>> sms = load_dataset("sms-spam-sample")
    >>> model = TextNB().fit(sms.X, sms.y)
    >>> model.explain(["Claim a prize"]).round(1)
    class    ham  spam
    feature
    (prior) -0.3  -1.4
    claim   -2.9   0.9
    a       -0.2   0.2
    prize   -2.6   0.9
    """

    _reads_text = True

    def __init__(self, estimator: Any = None, *, classes: Any = None) -> None:
        self.estimator = estimator
        self.classes = classes

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the vocabulary and the counts of the training rows."""
        rule = MEstimateNB() if self.estimator is None else clone(self.estimator)
        if not isinstance(rule, CountingNB):
            raise ValueError(f"estimator must be a counting rule such as LaplaceNB(); got {rule!r}")
        rule.classes = rule.classes if self.classes is None else self.classes
        X = check_table(self, X, reset=True)
        self._texts = {}
        for j in text_columns(X):
            vocabulary, counts = learn_words(texts_of(X, j))
            self._texts[j] = vocabulary, clone(rule).fit(counts, y, sample_weight)
        self._rest = rule.fit(blanked(X, self._texts), y, sample_weight)
        self.classes_, self.class_log_prior_ = rule.classes_, rule.class_log_prior_
        self._schema = rule._schema
        return self

    def _evidence(self, codes: NDArray, numbers: NDArray) -> NDArray:
        return self._rest._evidence(codes, numbers)

    def _scores(self, X: Features) -> NDArray:
        scores = self._rest._scores(blanked(X, self._texts))
        for j, (vocabulary, rule) in self._texts.items():
            scores += count_words(vocabulary, texts_of(X, j)) @ rule._weights
        return scores

    def _lines(self, X: Features) -> tuple[NDArray, dict[Any, Any]]:
        """Return the other features' evidence, and then that of each known word."""
        evidence, shown = self._rest._lines(blanked(X, self._texts))
        values: dict[Any, Any] = dict(shown)
        lines = list(np.delete(evidence, list(self._texts), axis=0))
        for j, (vocabulary, rule) in self._texts.items():
            del values[self._schema.names[j]]
            for word, times in Counter(words(texts_of(X, j)[0])).items():
                if (place := vocabulary.vocabulary_.get(word)) is not None:
                    lines.append(times * rule._weights[place])
                    label = word_label(word, self._schema.names, j)
                    values[label] = f"{times} times" if times > 1 else None
        return np.reshape(lines, (-1, len(self.classes_))), values

    @property
    def word_counts_(self) -> pd.DataFrame:
        """How often each class (columns) used each word in each column of text (rows)."""
        check_is_fitted(self, "class_log_prior_")
        tables = {
            self._schema.names[j]: rule.counts_.set_axis(vocabulary.get_feature_names_out())
            for j, (vocabulary, rule) in self._texts.items()
        }
        return pd.concat(tables, names=["feature", "word"]) if tables else self._rest.counts_[:0]
