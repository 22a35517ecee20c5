"""How a fact says that it is forgotten: by `forgotten_at`, and by a retirement, which older releases know."""

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError
from dshmem_core.store.disk import Disk
from dshmem_core.store.indexer import Indexer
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


def may_be_in_files(disk: Disk) -> bool:
    """Whether any fact may be forgotten, told without the index."""
    try:
        return any(b"forgotten_at" in (disk.read(name) or b"") for name in Indexer(disk).scan())
    except DamagedError:
        return True


def as_restored(fact: Fact) -> Fact:
    """The fact without what `as_forgotten` added."""
    history = tuple(version for version in fact.history if not (version.retired and version.note == _NOTE))
    return fact._replace(forgotten_at="", history=history or fact.history)
