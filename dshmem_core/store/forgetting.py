"""Marking a fact as forgotten, and bringing it back.

The mark is `forgotten_at`. A retirement is added too, since older releases know only that.
"""

from dshmem_core.base.dates import Clock
from dshmem_core.store.editing import namesakes
from dshmem_core.store.fact_index import Row
from dshmem_core.store.gathering import absorb
from dshmem_core.store.transaction import Transaction
from hookspecs.facts import Fact, Version

_NOTE = "forgotten"  # tells that retirement from the person's own


def as_forgotten(fact: Fact, when: str, clock: Clock) -> Fact:
    """The fact with the mark, and with a retirement at its end."""
    fact = fact._replace(forgotten_at=when)
    if fact.retired:
        return fact
    last = fact.history[-1]
    now = clock.now()
    day = max(clock.day(now), last.date)
    retirement = Version(last.value, date=day, note=_NOTE, at=now, retired=True, literal=last.literal)
    return fact._replace(history=(*fact.history, retirement))


def as_restored(fact: Fact) -> Fact:
    """The fact without what `as_forgotten` added."""
    history = tuple(version for version in fact.history if not (version.retired and version.note == _NOTE))
    return fact._replace(forgotten_at="", history=history or fact.history)


def forget(transaction: Transaction, clock: Clock, row: Row[Fact]) -> list[Fact]:
    """Forget a fact, and any others that read as one with it. Returns them as they were."""
    rows = namesakes(transaction, row.record)
    for one in rows:
        transaction.update(one, as_forgotten(one.record, clock.now(), clock))
    return [one.record for one in rows]


def restore(transaction: Transaction, clock: Clock, row: Row[Fact]) -> Fact:
    """Bring a forgotten fact back. If its subject has been noted anew, the two become one."""
    noted_anew = namesakes(transaction, row.record)
    row = transaction.update(row, as_restored(row.record))
    if noted_anew:
        row = absorb(transaction, clock, row, noted_anew)
    return row.record
