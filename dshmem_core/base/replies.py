"""The parts that every reply is made of."""

from collections.abc import Iterable, Sequence
from typing import Any

from dshmem_core.base.text import one_line, size
from hookspecs.tools import Result

REPLY_BYTES = 12_000


def statement(subject: str, value: str, limit: int = 600) -> str:
    """A subject and its value on one line; once, if they are the same."""
    return one_line(subject, limit) if value in ("", subject) else f"{one_line(subject, 300)}: {one_line(value, limit)}"


def within_budget(entries: Sequence[str], budget: int = REPLY_BYTES) -> list[str]:
    """The first of `entries` that fit a reply; at least one."""
    for count, entry in enumerate(entries):
        if (budget := budget - size(entry) - 1) < 0:
            return list(entries[: count or 1])
    return list(entries)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def reply(lines: Iterable[str], data: dict[str, Any], warnings: Iterable[str] = (), *, ok: bool = True) -> Result:
    """A result, with each warning in both its text and its data."""
    data["warnings"] = warnings = list(dict.fromkeys(warnings))
    shown = [f"Warning: {one_line(warning)}" for warning in warnings[:5]]
    shown += [f"{len(warnings) - 5} more warnings; `dshmem doctor` lists them."] * (len(warnings) > 5)
    return Result("\n".join(filter(None, (*lines, *shown))), data, ok)
