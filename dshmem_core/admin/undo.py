"""`dshmem undo`: taking back an organize run or an import."""

from collections import defaultdict

from dshmem_core.admin.undo_log import ALL_RUNS, LoggedRun, id_of, logged_runs
from dshmem_core.admin.undo_old_runs import entries_of
from dshmem_core.admin.undo_report import UndoReport
from dshmem_core.base.errors import BusyError, DamagedError, InputError, StoreError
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


def undo(runtime: Runtime, id: str, *, dry_run: bool) -> Result:
    """Take back the run or import with this id, or else the latest that is not undone. Raises InputError."""
    if not isinstance(id, str):
        raise InputError("A run is named by its id; `dshmem undo --list` shows them.")
    disk = runtime.store.disk

    def job(transaction: Transaction) -> Result:
        run = _run_with_id(disk, id.strip()) if id.strip() else _latest_run(disk)
        return _Undo(runtime, transaction, run).carry_out(dry_run=dry_run)

    if dry_run or not disk.root.is_dir():
        return runtime.store.write(job, dry_run=True)
    with disk.try_job_lock(ORGANIZE_LOCK) as is_alone:
        if not is_alone:
            raise BusyError("An organize run is under way, so nothing was undone; try again when it is over.")
        return runtime.store.write(job)


def _latest_run(disk: Disk) -> LoggedRun:
    for run in logged_runs(disk):
        if not run.is_undone:
            return run
    raise InputError("No organize run or import is left to undo.")


def _run_with_id(disk: Disk, id: str) -> LoggedRun:
    for run in logged_runs(disk):
        if run.id == id and run.is_undone:
            raise InputError(f"{id} is undone already.")
        if run.id == id:
            return run
    if any(id_of(report) == id for report in recent_runs(disk, ALL_RUNS)):
        raise InputError(f"{LOG_FOLDER}/ has no change of {id} to a record or the brief, so there is nothing to undo.")
    raise InputError(f'No organize run or import has the id "{one_line(id, 80)}"; `dshmem undo --list` shows them.')


class _Undo:
    """One undo under way."""

    def __init__(self, runtime: Runtime, transaction: Transaction, run: LoggedRun) -> None:
        self._clock = runtime.clock
        self._transaction = transaction
        self._run = run
        self._report = UndoReport(run.summary())

    def carry_out(self, *, dry_run: bool) -> Result:
        transaction = self._transaction
        damaged = transaction.view.damaged_files
        if damaged:
            raise StoreError(f"{' '.join(damaged.values())} Nothing was undone; mend it first.")
        entries = self._run.entries or entries_of(transaction, self._run, self._report.warnings)
        self._undo_records(entries)
        self._undo_brief(entries)
        log_undone(transaction, Undone(self._clock.now(), self._run.id, [one.read for one in entries if one.read]))
        return self._report.result(self._clock, dry_run=dry_run)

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

        described = [id for (id, _), changes in by_record.items() if any(map(_gives_kind_or_cues, changes))]
        if described:  # or the next run would ask the model for the same again
            with editing_ledger(self._transaction, self._clock) as ledger:
                ledger.add_described(described)

    def _undo_record(self, rows: list[Row[R]], changes: list[RecordChange]) -> None:
        if not rows:
            self._report.add_missing(changes[0].id)
            return
        before = rows[0].record
        after, why_kept = take_back(self._transaction, rows[0], changes, self._run.id)
        if why_kept:
            self._report.add_kept(before, why_kept)
        elif after != before:
            self._report.add_taken_back(before, after)

    def _undo_brief(self, entries: list[Entry]) -> None:
        if not any(entry.brief for entry in entries):
            return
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
        self._report.add_brief(before, brief)

    def _old_brief(self, entry: Entry) -> Brief:
        if entry.old_brief in self._transaction.disk.names(LOG_FOLDER):
            return self._parsed(entry.old_brief)
        if any(hunk.removed for hunk in entry.brief):
            self._report.warnings.append(
                f"{entry.old_brief} is gone, so the lines that the run removed cannot come back."
            )
        return Brief.parse(None)

    def _parsed(self, name: str) -> Brief:
        try:
            return parse_brief(self._transaction.disk, self._transaction.read(name))
        except DamagedError as error:
            raise StoreError(f"{name}, line {error.line}: {error}. Nothing was undone; mend it first.") from error


def _gives_kind_or_cues(change: RecordChange) -> bool:
    return not change.is_new and ("kind" in change.replaced or "cues" in change.items)
