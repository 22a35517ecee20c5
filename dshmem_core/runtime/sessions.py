"""Past sessions, read from the hosts' own logs and cleaned; and their index, which lives in the cache."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError, DshmemError, describe
from dshmem_core.base.files import MAX_FILE, TOO_LARGE, Signature
from dshmem_core.base.masking import mask
from dshmem_core.base.text import drop_surrogates
from dshmem_core.cache.corpus import IndexCorpus
from dshmem_core.cache.folder import CacheContext
from dshmem_core.cache.pool import Pool
from dshmem_core.runtime.privacy import ORGANIZERS_OWN, Privacy
from dshmem_core.runtime.registry import HOST, Plugins, plugin_errors
from dshmem_core.runtime.seen_sessions import SeenSessions
from dshmem_core.runtime.session_logs import SessionLog, list_logs
from dshmem_core.runtime.session_projects import ANY_PROJECT, NO_PROJECT, Audience, SessionPlaces, past_project_name
from dshmem_core.store.layout import ERASED
from dshmem_core.store.messages import MessageIndex, PastMessage, PastSession
from hookspecs.hosts import Session
from hookspecs.offers import Choice
from hookspecs.settings import Settings

__all__ = ["SessionLog", "Sessions"]

T = TypeVar("T")
# A new session waits while we find out when the last one ended, so only a few small logs are opened for that.
MAX_LOGS_OPENED = 8
MAX_BYTES_OPENED = 1_000_000


class _Ending(msgspec.Struct, frozen=True):
    """When and where a session ended, remembered so that its log is not opened for every snapshot."""

    signature: Signature
    """The log's signature when it was read."""
    time: str
    """The time of its last message; empty if it has none."""
    projects: frozenset[str]
    """The names of the projects that it worked in."""


