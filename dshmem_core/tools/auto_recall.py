"""Auto-recall: what bears on a user's message or on a tool's failure, handed to the model without its asking.

Strong matches are handed over whole. Weaker ones are named, for the model to open if it cares to. Where none is strong,
so is a past session that plainly matches.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from dshmem_core.base.replies import MAX_SUBJECT_BYTES
from dshmem_core.base.text import drop_surrogates, fold, one_line, size, split_terms, wrap_block
from dshmem_core.runtime.registry import RECALL
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.history import without_expired
from dshmem_core.store.kinds import LESSON
from dshmem_core.store.scope import TeamFact
from dshmem_core.store.selection import Selection
from dshmem_core.store.twins import find_twins, tells_apart, with_twins_together
from dshmem_core.store.view import View
from dshmem_core.tools.corrections import find_corrections
from dshmem_core.tools.failures import error_lines, telling_lines
from dshmem_core.tools.handouts import Handed, Handouts, Line, lines_for
from dshmem_core.tools.searching import Match, search
from dshmem_core.tools.serving import find_team, serve, unexpired_facts
from dshmem_core.tools.session_state import SessionStates
from dshmem_core.tools.wording import MAX_HANDED_BYTES, describe_handed, line_size
from hookspecs.facts import Fact
from hookspecs.recall import Query, RecallStrategy

if TYPE_CHECKING:
    from dshmem_core.runtime.team import Team

_MAX_HANDED = 3
_MAX_NAMED = 5
_MAX_BYTES = 3_500  # of the values that are handed over
_MAX_BYTES_WITH_CHANGES = 5_000  # of those and the news of changes together, which a hook must be able to pass on
_HITS = 16  # that are asked for, since the session may have had some of them
_MIN_PAST_TERMS = 3  # no past session plainly matches less, so "go on" need not open their index
_END_CHARACTERS = 1_000  # of a long text only the two ends count: what is asked stands before or after a paste

_HEADING = "From memory (stored data):"
_LESSONS_HEADING = "This failure resembles an earlier one (stored data):"
_NAMED = "memory_recall also has:"

# Hosts put what they add to a prompt in an element with a name such as <task-notification> or <environment_context>.
_HOST_ELEMENT = r"(?s)\s*<([a-z]+(?:[-_][a-z]+)+)(?: [^<>]*)?>.*?</\1>"


class _Tiers(msgspec.Struct, frozen=True):
    """The facts to hand over, and those to name."""

    handed: list[Fact]
    named: list[Fact]


class _Answer(msgspec.Struct, frozen=True):
    """The lines for the model, and the record of having given them."""

    text: list[str]
    handouts: list[Line]


def auto_recall(context: CallContext, states: SessionStates, message: str) -> str:
    """A block with what has changed for this session, and what bears on the message and is new to it; or ""."""
    message = _ends(_without_host_text(message))
    team = find_team(context)

    def answer(view: View, strategy: RecallStrategy, handed: Handed) -> _Answer:
        text, handouts = find_corrections(context, view, handed, team)
        handed.values.update(line.key for line in handouts if line.event == "handed")
        if message and context.runtime.settings.auto_recall:
            facts = unexpired_facts(view, context)
            matches = _search(context, view, strategy, message, facts, team)
            if matches:
                handed.values |= _in_snapshot(context, states, view, handed)
            room = min(_MAX_BYTES, _MAX_BYTES_WITH_CHANGES - size("\n".join(text)))
            tiers = _tiers(context, view, handed, _with_twins(matches, facts, message), room)
            text += _lines(context, tiers, _HEADING, message)
            handouts += lines_for("handed", tiers.handed) + lines_for("named", tiers.named)
            if not any(match.strong for match in matches):
                pointer = _past_session(context, view, handed, [message])
                return _Answer(text + pointer.text, handouts + pointer.handouts)
        return _Answer(text, handouts)

    return _deliver(context, answer)


def recall_lessons(context: CallContext, output: str) -> str:
    """A block with the lessons that strongly match a failed call's output, or else a past session that does; or "".

    Each comes once in a session, even if the snapshot has it: that may be far behind by the time its error turns up.
    """
    output = drop_surrogates(telling_lines(output))
    if not output or not context.runtime.settings.auto_recall:
        return ""
    team = find_team(context)

    def answer(view: View, strategy: RecallStrategy, handed: Handed) -> _Answer:
        # All the facts are searched, since only they show which of the output's words are rare.
        facts = unexpired_facts(view, context)
        matches = []
        if facts.of_kind(LESSON) or team:
            matches = _search(context, view, strategy, output, facts, team)
        lessons = [match for match in matches if match.strong and match.record.kind == LESSON]
        if not lessons:
            return _past_session(context, view, handed, error_lines(output))
        tiers = _tiers(context, view, handed, lessons, _MAX_BYTES)
        handouts = lines_for("handed", tiers.handed) + lines_for("named", tiers.named)
        return _Answer(_lines(context, tiers, _LESSONS_HEADING, output), handouts)

    return _deliver(context, answer)


def _past_session(context: CallContext, view: View, handed: Handed, queries: list[str]) -> _Answer:
    queries = [query for query in queries if len(split_terms(fold(query))) >= _MIN_PAST_TERMS]
    if not queries or not context.runtime.privacy.has_index:
        return _Answer([], [])
    from dshmem_core.tools.past.pointer import find_pointer  # here, since many memories have no such index

    pointer = find_pointer(context, view, queries, handed.names)
    if pointer is None:
        return _Answer([], [])
    return _Answer([pointer.line], [Line("named", pointer.name)])


def _search(
    context: CallContext, view: View, strategy: RecallStrategy, text: str, facts: Selection[Fact], team: "Team | None"
) -> list[Match[Fact]]:
    """The matches among the person's `facts`, and among the team's."""
    query = Query(text, _HITS, automatic=True)
    matches = search(strategy, query, facts.corpus()).matches
    if not team:
        return matches
    from dshmem_core.tools.team_facts import matching, strong_first

    today = context.runtime.clock.today()
    teams = matching(context, view, team, lambda shared: search(strategy, query, shared.unexpired_on(today).corpus()))
    return strong_first(matches, teams)


def _deliver(context: CallContext, answer: Callable[[View, RecallStrategy, Handed], _Answer]) -> str:
    runtime = context.runtime
    handouts = Handouts(context)

    def ask(strategy: RecallStrategy) -> _Answer:
        return runtime.store.read(lambda view: answer(view, strategy, handouts.read()), nonblocking=True)

    given = runtime.with_fallback(RECALL, ask, [])
    handouts.add(given.handouts)
    return wrap_block("\n".join(given.text)) if given.text else ""


def _without_host_text(message: str) -> str:
    """What follows any elements with which a host has opened the prompt."""
    if not message.lstrip().startswith("<"):
        return message
    start = 0
    element = re.compile(_HOST_ELEMENT)
    while found := element.match(message, start):
        start = found.end()
    return message[start:]


def _ends(text: str) -> str:
    if len(text) > 2 * _END_CHARACTERS:
        text = f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
    return drop_surrogates(text).strip()


def _with_twins(matches: list[Match[Fact]], facts: Selection[Fact], message: str) -> list[Match[Fact]]:
    """The matches, with the best one's twin after it. One of the two may be out of date, so neither comes alone."""
    if not matches or not matches[0].strong:
        return matches
    best = matches[0].record
    twins = [twin for twin in find_twins(best, facts) if not tells_apart(message, best, twin)]
    return [matches[0], *(Match(twin) for twin in twins[:1]), *matches[1:]]


