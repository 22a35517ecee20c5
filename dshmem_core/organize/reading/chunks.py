"""What is to be sent of a session, cut into chunks that a request can hold."""

from collections import deque
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import NamedTuple

import msgspec

from dshmem_core.base.projects import Project
from dshmem_core.base.text import size
from dshmem_core.organize.ledger import PAST_OPENING, Ledger, Position, ReadCursor, cursor_after
from dshmem_core.organize.reading.excerpts import Chosen, choose, is_bare
from dshmem_core.organize.reading.left_out import UndoneMessages, without_forgotten
from dshmem_core.organize.reading.trimming import GAP, trim_answer, without_long_pastes
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.runtime.session_projects import NO_PROJECT, Audience, project_of
from dshmem_core.runtime.sessions import SessionLog
from dshmem_core.store.messages import PastSession
from hookspecs.hosts import Message

MAX_CHUNK_CHARACTERS = 2_000  # of the person's message
SESSION_ANSWER_BYTES = 16_000  # shared among a session's answers, so that a night's requests hold a heavy day
MAX_ANSWER_BYTES = 2_000
MIN_ANSWER_BYTES = 900  # however many answers share
MAX_PLAN_BYTES = 4_000
OVERHEAD_BYTES = 80  # roughly what a prompt adds around each excerpt or fact


class MessageChunk(NamedTuple):
    """A message of the person or a part of a long one, a trimmed answer, or the remedy for a failed command."""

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
    trimmed: str = ""
    """What is sent, if that is not just the text from `start` to `end`."""
    reply: str = ""
    """For the assistant's message, what the person said next."""
    is_context: bool = False
    """Whether it is a proposal that was read before, and is sent again because the reply has come since."""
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
        return self.trimmed or self.message.text[self.start : self.end]

    @property
    def ends_message(self) -> bool:
        return self.end == len(self.message.text)

    @property
    def prompt_bytes(self) -> int:
        """How much of a request's budget it takes."""
        return size(self.text) + OVERHEAD_BYTES

    def within(self, max_bytes: int) -> "MessageChunk":
        """The chunk with its text trimmed, unless it is the person's."""
        if self.message.role == "user" or size(self.text) <= max_bytes:
            return self
        return self._replace(trimmed=trim_answer(self.message.text, self.reply, max_bytes))

    def cursor_after(self) -> ReadCursor:
        """The session's cursor once this chunk has been read."""
        offset = 0 if self.ends_message else self.end
        return msgspec.structs.replace(cursor_after(self.message), offset=offset, fingerprint=self.fingerprint)


def unread_chunks(runtime: Runtime, ledger: Ledger, log: SessionLog, session: PastSession) -> deque[MessageChunk]:
    """The chunks after a log's cursor, less those that its project's agent or an undone run has read."""
    position = ledger.first_unread(log, session.messages)
    shown = without_forgotten(runtime, log.key, session)
    chunks = _chunks_from(runtime, log, shown, position)
    if log.key + PAST_OPENING in ledger.sessions:
        ahead = ledger.first_unread(log, session.messages, PAST_OPENING)
        if ahead > position:
            last_read = session.messages[ahead.message - 1].seq if ahead.message else -1
            passed = [chunk for chunk in chunks if chunk.message.seq <= last_read and _is_outside_projects(chunk)]
            chunks = deque([*passed, *_chunks_from(runtime, log, shown, ahead)])
    undone = UndoneMessages(runtime.store.disk, log)
    return deque(chunk for chunk in chunks if chunk.message not in undone)


def for_audience(chunks: deque[MessageChunk], audience: Audience) -> deque[MessageChunk]:
    """The first chunks, up to one that the audience may not see. An opening outside any project is passed over."""
    if chunks and _is_outside_projects(chunks[0]) and not audience.sees(NO_PROJECT):
        chunks = past_opening(chunks)
    return deque(takewhile(lambda chunk: audience.sees(chunk.recorded_project), chunks))


def past_opening(chunks: deque[MessageChunk]) -> deque[MessageChunk]:
    """The chunks from the first that is in a project, to be read with the session's second cursor."""
    return deque(chunk._replace(cursor_suffix=PAST_OPENING) for chunk in dropwhile(_is_outside_projects, chunks))


def _is_outside_projects(chunk: MessageChunk) -> bool:
    return chunk.recorded_project == NO_PROJECT


def _chunks_from(runtime: Runtime, log: SessionLog, session: PastSession, position: Position) -> deque[MessageChunk]:
    """What is to be sent from a position on. The last chunk is always of a message, which a cursor can name."""
    memory_dir = runtime.settings.memory_dir
    projects = {folder: project_of(folder, name, memory_dir) for folder, name in session.projects.items()}

    answer_bytes = _answer_bytes(session)
    chunks: deque[MessageChunk] = deque()
    for chosen in choose(session, position.message):
        message = chosen.message
        whole = MessageChunk(
            log.key,
            message,
            start=0,
            end=len(message.text),
            project=projects[message.cwd],
            recorded_project=session.projects[message.cwd],
        )
        if message.role != "user":
            chunks.append(_trimmed(whole, chosen, answer_bytes))
        elif message is session.messages[position.message]:  # only the first can have been read in part
            chunks += _parts(whole, position.offset)
        else:
            chunks += _parts(whole, 0)
    if chunks and not session.has_more:
        chunks[-1] = chunks[-1]._replace(fingerprint=log.fingerprint)
    return chunks


def _answer_bytes(session: PastSession) -> int:
    """How much of each answer is sent. A short session can afford more than a long one."""
    answers = sum(message.role == "assistant" and not message.is_narration for message in session.messages)
    share = SESSION_ANSWER_BYTES // max(1, answers)
    return max(MIN_ANSWER_BYTES, min(share, MAX_ANSWER_BYTES))


def _trimmed(whole: MessageChunk, chosen: Chosen, answer_bytes: int) -> MessageChunk:
    chunk = whole._replace(reply=chosen.reply[:MAX_CHUNK_CHARACTERS], is_context=chosen.is_context)
    if chosen.message.is_plan:
        return chunk.within(MAX_PLAN_BYTES)
    if chosen.is_proposal and is_bare(chosen.reply):  # all that was decided stands in the proposal
        return chunk.within(2 * answer_bytes)
    return chunk.within(answer_bytes)


def _parts(whole: MessageChunk, offset: int) -> Iterator[MessageChunk]:
    """The chunks of the person's message from an offset on."""
    for span_start, span_end in without_long_pastes(whole.message):
        for start in range(max(span_start, offset), span_end, MAX_CHUNK_CHARACTERS):
            part = whole._replace(start=start, end=min(start + MAX_CHUNK_CHARACTERS, span_end))
            if part.end == span_end and span_end < whole.end:
                part = part._replace(trimmed=part.text + GAP)
            yield part
