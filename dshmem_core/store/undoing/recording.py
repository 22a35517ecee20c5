"""Logging what a run or an import changes, so that it can be taken back."""

from collections.abc import Iterator
from contextlib import contextmanager

from dshmem_core.base.dates import Clock
from dshmem_core.store.brief import BRIEF, OLD_BRIEFS
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.undoing.brief_lines import hunks_between
from dshmem_core.store.undoing.change_log import Entry, RecordChange, log_entry
from dshmem_core.store.undoing.records import change_between
from hookspecs.facts import Change


@contextmanager
def recording(transaction: Transaction, clock: Clock, run: str) -> Iterator[Entry]:
    """Log what the block does to the records and the brief, if anything. It may add details to the entry."""
    entry = Entry(clock.now(), run)
    yield entry
    entry.records = list(_record_changes(transaction.changes))
    if BRIEF in transaction.replaced_files:
        entry.brief = hunks_between(transaction.disk, transaction.disk.read(BRIEF), transaction.read(BRIEF))
        entry.old_brief = next((name for name in transaction.replaced_files if name.startswith(OLD_BRIEFS)), "")
    if entry.records or entry.brief:
        log_entry(transaction, clock, entry)


def _record_changes(changes: list[Change]) -> Iterator[RecordChange]:
    is_merge = False  # a change that follows a removal only takes in what was there already
    for before, after in changes:
        if after is not None and not is_merge:
            described = change_between(before, after)
            if described:
                yield described
        is_merge = after is None
