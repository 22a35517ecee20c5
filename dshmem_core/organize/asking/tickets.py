"""A run that has no model: it hands each request to the caller with a ticket, and takes the reply in a later call."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from dshmem_core.base.errors import DshmemError, InputError
from dshmem_core.organize import schedule
from dshmem_core.organize.asking.requests import apply_reply, build_request, record_failure
from dshmem_core.organize.ledger import Ledger, Ticket, editing_ledger, read_ledger, text_checksum
from dshmem_core.organize.reading.batches import Batch, SessionQueue, take_batch
from dshmem_core.organize.reading.chunks import MessageChunk, past_opening, unread_chunks
from dshmem_core.organize.reading.stretch import read_stretch
from dshmem_core.organize.state import Run
from dshmem_core.store.transaction import Transaction

MAX_EXCERPT_BYTES = 16_000  # in one request; it goes back as a tool's result, and hosts cut those short
MAX_OPEN_TICKETS = 8
STALE = "That ticket is stale or was already used. Organize without one to get a new request."


class CallerRequest(NamedTuple):
    """A request for the caller to answer."""

    prompt: str
    """The system text and the user text, as one."""
    ticket: str | None
    """The name to send back with the reply; None in a dry run."""

    def lines(self) -> list[str]:
        if self.ticket:
            instruction = f'Answer it, then call memory_organize with ticket "{self.ticket}" and your JSON as reply.'
        else:
            instruction = "A dry run gives no ticket."
        return [instruction, f"\n{self.prompt}"]


def hand_out(run: Run, queues: list[SessionQueue], *, after: Ticket | None = None) -> CallerRequest | None:
    """The next request; None if there is no more to ask in this run. `after` is the ticket that was just answered."""
    now = run.runtime.clock.now()
    round = 1
    until = now
    if after:
        round = after.round + 1
        until = after.until
        # Answering makes the caller's own session grow, which must not bring round after round.
        queues = [queue for queue in queues if queue.unread_since <= until]
    is_all_seen = run.report.sessions_pending == run.sessions_left_alone
    if not queues and is_all_seen and (after or run.report.sessions_skipped):
        _record_done(run)
    if not queues or round > run.runtime.settings.max_requests:
        return None

    batch = take_batch(queues, min(run.runtime.settings.request_bytes, MAX_EXCERPT_BYTES))
    request = build_request(run, batch, run.runtime.settings.request_bytes)
    name = _ticket_name(batch, now)
    chunk_counts = dict(Counter(chunk.session_key for chunk in batch.chunks))
    passed_over = sorted({chunk.session_key for chunk in batch.chunks if chunk.cursor_suffix})
    ticket = Ticket(
        issued=now,
        chunks=chunk_counts,
        brief=request.brief,
        round=round,
        until=until,
        past_opening=passed_over,
        run=run.report.id,
    )
    _save(run, name, ticket)
    prompt = f"{request.prompt.system}\n\n{request.prompt.user}"
    return CallerRequest(prompt, None if run.dry_run else name)


def _record_done(run: Run) -> None:
    """End the notice that a run is due, since all is read that can be."""
    runtime = run.runtime

    def record(transaction: Transaction) -> None:
        with editing_ledger(transaction, runtime.clock) as ledger:
            ledger.organized[schedule.reader_for(runtime, run.audience)] = runtime.clock.now()

    run.write(record)


def _save(run: Run, name: str, ticket: Ticket) -> None:
    """Put a ticket in the ledger, and drop those that have expired or are too many."""
    clock = run.runtime.clock

    def save(transaction: Transaction) -> None:
        with editing_ledger(transaction, clock) as ledger:
            ledger.tickets[name] = ticket
            live = [key for key, one in ledger.tickets.items() if not one.is_expired(clock)]
            ledger.tickets = {key: ledger.tickets[key] for key in live[-MAX_OPEN_TICKETS:]}

    run.write(save)


def take_reply(run: Run, name: str, reply: str) -> Ticket:
    """Apply the reply to a ticket, and return that ticket. A bad reply goes into the report and leaves it open.

    Raises InputError unless the ticket is open and its sessions stand where they stood when it was issued.
    """
    ledger = read_ledger(run.runtime.store.disk).ledger
    ticket = ledger.tickets.get(name)
    if ticket is None or ticket.is_expired(run.runtime.clock):
        raise InputError(STALE)
    batch = _read_again(run, ledger, ticket)
    if _ticket_name(batch, ticket.issued) != name:
        raise InputError(STALE)
    if not batch.is_seen_by(run.audience):
        raise InputError("That ticket is another project's. Answer it there, or with `all_projects`.")
    run.shown_sessions.update(batch.session_keys)
    if ticket.run and not run.dry_run:
        run.report.id = ticket.run
    try:
        apply_reply(run, batch, reply, ticket.brief, ticket=name)
    except DshmemError as error:
        run.record_error(error)
        record_failure(run, batch, error)
    return ticket


def _read_again(run: Run, ledger: Ledger, ticket: Ticket) -> Batch:
    """A ticket's batch, from the logs as they are now."""
    runtime = run.runtime
    logs = {log.key: log for log in runtime.sessions.logs([])}
    chunks: list[MessageChunk] = []
    for key, count in ticket.chunks.items():
        if key in logs:
            session = read_stretch(runtime.sessions, ledger, logs[key], record=not run.dry_run)
            unread = unread_chunks(runtime, ledger, logs[key], session)
            if key in ticket.past_opening:
                unread = past_opening(unread)
            chunks += islice(unread, count)
    return Batch(chunks)


def _ticket_name(batch: Batch, issued: str) -> str:
    """A name that is also a checksum of the batch, so that it tells whether a batch read again is the same."""
    excerpts = "".join(f"{chunk.ref} {chunk.start} {chunk.end} {chunk.message.text}\n" for chunk in batch.chunks)
    return "t" + text_checksum(issued + excerpts)
