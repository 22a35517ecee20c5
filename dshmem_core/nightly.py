"""The nightly job: an organize run, then a sync if that is set up."""

from contextlib import suppress

from dshmem_core.engine import Caller, Engine
from dshmem_core.errors import DshmemError
from dshmem_core.organize import schedule
from dshmem_core.organize.ledger import read_ledger
from dshmem_core.organize.run import LOCK, Run
from dshmem_core.organize.runlog import append_run
from dshmem_core.sync.run import is_set_up, sync
from hookspecs.records import Result


def run_nightly(caller: Caller) -> Result | None:
    """None if it is not due, or another process is at it. It is marked as tried first, so that no failure can loop."""
    engine = caller.engine

    def is_due() -> bool:
        return schedule.is_due(engine, read_ledger(engine.store.disk)[0].nightly)

    if not is_due():
        return None
    run = Run(engine, nightly=True)
    with engine.store.disk.alone(LOCK) as alone:
        if not (alone and is_due()):
            return None
        run.update_ledger(lambda ledger, change: ledger.nightly.update({schedule.reader(engine): engine.clock.now()}))
        result = run.steps()
    return _with_sync(engine, result) if is_set_up(engine) else result


def _with_sync(engine: Engine, organized: Result) -> Result:
    try:
        synced = sync(engine, None)
    except DshmemError as error:
        why = f"The sync failed. {error}"
        synced, errors = Result(why, {"error": str(error)}, ok=False), [*organized.data.get("errors", ()), why]
        organized = organized._replace(data=organized.data | {"errors": errors})
    if not synced.ok or synced.data["conflicts"]:  # nobody is watching, so the log must tell
        with suppress(DshmemError):
            engine.store.write(lambda change: append_run(change, engine.clock, {"sync": synced.data}))
    return Result(
        f"{organized.text}\n{synced.text}", organized.data | {"sync": synced.data}, organized.ok and synced.ok
    )
