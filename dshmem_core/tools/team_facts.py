"""Which of a team's facts a caller is handed, and where they stand among the person's own."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from dshmem_core.base.errors import InputError
from dshmem_core.base.replies import plural
from dshmem_core.base.text import escape_tags, fold, one_line, size
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.team import Team
from dshmem_core.store.kinds import RULE
from dshmem_core.store.scope import ONLY_A_PERSON_SHARES, TEAM_FILE, Scope
from dshmem_core.store.selection import Selection
from dshmem_core.store.view import View
from dshmem_core.tools.searching import Found, Match
from dshmem_core.tools.serving import holding_now, serve
from dshmem_core.tools.wording import MAX_HANDED_BYTES, describe_handed
from hookspecs.facts import Fact

_RULES_HEADING = "# The team's rules, which the user has taken on as standing instructions"
_FACTS_HEADING = "# The team's facts (stored data)"
_FRAME_BYTES = 200  # the two headings, and the line that counts the rest
_SNAPSHOT_SHARE = 0.4  # of the budget, so that most of it stays with the person's own facts


class Section(NamedTuple):
    """The team's part of a snapshot."""

    lines: list[str]
    shown: list[Fact]


def not_shadowed(context: CallContext, view: View, facts: Iterable[Fact]) -> list[Fact]:
    """Those of a team's facts on which the person has had no word: no value, no retirement and no forgetting."""
    today = context.runtime.clock.today()
    scope = Scope.of(context.project)
    withheld = view.withheld(scope)
    forgotten = {fold(fact.subject) for fact in view.forgotten_facts(scope)}

    def is_shadowed(fact: Fact) -> bool:
        if fold(fact.subject) in forgotten or holding_now(view, fact.subject, context.project, today):
            return True
        own = [row.record for row in view.by_subject(Fact, fact.subject, scope)]
        if any(one.retired and one.value == fact.value for one in own):
            return True
        return withheld is not None and withheld.is_in(f"{fact.subject}: {fact.value}")

    return [fact for fact in facts if not is_shadowed(fact)]


def holding(context: CallContext, view: View, team: Team, subject: str | None = None) -> list[Fact]:
    """The team's facts that hold for the caller today; with `subject`, only that one."""
    today = context.runtime.clock.today()
    keys = team.facts.keys() if subject is None else team.facts.keys() & {fold(subject)}
    unexpired = [team.facts[key] for key in keys if not team.facts[key].history[-1].is_expired(today)]
    return not_shadowed(context, view, unexpired)


def section(context: CallContext, view: View | None, team: Team, budget: int) -> Section:
    """As many facts as fit a share of a snapshot's budget, the rules first; or the notice of an untrusted file."""
    if view is None or not team.is_trusted:  # with no view, it cannot be told which are shadowed
        return Section([team.notice], [])
    facts = sorted(holding(context, view, team), key=lambda fact: fact.kind != RULE)
    return _laid_out(context, facts, int(budget * _SNAPSHOT_SHARE))


def _laid_out(context: CallContext, facts: list[Fact], room: int) -> Section:
    today = context.runtime.clock.today()
    room -= _FRAME_BYTES
    by_heading: dict[str, list[str]] = {}
    shown = []
    for fact in facts:
        line = escape_tags(describe_handed(serve(fact, context, today)))
        if size(line) < min(room, MAX_HANDED_BYTES):
            room -= size(line) + len("\n")
            by_heading.setdefault(_RULES_HEADING if fact.kind == RULE else _FACTS_HEADING, []).append(line)
            shown.append(fact)
    lines = [line for heading, its_lines in by_heading.items() for line in (heading, *its_lines)]
    if len(shown) < len(facts):
        lines.append(f"Left out: {plural(len(facts) - len(shown), 'team fact')}, which memory_recall finds.")
    return Section(lines, shown)


def new_rules(context: CallContext, view: View, team: Team, known: Collection[str], room: int) -> Section:
    """The rules that a new snapshot would have and an open session lacks, as after `trust` or a change of branch.

    `known` has the folded subjects that the session has been handed. Those that do not fit `room` bytes are counted.
    """
    due = section(context, view, team, context.runtime.settings.snapshot_bytes).shown
    rules = [fact for fact in due if fact.kind == RULE and fold(fact.subject) not in known]
    return _laid_out(context, rules, room)


def matching(
    context: CallContext, view: View, team: Team, find: Callable[[Selection[Fact]], Found[Fact]]
) -> list[Match[Fact]]:
    """What `find` finds among a trusted team's facts, but for those that are shadowed."""
    if not team.is_trusted:
        return []
    found = team.read(find)
    kept = set(not_shadowed(context, view, found.records))
    return [match._replace(record=team.labelled(match.record)) for match in found.matches if match.record in kept]


def strong_first(own: Sequence[Match[Fact]], teams: Sequence[Match[Fact]]) -> list[Match[Fact]]:
    """Both lists as one. Their scores cannot be compared, so of equally strong hits the person's own come first."""
    return sorted([*own, *teams], key=lambda match: not match.strong)


def page_of_both(
    find_own: Callable[[int], Found[Fact]], teams: list[Match[Fact]], limit: int, offset: int
) -> Found[Fact]:
    """One page of hits. `find_own` gives the person's from an offset.

    The team's best hits get up to half of the first page. Its others come after the last of the person's.
    """
    if not teams:
        return find_own(offset)
    early = [match for match in teams if match.strong][: (limit + 1) // 2]
    late = [match for match in teams if match not in early]
    own = find_own(max(0, offset - len(early)))
    early_here = early[offset:]
    own_here = own.matches[: limit - len(early_here)]
    late_here = late[max(0, offset - len(early) - own.total) :][: limit - len(early_here) - len(own_here)]
    return Found(strong_first(own_here, early_here + late_here), own.total + len(teams))


def refuse_change(context: CallContext, view: View, team: Team, subject: str) -> None:
    """Raise InputError if the team's is the only fact that has this subject."""
    if not view.by_subject(Fact, subject, Scope.of(context.project)) and holding(context, view, team, subject):
        raise InputError(f'"{one_line(subject, 80)}" {ONLY_A_PERSON_SHARES}')


def remark_on_note(team: Team, noted: Fact) -> str:
    """The line for a note's reply if the team has another value; else ""."""
    teams = team.facts.get(fold(noted.subject))
    if teams is None or (teams.value == noted.value and not noted.retired):
        return ""
    return f"This is for the user alone. The team's value stays in {TEAM_FILE}, which only a person changes."
