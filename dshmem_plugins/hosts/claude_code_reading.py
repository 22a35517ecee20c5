"""Going through one of Claude Code's logs, whole or from a bookmark. `claude_code_log` knows what its records mean."""

import os
from pathlib import Path

from dshmem_core.plugin import Log, Message, Session, ShellCommand
from dshmem_plugins.hosts.claude_code_log import Reader
from dshmem_plugins.hosts.kit import Record, Records, inner
from dshmem_plugins.hosts.kit.bookmarks import note_open_calls, read_bookmark
from dshmem_plugins.hosts.kit.spool import Spool

# The kinds of record in a session that was opened and closed again.
_BOOKKEEPING = {
    "agent-name",
    "ai-title",
    "api-request-route",
    "atis-latch",
    "attachment",
    "bridge-session",
    "cost-state",
    "custom-title",
    "file-history-delta",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "summary",
    "system",
    "worktree-state",
}


def _placed(session: Session, worktrees: list[Record]) -> Session:
    """Return the session with a folder for what was queued before the log named one, and none in a removed worktree."""
    made_from = {str(one.get("worktreePath")): str(one["originalCwd"]) for one in worktrees if one.get("originalCwd")}
    removed = {worktree: original for worktree, original in made_from.items() if not os.path.exists(worktree)}
    first = next((message.cwd for message in session.messages if message.cwd), "")

    def folder(cwd: str) -> str:
        cwd = cwd or first
        for worktree, original in removed.items():
            if Path(cwd).is_relative_to(worktree):
                cwd = original
        return cwd

    if not removed and all(message.cwd for message in session.messages) and all(one.cwd for one in session.commands):
        return session
    messages = Spool((message._replace(cwd=folder(message.cwd)) for message in session.messages), Message._make)
    commands = Spool((command._replace(cwd=folder(command.cwd)) for command in session.commands), ShellCommand._make)
    return session._replace(messages=messages.finished(), commands=commands.finished())


def read_session(log: Log) -> Session:
    """Return what a log holds."""
    return _read(Records(log.path, lenient=True), Reader(log.id), [], {})


def read_on(log: Log, bookmark: str) -> Session | None:
    """Return what a log has gained since a bookmark; None if that changes what came before."""
    after = read_bookmark(log.path, bookmark)
    if after is None:
        return None
    state, worktrees, call_offsets = after.state
    records = Records(log.path, lenient=True, after=after)
    reader = Reader(log.id)
    reader.resume(after.lines, state, {call_id: records.at(offset) for call_id, offset in call_offsets.items()})
    session = _read(records, reader, worktrees, call_offsets)
    return None if reader.transcript.needs_whole_log or reader.ids.is_in_doubt else session


def _read(records: Records, reader: Reader, worktrees: list[Record], call_offsets: dict[str, int]) -> Session:
    kinds = set()
    visited: set[str] = set()
    for line, record in records:
        if record.get("type") == "worktree-state":
            worktree = inner(record, "worktreeSession")
            worktrees.append({key: worktree.get(key) for key in ("worktreePath", "originalCwd")})
        kinds.add(str(record.get("type")))
        visited.add(str(record.get("cwd") or ""))
        reader.add(line, record)
        note_open_calls(call_offsets, reader.open_calls, records.offset)
    unknown = set() if reader.ids.message_count else kinds - _BOOKKEEPING
    session = _placed(reader.transcript.session(unknown, records.warning), worktrees)
    state = reader.state()
    open_calls = {call_id: call_offsets[call_id] for call_id in reader.open_calls}
    bookmark = records.bookmark([state, worktrees, open_calls]) if state else ""
    return session._replace(also_typed=reader.typed.finished(), also_visited=sorted(visited), bookmark=bookmark)
