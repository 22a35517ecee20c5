"""The sessions that have not been read yet: how many there are, and what reading them would cost."""

from collections import Counter
from math import ceil

import msgspec

from dshmem_core.base.replies import plural
from dshmem_core.organize import schedule
from dshmem_core.organize.ledger import read_ledger
from dshmem_core.organize.model.limits import BYTES_PER_TOKEN, read_limits
from dshmem_core.organize.reading.chunks import unread_chunks
from dshmem_core.organize.reading.stretch import read_stretch
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.runtime.sessions import SessionLog

USUAL_OVERHEAD_BYTES = 12_000  # of a request: the instructions, the known facts and the brief
EXCERPT_SHARE = 0.4  # of a prompt that is held to a small context


class Estimate(msgspec.Struct, frozen=True):
    """Roughly what it takes to read a backlog."""

    sessions: int
    text_bytes: int
    requests: int
    input_tokens: int
    max_output_tokens: int

    def in_words(self) -> str:
        if not self.sessions:
            return "No session waits for this model."
        return (
            f"To read: {plural(self.sessions, 'session')}, {self.text_bytes:,} bytes. That takes about"
            f" {plural(self.requests, 'request')}, {self.input_tokens:,} tokens in and at most"
            f" {self.max_output_tokens:,} out."
        )


def unread_logs(runtime: Runtime) -> list[SessionLog]:
    """The logs that have changed since they were last read, less those that are kept out. None is opened for it."""
    ledger = read_ledger(runtime.store.disk).ledger
    unread = [log for log in runtime.sessions.logs([]) if not ledger.is_fully_read(log)]
    return [log for log in unread if not runtime.privacy.why_kept_out(log)]


def estimate(runtime: Runtime) -> Estimate:
    """The cost of all that may go to this model. The logs are read one at a time, and no model is called."""
    ledger = read_ledger(runtime.store.disk).ledger
    logs = [log for log in unread_logs(runtime) if schedule.may_send(runtime, log)]
    sessions = 0
    bytes_by_project: Counter[str] = Counter()
    for done, log in enumerate(logs, start=1):
        chunks = unread_chunks(runtime, ledger, log, read_stretch(runtime.sessions, ledger, log, record=False))
        if chunks:
            sessions += 1
        for chunk in chunks:
            bytes_by_project[chunk.project.name] += chunk.prompt_bytes
        runtime.cache.progress("Measuring", done, len(logs))

    limits = read_limits(runtime)
    excerpt_bytes = limits.excerpt_bytes(runtime.settings.request_bytes)
    overhead_bytes = USUAL_OVERHEAD_BYTES
    if limits.prompt_bytes:
        excerpt_bytes = min(excerpt_bytes, ceil(limits.prompt_bytes * EXCERPT_SHARE))
        overhead_bytes = min(overhead_bytes, limits.prompt_bytes - excerpt_bytes)
    requests = sum(ceil(size / excerpt_bytes) for size in bytes_by_project.values())
    requests = max(requests, ceil(sessions / runtime.settings.scan_sessions))
    text_bytes = bytes_by_project.total()
    input_tokens = round((text_bytes + requests * overhead_bytes) // BYTES_PER_TOKEN, -2)
    return Estimate(sessions, text_bytes, requests, input_tokens, requests * limits.reply_tokens)
