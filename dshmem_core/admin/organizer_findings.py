"""What `doctor` says of the organizer: its model, the sessions that wait for it, and its last run."""

from collections.abc import Iterator

from dshmem_core.base.replies import plural
from dshmem_core.organize import schedule
from dshmem_core.organize.model import model_name
from dshmem_core.organize.model.limits import read_limits
from dshmem_core.organize.reading.backlog import unread_logs
from dshmem_core.organize.run_log import recent_runs
from dshmem_core.runtime.runtime import Runtime
from hookspecs.hosts import Finding


def model(runtime: Runtime) -> Iterator[Finding]:
    name = model_name(runtime) or "none, so the calling agent answers the request (set model_url to use a service)"
    yield Finding(True, f"Organizer's model: {name}.")
    limits = read_limits(runtime)
    if limits.learnt_at:
        yield Finding(True, f"It is held to {limits.in_words()}. If it takes more now: dshmem organize --relearn")


def backlog(runtime: Runtime) -> Iterator[Finding]:
    logs = unread_logs(runtime)
    if not logs:
        yield Finding(True, "Backlog: none.")
        return
    text = f"Backlog: {plural(len(logs), 'session')} pending"
    idle = sum(schedule.is_idle(runtime, log) for log in logs)
    if idle:
        text += f", {idle:,} of them too old for the nightly run"
    if model_name(runtime):
        yield Finding(True, f"{text}. To read them now: dshmem organize --all")
    else:
        yield Finding(True, f"{text}. Have an agent organize, or set a model and run: dshmem organize --all")


def last_run(runtime: Runtime) -> Iterator[Finding]:
    runs = recent_runs(runtime.store.disk, 1)
    if not runs:
        yield Finding(True, "Last organize run: none yet.")
        return
    run = runs[0]
    errors = " ".join(str(error) for error in run.get("errors", ()))
    yield Finding(not errors, f"Last organize run: {run['time']}, {run.get('status')}. {errors}".strip())
