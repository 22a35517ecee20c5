"""Where a new version goes in a fact's history, and what the value was on a date."""

from typing import Literal

import msgspec

from dshmem_core.base.dates import Clock
from hookspecs.facts import Fact, Version


class Placement(msgspec.Struct, frozen=True):
    """What to do with a new version."""

    action: Literal["insert", "confirm", "yield"]
    """Put `versions` in at `position`; confirm the equal version there; or give way to a value typed by hand."""

    position: int
    versions: tuple[Version, ...] = ()

    def becomes_current(self, fact: Fact) -> bool:
        """Whether the new version will be the last of this fact."""
        return self.action == "insert" and self.position == len(fact.history) and len(self.versions) == 1


def moment(version: Version, clock: Clock) -> str:
    """When a version was said: its `at`, else the end of its date. Empty if it has neither."""
    if version.at:
        return version.at
    return clock.at(version.date) if version.date else ""


def same_value(one: Version, other: Version) -> bool:
    """Whether two versions say the same. All retirements do."""
    if one.retired or other.retired:
        return one.retired and other.retired
    return one.value.strip() == other.value.strip()


def reassertion(fact: Fact, clock: Clock) -> Version:
    """The current value as a version of the time when it was last confirmed, to follow one that came in between."""
    day = clock.day(fact.confirmed_at)
    return fact.history[-1]._replace(date=day, note="confirmed again", at=fact.confirmed_at, ref="", quote="")


def _position_if_current(fact: Fact, new: Version) -> int | None:
    """Where a current version says the same as `new`. Naming one of several values does not end the others."""
    end = len(fact.history)
    for position in range(end - len(fact.current), end):
        if same_value(fact.history[position], new):
            return position
    repeats_all = not new.retired and not fact.retired and new.value.strip() == fact.value
    return end - 1 if repeats_all else None


def place(fact: Fact, new: Version, clock: Clock, *, live: bool) -> Placement:
    """A `live` version, said just now, goes last. One from the past goes by its time, never over a later one."""
    history = fact.history
    end = len(history)
    repeated = _position_if_current(fact, new)
    is_undated = not history[-1].date  # typed by hand, at a time that we cannot know
    if repeated is not None and (live or is_undated or len(fact.current) > 1):
        return Placement("confirm", repeated)
    if live or (new.add and is_undated):
        return Placement("insert", end, (new,))
    if is_undated:
        return Placement("yield", end - 1)

    when = moment(new, clock)
    position = end
    while position and moment(history[position - 1], clock) > when:
        position -= 1
    if position and new.at and new.date < history[position - 1].date:  # said later, so it cannot have held earlier
        new = new._replace(date=clock.day(new.at))

    for neighbour in (position - 1, position):
        if 0 <= neighbour < end and same_value(history[neighbour], new):
            return Placement("confirm", neighbour)
    if position == end and fact.confirmed_at > when and not new.add:
        return Placement("insert", position, (new, reassertion(fact, clock)))
    return Placement("insert", position, (new,))


def as_of(fact: Fact, day: str) -> Fact:
    """The fact as it stood at the end of `day`. A version with no date counts from the date of the one before it."""
    count = 1
    has_begun = True
    for position, version in enumerate(fact.history, 1):
        if version.date:
            has_begun = version.date <= day
        if has_begun:
            count = position
    return fact._replace(history=fact.history[:count])


def without_expired(fact: Fact, day: str) -> Fact:
    """The fact without those of its several values that have expired by `day`. If all have, it is as it was."""
    current = fact.current
    holding = [version for version in current if not version.is_expired(day)]
    if len(holding) in (0, len(current)):
        return fact
    expired = [version for version in current if version.is_expired(day)]
    earlier = fact.history[: -len(current)]
    return fact._replace(history=(*earlier, *expired, holding[0]._replace(add=False), *holding[1:]))
