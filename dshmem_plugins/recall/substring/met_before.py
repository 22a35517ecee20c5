"""Finding the past messages that plainly say what a new message or an error says, for auto-recall.

Months of chat share some words with anything. So one short passage must hold nearly all that the query says, the query
must say something particular, and it must not be routine, as "commit and push" is.
"""

from collections import defaultdict

from dshmem_core.plugin import Corpus, Document, Hit, is_word, split_terms
from dshmem_plugins.recall.substring.bm25 import rarity
from dshmem_plugins.recall.substring.language import STOP_WORDS, is_everyday, stems
from dshmem_plugins.recall.substring.terms import Term

_MIN_COVERAGE = 0.7  # the share of the query's weight that the passage holds
_MIN_EVIDENCE = 1.6  # one word that no other message has gives about 1
_MIN_TERMS = 3
_MIN_DIGITS = 3  # as in a port or an error code
_MAX_SESSIONS = 4  # what more sessions have is routine
_PASSAGE_CHARACTERS = 400
_MAX_READ = 40  # messages
_MIN_CORPUS = 100  # fewer messages than this cannot show that a word is rare, so they count as this many
_EVERYDAY_FACTOR = 0.4
_UNKNOWN_CHARACTERS_FACTOR = 0.3  # a pair that no message has is mostly only the seam between two words


def is_too_long(text: str) -> bool:
    """Whether a folded query has more words than a passage has room for, so that looking them up is of no use."""
    words = set(filter(is_word, split_terms(text))) - STOP_WORDS
    return sum(map(len, words)) * _MIN_COVERAGE > _PASSAGE_CHARACTERS


def plain_matches(all_terms: list[Term], corpus: Corpus) -> list[Hit]:
    """The messages that plainly match. All are strong."""
    terms = [term for term in all_terms if term.distinctive and term.forms and not term.related]
    weights = [_weight(term, max(len(corpus), _MIN_CORPUS)) for term in terms]
    needed = max(_MIN_COVERAGE * sum(weights), _MIN_EVIDENCE)
    if sum(map(_is_particular, terms)) < _MIN_TERMS:
        return []
    if sum(weight for term, weight in zip(terms, weights, strict=True) if term.ids) < needed:
        return []

    held: defaultdict[int, float] = defaultdict(float)
    for term, weight in zip(terms, weights, strict=True):
        for id in term.ids:
            held[id] += weight
    candidates = corpus.among([id for id, weight in held.items() if weight >= needed])

    hits = []
    sessions = set()
    for document in corpus.documents(corpus.newest(candidates, _MAX_READ)):
        evidence = _in_best_passage(document, terms, weights)
        if evidence >= needed:
            hits.append(Hit(document.id, evidence))
            sessions.add(document.session)
    return hits if len(sessions) <= _MAX_SESSIONS else []


def _is_particular(term: Term) -> bool:
    """Whether some message has it, and it is more than a small number such as a version's."""
    form = term.forms[0]
    return bool(term.ids) and (any(map(str.isalpha, form)) or sum(map(str.isdigit, form)) >= _MIN_DIGITS)


def _weight(term: Term, size: int) -> float:
    """At most 1, whatever the corpus's size."""
    form = term.forms[0]
    weight = term.factor * rarity(max(len(term.ids), 1), size) / rarity(1, size)
    if is_everyday(stems([form])[0] if is_word(form) else form):
        weight *= _EVERYDAY_FACTOR
    if not term.ids and not form.isascii() and not is_word(form):
        weight *= _UNKNOWN_CHARACTERS_FACTOR
    return weight


def _in_best_passage(document: Document, terms: list[Term], weights: list[float]) -> float:
    """The most weight that one stretch of a message holds."""
    held = [(term.forms, weight) for term, weight in zip(terms, weights, strict=True) if document.id in term.ids]
    best = 0.0
    for start in range(0, len(document.folded), _PASSAGE_CHARACTERS // 2):
        passage = document.folded[start : start + _PASSAGE_CHARACTERS]
        best = max(best, sum(weight for forms, weight in held if any(form in passage for form in forms)))
    return best
