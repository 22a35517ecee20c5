"""The host `claude-code`: where Claude Code's logs and settings are."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dshmem_core.plugin import Finding, Log, Session, Settings
from dshmem_plugins.hosts.events import FAILURE_EVENT
from dshmem_plugins.hosts.kit import (
    Agent,
    Hooks,
    Server,
    Wiring,
    agent_folder,
    first_text,
)

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.installation import Installation


def _home() -> Path:
    return agent_folder("CLAUDE_CONFIG_DIR", "~/.claude")


class ClaudeCode(Agent):
    """Reads the sessions under Claude Code's `projects` folder, and installs into its user settings."""

    is_streamed = True

    def logs(self, settings: Settings) -> Iterator[Log]:
        return (Log(path.stem, path) for path in _home().glob("projects/*/*.jsonl"))

    def first_folder(self, log: Log) -> str:
        return first_text(log.path, lambda record: record.get("cwd"))

    def read(self, log: Log) -> Session:
        if log.id.startswith("agent-"):
            return Session(skip="a sub-agent's session")
        from dshmem_plugins.hosts.claude_code_reading import read_session  # here, since every hook lists the logs

        return read_session(log)

    def read_on(self, log: Log, bookmark: str) -> Session | None:
        from dshmem_plugins.hosts.claude_code_reading import read_on

        return read_on(log, bookmark)

    def loaded_files(self, folder: Path) -> Iterator[Path]:
        from dshmem_plugins.hosts.claude_code_files import loaded_files  # here, since few hooks need it

        return loaded_files(_home(), folder)

    def wiring(self) -> Wiring:
        servers = agent_folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json"
        # Without alwaysLoad, the first request does not wait for the server, and the model must search for a tool.
        defaults = {"type": "stdio", "alwaysLoad": True}
        return Wiring(
            "claude-code",
            Server(servers, defaults=defaults, lock=servers.with_name(".claude.json.lock")),
            Hooks(_home() / "settings.json", failure_event=FAILURE_EVENT),
            advice="Restart Claude Code.",
            program="claude",
        )

    def switches(self, installation: "Installation") -> Iterator[Finding]:
        hooks = installation.hooks
        if hooks and hooks.file.get(["disableAllHooks"], False):
            yield Finding(False, f"disableAllHooks is set in {hooks.file.path}.")
