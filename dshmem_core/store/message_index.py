"""The index of past sessions. It lives in the cache alone: the hosts' own logs are what it is true to."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple, TypeVar

import msgspec
from xxhash import xxh32_hexdigest

from dshmem_core.base.dates import Clock
from dshmem_core.base.text import fold
from dshmem_core.cache.corpus import DAY_LABEL, SESSION_LABEL
from dshmem_core.cache.database import Database
from dshmem_core.cache.documents import Documents, Entry
from dshmem_core.cache.folder import CacheContext
from dshmem_core.cache.index import Index
from dshmem_core.cache.integrity import seal, unseal
from dshmem_core.store.message_corpus import HOST_LABEL, PROJECT_LABEL, ROLE_LABEL, MessageCorpus, decode_message
from dshmem_core.store.messages import TOOL, PastMessage
from hookspecs.hosts import Message

T = TypeVar("T")


class IndexedSession(NamedTuple):
    """What the index remembers of each session that it holds. Every search loads all of these."""

    version: str
    """Changes whenever the session does. It is empty if the log is to be read again in any case."""

    warning: str
    """What could not be read, which every search of its projects repeats."""

    projects: tuple[str, ...]


class Reading(msgspec.Struct, frozen=True):
    """How far a log was read."""

    projects: Mapping[str, str]
    """The project's name for the `cwd` of each message."""

    bookmark: str
    """The host's own note of where it stopped; empty if it cannot go on from there."""

    path: str
    """The log's file; empty if it has none."""

    size: int
    """The bytes that the file had."""

    said: int = 0
    """How many documents its dialogue gave."""

    ran: int = 0
    """How many its commands gave."""

    has_request: bool = False
    """Whether one of them has a `request` that is not empty."""


class SessionEntry(msgspec.Struct, frozen=True):
    """What the index holds of one session, or is to add to it."""

    indexed: IndexedSession
    reading: Reading

    messages: Sequence[PastMessage] = ()
    """The dialogue and then the commands, so that the message next to a question is its answer."""

    follows: str = ""
    """If `messages` are only the latest, the version of the indexed session to which they are to be added."""


_FIELDS = (Message._fields, PastMessage._fields, IndexedSession._fields, Reading.__struct_fields__)
_SHAPE = xxh32_hexdigest(repr(_FIELDS).encode())
_READING = "reading:"  # with a session's key, it names a row of the table `state`


def may_be_indexed(cache: CacheContext, name: str, session: str, *, on_any_host: bool = False) -> bool:
    """False if the index of this name is there, and has no message of a session, given by its key or else its id."""
    database = Database(cache.folder, name, _SHAPE)
    if not database.has_file:
        return True  # an earlier release's may be
    documents = Documents(database)

    def look() -> bool:
        if documents.numbers_in(session):
            return True
        return on_any_host and any(key.partition(":")[2] == session for key in documents.files())

    with closing(database):
        return database.run(look)


class MessageIndex:
    """One thread's handle on the index. Call its other methods inside `run`."""

    def __init__(self, cache: CacheContext, name: str, clock: Clock) -> None:
        self._cache = cache
        self._clock = clock
        self._index = Index(Database(cache.folder, name, _SHAPE), IndexedSession)

    def close(self) -> None:
        self._index.database.close()

    @property
    def exists(self) -> bool:
        return self._index.database.has_file

    def run(self, job: Callable[[], T]) -> T:
        """Do a job, and again if the index turns out to be damaged."""
        return self._index.database.run(job)

    def sessions(self) -> Mapping[str, IndexedSession]:
        """The sessions that are indexed now, by key."""
        with self._index.reading():
            return self._index.files

    def entry(self, key: str) -> SessionEntry | None:
        """What was stored for a session, without its messages; None if nothing was."""
        index = self._index
        with index.reading():
            if key not in index.files:
                return None
            row = index.database.sql.execute("SELECT data FROM state WHERE name = ?", (_READING + key,)).fetchone()
            reading = msgspec.msgpack.decode(unseal(row and row[0]), type=Reading)
            return SessionEntry(index.files[key], reading)

    def outline(self, key: str, requests: int) -> list[PastMessage]:
        """For each project of a session, so many of the person's first messages, and the last message. In order."""
        index = self._index
        with index.reading():
            dialogue = index.labelled(SESSION_LABEL + key) - index.labelled(ROLE_LABEL + TOOL)
            typed = index.labelled(ROLE_LABEL + "user")
            numbers: set[int] = set()
            for project in index.files[key].projects if key in index.files else ():
                said = dialogue & index.labelled(PROJECT_LABEL + project)
                if said:
                    numbers.update([*islice(said & typed, requests), said.max()])
            return sorted(decode_message(content.data) for content in index.documents.contents(list(numbers)))

    def replace(self, entries: Mapping[str, SessionEntry | None]) -> None:
        """Store these sessions in one transaction, and drop those for which there is None."""
        index = self._index
        sql = index.database.sql
        with index.writing():
            for key, entry in entries.items():
                if not entry or not entry.follows:
                    index.drop(index.documents.numbers_in(key))
                elif key not in index.files or index.files[key].version != entry.follows:
                    continue  # another process was quicker
                if entry is None:
                    index.files.pop(key, None)
                    sql.execute("DELETE FROM state WHERE name = ?", (_READING + key,))
                    continue
                projects = entry.reading.projects
                index.add_all([self._document(past, projects[past.message.cwd]) for past in entry.messages])
                index.files[key] = entry.indexed
                reading = seal(msgspec.msgpack.encode(entry.reading))
                sql.execute("REPLACE INTO state VALUES (?, ?)", (_READING + key, reading))

    def _document(self, past: PastMessage, project_name: str) -> Entry:
        message = past.message
        return Entry(
            folded=f"{fold(message.name)}\n{fold(message.text)}",
            labels=(
                SESSION_LABEL + past.session,
                HOST_LABEL + past.session.partition(":")[0],
                PROJECT_LABEL + project_name,
                ROLE_LABEL + message.role,
                DAY_LABEL + self._clock.day(message.time),
            ),
            stamp=f"{message.time} {past.session} {message.role == TOOL:d} {past.position:07}",
            data=msgspec.msgpack.encode(past),
            file=past.session,
            position=past.position,
        )

    def search(
        self, job: Callable[[MessageCorpus], T], *, left_out: Collection[str], in_project: Callable[[str], bool]
    ) -> T:
        """What `job` makes of the messages of the projects that `in_project` accepts, less the sessions `left_out`."""
        index = self._index
        with index.reading():
            projects = index.labels(PROJECT_LABEL)
            numbers = index.labelled(*(label for label in projects if in_project(label.removeprefix(PROJECT_LABEL))))
            numbers -= index.labelled(*(SESSION_LABEL + key for key in left_out))
            return job(MessageCorpus(index, numbers, self._cache))
