"""Twins: facts whose subjects are so alike that they may be one thing under two names. They are never merged.

A subject is compared as a set of parts: the stems of its words, and its characters in a script such as Chinese.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from dshmem_core.base.text import fold, is_word, split_terms
from dshmem_core.cache.corpus import lacking_at_most
from dshmem_core.store.order import given_at
from dshmem_core.store.selection import Selection
from hookspecs.facts import Fact
from hookspecs.recall import Corpus, Ids

# Sizes are counted in characters of Chinese, and a word counts as two.
_WORD_SIZE = 2
_MIN_SHARED = 3
_MAX_UNSHARED = 2  # on each side
_MAX_SUBJECT = 80  # characters; a longer subject is a sentence, and no name

_MAX_READ = 6  # facts that are read for each kind of likeness

# What does not change the thing that a subject names.
_FILLERS = """
    a an the my our of for to in on at with and s is we i use used name user preferred preference favourite favorite
    default current choice
"""
_FILLER_WORDS = frozenset(_FILLERS.split())
_CHINESE_FILLERS = "我们|我的|用户的|使用|常用|用的|默认|当前|偏好|名称|的"
_PART = re.compile(rf"{_CHINESE_FILLERS}|([0-9a-z]+)|([^\W_]|[+#])")  # the signs, since C++ is not C#
_NUMERALS = frozenset("一二三四五六七八九十")
_ABBREVIATIONS = {
    "addr": "address",
    "cmd": "command",
    "config": "configuration",
    "db": "database",
    "dev": "development",
    "dir": "directory",
    "docs": "documentation",
    "env": "environment",
    "lang": "language",
    "msg": "message",
    "pkg": "package",
    "prod": "production",
    "repo": "repository",
    "tz": "timezone",
}


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    from Stemmer import Stemmer  # here, since most commands compare no subjects

    stem: str = Stemmer("english", maxCacheSize=0).stemWord(_ABBREVIATIONS.get(word, word))
    return stem


@lru_cache(maxsize=4096)
def _parts(text: str) -> tuple[str, ...]:
    """The parts of a subject, in order."""
    parts = []
    for word, character in _PART.findall(fold(text)):
        if character:
            parts.append(character)
        elif word and word not in _FILLER_WORDS:
            parts.append(word if word.isdigit() else _stem(word))
    return tuple(parts)


def _name_parts(fact: Fact) -> frozenset[str]:
    return frozenset(_parts(fact.subject) if len(fact.subject) <= _MAX_SUBJECT else ())


def _size(parts: frozenset[str]) -> int:
    words = sum(map(str.isascii, parts))
    return words * _WORD_SIZE + len(parts) - words


def are_twins(one: Fact, other: Fact) -> bool:
    """Whether two subjects differ by a word at most, and not by a number; or one is a cue of the other."""
    return _are_twins(one, _name_parts(one), other, _name_parts(other))


def _are_twins(one: Fact, ours: frozenset[str], other: Fact, theirs: frozenset[str]) -> bool:
    if ours.isdisjoint(theirs):
        return False
    if ours == theirs:
        return fold(one.subject) != fold(other.subject)
    unshared = ours ^ theirs
    if not _NUMERALS.isdisjoint(unshared) or not "".join(unshared).isalpha():
        return False
    shared = _size(ours & theirs)
    only_ours = _size(ours - theirs)
    only_theirs = _size(theirs - ours)
    if shared >= max(_MIN_SHARED, only_ours + only_theirs) and max(only_ours, only_theirs) <= _MAX_UNSHARED:
        return True
    return _is_cue_of(one, other) or _is_cue_of(other, one)


def _is_cue_of(fact: Fact, other: Fact) -> bool:
    return bool(other.cues) and fact.subject.lower() in map(str.lower, other.cues)


def tells_apart(request: str, wanted: Fact, twin: Fact) -> bool:
    """Whether a request is for one of two twins: "staging db host" is not for "prod db host" or "staging db user"."""
    ours = _name_parts(wanted)
    theirs = _name_parts(twin)
    if ours >= theirs:
        return False
    if ours < theirs:  # a word at the end makes it another thing, as in "release branch protection"
        return _parts(twin.subject)[-1] not in ours
    return not (ours - theirs).isdisjoint(_parts(request))


def is_newer(fact: Fact, than: Fact) -> bool:
    return given_at(fact) > given_at(than)


def with_twins_together(facts: Sequence[Fact], request: str = "") -> list[Fact]:
    """The same order, except that twins stand together, newest first, where the first of them stood."""
    if len(facts) < 2:
        return list(facts)
    look_up = _LookUp(facts)
    placed: set[int] = set()
    ordered = []
    for place, first in enumerate(facts):
        if place in placed:
            continue
        places = [other for other in look_up.later_twins(place) if other not in placed]
        if not places:
            ordered.append(first)
            continue
        placed.update(places)
        twins = [facts[other] for other in places]
        others = [twin for twin in twins if tells_apart(request, first, twin)]
        same = [first, *(twin for twin in twins if twin not in others)]
        ordered += [*sorted(same, key=given_at, reverse=True), *others]
    return ordered


class _LookUp:
    """A list of facts by the parts of their subjects, so that each is compared with only a few others."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self._facts = facts
        self._parts = [_name_parts(fact) for fact in facts]
        self._with_part: defaultdict[str, list[int]] = defaultdict(list)
        for place, parts in enumerate(self._parts):
            for part in parts:
                self._with_part[part].append(place)

        self._counts = {part: len(places) for part, places in self._with_part.items()}
        self._linked = _linked_by_cues(facts)

    def later_twins(self, place: int) -> list[int]:
        """The places, after this one, of the twins of its fact."""
        ours = self._parts[place]
        likely = self._likely(ours).union(self._linked.get(place, ()))
        fact = self._facts[place]
        twins = []
        for other in sorted(likely):
            if other > place and _are_twins(fact, ours, self._facts[other], self._parts[other]):
                twins.append(other)
        return twins

    def _likely(self, parts: frozenset[str]) -> set[int]:
        """The places of those that have one of the rarest few of these parts. The others are too few to share."""
        likely: set[int] = set()
        left = _size(parts)
        needed = max(min(left, _MIN_SHARED), left - _MAX_UNSHARED)
        for part in sorted(parts, key=self._counts.__getitem__):
            likely.update(self._with_part[part])
            left -= _WORD_SIZE if part.isascii() else 1
            if left < needed:
                break
        return likely


