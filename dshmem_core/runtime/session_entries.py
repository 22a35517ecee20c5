"""Making the index's entries for a log: from its new end where that will do, and part by part if it is long."""

from collections.abc import Callable, Iterator

import msgspec

from dshmem_core.base.files import Signature
from dshmem_core.base.text import drop_surrogates
from dshmem_core.runtime.sessions import SessionLog, Sessions
from dshmem_core.store.message_index import IndexedSession, Reading, SessionEntry
from dshmem_core.store.messages import OPENING_REQUESTS, PastMessage, PastSession, as_message, in_pieces
from hookspecs.hosts import Message

RequestOf = Callable[[Message], str]
"""Gives the start of what was typed in a message."""

_UNFINISHED = "unfinished"  # starts the version of a session of which only some parts are stored


def is_unfinished(indexed: IndexedSession) -> bool:
    return indexed.version.startswith(_UNFINISHED)


class SessionEntries:
    """The entries of the sessions of all the hosts in the settings."""

    def __init__(self, sessions: Sessions, time_zone: str) -> None:
        self._sessions = sessions
        self._time_zone = time_zone

    def version(self, log_signature: Signature) -> str:
        """The time zone counts, since the index has the day of each message."""
        return f"{tuple(log_signature)} {self._time_zone}"

    def can_read_on(self, log: SessionLog, held: SessionEntry) -> bool:
        """Whether a log has grown since the index's entry was made, and its host may go on from there."""
        has_same_zone = held.indexed.version.endswith(f") {self._time_zone}")
        return bool(held.reading.bookmark) and has_same_zone and log.file_size > held.reading.size

    def after(self, held: SessionEntry | None, log: SessionLog, request_of: RequestOf) -> Iterator[SessionEntry]:
        """Yield the entries that bring what the index holds of a log up to date. All but the last are unfinished."""
        parts = None
        if held and self.can_read_on(log, held):
            parts = self._sessions.gained_parts(log, held.reading.bookmark)
        earlier = held if parts else None
        version = self.version(log.signature)
        # Processes that read the same log name its parts alike, so each skips those that another has stored.
        unfinished = f"{_UNFINISHED} {version} from {earlier.reading.size if earlier else 0}, part "
        is_begun = held is not None and held.indexed.version.startswith(unfinished)
        for number, part in enumerate(parts or self._sessions.parts(log)):
            if part.is_unreadable:
                yield _entry(log, part, "" if part.may_recover else version, None, request_of)
                return
            earlier = _entry(log, part, f"{unfinished}{number}" if part.has_more else version, earlier, request_of)
            if number or not is_begun:
                yield earlier


def _entry(
    log: SessionLog, part: PastSession, version: str, earlier: SessionEntry | None, request_of: RequestOf
) -> SessionEntry:
    before = earlier.reading if earlier else Reading({}, "", "", 0)
    pieces = [piece for message in part.messages for piece in in_pieces(message)]
    said = [PastMessage(log.key, position, piece) for position, piece in enumerate(pieces, before.said)]
    commands = map(as_message, part.commands)
    ran = [PastMessage(log.key, position, command) for position, command in enumerate(commands, before.ran)]
    has_request = before.has_request or _add_requests(said, request_of)

    projects = {**part.projects, **before.projects}
    reading = msgspec.structs.replace(
        before,
        projects=projects,
        bookmark=part.bookmark,
        path="" if log.log.modified else drop_surrogates(str(log.log.path)),
        size=log.file_size,
        said=before.said + len(said),
        ran=before.ran + len(ran),
        has_request=has_request,
    )
    indexed = IndexedSession(version, part.warning, tuple(set(projects.values())))
    return SessionEntry(indexed, reading, said + ran, follows=earlier.indexed.version if earlier else "")


def _add_requests(said: list[PastMessage], request_of: RequestOf) -> bool:
    """Give the person's first messages their `request`, up to one that is not all pasted. Return whether one is."""
    places = [place for place, past in enumerate(said) if past.message.role == "user"]
    for place in places[:OPENING_REQUESTS]:
        request = request_of(said[place].message)
        said[place] = said[place]._replace(request=request)
        if request:
            return True
    return False
