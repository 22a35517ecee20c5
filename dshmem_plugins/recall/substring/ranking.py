"""The ranker, for facts and messages alike.

Set operations pick a shortlist by the summed rarity of the terms held, and only the shortlist is read and scored.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import or_

from dshmem_core.plugin import Corpus, Document, Hit, Ids, Query, fold, is_word, split_terms
from dshmem_plugins.recall.substring.scoring import score_facts, score_messages
from dshmem_plugins.recall.substring.terms import Term, is_stop, query_terms

WHOLE = 100.0  # added to the score of a document that contains the whole query; other scores stay near 0 to 1
_POOL, _SHORTLIST, _MOST_TERMS = 400, 30, 64
_STRONG, _STRONG_UNASKED = 0.45, 0.7


def rank(query: Query, corpus: Corpus, *, exact: bool = False) -> list[Hit]:
    text = fold(query.text)
    if query.automatic and all(map(is_stop, split_terms(text))):
        return []
    asked = [] if exact else query_terms(text, corpus, acronyms=map(fold, re.findall(r"\b[A-Z]{2,3}\b", query.text)))
    whole = corpus.containing(text)
    if whole and text.isascii() and " " not in text and not text.isalpha():
        asked = []  # a name such as v1.10 that is found as typed is not looked for in parts
    terms = sorted((term for term in asked if term.ids), key=lambda term: -term.weight)[:_MOST_TERMS]
    telling = [term for term in terms if term.telling]
    uncommon = [term for term in telling if len(term.ids) * 2 <= max(len(corpus), 40)]
    matches = reduce(or_, (term.ids for term in uncommon or telling), whole)
    hits = []
    if matches and query.limit:
        partial = len(whole) < min(len(matches), query.limit)
        chosen = _shortlist(text, whole, matches, terms, max(query.limit, _SHORTLIST * partial), corpus)
        if corpus.conversational:
            documents, scores = score_messages(text, terms, chosen, corpus)
        else:
            documents, scores = score_facts(text, terms, chosen, corpus, explore=not whole and not query.automatic)
        strong = _strong(documents, asked, chosen, query.automatic) if partial or query.automatic else set()
        scale = sum(term.weight for term in terms) or 1
        for doc in documents:
            if doc.id in whole:
                score = WHOLE + _placing(text, doc) + scores[doc.id] / scale / 10
                hits.append(
                    Hit(doc.id, score, doc.id in strong or not query.automatic or (not asked and len(text) > 3))
                )
            else:
                hits.append(Hit(doc.id, scores[doc.id] / scale, doc.id in strong))
    corpus.leave_out(len(matches - corpus.among([hit.id for hit in hits])))
    return hits


def _shortlist(text: str, whole: Ids, matches: Ids, terms: list[Term], size: int, corpus: Corpus) -> Ids:
    """The matches that are worth reading. Ties go to the newest, so the choice never depends on ids."""
    if len(matches) <= size:
        return matches
    weighted = [(term.ids, term.weight) for term in terms]
    if whole:
        in_subject = reduce(lambda ids, it: ids & corpus.holding([it], subject=True), split_terms(text)[-4:], whole)
        weighted[:0] = [(corpus.titled(text), WHOLE * 40), (whole, WHOLE * 20), (in_subject, WHOLE * 10)]
    pool, rest = whole - whole, matches
    for ids, _ in weighted:  # take whole sets, weightiest first; of one that is too large, what the next sets hold
        if len(pool) + len(inner := rest & ids) <= _POOL:
            pool, rest = pool | inner, rest - inner
        else:
            rest = inner
    pool |= corpus.newest(rest, size if len(pool) < _POOL // 2 or rest & whole else 0)
    totals = dict.fromkeys(pool, 0.0)
    for ids, weight in weighted + [(term.in_subject, term.weight / 3) for term in terms if term.telling]:
        for id in ids & pool:
            totals[id] += weight
    bar = sorted(totals.values())[-size:][0]
    above = corpus.among([id for id, total in totals.items() if total > bar])
    return above | corpus.newest(corpus.among([id for id, total in totals.items() if total == bar]), size - len(above))


def _placing(text: str, document: Document) -> float:
    """How well placed the whole query is: as the subject, in it, in the current value, or only in the past."""
    subject, value = document.folded.split("\n", 2)[:2]
    return 3 if text == subject else 2 if text in subject else 1 if text in value else 0


def _strong(documents: Sequence[Document], asked: list[Term], chosen: Ids, automatic: bool) -> set[int]:
    """The documents that hold most of what the query asks for, or whose subject it names."""
    wanted = [term for term in asked if term.telling and term.forms and not term.is_kin]
    most = max((term.weight for term in wanted if term.ids), default=0)
    # A pair of characters that no document has is mostly not a word, only the seam between two.
    total = sum(term.weight if term.ids else most * (1 if is_word(term.forms[0]) else 0.5) for term in wanted)
    held: defaultdict[int, list[float]] = defaultdict(list)
    named: defaultdict[int, int] = defaultdict(int)
    for term in wanted:
        for id in term.ids & chosen:
            held[id].append(term.weight)
        for id in term.in_subject & chosen:
            named[id] += len(term.forms[0])
    needed = total * (_STRONG_UNASKED if automatic else _STRONG)
    fewest = 2 if automatic else min(len(wanted), 2)
    strong = {id for id, weights in held.items() if sum(weights) >= needed and len(weights) >= fewest}
    forms = {form for term in wanted for form in term.forms}
    likely = (doc for doc in documents if not doc.session and named[doc.id] * 3 >= len(doc.subject))
    return strong | {doc.id for doc in likely if _is_named(doc.folded.partition("\n")[0], forms)}


def _is_named(subject: str, forms: set[str]) -> bool:
    """Whether two thirds of a subject's words are among `forms`, and more of its Chinese characters."""
    pieces = split_terms(subject)
    covered = "".join(piece for piece in pieces if piece in forms and not is_word(piece))
    words = [piece in forms for piece in pieces if is_word(piece) and len(piece) > 1 and not is_stop(piece)]
    letters = [piece in covered for piece in pieces if piece.isalpha() and len(piece) == 1 and piece > "z"]
    return sum(words) + sum(letters) >= 0.66 * len(words) + 0.7 * len(letters) > 0
