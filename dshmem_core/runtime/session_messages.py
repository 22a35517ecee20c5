"""The messages of past sessions as they were last indexed. A prompt waits for this, so nothing here knows of logs."""

from collections.abc import Callable
from typing import TypeVar

from dshmem_core.base.dates import Clock
from dshmem_core.cache.folder import CacheContext
from dshmem_core.cache.pool import Pool
from dshmem_core.runtime.session_projects import Audience
from dshmem_core.store.message_corpus import MessageCorpus
from dshmem_core.store.message_index import MessageIndex
from hookspecs.settings import Settings

T = TypeVar("T")


class IndexedMessages:
    """The index of messages that has this name."""

    def __init__(self, settings: Settings, name: str, cache: CacheContext, clock: Clock) -> None:
        self._settings = settings
        self.indexes = Pool(lambda: MessageIndex(cache, name, clock))

    def close(self) -> None:
        """Let go of the index's files."""
        self.indexes.close()

    def keys_of(self, session_id: str) -> list[str]:
        """Return the key that a session would have on each host."""
        return [f"{choice.use}:{session_id}" for choice in self._settings.hosts]

    def search(self, job: Callable[[MessageCorpus], T], audience: Audience, current: str) -> T | None:
        """Return what `job` makes of the audience's messages outside session `current`; None if there is no index."""
        with self.indexes.borrow() as index:
            if not index.exists:
                return None
            return index.run(lambda: index.search(job, left_out=self.keys_of(current), in_project=audience.sees))
