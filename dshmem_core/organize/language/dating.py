"""Whether a quote supports the date that the model gives a fact, in English or in Chinese."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from dshmem_core.base.text import fold
from dshmem_core.organize.language.patterns import Pattern, any_of


class RelativeDay(NamedTuple):
    """Words that point back from the day on which they are said."""

    pattern: Pattern
    min_days: int
    """How many days back they point at least."""
    max_days: int
    """And at most."""


RELATIVE_DAYS = (
    RelativeDay(Pattern("yesterday", r"昨[天日晚]|(?<!before )yesterday|last night", "昨天"), 1, 1),
    RelativeDay(Pattern("two days back", r"(?<!大)前天|day before yesterday", "the day before yesterday"), 2, 2),
    RelativeDay(Pattern("three days back", r"大前天", "大前天"), 3, 3),
    RelativeDay(Pattern("last week", r"上个?(?:周|星期|礼拜)|last week", "上个星期"), 1, 13),
    RelativeDay(Pattern("last month", r"上个?月|last month", "last month"), 1, 61),
    RelativeDay(Pattern("last year", r"去年|last year", "去年"), 1, 730),
)

# Beside these, a weekday is not the one that has just passed.
NOT_LAST_WEEKDAY = (
    Pattern("a habit", r"every|each|每", "every friday"),
    Pattern("a plan", r"will|next|下[周个]", "下周五"),
)

# The ways to name a day, filled in by `_fill_in`. The examples are for 1 March 2026.
NAMED_DAYS = (
    Pattern("month and day in digits", r"(?<!\d){month} ?[-/月] ?{day}(?!\d)", "3月1日"),
    Pattern("with dots, which without the year is a version", r"(?<!\d){year}\.{month}\. ?{day}(?!\d)", "2026.3.1"),
    Pattern("the month's name first", r"{month_name} {day}(?!\d)", "march 1st"),
    Pattern("the day first", r"(?<!\d){day}(?:st|nd|rd|th)? (?:of )?{month_name}", "the 1st of march"),
)

# A month by itself stands for its first day.
NAMED_MONTHS = (
    Pattern("a month in Chinese", r"(?<!\d){month} ?月", "3 月"),
    Pattern("a month in English", r"(?:in|since) {month_name}", "since march"),
)

# Without one of these, nothing was said about an end.
ENDINGS = (
    Pattern("until", r"\b(?:until|till|through|thru|ends?|ending|expires?|deadline|due|by|before|valid)\b", "until"),
    Pattern("a span", r"\b(?:today|tonight|tomorrow|(?:day|week|weekend|month|quarter|year|sprint)s?)\b", "this week"),
    Pattern("a day", r"\b\w{3,6}day\b|\d(?:st|nd|rd|th)\b|\d[-/]\d|\b(?:on|to) \w+ \d", "on friday"),
    Pattern("the same, in Chinese", r"[到至止前内天周月年号日]|星期", "到月底"),
)

MAX_DAYS_WITHOUT_YEAR = 366  # a date that is named without its year is the latest such

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_CHINESE_WEEKDAYS = "一二三四五六日"
_ENGLISH_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBERS = {
    **{word: number for number, word in enumerate(_ENGLISH_NUMBERS, start=1)},
    **{word: number for number, word in enumerate("一二三四五六七八九十", start=1)},
    "a": 1,
    "两": 2,
}
_DAYS_IN_UNIT = {"day": 1, "天": 1, "week": 7, "周": 7, "星期": 7, "month": 30, "个月": 30, "year": 365, "年": 365}
_COUNT = r"\d{1,4}|" + "|".join(_NUMBERS)
_UNIT = "|".join(_DAYS_IN_UNIT)
TIME_AGO = Pattern("so many days, weeks, ... ago", rf"({_COUNT}) ?个?({_UNIT})s? ?(?:ago|[以之]?前)", "two weeks ago")


def supported_date(claimed: str, quote: str, *, said_on: str) -> str:
    """The model's date if the quote names it or points to it; else the day on which the quote was said."""
    try:
        day = date.fromisoformat(claimed)
    except ValueError:
        return said_on
    days_back = (date.fromisoformat(said_on) - day).days
    if days_back < 0:
        return said_on
    words = fold(quote)
    if any(days_back in span for span in _spans_pointed_to(words, day)):
        return day.isoformat()
    if _names_day(words, day) and (days_back <= MAX_DAYS_WITHOUT_YEAR or str(day.year) in words):
        return day.isoformat()
    return said_on


def supported_end(claimed: str, words: str, *, said_on: str) -> str:
    """The model's last day for a value, if it is not past and the words speak of a time; else empty."""
    try:
        day = date.fromisoformat(claimed).isoformat()
    except ValueError:
        return ""
    if day < said_on or not re.search(any_of(ENDINGS), fold(words), re.ASCII):
        return ""
    return day


def _spans_pointed_to(words: str, day: date) -> Iterator[range]:
    """For each phrase such as "last week", how many days back it allows `day` to be."""
    for relative in RELATIVE_DAYS:
        if re.search(relative.pattern.regex, words):
            yield range(relative.min_days, relative.max_days + 1)
    for count, unit in re.findall(TIME_AGO.regex, words):
        number = _NUMBERS.get(count) or int(count)
        if number:  # "two weeks ago" is more than one week ago, and less than three
            yield range((number - 1) * _DAYS_IN_UNIT[unit] + 1, (number + 1) * _DAYS_IN_UNIT[unit])
    if _names_weekday(words, day) and not re.search(any_of(NOT_LAST_WEEKDAY), words):
        yield range(1, 8)


def _names_weekday(words: str, day: date) -> bool:
    english = _WEEKDAYS[day.weekday()]
    chinese = _CHINESE_WEEKDAYS[day.weekday()]
    return re.search(rf"{english}\b|(?:周|星期|礼拜){chinese}", words) is not None


def _names_day(words: str, day: date) -> bool:
    patterns = list(NAMED_DAYS)
    if day.day == 1:
        patterns += NAMED_MONTHS
    return re.search(_fill_in(any_of(patterns), day), words) is not None


def _fill_in(regex: str, day: date) -> str:
    return regex.format(
        year=day.year,
        month=f"0?{day.month}",
        month_name=rf"\b{_MONTHS[day.month - 1]}[a-z]*\.?",
        day=f"0?{day.day}",
    )
