"""The host `claude-desktop`: where the app's settings are. Its chats leave no log on this machine."""

import sys
from collections.abc import Iterable
from pathlib import Path

from dshmem_core.plugin import Log, Session, Settings
from dshmem_plugins.hosts.kit import Agent, Server, Wiring, agent_folder

# In the app's Code tab, an entry of this file takes the place of Claude Code's own of the same name.
# That one knows the project, and this one does not.
_ENTRY_NAME = "dshmem-chat"


def _home() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "Claude"
    if sys.platform == "win32":
        packages = agent_folder("LOCALAPPDATA", "~/AppData/Local") / "Packages"
        packaged = sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude"))  # which hides the other from the app
        return packaged[0] if packaged else agent_folder("APPDATA", "~/AppData/Roaming") / "Claude"
    return agent_folder("XDG_CONFIG_HOME", "~/.config") / "Claude"


class ClaudeDesktop(Agent):
    """Installs the MCP server into the app's settings."""

    has_logs = False

    def logs(self, settings: Settings) -> Iterable[Log]:
        return []

    def read(self, log: Log) -> Session:
        return Session(skip="Claude Desktop keeps no logs")

    def wiring(self) -> Wiring:
        # The app starts a server in any folder, such as Windows' own, which must not pass for a project.
        no_project = ["--workspace", str(Path.home())]
        server = Server(_home() / "claude_desktop_config.json", name=_ENTRY_NAME, arguments=no_project)
        return Wiring("claude-desktop", server, advice="Quit Claude Desktop, and start it again.")
