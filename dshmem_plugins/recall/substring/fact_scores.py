"""Scoring a shortlist of facts.

A fact scores for each term that it holds, by the term's weight, the field that has it, and the fact's length.
It gains a little for the terms of facts on the same topic. For a question that someone asked, indirect evidence then
adjusts the scores: facts of the same day, links to the best hit, and variety at the top.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import hypot

from msgspec import Struct

from dshmem_core.plugin import Corpus, Document, Ids, is_word, split_terms
from dshmem_plugins.recall.substring.bm25 import length_factors, rarity
from dshmem_plugins.recall.substring.documents import ScoredDocuments, folded_cues, folded_subject, folded_value
from dshmem_plugins.recall.substring.language import is_stop_term
from dshmem_plugins.recall.substring.terms import Term

# Factors on a term's weight, by the field that has it. In the current value it counts once.
_SUBJECT_FACTOR = 1.5
_CUE_FACTOR = 1.2
_PERSONAL_CUE_FACTOR = 1.8  # a request shares little with a fact about the person but its cues, which seldom mislead
_EXTRA_FACTOR = 0.5  # only in a tag, a note, a quote or an older value

_OVERLAP_FACTOR = 0.4  # on a pair of characters that goes on from another one which the fact holds

# Factors on the weight of the terms that any fact with the same tag, or of the same day, holds.
_SAME_TAG_FACTOR = 0.12
_SAME_DAY_FACTOR = 0.12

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
    _discount_overlaps(text, term_scores)
    scores = {document.id: 0.0 for document in documents}
    for term_score in term_scores:
        for id, amount in term_score.by_id.items():
            scores[id] += amount
    if len(terms) < 2:
        return ScoredDocuments(documents, scores)
    _add_group_gains(scores, documents, term_scores, _tags_of, _SAME_TAG_FACTOR)
    if not indirect:
        return ScoredDocuments(documents, scores)

    _add_group_gains(scores, documents, term_scores, _day_of, _SAME_DAY_FACTOR)
    best = max(documents, key=lambda document: scores[document.id])
    if best.cues:  # cues say outright what the two steps below only guess
        return ScoredDocuments(documents, scores)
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
    by_id = {document.id: document for document in documents}
    cues = {document.id: folded_cues(document) for document in documents if document.cues}
    term_scores = []
    for term in terms:
        amounts = {}
        for id in term.ids & shortlist:
            document = by_id[id]
            if id in term.in_subject:
                factor = _SUBJECT_FACTOR * length_factor[id]
            elif id in cues and not _is_missing_from(cues[id], term):
                factor = _CUE_FACTOR if document.project else _PERSONAL_CUE_FACTOR
            elif document.extra and _is_missing_from(folded_value(document), term):
                factor = _EXTRA_FACTOR * length_factor[id]
            else:
                factor = length_factor[id]
            amounts[id] = term.weight * factor
        term_scores.append(_TermScores(term, amounts))
    return term_scores


def _is_missing_from(value: str, term: Term) -> bool:
    """Whether a value has none of a term's forms. A date has no forms, and belongs to the fact as a whole."""
    for form in term.forms:
        if form in value:
            return False
    return bool(term.forms)


def _discount_overlaps(text: str, term_scores: list[_TermScores]) -> None:
    """Keep one long Chinese word from counting as several: 生命周期 gives the pairs 生命, 命周 and 周期."""
    pairs = {}
    for term_score in term_scores:
        for form in term_score.term.forms[:1]:
            if len(form) == 2 and not form.isascii() and not is_word(form):
                pairs[text.find(form)] = term_score.by_id
    for position, amounts in pairs.items():
        for id in amounts.keys() & pairs.get(position - 1, ()):
            amounts[id] *= _OVERLAP_FACTOR


def _tags_of(document: Document) -> Iterable[object]:
    """A fact with no tags is a group of its own."""
    return document.tags or [document.id]


def _day_of(document: Document) -> Iterable[object]:
    return [document.time[: len("YYYY-MM-DD")]]


def _add_group_gains(
    scores: dict[int, float],
    documents: Sequence[Document],
    term_scores: list[_TermScores],
    groups_of: Callable[[Document], Iterable[object]],
    factor: float,
) -> None:
    """Raise each fact for the terms that the facts of its best group hold between them, as they share a topic."""
    groups = {document.id: groups_of(document) for document in documents}
    weights: defaultdict[object, float] = defaultdict(float)
    for term_score in term_scores:
        for group in {group for id in term_score.by_id for group in groups[id]}:
            weights[group] += term_score.term.weight
    for id, own in groups.items():
        scores[id] += factor * max([weights[group] for group in own])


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
            token_rarity = rarity(len(ids), len(corpus))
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
