"""Putting the MCP server and the hooks in an agent's settings files, taking them out, and checking them.

Uninstalling removes the files and sections that it leaves empty. If the user had any of those empty before, a
receipt beside the settings lists them, so that they come back byte for byte.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from dshmem_core.plugin import InputError, Settings, launcher
from dshmem_plugins.hosts.kit.hook_entries import HookEntries
from dshmem_plugins.hosts.kit.json_file import JsonFile
from dshmem_plugins.hosts.kit.other_writers import ChangedMeanwhile, read_if_there, replace_unchanged
from dshmem_plugins.hosts.kit.probe import server_problem
from dshmem_plugins.hosts.kit.script_file import ScriptFile
from dshmem_plugins.hosts.kit.server_entry import ServerEntry
from dshmem_plugins.hosts.kit.settings_file import Keys, SettingsFile
from dshmem_plugins.hosts.kit.wiring import MissingExtra, Server, Wiring

RECEIPT = "dshmem-install.json"
_HEADER = "header"  # the receipt's name for a hooks file that had its header and nothing else
# At most a byte order mark, white space and "{}".
_BLANK_FILE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\{\s*\}\s*)?")


class _Section(NamedTuple):
    """An object or list that our entries go into."""

    file: SettingsFile
    """The file that has it."""
    keys: Keys
    """The way to it."""

    @property
    def name(self) -> str:
        """What the receipt calls it."""
        return "/".join(map(str, (self.file.path.name, *self.keys)))

    @property
    def is_empty(self) -> bool:
        """Whether it is there and has no member."""
        return self.file.get(self.keys, None) in ({}, [])


def _open_settings(server: Server) -> SettingsFile:
    if server.path.suffix != ".toml":
        return JsonFile(server.path, trailing_commas=server.trailing_commas)
    from dshmem_plugins.hosts.kit.toml_file import TomlFile  # here, since it needs an extra

    return TomlFile(server.path)


class _Write(NamedTuple):
    """A change to one file. None stands for no file."""

    path: Path
    before: bytes | None
    after: bytes | None


def _write_all(writes: Sequence[_Write]) -> None:
    """Make these changes. If one cannot be made, the others are undone."""
    for done, (path, before, after) in enumerate(writes):
        try:
            replace_unchanged(path, before, after)
        except (OSError, ChangedMeanwhile) as error:
            for write in writes[:done]:
                with suppress(ChangedMeanwhile):  # the agent has built on what we wrote
                    replace_unchanged(write.path, write.after, write.before)
            if isinstance(error, ChangedMeanwhile):
                raise
            raise InputError(f"{path} cannot be written: {error.strerror}. Nothing was changed.") from error


def _restored(file: SettingsFile | ScriptFile, was_empty: Mapping[str, str]) -> bytes | None:
    """Return what a file is to hold now that our entries are out of it; None if we had created it."""
    data = file.after
    if data is None or not _BLANK_FILE.fullmatch(data):
        return data
    if file.path.name in was_empty:
        return was_empty[file.path.name].encode()
    if file.path.is_symlink():
        return data
    return None


class Installation:
    """One agent's settings files, as read just now. It serves for one `install`, `uninstall` or check."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self.server_file = _open_settings(wiring.server)
        """The file that lists the MCP servers."""
        self._server = ServerEntry(self.server_file, wiring.server)
        self._script = ScriptFile(wiring.script) if wiring.script else None
        self.hooks: HookEntries | None = None
        """The agent's hooks, if it has any."""
        if wiring.hooks:
            is_same_file = wiring.hooks.path == wiring.server.path
            hooks_file = self.server_file if is_same_file else JsonFile(wiring.hooks.path)
            self.hooks = HookEntries(hooks_file, wiring.hooks)
        self._receipt_path = wiring.server.path.with_name(RECEIPT)
        if wiring.hooks and not wiring.hooks.is_drop_in:
            self._receipt_path = wiring.hooks.path.with_name(RECEIPT)

    def preview(self, memory_dir: Path) -> list[str]:
        """Return lines that say what `install` would change. Nothing is written."""
        self._add_entries(memory_dir)
        return [f"{file.path}: set {self._entries_in(file)}." for file in self._changed_files()]

    def install(self, memory_dir: Path) -> list[str]:
        """Add or update our entries, and return lines that say what was changed."""
        name = self._wiring.name
        was_empty = self._empty_places()
        self._add_entries(memory_dir)

        changed = self._changed_files()
        writes = []
        if was_empty:
            writes.append(self._receipt_write(json.dumps(self._receipt() | was_empty).encode()))
        writes += [_Write(file.path, file.before, file.after) for file in changed]
        _write_all(writes)

        lines = [f"Changed {file.path}: set {self._entries_in(file)}." for file in changed]
        state = "installed" if changed else "already installed"
        lines.append(f"{name}: {state}, with the memory in {memory_dir}. {self._wiring.advice}")
        if not find_spec("mcp"):
            lines.append(f"Warning: {MissingExtra('The MCP server')}")
        return lines

    def uninstall(self) -> list[str]:
        """Take our entries out, and return lines that say what was changed."""
        was_empty = self._receipt() | self._empty_places()
        self._server.uninstall()
        if self.hooks:
            self.hooks.uninstall()
        if self._script:
            self._script.uninstall()

        changed = self._changed_files()
        for section in self._sections():
            if section.file in changed and section.name not in was_empty and section.is_empty:
                section.file.remove(section.keys)
        if self.hooks and _HEADER not in was_empty and self.hooks.has_only_header():
            self.hooks.remove_header()
        writes = [_Write(file.path, file.before, _restored(file, was_empty)) for file in changed]
        _write_all([*writes, self._receipt_write(None)])

        lines = [f"Changed {file.path}: removed {self._entries_in(file)}." for file in changed]
        outcome = "uninstalled. The memory stays." if changed else "dshmem was not installed."
        lines.append(f"{self._wiring.name}: {outcome}")
        return lines

    def is_present(self) -> bool:
        """Whether the files have any entry of ours."""
        if self._server.is_present() or (self._script and self._script.is_ours):
            return True
        return self.hooks is not None and any(map(self.hooks.ours, self.hooks.layout.events))

    def problem(self, settings: Settings) -> str:
        """Return what keeps the agent from reaching this memory, or "" if nothing does."""
        advice = f"run dshmem install {self._wiring.name}."
        command = self._server.command()
        if "mcp" not in command[1:]:
            return f"{self.server_file.path} lacks the MCP server; {advice}"
        if self._script and not self._script.agrees_with(command):
            return f"{self._script.path} is missing, out of date or differs from the MCP server; {advice}"
        if self.hooks:
            for event in self.hooks.layout.events:
                if event == self.hooks.layout.failure_event and self.hooks.lacks_failure_hook():
                    continue
                if not self.hooks.agrees_with(command, event):
                    path = self.hooks.file.path
                    return f"the {event} hook in {path} is missing or differs from the MCP server; {advice}"
        return server_problem(command, settings)

    def _add_entries(self, memory_dir: Path) -> None:
        """Edit the files in memory."""
        command = [*launcher(), "mcp", "--host", self._wiring.name, "--memory-dir", str(memory_dir)]
        self._server.install(command)
        if self.hooks:
            self.hooks.install(command)
        if self._script:
            self._script.install(command)

    def _files(self) -> list[SettingsFile]:
        if self.hooks and self.hooks.file is not self.server_file:
            return [self.server_file, self.hooks.file]
        return [self.server_file]

    def _changed_files(self) -> list[SettingsFile | ScriptFile]:
        files: list[SettingsFile | ScriptFile | None] = [*self._files(), self._script]
        return [file for file in files if file and file.is_changed]

    def _entries_in(self, file: SettingsFile | ScriptFile) -> str:
        """Return, in words, which of our entries go in a file."""
        if file is self._script:
            return "the plugin that runs the hook"
        entries = []
        if file is self.server_file:
            entries.append(f"the MCP server {self._wiring.server.name}")
        if self.hooks and file is self.hooks.file:
            *others, last = self.hooks.layout.events
            entries.append(f"the {', '.join(others)} and {last} hooks" if others else f"the {last} hook")
        return ", and ".join(entries)

    def _sections(self) -> list[_Section]:
        """Return all that our entries go into, innermost first."""
        innermost = [_Section(self.server_file, self._wiring.server.keys)]
        if self.hooks:
            for event in self.hooks.layout.events:
                innermost.append(_Section(self.hooks.file, [*self.hooks.layout.keys, event]))
        sections = []
        for file, keys in innermost:
            for depth in range(1, len(keys) + 1):
                sections.append(_Section(file, keys[:depth]))
        return sorted(sections, key=lambda section: len(section.keys), reverse=True)

    def _empty_places(self) -> dict[str, str]:
        """Return what the receipt must list: the name of each empty section, and of each blank file with its text."""
        places = {section.name: "" for section in self._sections() if section.is_empty}
        for file in self._files():
            if file.before is not None and _BLANK_FILE.fullmatch(file.before):
                places[file.path.name] = file.before.decode()
        if self.hooks and self.hooks.has_only_header():
            places[_HEADER] = ""
        return places

    def _receipt_write(self, data: bytes | None) -> _Write:
        return _Write(self._receipt_path, read_if_there(self._receipt_path), data)

    def _receipt(self) -> dict[str, str]:
        places: dict[str, str] = JsonFile(self._receipt_path).get([], {})
        return places
