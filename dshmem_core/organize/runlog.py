"""log/YYYY-MM-DD.json: one line of JSON for each organize run."""

import json
from contextlib import suppress
from typing import Any

import msgspec

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError
from dshmem_core.organize.report import Report
from dshmem_core.store.disk import Disk
from dshmem_core.store.transaction import Transaction


def append_run(change: Transaction, clock: Clock, run: dict[str, Any]) -> None:
    name = f"log/{clock.today()}.json"
    before = change.read(name) or b""
    gap = b"\n" if before and not before.endswith(b"\n") else b""
    change.put(name, before + gap + json.dumps({"time": clock.now()} | run, ensure_ascii=False).encode() + b"\n")


def recent_runs(disk: Disk, limit: int) -> list[dict[str, Any]]:
    """Our latest runs, newest first. Lines of another shape, such as the original plugin's, are passed over."""
    runs = []
    for name in reversed([name for name in disk.names("log") if name.endswith(".json")]):
        with suppress(DamagedError):
            for line in (disk.read(name) or b"").splitlines():
                with suppress(ValueError, RecursionError):
                    run = json.loads(line)
                    if isinstance(run, dict) and isinstance(run.get("time"), str) and "sessions_read" in run:
                        msgspec.convert(run, Report)
                        runs.append(run)
        if len(runs) >= limit:
            break
    return sorted(runs, key=lambda run: run["time"])[::-1][:limit]
