"""Which sessions a run reads, and which it skips."""

from collections import Counter

import msgspec

from dshmem_core.organize import schedule
from dshmem_core.organize.batches import Queue, unread
from dshmem_core.organize.ledger import Ledger, Mark
from dshmem_core.organize.report import Report, recent_runs
from dshmem_core.runtime.runtime import Runtime


def select_sessions(
    runtime: Runtime, ledger: Ledger, report: Report, warnings: list[str], *, most: int, nightly: bool
) -> tuple[list[Queue], dict[str, Mark]]:
    """The unread parts of the most recent sessions, oldest first and failed ones last; and marks for those with none.

    Failures are counted from the run log, so that a failed run leaves the ledger as it was.
    """
    failed = [one for run in recent_runs(runtime.store.disk, 30) for one in run.get("sessions_failed", ())]
    failed = [one for one in failed if one["since"] == ledger.sessions.get(one["session"], Mark()).time]
    failures = Counter(one["session"] for one in failed)
    cut_offs = Counter(one["session"] for one in failed if one["cut_off"])
    queues, settled = list[Queue](), dict[str, Mark]()
    for source in sorted(runtime.sessions.logs(warnings), key=lambda source: failures[source.key]):
        if ledger.is_settled(source):
            continue
        why = ""
        if not schedule.may_send(runtime, source):
            why = f"{source.host} sessions go only to {source.host}, unless model_url is set"
        elif nightly and schedule.is_idle(source):
            why = "idle for over 14 days, so left to a manual run"
        elif len(queues) >= most:
            report.sessions_pending += 1
        else:
            session = runtime.sessions.read(source)
            warnings += filter(None, [session.warning])
            if pieces := unread(runtime, ledger, source, session.messages):
                queues.append(Queue(source.key, pieces, failures[source.key], cut_offs[source.key]))
            elif session.warning and not session.messages:
                why = "damaged, or in an unknown format"
            else:
                why, mark = session.skip, ledger.sessions.get(source.key, Mark())
                settled[source.key] = msgspec.structs.replace(mark, log=source.signature[:2])
        if why and len(report.sessions_skipped) < 200:
            report.sessions_skipped.append({"session": source.key, "why": why})
    return sorted(queues, key=lambda queue: (queue.failures, queue.pieces[0].message.time)), settled
