"""Keeping erased text out of a sync.

Each side is cleaned before it is compared or merged. So an erasure is never a conflict, a mass removal or something
to archive, and no side can bring it back.
"""

import re
from collections.abc import Callable

from dshmem_core.base.dates import Clock
from dshmem_core.store.erasing.cleaning import Cleaning, Depth
from dshmem_core.store.erasing.places import cleaned_files, read_places
from dshmem_core.store.erasing.tombstones import Tombstone, read_tombstones, with_tombstones
from dshmem_core.store.file_sets import Files, write_changes
from dshmem_core.store.layout import ERASED, holds_records
from dshmem_core.store.transaction import Transaction
from dshmem_core.sync.paths import is_synced
from dshmem_core.sync.repository import Incoming

_DAY_IN_NAME = re.compile(r"\d{4}-\d\d-\d\d")


class Erasures:
    """The tombstones that one sync knows of."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._known: set[Tombstone] = set()
        self._cleanings: dict[tuple[frozenset[Tombstone], Depth], Cleaning] = {}
        self.received = 0
        """How many records were erased here because another machine had erased them."""

    def clean_here(self, transaction: Transaction, last_synced: Files, *, is_restored: bool) -> bool:
        """Take out what has come back since the last sync, as with a backup. Return whether there was any."""
        own = read_tombstones(transaction.read(ERASED))
        self._known = own | read_tombstones(last_synced.get(ERASED))
        if not self._known:
            return False
        files = read_places(transaction)

        if is_restored or own != self._known:
            cleaned = cleaned_files(self._cleaning(self._known, Depth.OLDER), files)
        else:
            synced = {path: data for path, data in files.items() if is_synced(path)}
            unsynced = {path: data for path, data in files.items() if path not in synced}
            cleaned = self._without_returned(synced, last_synced, transaction.disk.saved_at)
            if cleaned != synced:  # these may have come back with the others
                unsynced = cleaned_files(self._cleaning(self._known, Depth.OLDER), unsynced)
            cleaned |= unsynced
        self._write(transaction, files, cleaned)
        return cleaned != files

    def receive(self, transaction: Transaction, theirs: Files) -> bool:
        """Erase here what was erased on other machines. Return whether there was any."""
        new = read_tombstones(theirs.get(ERASED)) - self._known
        if new:
            self._known |= new
            self.received += len({one.id for one in new})
            files = read_places(transaction)
            self._write(transaction, files, cleaned_files(self._cleaning(new, Depth.UNAWARE), files))
        return bool(new)

    def cleaned(self, side: Files) -> Files:
        """Return a side as it would be had it known of every erasure."""
        unknown = self._known - read_tombstones(side.get(ERASED))
        if not unknown:
            return side
        files = cleaned_files(self._cleaning(unknown, Depth.UNAWARE), side)
        return files | {ERASED: with_tombstones(side.get(ERASED), unknown)}

    def cleaned_incoming(self, incoming: Incoming) -> Incoming:
        """Return both sides cleaned. A release that cannot erase passes tombstones on, and may send the text too."""
        if not self._known:
            return incoming
        ancestor = self.cleaned(incoming.ancestor)
        theirs = self._without_returned(self.cleaned(incoming.theirs), ancestor, lambda path: self._clock.now())
        return incoming._replace(ancestor=ancestor, theirs=theirs)

    def _without_returned(self, files: Files, clean: Files, saved_at: Callable[[str], str]) -> dict[str, bytes]:
        """Return the files without the erased records. Those that may be older than an erasure lose its text too.

        A file that is the same in `clean` is known to hold neither, and is not read.
        """
        changed = {path: data for path, data in files.items() if data != clean.get(path)}
        by_id = Cleaning(self._known, Depth.IDS)
        by_id.know_as_clean(clean[path] for path in changed if holds_records(path) and path in clean)
        cleaned = cleaned_files(by_id, changed)
        has_old_records = any(holds_records(spot.file) for spot in by_id.spots)

        result = {path: data for path, data in files.items() if path not in changed}
        for path, data in cleaned.items():
            written_since = _written_since(path, saved_at(path))
            later = {one for one in self._known if has_old_records or written_since < one.time}
            if later:
                result |= cleaned_files(self._cleaning(later, Depth.OLDER), {path: data})
            else:
                result[path] = data
        return result

    def _cleaning(self, tombstones: set[Tombstone], depth: Depth) -> Cleaning:
        """Return the same one for every side, since it remembers the records that it has read."""
        key = (frozenset(tombstones), depth)
        if key not in self._cleanings:
            self._cleanings[key] = Cleaning(tombstones, depth)
        return self._cleanings[key]

    def _write(self, transaction: Transaction, before: Files, after: Files) -> None:
        write_changes(transaction, before, after)
        transaction.put(ERASED, with_tombstones(transaction.read(ERASED), self._known))


def _written_since(path: str, saved_at: str) -> str:
    """Return how old a file's text may be. A log or an archive has its day in its name."""
    day = _DAY_IN_NAME.search(path)
    if day and not holds_records(path):
        return min(saved_at, day[0])
    return saved_at
