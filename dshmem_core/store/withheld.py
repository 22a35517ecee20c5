"""Telling what else would give a forgotten fact away: a line of the brief, a message, a candidate, another's quote.

Nothing is changed in the files for this. Such text is left out as it is served, so it returns with the fact.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import filterfalse
from typing import Any, NamedTuple, TypeVar

from pyroaring import FrozenBitMap

from dshmem_core.cache.corpus import IndexCorpus
from dshmem_core.cache.postings import NOTHING
from dshmem_core.store.messages import PastMessage, PastSession
from dshmem_core.store.order import AFTER_ANY_TIME
from dshmem_core.store.records import refs_of
from dshmem_core.store.selection import Selection
from dshmem_core.store.sign_search import SignSearch
from dshmem_core.store.signs import Terms, forms, signs_of, terms_of
from hookspecs.facts import Candidate, Fact
from hookspecs.hosts import Message

T = TypeVar("T")

LEFT_OUT = "(left out)"

_CITED = re.compile(r"([^\s\[\](),（）#]{1,300})#(\d+)")  # a ref in a text, perhaps with its session's id cut short
_MAX_READ = 20  # remembered facts, in search of one that says the same
_REASONS = ("note", "quote", "proposal")  # the fields of a version that may speak of other things than its value
_LISTS = ("source", "cues", "former_subjects")  # likewise, of a fact


class _Said(NamedTuple):
    """What of a candidate or a message may give a forgotten fact away."""

    refs: Sequence[str]
    texts: Sequence[str]
    time: str


def _said_in_candidate(candidate: Candidate) -> _Said:
    texts = (f"{candidate.subject}: {candidate.value}", candidate.note, candidate.quote, *candidate.tags)
    return _Said([candidate.ref, *candidate.source], texts, candidate.at or candidate.first_seen)


def _said_in_message(past: PastMessage) -> _Said:
    return _Said([f"{past.session}#{past.message.seq}"], [past.message.text], past.message.time)


def holding_all(facts: Selection[Fact], terms: Terms, count: int) -> list[Fact]:
    """The newest facts that have all these terms, in any of their fields."""
    corpus = facts.corpus()
    ids = corpus.ids
    for term in terms:
        ids &= corpus.holding(forms(term))
    return corpus.records(corpus.by_age(ids, count))


def _has_whole_ref(line: str, ref: str) -> bool:
    """Whether a line has a ref, and not just a longer one: "a:b#12" is not "a:b#1"."""
    return any(not after[:1].isdigit() for after in line.split(ref)[1:])


@lru_cache(maxsize=1)
def _search_for(forgotten: tuple[Fact, ...]) -> SignSearch:
    """The signs of these facts. They seldom change from one call to the next."""
    return SignSearch(sign for fact in forgotten for sign in signs_of(fact))


class _Forgotten:
    """What tells of some forgotten facts."""

    def __init__(self, facts: tuple[Fact, ...]) -> None:
        self.facts = facts
        self.refs = {ref for fact in facts for ref in refs_of(fact)}

    @cached_property
    def signs(self) -> SignSearch:
        return _search_for(self.facts)


class _Examined:
    """What has been found so far in the documents of one index, which never change."""

    def __init__(self) -> None:
        self.checked: FrozenBitMap = NOTHING
        self.cited: set[int] = set()
        """Those that a forgotten fact was quoted from."""
        self.shown: dict[int, set[Terms]] = {}
        """Those that show any sign, and with which terms."""


def _kept(corpus: IndexCorpus[Any], name: str, source: object, make: Callable[[], T]) -> T:
    """What `make` gives. It is kept with the corpus's index, for as long as what it is made from is the same."""
    if name not in corpus.memo or corpus.memo[name][0] != source:
        corpus.memo[name] = (source, make())
    kept: T = corpus.memo[name][1]
    return kept


