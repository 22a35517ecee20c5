"""The host `dsh`: reading its session logs, in format versions 3 and 4, and installing into its profiles."""

import os
import re
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from dshmem_core.plugin import Finding, Log, Session, Settings, default_home, default_memory_dir
from dshmem_plugins.hosts.kit import first_text

# session.v4.jsonl.zstd
_LOG_NAME = re.compile(r"session(?:\.v(?P<version>\d+))?\.jsonl(?:\.zstd)?")
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md")
_INSTRUCTION_BYTES = 64 * 1024  # dsh leaves out what is past this, the broadest files first

loads_instructions = ContextVar("loads_instructions", default=True)
"""Whether the agent whose call is being answered loads those files. That depends on its profile and preset."""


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


class Dsh:
    """Reads the sessions in dsh's home. The other modules are imported on use, since every hook lists the logs."""

    is_streamed = True

    def loaded_files(self, folder: Path) -> Iterator[Path]:
        from dshmem_plugins.hosts.kit import instructions  # here, since few hooks need it

        if loads_instructions.get():
            found = [one / name for one in instructions.up_to_repository(folder) for name in _INSTRUCTION_FILES]
            yield from instructions.fitting(reversed([default_home() / "AGENTS.md", *found]), _INSTRUCTION_BYTES)

    def uses_memory(self, settings: Settings) -> bool:
        """Whether this is dsh's default memory directory, or one that a profile names."""
        memory_dir = settings.memory_dir.resolve()
        if memory_dir == default_memory_dir().resolve():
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
        from dshmem_plugins.hosts.dsh.log import read_session

        return read_session(log)

    def read_on(self, log: Log, bookmark: str) -> Session | None:
        from dshmem_plugins.hosts.dsh.log import read_on

        return read_on(log, bookmark)

    def is_here(self) -> bool:
        return any(default_home().glob("profiles/*/package.json"))

    def preview(self, settings: Settings) -> list[str]:
        from dshmem_plugins.hosts.dsh.profiles import existing_profiles

        return [line for profile in existing_profiles() for line in profile.preview(settings)]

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
