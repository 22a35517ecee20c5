"""Listing, reading and checking the sessions of the host `files`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dshmem_core.plugin import DamagedError, Finding, InputError, Log, Message, Session, Settings

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.bookmarks import Bookmark

_SPEAKERS = ("user", "assistant")
_ROLES = (*_SPEAKERS, "system", "developer", "tool", "function")
_SUFFIX = ".jsonl"


def _role(record: dict[str, Any], line: int) -> str:
    role = str(record.get("role")).strip().lower()
    if role not in _ROLES:
        raise DamagedError('it needs a "role" of "user" or "assistant"', line)
    return role


def _content(record: dict[str, Any], role: str, line: int) -> object:
    """Return a record's content. It may be null, as in a tool call, and only a user's message must have the key."""
    content = record.get("content")
    is_missing = "content" not in record and role == "user"
    if is_missing or not isinstance(content, str | list | None):
        raise DamagedError('it needs a "content" that is text', line)
    return content


def _optional_text(record: dict[str, Any], key: str, line: int) -> str:
    value = record.get(key) or ""
    if not isinstance(value, str):
        raise DamagedError('"time" (ISO 8601), "name" and "cwd" must be text', line)
    return value


def _absolute(folder: str, log: Log) -> str:
    return str(Path(log.path.parent, os.path.expanduser(folder)))


def _logs_in(folder: Path | None) -> Iterator[Log]:
    if not folder or not folder.is_dir():
        return
    for name in os.listdir(folder):
        if name.lower().endswith(_SUFFIX) and not name.startswith("."):
            yield Log(name[: -len(_SUFFIX)], folder / name)


class Files:
    """Reads `sessions_dir`, and what `Memory.add` has kept. Each line of a file is a chat message."""

    is_shared = True  # the user put them there to be organized, and they belong to no agent
    is_streamed = True

    def logs(self, settings: Settings) -> Iterator[Log]:
        yield from _logs_in(settings.sessions_dir)
        yield from _logs_in(settings.conversations_dir)

    def first_folder(self, log: Log) -> str:
        from dshmem_plugins.hosts.kit import first_text  # here, since every snapshot lists the logs

        folder = first_text(log.path, lambda record: record.get("cwd"))
        return _absolute(folder, log) if folder else ""

    def read(self, log: Log) -> Session:
        return self._read(log, None)

    def read_on(self, log: Log, bookmark: str) -> Session | None:
        from dshmem_plugins.hosts.kit.bookmarks import read_bookmark

        after = read_bookmark(log.path, bookmark)
        if after is None:
            return None
        session = self._read(log, after)
        names_first_folder = not after.state and any(message.cwd for message in session.messages)
        return None if names_first_folder else session

    def _read(self, log: Log, after: "Bookmark | None") -> Session:
        from dshmem_plugins.hosts.kit import Records, text_of  # here, since every snapshot lists the logs
        from dshmem_plugins.hosts.kit.spool import Spool
        from dshmem_plugins.hosts.kit.transcript import objects, pasted_spans

        records = Records(log.path, after=after)
        messages = Spool(make=Message._make)
        cwd = after.state if after else ""
        for line, record in records:
            role = _role(record, line)
            text = text_of(_content(record, role, line))
            if role not in _SPEAKERS:  # it is never used, and a tool's output may be most of a log
                text = ""
            time = _optional_text(record, "time", line)
            name = _optional_text(record, "name", line)
            if folder := _optional_text(record, "cwd", line):
                cwd = _absolute(folder, log)
            blocks = objects(record.get("content"))
            calls_tool = bool(record.get("tool_calls")) or any(block.get("type") == "tool_use" for block in blocks)
            pasted = pasted_spans(text) if role == "user" else ()
            messages.append(Message(line, role, text, time, name, cwd, is_narration=calls_tool, pasted=pasted))
        # What was said before any folder was named belongs to the first.
        first_cwd = next((message.cwd for message in messages if message.cwd), "")
        for position, message in enumerate(messages):
            if message.cwd == first_cwd:
                break
            messages[position] = message._replace(cwd=first_cwd)
        return Session(messages.finished(), warning=records.warning, bookmark=records.bookmark(cwd))

    def install(self, settings: Settings, profile: str | None) -> Iterable[str]:
        raise InputError("The files host needs no installing: set sessions_dir to a folder of <id>.jsonl files.")

    uninstall = install

    def check(self, settings: Settings) -> Iterator[Finding]:
        folder = settings.sessions_dir
        if not folder:
            return
        if not folder.is_dir():
            yield Finding(False, f"files: {folder} is not a folder.")
            return
        count = len(list(_logs_in(folder)))
        noun = "session" if count == 1 else "sessions"
        yield Finding(True, f"files: {folder} holds {count} {noun}.")
