"""The private folder in which one memory directory's cache lives."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from xxhash import xxh3_64_hexdigest

_OWNER_FILE = "memory-dir"  # holds the path of the memory directory that the folder is for
_MAX_EXAMINED = 32  # neighbours at a time; a service may have a cache for each of thousands of users

Progress = Callable[[str, int, int], None]
"""Hears of slow work: its label, how much is done, and how much there is."""


def default_cache_dir() -> Path:
    """dshmem's folder in the place that this system has for a user's caches."""
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local"), "dshmem", "Cache")
    caches = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(caches):  # the XDG specification says to ignore a relative one
        caches = os.path.expanduser("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")
    return Path(caches, "dshmem")


class CacheFolder:
    """A subfolder of `cache_dir`. It may be missing or unwritable at any time, so only `clear` raises."""

    def __init__(self, cache_dir: Path, memory_dir: Path) -> None:
        self._owner = os.fsencode(os.path.realpath(memory_dir))
        self.path = cache_dir / xxh3_64_hexdigest(self._owner)

    def remove_orphans(self) -> None:
        """Remove the caches beside this one whose memory directories have gone, since they hold private text."""
        with suppress(OSError):
            names = os.listdir(self.path.parent)
            start = int.from_bytes(os.urandom(4)) % max(len(names), 1)  # so that each gets its turn
            for name in (names[start:] + names[:start])[:_MAX_EXAMINED]:
                _remove_if_orphaned(self.path.parent / name)

    def create(self, name: str = "") -> Path:
        """The folder, or its subfolder `name`, made if it can be."""
        with suppress(OSError):
            if not (self.path / _OWNER_FILE).exists():
                self.path.mkdir(0o700, parents=True, exist_ok=True)
                (self.path / _OWNER_FILE).write_bytes(self._owner)
            (self.path / name).mkdir(0o700, parents=True, exist_ok=True)
        return self.path / name

    def clear(self) -> None:
        """Remove every file but the one that names the memory. Raises OSError.

        The folders stay, since other processes and plugins may have their paths.
        """
        for folder, _, names in os.walk(self.path):
            for name in names:
                path = Path(folder, name)
                if path != self.path / _OWNER_FILE:
                    path.unlink(missing_ok=True)

    def erase(self, pattern: str, *, keep: str = "") -> None:
        """Remove the files that match a glob, except those whose names start with `keep`."""
        with suppress(OSError):
            for path in self.path.glob(pattern):
                if not (keep and path.name.startswith(keep)):
                    with suppress(OSError):
                        path.unlink()


def _remove_if_orphaned(folder: Path) -> None:
    if re.fullmatch("[0-9a-f]{16}", folder.name):
        with suppress(OSError):
            owner = (folder / _OWNER_FILE).read_bytes()
            if owner and not os.path.exists(owner):
                import shutil  # here, since it is slow to import and seldom needed

                shutil.rmtree(folder)


class CacheContext(msgspec.Struct, frozen=True):
    """What slow work needs: a place for its results, and somebody to tell how far it has got."""

    folder: CacheFolder
    progress: Progress
