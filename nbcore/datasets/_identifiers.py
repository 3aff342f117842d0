"""Which columns are identifiers, judged by their names and their values.

A name alone is not enough, since ``subject`` may hold school subjects. Nor are the values, since
years are a run of whole numbers too.
"""

import re
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._duplicates import holds_sentences
from ..text._columns import TEXT

Kind = Literal[
    "row",  # a number or a code for each row
    "word",  # a different word in each row, which only a text pipeline could use
    "subject",  # repeats, in groups that can fill the folds
    "category",  # repeats, in a few large groups
]

_PERSON = (
    "patient|pat|pt|subject|subj|participant|person|respondent|individual|user|customer|cust|"
    "client|student|pupil|speaker|writer|donor|employee|emp|member|passenger|rater|annotator|"
    "author|proband|patienten|kunden?|kd|paciente|paziente|cliente|sujet|sujeto"
)
_THING = (
    "sample|specimen|case|record|animal|mouse|rat|household|family|account|device|encounter|"
    "admission|invoice|ticket|serial|object|image|recording|fall"
)
_PLACE = (
    "hospital|clinic|site|cent(er|re)|facility|ward|unit|department|school|store|branch|lab|batch|"
    "country|state|region|county|district|city|town|zip|postcode|postal"
)
_COUNTER = "row|line|obs|observation|entry|order|item|visit|trial|session|transaction|instance"
_WRITING = "message|msg|tweet|review|comment|post|doc|document|article"
_NUMBER = "no|nr|nbr|num|number|nummer|code|key|ref|idx|index|#"
_MEASURE = (
    "years?|yr|ages?|months?|weeks?|days?|hours?|minutes?|seconds?|dates?|time|timestamp|jahr|"
    "alter|edad|año|année|dose|size|count|score|weight|height|length|depth|temperature|price"
)

# These match a name's words, in lower case and with one space between them.
_ID = re.compile(
    rf"(.* )?(id|[gu]?uid|identif(ier|iant)?|kennung|mrn|ssn)( ?(\d|{_NUMBER})| [xy])?|"
    r"id (?!type|kind|card|check|count|len|score|status|valid|verif|\d).*|[ps]id|usubjid|seqn|"
    rf"({_PLACE}|{_COUNTER}|{_WRITING})id|(id|n[uú]m[eé]ro (de )?)({_PERSON}|dossier)|"
    rf"(.* )?({_PERSON}|{_THING}|policy|contract|nhs) ?(id|{_NUMBER})|"
    r".*([\u3041-\u9fff]id|编号|編號|序号|学号|工号)"  # Chinese and Japanese have no spaces
)
_OF_PERSONS = re.compile(rf"({_PERSON})( ?name)?|(full ?)?name")
_OF_THINGS = re.compile(_THING)
_OF_ROWS = re.compile(rf"(({_COUNTER}|{_THING}) ?)?({_NUMBER})|{_COUNTER}|.* (no|nr|#)|level 0|pk")
_NAMES = _ID, _OF_PERSONS, _OF_THINGS, _OF_ROWS
_SAYS_PERSON, _SAYS_PLACE, _SAYS_MEASURE = (
    re.compile(rf"\b({nouns})(id)?\b") for nouns in (_PERSON, _PLACE, _MEASURE)
)
SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)*(_[xy])?|\.\.\.1")  # named so by pandas and readr

_CODE = re.compile(r"([^\W\d_]+)[ _#.-]*(\d[\d_-]*)")  # P001
_HASH = re.compile(r"\{?(?=.*[a-f])(?=.*\d)[\da-f-]{16,}\}?", re.IGNORECASE)  # and UUIDs
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+\.[\w.-]+")
_MANY = 20  # values; with fewer, nothing but a name shows an identifier


