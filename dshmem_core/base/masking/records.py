"""What the masking tables and the code that applies them have in common."""

import re
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import msgspec

MASK = "[secret]"


class Secret(NamedTuple):
    """Where a secret lies in a text: it is `text[start:end]`."""

    start: int
    end: int
    by_label: bool  # only what stands beside it shows that it is a secret; it has no known shape


class Proof(IntEnum):
    """What a value must look like to count as a secret. The vaguer its label, the more is asked of it."""

    NONE = 0  # anything at all, as after "password="
    NOT_PROSE = 1  # anything but bare words, as after "API key:"
    MIXED = 2  # no word or name: Summer2024, hunter2
    RANDOM = 3  # made by a machine: x7Kq92LmPz
    LONG_RANDOM = 4  # the same, and too long to be an id
    DIGITS = 5  # a PIN


class Rule(msgspec.Struct, frozen=True):
    """A row of a table of patterns."""

    name: str
    pattern: str  # in verbose syntax
    example: str  # a test runs it; where it holds a secret, that stands between « and »
    hints: tuple[str, ...] = ()  # in lower case; the pattern is tried only on a text that holds one of them
    needs: tuple[str, ...] = ()  # in lower case; where the hints are common, the text must hold one of these too


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """A verbose pattern, compiled on first need. Its classes are ASCII, so Chinese text is no part of a word."""
    return re.compile(pattern, re.VERBOSE | re.ASCII)


def lower_in_place(text: str) -> str:
    """`text` in lower case, with every character at the position that it had."""
    return text.replace("İ", "i").lower()  # the one letter whose lower case is two characters
