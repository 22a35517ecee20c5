"""The host `copilot`: where GitHub Copilot CLI's logs and settings are."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dshmem_core.plugin import Finding, Log, Session, Settings
from dshmem_plugins.hosts.copilot_shell import SHELL_TOOLS
from dshmem_plugins.hosts.events import FAILURE_EVENT
from dshmem_plugins.hosts.kit import Agent, Hooks, Server, Wiring, agent_folder, first_text, inner
from dshmem_plugins.hosts.kit.wiring import TOOL_TIMEOUT_SECONDS

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.installation import Installation


def _home() -> Path:
    return agent_folder("COPILOT_HOME", "~/.copilot")


class Copilot(Agent):
    """Reads the sessions under Copilot CLI's `session-state` folder, and installs into its user settings."""

    is_streamed = True

    def logs(self, settings: Settings) -> Iterator[Log]:
        return (Log(path.parent.name, path) for path in _home().glob("session-state/*/events.jsonl"))

    def first_folder(self, log: Log) -> str:
        return first_text(log.path, lambda record: inner(inner(record, "data"), "context").get("cwd"))

    def read(self, log: Log) -> Session:
        from dshmem_plugins.hosts.copilot_log import read_session  # here, since every hook lists the logs

        return read_session(log)

    def read_on(self, log: Log, bookmark: str) -> Session | None:
        from dshmem_plugins.hosts.copilot_log import read_on

        return read_on(log, bookmark)

    def loaded_files(self, folder: Path) -> Iterator[Path]:
        from dshmem_plugins.hosts.kit import instructions  # here, since few hooks need it

        names = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md")
        yield _home() / "copilot-instructions.md"
        yield from (one / name for one in instructions.up_to_repository(folder) for name in names)

    def wiring(self) -> Wiring:
        server = {"type": "stdio", "tools": ["*"], "timeout": TOOL_TIMEOUT_SECONDS * 1000}
        hooks = Hooks(
            _home() / "hooks" / "dshmem.json",
            is_grouped=False,
            arguments=["--reply-key", "additionalContext"],
            failure_event="PostToolUse",  # a command that exits with an error is a successful call
            failure_matcher="|".join(SHELL_TOOLS),
            other_failure_event=FAILURE_EVENT,
            header={"version": 1},
            is_drop_in=True,
        )
        return Wiring("copilot", Server(_home() / "mcp-config.json", defaults=server), hooks, "Restart Copilot CLI.")

    def switches(self, installation: "Installation") -> Iterator[Finding]:
        from dshmem_plugins.hosts.kit.json_file import JsonFile

        settings = JsonFile(_home() / "settings.json", trailing_commas=True)
        if settings.get(["disableAllHooks"], False):
            yield Finding(False, f"disableAllHooks is set in {settings.path}.")
        if "dshmem" in settings.get(["disabledMcpServers"], []):
            yield Finding(False, f"dshmem is among the disabledMcpServers in {settings.path}.")
