"""What one hook process leaves for the next: empty files in the cache, such as that a session has its snapshot."""

import os
import time
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from dshmem_core.plugin import Settings

_KEEP_SECONDS = 7 * 86400  # after a session's last prompt
_CLAIM_SECONDS = 30  # by when a process that was started holds a lock of its own
_PRIVATE_FOLDER = 0o700


def mark_path(settings: Settings, *names: str) -> Path:
    """Return the file that stands for these names in this memory. Its folder is made if it can be."""
    folder = settings.cache_dir / "hook"
    with suppress(OSError):
        folder.mkdir(_PRIVATE_FOLDER, parents=True, exist_ok=True)
    return folder / xxh3_64_hexdigest(ascii((str(settings.memory_dir), *names)).encode())


def is_first_to_claim(settings: Settings, job: str) -> bool:
    """Whether no other hook has claimed this job just now. If no mark can be left, each is the first."""
    path = mark_path(settings, job)
    with suppress(OSError):
        if abs(time.time() - path.stat().st_mtime) > _CLAIM_SECONDS:
            path.unlink()
    return _create(path)


def _create(path: Path) -> bool:
    """Create a mark, and return False if it was there. Of several processes that try at once, only one gets True."""
    try:
        path.touch(exist_ok=False)
    except OSError as error:
        return not isinstance(error, FileExistsError)
    return True


class SnapshotMark:
    """Whether one session has been handed its snapshot. Nothing here raises."""

    def __init__(self, settings: Settings, host: str, session: str) -> None:
        self._path = mark_path(settings, host, session)
        self._has_session = bool(session)

    def is_missing(self) -> bool:
        """Whether the session still needs it. Where no mark could be left, none does, or every prompt would get one."""
        try:
            os.utime(self._path)  # which also keeps it for longer
        except OSError:
            return self._has_session and os.access(self._path.parent, os.W_OK | os.X_OK)
        return False

    def clear(self) -> None:
        """Say that the session needs a snapshot."""
        with suppress(OSError):
            self._path.unlink()

    def claim(self) -> bool:
        """Say that the session has its snapshot, and return whether no other hook has said so since it was cleared."""
        is_first = _create(self._path)
        if self._path.name.endswith("0"):  # one session in sixteen, since it takes a look at every file
            with suppress(OSError):
                _remove_old_marks(self._path.parent)
        return is_first or not self._has_session


def _remove_old_marks(folder: Path) -> None:
    too_old = time.time() - _KEEP_SECONDS
    for mark in folder.iterdir():
        if mark.stat().st_mtime < too_old:
            mark.unlink()
