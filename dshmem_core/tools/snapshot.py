"""The snapshot that a session is handed, which stays steady while it lasts; and the tool `memory_brief`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dshmem_core.base.errors import BusyError
from dshmem_core.base.files import is_settled
from dshmem_core.base.replies import plural
from dshmem_core.base.text import fold
from dshmem_core.runtime.registry import RENDERER
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.session_projects import Audience
from dshmem_core.store.brief import BRIEF
from dshmem_core.store.scope import Scope
from dshmem_core.store.view import View
from dshmem_core.tools.keeping_out import notice
from dshmem_core.tools.session_state import Baseline, Handed, SessionStates, ShownFact, publish_baseline
from dshmem_core.tools.snapshot_facts import choose_facts, current_values
from dshmem_core.tools.snapshot_text import Composed, compose
from hookspecs.brief import BriefRenderer
from hookspecs.facts import Fact
from hookspecs.tools import Result, tool

_NOT_INDEXED = "The facts are still being indexed; memory_recall will find them."


class _Snapshot(NamedTuple):
    composed: Composed
    baseline: Baseline


@tool(read_only=True)
def brief(context: CallContext) -> Result:
    """The memory's snapshot as of now, with counts."""
    last_session = _last_session(context)

    def read(view: View) -> Result:
        scope = Scope.of(context.project)
        facts = len(view.current_facts(scope))
        pending = len(view.candidates(scope))
        counts = f"In all: {plural(facts, 'fact')}, {plural(pending, 'pending candidate')}."
        composed, baseline = _first_snapshot(context, view, last_session, footer=counts)
        data = {
            "snapshot": composed.text,
            "facts": facts,
            "pending_candidates": pending,
            "left_out": baseline.left_out,
            "project": context.project.name or None,
            "warnings": composed.warnings,
        }
        return Result(composed.text, data)

    return context.runtime.store.read(read)


def snapshot(context: CallContext, states: SessionStates, *, nonblocking: bool) -> str:
    """The session's snapshot. With `nonblocking`, it lacks the facts rather than wait for them to be indexed."""
    before = states.last_handed(context)
    if before is None:
        return _start(context, states, nonblocking)
    try:
        handed = context.runtime.store.read(lambda view: _updated(context, view, before), nonblocking=nonblocking)
    except BusyError:
        return before.text
    states.remember(context, handed)
    return handed.text


def shown_facts(context: CallContext, states: SessionStates, view: View, among: list[Fact]) -> list[Fact]:
    """Those of `among` that this session's snapshot shows; if it has had none, those that it would show."""
    baseline = states.baseline(context)
    if baseline is None:
        shown = _first_snapshot(context, view, last_session="").composed.facts
    else:
        subjects = {fold(fact.subject) for fact in among}  # each subject takes a look-up, so the others are left out
        alike = [fact for fact in baseline.facts if fold(fact.subject) in subjects]
        shown = current_values(view, context.project, baseline._replace(facts=alike))
    return [fact for fact in among if fact in shown]


def _last_session(context: CallContext) -> str:
    return context.runtime.sessions.last_ended(context.session, Audience.for_search(context.project))


def _start(context: CallContext, states: SessionStates, nonblocking: bool) -> str:
    runtime = context.runtime
    last_session = _last_session(context)

    def read(view: View) -> Handed:
        version = _version(context, view)
        composed, baseline = _first_snapshot(context, view, last_session)
        return Handed(baseline, composed.text, version, runtime.clock.moment().timestamp())

    try:
        handed = runtime.store.read(read, nonblocking=nonblocking)
    except BusyError:  # not remembered, so that the session starts again once the facts can be read
        empty = Baseline([], 0, runtime.clock.today(), last_session)
        publish_baseline(context, empty)
        return _text_of(context, [], empty, [_NOT_INDEXED])
    states.remember(context, handed)
    publish_baseline(context, handed.baseline)
    return handed.text


def _updated(context: CallContext, view: View, before: Handed) -> Handed:
    version = _version(context, view)
    text = before.text
    if version is None or version != before.version:
        facts = current_values(view, context.project, before.baseline)
        text = _text_of(context, facts, before.baseline, view.problems)
    return Handed(before.baseline, text, version, context.runtime.clock.moment().timestamp())


def _version(context: CallContext, view: View) -> object:
    """A value that changes whenever a snapshot's text could. None while brief.md is too new to tell."""
    brief_file = context.runtime.store.disk.signature(BRIEF)
    if brief_file and not is_settled(brief_file):
        return None
    return context.runtime.settings, view.version, brief_file, notice(context)


def _first_snapshot(context: CallContext, view: View, last_session: str, footer: str = "") -> _Snapshot:
    def make(renderer: BriefRenderer, failures: list[str]) -> _Snapshot:
        chosen = choose_facts(view, context.project, renderer)
        baseline = Baseline([], chosen.left_out, context.runtime.clock.today(), last_session)
        composed = compose(context, renderer, chosen.facts, baseline, failures + view.problems, footer)
        shown = [ShownFact(fact.id, fact.subject) for fact in composed.facts]
        left_out = chosen.left_out + len(chosen.facts) - len(shown)
        return _Snapshot(composed, baseline._replace(facts=shown, left_out=left_out))

    return _with_renderer(context, make)


def _text_of(context: CallContext, facts: Sequence[Fact], baseline: Baseline, warnings: list[str]) -> str:
    def make(renderer: BriefRenderer, failures: list[str]) -> _Snapshot:
        return _Snapshot(compose(context, renderer, facts, baseline, failures + warnings), baseline)

    return _with_renderer(context, make).composed.text


def _with_renderer(context: CallContext, make: Callable[[BriefRenderer, list[str]], _Snapshot]) -> _Snapshot:
    """Make a snapshot with the chosen renderer. If that fails, make it with the default, and have it say so."""
    failures: list[str] = []
    made = context.runtime.with_fallback(RENDERER, lambda renderer: make(renderer, []), failures)
    if failures:
        made = context.runtime.with_fallback(RENDERER, lambda renderer: make(renderer, failures), [])
    return made
