"""The row of which the organizer's tables of regular expressions are made."""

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
