"""Finding where any of many signs shows: in a text, or among the documents of an index.

A hundred forgotten facts have a thousand signs, and each recall asks about them. So few are tried on any one text.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from itertools import chain
from typing import Any

from pyroaring import FrozenBitMap

from dshmem_core.cache.corpus import IndexCorpus, lacking_at_most
from dshmem_core.store.signs import Sign, Terms, forms, passages
from hookspecs.recall import Ids

_FEW_DOCUMENTS = 100  # so few are quicker to read than to look up each sign for
_DAY = timedelta(days=1)


class SignSearch:
    """Signs, each filed under the few terms without one of which it cannot show."""

    def __init__(self, signs: Iterable[Sign]) -> None:
        self._signs = list(signs)
        counts = Counter(chain.from_iterable(sign.terms for sign in self._signs))
        by_term = defaultdict(list)
        for number, sign in enumerate(self._signs):
            for term in _key_terms(sign, counts.__getitem__):
                by_term[term].append(number)
        self._by_term = dict(by_term)
        self._key_terms = frozenset(by_term)

    def shown_in(self, text: str, time: str) -> Iterator[Terms]:
        """The terms with which a text shows a sign, for each time that it does. With no `time`, any time counts."""
        for passage in passages(text):
            likely: set[int] = set()
            for term in passage & self._key_terms:
                likely.update(self._by_term[term])
            for number in likely:
                shown = self._signs[number].shown_by(passage, time)
                if shown:
                    yield shown

    def suspects(self, corpus: IndexCorpus[Any], among: Ids) -> set[int]:
        """Those of these documents that have enough of some sign's terms, so that the others need not be read."""
        if len(among) <= _FEW_DOCUMENTS:
            return set(among)
        holding = _holding({term for sign in self._signs for term in sign.terms | sign.beside}, corpus)
        suspects: set[int] = set()
        for sign in self._signs:
            held = [holding[term] for term in sign.terms if term in holding]
            if len(held) < sign.needed or not sign.beside <= holding.keys():
                continue
            possible = among
            for term in sign.beside:
                possible &= holding[term]
            days = _days_of(sign) if corpus.conversational else None
            if days is not None:
                possible &= corpus.of_days(days)
            suspects.update(lacking_at_most(len(held) - sign.needed, sorted(held, key=len), possible)[-1])
        return suspects


def _key_terms(sign: Sign, count: Callable[[str], int]) -> list[str]:
    """The rarest terms of which a passage must have one to show the sign."""
    if sign.beside:
        return [min(sign.beside, key=count)]
    may_lack = len(sign.terms) - sign.needed
    return sorted(sign.terms, key=count)[: may_lack + 1]


def _holding(terms: set[str], corpus: IndexCorpus[Any]) -> dict[str, Ids]:
    """The documents that hold each term in any form. A term that none holds is left out."""
    forms_by_term = {term: forms(term) for term in terms}
    by_form = corpus.holding_each(list(chain.from_iterable(forms_by_term.values())))
    holding: dict[str, Any] = {}
    for term, own_forms in forms_by_term.items():
        sets = [by_form[form] for form in own_forms if form in by_form]
        if sets:
            holding[term] = FrozenBitMap.union(*sets)
    return holding


def _days_of(sign: Sign) -> list[str] | None:
    """The days, in any time zone, on which a message may show a sign that counts only briefly; None for any day."""
    with suppress(ValueError, OverflowError):  # a span has no start, or a person has typed the year 1 or 9999
        days = {date.fromisoformat(time.partition("T")[0]) for span in sign.spans for time in span}
        return [(day + shift * _DAY).isoformat() for day in days for shift in (-1, 0, 1)]
    return None
