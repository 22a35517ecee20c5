"""Choosing the few matches that are worth reading, without reading any.

Thousands of documents may match. Set operations narrow them to a pool of some hundreds, and the documents of the
pool are then compared by the summed weights of the terms that they hold.
"""

from msgspec import Struct

from dshmem_core.plugin import Corpus, Ids, split_terms
from dshmem_plugins.recall.substring.terms import Term

_MAX_POOL = 400  # documents whose weights are summed one by one
_MIN_POOL = 200  # a smaller pool is topped up with the newest of the remaining matches

# These outweigh any sum of terms, so that verbatim matches come first, and in the order of their final scores.
_IS_SUBJECT_WEIGHT = 4000.0
_VERBATIM_WEIGHT = 2000.0
_IN_SUBJECT_WEIGHT = 1000.0

_SUBJECT_BONUS_DIVISOR = 3  # a distinctive term weighs a third more where it is in the subject
_MAX_SUBJECT_TOKENS = 4  # look-ups spent on guessing whether a subject has the whole query in it


class Matches(Struct, frozen=True):
    """The documents that match a query, and why they do."""

    text: str
    """The query after `fold`."""
    terms: list[Term]
    """The query's terms that some document holds, heaviest first."""
    verbatim: Ids
    """The documents that contain the whole of `text`."""
    ids: Ids
    """Every match, whether verbatim or by its terms."""


class _Signal(Struct, frozen=True):
    """A reason to read some documents, and how much it counts."""

    ids: Ids
    weight: float


def pick_shortlist(matches: Matches, size: int, corpus: Corpus) -> Ids:
    """The `size` most promising matches. Ties go to the newest, so the choice never depends on ids."""
    if len(matches.ids) <= size:
        return matches.ids
    signals = _verbatim_signals(matches, corpus)
    signals += [_Signal(term.ids, term.weight) for term in matches.terms]
    pool = _fill_pool(matches, signals, size, corpus)

    for term in matches.terms:
        if term.distinctive and term.in_subject:
            signals.append(_Signal(term.in_subject, term.weight / _SUBJECT_BONUS_DIVISOR))
    return _heaviest(pool, signals, size, corpus)


def _verbatim_signals(matches: Matches, corpus: Corpus) -> list[_Signal]:
    """The signals for documents that contain the whole query, heaviest first."""
    if not matches.verbatim:
        return []
    in_subject = matches.verbatim
    # The last tokens are used since, in Chinese, those are pairs, which say more than single characters.
    for token in split_terms(matches.text)[-_MAX_SUBJECT_TOKENS:]:
        in_subject &= corpus.holding([token], subject=True)
    return [
        _Signal(corpus.titled(matches.text), _IS_SUBJECT_WEIGHT),
        _Signal(matches.verbatim, _VERBATIM_WEIGHT),
        _Signal(in_subject, _IN_SUBJECT_WEIGHT),
    ]


def _fill_pool(matches: Matches, signals: list[_Signal], size: int, corpus: Corpus) -> Ids:
    """The matches that have the heaviest signals.

    Each signal's documents join the pool if they all fit. If they do not, the later signals choose among them.
    """
    pool = corpus.among([])
    remaining = matches.ids
    for signal in signals:
        signalled = remaining & signal.ids
        if len(pool) + len(signalled) <= _MAX_POOL:
            pool |= signalled
            remaining -= signalled
        else:
            remaining = signalled
    if len(pool) < _MIN_POOL or remaining & matches.verbatim:
        pool |= corpus.newest(remaining, size)
    return pool


def _heaviest(pool: Ids, signals: list[_Signal], size: int, corpus: Corpus) -> Ids:
    """The `size` documents of the pool whose signals weigh most."""
    if len(pool) <= size:
        return pool
    totals = dict.fromkeys(pool, 0.0)
    for signal in signals:
        weight = signal.weight
        for id in signal.ids & pool:
            totals[id] += weight
    cutoff = sorted(totals.values())[-size]
    above = corpus.among([id for id, total in totals.items() if total > cutoff])
    tied = corpus.among([id for id, total in totals.items() if total == cutoff])
    return above | corpus.newest(tied, size - len(above))
