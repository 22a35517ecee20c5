"""The event that an agent sends its hook: reading it, and telling what a person typed and what failed."""

import json
import os
import sys
from contextlib import suppress
from typing import Any, NamedTuple

from dshmem_core.plugin import DshmemError, InputError, decode
from dshmem_plugins.hosts.prompts import claude_code_words, codex_words, copilot_words, gemini_words, opencode_words

_CHUNK_BYTES = 2**20
_NOT_JSON = (ValueError, RecursionError, DshmemError)
_GEMINI_FAMILY = ("gemini", "qwen")
_PERSONS_SOURCES = ("", "user", "sdk")  # of a prompt in Claude Code; the others are its timers and notifications


class Event(NamedTuple):
    """What the agent sends. A field that is missing or of another type is empty."""

    host: str = ""
    """The agent's host, which comes from the command line."""
    hook_event_name: str = ""
    """The agent's name for the event."""
    session_id: str = ""
    """The id that the session's log has too."""
    agent_id: str = ""
    """Set only inside a sub-agent."""
    cwd: str = ""
    """The folder that the agent works in now."""
    transcript_path: str = ""
    """The session's log."""
    source: str = ""
    """Why a session starts, or who sent a prompt."""
    prompt: str = ""
    """What the person, or the agent itself, sent to the model."""
    tool_name: str = ""
    """The tool that was called."""
    tool_use_id: str = ""
    """The id of that call."""
    error: str = ""
    """What a failed call gave."""
    tool_response: str = ""
    """What a call gave, for an agent that sends no `error`."""
    is_interrupt: bool = False
    """Whether the person stopped the call."""

    def typed(self) -> str:
        """Return the person's own part of the prompt."""
        if self.agent_id:
            return ""
        if self.host in _GEMINI_FAMILY:
            return gemini_words(self.prompt)
        if self.host == "claude-code":
            return claude_code_words(self.prompt) if self.source in _PERSONS_SOURCES else ""
        if self.host == "codex":
            return codex_words(self.prompt)
        if self.host == "copilot":
            return copilot_words(self.prompt)
        if self.host == "opencode":
            return opencode_words(self.prompt)
        return self.prompt

    def is_start_heard(self) -> bool:
        """Whether a start event's answer reaches the model. An older Qwen Code, without this variable, drops it."""
        return self.host != "qwen" or "QWEN_CODE_SESSION_ID" in os.environ

    def races_with_prompt(self) -> bool:
        """Whether this start event's agent runs the first prompt's hook without waiting for the answer to this one."""
        return self.host == "copilot"

    def has_lost_snapshot(self) -> bool:
        """Whether the snapshot has left the model's context, in an agent that sends no start event after that."""
        if self.host != "gemini":
            return False
        from dshmem_plugins.hosts.gemini_context import has_lost_snapshot

        return has_lost_snapshot(self.transcript_path)

    def failure(self) -> str:
        """Return the output of the tool call if it failed, and was neither ours nor stopped by the person; else ""."""
        if self.is_interrupt or "dshmem" in self.tool_name or self.tool_name.startswith("memory_"):
            return ""
        if self.host in _GEMINI_FAMILY:
            from dshmem_plugins.hosts.gemini_parts import shell_report

            report = shell_report(self.error or self.tool_response)  # Gemini CLI tells of every command
            if report is None:
                return self.error
            return report.output if report.failed else ""
        if self.error:
            return _without_exit_code(self.error)
        if self.host == "codex" and self.hook_event_name == "PostToolUse":  # which follows every command
            from dshmem_plugins.hosts.codex import command_failed

            if not command_failed(self.transcript_path, self.tool_use_id):
                return ""
        return self.tool_response


def _without_exit_code(error: str) -> str:
    """Return a failed command's output without Claude Code's first line, which says nothing of the cause."""
    first_line, _, rest = error.partition("\n")
    return rest if first_line.removeprefix("Exit code ").isdigit() else error


def read_event(host: str) -> Event:
    """Return the event on standard input. If `host` is empty, the event tells which it is."""
    try:
        fields = _read_json()
    except _NOT_JSON as error:
        raise InputError(f"Standard input must be a hook event, one JSON object ({error}).") from error
    if not isinstance(fields, dict):
        raise InputError("Standard input must be a hook event, one JSON object.")
    host = host or _guess_host(fields)
    fields = _usual_fields(host, fields)
    for name in ("error", "tool_response"):
        if isinstance(fields.get(name), dict):  # such as {"message": ...} or {"stdout": ..., "stderr": ...}
            fields[name] = "\n".join(value for value in fields[name].values() if isinstance(value, str))
    defaults = Event._field_defaults
    known = {name: fields[name] for name, default in defaults.items() if isinstance(fields.get(name), type(default))}
    event = Event(**known)
    return event._replace(host=host)


def _usual_fields(host: str, fields: dict[str, Any]) -> dict[str, Any]:
    """Return an event's fields under the names that `Event` has."""
    if host == "cursor":
        from dshmem_plugins.hosts import cursor

        return cursor.usual_fields(fields)
    if host == "copilot":
        from dshmem_plugins.hosts import copilot_shell

        return copilot_shell.usual_fields(fields)
    if host == "claude-code" and "cursor_version" in fields:
        return {}  # Cursor runs Claude Code's hooks as well as its own; an event with no name gets no answer
    return fields


def _read_json() -> Any:
    """Return what standard input holds as soon as that is a whole object, since an agent may leave it open."""
    data = bytearray()
    while chunk := os.read(sys.stdin.fileno(), _CHUNK_BYTES):
        data += chunk
        if chunk.rstrip().endswith(b"}"):
            with suppress(*_NOT_JSON):
                return json.loads(decode(bytes(data)))
    return json.loads(decode(bytes(data)))


def _guess_host(fields: dict[str, object]) -> str:
    """Return the host of a hook that was written without --host. Codex sends no log, or one named rollout-*."""
    if "cursor_version" in fields:
        return "cursor"
    log = fields.get("transcript_path")
    if not isinstance(log, str) or os.path.basename(log).startswith("rollout-"):
        return "codex"
    return "claude-code"
