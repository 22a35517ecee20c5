"""The tool `memory_recall`, which finds facts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec

from dshmem_core.base.projects import Project
from dshmem_core.base.replies import REPLY_BYTES, plural, reply, statement, within_budget
from dshmem_core.base.text import fold, one_line, size
from dshmem_core.runtime.registry import RECALL
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store import history
from dshmem_core.store.records import R, candidate_data, fact_data
from dshmem_core.store.scope import USER, Scope
from dshmem_core.store.selection import Selection
from dshmem_core.store.twins import find_twins, is_newer, tells_apart, with_twins_together
from dshmem_core.store.view import View
from dshmem_core.tools.arguments import AllProjects, Date, Kind, Limit, QueryText, Reach, Tags
from dshmem_core.tools.handouts import Handouts
from dshmem_core.tools.searching import Found, Match, search_page
from dshmem_core.tools.serving import find_team, serve
from dshmem_core.tools.staleness import STALE, may_be_stale
from dshmem_core.tools.wording import describe_candidate, describe_hit
from hookspecs.constraints import Between
from hookspecs.facts import Candidate, Fact
from hookspecs.recall import Query, RecallStrategy
from hookspecs.tools import Help, Result, tool

if TYPE_CHECKING:
    from dshmem_core.runtime.team import Team

NEXT_STEPS = "Try fewer and rarer words, then `tags`, then memory_brief. No hits does not mean never recorded."

_CANDIDATES_SHOWN = 3
_MAX_NARROW_HITS = 5
_HIT_BYTES = 600  # what a hit takes beside its value, and the least that its value gets
_MAX_OFFSET = 10**9

State = Literal["current", "retired", "expired", "disputed", "forgotten"]


class Request(msgspec.Struct, frozen=True):
    """What is looked for. The fields are the tool's arguments."""

    query: str = ""
    tags: Sequence[str] = ()
    limit: int = 20
    as_of: str = ""
    offset: int = 0
    scope: Reach | None = None
    kind: Kind | None = None

    state: State | None = None
    """Only a person's interface gives this. Without it, all but the forgotten facts are searched."""

    for_person: bool = False
    """Whether to leave in what states a forgotten fact. A person's forms write back what they were shown."""


class _Answer(msgspec.Struct, frozen=True):
    """All that the store has for a request."""

    facts: Found[Fact]

    shadowed: list[Fact]
    """Those of them that are the user's, and for which this project has its own value."""

    elsewhere: int
    """How many facts of other projects match."""

    candidates: list[Candidate]
    problems: list[str]

    masked_by_label: list[Fact]
    """Those of the facts whose files have text that is shown masked, and may be no secret."""

    newer_twins: list[Fact]
    """Facts that are no hits, but may be the best hit under another name, with a later value."""


@tool(read_only=True, example='"which branch do we release from?" --as-of 2026-03-31')
def recall(
    context: CallContext,
    query: QueryText = "",
    *,
    tags: Annotated[Tags, Help(person="Only facts with this tag; repeat it for any of several.")] = (),
    limit: Annotated[Limit, Help(person="Default 20, at most 100.")] = 20,
    offset: Annotated[int, Between(0, _MAX_OFFSET), Help(person="How many to skip, for the next page.")] = 0,
    scope: Annotated[Reach | None, Help(person="Only what applies everywhere (user), or only a project's.")] = None,
    kind: Annotated[Kind | None, Help(person="Only this kind.")] = None,
    as_of: Annotated[Date, Help("YYYY-MM-DD: the values on that day")] = "",
    all_projects: AllProjects = False,
) -> Result:
    """Search remembered facts and their history, by words or a whole question. No query lists them."""
    request = Request(query, tags, limit, as_of, offset, scope, kind)
    return recall_in(context, Scope.for_search(context.project, all_projects=all_projects), request, find_team(context))


def recall_in(context: CallContext, scope: Scope, request: Request, team: "Team | None" = None) -> Result:
    """The reply to a request for the facts in a scope, and for those of a `team`."""
    runtime = context.runtime
    failures: list[str] = []

    def ask(strategy: RecallStrategy) -> _Answer:
        return runtime.store.read(lambda view: _answer(view, strategy, context, scope, request, team))

    answer = runtime.with_fallback(RECALL, ask, failures)
    return _reply(answer, context, request, [*answer.problems, *(team.warnings if team else ()), *failures])


