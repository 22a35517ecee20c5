"""Times `dshmem import` of 10,000 records, and `dshmem sync` of one changed fact among them with a local remote."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

RECORDS, RUNS = 10_000, 5
DSHMEM = Path(sys.executable).with_name("dshmem")


def exports(home: Path) -> dict[str, Path]:
    said = [f"Deploys from branch b{n} on weekdays" if n % 2 else f"发布分支是 b{n}，周二上线" for n in range(RECORDS)]
    entities = (
        {"type": "entity", "name": f"service {n}", "entityType": f"kind-{n % 20}", "observations": [text]}
        for n, text in enumerate(said)
    )
    memories = [
        {"id": f"m{n}", "memory": text, "user_id": f"user-{n % 20}", "created_at": "2025-03-01T08:00:00+00:00"}
        for n, text in enumerate(said)
    ]
    (home / "memory.jsonl").write_text("\n".join(map(json.dumps, entities)))
    (home / "mem0.json").write_text(json.dumps({"results": memories}))
    return {"mcp-memory": home / "memory.jsonl", "mem0": home / "mem0.json"}


def measure(home: Path) -> dict[str, list[float]]:
    times = defaultdict(list)

    def dshmem(folder: str, *arguments: object, label: str = "") -> None:
        command, start = [DSHMEM, *map(str, arguments), "--memory-dir", folder], time.perf_counter()
        env = {"PATH": os.environ["PATH"], "HOME": str(home)}
        subprocess.run(command, cwd=home, env=env, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        if label:
            times[label].append(time.perf_counter() - start)

    for kind, path in exports(home).items():
        for run in range(RUNS):
            dshmem(f"{kind}-{run}", "import", kind, path, label=f"import {kind}")
    subprocess.run(["git", "init", "-q", "--bare", home / "remote.git"], check=True)
    here, there = "mcp-memory-0", "other"
    for layout in ("one file", "sharded"):
        if layout == "sharded":
            dshmem(here, "organize")
        for folder in (here, there):
            dshmem(folder, "sync", "remote.git")
        dshmem(there, "recall", "b1")  # builds the index
        for run in range(RUNS):
            dshmem(here, "note", "editor", f"{layout} {run}")
            dshmem(here, "sync", label=f"{layout}: send")
            dshmem(there, "sync", label=f"{layout}: receive")
            for folder in (here, there):
                dshmem(folder, "note", "editor", f"{layout} {run} {folder}")
            dshmem(here, "sync")
            dshmem(there, "sync", label=f"{layout}: merge and send")
            dshmem(here, "sync")
    return times


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for label, seconds in measure(Path(folder)).items():
            print(f"{label:34} median {median(seconds):.2f} s, {min(seconds):.2f} to {max(seconds):.2f}")
