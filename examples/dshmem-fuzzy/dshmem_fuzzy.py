"""`recall: fuzzy` forgives typos: the default's hits, and those of the query as it was probably meant."""

import re
from collections.abc import Iterator

from dshmem_core.plugin import Corpus, Hit, Offer, Query, RecallStrategy, default_recall, fold, hookimpl

MAX_CORRECTIONS = 20  # words of one query


class Fuzzy:
    """`cutoff`, from 0 to 1, is how alike a stored word must be to stand in for an unknown one."""

    def __init__(self, cutoff: float = 0.75) -> None:
        if not 0 <= cutoff <= 1:
            raise ValueError("cutoff must be from 0 to 1")
        self.cutoff = cutoff
        self.default = default_recall()

    def recall(self, query: Query, corpus: Corpus) -> Iterator[Hit]:
        yield from self.default.recall(query, corpus)
        if query.automatic:  # in a whole message, most unknown words are not typos
            return
        typed = fold(query.text)
        meant = re.sub("[a-z]{4,}", lambda word: self.correct(word[0], corpus), typed, count=MAX_CORRECTIONS)
        if meant != typed:
            for hit in self.default.recall(query._replace(text=meant), corpus):
                yield hit._replace(score=hit.score / 2)  # of two hits on one document, the core keeps the better

    def correct(self, word: str, corpus: Corpus) -> str:
        """The stored word that is most like `word`, or `word` itself if it is stored or nothing is near."""
        from difflib import get_close_matches

        if corpus.containing(word):
            return word
        sharing_a_pair: set[str] = set()
        for start in range(len(word) - 1):
            sharing_a_pair.update(corpus.words(word[start : start + 2]))
        for known in get_close_matches(word, sharing_a_pair, n=10, cutoff=self.cutoff):
            if corpus.holding([known]):  # `words` also gives words of other projects
                return known
        return word


@hookimpl
def dshmem_recall_strategies() -> Iterator[Offer[RecallStrategy]]:
    yield Offer("fuzzy", build=Fuzzy, api=1)
