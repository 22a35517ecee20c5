"""Deciding which hits are strong.

A score only orders the hits, and the best of them may still be poor. A hit is strong if it holds most of what the
query asks for, or if the query names its subject.
"""

from collections import defaultdict
from collections.abc import Sequence

from dshmem_core.plugin import Document, Ids, is_word, split_terms
from dshmem_plugins.recall.substring.documents import folded_subject
from dshmem_plugins.recall.substring.language import is_stop_term
from dshmem_plugins.recall.substring.terms import Term

_MIN_COVERAGE = 0.45  # the share of the query's weight that a strong hit holds
_MIN_TERMS = 2  # that a strong hit holds, since one shared term may be chance
_UNKNOWN_CHARACTERS_FACTOR = 0.5  # a pair that no document has is mostly not a word, only the seam between two

# How much of a subject the query must have in order to name it.
_MIN_WORD_SHARE = 0.66
_MIN_CHARACTER_SHARE = 0.7  # for scripts such as Chinese
_MAX_SUBJECT_RATIO = 3  # a subject this many times as long as the query's terms in it is the longest that is examined


def strong_ids(documents: Sequence[Document], terms: list[Term], shortlist: Ids) -> set[int]:
    """The ids of the strong hits. `terms` includes those that no document holds, which count against every hit."""
    return _covering_query(_key_terms(terms), shortlist) | named_by_query(documents, terms, shortlist)


def _key_terms(terms: list[Term]) -> list[Term]:
    return [term for term in terms if term.distinctive and term.forms and not term.related]


def _covering_query(terms: list[Term], shortlist: Ids) -> set[int]:
    """The documents that hold enough of the terms, both by weight and by number."""
    min_weight = _query_weight(terms) * _MIN_COVERAGE
    min_terms = min(len(terms), _MIN_TERMS)

    weights_held: defaultdict[int, list[float]] = defaultdict(list)
    for term in terms:
        for id in term.ids & shortlist:
            weights_held[id].append(term.weight)
    return {id for id, weights in weights_held.items() if len(weights) >= min_terms and sum(weights) >= min_weight}


def _query_weight(terms: list[Term]) -> float:
    """The weight of all that the query asks for. A word that no document has weighs as the rarest known term does."""
    heaviest_known = max([term.weight for term in terms if term.ids], default=0)
    weights = []
    for term in terms:
        if term.ids:
            weights.append(term.weight)
        elif is_word(term.forms[0]):
            weights.append(heaviest_known)
        else:
            weights.append(heaviest_known * _UNKNOWN_CHARACTERS_FACTOR)
    return sum(weights)


def named_by_query(documents: Sequence[Document], terms: list[Term], shortlist: Ids) -> set[int]:
    """The facts whose subject the query names, however much else it says."""
    terms = _key_terms(terms)
    matched_length: defaultdict[int, int] = defaultdict(int)
    for term in terms:
        for id in term.in_subject & shortlist:
            matched_length[id] += len(term.forms[0])

    forms = {form for term in terms for form in term.forms}
    named = set()
    for document in documents:
        if document.session:
            continue  # a message's subject is only its speaker
        worth_examining = len(document.subject) <= matched_length[document.id] * _MAX_SUBJECT_RATIO
        if worth_examining and _is_named(folded_subject(document), forms):
            named.add(document.id)
    return named


def _is_named(subject: str, forms: set[str]) -> bool:
    """Whether most of a subject's words, and of its characters in scripts such as Chinese, are among `forms`."""
    words = []
    characters = []
    characters_in_query = ""
    for token in split_terms(subject):
        if len(token) == 1 and token.isalpha() and not token.isascii():
            characters.append(token)
        if not is_word(token):
            if token in forms:
                characters_in_query += token
        elif len(token) > 1 and not is_stop_term(token):
            words.append(token)
    if not words and not characters:
        return False

    words_found = [word for word in words if word in forms]
    characters_found = [character for character in characters if character in characters_in_query]
    needed = _MIN_WORD_SHARE * len(words) + _MIN_CHARACTER_SHARE * len(characters)
    return len(words_found) + len(characters_found) >= needed
