"""The ranker, for facts and messages alike.

Set operations pick a shortlist by the summed rarity of the terms held. Only the shortlist is read, and scored again by
field and length. A message then gains from the messages around it, and a fact from sharing rare terms with the best.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import or_

from dshmem_core.plugin import Corpus, Document, Hit, Ids, Query, fold, is_word, split_terms
from dshmem_plugins.substring.language import ASKS_WHEN, TIME_WORDS
from dshmem_plugins.substring.terms import Term, is_stop, query_terms, rarity

WHOLE = 100.0  # added to the score of a document that contains the whole query; other scores stay near 0 to 1
_POOL, _SHORTLIST, _MOST_TERMS = 600, 40, 48
_SUBJECT, _OLD = 1.3, 0.5
_LENGTH = 0.25
_STRONG, _STRONG_UNASKED, _NAMED = 0.45, 0.7, 0.65
_NEIGHBOURS = {-2: 0.25, -1: 0.5, 1: 0.25, 2: 0.1}
_SESSION, _SPEAKER, _WHEN, _HOP = 0.4, 0.25, 0.15, 0.3


def rank(query: Query, corpus: Corpus, *, exact: bool = False) -> list[Hit]:
    text = fold(query.text)
    whole = corpus.containing(text)
    if query.automatic and all(map(is_stop, split_terms(text))):
        return []
    # A name such as v1.10 that is found as typed is not looked for in parts.
    as_typed = whole and text.isascii() and " " not in text and not text.isalpha()
    asked = [] if exact or as_typed else query_terms(text, corpus)
    terms = sorted((term for term in asked if term.ids), key=lambda term: -term.weight)
    telling = [term for term in terms if term.telling]
    uncommon = [term for term in telling if len(term.ids) * 2 <= max(len(corpus), 40)]
    matches = reduce(or_, (term.ids for term in uncommon or telling), whole)
    chosen = _shortlist(text, whole, matches, terms[:_MOST_TERMS], query, corpus) if query.limit else whole - whole
    if corpus.conversational and terms:
        chosen |= corpus.among(id + step for id in chosen for step in _NEIGHBOURS if id + step >= 0)
    documents = corpus.documents(chosen)
    scores = _scores(documents, terms, chosen, corpus)
    if corpus.conversational:
        _add_context(scores, documents, terms, text, corpus)
    elif scores and not whole and not query.automatic:
        documents = [*documents, *_hop(scores, documents, terms, corpus)]
    scale = sum(term.weight for term in terms) or 1
    strong = _strong(documents, asked, chosen - whole if not query.automatic else chosen, query.automatic)
    hits = [
        Hit(
            doc.id,
            WHOLE + _placing(text, doc) + scores[doc.id] / scale / 10,
            doc.id in strong or not (asked and query.automatic),
        )
        if doc.id in whole
        else Hit(doc.id, scores[doc.id] / scale, doc.id in strong)
        for doc in documents
        if doc.id in whole or scores[doc.id]
    ]
    corpus.leave_out(len(matches - corpus.among(hit.id for hit in hits)))
    return hits


def _shortlist(text: str, whole: Ids, matches: Ids, terms: list[Term], query: Query, corpus: Corpus) -> Ids:
    """The matches that are worth reading. Ties go to the newest, so the choice never depends on ids."""
    size = max(query.limit, _SHORTLIST) if terms else query.limit
    if len(matches) <= size:
        return matches
    first = [(corpus.titled(text), WHOLE * 2)]
    if whole:
        pieces = split_terms(text)[-4:]
        in_subject = reduce(lambda ids, piece: ids & corpus.holding([piece], subject=True), pieces, whole)
        first += [(whole, WHOLE), (in_subject, WHOLE / 2)]
    weighted = first + [(term.ids, term.weight) for term in terms]
    pool, rest = whole - whole, matches
    for ids, _ in weighted:  # take whole sets, weightiest first; of one that is too large, what the next sets hold
        if len(pool) + len(inner := rest & ids) <= _POOL:
            pool, rest = pool | inner, rest - inner
        else:
            rest = inner
    pool |= corpus.newest(rest, size)
    totals: defaultdict[int, float] = defaultdict(float)
    for ids, weight in weighted + [(term.in_subject, term.weight * (_SUBJECT - 1)) for term in terms]:
        for id in ids & pool:
            totals[id] += weight
    bar = sorted(totals.values())[-size:][0] if totals else 0
    above = corpus.among(id for id, total in totals.items() if total > bar)
    return above | corpus.newest(corpus.among(id for id, total in totals.items() if total == bar), size - len(above))


def _placing(text: str, document: Document) -> float:
    """How well placed the whole query is: as the subject, in it, in the current value, or only in the past."""
    subject, value = document.folded.split("\n", 2)[:2]
    return 3 if text == subject else 2 if text in subject else 1 if text in value else 0


def _scores(documents: Sequence[Document], terms: list[Term], chosen: Ids, corpus: Corpus) -> defaultdict[int, float]:
    scores: defaultdict[int, float] = defaultdict(float)
    values = {doc.id: doc.folded.split("\n", 2)[1] for doc in documents if doc.extra}
    subject_weight = 0 if corpus.conversational else _SUBJECT  # a speaker's name is handled with the context
    for term in terms:
        named = term.in_subject & chosen
        for id in named:
            scores[id] += term.weight * subject_weight
        for id in (term.ids & chosen) - named:
            old = id in values and term.forms and not any(form in values[id] for form in term.forms)
            scores[id] += term.weight * (_OLD if old else 1)
    if scores and not corpus.conversational:
        lengths = {doc.id: len(doc.subject) + len(doc.value) for doc in documents}
        mean = sum(lengths.values()) / len(lengths)
        for id in scores:
            scores[id] /= 1 - _LENGTH + _LENGTH * lengths[id] / mean
    return scores


def _add_context(
    scores: defaultdict[int, float], documents: Sequence[Document], terms: list[Term], text: str, corpus: Corpus
) -> None:
    """An answer often repeats none of a question's words, but stands next to a message that does."""
    speakers = [term for term in terms if term.in_subject]
    terms = [term for term in terms if not term.in_subject]
    sessions = {name: corpus.session(name) for name in {doc.session for doc in documents}}
    by_session = {name: sum(term.weight for term in terms if term.ids & ids) for name, ids in sessions.items()}
    near = corpus.among(doc.id + step for doc in documents for step in (0, *_NEIGHBOURS) if doc.id + step >= 0)
    holders = [(set(term.ids & near), term.weight) for term in terms if term.forms]
    timed = corpus.holding(TIME_WORDS) if any(words in f"{text} " for words in ASKS_WHEN) else near - near
    for doc in documents:
        around = [
            (doc.id + step, share)
            for step, share in _NEIGHBOURS.items()
            if doc.id + step >= 0 and doc.id + step in sessions[doc.session]
        ]
        own = sum(weight for ids, weight in holders if doc.id in ids) + sum(
            t.weight for t in terms if not t.forms and doc.id in t.ids
        )
        for ids, weight in holders:
            if doc.id not in ids:
                own += weight * max([0, *(share for id, share in around if id in ids)])
        score = own + _SESSION * by_session[doc.session]
        score *= 1 + _SPEAKER * any(doc.id in term.in_subject for term in speakers) + _WHEN * (doc.id in timed)
        scores[doc.id] = score * min(len(doc.value), 300) ** 0.1 / 2 or scores[doc.id] or 1e-6


