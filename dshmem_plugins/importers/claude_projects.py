"""Finding the project that one of Claude Code's memory folders belongs to.

Claude Code keeps a project's notes in `projects/NAME/memory`. NAME is the project's path with a dash for each character
that is no ASCII letter or digit, so the path cannot simply be read from it.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dshmem_plugins.importers.markdown_files import repository_around

_ENCODED_PATH = re.compile("-|[A-Za-z]--")  # how "/home" and "C:\\" begin
_MAX_LINES_SEARCHED = 50  # of a log; the working folder is in its first few


class FolderProject(NamedTuple):
    """The project of a memory folder."""

    name: str
    """What to give as `Imported.project`."""

    is_stand_in: bool
    """Whether nothing showed the real project. A guess would leak the notes into another."""


def project_of(folder: Path) -> FolderProject:
    """Return a memory folder's project: from the logs beside it, else the one folder here that fits its name."""
    is_named_after_a_path = folder.name == "memory" and _ENCODED_PATH.match(folder.parent.name)
    repository = repository_around(folder)
    if repository and not is_named_after_a_path:  # many keep their notes in the repository, as in .claude/memory
        return FolderProject(str(repository), is_stand_in=False)
    if folder.name != "memory":
        return FolderProject(str(folder), is_stand_in=True)
    encoded = folder.parent.name

    working_folders = list(_working_folders(folder.parent))
    for cwd in map(Path, working_folders):
        for place in (cwd, *cwd.parents):  # a session may have begun in a subfolder
            if _encode(place) == encoded:
                return FolderProject(str(place), is_stand_in=False)
    if working_folders:
        return FolderProject(working_folders[0], is_stand_in=False)

    # Claude Code's logs expire before its notes do.
    fitting = list(_folders_encoded_as(encoded, Path(folder.anchor)))
    if len(fitting) == 1:
        return FolderProject(str(fitting[0]), is_stand_in=False)
    return FolderProject(f"claude-code:{encoded}", is_stand_in=True)


def _encode(path: Path) -> str:
    return re.sub("[^A-Za-z0-9]", "-", str(path))


def _working_folders(logs_folder: Path) -> Iterator[str]:
    """Yield the folder in which each session began."""
    for log in sorted(logs_folder.glob("*.jsonl")):
        with suppress(OSError), log.open("rb") as lines:
            for line in islice(lines, _MAX_LINES_SEARCHED):
                cwd = _cwd_in(line)
                if cwd:
                    yield cwd
                    break


def _cwd_in(line: bytes) -> str:
    """Return the working folder that a line of a log names; empty if it names none."""
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return ""
    if not isinstance(event, dict):
        return ""
    cwd = event.get("cwd")
    return cwd if isinstance(cwd, str) else ""


def _folders_encoded_as(encoded: str, start: Path) -> Iterator[Path]:
    """Yield the folders under `start` that Claude Code would give this name."""
    with suppress(OSError):  # a folder that we may not list is passed over
        for child in start.iterdir():
            prefix = _encode(child)
            if prefix == encoded and child.is_dir():
                yield child
            elif encoded.startswith(f"{prefix}-") and child.is_dir():
                yield from _folders_encoded_as(encoded, child)