def _linked_by_cues(facts: Sequence[Fact]) -> dict[int, list[int]]:
    """By place, the places of the facts that have its subject as a cue, or whose subject it has as a cue."""
    with_subject = defaultdict(list)
    for place, fact in enumerate(facts):
        with_subject[fact.subject.lower()].append(place)
    linked = defaultdict(list)
    for place, fact in enumerate(facts):
        for cue in fact.cues:
            for other in with_subject.get(cue.lower(), ()):
                linked[place].append(other)
                linked[other].append(place)
    return linked


def find_twins(fact: Fact, among: Selection[Fact]) -> list[Fact]:
    """The twins of a fact, the most alike first. Only a few facts are read, however many there are."""
    parts = _name_parts(fact)
    if not parts:
        return []
    corpus = among.corpus()
    holding = [corpus.holding(_forms(part, corpus), subject=True) for part in parts]
    itself = corpus.titled(fold(fact.subject))
    likely = _holding_most(holding, corpus)
    if fact.cues or len(parts) > 1:
        likely.append(_linked_by_a_cue(fact, corpus, itself))

    ids = dict.fromkeys(id for some in likely if some - itself for id in corpus.by_age(some - itself, _MAX_READ))
    return [other for other in corpus.records(list(ids)) if are_twins(fact, other)]


def _forms(part: str, corpus: Corpus) -> list[str]:
    """The indexed terms that may have this part as their stem."""
    if not is_word(part) or not part.isalpha():
        return [part]
    start = part.removesuffix("i")  # as in "repositori"
    short = [short for short, word in _ABBREVIATIONS.items() if word.startswith(start)]
    if len(start) < _MIN_SHARED:
        return [part, f"{part}s", *short]
    return [word for word in corpus.words(start) if word.startswith(start)] + short


def _holding_most(holding: list[Ids], corpus: Corpus) -> list[Ids]:
    """The documents that are in all of these sets, in all but one, and in all but two; but in two at least."""
    return lacking_at_most(min(_MAX_UNSHARED, max(len(holding) - 2, 0)), holding, corpus.ids)


def _linked_by_a_cue(fact: Fact, corpus: Corpus, itself: Ids) -> Ids:
    """The documents whose subject is one of the fact's cues, or that may have its subject as a cue."""
    ids = corpus.ids
    for term in split_terms(fold(fact.subject)):
        ids &= corpus.holding([term])
        if not ids - itself:
            break
    for cue in fact.cues:
        ids |= corpus.titled(fold(cue))
    return ids
