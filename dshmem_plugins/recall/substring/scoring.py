"""Scoring a shortlist: facts by field, length and links between them; messages by the conversation around them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import hypot

from dshmem_core.plugin import Corpus, Document, Ids, is_word, split_terms
from dshmem_plugins.recall.substring.language import ASKS_WHEN, TIME_WORDS
from dshmem_plugins.recall.substring.terms import Term, is_stop, rarity

Scored = tuple[Sequence[Document], dict[int, float]]
_SATURATION, _LENGTH = 1.2, 0.25  # BM25's k1 and b
_SUBJECT, _OLD, _SAME_DAY = 1.3, 0.5, 0.12
_LINK, _BRIDGE, _MOST_LINKED = 0.2, 1.0, 12
_COVERED, _SPREAD = 0.3, 5
_NEIGHBOURS = {-2: 0.25, -1: 0.5, 1: 0.25, 2: 0.1}
_SESSION, _SPEAKER, _WHEN, _PHRASE, _LONG = 0.4, 1.5, 1.15, 1.15, 0.07


def _saturated(count: float) -> float:
    return count * (1 + _SATURATION) / (count + _SATURATION)


def _length_factors(documents: Sequence[Document]) -> dict[int, float]:
    lengths = {doc.id: len(doc.subject) + len(doc.value) for doc in documents}
    mean = sum(lengths.values()) / len(lengths)
    return {id: 1 / (1 - _LENGTH + _LENGTH * length / mean) for id, length in lengths.items()}


def score_facts(text: str, terms: list[Term], chosen: Ids, corpus: Corpus, *, explore: bool) -> Scored:
    """With `explore`, facts also gain from those noted on the same day, and from what links them to the best hit."""
    documents = corpus.documents(chosen)
    factors = _length_factors(documents)
    values = {doc.id: doc.folded.split("\n", 2)[1] for doc in documents if doc.extra}
    scores = dict.fromkeys(factors, 0.0)
    shares: list[dict[int, float]] = []
    for term in terms:
        share = dict.fromkeys(term.in_subject & chosen, _SUBJECT)
        for id in (term.ids & chosen) - term.in_subject:
            old = id in values and term.forms and not any(map(values[id].__contains__, term.forms))
            share[id] = _OLD if old else 1
        for id in share:
            share[id] *= term.weight * factors[id]
            scores[id] += share[id]
        shares.append(share)
    if not explore or len(terms) < 2:
        return documents, scores
    by_day: defaultdict[str, list[int]] = defaultdict(list)
    for doc in documents:
        by_day[doc.time[:10]].append(doc.id)
    for ids in by_day.values():
        gain = sum(term.weight for term, share in zip(terms, shares, strict=True) if not share.keys().isdisjoint(ids))
        scores.update({id: scores[id] + _SAME_DAY * gain for id in ids})
    best = max(documents, key=lambda doc: scores[doc.id])
    gains = _links(best, terms, corpus)
    documents = [*documents, *corpus.documents(gains.keys() - scores.keys())]
    for id, gain in gains.items():
        scores[id] = min(scores.get(id, 0) + gain, scores[best.id] * 0.999)
    if re.search(r"[?!.。;] ?\w\w", text):
        _spread(scores, [doc.id for doc in documents], shares)
    return documents, scores


def _links(best: Document, terms: list[Term], corpus: Corpus) -> dict[int, float]:
    """Gains for facts that share rare terms with the best hit: large if they also have a term that it lacks."""
    asked = {form for term in terms for form in term.forms}
    links: defaultdict[int, float] = defaultdict(float)
    for piece in dict.fromkeys(split_terms(" ".join(best.folded.split("\n", 2)[:2])[:200])):
        if len(piece) > 1 and piece not in asked and not is_stop(piece):
            ids = corpus.holding([piece])
            for id in ids if 1 < len(ids) <= _MOST_LINKED else ():
                links[id] = hypot(links[id], rarity(len(ids), corpus))
    links.pop(best.id, None)
    linked = corpus.among(links)
    bridges = {id for term in terms if term.telling and best.id not in term.ids for id in term.ids & linked}
    return {id: weight * (_BRIDGE if id in bridges else _LINK) for id, weight in links.items()}


def _spread(scores: dict[int, float], waiting: list[int], shares: list[dict[int, float]]) -> None:
    """Let the first places answer different sentences of the query: what one covers counts for less in the rest."""
    for _ in range(min(_SPREAD, len(waiting))):
        waiting.remove(placed := max(waiting, key=scores.__getitem__))
        for share in shares:
            for id in share.keys() & waiting if placed in share else ():
                scores[id] -= share[id] * (1 - _COVERED)
                share[id] *= _COVERED


def score_messages(text: str, terms: list[Term], chosen: Ids, corpus: Corpus) -> Scored:
    """An answer often repeats none of a question's words, but stands next to a message that does."""
    speakers = [term.in_subject for term in terms if term.in_subject]
    terms = [term for term in terms if not term.in_subject]
    read = chosen | corpus.among([id - step for id in chosen for step in _NEIGHBOURS if id >= step and terms])
    documents = corpus.documents(read)
    by_id, factors = {doc.id: doc for doc in documents}, _length_factors(documents)
    sums: defaultdict[int, float] = defaultdict(float)
    for term in terms:
        counts: defaultdict[int, float] = defaultdict(float)
        for id in term.ids & read:
            count = max([1, *map(by_id[id].folded.count, term.forms[:8])]) ** 0.5 * factors[id]
            counts[id] += count
            for step, share in _NEIGHBOURS.items() if term.forms else ():
                if id - step in by_id and by_id[id - step].session == by_id[id].session:
                    counts[id - step] += count * share
        for id, count in counts.items():
            sums[id] += term.weight * _saturated(count)
    sessions = {name: corpus.session(name) for name in {doc.session for doc in documents}}
    topics = {name: sum(t.weight * _saturated(len(t.ids & ids)) for t in terms) for name, ids in sessions.items()}
    timed = corpus.holding(TIME_WORDS) if any(words in f"{text} " for words in ASKS_WHEN) else read - read
    words = [piece if is_word(piece) and not is_stop(piece) else "" for piece in split_terms(text)[:50]]
    phrases = [f"{first} {second[:5]}" for first, second in pairwise(words) if first and second]
    scores = {}
    for doc in documents:
        boost = _SPEAKER ** any(doc.id in ids for ids in speakers) * _WHEN ** (doc.id in timed)
        boost *= _PHRASE ** any(map(doc.folded.__contains__, phrases)) * min(len(doc.value) / 300, 1) ** _LONG
        scores[doc.id] = (sums[doc.id] + _SESSION * topics[doc.session]) * boost / 2
    return [doc for doc in documents if doc.id in chosen or sums[doc.id]], scores
