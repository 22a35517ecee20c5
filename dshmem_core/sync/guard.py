"""Holding back a mass removal, in either direction, while everything else syncs.

While one is held, the memory's files differ from those that are committed. What was removed here is still in the
commits, and so on the other machines. What was removed elsewhere is still in the files here, and is not sent back.
"""

from enum import Enum, auto
from typing import NamedTuple

import msgspec

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import InputError
from dshmem_core.store.file_sets import Files
from dshmem_core.store.sync_marks import HELD, NOTICE, OLD_COPIES
from dshmem_core.store.transaction import Transaction
from dshmem_core.sync.backups import Backups
from dshmem_core.sync.errors import SyncError
from dshmem_core.sync.merging import merged_files
from dshmem_core.sync.removal import Patch, compare
from dshmem_core.sync.sides import Sides

_CHOICES = "The user decides: `dshmem sync --allow-removals` confirms it, `dshmem sync --undo-removals` undoes it."


class Decision(Enum):
    """What is to become of a mass removal."""

    HOLD = auto()
    ALLOW = auto()
    UNDO = auto()

    @classmethod
    def of(cls, *, allow: bool, undo: bool) -> "Decision":
        if allow and undo:
            raise InputError("Removals can be allowed or undone, but not both. Nothing was synced.")
        if allow:
            return cls.ALLOW
        return cls.UNDO if undo else cls.HOLD


class State(NamedTuple):
    """The memory's two sets of files. They are equal unless a removal is held back."""

    here: Files
    """Those in the memory directory."""

    shared: Files
    """Those that are committed and pushed."""


class _Held(NamedTuple):
    """What the last sync held back."""

    outgoing: set[str]
    """The names of what was removed here."""

    incoming: Patch
    """The removal that came from the remote."""


class RemovalGuard:
    """Decides, for one sync, which removals go through."""

    def __init__(self, backups: Backups, clock: Clock, decision: Decision) -> None:
        self._backups = backups
        self._clock = clock
        self._decision = decision
        self.remarks: list[str] = []
        """A sentence for each thing that was brought back."""

    def outgoing(self, transaction: Transaction, last_synced: Files, here: Files) -> State:
        """Return the state to sync from, given the files as they were last committed and as they are now."""
        held = _read_held(transaction)
        here = self._backups.without_doubles(last_synced, here)
        shared = here
        if self._decision is not Decision.UNDO and not self._backups.directory_is_restored:
            shared = held.incoming.made_in(here, self._clock)
        if self._decision is Decision.ALLOW:
            here = shared

        comparison = compare(last_synced, shared)
        removal = comparison.removal
        newer = self._backups.lost_to_old_copies(comparison, shared)
        if not newer.is_empty:
            state = self._undo(newer.patch(self._clock), State(here, shared))
            if state.shared != shared:
                self.remarks.append("An old copy of a file was put back here. What is newer than it has been kept.")
            here, shared = state
            removal = compare(last_synced, shared).removal

        if removal.is_empty or self._decision is Decision.ALLOW:
            return State(here, shared)
        is_still_held = bool(removal.names() & held.outgoing)
        if not (removal.is_mass or is_still_held or self._backups.may_be_an_old_copy(removal, shared)):
            return State(here, shared)
        patch = removal.patch(self._clock)
        if self._decision is Decision.UNDO:
            self.remarks.append(f"Brought back {removal.describe()}.")
            return self._undo(patch, State(here, shared))
        return State(here, patch.undone_in(shared, self._clock))

    def incoming(self, before: State, merged: Files) -> State:
        """Return the state after a merge, which has turned `before.shared` into `merged`."""
        here = merged_files(Sides(before.shared, before.here, merged), self._clock)
        state = State(here, merged)
        if self._decision is Decision.ALLOW:
            return state
        removal = compare(before.here, here).removal
        if removal.is_empty or not (removal.is_mass or self._backups.directory_is_restored):
            return state
        patch = removal.patch(self._clock)
        if self._backups.directory_is_restored:
            self.remarks.append(f"This directory was restored, so it keeps {removal.describe()} removed since.")
        elif self._decision is Decision.UNDO:
            self.remarks.append(f"Brought back {removal.describe()}.")
        else:
            return State(patch.undone_in(here, self._clock), merged)
        return self._undo(patch, state)

    def _undo(self, patch: Patch, state: State) -> State:
        return State(patch.undone_in(state.here, self._clock), patch.undone_in(state.shared, self._clock))

    def record(self, transaction: Transaction, state: State) -> None:
        """Write down what this state holds back: for the next sync, and in words for the user."""
        outgoing = compare(state.shared, state.here).removal
        incoming = compare(state.here, state.shared).removal
        transaction.put(OLD_COPIES, None)  # this state has all that they lacked
        warnings = []
        if not outgoing.is_empty:
            warnings.append(f"Sync is holding back the removal of {outgoing.describe()} made here. {_CHOICES}\n")
        if not incoming.is_empty:
            warnings.append(f"Sync is holding back another machine's removal of {incoming.describe()}. {_CHOICES}\n")
        if warnings:
            held = [sorted(outgoing.names()), incoming.patch(self._clock)]
            transaction.put(HELD, msgspec.msgpack.encode(held))
            transaction.put(NOTICE, "".join(warnings).encode())
        else:
            transaction.put(HELD, None)
            transaction.put(NOTICE, None)


def _read_held(transaction: Transaction) -> _Held:
    data = transaction.read(HELD)
    if not data:
        return _Held(set(), Patch({}, {}))
    try:
        return msgspec.msgpack.decode(data, type=_Held)
    except msgspec.DecodeError as error:
        raise SyncError(f"{HELD} is damaged. Delete it and sync again; the records here then stay.") from error
