"""Merging one fact or candidate that both machines changed.

Each field merges as its row in store/fields.py says. Only what that table calls CUSTOM has a rule here.
"""

from typing import NamedTuple

from dshmem_core.base.dates import Clock
from dshmem_core.store import order
from dshmem_core.store.codec import (
    UNDONE_KEY,
    Raw,
    objection,
    raw_version,
    texts,
    to_candidate,
    to_fact,
    undone_versions,
    with_history,
)
from dshmem_core.store.edit_times import EditLog
from dshmem_core.store.fields import BY_KEY, Merge, merge_rule
from dshmem_core.store.forgotten_mark import as_forgotten
from dshmem_core.store.formats import FLAG
from dshmem_core.store.order import same_value
from dshmem_core.store.typed_dates import with_order_kept
from dshmem_core.sync.several import merged_values
from dshmem_core.sync.sides import Sides
from dshmem_core.sync.versions import History, VersionKey, histories_conflict, merged_order, read_history, with_times
from dshmem_core.yamltext.parse import Bare
from hookspecs.facts import Fact, Version

_STATUSES = ("pending", "merged", "rejected", "promoted")  # if both sides changed a status, the later here wins


class MergedRecord(NamedTuple):
    """A merged fact, candidate or version."""

    raw: Raw
    """Its keys and values, as they are to be written."""

    conflicting_keys: list[str]
    """The keys that both sides edited in ways that cannot be reconciled."""

    is_disputed: bool = False
    """Whether both sides' values stand, since it is not known which is later."""

    overrules_a_note: bool = False
    """Whether the fact stays forgotten, though one side has noted a value."""


def merge_candidate(raws: Sides[Raw]) -> MergedRecord:
    """Return the merged candidate: counts add up, and a decision holds. The ancestor is empty if it is new on both."""
    fields = _merge_fields(raws)
    raw = fields.raw
    ours = to_candidate(raws.ours)
    theirs = to_candidate(raws.theirs)
    ancestor = to_candidate(raws.ancestor) if raws.ancestor else None

    old_status = ancestor.status if ancestor else "pending"
    if old_status not in (ours.status, theirs.status):
        raw["status"] = max(ours.status, theirs.status, key=_STATUSES.index)

    if ancestor:
        count = max(0, ours.count + theirs.count - ancestor.count)
    elif ours.id == theirs.id:  # copies of one directory: what they share is unknown, and must not count twice
        count = max(ours.count, theirs.count)
    else:
        count = ours.count + theirs.count
    raw["count"] = Bare(count)
    return MergedRecord(raw, fields.conflicting_keys)


def merge_fact(raws: Sides[Raw], clock: Clock, logs: Sides[EditLog] | None = None) -> MergedRecord:
    """Return the merged fact, with both sides' versions. The ancestor is empty if the fact is new on both.

    `logs` has the times of each machine's hand edits. Two states of one machine's fact need none.
    """
    fields = _merge_fields(raws.map(_without_versions))
    raw = fields.raw
    conflicting_keys = fields.conflicting_keys
    histories = raws.map(read_history)
    if histories_conflict(histories):
        conflicting_keys.append("history")
    needs_order = histories.map(set).both_changed or "confirmed_at" in raw
    if logs and needs_order:
        histories = histories._replace(
            ours=with_times(histories.ours, raws.ours, histories.ancestor, logs.ours, clock),
            theirs=with_times(histories.theirs, raws.theirs, histories.ancestor, logs.theirs, clock),
        )
    ours = _with_versions(to_fact(raws.ours), histories.ours)
    theirs = _with_versions(to_fact(raws.theirs), histories.theirs)

    keys = merged_order(histories, clock)
    either_side = histories.ours | histories.theirs
    versions = [either_side[key].version for key in keys]

    # Each of these says that its current value still held at its `confirmed_at`.
    confirmations = [ours, theirs]
    if _last_only_confirms(keys, versions, histories):
        keys.pop()
        repeat = versions.pop()
        confirmations.append(Fact(id="", fact="", history=(repeat,), confirmed_at=repeat.at))

    raw_history = []
    for key in keys:
        merged_version = _merge_version(key, histories)
        raw_history.append(merged_version.raw)
        conflicting_keys += merged_version.conflicting_keys

    merged = Fact(id="", fact="", history=tuple(versions))
    confirmation = max(confirmations, key=lambda fact: order.confirmed_at(fact, clock))
    several = merged_values(histories)
    is_disputed = False
    if several:
        raw_history += _restating(several, merged, clock)
    elif _is_the_last_word(confirmation, merged, _undone_yet_confirmed(confirmation, raws, raw), clock):
        when = confirmation.confirmed_at
        raw["confirmed_at"] = when
        if not _holds(confirmation.history[-1], merged):
            raw_history += map(raw_version, order.reassertion(confirmation, when, clock.day(when)))
    elif histories.map(set).both_changed and order.are_unordered(ours, theirs, clock):
        raw_history = _with_dispute(raw_history, merged, [ours, theirs])
        is_disputed = len(raw_history) > len(versions) or bool(raw_history[-1].get("disputed"))

    raw["id"] = theirs.id
    retirement = _retirement_needed(raw | {"history": raw_history}, clock)
    raw["history"] = with_order_kept(raw_history + retirement)
    return MergedRecord(raw, conflicting_keys, is_disputed=is_disputed, overrules_a_note=bool(retirement))


