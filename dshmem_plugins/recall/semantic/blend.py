"""Cosine similarity blended with the substring strategy's score."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dshmem_core.plugin import Corpus, Hit, Query, default_recall, fold
from dshmem_plugins.recall.semantic.vectors import Vectors

_FACTS, _MESSAGES = 0.72, 0.3  # the share of meaning in the score
_BEFORE = 0.3  # what a message gains from the one that it answers
_STRONG, _NEAREST, _ENOUGH = 0.75, 40, 40


def _centred(matrix: Any, rows: Any, query: Any, cosines: Any) -> Any:
    """Cosines as seen from the corpus's mean, so that what all its documents have in common counts for nothing."""
    weights: Any = np.zeros(len(matrix), np.float32)
    weights[rows] = 1 / len(rows)
    mean = weights @ matrix
    along, square = (matrix @ mean)[rows], mean @ mean
    lengths = np.sqrt(np.maximum(1 - 2 * along + square, 1e-4)) * max(np.linalg.norm(query - mean), 1e-2)
    return (cosines - along - query @ mean + square) / lengths


class Semantic:
    def __init__(self, model: str) -> None:
        self._substring, self._vectors = default_recall(shortlist=True), Vectors(model)

    def recall(self, query: Query, corpus: Corpus) -> Iterator[Hit]:
        lexical = {hit.id: hit for hit in self._substring.recall(query, corpus)}
        if not query.limit:  # only a count is wanted, and every document is near something
            return
        (matrix, rows), vector = self._vectors.of(corpus), self._vectors.encode([query.text])[0]
        ids, cosines = np.fromiter(corpus.ids, np.int64), (matrix @ vector)[rows]
        if len(ids) > _ENOUGH:
            nearness = _centred(matrix, rows, vector, cosines).round(3)
        else:  # too few for their mean to say much
            nearness = (cosines / max(np.ptp(cosines), 0.1)).round(3)
        whole, share = corpus.containing(fold(query.text)), _MESSAGES if corpus.conversational else _FACTS
        best = max((hit.score for hit in lexical.values() if hit.id not in whole), default=0) or 1
        nearest = ids[nearness >= np.sort(nearness)[-max(query.limit, _NEAREST) :][0]]
        for document in corpus.documents([*lexical, *nearest.tolist()]):
            at = np.searchsorted(ids, document.id)
            _, score, strong = lexical.get(document.id, Hit(document.id, 0, False))
            if document.id not in whole:
                near = nearness[at] + (_BEFORE * nearness[at - 1] if document.position else 0)
                score = (1 - share) * score / best + share * near
            yield Hit(document.id, score, strong or cosines[at] >= _STRONG)
