"""What an entry is about, as its headings tell. A subject starts with that."""

import re
from collections.abc import Sequence

from dshmem_plugins.importers.entries import Entry
from dshmem_plugins.importers.wording import plain

# Headings that say nothing of what stands under them, such as "Observations" or "USER.md - About Your Human".
_EMPTY_HEADING = re.compile(
    r"observations|relations|notes|context|overview|others?|misc(?:ellaneous)?|其他|其它|\S+\.md\b.*", re.IGNORECASE
)
_BAN = re.compile(r"(?:do not|don'?ts?|never|no|avoid|forbidden|anti-?patterns)\b|禁止(?:事项)?|不要", re.IGNORECASE)
_ASIDE = re.compile(r" [-–—] .*| \(.*\)$|（.*）$")  # as in "Testing - READ THIS" or "Channels (Discord)"
_TITLE_START = re.compile(r".{1,36}(?![^\W_])|.{1,36}")  # whole words if it has any, leaving room for a heading


def topic_of(entry: Entry) -> str:
    """Return the nearest heading that says something; empty if none does.

    A ban further out stays before it, or "Do not / Tests / Mock the database" would say the opposite.
    """
    telling = [_short(heading) for heading in entry.headings if not _EMPTY_HEADING.fullmatch(plain(heading))]
    telling = list(filter(None, telling))
    if not telling:
        return ""
    *outer, nearest = telling
    if _BAN.match(plain(entry.text)):
        return nearest
    return " ".join([*bans_among(outer), nearest])


def bans_among(headings: Sequence[str]) -> list[str]:
    """Return the headings that forbid what stands under them, such as "Never"."""
    return list(filter(_BAN.fullmatch, map(_short, headings)))


def topic_in_note(entry: Entry, title: str, body: str) -> str:
    """Return a note's title and the entry's heading. Alone, one such as "Summary" would not say which note it is."""
    if body.lstrip().startswith("# "):  # that heading is the title again
        entry = entry._replace(headings=entry.headings[1:])
    heading = topic_of(entry)
    title_start = _TITLE_START.match(_short(title))
    if not heading or not title_start:
        return heading or title
    return f"{title_start[0].rstrip(' -_,:')} {heading}"


def _short(heading: str) -> str:
    return _ASIDE.sub("", plain(heading))
