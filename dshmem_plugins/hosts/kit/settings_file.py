"""What the editors of an agent's JSON and TOML settings share: reading the file, looking values up, and saving."""

from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dshmem_core.plugin import DamagedError, InputError, decode
from dshmem_plugins.hosts.kit.other_writers import read_if_there, replace_unchanged

Keys = Sequence[str | int]
"""The way to a value: a name for each object on it, and a position for each list."""

_KIND_NAMES: dict[type, str] = {dict: "an object", list: "a list", str: "text", bool: "true or false"}


def nested(keys: Keys, value: object) -> Any:
    """Return `value` inside an object for each key: `{"a": {"b": value}}` for the keys a and b."""
    for key in reversed(keys):
        value = {key: value}
    return value


class SettingsFile(ABC):
    """An agent's settings, held as text, of which only the values that are set or removed are rewritten.

    A file that is missing or blank reads as `blank`. One that does not parse raises InputError.
    """

    def __init__(self, path: Path, blank: str) -> None:
        self.path = path
        self.before = read_if_there(path)
        """The file's bytes as they were read; None if there was no file."""
        try:
            text = decode(self.before or b"")
            self._text = text if text.strip() else blank
            self._parse()
        except DamagedError as error:
            raise InputError(
                f"{path}, line {error.line}: {error}. Nothing was changed; mend that file first."
            ) from error
        self._unedited_text = self._text

    @abstractmethod
    def _parse(self) -> dict[str, Any]:
        """Return the values that the text has now. Raises DamagedError."""

    @abstractmethod
    def set(self, keys: Keys, value: Any) -> None:
        """Give a key its value, adding the objects on the way to it."""

    @abstractmethod
    def remove(self, keys: Keys) -> None:
        """Take out a member, if it is there. This exactly undoes its adding."""

    def get(self, keys: Keys, default: Any) -> Any:
        """Return the value under these keys, or `default`. Raises InputError if it is not of the default's type.

        With a default of None, any type will do.
        """
        value: Any = self._parse()
        for depth, key in enumerate(keys):
            container = list if isinstance(key, int) else dict
            if not isinstance(value, container):
                raise self._wrong_kind(keys[:depth], container)
            try:
                value = value[key]  # type: ignore[index]
            except LookupError:
                return default
        if default is not None and not isinstance(value, type(default)):
            raise self._wrong_kind(keys, type(default))
        return value

    def _wrong_kind(self, keys: Keys, kind: type) -> InputError:
        dotted = ".".join(map(str, keys))
        expected = _KIND_NAMES.get(kind, "a number")
        return InputError(f"{self.path}: {dotted} must be {expected}. Nothing was changed; mend that file first.")

    @property
    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self._text else "\n"

    @property
    def is_changed(self) -> bool:
        """Whether the edits so far make any difference."""
        return self._text != self._unedited_text

    @property
    def after(self) -> bytes | None:
        """The file's bytes with the edits made."""
        if not self.is_changed:
            return self.before
        self._parse()  # so that a faulty edit is never written
        if self.before and self.before.startswith(BOM_UTF8):
            return BOM_UTF8 + self._text.encode()
        return self._text.encode()

    def save(self) -> bool:
        """Write the file if anything changed, and return whether it did. Another writer's change is never lost."""
        if self.is_changed:
            replace_unchanged(self.path, self.before, self.after)
        return self.is_changed
