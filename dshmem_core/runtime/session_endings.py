"""Finding the session that ended last. A new session waits for that, so only a little of a few logs is read."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from dshmem_core.base.files import Signature
from dshmem_core.base.projects import find_project
from dshmem_core.runtime.privacy import Privacy
from dshmem_core.runtime.seen_sessions import SeenSessions
from dshmem_core.runtime.session_logs import SessionLog
from dshmem_core.runtime.session_projects import Audience, SessionPlaces
from dshmem_core.runtime.sessions import Sessions
from hookspecs.hosts import Message, Session
from hookspecs.settings import Settings

if TYPE_CHECKING:
    from dshmem_core.runtime.session_index import SessionIndex

MAX_LOGS_OPENED = 8
MAX_LOGS_PEEKED_AT = 100  # of those that are new to us; the start of a log tells where it worked
SMALL_LOG_BYTES = 1_000_000  # such a log is opened without knowing whose it is
MAX_BYTES_OPENED = 10_000_000  # of all the larger ones together
_REQUESTS_KEPT = 3  # in case the first is withheld


class Ending(msgspec.Struct, frozen=True):
    """How a session began and ended."""

    key: str

    time: str
    """The time of its last message; of its log's last change, if that was too large to read."""

    seq: int | None = None
    """The number of its last message; None if the log was not read."""

    requests: Sequence[Message] = ()
    """The first things that the person said."""


class _Outline(msgspec.Struct, frozen=True):
    """Enough of a session to tell its ending to any audience, so that its log is not opened for every snapshot."""

    signature: Signature
    messages: Sequence[Message]
    projects: dict[str, str]

    def ending(self, key: str, audience: Audience) -> Ending | None:
        seen = [message for message in self.messages if audience.sees(self.projects[message.cwd])]
        if not seen:
            return None
        return Ending(key, seen[-1].time, seen[-1].seq, [message for message in seen if message.role == "user"])


def _outline_of(messages: Sequence[Message]) -> list[Message]:
    """For each folder: the first message and the first requests, the last message, and the last that has a time."""
    said = [message for message in messages if message.role in ("user", "assistant") and message.text.strip()]
    by_folder: dict[str, list[int]] = {}
    for position, message in enumerate(said):
        by_folder.setdefault(message.cwd, []).append(position)
    kept: set[int] = set()
    for positions in by_folder.values():
        kept.update([position for position in positions if said[position].role == "user"][:_REQUESTS_KEPT])
        kept.update([position for position in positions if said[position].time][-1:])
        kept.update((positions[0], positions[-1]))
    return [said[position] for position in sorted(kept)]


def _shortened(session: Session) -> Session:
    return session._replace(messages=_outline_of(session.messages), commands=())


class SessionEndings:
    """The endings of the sessions of all the hosts in the settings."""

    def __init__(
        self,
        settings: Settings,
        sessions: Sessions,
        seen: SeenSessions,
        privacy: Privacy,
        index: Callable[[], "SessionIndex"],
    ) -> None:
        self._settings = settings
        self._sessions = sessions
        self._seen_sessions = seen
        self._privacy = privacy
        self._index = index
        self._outlines: dict[str, _Outline] = {}

    def latest(self, current: str, audience: Audience) -> Ending | None:
        """Return the audience's latest session other than `current`; None if none is known."""
        logs = self._sessions.logs([])
        self._look_for_tag(logs, current)
        latest = None
        bytes_left = MAX_BYTES_OPENED
        for opened, log in enumerate(self.likely(logs, current, audience, max_peeks=MAX_LOGS_PEEKED_AT)):
            if opened == 2 * MAX_LOGS_OPENED or (latest and log.modified <= latest.time):
                break
            outline = self._outline(log, bytes_left)
            if outline is None:
                return latest or Ending(log.key, log.modified)
            if log.file_size > SMALL_LOG_BYTES:
                bytes_left = max(bytes_left - log.file_size, SMALL_LOG_BYTES)
            ending = outline.ending(log.key, audience)
            if ending and (latest is None or ending.time > latest.time):
                latest = ending
            if latest and (opened >= MAX_LOGS_OPENED or bytes_left == SMALL_LOG_BYTES):
                break
        return latest

    def likely(
        self, logs: Sequence[SessionLog], current: str, audience: Audience, *, max_peeks: int
    ) -> Iterator[SessionLog]:
        """Yield those of the logs that are worth opening for the audience, leaving out what is known to be kept out."""
        seen = self._seen_sessions.for_many()
        guesses_left = MAX_LOGS_OPENED
        peeks_left = max_peeks
        for log in logs:
            if log.log.id == current:
                continue
            is_likely = audience.sees_session(SessionPlaces(seen, log.host, log.log.id))
            if is_likely is None and guesses_left and log.file_size <= SMALL_LOG_BYTES:
                guesses_left -= 1
                is_likely = True
            elif is_likely is None and peeks_left:
                peeks_left -= 1
                is_likely = self._started_among(log, audience)
            if is_likely and not self._privacy.why_kept_out(log):
                yield log

    def _started_among(self, log: SessionLog, audience: Audience) -> bool:
        folder = log.first_folder()
        return bool(folder) and audience.sees_any(find_project(folder, self._settings.memory_dir).names)

    def _look_for_tag(self, logs: Sequence[SessionLog], current: str) -> None:
        """Read the log that a session starts with, since a fork or a resumed copy may carry #nomem."""
        for log in logs:
            if log.log.id == current and log.file_size <= SMALL_LOG_BYTES:
                self._outline(log, SMALL_LOG_BYTES)

    def any_seen_by(self, logs: Sequence[SessionLog], audience: Audience) -> bool:
        """Whether one of these sessions is for the audience. Of those that are new to us, only a few are opened."""
        unknown = []
        for log in logs:
            is_seen = self._sessions.is_seen_by(log, audience)
            if is_seen:
                return True
            if is_seen is None and log.file_size <= SMALL_LOG_BYTES:
                unknown.append(log)
        outlines = (self._outline(log, SMALL_LOG_BYTES) for log in unknown[:MAX_LOGS_OPENED])
        return any(outline and audience.sees_any(outline.projects.values()) for outline in outlines)

    def _outline(self, log: SessionLog, max_bytes: int) -> _Outline | None:
        """Return None if it would take reading more than `max_bytes`."""
        known = self._outlines.get(log.key)
        if known and known.signature == log.signature:
            return known
        entry = None
        if log.file_size > SMALL_LOG_BYTES and self._privacy.has_index:
            entry = self._index().entry_now(log, max_bytes)
        if entry:
            outline = _Outline(log.signature, _outline_of(entry.messages), dict(entry.reading.projects))
        elif log.file_size <= max_bytes:
            session = self._sessions.read(log, shorten=_shortened)
            outline = _Outline(log.signature, session.messages, dict(session.projects))
            if session.may_recover:
                return outline
        else:
            return None
        self._outlines[log.key] = outline
        return outline
