"""Finding the instruction files, such as AGENTS.md, that an agent loads into a session by itself."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def up_to_repository(folder: Path) -> list[Path]:
    """Return the folders from the top of the repository down to `folder`; outside any, only that one."""
    folders: list[Path] = []
    for one in (folder, *folder.parents):
        folders.insert(0, one)
        if (one / ".git").exists():
            return folders
    return [folder]


def first_file(*paths: Path) -> list[Path]:
    """Return the first of these files that exists, if any does."""
    return [path for path in paths if path.is_file()][:1]


def is_set_in(files: Iterable[Path], *keys: str) -> bool:
    """Return whether any of these settings files names one of these keys. What the agent then loads is not known."""
    for file in files:
        with suppress(OSError):
            text = file.read_text("utf-8", "replace")
            if any(key in text for key in keys):
                return True
    return False


def fitting(paths: Iterable[Path], max_bytes: int) -> list[Path]:
    """Return as many of the first files as fit whole in an agent's budget for instructions."""
    whole = []
    for path in filter(Path.is_file, paths):
        max_bytes -= path.stat().st_size
        if max_bytes < 0:
            break
        whole.append(path)
    return whole
