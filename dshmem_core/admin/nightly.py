"""The nightly job: up to three organize runs, then a sync if that is set up."""

from dshmem_core.base.errors import DshmemError
from dshmem_core.base.log import log_failure
from dshmem_core.organize import schedule
from dshmem_core.organize.ledger import editing_ledger, read_ledger
from dshmem_core.organize.run_log import append_run
from dshmem_core.organize.series import run_night
from dshmem_core.runtime.privacy import is_nested
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.store.layout import ORGANIZE_LOCK
from dshmem_core.store.transaction import Transaction
from dshmem_core.sync.run import is_set_up, sync
from hookspecs.tools import Result


def run_nightly(context: CallContext) -> Result | None:
    """The report of tonight's job; None if it is not due, or another process is at it."""
    runtime = context.runtime
    if is_nested(context.folder) or not _is_due(runtime):
        return None
    with runtime.store.disk.try_job_lock(ORGANIZE_LOCK) as locked:
        if not locked or not _is_due(runtime):  # another process may have done it in the meantime
            return None
        _record_attempt(runtime)  # first, so that a run that fails is not tried over and over
        organized = run_night(runtime)
    if is_set_up(runtime):
        return _with_sync(runtime, organized)
    return organized


def _is_due(runtime: Runtime) -> bool:
    ledger = read_ledger(runtime.store.disk).ledger
    return schedule.is_due(runtime, ledger.nightly)


def _record_attempt(runtime: Runtime) -> None:
    def record(transaction: Transaction) -> None:
        with editing_ledger(transaction, runtime.clock) as ledger:
            ledger.nightly[schedule.reader(runtime)] = runtime.clock.now()

    runtime.store.write(record)


def _with_sync(runtime: Runtime, organized: Result) -> Result:
    """Sync, and return one result for that and the organize run."""
    data = dict(organized.data)
    try:
        synced = sync(runtime, None)
    except DshmemError as error:
        synced = Result(f"The sync failed. {error}", {"error": str(error)}, ok=False)
        data["errors"] = [*data["errors"], synced.text]
    if not synced.ok or synced.data["conflicts"] or synced.data["held_back"]:
        _log_sync(runtime, synced)
    data["sync"] = synced.data
    return Result(f"{organized.text}\n{synced.text}", data, ok=organized.ok and synced.ok)


def _log_sync(runtime: Runtime, synced: Result) -> None:
    """Put a sync that needs attention in the run log, since nobody is watching at night."""
    try:
        runtime.store.write(lambda transaction: append_run(transaction, runtime.clock, {"sync": synced.data}))
    except DshmemError as error:
        log_failure("Logging the nightly sync", error)
