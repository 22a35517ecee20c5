"""Dates as people type them, times as we store them, and the clock.

A date is text such as "2026-03-02". A stored time is UTC text such as "2026-03-02T07:12:03.000Z". Both sort as text.
"""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, tzinfo
from functools import lru_cache
from unicodedata import normalize

_YEAR_FIRST = (
    r"(\d{4}) ?[-/.年 ] ?(\d\d?) ?[-/.月 ] ?(\d\d?) ?[日号]?"  # "2026-3-2" or "2026年3月2日"
    r"(?:[T ]\d\d?:\d\d.*)?"  # a time of day, which is dropped
)
_DIGITS_ONLY = r"(\d{4})(\d\d)(\d\d)"  # "20260302"
_YEAR_LAST = r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?: \d\d?:\d\d.*)?"  # "25/3/2026" or "3/25/2026 09:30"

_NAMED_MONTH_FORMATS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
# What must go from "Monday, March 2nd, 2026" before one of those formats fits it.
_DECORATION = (
    r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*"  # the day of the week
    r"|(?<=\d)(st|nd|rd|th)"  # the ending of an ordinal
    r"|[-,.]"
)

_LAST_MONTH = 12
# Windows has no local time outside these days.
_FIRST_LOCAL_DAY = "1971-01-01"
_LAST_LOCAL_DAY = "2999-12-31"


@lru_cache(maxsize=4096)
def parse_date(typed: str) -> str:
    """The ISO form of a date in any common spelling. Raises ValueError for one that is ambiguous or no date."""
    text = normalize("NFKC", typed).strip()

    found = re.fullmatch(_YEAR_FIRST, text) or re.fullmatch(_DIGITS_ONLY, text)
    if found:
        year, month, day = map(int, found.groups())
        return _iso_date(typed, year, month, day)

    found = re.fullmatch(_YEAR_LAST, text)
    if found:
        first, second, year = map(int, found.groups())
        if first != second and max(first, second) <= _LAST_MONTH:
            raise ValueError(f'the date "{typed}" could be day or month first; write it as YYYY-MM-DD')
        return _iso_date(typed, year, month=min(first, second), day=max(first, second))

    words = re.sub(_DECORATION, " ", text).strip()
    for date_format in _NAMED_MONTH_FORMATS:
        try:
            return datetime.strptime(words, date_format).date().isoformat()
        except ValueError:
            continue
    raise ValueError(f'"{typed[:40]}" is not a date; write it as YYYY-MM-DD')


def _iso_date(typed: str, year: int, month: int, day: int) -> str:
    """The ISO form of a day. Raises ValueError, quoting `typed`, if the calendar has no such day."""
    try:
        return date(year, month, day).isoformat()
    except ValueError as error:
        raise ValueError(f'"{typed}" is not a date: {error}') from error


def stamp(moment: datetime) -> str:
    """A time as we store it: in UTC, to the millisecond."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").removesuffix("+00:00") + "Z"


def from_epoch(seconds: float) -> str:
    """A Unix time as we store it."""
    return stamp(datetime.fromtimestamp(seconds, UTC))


def days_between(earlier: str, later: str) -> int:
    """The number of days from one ISO date to another. It is negative if `later` comes first."""
    return (date.fromisoformat(later) - date.fromisoformat(earlier)).days


class Clock:
    """The time, and the calendar of one time zone. All that depends on the time of day asks a clock.

    `zone` is an IANA name, or empty for the machine's zone. `source` stands in for the system's clock.
    """

    def __init__(self, zone: str = "", source: Callable[[], datetime] | None = None) -> None:
        self._source = source
        self.zone: tzinfo | None = None
        if zone:
            from zoneinfo import ZoneInfo  # here, since it is slow to import and most users set no zone

            self.zone = ZoneInfo(zone)

    def moment(self) -> datetime:
        """Now, in UTC."""
        if self._source:
            return self._source().astimezone(UTC)
        return datetime.now(UTC)

    def now(self) -> str:
        """Now, as we store a time."""
        return stamp(self.moment())

    def today(self) -> str:
        """Today's date in this zone."""
        return self.moment().astimezone(self.zone).date().isoformat()

    def day(self, at: str) -> str:
        """The date in this zone at the stored time `at`."""
        return datetime.fromisoformat(at).astimezone(self.zone).date().isoformat()

    def parse(self, typed: str) -> str:
        """An ISO 8601 time as we store it. One with no offset is in this zone. Raises ValueError."""
        moment = datetime.fromisoformat(typed.strip())
        if not moment.tzinfo:
            moment = moment.replace(tzinfo=self.zone)
        return stamp(moment)

    def at(self, day: str, of_day: time = time.max) -> str:
        """The stored time at which this zone's clocks show `of_day` on `day`. By default that is the day's end."""
        day = min(max(day, _FIRST_LOCAL_DAY), _LAST_LOCAL_DAY)
        return stamp(datetime.combine(date.fromisoformat(day), of_day, self.zone))
