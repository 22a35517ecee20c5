"""A query cut into terms, each with the documents that hold it and a weight for its rarity."""

import re
from collections.abc import Iterator
from math import log
from typing import NamedTuple

from dshmem_core.plugin import Corpus, Ids, is_word, split_terms
from dshmem_plugins.substring.language import FORMS, STOP_CHARACTERS, STOP_WORDS, date_patterns, stems

_NAME = re.compile(r"\.?[a-z0-9]+(?:(?:[-_./#@:+]+[a-z0-9]+)+[+#]*|[+#]+)")
_MOST_FORMS = 50


class Term(NamedTuple):
    """`forms` are the spellings that count. A document must hold a `telling` term to match at all."""

    forms: tuple[str, ...]
    ids: Ids
    in_subject: Ids
    weight: float
    telling: bool


def rarity(count: int, corpus: Corpus) -> float:
    return log(1 + (len(corpus) - count + 0.5) / (count + 0.5))


def is_stop(term: str) -> bool:
    return term in STOP_WORDS or STOP_CHARACTERS.issuperset(term) or (term.isascii() and not term.isalnum())


def _term(corpus: Corpus, forms: list[str], telling: bool, share: float = 1.0, ids: Ids | None = None) -> Term:
    ids = corpus.holding(forms) if ids is None else ids
    in_subject = ids and ids & corpus.holding(forms, subject=True)
    return Term(tuple(forms), ids, in_subject, share * rarity(len(ids), corpus), telling)


def _word_terms(word: str, corpus: Corpus) -> Iterator[Term]:
    """A word in all its forms; and, for less, as a part of longer words."""
    roots = set(stems([word, *FORMS.get(word, ())[:1]]))
    around = (
        {known for root in roots for known in corpus.words(root[: max(3, len(root) - 1)])}
        if word.isalpha() and len(word) > 2
        else set()
    )
    near = sorted(known for known in around if known[:2] in {root[:2] for root in roots})
    forms = [
        word,
        *FORMS.get(word, ()),
        *(known for known, stem in zip(near, stems(near), strict=True) if stem in roots),
    ]
    term = _term(corpus, list(dict.fromkeys(forms)), len(word) > 1)
    yield term
    inner = min(roots, key=len) if len(min(roots, key=len)) > 4 else word
    if len(inner) > 4 or (len(inner) > 2 and not term.ids):
        longer = [
            known
            for known in around
            if known not in forms
            and (known.startswith(inner) or (len(inner) > 3 and inner in known) or known.endswith(inner))
        ]
        if longer and (ids := corpus.holding(longer) - term.ids):
            part = _term(corpus, sorted(longer)[:_MOST_FORMS], len(inner) > 3, 1, ids)
            yield part._replace(weight=0.5 * rarity(len(ids) + len(term.ids), corpus))


def _stands_alone(character: str, text: str) -> bool:
    """Whether a character is a word by itself here, with no other but function words next to it."""
    at = text.index(character)
    return all(
        not beside.isalpha() or is_word(beside) or is_stop(beside)
        for beside in text[max(at - 1, 0) : at] + text[at + 1 : at + 2]
    )


def query_terms(text: str, corpus: Corpus) -> list[Term]:
    """The terms of folded text, also those that no document holds."""
    terms: list[Term] = []
    for piece in dict.fromkeys(split_terms(text)):
        if is_word(piece):
            terms += () if piece in STOP_WORDS else _word_terms(piece, corpus)
        elif len(piece) == 2:
            terms.append(_term(corpus, [piece], not is_stop(piece)))
        elif piece.isalpha() or piece > "\U0001f000":
            terms.append(_term(corpus, [piece], not is_stop(piece) and _stands_alone(piece, text)))
    for name in dict.fromkeys(_NAME.findall(text)):
        ids = corpus.containing(name)
        terms.append(
            Term(
                (name,),
                ids,
                ids and ids & corpus.holding(split_terms(name.strip("."))[:1], subject=True),
                rarity(len(ids), corpus),
                True,
            )
        )
    for pattern in date_patterns(text):
        if ids := corpus.dated(pattern):
            terms.append(Term((), ids, ids - ids, rarity(len(ids), corpus), pattern[-1] != "*"))
    return terms
