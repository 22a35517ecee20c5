"""The snapshot that a session is handed, which stays steady while it lasts."""

from collections.abc import Callable, Sequence

from dshmem_core.base.errors import BusyError
from dshmem_core.base.files import is_settled
from dshmem_core.base.replies import plural
from dshmem_core.runtime.registry import RENDERER
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.session_projects import Audience
from dshmem_core.store.brief import BRIEF
from dshmem_core.store.scope import Scope
from dshmem_core.store.view import View
from dshmem_core.tools.handouts import Handouts, Line, lines_for
from dshmem_core.tools.keeping_out import notice
from dshmem_core.tools.serving import find_team, served_version
from dshmem_core.tools.session_state import Baseline, Contents, LastSnapshot, SessionStates
from dshmem_core.tools.snapshot_facts import choose_contents, renew_contents
from dshmem_core.tools.snapshot_text import Composed, Page
from hookspecs.brief import BriefRenderer
from hookspecs.facts import Fact
from hookspecs.tools import Result

_NOT_INDEXED = "The facts are still being indexed; memory_recall will find them."


def snapshot_with_counts(context: CallContext) -> Result:
    """The reply of `memory_brief`."""
    start = _empty_baseline(context)

    def read(view: View) -> tuple[Result, Sequence[Fact]]:
        scope = Scope.of(context.project)
        facts = len(view.current_facts(scope))
        pending = len(view.candidates(scope))
        counts = f"In all: {plural(facts, 'fact')}, {plural(pending, 'pending candidate')}."
        composed = _compose_first(context, view, start, context.runtime.settings.snapshot_bytes, footer=counts)
        data = {
            "snapshot": composed.text,
            "facts": facts,
            "pending_candidates": pending,
            "left_out": composed.contents.left_out,
            "project": context.project.name or None,
            "warnings": composed.warnings,
        }
        return Result(composed.text, data), composed.shown

    result, shown = context.runtime.store.read(read)
    Handouts(context).add_seen(shown)
    return result


def snapshot(context: CallContext, states: SessionStates, *, nonblocking: bool, max_bytes: int | None) -> str:
    """The session's snapshot. With `nonblocking`, it lacks the facts rather than wait for them to be indexed."""
    budget = context.runtime.settings.snapshot_bytes
    if max_bytes:
        budget = min(budget, max_bytes)
    before = states.last_snapshot(context)
    if before is None:
        return _start(context, states, budget, nonblocking)
    try:
        now = context.runtime.store.read(lambda view: _updated(context, view, before, budget), nonblocking=nonblocking)
    except BusyError:
        return before.text
    states.remember(context, now)
    if now.text != before.text:
        Handouts(context).add(lines_for("shown", [fact for fact in now.shown if fact not in before.shown]))
    return now.text


def would_show(context: CallContext, states: SessionStates, view: View) -> Sequence[Fact]:
    """The facts whose values a new session's snapshot would show."""
    budget = context.runtime.settings.snapshot_bytes
    version = _version(context, view, budget)
    preview = states.previews.get(context.project.name)
    if preview is None or version is None or preview.version != version:
        start = Baseline(Contents(), context.runtime.clock.today(), last_session=None)
        preview = _record(context, start, _compose_first(context, view, start, budget), version)
        states.previews[context.project.name] = preview
    return preview.shown


def _empty_baseline(context: CallContext) -> Baseline:
    last_session = context.runtime.session_endings.latest(context.session, Audience.for_search(context.project))
    return Baseline(Contents(), context.runtime.clock.today(), last_session)


def _start(context: CallContext, states: SessionStates, budget: int, nonblocking: bool) -> str:
    start = _empty_baseline(context)
    handouts = Handouts(context)
    handed = handouts.read()

    def read(view: View) -> tuple[LastSnapshot, str]:
        version = _version(context, view, budget)
        composed = _compose_first(context, view, start, budget, noted_since=handed.started)
        first = _record(context, start._replace(contents=composed.contents), composed, version)
        return first, served_version(context, view, team=None)

    try:
        first, version = context.runtime.store.read(read, nonblocking=nonblocking)
    except BusyError:  # not remembered, so that the session starts again once the facts can be read
        handouts.add([Line("snapshot")])
        return _compose(context, None, start, budget, [_NOT_INDEXED]).text
    states.remember(context, first)
    lines = [Line("snapshot"), *lines_for("shown", first.shown)]
    if not handed.watched:  # all that it believes is of this version, so its first prompt need not look each fact up
        lines.append(Line("checked", version))
    handouts.add(lines)
    return first.text


def _updated(context: CallContext, view: View, before: LastSnapshot, budget: int) -> LastSnapshot:
    version = _version(context, view, budget)
    last = before.baseline.last_session
    if last and context.runtime.privacy.is_private(last.key):  # it was still open, and has been made private
        before = before._replace(baseline=before.baseline._replace(last_session=None), version=None)
    if version is not None and version == before.version:
        return before._replace(when=context.runtime.clock.moment().timestamp())
    renewed = before.baseline._replace(contents=renew_contents(context, view, before.baseline.contents))
    return _record(context, before.baseline, _compose(context, view, renewed, budget, view.problems), version)


def _record(context: CallContext, baseline: Baseline, composed: Composed, version: object) -> LastSnapshot:
    return LastSnapshot(baseline, composed.text, composed.shown, version, context.runtime.clock.moment().timestamp())


def _version(context: CallContext, view: View, budget: int) -> object:
    """A value that changes whenever a snapshot's text could. None while brief.md is too new to tell."""
    runtime = context.runtime
    brief_file = runtime.store.disk.signature(BRIEF)
    if brief_file and not is_settled(brief_file):
        return None
    team = find_team(context)
    team_version = team.version if team else None
    return runtime.settings, budget, runtime.clock.today(), view.version, brief_file, notice(context), team_version


def _compose_first(
    context: CallContext, view: View, start: Baseline, budget: int, *, footer: str = "", noted_since: str = ""
) -> Composed:
    def make(renderer: BriefRenderer, failures: list[str]) -> Composed:
        page = Page(context, view, renderer, budget, failures + view.problems, footer)
        room = page.room_for_contents(start)
        contents = choose_contents(
            context, view, renderer, room=room, brief_bytes=page.brief_bytes, noted_since=noted_since
        )
        return page.compose(start._replace(contents=contents))

    return _with_renderer(context, make)


def _compose(context: CallContext, view: View | None, baseline: Baseline, budget: int, warnings: list[str]) -> Composed:
    def make(renderer: BriefRenderer, failures: list[str]) -> Composed:
        return Page(context, view, renderer, budget, failures + warnings).compose(baseline)

    return _with_renderer(context, make)


def _with_renderer(context: CallContext, make: Callable[[BriefRenderer, list[str]], Composed]) -> Composed:
    """Make a snapshot with the chosen renderer. If that fails, make it with the default, and have it say so."""
    failures: list[str] = []
    made = context.runtime.with_fallback(RENDERER, lambda renderer: make(renderer, []), failures)
    if failures:
        made = context.runtime.with_fallback(RENDERER, lambda renderer: make(renderer, failures), [])
    return made
