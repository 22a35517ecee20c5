"""The one rule of order: when each value counts as said, and whether two can be put in order at all.

Notes, hand edits, the organizer, imports, sync and joined facts all go by it. Times are text, and sort as text.
"""

from collections.abc import Sequence
from datetime import time, timedelta

from xxhash import xxh32_hexdigest

from dshmem_core.base.dates import Clock, stamp
from hookspecs.facts import Fact, Version

AFTER_ANY_TIME = "9"
_END_OF_DAY = "T24"  # follows a date, where no time zone is at hand
_CHECK_DIGITS = 4  # enough to show a change, and too few to give an erased value away
_DERIVED_ID_DIGITS = 16  # of the id that a record gets if it was typed without one
_CLOCK_SLACK = timedelta(minutes=10)  # by which two right clocks may differ


def said_at(version: Version, clock: Clock | None = None) -> str:
    """When a version counts as said. Empty if nothing tells.

    A hand edit counts from its saving. A value given for an earlier day counts from the end of that day, and two of
    those follow the order in which they were noted.
    """
    exact = version.saved_at or version.saved_before or version.at
    if exact or not version.date:
        return exact
    end_of_day = clock.at(version.date) if clock else version.date + _END_OF_DAY
    return f"{end_of_day} {version.noted_at}".strip()


def time_of(said: str) -> str:
    """What `said_at` gave with a clock, as a time that can be stored."""
    return said.partition(" ")[0]


def given_at(fact: Fact, clock: Clock | None = None) -> str:
    """When the current value was given, to sort by. One with no time at all sorts as the newest."""
    return said_at(fact.history[-1], clock) or AFTER_ANY_TIME


def last_word(fact: Fact, clock: Clock | None = None) -> str:
    """When the current value was given or last said again, to sort by."""
    return max(given_at(fact, clock), confirmed_at(fact, clock))


def confirmed_at(fact: Fact, clock: Clock | None) -> str:
    """When the current value was last said again. Empty if it was not, or by a clock that was ahead."""
    if clock and fact.confirmed_at > horizon(clock):
        return ""
    return fact.confirmed_at


def horizon(clock: Clock) -> str:
    """The latest time that a right clock may show now."""
    return stamp(clock.moment() + _CLOCK_SLACK)


def is_ahead(version: Version, clock: Clock) -> bool:
    """Whether a version's time has yet to come, so that it says nothing of the order."""
    exact = version.saved_at or version.saved_before or version.at
    if exact or not version.date:
        return exact > horizon(clock)
    return clock.at(version.date, time.min) > horizon(clock)


def same_value(one: Version, other: Version) -> bool:
    """Whether two versions say the same. All retirements do."""
    if one.retired or other.retired:
        return one.retired and other.retired
    return one.value.strip() == other.value.strip()


def value_check(version: Version) -> str:
    """The `check` that we write beside a value, by which a change by hand shows."""
    text = "" if version.retired else version.value.strip()
    return xxh32_hexdigest(text.encode(errors="replace"))[:_CHECK_DIGITS]


def typed_positions(fact: Fact) -> list[int]:
    """Where the current versions stand that a person typed or changed, and that do not say when."""
    end = len(fact.history)
    return [position for position in range(end - len(fact.current), end) if _is_typed(fact, position)]


def _is_typed(fact: Fact, position: int) -> bool:
    version = fact.history[position]
    if version.check:
        return version.check != value_check(version)
    if version.at:
        return False
    if not version.date:
        return True
    # Older programs wrote a date alone too. But they gave each record an id such as mem-1792927799706-001.
    has_derived_id = len(fact.id.removeprefix("mem-")) == _DERIVED_ID_DIGITS
    return has_derived_id or any(earlier.check for earlier in fact.history[:position])


def was_overwritten(fact: Fact, version: Version) -> bool:
    """Whether a person typed a current value of the fact over what `version` says."""
    return any(one.check == value_check(version) != value_check(one) for one in fact.current)


def are_unordered(one: Fact, other: Fact, clock: Clock | None = None) -> bool:
    """Whether two facts' current values differ, and it cannot be known which was said last."""
    if same_value(one.history[-1], other.history[-1]):
        return False
    return _may_precede(one, other, clock) or _may_precede(other, one, clock)


def _may_precede(later: Fact, earlier: Fact, clock: Clock | None) -> bool:
    """Whether a hand edit that seems the later word may be the earlier."""
    typed = later.history[-1]
    rival = earlier.history[-1]
    if said_at(rival, clock) < (typed.saved_at or typed.saved_before) < rival.noted_at:
        return True  # the other was noted later, but for an earlier day
    if not typed.saved_before or confirmed_at(later, clock) >= typed.saved_before:
        return False
    if was_overwritten(later, rival) or any(same_value(old, rival) for old in later.history):
        return False  # whoever typed it had seen the other value
    lower_bounds = [version.at or version.date for version in later.history]
    earliest = max([bound for bound in lower_bounds if bound <= typed.saved_before], default="")
    return earliest <= last_word(earlier, clock) <= typed.saved_before


def restated(versions: Sequence[Version]) -> tuple[Version, ...]:
    """Versions that hold together, such that they replace whatever they are put after."""
    return (versions[0]._replace(add=False, disputed=False), *versions[1:])


def reassertion(fact: Fact, when: str, day: str) -> tuple[Version, ...]:
    """The current values as said again at `when`, to follow one that came in between."""
    again = [
        said_anew(version, when, day)._replace(note="confirmed again", ref="", quote="", proposal="", proposal_ref="")
        for version in fact.current
    ]
    return restated(again)


def said_anew(version: Version, when: str, day: str) -> Version:
    """A copy of a version with no time but these."""
    return version._replace(date=day, at=when, noted_at="", saved_at="", saved_before="", check="")


def with_rival(history: Sequence[Version], rivals: Sequence[Version]) -> tuple[Version, ...]:
    """A history in which `rivals`, which hold together, stand undecided beside its current values."""
    if rivals[-1].retired:  # the value goes last, so that it is still handed over
        current = Fact("", "", tuple(history)).current
        return with_rival((*history, *restated(rivals)), current)
    return (*history, rivals[0]._replace(add=False, disputed=True), *rivals[1:])
