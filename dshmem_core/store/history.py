"""Where a new version goes in a fact's history, and what the value was on a date."""

from typing import Literal, NamedTuple

from dshmem_core.base.dates import Clock
from hookspecs.facts import Fact, Version


class Placement(NamedTuple):
    """With a version, `insert` these at `index`, `confirm` the equal one there, or `yield` to a hand edit."""

    action: Literal["insert", "confirm", "yield"]
    index: int  # type: ignore[assignment]
    versions: tuple[Version, ...] = ()


def moment(version: Version, clock: Clock) -> str:
    """When a version was said: its `at`, else the end of its date; empty if it has neither."""
    return version.at or (version.date and clock.at(version.date))


def same_value(one: Version, other: Version) -> bool:
    return one.retired == other.retired and (one.retired or one.value.strip() == other.value.strip())


def reassertion(fact: Fact, clock: Clock) -> Version:
    """The current value as a version of the time when it was last confirmed, to follow one that came in between."""
    return Version(fact.value, clock.day(fact.confirmed_at), "confirmed again", fact.confirmed_at, retired=fact.retired)


def place(fact: Fact, new: Version, clock: Clock, *, live: bool) -> Placement:
    """A live version goes last. One from the past goes by its time, and never over something said later."""
    history, last = fact.history, len(fact.history) - 1
    index, when = len(history), moment(new, clock)
    if not live:
        if not history[last].date:
            return Placement("confirm" if same_value(history[last], new) else "yield", last)
        while index and moment(history[index - 1], clock) > when:
            index -= 1
        if index and new.at and new.date < history[index - 1].date:  # said later, so it cannot have held earlier
            new = new._replace(date=clock.day(new.at))
    for neighbour in (index - 1, index):
        if 0 <= neighbour <= last and same_value(history[neighbour], new):
            return Placement("confirm", neighbour)
    if not live and index > last and fact.confirmed_at > when:
        return Placement("insert", index, (new, reassertion(fact, clock)))
    return Placement("insert", index, (new,))


def as_of(fact: Fact, day: str) -> Version:
    """The version in force at the end of `day`. One with no date counts from the date of the one before it."""
    found, reached = fact.history[0], True
    for version in fact.history:
        reached = version.date <= day if version.date else reached
        if reached:
            found = version
    return found
