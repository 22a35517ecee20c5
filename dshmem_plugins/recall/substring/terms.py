"""Cutting a query into terms, each with the documents that hold it and a weight for its rarity.

There are four kinds of term: words, characters (Chinese and the like, singly and in pairs), identifiers and dates.
"""

import re

from msgspec import Struct

from dshmem_core.plugin import Corpus, Ids, fold, is_word, split_terms
from dshmem_plugins.recall.substring.bm25 import rarity
from dshmem_plugins.recall.substring.dates import date_patterns
from dshmem_plugins.recall.substring.language import (
    STOP_CHARACTERS,
    STOP_WORDS,
    irregular_forms,
    is_everyday,
    is_stop_term,
    stems,
)

# Factors on the weight of the weaker kinds of term.
_RELATED_WORD_FACTOR = 0.6  # a word that only contains the query's word, or starts like it
_STOP_CHARACTER_FACTOR = 0.5  # Chinese that has a stop character in it
_PAIR_FACTOR = 0.7  # a Chinese word gives a pair or more and its characters too, which together count as one word
_CHARACTER_FACTOR = 0.4  # one of those characters
_EVERYDAY_FACTOR = 0.5  # a word such as "thing" or 现在, in a search of facts
_SHORT_NUMBER_FACTOR = 0.4  # a count, an hour or a line number
_IN_PATH_FACTOR = 0.3  # a word of a long path, most of which every path of the project has
_OUTSIDE_QUESTION_FACTOR = 0.5  # a term from the remarks around a question

# Lengths in characters.
_MAX_SHORT_NUMBER = 2  # digits
_MIN_PREFIX = 3  # a shorter start of a word is shared by too many others to look them all up
_FULL_PREFIX = 5  # words that share a start of this length count as related
_MIN_RELATED_WORD = 4  # a shorter word is looked for inside others only if no document has the word itself

_EMOJI_START = "\U0001f000"  # symbols before this one are punctuation and the like, and are not searched for

_SENTENCE = re.compile(r"[^.。!?]+\??")
_ACRONYM = re.compile(r"\b[A-Z]{2,3}\b")
_PATH = re.compile(r"(?<![^ ])[^ /]*+(?:/[^ /]++){2,}")  # with two slashes or more
_IDENTIFIER = re.compile(
    r"\.?[a-z0-9]++"  # the first part, followed by
    r"(?:(?:[-_./#@:+]+[a-z0-9]+)+[+#]*"  # more parts, as in v1.10 or .env.local,
    r"|[+#]+)"  # or only by signs, as in c++
)


class Term(Struct, frozen=True):
    """One thing that a query asks for."""

    forms: tuple[str, ...]
    """The spellings that count, with the query's own first if it is one of them. A date has none."""
    ids: Ids
    """The documents that hold any of the forms."""
    in_subject: Ids
    """Those of `ids` that hold it in the subject. A message's subject is its speaker."""
    factor: float
    """How much a term of its kind counts, at most 1."""
    weight: float
    """What holding the term adds to a document's score: its factor times its rarity."""
    distinctive: bool
    """Whether holding this term makes a document a match. Other terms only add to the score of a match."""
    related: bool = False
    """Whether the forms are words that only resemble one in the query."""


def query_terms(typed: str, text: str, corpus: Corpus) -> list[Term]:
    """The terms of a query, including those that no document holds. `text` is `typed` after `fold`."""
    questions = _questions(text)
    acronyms = [fold(acronym) for acronym in _ACRONYM.findall(typed)]  # "IT" and "US" are not "it" and "us"
    terms: list[Term] = []
    in_paths = {word for path in _PATH.findall(text) for word in split_terms(path)}
    for token in dict.fromkeys(split_terms(text)):
        factor = 1.0 if token in questions else _OUTSIDE_QUESTION_FACTOR
        if token in in_paths:
            factor *= _IN_PATH_FACTOR
        if is_word(token):
            if token not in STOP_WORDS or token in acronyms:
                terms += _word_terms(token, factor, corpus)
        elif token.isalpha() or token > _EMOJI_START:
            terms.append(_character_term(token, text, factor, corpus))
    return terms + _identifier_terms(text, corpus) + _date_terms(text, corpus)


def _questions(text: str) -> str:
    """The sentences that end in a question mark, or all of the text if none does."""
    questions = [sentence for sentence in _SENTENCE.findall(text) if sentence.endswith("?")]
    return "".join(questions) or text


def _look_up(forms: list[str], factor: float, corpus: Corpus, *, distinctive: bool) -> Term:
    """The term that has these forms."""
    ids = corpus.holding(forms)
    in_subject = corpus.holding(forms, subject=True) if ids else ids
    return Term(tuple(forms), ids, in_subject, factor, factor * rarity(len(ids), len(corpus)), distinctive)


