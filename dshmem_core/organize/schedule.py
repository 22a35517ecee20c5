"""When the nightly run is due, and whose sessions a run may send to its model."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta

from dshmem_core.dates import stamp
from dshmem_core.engine import Caller, Engine
from dshmem_core.organize.asking import model_name
from dshmem_core.organize.ledger import read_ledger
from dshmem_core.transcripts import Source

_IDLE_DAYS = 14


def _may_send_any(engine: Engine) -> bool:
    """Whether the user has named a model themselves, which may then read every host's sessions."""
    return bool(engine.settings.model_url or engine.settings.organizer_provider or engine.settings.model)


def may_send(engine: Engine, source: Source) -> bool:
    return source.host in ("files", engine.hosting.host) or _may_send_any(engine)


def reader(engine: Engine) -> str:
    """Whose night this process's run counts for: everyone's, if it has a model that may read all sessions."""
    return "any" if _may_send_any(engine) and model_name(engine) else engine.hosting.host or "files"


def is_idle(source: Source) -> bool:
    """Whether a session is too old for a run that nobody asked for."""
    return source.modified < stamp(datetime.now(UTC) - timedelta(_IDLE_DAYS))


def is_due(engine: Engine, last: Mapping[str, str]) -> bool:
    """Whether `daily_time` has come round since this reader's time in `last`."""
    clock, of_day = engine.clock, time.fromisoformat(engine.settings.daily_time)
    today = date.fromisoformat(clock.today())
    latest = max(at for days in (0, 1) if (at := clock.at(str(today - timedelta(days)), of_day)) <= clock.now())
    return not latest <= last.get(reader(engine), "") <= clock.at(str(today + timedelta(1)))


def has_work(caller: Caller) -> bool:
    engine = caller.engine
    ledger = read_ledger(engine.store.disk)[0]
    return (
        is_due(engine, ledger.nightly)
        and is_due(engine, ledger.organized)
        and any(
            source.log.id != caller.session
            and may_send(engine, source)
            and not is_idle(source)
            and not ledger.is_settled(source)
            for source in engine.transcripts.sources([])
        )
    )
