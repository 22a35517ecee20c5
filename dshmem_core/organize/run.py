"""One organize run, step by step: tidy the store, read sessions, have them answered, shard, and report."""

from collections.abc import Iterator
from functools import partial

import msgspec

from dshmem_core.base import replies
from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import LITERAL_ADVICE, MASKED_NOTICE
from dshmem_core.organize import asking, schedule, sharding, tickets
from dshmem_core.organize.model import model_name
from dshmem_core.organize.report import Report, SkippedSession, Status, append_run
from dshmem_core.organize.selecting import select_sessions
from dshmem_core.organize.state import Run
from dshmem_core.organize.tickets import Handout
from dshmem_core.runtime.runtime import CallContext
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
        if ticket:
            return _resume(run, ticket, reply)
        return start(run)

    if dry_run:
        return carry_out()
    with context.runtime.store.disk.try_job_lock(ORGANIZE_LOCK) as locked:
        if locked:
            return carry_out()
    busy = Report(status="busy")
    return replies.reply([busy.headline()], busy.as_data())


def start(run: Run) -> Result:
    """The report of a run from its first step. The caller holds `LOCK`, unless it is a dry run."""
    with run.step():
        run.report.merged = run.write(merge_candidates)
        run.write(lambda transaction: gather_projects(transaction, run.runtime.clock))
    _warn_if_nothing_to_reshard(run)

    handout = None
    with run.step():
        queues = select_sessions(run)
        if model_name(run.runtime):
            queues = asking.work_through(run, queues)
        elif not run.nightly:
            handout = tickets.hand_out(run, queues)
        elif queues:
            run.report.status = "no_model"
        run.report.sessions_pending += len(queues)

    _shard(run)
    return _finish(run, handout)


def _resume(run: Run, ticket: str, reply: str) -> Result:
    """Apply the caller's reply, and hand out the next request if there is one."""
    answered = tickets.take_reply(run, ticket, reply)
    _warn_if_nothing_to_reshard(run)
    if run.report.errors or run.dry_run:  # no cursor has moved, so the next request would be the same one
        return _finish(run, None)

    handout = None
    with run.step():
        queues = select_sessions(run)
        handout = tickets.hand_out(run, queues, after=answered)
        run.report.sessions_pending += len(queues)

    _shard(run)
    return _finish(run, handout)


def _warn_if_nothing_to_reshard(run: Run) -> None:
    if run.reshard and not run.runtime.store.read(lambda view: view.shards):
        run.warnings.append("The memory has no shards yet, so there are none to regroup.")


def _shard(run: Run) -> None:
    with run.step():
        run.report.moved = sharding.shard(run, partial(asking.ask_for_layout, run))


def _final_status(report: Report, handout: Handout | None) -> Status:
    if report.errors:
        return "failed"
    if handout:
        return "needs_reply"
    if report.status == "no_model":
        return "no_model"
    if report.sessions_read or report.sessions_pending or report.moved or report.merged:
        return "ok"
    return "nothing_new"


def _as_shown(run: Run) -> Report:
    """The report without what was learnt in other projects, and without the names of their sessions."""
    report = run.report
    if run.audience.project is None:
        return report
    return msgspec.structs.replace(
        report,
        added=run.shown.added,
        changed=run.shown.changed,
        candidates=run.shown.candidates,
        refused=run.shown.refused,
        sessions_read=[key for key in report.sessions_read if key in run.shown_sessions],
        sessions_skipped=[_skip_as_shown(run, one) for one in report.sessions_skipped],
        sessions_failed=[one for one in report.sessions_failed if one.session in run.shown_sessions],
    )


def _skip_as_shown(run: Run, skipped: SkippedSession) -> SkippedSession:
    """A skipped log was often not opened, so it may well be the caller's. Its reason is given, but not its id."""
    if skipped.session in run.shown_sessions:
        return skipped
    host, _, _ = skipped.session.partition(":")
    return SkippedSession(f"{host}:?", skipped.why)


def _about_other_projects(run: Run, shown: Report) -> Iterator[str]:
    read = len(run.report.sessions_read) - len(shown.sessions_read)
    if read:
        yield f"Other projects: {replies.plural(read, 'session')} read, and left out of this report."
    if run.sessions_withheld:
        yield f"Other projects: {replies.plural(run.sessions_withheld, 'session')} left for their own agents."


def _finish(run: Run, handout: Handout | None) -> Result:
    """Log the report, and make the reply from it."""
    report = run.report
    report.status = _final_status(report, handout)
    if not run.dry_run:
        with run.step():
            run.write(lambda transaction: append_run(transaction, run.runtime.clock, report.as_logged()))

    shown = _as_shown(run)
    lines = [*shown.lines(), *_about_other_projects(run, shown)]
    data = shown.as_data()
    if run.masked_a_secret:
        lines += [MASKED_NOTICE, f"{LITERAL_ADVICE} A known shape of key is masked even then."]
    if handout:
        lines += handout.lines()
        data["prompt"] = handout.prompt
        data["ticket"] = handout.ticket
    problems = run.runtime.store.read(lambda view: view.problems)
    ok = not report.errors and report.status != "no_model"
    return replies.reply(lines, data, run.warnings + problems, ok=ok)
