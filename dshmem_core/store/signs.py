"""The signs by which a text is known to state a fact, though it may be in other words. English and Chinese are covered.

A sign is some of the fact's terms standing close together. A weak sign counts only near the times that the fact was
spoken of, so that forgetting "editor: helix" does not hide every later word about editors.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from math import ceil

import msgspec

from dshmem_core.base.dates import stamp
from dshmem_core.base.masking import MASK
from dshmem_core.base.text import WORD, fold, is_word
from dshmem_core.store.forgotten_mark import as_restored
from dshmem_core.store.order import AFTER_ANY_TIME
from dshmem_core.store.records import searched_texts
from hookspecs.facts import Fact

Terms = frozenset[str]
Span = tuple[str, str]
"""From one ISO time in UTC to another."""

_ALWAYS = [("", AFTER_ANY_TIME)]
_NEAR = timedelta(minutes=30)  # before or after a fact was noted or forgotten
_MOST = 0.6  # of a sentence's terms
_SOME = 1 / 3
_MIN_SENTENCE_TERMS = 3

_COMMON_WORDS = """
    a about after all also always am an and any are as at be been before but by can d did do does don for from get go
    had has have he her here him his how i if in into is it its just like likes ll m me more must my need never new no
    not now of ok on one only or our out please prefer prefers re s she should so some t than that the their them then
    there they this to too true false up us use used user uses using ve very want was we were what when where which who
    will with would yes you your
"""
_COMMON = frozenset(_COMMON_WORDS.split())
_COMMON_CHINESE = re.compile("用户|使用|喜欢|现在|已经|可以|一个|这个|那个|[的了是在我你他她们吗呢吧啊和与也都就很]")
_ENDINGS = ("ing", "ed", "es", "s", "e")
_MIN_STEM = 3  # letters
_OTHER_LETTERS = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"[.!?;] |[。！？；\n]")
# A word that is in no dictionary, and so gives the fact away by itself: a long number, or a code.
_CODE = re.compile(r"\d{7,}|(?=.*\d)(?=.*[a-z]).{8,}|.{18,}")


class Sign(msgspec.Struct, frozen=True):
    """Terms that give a fact away. A passage shows the sign if it has `needed` of `terms`, and all of `beside`."""

    terms: Terms
    needed: int
    spans: Sequence[Span]
    """When it counts."""

    beside: Terms = frozenset()

    def shown_by(self, passage: Terms, time: str) -> Terms:
        """The terms with which a passage shows the sign; empty if it does not. With no `time`, any time counts."""
        shared = self.terms & passage
        if len(shared) < self.needed or not self.beside <= passage:
            return frozenset()
        if time and not any(start <= time <= end for start, end in self.spans):
            return frozenset()
        return shared | self.beside


def _stem(word: str) -> str:
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= _MIN_STEM and not word.endswith("ss"):
            return word.removesuffix(ending)
    return word


def forms(term: str) -> list[str]:
    """The terms of the index that this one may stand for."""
    return [term, *(term + ending for ending in _ENDINGS)] if is_word(term) else [term]


def terms_of(text: str) -> Terms:
    """The stems of a text's words, and its pairs of characters in a script such as Chinese; but no common ones."""
    folded = fold(text.replace(MASK, " "))
    terms = {_stem(word) for word in WORD.findall(folded) if word not in _COMMON}
    if not folded.isascii():
        for run in _OTHER_LETTERS.findall(_COMMON_CHINESE.sub(" ", WORD.sub(" ", folded))):
            terms.update(map("".join, pairwise(run)) if len(run) > 1 else run)
    return frozenset(terms)


def split_sentences(text: str) -> list[str]:
    """The parts of a text that may be repeated without the rest. A semicolon or a line's end closes one too."""
    return _SENTENCE_END.split(text)


def _terms_by_sentence(text: str) -> list[Terms]:
    return [terms for terms in map(terms_of, split_sentences(text)) if terms]


def passages(text: str) -> list[Terms]:
    """The terms of each two sentences in a row. A long text has most terms somewhere, which says nothing."""
    sentences = _terms_by_sentence(text)
    return [one | other for one, other in pairwise(sentences)] or sentences


def _near(time: str) -> Span:
    moment = datetime.fromisoformat(time)
    try:
        return stamp(moment - _NEAR), stamp(moment + _NEAR)
    except OverflowError:  # a person has typed the year 1 or 9999
        return time, time


def _most_of(terms: Terms) -> int:
    return min(len(terms), max(_MIN_SENTENCE_TERMS, ceil(_MOST * len(terms))))


def signs_of(fact: Fact) -> Iterator[Sign]:
    """The signs of a forgotten fact: of each value that it has had, and of its reasons and quotes."""
    _, soon_after_forgetting = _near(fact.forgotten_at)
    past = [("", soon_after_forgetting)]
    near = [_near(time) for time in (fact.forgotten_at, fact.confirmed_at, *(one.at for one in fact.history)) if time]
    subjects = {terms_of(subject) for subject in (fact.subject, *fact.former_subjects)} - {frozenset()}
    said = as_restored(fact)

    for term in terms_of(" ".join([fact.subject, said.value, *fact.source, *searched_texts(said)])):
        if _CODE.fullmatch(term):
            yield Sign(frozenset([term]), 1, _ALWAYS)

    for subject in subjects:
        yield Sign(subject, _most_of(subject), past if len(subject) > 1 else near)

    for value in {version.value for version in said.history}:
        terms = terms_of(value)
        for subject in subjects:
            telling = terms - subject
            if telling:
                yield Sign(telling, ceil(_SOME * len(telling)), _ALWAYS, beside=subject)
            else:
                yield Sign(subject, len(subject), _ALWAYS)
        if terms:
            yield Sign(terms, _most_of(terms), _ALWAYS if len(terms) > 1 else past)
            yield Sign(terms, ceil(_SOME * len(terms)), near)

    for text in {said.value, *searched_texts(said._replace(tags=(), cues=(), former_subjects=()))}:
        sentences = _terms_by_sentence(text)
        for terms in sentences:
            if len(terms) >= _MIN_SENTENCE_TERMS:
                yield Sign(terms, _most_of(terms), _ALWAYS)
            elif len(sentences) == 1:
                yield Sign(terms, len(terms), near)
