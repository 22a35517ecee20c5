"""Whole processes over real session logs, beside deja-vu: indexing, searching, and the two hooks.

python benchmarks/past_sessions.py --deja PROGRAM --claude PROJECTS_FOLDER --codex SESSIONS_FOLDER [--seed 1]

The logs are copied into a throw-away home. Those of the busiest Claude Code project become the hooks' project.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from corpus import Corpus
from doors import DSHMEM
from speed import table

from dshmem_core.plugin import Log
from dshmem_plugins.hosts.claude_code import ClaudeCode
from dshmem_plugins.hosts.kit import first_text

PROGRAMS = ("dshmem", "deja-vu")

_FACTS = 200
_QUERIES = 15  # of each sort
_BUILDS = 3
_IDENTIFIER = re.compile(r"\b[a-z]+(?:[A-Z][a-z]+){2,}\b")


class Bench:
    """A home with the logs, in which either program can be run and timed."""

    def __init__(self, home, deja):
        self.home = home
        self.project = home / "project"
        self.times = defaultdict(lambda: defaultdict(list))
        self._programs = {"dshmem": DSHMEM, "deja-vu": deja, "python": sys.executable}
        git_folder = str(Path(shutil.which("git")).parent)
        self._environment = {"HOME": str(home), "PATH": git_folder, "DEJA_OFFLINE": "1", "DEJA_EMBED": "off"}
        subprocess.run(["git", "init", "-q", self.project], env=self._environment, check=True)

    def run(self, row, program, *words, event=None):
        """Return what the program prints. Its time goes into the row, if that has a name."""
        given = json.dumps(event or {})
        start = time.perf_counter()
        done = subprocess.run(
            [self._programs[program], *words],
            input=given,
            env=self._environment,
            cwd=self.project,
            capture_output=True,
            encoding="utf-8",
            check=True,
        )
        if row:
            self.times[row][program].append((time.perf_counter() - start) * 1000)
        return done.stdout

    def search(self, row, program, query):
        if program == "dshmem":
            return self.run(row, program, "source", query, "--all-projects")
        return self.run(row, program, "search", query)

    def hook(self, row, program, event):
        deja_command = "hook-prompt" if "prompt" in event else "hook-context"
        self.run(row, program, "hook" if program == "dshmem" else deja_command, event=event)


def copy_logs(bench, claude, codex):
    """Return the logs of the hooks' project."""
    shutil.copytree(codex, bench.home / ".codex/sessions")
    projects = bench.home / ".claude/projects"
    shutil.copytree(claude, projects)
    busiest = max(projects.iterdir(), key=lambda folder: len(list(folder.glob("*.jsonl"))))
    ours = busiest.rename(projects / re.sub(r"\W", "-", str(bench.project)))
    logs = sorted(ours.glob("*.jsonl"))
    for log in logs:
        folder = first_text(log, lambda record: record.get("cwd"))
        if folder:
            log.write_bytes(log.read_bytes().replace(f'"{folder}'.encode(), f'"{bench.project}'.encode()))
    return logs


def draw_queries(logs, seeded):
    """Return short messages of the person, pairs of common words, and identifiers that only one session has."""
    typed = set()
    words = Counter()
    identifiers = Counter()
    for log in logs:
        messages = list(ClaudeCode().read(Log(log.stem, log)).messages)
        typed.update(one.text for one in messages if one.role == "user" and re.fullmatch(r"\w.{25,150}", one.text))
        text = "\n".join(one.text for one in messages)
        words.update(re.findall(r"\b[a-z]{6,}\b", text))
        identifiers.update(set(_IDENTIFIER.findall(text)))
    common = [word for word, _ in words.most_common(100)]
    rare = sorted(name for name, sessions in identifiers.items() if sessions == 1)
    pairs = [" ".join(seeded.sample(common, 2)) for _ in range(_QUERIES)]
    return seeded.sample(sorted(typed), _QUERIES), pairs, seeded.sample(rare, _QUERIES)


def time_first_index(bench):
    for _ in range(_BUILDS):
        shutil.rmtree(bench.home / ".cache", ignore_errors=True)
        bench.run("First index", "dshmem", "index-sessions")
        bench.run("First index", "deja-vu", "index")


def time_growth(bench, log):
    row = f"Search after a log of {log.stat().st_size / 1e6:.1f} MB grew"
    for _ in range(_QUERIES):
        word = f"grown{uuid.uuid4().hex[:10]}"
        record = {
            "type": "user",
            "uuid": str(uuid.uuid4()),
            "sessionId": log.stem,
            "cwd": str(bench.project),
            "timestamp": datetime.now(UTC).isoformat(),
            "message": {"role": "user", "content": f"call it {word} from tomorrow"},
        }
        with log.open("a", encoding="utf-8") as file:
            print(json.dumps(record), file=file)
        for program in PROGRAMS:
            assert "from tomorrow" in bench.search(row, program, word)


def time_hooks(bench, prompts):
    bench.run("", "dshmem", "recall", "index the facts")
    for prompt in prompts:
        session = {"session_id": str(uuid.uuid4()), "cwd": str(bench.project), "transcript_path": "new.jsonl"}
        for digest in bench.home.glob(".cache/deja/*.hookcache-*"):
            digest.unlink()
        for program in PROGRAMS:
            start = session | {"hook_event_name": "SessionStart", "source": "startup"}
            bench.hook("Hook at a session's start", program, start)
            time.sleep(0.3)  # for what it started in the background
            bench.hook("Hook at a prompt", program, session | {"hook_event_name": "UserPromptSubmit", "prompt": prompt})
        bench.run("Python alone", "python", "-I", "-c", "pass")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--deja", required=True, type=lambda path: str(Path(path).absolute()))
    parser.add_argument("--claude", required=True, type=Path)
    parser.add_argument("--codex", required=True, type=Path)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()

    with tempfile.TemporaryDirectory() as home:
        bench = Bench(Path(home).resolve(), given.deja)
        memory_dir = bench.home / ".dsh/memory"
        Corpus(_FACTS, given.seed).write_dshmem(memory_dir, sharded=True)
        (memory_dir / "config.yaml").write_text("hosts: [claude-code, codex]\n")
        logs = copy_logs(bench, given.claude, given.codex)
        messages, pairs, identifiers = draw_queries(logs, random.Random(given.seed))

        time_first_index(bench)
        for sort, queries in {"two common words": pairs, "a message": messages, "a rare name": identifiers}.items():
            for query in queries:
                for program in PROGRAMS:
                    bench.search(f"Search for {sort}", program, query)
        time_growth(bench, max(logs, key=lambda log: log.stat().st_size))
        time_hooks(bench, messages)

    python = median(bench.times.pop("Python alone")["python"])
    rows = {}
    for row, times in bench.times.items():
        ours, theirs = (median(times[program]) for program in PROGRAMS)
        rows[row] = [f"{ours:,.0f}", f"{theirs:,.0f}", f"{theirs / ours:.1f}x"]
    table(f"Medians in ms; `python -I -c pass` takes {python:.1f}", [*PROGRAMS, "Times better"], rows)


if __name__ == "__main__":
    main()
