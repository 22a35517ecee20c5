"""Running a recall strategy on a corpus, and keeping of its answer only what is true."""

from collections.abc import Collection, Iterable
from typing import Generic, NamedTuple, TypeVar

from dshmem_core.cache.corpus import IndexCorpus
from hookspecs.recall import Hit, Query, RecallStrategy

T = TypeVar("T")

_DEEP_LIMIT = 1_000  # hits that are ranked for any page after the first; past those, all are


class Match(NamedTuple, Generic[T]):
    """A fact, a candidate or a message that was found."""

    record: T
    strong: bool = True


class Found(NamedTuple, Generic[T]):
    """What a search found."""

    matches: list[Match[T]]
    """The best, in order."""

    total: int
    """How many there are in all."""

    @property
    def records(self) -> list[T]:
        return [match.record for match in self.matches]

    @property
    def has_strong_match(self) -> bool:
        return any(match.strong for match in self.matches)


def search(strategy: RecallStrategy, query: Query, corpus: IndexCorpus[T], *, first: Iterable[int] = ()) -> Found[T]:
    """The strategy's hits: only real documents of the corpus, each once, best first. Documents `first` lead them."""
    if not corpus.ids:
        return Found([], 0)
    best = {id: Hit(id, 0) for id in first}
    for hit in sorted(strategy.recall(query, corpus), key=lambda hit: -hit.score):
        if hit.id not in best and hit.id in corpus.ids:
            best[hit.id] = hit

    hits = list(best.values())
    if query.automatic:  # so that no number of weak hits keeps a strong one out
        hits.sort(key=lambda hit: not hit.strong)
    hits = hits[: query.limit]
    records = corpus.records([hit.id for hit in hits])
    matches = [Match(record, hit.strong) for record, hit in zip(records, hits, strict=True)]
    return Found(matches, min(len(best) + corpus.left_out, len(corpus)))


def search_page(
    strategy: RecallStrategy, query: Query, corpus: IndexCorpus[T], offset: int, *, first: Collection[int] = ()
) -> Found[T]:
    """The hits after the first `offset`, so that pages of one size give each hit once.

    A strategy may order its hits otherwise when it is asked for more. So a longer answer only adds to a shorter one.
    """
    found = search(strategy, query, corpus, first=first)
    if not offset:
        return found
    end = offset + query.limit
    matches = found.matches
    for limit in (_DEEP_LIMIT, len(corpus)):
        if len(matches) >= min(end, found.total):
            break
        seen = {match.record for match in matches}
        deeper = search(strategy, query._replace(limit=limit), corpus, first=first)
        matches = matches + [match for match in deeper.matches if match.record not in seen]
    return Found(matches[offset : min(end, found.total)], found.total)