class Withheld:
    """The forgotten facts, as a test of other text. Get it from `View.withheld`; it is valid for as long as that is."""

    def __init__(self, forgotten: Selection[Fact], remembered: Selection[Fact]) -> None:
        """`remembered` are the facts that the reader is shown anyway. What one of them says is never withheld."""
        corpus = forgotten.corpus()
        self._forgotten = _kept(corpus, "forgotten", corpus.ids, lambda: _Forgotten(tuple(forgotten)))
        self._refs = self._forgotten.refs
        self._remembered = remembered
        self._is_remembered: dict[Terms, bool] = _kept(corpus, "remembered", remembered.corpus().ids, dict)

    def is_in(self, text: str, time: str = "") -> bool:
        """Whether a text states a forgotten fact. `time` is when it was said; with none, a weak sign is enough."""
        return bool(text) and self._is_telling(self._forgotten.signs.shown_in(text, time))

    def is_plainly_in(self, text: str) -> bool:
        """The same by the strong signs alone. This is for refusing to store a text, which cannot be taken back."""
        return self.is_in(text, AFTER_ANY_TIME)

    def _is_telling(self, shown: Iterable[Terms]) -> bool:
        return not all(map(self._is_said_anyway, shown))

    def _is_said_anyway(self, terms: Terms) -> bool:
        """Whether a fact that is not forgotten has all these terms in its subject and value."""
        if terms not in self._is_remembered:
            alike = holding_all(self._remembered, terms, _MAX_READ)
            self._is_remembered[terms] = any(terms <= terms_of(f"{fact.subject} {fact.value}") for fact in alike)
        return self._is_remembered[terms]

    def _telling_documents(
        self, corpus: IndexCorpus[T], citing: Callable[[], Iterable[int]], said: Callable[[T], _Said]
    ) -> list[int]:
        """The documents to withhold. `citing` gives those that may have one of the refs. Each is read only once."""
        signs = self._forgotten.signs
        examined = _kept(corpus, "examined", signs, _Examined)
        unchecked = corpus.ids - examined.checked
        if unchecked:
            suspects = signs.suspects(corpus, unchecked).union(id for id in citing() if id in unchecked)
            for id, record in corpus.each_record(suspects):
                refs, texts, time = said(record)
                if self._refs.intersection(refs):
                    examined.cited.add(id)
                elif shown := {terms for text in texts for terms in signs.shown_in(text, time)}:
                    examined.shown[id] = shown
            examined.checked |= unchecked
        stating = [id for id, shown in examined.shown.items() if id in corpus.ids and self._is_telling(shown)]
        return [*examined.cited, *stating]

    # The brief

    def _is_cited_in(self, line: str) -> bool:
        for key, seq in _CITED.findall(line):
            key = key.removeprefix("ref:")
            if ":" in key and any(ref.startswith(key) and ref.endswith(f"#{seq}") for ref in self._refs):
                return True
        return any(_has_whole_ref(line, ref) for ref in self._refs)

    def has_line(self, line: str) -> bool:
        """Whether a line of the brief repeats a forgotten fact, or cites a message that it was quoted from."""
        return self._is_cited_in(line) or self.is_in(line)

    # Records

    def has_candidate(self, candidate: Candidate) -> bool:
        """Whether a candidate has the words or the ref of a forgotten fact."""
        refs, texts, time = _said_in_candidate(candidate)
        return bool(self._refs.intersection(refs)) or any(self.is_in(text, time) for text in texts)

    def other_candidates(self, candidates: Selection[Candidate]) -> Selection[Candidate]:
        def citing() -> Iterable[int]:
            return list(candidates.citing(*self._refs).corpus().ids)

        return candidates.without_documents(self._telling_documents(candidates.corpus(), citing, _said_in_candidate))

    def without_mentions(self, fact: Fact) -> Fact:
        """Another fact, without any detail or old value that states a forgotten one. What it says now stays."""
        first_holding = len(fact.history) if fact.retired else len(fact.history) - len(fact.current)
        history = []
        for position, version in enumerate(fact.history):
            telling = [key for key in _REASONS if self.is_in(getattr(version, key), version.at or version.date)]
            changes: dict[str, Any] = dict.fromkeys(telling, "")
            if position < first_holding:
                changes["value"] = self.old_value(fact.subject, version.value)
            history.append(version._replace(**changes) if changes else version)
        for key in _LISTS:
            if any(map(self.is_plainly_in, getattr(fact, key))):
                others: dict[str, Any] = {key: tuple(filterfalse(self.is_plainly_in, getattr(fact, key)))}
                fact = fact._replace(**others)
        if fact.retired and self.is_plainly_in(fact.subject):
            fact = fact._replace(fact=LEFT_OUT)
        return fact._replace(history=tuple(history))

    def old_value(self, subject: str, value: str) -> str:
        """A value that another fact once had, or `LEFT_OUT` if it states a forgotten one."""
        return LEFT_OUT if self.is_plainly_in(f"{subject}: {value}") else value

    # Sessions

    def has_message(self, session_key: str, message: Message) -> bool:
        """Whether a forgotten fact was quoted from a message, or is stated in it."""
        return self.has_quote(f"{session_key}#{message.seq}", message.text, message.time)

    def has_quote(self, ref: str, text: str, time: str) -> bool:
        """The same for some words of the message with this ref."""
        return ref in self._refs or self.is_in(text, time)

    def hide_messages(self, corpus: IndexCorpus[PastMessage]) -> None:
        """Take those messages out of a corpus, so that not even a count gives them away."""

        def citing() -> Iterable[int]:
            return [id for key in {ref.rpartition("#")[0] for ref in self._refs} for id in corpus.session(key)]

        corpus.hide(self._telling_documents(corpus, citing, _said_in_message))

    def session(self, key: str, session: PastSession) -> PastSession:
        """A session with `LEFT_OUT` for the text of those messages, and without the commands that state such a fact."""
        messages = [
            message._replace(text=LEFT_OUT, pasted=()) if self.has_message(key, message) else message
            for message in session.messages
        ]
        commands = [
            command
            for command in session.commands
            if not self.has_quote(f"{key}#{command.seq}", f"{command.text}\n{command.error}", command.time)
        ]
        return session._replace(messages=messages, commands=commands)
