"""The host `codex`: reading Codex's logs, which it calls rollouts, and where its settings are.

A log may have the dialogue twice: as events that were shown to the person, and as messages that were sent to the
model. The events are cleaner, so the messages serve only where there are none.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dshmem_core.plugin import Finding, Log, Message, Session, Settings
from dshmem_plugins.hosts.kit import (
    Agent,
    Hooks,
    Record,
    Records,
    Server,
    Wiring,
    agent_folder,
    first_text,
    inner,
    session_of,
    text_of,
)
from dshmem_plugins.hosts.prompts import codex_words

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.installation import Installation

# rollout-2026-05-04T10-00-00-<id>.jsonl
_LOG_NAME = re.compile(r"rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?(?P<id>.+)\.jsonl(?:\.zst)?")
# A block of one element, which Codex adds to the person's message.
_ADDED_BLOCK = re.compile(r"(?s)<([a-z_]+)[ >].*</\1>")
# A UUID of version 7, which starts with the time of its making.
_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")
# By the type of an event, in its older and its newer form.
_ROLES = {"user_message": "user", "UserMessage": "user", "agent_message": "assistant", "AgentMessage": "assistant"}
# The kinds of record in a session in which nothing was said.
_BOOKKEEPING = {
    "message",
    "session_meta",
    "task_complete",
    "task_started",
    "thread_settings_applied",
    "token_count",
    "turn_aborted",
    "turn_context",
    "world_state",
}
# Codex hands an MCP server only the variables that its entry names.
_VARIABLES = ["CODEX_HOME", "CLAUDE_CONFIG_DIR", "DSH_HOME", "XDG_CACHE_HOME", "DSHMEM_API_KEY"]
_TAIL_BYTES = 4 * 2**20  # of a log; its latest command's record has up to a megabyte of output
TOOL_TIMEOUT_SECONDS = 600  # an organize run can outlast the usual minute
# What config.toml calls each event where it records the user's trust.
_STATE_LABELS = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "user_prompt_submit",
    "PostToolUse": "post_tool_use",
}
_TRUST_ADVICE = "Codex runs the hooks once you have trusted them in its /hooks."


class _Said(NamedTuple):
    """What an event or a message says."""

    role: str
    """Either "user" or "assistant"."""
    text: str
    """Empty if it is no part of the dialogue."""


def _home() -> Path:
    return agent_folder("CODEX_HOME", "~/.codex")


def _shown(payload: Record) -> _Said | None:
    """Return what an event of either form says, or None if it is no dialogue."""
    item = inner(payload, "item") if payload.get("type") == "item_completed" else payload
    role = _ROLES.get(str(item.get("type")))
    if role is None:
        return None
    if item.get("phase") == "commentary":  # a remark on work in progress is no answer
        return _Said(role, "")
    return _Said(role, text_of(item.get("message", item.get("content"))))


def _sent(payload: Record) -> _Said | None:
    """Return what a message to or from the model says, or None if it is no dialogue."""
    role = payload.get("role")
    blocks = payload.get("content")
    if role not in ("user", "assistant") or not isinstance(blocks, list) or payload.get("phase") == "commentary":
        return None
    texts = [text_of([block]) for block in blocks]
    if role == "user":
        texts = [text for text in texts if codex_words(text) and not _ADDED_BLOCK.fullmatch(text.strip())]
    return _Said(role, "\n".join(texts))


def _is_inherited(header: Record, turn_id: str) -> bool:
    """Whether a fork has this turn as a copy from its parent, which it has if the turn is older than the fork."""
    session_id = str(header.get("id"))
    if header.get("forked_from_id") and _TIMED_ID.fullmatch(turn_id) and _TIMED_ID.fullmatch(session_id):
        return turn_id < session_id
    return False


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


class _Dialogue:
    """What has been read of one log so far."""

    def __init__(self) -> None:
        self.header: Record = {}
        self._shown: list[Message] = []
        self._sent: list[Message] = []
        self._copied_prompts: list[str] = []
        self._other_kinds: set[str] = set()
        self._cwd = ""
        self._is_in_copied_turn = False
        self._last_event: _Said | None = None
        self._last_event_form = ""

    def add(self, line: int, record: Record) -> None:
        kind = record.get("type")
        payload = inner(record, "payload")
        if kind in ("session_meta", "turn_context"):
            self._cwd = str(payload.get("cwd") or self._cwd)
        if turn_id := payload.get("turn_id"):
            self._is_in_copied_turn = _is_inherited(self.header, str(turn_id))

        said = None
        if kind == "event_msg":
            said = _shown(payload)
        elif kind == "response_item":
            said = _sent(payload)
        if self._is_in_copied_turn:
            if said and said.role == "user":
                self._copied_prompts.append(codex_words(said.text))
            return
        if said is None:
            self._other_kinds.add(str(payload.get("type", kind)))
            return
        text = codex_words(said.text) if said.role == "user" else said.text
        if not text.strip():
            return

        message = Message(line, said.role, text, str(record.get("timestamp") or ""), cwd=self._cwd)
        if kind == "response_item":
            self._sent.append(message)
        else:
            self._add_event(message, said, form=payload["type"])

    def _add_event(self, message: Message, said: _Said, form: str) -> None:
        is_repeat_in_other_form = said == self._last_event and form != self._last_event_form
        if not is_repeat_in_other_form:
            self._shown.append(message)
        self._last_event = said
        self._last_event_form = form

    def session(self, warning: str) -> Session:
        has_events = any(message.role == "user" for message in self._shown)
        messages = self._shown if has_events else self._sent
        remote = str(inner(self.header, "git").get("repository_url") or "")
        session = session_of(messages, self._other_kinds - _BOOKKEEPING, warning)
        return session._replace(remote=remote, also_typed=self._copied_prompts)


class Codex(Agent):
    """Reads Codex's live and archived sessions, and installs into its user settings.

    With `read_exec`, the sessions of `codex exec` are read too.
    """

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
        records = Records(log.path, lenient=True)
        dialogue = _Dialogue()
        for line, record in records:
            if record.get("type") == "session_meta" and not dialogue.header:  # a later one is a fork's parent's
                dialogue.header = inner(record, "payload")
                if reason := self._reason_to_skip(dialogue.header):
                    return Session(skip=reason)
            dialogue.add(line, record)
        return dialogue.session(records.warning)

    def _reason_to_skip(self, header: Record) -> str:
        if inner(header, "source").keys() - {"custom"} or header.get("parent_thread_id"):
            return "a sub-agent's session"
        started_by = header.get("thread_source") or "user"
        if started_by != "user":
            return f"not started by a person, but by {started_by!s:.40}"
        if header.get("source") == "exec" and not self._read_exec:
            return "a `codex exec` session; {use: codex, exec: true} in `hosts` reads those"
        return ""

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
