"""Setting and removing one table of a TOML settings file. This module needs the `mcp` extra.

tomlkit is given one section at a time. A round trip of the whole file would regroup arrays of tables, and deleting a
table would take along the comments that stand above the next one.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from dshmem_core.plugin import DamagedError
from dshmem_plugins.hosts.kit.settings_file import Keys, SettingsFile, nested
from dshmem_plugins.hosts.kit.wiring import MissingExtra

try:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError
    from tomlkit.items import InlineTable
except ModuleNotFoundError as error:
    raise MissingExtra("Editing an agent's TOML settings") from error

_BEFORE_BRACKET_LINE = re.compile(r"(?m)^(?=[ \t]*\[)")
_FINAL_BLANK_LINE = re.compile(r"(?<=\n)\r?\n\Z")
_FINAL_LINE_END = re.compile(r"\r?\n\Z")


class _Section(NamedTuple):
    """A table's header and the lines up to the next header."""

    header: list[str]
    """The keys in the header; empty for what stands before the first."""
    text: str
    """The lines as they were read."""
    document: tomlkit.TOMLDocument
    """The lines parsed, for editing."""

    def table(self, keys: Keys) -> Any:
        """Return the table under `keys` if this section defines it, which one with a longer header does not."""
        if self.header != list(keys[: len(self.header)]):
            return None
        table: Any = self.document
        for key in keys:
            table = table.get(key)
            if table is None:
                break
        return table

    def is_within(self, keys: Keys) -> bool:
        """Whether the header is that of the table under `keys`, or of one inside it."""
        return self.header[: len(keys)] == list(keys)


def _header(section: str) -> list[str]:
    """Return the keys in a section's header: a and b for `[a.b]`."""
    first_line = section.partition("\n")[0].strip()
    if not first_line.startswith("["):
        return []
    keys = []
    table = tomlkit.parse(first_line).unwrap()
    while table and isinstance(table, dict):
        key, table = table.popitem()
        keys.append(key)
    return keys


def _drop_section(before: str, section: str) -> str:
    """Return the text `before` a section, with what stays of the section: its last comments are about the next."""
    lines = section.splitlines(keepends=True)
    end = len(lines)
    while lines[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    # These two take away what `_append_table` puts in front of a table.
    before = _FINAL_BLANK_LINE.sub("", before)
    if not lines[end - 1].endswith("\n"):
        before = _FINAL_LINE_END.sub("", before)
    return before + "".join(lines[end:])


class TomlFile(SettingsFile):
    """A TOML file on disk."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "")

    def set(self, keys: Keys, value: Mapping[str, Any]) -> None:
        """Set a table. Of one that is there, only the differing members change."""
        old = self.get(keys, {})
        changes = {key: item for key, item in value.items() if old.get(key) != item}
        if not changes:
            return
        start = 0
        for section in self._sections():
            end = start + len(section.text)
            table = section.table(keys)
            parent = section.table(keys[:-1])
            if table is not None:
                table.update(changes)
            elif isinstance(parent, InlineTable):  # which no header may add to
                parent[str(keys[-1])] = value
            else:
                start = end
                continue
            self._text = self._text[:start] + tomlkit.dumps(section.document) + self._text[end:]
            return
        self._append_table(keys, changes)

    def remove(self, keys: Keys) -> None:
        """Take out a table and the tables inside it."""
        text = ""
        for section in self._sections():
            if section.is_within(keys):
                text = _drop_section(text, section.text)
            elif section.table(keys) is not None:
                parent = section.table(keys[:-1])
                del parent[keys[-1]]
                text += tomlkit.dumps(section.document)
            else:
                text += section.text
        self._text = text

    def _parse(self) -> dict[str, Any]:
        try:
            return tomlkit.parse(self._text).unwrap()
        except TOMLKitError as error:
            raise DamagedError(f"not valid TOML ({error})", getattr(error, "line", 1)) from error

    def _sections(self) -> list[_Section]:
        sections = []
        text = ""
        for part in _BEFORE_BRACKET_LINE.split(self._text):
            text += part
            try:
                document = tomlkit.parse(text)
            except TOMLKitError:  # the next bracket is no header, but inside a string or an array
                continue
            sections.append(_Section(_header(text), text, document))
            text = ""
        return sections

    def _append_table(self, keys: Keys, table: Mapping[str, Any]) -> None:
        newline = self._newline
        added = tomlkit.dumps(nested(keys, table)).replace("\n", newline)
        if not self._text:
            self._text = added
        elif self._text.endswith("\n"):
            self._text += newline + added
        else:  # the file goes on lacking its last line end, so that `remove` can tell
            self._text += newline + newline + added.rstrip()
