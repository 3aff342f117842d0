"""Which columns are identifiers, judged by their names and their values.

A name alone is not enough, since ``subject`` may hold school subjects. Nor are the values, since
years are a run of whole numbers too. The less a name says, the more the values must show.
"""

import re
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._duplicates import equal_pairs, pair_share
from ..text._columns import TEXT, reads_as_text

Kind = Literal[
    "row",  # a number or a code for each row
    "word",  # a different word in each row, which only a text pipeline could use
    "subject",  # repeats, in groups that can fill the folds
    "category",  # repeats, in a few large groups
]

_PERSON = (
    "pati[eë]nt(e|en)?|pat|pt|subject|subj|participant|volunteer|person|respondent|individual|user|"
    "customer|cust|client|student|pupil|speaker|writer|donor|employee|emp|worker|member|passenger|"
    "player|athlete|driver|applicant|candidate|borrower|subscriber|(card|policy)holder|rater|"
    "annotator|author|proband|teilnehmer|vp|kunden?|kd|klant|pa[cz]iente|cliente|usuario|"
    "suje(t|i?to)|пациента?|клиента?"
)
_THING = (
    "sample|specimen|case|record|chart|dossier|animal|mouse|rat|cow|dog|plant|tree|household|hh|"
    "family|account|acct|device|encounter|admission|invoice|ticket|claim|loan|booking|serial|"
    "object|image|recording|fall|phone"
)
_COUNTER = "row|line|obs|observation|entry|order|item|visit|trial|session|transaction|instance"
_WRITING = "message|msg|tweet|review|comment|post|doc|document|article"
_NUMBER = "no|nr|nro|nbr|num|number|nummer|n[uú]m[eé]ro|номер|cod|code|c[oó]digo|key|ref|idx|#"
_PLACE = (
    "hospital|clinic|site|cent(er|re)|facility|ward|unit|department|school|store|branch|lab|batch|"
    "country|state|region|county|district|city|town|zip|postcode|postal|plz"
)
_TYPE = (
    "type|kind|category|status|source|reason|disposition|channel|brand|model|genre|occupation|"
    "diagnosis|icd|drug|gene"
)
_MEASURE = (
    "years?|yr|ages?|months?|weeks?|days?|hours?|minutes?|seconds?|dates?|time|timestamp|jahr|"
    "alter|edad|año|année|step|cycle|epoch|lap|round|rank|position|percentile|dose|size|count|"
    "score|weight|height|(wave)?length|depth|distance|altitude|temperature|price"
)
_SAYS_PERSON, _SAYS_PLACE, _SAYS_FEATURE = (
    re.compile(rf"\b({nouns})(id)?\b")
    for nouns in (_PERSON, _PLACE, f"{_PLACE}|{_TYPE}|{_MEASURE}")
)
_OF_TYPES = re.compile(rf"(.* )?({_TYPE}) id|id ({_TYPE})")  # a key into a list of categories
_NOUN = f"{_PERSON}|{_THING}"
# What a name may say. The first pattern to match all its `_words` counts.
_HINTS = {
    "id": re.compile(
        rf"(.* )?(ids?|[gu]?uid|identif(ier|iant)?|kennung|mrn|ssn)( ?(\d|hash|{_NUMBER})| [xy])?|"
        r"id (?!type|kind|card|check|count|len|score|status|valid|verif|\d).*|"
        r"(pp?|[ers])id|usubjid|seqn|iban|isbn|imei|barcode|matr[ií]c[ou]l[ae]|"
        rf"({_PLACE}|{_COUNTER}|{_WRITING})id|id({_NOUN})|hospital (no|number)|"
        rf"(.* )?({_NOUN}|policy|contract|nhs) ?(id|index|hash|serial|{_NUMBER})|"
        r".*([\u3041-\u9fff]id|编号|編號|番号|序号|学号|工号|户号|번호)"  # these have no spaces
    ),
    "person": re.compile(rf"({_PERSON})( ?name)?|(full ?)?name|nom(e|bre)?"),
    # "num patient" is French for a patient's number, but "num employee" may count employees.
    "thing": re.compile(rf"{_THING}|({_NUMBER}) ?(d[aeiou]l? )?({_NOUN})"),
    "index": re.compile("index|level 0"),
    "label": re.compile(rf"({_COUNTER}) ?({_NUMBER}|index)?|{_NUMBER}|.* (no|nr|#)|.*nummer|pk"),
    "number": re.compile(rf".* ({_NUMBER})|(n[uú]m[eé]ro|nro) .*"),  # but so is Reynolds' number
}
SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)*(_[xy])?|\.\.\.1")  # named so by pandas and readr

