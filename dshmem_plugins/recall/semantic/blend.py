"""Ranking by a blend of two scores: nearness in meaning, and the substring strategy's score for shared words."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache

import numpy as np

from dshmem_core.plugin import Corpus, Hit, Query, default_recall, fold
from dshmem_plugins.recall.semantic.vectors import CorpusVectors, Embeddings, Floats
from dshmem_plugins.recall.substring.language import is_follow_up

# The share of meaning in a score. The rest comes from shared words.
_MEANING_SHARE_FOR_FACTS = 0.72
_MEANING_SHARE_FOR_MESSAGES = 0.2  # a message alone says little, so the model ranks them far worse than words do

_PREVIOUS_MESSAGE_FACTOR = 0.3  # on the nearness of the message before, which this one may answer
_STRONG_COSINE = 0.75  # a document this close to the query is a strong hit even if it shares no word
_WEAK_COSINE = 0.3  # in auto-recall, one that shares no word must be this close
_MIN_NEAREST = 40  # documents that are scored for their nearness alone, however low the limit
_MAX_UNCENTRED = 40  # documents; the mean of so few says little about what they have in common
_NEARNESS_DECIMALS = 3  # so that the rounding errors of a matrix product do not break ties

# Lower bounds that keep divisors away from zero.
_MIN_COSINE_RANGE = 0.1
_MIN_LENGTH = 1e-2


class Semantic:
    """The strategy. It holds the model and the vectors computed so far, and several threads may use it at once."""

    def __init__(self, model: str) -> None:
        self._substring = default_recall(shortlist=True)
        self._embeddings = Embeddings(model)

    def recall(self, query: Query, corpus: Corpus) -> Iterator[Hit]:
        word_hits = {hit.id: hit for hit in self._substring.recall(query, corpus)}
        if not query.limit:  # only a count is wanted, and every document is near something
            return
        if query.automatic and is_follow_up(fold(query.text)):
            return

        # These arrays have one entry for each document, in ascending order of id.
        ids = np.fromiter(corpus.ids, np.int64)
        vectors = self._embeddings.of_corpus(corpus)
        query_vector = self._embeddings.of_text(query.text)
        cosines = (vectors.matrix @ query_vector)[vectors.rows]
        nearness = _nearness(vectors, query_vector, cosines)

        count = min(max(query.limit, _MIN_NEAREST), len(ids))
        cutoff = np.sort(nearness)[-count]
        nearest = ids[nearness >= cutoff].tolist()

        verbatim = corpus.containing(fold(query.text))
        best_word_score = max((hit.score for hit in word_hits.values() if hit.id not in verbatim), default=0) or 1
        meaning_share = _MEANING_SHARE_FOR_MESSAGES if corpus.conversational else _MEANING_SHARE_FOR_FACTS
        session_ids = cache(lambda session: list(corpus.session(session)))
        for document in corpus.documents([*word_hits, *nearest]):
            entry = np.searchsorted(ids, document.id)
            word_hit = word_hits.get(document.id, Hit(document.id, score=0, strong=False))
            strong = word_hit.strong or cosines[entry] >= _STRONG_COSINE
            if query.automatic and document.id not in word_hits and cosines[entry] < _WEAK_COSINE:
                continue  # it is not worth naming
            if document.id in verbatim:  # it keeps its score, which is above every blend
                yield Hit(document.id, word_hit.score, strong)
                continue
            meaning = nearness[entry]
            if document.position:
                in_session = session_ids(document.session)
                if place := bisect_left(in_session, document.id):
                    meaning += _PREVIOUS_MESSAGE_FACTOR * nearness[np.searchsorted(ids, in_session[place - 1])]
            score = (1 - meaning_share) * word_hit.score / best_word_score + meaning_share * meaning
            yield Hit(document.id, score, strong)


def _nearness(vectors: CorpusVectors, query_vector: Floats, cosines: Floats) -> Floats:
    """How near each document is to the query, on a scale that can be blended with the score for words."""
    if len(cosines) > _MAX_UNCENTRED:
        nearness = _centred_cosines(vectors, query_vector, cosines)
    else:
        nearness = cosines / max(np.ptp(cosines), _MIN_COSINE_RANGE)
    return nearness.round(_NEARNESS_DECIMALS)


def _centred_cosines(vectors: CorpusVectors, query_vector: Floats, cosines: Floats) -> Floats:
    """The cosines once the corpus's mean is taken from every vector, so that what all documents share counts for 0.

    The products are multiplied out, which spares a copy of the matrix. For a unit vector d, a query q and the mean m:

        (d - m)·(q - m) = d·q - d·m - q·m + m·m
        |d - m|²        = 1 - 2 d·m + m·m
    """
    row_weights: Floats = np.zeros(len(vectors.matrix), np.float32)
    row_weights[vectors.rows] = 1 / len(vectors.rows)
    mean = row_weights @ vectors.matrix
    along_mean = (vectors.matrix @ mean)[vectors.rows]
    mean_squared = mean @ mean

    products = cosines - along_mean - query_vector @ mean + mean_squared
    document_lengths = np.sqrt(np.maximum(1 - 2 * along_mean + mean_squared, _MIN_LENGTH**2))
    query_length = max(np.linalg.norm(query_vector - mean), _MIN_LENGTH)
    return products / (document_lengths * query_length)
