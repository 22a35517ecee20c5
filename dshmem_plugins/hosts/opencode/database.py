"""The queries on OpenCode's SQLite database, in the layouts of its major versions 1 and 2.

In version 1 a message's parts are rows of their own. Version 2 has them inside the message, and copies the sessions
of version 1 into its own tables, so one session may be in both.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from dshmem_core.plugin import DamagedError, Log, from_epoch

_BUSY_SECONDS = 1  # to wait for OpenCode's lock; a hook has only three
_SESSION_TABLES = {"session": 1, "session_v2": 2}


class Header(NamedTuple):
    """What is known of a session as a whole."""

    version: int
    """The major version whose tables have it."""
    id: str
    """The name that the hook knows it by too."""
    folder: str
    """Where it works."""
    created_ms: int
    """When it began, or was forked."""
    updated_ms: int
    """When it last changed."""
    revert: str | None
    """A JSON object that names the first message that the person has undone, if any."""


def _rows(database: Path, query: str, *values: str) -> Iterator[Any]:
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", timeout=_BUSY_SECONDS, uri=True)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        yield from connection.execute(query, values)


def _headers(database: Path, condition: str, *values: str) -> dict[str, Header]:
    """Return the sessions that meet a condition, by id. Of one in both layouts, the one that changed last counts."""
    tables = {name for (name,) in _rows(database, "SELECT name FROM sqlite_master WHERE type = 'table'")}
    if tables and tables.isdisjoint(_SESSION_TABLES):
        raise DamagedError(f"{database} has no table of sessions; its format may have changed.")
    headers: dict[str, Header] = {}
    for table, version in _SESSION_TABLES.items():
        if table not in tables:
            continue
        query = f"SELECT id, directory, time_created, time_updated, revert FROM {table} WHERE {condition}"
        for row in _rows(database, query, *values):
            header = Header(version, *row)
            if header.id not in headers or header.updated_ms > headers[header.id].updated_ms:
                headers[header.id] = header
    return headers


def list_sessions(database: Path) -> Iterator[Log]:
    """Yield a log for each session but those of sub-agents."""
    for header in _headers(database, "parent_id IS NULL").values():
        version = f"{header.updated_ms} {header.revert is None}"
        yield Log(header.id, database, from_epoch(header.updated_ms / 1000), version)


def read_header(log: Log) -> Header | None:
    """Return a session's header; None if the session has been deleted since it was listed."""
    return _headers(log.path, "id = ?", log.id).get(log.id)


def version_1_rows(log: Log) -> Iterator[tuple[str, int, str, int, str]]:
    """Yield for each part its message's id, time and JSON, and its own time and JSON.

    They come in the order of their making, in which a queued prompt stands where it was typed.
    """
    query = """
        SELECT message.id, message.time_created, message.data, part.time_created, part.data
        FROM part JOIN message ON message.id = part.message_id
        WHERE part.session_id = ? ORDER BY part.time_created, part.id"""
    return _rows(log.path, query, log.id)


def version_2_rows(log: Log) -> Iterator[tuple[str, str, int, str]]:
    """Yield each message's id, kind, time and JSON."""
    query = "SELECT id, type, time_created, data FROM session_message WHERE session_id = ? ORDER BY seq"
    return _rows(log.path, query, log.id)
