"""When the nightly run is due, and whose sessions a run may send to its model.

A hook imports this at the start of every session, so it must import nothing that only a run needs.
"""

from collections.abc import Mapping
from datetime import date, time, timedelta

from dshmem_core.base.dates import stamp
from dshmem_core.organize.ledger import read_ledger
from dshmem_core.organize.model import model_name
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.runtime.sessions import SessionLog
from hookspecs.settings import SESSIONS_DIR_HOST

MAX_IDLE_DAYS = 14  # a session that is older is left to a manual run

_EVERY_HOST = "any"  # a reader's name in .sessions.json


def _user_named_a_model(runtime: Runtime) -> bool:
    settings = runtime.settings
    return bool(settings.model_url or settings.organizer_provider or settings.model)


def may_send(runtime: Runtime, log: SessionLog) -> bool:
    """Whether this run's model may see a session. A host's own go only to that host, unless the user named a model."""
    return log.is_shared or log.host == runtime.host_options.host or _user_named_a_model(runtime)


def reader(runtime: Runtime) -> str:
    """The name under which the ledger records this process's runs.

    Each host has a nightly run of its own, since it may read only its own sessions. With a model that may read all
    of them, one run counts for every host.
    """
    if _user_named_a_model(runtime) and model_name(runtime):
        return _EVERY_HOST
    return runtime.host_options.host or SESSIONS_DIR_HOST


def is_idle(runtime: Runtime, log: SessionLog) -> bool:
    """Whether a session is too old for a run that nobody asked for."""
    return log.modified < stamp(runtime.clock.moment() - timedelta(days=MAX_IDLE_DAYS))


def is_due(runtime: Runtime, last_runs: Mapping[str, str]) -> bool:
    """Whether `daily_time` has come round since this reader's time in `last_runs`."""
    clock = runtime.clock
    today = date.fromisoformat(clock.today())
    last_run = last_runs.get(reader(runtime), "")
    end_of_tomorrow = clock.at(str(today + timedelta(days=1)))
    if last_run > end_of_tomorrow:  # written while the clock was wrong, and must not put off every run until then
        return True

    daily_time = time.fromisoformat(runtime.settings.daily_time)
    due_since = clock.at(str(today), daily_time)
    if due_since > clock.now():
        due_since = clock.at(str(today - timedelta(days=1)), daily_time)
    return last_run < due_since


def has_work(context: CallContext) -> bool:
    """Whether a run is due and would find something new in a session other than the caller's."""
    runtime = context.runtime
    ledger = read_ledger(runtime.store.disk).ledger
    if not is_due(runtime, ledger.nightly) or not is_due(runtime, ledger.organized):
        return False
    for log in runtime.sessions.logs([]):
        if log.log.id == context.session:
            continue
        if may_send(runtime, log) and not is_idle(runtime, log) and not ledger.is_fully_read(log):
            return True
    return False