def _hop(
    scores: defaultdict[int, float], documents: Sequence[Document], terms: list[Term], corpus: Corpus
) -> Sequence[Document]:
    """Raise the facts that share a rare term with the best hit; returns those that had not been read."""
    best = max(documents, key=lambda doc: scores[doc.id])
    asked = {form for term in terms for form in term.forms}
    pieces = split_terms(" ".join(best.folded.split("\n", 2)[:2])[:200])
    gains: defaultdict[int, float] = defaultdict(float)
    for piece in dict.fromkeys(pieces):
        if (
            len(piece) > 1
            and piece not in asked
            and not is_stop(piece)
            and 1 < len(ids := corpus.holding([piece])) <= 12
        ):
            for id in ids:
                gains[id] = max(gains[id], rarity(len(ids), corpus))
    gains.pop(best.id, None)
    new = corpus.documents(gains.keys() - {doc.id for doc in documents})
    for id, gain in gains.items():
        scores[id] = min(scores[id] + _HOP * gain, scores[best.id] * 0.999)
    return new


def _strong(documents: Sequence[Document], asked: list[Term], chosen: Ids, automatic: bool) -> set[int]:
    """The documents whose subject the query names, or that hold most of what it asks for."""
    wanted = [term for term in asked if term.telling and term.forms]
    most = max((term.weight for term in wanted if term.ids), default=0)
    # A pair of characters that no document has is mostly not a word, only the seam between two.
    total = sum(term.weight if term.ids else most * (1 if is_word(term.forms[0]) else 0.5) for term in wanted)
    held: defaultdict[int, list[float]] = defaultdict(list)
    for term in wanted:
        for id in term.ids & chosen:
            held[id].append(term.weight)
    needed = _STRONG_UNASKED if automatic else _STRONG
    strong = {
        id for id, weights in held.items() if sum(weights) >= needed * total and len(weights) >= min(len(wanted), 2)
    }
    named = reduce(or_, (term.in_subject & chosen for term in wanted), chosen - chosen)
    forms = {form for term in asked for form in term.forms}
    for doc in documents:
        if doc.id in named and doc.id not in strong and not doc.session and len(doc.subject) < 80:
            subject = doc.folded.partition("\n")[0]
            pieces = [
                piece for piece in split_terms(subject) if not any(map(is_stop, [piece] if is_word(piece) else piece))
            ]
            pieces = [piece for piece in pieces if len(piece) > 1 or is_word(piece)] or pieces
            if pieces and sum(piece in forms for piece in pieces) >= _NAMED * len(pieces):
                strong.add(doc.id)
    return strong
