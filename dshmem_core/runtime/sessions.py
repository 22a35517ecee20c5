"""Past sessions, read from the hosts' own logs and cleaned."""

from collections.abc import Callable, Iterator, Sequence

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError, DshmemError, describe
from dshmem_core.base.files import MAX_FILE, TOO_LARGE
from dshmem_core.base.masking import mask
from dshmem_core.runtime.guard import PLUGIN_FAILURES
from dshmem_core.runtime.privacy import ORGANIZERS_OWN, Privacy
from dshmem_core.runtime.registry import HOST, Plugins, plugin_errors
from dshmem_core.runtime.seen_sessions import SeenSessions
from dshmem_core.runtime.session_logs import SessionLog, list_logs
from dshmem_core.runtime.session_projects import ANY_PROJECT, NO_PROJECT, Audience, SessionPlaces, past_project_name
from dshmem_core.store.layout import ERASED
from dshmem_core.store.messages import PastSession
from hookspecs.hosts import Message, Session, ShellCommand
from hookspecs.offers import Choice
from hookspecs.settings import Settings

__all__ = ["SessionLog", "Sessions"]

Shorten = Callable[[Session], Session]


class _CannotReadOn(Exception):
    """The host has to read the log from its start."""


class Sessions:
    """The sessions of all the hosts in the settings."""

    def __init__(
        self,
        settings: Settings,
        hosts: Callable[[], Sequence[Choice]],
        plugins: Plugins,
        clock: Clock,
        seen: SeenSessions,
        privacy: Privacy,
    ) -> None:
        self._settings = settings
        self._hosts = hosts
        self._seen = seen
        self._privacy = privacy
        self._plugins = plugins
        self._clock = clock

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

    def read(self, log: SessionLog, *, record: bool = True, shorten: Shorten | None = None) -> PastSession:
        """Return a log's dialogue with secrets masked, our own text cut out and every time set; and its projects.

        A damaged log gives a session that has only a warning. With `record`, a session that is new to us keeps the
        project that it is given now. `shorten` picks the parts that are worth cleaning.
        """
        messages: list[Message] = []
        commands: list[ShellCommand] = []
        projects: dict[str, str] = {}
        for part in self.parts(log, record=record, shorten=shorten):
            if part.is_unreadable:
                return part
            messages += part.messages
            commands += part.commands
            projects |= part.projects
        return part._replace(messages=messages, commands=commands, projects=projects)

    def parts(self, log: SessionLog, *, record: bool = True, shorten: Shorten | None = None) -> Iterator[PastSession]:
        """Yield the same in one or more parts, each of which is small enough to hold in memory."""
        try:
            session = self._from_host(log, record, bookmark="")
        except PLUGIN_FAILURES as error:
            return iter([self._unreadable(log, error, record)])
        return self._cleaned(log, session, shorten, record=record, is_whole=True)

    def gained_parts(
        self, log: SessionLog, bookmark: str, *, shorten: Shorten | None = None
    ) -> Iterator[PastSession] | None:
        """Yield what a log has gained since the reading that left this bookmark; None if it must be read whole."""
        try:
            session = self._from_host(log, True, bookmark)
        except PLUGIN_FAILURES:  # reading it whole will meet that again
            return None
        return None if session.skip else self._cleaned(log, session, shorten, record=True, is_whole=False)

    def _cleaned(
        self, log: SessionLog, session: Session, shorten: Shorten | None, *, record: bool, is_whole: bool
    ) -> Iterator[PastSession]:
        from dshmem_core.runtime.session_text import clean_parts  # here, since listing the logs needs none of it

        places = self.places(log)
        parts = clean_parts(session, log, self._clock, shorten, is_whole=is_whole)
        has_more = True
        while has_more:
            try:
                part, has_more = next(parts)
            except PLUGIN_FAILURES as error:
                yield self._unreadable(log, error, record)
                return
            part = self.without_erased(part, log.key)
            projects = self._projects(log, places, part, record)
            yield PastSession(
                part.messages, part.skip, part.warning, projects, part.commands, part.bookmark, has_more=has_more
            )

    def _unreadable(self, log: SessionLog, error: BaseException, record: bool) -> PastSession:
        from dshmem_core.runtime.session_text import safe

        place = log.place
        if isinstance(error, DamagedError):
            place += f", line {error.line}"
        warning = safe(f"{place}: {describe(error)}. The session was skipped.")
        projects = self._projects(log, self.places(log), Session(), record)
        return PastSession(
            (), "", warning, projects, may_recover=not isinstance(error, DamagedError), is_unreadable=True
        )

    def without_erased(self, session: Session, key: str) -> Session:
        """Return a session without what has been erased from the memory."""
        if not (self._settings.memory_dir / ERASED).exists():
            return session
        from dshmem_core.runtime.erased_sessions import without_erased  # here, since most memories have erased nothing

        return without_erased(session, key, self._settings.memory_dir)

    def places(self, log: SessionLog) -> SessionPlaces:
        """Return what is recorded of where a session worked, without opening its log."""
        return SessionPlaces(self._seen, log.host, log.log.id)

    def _projects(self, log: SessionLog, places: SessionPlaces, session: Session, record: bool) -> dict[str, str]:
        """Return the project's name for each folder of a session. One with no messages has the folder ""."""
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

    def _from_host(self, log: SessionLog, record: bool, bookmark: str) -> Session:
        def read_on() -> Session:
            gained: Session | None = log.reader.read_on(log.log, bookmark)  # type: ignore[attr-defined]
            if gained is None:
                raise _CannotReadOn
            return gained

        if log.log.id == self._settings.organizer_session:
            return Session(skip=ORGANIZERS_OWN)
        if getattr(log.reader, "needs_hook", False) and not self.places(log).places:
            return Session(skip="the hook did not see it start, and its log does not say where it worked")
        if log.file_size > MAX_FILE and not log.is_streamed:
            raise DamagedError(TOO_LARGE)
        return self._privacy.read(log, record=record, ask_host=read_on if bookmark else None)
