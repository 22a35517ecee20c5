"""How long each page of `dshmem ui` takes over HTTP. Usage: python benchmarks/page.py [FACTS]"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx
from corpus import CHARACTER, COMMON_WORD, Corpus

from dshmem_core import Memory

REPEATS = 21


def measure(url, corpus):
    addresses = {
        "facts": "",
        "search, common word": f"?q={COMMON_WORD}",
        "search, one character": f"?q={CHARACTER}",
        "search, one letter": "?q=e",
        "search, question": httpx.URL(params={"q": corpus.question()}),
        "tag, project and date": "?tag=team&project=&as_of=2026-06-01",
        "page 50": "?page=50",
        "a fact": "fact?id=mem-1790000000000-001",
        "conversation": "conversation?ref=files:talk%235",
        "add": "add",
        "review": "review",
        "candidates": "candidates",
        "brief": "brief",
        "a message": f"snapshot?message={COMMON_WORD}",
        "snapshot": "snapshot",
        "runs": "runs",
    }
    with httpx.Client(trust_env=False, follow_redirects=True) as client:
        base = client.get(url).url
        for name, address in addresses.items():
            times = []
            for _ in range(REPEATS):
                start = time.perf_counter()
                client.get(f"{base}{address}").raise_for_status()
                times.append((time.perf_counter() - start) * 1000)
            print(f"{name:24} first {times[0]:4.0f} ms, median {median(times):4.0f} ms")


def main(count):
    corpus = Corpus(count)
    with tempfile.TemporaryDirectory() as home:
        root, sessions = Path(home, "memory"), Path(home, "sessions")
        corpus.write_dshmem(root, sharded=True)
        corpus.write_sessions(sessions, 1, 200)
        next(sessions.iterdir()).rename(sessions / "talk.jsonl")
        (root / "config.yaml").write_text("hosts: [files]\nsessions_dir: ../sessions\ncache_dir: ../cache\n")
        with Memory(root) as memory:
            memory.organize()
            for _ in range(100):
                memory.candidate(corpus.question())
        command = [sys.executable, "-m", "dshmem_core", "ui", "--memory-dir", root]
        with subprocess.Popen(command, cwd=home, stdout=subprocess.PIPE, text=True) as server:
            try:
                measure(server.stdout.readline().strip(), corpus)
            finally:
                server.terminate()
    print(f"{count:,} facts, {os.cpu_count()} cores")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
