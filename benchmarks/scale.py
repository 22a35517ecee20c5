"""The figures that have no peer: the first answer, long jobs, and how time grows with ten times the data.

python benchmarks/scale.py
"""

import gc
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from corpus import Corpus
from doors import DSHMEM, environment
from speed import table, timed

from dshmem_core import Memory

# A fresh, small parent, since a child's peak memory counts from its parent's size at the fork.
_PEAK = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"


@contextmanager
def scratch(**settings):
    with tempfile.TemporaryDirectory() as name:
        places = {f"{part}_dir": Path(name, part) for part in ("memory", "cache", "sessions")}
        places["memory_dir"].mkdir()
        with Memory(**places, hosts=["files"], **settings) as memory:
            yield memory, Path(name)


def once(job):
    return timed(lambda _: job(), [None])


def first_answer(corpus, *, sharded):
    with scratch() as (_, folder):
        corpus.write_dshmem(folder / "memory", sharded=sharded)
        command, start = [sys.executable, "-S", "-c", _PEAK, DSHMEM, "recall", "x"], time.perf_counter()
        peak = subprocess.check_output(command, env=environment(folder), cwd=folder).split()[-1]
        return f"{time.perf_counter() - start:.2f} s, {int(peak) / 1024:.0f} MB"


def first_sharding(corpus):
    with scratch() as (memory, folder):
        corpus.write_dshmem(folder / "memory", sharded=False)
        memory.ready(wait=True)
        return once(memory.organize)


def after_hand_edit(corpus):
    with scratch() as (memory, folder):
        corpus.write_dshmem(folder / "memory", sharded=True)
        memory.ready(wait=True)
        path = folder / "memory/facts/topic3.yaml"
        path.write_bytes(path.read_bytes().replace(b'value: "', b'value: "edited ', 1))
        return once(lambda: memory.recall("edited"))


def with_candidates(count, job):
    with scratch() as (memory, folder):
        texts = (f"maybe {i // 2}{' (appears 2 times)' * (i % 2)}" for i in range(count))
        (folder / "memory/candidates.yaml").write_text(
            "".join(f"- id: c{i}\n  fact: {t}\n" for i, t in enumerate(texts))
        )
        memory.ready(wait=True)
        return job(memory)


def with_versions(count):
    with scratch() as (memory, folder):
        versions = "".join(f"    - date: 2026-01-01\n      value: value {i}\n" for i in range(count))
        (folder / "memory/facts.yaml").write_text(f"- fact: busy\n  history:\n{versions}")
        return timed(lambda i: memory.note("busy", f"new {i}"), range(9))


def with_sessions(corpus, sessions, messages, job):
    with scratch(model=lambda system, prompt: "{}", scan_sessions=40, max_requests=1000) as (memory, folder):
        corpus.write_sessions(folder / "sessions", sessions, messages)
        return job(memory)


def main():
    small, large = Corpus(10_000), Corpus(100_000)
    gc.freeze()

    def search(memory):
        memory.source("warm")
        return timed(memory.source, [small.question() for _ in range(50)])

    def organize(memory):
        return once(memory.organize)

    rows = {
        layout: [first_answer(corpus, sharded=layout == "sharded") for corpus in (small, large)]
        for layout in ("sharded", "one file")
    }
    table("A whole process with no cache", ("10,000 facts", "100,000"), rows)
    growth = {
        "First sharding, 10,000 / 100,000 facts": (
            median(first_sharding(corpus) for _ in range(3)) for corpus in (small, large)
        ),
        "Recall after a hand edit, 10,000 / 100,000 facts": map(after_hand_edit, (small, large)),
        "Adding to 1,000 / 10,000 candidates": (
            with_candidates(n, lambda memory: timed(memory.candidate, map(str, range(20)))) for n in (1_000, 10_000)
        ),
        "Merging 1,000 / 10,000 candidates": (with_candidates(n, organize) for n in (1_000, 10_000)),
        "Changing a fact with 100 / 1,000 versions": map(with_versions, (100, 1_000)),
        "Organizing 40 of 200 / 2,000 logs": (with_sessions(small, n, 10, organize) for n in (200, 2_000)),
        "Organizing 40 logs of 50 / 500 messages": (with_sessions(small, 40, n, organize) for n in (50, 500)),
        "Searching 200 / 2,000 logs of 10 messages": (with_sessions(small, n, 10, search) for n in (200, 2_000)),
        "Searching 10,000 / 100,000 messages": (with_sessions(small, n, 500, search) for n in (20, 200)),
    }
    rows = {label: (f"{a:,.1f}", f"{b:,.1f}", f"{b / a:.1f}x") for label, (a, b) in growth.items()}
    table("Ten times the data, ms", ("Small", "Large", "Growth"), rows)


if __name__ == "__main__":
    main()
