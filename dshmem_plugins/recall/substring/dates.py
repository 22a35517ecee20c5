"""The days, months and years that a query names, as patterns for `Corpus.dated`."""

import re

from msgspec import Struct

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = _MONTH_NAMES.split()
_AMBIGUOUS_MONTHS = ("may", "march")  # these are verbs too
_ORDINAL_SUFFIX = "(?:st|nd|rd|th)?"


class DateFormat(Struct, frozen=True):
    """One way to write a date."""

    name: str
    regex: str
    """It is matched against folded text, and is compiled only when a query may hold such a date."""
    examples: dict[str, list[str]]
    """Queries, each with what `date_patterns` makes of it. A test runs them."""


_ENGLISH = DateFormat(
    name="English month name",
    regex=(
        rf"(?:(?P<day_before>\d\d?){_ORDINAL_SUFFIX} (?:of )?)?"
        rf"\b(?P<month>{'|'.join(_MONTHS)})\b"
        rf"(?: (?P<day_after>\d\d?){_ORDINAL_SUFFIX}\b)?"
        r"(?:,? ?(?P<year>\d{4}))?"
    ),
    examples={
        "the 2nd of june": ["*-06-*", "*-06-02"],
        "june 21st, 2026": ["2026-06-*", "2026-06-21"],
        "last october": ["*-10-*"],
        "what happened in may": ["*-05-*"],
        "you may march on": [],
    },
)
_CHINESE = DateFormat(
    name="Chinese month",
    regex=r"(?:(?P<year>\d{4}) ?年 ?)?(?P<month>\d\d?) ?月(?: ?(?P<day>\d\d?) ?[日号])?",
    examples={
        "2026年3月2日的会议": ["2026-03-*", "2026-03-02"],
        "3 月 15 号": ["*-03-*", "*-03-15"],
        "12月的计划": ["*-12-*"],
    },
)
_ISO = DateFormat(
    name="ISO day or month",
    regex=r"(?P<year>\d{4})-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
    examples={
        "since 2026-03-02": ["2026-03-*", "2026-03-02"],
        "2026-03 月报": ["2026-03-*"],
    },
)
_YEAR = DateFormat(
    name="year by itself",
    regex=r"(?<!\d)20\d\d(?!\d)",
    examples={
        "plans for 2027": ["2027-*"],
        "port 20270": [],
    },
)
DATE_FORMATS = (_ENGLISH, _CHINESE, _ISO, _YEAR)


class _Date(Struct, frozen=True):
    """A date's parts, in digits. A year or a day that the query leaves out is None."""

    year: str | None
    month: str
    day: str | None


def date_patterns(text: str) -> list[str]:
    """A pattern such as `2026-03-*` for each date that folded text names.

    A day yields its month too, since a thing is often spoken of a few days after it happened. A year by itself
    counts only in a text that names no month.
    """
    has_digits = any(map(str.isdigit, text))
    dates = _english_dates(text)
    if has_digits:
        dates += _numeric_dates(text)
    if has_digits and not dates:
        return [f"{year}-*" for year in re.findall(_YEAR.regex, text)]

    patterns = []
    for date in dates:
        month = f"{date.year or '*'}-{date.month:0>2}"
        patterns.append(f"{month}-*")
        if date.day:
            patterns.append(f"{month}-{date.day:0>2}")
    return patterns


def _english_dates(text: str) -> list[_Date]:
    """The dates whose month is written as a word."""
    if not any(month in text for month in _MONTHS):
        return []
    dates = []
    for match in re.finditer(_ENGLISH.regex, text):
        name = match["month"]
        day = match["day_before"] or match["day_after"]
        reads_as_date = day or match["year"] or f"in {name}" in text
        if name in _AMBIGUOUS_MONTHS and not reads_as_date:
            continue
        month = _MONTHS.index(name) + 1
        dates.append(_Date(match["year"], str(month), day))
    return dates


def _numeric_dates(text: str) -> list[_Date]:
    """The dates whose month is written as a number. Of two that overlap, the first counts."""
    matches = [*re.finditer(_CHINESE.regex, text), *re.finditer(_ISO.regex, text)]
    dates = []
    read_up_to = 0
    for match in sorted(matches, key=lambda match: match.start()):
        if match.start() >= read_up_to:
            dates.append(_Date(match["year"], match["month"], match["day"]))
            read_up_to = match.end()
    return dates
