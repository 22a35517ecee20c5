"""Reading, setting and removing the entry that starts `dshmem mcp` in an agent's settings."""

from collections.abc import Sequence

from dshmem_core.plugin import InputError
from dshmem_plugins.hosts.kit.settings_file import SettingsFile
from dshmem_plugins.hosts.kit.wiring import Server

_ADDRESS_KEYS = ("url", "httpUrl", "serverUrl", "tcp")  # an entry with one names a remote server, so it is not ours


class ServerEntry:
    """Our entry in one settings file, which is laid out as `layout` says. A command leaves out `layout.arguments`."""

    def __init__(self, file: SettingsFile, layout: Server) -> None:
        self._file = file
        self._layout = layout
        self._keys = [*layout.keys, layout.name]

    def is_present(self) -> bool:
        return bool(self._file.get(self._keys, {}))

    def command(self) -> list[str]:
        """Return the program and its arguments; nothing if there is no entry that starts one."""
        if not self._file.get(self._keys, {}).get("command"):
            return []
        if self._layout.has_args:
            words = [self._file.get([*self._keys, "command"], ""), *self._file.get([*self._keys, "args"], [])]
        else:
            words = list(self._file.get([*self._keys, "command"], []))
        further = list(self._layout.arguments)
        if further and words[-len(further) :] == further:
            return words[: -len(further)]
        return words

    def install(self, command: Sequence[str]) -> None:
        entry = self._file.get(self._keys, {})
        if any(key in entry for key in _ADDRESS_KEYS):
            name = self._layout.name
            raise InputError(f"{self._file.path} has another MCP server named {name}. Nothing was changed.")
        words = [*command, *self._layout.arguments]
        if self._layout.has_args:
            entry["command"] = words[0]
            entry["args"] = words[1:]
        else:
            entry["command"] = words
        for key, value in self._layout.defaults.items():
            entry.setdefault(key, value)
        self._file.set(self._keys, entry)

    def uninstall(self) -> None:
        if self._file.get(self._keys, {}).get("command"):  # one with a URL is not ours
            self._file.remove(self._keys)
