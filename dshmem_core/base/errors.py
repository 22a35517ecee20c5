"""Every error that dshmem raises on purpose, and two helpers for wording their messages."""

from collections.abc import Iterable


class DshmemError(Exception):
    """The base of all our errors. The message says what failed, where, and what to do."""


class SettingsError(DshmemError):
    """A setting is unknown, has a bad value, or names a choice that no plugin offers."""


class InputError(DshmemError):
    """An argument is wrong, or text is past a limit. Nothing was written."""


class StoreError(DshmemError):
    """A memory file could not be read or written. Its old content is intact."""


class DamagedError(StoreError):
    """A file is not in the shape that we read.

    The message says what is wrong, and `line` says where, counting from 1. Whoever catches it adds the file's name.
    """

    def __init__(self, why: str, line: int = 1) -> None:
        super().__init__(why)
        self.line = line


class RepeatedKey(DamagedError):
    """A mapping has one key twice. `line` is that of the second."""

    def __init__(self, key: str, line: int = 1) -> None:
        is_a_name = key.islower() and key.replace("_", "").isalpha()  # anything else may be part of a password
        named = f'the key "{key}"' if is_a_name else "a key"
        super().__init__(f'{named} stands twice in one entry; keep one, or start a new entry with "- "', line)
        self.key = key


class BusyError(StoreError):
    """Another writer, or the building of the index, would take longer than the caller can wait."""


class PluginError(DshmemError):
    """A chosen plugin raised, or gave an answer that cannot be used."""


class ModelError(DshmemError):
    """A call to the language model failed.

    `retry_after` is the number of seconds after which another try is worthwhile, or None if it is not. `adapted` says
    that the next try will be worded differently, so it comes at once and is not counted among the retries.
    """

    def __init__(self, why: str, *, retry_after: float | None = None, adapted: bool = False) -> None:
        super().__init__(why)
        self.adapted = adapted
        self.retry_after = retry_after


class CacheDamaged(Exception):
    """The index is not as we wrote it. The cache catches this and rebuilds itself, so no caller ever sees it."""


def describe(error: BaseException) -> str:
    """An error's message for a user. One that is not ours starts with its type, which may be all that it says."""
    if isinstance(error, DshmemError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def nearest(word: str, known: Iterable[str], cutoff: float = 0.0) -> str:
    """The known name that is most like a mistyped `word`, or "" if none is as alike as `cutoff`, from 0 to 1."""
    from difflib import get_close_matches  # here, since only a mistake needs it

    matches = get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return matches[0] if matches else ""
