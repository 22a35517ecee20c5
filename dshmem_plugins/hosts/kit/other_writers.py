"""Writing a settings file that its agent, which may be running, writes too."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from dshmem_core.plugin import InputError, replace_file

T = TypeVar("T")

MAX_ATTEMPTS = 20  # at a file that keeps changing
STALE_SECONDS = 10  # after which a lock that nobody has touched is a dead process's, as Claude Code has it
MAX_WAIT_SECONDS = 15  # for a lock
PAUSE_SECONDS = 0.02


class ChangedMeanwhile(InputError):
    """Another program has written a file since we read it."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"Another program keeps writing {path}. Close it, and try again.")


def replace_unchanged(path: Path, before: bytes | None, after: bytes | None) -> None:
    """Turn a file from `before` into `after`, where None is no file. Raises ChangedMeanwhile if it has other bytes."""

    def check() -> None:
        if read_if_there(path) != before:
            raise ChangedMeanwhile(path)

    if after is None:
        check()
        path.unlink(missing_ok=True)
    else:
        replace_file(path, after, last_check=check)


def read_if_there(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def until_undisturbed(edit: Callable[[], T]) -> T:
    """Return the result of `edit`, which reads files and writes them. It starts again if one changed in between."""
    for _ in range(MAX_ATTEMPTS - 1):
        try:
            return edit()
        except ChangedMeanwhile:
            time.sleep(PAUSE_SECONDS)
    return edit()


@contextmanager
def holding(lock: Path | None) -> Iterator[None]:
    """Hold an agent's own lock, which is a folder that exists while someone is writing. None is no lock."""
    if lock is None or not _take(lock):
        yield
        return
    try:
        yield
    finally:
        with suppress(OSError):
            lock.rmdir()


def _take(lock: Path) -> bool:
    """Wait for the lock, and return whether we have it. Where it cannot be made, the agent cannot hold it either."""
    deadline = time.monotonic() + MAX_WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            lock.mkdir()
        except FileExistsError:
            with suppress(OSError):  # its holder may let go at any moment
                if time.time() - lock.stat().st_mtime > STALE_SECONDS:
                    lock.rmdir()
            time.sleep(PAUSE_SECONDS)
        except OSError:
            return False
        else:
            return True
    raise InputError(f"Another program is holding {lock}. Nothing was changed; close it, and try again.")
