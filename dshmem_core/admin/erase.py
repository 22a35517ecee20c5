"""`dshmem erase`: taking records and their text out of the memory for good, and saying where the text was."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from dshmem_core.admin.erase_report import Outcome, report
from dshmem_core.base.errors import BusyError, DamagedError, InputError, StoreError
from dshmem_core.base.files import STAGED
from dshmem_core.base.text import fold, one_line
from dshmem_core.organize.ledger import editing_ledger, read_ledger
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.codec import derived_id, undone_versions
from dshmem_core.store.disk import Disk
from dshmem_core.store.erasing.cleaning import Cleaning, Depth
from dshmem_core.store.erasing.lists import clean_list, entries
from dshmem_core.store.erasing.matching import STANDING_ALONE, Erased
from dshmem_core.store.erasing.places import (
    WITHOUT_TEXT,
    Files,
    cleaned_files,
    clear_leftovers,
    place_of,
    read_places,
    write_places,
)
from dshmem_core.store.erasing.telling import Other, Telling, restates
from dshmem_core.store.erasing.tombstones import Tombstone, read_tombstones, with_tombstones
from dshmem_core.store.layout import ERASED, ORGANIZE_LOCK, SYNC_LOCK, holds_records
from dshmem_core.store.records import evidence_of
from dshmem_core.store.scope import ONLY_A_PERSON_SHARES, TEAM_ID
from dshmem_core.store.transaction import Transaction
from dshmem_core.yamltext.list_file import YamlListFile
from hookspecs.facts import Candidate, Fact
from hookspecs.tools import Result

_SALT_BYTES = 16
_MAX_STRAY_BYTES = 20_000_000  # a larger file that is not ours is not searched


class _Stored(NamedTuple):
    """A record as its file has it, with no secret masked."""

    path: str
    record: Fact | Candidate
    id_is_derived: bool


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
    """An organize run or a sync that is under way has text in hand, and would write it afterwards."""
    with disk.try_job_lock(ORGANIZE_LOCK) as no_run, disk.try_job_lock(SYNC_LOCK) as no_sync:
        if not (no_run and no_sync):
            raise BusyError("An organize run or a sync is under way, so nothing was erased; try again when it is over.")
        yield


def _erase(runtime: Runtime, transaction: Transaction, ids: list[str]) -> Outcome:
    damaged = transaction.view.damaged_files
    if damaged:
        raise StoreError(f"{' '.join(damaged.values())} It may hold the text, so nothing was erased; mend it first.")
    files = read_places(transaction)
    stored = list(_stored_records(files))
    earlier = read_tombstones(transaction.read(ERASED))
    # An id that has a tombstone is erased again, since a crash or a backup may have left some of its text.
    again = {id: Erased(earlier).with_id(id) for id in ids}
    unknown = [id for id in ids if not again[id] and not any(id in _ids(one.record) for one in stored)]
    if unknown and unknown[0].startswith(TEAM_ID):
        raise InputError(f"{one_line(unknown[0])} {ONLY_A_PERSON_SHARES}")
    if unknown:
        listed = one_line(", ".join(unknown))
        raise InputError(f"No fact or candidate has the id {listed}, so nothing was erased. `dshmem recall` shows ids.")

    going = _with_companions(set(ids), stored)
    going_ids = {one.record.id for one in going}
    others = [Other(one.record) for one in stored if holds_records(one.path) and one.record.id not in going_ids]
    tellings = [Telling(one.record, others) for one in going]
    # Tombstones that share a salt are searched for together.
    salt = min(earlier, key=lambda one: (one.time, one.salt)).salt if earlier else os.urandom(_SALT_BYTES).hex()
    now = runtime.clock.now()
    new = {
        telling.tombstone(time=now, salt=salt, id_is_derived=one.id_is_derived)
        for one, telling in zip(going, tellings, strict=True)
    }
    old = {tombstone for tombstones in again.values() for tombstone in tombstones}

    cleaned: Files = files
    cleanings = [Cleaning(new, Depth.UNAWARE), Cleaning(old, Depth.OLDER)]
    for cleaning in cleanings:
        if cleaning.erased:
            cleaned = cleaned_files(cleaning, cleaned)
    write_places(transaction, files, cleaned)
    transaction.put(ERASED, with_tombstones(transaction.read(ERASED), new))
    records: dict[str, Fact | Candidate] = {}
    for one in going:
        records.setdefault(one.record.id, one.record)  # as it is now, rather than an archived copy
    return Outcome(
        records=list(records.values()),
        spots=[spot for cleaning in cleanings for spot in cleaning.spots],
        holders=list(dict.fromkeys(holder for telling in tellings for holder in telling.holders())),
        stray_files=list(_stray_files(transaction.disk, new | old)),
        tickets=_void_tickets(runtime, transaction),
    )


def _stored_records(files: Files) -> Iterator[_Stored]:
    """The facts and candidates, and then the copies in archives."""
    for path in sorted(files, key=lambda path: not holds_records(path)):
        place = place_of(path)
        if not place or place.clean is not clean_list:
            continue
        with suppress(DamagedError):  # people may do as they like with an archive
            for entry in entries(path, YamlListFile(files[path])):
                if entry.item:
                    record = entry.item.record
                    if isinstance(record, Fact):
                        record = record._replace(history=(*undone_versions(entry.item.raw), *record.history))
                    prefix, _, _ = record.id.partition("-")
                    yield _Stored(path, record, record.id == derived_id(entry.item.raw, prefix, record.project))


def _ids(record: Fact | Candidate) -> set[str]:
    """A record's id, and those of the facts that were merged into it."""
    return {record.id, *record.former_ids} if isinstance(record, Fact) else {record.id}


def _with_companions(ids: set[str], stored: list[_Stored]) -> list[_Stored]:
    """The records with these ids, and those that are the same thing: merged with one of them, or promoted to one."""
    ids = ids.union(*(_ids(one.record) for one in stored if _ids(one.record) & ids))
    going = [one for one in stored if one.record.id in ids]
    rest = [one for one in stored if one.record.id not in ids]
    rest = [one for one in rest if isinstance(one.record, Candidate) or one.record.undone_by]
    for one in going:  # which grows
        companions = [other for other in rest if _is_companion(other.record, one.record)]
        going += companions
        rest = [other for other in rest if other not in companions]
    return going


def _is_companion(other: Fact | Candidate, record: Fact | Candidate) -> bool:
    if isinstance(other, Fact):  # one that was undone, and then made again
        return _topic(other) == _topic(record) and not _values(other).isdisjoint(_values(record))
    if other.note.endswith(f"merged into {record.id}"):
        return True
    if isinstance(record, Candidate) and record.note.endswith(f"merged into {other.id}"):
        return True
    if isinstance(record, Fact) and restates(other, record):
        return True
    if _topic(other) != _topic(record):
        return False
    if isinstance(record, Fact) and (other.status == "promoted" or not other.value):
        return True
    return fold(other.value) in _values(record)


def _topic(record: Fact | Candidate) -> tuple[str, str]:
    return record.project, fold(record.subject)


def _values(record: Fact | Candidate) -> set[str]:
    return {fold(evidence.value) for evidence in evidence_of(record)}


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
