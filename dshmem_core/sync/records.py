"""The three-way merge of one record that both machines changed."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from dshmem_core.base.dates import Clock
from dshmem_core.store.codec import Raw, raw_history, raw_version, texts, to_candidate, to_fact, with_history
from dshmem_core.store.history import moment, reassertion, same_value
from dshmem_core.yamltext.edit import Bare
from hookspecs.facts import Fact, Version

_LATEST, _EARLIEST = ("updated_at", "confirmed_at", "last_seen", "rejected_at"), ("since", "first_seen")
_STATUSES = ("pending", "merged", "rejected", "promoted")
_Key = tuple[str, str, str, bool, int]
_Versions = dict[_Key, tuple[Version, Raw]]


def three_way(base: Any, ours: Any, theirs: Any) -> tuple[Any, bool]:
    """The side that changed, else the remote's; and whether both changed, differently."""
    return (ours if theirs == base else theirs), ours != theirs and base not in (ours, theirs)


def _fields(base: Raw, ours: Raw, theirs: Raw, conflicts: list[str]) -> Raw:
    merged = {}
    for key in ours | theirs:
        old, one, other = base.get(key), ours.get(key), theirs.get(key)
        value, both = three_way(old, one, other)
        if both and key in ("tags", "source"):
            was, mine, its = (texts(side, key) for side in (base, ours, theirs))
            value = [text for text in dict.fromkeys(its + mine) if text not in was or (text in mine and text in its)]
        elif both and None in (one, other):
            value = other if one is None else one
        elif both and key in _LATEST + _EARLIEST:
            value = (max if key in _LATEST else min)(str(one), str(other))
        elif both and key not in ("id", "count", "status", "history") and (base or key != "fact"):
            conflicts.append(key)
        if value is not None:
            merged[key] = Bare(value) if key == "retired" and value == "true" else value
    return merged


def merge_candidate(base: Raw, ours: Raw, theirs: Raw, conflicts: list[str]) -> Raw:
    merged = _fields(base, ours, theirs, conflicts)
    mine, its = to_candidate(ours), to_candidate(theirs)
    was = to_candidate(base) if base else mine._replace(count=0, status="pending")
    if was.status not in (mine.status, its.status):
        merged["status"] = max(mine.status, its.status, key=_STATUSES.index)
    copies = not base and mine.id == its.id  # of one directory: what they share is unknown, and must not count twice
    count = max(mine.count, its.count) if copies else max(0, mine.count + its.count - was.count)
    return merged | {"count": Bare(count)}


def _versions(raw: Raw) -> _Versions:
    found: _Versions = {}
    for version, entry in zip(to_fact(raw).history, raw_history(raw), strict=True) if raw else ():
        key = (version.at, version.date, version.value, version.retired, 0)
        while key in found:
            key = (*key[:4], key[4] + 1)
        found[key] = (version, entry)
    return found


def _timed(versions: _Versions, clock: Clock) -> dict[_Key, str]:
    """Times that keep one side's own order. A value typed with no date is newest until a later one follows it."""
    times, when = {}, "9"
    for key, (version, _) in reversed(versions.items()):
        times[key] = when = min(when, moment(version, clock) or when)
    return times


def _interleave(was: _Versions, mine: _Versions, its: _Versions, clock: Clock) -> Iterator[_Key]:
    """Both sides' versions, each side's in its own order, and otherwise by time. One that a person took out is gone."""
    shared, times = mine.keys() & its.keys(), _timed(mine, clock) | _timed(its, clock)
    order = three_way(*([key for key in side if key in shared] for side in (was, mine, its)))[0]

    def queue(side: _Versions) -> deque[_Key]:
        agreed = iter(order)
        return deque(next(agreed) if key in shared else key for key in side if key in shared or key not in was)

    one, other = queue(its), queue(mine)
    while one and other:
        if one[0] == other[0]:
            other.popleft()
            yield one.popleft()
        else:
            yield min(one, other, key=lambda side: (side[0] in shared, times[side[0]])).popleft()
    yield from one + other


def merge_fact(base: Raw, ours: Raw, theirs: Raw, conflicts: list[str], clock: Clock) -> Raw:
    was, mine, its = map(_versions, (base, ours, theirs))
    merged = _fields(base and with_history(base, []), with_history(ours, []), with_history(theirs, []), conflicts)
    old, *values = ({version.value for version, _ in side.values()} for side in (was, mine, its))
    if old - set.intersection(*values) and three_way(was.keys(), mine.keys(), its.keys())[1]:
        conflicts.append("history")
    # If each side took out what the other kept, all of it stays.
    keys = list(_interleave(was, mine, its, clock)) or list(_interleave({}, mine, its, clock))
    either, claims = mine | its, [to_fact(ours), to_fact(theirs)]
    versions = [either[key][0] for key in keys]
    both_said_it = (
        len(keys) > 1 and same_value(*versions[-2:]) and not any({*keys[-2:]} <= side.keys() for side in (mine, its))
    )
    if both_said_it and not (versions[-1].note or versions[-1].quote):  # as on one machine, the second only confirms
        keys.pop()
        claims.append(Fact("", "", (again := versions.pop(),), confirmed_at=again.at))
    history = [
        _fields(was[key][1] if key in was else {}, mine.get(key, either[key])[1], either[key][1], conflicts)
        for key in keys
    ]
    claim, last = max(claims, key=lambda fact: fact.confirmed_at), versions[-1]
    kept = any(same_value(version, claim.history[-1]) for version in versions)
    if kept and last.date and claim.confirmed_at > moment(last, clock):
        merged["confirmed_at"] = claim.confirmed_at
        if not same_value(last, claim.history[-1]):
            history.append(raw_version(reassertion(claim, clock)))
    return merged | {"id": claims[1].id, "history": history}
