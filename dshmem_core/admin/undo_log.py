"""The organize runs and imports that have changed something, and so can be undone."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from dshmem_core.base import replies
from dshmem_core.base.dates import Clock
from dshmem_core.base.text import one_line
from dshmem_core.organize.run_log import recent_runs
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.disk import Disk
from dshmem_core.store.undoing.change_log import Entry, read_entries, read_undone, run_id, short_checksum
from hookspecs.tools import Result

ALL_RUNS = 1_000_000  # as a limit
_LISTS = ("added", "changed", "candidates")  # of a report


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

    def data(self) -> dict[str, Any]:
        changes = [change for entry in self.entries for change in entry.records]
        facts = {change.id for change in changes if not change.is_candidate}
        candidates = {change.id for change in changes if change.is_candidate}
        facts.update(str(item.get("id")) for key in ("added", "changed") for item in self.report.get(key, ()))
        candidates.update(str(item.get("id")) for item in self.report.get("candidates", ()))
        importer = self.entries[0].importer if self.entries else ""
        return {
            "id": self.id,
            "time": self.time,
            "type": "import" if importer else "organize",
            "importer": importer,
            "facts": len(facts),
            "candidates": len(candidates),
            "brief": any(entry.brief for entry in self.entries) or bool(self.report.get("brief_updated")),
            "undone": self.is_undone,
        }


def id_of(report: dict[str, Any]) -> str:
    """A run's id. One that 0.1.0 logged gets the same on every machine."""
    return str(report.get("id") or run_id("run", report["time"], short_checksum(report["time"])[:4]))


def logged_runs(disk: Disk) -> list[LoggedRun]:
    """The runs and imports that have changed a record or the brief, newest first."""
    undone = {one.run for one in read_undone(disk)}
    by_run: dict[str, list[Entry]] = {}
    for entry in read_entries(disk):
        by_run[entry.run] = [*by_run.pop(entry.run, []), entry]  # so that they are in the order of their last entries
    runs = [
        LoggedRun(id_of(report), report["time"], [], report, id_of(report) in undone)
        for report in reversed(recent_runs(disk, ALL_RUNS))
        if "id" not in report and any(map(report.get, (*_LISTS, "brief_updated")))
    ]
    runs += [LoggedRun(id, entries[-1].time, entries, {}, id in undone) for id, entries in by_run.items()]
    return sorted(runs, key=lambda run: run.time)[::-1]


def reports_with_undo(disk: Disk, limit: int) -> list[dict[str, Any]]:
    """The latest organize reports, each with its `id`, and whether it is `undone` or one `can_undo` it."""
    is_undone = {run.id: run.is_undone for run in logged_runs(disk)}
    reports = []
    for report in recent_runs(disk, limit):
        id = id_of(report)
        reports.append(report | {"id": id, "undone": is_undone.get(id, False), "can_undo": not is_undone.get(id, True)})
    return reports


def list_runs(runtime: Runtime, limit: int) -> Result:
    runs = [run.data() for run in logged_runs(runtime.store.disk)[:limit]]
    lines = [f"- {one_line(run['id'])}  {describe(run, runtime.clock)}" for run in runs]
    heading = "Organize runs and imports, newest first:" if runs else "No organize run or import has changed anything."
    return replies.reply([heading, *lines], {"runs": runs})


def describe(run: dict[str, Any], clock: Clock) -> str:
    """A run's data in words."""
    what = f"import from {one_line(run['importer'])}" if run["importer"] else "organize run"
    try:
        what += f" of {clock.day(run['time'])}"
    except ValueError:
        what += " with no readable time"
    text = f"{what}: {', '.join(_extent(run))}"
    return f"{text} (undone)" if run["undone"] else text


def _extent(run: dict[str, Any]) -> Iterator[str]:
    if run["facts"]:
        yield replies.plural(run["facts"], "fact")
    if run["candidates"]:
        yield replies.plural(run["candidates"], "candidate")
    if run["brief"]:
        yield "the brief"
    if not (run["facts"] or run["candidates"] or run["brief"]):
        yield "only what has been erased"
