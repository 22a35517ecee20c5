"""Whether the memory that a message needs reaches the model, after six months of notes.

python benchmarks/lives.py [PERSON ...] [--without cues] [--recall semantic] [--logs FOLDER]

The people in lives/ are invented, and their notes, messages and labels are model-written.
"""

import argparse
import json
import os
import tempfile
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from dshmem_core import Memory

DATA = Path(__file__).with_name("lives")
PEOPLE = sorted(path.name.removesuffix(".notes.jsonl") for path in DATA.glob("*.notes.jsonl"))
TODAY = datetime(2027, 1, 4, tzinfo=UTC)
_PAST_SESSION = "A past session"  # starts the line that names one; no log is about these people
_session_numbers = count()


class Scores(NamedTuple):
    """All but `bytes` are percentages. docs/benchmarks.md says what each means."""

    handed: float
    named: float
    quiet: float
    bytes: float
    recall_at_5: float


def read(person, part):
    return [json.loads(line) for line in (DATA / f"{person}.{part}.jsonl").read_text("utf-8").splitlines()]


@contextmanager
def remembering(person, *, without=(), logs=None, **settings):
    """A memory with this person's notes, seen from their repository, and with the folder `logs` as its past."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "work" / ".git").mkdir(parents=True)
        places = {"cwd": root / "work", "cache_dir": root / "cache", "hosts": ["files"]}
        if logs:
            lay_out(logs, root)
            places["hosts"] = ["claude-code", "codex"]
        with Memory(root / "memory", time_zone="UTC", clock=lambda: TODAY, **places | settings) as memory:
            for note in read(person, "notes"):
                memory.call("memory_note", {key: value for key, value in note.items() if key not in ("n", *without)})
            if logs:
                memory.index_sessions()
            yield memory


def lay_out(logs, root):
    """Copy logs of Claude Code and Codex to where those keep them, each as if it had worked in the repository."""
    os.environ.update(CLAUDE_CONFIG_DIR=str(root / "claude"), CODEX_HOME=str(root / "codex"))
    for log in logs.rglob("*.jsonl"):
        folder = root / ("codex/archived_sessions" if log.name.startswith("rollout-") else "claude/projects/work")
        folder.mkdir(parents=True, exist_ok=True)
        with log.open("rb") as original, (folder / log.name).open("w", encoding="utf-8") as copy:
            for line in original:
                with suppress(ValueError):
                    print(json.dumps(_moved(json.loads(line), root / "work")), file=copy)


def _moved(record, folder):
    for part in (record, record.get("payload")):
        if isinstance(part, dict) and "cwd" in part:
            part["cwd"] = str(folder)
            part.pop("git", None)  # its remote would name another project
    return record


def measure(memory, person):
    notes = {note["n"]: note for note in read(person, "notes")}
    handed, named, quiet, sizes, found = [], [], [], [], []
    for message in read(person, "messages"):
        session = memory.view(session=f"session {next(_session_numbers)}")
        snapshot = session.snapshot()
        recalled = session.auto_recall(message["text"])
        sizes.append(len(recalled.encode()))
        needed = [notes[n] for n in message["must"]]
        if not needed:
            are_fine = all(n in message["fine"] for n, note in notes.items() if _is_in(note["value"], recalled))
            quiet.append(are_fine and _PAST_SESSION not in recalled)
            continue
        text = snapshot + recalled
        handed.append(mean(_is_in(note["value"], text) for note in needed))
        named.append(mean(_is_listed(note["fact"], text) for note in needed))
        first_five = [hit["fact"] for hit in memory.recall(message["text"], limit=5).data["hits"]]
        found.append(mean(note["fact"] in first_five for note in needed))
    return Scores(100 * mean(handed), 100 * mean(named), 100 * mean(quiet), mean(sizes), 100 * mean(found))


def _is_in(value, text):
    return all(line in text for line in value.splitlines())


def _is_listed(subject, text):
    """Whether it stands as a subject, and not merely inside some other fact's value."""
    forms = (f"\n- {subject}: ", f": {subject}; ", f"; {subject}; ", f"; {subject}\n", f": {subject}\n")
    return any(form in text for form in forms)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", nargs="*", default=PEOPLE)
    parser.add_argument(
        "--without", nargs="+", default=(), choices=["cues", "kind"], help="leave these out of the notes"
    )
    parser.add_argument("--recall", default="substring", help="the strategy")
    parser.add_argument("--logs", type=Path, help="a folder of Claude Code's and Codex's logs, to put in the project")
    arguments = parser.parse_args()
    print("| | handed | named | quiet | bytes | recall@5 |\n" + "|---" * 6 + "|")
    rows = []
    for person in arguments.people:
        with remembering(person, without=arguments.without, logs=arguments.logs, recall=arguments.recall) as memory:
            rows.append(measure(memory, person))
        print(f"| {person} | " + " | ".join(f"{figure:.1f}" for figure in rows[-1]) + " |", flush=True)
    print("| Mean | " + " | ".join(f"{mean(column):.1f}" for column in zip(*rows, strict=True)) + " |")


if __name__ == "__main__":
    main()
