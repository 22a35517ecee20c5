"""The steps of the ranker, for facts and messages alike.

1. Cut the query into weighted terms (`terms.py`).
2. Find the matches: the documents that contain the whole query, which are called verbatim, or a distinctive term.
3. Pick a shortlist of them by set operations alone (`shortlist.py`). Only the shortlist is read.
4. Score it (`fact_scores.py` or `message_scores.py`).
5. Decide which hits are strong (`strength.py`; in auto-recall, `unasked.py` and `met_before.py`).
"""

from dshmem_core.plugin import Corpus, Document, Hit, Ids, Query, fold
from dshmem_plugins.recall.substring.documents import folded_subject, folded_value
from dshmem_plugins.recall.substring.fact_scores import score_facts
from dshmem_plugins.recall.substring.language import is_follow_up
from dshmem_plugins.recall.substring.message_scores import score_messages
from dshmem_plugins.recall.substring.shortlist import Matches, pick_shortlist
from dshmem_plugins.recall.substring.strength import strong_ids
from dshmem_plugins.recall.substring.terms import Term, query_terms
from dshmem_plugins.recall.substring.unasked import judge, on_common_scale

_MAX_TERMS = 64  # only the heaviest terms of a long query are used
_MIN_SHORTLIST = 30  # documents to read when scores decide which of them are shown
_NEVER_COMMON = 20  # a term in no more documents than this is not common, however small the corpus
_MIN_STRONG_VERBATIM = 4  # characters; a shorter message is found inside other words by chance

# Most scores are between 0 and 1. A verbatim match gets a base score, and more for where it has the query.
_VERBATIM_SCORE = 100.0
_IS_SUBJECT_BONUS = 3
_IN_SUBJECT_BONUS = 2
_IN_VALUE_BONUS = 1
_TIE_BREAK_DIVISOR = 10  # shrinks the terms' score, so that it only orders verbatim matches with the same bonus


def rank(query: Query, corpus: Corpus, *, exact: bool = False) -> list[Hit]:
    """The best matches, in any order. The corpus is told how many more there are.

    With `exact`, only documents that contain the whole query match.
    """
    text = fold(query.text)
    if query.automatic and is_follow_up(text):
        return []

    if query.automatic and corpus.conversational:
        from dshmem_plugins.recall.substring.met_before import (
            is_too_long,
            plain_matches,
        )  # here, since it needs past sessions

        return [] if is_too_long(text) else plain_matches(query_terms(query.text, text, corpus), corpus)

    verbatim_only = exact or (_is_identifier(text) and corpus.containing(text))
    all_terms = [] if verbatim_only else query_terms(query.text, text, corpus)
    verbatim = corpus.containing(text)  # after the terms, whose search of the vocabulary then serves for this too
    if query.automatic:
        all_terms = on_common_scale(all_terms, corpus)
    terms = _heaviest_found(all_terms)
    matches = Matches(text, terms, verbatim, ids=verbatim | _holding_distinctive(terms, corpus))

    if not matches.ids or not query.limit:
        hits = []
    elif query.automatic and all_terms:
        hits = _unasked_hits(matches, all_terms, corpus)
    else:
        hits = _best_hits(query, matches, all_terms, corpus)
    yielded = corpus.among([hit.id for hit in hits])
    corpus.leave_out(len(matches.ids - yielded))
    return hits


def _is_identifier(text: str) -> bool:
    """Whether a query is one name such as "v1.10". If that is found as typed, its parts are not looked for."""
    return text.isascii() and " " not in text and not text.isalpha()


def _heaviest_found(terms: list[Term]) -> list[Term]:
    """The terms that some document holds, heaviest first."""
    found = [term for term in terms if term.ids]
    found.sort(key=lambda term: -term.weight)
    return found[:_MAX_TERMS]


def _holding_distinctive(terms: list[Term], corpus: Corpus) -> Ids:
    """The documents that hold a distinctive term. One that most documents hold counts only if all are like that."""
    distinctive = [term for term in terms if term.distinctive]
    max_uncommon = max(len(corpus) // 2, _NEVER_COMMON)
    uncommon = [term for term in distinctive if len(term.ids) <= max_uncommon]
    ids = corpus.among([])
    for term in uncommon or distinctive:
        ids |= term.ids
    return ids


def _unasked_hits(matches: Matches, all_terms: list[Term], corpus: Corpus) -> list[Hit]:
    """The facts that are worth handing over or naming. Indirect evidence would only add noise here."""
    shortlist = pick_shortlist(matches, _MIN_SHORTLIST, corpus)
    scored = score_facts(matches.text, matches.terms, shortlist, corpus, indirect=False)
    return judge(matches.text, all_terms, scored, shortlist)


def _best_hits(query: Query, matches: Matches, all_terms: list[Term], corpus: Corpus) -> list[Hit]:
    """A hit for each document on the shortlist, and for those that scoring adds to it."""
    shows_partial_matches = len(matches.verbatim) < min(len(matches.ids), query.limit)
    size = max(query.limit, _MIN_SHORTLIST) if shows_partial_matches else query.limit
    shortlist = pick_shortlist(matches, size, corpus)

    if corpus.conversational:
        scored = score_messages(matches.terms, shortlist, corpus)
    else:
        scored = score_facts(matches.text, matches.terms, shortlist, corpus, indirect=not matches.verbatim)

    strong = strong_ids(scored.documents, all_terms, shortlist) if shows_partial_matches else set()
    verbatim_is_strong = not query.automatic or len(matches.text) >= _MIN_STRONG_VERBATIM

    total_weight = sum([term.weight for term in matches.terms]) or 1
    hits = []
    for document in scored.documents:
        score = scored.scores[document.id] / total_weight
        is_strong = document.id in strong
        if document.id in matches.verbatim:
            score = _VERBATIM_SCORE + _field_bonus(matches.text, document) + score / _TIE_BREAK_DIVISOR
            is_strong = is_strong or verbatim_is_strong
        hits.append(Hit(document.id, score, is_strong))
    return hits


def _field_bonus(text: str, document: Document) -> int:
    """What a verbatim match gains for where it has the query. A tag, a note or an older value gains nothing."""
    subject = folded_subject(document)
    if text == subject:
        return _IS_SUBJECT_BONUS
    if text in subject:
        return _IN_SUBJECT_BONUS
    if text in folded_value(document):
        return _IN_VALUE_BONUS
    return 0
