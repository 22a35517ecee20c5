"""Telling the chosen observers of each committed change, and keeping their failures where `doctor` finds them."""

from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

from dshmem_core.base.dates import Clock
from dshmem_core.base.files import replace_file
from dshmem_core.base.log import log_failure
from dshmem_core.cache.folder import CacheFolder
from dshmem_core.runtime.loading import reason
from dshmem_core.runtime.registry import OBSERVER, Plugins
from hookspecs.facts import Change
from hookspecs.offers import Choice

FAILURES = "observer-failures"  # in the cache; it has a file for each observer whose last call failed

# The observers whose `observe` this thread is inside, each with its memory. One that writes is not told of its own
# write, which would never end. This is no attribute, since an observer may write through a `Memory` of its own.
_running: ContextVar[frozenset[tuple[Path, str]]] = ContextVar("running_observers", default=frozenset())


class Observers:
    """The observers that the settings choose for one memory directory."""

    def __init__(self, choices: Sequence[Choice], plugins: Plugins, clock: Clock, cache: CacheFolder) -> None:
        self._choices = choices
        self._plugins = plugins
        self._clock = clock
        self._cache = cache

    def notify(self, changes: Sequence[Change]) -> None:
        """Tell each observer in turn. The write stands whatever they do, so this never raises."""
        running = _running.get()
        for choice in self._choices:
            key = (self._cache.path, repr(choice))
            if key in running:
                continue
            token = _running.set(running | {key})
            try:
                self._plugins.get(OBSERVER, choice).observe(tuple(changes))
            except Exception as error:
                log_failure(f"The {OBSERVER.describe(choice)}", error)
                self._keep_failure(choice, error)
            else:
                self._forget_failure(choice)
            finally:
                _running.reset(token)

    def failures(self) -> list[str]:
        """A sentence for each observer whose last call, in any process, failed."""
        sentences = []
        for choice in self._choices:
            with suppress(OSError):
                sentences.append(self._failure_file(choice).read_text("utf-8", errors="replace"))
        return sentences

    def _failure_file(self, choice: Choice) -> Path:
        return self._cache.path / FAILURES / f"{choice.use}.txt"

    def _keep_failure(self, choice: Choice, error: Exception) -> None:
        sentence = f"The {OBSERVER.describe(choice)} missed a change at {self._clock.now()}. {reason(error)}"
        self._cache.create(FAILURES)
        with suppress(OSError):  # a cache that cannot be written leaves only the log
            replace_file(self._failure_file(choice), sentence.encode())

    def _forget_failure(self, choice: Choice) -> None:
        with suppress(OSError):
            self._failure_file(choice).unlink()
