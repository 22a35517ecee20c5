"""Putting the MCP server and the hooks in an agent's settings files, taking them out, and checking them."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from dshmem_core.plugin import Finding, InputError, Settings, launcher, replace_file
from dshmem_plugins.commands.hook import EVENTS
from dshmem_plugins.commands.mcp.command import NEEDS_EXTRA
from dshmem_plugins.hosts.kit.config_files import JsonFile, Keys, SettingsFile, start_problem

_OUR_HOOK = re.compile(r"-m'? '?dshmem_core'? '?hook\b")
_BLANK = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\{\s*\}\s*)?")
# Uninstalling removes what it leaves empty. This file lists what the user had empty before, if there was any such.
_RECEIPT = "dshmem-install.json"


def _handler(server: Sequence[str]) -> dict[str, Any]:
    """The hook that goes with a server's command line. Both hosts hand it to a shell: on Windows, PowerShell."""
    words = [*server]
    words[words.index("mcp", 1)] = "hook"
    if os.name == "nt":
        quoted = ("'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'" for word in words)
        return {"type": "command", "command": "& " + " ".join(quoted), "shell": "powershell", "timeout": 10}
    return {"type": "command", "command": shlex.join(words), "timeout": 10}


def _write_all(changes: Mapping[Path, bytes | None]) -> None:
    """Write these files, where None takes one away; if one cannot be written, none is."""

    def put(path: Path, data: bytes | None) -> None:
        return path.unlink(missing_ok=True) if data is None else replace_file(path, data)

    done = {}
    try:
        for path, data in changes.items():
            before = path.read_bytes() if path.exists() else None
            put(path, data)
            done[path] = before
    except OSError as error:
        for written, before in done.items():
            put(written, before)
        raise InputError(f"{path} cannot be written: {error.strerror}. Nothing was changed.") from error


