"""Keeping the index of past sessions in step with the hosts' logs, and searching it.

Logs are read newest first, and each batch is committed. So a search can stop indexing and answer from what there is,
and whoever comes next goes on from there, even after a kill.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from dshmem_core.base.files import signature
from dshmem_core.cache.folder import CacheContext
from dshmem_core.runtime import session_excerpts
from dshmem_core.runtime.privacy import Privacy
from dshmem_core.runtime.session_entries import RequestOf, SessionEntries, is_unfinished
from dshmem_core.runtime.session_messages import IndexedMessages
from dshmem_core.runtime.session_projects import Audience
from dshmem_core.runtime.sessions import SessionLog, Sessions
from dshmem_core.store.message_corpus import MessageCorpus
from dshmem_core.store.message_index import IndexedSession, MessageIndex, SessionEntry
from dshmem_core.store.messages import OPENING_REQUESTS, Outline, known_requests
from hookspecs.settings import Settings

T = TypeVar("T")

SEARCH_PATIENCE = 4.0  # seconds for which a search indexes before it answers
BATCH_SECONDS = 1.0  # of reading between two commits
_BATCH_CHARACTERS = 2_000_000  # of text that waits for a commit


class Searched(NamedTuple, Generic[T]):
    """The outcome of a search."""

    answer: T

    pending: int
    """How many sessions are not indexed yet, and so were not searched."""


class SessionIndex:
    """The index of the sessions of all the hosts in the settings."""

    def __init__(
        self, settings: Settings, sessions: Sessions, privacy: Privacy, cache: CacheContext, messages: IndexedMessages
    ) -> None:
        self._settings = settings
        self._sessions = sessions
        self._entries = SessionEntries(sessions, settings.time_zone)
        self._privacy = privacy
        self._cache = cache
        self._messages = messages
        self._indexes = messages.indexes

    # Searching

    def search(
        self,
        job: Callable[[MessageCorpus, Sequence[SessionLog]], T],
        audience: Audience,
        current: str,
        warnings: list[str],
        request_of: RequestOf,
    ) -> Searched[T]:
        """Index for a while, and give `job` the audience's messages outside session `current`, and the logs."""
        logs = self._logs(warnings)
        own = self._messages.keys_of(current)
        wanted = [log for log in logs if log.key not in own]
        with self._indexes.borrow() as index:

            def attempt() -> Searched[T]:
                behind = self._catch_up(index, wanted, own, SEARCH_PATIENCE, request_of)
                indexed = index.sessions()
                damaged = [one for one in indexed.values() if one.warning and audience.sees_any(one.projects)]
                warnings.extend(sorted(one.warning for one in damaged))
                # What is held of a log that has changed is not served, since the session may now be private.
                left_out = [*own, *(key for key in behind if key in indexed)]
                answer = index.search(lambda corpus: job(corpus, wanted), left_out=left_out, in_project=audience.sees)
                unfinished = [key for key, one in indexed.items() if is_unfinished(one) and key not in own]
                return Searched(answer, len({*behind, *unfinished}))

            return index.run(attempt)

    def is_as_indexed(self, key: str) -> bool | None:
        """Whether an indexed session's file is known to be unchanged; None if it is gone, or its host is not listed."""
        if key.partition(":")[0] not in [choice.use for choice in self._settings.hosts]:
            return None
        with self._indexes.borrow() as index:
            entry = index.run(lambda: index.entry(key))
        if entry is None or not entry.reading.path:
            return False
        now = signature(entry.reading.path)
        if now is None:
            return None
        return entry.indexed.version == self._entries.version(now)

    def outline_now(self, log: SessionLog, max_bytes: int) -> Outline | None:
        """Return a session's ends from the index and at most `max_bytes` of its log's end; None if those do not do."""
        with self._indexes.borrow() as index:
            entry = index.run(lambda: index.entry(log.key)) if index.exists else None
            if entry is None:
                return None
            is_current = entry.indexed.version == self._entries.version(log.signature)
            is_near = self._entries.can_read_on(log, entry) and log.file_size - entry.reading.size <= max_bytes
            if not is_current and not is_near:
                return None
            held = index.run(lambda: index.outline(log.key, OPENING_REQUESTS))
            if index.run(lambda: index.entry(log.key)) != entry:  # another process has just indexed it
                return None
        messages = [past.message for past in held]
        projects = dict(entry.reading.projects)
        if not is_current:
            parts = self._sessions.gained_parts(log, entry.reading.bookmark, shorten=session_excerpts.outline)
            if parts is None:
                return None
            for part in parts:
                if part.is_unreadable:
                    return None
                messages += part.messages
                projects = {**part.projects, **projects}
        return Outline(messages, projects, known_requests(held))

    # Indexing

    def build(self, request_of: RequestOf) -> None:
        """Index every session, however long that takes."""
        with self._indexes.borrow() as index:
            self._catch_up(index, self._logs([]), [], math.inf, request_of)

    def _logs(self, warnings: list[str]) -> list[SessionLog]:
        self._privacy.erase_other_indexes()
        return self._privacy.without_private(self._sessions.logs(warnings))

    def _catch_up(
        self,
        index: MessageIndex,
        logs: Sequence[SessionLog],
        left_alone: Sequence[str],
        seconds: float,
        request_of: RequestOf,
    ) -> list[str]:
        """Index batch after batch for about so many seconds, and return the keys of the sessions that still wait."""
        deadline = time.monotonic() + seconds
        versions = {log.key: self._entries.version(log.signature) for log in logs}
        read: set[str] = set()  # so that a log which failed is tried only once
        total = 0

        def stale(indexed: Mapping[str, IndexedSession]) -> list[SessionLog]:
            """Asked anew for each batch, since another process may index too, and a private session erases all."""
            new = [log for log in logs if log.key not in indexed or indexed[log.key].version != versions[log.key]]
            new = [log for log in new if log.key not in indexed or log.key not in read]
            return sorted(new, key=lambda log: log.key in indexed and not indexed[log.key].version)

        def one_batch() -> list[SessionLog]:
            nonlocal total
            indexed = index.sessions()
            waiting = stale(indexed)
            total = max(total, len(waiting))
            entries: dict[str, SessionEntry | None] = dict.fromkeys(indexed.keys() - versions.keys() - set(left_alone))
            until = min(deadline, time.monotonic() + BATCH_SECONDS)
            entries |= self._read_batch(index, waiting, total, until, request_of)
            if entries:
                index.replace(entries)
                read.update(entries)
                return stale(index.sessions())
            return waiting

        waiting = index.run(one_batch)
        while waiting and time.monotonic() < deadline:
            waiting = index.run(one_batch)
        return [log.key for log in waiting]

    def _read_batch(
        self, index: MessageIndex, waiting: Sequence[SessionLog], total: int, until: float, request_of: RequestOf
    ) -> dict[str, SessionEntry]:
        """Read the first of these logs, and more until that time. No lock is held, so nobody waits for it."""
        entries = {}
        characters = 0
        for done, log in enumerate(waiting, total - len(waiting) + 1):
            for entry in self._entries.after(index.entry(log.key), log, request_of):
                if is_unfinished(entry.indexed):
                    index.replace({log.key: entry})
                else:
                    entries[log.key] = entry
                    characters += sum(len(past.message.text) for past in entry.messages)
            self._cache.progress("Indexing sessions", done, total)
            if characters > _BATCH_CHARACTERS or time.monotonic() >= until:
                break
        return entries
