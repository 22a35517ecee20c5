"""The host `codex`: where Codex's logs and settings are, and which of its sessions are a person's."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dshmem_core.plugin import Finding, Log, Session, Settings
from dshmem_plugins.hosts.kit import (
    Agent,
    Hooks,
    Record,
    Server,
    Wiring,
    agent_folder,
    first_text,
    inner,
)
from dshmem_plugins.hosts.kit.wiring import TOOL_TIMEOUT_SECONDS
from dshmem_plugins.hosts.prompts import CODEX_AGENT_THREADS

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.installation import Installation

# rollout-2026-05-04T10-00-00-<id>.jsonl
_LOG_NAME = re.compile(r"rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?(?P<id>.+)\.jsonl(?:\.zst)?")
# Codex hands an MCP server only the variables that its entry names.
_VARIABLES = [
    "CODEX_HOME",
    "CLAUDE_CONFIG_DIR",
    "GEMINI_CLI_HOME",
    "QWEN_HOME",
    "QWEN_RUNTIME_DIR",
    "COPILOT_HOME",
    "DSH_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "DSHMEM_API_KEY",
]
_TAIL_BYTES = 4 * 2**20  # of a log; its latest command's record has up to a megabyte of output
# What config.toml calls each event where it records the user's trust.
_STATE_LABELS = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "user_prompt_submit",
    "PostToolUse": "post_tool_use",
}
_TRUST_ADVICE = "Codex runs the hooks once you have trusted them in its /hooks."

_INSTRUCTION_BYTES = 32 * 1024  # the default of project_doc_max_bytes


def _home() -> Path:
    return agent_folder("CODEX_HOME", "~/.codex")


def command_failed(log: str, call_id: str) -> bool:
    """Whether the shell command that has just ended failed. Codex tells that to its log, and not to its hooks."""
    try:
        with open(log, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            lines = file.read().split(b"\n")
    except OSError:  # a session may have no log
        return False
    for line in reversed(lines):
        if call_id.encode() in line and b'"exit_code"' in line:
            try:
                payload = inner(json.loads(line), "payload")
            except ValueError:  # cut off, at either end of what was read
                continue
            command = inner(payload, "item") or payload  # the event's newer form, or its older
            if call_id in (command.get("id"), command.get("call_id")):
                return bool(command.get("exit_code"))
    return False


class Codex(Agent):
    """Reads Codex's live and archived sessions, and installs into its user settings.

    With `read_exec`, the sessions of `codex exec` are read too.
    """

    is_streamed = True

    def __init__(self, *, read_exec: bool) -> None:
        self._read_exec = read_exec

    def logs(self, settings: Settings) -> Iterator[Log]:
        for pattern in ("sessions/*/*/*/rollout-*", "archived_sessions/rollout-*"):
            for path in _home().glob(pattern):
                if name := _LOG_NAME.fullmatch(path.name):
                    yield Log(name["id"], path)

    def first_folder(self, log: Log) -> str:
        return first_text(log.path, lambda record: inner(record, "payload").get("cwd"))

    def read(self, log: Log) -> Session:
        from dshmem_plugins.hosts.codex_reading import read_session  # here, since every hook lists the logs

        return read_session(log, self._reason_to_skip)

    def read_on(self, log: Log, bookmark: str) -> Session | None:
        from dshmem_plugins.hosts.codex_reading import read_on

        return read_on(log, bookmark)

    def _reason_to_skip(self, header: Record) -> str:
        if inner(header, "source").keys() - {"custom"} or header.get("parent_thread_id"):
            return "a sub-agent's session"
        started_by = header.get("thread_source") or "user"
        if started_by != "user" and started_by not in CODEX_AGENT_THREADS:
            return f"not started by a person, but by {started_by!s:.40}"
        if header.get("source") == "exec" and not self._read_exec:
            return "a `codex exec` session; {use: codex, exec: true} in `hosts` reads those"
        return ""

    def loaded_files(self, folder: Path) -> Iterator[Path]:
        from dshmem_plugins.hosts.kit import instructions  # here, since few hooks need it

        folders = instructions.up_to_repository(folder)
        names = ("AGENTS.override.md", "AGENTS.md")
        yield from instructions.first_file(*(_home() / name for name in names))
        settings = [_home() / "config.toml", *(one / ".codex/config.toml" for one in folders)]
        if not instructions.is_set_in(settings, "project_doc_max_bytes", "project_root_markers", "untrusted"):
            found = [file for one in folders for file in instructions.first_file(*(one / name for name in names))]
            yield from instructions.fitting(found, _INSTRUCTION_BYTES)

    def wiring(self) -> Wiring:
        setting_variables = [f"DSHMEM_{name.upper()}" for name in Settings._fields if name != "memory_dir"]
        defaults = {"tool_timeout_sec": TOOL_TIMEOUT_SECONDS, "env_vars": _VARIABLES + setting_variables}
        return Wiring(
            "codex",
            Server(_home() / "config.toml", ["mcp_servers"], defaults),
            Hooks(_home() / "hooks.json", failure_event="PostToolUse", failure_matcher="Bash"),
            advice=f"Restart Codex. {_TRUST_ADVICE}",
        )

    def switches(self, installation: "Installation") -> Iterator[Finding]:
        config = installation.server_file
        for switch in ("features.hooks", "mcp_servers.dshmem.enabled"):
            if not config.get(switch.split("."), True):
                yield Finding(False, f"{switch} is false in {config.path}.")
        states = list(_hook_states(installation))
        if not all(state.get("enabled", True) for state in states):
            yield Finding(False, "a hook of dshmem is switched off in its /hooks.")
        if not all("trusted_hash" in state for state in states):
            yield Finding(True, _TRUST_ADVICE)


def _hook_states(installation: "Installation") -> Iterator[dict[str, object]]:
    """Yield what config.toml records of each of our hooks, which it knows by file, event and position."""
    hooks = installation.hooks
    if hooks is None:
        return
    for event, label in _STATE_LABELS.items():
        for *_, group, _, handler in hooks.ours(event):
            name = f"{hooks.file.path}:{label}:{group}:{handler}"
            yield installation.server_file.get(["hooks", "state", name], {})