def _answer(
    view: View, strategy: RecallStrategy, context: CallContext, scope: Scope, request: Request, team: "Team | None"
) -> _Answer:
    project = context.project
    everywhere = _filtered(_in_state(view, request.state, context.runtime.clock.today()), request)
    here = everywhere.within(scope)

    def find_own(offset: int) -> Found[Fact]:
        found = _find(strategy, here, request.query, request.limit, offset)
        return found if request.state == "forgotten" else _one_for_each_subject(view, found, project)

    def find_teams(shared: Selection[Fact]) -> Found[Fact]:
        return _find(strategy, _filtered(shared, request), request.query, limit=len(shared))

    if team:
        from dshmem_core.tools.team_facts import matching, page_of_both

        found = page_of_both(find_own, matching(context, view, team, find_teams), request.limit, request.offset)
    else:
        found = find_own(request.offset)
    newer_twins = []
    if request.query.strip() and found.matches and not request.as_of:
        found = _with_twins_together(found, request.query)
        newer_twins = _newer_twins(found, view.current_facts(scope), request.query)
    shadowed = view.shadowed(found.records, project)

    elsewhere = 0
    if len(everywhere) > len(here):
        elsewhere = _find(strategy, everywhere.without(here), request.query, limit=0).total

    candidates = []
    if (request.query or request.tags) and not request.offset:
        candidates = _best_candidates(view, strategy, scope, request)
    masked_by_label = view.masked_by_label(found.records)
    withheld = None if request.for_person else view.withheld(scope)
    if withheld:
        matches = [match._replace(record=withheld.without_mentions(match.record)) for match in found.matches]
        found = found._replace(matches=matches)
        shadowed = [withheld.without_mentions(fact) for fact in shadowed]
    return _Answer(found, shadowed, elsewhere, candidates, view.problems, masked_by_label, newer_twins)


def _best_candidates(view: View, strategy: RecallStrategy, scope: Scope, request: Request) -> list[Candidate]:
    """Screening all the candidates for forgotten facts is slow, so it is done only if one of the best is withheld."""

    def best_of(pending: Selection[Candidate]) -> list[Candidate]:
        return _find(strategy, _filtered(pending, request), request.query, _CANDIDATES_SHOWN).records

    best = best_of(view.unscreened_candidates(scope))
    withheld = view.withheld(scope)
    if withheld and any(map(withheld.has_candidate, best)):
        return best_of(view.candidates(scope))
    return best


def _one_for_each_subject(view: View, found: Found[Fact], project: Project) -> Found[Fact]:
    """The same hits, with those that are one fact in this project as one."""
    matches: list[Match[Fact]] = []
    seen = set()
    for match, whole in zip(found.matches, view.wholes(found.records, project), strict=True):
        if whole is match.record:
            matches.append(match)
        elif whole not in seen:
            seen.add(whole)
            matches.append(match._replace(record=whole))
    return found._replace(matches=matches, total=found.total - len(found.matches) + len(matches))


def _with_twins_together(found: Found[Fact], query: str) -> Found[Fact]:
    facts = found.records
    ordered = with_twins_together(facts, query)
    if ordered == facts:
        return found
    matches = {match.record: match for match in found.matches}
    return found._replace(matches=[matches[fact] for fact in ordered])


def _newer_twins(found: Found[Fact], current: Selection[Fact], query: str) -> list[Fact]:
    """Among many hits the twin would be one too, so only a narrow request is worth the search."""
    if found.total > _MAX_NARROW_HITS:
        return []
    best = found.matches[0].record
    twins = [twin for twin in find_twins(best, current) if twin not in found.records]
    return [twin for twin in twins if is_newer(twin, best) and not tells_apart(query, best, twin)][:1]


def _in_state(view: View, state: State | None, today: str) -> Selection[Fact]:
    match state:
        case "current":
            return view.current_facts().unexpired_on(today)
        case "retired":
            return view.retired_facts()
        case "expired":
            return view.current_facts().without(view.current_facts().unexpired_on(today))
        case "disputed":
            return view.facts().disputed()
        case "forgotten":
            return view.forgotten_facts()
    return view.facts()


def _filtered(records: Selection[R], request: Request) -> Selection[R]:
    if request.scope:
        users = records.within(Scope.only(USER))
        records = users if request.scope == "user" else records.without(users)
    if request.kind:
        records = records.of_kind(request.kind)
    if request.tags:
        records = records.tagged(*request.tags)
    if request.as_of:
        records = records.known_on(request.as_of)
    return records


def _find(strategy: RecallStrategy, records: Selection[R], query: str, limit: int, offset: int = 0) -> Found[R]:
    """What matches a query. No query matches all, and a record's id matches that record."""
    if not records:
        return Found([], 0)
    if not query.strip():
        return _listing(records, limit, offset)
    corpus = records.corpus()
    named = records.with_id(query)
    if named and not corpus.containing(fold(query)):  # so it was meant as an id and as nothing else
        return _listing(named, limit, offset)
    return search_page(strategy, Query(query, limit), corpus, offset, first=named.corpus().ids)


