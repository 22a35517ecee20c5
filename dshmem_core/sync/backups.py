"""Telling a backup that was copied back from a deletion by hand. Both lack records that the last sync saw."""

import os
import sys
from pathlib import Path

import msgspec

from dshmem_core.base.dates import Clock
from dshmem_core.base.files import replace_file
from dshmem_core.store.codec import to_fact
from dshmem_core.store.disk import Disk
from dshmem_core.store.file_sets import Files
from dshmem_core.store.layout import CANDIDATES, FACTS, SHARD_FOLDER, is_shard
from dshmem_core.store.order import horizon
from dshmem_core.store.sync_marks import FILE_TIMES, old_copies
from dshmem_core.sync.list_sides import ListSides, SideRecord
from dshmem_core.sync.merging import merged_files
from dshmem_core.sync.removal import ChangedRecord, Comparison, Removal
from dshmem_core.sync.repository import Repository
from dshmem_core.sync.sides import Sides

_LAST_SYNC = ".git/dshmem-last-sync.json"
_WITNESS = ".git/dshmem-witness"  # an empty file, whose stamp no copy can keep


class _LastSync(msgspec.Struct):
    """The memory directory as the last sync left it. The defaults stand for no such sync."""

    root: str = ""
    """Its path. A copy somewhere else is a further machine, and no restore."""

    witness_stamp: int = 0
    """The stamp of the witness file."""

    started_at: str = ""
    """When that sync began, by the memory's clock."""


class Backups:
    """The signs of a restore in one memory directory, for one sync."""

    def __init__(self, disk: Disk, repository: Repository, clock: Clock) -> None:
        self._disk = disk
        self._repository = repository
        self._clock = clock
        self._started_at = clock.now()
        self._root = os.path.realpath(disk.root)
        try:
            self._last = msgspec.json.decode(disk.read(_LAST_SYNC) or b"{}", type=_LastSync)
        except msgspec.DecodeError:
            self._last = _LastSync()

        witness = disk.root / _WITNESS
        was_copied = witness.exists() and _stamp(witness) != self._last.witness_stamp
        self.directory_is_restored = was_copied and self._last.root == self._root
        """Whether the whole directory was copied back, .git included. To git it is a machine that has been away."""

    def mark_synced(self) -> None:
        """Note the directory as it is now, for the next sync to compare."""
        last_sync = self._disk.root / _LAST_SYNC
        last_sync.unlink(missing_ok=True)  # first, or a kill just after the next line would look like a restore
        witness = self._disk.root / _WITNESS
        replace_file(witness, b"")
        modified_ns = {}
        for path in (FACTS, CANDIDATES, *self._disk.names(SHARD_FOLDER)):
            signature = self._disk.signature(path)
            if signature:
                modified_ns[path] = signature.modified_ns
        replace_file(self._disk.root / FILE_TIMES, msgspec.json.encode(modified_ns))
        now = _LastSync(self._root, _stamp(witness), self._started_at)
        replace_file(last_sync, msgspec.json.encode(now))

    def without_doubles(self, last_synced: Files, files: Files) -> Files:
        """Return the files with facts.yaml merged into the shards, if it is a copy from before they were made."""
        shards = {path: data for path, data in files.items() if is_shard(path)}
        has_come_back = FACTS not in last_synced or self.directory_is_restored
        if not (FACTS in files and shards and has_come_back):
            return files
        old_copy = {FACTS: files[FACTS]}
        if not _ids(old_copy) & _ids(shards):  # a person may keep other facts there
            return files
        others = {path: data for path, data in files.items() if path != FACTS}
        return merged_files(Sides({}, others, old_copy), self._clock)

    def lost_to_old_copies(self, comparison: Comparison, files: Files) -> Removal:
        """Return what is lost only because an old copy of a file has taken the place of the synced one."""
        lost = comparison.removal.records
        paths = {record.path for record in lost} | {change.after.path for change in comparison.changed}
        old = old_copies(self._disk, paths)
        old |= {change.after.path for change in comparison.changed if _is_rolled_back(change, self._clock)}
        if lost:
            old |= {record.path for record in comparison.added if self._is_from_before(record)}
            with_additions = {record.path for record in comparison.added} - old
            old |= {path for path in with_additions if self._repository.once_held(path, files[path])}
        if not old:
            return Removal([], [], {})
        # A backup may be older than a shard, and then lacks that file.
        records = [record for record in lost if record.path in old or record.path not in files]
        changes = [change for change in comparison.changed if old & {change.before.path, change.after.path}]
        return Removal(records, changes, {})

    def may_be_an_old_copy(self, removal: Removal, files: Files) -> bool:
        """Return whether several records are gone, and leave a file exactly as it was at an earlier sync.

        A backup that has lost its time looks so, but so does deleting just the newest records.
        """
        if len(removal.records) < 2:
            return False
        paths = {record.path for record in removal.records} & files.keys()
        return any(self._repository.once_held(path, files[path]) for path in paths)

    def _is_from_before(self, record: SideRecord) -> bool:
        """Return whether a record that the last sync did not see was written before it, and so has come back."""
        updated_at = str(record.raw.get("updated_at", ""))
        return bool(updated_at) and updated_at < self._last.started_at


def _stamp(witness: Path) -> int:
    """Its change time. On Windows that is when it was made, which a copy may keep, so its id counts too."""
    status = witness.stat()
    if sys.platform == "win32":
        return (status.st_ctime_ns ^ status.st_ino) % 2**63
    return status.st_ctime_ns


def _ids(files: Files) -> set[str]:
    ids: set[str] = set()
    for path, data in files.items():
        ids.update(record.id for record in ListSides(path, Sides(None, data, None)).records.ours)
    return ids


def _is_rolled_back(change: ChangedRecord, clock: Clock) -> bool:
    """Return whether a fact is as it was before its latest versions. Deleting those by hand leaves `updated_at`."""
    if not change.lost_versions():
        return False
    before, after = change.before.raw, change.after.raw
    if str(before.get("updated_at", "")) > horizon(clock):  # a wrong clock wrote it, so any later write has less
        return False
    if str(after.get("updated_at", "")) >= str(before.get("updated_at", "")):
        return False
    return "updated_at" in after or to_fact(after).history[-1].value != to_fact(before).history[-1].value
