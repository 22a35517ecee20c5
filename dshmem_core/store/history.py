"""Where a new version goes in a fact's history, and what the value was on a date."""

from typing import Literal

import msgspec

from dshmem_core.base.dates import Clock
from dshmem_core.store import order
from dshmem_core.store.order import same_value
from hookspecs.facts import Fact, Version


class Placement(msgspec.Struct, frozen=True):
    """What to do with a new version."""

    action: Literal["insert", "confirm", "dispute", "yield"]
    """Put `versions` in at `position`; confirm the equal version there; set it beside the current value, undecided;
    or drop it, since a person has typed over that very value since."""

    position: int
    versions: tuple[Version, ...] = ()

    def becomes_current(self, fact: Fact) -> bool:
        """Whether the new version will be the last of this fact."""
        return self.position == len(fact.history) and len(self.versions) == 1


def _position_if_current(fact: Fact, new: Version) -> int | None:
    """Where a current version says the same as `new`. Naming one of several values does not end the others."""
    end = len(fact.history)
    for position in range(end - len(fact.current), end):
        if same_value(fact.history[position], new):
            return position
    return end - 1 if _repeats_all(fact, new) else None


def _repeats_all(fact: Fact, new: Version) -> bool:
    return not new.retired and not fact.retired and new.value.strip() == fact.value


def place(fact: Fact, new: Version, clock: Clock, *, live: bool) -> Placement:
    """A `live` version, said just now, goes last. One from the past goes by its time, never over a later one.

    For one from the past, the fact's hand edits must have their times.
    """
    if new.noted_at and (fact.history[-1].saved_at or fact.history[-1].saved_before):
        return _place_after_hand_edit(fact, new, clock)
    history = fact.history
    end = len(history)
    when = order.said_at(new, clock)
    position = end if live else _position_by_time(history, when, clock)

    repeated = _position_if_current(fact, new)
    if repeated is not None:
        is_a_choice = not (new.add or new.disputed or _repeats_all(fact, new))
        if fact.disputed and is_a_choice and position == end:
            return Placement("insert", end, (new,))
        if live or len(fact.current) > 1 or order.is_ahead(history[-1], clock):
            return Placement("confirm", repeated)

    if not live:
        if position < end and order.was_overwritten(fact, new):
            return Placement("yield", end - 1)
        if order.are_unordered(fact, Fact("", "", (new,)), clock):
            return Placement("insert" if new.add else "dispute", end, (new,))
        if position and new.at and new.date < history[position - 1].date:  # said later, so it cannot have held earlier
            new = new._replace(date=clock.day(new.at))
        for neighbour in (position - 1, position):
            if 0 <= neighbour < end and same_value(history[neighbour], new):
                return Placement("confirm", neighbour)

    plain = new._replace(disputed=False)
    if position < end:
        first_current = end - len(fact.current)
        if fact.disputed and position > first_current:  # it is older than a rival, and must not stand for the other
            position = first_current
        return Placement("insert", position, (plain,))
    confirmed_at = order.confirmed_at(fact, clock)
    if not live and confirmed_at > when and not new.add:
        return Placement("insert", end, (plain, *order.reassertion(fact, confirmed_at, clock.day(confirmed_at))))
    return Placement("dispute" if new.disputed else "insert", end, (new,))


def _place_after_hand_edit(fact: Fact, new: Version, clock: Clock) -> Placement:
    """A note for an earlier day is a later word than any hand edit, so only a later `date` there holds it back.

    Beside a value with no date at all, it may be meant as the new value or as a past one.
    """
    dates = [version.date for version in fact.history if version.date]
    if not dates and not (new.add or new.retired) and _position_if_current(fact, new) is None:
        return Placement("dispute", len(fact.history), (new,))
    if not dates or new.date >= dates[-1]:
        return place(fact, new._replace(at=new.noted_at, noted_at=""), clock, live=True)
    by_date = [version._replace(saved_at="", saved_before="") for version in fact.history]
    position = min(
        _position_by_time(tuple(by_date), order.said_at(new, clock), clock), len(by_date) - len(fact.current)
    )
    if same_value(fact.history[position], new):
        return Placement("confirm", position)
    return Placement("insert", position, (new,))


def _position_by_time(history: tuple[Version, ...], when: str, clock: Clock) -> int:
    """The place after all that was said by `when`. A version with no time, or one to come, holds nothing back."""
    position = len(history)
    for earlier in reversed(range(len(history))):
        said_at = order.said_at(history[earlier], clock)
        if not said_at or order.is_ahead(history[earlier], clock):
            continue
        if said_at <= when:
            break
        position = earlier
    return position


def as_of(fact: Fact, day: str) -> Fact:
    """The fact as it stood at the end of `day`. A version with no date counts from the date of the one before it."""
    count = 1
    has_begun = True
    for position, version in enumerate(fact.history, 1):
        if version.date:
            has_begun = version.date <= day
        if has_begun:
            count = position
    then = fact._replace(history=fact.history[:count])
    begun = [version for version in then.current if version.date <= day]
    if len(begun) in (0, len(then.current)):
        return then
    # A value can be added with an earlier date than the one that it stands beside.
    earlier = fact._replace(history=then.history[: -len(then.current)])
    held = as_of(earlier, day).history if earlier.history and earlier.history[0].date <= day else ()
    return fact._replace(history=(*held, *begun))


def without_expired(fact: Fact, day: str) -> Fact:
    """The fact without those of its several values that have expired by `day`. If all have, it is as it was."""
    current = fact.current
    if len(current) == 1:
        return fact
    holding = [version for version in current if not version.is_expired(day)]
    if len(holding) in (0, len(current)):
        return fact
    expired = [version for version in current if version.is_expired(day)]
    earlier = fact.history[: -len(current)]
    return fact._replace(history=(*earlier, *expired, *order.restated(holding)))
