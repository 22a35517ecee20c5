"""The host `qwen`: where Qwen Code's logs and settings are. It grew out of Gemini CLI, and shares some of its forms."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dshmem_core.plugin import Finding, Log, Session, Settings
from dshmem_plugins.hosts.events import FAILURE_EVENT
from dshmem_plugins.hosts.gemini import HANDLER_DEFAULTS, server_switches
from dshmem_plugins.hosts.kit import Agent, Hooks, Server, Wiring, agent_folder, first_text

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.installation import Installation


def _home() -> Path:
    return agent_folder("QWEN_HOME", "~/.qwen")


class Qwen(Agent):
    """Reads the chats under Qwen Code's `projects` folder, and installs into its user settings."""

    is_streamed = True

    def logs(self, settings: Settings) -> Iterator[Log]:
        projects = agent_folder("QWEN_RUNTIME_DIR", str(_home())) / "projects"
        paths = [*projects.glob("*/chats/archive/*.jsonl"), *projects.glob("*/chats/*.jsonl")]
        by_id = {path.stem: path for path in paths if "." not in path.stem}  # ID.KIND.jsonl is no chat
        return (Log(session, path) for session, path in by_id.items())

    def first_folder(self, log: Log) -> str:
        return first_text(log.path, lambda record: record.get("cwd"))

    def read(self, log: Log) -> Session:
        from dshmem_plugins.hosts.qwen_log import read_session  # here, since every hook lists the logs

        return read_session(log)

    def read_on(self, log: Log, bookmark: str) -> Session | None:
        from dshmem_plugins.hosts.qwen_log import read_on

        return read_on(log, bookmark)

    def loaded_files(self, folder: Path) -> Iterator[Path]:
        from dshmem_plugins.hosts.kit import instructions  # here, since few hooks need it

        settings = [_home() / "settings.json", folder / ".qwen/settings.json"]
        if not instructions.is_set_in(settings, "fileName", "contextFileName", "folderTrust"):
            folders = (_home(), *instructions.up_to_repository(folder))
            yield from (one / name for one in folders for name in ("QWEN.md", "AGENTS.md"))

    def wiring(self) -> Wiring:
        path = _home() / "settings.json"
        return Wiring(
            "qwen",
            Server(path, defaults={"alwaysLoadTools": True}),  # or the model must search for a tool before it notes
            Hooks(path, failure_event=FAILURE_EVENT, defaults=HANDLER_DEFAULTS),
            advice="Restart Qwen Code.",
        )

    def switches(self, installation: "Installation") -> Iterator[Finding]:
        file = installation.server_file
        yield from server_switches(file)
        if file.get(["disableAllHooks"], False):
            yield Finding(False, f"disableAllHooks is set in {file.path}.")
