"""A query cut into terms, each with the documents that hold it and a weight for its rarity."""

import re
from collections.abc import Iterable, Iterator
from math import log
from typing import NamedTuple

from dshmem_core.plugin import Corpus, Ids, is_word, split_terms
from dshmem_plugins.recall.substring.language import FORMS, STOP_CHARACTERS, STOP_WORDS, date_patterns, stems

_NAME = re.compile(r"\.?[a-z0-9]++(?:(?:[-_./#@:+]+[a-z0-9]+)+[+#]*|[+#]+)")
_PREFIX = 5
_KIN, _FUNCTION, _ASIDE = 0.6, 0.5, 0.5  # shares of the weight, for the weaker kinds of term


class Term(NamedTuple):
    """`forms` are the spellings that count; a date has none. A document must hold a `telling` term to match at all."""

    forms: tuple[str, ...]
    ids: Ids
    in_subject: Ids
    weight: float
    telling: bool
    is_kin: bool = False


def rarity(count: int, corpus: Corpus) -> float:
    return log(1 + (len(corpus) - count + 0.5) / (count + 0.5))


def is_stop(term: str) -> bool:
    return term in STOP_WORDS or STOP_CHARACTERS.issuperset(term) or (term.isascii() and not term.isalnum())


def _term(corpus: Corpus, forms: list[str], share: float, telling: bool) -> Term:
    ids = corpus.holding(forms)
    in_subject = ids and corpus.holding(forms, subject=True)
    return Term(tuple(forms), ids, in_subject, share * rarity(len(ids), corpus), telling)


def _word_terms(word: str, corpus: Corpus, share: float) -> Iterator[Term]:
    """A word in all its forms; and, for less, its kin: the words that contain it or start like it."""
    root, *irregular = stems([word, *FORMS.get(word, ())[:1]])
    fragment = root[: max(3, min(len(root) - 1, _PREFIX))] if word.isalpha() else word
    around = corpus.words(fragment) if len(word) > 2 and not word.isdigit() else []
    near = [known for known in around if known.startswith(fragment)]
    near += [known for other in irregular for known in corpus.words(other) if known.startswith(other)]
    alike = [known for known, stem in zip(near, stems(near), strict=True) if stem == root or stem in irregular]
    forms = list(dict.fromkeys([word, word.lstrip("0") or word, *FORMS.get(word, ()), *sorted(alike)]))
    yield (term := _term(corpus, forms, share, len(word) > 1 or word.isdigit()))
    if len(word) > 3 or not term.ids:
        kin = {known for known in around if word in known}.union(near if len(fragment) == _PREFIX else ())
        if (words := sorted(kin.difference(forms))) and (ids := corpus.holding(words) - term.ids):
            weight = share * _KIN * rarity(len(ids) + len(term.ids), corpus)
            yield Term(tuple(words), ids, ids & corpus.holding(words, subject=True), weight, True, True)


def _stands_alone(character: str, text: str) -> bool:
    """Whether a character is a word by itself here, with only function words next to it."""
    at = text.index(character)
    beside = text[max(at - 1, 0) : at] + text[at + 1 : at + 2]
    return all(not other.isalpha() or is_word(other) or is_stop(other) for other in beside)


def query_terms(text: str, corpus: Corpus, *, acronyms: Iterable[str]) -> list[Term]:
    """The terms of folded text, also those that no document holds. Those outside its questions count for less."""
    questions = "".join(part for part in re.findall(r"[^.。!?]+\??", text) if part[-1] == "?") or text
    terms: list[Term] = []
    skipped = STOP_WORDS.difference(acronyms)
    for piece in dict.fromkeys(split_terms(text)):
        share = 1 if piece in questions else _ASIDE
        if is_word(piece):
            terms += () if piece in skipped else _word_terms(piece, corpus, share)
        elif piece.isalpha() or piece > "\U0001f000":
            telling = not is_stop(piece) and (
                len(piece) == 2 or _stands_alone(piece, text) or bool(corpus.titled(piece))
            )
            terms.append(
                _term(corpus, [piece], share * (1 if STOP_CHARACTERS.isdisjoint(piece) else _FUNCTION), telling)
            )
    for name in dict.fromkeys(_NAME.findall(text)):
        ids = corpus.containing(name)
        in_subject = ids and ids & corpus.holding(split_terms(name.lstrip("."))[:1], subject=True)
        terms.append(Term((name,), ids, in_subject, rarity(len(ids), corpus), True))
    for pattern in date_patterns(text):
        if ids := corpus.dated(pattern):
            terms.append(Term((), ids, ids - ids, rarity(len(ids), corpus), pattern[-1] != "*"))
    return terms
