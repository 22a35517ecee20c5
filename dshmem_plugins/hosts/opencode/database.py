"""The queries on OpenCode's SQLite database. A session has messages, and a message has parts."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from dshmem_core.plugin import Log, from_epoch

_BUSY_SECONDS = 1  # to wait for OpenCode's lock; a hook has only three


class Header(NamedTuple):
    """What is known of a session as a whole."""

    folder: str
    """Where it works."""
    created_ms: int
    """When it began, or was forked."""
    revert: str | None
    """A JSON object that names the first message that the person has undone, if any."""


class Part(NamedTuple):
    """One piece of a message, such as a text or a tool call."""

    message_id: str
    """It rises with time."""
    message_created_ms: int
    """When the message began. A fork's copy keeps the time of the original."""
    message: str
    """The message's fields, as JSON."""
    created_ms: int
    """When the part began."""
    data: str
    """Its fields, as JSON."""


def _rows(database: Path, query: str, *values: str) -> Iterator[Any]:
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", timeout=_BUSY_SECONDS, uri=True)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        yield from connection.execute(query, values)


def list_sessions(database: Path) -> list[Log]:
    """Return a log for each session but those of sub-agents."""
    rows = _rows(database, "SELECT id, time_updated, revert IS NULL FROM session WHERE parent_id IS NULL")
    return [Log(id, database, from_epoch(updated / 1000), f"{updated} {is_whole}") for id, updated, is_whole in rows]


def read_header(log: Log) -> Header:
    """Return a session's header, which is blank if the session has been deleted since it was listed."""
    rows = list(_rows(log.path, "SELECT directory, time_created, revert FROM session WHERE id = ?", log.id))
    return Header(*rows[0]) if rows else Header("", 0, None)


def read_parts(log: Log) -> Iterator[Part]:
    """Yield a session's parts in the order of their making, in which a queued prompt stands where it was typed."""
    query = """
        SELECT message.id, message.time_created, message.data, part.time_created, part.data
        FROM part JOIN message ON message.id = part.message_id
        WHERE part.session_id = ? ORDER BY part.time_created, part.id"""
    return (Part(*row) for row in _rows(log.path, query, log.id))
