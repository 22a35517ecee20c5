"""Versions that a person typed above the last one, though their date is later."""

from typing import Any

from dshmem_core.store.formats import DATE, FLAG, Unreadable
from dshmem_core.store.order import value_check
from hookspecs.facts import Version

Entry = dict[str, Any]
"""A version as it stands in a file."""


def in_date_order(entries: list[Entry]) -> list[Entry]:
    """A history in which versions that were typed above our last one, with a later date, have moved to the end."""
    moving = _to_move(entries)
    if not moving:
        return entries
    others = [entry for position, entry in enumerate(entries) if position not in moving]
    return others + sorted([entries[position] for position in moving], key=_date)


def with_order_kept(entries: list[Entry]) -> list[Entry]:
    """A history that we have put in order, with a `check` on each version that `in_date_order` would move."""
    moving = _to_move(entries)
    return [
        entry | {"check": _entry_check(entry)} if position in moving else entry
        for position, entry in enumerate(entries)
    ]


def doubtful_dates(entries: list[Entry]) -> list[int]:
    """Where versions stand above the last one with a later date, if either of the two may be meant as current."""
    return [] if _to_move(entries) else _typed_with_later_date(entries)


def _to_move(entries: list[Entry]) -> list[int]:
    later = _typed_with_later_date(entries)
    if later and entries[-1].get("check") == _entry_check(entries[-1]):
        return later
    return []


def _typed_with_later_date(entries: list[Entry]) -> list[int]:
    last_date = _date(entries[-1]) if len(entries) > 1 else ""
    if not last_date:
        return []
    later = [position for position, entry in enumerate(entries) if _date(entry) > last_date]
    return [position for position in later if _is_typed_entry(entries[position], entries[-1])]


def _is_typed_entry(entry: Entry, last: Entry) -> bool:
    if "check" in entry:
        return bool(entry["check"] != _entry_check(entry))
    return "at" not in entry or entry["at"] == last.get("at")  # as in a copy of the last one


def _entry_check(entry: Entry) -> str:
    try:
        retired = FLAG.read("retired", entry.get("retired", "false"))
    except Unreadable:
        retired = False
    return value_check(Version(str(entry.get("value", "")), retired=retired))


def _date(entry: Entry) -> str:
    try:
        return str(DATE.read("date", entry.get("date", "")))
    except Unreadable:
        return ""
