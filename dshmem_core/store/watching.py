"""Noticing hand edits by comparing a changed file with what the index held of it.

A version from an older program, or one that was typed, has no `check`. So only its earlier text shows a change.
"""

from dshmem_core.base.files import Signature
from dshmem_core.store.fact_index import FactIndex, FileState, Row, Sightings
from dshmem_core.store.order import same_value
from hookspecs.facts import Fact


class Watcher:
    """Is told of each record that comes into one file while that is indexed again."""

    def __init__(self, fact_index: FactIndex, name: str, old_states: dict[str, FileState]) -> None:
        """`old_states` has all the files that have changed, since a record may have come from any of them."""
        self._fact_index = fact_index
        self._old_state = old_states.get(name)
        self._old_states = list(old_states.values())
        self._has_new_text = False
        self._has_stranger = False  # a value with no check, which the index has not seen before
        self._retyped: list[str] = []

    def saw_new_text(self) -> None:
        self._has_new_text = True

    def saw_fact(self, row: Row[Fact]) -> None:
        """Compare a fact that was just indexed with its old document, which has yet to be dropped."""
        if row.record.history[-1].check:
            return
        same_id = self._fact_index.with_id(Fact, row.record.id) if self._old_states else []
        earlier = [other.record for other in same_id if other.number < row.number]
        if not earlier:
            self._has_stranger = True
        elif all(_is_retyped(old, row.record) for old in earlier):
            self._retyped.append(row.record.id)

    def sightings(self, signature: Signature) -> Sightings:
        old = self._old_state
        saved_ns = signature.modified_ns
        if old and not old.edits_logged and not self._has_new_text:
            saved_ns = old.sightings.saved_ns

        unseen_until_ns = max([state.sightings.unseen_until_ns for state in self._old_states], default=0)
        if self._has_stranger and (old is None or old.problem):
            unseen_until_ns = max(unseen_until_ns, signature.modified_ns)

        unlogged = [id for state in self._old_states if not state.edits_logged for id in state.sightings.retyped]
        return Sightings(saved_ns, tuple(dict.fromkeys(unlogged + self._retyped)), unseen_until_ns)


def _is_retyped(old: Fact, new: Fact) -> bool:
    """Whether the current value has changed, and no program has said when."""
    last = new.history[-1]
    if same_value(old.history[-1], last):
        return False
    return not last.at or any(version.at == last.at for version in old.history)
