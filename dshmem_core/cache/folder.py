"""The private folder in which one memory directory's cache lives."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_64_hexdigest

_OWNER = "memory-dir"


class CacheFolder:
    def __init__(self, cache_dir: Path, memory_dir: Path) -> None:
        self._owner = os.fsencode(os.path.realpath(memory_dir))
        self.path = cache_dir / xxh3_64_hexdigest(self._owner)
        with suppress(OSError):
            self._sweep()

    def _sweep(self) -> None:
        """Remove the caches whose memory directory has gone."""
        for folder in self.path.parent.iterdir():
            with suppress(OSError):
                owner = re.fullmatch("[0-9a-f]{16}", folder.name) and (folder / _OWNER).read_bytes()
                if owner and not os.path.exists(owner):
                    shutil.rmtree(folder)

    def create(self, name: str = "") -> Path:
        """The folder, or a subfolder, made if it can be."""
        with suppress(OSError):
            if not (self.path / _OWNER).exists():
                self.path.mkdir(0o700, parents=True, exist_ok=True)
                (self.path / _OWNER).write_bytes(self._owner)
            (self.path / name).mkdir(0o700, parents=True, exist_ok=True)
        return self.path / name