def _word_terms(word: str, factor: float, corpus: Corpus) -> list[Term]:
    """A term for a word in all its forms and, if other documents have related words, a lighter term for those."""
    # The index holds words as they were written. Their other forms are found by the start that they share.
    (stem,) = stems([word])
    prefix = _prefix(word, stem)
    containing_prefix = corpus.words(prefix) if len(word) >= _MIN_PREFIX and not word.isdigit() else []
    same_start = [known for known in containing_prefix if known.startswith(prefix)]

    base_stem = None
    if irregular := irregular_forms(word):  # "bought" should find "buying" too
        (base_stem,) = stems(irregular[:1])
        same_start += [known for known in corpus.words(base_stem) if known.startswith(base_stem)]

    says_little = is_everyday(base_stem or stem) and not corpus.conversational
    if says_little:
        factor *= _EVERYDAY_FACTOR
    if len(word) <= _MAX_SHORT_NUMBER and word.isdigit():
        factor *= _SHORT_NUMBER_FACTOR
    inflected = _with_stem(same_start, stem, base_stem)
    unpadded = word.lstrip("0") or word  # "07" should find "7"
    forms = list(dict.fromkeys([word, unpadded, *irregular, *inflected]))
    term = _look_up(forms, factor, corpus, distinctive=len(word) > 1 or word.isdigit())
    if says_little or (term.ids and len(word) < _MIN_RELATED_WORD):
        return [term]

    related_words = {known for known in containing_prefix if word in known}
    if len(prefix) == _FULL_PREFIX:
        related_words.update(same_start)
    related_term = _related_term(term, related_words, factor, corpus)
    return [term, related_term] if related_term else [term]


def _prefix(word: str, stem: str) -> str:
    """The start that a word's forms share. It omits the stem's last letter, which may change: "happi", "happy"."""
    if not word.isalpha():
        return word
    length = min(len(stem) - 1, _FULL_PREFIX)
    return stem[: max(length, _MIN_PREFIX)]


def _with_stem(words: list[str], stem: str, base_stem: str | None) -> list[str]:
    """Those of `words` that have either stem, in alphabetical order."""
    if not words:
        return []
    return sorted([word for word, own in zip(words, stems(words), strict=True) if own in (stem, base_stem)])


def _related_term(term: Term, related_words: set[str], factor: float, corpus: Corpus) -> Term | None:
    """A term for the documents that lack `term` but hold a word like it, such as "postgresql" for "postgres"."""
    forms = sorted(related_words.difference(term.forms))
    if not forms:
        return None
    ids = corpus.holding(forms) - term.ids
    if not ids:
        return None
    in_subject = ids & corpus.holding(forms, subject=True)
    # It is only as rare as the word and its like together.
    weight = factor * _RELATED_WORD_FACTOR * rarity(len(ids) + len(term.ids), len(corpus))
    factor = weight / rarity(len(ids), len(corpus))
    return Term(tuple(forms), ids, in_subject, factor, weight, distinctive=True, related=True)


def _character_term(characters: str, text: str, factor: float, corpus: Corpus) -> Term:
    """The term for one character, or a pair, of a script that is written without spaces."""
    if not STOP_CHARACTERS.isdisjoint(characters):
        factor *= _STOP_CHARACTER_FACTOR
    if is_everyday(characters) and not corpus.conversational:
        factor *= _EVERYDAY_FACTOR
    factor *= _PAIR_FACTOR if len(characters) == 2 else _CHARACTER_FACTOR
    return _look_up([characters], factor, corpus, distinctive=_are_distinctive(characters, text, corpus))


def _are_distinctive(characters: str, text: str, corpus: Corpus) -> bool:
    """Whether characters may be a word. A pair may; a single one is mostly just a part of some word."""
    if is_stop_term(characters):
        return False
    if len(characters) == 2:
        return True
    return _stands_alone(characters, text) or bool(corpus.titled(characters))


def _stands_alone(character: str, text: str) -> bool:
    """Whether nothing next to a character could form a word with it, as with 猫 in 我的猫."""
    position = text.index(character)
    before = text[max(position - 1, 0) : position]
    after = text[position + 1 : position + 2]
    for neighbour in before + after:
        could_join = neighbour.isalpha() and not is_word(neighbour) and not is_stop_term(neighbour)
        if could_join:
            return False
    return True


def _identifier_terms(text: str, corpus: Corpus) -> list[Term]:
    """A term for each name with punctuation in it, so that "v1.10" as typed beats "v1" and "10" apart."""
    terms = []
    for identifier in dict.fromkeys(_IDENTIFIER.findall(text)):
        ids = corpus.containing(identifier)
        # The index knows only which words are in a subject, so the first word stands for the identifier.
        first_word = split_terms(identifier.lstrip("."))[0]
        in_subject = ids & corpus.holding([first_word], subject=True) if ids else ids
        weight = rarity(len(ids), len(corpus))
        terms.append(Term((identifier,), ids, in_subject, factor=1, weight=weight, distinctive=True))
    return terms


def _date_terms(text: str, corpus: Corpus) -> list[Term]:
    """A term for each named date that some document has. A month or a year is too wide to make a match."""
    terms = []
    for pattern in date_patterns(text):
        ids = corpus.dated(pattern)
        if ids:
            is_one_day = not pattern.endswith("*")
            weight = rarity(len(ids), len(corpus))
            terms.append(Term((), ids, in_subject=corpus.among([]), factor=1, weight=weight, distinctive=is_one_day))
    return terms
