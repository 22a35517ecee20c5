"""The forms that a field's value can have in a file, and how each is read and written.

The parser gives every scalar as the text that was typed, so a reader gets text, a list or a mapping.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import msgspec

from dshmem_core.base.dates import parse_date, stamp
from dshmem_core.base.projects import usual_name
from dshmem_core.base.text import fold, parse_bool
from dshmem_core.yamltext.parse import Bare

STATUSES = ("pending", "promoted", "rejected", "merged")  # of a candidate

# Each kind of fact, by the words that people type for it.
_KINDS = {
    "rule": ("rule", "rules", "规则"),
    "lesson": ("lesson", "lessons", "经验", "教训"),
    "fact": ("fact", "facts", "事实"),
}

_ABSENT = ("", "~", "null")  # what other YAML tools write for a date or a project that is not there
_STORED_TIME_LENGTH = len("2026-04-18T07:12:03.120Z")
_MAX_COUNT_DIGITS = 9


class Unreadable(ValueError):
    """A value cannot be understood. The message says why."""


class Format(msgspec.Struct, frozen=True):
    """One form of value."""

    read: Callable[[str, Any], Any]
    """From the key and what stands after it to the record's value. It may raise Unreadable."""

    write: Callable[[Any], Any] = str
    """From the record's value to what stands in the file."""


def _read_text(key: str, typed: Any) -> str:
    if not isinstance(typed, str):
        raise Unreadable(f'"{key}" must be text; put it in quotes')
    return typed


def _read_name(key: str, typed: Any) -> str:
    name = _read_text(key, typed).strip()
    return "" if name in _ABSENT else name


def _read_texts(key: str, typed: Any) -> tuple[str, ...]:
    if not typed:
        return ()
    if isinstance(typed, str):  # a single one may stand bare
        return (typed,)
    if not isinstance(typed, list) or not all(isinstance(item, str) for item in typed):
        raise Unreadable(f'"{key}" must be text, or a list of text')
    return tuple(filter(None, typed))


def _read_date(key: str, typed: Any) -> str:
    text = _read_text(key, typed)
    if text in _ABSENT:
        return ""
    try:
        return parse_date(text)
    except ValueError as error:
        raise Unreadable(str(error)) from error


def _read_time(key: str, typed: Any) -> str:
    text = _read_text(key, typed)
    if text in _ABSENT:
        return ""
    try:
        moment = datetime.fromisoformat(text)
        if len(text) == _STORED_TIME_LENGTH and text[10] == "T" and text.endswith("Z"):
            return text  # as we wrote it, which nearly all are
        return stamp(moment.replace(tzinfo=moment.tzinfo or UTC))
    except (ValueError, OverflowError) as error:
        raise Unreadable(f'{key} "{text[:40]}" is not a time such as 2026-04-18T07:12:03Z') from error


def _read_flag(key: str, typed: Any) -> bool:
    text = _read_text(key, typed)
    try:
        return parse_bool(text.strip()[:40])  # the error quotes it
    except ValueError as error:
        raise Unreadable(f"{key}: {error}") from error


def _read_opt_in(key: str, typed: Any) -> bool:
    """Anything but a plain yes is a no, which is the safe side."""
    try:
        return _read_flag(key, typed)
    except Unreadable:
        return False


def _write_flag(value: bool) -> Bare:
    return Bare("true" if value else "false")


def _read_count(key: str, typed: Any) -> int:
    digits = fold(_read_text(key, typed)) or "1"
    if not digits.isdecimal() or len(digits) > _MAX_COUNT_DIGITS:
        raise Unreadable(f'{key} "{digits[:40]}" is not a whole number')
    return int(digits)


def _read_kind(key: str, typed: Any) -> str:
    word = fold(_read_name(key, typed))
    for kind, words in _KINDS.items():
        if word in words:
            return kind
    if word:
        raise Unreadable(f'{key} "{word[:40]}" is not rule, lesson or fact')
    return ""


def _read_status(key: str, typed: Any) -> str:
    status = fold(_read_text(key, typed))
    if status and status not in STATUSES:
        raise Unreadable(f'{key} "{status[:40]}" is not pending, promoted, rejected or merged')
    return status or "pending"


def _read_project(key: str, typed: Any) -> str:
    return usual_name(_read_name(key, typed))


TEXT = Format(_read_text)  # exactly as typed, even "null"
TEXTS = Format(_read_texts, list)
NAME = Format(_read_name)  # text without the white space around it; "null" and "~" stand for none
PROJECT = Format(_read_project)  # a name in its usual form, however it is spelt
DATE = Format(_read_date)
TIME = Format(_read_time)
FLAG = Format(_read_flag, _write_flag)
OPT_IN = Format(_read_opt_in, _write_flag)
COUNT = Format(_read_count, Bare)
KIND = Format(_read_kind)
STATUS = Format(_read_status)
