"""Picking what is needed of a host's session before it is cleaned, so that a long one takes little time and memory."""

from collections import Counter, deque
from collections.abc import Iterable
from typing import TypeVar

from dshmem_core.store.messages import OPENING_REQUESTS
from hookspecs.hosts import Message, Session, ShellCommand

T = TypeVar("T", Message, ShellCommand)

PART_CHARACTERS = 2_000_000  # of a long session, about so much is held in memory at a time
_RECORD_CHARACTERS = 200  # what a message or a command counts for beside its text


def size_of(record: Message | ShellCommand) -> int:
    """What a message or a command counts for, in characters."""
    error = record.error if isinstance(record, ShellCommand) else ""
    return _RECORD_CHARACTERS + len(record.text) + len(error)


def outline(session: Session) -> Session:
    """Return only what tells how a session began and ended."""
    return session._replace(messages=_in_order(_landmarks(session.messages)), commands=())


def around(session: Session, *, seq: float) -> Session:
    """Return the outline, and a part's worth on each side of the number `seq`. That is all of most sessions."""
    messages = _landmarks(session.messages) | _near(session.messages, seq)
    return session._replace(messages=_in_order(messages), commands=_in_order(_near(session.commands, seq)))


def _in_order(by_position: dict[int, T]) -> list[T]:
    return [by_position[position] for position in sorted(by_position)]


def _landmarks(messages: Iterable[Message]) -> dict[int, Message]:
    """For each folder: the first message and the first requests, the last message, and the last that has a time."""
    kept = {}
    requests: Counter[str] = Counter()
    last: dict[str, tuple[int, Message]] = {}
    last_with_time = {}
    for position, message in enumerate(messages):
        if message.role not in ("user", "assistant") or not message.text.strip():
            continue
        folder = message.cwd
        if folder not in last or (message.role == "user" and requests[folder] < OPENING_REQUESTS):
            kept[position] = message
        if message.role == "user":
            requests[folder] += 1
        last[folder] = (position, message)
        if message.time:
            last_with_time[folder] = (position, message)
    return kept | dict(last.values()) | dict(last_with_time.values())


def _near(records: Iterable[T], seq: float) -> dict[int, T]:
    kept: deque[tuple[int, T]] = deque()
    size_before = 0
    size_after = 0
    for position, record in enumerate(records):
        kept.append((position, record))
        if record.seq > seq:
            size_after += size_of(record)
            if size_after > PART_CHARACTERS:
                break
        else:
            while size_before > PART_CHARACTERS:
                size_before -= size_of(kept.popleft()[1])
            size_before += size_of(record)
    return dict(kept)
