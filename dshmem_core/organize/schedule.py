"""When the nightly run is due, and whose sessions a run may send to its model."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta

from dshmem_core.base.dates import stamp
from dshmem_core.organize.ledger import read_ledger
from dshmem_core.organize.model import model_name
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.runtime.sessions import SessionLog

_IDLE_DAYS = 14


def _may_send_any(runtime: Runtime) -> bool:
    """Whether the user has named a model themselves, which may then read every host's sessions."""
    return bool(runtime.settings.model_url or runtime.settings.organizer_provider or runtime.settings.model)


def may_send(runtime: Runtime, source: SessionLog) -> bool:
    return source.host in ("files", runtime.host_options.host) or _may_send_any(runtime)


def reader(runtime: Runtime) -> str:
    """Whose night this process's run counts for: everyone's, if it has a model that may read all sessions."""
    return "any" if _may_send_any(runtime) and model_name(runtime) else runtime.host_options.host or "files"


def is_idle(source: SessionLog) -> bool:
    """Whether a session is too old for a run that nobody asked for."""
    return source.modified < stamp(datetime.now(UTC) - timedelta(_IDLE_DAYS))


def is_due(runtime: Runtime, last: Mapping[str, str]) -> bool:
    """Whether `daily_time` has come round since this reader's time in `last`."""
    clock, of_day = runtime.clock, time.fromisoformat(runtime.settings.daily_time)
    today = date.fromisoformat(clock.today())
    latest = max(at for days in (0, 1) if (at := clock.at(str(today - timedelta(days)), of_day)) <= clock.now())
    return not latest <= last.get(reader(runtime), "") <= clock.at(str(today + timedelta(1)))


def has_work(caller: CallContext) -> bool:
    runtime = caller.runtime
    ledger = read_ledger(runtime.store.disk)[0]
    return (
        is_due(runtime, ledger.nightly)
        and is_due(runtime, ledger.organized)
        and any(
            source.log.id != caller.session
            and may_send(runtime, source)
            and not is_idle(source)
            and not ledger.is_settled(source)
            for source in runtime.sessions.logs([])
        )
    )
