"""Setting and removing one table of a TOML file.

tomlkit is given one section at a time. A round trip of the whole file would regroup arrays of tables, and deleting a
table would take along the comments that stand above the next one.
"""

import re
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from dshmem_core.plugin import DamagedError
from dshmem_plugins.hosts.kit.config_files import Keys, SettingsFile


class _Section(NamedTuple):
    """A header and the lines up to the next. What stands before the first has an empty `header`."""

    header: list[str]
    text: str
    document: tomlkit.TOMLDocument

    def find(self, keys: Keys) -> Any:
        """The table under `keys` if this section defines it, which one with a longer header does not."""
        table: Any = self.document if self.header == list(keys[: len(self.header)]) else None
        for key in keys:
            table = None if table is None else table.get(key)
        return table


def _header(text: str) -> list[str]:
    keys, line = [], text.partition("\n")[0].strip()
    nested = tomlkit.parse(line).unwrap() if line.startswith("[") else {}
    while nested and isinstance(nested, dict):
        key, nested = nested.popitem()
        keys.append(key)
    return keys


class TomlFile(SettingsFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "")

    def _parse(self) -> dict[str, Any]:
        try:
            return tomlkit.parse(self._text).unwrap()
        except TOMLKitError as error:
            raise DamagedError(f"not valid TOML ({error})", getattr(error, "line", 1)) from error

    def _sections(self) -> Iterator[_Section]:
        text = ""
        for piece in re.split(r"(?m)^(?=[ \t]*\[)", self._text):
            try:
                document = tomlkit.parse(text := text + piece)
            except TOMLKitError:  # the next bracket is no header, but inside a string or an array
                continue
            yield _Section(_header(text), text, document)
            text = ""

    def set(self, keys: Keys, value: Any) -> None:
        """`value` is a table. Of one that is there, only the differing members change."""
        old, before, newline = self.get(keys, {}), "", self._newline
        changes = {key: item for key, item in value.items() if old.get(key) != item}
        for section in self._sections() if changes else ():
            if (table := section.find(keys)) is not None:
                table.update(changes)
            elif isinstance(parent := section.find(keys[:-1]), InlineTable):
                parent[str(keys[-1])] = value
            else:
                before += section.text
                continue
            self._text = before + tomlkit.dumps(section.document) + self._text[len(before + section.text) :]
            return
        if changes:
            added = tomlkit.dumps(reduce(lambda inner, key: {key: inner}, reversed(keys), changes)).replace(
                "\n", newline
            )
            if self._text.endswith("\n"):
                added = newline + added
            elif self._text:  # the file goes on lacking its last line end, so that `remove` can tell
                added = newline * 2 + added.rstrip()
            self._text += added

    def remove(self, keys: Keys) -> None:
        text = ""
        for section in self._sections():
            if section.header[: len(keys)] == list(keys):
                lines = section.text.splitlines(keepends=True)
                end = max(number for number, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#"))
                text = re.sub(r"(?<=\n)\r?\n\Z", "", text)
                if not lines[end - 1].endswith("\n"):
                    text = re.sub(r"\r?\n\Z", "", text)
                text += "".join(lines[end:])
            elif section.find(keys) is not None:
                del section.find(keys[:-1])[keys[-1]]
                text += tomlkit.dumps(section.document)
            else:
                text += section.text
        self._text = text
