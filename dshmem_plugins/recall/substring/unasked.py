"""Judging the hits for a message that asked for no search, as in auto-recall.

A message says much beside what it needs, so no fact holds most of it. A fact is judged by its evidence: its score, on
a scale that is the same for memories of any size, and discounted for the chance matches that a long message has.
"""

from collections.abc import Sequence
from math import log

from msgspec.structs import replace

from dshmem_core.plugin import Corpus, Document, Hit, Ids, is_word
from dshmem_plugins.recall.substring.bm25 import rarity
from dshmem_plugins.recall.substring.documents import ScoredDocuments
from dshmem_plugins.recall.substring.language import speaks_of_self
from dshmem_plugins.recall.substring.strength import named_by_query
from dshmem_plugins.recall.substring.terms import Term

# One word that no other fact has, in a message of few words, gives evidence of about 1.
_STRONG_EVIDENCE = 1.15
_NAMED_EVIDENCE = 0.6  # is enough if the message names the subject
_WEAK_EVIDENCE = 0.3
_MIN_SHARE_OF_BEST = 0.45  # a strong hit is not so far behind the best one

_LENGTH_EXPONENT = 0.3  # on the number of the message's terms
_MIN_LENGTH = 2
_CHARACTERS_LENGTH = 0.6  # what a character or a pair adds to that, since one word gives several of them
_SELF_FACTOR = 1.5  # a message about "me" or "us" is far likelier to need the memory than a general question
_MIN_CORPUS = 100  # fewer facts than this cannot show that a word is rare, so they count as this many


def on_common_scale(terms: Sequence[Term], corpus: Corpus) -> list[Term]:
    """The terms with weights of at most about 1."""
    size = max(len(corpus), _MIN_CORPUS)
    return [replace(term, weight=term.factor * rarity(len(term.ids), size) / log(size)) for term in terms]


def judge(text: str, terms: list[Term], scored: ScoredDocuments, shortlist: Ids) -> list[Hit]:
    """The strong hits, and those that are worth naming."""
    scale = max(_length(terms), _MIN_LENGTH) ** -_LENGTH_EXPONENT
    if speaks_of_self(text):
        scale *= _SELF_FACTOR
    min_strong = max(_STRONG_EVIDENCE, _MIN_SHARE_OF_BEST * scale * max(scored.scores.values()))
    named = named_by_query(scored.documents, terms, shortlist)

    hits = []
    for document in scored.documents:
        evidence = scored.scores[document.id] * scale
        if evidence < _WEAK_EVIDENCE:
            continue
        if document.id in named:
            is_strong = evidence >= _NAMED_EVIDENCE
        else:
            is_strong = evidence >= min_strong and not _may_be_chance(document, terms)
        hits.append(Hit(document.id, evidence, is_strong))
    return hits


def _may_be_chance(document: Document, terms: list[Term]) -> bool:
    """Whether a fact shares only one word with the message, and has no cues that were chosen to be met so."""
    return not document.cues and sum(term.distinctive and document.id in term.ids for term in terms) < 2


def _length(terms: Sequence[Term]) -> float:
    """How many terms a message has, with those of little weight counting for little."""
    length = 0.0
    for term in terms:
        if term.forms and not term.related:
            length += term.factor if is_word(term.forms[0]) else term.factor * _CHARACTERS_LENGTH
    return length
