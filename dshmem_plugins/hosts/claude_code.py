"""Claude Code: its transcripts, and where its settings are."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dshmem_core.plugin import Finding, Log, Message, Session, Settings
from dshmem_plugins.hosts.kit.agent import Agent, folder, inner, session_of, work_folder
from dshmem_plugins.hosts.kit.jsonl import Records, text_of

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.installer import Installer

_NOT_DIALOGUE = """isSidechain isMeta teamName isCompactSummary isVisibleInTranscriptOnly isApiErrorMessage
    toolUseResult forkedFrom""".split()  # noqa: SIM905
_PLUMBING = re.compile(
    r"<(?:local-command-\w+|bash-(?:input|stdout|stderr)|session-start-hook|tick|goal|teammate-message)[ >]"
    r"|\[Request interrupted by user"
)
_INJECTED = """system-reminder ide_opened_file ide_selection command-message task-notification user-prompt-submit-hook
    persisted-output claude-mem-context""".split()  # noqa: SIM905
# What a session that was opened and closed again holds.
_BOOKKEEPING = """system attachment progress summary custom-title ai-title agent-name queue-operation last-prompt mode
    permission-mode file-history-snapshot api-request-route atis-latch cost-state""".split()  # noqa: SIM905


def _home() -> Path:
    return folder("CLAUDE_CONFIG_DIR", "~/.claude")


def _own_words(text: str) -> str:
    for tag in _INJECTED:
        head, closing, tail = text.rpartition(f"</{tag}>")  # so that an unclosed tag costs no search
        text = re.sub(rf"(?s)<{tag}[ >].*?</{tag}>", "", head + closing) + tail if closing else text
    return "" if _PLUMBING.match(text.lstrip()) or "<command-name>" in text else text


def _is_dialogue(record: dict[str, Any]) -> bool:
    return (
        not any(record.get(flag) for flag in _NOT_DIALOGUE)
        and inner(record, "origin").get("kind", "human") == "human"
        and record.get("promptSource") != "system"
        and record.get("commandMode", "prompt") == "prompt"
        and inner(record, "message").get("model") != "<synthetic>"
    )


def _said(record: dict[str, Any]) -> tuple[str, str] | None:
    """A message's role and text, which is empty if it is no part of the dialogue. None for another kind of record."""
    role, attachment = record.get("type"), inner(record, "attachment")
    if attachment.get("type") == "queued_command":  # typed while the assistant was at work
        role, content, record = "user", attachment.get("prompt"), record | attachment
    else:
        content = inner(record, "message").get("content")
    if role not in ("user", "assistant") or content is None:
        return None
    blocks = content if isinstance(content, list) else []
    if not _is_dialogue(record) or any(isinstance(one, dict) and one.get("type") == "tool_result" for one in blocks):
        return role, ""
    if role == "assistant":
        return role, text_of(content)
    texts = [text_of([one]) for one in blocks] or [text_of(content)]
    return role, "\n".join(filter(None, map(_own_words, texts)))


class ClaudeCode(Agent):
    def logs(self, settings: Settings) -> Iterator[Log]:
        return (Log(path.stem, path) for path in _home().glob("projects/*/*.jsonl"))

    def read(self, log: Log) -> Session:
        if log.id.startswith("agent-"):
            return Session(skip="a sub-agent's session")
        records, messages, seen, kinds = Records(log.path, lenient=True), list[Message](), set[str](), set[str]()
        start, cwd, is_own, typed = "", "", False, False
        for number, record in records:
            kinds.add(str(record.get("type")))
            if (said := _said(record)) is None or (uuid := str(record.get("uuid") or number)) in seen:
                continue
            seen.add(uuid)
            # A fork starts with a copy of its parent. Older versions leave the parent's session id on those lines;
            # newer ones stamp them with the id of the fork's first prompt, which is not that of their turn.
            if not is_own and (is_own := record.get("sessionId") == log.id):
                messages.clear()
            copied = not typed and record.get("turnPromptId") not in (None, record.get("promptId"))
            cwd = str(record.get("cwd") or cwd)
            start = start or cwd
            if said[1].strip() and not copied:
                typed |= said[0] == "user"
                time = str(record.get("timestamp") or "")
                messages.append(Message(number, *said, time, cwd=work_folder(start, cwd)))
        return session_of(messages, set() if seen else kinds.difference(_BOOKKEEPING), records.warning)

    def _installer(self) -> "Installer":
        from dshmem_plugins.hosts.kit.config_files import JsonFile
        from dshmem_plugins.hosts.kit.installer import Installer

        hooks, servers = (
            JsonFile(_home() / "settings.json"),
            JsonFile(folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json"),
        )
        return Installer("claude-code", hooks, servers, "mcpServers", {"type": "stdio"}, "Restart Claude Code.")

    def check(self, settings: Settings) -> Iterable[Finding]:
        installer = self._installer()
        off = installer.hooks.get(["disableAllHooks"], False)
        return installer.check(settings, [f"disableAllHooks is set in {installer.hooks.path}."] * off)
