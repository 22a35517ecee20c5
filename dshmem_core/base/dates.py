"""Dates as people type them, and times as we store them."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, tzinfo
from functools import lru_cache
from unicodedata import normalize

_YEAR_FIRST = r"(\d{4}) ?[-/.年 ] ?(\d\d?) ?[-/.月 ] ?(\d\d?) ?[日号]?(?:[T ]\d\d?:\d\d.*)?|(\d{4})(\d\d)(\d\d)"
_YEAR_LAST = r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?: \d\d?:\d\d.*)?"
_NAMED_MONTH = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


@lru_cache(maxsize=4096)
def parse_date(typed: str) -> str:
    """The ISO form of a date in any common spelling. Raises ValueError for one that is ambiguous or no date."""
    text = normalize("NFKC", typed).strip()
    try:
        if found := re.fullmatch(_YEAR_FIRST, text):
            return date(*map(int, filter(None, found.groups()))).isoformat()
        if found := re.fullmatch(_YEAR_LAST, text):
            month, day = sorted(map(int, found.groups()[:2]))
            if day > 12 or day == month:
                return date(int(found[3]), month, day).isoformat()
    except ValueError as error:
        raise ValueError(f'"{typed}" is not a date: {error}') from error
    if found:
        raise ValueError(f'the date "{typed}" could be day or month first; write it as YYYY-MM-DD')
    words = re.sub(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)|[-,.]", " ", text).strip()
    for spelling in _NAMED_MONTH:
        try:
            return datetime.strptime(words, spelling).date().isoformat()
        except ValueError:
            continue
    raise ValueError(f'"{typed[:40]}" is not a date; write it as YYYY-MM-DD')


def stamp(moment: datetime) -> str:
    """A time as we store it: UTC, to the millisecond. Such strings sort in time order."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


class Clock:
    """The time, and the calendar of one time zone (the machine's, if `zone` is empty).

    All that depends on the time of day asks this. `source` stands in for the system's clock.
    """

    def __init__(self, zone: str = "", source: Callable[[], datetime] | None = None) -> None:
        self._source = source
        self.zone: tzinfo | None = None
        if zone:
            from zoneinfo import ZoneInfo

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
        return self.day(self.now())

    def day(self, at: str) -> str:
        """The date here of a stored time."""
        return datetime.fromisoformat(at).astimezone(self.zone).date().isoformat()

    def parse(self, typed: str) -> str:
        """An ISO 8601 time as we store it; one with no offset is local. Raises ValueError."""
        moment = datetime.fromisoformat(typed.strip())
        return stamp(moment if moment.tzinfo else moment.replace(tzinfo=self.zone))

    def at(self, day: str, of_day: time = time.max) -> str:
        """The stored time of a local time of day; by default the day's end."""
        day = min(max(day, "1971-01-01"), "2999-12-31")  # Windows has no local time outside these
        return stamp(datetime.combine(date.fromisoformat(day), of_day, self.zone))


def from_epoch(seconds: float) -> str:
    """A Unix time as we store it."""
    return stamp(datetime.fromtimestamp(seconds, UTC))


def days_between(earlier: str, later: str) -> int:
    return (date.fromisoformat(later) - date.fromisoformat(earlier)).days
