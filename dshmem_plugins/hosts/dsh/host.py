"""dsh's session logs, in format versions 3 and 4."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dshmem_core.plugin import DamagedError, Finding, Log, Message, Session, Settings, dsh_home, from_epoch
from dshmem_plugins.hosts.kit.jsonl import Records, text_of

_LOG = re.compile(r"session(?:\.v(\d+))?\.jsonl(?:\.zstd)?")
_VERSIONS = (3, 4)


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return list(entries)
    return []


def _session_id(folder_name: str) -> str:
    """dsh writes each unusual UTF-16 unit of an id as ~XXXX."""
    units = re.sub(r"~([0-9A-Fa-f]{4})", lambda found: chr(int(found[1], 16)), folder_name)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if "~" in folder_name else folder_name


def _dialogue(event: dict[str, Any]) -> tuple[str, Any] | None:
    """The role and content of what the person typed or the assistant answered. Compaction's summaries are neither."""
    if event.get("surfaceOp", "append") == "append":
        if event["type"] == "user/message" and event["data"].get("source", {}).get("kind") == "user":
            return "user", event["data"]["content"]
        if event["type"] == "assistant/message":
            return "assistant", event["data"]["message"]["content"]
    return None


class Dsh:
    def logs(self, settings: Settings) -> Iterator[Log]:
        for project in _entries(dsh_home() / "sessions"):
            for session in _entries(project.path):
                found = [
                    (int(name[1] or 0), file.path)
                    for file in _entries(session.path)
                    if (name := _LOG.fullmatch(file.name))
                ]
                if found:
                    yield Log(_session_id(session.name), Path(max(found)[1]))

    def read(self, log: Log) -> Session:
        records = Records(log.path)
        events = iter(records)
        header = next(events, (0, {}))[1]
        if header.get("type") != "session" or header.get("version") not in _VERSIONS:
            raise DamagedError(f"not a dsh log of format version 3 or 4 (it says {header.get('version')!r})")
        if header.get("origin") == "subagent":
            return Session(skip="a sub-agent's session")
        messages: list[Message] = []
        typed = False
        for _, event in events:
            if event["type"] == "session/end-seed" and event["data"].get("inherited"):
                messages.clear()  # a fork starts with a copy of its parent
            elif event["type"] == "user/message" and event["data"].get("source", {}).get("kind") == "schedule":
                typed = False  # the answer to a reminder is a report, which repeats without mattering
            elif (said := _dialogue(event)) and (typed := typed or said[0] == "user"):
                time, cwd = from_epoch(event["time"] / 1000), header.get("cwd") or ""
                messages.append(Message(event["seq"], said[0], text_of(said[1]), time, cwd=cwd))
        return Session(messages, "" if messages else "nobody typed in it", records.warning)

    def install(self, settings: Settings, profile: str | None) -> Iterable[str]:
        from dshmem_plugins.hosts.dsh.profiles import profiles

        return [line for one in profiles(profile) for line in one.install(settings)]

    def uninstall(self, settings: Settings, profile: str | None) -> Iterable[str]:
        from dshmem_plugins.hosts.dsh.profiles import profiles

        return [one.uninstall() for one in profiles(profile)]

    def check(self, settings: Settings) -> Iterable[Finding]:
        from dshmem_plugins.hosts.dsh.profiles import existing_profiles

        found = [finding for one in existing_profiles() for finding in one.check(settings)]
        return found or [Finding(True, f"dsh: no profile in {dsh_home()}.")]
