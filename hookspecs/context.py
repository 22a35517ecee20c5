"""What a plugin can ask for when it is built: folders of its own, the settings and the time."""

from datetime import datetime
from pathlib import Path
from typing import Protocol

from hookspecs.settings import Settings


class PluginContext(Protocol):
    """Handed to any parameter of an offer's `build` that is annotated with this type. Such a parameter is no option.

    The folders are named after the offer, so a tool and an observer that are offered under one name share them.
    """

    @property
    def settings(self) -> Settings:
        """The settings in force. When they change, the offer is built again."""

    def now(self) -> datetime:
        """The time by the memory's clock, in its time zone."""

    def state_folder(self) -> Path:
        """A private folder inside the memory directory, created by this call. It lasts, and is never synced.

        Raises StoreError if it cannot be created.
        """

    def cache_folder(self) -> Path:
        """A folder for what can be made again, created by this call. It may vanish at any time, or not be writable."""
