"""Scoring a shortlist of past messages.

An answer often repeats none of a question's words, but stands next to a message that does. So a message scores for
its own terms, for those of its neighbours, and for those of its whole session. Its speaker and its length then count.
"""

from bisect import bisect_left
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

_Dialogues = dict[str, list[int]]  # for each session, the ids of its messages in order


def score_messages(terms: list[Term], shortlist: Ids, corpus: Corpus) -> ScoredDocuments:
    """The shortlisted messages, and those of their neighbours that score, with their scores."""
    topic_terms = [term for term in terms if not term.in_subject]  # the other terms name speakers
    documents, dialogues = _with_neighbours(shortlist, corpus) if topic_terms else (corpus.documents(shortlist), {})
    term_scores = _term_scores(topic_terms, documents, dialogues, corpus)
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


def _with_neighbours(ids: Ids, corpus: Corpus) -> tuple[list[Document], _Dialogues]:
    """These messages and the ones around them, newest first; and the ids of each of their sessions."""
    documents = list(corpus.documents(ids))
    dialogues = {session: list(corpus.session(session)) for session in {document.session for document in documents}}
    around = corpus.among([id for document in documents for id, _ in _neighbours(document, dialogues)])
    documents += corpus.documents(around - ids)
    documents.sort(key=lambda document: (document.time, document.session, document.position), reverse=True)
    return documents, dialogues


def _neighbours(document: Document, dialogues: _Dialogues) -> list[tuple[int, float]]:
    """The id of each message around this one, with its share. What a log gained later does not have the next id."""
    ids = dialogues[document.session]
    place = bisect_left(ids, document.id)
    shares = _NEIGHBOUR_SHARES.items()
    return [(ids[place + distance], share) for distance, share in shares if 0 <= place + distance < len(ids)]


def _term_scores(
    terms: list[Term], documents: Sequence[Document], dialogues: _Dialogues, corpus: Corpus
) -> dict[int, float]:
    """The BM25 score of each message, in which its neighbours' terms partly count as its own."""
    by_id = {document.id: document for document in documents}
    ids = corpus.among(by_id)
    neighbours = {document.id: _neighbours(document, dialogues) for document in documents} if terms else {}
    length_factor = length_factors(documents)
    scores: defaultdict[int, float] = defaultdict(float)
    for term in terms:
        frequencies: defaultdict[int, float] = defaultdict(float)
        for id in term.ids & ids:
            frequency = _frequency(term, by_id[id]) * length_factor[id]
            frequencies[id] += frequency
            if not term.forms:
                continue  # a date is not passed on, since the neighbours have dates of their own
            for neighbour, share in neighbours[id]:
                if neighbour in by_id:
                    frequencies[neighbour] += frequency * share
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
