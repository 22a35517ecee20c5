"""Every feature through every interface that has it, on a memory with a bit of everything (see mixed_store.py).

python benchmarks/features.py [--sizes 300 30000] [--seed 1]
"""

import argparse
import gc
import os
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path

from doors import DSHMEM, NO_TOOLS, Mcp, Pipe, command_line, environment, hook, in_process, run
from mixed_store import MixedStore
from speed import table, timed

from dshmem_core import Memory

DOORS = ("Memory", "dsh pipe", "MCP", "command", "hook")

_CALLS = 40  # of a feature through one door, at most
_PROCESSES = 5  # the same for a command or a hook
_WRITES = 5  # of those that use up a fact or a candidate
_SECONDS = 0.4  # after which a feature gets no further calls, once it has had five
_numbers = count()


def features(store):
    """For each feature, its tool, what makes the arguments of one call, and how many calls it may have."""
    unused = iter(store.own)
    proposed = []

    def rare_word():
        words = store.some_fact()["history"][-1]["value"].split()
        return max(words[:3], key=len) if len(words) > 1 else words[0][:4]

    def new_fact():
        details = {"kind": "lesson", "cues": store.cues(), "until": store.day(30)}
        return {"fact": store.phrase(3, 4), "value": store.sentence()} | details

    def new_candidate():
        proposed.append({"fact": f"maybe {store.phrase(1, 1)} {next(_numbers)}"})  # too short to repeat a forgotten one
        return proposed[-1]

    def asked(name, **filters):
        return lambda: {name: store.question()} | filters

    def change(name, make):
        return lambda: {"id": store.some_fact()["id"], name: make()}

    def unused_id():
        return {"id": next(unused)["id"]}

    return {
        "recall, a word": ("memory_recall", lambda: {"query": rare_word()}, _CALLS),
        "recall, a question": ("memory_recall", asked("query"), _CALLS),
        "recall, by kind and tag": ("memory_recall", asked("query", kind="fact", tags=["topic1", "topic2"]), _CALLS),
        "recall, as of a day": ("memory_recall", asked("query", as_of=store.day(-100)), _CALLS),
        "brief": ("memory_brief", dict, _CALLS),
        "snapshot, a new session": ("snapshot", lambda: {"session": f"new {next(_numbers)}"}, _CALLS),
        "snapshot, again": ("snapshot", dict, _CALLS),
        "auto-recall": ("auto_recall", asked("message"), _CALLS),
        "lessons for a failure": ("recall_lessons", lambda: {"output": store.failure()}, _CALLS),
        "source": ("memory_source", asked("query"), _CALLS),
        "note, new": ("memory_note", new_fact, _CALLS),
        "note, changed": ("memory_note", change("value", store.sentence), _CALLS),
        "edit": ("memory_edit", change("cues", store.cues), _CALLS),
        "forget": ("memory_forget", unused_id, _WRITES),
        "candidate": ("memory_candidate", new_candidate, _WRITES),
        "promote": ("memory_promote", proposed.pop, _WRITES),
        "export": ("export", dict, _CALLS),
        "projects": ("projects", dict, _CALLS),
        "undo --dry-run": ("undo", lambda: {"dry_run": True}, _CALLS),
        "doctor": ("doctor", dict, _CALLS),
        "share": ("share", unused_id, _WRITES),  # last, since the others would then be timed with a team's file
    }


def doors_of(tool):
    if tool in NO_TOOLS:
        return ("Memory", "dsh pipe", "hook")
    if tool.startswith("memory_"):
        return ("Memory", "dsh pipe", "MCP", "command")
    return ("command",) if tool == "doctor" else ("Memory", "command")


def measure(store, folder):
    """The cells of each feature's row."""
    store.write(folder)
    start = time.perf_counter()
    run(folder, "recall", store.question())
    rows = {"first answer, no cache": {"command": (time.perf_counter() - start) * 1000}}
    run(folder, "import", "mcp-memory", str(folder / "import.jsonl"))
    run(folder, "source", store.question())
    os.sync()

    os.environ.update(environment(folder))  # so that `Memory` has the same home and settings as the other doors
    with (
        Memory(cwd=folder / "work", session="own") as memory,
        Pipe(folder) as pipe,
        Mcp([DSHMEM, "mcp"], folder) as mcp,
    ):
        calls = (partial(in_process, memory), pipe.call, mcp.call, partial(command_line, folder), partial(hook, folder))
        doors = dict(zip(DOORS, calls, strict=True))
        for name, (tool, arguments, most) in features(store).items():
            rows[name] = {}
            for door in doors_of(tool):
                number = min(most, _PROCESSES) if door in ("command", "hook") else most
                rows[name][door] = timed(partial(doors[door], tool), [arguments() for _ in range(number)], _SECONDS)
        rows["memory in use, MB"] = {"dsh pipe": pipe.megabytes(), "MCP": mcp.megabytes()}
    return {name: [_cell(row.get(door)) for door in DOORS] for name, row in rows.items()}


def _cell(figure):
    if figure is None:
        return ""
    return f"{figure:,.0f}" if figure >= 10 else f"{figure:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 30_000], help="numbers of facts, from 300")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    for size in given.sizes:
        store = MixedStore(size, given.seed)
        gc.freeze()
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            table(f"{size:,} facts, ms", DOORS, measure(store, Path(folder)))


if __name__ == "__main__":
    main()
