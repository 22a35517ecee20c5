"""The files that Claude Code loads into a session by itself."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dshmem_plugins.hosts.kit.instructions import is_set_in, up_to_repository

_NAMES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
_INCLUDE = re.compile(r"(?:^|\s)@(\S+\.md)\b")  # "See @docs/style.md"
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_MAX_HOPS = 4  # from one included file to the next
_MAX_INDEX_LINES = 200  # Claude Code cuts a longer MEMORY.md
_MAX_INDEX_BYTES = 25_000


def loaded_files(home: Path, folder: Path) -> Iterator[Path]:
    """Yield the instruction files of a session in `folder`, those that they include, and its auto memory's index."""
    settings = [home / "settings.json", *(one / name for one in up_to_repository(folder) for name in _SETTINGS)]

    def is_changed_by(*keys: str) -> bool:
        return any(map(os.environ.get, keys)) or is_set_in(settings, *keys)

    if not is_changed_by("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "claudeMdExcludes"):
        yield from _instruction_files(home, folder)
    if not is_changed_by("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "autoMemoryEnabled", "autoMemoryDirectory"):
        yield from _index(home, folder)


def _instruction_files(home: Path, folder: Path) -> Iterator[Path]:
    usual_place = Path.home() / ".claude/CLAUDE.md"  # it is not read as the home folder's, if `home` is elsewhere
    above = [one / name for one in (folder, *folder.parents) for name in _NAMES]
    files = [home / "CLAUDE.md", *(file for file in above if file != usual_place)]
    for _ in range(_MAX_HOPS + 1):
        files = list(dict.fromkeys(filter(Path.is_file, files)))
        yield from files
        files = [included for file in files for included in _included_by(file)]


def _index(home: Path, folder: Path) -> Iterator[Path]:
    project = re.sub("[^A-Za-z0-9]", "-", str(up_to_repository(folder)[0]))
    index = home / "projects" / project / "memory" / "MEMORY.md"
    with suppress(OSError):
        if index.stat().st_size <= _MAX_INDEX_BYTES and len(index.read_bytes().splitlines()) <= _MAX_INDEX_LINES:
            yield index


def _included_by(file: Path) -> list[Path]:
    text = _CODE.sub("", file.read_text("utf-8-sig", "replace"))
    return [Path.home() / name[2:] if name.startswith("~/") else file.parent / name for name in _INCLUDE.findall(text)]
