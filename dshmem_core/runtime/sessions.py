"""Past sessions, read from the hosts' own logs and cleaned; and their index, which lives in the cache."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import msgspec

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError, DshmemError, describe
from dshmem_core.base.files import MAX_FILE, TOO_LARGE, Signature
from dshmem_core.base.masking import mask
from dshmem_core.base.projects import Project, find_project
from dshmem_core.base.text import drop_surrogates, fold, strip_blocks
from dshmem_core.cache.corpus import CacheContext, IndexCorpus
from dshmem_core.cache.database import Database
from dshmem_core.cache.index import Entry, Index
from dshmem_core.runtime.registry import HOST, Plugins, plugin_errors
from dshmem_core.runtime.session_logs import SessionLog, list_logs
from hookspecs.hosts import Message, Session
from hookspecs.recall import Document
from hookspecs.settings import Settings

__all__ = ["SessionLog", "Sessions"]

T = TypeVar("T")
# A new session waits while we find out when the last one ended, so only a few small logs are opened for that.
MAX_LOGS_OPENED = 8
MAX_BYTES_OPENED = 1_000_000
_decode = msgspec.msgpack.Decoder(tuple[str, int, Message]).decode


class _Ending(NamedTuple):
    """When a session ended, remembered so that its log is not opened for every snapshot."""

    signature: Signature
    """The log's signature when it was read."""
    time: str
    """The time of its last message; empty if it has none."""


class _IndexedLog(NamedTuple):
    """What the index remembers of a log that it holds."""

    signature: Signature
    """The log's signature when it was read."""
    time_zone: str
    """The zone in which the days of its messages were worked out."""
    warning: str
    """What could not be read, which every search repeats."""


def _unpack(number: int, folded: str, data: bytes) -> tuple[tuple[str, Message], Document]:
    key, position, message = _decode(data)
    return (key, message), Document(number, message.name, message.text, (), folded, message.time, key, position)


def _safe(text: str) -> str:
    """Return a host's text as it may be stored and shown."""
    return mask(drop_surrogates(text))


