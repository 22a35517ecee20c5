"""Recall of facts: what may be found, running the strategy, and the reply."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pyroaring import FrozenBitMap

from dshmem_core.base import replies
from dshmem_core.base.projects import Project
from dshmem_core.base.text import fold, one_line
from dshmem_core.cache.corpus import IndexCorpus
from dshmem_core.runtime.registry import RECALL
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store import history
from dshmem_core.store.fact_index import FactIndex
from dshmem_core.tools import wording
from hookspecs.facts import Candidate, Fact
from hookspecs.recall import Hit, Query, RecallStrategy
from hookspecs.tools import Result

_CANDIDATES_SHOWN = 3


class Found(NamedTuple):
    """The best records with their hits, and how many matched in all."""

    records: list[Any]
    hits: list[Hit]
    total: int


class _Answer(NamedTuple):
    """The facts found, the hits in other projects, matching candidates, and the places of facts shadowed here."""

    found: Found
    elsewhere: int
    held: list[Candidate]
    shadowed: set[int]


def search(strategy: RecallStrategy, query: Query, corpus: IndexCorpus, first: Iterable[int] = ()) -> Found:
    """Run a strategy, and keep of its answer only real documents of the corpus, each once, best first."""
    if not corpus.ids:
        return Found([], [], 0)
    best = {number: Hit(number, 0) for number in first}
    for hit in sorted(strategy.recall(query, corpus), key=lambda hit: -hit.score):
        if hit.id not in best and hit.id in corpus.ids:
            best[hit.id] = hit
    hits = [hit for hit in best.values() if hit.strong or not query.automatic][: query.limit]
    return Found(corpus.records([hit.id for hit in hits]), hits, min(len(best) + corpus.left_out, len(corpus)))


def _listing(catalog: FactIndex, ids: FrozenBitMap, limit: int) -> Found:
    numbers = catalog.index.newest(ids, limit)
    return Found(catalog.corpus(ids).records(numbers), [Hit(number, 0) for number in numbers], len(ids))


def _filtered(catalog: FactIndex, ids: FrozenBitMap, tags: Sequence[str], as_of: str) -> FrozenBitMap:
    index = catalog.index
    if tags:
        ids &= index.labelled(*(f"tag:{fold(tag)}" for tag in tags))
    if as_of:
        ids &= index.labelled(*(label for label in index.labels("day:") if label <= f"day:{as_of}"))
    return ids


def is_shadowed(catalog: FactIndex, fact: Fact, projects: Sequence[str]) -> bool:
    """Whether this project has its own value for a fact of the user's."""
    named = catalog.named(fact.fact) if projects and not fact.project else ()
    return any(row.record.project in projects and not row.record.retired for row in named)


def recall(
    caller: CallContext,
    query: str = "",
    tags: Sequence[str] = (),
    limit: int = 20,
    as_of: str = "",
    all_projects: bool = False,
    only_project: str | None = None,
) -> Result:
    runtime, project = caller.runtime, caller.project
    warnings: list[str] = []

    def find(strategy: RecallStrategy, catalog: FactIndex, ids: FrozenBitMap, limit: int) -> Found:
        if not query.strip():
            return _listing(catalog, ids, limit)
        named = ids & FrozenBitMap([row.number for row in catalog.with_id(query)])
        if named and not catalog.index.containing(fold(query), ids):
            return _listing(catalog, named, limit)
        return search(strategy, Query(query, limit), catalog.corpus(ids), first=named)

    def answer(strategy: RecallStrategy, catalog: FactIndex) -> _Answer:
        warnings[:] = catalog.problems
        facts = here = _filtered(catalog, catalog.fact_numbers(), tags, as_of)
        pending = _filtered(catalog, catalog.index.labelled("pending"), tags, as_of)
        if only_project is not None:
            facts = here = facts & catalog.index.labelled(f"project:{only_project}")
        elif project.name and not all_projects:
            visible = catalog.visible(project.names)
            here, pending = facts & visible, pending & visible
        found = find(strategy, catalog, here, limit)
        elsewhere = find(strategy, catalog, facts - here, 0).total if len(facts) > len(here) else 0
        held = find(strategy, catalog, pending, _CANDIDATES_SHOWN).records if pending and (query or tags) else []
        own = project.names if project.name and catalog.index.labelled(*(f"project:{n}" for n in project.names)) else ()
        shadowed = {i for i, fact in enumerate(found.records) if is_shadowed(catalog, fact, own)}
        return _Answer(found, elsewhere, held, shadowed)

    answered = runtime.with_fallback(
        RECALL, lambda strategy: runtime.store.read(lambda catalog: answer(strategy, catalog)), warnings
    )
    return _reply(answered, project, query, as_of, warnings)


def _reply(answer: _Answer, project: Project, query: str, as_of: str, warnings: list[str]) -> Result:
    found, elsewhere, held, shadowed = answer
    entries, hits, values = [], [], []
    room, folded = max(600, replies.REPLY_BYTES // (len(found.hits) or 1) - 600), fold(query)
    for i in _project_first(found.records, shadowed):
        fact, hit = found.records[i], found.hits[i]
        version = history.as_of(fact, as_of) if as_of else fact.history[-1]
        label = f" (project {one_line(fact.project)})" if fact.project and fact.project not in project.names else ""
        label += " (the user's value; this project has its own)" * (i in shadowed)
        entries.append(wording.fact_lines(fact, version, label, room, folded))
        hits.append(wording.fact_data(fact, version) | {"strong": bool(hit.strong)})
        values.append(version.value)
    shown = replies.within_budget(entries)
    subjects = [str(hit["fact"]) for hit in hits[: len(shown)]]
    place = f" as of {as_of}" * bool(as_of) + f" (project {one_line(project.name)})" * bool(project.name)
    lines = [f"{replies.plural(found.total, 'fact')}{place}:" if shown else f"No facts match{place}.", *shown]
    if left_out := found.total - len(shown):
        lines.append(f"{left_out:,} more left out; narrow with rarer words or `tags`, or raise `limit` (up to 100).")
    if elsewhere:
        lines.append(f"{replies.plural(elsewhere, 'hit')} in other projects; `all_projects` shows them.")
    if held:
        lines += ["Unconfirmed candidates:", *map(wording.candidate_line, held)]
    if not any(hit.strong for hit in found.hits):
        lines.append("These are only weak matches. " * bool(shown) + wording.NEXT_STEPS)
    if wording.may_be_stale([*subjects, *values[: len(shown)]], subjects):
        lines.append(wording.STALE)
    data = {"total": found.total, "hits": hits, "other_projects": elsewhere}
    return replies.reply(lines, data | {"candidates": [*map(wording.candidate_data, held)]}, warnings)


def _project_first(facts: list[Fact], shadowed: set[int]) -> list[int]:
    """An order that keeps the ranking, but puts a shadowed fact after the one that shadows it."""
    last = {fold(fact.fact): i for i, fact in enumerate(facts) if fact.project} if shadowed else {}
    moved = {i: max(i, last.get(fold(facts[i].fact), i) + 0.5) for i in shadowed}
    return sorted(range(len(facts)), key=lambda i: moved.get(i, i))
