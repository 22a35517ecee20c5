"""Every error that dshmem raises on purpose."""

from collections.abc import Iterable


class DshmemError(Exception):
    """The base of all of them. The message says what failed, where, and what to do."""


class SettingsError(DshmemError):
    """An unknown setting, a bad value, or a choice that no plugin offers."""


class InputError(DshmemError):
    """A wrong argument, or text past a limit. Nothing was written."""


class StoreError(DshmemError):
    """A memory file could not be read or written. Its old content is intact."""


class DamagedError(StoreError):
    """A file is not in the shape that we read."""

    def __init__(self, why: str, line: int = 1) -> None:
        super().__init__(why)
        self.line = line


class BusyError(StoreError):
    """Another writer, or the building of the index, would take longer than the caller can wait."""


class PluginError(DshmemError):
    """A chosen plugin raised, or gave an answer that cannot be used."""


class ModelError(DshmemError):
    """A model call failed. With `retry_after`, in seconds, it is worth another try."""

    def __init__(self, why: str, *, retry_after: float | None = None) -> None:
        super().__init__(why)
        self.retry_after = retry_after


class CacheDamaged(Exception):
    """The index is not as we wrote it. The cache catches this and rebuilds itself, so no caller ever sees it."""


def describe(error: BaseException) -> str:
    """An error in words: ours speak for themselves, and others need their type."""
    return str(error) if isinstance(error, DshmemError) else f"{type(error).__name__}: {error}"


def nearest(word: str, known: Iterable[str], cutoff: float = 0.0) -> str:
    """The known name that is most like `word`; empty if none is as alike as `cutoff`."""
    from difflib import get_close_matches

    return "".join(get_close_matches(word, list(known), n=1, cutoff=cutoff))
