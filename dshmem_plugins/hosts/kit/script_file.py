"""The plugin file of an agent that has no command hooks: a copy of the host's template, which runs `dshmem hook`."""

import json
from collections.abc import Sequence

from dshmem_core.plugin import InputError
from dshmem_plugins.hosts.kit.hook_entries import hook_command
from dshmem_plugins.hosts.kit.other_writers import read_if_there
from dshmem_plugins.hosts.kit.wiring import Script


class ScriptFile:
    """One such file, as read just now and as it is to be. None stands for no file."""

    def __init__(self, script: Script) -> None:
        self.path = script.path
        self._template = script.template.read_bytes()
        self.before = read_if_there(self.path)
        self.after = self.before

    @property
    def is_changed(self) -> bool:
        return self.after != self.before

    @property
    def is_ours(self) -> bool:
        """Whether the file is there and starts with the template's first line."""
        return (self.before or b"").startswith(self._template.splitlines()[0])

    def agrees_with(self, server_command: Sequence[str]) -> bool:
        """Whether it is this version's, and runs the same dshmem as the server."""
        return self.before == self._filled(server_command)

    def install(self, server_command: Sequence[str]) -> None:
        if self.before is not None and not self.is_ours:
            raise InputError(f"{self.path} is not dshmem's own file. Nothing was changed; rename it first.")
        self.after = self._filled(server_command)

    def uninstall(self) -> None:
        if self.is_ours:
            self.after = None

    def _filled(self, server_command: Sequence[str]) -> bytes:
        return self._template.replace(b"DSHMEM_HOOK", json.dumps(hook_command(server_command)).encode())
