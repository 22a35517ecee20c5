"""Picking what is needed of a host's session before it is cleaned, so that a long one takes little time and memory."""

from collections import Counter, deque
from collections.abc import Iterable
from typing import TypeVar

from dshmem_core.store.messages import OPENING_REQUESTS
from hookspecs.hosts import Message, Session, ShellCommand

T = TypeVar("T", bound=Message | ShellCommand)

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
    messages = _landmarks(session.messages) | near(session.messages, seq)
    return session._replace(messages=_in_order(messages), commands=_in_order(near(session.commands, seq)))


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


def near(records: Iterable[T], seq: float, *, end_on_message: bool = False) -> dict[int, T]:
    """A part's worth of records on each side of the number `seq`, by position. No record after those is taken.

    With `end_on_message`, it goes on past that size until it has a message.
    """
    before: deque[tuple[int, T]] = deque()
    after: dict[int, T] = {}
    size_before = 0
    size_after = 0
    for position, record in enumerate(records):
        if int(record.seq) <= seq and not after:
            while size_before > PART_CHARACTERS:
                size_before -= size_of(before.popleft()[1])
            before.append((position, record))
            size_before += size_of(record)
            continue
        after[position] = record
        size_after += size_of(record)
        must_go_on = end_on_message and isinstance(record, ShellCommand)
        if size_after > PART_CHARACTERS and not must_go_on:
            break
    return dict(before) | after
