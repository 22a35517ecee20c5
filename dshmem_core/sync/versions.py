"""Merging two histories of one fact: which versions stay, and in what order."""

from collections import Counter, deque
from typing import NamedTuple

from dshmem_core.base.dates import Clock
from dshmem_core.store.codec import Raw, raw_history, to_fact, updated_version
from dshmem_core.store.edit_times import EditLog, saved_before
from dshmem_core.store.order import AFTER_ANY_TIME, is_ahead, said_at
from dshmem_core.sync.sides import Sides
from hookspecs.facts import Version


class VersionKey(NamedTuple):
    """What makes a version the same one on two sides. Its note or quote may have been edited."""

    at: str
    """When it was said."""

    date: str
    """The day from which it held."""

    value: str
    """What it says."""

    retired: bool
    """Whether it retires the fact."""

    repeat: int
    """How many versions before it in its history are the same in all of those."""


class SideVersion(NamedTuple):
    """A version as one side holds it."""

    version: Version
    """As we read it."""

    raw: Raw
    """As it is typed, with any keys of the person's own."""


History = dict[VersionKey, SideVersion]
"""One side's versions of a fact, oldest first."""


def read_history(raw: Raw) -> History:
    """Return a fact's versions. An empty `raw` stands for a side that does not have the fact."""
    if not raw:
        return {}
    history = {}
    seen: Counter[VersionKey] = Counter()
    for version, raw_version in zip(to_fact(raw).history, raw_history(raw), strict=True):
        first = VersionKey(version.at, version.date, version.value, version.retired, repeat=0)
        history[first._replace(repeat=seen[first])] = SideVersion(version, raw_version)
        seen[first] += 1
    return history


def with_times(history: History, raw: Raw, ancestor: History, log: EditLog, clock: Clock) -> History:
    """Return one side's history, in which each version that is new on that side says when it was said or saved.

    All that is known of an edit with no line in the log, or of a time to come, is that it was before now.
    """
    now = clock.now()
    replaced = {(key.at, key.date) for key in ancestor if key not in history}
    timed = {}
    for (key, side), version in zip(history.items(), log.timed(to_fact(raw), now).history, strict=True):
        if key in ancestor:
            timed[key] = side
            continue
        is_edit_with_no_check = version == side.version and not version.check and (key.at, key.date) in replaced
        if is_edit_with_no_check or is_ahead(version, clock):
            version = saved_before(version, now)
        timed[key] = SideVersion(version, updated_version(side.raw, side.version, version))
    return timed


def histories_conflict(histories: Sides[History]) -> bool:
    """Return whether both sides changed the history, and one of them did so by editing or deleting a value."""
    values = histories.map(lambda history: {key.value for key in history})
    a_value_is_gone = not values.ancestor <= (values.ours & values.theirs)
    return a_value_is_gone and histories.map(set).both_changed


def merged_order(histories: Sides[History], clock: Clock) -> list[VersionKey]:
    """Return the versions that stay, oldest first. One that a person took out on either side is gone."""
    keys = _interleave(histories, clock)
    if not keys:  # each side took out what the other kept, so all of it stays
        return _interleave(histories._replace(ancestor={}), clock)
    return keys


def _interleave(histories: Sides[History], clock: Clock) -> list[VersionKey]:
    """Return both sides' versions as one list: each side's in its own order, and otherwise by time."""
    shared = histories.ours.keys() & histories.theirs.keys()
    # A person may have reordered the shared versions on one side. Both queues then take that order.
    shared_order = histories.map(lambda history: [key for key in history if key in shared]).winner
    times = _times(histories.ours, clock) | _times(histories.theirs, clock)

    def queue_of(history: History) -> deque[VersionKey]:
        next_shared = iter(shared_order)
        queue: deque[VersionKey] = deque()
        for key in history:
            if key in shared:
                queue.append(next(next_shared))
            elif key not in histories.ancestor:  # new; otherwise the other side has taken it out
                queue.append(key)
        return queue

    ours = queue_of(histories.ours)
    theirs = queue_of(histories.theirs)
    merged = []
    while ours and theirs:
        if ours[0] == theirs[0]:
            merged.append(ours.popleft())
            theirs.popleft()
        elif ours[0] in shared:  # it waits until their queue has reached it too
            merged.append(theirs.popleft())
        elif theirs[0] in shared or times[ours[0]] < times[theirs[0]]:
            merged.append(ours.popleft())
        else:
            merged.append(theirs.popleft())
    return [*merged, *theirs, *ours]


def _times(history: History, clock: Clock) -> dict[VersionKey, str]:
    """Return a time for each version that is never after the next one's, so that sorting by it keeps their order.

    A value with no time takes that of the next.
    """
    times = {}
    time = AFTER_ANY_TIME
    for key, side_version in reversed(history.items()):
        time = min(time, said_at(side_version.version, clock) or time)
        times[key] = time
    return times
