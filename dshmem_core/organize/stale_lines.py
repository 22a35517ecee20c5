"""Lines of the brief that rest on a value which has since been replaced or retired, or has expired."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from dshmem_core.organize.language.terms import distinctive_terms, is_mostly_in
from dshmem_core.organize.refs import REF, is_same_message
from dshmem_core.store.brief import Brief, Section
from dshmem_core.store.headings import GENERAL
from dshmem_core.store.scope import USER, Scope
from dshmem_core.store.selection import Selection
from dshmem_core.store.view import View
from hookspecs.facts import Fact, Version

MAX_FACTS = 60  # the most recently revised. Lines that rest on earlier ones went when the brief was last rewritten.
MAX_OLDER_FACTS = 5  # retired ones that are read for each line
MAX_FACTS_WITH_TERM = 200  # a term that more of them have does not tell them apart
MAX_VERSIONS = 4  # of each, counted from the last
MIN_TELLING_TERMS = 3  # a value with so many is recognized without its subject


def without_stale_lines(brief: Brief, view: View, scope: Scope, keys: list[str], today: str) -> Brief:
    """The brief without such lines in the general part and in the sections under `keys`, which are `scope`'s."""
    if not brief.part(GENERAL, *keys):
        return brief
    ended = [
        _Ended(fact, version, today)
        for fact in view.facts(scope).revised().newest(MAX_FACTS)
        for version in fact.history[-MAX_VERSIONS:]
        if version not in _holding(fact, today)
    ]
    if not ended:
        return brief

    sections = []
    for section in brief.sections:
        if section.key == GENERAL or section.key in keys:
            # Every project is shown the general part, so only the user's own facts bear on it.
            relevant = [one for one in ended if section.key != GENERAL or one.project == USER]
            lines = [line for line in section.body.split("\n") if not _is_stale(line, relevant)]
            section = Section(section.key, section.heading, "\n".join(lines))
        sections.append(section)
    return brief._replace(sections=tuple(sections))


def without_retired_lines(brief: Brief, view: View, scope: Scope, names: Sequence[str], today: str) -> Brief:
    """The brief as it is served in a scope: no section repeats a retired fact, not even one that is never rewritten."""
    ended = [
        _Ended(fact, version, today)
        for fact in _likeliest(view.retired_facts(scope), brief.visible(names))
        for version in fact.history[-MAX_VERSIONS:]
    ]
    return brief.without_lines(lambda line: _is_stale(line, ended)) if ended else brief


def _likeliest(facts: Selection[Fact], text: str) -> list[Fact]:
    """The newest facts, and those older ones that share the rarest terms with some line of a text."""
    if len(facts) <= MAX_FACTS:
        return facts.newest(MAX_FACTS)
    from dshmem_core.store.signs import forms, terms_of  # here, since few memories have retired so many

    corpus = facts.corpus()
    holding = cache(lambda term: corpus.holding(forms(term)))
    chosen = set(corpus.by_age(corpus.ids, MAX_FACTS))
    for line in text.split("\n"):
        scores: Counter[int] = Counter()
        for term in terms_of(REF.sub("", line)):
            numbers = holding(term)
            if 0 < len(numbers) <= MAX_FACTS_WITH_TERM:
                scores.update(dict.fromkeys(numbers, MAX_FACTS_WITH_TERM // len(numbers)))
        chosen.update(number for number, _ in scores.most_common(MAX_OLDER_FACTS))
    return corpus.records(list(chosen))


def _holding(fact: Fact, today: str) -> list[Version]:
    if fact.retired:
        return []
    return [version for version in fact.current if not version.is_expired(today)]


class _Ended:
    """A value that no longer holds, as the terms by which a line is known to rest on it."""

    def __init__(self, fact: Fact, version: Version, today: str) -> None:
        old = distinctive_terms(version.value)
        new = distinctive_terms(" ".join(one.value for one in _holding(fact, today)))
        self.project = fact.project
        self._refs = [ref for ref in (version.ref, version.proposal_ref) if ref and not version.retired]
        self._subject = distinctive_terms(fact.subject)
        self._old = old - new
        self._new = new - old
        self._is_gone = not _holding(fact, today)

    def underlies(self, terms: set[str], refs: list[str]) -> bool:
        if _has_most_of(self._new, terms):  # the line knows of the change
            return False
        if any(is_same_message(written, ref) for written in refs for ref in self._refs):
            return bool(terms & self._old) or (self._is_gone and bool(terms & self._subject))
        if len(self._old) >= MIN_TELLING_TERMS:
            return is_mostly_in(self._old, terms)
        return _has_most_of(self._old, terms) and not terms.isdisjoint(self._subject - self._old)


def _has_most_of(wanted: set[str], terms: set[str]) -> bool:
    return len(wanted & terms) * 2 > len(wanted)


def _is_stale(line: str, ended: list[_Ended]) -> bool:
    if not ended or line.startswith(("#", "```")):
        return False
    terms = distinctive_terms(REF.sub("", line))
    refs = REF.findall(line)
    return any(one.underlies(terms, refs) for one in ended)
