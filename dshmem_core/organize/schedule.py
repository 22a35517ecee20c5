"""When the nightly run is due, and whose sessions a run may send to its model.

A hook imports this at the start of every session, so it must import nothing that only a run needs.
"""

from collections.abc import Mapping
from datetime import date, time, timedelta

from dshmem_core.base.dates import stamp
from dshmem_core.organize.ledger import read_ledger
from dshmem_core.organize.model import model_name
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.runtime.session_projects import EVERYONE, NO_PROJECT, Audience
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


def audience(context: CallContext, *, all_projects: bool = False) -> Audience:
    """Whose sessions a caller is handed by a run.

    An agent outside any project gets only the sessions that were outside any too. A person or a program that has no
    folder at all stands above the projects.
    """
    is_hosts_agent = context.runtime.host_options.host and not model_name(context.runtime)
    is_placed = context.project.name or context.folder or is_hosts_agent
    if all_projects or not is_placed:
        return EVERYONE
    return Audience(context.project)


def reader_for(runtime: Runtime, audience: Audience) -> str:
    """The same for a run that a caller answers for one project, since that does not count for the others."""
    if audience.project is None or model_name(runtime):
        return reader(runtime)
    return f"{reader(runtime)} in {audience.project.name or 'no project'}"


def is_idle(runtime: Runtime, log: SessionLog) -> bool:
    """Whether a session is too old for a run that nobody asked for."""
    return log.modified < stamp(runtime.clock.moment() - timedelta(days=MAX_IDLE_DAYS))


def is_due(runtime: Runtime, last_runs: Mapping[str, str], name: str = "") -> bool:
    """Whether `daily_time` has come round since the time in `last_runs` under `name`, or else under this reader's."""
    clock = runtime.clock
    today = date.fromisoformat(clock.today())
    last_run = last_runs.get(name or reader(runtime), "")
    end_of_tomorrow = clock.at(str(today + timedelta(days=1)))
    if last_run > end_of_tomorrow:  # written while the clock was wrong, and must not put off every run until then
        return True

    daily_time = time.fromisoformat(runtime.settings.daily_time)
    due_since = clock.at(str(today), daily_time)
    if due_since > clock.now():
        due_since = clock.at(str(today - timedelta(days=1)), daily_time)
    return last_run < due_since


def has_work(context: CallContext) -> bool:
    """Whether a run is due and would find something new in another session. A model reads every project's."""
    runtime = context.runtime
    ledger = read_ledger(runtime.store.disk).ledger
    has_model = bool(model_name(runtime))
    if has_model and not is_due(runtime, ledger.nightly):  # without one, a night's attempt has read nothing
        return False
    if not is_due(runtime, ledger.organized):
        return False
    callers = audience(context, all_projects=has_model)
    if not is_due(runtime, ledger.organized, reader_for(runtime, callers)):
        return False
    in_project = not callers.sees(NO_PROJECT)
    waiting = []
    for log in runtime.sessions.logs([]):
        if is_idle(runtime, log):
            break  # the newest come first, so the thousands that may follow are idle too
        if log.log.id == context.session or ledger.is_fully_read(log, in_project=in_project):
            continue
        if may_send(runtime, log):
            waiting.append(log)
    let_in = [log for log in waiting if not runtime.privacy.why_kept_out(log)]
    return runtime.session_endings.any_seen_by(let_in, callers)
