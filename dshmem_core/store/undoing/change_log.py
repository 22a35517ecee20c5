"""log/changes-DATE.jsonl, with a line for each write of a run; and log/undone.jsonl, with one for each undo.

They hold ids, times and checksums, and no text of a record.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, TypeVar

import msgspec
from xxhash import xxh32_hexdigest

from dshmem_core.base.dates import Clock
from dshmem_core.store.disk import Disk
from dshmem_core.store.layout import CHANGE_LOGS, LOG_FOLDER, UNDONE

if TYPE_CHECKING:
    from dshmem_core.store.transaction import Transaction

T = TypeVar("T")
Kind = Literal["run", "import"]

Replaced = dict[str, tuple[str | bool, str]]
"""For each field's key, what it was and the checksum of what it became."""

Read = dict[str, tuple[int, int]]
"""For each session's key, the numbers of the first and the last message."""


class RecordChange(msgspec.Struct, omit_defaults=True):
    """What one write did to one record."""

    id: str
    is_candidate: bool = False
    is_new: bool = False
    versions: list[str] = []
    """The checksums of those that it added."""
    confirmed_at: str = ""
    """The fact's `confirmed_at` after the write. If it has a later one now, the value has been said again since."""
    amended: dict[str, Replaced] = {}
    """What it changed in earlier versions, by their checksums."""
    replaced: Replaced = {}
    items: dict[str, list[str]] = {}
    """For each list's key, the checksums of the items that it added."""
    renamed_from: str = ""
    """The checksum of the subject that the fact had, if it got another."""
    counted: int = 0
    """What it added to a candidate's count."""


class Hunk(msgspec.Struct, omit_defaults=True):
    """Lines of the brief that took the place of others, as their checksums."""

    section: str
    removed: list[str] = []
    added: list[str] = []


class Entry(msgspec.Struct, omit_defaults=True):
    """One write of a run or an import."""

    time: str
    run: str
    """The id of the run or import."""
    importer: str = ""
    records: list[RecordChange] = []
    brief: list[Hunk] = []
    old_brief: str = ""
    """The file that has the text of the removed lines."""
    read: Read = {}
    """The messages that the changes came from."""


class Undone(msgspec.Struct, omit_defaults=True):
    """A run or an import that was taken back."""

    time: str
    run: str
    read: list[Read] = []


def short_checksum(text: object) -> str:
    return xxh32_hexdigest(str(text).encode(errors="replace"))


def run_id(kind: Kind, time: str, suffix: str) -> str:
    """An id such as `run-20260418-071203-5e1c`, with its time in UTC."""
    digits = re.sub(r"\D", "", time)
    return f"{kind}-{digits[:8]}-{digits[8:14]}-{suffix}"


def new_run_id(kind: Kind, clock: Clock) -> str:
    return run_id(kind, clock.now(), os.urandom(2).hex())


def log_entry(transaction: "Transaction", clock: Clock, entry: Entry) -> None:
    transaction.append_line(f"{CHANGE_LOGS}{clock.today()}.jsonl", msgspec.json.encode(entry))


def log_undone(transaction: "Transaction", undone: Undone) -> None:
    transaction.append_line(UNDONE, msgspec.json.encode(undone))


def read_entries(disk: Disk) -> Iterator[Entry]:
    """All the entries, oldest first."""
    for name in disk.names(LOG_FOLDER):
        if name.startswith(CHANGE_LOGS):
            yield from _lines(disk, name, Entry)


def read_undone(disk: Disk) -> list[Undone]:
    return list(_lines(disk, UNDONE, Undone))


def _lines(disk: Disk, name: str, kind: type[T]) -> Iterator[T]:
    """A line that cannot be read is passed over, since people may do as they like with a log."""
    for line in disk.log_lines(name):
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            yield msgspec.json.decode(line, type=kind)