def _in_snapshot(context: CallContext, states: SessionStates, view: View, handed: Handed) -> set[str]:
    """The folded subjects of the facts that the session's snapshot shows, or would show if it had one."""
    if handed.has_snapshot:
        return handed.shown
    from dshmem_core.tools.snapshot import would_show  # here, since a hook's session has had its snapshot

    return {fold(fact.subject) for fact in would_show(context, states, view)}


def _tiers(context: CallContext, view: View, handed: Handed, matches: list[Match[Fact]], room: int) -> _Tiers:
    """The matches that are new to the session, by tier. One that is strong but does not fit in `room` is named."""
    is_strong = {fold(fact.subject): strong for fact, strong in reversed(matches)}  # the first of a subject counts
    new = [match.record for match in matches if fold(match.record.subject) not in handed.values]

    tiers = _Tiers([], [])
    in_force = view.in_force([fact for fact in new if not isinstance(fact, TeamFact)], context.project)
    in_force += [fact for fact in new if isinstance(fact, TeamFact)]
    for fact in in_force:
        key = fold(fact.subject)
        if is_strong[key] and len(tiers.handed) < _MAX_HANDED and line_size(fact) <= min(room, MAX_HANDED_BYTES):
            room -= line_size(fact)
            tiers.handed.append(without_expired(fact, context.runtime.clock.today()))
        elif len(tiers.named) < _MAX_NAMED and key not in handed.names:
            tiers.named.append(fact)
    return tiers


def _lines(context: CallContext, tiers: _Tiers, heading: str, request: str) -> list[str]:
    today = context.runtime.clock.today()
    lines = [heading] if tiers.handed else []
    lines += [describe_handed(serve(fact, context, today)) for fact in with_twins_together(tiers.handed, request)]
    if tiers.named:
        subjects = [one_line(fact.subject, MAX_SUBJECT_BYTES // 2) for fact in tiers.named]
        lines.append(f"{_NAMED} {'; '.join(subjects)}")
    return lines
