"""Cosine similarity blended with the substring strategy's score."""

from collections.abc import Iterator

import numpy as np

from dshmem_core.plugin import Corpus, Hit, Query, default_recall, fold
from dshmem_plugins.semantic.vectors import Vectors

_FACTS, _MESSAGES = 0.7, 0.45  # the share of meaning in the score
_FLOOR, _STRONG, _NEAREST = 0.15, 0.75, 40


class Semantic:
    def __init__(self, model: str) -> None:
        self._substring, self._vectors = default_recall(), Vectors(model)

    def recall(self, query: Query, corpus: Corpus) -> Iterator[Hit]:
        lexical = {hit.id: hit for hit in self._substring.recall(query, corpus)}
        matrix, rows = self._vectors.of(corpus)
        ids = np.fromiter(corpus.ids, np.int64)
        cosines = (matrix @ self._vectors.encode([query.text])[0])[rows].round(4)
        bar = max(np.sort(cosines)[-max(query.limit, _NEAREST) :][0], _FLOOR if query.limit else _STRONG)
        whole, share = corpus.containing(fold(query.text)), _MESSAGES if corpus.conversational else _FACTS
        for document in corpus.documents([*lexical, *ids[cosines >= bar].tolist()]):
            cosine = float(cosines[np.searchsorted(ids, document.id)])
            _, score, strong = lexical.get(document.id, Hit(document.id, 0, False))
            yield Hit(
                document.id,
                score if document.id in whole else (1 - share) * score + share * cosine,
                strong or cosine >= _STRONG,
            )
