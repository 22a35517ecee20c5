"""Making the next request as large as the settings allow, and no larger than the model takes."""

from collections import deque
from typing import NamedTuple

from dshmem_core.base.text import first_bytes, size
from dshmem_core.organize.asking.requests import Request, build_request
from dshmem_core.organize.reading.batches import Batch, SessionQueue, take_batch
from dshmem_core.organize.reading.chunks import OVERHEAD_BYTES, MessageChunk
from dshmem_core.organize.state import Run

MIN_EXCERPT_BYTES = 800  # less is not worth a request
MIN_STEP_BYTES = 200  # by which the excerpts shrink while the prompt is too large
KNOWN_SHARE = 1 / 3  # of the room in a tight prompt, for the facts, the candidates and the brief


class Fitted(NamedTuple):
    """A request, and what it leaves."""

    batch: Batch
    request: Request
    rest: list[SessionQueue]
    """The queues without the batch. Those that were passed in stay whole, for a smaller try."""


def next_request(run: Run, queues: list[SessionQueue]) -> Fitted:
    """The request for the front of the queues. The smallest one may be over the limits, which are guesses."""
    request_bytes = run.runtime.settings.request_bytes
    excerpt_bytes = run.limits.excerpt_bytes(request_bytes)
    fitted = _take(run, queues, excerpt_bytes, known_bytes=request_bytes)
    limit = run.suspected_cut.next_prompt_bytes or run.limits.prompt_bytes
    if not limit or fitted.request.prompt_bytes <= limit:
        return fitted

    room = max(0, limit - size(fitted.request.prompt.system))
    known_bytes = min(request_bytes, int(room * KNOWN_SHARE))
    excerpt_bytes = min(excerpt_bytes, room)
    while True:
        fitted = _take(run, queues, max(excerpt_bytes, MIN_EXCERPT_BYTES), known_bytes)
        excess = fitted.request.prompt_bytes - limit
        if excess <= 0 or excerpt_bytes <= MIN_EXCERPT_BYTES:
            return fitted
        excerpt_bytes = min(excerpt_bytes, fitted.batch.prompt_bytes) - max(excess, MIN_STEP_BYTES)


def _take(run: Run, queues: list[SessionQueue], excerpt_bytes: int, known_bytes: int) -> Fitted:
    rest = [queue._replace(chunks=deque(queue.chunks)) for queue in queues]
    _split_first_words(rest[0].chunks, excerpt_bytes)
    batch = take_batch(rest, excerpt_bytes)
    request = build_request(run, batch, known_bytes)
    return Fitted(batch, request, [queue for queue in rest if queue.chunks])


def _split_first_words(chunks: deque[MessageChunk], max_bytes: int) -> None:
    """Split the person's first chunk in two if it would not fit. Every batch holds that one, and cannot trim it."""
    index = next((index for index, chunk in enumerate(chunks) if chunk.message.role == "user"), None)
    if index is None:
        return
    chunk = chunks[index]
    room = max_bytes // 2 if index else max_bytes  # the rest is for what it replies to
    fitting = first_bytes(chunk.text, room - OVERHEAD_BYTES)
    middle = chunk.start + len(fitting)
    if middle < chunk.end:
        chunks[index] = chunk._replace(start=middle, trimmed=chunk.trimmed[len(fitting) :])
        chunks.insert(index, chunk._replace(end=middle, trimmed="", fingerprint=None))
