"""What a note makes of a fact that exists: a new version, a value beside the current one, or only a confirmation."""

from typing import Literal, NamedTuple

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import MASK, mask
from dshmem_core.base.text import one_line
from dshmem_core.store import order
from dshmem_core.store.history import place
from dshmem_core.store.kinds import FACT, RULE, is_pinned
from dshmem_core.store.order import same_value
from dshmem_core.store.records import with_details_of
from hookspecs.facts import Fact, Version

_SHOWN_BYTES = 200  # of each value in an error

Status = Literal[
    "created", "changed", "added", "ended", "renewed", "retired", "unchanged", "backdated", "disputed", "yielded"
]
"""One of several values may have `ended`. A `renewed` one has another `until`. A `backdated` version went into the
past. A `yielded` one was dropped, since a person has typed over it."""


class Revision(NamedTuple):
    """A fact after a note, and what the note did."""

    status: Status
    fact: Fact


def revise(old: Fact, draft: Fact, clock: Clock, *, live: bool) -> Revision:
    """`old` with the one version of `draft`. A version that is not `live` was said in the past."""
    said = _as_meant(old, draft.history[0])
    if _ends_one_of_several(old, said, clock, live=live):
        return Revision("ended", _without_value(with_details_of(old, draft), said))
    if said.add and said.noted_at and not said.is_expired(clock.today()) and not old.retired:
        said = said._replace(at=said.noted_at, noted_at="")  # however long it has held, it holds beside today's value
        live = True

    placement = place(old, said, clock, live=live)
    if placement.action == "yield":
        return Revision("yielded", old)
    fact = with_details_of(old, draft)
    if placement.action == "confirm":
        confirmed = _confirmed(fact, placement.position, said, clock, live=live)
        if live and fact != old and fact.source == old.source:  # it was only repeated to add a tag or the like
            confirmed = confirmed._replace(confirmed_at=old.confirmed_at)
        has_new_end = live and confirmed.until != old.until
        return Revision("renewed" if has_new_end else "unchanged", _with_author(confirmed, draft))
    if placement.action == "dispute":
        return Revision("disputed", fact._replace(history=order.with_rival(old.history, placement.versions)))

    history = list(old.history)
    history[placement.position : placement.position] = placement.versions
    fact = fact._replace(history=tuple(history))
    if said.add and said in fact.current[1:]:
        return Revision("added", fact)
    if not placement.becomes_current(old):
        return Revision("backdated", fact)
    return Revision("retired" if said.retired else "changed", fact)


def _with_author(fact: Fact, draft: Fact) -> Fact:
    """The assistant's lesson becomes the user's once they say it, or it is noted as a rule or a fact."""
    said = draft.history[0]
    if not fact.by_assistant or said.by or not same_value(fact.history[-1], said):
        return fact
    if said.quote or draft.kind in (RULE, FACT):
        evidence = {key: getattr(said, key) for key in ("by", "quote", "ref", "proposal", "proposal_ref")}
        return fact._replace(history=(*fact.history[:-1], fact.history[-1]._replace(**evidence)))
    if is_pinned(draft):
        raise InputError(
            "That is the assistant's lesson, which cannot be pinned. If the user says so, give it kind rule."
        )
    return fact


def _as_meant(old: Fact, said: Version) -> Version:
    """A retirement with no value is of the current one."""
    if said.value in ("", old.value):
        said = said._replace(value=old.value, literal=said.literal or old.history[-1].literal)
    if said.retired:
        said = said._replace(add=False)
    return said


def _ends_one_of_several(fact: Fact, said: Version, clock: Clock, *, live: bool) -> bool:
    if not said.retired or len(fact.current) == 1 or said.value == fact.value:
        return False
    if live or said.noted_at:
        return True
    is_held = any(same_value(version, said._replace(retired=False)) for version in fact.current)
    return is_held and said.at > order.given_at(fact, clock)


def _without_value(fact: Fact, retirement: Version) -> Fact:
    """The fact after one of its several values has ended: the others are stated again."""
    named = retirement._replace(retired=False)
    reason = retirement.note or "another value has ended"
    when = retirement.at or retirement.noted_at
    others = [
        order.said_anew(version, when, retirement.date)._replace(note=version.note or reason)
        for version in fact.current
        if not same_value(version, named)
    ]
    if len(others) == len(fact.current):
        held = ", ".join(f'"{one_line(version.value, _SHOWN_BYTES)}"' for version in others)
        raise InputError(f"That is none of this fact's values: {held}. Give one of them, or no value to retire all.")
    if not others:
        return fact._replace(history=(*fact.history, retirement))
    return fact._replace(history=(*fact.history, *order.restated(others)))


def _confirmed(fact: Fact, position: int, said: Version, clock: Clock, *, live: bool) -> Fact:
    """The fact after the value at `position` was said again. That gains the evidence, if it had none."""
    same = fact.history[position]
    if said.quote and not same.quote and not same.ref:
        same = same._replace(
            ref=said.ref, quote=said.quote, by=said.by, proposal=said.proposal, proposal_ref=said.proposal_ref
        )
    if said.literal:
        same = _made_literal(same, said)

    when = min(order.time_of(order.said_at(said, clock)), clock.now())
    is_current = position >= len(fact.history) - len(fact.current)
    if is_current and (live or when > max(order.confirmed_at(fact, clock), order.said_at(same, clock))):
        fact = fact._replace(confirmed_at=when)
        same = _renewed(same, said)
    return fact._replace(history=(*fact.history[:position], same, *fact.history[position + 1 :]))


def _renewed(version: Version, said: Version) -> Version:
    """A value that is said again holds until the day now given; and if it had expired, it holds again."""
    had_expired = version.is_expired(said.date)
    if said.until or had_expired:
        version = version._replace(until=said.until)
    return version._replace(files=tuple(dict.fromkeys(version.files + said.files)))


def _made_literal(version: Version, said: Version) -> Version:
    """A version that was said again as literal: a reason that was masked is now as typed."""
    note = said.note if version.note == mask(said.note) else version.note
    if MASK in version.value + note + version.quote:  # the file may have a secret there that the caller has not seen
        return version
    return version._replace(note=note, literal=True)
