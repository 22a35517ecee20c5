"""The `PluginContext` that an offer's `build` is handed."""

from datetime import datetime
from pathlib import Path

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import StoreError
from dshmem_core.base.files import make_private_folders
from dshmem_core.cache.folder import CacheFolder
from hookspecs.settings import Settings

STATE = ".state"  # in the memory directory; it has a folder for each offer that keeps state


class OfferContext:
    """The folders, settings and clock of the offer called `name`. `PluginContext` describes the members."""

    def __init__(self, settings: Settings, clock: Clock, cache: CacheFolder, name: str) -> None:
        self.settings = settings
        self._clock = clock
        self._cache = cache
        self._name = name

    def now(self) -> datetime:
        return self._clock.moment().astimezone(self._clock.zone)

    def state_folder(self) -> Path:
        memory_dir = self.settings.memory_dir
        states = memory_dir / STATE
        folder = states / self._name
        try:
            make_private_folders(memory_dir, states, folder)
            ignore_file = states / ".gitignore"
            if not ignore_file.exists():  # for people who commit the memory directory themselves
                ignore_file.write_bytes(b"*\n")
        except OSError as error:
            raise StoreError(f"Cannot create {folder}: {error.strerror}.") from error
        return folder

    def cache_folder(self) -> Path:
        return self._cache.create(f"plugins/{self._name}")
