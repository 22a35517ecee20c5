"""The host `opencode`: where OpenCode's sessions and settings are."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dshmem_core.plugin import Finding, Log, Session, Settings
from dshmem_plugins.hosts.kit import Agent, Script, Server, Wiring, agent_folder
from dshmem_plugins.hosts.kit.wiring import TOOL_TIMEOUT_SECONDS

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.installation import Installation

_CONFIG_NAMES = ("opencode.jsonc", "opencode.json", "config.json")  # OpenCode merges them, and the first wins


def _config_folder() -> Path:
    """Return the folder of the user's own settings."""
    return agent_folder("XDG_CONFIG_HOME", "~/.config") / "opencode"


def _database() -> Path:
    folder = agent_folder("XDG_DATA_HOME", "~/.local/share") / "opencode"
    return folder / (os.environ.get("OPENCODE_DB") or "opencode.db")


def _config_file(folder: Path) -> Path:
    """Return the file that has our entry, or else the one that OpenCode itself would write."""
    existing = [folder / name for name in _CONFIG_NAMES if (folder / name).exists()]
    with_entry = [path for path in existing if b'"dshmem"' in path.read_bytes()]
    return (with_entry or existing or [folder / "opencode.json"])[0]


class OpenCode(Agent):
    """Reads the sessions in OpenCode's database, and installs the server and a plugin into its user settings."""

    def logs(self, settings: Settings) -> Iterable[Log]:
        if not _database().is_file():
            return []
        from dshmem_plugins.hosts.opencode.database import list_sessions

        return list_sessions(_database())

    def first_folder(self, log: Log) -> str:
        from dshmem_plugins.hosts.opencode.database import read_header

        header = read_header(log)
        return header.folder if header else ""

    def read(self, log: Log) -> Session:
        from dshmem_plugins.hosts.opencode.log import read_session  # here, since every hook lists the logs

        return read_session(log, _config_folder())

    def loaded_files(self, folder: Path) -> Iterator[Path]:
        """OpenCode 1 falls back on CLAUDE.md, but OpenCode 2 does not."""
        from dshmem_plugins.hosts.kit import instructions  # here, since few hooks need it

        return (one / "AGENTS.md" for one in (_config_folder(), *instructions.up_to_repository(folder)))

    def wiring(self) -> Wiring:
        folder = _config_folder()
        defaults = {"type": "local", "timeout": TOOL_TIMEOUT_SECONDS * 1000}
        return Wiring(
            "opencode",
            Server(_config_file(folder), ["mcp"], defaults, has_args=False, trailing_commas=True),
            script=Script(folder / "plugins" / "dshmem.js", Path(__file__).with_name("plugin.js")),
            advice="Restart OpenCode.",
        )

    def switches(self, installation: "Installation") -> Iterator[Finding]:
        config = installation.server_file
        if not config.get(["mcp", "dshmem", "enabled"], True):
            yield Finding(False, f"mcp.dshmem.enabled is false in {config.path}.")
