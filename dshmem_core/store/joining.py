"""Several facts of one subject in one project, read as the one fact that they stand for.

They come about when names turn out to be one project's: after a link, a new origin, or a sync of another spelling.
"""

from dshmem_core.store.fields import FACT_FIELDS, Merge
from dshmem_core.store.history import same_value
from dshmem_core.store.records import union
from hookspecs.facts import Fact, Version

_LISTS = [field.key for field in FACT_FIELDS if field.merge is Merge.UNION]
_END_OF_DAY = "T24"
_AFTER_ANY_TIME = "9"


def _said_at(version: Version) -> str:
    if version.at:
        return version.at
    return version.date + _END_OF_DAY if version.date else ""


def last_word(fact: Fact) -> str:
    """When its current value was last said, to sort by. One that was typed with no date counts as the newest."""
    return max(_said_at(fact.history[-1]) or _AFTER_ANY_TIME, fact.confirmed_at)


def joined(facts: list[Fact]) -> Fact:
    """The first of the facts, with the versions and the lists of all. The latest word is its current value."""
    first = facts[0]
    if len(facts) == 1:
        return first
    in_order = sorted(facts, key=lambda fact: (last_word(fact), fact is first))
    latest = in_order[-1]

    times: dict[Version, str] = {}
    whole = first
    for fact in in_order:
        time = ""
        for version in fact.history:
            time = max(time, _said_at(version))  # so that each fact's own order is kept
            times.setdefault(version, time)
        lists = {key: union(getattr(whole, key), getattr(fact, key)) for key in _LISTS}
        whole = whole._replace(kind=fact.kind or whole.kind, **lists)  # type: ignore[arg-type]
    history = sorted(times, key=lambda version: times[version])

    current = latest.history[-1]
    if not _said_at(current):
        history.remove(current)
        history.append(current)
    elif not same_value(history[-1], current):
        again = last_word(latest) if latest.confirmed_at else current.at
        day = again.partition("T")[0] or current.date
        history.append(Version(current.value, day, note="confirmed again", at=again, retired=current.retired))
    return whole._replace(history=tuple(history), confirmed_at=latest.confirmed_at)
