"""Making the request for a batch, and writing the reply to it. Both are the same whoever answers."""

from typing import NamedTuple

from dshmem_core.base.errors import DshmemError, PluginError
from dshmem_core.base.masking import MASK
from dshmem_core.organize import schedule
from dshmem_core.organize.applying.brief import part_checksums
from dshmem_core.organize.applying.forgotten import reply_without_forgotten
from dshmem_core.organize.applying.proposals import Applier
from dshmem_core.organize.applying.reply import parse_reply
from dshmem_core.organize.applying.talk import Talk
from dshmem_core.organize.asking.material import gather_material, within
from dshmem_core.organize.ledger import BriefChecksums, editing_ledger, read_ledger
from dshmem_core.organize.model import BadReply
from dshmem_core.organize.model.limits import size_of
from dshmem_core.organize.reading.batches import Batch
from dshmem_core.organize.refs import short_keys
from dshmem_core.organize.report import FailedSession, Report
from dshmem_core.organize.state import Run
from dshmem_core.runtime.registry import ORGANIZER
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.brief import read_brief
from dshmem_core.store.transaction import Transaction
from hookspecs.organizing import Material, Prompt

MAX_PROMPT_BYTES = 200_000  # so that no organizer plugin can run up a large bill


class Request(NamedTuple):
    """What is asked about one batch."""

    prompt: Prompt
    brief: BriefChecksums
    """Of the brief that the prompt shows. That of a part which it leaves out is empty."""

    @property
    def prompt_bytes(self) -> int:
        return size_of(self.prompt)


def build_request(run: Run, batch: Batch, known_bytes: int) -> Request:
    """The organizer plugin's request for a batch, with up to `known_bytes` of the memory. Raises PluginError."""
    runtime = run.runtime
    brief, _, _ = read_brief(runtime.store.disk, runtime.clock)
    material = runtime.store.read(lambda view: gather_material(view, runtime.clock, batch, brief))
    if any(MASK in chunk.text for chunk in batch.chunks):
        run.masked_a_secret = True
    shown = within(material, known_bytes)
    checksums = part_checksums(brief, batch.project)
    if shown.brief != material.brief:
        checksums = checksums._replace(general="")
    if shown.project_brief != material.project_brief:
        checksums = checksums._replace(project="")
    return Request(_prompt(runtime, shown), checksums)


def _prompt(runtime: Runtime, material: Material) -> Prompt:
    choice = runtime.settings.organizer
    prompt = runtime.plugins.get(ORGANIZER, choice).prompt(material)
    failed = f'The {ORGANIZER.noun} "{choice.use}" failed'
    try:
        prompt_bytes = size_of(prompt)
    except UnicodeEncodeError as error:
        raise PluginError(f"{failed}: its prompt holds a lone surrogate, which is not text") from error
    if prompt_bytes > MAX_PROMPT_BYTES:
        raise PluginError(f"{failed}: its prompt is over the limit of {MAX_PROMPT_BYTES:,} bytes")
    return prompt


def apply_reply(run: Run, batch: Batch, text: str, shown: BriefChecksums, *, ticket: str = "") -> None:
    """Write what passes of a reply, move the cursors past its batch and close its ticket, in one transaction.

    Raises BadReply if the reply as a whole is of no use.
    """
    runtime = run.runtime
    reply = parse_reply(text)
    has_something_to_check = reply.claims or reply.has_brief
    talk = Talk(batch.chunks if has_something_to_check else [])  # it is slow to make, so not under the lock
    short = short_keys(log.key for log in runtime.sessions.logs([])) if reply.has_brief else {}

    def apply(transaction: Transaction) -> Report:
        with editing_ledger(transaction, runtime.clock) as ledger:
            for chunk in batch.chunks:
                ledger.sessions[chunk.cursor_key] = chunk.cursor_after()
            ledger.tickets.pop(ticket, None)
            if not ticket:  # a run in two steps counts once its last request is answered
                ledger.organized[schedule.reader_for(runtime, run.audience)] = runtime.clock.now()
        allowed = reply_without_forgotten(transaction.view, reply, batch.project)
        return Applier(runtime, transaction, batch, talk).apply(allowed, shown, short)

    applied = run.write_undoably(apply, read=batch.messages_read())
    run.report.add(applied)
    if batch.is_seen_by(run.audience):
        run.shown.add(applied)
    for key in batch.session_keys:
        if key not in run.report.sessions_read:
            run.report.sessions_read.append(key)


def record_failure(run: Run, batch: Batch, error: DshmemError) -> None:
    """Report the batch's sessions as failed and pending."""
    ledger = read_ledger(run.runtime.store.disk).ledger
    cut_off = isinstance(error, BadReply) and error.cut_off
    for key in batch.session_keys:
        run.report.sessions_failed.append(FailedSession(key, since=ledger.cursor(key).time, cut_off=cut_off))
        run.report.sessions_pending += 1
