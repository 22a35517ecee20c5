"""Past sessions, read from the hosts' own logs and cleaned; and their index, which lives in the cache."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError, DshmemError, describe
from dshmem_core.base.files import MAX_FILE, TOO_LARGE, Signature
from dshmem_core.base.masking import mask
from dshmem_core.base.projects import Project, find_project
from dshmem_core.base.text import drop_surrogates, strip_blocks
from dshmem_core.cache.corpus import IndexCorpus
from dshmem_core.cache.folder import CacheContext
from dshmem_core.cache.pool import Pool
from dshmem_core.runtime.registry import HOST, Plugins, plugin_errors
from dshmem_core.runtime.session_logs import SessionLog, list_logs
from dshmem_core.store.messages import MessageIndex, PastMessage
from hookspecs.hosts import Message, Session
from hookspecs.settings import Settings

__all__ = ["SessionLog", "Sessions"]

T = TypeVar("T")
# A new session waits while we find out when the last one ended, so only a few small logs are opened for that.
MAX_LOGS_OPENED = 8
MAX_BYTES_OPENED = 1_000_000


class _Ending(NamedTuple):
    """When a session ended, remembered so that its log is not opened for every snapshot."""

    signature: Signature
    """The log's signature when it was read."""
    time: str
    """The time of its last message; empty if it has none."""


def _safe(text: str) -> str:
    """Return a host's text as it may be stored and shown."""
    return mask(drop_surrogates(text))


class Sessions:
    """The sessions of all the hosts in the settings, and the index of their messages."""

    def __init__(self, settings: Settings, plugins: Plugins, clock: Clock, cache: CacheContext) -> None:
        self._settings = settings
        self._plugins = plugins
        self._clock = clock
        self._endings: dict[str, _Ending] = {}
        self._indexes = Pool(lambda: MessageIndex(cache, clock))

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

    def search(
        self, job: Callable[[IndexCorpus[PastMessage]], T], project: Project, current: str, warnings: list[str]
    ) -> T:
        """Return what `job` makes of the messages of `project` (of all, if it is none), without session `current`."""
        logs = {log.key: log for log in self.logs(warnings)}

        def in_project(folder: str) -> bool:
            its_project = find_project(folder, self._settings.memory_dir)
            return not its_project.name or not set(its_project.names).isdisjoint(project.names)

        with self._indexes.borrow() as index:
            return index.search(
                job,
                # The time zone counts, since the index has the day of each message.
                versions={key: f"{tuple(log.signature)} {self._settings.time_zone}" for key, log in logs.items()},
                read=lambda key: self.read(logs[key]),
                left_out=[f"{choice.use}:{current}" for choice in self._settings.hosts],
                in_folder=in_project if project.name else None,
                warnings=warnings,
            )

    def close(self) -> None:
        """Let go of the index's files."""
        self._indexes.close()
