"""Scoring a shortlist of facts.

A fact scores for each term that it holds, by the term's weight, the field that has it, and the fact's length.
Indirect evidence may then adjust the scores: facts of the same day, links to the best hit, and variety at the top.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from math import hypot

from msgspec import Struct

from dshmem_core.plugin import Corpus, Document, Ids, split_terms
from dshmem_plugins.recall.substring.bm25 import length_factors, rarity
from dshmem_plugins.recall.substring.documents import ScoredDocuments, folded_subject, folded_value
from dshmem_plugins.recall.substring.language import is_stop_term
from dshmem_plugins.recall.substring.terms import Term

# Factors on a term's weight, by the field that has it. In the current value it counts once.
_SUBJECT_FACTOR = 1.3
_EXTRA_FACTOR = 0.5  # only in a tag, a note, a quote or an older value

_SAME_DAY_FACTOR = 0.12  # on the weight of the terms that any fact of the same day holds

_LINK_FACTOR = 0.2  # on the rarity of the tokens that a fact shares with the best hit
_BRIDGE_FACTOR = 1.0  # in its place, if the fact also holds a term that the best hit lacks
_MAX_LINKED_FACTS = 12  # a token in more facts than this is too common to link them
_MAX_LINK_CHARACTERS = 200  # of the best hit, in which links are looked for
_MAX_SHARE_OF_BEST = 0.999  # a linked fact stays behind the best hit

_DIVERSE_PLACES = 5  # the first places, which should answer different sentences of the query
_ANSWERED_FACTOR = 0.3  # what is left of a term's score once a higher place holds the term
_SECOND_SENTENCE = r"[?!.。;] ?\w\w"  # the end of a sentence with more text after it


class _TermScores(Struct, frozen=True):
    """What one term adds to the scores."""

    term: Term
    by_id: dict[int, float]
    """The amount for each shortlisted fact that holds the term."""


def score_facts(text: str, terms: list[Term], shortlist: Ids, corpus: Corpus, *, indirect: bool) -> ScoredDocuments:
    """The shortlisted facts with their scores. With `indirect`, facts that are linked to the best one join them."""
    documents = corpus.documents(shortlist)
    term_scores = _score_terms(terms, shortlist, documents)
    scores = {document.id: 0.0 for document in documents}
    for term_score in term_scores:
        for id, amount in term_score.by_id.items():
            scores[id] += amount
    if not indirect or len(terms) < 2:
        return ScoredDocuments(documents, scores)

    _add_same_day_gains(scores, documents, term_scores)
    best = max(documents, key=lambda document: scores[document.id])
    link_gains = _link_gains(best, terms, corpus)
    documents = [*documents, *corpus.documents(link_gains.keys() - scores.keys())]
    ceiling = scores[best.id] * _MAX_SHARE_OF_BEST
    for id, gain in link_gains.items():
        scores[id] = min(scores.get(id, 0) + gain, ceiling)

    if re.search(_SECOND_SENTENCE, text):
        _diversify(scores, documents, term_scores)
    return ScoredDocuments(documents, scores)


def _score_terms(terms: list[Term], shortlist: Ids, documents: Sequence[Document]) -> list[_TermScores]:
    """What each term adds to each fact that holds it."""
    length_factor = length_factors(documents)
    # A fact without extras can hold a term only in its subject or its value, so its value need not be searched.
    values = {document.id: folded_value(document) for document in documents if document.extra}
    term_scores = []
    for term in terms:
        by_id = {}
        for id in term.ids & shortlist:
            amount = term.weight * length_factor[id]
            if id in term.in_subject:
                amount *= _SUBJECT_FACTOR
            elif id in values and _is_missing_from(values[id], term):
                amount *= _EXTRA_FACTOR
            by_id[id] = amount
        term_scores.append(_TermScores(term, by_id))
    return term_scores


def _is_missing_from(value: str, term: Term) -> bool:
    """Whether a value has none of a term's forms. A date has no forms, and belongs to the fact as a whole."""
    for form in term.forms:
        if form in value:
            return False
    return bool(term.forms)


def _add_same_day_gains(
    scores: dict[int, float], documents: Sequence[Document], term_scores: list[_TermScores]
) -> None:
    """Raise each fact for the terms that its day's facts hold, since what is noted together is often on one topic."""
    ids_by_day: defaultdict[str, list[int]] = defaultdict(list)
    for document in documents:
        day = document.time[: len("YYYY-MM-DD")]
        ids_by_day[day].append(document.id)
    for ids in ids_by_day.values():
        weights = [scored.term.weight for scored in term_scores if not scored.by_id.keys().isdisjoint(ids)]
        gain = _SAME_DAY_FACTOR * sum(weights)
        for id in ids:
            scores[id] += gain


def _link_gains(best: Document, terms: list[Term], corpus: Corpus) -> dict[int, float]:
    """What facts gain by sharing rare tokens with the best hit, which answers questions that take two steps.

    For "Where does my sister work?", the best hit may be "My sister is Mira". That links to "Mira works at a bank",
    which is a bridge: it also holds "work", a term that the best hit lacks.
    """
    strengths = _link_strengths(best, terms, corpus)
    linked = corpus.among(strengths)
    bridges: set[int] = set()
    for term in terms:
        if term.distinctive and best.id not in term.ids:
            bridges.update(term.ids & linked)

    gains = {}
    for id, strength in strengths.items():
        factor = _BRIDGE_FACTOR if id in bridges else _LINK_FACTOR
        gains[id] = strength * factor
    return gains


def _link_strengths(best: Document, terms: list[Term], corpus: Corpus) -> dict[int, float]:
    """How closely other facts are tied to the best hit by rare tokens that are not in the query."""
    asked_for = {form for term in terms for form in term.forms}
    statement = f"{folded_subject(best)} {folded_value(best)}"
    strengths: defaultdict[int, float] = defaultdict(float)
    for token in dict.fromkeys(split_terms(statement[:_MAX_LINK_CHARACTERS])):
        if len(token) == 1 or token in asked_for or is_stop_term(token):
            continue
        ids = corpus.holding([token])
        if 1 < len(ids) <= _MAX_LINKED_FACTS:
            token_rarity = rarity(len(ids), corpus)
            for id in ids:
                # Shared tokens tend to come from one phrase, so each further one adds less than a sum would.
                strengths[id] = hypot(strengths[id], token_rarity)
    strengths.pop(best.id, None)
    return strengths


def _diversify(scores: dict[int, float], documents: Sequence[Document], term_scores: list[_TermScores]) -> None:
    """Let the first places answer different sentences: a term that one of them holds counts for less further down."""
    unplaced = [document.id for document in documents]
    for _ in range(min(_DIVERSE_PLACES, len(unplaced))):
        placed = max(unplaced, key=scores.__getitem__)
        unplaced.remove(placed)
        for term_score in term_scores:
            amounts = term_score.by_id
            if placed not in amounts:
                continue
            for id in amounts.keys() & unplaced:
                scores[id] -= amounts[id] * (1 - _ANSWERED_FACTOR)
                amounts[id] *= _ANSWERED_FACTOR
