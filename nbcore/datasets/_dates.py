"""Dates and times in their usual spellings, as seconds since 1970."""

import datetime
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ORDERS = ("day first", "month first")
EPOCH = datetime.datetime(1970, 1, 1)

# How each month's name starts in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = "j[aä]n|ene|gen f[eé][bv] m[aä]r|mrz|mrt a[pvb]r ma[yig]|mei jui?n|giu jui?l|lug"
_MONTHS += " aug|ao[uû]|ago se[pt] o[cktu]t nov d[eéi][cz]"
_MONTH = rf"(?P<m>(?:{_MONTHS.replace(' ', '|')})[^\W\d]{{0,7}})\.?"
_DAY, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)?", r"(?P<y>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |[^\W\d]+\.?, )?"
_SPELLINGS = [
    re.compile(_WEEKDAY + spelling, re.IGNORECASE)
    for spelling in (
        r"(?P<y>\d{4})[-/.年년] ?(?P<m>\d\d?)[-/.月월] ?(?P<d>\d\d?)[.日일]?",
        rf"(?P<a>\d\d?)[-/](?P<b>\d\d?)[-/]{_YEAR}",  # the only one that has two readings
        r"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<y>\d{4})",
        r"(?P<d>\d\d)\.(?P<m>\d\d)\.(?P<y>\d\d)",
        rf"{_DAY}(?:[-/ ]| de | of )?{_MONTH}(?:[-/ ]|, | de )?{_YEAR}",
        rf"{_MONTH}[-/ ] ?{_DAY}(?:[-/, ]|, ){_YEAR}",
        rf"(?P<y>\d{{4}})[-/ ]{_MONTH}(?:[-/ ]{_DAY})?",
        rf"(?=\w{{3}}-|.*\d{{4}})(?!set-|gen-){_MONTH}[- ]{_YEAR}",  # Set-10 is no month
        r"(?P<y>(?:19|20)\d\d)[-/](?P<m>\d\d)",
        r"(?P<m>\d\d?)/(?P<y>(?:19|20)\d\d)",
        r"(?P<y>\d{4})[年년] ?(?P<m>\d\d?)[月월]",
        r"(?P<y>(?:19|20)\d\d)[-/ ]?(?:Q(?P<q>[1-4])|W(?P<w>\d\d))",  # a quarter or an ISO week
        r"Q(?P<q>[1-4])[-/ ](?P<y>(?:19|20)\d\d)",
    )
]
_PARTS = r"(?s)^(?P<day>.*?)(?:(?:^|T|,? +(?:at )?)(?P<time>\d\d?:\d\d.*))?$"
_TIME = re.compile(
    r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)?"
    r" ?(?:Z|UTC|GMT|[A-Z]{1,3}[SDE]T)?(?:([-+])(\d\d):?(\d\d)?)?",
    re.IGNORECASE,
)


def may_be_date(text: str) -> bool:
    """Tell quickly whether a text is a date, or has a time of day."""
    return bool(re.search(r"\d:\d\d", text)) or any(s.fullmatch(text) for s in _SPELLINGS)


def seconds(texts: pa.Array) -> dict[str, np.ndarray]:
    """Read texts in either order of day and month; NaN for those that are no dates in it."""
    with suppress(pa.ArrowInvalid):  # the ISO spelling, which Arrow reads far faster
        return dict.fromkeys(ORDERS, texts.cast(pa.timestamp("us")).cast("int64").to_numpy() / 1e6)
    texts = pc.replace_substring_regex(texts, r"( \d\d:\d\d.*)( \d{4})$", r"\2\1")  # as C writes
    days, times = (part.dictionary_encode() for part in pc.extract_regex(texts, _PARTS).flatten())
    clock = np.array([_time(text) for text in times.dictionary.to_pylist()])[times.indices]
    both = np.array([_day(text) for text in days.dictionary.to_pylist()])[days.indices]
    return {order: both[:, j] + clock for j, order in enumerate(ORDERS)}


def as_years(seconds: np.ndarray) -> np.ndarray:
    """Count in years, so that the middle of 2024 is 2024.5 and a cut point can be read."""
    return 1970 + seconds / (365.2425 * 86400)


def _day(text: str) -> list[float]:
    found = [np.nan if text else 0.0] * 2  # a time of day may stand alone
    if match := next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None):
        parts = match.groupdict()
        year = int(parts["y"])
        year += 0 if len(parts["y"]) == 4 else 2000 if year < 40 else 1900
        for j, (d, m) in enumerate([("a", "b"), ("b", "a")] if "a" in parts else [("d", "m")] * 2):
            with suppress(ValueError):
                if week := parts.get("w"):
                    date = datetime.datetime.fromisocalendar(year, int(week), 1)
                else:
                    month = 3 * int(parts["q"]) - 2 if "q" in parts else _month(parts[m])
                    date = datetime.datetime(year, month, int(parts.get(d) or 1))
                found[j] = (date - EPOCH).total_seconds()
    return found


def _month(text: str) -> int:
    names = enumerate(_MONTHS.split(), start=1)
    return int(text) if text.isdecimal() else next(n for n, s in names if re.match(s, text, re.I))


def _time(text: str) -> float:
    if not (match := _TIME.fullmatch(text)):
        return np.nan if text else 0.0
    hour, minute, second, half, sign, zone_hours, zone_minutes = match.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half in "pP")
    zone = (60 * int(zone_hours) + int(zone_minutes)) * (-1 if sign == "-" else 1)
    return 60 * (60 * hours + int(minute) - zone) + float(second)
