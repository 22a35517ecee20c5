"""The index of past sessions' messages. It lives in the cache alone: the hosts' own logs are what it is true to."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple, TypeVar

import msgspec
from xxhash import xxh32_hexdigest

from dshmem_core.base.dates import Clock
from dshmem_core.base.text import fold
from dshmem_core.cache.corpus import DAY_LABEL, SESSION_LABEL, IndexCorpus
from dshmem_core.cache.database import Database
from dshmem_core.cache.documents import Content, Documents, Entry
from dshmem_core.cache.folder import CacheContext
from dshmem_core.cache.index import Index
from hookspecs.hosts import Message, ShellCommand
from hookspecs.recall import Document

T = TypeVar("T")

_PROJECT_LABEL = "project:"
_SHAPE = xxh32_hexdigest(repr((Message._fields, _PROJECT_LABEL)).encode())


class PastSession(NamedTuple):
    """A host's `Session`, cleaned, with the projects that it worked in."""

    messages: Sequence[Message]
    skip: str
    warning: str

    projects: Mapping[str, str]
    """The project's name for the `cwd` of each message and command. It is never empty."""

    commands: Sequence[ShellCommand] = ()


class PastMessage(NamedTuple):
    """A message, and where it was said."""

    session: str
    """The key of its session, such as `dsh:7f3a`."""

    position: int
    """Its place among that session's messages, from 0."""

    message: Message


class _IndexedSession(NamedTuple):
    """What the index remembers of a session that it holds."""

    version: str

    warning: str
    """What could not be read, which every search of its projects repeats."""

    projects: tuple[str, ...]


_decode = msgspec.msgpack.Decoder(PastMessage).decode


def _unpack(content: Content) -> tuple[PastMessage, Document]:
    past = _decode(content.data)
    message = past.message
    document = Document(
        content.number, message.name, message.text, (), content.folded, message.time, past.session, past.position
    )
    return past, document


def may_be_indexed(cache: CacheContext, name: str, session: str, *, on_any_host: bool = False) -> bool:
    """False if the index of this name is there, and has no message of a session, given by its key or else its id."""
    database = Database(cache.folder, name, _SHAPE)
    if not database.has_file:
        return True  # an earlier release's may be
    documents = Documents(database)

    def look() -> bool:
        if documents.places(session):
            return True
        return on_any_host and any(key.partition(":")[2] == session for key in documents.files())

    with closing(database):
        return database.run(look)


class MessageIndex:
    """One thread's handle on the index of messages."""

    def __init__(self, cache: CacheContext, name: str, clock: Clock) -> None:
        self._cache = cache
        self._clock = clock
        self._index = Index(Database(cache.folder, name, _SHAPE), _IndexedSession)

    def close(self) -> None:
        self._index.database.close()

    def search(
        self,
        job: Callable[[IndexCorpus[PastMessage]], T],
        *,
        versions: Mapping[str, str],
        read: Callable[[str], PastSession],
        left_out: Collection[str],
        in_project: Callable[[str], bool],
        warnings: list[str],
    ) -> T:
        """Bring the index up to date, and return what `job` makes of the messages.

        `versions` has each session's key, with a text that changes whenever the session does; `read` gives the
        session of a key. The sessions `left_out` are neither read nor searched. Only the messages whose project's name
        `in_project` accepts are searched. What could not be read is added to `warnings`.
        """
        index = self._index

        def attempt() -> T:
            with index.reading():
                is_behind = bool(self._stale(versions, left_out))
            if is_behind:
                with index.writing():
                    self._refresh(versions, read, left_out)
            with index.reading():
                damaged = [session for session in index.files.values() if session.warning]
                warnings.extend(sorted(one.warning for one in damaged if any(map(in_project, one.projects))))
                return job(self._corpus(left_out, in_project))

        return index.database.run(attempt)

    def _stale(self, versions: Mapping[str, str], left_out: Collection[str]) -> list[str]:
        """The keys of the sessions that are new, have changed or are gone."""
        indexed = self._index.files
        changed = [key for key, version in versions.items() if key not in indexed or indexed[key].version != version]
        gone = indexed.keys() - versions.keys()
        return [key for key in (*changed, *gone) if key not in left_out]

    def _refresh(
        self, versions: Mapping[str, str], read: Callable[[str], PastSession], left_out: Collection[str]
    ) -> None:
        index = self._index
        keys = self._stale(versions, left_out)  # again, since another process may have done some meanwhile
        for done, key in enumerate(keys, 1):
            index.drop([place.number for place in index.documents.places(key)])
            index.files.pop(key, None)
            if key in versions:
                session = read(key)
                for position, message in enumerate(session.messages):
                    index.add(self._entry(PastMessage(key, position, message), session.projects[message.cwd]))
                index.files[key] = _IndexedSession(versions[key], session.warning, tuple(session.projects.values()))
            self._cache.progress("Indexing sessions", done, len(keys))

    def _entry(self, past: PastMessage, project_name: str) -> Entry:
        message = past.message
        return Entry(
            folded=f"{fold(message.name)}\n{fold(message.text)}",
            labels=(
                SESSION_LABEL + past.session,
                _PROJECT_LABEL + project_name,
                DAY_LABEL + self._clock.day(message.time),
            ),
            stamp=f"{message.time} {past.session} {past.position:07}",
            data=msgspec.msgpack.encode(past),
            file=past.session,
            position=past.position,
        )

    def _corpus(self, left_out: Collection[str], in_project: Callable[[str], bool]) -> IndexCorpus[PastMessage]:
        index = self._index
        projects = index.labels(_PROJECT_LABEL)
        numbers = index.labelled(*(label for label in projects if in_project(label.removeprefix(_PROJECT_LABEL))))
        numbers -= index.labelled(*(SESSION_LABEL + key for key in left_out))
        return IndexCorpus(index, numbers, _unpack, self._cache, conversational=True)
