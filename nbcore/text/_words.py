"""Texts as words, and words as sparse counts."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from sklearn.feature_extraction.text import CountVectorizer

from ._columns import UNSPACED


def words(text: str) -> list[str]:
    """Split a text into words, in lower case.

    A word keeps its accents and combining marks, however they were typed. A symbol, such as a
    currency sign or an emoji, is a word too, and so are "!" and "?". A script without spaces gives
    each character and each pair of neighbours.

    Parameters
    ----------
    text : str

    Returns
    -------
    list of str

    Examples
    --------
    >>> words("WIN £100, Zoë!")
    ['win', '£', '100', 'zoë', '!']
    >>> words("天气好")
    ['天', '气', '好', '天气', '气好']
    """
    text, (word, pair) = _plain(text), _patterns(text.isascii())
    return word.findall(text) + (pair.findall(text) if pair else [])


def words_and_pairs(text: str) -> list[str]:
    """Add to a text's words each pair of neighbours, such as "not good"."""
    found = words(text)
    return found + [f"{first} {second}" for first, second in pairwise(found)]


def without(text: str, word: str) -> str:
    """Return a text with one of its :func:`words` taken out."""
    if re.match(UNSPACED, word):
        return _plain(text).replace(word, " ")
    return _patterns(False)[0].sub(
        lambda found: " " if found[0] == word else found[0], _plain(text)
    )


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


@cache
def _patterns(is_ascii: bool) -> tuple[re.Pattern[str], re.Pattern[str] | None]:
    r"""Match a word, and a pair of characters. Python's ``\w`` would break a word at each mark."""
    if is_ascii:  # the same words, several times as fast
        return re.compile(r"\w+|[$!?]"), None
    kinds = {chr(code): unicodedata.category(chr(code)) for code in range(0x80, 0x10000)}
    marks = "".join(c for c, kind in kinds.items() if kind[0] == "M")
    symbols = "".join(c for c, kind in kinds.items() if kind in ("Sc", "So"))
    character = f"{UNSPACED}[{marks}]*+"
    word = rf"(?:(?!{UNSPACED})\w[{marks}]*)+|[$!?{symbols}\U0001f000-\U0001faff]"
    return re.compile(f"{character}|{word}"), re.compile(f"(?=({character}{character}))")


def fit_counts(vectorizer: CountVectorizer, texts: Any) -> Any:
    """Learn a vocabulary and count it. Where no term is left, the counts are a column of zeros."""
    try:
        return vectorizer.fit_transform(texts)
    except ValueError:
        return vectorizer.set_params(vocabulary=[""]).fit_transform(texts)


# A study fits each rule at each noise rate on one fold's texts, and these spare it the repeats.
@lru_cache(maxsize=4)
def learn_words(texts: tuple[str, ...]) -> tuple[CountVectorizer, Any]:
    """Return the vocabulary of training texts, and their counts, which must not be changed."""
    vocabulary = CountVectorizer(analyzer=words)
    return vocabulary, fit_counts(vocabulary, texts)


@lru_cache(maxsize=4)
def count_words(vocabulary: CountVectorizer, texts: tuple[str, ...]) -> Any:
    """Count the known words of further texts."""
    return vocabulary.transform(texts)


def word_label(word: str, names: list[Any], column: int) -> str:
    """Name a word in an explanation; in a table of several columns, with its own."""
    return word if len(names) == 1 else f"{names[column]}: {word}"
