"""The nightly job: an organize run, then a sync if that is set up."""

from contextlib import suppress

from dshmem_core.base.errors import DshmemError
from dshmem_core.organize import schedule
from dshmem_core.organize.ledger import read_ledger
from dshmem_core.organize.report import append_run
from dshmem_core.organize.run import LOCK, Run
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.sync.run import is_set_up, sync
from hookspecs.tools import Result


def run_nightly(caller: CallContext) -> Result | None:
    """None if it is not due, or another process is at it. It is marked as tried first, so that no failure can loop."""
    runtime = caller.runtime

    def is_due() -> bool:
        return schedule.is_due(runtime, read_ledger(runtime.store.disk)[0].nightly)

    if not is_due():
        return None
    run = Run(runtime, nightly=True)
    with runtime.store.disk.try_job_lock(LOCK) as alone:
        if not (alone and is_due()):
            return None
        run.update_ledger(lambda ledger, change: ledger.nightly.update({schedule.reader(runtime): runtime.clock.now()}))
        result = run.steps()
    return _with_sync(runtime, result) if is_set_up(runtime) else result


def _with_sync(runtime: Runtime, organized: Result) -> Result:
    try:
        synced = sync(runtime, None)
    except DshmemError as error:
        why = f"The sync failed. {error}"
        synced, errors = Result(why, {"error": str(error)}, ok=False), [*organized.data.get("errors", ()), why]
        organized = organized._replace(data=organized.data | {"errors": errors})
    if not synced.ok or synced.data["conflicts"]:  # nobody is watching, so the log must tell
        with suppress(DshmemError):
            runtime.store.write(lambda change: append_run(change, runtime.clock, {"sync": synced.data}))
    return Result(
        f"{organized.text}\n{synced.text}", organized.data | {"sync": synced.data}, organized.ok and synced.ok
    )
