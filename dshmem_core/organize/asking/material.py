"""What the model is shown beside a batch: the facts that bear on it, the pending candidates and the brief."""

from collections import Counter, defaultdict
from itertools import accumulate

from dshmem_core.base.dates import Clock
from dshmem_core.base.text import fold, size, split_terms
from dshmem_core.organize.applying.brief import GENERAL_PART, current_brief, project_part
from dshmem_core.organize.reading.batches import Batch
from dshmem_core.organize.reading.chunks import OVERHEAD_BYTES
from dshmem_core.store.brief import Brief
from dshmem_core.store.scope import Scope
from dshmem_core.store.selection import Selection
from dshmem_core.store.view import View
from hookspecs.facts import Candidate, Fact
from hookspecs.organizing import Excerpt, Material
from hookspecs.recall import Corpus

MAX_FACTS = 80
MAX_FACTS_BYTES = 8_000  # of all the facts together
MAX_FACT_VALUE_CHARACTERS = 200
MAX_CANDIDATES = 20
MAX_CANDIDATE_CHARACTERS = 100  # of its subject, and of its value
MAX_UNRANKED_FACTS = 20  # so few all fit in a request, in whatever order
MAX_SUBJECTS_WITH_TERM = 200  # a term that more subjects have says nothing about relevance


def gather_material(view: View, clock: Clock, batch: Batch, brief: Brief) -> Material:
    """All that the organizer plugin may put in the request for a batch."""
    scope = Scope.of(batch.project)
    brief = current_brief(brief, view, clock, batch.project)
    withheld = view.withheld(scope)
    if withheld:
        brief = brief.without_lines(withheld.has_line)
    excerpts = [
        Excerpt(ref=chunk.ref, role=chunk.message.role, date=clock.day(chunk.message.time), text=chunk.text)
        for chunk in batch.chunks
    ]
    facts = _most_relevant(view.facts(scope), " ".join(chunk.text for chunk in batch.chunks))
    if withheld:
        facts = [withheld.without_mentions(fact) for fact in facts]
    candidates = view.candidates(scope).newest(MAX_CANDIDATES)
    return Material(
        excerpts=excerpts,
        facts=_facts_that_fit(facts),
        candidates=[_shorten_candidate(candidate) for candidate in candidates],
        brief=GENERAL_PART.shown_text(brief),
        project_brief=project_part(batch.project).shown_text(brief),
        project=batch.project.name,
    )


def within(material: Material, max_bytes: int) -> Material:
    """`material` with up to `max_bytes` beside its excerpts. A part of the brief is shown whole or not at all."""
    room = max_bytes - min(max_bytes // 3, MAX_FACTS_BYTES)  # the rest is kept for facts
    if size(material.project_brief) > room:
        material = material._replace(project_brief="")
    if size(material.project_brief + material.brief) > room:
        material = material._replace(brief="")

    room = max_bytes - size(material.project_brief + material.brief)
    records: list[Fact | Candidate] = [*material.facts, *material.candidates]
    sizes = (size(record.subject) + size(record.value) + OVERHEAD_BYTES for record in records)
    count = sum(used <= room for used in accumulate(sizes))
    facts = material.facts[:count]
    return material._replace(facts=facts, candidates=material.candidates[: count - len(facts)])


def _most_relevant(facts: Selection[Fact], said: str) -> list[Fact]:
    """The facts whose subjects share the rarest terms with what was said, and after them the newest."""
    if len(facts) <= MAX_UNRANKED_FACTS:
        return facts.newest(MAX_FACTS)
    corpus = facts.corpus()
    scores = _score_subjects(corpus, said)
    by_score = defaultdict(list)
    for number, score in scores.items():
        by_score[score].append(number)
    groups = [corpus.among(by_score[score]) for score in sorted(by_score, reverse=True)]
    groups.append(corpus.ids - corpus.among(scores))

    chosen: list[int] = []
    for group in groups:
        newest = corpus.newest(group, MAX_FACTS - len(chosen))
        chosen += [document.id for document in corpus.documents(newest)]
        if len(chosen) == MAX_FACTS:
            break
    return corpus.records(chosen)


def _score_subjects(corpus: Corpus, said: str) -> Counter[int]:
    """A score for each document whose subject has a term of `said`. The rarer a term is, the more it counts."""
    scores: Counter[int] = Counter()
    for term in set(split_terms(fold(said))):
        if len(term) == 1:
            continue
        numbers = corpus.holding([term], subject=True)
        if len(numbers) <= MAX_SUBJECTS_WITH_TERM:
            for number in numbers:
                scores[number] += MAX_SUBJECTS_WITH_TERM // len(numbers)
    return scores


def _facts_that_fit(facts: list[Fact]) -> list[Fact]:
    """As many of the first facts as fit, each with no more than the start of its current value."""
    fitting = []
    room = MAX_FACTS_BYTES
    for fact in facts:
        short = shorten_fact(fact)
        room -= size(short.subject) + size(short.value) + OVERHEAD_BYTES
        if room < 0:
            break
        fitting.append(short)
    return fitting


def shorten_fact(fact: Fact) -> Fact:
    """A fact as a model is shown it: with the start of its current value, and no evidence."""
    value = fact.value[:MAX_FACT_VALUE_CHARACTERS]
    version = fact.history[-1]._replace(value=value, note="", quote="", proposal="")
    return fact._replace(history=(version,), cues=())


def _shorten_candidate(candidate: Candidate) -> Candidate:
    return candidate._replace(
        fact=candidate.subject[:MAX_CANDIDATE_CHARACTERS],
        value=candidate.value[:MAX_CANDIDATE_CHARACTERS],
        note="",
        quote="",
    )
