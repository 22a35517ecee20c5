"""Several facts of one subject in one project, read as the one fact that they stand for.

They come about when names turn out to be one project's: after a link, a new origin, or a sync of another spelling.
"""

from dshmem_core.store import order
from dshmem_core.store.fields import FACT_FIELDS, Merge
from dshmem_core.store.records import union
from hookspecs.facts import Fact, Version

_LISTS = [field.key for field in FACT_FIELDS if field.merge is Merge.UNION]


def joined(facts: list[Fact]) -> Fact:
    """The first of the facts, with the versions and the lists of all. The latest word is its current value.

    Their hand edits must have their times.
    """
    first = facts[0]
    if len(facts) == 1:
        return first
    in_order = sorted(facts, key=lambda fact: (order.last_word(fact), fact is first))
    latest = in_order[-1]

    times: dict[Version, str] = {}
    whole = first
    for fact in in_order:
        time = ""
        for version in fact.history:
            time = max(time, order.said_at(version))  # so that each fact's own order is kept
            times.setdefault(version, time)
        lists = {key: union(getattr(whole, key), getattr(fact, key)) for key in _LISTS}
        whole = whole._replace(kind=fact.kind or whole.kind, **lists)  # type: ignore[arg-type]
    history = tuple(sorted(times, key=lambda version: times[version]))

    if not _ends_as(whole._replace(history=history), latest):
        again = order.last_word(latest) if latest.confirmed_at else latest.history[-1].at
        history += order.reassertion(latest, again, again.partition("T")[0] or latest.history[-1].date)
    for fact in in_order[:-1]:
        if order.are_unordered(fact, latest):
            history = order.with_rival(history, fact.current)
    return whole._replace(history=history, confirmed_at=latest.confirmed_at)


def _ends_as(whole: Fact, latest: Fact) -> bool:
    """Whether all that holds in `latest` holds in `whole`."""
    return all(any(order.same_value(held, version) for held in whole.current) for version in latest.current)
