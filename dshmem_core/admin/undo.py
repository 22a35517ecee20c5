"""`dshmem undo`: taking back an organize run or an import, and reporting what became of each record."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from dshmem_core.admin.undo_log import ALL_RUNS, LoggedRun, describe, id_of, logged_runs
from dshmem_core.admin.undo_old_runs import entries_of
from dshmem_core.base import replies
from dshmem_core.base.errors import BusyError, DamagedError, InputError, StoreError
from dshmem_core.base.masking import mask
from dshmem_core.base.text import one_line
from dshmem_core.organize.ledger import editing_ledger
from dshmem_core.organize.run_log import recent_runs
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.brief import BRIEF, Brief, archive_brief
from dshmem_core.store.disk import Disk
from dshmem_core.store.fact_index import Row
from dshmem_core.store.layout import LOG_FOLDER, ORGANIZE_LOCK
from dshmem_core.store.records import R
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.undoing.brief_lines import parse_brief, without_hunk
from dshmem_core.store.undoing.change_log import Entry, RecordChange, Undone, log_undone
from dshmem_core.store.undoing.records import take_back
from hookspecs.facts import Candidate, Fact
from hookspecs.tools import Result

_SHOWN_BYTES = 160  # of a value or a line
_MAX_LIST_BYTES = 4_000  # of each list in the text; the data has every item


def undo(runtime: Runtime, id: str, *, dry_run: bool) -> Result:
    """Take back the run or import with this id, or else the latest that is not undone. Raises InputError."""
    if not isinstance(id, str):
        raise InputError("A run is named by its id; `dshmem undo --list` shows them.")
    disk = runtime.store.disk

    def job(transaction: Transaction) -> Result:
        return _Undo(runtime, transaction, _chosen_run(disk, id.strip())).run(dry_run=dry_run)

    if dry_run or not disk.root.is_dir():
        return runtime.store.write(job, dry_run=True)
    with disk.try_job_lock(ORGANIZE_LOCK) as is_alone:
        if not is_alone:
            raise BusyError("An organize run is under way, so nothing was undone; try again when it is over.")
        return runtime.store.write(job)


def _chosen_run(disk: Disk, id: str) -> LoggedRun:
    for run in logged_runs(disk):
        if run.id == id and run.is_undone:
            raise InputError(f"{id} is undone already.")
        if run.id == id or not (id or run.is_undone):
            return run
    if not id:
        raise InputError("No organize run or import is left to undo.")
    if any(id_of(report) == id for report in recent_runs(disk, ALL_RUNS)):
        raise InputError(f"{LOG_FOLDER}/ has no change of {id} to a record or the brief, so there is nothing to undo.")
    raise InputError(f'No organize run or import has the id "{one_line(id, 80)}"; `dshmem undo --list` shows them.')


class _Undo:
    """One undo under way, and what there is to report so far."""

    def __init__(self, runtime: Runtime, transaction: Transaction, run: LoggedRun) -> None:
        self._clock = runtime.clock
        self._transaction = transaction
        self._run = run
        self._records: list[dict[str, Any]] = []
        self._kept: list[dict[str, Any]] = []
        self._warnings: list[str] = []

    def run(self, *, dry_run: bool) -> Result:
        transaction = self._transaction
        damaged = transaction.view.damaged_files
        if damaged:
            raise StoreError(f"{' '.join(damaged.values())} Nothing was undone; mend it first.")
        entries = self._run.entries or entries_of(transaction, self._run, self._warnings)
        self._undo_records(entries)
        removed, restored = self._undo_brief(entries)
        log_undone(transaction, Undone(self._clock.now(), self._run.id, [one.read for one in entries if one.read]))
        data = {
            "dry_run": dry_run,
            "run": self._run.data(),
            "records": self._records,
            "kept": self._kept,
            "brief": {"removed": removed, "restored": restored},
        }
        return replies.reply(self._lines(data), data, self._warnings)

    def _undo_records(self, entries: list[Entry]) -> None:
        by_record: defaultdict[tuple[str, bool], list[RecordChange]] = defaultdict(list)
        for entry in entries:
            for change in entry.records:
                by_record[change.id, change.is_candidate].append(change)
        view = self._transaction.view
        for (id, is_candidate), changes in by_record.items():
            if is_candidate:
                self._undo_record(view.by_id(Candidate, id), changes)
            else:
                self._undo_record(view.by_id(Fact, id) or view.forgotten_facts().with_id(id).rows(), changes)

        described = [id for (id, _), changes in by_record.items() if any(map(_only_describes, changes))]
        if described:  # or the next run would ask the model for the same again
            with editing_ledger(self._transaction, self._clock) as ledger:
                ledger.described = list(dict.fromkeys([*ledger.described, *described]))

    def _undo_record(self, rows: list[Row[R]], changes: list[RecordChange]) -> None:
        if not rows:
            self._kept.append({"id": changes[0].id, "fact": "", "value": "", "why": "it is no longer in the files"})
            return
        before = rows[0].record
        after, why_kept = take_back(self._transaction, rows[0], changes, self._run.id)
        about = {"id": before.id, "fact": before.subject, "value": before.value}
        if why_kept:
            self._kept.append(about | {"why": why_kept})
        elif after != before:
            kind = "fact" if isinstance(before, Fact) else "candidate"
            self._records.append(about | {"type": kind, "outcome": _outcome(before, after), "now": _value_now(after)})

    def _undo_brief(self, entries: list[Entry]) -> tuple[list[str], list[str]]:
        """Returns the lines that go, and those that come back."""
        if not any(entry.brief for entry in entries):
            return [], []
        file = self._transaction.read(BRIEF)
        before = brief = self._parsed(BRIEF)
        for entry in reversed(entries):
            old = self._old_brief(entry)
            for hunk in entry.brief:
                brief = without_hunk(brief, hunk, old)
        if brief != before:
            if file:
                archive_brief(self._transaction, self._clock, file)
            self._transaction.put(BRIEF, brief.render(self._clock.today()))
        return _lines_only_in(before, brief), _lines_only_in(brief, before)

    def _old_brief(self, entry: Entry) -> Brief:
        if entry.old_brief in self._transaction.disk.names(LOG_FOLDER):
            return self._parsed(entry.old_brief)
        if any(hunk.removed for hunk in entry.brief):
            self._warnings.append(f"{entry.old_brief} is gone, so the lines that the run removed cannot come back.")
        return Brief.parse(None)

    def _parsed(self, name: str) -> Brief:
        try:
            return parse_brief(self._transaction.disk, self._transaction.read(name))
        except DamagedError as error:
            raise StoreError(f"{name}, line {error.line}: {error}. Nothing was undone; mend it first.") from error

    def _lines(self, data: dict[str, Any]) -> Iterator[str]:
        verb = "Would undo" if data["dry_run"] else "Undid"
        yield f"{verb} {one_line(self._run.id)}, the {describe(data['run'], self._clock)}."
        yield from _listed("Taken back", [_record_line(one) for one in data["records"]])
        yield from _listed("Left as they are", [f"{_named(one)} — {one['why']}" for one in data["kept"]])
        for title, key in (("Out of the brief", "removed"), ("Back in the brief", "restored")):
            yield from _listed(title, [one_line(line, _SHOWN_BYTES) for line in data["brief"][key]])


def _only_describes(change: RecordChange) -> bool:
    return not change.is_new and ("kind" in change.replaced or "cues" in change.items)


def _value_now(record: Fact | Candidate) -> str | None:
    return None if record.undone_by else record.value


def _outcome(before: Fact | Candidate, after: Fact | Candidate) -> str:
    """`withdrawn` if the record no longer counts, `reverted` if its value is another, and else `amended`."""
    if after.undone_by:
        return "withdrawn"
    was_ended = isinstance(before, Fact) and isinstance(after, Fact) and before.retired != after.retired
    return "reverted" if was_ended or after.value != before.value else "amended"


def _lines_only_in(one: Brief, other: Brief) -> list[str]:
    def lines(brief: Brief) -> list[tuple[str, str]]:
        return [(section.key, line.strip()) for section in brief.sections for line in section.body.splitlines()]

    others = set(lines(other))
    return [mask(line) for key, line in lines(one) if line and (key, line) not in others]


def _named(record: dict[str, Any]) -> str:
    return f"{replies.statement(record['fact'], record['value'], _SHOWN_BYTES)} [{one_line(record['id'])}]".strip()


def _record_line(record: dict[str, Any]) -> str:
    if record["outcome"] == "withdrawn":
        return _named(record)
    if record["outcome"] == "reverted":
        return f'{_named(record)} — back to "{one_line(record["now"], _SHOWN_BYTES)}"'
    return f"{_named(record)} — the value stays, without what the run added"


def _listed(title: str, items: list[str]) -> Iterator[str]:
    if not items:
        return
    yield f"{title} ({len(items):,}):"
    shown = replies.within_budget([f"  - {item}" for item in items], _MAX_LIST_BYTES)
    yield from shown
    if len(shown) < len(items):
        yield f"  and {len(items) - len(shown):,} more; --json lists them"
