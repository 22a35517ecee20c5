"""The reply to whoever asked for a run. It leaves out what belongs to projects that they may not see."""

from collections.abc import Iterator

import msgspec

from dshmem_core.base import replies
from dshmem_core.base.masking import LITERAL_ADVICE, MASKED_NOTICE
from dshmem_core.organize.asking.tickets import CallerRequest
from dshmem_core.organize.model import model_name
from dshmem_core.organize.report import Report, SkippedSession
from dshmem_core.organize.report_text import report_lines
from dshmem_core.organize.state import Run
from hookspecs.tools import Result


def result_of(run: Run, for_caller: CallerRequest | None = None) -> Result:
    """The report of a finished run, and then the request that the caller is to answer, if there is one."""
    report = run.report
    shown = _as_shown(run)
    lines = [*report_lines(shown), *_about_other_projects(run, shown)]
    data = shown.as_data()
    if report.sessions_pending and model_name(run.runtime) and not run.bar:
        lines.append("In a terminal, `dshmem organize --all` works through the sessions that are pending.")
    if run.masked_a_secret:
        lines += [MASKED_NOTICE, f"{LITERAL_ADVICE} A known shape of key is masked even then."]
    if for_caller:
        lines += for_caller.lines()
        data["prompt"] = for_caller.prompt
        data["ticket"] = for_caller.ticket
    problems = run.runtime.store.read(lambda view: view.problems)
    ok = not report.errors and report.status != "no_model"
    return replies.reply(lines, data, run.warnings + problems, ok=ok)


def _as_shown(run: Run) -> Report:
    """The report without what was learnt in other projects, and without the names of their sessions."""
    report = run.report
    if run.audience.project is None:
        return report
    return msgspec.structs.replace(
        report,
        added=run.shown.added,
        changed=run.shown.changed,
        candidates=run.shown.candidates,
        refused=run.shown.refused,
        twins=run.shown.twins,
        sessions_read=[key for key in report.sessions_read if key in run.shown_sessions],
        sessions_skipped=[_skip_as_shown(run, one) for one in report.sessions_skipped],
        sessions_failed=[one for one in report.sessions_failed if one.session in run.shown_sessions],
    )


def _skip_as_shown(run: Run, skipped: SkippedSession) -> SkippedSession:
    """A skip with its reason, and without its id unless the session is known to be for the caller."""
    if skipped.session in run.shown_sessions:
        return skipped
    host, _, _ = skipped.session.partition(":")
    return SkippedSession(f"{host}:?", skipped.why)


def _about_other_projects(run: Run, shown: Report) -> Iterator[str]:
    read = len(run.report.sessions_read) - len(shown.sessions_read)
    if read:
        yield f"Other projects: {replies.plural(read, 'session')} read, and left out of this report."
    if run.sessions_for_others:
        yield f"Other projects: {replies.plural(run.sessions_for_others, 'session')} left for their own agents."
