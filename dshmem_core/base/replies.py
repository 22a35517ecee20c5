"""The parts that every tool's reply is made of: statements, counts, a budget and warnings."""

from collections.abc import Iterable, Sequence
from typing import Any

from dshmem_core.base.text import one_line, size
from hookspecs.tools import Result

REPLY_BYTES = 12_000  # what one reply may take of a model's context
MAX_SUBJECT_BYTES = 300  # of a subject that is shown before its value
MAX_WARNINGS_SHOWN = 5  # in a reply's text; its data has them all


def statement(subject: str, value: str, limit: int = 600) -> str:
    """The line "subject: value", with the value cut after `limit` bytes. A value that adds nothing is left out."""
    if value in ("", subject):
        return one_line(subject, limit)
    return f"{one_line(subject, MAX_SUBJECT_BYTES)}: {one_line(value, limit)}"


def within_budget(entries: Sequence[str], budget: int = REPLY_BYTES) -> list[str]:
    """As many of the first `entries` as fit in `budget` bytes, with a newline each. The very first is always kept."""
    kept: list[str] = []
    used = 0
    for entry in entries:
        used += size(entry) + len("\n")
        if kept and used > budget:
            break
        kept.append(entry)
    return kept


def listing(title: str, items: Sequence[str], budget: int, *, after_more: str = "") -> list[str]:
    """The lines of a list, if it has items. Past `budget` bytes it ends in "and 3 more", and then `after_more`."""
    if not items:
        return []
    shown = within_budget([f"  - {item}" for item in items], budget)
    lines = [f"{title} ({len(items):,}):", *shown]
    if len(shown) < len(items):
        lines.append(f"  and {len(items) - len(shown):,} more{after_more}")
    return lines


def plural(count: int, noun: str) -> str:
    """A count with its noun, such as "1 fact" or "1,200 facts"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def reply(lines: Iterable[str], data: dict[str, Any], warnings: Iterable[str] = (), *, ok: bool = True) -> Result:
    """A result whose text is the `lines` that are not empty, and then the warnings.

    Each distinct warning is also put in `data`, under "warnings".
    """
    distinct = list(dict.fromkeys(warnings))
    data["warnings"] = distinct
    shown = [line for line in lines if line]
    for warning in distinct[:MAX_WARNINGS_SHOWN]:
        shown.append(f"Warning: {one_line(warning)}")
    if len(distinct) > MAX_WARNINGS_SHOWN:
        shown.append(f"{len(distinct) - MAX_WARNINGS_SHOWN} more warnings; `dshmem doctor` lists them.")
    return Result("\n".join(shown), data, ok)
