"""Lets any model play the organizer's on real session logs, by way of files.

Each call applies the answers that are there, and writes the next request of each project:

    FOLDER/PROJECT/request-01.txt    the prompt, as a service would get it
    FOLDER/PROJECT/answer-01.json    you write this, and call again
    FOLDER/PROJECT/report-01.json    what was stored and refused

A request shows what the earlier answers stored, so a project's requests come one at a time. Each folder of Claude Code
logs counts as a project, as do the Codex logs together and the `files` logs together, and has its own memory in
FOLDER/PROJECT/memory. Later calls need only FOLDER.
"""

import argparse
import json
import os
import shutil
from pathlib import Path

from dshmem_core import Memory
from dshmem_core.plugin import ModelError


class FileModel:
    """Answers a request from its file, or else writes the request and fails."""

    def __init__(self, folder):
        self.number = len(list(folder.glob("report-*.json"))) + 1
        self.request = folder / f"request-{self.number:02}.txt"
        self.answer = folder / f"answer-{self.number:02}.json"
        self.report = folder / f"report-{self.number:02}.json"
        self.was_asked = False

    def __call__(self, system, user):
        self.was_asked = True
        if self.answer.exists():
            return self.answer.read_text("utf-8")
        self.request.write_text(f"{system}\n\n{user}\n", "utf-8")
        raise ModelError("There is no answer yet.")


def copy_logs(options):
    for log in options.claude:
        copy(log, options.folder / log.parent.name.lstrip("-") / "claude" / "projects" / log.parent.name)
    for log in options.codex:
        copy(log, options.folder / "codex" / "codex" / "sessions" / "2026" / "01" / "01")
    for log in options.files:
        copy(log, options.folder / "files" / "sessions")


def copy(log, folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy2(log, folder)


def organize_once(folder, model):
    """One run of one request. Without an answer it is a dry run, so that no failure is recorded."""
    os.environ["CLAUDE_CONFIG_DIR"] = str(folder / "claude")
    os.environ["CODEX_HOME"] = str(folder / "codex")
    places = {f"{name}_dir": folder / name for name in ("memory", "cache", "sessions")}
    settings = {"hosts": ["claude-code", "codex", "files"], "time_zone": "UTC", "max_requests": 1}
    # A host's sessions go only to a model that the user has named. This address is never called, as `model` goes first.
    with Memory(model_url="http://127.0.0.1:9/v1", **places, **settings, model=model) as memory:
        return memory.organize(dry_run=not model.answer.exists())


def advance(folder):
    """Apply the answers that one project has, and say what it needs next."""
    while True:
        model = FileModel(folder)
        result = organize_once(folder, model)
        if not model.was_asked:
            return f"done; the records are in {folder / 'memory'}"
        if not model.answer.exists():
            return f"answer {model.request} in {model.answer}"
        if not result.ok:
            return f"{model.answer} cannot be used: {' '.join(result.data['errors'])}"
        model.report.write_text(json.dumps(result.data, ensure_ascii=False, indent=1), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=lambda name: Path(name).resolve(), help="where everything is kept")
    for host in ("claude", "codex", "files"):
        parser.add_argument(f"--{host}", type=Path, nargs="+", default=[], metavar="LOG", help="logs to copy in")
    options = parser.parse_args()
    copy_logs(options)
    for folder in sorted(options.folder.glob("*/")):
        print(f"{folder.name}: {advance(folder)}")


if __name__ == "__main__":
    main()
