"""Merging a fact with several values, of which one machine has ended one while the other added or ended another.

To end a value, the others are stated again. Taken by time alone, that would replace what the other machine did.
"""

from dshmem_core.store.order import same_value
from dshmem_core.sync.sides import Sides
from dshmem_core.sync.versions import History
from hookspecs.facts import Fact, Version


def merged_values(histories: Sides[History]) -> list[Version]:
    """Return the values that hold after both sides' changes. Empty unless each side only added or ended values."""
    if not histories.ancestor or not histories.map(set).both_changed:
        return []
    facts = histories.map(lambda history: Fact("", "", tuple(side.version for side in history.values())))
    sides = [histories.ours, histories.theirs]
    if facts.ancestor.disputed or not all(_only_adds_or_ends(side, histories.ancestor) for side in sides):
        return []
    ancestor, ours, theirs = facts.map(lambda fact: {version.value: version for version in fact.current})
    ended = ancestor.keys() - (ours.keys() & theirs.keys())
    return [version for value, version in (theirs | ours).items() if value not in ended]


def _only_adds_or_ends(history: History, ancestor: History) -> bool:
    if list(history)[: len(ancestor)] != list(ancestor):
        return False
    versions = tuple(side.version for side in history.values())
    for position in range(len(ancestor), len(versions)):
        version = versions[position]
        if version.retired or version.disputed:
            return False
        if version.add:
            continue
        held = Fact("", "", versions[:position]).current
        if len(held) == 1 or not any(same_value(version, other) for other in held):
            return False
    return True