class Sessions:
    """The sessions of all the hosts in the settings, and the index of their messages."""

    def __init__(
        self,
        settings: Settings,
        hosts: Callable[[], Sequence[Choice]],
        plugins: Plugins,
        clock: Clock,
        cache: CacheContext,
        seen: SeenSessions,
        privacy: Privacy,
    ) -> None:
        self._settings = settings
        self._hosts = hosts
        self._seen = seen
        self._privacy = privacy
        self._plugins = plugins
        self._clock = clock
        self._endings: dict[str, _Ending] = {}
        self._indexes = Pool(lambda: MessageIndex(cache, privacy.index_name, clock))

    def logs(self, warnings: list[str]) -> list[SessionLog]:
        """Return the logs of every host, last written first. A host that fails adds to `warnings`."""
        found = []
        for choice in self._hosts():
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

    def read(self, log: SessionLog, *, record: bool = True) -> PastSession:
        """Return a log's dialogue with secrets masked, our own text cut out and every time set; and its projects.

        A damaged log gives a session that has only a warning. With `record`, a session that is new to us keeps the
        project that it is given now.
        """
        session = self._dialogue(log, record)
        projects = self._projects(log, session, record)
        if (self._settings.memory_dir / ERASED).exists():
            from dshmem_core.runtime.erased_sessions import without_erased  # here, since few memories need it

            session = without_erased(session, log.key, self._settings.memory_dir)
        return PastSession(session.messages, session.skip, session.warning, projects, session.commands)

    def places(self, log: SessionLog) -> SessionPlaces:
        """Return what is recorded of where a session worked, without opening its log."""
        return SessionPlaces(self._seen, log.host, log.log.id)

    def _projects(self, log: SessionLog, session: Session, record: bool) -> dict[str, str]:
        """Return the project's name for each folder of a session. One with no messages has the folder ""."""
        places = self.places(log)
        memory_dir = self._settings.memory_dir
        lasting = record and memory_dir.is_dir()  # reading a log is no reason to make a memory
        remote = session.remote
        projects = {}
        folders = [message.cwd for message in session.messages] + [command.cwd for command in session.commands]
        for folder in dict.fromkeys(folders) or [""]:
            place = places.find(folder) if folder else places.latest_in_a_project()
            if place is None and (folder or remote):
                name = past_project_name(folder, remote, log.last_written_ns, memory_dir)
                place = places.add(folder, name, lasting=lasting)
            remote = ""  # it is that of the first folder only
            if place:
                projects[folder] = place.project
            elif log.is_shared and not places.project_names:
                projects[folder] = ANY_PROJECT
            else:
                projects[folder] = NO_PROJECT
        return projects

    def is_seen_by(self, log: SessionLog, audience: Audience) -> bool | None:
        """Whether any of a session is for this audience; None if only its log can tell."""
        return audience.sees_session(self.places(log))

    def _dialogue(self, log: SessionLog, record: bool) -> Session:
        # Imported here, since a recall loads this module and reads no log.
        from dshmem_core.runtime.session_text import clean_commands, clean_messages, safe

        if log.log.id == self._settings.organizer_session:
            return Session(skip=ORGANIZERS_OWN)
        if getattr(log.reader, "needs_hook", False) and not self.places(log).places:
            return Session(skip="the hook did not see it start, and its log does not say where it worked")
        try:
            if log.file_size > MAX_FILE:
                raise DamagedError(TOO_LARGE)
            session = self._privacy.read(log, record=record)
            messages = [] if session.skip else clean_messages(session, self._clock, log.modified)
            commands = clean_commands(session, self._clock, messages[0].time) if messages else []
            remote = drop_surrogates(session.remote)
        except (Exception, SystemExit) as error:
            place = log.place
            if isinstance(error, DamagedError):
                place += f", line {error.line}"
            return Session(warning=safe(f"{place}: {describe(error)}. The session was skipped."))
        warning = safe(f"{log.place}: {session.warning}.") if session.warning else ""
        return Session(messages, session.skip, warning, remote, commands=commands)

    def last_ended(self, current: str, audience: Audience) -> str:
        """Return the date on which the audience's latest session other than `current` ended; empty if none is known."""
        latest = ""
        looks_left = MAX_LOGS_OPENED
        logs = self.logs([])
        self._look_for_tag(logs, current)
        seen = self._seen.for_many()
        for log in logs:
            if latest and log.modified <= latest:
                break
            is_seen = audience.sees_session(SessionPlaces(seen, log.host, log.log.id))
            may_open = looks_left and log.file_size <= MAX_BYTES_OPENED
            can_tell = is_seen or (is_seen is None and may_open)
            if not can_tell or log.log.id == current or self._privacy.why_kept_out(log):
                continue
            if may_open:
                looks_left -= 1
                ending = self._ending(log)
                if audience.sees_any(ending.projects):
                    latest = max(latest, ending.time)
            elif looks_left or not latest:
                latest = log.modified
        return self._clock.day(latest) if latest else ""

    def _look_for_tag(self, logs: Sequence[SessionLog], current: str) -> None:
        """Read the log that a session starts with, since a fork or a resumed copy may carry #nomem."""
        for log in logs:
            if log.log.id == current and log.file_size <= MAX_BYTES_OPENED:
                self._ending(log)

    def any_seen_by(self, logs: Sequence[SessionLog], audience: Audience) -> bool:
        """Whether one of these sessions is for the audience. Of those that are new to us, only a few are opened."""
        unknown = []
        for log in logs:
            is_seen = self.is_seen_by(log, audience)
            if is_seen:
                return True
            if is_seen is None and log.file_size <= MAX_BYTES_OPENED:
                unknown.append(log)
        return any(audience.sees_any(self._ending(log).projects) for log in unknown[:MAX_LOGS_OPENED])

    def _ending(self, log: SessionLog) -> _Ending:
        ending = self._endings.get(log.key)
        if ending is None or ending.signature != log.signature:
            session = self.read(log)
            time = session.messages[-1].time if session.messages else ""
            ending = _Ending(log.signature, time, frozenset(session.projects.values()))
            self._endings[log.key] = ending
        return ending

    def search(
        self, job: Callable[[IndexCorpus[PastMessage]], T], audience: Audience, current: str, warnings: list[str]
    ) -> T:
        """Return what `job` makes of the messages that the audience may see, without those of session `current`."""
        logs = {log.key: log for log in self._privacy.without_private(self.logs(warnings))}
        self._privacy.erase_other_indexes()
        with self._indexes.borrow() as index:
            return index.search(
                job,
                # The time zone counts, since the index has the day of each message.
                versions={key: f"{tuple(log.signature)} {self._settings.time_zone}" for key, log in logs.items()},
                read=lambda key: self.read(logs[key]),
                left_out=[f"{choice.use}:{current}" for choice in self._settings.hosts],
                in_project=audience.sees,
                warnings=warnings,
            )

    def close(self) -> None:
        """Let go of the index's files."""
        self._indexes.close()
