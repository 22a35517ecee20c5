"""What is new in the sessions, cut into chunks, and taken in batches of bounded size, one project at a time."""

from collections import deque
from collections.abc import Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from dshmem_core.base.projects import Project
from dshmem_core.base.text import size
from dshmem_core.organize.ledger import PAST_OPENING, Ledger, Position, ReadCursor, text_checksum
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.runtime.session_projects import NO_PROJECT, Audience, project_of
from dshmem_core.runtime.sessions import SessionLog
from dshmem_core.store.messages import PastSession
from hookspecs.hosts import Message

MAX_CHUNK_CHARACTERS = 2_000
OVERHEAD_BYTES = 80  # roughly what a prompt adds around each excerpt or fact


class MessageChunk(NamedTuple):
    """A message, or a part of a long one."""

    session_key: str
    """`host:id`."""
    message: Message
    """The whole message."""
    start: int
    """The index of the chunk's first character in the message's text."""
    end: int
    """The index after its last."""
    project: Project
    """Where the message was said."""
    recorded_project: str
    """The name under which the session's project was recorded, which decides who is shown the message."""
    fingerprint: tuple[int, int] | None = None
    """The log's, if this is its last chunk."""
    cursor_suffix: str = ""
    """`PAST_OPENING` if an unread opening was passed over to get here."""

    @property
    def ref(self) -> str:
        return f"{self.session_key}#{self.message.seq}"

    @property
    def cursor_key(self) -> str:
        return self.session_key + self.cursor_suffix

    @property
    def text(self) -> str:
        return self.message.text[self.start : self.end]

    @property
    def prompt_bytes(self) -> int:
        """How much of a request's budget it takes."""
        return size(self.text) + OVERHEAD_BYTES

    def cursor_after(self) -> ReadCursor:
        """The session's cursor once this chunk has been read."""
        ends_message = self.end == len(self.message.text)
        return ReadCursor(
            seq=self.message.seq,
            offset=0 if ends_message else self.end,
            time=self.message.time,
            checksum=text_checksum(self.message.text),
            fingerprint=self.fingerprint,
        )


class SessionQueue(NamedTuple):
    """A session's unread chunks, and how its requests have gone since its cursor last moved."""

    key: str
    """`host:id`."""
    chunks: deque[MessageChunk]
    """Oldest first."""
    failures: int = 0
    """How many of those requests failed."""
    cut_offs: int = 0
    """How many of the failures were replies that ran into the token limit."""

    @property
    def unread_since(self) -> str:
        return self.chunks[0].message.time


class Batch(NamedTuple):
    """The excerpts of one request."""

    chunks: list[MessageChunk]
    """All of one project, and each session's in their order."""

    @property
    def project(self) -> Project:
        return self.chunks[0].project

    @property
    def session_keys(self) -> list[str]:
        return list(dict.fromkeys(chunk.session_key for chunk in self.chunks))

    def is_seen_by(self, audience: Audience) -> bool:
        return all(audience.sees(chunk.recorded_project) for chunk in self.chunks)

    def said_by(self, role: str) -> str:
        """All that the user, or the assistant, says in it."""
        return " ".join(chunk.text for chunk in self.chunks if chunk.message.role == role)


def unread_chunks(runtime: Runtime, ledger: Ledger, log: SessionLog, session: PastSession) -> deque[MessageChunk]:
    """What stands in a log's messages after its cursor, less what its project's agent has read ahead."""
    position = ledger.first_unread(log, session.messages)
    chunks = _chunks_from(runtime, log, session, position)
    if log.key + PAST_OPENING in ledger.sessions:
        ahead = max(position, ledger.first_unread(log, session.messages, PAST_OPENING))
        rest = _chunks_from(runtime, log, session, ahead)
        passed = list(chunks)[: len(chunks) - len(rest)]
        chunks = deque([*filter(_is_outside_projects, passed), *rest])
    return chunks


def for_audience(chunks: deque[MessageChunk], audience: Audience) -> deque[MessageChunk]:
    """The chunks up to the first of another project, past which no cursor can go. Only an opening is passed over."""
    if chunks and _is_outside_projects(chunks[0]) and not audience.sees(NO_PROJECT):
        chunks = past_opening(chunks)
    return deque(takewhile(lambda chunk: audience.sees(chunk.recorded_project), chunks))


def past_opening(chunks: deque[MessageChunk]) -> deque[MessageChunk]:
    """The chunks from the first that is in a project, to be read with the session's second cursor."""
    return deque(chunk._replace(cursor_suffix=PAST_OPENING) for chunk in dropwhile(_is_outside_projects, chunks))


def _is_outside_projects(chunk: MessageChunk) -> bool:
    return chunk.recorded_project == NO_PROJECT


def _chunks_from(runtime: Runtime, log: SessionLog, session: PastSession, position: Position) -> deque[MessageChunk]:
    unread = session.messages[position.message :]
    memory_dir = runtime.settings.memory_dir
    projects = {folder: project_of(folder, name, memory_dir) for folder, name in session.projects.items()}

    chunks: deque[MessageChunk] = deque()
    offset = position.offset
    for message in unread:
        for start in range(offset, len(message.text), MAX_CHUNK_CHARACTERS):
            end = min(start + MAX_CHUNK_CHARACTERS, len(message.text))
            chunks.append(
                MessageChunk(log.key, message, start, end, projects[message.cwd], session.projects[message.cwd])
            )
        offset = 0  # only the first message can have been read in part
    if chunks:
        chunks[-1] = chunks[-1]._replace(fingerprint=log.fingerprint)
    return chunks


def take_batch(queues: Sequence[SessionQueue], max_bytes: int) -> Batch:
    """The next batch, which is taken off the front of the queues. It has one chunk at least.

    A session that has failed goes alone, so that it cannot spoil the request of another. Each reply to it that was
    cut off halves its batch.
    """
    first = queues[0]
    project_name = first.chunks[0].project.name
    together = [first]
    if not first.failures:
        together = [queue for queue in queues if not queue.failures]

    room = max_bytes
    if first.cut_offs:
        unread_bytes = sum(chunk.prompt_bytes for chunk in first.chunks)
        room = min(max_bytes, unread_bytes) // 2**first.cut_offs

    taken: list[MessageChunk] = []
    for queue in together:
        while queue.chunks and queue.chunks[0].project.name == project_name:
            room -= queue.chunks[0].prompt_bytes
            if room < 0 and taken:
                return Batch(taken)
            taken.append(queue.chunks.popleft())
    return Batch(taken)
