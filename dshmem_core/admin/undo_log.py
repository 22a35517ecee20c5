"""The organize runs and imports that have changed something, and so can be undone."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from dshmem_core.base import replies
from dshmem_core.base.dates import Clock
from dshmem_core.base.text import one_line
from dshmem_core.organize.run_log import recent_runs
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.disk import Disk
from dshmem_core.store.undoing.change_log import Entry, read_entries, read_undone, run_id, short_checksum
from hookspecs.tools import Result

ALL_RUNS = 1_000_000  # as a limit
_CHANGES = ("added", "changed", "candidates", "brief_updated")  # keys of a report


class RunSummary(NamedTuple):
    """What a person is told of a run. The fields are the keys of its data."""

    id: str
    time: str
    type: Literal["organize", "import"]
    importer: str
    facts: int
    """How many it changed."""
    candidates: int
    brief: bool
    """Whether it changed the brief."""
    undone: bool

    def in_words(self, clock: Clock) -> str:
        what = f"import from {one_line(self.importer)}" if self.importer else "organize run"
        try:
            what += f" of {clock.day(self.time)}"
        except ValueError:
            what += " with no readable time"
        extent = ", ".join(self._extent()) or "only what has been erased"
        if self.undone:
            extent += " (undone)"
        return f"{what}: {extent}"

    def _extent(self) -> Iterator[str]:
        if self.facts:
            yield replies.plural(self.facts, "fact")
        if self.candidates:
            yield replies.plural(self.candidates, "candidate")
        if self.brief:
            yield "the brief"


class LoggedRun(NamedTuple):
    """An organize run or an import, as the logs have it."""

    id: str
    time: str
    """Of its last change."""
    entries: list[Entry]
    """What it changed, oldest first; empty if it has a `report` instead."""
    report: dict[str, Any]
    """Of a run that 0.1.0 logged, which has no entries."""
    is_undone: bool

    def summary(self) -> RunSummary:
        changes = [change for entry in self.entries for change in entry.records]
        facts = {change.id for change in changes if not change.is_candidate}
        candidates = {change.id for change in changes if change.is_candidate}
        facts.update(str(item.get("id")) for key in ("added", "changed") for item in self.report.get(key, ()))
        candidates.update(str(item.get("id")) for item in self.report.get("candidates", ()))
        importer = self.entries[0].importer if self.entries else ""
        return RunSummary(
            id=self.id,
            time=self.time,
            type="import" if importer else "organize",
            importer=importer,
            facts=len(facts),
            candidates=len(candidates),
            brief=any(entry.brief for entry in self.entries) or bool(self.report.get("brief_updated")),
            undone=self.is_undone,
        )


def id_of(report: dict[str, Any]) -> str:
    """A run's id. For one that 0.1.0 logged it is made from the time, so every machine makes the same."""
    return str(report.get("id") or run_id("run", report["time"], short_checksum(report["time"])[:4]))


def logged_runs(disk: Disk) -> list[LoggedRun]:
    """The runs and imports that have changed a record or the brief, newest first."""
    undone = {one.run for one in read_undone(disk)}
    by_run: dict[str, list[Entry]] = {}
    for entry in read_entries(disk):
        entries = by_run.pop(entry.run, [])  # so that the runs are in the order of their last entries
        entries.append(entry)
        by_run[entry.run] = entries
    runs = [
        LoggedRun(id_of(report), report["time"], [], report, id_of(report) in undone)
        for report in reversed(recent_runs(disk, ALL_RUNS))
        if "id" not in report and any(report.get(key) for key in _CHANGES)  # 0.1.0 gave its runs no ids
    ]
    runs += [LoggedRun(id, entries[-1].time, entries, {}, id in undone) for id, entries in by_run.items()]
    return sorted(runs, key=lambda run: run.time)[::-1]


def reports_with_undo(disk: Disk, limit: int) -> list[dict[str, Any]]:
    """The latest organize reports, each with its `id`, and whether it is `undone` or one `can_undo` it."""
    is_undone = {run.id: run.is_undone for run in logged_runs(disk)}
    reports = []
    for report in recent_runs(disk, limit):
        id = id_of(report)
        has_changes = id in is_undone
        undone = has_changes and is_undone[id]
        reports.append(report | {"id": id, "undone": undone, "can_undo": has_changes and not undone})
    return reports


def list_runs(runtime: Runtime, limit: int) -> Result:
    runs = [run.summary() for run in logged_runs(runtime.store.disk)[:limit]]
    lines = [f"- {one_line(run.id)}  {run.in_words(runtime.clock)}" for run in runs]
    heading = "Organize runs and imports, newest first:" if runs else "No organize run or import has changed anything."
    return replies.reply([heading, *lines], {"runs": [run._asdict() for run in runs]})
