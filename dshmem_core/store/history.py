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


def place(fact: Fact, new: Version, clock: Clock, *, live: bool) -> Placement:
    """A `live` version, said just now, goes last. One from the past goes by its time, never over a later one."""
    history = fact.history
    end = len(history)
    if live:
        if same_value(history[-1], new):
            return Placement("confirm", end - 1)
        return Placement("insert", end, (new,))
    if not history[-1].date:  # typed by hand, at a time that we cannot know
        return Placement("confirm" if same_value(history[-1], new) else "yield", end - 1)

    when = moment(new, clock)
    position = end
    while position and moment(history[position - 1], clock) > when:
        position -= 1
    if position and new.at and new.date < history[position - 1].date:  # said later, so it cannot have held earlier
        new = new._replace(date=clock.day(new.at))

    for neighbour in (position - 1, position):
        if 0 <= neighbour < end and same_value(history[neighbour], new):
            return Placement("confirm", neighbour)
    if position == end and fact.confirmed_at > when:
        return Placement("insert", position, (new, reassertion(fact, clock)))
    return Placement("insert", position, (new,))


def as_of(fact: Fact, day: str) -> Version:
    """The version in force at the end of `day`. One with no date counts from the date of the one before it."""
    in_force = fact.history[0]
    has_begun = True
    for version in fact.history:
        if version.date:
            has_begun = version.date <= day
        if has_begun:
            in_force = version
    return in_force
