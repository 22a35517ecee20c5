"""`substring`, the default recall strategy. It uses no model.

It finds every document that contains the query, and then those that share the query's rarer terms. `ranking.py`
has the steps in order, and is the place to start reading.
"""

from collections.abc import Iterable, Iterator
from typing import Literal

from dshmem_core.plugin import Corpus, Hit, Offer, Query, RecallStrategy, hookimpl


class Substring:
    """The strategy and its one option. With `match="exact"`, a document must contain the whole query."""

    def __init__(self, match: Literal["ranked", "exact"] = "ranked") -> None:
        self._exact = match == "exact"

    def recall(self, query: Query, corpus: Corpus) -> Iterable[Hit]:
        # Imported here, since listing or checking the strategies needs none of it.
        from dshmem_plugins.recall.substring.ranking import rank

        return rank(query, corpus, exact=self._exact)


@hookimpl
def dshmem_recall_strategies() -> Iterator[Offer[RecallStrategy]]:
    yield Offer("substring", build=Substring, api=1)