def identifier_kind(name: Any, column: pd.Series, labels: NDArray, folds: int = 10) -> Kind | None:
    """Say what kind of identifier a column is, if any. ``labels`` are codes, or -1 if missing."""
    if column.dtype == TEXT:
        return None
    is_number, words = column.dtype.kind in "iuf", _words(name)
    if _is_quantity(words, column, labels) if is_number else column.dtype.kind not in "OU":
        return None
    few = column.dtype == "category" and len(column.cat.categories) < min(_MANY, column.count())
    if few and not any(pattern.fullmatch(_words(name)) for pattern in (_ID, _OF_PERSONS)):
        return None  # and most categories here
    codes, values = pd.factorize(column)
    n, k, values = np.count_nonzero(codes >= 0), len(values), np.asarray(values)
    if k < 3 or n < 5 or ((values % 1 > 0).any() if is_number else holds_sentences(values)):
        return None
    small = k * k >= n  # the groups are no larger than they are many
    if SAVED_INDEX.fullmatch(str(name)) and (is_number or k == n):
        return "subject" if _MANY <= k < n and _fixes_class(codes, labels) else "row"
    if not _ID.fullmatch(words) and _SAYS_MEASURE.search(words) and (is_number or k < n):
        return None
    numbered = is_number or all(re.search(r"\d", str(value)) for value in values[:100])
    named = _ID.fullmatch(words) or (numbered and _OF_PERSONS.fullmatch(words))
    if k == n:
        if named or (is_number and (_OF_ROWS.fullmatch(words) or _OF_THINGS.fullmatch(words))):
            return "row"
        if n < 10 or (is_number and _SAYS_PLACE.search(words)):
            return None
        if is_number:
            return "row" if _is_run(values) and not _are_years(values) else None
        return "row" if _are_serials(values) else "word" if n >= 0.9 * len(column) else None
    if named:
        large_too = k >= 10 and (_SAYS_PERSON.search(words) or _fixes_class(codes, labels))
        return "subject" if k >= max(folds, 5) and (small or large_too) else "category"
    if k < max(folds, _MANY) or not small or _SAYS_PLACE.search(words):
        return None
    if not is_number:
        coded = _are_codes(values) and (_OF_THINGS.fullmatch(words) or _fixes_class(codes, labels))
        return "subject" if coded or _OF_PERSONS.fullmatch(words) or _are_serials(values) else None
    if not _is_run(values) or _are_years(values):
        return None
    if k >= 0.95 * n:  # a few numbers were given twice; a quantity this dense repeats far more
        return "row"
    if _OF_THINGS.fullmatch(words) or (_fixes_class(codes, labels) and _jumps(column, labels)):
        return "subject"
    restarts = words in ("index", "level 0") and n <= 10 * k and np.diff(codes).tolist().count(1)
    return "row" if restarts > n / 2 else None  # an index after pandas.concat


def without_named_identifiers(X: Any) -> Any:
    """Drop the columns that are named like identifiers: copies of a row may differ in them."""
    named = [name for name in getattr(X, "columns", ()) if _ID.fullmatch(_words(name))]
    return X.drop(columns=named) if named else X


def names_places(name: Any) -> bool:
    """Tell whether an identifier is that of hospitals, schools or the like."""
    return bool(_SAYS_PLACE.search(_words(name))) and not _SAYS_PERSON.search(_words(name))


def _words(name: Any) -> str:
    """Spell PatientID, patient_id and Patient.Id alike."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?=#)", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"\b[Nn][°º]", "numero ", spaced))).lower()


def _is_quantity(words: str, column: pd.Series, labels: NDArray) -> bool:
    """Clear most columns of numbers by their first rows, since a table may have thousands."""
    head = column.array[:1000].to_numpy(float, na_value=np.nan)
    if (head > np.floor(head)).any():
        return True
    if words.startswith("unnamed") or any(name.fullmatch(words) for name in _NAMES):
        return False
    order = np.argsort(head)
    repeats = np.diff(head[order]) == 0
    return bool((np.diff(labels[order]) != 0)[repeats].sum() > max(10, repeats.sum() / 3))


def _is_run(values: NDArray) -> bool:
    """Tell whether distinct whole numbers count up by one, in any order and despite some holes."""
    steps = np.diff(np.sort(values)) == 1
    return bool(steps.all() if len(values) < _MANY else steps.mean() > 0.6)


def _are_years(values: NDArray) -> bool:
    return bool(values.min() >= 1800 and values.max() <= 2100)


def _are_codes(values: NDArray) -> bool:
    """Tell whether texts are numbers behind one prefix, or behind a few: CASE07 and CTRL12."""
    found = [_CODE.fullmatch(str(value)) for value in values[:1000]]
    return all(found) and len({match[1] for match in found if match}) <= 3


def _are_serials(values: NDArray) -> bool:
    """Tell whether texts are codes that could name no type or model: P001, UUIDs, addresses."""
    if all(_HASH.fullmatch(text) or _EMAIL.fullmatch(text) for text in map(str, values[:1000])):
        return True
    if not _are_codes(values):
        return False
    digits = [re.sub(r"\D", "", str(value))[-15:] for value in values]
    width = max(map(len, digits))
    return width >= 5 or (width >= 3 and _is_run(np.unique([int(d or 0) for d in digits])))


def _fixes_class(codes: NDArray, labels: NDArray) -> bool:
    """Tell whether rows that share a value nearly always share their class, as others do not."""
    known = (codes >= 0) & (labels >= 0)
    codes, labels = codes[known], labels[known].astype(np.int64)

    def pairs(values: NDArray) -> float:
        values = values if values.max(initial=0) < len(values) else pd.factorize(values)[0]
        return float((np.bincount(values) ** 2.0).sum() - len(values))

    if (together := pairs(codes)) < len(codes) / 2 or not together:
        return False
    differ = 1 - pairs(codes * (labels.max() + 1) + labels) / together
    return differ < 0.2 * (1 - pairs(labels) / (len(labels) * (len(labels) - 1)))


def _jumps(column: pd.Series, labels: NDArray) -> bool:
    """Tell whether the class keeps changing from one number to the next, as along no quantity."""
    classes = pd.Series(labels).groupby(column.to_numpy(float, na_value=np.nan)).max()
    return int(np.count_nonzero(np.diff(classes))) > max(2 * classes.nunique(), len(classes) / 5)
