"""Taking the sessions' chunks in batches of bounded size, one project at a time."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from dshmem_core.base.projects import Project
from dshmem_core.organize.reading.chunks import OVERHEAD_BYTES, MessageChunk
from dshmem_core.runtime.session_projects import Audience
from dshmem_core.store.undoing.change_log import Read

SQUEEZED_ANSWER_BYTES = 300  # however small a request must be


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
    has_more: bool = False
    """Whether the session is so long that these chunks are not all that is unread."""

    @property
    def unread_since(self) -> str:
        return next(chunk.message.time for chunk in self.chunks if not chunk.is_context)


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

    @property
    def prompt_bytes(self) -> int:
        return sum(chunk.prompt_bytes for chunk in self.chunks)

    def is_seen_by(self, audience: Audience) -> bool:
        return all(audience.sees(chunk.recorded_project) for chunk in self.chunks)

    def messages_read(self) -> Read:
        """The messages that it reads to their ends."""
        read: Read = {}
        for chunk in self.chunks:
            if chunk.ends_message and not chunk.is_context:
                seq = chunk.message.seq
                first, last = read.get(chunk.session_key, (seq, seq))
                read[chunk.session_key] = (min(first, seq), max(last, seq))
        return read


def _next_exchange(chunks: deque[MessageChunk]) -> list[MessageChunk]:
    """The first chunks that must go in one request: one of the person's, with all that it may be the reply to.

    What follows the person's last words in a project goes with those, so that no request is without the person.
    """
    exchange: list[MessageChunk] = []
    own_length = 0  # up to the person's chunk
    for chunk in chunks:
        if chunk.recorded_project != chunks[0].recorded_project:
            break
        if chunk.message.role == "user":
            if own_length:
                return exchange[:own_length]
            own_length = len(exchange) + 1
        exchange.append(chunk)
    return exchange


def _squeezed(exchange: list[MessageChunk], room: int) -> list[MessageChunk]:
    """An exchange that is too large for any request, with all but the person's words trimmed further."""
    others = [chunk for chunk in exchange if chunk.message.role != "user"]
    room -= sum(chunk.prompt_bytes for chunk in exchange if chunk.message.role == "user")
    share = room // max(1, len(others)) - OVERHEAD_BYTES
    return [chunk.within(max(share, SQUEEZED_ANSWER_BYTES)) for chunk in exchange]


def take_batch(queues: Sequence[SessionQueue], max_bytes: int) -> Batch:
    """The next batch, which is taken off the front of the queues. It has one exchange at least.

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
            exchange = _next_exchange(queue.chunks)
            needed = sum(chunk.prompt_bytes for chunk in exchange)
            if needed > room:
                if taken:
                    return Batch(taken)
                exchange = _squeezed(exchange, room)
            room -= needed
            taken += exchange
            for _ in exchange:
                queue.chunks.popleft()
    return Batch(taken)
