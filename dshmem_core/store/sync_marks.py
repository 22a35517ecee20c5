"""The small files under .git through which sync and the rest of the store tell each other things.

They are read here so that a snapshot or a note need not load sync.
"""

from collections.abc import Iterable

import msgspec

from dshmem_core.base.errors import DamagedError
from dshmem_core.store.disk import Disk

HELD = ".git/dshmem-held-back"  # the removals that are held back, with copies of the records
NOTICE = ".git/dshmem-held-back.txt"  # a warning on each line; there only while a removal is held back
FILE_TIMES = ".git/dshmem-file-times.json"  # when each file of records had been saved, as of the last sync
OLD_COPIES = ".git/dshmem-old-copies.txt"  # on each line, a file that was an old copy when a write gave it a new time


def held_back(disk: Disk) -> list[str]:
    """A warning for each removal that the last sync held back."""
    return _read(disk, NOTICE).decode(errors="replace").splitlines()


def old_copies(disk: Disk, names: Iterable[str]) -> set[str]:
    """Those of these files that are older than at the last sync, and all that a write has found so since."""
    try:
        synced_times = msgspec.json.decode(_read(disk, FILE_TIMES), type=dict[str, int])
    except msgspec.DecodeError:  # there has been no sync
        return set()
    found = set(_read(disk, OLD_COPIES).decode(errors="replace").splitlines())
    for name in synced_times.keys() & names:
        signature = disk.signature(name)
        if signature and signature.modified_ns < synced_times[name]:
            found.add(name)
    return found


def _read(disk: Disk, name: str) -> bytes:
    try:
        return disk.read(name) or b""
    except DamagedError:  # as when .git is not a folder, and so no sync runs
        return b""
