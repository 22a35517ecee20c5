"""Working out what a run changed from its report alone, since 0.1.0 logged no more."""

import re
from collections.abc import Iterator
from typing import Any

from dshmem_core.admin.undo_log import ALL_RUNS, LoggedRun
from dshmem_core.base.errors import DamagedError
from dshmem_core.organize.run_log import recent_runs
from dshmem_core.store.brief import BRIEF, OLD_BRIEFS
from dshmem_core.store.disk import Disk
from dshmem_core.store.layout import LOG_FOLDER
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.undoing.brief_lines import hunks_between
from dshmem_core.store.undoing.change_log import Entry, RecordChange
from dshmem_core.store.undoing.records import version_checksum
from dshmem_core.store.view import View
from hookspecs.facts import Candidate, Fact

_NO_SUCH_VERSION = "gone"  # in place of a checksum, so that the undo reports a change by hand
_TIME_IN_NAME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d)-(\d{3}Z)")  # of an old brief


def entries_of(transaction: Transaction, run: LoggedRun, warnings: list[str]) -> list[Entry]:
    """The entries that the run would have logged, as far as can be told. What cannot be is added to `warnings`."""
    report = run.report
    warnings.append("0.1.0 did not log the confirmations and tags that this run gave, so those stay.")
    entry = Entry(run.time, run.id)
    for key in ("added", "changed"):
        for item in report.get(key, ()):
            entry.records.append(_fact_change(transaction.view, item, run.time))
    entry.records += [_candidate_change(transaction.view, item) for item in report.get("candidates", ())]
    if report.get("brief_updated") and not _find_brief_change(transaction.disk, entry):
        where = f"; the one before the run is {entry.old_brief}" if entry.old_brief else ""
        warnings.append(f"The brief stays, since 0.1.0 did not log which of its lines are this run's{where}.")
    return [entry, *_entries_for_messages(run)]


def _fact_change(view: View, item: dict[str, Any], time: str) -> RecordChange:
    change = RecordChange(str(item.get("id")), versions=[_NO_SUCH_VERSION])
    for row in view.by_id(Fact, change.id):
        for version in row.record.history:
            if (version.ref, version.value) == (item.get("ref"), item.get("value")):
                change.versions = [version_checksum(version)]
                change.confirmed_at = min(row.record.confirmed_at, time)
    return change


def _candidate_change(view: View, item: dict[str, Any]) -> RecordChange:
    id = str(item.get("id"))
    is_new = any(row.record.ref == item.get("ref") for row in view.by_id(Candidate, id))
    return RecordChange(id, is_candidate=True, is_new=is_new, counted=1)


def _entries_for_messages(run: LoggedRun) -> Iterator[Entry]:
    for key in ("added", "changed", "candidates"):
        for item in run.report.get(key, ()):
            session, _, seq = str(item.get("ref")).rpartition("#")
            if seq.isdecimal():
                yield Entry(run.time, run.id, read={session: (int(seq), int(seq))})


def _find_brief_change(disk: Disk, entry: Entry) -> bool:
    """Put the run's change to the brief in the entry, and return True; unless the brief has been saved since."""
    earlier = [report["time"] for report in recent_runs(disk, ALL_RUNS) if report["time"] < entry.time]
    began_after = max(earlier, default="")
    archived = [name for name in disk.names(LOG_FOLDER) if began_after < _archived_at(name) <= entry.time]
    entry.old_brief = archived[0] if archived else ""

    saved_at = disk.saved_at(BRIEF)
    if not saved_at or saved_at > entry.time:
        return False
    if earlier and not archived:  # either there was no brief yet, or its copy has been deleted
        return False
    try:
        entry.brief = hunks_between(disk, disk.read(entry.old_brief) if archived else None, disk.read(BRIEF))
    except DamagedError:
        return False
    return True


def _archived_at(name: str) -> str:
    found = _TIME_IN_NAME.search(name) if name.startswith(OLD_BRIEFS) else None
    return "{}:{}:{}.{}".format(*found.groups()) if found else ""
