"""The host `dsh`: reading its session logs, in format versions 3 and 4, and installing into its profiles."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from dshmem_core.plugin import DamagedError, Finding, Log, Message, Session, Settings, default_home, from_epoch
from dshmem_plugins.hosts.kit import Record, Records, first_text, text_of

# session.v4.jsonl.zstd
_LOG_NAME = re.compile(r"session(?:\.v(?P<version>\d+))?\.jsonl(?:\.zstd)?")
_FORMAT_VERSIONS = (3, 4)


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """Return what a folder holds; nothing if it is missing, unreadable or no folder."""
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _session_id(folder_name: str) -> str:
    """Return the id that a session's folder is named for. dsh writes each unusual UTF-16 unit as ~XXXX."""
    if "~" not in folder_name:
        return folder_name
    units = re.sub(r"~([0-9A-Fa-f]{4})", lambda found: chr(int(found[1], 16)), folder_name)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _newest_log(session_folder: str) -> Path | None:
    """Return the session's log in the highest format version, since dsh keeps the old one when it migrates."""
    versions = []
    for file in _entries(session_folder):
        if name := _LOG_NAME.fullmatch(file.name):
            versions.append((int(name["version"] or 0), file.path))
    if not versions:
        return None
    _, path = max(versions)
    return Path(path)


def _sender(event: Record) -> str | None:
    """Return who sent a message to the model, such as "user" or "schedule"; None for any other event."""
    if event["type"] != "user/message":
        return None
    kind: str | None = event["data"].get("source", {}).get("kind")
    return kind


def _message(event: Record, role: str, content: object, cwd: str) -> Message:
    return Message(event["seq"], role, text_of(content), from_epoch(event["time"] / 1000), cwd=cwd)


def _dialogue(events: Iterator[tuple[int, Record]], cwd: str) -> Session:
    """Return what the person typed and what the assistant answered to that."""
    copied_prompts: list[str] = []
    visited: list[str] = []
    messages: list[Message] = []
    is_answering_person = False
    for _, event in events:
        sender = _sender(event)
        if event["type"] == "session/end-seed" and event["data"].get("inherited"):
            copied_prompts += [message.text for message in messages if message.role == "user"]
            messages.clear()  # a fork starts with a copy of its parent
        elif event["type"] == "working-directory/change":
            cwd = event["data"].get("cwd") or cwd
            visited.append(cwd)
        elif sender == "schedule":
            is_answering_person = False  # the answer to a reminder is a report, which repeats without mattering
        elif event.get("surfaceOp", "append") != "append":
            continue  # a summary that compaction made
        elif sender == "user":
            is_answering_person = True
            messages.append(_message(event, "user", event["data"]["content"], cwd))
        elif event["type"] == "assistant/message" and is_answering_person:
            messages.append(_message(event, "assistant", event["data"]["message"]["content"], cwd))
    skip = "" if messages else "nobody typed in it"
    return Session(messages, skip, also_typed=copied_prompts, also_visited=visited)


class Dsh:
    """Reads the sessions in dsh's home. The installing code is imported on use, since every hook lists the logs."""

    def uses_memory(self, settings: Settings) -> bool:
        """Whether this is dsh's default memory directory, or one that a profile names."""
        memory_dir = settings.memory_dir.resolve()
        if memory_dir == (default_home() / "memory").resolve():
            return True
        if not _entries(default_home() / "profiles"):
            return False
        from dshmem_plugins.hosts.dsh.profiles import named_memory_dirs

        return memory_dir in named_memory_dirs()

    def logs(self, settings: Settings) -> Iterator[Log]:
        for project in _entries(default_home() / "sessions"):
            for session in _entries(project.path):
                if path := _newest_log(session.path):
                    yield Log(_session_id(session.name), path)

    def first_folder(self, log: Log) -> str:
        return first_text(log.path, lambda record: record.get("cwd"))

    def read(self, log: Log) -> Session:
        records = Records(log.path)
        events = iter(records)
        _, header = next(events, (0, {}))
        if header.get("type") != "session" or header.get("version") not in _FORMAT_VERSIONS:
            raise DamagedError(f"not a dsh log of format version 3 or 4 (it says {header.get('version')!r})")
        if header.get("origin") == "subagent":
            return Session(skip="a sub-agent's session")
        session = _dialogue(events, header.get("cwd") or "")
        return session._replace(warning=records.warning)

    def install(self, settings: Settings, profile: str | None) -> list[str]:
        from dshmem_plugins.hosts.dsh.profiles import chosen_profiles

        lines: list[str] = []
        for chosen in chosen_profiles(profile):
            lines += chosen.install(settings)
        return lines

    def uninstall(self, settings: Settings, profile: str | None) -> list[str]:
        from dshmem_plugins.hosts.dsh.profiles import chosen_profiles

        return [chosen.uninstall() for chosen in chosen_profiles(profile)]

    def check(self, settings: Settings) -> Iterator[Finding]:
        from dshmem_plugins.hosts.dsh.profiles import existing_profiles

        profiles = existing_profiles()
        for profile in profiles:
            yield from profile.check(settings)
        if not profiles:
            yield Finding(True, f"dsh: no profile in {default_home()}.")
        if not settings.model:  # which would take the place of dsh's own
            route = [part for part in (settings.organizer_provider, settings.organizer_model) if part]
            model = "/".join(route) or "dsh's default"
            yield Finding(True, f"Inside dsh: {model} is the organizer's model.")
