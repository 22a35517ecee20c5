"""Every tool through every interface, beside the reference MCP memory server, and other peers on request.

python benchmarks/speed.py [--sizes 100 1000] [--chart FILE] [--basic-memory COMMAND] [--mem0 PYTHON]
"""

import argparse
import gc
import json
import os
import subprocess
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from corpus import CHARACTER, COMMON_WORD, Corpus
from doors import DSHMEM, NO_TOOLS, Child, Mcp, Pipe, command_line, hook, in_process, run

from dshmem_core import Memory

_REFERENCE = "@modelcontextprotocol/server-memory"
_MOST_FACTS = {"basic-memory": 1_000, "mem0": 10_000}  # they take too long to load more
_numbers = count(10**6)


def timed(call, inputs, seconds=1.5):
    """The median in milliseconds over the inputs, or over as many as fit the time; five, unless very slow."""
    times, deadline = [], time.monotonic() + seconds
    for one in inputs:
        start = time.perf_counter()
        call(one)
        times.append((time.perf_counter() - start) * 1000)
        if time.monotonic() > deadline + (0 if len(times) >= 5 else 10):
            break
    return median(times)


def operations(corpus, door, rounds):
    """For each operation, its tool and its arguments. No question, new fact or candidate is used twice."""
    fresh = [corpus.item(next(_numbers)) for _ in range(rounds)]
    held = [{"fact": f"maybe {item.subject}"} for item in fresh]
    spread = corpus.items[:: max(1, len(corpus.items) // rounds)]

    def questions(name):
        return [{name: corpus.question()} for _ in range(rounds)]

    return {
        "recall, rare word": ("memory_recall", [{"query": word} for word in (corpus.rare_words * 20)[:rounds]]),
        "recall, common word": ("memory_recall", [{"query": COMMON_WORD}] * rounds),
        "recall, one character": ("memory_recall", [{"query": CHARACTER}] * rounds),
        "recall, question": ("memory_recall", questions("query")),
        "snapshot": ("snapshot", [{}] * rounds),
        "auto-recall": ("auto_recall", questions("message")),
        "brief": ("memory_brief", [{}] * rounds),
        "source": ("memory_source", questions("query")),
        "note, new": ("memory_note", [{"fact": item.subject, "value": item.value} for item in fresh]),
        "note, changed": ("memory_note", [{"fact": item.subject, "value": f"{item.value} {door}"} for item in spread]),
        "candidate": ("memory_candidate", held[:20]),
        "promote": ("memory_promote", held[:5]),
    }


def measure_dshmem(corpus, folder, *, sharded):
    corpus.write_dshmem(folder / "memory", sharded=sharded)
    corpus.write_sessions(folder / "sessions", 10, 100)
    assert corpus.rare_words[0] in run(folder, "recall", corpus.rare_words[0])
    run(folder, "source", "warm")
    os.sync()
    places = {f"{name}_dir": folder / name for name in ("memory", "cache", "sessions")}
    with (
        Memory(**places, session="s", hosts=["files"]) as memory,
        Pipe(folder) as pipe,
        Mcp([DSHMEM, "mcp"], folder) as mcp,
    ):
        doors = {
            "Memory": partial(in_process, memory),
            "dsh pipe": pipe.call,
            "MCP": mcp.call,
            "command": partial(command_line, folder),
            "hook": partial(hook, folder),
        }
        plans = {door: operations(corpus, door, 9 if door in ("command", "hook") else 200) for door in doors}
        figures = {}
        for name in plans["Memory"]:  # operation by operation, so that every door reads the same store
            for door, call in doors.items():
                tool, inputs = plans[door][name]
                if door in ("Memory", "dsh pipe") or (door == "hook") == (tool in NO_TOOLS):
                    figures[name, door] = timed(partial(call, tool), inputs)
        figures["megabytes", "dsh pipe"], figures["megabytes", "MCP"] = pipe.megabytes(), mcp.megabytes()
        for log in (folder / "sessions").iterdir():
            log.unlink()
        memory.organize()
        for door in list(doors)[:-1]:
            figures["organize, nothing new", door] = timed(partial(doors[door], "memory_organize"), [{}] * 5)
    return figures


def measure_server(start, search, write, corpus):
    def first_answer(word):
        with start() as server:
            search(server, word)

    figures = {"start": timed(first_answer, corpus.rare_words[:9])}
    with start() as server:
        search(server, "warm")
        figures["search"] = timed(partial(search, server), (corpus.rare_words * 20)[:200], 3)
        figures["write"] = timed(partial(write, server), [corpus.item(next(_numbers)) for _ in range(50)], 3)
        return figures | {"megabytes": server.megabytes()}


def measure_reference(corpus, folder, script):
    def entity(item):
        return {"name": item.subject, "entityType": item.tags[0], "observations": [item.value]}

    lines = (json.dumps({"type": "entity"} | entity(item), ensure_ascii=False) for item in corpus.items)
    (folder / "reference.jsonl").write_text("\n".join(lines), "utf-8")
    return measure_server(
        lambda: Mcp(["node", script], folder),
        lambda server, word: server.call("search_nodes", {"query": word}),
        lambda server, item: server.call("create_entities", {"entities": [entity(item)]}),
        corpus,
    )


def measure_basic_memory(corpus, folder, command):
    def search(server, word):
        return server.call("search_notes", {"query": word, "search_type": "text"})

    def write(server, item):
        server.call("write_note", {"title": item.subject, "content": item.value, "directory": "facts"})

    (folder / "basic").mkdir()
    for number, item in enumerate(corpus.items):
        note = f"---\ntitle: {item.subject}\ntags: {json.dumps(item.tags)}\n---\n{item.value}\n"
        (folder / f"basic/{number}.md").write_text(note, "utf-8")
    with Mcp([command, "mcp"], folder) as server:  # it indexes in the background
        deadline = time.monotonic() + 900
        while not all(search(server, word).count("\n### ") == 10 for word in corpus.rare_words[:20]):
            assert time.monotonic() < deadline, "basic-memory did not index its notes"
            time.sleep(3)
    return measure_server(lambda: Mcp([command, "mcp"], folder), search, write, corpus)


def measure_mem0(corpus, folder, python):
    def start():
        return Child([python, Path(__file__).with_name("mem0_worker.py")], folder)

    def write(worker, item):
        worker.request("add", f"{item.subject}: {item.value}")

    with start() as worker:
        for item in corpus.items:
            write(worker, item)
    return measure_server(start, lambda worker, word: worker.request("search", word), write, corpus)


_RATIOS = {
    "Rare word, `Memory`": ("recall, rare word", "Memory", "search"),
    "Rare word, dsh pipe": ("recall, rare word", "dsh pipe", "search"),
    "Rare word, MCP": ("recall, rare word", "MCP", "search"),
    "Whole question, `Memory`": ("recall, question", "Memory", "search"),
    "Common word, `Memory`": ("recall, common word", "Memory", "search"),
    "New fact, `Memory`": ("note, new", "Memory", "write"),
    "Changed fact, `Memory`": ("note, changed", "Memory", "write"),
    "Whole `dshmem recall` process": ("recall, rare word", "command", "start"),
    "Memory in use, dsh pipe": ("megabytes", "dsh pipe", "megabytes"),
}


def table(title, columns, rows):
    print(f"\n{title}\n\n| | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for label, cells in rows.items():
        print(
            f"| {label} | {' | '.join(cell if isinstance(cell, str) else f'{cell:.3g}' for cell in cells)} |",
            flush=True,
        )


def chart(path, results):
    from matplotlib.figure import Figure

    figure = Figure((9, 3.4), layout="constrained")
    for axes, title, ours, theirs in zip(
        figure.subplots(1, 2, sharey=True),
        ("Finding a rare word", "Storing a new fact"),
        ("recall, rare word", "note, new"),
        ("search", "write"),
        strict=True,
    ):
        for door in ("Memory", "MCP"):
            axes.loglog(
                list(results), [one["sharded"][ours, door] for one in results.values()], "o-", label=f"dshmem, {door}"
            )
        for peer in next(iter(results.values()))["peers"]:
            points = {size: one["peers"][peer][theirs] for size, one in results.items() if peer in one["peers"]}
            axes.loglog(list(points), list(points.values()), "s--", label=peer)
        axes.set(title=title, xlabel="facts", ylabel="median, ms")
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1_000, 10_000, 100_000])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--chart", help="where to save a chart")
    parser.add_argument("--basic-memory", metavar="COMMAND", help="the basic-memory program")
    parser.add_argument("--mem0", metavar="PYTHON", help="a Python that has mem0ai and fastembed")
    given, results = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["npm", "install", "--silent", "--prefix", scratch, _REFERENCE], check=True)
        peers = {
            "reference server": (measure_reference, f"{scratch}/node_modules/{_REFERENCE}/dist/index.js"),
            "basic-memory": (measure_basic_memory, given.basic_memory),
            "mem0": (measure_mem0, given.mem0),
        }
        for size in given.sizes:
            corpus, folder = Corpus(size, given.seed), lambda: Path(tempfile.mkdtemp(dir=scratch))
            gc.freeze()
            results[size] = found = {"peers": {}}
            for peer, (measure, program) in peers.items():
                if program and size <= _MOST_FACTS.get(peer, size):
                    found["peers"][peer] = measure(corpus, folder(), program)
            table(
                f"Peers, {size:,} facts, ms",
                ("start", "search", "write", "MB"),
                {k: v.values() for k, v in found["peers"].items()},
            )
            for layout in ("sharded", "one file"):
                found[layout] = figures = measure_dshmem(corpus, folder(), sharded=layout == "sharded")
                doors = list(dict.fromkeys(door for _, door in figures))
                rows = {name: [figures.get((name, door), "") for door in doors] for name, _ in figures}
                table(f"dshmem, {size:,} facts, {layout}, ms", doors, rows)
    for layout in ("sharded", "one file"):
        rows = {
            label: [
                f"{one['peers']['reference server'][theirs] / one[layout][name, door]:.1f}x" for one in results.values()
            ]
            for label, (name, door, theirs) in _RATIOS.items()
        }
        table(f"Times better than the reference server, {layout}", [f"{size:,}" for size in results], rows)
    if given.chart:
        chart(given.chart, results)


if __name__ == "__main__":
    main()
