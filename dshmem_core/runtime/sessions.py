"""Past sessions, read from the hosts' own logs and cleaned; and their index, which lives in the cache."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import msgspec

from dshmem_core.base.dates import Clock, from_epoch
from dshmem_core.base.errors import DamagedError, DshmemError, describe
from dshmem_core.base.files import MAX_FILE, Signature, signature
from dshmem_core.base.masking import mask
from dshmem_core.base.projects import Project, find_project
from dshmem_core.base.text import drop_surrogates, fold, strip_blocks
from dshmem_core.cache.corpus import CacheContext, IndexCorpus
from dshmem_core.cache.database import Database
from dshmem_core.cache.index import Entry, Index
from dshmem_core.runtime.registry import HOST, Plugins, plugin_errors
from hookspecs.hosts import Host, Log, Message, Session
from hookspecs.recall import Document
from hookspecs.settings import Settings

T = TypeVar("T")
_GAP_LOGS, _GAP_BYTES = 8, 1_000_000
_decode = msgspec.msgpack.Decoder(tuple[str, int, Message]).decode


class SessionLog(NamedTuple):
    """A log that is on disk now. `key` is `host:id`, the start of its refs."""

    key: str
    host: str
    reader: Host
    log: Log
    signature: Signature

    @property
    def modified(self) -> str:
        return from_epoch(self.signature[1] / 1e9)


def _unpack(number: int, folded: str, data: bytes) -> tuple[tuple[str, Message], Document]:
    key, position, message = _decode(data)
    return (key, message), Document(number, message.name, message.text, (), folded, message.time, key, position)


class Sessions:
    def __init__(self, settings: Settings, plugins: Plugins, clock: Clock, cache: CacheContext) -> None:
        self._settings, self._plugins, self._clock, self._cache = settings, plugins, clock, cache
        self._ends: dict[str, tuple[object, list[str]]] = {}
        self._database = Database(cache.folder, "messages")
        self._index = Index(dict[str, tuple[Signature, str, str]])

    def logs(self, warnings: list[str]) -> list[SessionLog]:
        """The logs of every host in the settings, last written first."""
        found = []
        for choice in self._settings.hosts:
            try:
                with plugin_errors(HOST, choice):
                    host = self._plugins.get(HOST, choice)
                    for log in host.logs(self._settings):
                        if status := signature(log.path):
                            key = drop_surrogates(f"{choice.use}:{log.id}")
                            found.append(SessionLog(key, choice.use, host, log, status))
            except DshmemError as error:
                warnings.append(mask(str(error)))
        found.sort(key=lambda source: (source.signature[1], source.key))
        return list({source.key: source for source in found}.values())[::-1]

    def read(self, source: SessionLog) -> Session:
        """A log's dialogue with secrets masked, our own text cut out and every time set. A damaged log only warns."""
        if source.log.id == self._settings.organizer_session:
            return Session(skip="the organizer's own session")
        try:
            if source.signature[0] > MAX_FILE:
                raise DamagedError("larger than the limit of 256 MB")
            session = source.reader.read(source.log)
            messages, time = [], ""
            for message in () if session.skip else session.messages:
                try:
                    time = self._clock.parse(message.time) if message.time else time
                except ValueError as error:
                    raise DamagedError(f'the time "{message.time[:40]}" is not ISO 8601', message.seq) from error
                text = strip_blocks(drop_surrogates(message.text)).strip()
                if text and message.role in ("user", "assistant"):
                    name, cwd = mask(drop_surrogates(message.name)), drop_surrogates(message.cwd)
                    messages.append(
                        Message(int(message.seq), message.role, mask(text), time or source.modified, name, cwd)
                    )
        except (Exception, SystemExit) as error:
            line = f", line {error.line}" if isinstance(error, DamagedError) else ""
            return Session(
                warning=mask(drop_surrogates(f"{source.log.path}{line}: {describe(error)}. The session was skipped."))
            )
        return Session(
            messages, session.skip, session.warning and mask(drop_surrogates(f"{source.log.path}: {session.warning}."))
        )

    def last_ended(self, current: str) -> str:
        """The date on which the latest session other than `current` ended; empty if none is known."""
        ended = ""
        sources = [source for source in self.logs([]) if source.log.id != current]
        for source in sources[:_GAP_LOGS]:
            if source.modified <= ended:
                break
            if source.signature[0] > _GAP_BYTES:  # too slow to open while a session waits
                ended = source.modified
            else:
                if self._ends.get(source.key, ("",))[0] != source.signature:
                    self._ends[source.key] = (source.signature, [one.time for one in self.read(source).messages[-1:]])
                ended = max([ended, *self._ends[source.key][1]])
        ended = ended or "".join(source.modified for source in sources[_GAP_LOGS : _GAP_LOGS + 1])
        return ended and self._clock.day(ended)

    def search(self, job: Callable[[IndexCorpus], T], project: Project, current: str, warnings: list[str]) -> T:
        """Run `job` on the messages of `project` (of all, if it is none), leaving out the session `current`."""
        index, zone = self._index, self._settings.time_zone
        sources = {source.key: source for source in self.logs(warnings) if source.log.id != current}
        own = [f"{choice.use}:{current}" for choice in self._settings.hosts]

        def stale() -> list[str]:
            changed = [
                key for key, source in sources.items() if index.files.get(key, ())[:2] != (source.signature, zone)
            ]
            return changed + [key for key in index.files.keys() - sources.keys() if key not in own]

        def attempt(sql: sqlite3.Connection) -> T:
            with index.reading(sql):
                behind = stale()
            if behind:
                with index.writing(sql):
                    for done, key in enumerate(keys := stale(), 1):
                        self._reindex(key, sources.get(key))
                        self._cache.progress("Indexing sessions", done, len(keys))
            with index.reading(sql):
                warnings.extend(sorted(state[2] for state in index.files.values() if state[2]))
                ids = index.labelled(*self._folders(project)) if project.name else index.live
                ids -= index.labelled(*(f"session:{key}" for key in own))
                return job(IndexCorpus(index, ids, _unpack, self._cache, conversational=True))

        return self._database.run(attempt)

    def _folders(self, project: Project) -> list[str]:
        """The labels of the folders that are in this project or in none."""
        found = {label: find_project(label[4:], self._settings.memory_dir) for label in self._index.labels("cwd:")}
        return [label for label, its in found.items() if not its.name or set(its.names) & set(project.names)]

    def _reindex(self, key: str, source: SessionLog | None) -> None:
        index = self._index
        index.drop([number for (number,) in index.sql.execute("SELECT n FROM docs WHERE file = ?", (key,))])
        index.files.pop(key, None)
        if source:
            session = self.read(source)
            for position, message in enumerate(session.messages):
                labels = (f"session:{key}", f"cwd:{message.cwd}", f"day:{self._clock.day(message.time)}")
                folded, stamp = f"{fold(message.name)}\n{fold(message.text)}", f"{message.time} {key} {position:07}"
                data = msgspec.msgpack.encode((key, position, message))
                index.add(Entry(folded, labels, stamp, "", "", key, position, b"", data))
            index.files[key] = (source.signature, self._settings.time_zone, session.warning)

    def close(self) -> None:
        self._database.close()
