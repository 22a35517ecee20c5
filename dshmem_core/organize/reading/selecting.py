"""Which sessions a run reads, and which it skips."""

from collections import Counter

import msgspec

from dshmem_core.organize import schedule
from dshmem_core.organize.ledger import Ledger, ReadCursor, cursor_after, editing_ledger, read_ledger
from dshmem_core.organize.model import model_name
from dshmem_core.organize.reading.batches import SessionQueue
from dshmem_core.organize.reading.chunks import for_audience, unread_chunks
from dshmem_core.organize.reading.stretch import read_stretch
from dshmem_core.organize.report import MAX_SKIPS_REPORTED, FailedSession, SkippedSession
from dshmem_core.organize.run_log import recent_runs
from dshmem_core.organize.state import Run
from dshmem_core.runtime.privacy import EXCLUDED
from dshmem_core.runtime.sessions import SessionLog
from dshmem_core.store.disk import Disk
from dshmem_core.store.transaction import Transaction

MAX_RUNS_RECALLED = 30  # a failure that is further back in the run log is forgotten


def select_sessions(run: Run) -> list[SessionQueue]:
    """The unread parts of the most recent sessions: oldest first, but those that have failed last.

    A log with nothing to read is noted in the ledger, so that it is not opened again until it changes. A model is
    sent every project's sessions. A caller that answers the requests itself gets only those of the run's audience.
    """
    runtime = run.runtime
    ledger, problem = read_ledger(runtime.store.disk)
    if problem:
        run.warnings.append(problem)
    failed = _standing_failures(runtime.store.disk, ledger)
    failures = Counter(failure.session for failure in failed)
    cut_offs = Counter(failure.session for failure in failed if failure.cut_off)

    caller_answers = not model_name(runtime)
    queues: list[SessionQueue] = []
    finished: dict[str, ReadCursor] = {}
    logs = runtime.sessions.logs(run.warnings)
    if run.oldest_first:
        logs.reverse()
    for log in sorted(logs, key=lambda log: failures[log.key]):
        if ledger.is_fully_read(log) or not _may_open(run, log, caller_answers=caller_answers):
            continue
        if len(queues) >= run.max_sessions:
            run.report.sessions_pending += 1
            continue

        session = read_stretch(runtime.sessions, ledger, log, record=not run.dry_run)
        if run.audience.sees_any(session.projects.values()):
            run.shown_sessions.add(log.key)
            if session.warning:
                run.warnings.append(session.warning)
        chunks = unread_chunks(runtime, ledger, log, session)
        if caller_answers and chunks:
            chunks = for_audience(chunks, run.audience)
            if not chunks:
                run.sessions_for_others += 1
                continue
        if chunks:
            queues.append(SessionQueue(log.key, chunks, failures[log.key], cut_offs[log.key], session.has_more))
        elif session.has_more and session.messages:  # nothing in this stretch is to be sent
            finished[log.key] = cursor_after(session.messages[-1])
            run.report.sessions_pending += 1
        elif session.warning and not session.messages:
            _report_skip(run, log, "damaged, or in an unknown format")
        else:
            finished[log.key] = msgspec.structs.replace(ledger.cursor(log.key), fingerprint=log.fingerprint)
            if session.skip:
                _report_skip(run, log, session.skip)

    if finished or problem:  # saving is also what archives a damaged ledger
        _save_cursors(run, finished)
    return sorted(queues, key=lambda queue: (queue.failures, queue.unread_since))


def _standing_failures(disk: Disk, ledger: Ledger) -> list[FailedSession]:
    """The recent failures of sessions that have not been read any further since.

    They come from the run log, so that a run that fails can leave the ledger as it was.
    """
    failures: list[FailedSession] = []
    for logged in recent_runs(disk, MAX_RUNS_RECALLED):
        failures += msgspec.convert(logged.get("sessions_failed", []), list[FailedSession])
    return [failure for failure in failures if failure.since == ledger.cursor(failure.session).time]


def _may_open(run: Run, log: SessionLog, *, caller_answers: bool) -> bool:
    """Whether this run may read a log that has changed. One that it may not is counted in the report."""
    is_seen = run.runtime.sessions.is_seen_by(log, run.audience)  # None if only opening it would tell
    if is_seen:
        run.shown_sessions.add(log.key)
    if run.runtime.privacy.why_kept_out(log) == EXCLUDED:  # its cursor stays, since the setting may change
        _report_skip(run, log, EXCLUDED)
        return False
    if caller_answers and is_seen is False:
        run.sessions_for_others += 1
        return False
    why = _why_left_alone(run, log)
    if why:
        _report_skip(run, log, why)
        run.report.sessions_pending += 1
        run.sessions_left_alone += 1
        return False
    return True


def _why_left_alone(run: Run, log: SessionLog) -> str | None:
    if not schedule.may_send(run.runtime, log):
        return f"{log.host} sessions go only to {log.host}, unless model_url is set"
    if run.nightly and schedule.is_idle(run.runtime, log):
        return f"idle for over {schedule.MAX_IDLE_DAYS} days, so left to `dshmem organize --all`"
    return None


def _report_skip(run: Run, log: SessionLog, why: str) -> None:
    if len(run.report.sessions_skipped) < MAX_SKIPS_REPORTED:
        run.report.sessions_skipped.append(SkippedSession(log.key, why))


def _save_cursors(run: Run, cursors: dict[str, ReadCursor]) -> None:
    def save(transaction: Transaction) -> None:
        with editing_ledger(transaction, run.runtime.clock) as ledger:
            ledger.sessions.update(cursors)

    run.write(save)
