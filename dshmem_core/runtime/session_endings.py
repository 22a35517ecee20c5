"""Finding the session that ended last. A new session waits for that, so only a little of a few logs is read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec

from dshmem_core.base.files import Signature
from dshmem_core.base.projects import find_project
from dshmem_core.runtime import session_excerpts
from dshmem_core.runtime.privacy import Privacy
from dshmem_core.runtime.seen_sessions import SeenSessions
from dshmem_core.runtime.session_logs import SessionLog
from dshmem_core.runtime.session_projects import Audience, SessionPlaces, is_an_agent
from dshmem_core.runtime.sessions import Sessions
from dshmem_core.store.messages import Outline
from hookspecs.hosts import Message
from hookspecs.settings import Settings

if TYPE_CHECKING:
    from dshmem_core.runtime.session_index import SessionIndex

MAX_LOGS_OPENED = 8
MAX_LOGS_PEEKED_AT = 100  # of those that are new to us; the start of a log tells where it worked
SMALL_LOG_BYTES = 1_000_000  # such a log is opened without knowing whose it is
MAX_BYTES_OPENED = 10_000_000  # of all the larger ones together


class Ending(msgspec.Struct, frozen=True):
    """How a session began and ended."""

    key: str

    time: str
    """The time of its last message; of its log's last change, if that was too large to read."""

    seq: int | None = None
    """The number of its last message; None if the log was not read."""

    requests: Sequence[Message] = ()
    """The first things that the person said."""

    known_requests: Mapping[str, str] = {}
    """As in an `Outline`."""


def _ending(outline: Outline, key: str, audience: Audience) -> Ending | None:
    seen = [message for message in outline.messages if audience.sees(outline.projects[message.cwd])]
    if not seen:
        return None
    requests = [message for message in seen if message.role == "user"]
    return Ending(key, seen[-1].time, seen[-1].seq, requests, outline.known_requests)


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
        self._outlines: dict[str, tuple[Signature, Outline]] = {}  # so that no log is opened for every snapshot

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
            ending = _ending(outline, log.key, audience)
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
            places = SessionPlaces(seen, log.host, log.log.id)
            is_likely = audience.sees_session(places)
            is_start_known = is_an_agent(log.host) and bool(places.places)
            if is_likely is None and guesses_left and log.file_size <= SMALL_LOG_BYTES:
                guesses_left -= 1
                is_likely = True
            elif is_likely is None and peeks_left and not is_start_known:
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

    def _outline(self, log: SessionLog, max_bytes: int) -> Outline | None:
        """Return None if it would take reading more than `max_bytes`."""
        signature, outline = self._outlines.get(log.key, (None, None))
        if signature == log.signature:
            return outline
        outline = self._index().outline_now(log, max_bytes) if self._privacy.has_index else None
        if outline is None:
            if log.file_size > max_bytes:
                return None
            session = self._sessions.read(log, shorten=session_excerpts.outline)
            outline = Outline(session.messages, session.projects)
            if session.may_recover:
                return outline
        self._outlines[log.key] = (log.signature, outline)
        return outline
