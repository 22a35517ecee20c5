"""Finding, adding and removing the handlers that run `dshmem hook` in an agent's settings."""

import os
import re
import shlex
from collections.abc import Sequence

from dshmem_plugins.hosts.events import OCCASIONS
from dshmem_plugins.hosts.kit.settings_file import Keys, SettingsFile
from dshmem_plugins.hosts.kit.wiring import Hooks

# "python -m dshmem_core hook", as either shell has it.
_OUR_COMMAND = re.compile(r"-m'? '?dshmem_core'? '?hook\b")
# PowerShell takes the curly quotes for straight ones too.
_POWERSHELL_QUOTE = re.compile("['\u2018-\u201b]")


def _shell_line(words: Sequence[str]) -> str:
    """Return a command as a POSIX shell reads it; on Windows, as PowerShell does."""
    if os.name != "nt":
        return shlex.join(words)
    escaped = [_POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", word) for word in words]
    return "& " + " ".join(f"'{word}'" for word in escaped)


def hook_command(server_command: Sequence[str]) -> list[str]:
    """Return the command of the hook that has the same program and options as this server."""
    words = list(server_command)
    words[words.index("mcp", 1)] = "hook"
    return words


class HookEntries:
    """The hooks in one settings file, which are laid out as `layout` says."""

    def __init__(self, file: SettingsFile, layout: Hooks) -> None:
        self.file = file
        self.layout = layout

    def ours(self, event: str) -> list[Keys]:
        """Return the keys of our handlers of an event. The user may have moved one into a group of their own."""
        found: list[Keys] = []
        for list_keys in self._handler_lists(event):
            for index, handler in enumerate(self.file.get(list_keys, [])):
                if isinstance(handler, dict) and _OUR_COMMAND.search(str(handler.get("command"))):
                    found.append([*list_keys, index])
        return found

    def agrees_with(self, server_command: Sequence[str], event: str) -> bool:
        """Whether the event has exactly one handler of ours, which runs the same dshmem as the server."""
        commands = [self.file.get([*keys, "command"], "") for keys in self.ours(event)]
        return commands == [self._command(server_command, event)]

    def lacks_failure_hook(self) -> bool:
        """Whether the agent could have lessons brought back, but has no handler for that. The rest works without it."""
        return bool(self.layout.failure_event) and not self.ours(self.layout.failure_event)

    def install(self, server_command: Sequence[str]) -> None:
        """Give each event one handler, with the server's program and options."""
        if not self.file.get([], {}):
            for key, value in self.layout.header.items():
                self.file.set([key], value)
        for event in self.layout.events:
            command = self._command(server_command, event)
            if handlers := self.ours(event):
                # The first keeps its place, by which an agent may remember that the user trusts it.
                self._remove(handlers[1:])
                self.file.set([*handlers[0], "command"], command)
            else:
                self._add(event, command)

    def uninstall(self) -> None:
        """Remove all our handlers."""
        for event in self.layout.events:
            self._remove(self.ours(event))

    def has_only_header(self) -> bool:
        """Whether the file holds what a new one starts with, and nothing else."""
        return bool(self.layout.header) and self.file.get([], {}) == self.layout.header

    def remove_header(self) -> None:
        for key in reversed(list(self.layout.header)):
            self.file.remove([key])

    def _handler_lists(self, event: str) -> list[Keys]:
        event_keys = [*self.layout.keys, event]
        if not self.layout.is_grouped:
            return [event_keys]
        groups = self.file.get(event_keys, [])
        return [[*event_keys, index, "hooks"] for index in range(len(groups))]

    def _command(self, server_command: Sequence[str], event: str) -> str:
        words = [*hook_command(server_command), *self.layout.arguments]
        if event not in OCCASIONS:
            words += ["--on", self.layout.events[event]]
        return _shell_line(words)

    def _add(self, event: str, command: str) -> None:
        handler: dict[str, object] = {"type": "command", "command": command}
        if os.name == "nt":
            handler["shell"] = "powershell"
        handler.update(self.layout.defaults)
        entry: dict[str, object] = {"hooks": [handler]} if self.layout.is_grouped else handler
        if event == self.layout.failure_event and self.layout.failure_matcher:
            entry = {"matcher": self.layout.failure_matcher, **entry}
        event_keys = [*self.layout.keys, event]
        self.file.set(event_keys, [*self.file.get(event_keys, []), entry])

    def _remove(self, handlers: Sequence[Keys]) -> None:
        for keys in reversed(handlers):  # so that the positions of the others hold
            is_alone = len(self.file.get(keys[:-1], [])) == 1
            if self.layout.is_grouped and is_alone:
                self.file.remove(keys[:-2])  # its whole group
            else:
                self.file.remove(keys)
