"""Scoring a shortlist of past messages.

An answer often repeats none of a question's words, but stands next to a message that does. So a message scores for
its own terms, for those of its neighbours, and for those of its whole session. Its speaker and its length then count.
"""

from collections import defaultdict
from collections.abc import Sequence

from dshmem_core.plugin import Corpus, Document, Ids
from dshmem_plugins.recall.substring.bm25 import length_factors, saturate
from dshmem_plugins.recall.substring.documents import ScoredDocuments
from dshmem_plugins.recall.substring.terms import Term

# The share of a message's terms that each neighbour gets, by the neighbour's distance from it.
_NEIGHBOUR_SHARES = {
    +2: 0.25,
    +1: 0.5,  # the reply
    -1: 0.25,
    -2: 0.1,
}
_SESSION_FACTOR = 0.4  # on the score of the message's session as a whole
_MAX_COUNTED_FORMS = 8  # of one term, whose occurrences in a message are counted

_SPEAKER_BOOST = 1.5  # the query names the message's speaker

_FULL_LENGTH = 300  # characters; a shorter message tends to say less, and is marked down
_SHORTNESS_EXPONENT = 0.07  # a message of a tenth of that length keeps 85% of its score

_SCALE = 0.5  # brings the scores of messages into the range of those of facts


def score_messages(terms: list[Term], shortlist: Ids, corpus: Corpus) -> ScoredDocuments:
    """The shortlisted messages, and those of their neighbours that score, with their scores."""
    topic_terms = [term for term in terms if not term.in_subject]  # the other terms name speakers
    nearby = _with_neighbours(shortlist, corpus) if topic_terms else shortlist
    documents = corpus.documents(nearby)
    term_scores = _term_scores(topic_terms, nearby, documents)
    kept = [document for document in documents if document.id in shortlist or term_scores.get(document.id)]

    session_scores = _session_scores(topic_terms, kept, corpus)
    by_named_speaker = _by_named_speaker(terms, corpus)
    scores = {}
    for document in kept:
        score = term_scores.get(document.id, 0.0) + _SESSION_FACTOR * session_scores[document.session]
        if document.id in by_named_speaker:
            score *= _SPEAKER_BOOST
        scores[document.id] = score * _shortness_factor(document) * _SCALE
    return ScoredDocuments(kept, scores)


def _with_neighbours(ids: Ids, corpus: Corpus) -> Ids:
    """These messages and the ones around them. A session's messages have consecutive ids."""
    neighbours = [id + distance for id in ids for distance in _NEIGHBOUR_SHARES if id + distance >= 0]
    return ids | corpus.among(neighbours)


def _term_scores(terms: list[Term], ids: Ids, documents: Sequence[Document]) -> dict[int, float]:
    """The BM25 score of each message, in which its neighbours' terms partly count as its own."""
    by_id = {document.id: document for document in documents}
    length_factor = length_factors(documents)
    scores: defaultdict[int, float] = defaultdict(float)
    for term in terms:
        frequencies: defaultdict[int, float] = defaultdict(float)
        for id in term.ids & ids:
            document = by_id[id]
            frequency = _frequency(term, document) * length_factor[id]
            frequencies[id] += frequency
            if not term.forms:
                continue  # a date is not passed on, since the neighbours have dates of their own
            for distance, share in _NEIGHBOUR_SHARES.items():
                neighbour = by_id.get(id + distance)
                if neighbour and neighbour.session == document.session:
                    frequencies[neighbour.id] += frequency * share
        for id, frequency in frequencies.items():
            scores[id] += term.weight * saturate(frequency)
    return scores


def _frequency(term: Term, document: Document) -> float:
    """The square root of how often a message that holds a term has its commonest form."""
    occurrences = 1
    for form in term.forms[:_MAX_COUNTED_FORMS]:
        occurrences = max(occurrences, document.folded.count(form))
    root: float = occurrences**0.5
    return root


def _session_scores(terms: list[Term], documents: Sequence[Document], corpus: Corpus) -> dict[str, float]:
    """How much each of these messages' sessions is about the query, by how many of its messages hold each term."""
    scores = {}
    for session in {document.session for document in documents}:
        messages = corpus.session(session)
        scores[session] = sum([term.weight * saturate(len(term.ids & messages)) for term in terms])
    return scores


def _by_named_speaker(terms: list[Term], corpus: Corpus) -> Ids:
    """The messages whose speaker the query names."""
    ids = corpus.among([])
    for term in terms:
        if term.in_subject:
            ids |= term.in_subject
    return ids


def _shortness_factor(document: Document) -> float:
    """The factor that marks down a short message, such as "Sounds good!", which seldom holds an answer."""
    share_of_full_length = min(len(document.value) / _FULL_LENGTH, 1)
    factor: float = share_of_full_length**_SHORTNESS_EXPONENT
    return factor