def _listing(records: Selection[R], limit: int, offset: int) -> Found[R]:
    return Found([Match(record) for record in records.newest(limit, offset=offset)], len(records))


def _reply(answer: _Answer, context: CallContext, request: Request, warnings: list[str]) -> Result:
    found = answer.facts
    project = context.project
    day = request.as_of or context.runtime.clock.today()
    share_of_reply = max(_HIT_BYTES, REPLY_BYTES // max(len(found.matches), 1) - _HIT_BYTES)
    folded_query = fold(request.query)
    here = Scope.of(project)
    entries = []
    hits: list[dict[str, Any]] = []
    believed = []  # for each hit, the fact if the caller may take it for true here and now
    for fact, strong in _project_first(found.matches, answer.shadowed):
        served = serve(history.as_of(fact, day) if request.as_of else fact, context, day)
        value_bytes = max(share_of_reply, size(served.fact.value)) if fact.id == request.query else share_of_reply
        remark = _remark(fact, here, answer.shadowed)
        entries.append(describe_hit(fact, served, remark=remark, value_bytes=value_bytes, folded_query=folded_query))
        holds = not (remark or request.as_of or served.expired or fact.retired)
        believed.append(served.fact if holds else None)
        hits.append(fact_data(fact, served.fact) | served.data() | {"strong": strong})

    shown = within_budget(entries)
    Handouts(context).add_seen(filter(None, believed[: len(shown)]))
    shown_hits = hits[: len(shown)]
    is_stale = may_be_stale([hit["fact"] for hit in shown_hits], [hit["value"] for hit in shown_hits])
    lines = [heading(found.total, project.name, request.as_of) + (":" if shown else "."), *shown]
    listed = request.offset + len(shown)
    if found.total > listed:
        lines.append(
            f"{found.total - listed:,} more left out; `offset: {listed}` gives the next, or narrow the search."
        )
    for twin in answer.newer_twins:
        lines.append(f"A similar subject was noted later: {statement(twin.subject, twin.value)} [{one_line(twin.id)}]")
    if answer.elsewhere:
        lines.append(f"{plural(answer.elsewhere, 'hit')} in other projects; `all_projects` shows them.")
    if answer.candidates:
        lines.append("Unconfirmed candidates:")
        lines += [f"- {describe_candidate(candidate)}" for candidate in answer.candidates]
    if found.total and not shown:
        lines.append(f"`offset` {request.offset} is past the last of them.")
    elif not shown:
        lines.append(NEXT_STEPS)
    elif not found.has_strong_match:
        lines.append(f"These are only weak matches. {NEXT_STEPS}")
    if answer.masked_by_label:
        ids = one_line(", ".join(fact.id for fact in answer.masked_by_label), _HIT_BYTES)
        lines.append(f"Shown masked: {ids}. If it is no secret, add `literal: true` to the record in its file.")
    if is_stale:
        lines.append(STALE)

    data = {
        "total": found.total,
        "offset": request.offset,
        "hits": hits,
        "other_projects": answer.elsewhere,
        "candidates": [candidate_data(candidate) for candidate in answer.candidates],
        "project": project.name or None,
        "as_of": request.as_of or None,
        "may_be_stale": is_stale,
    }
    return reply(lines, data, warnings)


def heading(total: int, project_name: str, as_of: str) -> str:
    """Such as "3 facts as of 2026-03-31 (project example.org/shop)"."""
    text = plural(total, "fact") if total else "No facts match"
    if as_of:
        text += f" as of {as_of}"
    if project_name:
        text += f" (project {one_line(project_name)})"
    return text


def _remark(fact: Fact, here: Scope, shadowed: list[Fact]) -> str:
    """What keeps the model from taking a fact for one that holds here."""
    if not here.includes(fact):
        return f" (project {one_line(fact.project)})"
    if fact in shadowed:
        return " (the user's value; this project has its own)"
    return ""


def _project_first(matches: list[Match[Fact]], shadowed: list[Fact]) -> list[Match[Fact]]:
    """The same order, except that a shadowed fact comes after the projects' facts of its subject."""
    if not shadowed:
        return matches
    last_place = {fold(match.record.subject): place for place, match in enumerate(matches) if match.record.project}

    def rank(place: int) -> float:
        fact = matches[place].record
        if fact in shadowed:
            return max(place, last_place.get(fold(fact.subject), place) + 0.5)
        return place

    return [matches[place] for place in sorted(range(len(matches)), key=rank)]
