"""`substring`, the default recall: all that contains the query, then what shares its rarer terms. It uses no model."""

from collections.abc import Iterable, Iterator
from typing import Literal

from dshmem_core.plugin import Corpus, Hit, Offer, Query, RecallStrategy, hookimpl


class Substring:
    def __init__(self, match: Literal["ranked", "exact"] = "ranked") -> None:
        self._exact = match == "exact"

    def recall(self, query: Query, corpus: Corpus) -> Iterable[Hit]:
        from dshmem_plugins.recall.substring.ranking import rank

        return rank(query, corpus, exact=self._exact)


@hookimpl
def dshmem_recall_strategies() -> Iterator[Offer[RecallStrategy]]:
    yield Offer("substring", build=Substring, api=1)