_SERIAL = re.compile(r"([^\W\d_]+)[ _#.-]*\d[\d_-]*")  # P001
_HASH = re.compile(r"\{?(?=.*[a-f])(?=.*\d)[\da-f-]{16,}\}?", re.IGNORECASE)  # and UUIDs
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+\.[\w.-]+")
_MANY = 20  # values; with fewer, nothing but a name shows an identifier


def identifier_kind(name: Any, column: pd.Series, labels: NDArray, folds: int = 10) -> Kind | None:
    """Say what kind of identifier a column is, if any. ``labels`` are codes, or -1 if missing."""
    words, hint = _words(name), _hint(name)
    if _is_plainly_a_feature(column, labels, named=hint is not None):
        return None
    found = _Values(column, labels)
    n, k = found.n_rows, found.n_values
    if k < 3 or n < 5 or ((found.values % 1 > 0).any() if found.numeric else reads_as_text(column)):
        return None
    if hint == "saved index" and (found.numeric or k == n):
        return "subject" if _MANY <= k < n and found.fix_class() else "row"
    if hint == "id" or (hint == "person" and found.have_digits()):
        if k == n:
            return "row"
        large_too = k >= 10 and (_SAYS_PERSON.search(words) or found.fix_class())
        fill_folds = k >= max(folds, 5) and (found.make_small_groups() or large_too)
        return "subject" if fill_folds and not _OF_TYPES.fullmatch(words) else "category"
    if _SAYS_FEATURE.search(words) and (found.numeric or k < n):
        return None
    if max(folds, 10) <= k < n and _names_subjects(found, hint):
        return "subject"
    return _kind_of_rows(found, hint)


def without_named_identifiers(X: Any) -> Any:
    """Drop the columns that are named like identifiers: copies of a row may differ in them."""
    named = [name for name in getattr(X, "columns", ()) if _hint(name) == "id"]
    return X.drop(columns=named) if named else X


def names_places(name: Any) -> bool:
    """Tell whether an identifier is that of hospitals, schools or the like."""
    return bool(_SAYS_PLACE.search(_words(name))) and not _SAYS_PERSON.search(_words(name))