class Sessions:
    """The sessions of all the hosts in the settings, and the index of their messages."""

    def __init__(self, settings: Settings, plugins: Plugins, clock: Clock, cache: CacheContext) -> None:
        self._settings = settings
        self._plugins = plugins
        self._clock = clock
        self._cache = cache
        self._endings: dict[str, _Ending] = {}
        self._database = Database(cache.folder, "messages")
        self._index = Index(dict[str, _IndexedLog])

    def logs(self, warnings: list[str]) -> list[SessionLog]:
        """Return the logs of every host, last written first. A host that fails adds to `warnings`."""
        found = []
        for choice in self._settings.hosts:
            try:
                with plugin_errors(HOST, choice):
                    host = self._plugins.get(HOST, choice)
                    found += list_logs(choice.use, host, self._settings, self._clock)
            except DshmemError as error:
                warnings.append(mask(str(error)))
        found.sort(key=lambda log: (log.signature.modified_ns, log.key), reverse=True)
        newest: dict[str, SessionLog] = {}
        for log in found:  # a host may hold two copies of a session
            newest.setdefault(log.key, log)
        return list(newest.values())

    def read(self, log: SessionLog) -> Session:
        """Return a log's dialogue with secrets masked, our own text cut out and every time set.

        A damaged log gives a session that has only a warning.
        """
        if log.log.id == self._settings.organizer_session:
            return Session(skip="the organizer's own session")
        try:
            if log.file_size > MAX_FILE:
                raise DamagedError(TOO_LARGE)
            session = log.reader.read(log.log)
            messages = [] if session.skip else self._cleaned(session, log)
        except (Exception, SystemExit) as error:
            place = log.place
            if isinstance(error, DamagedError):
                place += f", line {error.line}"
            return Session(warning=_safe(f"{place}: {describe(error)}. The session was skipped."))
        warning = _safe(f"{log.place}: {session.warning}.") if session.warning else ""
        return Session(messages, session.skip, warning)

    def _cleaned(self, session: Session, log: SessionLog) -> list[Message]:
        messages = []
        time = log.modified  # until a message has a time of its own
        for message in session.messages:
            if message.time:
                try:
                    time = self._clock.parse(message.time)
                except ValueError as error:
                    raise DamagedError(f'the time "{message.time[:40]}" is not ISO 8601', message.seq) from error
            text = strip_blocks(drop_surrogates(message.text)).strip()
            if text and message.role in ("user", "assistant"):
                cwd = drop_surrogates(message.cwd)
                messages.append(Message(int(message.seq), message.role, mask(text), time, _safe(message.name), cwd))
        return messages

    def last_ended(self, current: str) -> str:
        """Return the date on which the latest session other than `current` ended; empty if none is known."""
        logs = [log for log in self.logs([]) if log.log.id != current]
        latest = ""
        for log in logs[:MAX_LOGS_OPENED]:
            if log.modified <= latest:
                break
            latest = max(latest, self._ending(log))
        if not latest and len(logs) > MAX_LOGS_OPENED:
            latest = logs[MAX_LOGS_OPENED].modified
        return self._clock.day(latest) if latest else ""

    def _ending(self, log: SessionLog) -> str:
        """Return the time of a session's last message, or of its log's last change if that is too large to open."""
        if log.file_size > MAX_BYTES_OPENED:
            return log.modified
        ending = self._endings.get(log.key)
        if ending is None or ending.signature != log.signature:
            messages = self.read(log).messages
            ending = _Ending(log.signature, messages[-1].time if messages else "")
            self._endings[log.key] = ending
        return ending.time

    def search(self, job: Callable[[IndexCorpus], T], project: Project, current: str, warnings: list[str]) -> T:
        """Return what `job` makes of the messages of `project` (of all, if it is none), without session `current`."""
        index = self._index
        logs = {log.key: log for log in self.logs(warnings) if log.log.id != current}
        current_keys = [f"{choice.use}:{current}" for choice in self._settings.hosts]

        def attempt(sql: sqlite3.Connection) -> T:
            with index.reading(sql):
                is_behind = bool(self._stale_keys(logs, current_keys))
            if is_behind:
                with index.writing(sql):
                    keys = self._stale_keys(logs, current_keys)  # another process may have done some meanwhile
                    for done, key in enumerate(keys, 1):
                        self._reindex(key, logs.get(key))
                        self._cache.progress("Indexing sessions", done, len(keys))
            with index.reading(sql):
                warnings.extend(sorted(indexed.warning for indexed in index.files.values() if indexed.warning))
                ids = index.labelled(*self._folder_labels(project)) if project.name else index.live
                ids -= index.labelled(*(f"session:{key}" for key in current_keys))
                return job(IndexCorpus(index, ids, _unpack, self._cache, conversational=True))

        return self._database.run(attempt)

    def _stale_keys(self, logs: dict[str, SessionLog], current_keys: list[str]) -> list[str]:
        """Return the keys of the logs that are new, changed or gone since they were indexed."""
        stale = []
        for key, log in logs.items():
            indexed = self._index.files.get(key)
            if not indexed or indexed.signature != log.signature or indexed.time_zone != self._settings.time_zone:
                stale.append(key)
        gone = self._index.files.keys() - logs.keys() - set(current_keys)
        return [*stale, *gone]

    def _folder_labels(self, project: Project) -> list[str]:
        """Return the labels of the folders that are in this project or in none."""
        labels = []
        for label in self._index.labels("cwd:"):
            its_project = find_project(label.removeprefix("cwd:"), self._settings.memory_dir)
            if not its_project.name or set(its_project.names) & set(project.names):
                labels.append(label)
        return labels

    def _reindex(self, key: str, log: SessionLog | None) -> None:
        """Replace the messages that the index has under `key` with those of `log`, which is None if it has gone."""
        index = self._index
        index.drop([number for (number,) in index.sql.execute("SELECT n FROM docs WHERE file = ?", (key,))])
        index.files.pop(key, None)
        if log is None:
            return
        session = self.read(log)
        for position, message in enumerate(session.messages):
            labels = (f"session:{key}", f"cwd:{message.cwd}", f"day:{self._clock.day(message.time)}")
            folded = f"{fold(message.name)}\n{fold(message.text)}"
            stamp = f"{message.time} {key} {position:07}"
            data = msgspec.msgpack.encode((key, position, message))
            index.add(Entry(folded, labels, stamp, "", "", key, position, b"", data))
        index.files[key] = _IndexedLog(log.signature, self._settings.time_zone, session.warning)

    def close(self) -> None:
        """Let go of the index's files."""
        self._database.close()
