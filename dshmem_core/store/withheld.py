"""Telling what else would give a forgotten fact away: a line of the brief, a message, a candidate, another's quote.

Nothing is changed in the files for this. Such text is left out as it is served, so it returns with the fact.
"""

import re
from functools import cached_property, lru_cache
from itertools import filterfalse
from typing import Any

from dshmem_core.cache.corpus import IndexCorpus, lacking_at_most
from dshmem_core.store.messages import PastMessage, PastSession
from dshmem_core.store.order import AFTER_ANY_TIME
from dshmem_core.store.records import refs_of
from dshmem_core.store.selection import Selection
from dshmem_core.store.signs import Sign, Terms, forms, passages, signs_of, terms_of
from hookspecs.facts import Candidate, Fact
from hookspecs.hosts import Message

LEFT_OUT = "(left out)"

_CITED = re.compile(r"([^\s\[\](),（）#]{1,300})#(\d+)")  # a ref in a text, perhaps with its session's id cut short
_MAX_READ = 20  # remembered facts, in search of one that says the same
_FEW_DOCUMENTS = 100  # so few are quicker to read than to look up each sign for
_REASONS = ("note", "quote", "proposal")  # the fields of a version that may speak of other things than its value
_LISTS = ("source", "cues", "former_subjects")  # likewise, of a fact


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


class _Signs:
    """The signs of some forgotten facts: `all` of them, and the same `by_term`."""

    def __init__(self, forgotten: tuple[Fact, ...]) -> None:
        self.all = [sign for fact in forgotten for sign in signs_of(fact)]
        self.by_term: dict[str, list[Sign]] = {}
        for sign in self.all:
            for term in sign.terms:
                self.by_term.setdefault(term, []).append(sign)


_cached_signs = lru_cache(maxsize=1)(_Signs)  # the facts seldom change from one call to the next


class Withheld:
    """The forgotten facts, as a test of other text. Get it from `View.withheld`; it is valid for as long as that is."""

    def __init__(self, forgotten: Selection[Fact], remembered: Selection[Fact]) -> None:
        """`remembered` are the facts that the reader is shown anyway. What one of them says is never withheld."""
        self._forgotten = forgotten
        self._remembered = remembered
        self._is_remembered: dict[Terms, bool] = {}

    @cached_property
    def _facts(self) -> tuple[Fact, ...]:
        return tuple(row.record for row in self._forgotten.rows())

    @cached_property
    def _refs(self) -> set[str]:
        return {ref for fact in self._facts for ref in refs_of(fact)}

    @cached_property
    def _signs(self) -> _Signs:
        return _cached_signs(self._facts)

    def is_in(self, text: str, time: str = "") -> bool:
        """Whether a text states a forgotten fact. `time` is when it was said; with none, a weak sign is enough."""
        if not text:
            return False
        for passage in passages(text):
            for term in passage & self._signs.by_term.keys():
                for sign in self._signs.by_term[term]:
                    shown = sign.shown_by(passage, time)
                    if shown and not self._is_said_anyway(shown):
                        return True
        return False

    def is_plainly_in(self, text: str) -> bool:
        """The same by the strong signs alone. This is for refusing to store a text, which cannot be taken back."""
        return self.is_in(text, AFTER_ANY_TIME)

    def _is_said_anyway(self, terms: Terms) -> bool:
        """Whether a fact that is not forgotten has all these terms in its subject and value."""
        if terms not in self._is_remembered:
            alike = holding_all(self._remembered, terms, _MAX_READ)
            self._is_remembered[terms] = any(terms <= terms_of(f"{fact.subject} {fact.value}") for fact in alike)
        return self._is_remembered[terms]

    def _suspects(self, corpus: IndexCorpus[Any]) -> set[int]:
        """The documents that have enough of some sign's terms, so that the others need not be read."""
        if len(corpus) <= _FEW_DOCUMENTS:
            return set(corpus.ids)
        holding = {term: corpus.holding(forms(term)) for term in self._signs.by_term}
        suspects: set[int] = set()
        for sign in self._signs.all:
            held = [holding[term] for term in sign.terms if holding[term]]
            if len(held) < sign.needed:
                continue
            among = corpus.ids
            for term in sign.beside:
                among &= corpus.holding(forms(term))
            suspects.update(lacking_at_most(len(held) - sign.needed, held, among)[-1])
        return suspects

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
        if self._refs.intersection([candidate.ref, *candidate.source]):
            return True
        texts = (f"{candidate.subject}: {candidate.value}", candidate.note, candidate.quote, *candidate.tags)
        return any(self.is_in(text, candidate.at or candidate.first_seen) for text in texts)

    def other_candidates(self, candidates: Selection[Candidate]) -> Selection[Candidate]:
        corpus = candidates.corpus()
        suspects = self._suspects(corpus)
        for ref in self._refs:
            suspects.update(candidates.citing(ref).corpus().ids)
        pairs = zip(suspects, corpus.records(list(suspects)), strict=True)
        return candidates.without_documents(id for id, candidate in pairs if self.has_candidate(candidate))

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
        suspects = self._suspects(corpus)
        for key in {ref.rpartition("#")[0] for ref in self._refs}:
            suspects.update(corpus.session(key))
        corpus.hide([id for id, past in corpus.each_record(suspects) if self.has_message(past.session, past.message)])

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