class Installer(NamedTuple):
    """One host's files, as read just now. `servers_key` is the table of MCP servers in `servers`.

    `defaults` are the further keys of a new server entry, and `advice` is what the user has left to do.
    """

    name: str
    hooks: JsonFile
    servers: SettingsFile
    servers_key: str
    defaults: Mapping[str, Any]
    advice: str

    @property
    def _server(self) -> Keys:
        return self.servers_key, "dshmem"

    @property
    def _receipt(self) -> JsonFile:
        return JsonFile(self.hooks.path.with_name(_RECEIPT))

    def our_hooks(self, event: str) -> list[tuple[str, str, int, str, int]]:
        """The keys of our handlers of an event. The user may have moved one into a group of their own."""
        return [
            ("hooks", event, group, "hooks", index)
            for group in range(len(self.hooks.get(["hooks", event], [])))
            for index, handler in enumerate(self.hooks.get(["hooks", event, group, "hooks"], []))
            if isinstance(handler, dict) and _OUR_HOOK.search(str(handler.get("command")))
        ]

    def _remove_hooks(self, places: Sequence[Keys]) -> None:
        for keys in reversed(places):
            self.hooks.remove(keys if len(self.hooks.get(keys[:-1], [])) > 1 else keys[:-2])

    def _containers(self) -> Iterator[tuple[str, SettingsFile, Keys]]:
        """What our entries go into, innermost first, each with its name in the receipt."""
        places: list[tuple[SettingsFile, Keys]] = [(self.hooks, ["hooks", event]) for event in EVENTS]
        for file, keys in (*places, (self.hooks, ["hooks"]), (self.servers, [self.servers_key])):
            yield "/".join(map(str, (file.path.name, *keys))), file, keys

    def _changed(self) -> dict[SettingsFile, str]:
        files = {self.servers: "the MCP server dshmem", self.hooks: f"the {' and '.join(EVENTS)} hooks"}
        return {file: what for file, what in files.items() if file.after != file.before}

    def install(self, settings: Settings) -> Iterator[str]:
        empty = {name: "" for name, file, keys in self._containers() if file.get(keys, None) in ({}, [])}
        for file in (self.hooks, self.servers):
            if file.before is not None and _BLANK.fullmatch(file.before):
                empty[file.path.name] = file.before.decode()
        command = [*launcher(), "mcp", "--host", self.name, "--memory-dir", str(settings.memory_dir)]
        entry, handler = self.servers.get(self._server, {}), _handler(command)
        if "url" in entry:
            raise InputError(f"{self.servers.path} has another MCP server named dshmem. Nothing was changed.")
        ours = {"command": command[0], "args": command[1:]}
        self.servers.set(self._server, {**(entry or ours), **self.defaults, **entry, **ours})
        for event in EVENTS:
            if places := self.our_hooks(event):  # it keeps its place, by which Codex remembers that it is trusted
                self._remove_hooks(places[1:])
                self.hooks.set([*places[0], "command"], handler["command"])
            else:
                self.hooks.set(["hooks", event], [*self.hooks.get(["hooks", event], []), {"hooks": [handler]}])
        changed, receipt = self._changed(), self._receipt
        notes = {receipt.path: json.dumps(receipt.get([], {}) | empty).encode()} if empty else {}
        _write_all(notes | {file.path: file.after for file in changed})
        yield from (f"Changed {file.path}: set {what}." for file, what in changed.items())
        state = "installed" if changed else "already installed"
        yield f"{self.name}: {state}, with the memory in {settings.memory_dir}. {self.advice}"
        if not find_spec("mcp"):
            yield f"Warning: {NEEDS_EXTRA}"

    def uninstall(self) -> Iterator[str]:
        if self.servers.get(self._server, {}).get("command"):
            self.servers.remove(self._server)
        for event in EVENTS:
            self._remove_hooks(self.our_hooks(event))
        changed, receipt = self._changed(), self._receipt
        was_empty = receipt.get([], {})
        for name, file, keys in self._containers():
            if file in changed and name not in was_empty and file.get(keys, None) in ({}, []):
                file.remove(keys)
        contents = {file.path: file.after for file in changed}
        for path, data in contents.items():
            if _BLANK.fullmatch(data or b"") and path.name in was_empty:
                contents[path] = was_empty[path.name].encode()
            elif _BLANK.fullmatch(data or b"") and not path.is_symlink():
                contents[path] = None
        _write_all(contents | {receipt.path: None})
        yield from (f"Changed {file.path}: removed {what}." for file, what in changed.items())
        yield f"{self.name}: {'uninstalled. The memory stays.' if changed else 'dshmem was not installed.'}"

    def _problem(self, settings: Settings) -> str:
        entry, again = self.servers.get(self._server, {}), f"run dshmem install {self.name}."
        command = [entry.get("command", ""), *self.servers.get([*self._server, "args"], [])]
        if "mcp" not in command[1:]:
            return f"{self.servers.path} lacks the MCP server; {again}"
        for event in EVENTS:
            found = [self.hooks.get([*keys, "command"], "") for keys in self.our_hooks(event)]
            if found != [_handler(command)["command"]]:
                return f"the {event} hook in {self.hooks.path} is missing or differs from the MCP server; {again}"
        named = command[command.index("--memory-dir") + 1 :] if "--memory-dir" in command else []
        config = {"memory_dir": named[0]} if named else {}
        if problem := start_problem(command[: command.index("mcp", 1)], config, settings):
            return problem
        served = subprocess.run(command, input="", capture_output=True, encoding="utf-8", timeout=60)
        return f"its MCP server does not start: {served.stderr.strip()}" if served.returncode else ""

    def check(self, settings: Settings, problems: Sequence[str], remark: str = "") -> list[Finding]:
        """`problems` and `remark` are what the host's own switches give rise to."""
        if not (self.servers.get(self._server, {}) or any(map(self.our_hooks, EVENTS))):
            return [Finding(True, f"{self.name}: sessions are read, but not installed (dshmem install {self.name}).")]
        found = [Finding(False, f"{self.name}: {why}") for why in (*problems, self._problem(settings)) if why]
        return found or [Finding(True, f"{self.name}: installed; it can start dshmem and uses this memory.{remark}")]
