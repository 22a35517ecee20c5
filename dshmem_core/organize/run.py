"""One organize run, step by step: tidy the store, read sessions, have them answered, shard, and report."""

from collections.abc import Callable
from functools import partial

from dshmem_core.base import replies
from dshmem_core.base.errors import InputError
from dshmem_core.organize import schedule, sharding
from dshmem_core.organize.asking import describing, tickets, with_model
from dshmem_core.organize.asking.tickets import CallerRequest
from dshmem_core.organize.model import model_name
from dshmem_core.organize.reading.batches import SessionQueue
from dshmem_core.organize.reading.selecting import select_sessions
from dshmem_core.organize.report import Report, Status
from dshmem_core.organize.report_text import headline
from dshmem_core.organize.result import result_of
from dshmem_core.organize.run_log import append_run
from dshmem_core.organize.state import Run
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.store.candidates import merge_candidates
from dshmem_core.store.gathering import gather_projects
from dshmem_core.store.layout import ORGANIZE_LOCK
from hookspecs.tools import Result


def organize(
    context: CallContext,
    dry_run: bool = False,
    scan_sessions: int = 0,
    reshard: bool = False,
    ticket: str = "",
    reply: str = "",
    all_projects: bool = False,
) -> Result:
    """The report of a new run or, given a `ticket` and its `reply`, of the next round of one under way.

    Raises InputError for a ticket that is stale. A step that fails is named in the report.
    """
    if bool(ticket) != bool(reply):
        raise InputError("ticket and reply go together.")
    audience = schedule.audience(context, all_projects=all_projects)
    run = Run(context.runtime, audience=audience, dry_run=dry_run, reshard=reshard, scan_sessions=scan_sessions)

    def carry_out() -> Result:
        if ticket.startswith(describing.TICKET_PREFIX):
            return _take_descriptions(run, ticket, reply)
        if ticket:
            return result_of(run, _resume(run, ticket, reply))
        return result_of(run, perform(run))

    if dry_run:
        return carry_out()
    return when_alone(context.runtime, carry_out)


def when_alone(runtime: Runtime, job: Callable[[], Result]) -> Result:
    """The result of `job`, done with the organizer's lock; or a report that another run is under way."""
    with runtime.store.disk.try_job_lock(ORGANIZE_LOCK) as locked:
        if locked:
            return job()
    busy = Report(status="busy")
    return replies.reply([headline(busy)], busy.as_data())


def perform(run: Run) -> CallerRequest | None:
    """Do a run from its first step and log it. The caller holds the organizer's lock, unless it is a dry run."""
    with run.step():
        run.report.merged = run.write(merge_candidates)
        run.write(lambda transaction: gather_projects(transaction, run.runtime.clock))
    _warn_if_nothing_to_reshard(run)

    for_caller = None
    with run.step():
        queues = select_sessions(run)
        if model_name(run.runtime):
            queues = _work_with_model(run, queues)
        elif not run.nightly:
            for_caller = tickets.hand_out(run, queues)
        elif queues:
            run.report.status = "no_model"
        run.report.sessions_pending += len(queues)

    _shard(run)
    was_busy = for_caller or run.report.sessions_pending or run.report.moved
    if not was_busy and not run.report.errors:
        with run.step():
            for_caller = _describe_facts(run)
    _log(run, for_caller)
    return for_caller


def _work_with_model(run: Run, queues: list[SessionQueue]) -> list[SessionQueue]:
    """Return the queues of the sessions that have more to read, less those that failed, which are counted already."""
    long_ones = [queue for queue in queues if queue.has_more]
    left = with_model.work_through(run, queues)
    counted = {queue.key for queue in left} | {failure.session for failure in run.report.sessions_failed}
    return left + [queue for queue in long_ones if queue.key not in counted]


def _describe_facts(run: Run) -> CallerRequest | None:
    """Have the model describe facts that lack a kind or cues. With no model, an agent that asked for a run does it."""
    if model_name(run.runtime):
        with_model.describe_facts(run)
        return None
    if run.nightly or run.dry_run or not run.runtime.host_options.host:
        return None
    question = describing.next_question(run)
    return CallerRequest("\n\n".join(question.prompt), question.ticket) if question else None


def _take_descriptions(run: Run, ticket: str, reply: str) -> Result:
    question = describing.next_question(run)
    if question is None or question.ticket != ticket:
        raise InputError(tickets.STALE)
    with run.step():
        describing.apply_descriptions(run, question, reply)
    _log(run, None)
    return result_of(run)


def _resume(run: Run, ticket: str, reply: str) -> CallerRequest | None:
    """Apply the caller's reply, and hand out the next request if there is one."""
    answered = tickets.take_reply(run, ticket, reply)
    _warn_if_nothing_to_reshard(run)
    if run.report.errors or run.dry_run:  # no cursor has moved, so the next request would be the same one
        _log(run, None)
        return None

    for_caller = None
    with run.step():
        queues = select_sessions(run)
        for_caller = tickets.hand_out(run, queues, after=answered)
        run.report.sessions_pending += len(queues)

    _shard(run)
    _log(run, for_caller, answered=ticket)
    return for_caller


def _warn_if_nothing_to_reshard(run: Run) -> None:
    if run.reshard and not run.runtime.store.read(lambda view: view.shards):
        run.warnings.append("The memory has no shards yet, so there are none to regroup.")


def _shard(run: Run) -> None:
    with run.step():
        run.report.moved = sharding.shard(run, partial(with_model.ask_for_layout, run))


def final_status(run: Run, for_caller: CallerRequest | None) -> Status:
    report = run.report
    if report.errors:
        return "failed"
    if for_caller:
        return "needs_reply"
    if report.status == "no_model":
        return "no_model"
    if report.sessions_read or report.moved or report.merged or report.described:
        return "ok"
    if report.sessions_pending:
        return "waiting"
    return "nothing_new"


def _log(run: Run, for_caller: CallerRequest | None, *, answered: str = "") -> None:
    """Append the report to the run log. `answered` is the ticket whose reply this run has applied."""
    report = run.report
    report.status = final_status(run, for_caller)
    if not run.dry_run:
        logged = report.as_logged()
        if for_caller:
            logged["ticket"] = for_caller.ticket
        if answered:
            logged["answered"] = answered
        with run.step():
            run.write(lambda transaction: append_run(transaction, run.runtime.clock, logged))
