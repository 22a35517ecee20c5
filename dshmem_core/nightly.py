"""The nightly job: an organize run, then a sync if that is set up."""

from dshmem_core.engine import Caller
from dshmem_core.errors import DshmemError
from dshmem_core.organize import schedule
from dshmem_core.organize.ledger import read_ledger
from dshmem_core.organize.run import LOCK, Run
from dshmem_core.sync.run import is_set_up, sync
from hookspecs.records import Result


def run_nightly(caller: Caller) -> Result | None:
    """None if it is not due, or another process is at it. It is marked as tried first, so that no failure can loop."""
    engine = caller.engine

    def is_due() -> bool:
        return schedule.is_due(engine, read_ledger(engine.store.disk)[0])

    if not is_due():
        return None
    run = Run(engine, nightly=True)
    with engine.store.disk.alone(LOCK) as alone:
        if not (alone and is_due()):
            return None
        run.update_ledger(lambda ledger, change: ledger.nightly.update({schedule.reader(engine): engine.clock.now()}))
        result = run.steps()
    if not is_set_up(engine):
        return result
    try:
        synced = sync(engine, None)
    except DshmemError as error:
        synced = Result(f"The sync failed. {error}", {"error": str(error)}, ok=False)
    return Result(f"{result.text}\n{synced.text}", result.data | {"sync": synced.data}, result.ok and synced.ok)
