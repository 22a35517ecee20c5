"""The row of which the organizer's tables of regular expressions are made."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Pattern(NamedTuple):
    """One kind of wording."""

    name: str
    regex: str
    example: str
    """A text that it matches. A test runs every example."""


def any_of(patterns: Iterable[Pattern]) -> str:
    """One regular expression that matches what any of the patterns does, trying them in order."""
    return "(?:" + "|".join(pattern.regex for pattern in patterns) + ")"


def compiled(patterns: Iterable[Pattern]) -> re.Pattern[str]:
    """The same, ready to search folded text. An English word has a boundary where it touches a Chinese one."""
    return re.compile(any_of(patterns), re.ASCII)


class CompiledOnUse:
    """The same for tables that a session's start loads, of which most texts need few."""

    def __init__(self, patterns: Iterable[Pattern]) -> None:
        self._regex = any_of(patterns)

    def search(self, text: str) -> re.Match[str] | None:
        return re.search(self._regex, text, re.ASCII)
