"""log/YYYY-MM-DD.json, which has the report of each organize run as a line of JSON."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from dshmem_core.base.dates import Clock
from dshmem_core.organize.report import FailedSession
from dshmem_core.store.disk import Disk
from dshmem_core.store.layout import LOG_FOLDER
from dshmem_core.store.transaction import Transaction


class _LoggedRun(msgspec.Struct):
    """The shape that a line of the run log must have to count as a report.

    It is looser than `Report`, since people edit the log and sync brings lines from other versions.
    """

    time: str
    sessions_read: list[str]
    status: str = ""
    added: list[dict[str, object]] = []
    changed: list[dict[str, object]] = []
    candidates: list[dict[str, object]] = []
    refused: list[dict[str, object]] = []
    sessions_skipped: list[dict[str, object]] = []
    sessions_failed: list[FailedSession] = []
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    errors: list[str] = []


def append_run(transaction: Transaction, clock: Clock, run: Mapping[str, object]) -> None:
    """Add a line, with the time, to today's run log."""
    line = json.dumps({"time": clock.now(), **run}, ensure_ascii=False)
    transaction.append_line(f"{LOG_FOLDER}/{clock.today()}.json", line.encode())


def recent_runs(disk: Disk, limit: int) -> list[dict[str, Any]]:
    """The latest reports in the run log, as data with a `time`, newest first."""
    runs: list[dict[str, Any]] = []
    for name in reversed(disk.names(LOG_FOLDER)):
        if name.endswith(".json"):
            runs += _runs_in(disk, name)
        if len(runs) >= limit:
            break
    runs.sort(key=lambda run: run["time"])
    runs.reverse()  # so that of two runs with one time, the later line comes first
    return runs[:limit]


def _runs_in(disk: Disk, name: str) -> Iterator[dict[str, Any]]:
    """The reports in one day's log. Lines of another shape, such as the original plugin's, are passed over."""
    for line in disk.log_lines(name):
        try:
            run = json.loads(line)
            msgspec.convert(run, _LoggedRun)
        except (ValueError, RecursionError, msgspec.ValidationError):
            continue
        yield run