def _words(name: Any) -> str:
    """Spell PatientID, patient_id and Patient.Id alike."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?=#)", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"\b[Nn][°º]", "numero ", spaced))).lower()


def _hint(name: Any) -> str | None:
    if SAVED_INDEX.fullmatch(str(name)):
        return "saved index"
    words = _words(name)
    return next((hint for hint, pattern in _HINTS.items() if pattern.fullmatch(words)), None)


def _is_plainly_a_feature(column: pd.Series, labels: NDArray, *, named: bool) -> bool:
    """Clear most columns by their type or their first rows, since a table may have thousands."""
    if column.dtype == "category":
        return not named and len(column.cat.categories) < min(_MANY, column.count())
    if column.dtype.kind not in "iuf":
        return column.dtype.kind not in "OU" or column.dtype == TEXT
    head = column.array[:1000].to_numpy(float, na_value=np.nan)
    order = np.argsort(head)
    repeats = np.diff(head[order]) == 0
    class_varies = (np.diff(labels[order]) != 0)[repeats].sum() > max(10, repeats.sum() / 3)
    return bool((head > np.floor(head)).any() or (class_varies and not named))


class _Values:
    """A column's distinct values, in order of appearance, and the signs that they show."""

    def __init__(self, column: pd.Series, labels: NDArray) -> None:
        codes, values = pd.factorize(column)
        self.codes, self.labels = codes[codes >= 0], labels[codes >= 0].astype(np.int64)
        self.n_rows, self.n_values, self.filled = len(self.codes), len(values), np.mean(codes >= 0)
        self.values = np.asarray(values)
        self.numeric = self.values.dtype.kind in "iuf"
        self.texts = [] if self.numeric else list(map(str, self.values[:1000]))

    def make_small_groups(self) -> bool:
        """Tell whether the groups are no larger than they are many."""
        return self.n_values**2 >= self.n_rows

    def have_digits(self) -> bool:
        """Tell whether they are numbers, or texts of which nine in ten hold one."""
        return sum(not re.search(r"\d", text) for text in self.texts) <= len(self.texts) / 10

    def count_up(self) -> bool:
        """Tell whether they are a run of numbers, and no years."""
        are_years = self.numeric and self.values.min() >= 1800 and self.values.max() <= 2100
        return self.numeric and _is_run(self.values) and not are_years

    def look_issued(self) -> bool:
        """Tell whether numbers rise through the table, or are long and of one length."""
        rise = (np.diff(self.values[self.codes].astype(float)) >= 0).all()
        return bool(rise or 4 <= len(f"{self.values.min():.0f}") == len(f"{self.values.max():.0f}"))

    def are_codes(self) -> bool:
        """Tell whether texts are digits beside a few letters, as CASE07 is, or long mixes."""
        letters = {re.sub(r"[\W\d_]", "", text) for text in self.texts}
        plain = all(re.fullmatch(r"(\D+[ #.]+)?[\w-]+", text) for text in self.texts)
        return plain and self.have_digits() and (len(letters) <= 3 or len(min(self.texts)) >= 5)

    def are_serials(self) -> bool:
        """Tell whether texts are codes that could name no type or model: P001, UUIDs, addresses."""
        if all(_HASH.fullmatch(text) or _EMAIL.fullmatch(text) for text in self.texts):
            return True
        found = list(map(_SERIAL.fullmatch, self.texts))
        if not all(found) or len({match[1] for match in found if match}) > 3:
            return False
        digits = [re.sub(r"\D", "", str(value))[-15:] for value in self.values]
        width = max(map(len, digits))
        return width >= 5 or (width >= 3 and _is_run(np.unique([int(d or 0) for d in digits])))

    def fix_class(self) -> bool:
        """Tell whether rows that share a value nearly always share their class, unlike others."""
        codes, labels = self.codes[self.labels >= 0], self.labels[self.labels >= 0]
        if (together := equal_pairs(codes)) < len(codes) / 2 or not together:
            return False
        differ = 1 - equal_pairs(codes * (labels.max() + 1) + labels) / together
        return differ < 0.2 * (1 - pair_share(labels))

    def jump(self) -> bool:
        """Tell whether the class keeps changing from number to number, as along no quantity."""
        classes = pd.Series(self.labels).groupby(self.values[self.codes]).max()
        return int(np.count_nonzero(np.diff(classes))) > max(
            2 * classes.nunique(), len(classes) / 5
        )


def _names_subjects(found: _Values, hint: str | None) -> bool:
    """Tell whether values that repeat, under a name that leaves a doubt, stand for subjects."""
    many = found.n_values >= _MANY and found.make_small_groups()
    if hint == "person":
        return many or found.fix_class()
    if not found.numeric:
        of_things = hint == "thing" and found.have_digits()
        return many and (
            of_things or found.are_serials() or (found.are_codes() and found.fix_class())
        )
    from_one = found.values.min() <= 1 and found.values.max() <= found.n_values
    if hint == "thing":
        return found.fix_class() or (many and (from_one or found.look_issued()))
    if not (many and found.fix_class()):
        return False
    if hint == "label" or (hint == "number" and found.jump()):
        return True
    return found.count_up() and (found.jump() or (from_one and found.look_issued()))


def _kind_of_rows(found: _Values, hint: str | None) -> Kind | None:
    """Say whether values that seldom repeat, under a name that leaves a doubt, stand for rows."""
    n, k = found.n_rows, found.n_values
    no_count = n >= 50 and hint != "number"  # a count of things would repeat in so many rows
    if found.numeric and hint and k == n and (no_count or found.look_issued()):
        return "row"
    if hint == "index" and k >= max(_MANY, n / 10) and np.mean(np.diff(found.codes) == 1) > 0.5:
        return "row" if found.count_up() else None  # it starts again, as after pandas.concat
    if n < 10 or k < 0.95 * n:  # a few may have been given twice; a dense quantity repeats far more
        return None
    if found.numeric:
        return "row" if found.count_up() else None
    return "row" if found.are_serials() else "word" if found.filled >= 0.9 else None


def _is_run(values: NDArray) -> bool:
    """Tell whether distinct whole numbers count up by one, in any order and despite some holes."""
    steps = np.diff(np.sort(values)) == 1
    return bool(steps.all() if len(values) < _MANY else steps.mean() > 0.6)
