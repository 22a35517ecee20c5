"""Several runs in a row with one report: those of a night, and those that work through a whole backlog."""

from collections.abc import Callable

import msgspec

from dshmem_core.base import replies
from dshmem_core.base.errors import InputError
from dshmem_core.organize import schedule
from dshmem_core.organize.model import model_name
from dshmem_core.organize.reading.backlog import estimate
from dshmem_core.organize.report import Report
from dshmem_core.organize.result import result_of
from dshmem_core.organize.run import final_status, perform, when_alone
from dshmem_core.organize.state import ProgressBar, Run
from dshmem_core.runtime.runtime import CallContext, Runtime
from hookspecs.tools import Result

MAX_RUNS_A_NIGHT = 3
MAX_FRUITLESS_RUNS = 4  # in a row, each of which left the next a smaller request to try


def run_night(runtime: Runtime) -> Result:
    """The report of a night's runs. The caller holds the organizer's lock."""
    return _repeat(lambda: Run(runtime, nightly=True), MAX_RUNS_A_NIGHT)


def organize_all(
    context: CallContext,
    *,
    dry_run: bool = False,
    scan_sessions: int = 0,
    reshard: bool = False,
    ticket: str = "",
    reply: str = "",
    all_projects: bool = False,
) -> Result:
    """The report of as many runs as the backlog takes, with the `estimate` in its data. A dry run only estimates."""
    runtime = context.runtime
    if ticket or reply or reshard:
        raise InputError("`all` does not go with `ticket`, `reply` or `reshard`.")
    if not model_name(runtime):
        raise InputError("Organizing all sessions needs a model. Set `model_url` or `model`.")
    cost = estimate(runtime)
    about_cost = {"estimate": msgspec.to_builtins(cost)}
    if dry_run:
        report = Report(
            status="waiting" if cost.sessions else "nothing_new", dry_run=True, sessions_pending=cost.sessions
        )
        return replies.reply([cost.in_words()], report.as_data() | about_cost)

    audience = schedule.audience(context, all_projects=all_projects)
    bar = ProgressBar(runtime, cost.text_bytes)

    def new_run() -> Run:
        return Run(runtime, audience=audience, scan_sessions=scan_sessions, oldest_first=True, bar=bar)

    result = when_alone(runtime, lambda: _repeat(new_run))
    bar.finish()
    return result._replace(data=dict(result.data) | about_cost)


def _repeat(new_run: Callable[[], Run], max_runs: int | None = None) -> Result:
    """Run until nothing is left, or nothing more comes of it. Each run is logged by itself."""
    runs: list[Run] = []
    fruitless = 0
    while len(runs) != max_runs and fruitless < MAX_FRUITLESS_RUNS:
        run = new_run()
        if runs:
            run.report.id = runs[-1].report.id
            run.limits = runs[-1].limits  # the cache may not have them
            run.suspected_cut = runs[-1].suspected_cut
        known_before = (run.limits, run.suspected_cut)
        perform(run)
        runs.append(run)
        report = run.report
        if report.sessions_pending == run.sessions_left_alone or not model_name(run.runtime):
            break
        has_learnt = (run.limits, run.suspected_cut) != known_before and not report.errors
        if report.sessions_read:
            fruitless = 0
        elif has_learnt or any(failure.cut_off for failure in report.sessions_failed):
            fruitless += 1
        else:
            break
    return result_of(_as_one(runs))


def _as_one(runs: list[Run]) -> Run:
    """The last run, with the work of the earlier ones counted in."""
    last = runs[-1]
    for earlier in reversed(runs[:-1]):
        last.report.include_earlier(earlier.report)
        last.shown.include_earlier(earlier.shown)
        last.shown_sessions |= earlier.shown_sessions
        last.warnings = list(dict.fromkeys(earlier.warnings + last.warnings))
        last.masked_a_secret |= earlier.masked_a_secret
    last.report.status = final_status(last, None)
    return last
