"""Finding which records on the three sides of a merge are the same record, whatever files they are in.

Records match by id. Where an id does not settle it, they match by topic: their project and subject.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from dshmem_core.sync.list_sides import SideRecord, Topic
from dshmem_core.sync.sides import Sides

Match = Sides[SideRecord | None]
"""One record on each side; None on a side that does not have it."""


class _Identity(NamedTuple):
    """What one record has in common across the sides, and shares with no other record on its own side."""

    id: str
    """The record's id."""

    topic: Topic | None
    """Its topic if the id is ambiguous. Otherwise None, so that a record whose subject was edited still matches."""

    repeat: int
    """How many records before it on its side have that id and topic too."""


_ByIdentity = dict[_Identity, SideRecord]


def match_records(records: Sides[list[SideRecord]]) -> list[Match]:
    """Return a match for each record that ours or theirs has: theirs in their order, and then the rest of ours."""
    ambiguous = _ambiguous_ids(records)
    ancestor, ours, theirs = records.map(lambda side: _by_identity(side, ambiguous))
    _pair_new_records(ours, other=theirs, ancestor=ancestor)
    _pair_new_records(theirs, other=ours, ancestor=ancestor)
    return [Sides(ancestor.get(identity), ours.get(identity), theirs.get(identity)) for identity in theirs | ours]


def _ambiguous_ids(records: Sides[list[SideRecord]]) -> set[str]:
    """Return the ids that stand for more than one record."""
    ambiguous: set[str] = set()

    # A person has copied a record, id and all.
    for side in records:
        counts = Counter(record.id for record in side)
        ambiguous.update(id for id, count in counts.items() if count > 1)

    # Each machine has given the same new id to something else.
    old_ids = {record.id for record in records.ancestor}
    topics: defaultdict[str, set[Topic]] = defaultdict(set)
    for record in records.ours + records.theirs:
        if record.id not in old_ids:
            topics[record.id].add(record.topic)
    ambiguous.update(id for id in topics if len(topics[id]) > 1)
    return ambiguous


def _by_identity(side: list[SideRecord], ambiguous_ids: set[str]) -> _ByIdentity:
    records = {}
    seen: Counter[_Identity] = Counter()
    for record in side:
        topic = record.topic if record.id in ambiguous_ids else None
        first = _Identity(record.id, topic, repeat=0)
        records[_Identity(record.id, topic, repeat=seen[first])] = record
        seen[first] += 1
    return records


def _pair_new_records(side: _ByIdentity, *, other: _ByIdentity, ancestor: _ByIdentity) -> None:
    """Give each record that is new on `side` the identity of an unmatched one on the same topic in `other`.

    So a subject that both machines noted, or that one deleted and noted anew, makes one fact and not two.
    """
    unmatched = {record.topic: identity for identity, record in other.items() if identity not in side}
    new_identities = [identity for identity in side if identity not in ancestor and identity not in other]
    for identity in new_identities:
        partner = unmatched.pop(side[identity].topic, None)
        if partner is not None:
            side[partner] = side.pop(identity)
