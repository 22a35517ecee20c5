"""The messages that a run has learnt from. Once it is undone, no model is sent them again."""

from collections import deque
from collections.abc import Iterable

from dshmem_core.organize.batches import MessageChunk
from dshmem_core.runtime.sessions import SessionLog
from dshmem_core.store.disk import Disk
from dshmem_core.store.undoing.change_log import Read, read_undone


def messages_read(chunks: Iterable[MessageChunk]) -> Read:
    """The messages that these chunks read to their ends."""
    read: Read = {}
    for chunk in chunks:
        if not chunk.is_context and not chunk.cursor_after().offset:
            seq = chunk.message.seq
            first, last = read.get(chunk.session_key, (seq, seq))
            read[chunk.session_key] = (min(first, seq), max(last, seq))
    return read


def without_undone(chunks: deque[MessageChunk], disk: Disk, log: SessionLog) -> deque[MessageChunk]:
    """A log's chunks without those messages. They come up again only if the ledger has been lost or set back."""
    spans = [(*read[log.key], one.time) for one in read_undone(disk) for read in one.read if log.key in read]

    def is_undone(chunk: MessageChunk) -> bool:
        message = chunk.message
        # A log that was numbered anew may give a later message one of those numbers.
        said_at = "" if message.time == log.modified else message.time
        return any(first <= message.seq <= last and said_at <= time for first, last, time in spans)

    return deque(chunk for chunk in chunks if not is_undone(chunk))
