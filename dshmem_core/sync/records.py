"""The three-way merge of one record that both machines changed."""

from collections.abc import Iterator
from heapq import merge
from typing import Any

from dshmem_core.dates import Clock
from dshmem_core.store.editing import Bare
from dshmem_core.store.history import moment, reassertion, same_value
from dshmem_core.store.shapes import Raw, raw_history, raw_version, texts, to_candidate, to_fact, with_history
from hookspecs.records import Fact, Version

_LATEST, _EARLIEST = ("updated_at", "confirmed_at", "last_seen", "rejected_at"), ("since", "first_seen")
_STATUSES = ("pending", "merged", "rejected", "promoted")
_Key = tuple[str, str, str, bool, int]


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
    return merged | {"count": Bare(max(0, mine.count + its.count - was.count))}


def _versions(raw: Raw) -> dict[_Key, tuple[Version, Raw]]:
    found: dict[_Key, tuple[Version, Raw]] = {}
    for version, entry in zip(to_fact(raw).history, raw_history(raw), strict=True) if raw else ():
        key = (version.at, version.date, version.value, version.retired, 0)
        while key in found:
            key = (*key[:4], key[4] + 1)
        found[key] = (version, entry)
    return found


def _timed(versions: dict[_Key, tuple[Version, Raw]], clock: Clock) -> Iterator[tuple[str, _Key]]:
    """Times that keep one side's own order. A value typed with no date is newest until a later one follows it."""
    times, when = [], "9"
    for key, (version, _) in reversed(versions.items()):
        when = min(when, moment(version, clock) or when)
        times.append((when, key))
    return reversed(times)


def merge_fact(base: Raw, ours: Raw, theirs: Raw, conflicts: list[str], clock: Clock) -> Raw:
    was, mine, its = map(_versions, (base, ours, theirs))
    merged = _fields(base and with_history(base, []), with_history(ours, []), with_history(theirs, []), conflicts)
    claims = [to_fact(ours), to_fact(theirs)]
    history: list[tuple[Version, Raw]] = []
    only_mine = (item for item in _timed(mine, clock) if item[1] not in its)
    for _, key in merge(_timed(its, clock), only_mine, key=lambda item: item[0]):
        version, entry = its.get(key) or mine[key]
        if key in mine and key in its:
            history.append((version, _fields(was[key][1] if key in was else {}, mine[key][1], entry, conflicts)))
        elif key in was:
            continue  # a person took it out on one side
        elif key in mine and history and same_value(history[-1][0], version) and not (version.note or version.quote):
            claims.append(Fact("", "", (version,), confirmed_at=version.at))
        else:
            history.append((version, _fields({}, entry, entry, [])))
    if any(key not in mine and key not in its for key in was) and mine.keys() != its.keys():
        conflicts.append("history")
    history = history or list(its.values())
    claim = max(claims, key=lambda fact: fact.confirmed_at)
    last, kept = history[-1][0], any(same_value(version, claim.history[-1]) for version, _ in history)
    if kept and last.date and claim.confirmed_at > moment(last, clock):
        merged["confirmed_at"] = claim.confirmed_at
        if not same_value(last, claim.history[-1]):
            history.append((again := reassertion(claim, clock), raw_version(again)))
    return merged | {"id": claims[1].id, "history": [entry for _, entry in history]}
