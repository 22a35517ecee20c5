"""The host `claude-code`: reading Claude Code's logs, and where its settings are."""

import os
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
    work_folder,
)
from dshmem_plugins.hosts.kit.wiring import FAILURE_EVENT
from dshmem_plugins.hosts.prompts import claude_code_words

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.installation import Installation

# A record with any of these keys set is no part of the person's own dialogue.
_NOT_DIALOGUE = (
    "isSidechain",
    "isMeta",
    "teamName",
    "isCompactSummary",
    "isVisibleInTranscriptOnly",
    "isApiErrorMessage",
    "toolUseResult",
    "forkedFrom",
)
# The kinds of record in a session that was opened and closed again.
_BOOKKEEPING = {
    "agent-name",
    "ai-title",
    "api-request-route",
    "atis-latch",
    "attachment",
    "cost-state",
    "custom-title",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "progress",
    "queue-operation",
    "summary",
    "system",
    "worktree-state",
}


class _Said(NamedTuple):
    """What a message record says."""

    role: str
    """Either "user" or "assistant"."""
    text: str
    """Empty if the record is no part of the dialogue."""


def _home() -> Path:
    return agent_folder("CLAUDE_CONFIG_DIR", "~/.claude")


def _is_dialogue(record: Record) -> bool:
    return (
        not any(record.get(flag) for flag in _NOT_DIALOGUE)
        and inner(record, "origin").get("kind", "human") == "human"
        and record.get("promptSource") != "system"
        and record.get("commandMode", "prompt") == "prompt"
        and inner(record, "message").get("model") != "<synthetic>"
    )


def _is_tool_result(block: object) -> bool:
    return isinstance(block, dict) and block.get("type") == "tool_result"


def _said(record: Record) -> _Said | None:
    """Return what a record says, or None if it is no message."""
    attachment = inner(record, "attachment")
    if attachment.get("type") == "queued_command":  # typed while the assistant was at work
        role = "user"
        content = attachment.get("prompt")
        flags = record | attachment
    else:
        role = record.get("type", "")
        content = inner(record, "message").get("content")
        flags = record
    if role not in ("user", "assistant") or content is None:
        return None

    blocks = content if isinstance(content, list) else []
    if not _is_dialogue(flags) or any(map(_is_tool_result, blocks)):
        return _Said(role, "")
    if role == "assistant":
        return _Said(role, text_of(content))
    if not blocks:
        return _Said(role, claude_code_words(text_of(content)))
    texts = [claude_code_words(text_of([block])) for block in blocks]
    return _Said(role, "\n".join(text for text in texts if text))


def _all_typed(record: Record) -> list[str]:
    """Return what the person typed in a record, even if it is a fork's copy or follows a slash command."""
    if record.get("type") == "assistant":
        return []
    original = record | {"forkedFrom": None}
    said = _said(original)
    if said is None:
        return []
    text = text_of(inner(record, "message").get("content"))
    if _is_dialogue(original) and text.lstrip().startswith("<command-"):
        _, _, from_arguments = text.partition("<command-args>")
        return [from_arguments.partition("</command-args>")[0]]
    return [said.text]


class _Dialogue:
    """The messages of one log so far. A fork starts with a copy of its parent, which is left out."""

    def __init__(self, session_id: str) -> None:
        self.messages: list[Message] = []
        self.seen_ids: set[str] = set()
        self._session_id = session_id
        self._has_own_record = False
        self._has_own_prompt = False
        self._first_cwd = ""
        self._cwd = ""

    def add(self, line: int, record: Record, said: _Said) -> None:
        record_id = str(record.get("uuid") or line)
        if record_id in self.seen_ids:
            return
        self.seen_ids.add(record_id)

        # Older versions leave the parent's session id on the copied lines.
        if not self._has_own_record and record.get("sessionId") == self._session_id:
            self._has_own_record = True
            self.messages.clear()
        # Newer ones stamp them with the id of the fork's first prompt, which is not that of their turn.
        is_from_other_turn = record.get("turnPromptId") not in (None, record.get("promptId"))
        is_copied = is_from_other_turn and not self._has_own_prompt

        self._cwd = str(record.get("cwd") or self._cwd)
        self._first_cwd = self._first_cwd or self._cwd
        if is_copied or not said.text.strip():
            return
        if said.role == "user":
            self._has_own_prompt = True
        time = str(record.get("timestamp") or "")
        cwd = work_folder(self._first_cwd, self._cwd)
        self.messages.append(Message(line, said.role, said.text, time, cwd=cwd))


def _out_of_removed_worktrees(messages: list[Message], worktrees: list[Record]) -> list[Message]:
    """Return the messages, with the folder that a worktree was made from in place of one that has been removed."""
    made_from = {str(one.get("worktreePath")): str(one["originalCwd"]) for one in worktrees if one.get("originalCwd")}
    for worktree, original in made_from.items():
        if not os.path.exists(worktree):
            messages = [
                one._replace(cwd=original) if Path(one.cwd).is_relative_to(worktree) else one for one in messages
            ]
    return messages


class ClaudeCode(Agent):
    """Reads the sessions under Claude Code's `projects` folder, and installs into its user settings."""

    def logs(self, settings: Settings) -> Iterator[Log]:
        return (Log(path.stem, path) for path in _home().glob("projects/*/*.jsonl"))

    def first_folder(self, log: Log) -> str:
        return first_text(log.path, lambda record: record.get("cwd"))

    def read(self, log: Log) -> Session:
        if log.id.startswith("agent-"):
            return Session(skip="a sub-agent's session")
        records = Records(log.path, lenient=True)
        dialogue = _Dialogue(log.id)
        kinds = set()
        typed: list[str] = []
        visited: set[str] = set()
        worktrees: list[Record] = []
        for line, record in records:
            if record.get("type") == "worktree-state":
                worktrees.append(inner(record, "worktreeSession"))
            kinds.add(str(record.get("type")))
            typed += _all_typed(record)
            visited.add(str(record.get("cwd") or ""))
            if said := _said(record):
                dialogue.add(line, record, said)
        unknown = set() if dialogue.seen_ids else kinds - _BOOKKEEPING
        session = session_of(_out_of_removed_worktrees(dialogue.messages, worktrees), unknown, records.warning)
        return session._replace(also_typed=typed, also_visited=sorted(visited))

    def wiring(self) -> Wiring:
        servers = agent_folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json"
        return Wiring(
            "claude-code",
            Server(servers, defaults={"type": "stdio"}, lock=servers.with_name(".claude.json.lock")),
            Hooks(_home() / "settings.json", failure_event=FAILURE_EVENT),
            advice="Restart Claude Code.",
        )

    def switches(self, installation: "Installation") -> Iterator[Finding]:
        hooks = installation.hooks
        if hooks and hooks.file.get(["disableAllHooks"], False):
            yield Finding(False, f"disableAllHooks is set in {hooks.file.path}.")