def _restating(values: list[Version], merged: Fact, clock: Clock) -> list[Raw]:
    """Return the versions that make just these values the current ones; none if they are already."""
    if {version.value for version in values} == {version.value for version in merged.current}:
        return []
    when = order.time_of(order.said_at(merged.history[-1], clock)) or clock.now()
    again = [order.said_anew(version, when, clock.day(when)) for version in values]
    return [raw_version(version) for version in order.restated(again)]


def _retirement_needed(raw: Raw, clock: Clock) -> list[Raw]:
    """Return what must follow a value that one machine noted while the other forgot the fact. It stays forgotten."""
    if not raw.get("forgotten_at"):
        return []
    fact = to_fact(raw)
    added = as_forgotten(fact, fact.forgotten_at, clock).history[len(fact.history) :]
    return [raw_version(version) for version in added]


def _without_versions(raw: Raw) -> Raw:
    return with_history(raw, []) if raw else {}


def _with_versions(fact: Fact, history: History) -> Fact:
    return fact._replace(history=tuple(side.version for side in history.values()))


def _holds(version: Version, fact: Fact) -> bool:
    return any(same_value(version, held) for held in fact.current)


def _with_dispute(raw_history: list[Raw], merged: Fact, sides: list[Fact]) -> list[Raw]:
    """Return the merged history, with the current value of each side beside the other's."""
    for side in sides:
        if _holds(side.history[-1], merged):
            continue
        *before, last = merged.history
        if tuple(before[-len(side.current) :]) == side.current and not last.retired:
            return [*raw_history[:-1], raw_history[-1] | {"disputed": Bare("true")}]
        added = order.with_rival(merged.history, side.current)[len(merged.history) :]
        return [*raw_history, *map(raw_version, added)]
    return raw_history


def _last_only_confirms(keys: list[VersionKey], versions: list[Version], histories: Sides[History]) -> bool:
    """Return whether both machines noted the same value last. As on one machine, the second note only confirms it."""
    if len(keys) < 2 or not same_value(versions[-2], versions[-1]):
        return False
    last_two = set(keys[-2:])
    if last_two <= histories.ours.keys() or last_two <= histories.theirs.keys():  # one side wants both
        return False
    before, last = versions[-2:]
    if (before.add or before.disputed) and not last.add:  # it ends the values beside it
        return False
    return not last.note and not last.quote


def _undone_yet_confirmed(confirmation: Fact, raws: Sides[Raw], merged: Raw) -> list[Version]:
    """Return the undone versions, if this confirmation is new. As on one machine, a value that is said again stays."""
    if not raws.ancestor or confirmation.confirmed_at <= to_fact(raws.ancestor).confirmed_at:
        return []
    already_undone = undone_versions(raws.ancestor)
    return [version for version in undone_versions(merged) if version not in already_undone]


def _is_the_last_word(confirmation: Fact, merged: Fact, undone: list[Version], clock: Clock) -> bool:
    """Return whether a value of the history, or one of `undone`, was confirmed after the last version was said."""
    if not any(same_value(version, confirmation.history[-1]) for version in (*merged.history, *undone)):
        return False
    return order.confirmed_at(confirmation, clock) > order.given_at(merged, clock)


def _merge_version(key: VersionKey, histories: Sides[History]) -> MergedRecord:
    raws = histories.map(lambda history: history[key].raw if key in history else {})
    # A version that only one side has stays as that side has it.
    return _merge_fields(Sides(raws.ancestor, raws.ours or raws.theirs, raws.theirs or raws.ours))


def _merge_fields(raws: Sides[Raw]) -> MergedRecord:
    """Return the merge of each key by its rule. Theirs stays in a conflict, and stands in for a CUSTOM key."""
    merged = {}
    conflicting_keys = []
    for key in raws.ours | raws.theirs:
        values = Sides(raws.ancestor.get(key), raws.ours.get(key), raws.theirs.get(key))
        rule = merge_rule(key)
        if not values.both_changed:
            value = values.winner
        elif rule is Merge.UNION and not any(objection(key, typed) for typed in values):
            value = _union(raws, key)
        elif key == UNDONE_KEY and isinstance(values.ours, list) and isinstance(values.theirs, list):
            value = values.theirs + [mark for mark in values.ours if mark not in values.theirs]
        elif values.ours is None:  # a change outlives a deletion
            value = values.theirs
        elif values.theirs is None:
            value = values.ours
        elif rule is Merge.LATEST:
            value = max(str(values.ours), str(values.theirs))
        elif rule is Merge.EARLIEST:
            value = min(str(values.ours), str(values.theirs))
        else:
            value = values.theirs
            # Records that are new on both sides were matched by subject, so theirs is only spelt differently.
            is_respelt_subject = key == "fact" and not raws.ancestor
            if rule is not Merge.CUSTOM and not is_respelt_subject:
                conflicting_keys.append(key)

        if value == "true" and key in BY_KEY and BY_KEY[key].format is FLAG:
            merged[key] = Bare(value)  # every scalar is read as text, and a flag must not be written back in quotes
        elif value is not None:
            merged[key] = value
    return MergedRecord(merged, conflicting_keys)


def _union(raws: Sides[Raw], key: str) -> list[str]:
    """Return the items of both sides' lists, theirs first, less those that either side has taken out."""
    ancestor, ours, theirs = raws.map(lambda raw: texts(raw, key))
    taken_out = set(ancestor) - (set(ours) & set(theirs))
    return [item for item in dict.fromkeys(theirs + ours) if item not in taken_out]
