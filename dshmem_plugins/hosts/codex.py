"""Codex: its rollouts, and where its settings are."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dshmem_core.plugin import Finding, Log, Message, Session, Settings
from dshmem_plugins.hosts.kit.agent import Agent, folder, inner, session_of
from dshmem_plugins.hosts.kit.jsonl import Records, text_of

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.installer import Installer

_ROLLOUT = re.compile(r"rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?(.+)\.jsonl(?:\.zst)?")
_ROLES = {"user_message": "user", "UserMessage": "user", "agent_message": "assistant", "AgentMessage": "assistant"}
_REQUEST = "## My request for Codex:"
_FRAGMENT = re.compile(r"(?s)# AGENTS\.md instructions.*|<([a-z_]+)[ >].*</\1>")
_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")
# What a session in which nothing was said holds.
_BOOKKEEPING = """session_meta turn_context world_state thread_settings_applied task_started task_complete turn_aborted
    token_count message""".split()  # noqa: SIM905
# Codex hands an MCP server only the variables that its entry names.
_VARIABLES = ["CODEX_HOME", "CLAUDE_CONFIG_DIR", "DSH_HOME", "XDG_CACHE_HOME", "DSHMEM_API_KEY"]
_TRUST = "Codex runs the hooks once you have trusted them in its /hooks."


def _home() -> Path:
    return folder("CODEX_HOME", "~/.codex")


def _shown(payload: dict[str, Any]) -> tuple[str, str] | None:
    """The role and text of an event of either dialogue form. Remarks on work in progress are no answer."""
    item = inner(payload, "item") if payload.get("type") == "item_completed" else payload
    if role := _ROLES.get(str(item.get("type"))):
        return role, "" if item.get("phase") == "commentary" else text_of(item.get("message", item.get("content")))
    return None


def _sent(payload: dict[str, Any]) -> tuple[str, str] | None:
    """The same of a message as the model saw it, without the fragments that Codex adds."""
    role, blocks = payload.get("role"), payload.get("content")
    if role not in ("user", "assistant") or not isinstance(blocks, list) or payload.get("phase") == "commentary":
        return None
    texts = (text_of([block]) for block in blocks)
    return role, "\n".join(text for text in texts if role != "user" or not _FRAGMENT.fullmatch(text.strip()))


def _is_inherited(meta: dict[str, Any], turn: str) -> bool:
    """Whether a fork has this turn as a copy from its parent: both ids start with the time of their making."""
    own = str(meta.get("id"))
    return bool(meta.get("forked_from_id") and _TIMED_ID.fullmatch(turn) and _TIMED_ID.fullmatch(own)) and turn < own


class Codex(Agent):
    def __init__(self, *, read_exec: bool) -> None:
        self._read_exec = read_exec

    def logs(self, settings: Settings) -> Iterator[Log]:
        for path in (*_home().glob("sessions/*/*/*/rollout-*"), *_home().glob("archived_sessions/rollout-*")):
            if name := _ROLLOUT.fullmatch(path.name):
                yield Log(name[1], path)

    def _skip(self, meta: dict[str, Any]) -> str:
        if inner(meta, "source").keys() - {"custom"} or meta.get("parent_thread_id"):
            return "a sub-agent's session"
        if (started_by := meta.get("thread_source") or "user") != "user":
            return f"not started by a person, but by {started_by!s:.40}"
        if meta.get("source") == "exec" and not self._read_exec:
            return "a `codex exec` session; {use: codex, exec: true} in `hosts` reads those"
        return ""

    def read(self, log: Log) -> Session:
        records, shown, sent, kinds = Records(log.path, lenient=True), list[Message](), list[Message](), set[str]()
        meta: dict[str, Any] = {}
        cwd, copied, last = "", False, None
        for number, record in records:
            kind, payload = record.get("type"), inner(record, "payload")
            if kind == "session_meta" and not meta and (why := self._skip(meta := payload)):
                return Session(skip=why)
            if kind in ("session_meta", "turn_context"):
                cwd = str(payload.get("cwd") or cwd)
            if turn := payload.get("turn_id"):
                copied = _is_inherited(meta, str(turn))
            said = _shown(payload) if kind == "event_msg" else _sent(payload) if kind == "response_item" else None
            if said is None:
                kinds.update([] if copied else [str(payload.get("type", kind))])
            elif not copied and said[1].strip():
                role, text = said
                text = text.split(_REQUEST, 1)[-1] if role == "user" else text
                message = Message(number, role, text, str(record.get("timestamp") or ""), cwd=cwd)
                if kind == "response_item":
                    sent.append(message)
                    continue
                if not (last and last[0] == said and last[1] != payload["type"]):  # a log may have it in both forms
                    shown.append(message)
                last = said, payload["type"]
        messages = shown if any(message.role == "user" for message in shown) else sent
        return session_of(messages, kinds.difference(_BOOKKEEPING), records.warning)

    def _installer(self) -> "Installer":
        from dshmem_plugins.hosts.kit.config_files import JsonFile
        from dshmem_plugins.hosts.kit.installer import Installer
        from dshmem_plugins.hosts.kit.toml_file import TomlFile

        variables = _VARIABLES + [f"DSHMEM_{name.upper()}" for name in Settings._fields if name != "memory_dir"]
        defaults = {"tool_timeout_sec": 600, "env_vars": variables}  # an organize run can outlast the usual minute
        hooks, servers = JsonFile(_home() / "hooks.json"), TomlFile(_home() / "config.toml")
        return Installer("codex", hooks, servers, "mcp_servers", defaults, f"Restart Codex. {_TRUST}")

    def check(self, settings: Settings) -> Iterable[Finding]:
        installer = self._installer()
        config, switches = installer.servers, (["features", "hooks"], ["mcp_servers", "dshmem", "enabled"])
        problems = [f"{'.'.join(keys)} is false in {config.path}." for keys in switches if not config.get(keys, True)]
        states = [
            config.get(["hooks", "state", f"{installer.hooks.path}:{label}:{keys[2]}:{keys[4]}"], {})
            for event, label in (("SessionStart", "session_start"), ("UserPromptSubmit", "user_prompt_submit"))
            for keys in installer.our_hooks(event)
        ]
        if not all(state.get("enabled", True) for state in states):
            problems.append("a hook of dshmem is switched off in its /hooks.")
        return installer.check(settings, problems, f" {_TRUST}" * (not all("trusted_hash" in one for one in states)))
