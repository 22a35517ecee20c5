"""One organize run, in its five steps: merge candidates, read sessions, ask, apply, shard."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from dshmem_core.base import replies
from dshmem_core.base.errors import DshmemError, InputError, ModelError
from dshmem_core.base.masking import MASK, MASKED_NOTICE, mask
from dshmem_core.base.text import size
from dshmem_core.organize import schedule, sharding
from dshmem_core.organize.batches import Piece, Queue, brief_keys, gather, next_batch, unread
from dshmem_core.organize.ledger import Ledger, Mark, Ticket, digest, read_ledger, write_ledger
from dshmem_core.organize.model import BadReply, ask, model_name, parse_reply
from dshmem_core.organize.proposals import Applier
from dshmem_core.organize.report import Report, append_run
from dshmem_core.organize.selecting import select_sessions
from dshmem_core.runtime.registry import ORGANIZER, plugin_errors
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.store.brief import read_brief
from dshmem_core.store.fact_index import FACTS
from dshmem_core.store.notes import adopt_origins, merge_candidates
from dshmem_core.store.transaction import Transaction
from hookspecs.organizing import Prompt
from hookspecs.tools import Result

# A request that goes back to an agent is a tool result, and hosts cut those short.
_EXCERPT_BYTES, _TICKET_EXCERPT_BYTES, _PROMPT_BYTES = 48_000, 16_000, 200_000
LOCK = ".organize.lock"
_STALE = "That ticket is stale or was already used. Organize without one to get a new request."


def organize(
    caller: CallContext,
    dry_run: bool = False,
    scan_sessions: int = 0,
    reshard: bool = False,
    ticket: str = "",
    reply: str = "",
) -> Result:
    if bool(ticket) != bool(reply):
        raise InputError("ticket and reply go together.")
    run = Run(caller.runtime, dry_run=dry_run, scan=scan_sessions)
    if dry_run:
        return run.steps(reshard, ticket, reply)
    with caller.runtime.store.disk.try_job_lock(LOCK) as alone:
        if alone:
            return run.steps(reshard, ticket, reply)
    busy = Report(status="busy")
    return replies.reply(busy.lines()[:1], msgspec.to_builtins(busy))


class Run:
    def __init__(self, runtime: Runtime, *, dry_run: bool = False, scan: int = 0, nightly: bool = False) -> None:
        self._runtime, self._dry_run, self._nightly = runtime, dry_run, nightly
        self._scan = scan or runtime.settings.scan_sessions
        self._report, self._warnings, self._masked = Report(dry_run=dry_run), list[str](), False
        self._request: dict[str, Any] = {}

    def steps(self, reshard: bool = False, ticket: str = "", reply: str = "") -> Result:
        runtime, report = self._runtime, self._report
        answered = self._take_reply(ticket, reply) if ticket else None
        with self._recorded():
            if not ticket:
                report.merged = runtime.store.write(merge_candidates, dry_run=self._dry_run)
                runtime.store.write(adopt_origins, dry_run=self._dry_run)
        if reshard and not runtime.store.read(lambda catalog: catalog.shards):
            self._warnings.append("The memory has no shards yet, so there are none to regroup.")
        if not (ticket and (report.errors or self._dry_run)):
            with self._recorded():
                queues = self._read_sessions()
                if model_name(runtime) and not ticket:
                    self._ask_model(queues, reshard)
                elif queues and self._nightly:
                    report.status = "no_model"
                elif queues:
                    self._hand_out(queues, answered)
                report.sessions_pending += len(queues)
            with self._recorded():
                report.moved = sharding.shard(runtime, self._ask_layout, reshard=reshard, dry_run=self._dry_run)
        if report.errors:
            report.status = "failed"
        elif report.status == "ok" and not (
            report.sessions_read or report.sessions_pending or report.moved or report.merged
        ):
            report.status = "nothing_new"
        if not self._dry_run:
            with self._recorded():
                runtime.store.write(lambda change: append_run(change, runtime.clock, msgspec.to_builtins(report)))
        return self._result()

    def _result(self) -> Result:
        report, request = self._report, self._request
        lines = [*report.lines(), MASKED_NOTICE * self._masked]
        if request:
            how = f'Answer it, then call memory_organize with ticket "{request["ticket"]}" and your JSON as reply.'
            lines += [how if request["ticket"] else "A dry run gives no ticket.", "\n" + request["prompt"]]
        warnings = self._warnings + self._runtime.store.read(lambda catalog: catalog.problems)
        data = msgspec.to_builtins(report) | request
        return replies.reply(lines, data, warnings, ok=not report.errors and report.status != "no_model")

    @contextmanager
    def _recorded(self) -> Iterator[None]:
        """A step that fails is reported, and the next still runs."""
        try:
            yield
        except DshmemError as error:
            self._report.errors.append(mask(str(error))[:1000])

    def update_ledger(self, edit: Callable[[Ledger, Transaction], Any]) -> Any:
        """Change the ledger, together with whatever else `edit` writes."""

        def job(change: Transaction) -> Any:
            ledger = read_ledger(change.disk)[0]
            result = edit(ledger, change)
            write_ledger(change, ledger, self._runtime.clock)
            return result

        return self._runtime.store.write(job, dry_run=self._dry_run)

    def _read_sessions(self) -> list[Queue]:
        ledger, problem = read_ledger(self._runtime.store.disk)
        self._warnings += filter(None, [problem])
        queues, settled = select_sessions(
            self._runtime, ledger, self._report, self._warnings, most=self._scan, nightly=self._nightly
        )
        if settled or problem:
            self.update_ledger(lambda ledger, change: ledger.sessions.update(settled))
        return queues

    def _prompt(self, batch: list[Piece]) -> tuple[Prompt, tuple[str, str]]:
        """The request for a batch, and the digests of the two parts of the brief that it shows."""
        runtime, choice = self._runtime, self._runtime.settings.organizer
        brief = read_brief(runtime.store.disk, runtime.clock)[0]
        material = runtime.store.read(lambda catalog: gather(runtime, catalog, batch, brief))
        self._masked |= any(MASK in piece.text for piece in batch)
        with plugin_errors(ORGANIZER, choice):
            system, user = runtime.plugins.get(ORGANIZER, choice).prompt(material)
            if size(system) + size(user) > _PROMPT_BYTES:
                raise ValueError(f"its prompt is over the limit of {_PROMPT_BYTES:,} bytes")
        general, own = (digest(brief.part(*keys)) for keys in brief_keys(batch[0].project))
        return Prompt(system, user), (general, own)

    def _apply(
        self, batch: list[Piece], answer: Callable[[], dict[str, Any]], shown: tuple[str, str], ticket: str = ""
    ) -> None:
        """Write one reply and move the ledger on, as one change. A failure is recorded, and raised."""
        keys = list(dict.fromkeys(piece.key for piece in batch))

        def edit(ledger: Ledger, change: Transaction) -> Report:
            ledger.sessions.update({piece.key: piece.mark for piece in batch})
            ledger.tickets.pop(ticket, None)
            ledger.organized[schedule.reader(self._runtime)] = self._runtime.clock.now()
            return Applier(self._runtime, change, batch).apply(reply, shown)

        try:
            reply = answer()
            self._report.absorb(self.update_ledger(edit))
        except DshmemError as error:
            marks = read_ledger(self._runtime.store.disk)[0].sessions
            cut_off = isinstance(error, BadReply) and error.cut_off
            self._report.sessions_failed += [
                {"session": key, "since": marks.get(key, Mark()).time, "cut_off": cut_off} for key in keys
            ]
            self._report.sessions_pending += len(keys)
            raise
        self._report.sessions_read += [key for key in keys if key not in self._report.sessions_read]

    def _ask_model(self, queues: list[Queue], reshard: bool) -> None:
        runtime, report = self._runtime, self._report
        placing = runtime.store.read(lambda catalog: sharding.files_to_place(runtime, catalog, reshard))
        most = max(1, runtime.settings.max_requests - bool(placing and (reshard or placing == [FACTS])))
        total, unreachable = sum(len(queue.pieces) for queue in queues), 0
        while queues and report.requests < most and unreachable < 2:
            runtime.cache.progress("Organizing", total - sum(len(queue.pieces) for queue in queues), total)
            batch = next_batch(queues, _EXCERPT_BYTES)
            with self._recorded():
                try:
                    prompt, shown = self._prompt(batch)
                    self._apply(batch, lambda: ask(runtime, prompt, report), shown)  # noqa: B023
                    unreachable = 0
                except DshmemError as error:
                    unreachable += 0 if isinstance(error, BadReply) else 1 if isinstance(error, ModelError) else 2
                    queues[:] = [queue for queue in queues if all(piece.key != queue.key for piece in batch)]
                    raise
        runtime.cache.progress("Organizing", total, total)

    def _ask_layout(self, system: str, user: str) -> dict[str, Any]:
        if model_name(self._runtime) and self._report.requests < self._runtime.settings.max_requests:
            try:
                return ask(self._runtime, Prompt(system, user), self._report)
            except ModelError as error:
                self._warnings.append(mask(f"The shards were grouped without the model. {error}"))
        return {}

    def _hand_out(self, queues: list[Queue], answered: Ticket | None) -> None:
        """Return the next request to the caller. The caller's own talk since the first does not make another."""
        runtime, now = self._runtime, self._runtime.clock.now()
        until, round = (answered.until, answered.round + 1) if answered else (now, 1)
        waiting = [queue for queue in queues if not answered or queue.pieces[0].message.time <= until]
        if not waiting or round > runtime.settings.max_requests:
            return
        batch = next_batch(waiting, _TICKET_EXCERPT_BYTES)
        prompt, shown = self._prompt(batch)
        name = _ticket_name(batch, now)

        def edit(ledger: Ledger, change: Transaction) -> None:
            live = [(key, one) for key, one in ledger.tickets.items() if not one.is_expired]
            ledger.tickets = dict(live[-7:]) | {
                name: Ticket(now, dict(Counter(p.key for p in batch)), shown, round, until)
            }

        self.update_ledger(edit)
        self._request = {"prompt": f"{prompt.system}\n\n{prompt.user}", "ticket": None if self._dry_run else name}
        self._report.status = "needs_reply"

    def _take_reply(self, name: str, reply: str) -> Ticket:
        """Apply the reply to a ticket, if the sessions still stand where they stood when it was issued."""
        runtime = self._runtime
        ledger = read_ledger(runtime.store.disk)[0]
        ticket = ledger.tickets.get(name)
        if ticket is None or ticket.is_expired:
            raise InputError(_STALE)
        sources, batch = {source.key: source for source in runtime.sessions.logs([])}, list[Piece]()
        for key, count in ticket.pieces.items():
            if source := sources.get(key):
                batch += list(unread(runtime, ledger, source, runtime.sessions.read(source).messages))[:count]
        if _ticket_name(batch, ticket.issued) != name:
            raise InputError(_STALE)
        with self._recorded():
            self._apply(batch, lambda: parse_reply(reply), ticket.brief, name)
        return ticket


def _ticket_name(batch: list[Piece], issued: str) -> str:
    return "t" + digest(issued + "".join(f"{piece.ref} {piece.start} {piece.text}\n" for piece in batch))
