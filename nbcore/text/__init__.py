"""Free text as words: what counts as a word, and naive Bayes on them."""

from ._columns import TEXT
from ._nb import TextNB
from ._words import words

__all__ = ["TEXT", "TextNB", "words"]
