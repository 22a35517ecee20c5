"""`dshmem erase`: taking records and their text out of the memory for good, and saying where the text was."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase

from dshmem_core.admin.erase_report import Outcome, report
from dshmem_core.base.errors import BusyError, DamagedError, InputError, StoreError
from dshmem_core.base.files import STAGED
from dshmem_core.base.text import one_line
from dshmem_core.organize.ledger import editing_ledger, read_ledger
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.disk import Disk
from dshmem_core.store.erasing.choosing import Stored, ids_of, read_lists, stored_records, with_companions
from dshmem_core.store.erasing.cleaning import Cleaning, Depth
from dshmem_core.store.erasing.matching import STANDING_ALONE, Erased
from dshmem_core.store.erasing.places import (
    WITHOUT_TEXT,
    cleaned_files,
    clear_leftovers,
    place_of,
    read_places,
)
from dshmem_core.store.erasing.telling import Staying, Telling
from dshmem_core.store.erasing.tombstones import Tombstone, read_tombstones, with_tombstones
from dshmem_core.store.file_sets import Files, write_changes
from dshmem_core.store.layout import ERASED, ORGANIZE_LOCK, SYNC_LOCK, holds_records
from dshmem_core.store.scope import ONLY_A_PERSON_SHARES, TEAM_ID
from dshmem_core.store.transaction import Transaction
from hookspecs.facts import Candidate, Fact
from hookspecs.tools import Result

_SALT_BYTES = 16
_MAX_STRAY_BYTES = 20_000_000  # a larger file that is not ours is not searched


def erase(runtime: Runtime, ids: Sequence[str], *, dry_run: bool) -> Result:
    """Erase the records with these ids, all or none, and return the report. Raises InputError for an unknown id."""
    if not ids or not all(isinstance(id, str) and id.strip() for id in ids):
        raise InputError("Give the id of each fact or candidate to erase; `dshmem recall` shows them.")
    wanted = list(dict.fromkeys(id.strip() for id in ids))
    disk = runtime.store.disk
    if dry_run or not disk.root.is_dir():
        outcome = runtime.store.write(lambda transaction: _erase(runtime, transaction, wanted), dry_run=True)
        return report(outcome, runtime, dry_run=True)
    with _alone(disk):
        outcome = runtime.store.write(lambda transaction: _erase(runtime, transaction, wanted))
        runtime.close()
        clear_leftovers(runtime.store, runtime.cache.folder, always=True)
    return report(outcome, runtime, dry_run=False)


@contextmanager
def _alone(disk: Disk) -> Iterator[None]:
    """Keep organize runs and syncs out, or raise BusyError. One that is under way would write the text again."""
    with disk.try_job_lock(ORGANIZE_LOCK) as no_run, disk.try_job_lock(SYNC_LOCK) as no_sync:
        if not (no_run and no_sync):
            raise BusyError("An organize run or a sync is under way, so nothing was erased; try again when it is over.")
        yield


def _erase(runtime: Runtime, transaction: Transaction, ids: list[str]) -> Outcome:
    damaged = transaction.view.damaged_files
    if damaged:
        raise StoreError(f"{' '.join(damaged.values())} It may hold the text, so nothing was erased; mend it first.")
    files = read_places(transaction)
    lists = read_lists(files)
    stored = list(stored_records(lists))
    earlier = read_tombstones(transaction.read(ERASED))
    erased_earlier = Erased(earlier)
    _refuse_unknown([id for id in ids if not erased_earlier.with_id(id)], stored)

    going = with_companions(set(ids), stored)
    going_ids = {one.record.id for one in going}
    staying = [Staying(one.record) for one in stored if holds_records(one.path) and one.record.id not in going_ids]
    tellings = [Telling(one.record, staying) for one in going]
    salt = _salt(earlier)
    now = runtime.clock.now()
    new = {
        telling.tombstone(time=now, salt=salt, id_is_derived=one.id_is_derived)
        for one, telling in zip(going, tellings, strict=True)
    }
    # An id that has a tombstone is erased again, since a crash or a backup may have left some of its text.
    old = {tombstone for id in ids for tombstone in erased_earlier.with_id(id)}

    cleaned: Files = files
    spots = []
    for cleaning in (Cleaning(new, Depth.UNAWARE), Cleaning(old, Depth.OLDER)):
        if cleaning.erased:
            cleaning.already_read = lists
            cleaned = cleaned_files(cleaning, cleaned)
            spots += cleaning.spots
    write_changes(transaction, files, cleaned)
    transaction.put(ERASED, with_tombstones(transaction.read(ERASED), new))

    records: dict[str, Fact | Candidate] = {}
    for one in going:
        records.setdefault(one.record.id, one.record)  # as it is now, rather than an archived copy
    return Outcome(
        records=list(records.values()),
        spots=spots,
        holders=list(dict.fromkeys(holder for telling in tellings for holder in telling.holders())),
        stray_files=list(_stray_files(transaction.disk, new | old)),
        tickets=_void_tickets(runtime, transaction),
    )


def _refuse_unknown(ids: list[str], stored: list[Stored]) -> None:
    """Raise InputError unless each of the ids is a stored record's."""
    known = {id for one in stored for id in ids_of(one.record)}
    unknown = [id for id in ids if id not in known]
    if not unknown:
        return
    if unknown[0].startswith(TEAM_ID):
        raise InputError(f"{one_line(unknown[0])} {ONLY_A_PERSON_SHARES}")
    listed = one_line(", ".join(unknown))
    raise InputError(f"No fact or candidate has the id {listed}, so nothing was erased. `dshmem recall` shows ids.")


def _salt(earlier: set[Tombstone]) -> str:
    """That of the oldest tombstone, or else a new one. Tombstones that share a salt are searched for together."""
    if not earlier:
        return os.urandom(_SALT_BYTES).hex()
    return min(earlier, key=lambda one: (one.time, one.salt)).salt


def _void_tickets(runtime: Runtime, transaction: Transaction) -> int:
    """Close the organize requests that wait for a reply, which may repeat the text. Returns how many there were."""
    count = len(read_ledger(transaction.disk).ledger.tickets)
    if count:
        with editing_ledger(transaction, runtime.clock) as ledger:
            ledger.tickets.clear()
    return count


def _stray_files(disk: Disk, tombstones: set[Tombstone]) -> Iterator[str]:
    """The files with the text that are not ours to change, such as an editor's backup or a plugin's state."""
    erased = Erased(tombstones)
    for folder, subfolders, names in os.walk(disk.root):
        subfolders[:] = sorted(name for name in subfolders if name != ".git")
        for name in sorted(names):
            path = os.path.relpath(os.path.join(folder, name), disk.root).replace(os.sep, "/")
            is_ours = place_of(path) and path.count("/") < 2 and not name.startswith(".")
            if is_ours or name.endswith(STAGED) or any(fnmatchcase(path, pattern) for pattern in WITHOUT_TEXT):
                continue
            signature = disk.signature(path)
            if not signature or signature.size > _MAX_STRAY_BYTES:
                continue
            with suppress(DamagedError):
                if erased.is_in((disk.read(path) or b"").decode(errors="replace"), STANDING_ALONE):
                    yield path
