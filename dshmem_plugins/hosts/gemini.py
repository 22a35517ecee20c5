"""The host `gemini`: where Gemini CLI's logs and settings are."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from dshmem_core.plugin import Finding, Log, Session, Settings, log_failure
from dshmem_plugins.hosts.gemini_parts import SHELL_TOOL
from dshmem_plugins.hosts.kit import Agent, Hooks, Server, Wiring, agent_folder, inner

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.installation import Installation
    from dshmem_plugins.hosts.kit.settings_file import SettingsFile

HANDLER_DEFAULTS = {"name": "dshmem", "timeout": 10_000}  # the timeout is in milliseconds
_SESSION_ID = re.compile(rb'"sessionId":\s*"([\w.-]+)"')
_HEADER_BYTES = 1024


def _home() -> Path:
    return agent_folder("GEMINI_CLI_HOME", "~") / ".gemini"


def _session_id(path: Path) -> str:
    """Return the id that a log starts with, and that the hook is sent. The file's name has only 8 characters of it."""
    try:
        with open(path, "rb", buffering=0) as file:
            found = _SESSION_ID.search(file.read(_HEADER_BYTES))
    except OSError as error:  # reading the whole log will report it
        log_failure(f"Looking at the start of {path}", error)
        return path.stem
    return found[1].decode() if found else path.stem


def _fullness(path: Path) -> tuple[bool, int]:
    """Rank the files of one session. Resuming copies an old .json log into a .jsonl, and may leave a bare header."""
    with suppress(OSError):
        return path.suffix == ".jsonl", path.stat().st_size
    return False, 0


def server_switches(file: "SettingsFile") -> Iterator[Finding]:
    """Yield a problem if the lists of allowed and excluded servers, which Qwen Code has too, leave dshmem out."""
    allowed: list[object] = file.get(["mcp", "allowed"], [])
    if allowed and "dshmem" not in allowed:
        yield Finding(False, f"mcp.allowed in {file.path} lacks dshmem.")
    if "dshmem" in file.get(["mcp", "excluded"], []):
        yield Finding(False, f"mcp.excluded in {file.path} has dshmem.")


class Gemini(Agent):
    """Reads the chats under Gemini CLI's `tmp` folder, and installs into its user settings."""

    is_streamed = True

    def logs(self, settings: Settings) -> Iterator[Log]:
        paths: dict[str, Path] = {}
        for path in _home().glob("tmp/*/chats/session-*.json*"):
            if path.suffix in (".json", ".jsonl"):
                session = _session_id(path)
                if session not in paths or _fullness(path) > _fullness(paths[session]):
                    paths[session] = path
        return (Log(session, path) for session, path in paths.items())

    def first_folder(self, log: Log) -> str:
        """Return the folder of all the chats beside this one, since a log names none."""
        try:
            return (log.path.parents[1] / ".project_root").read_text("utf-8").strip()
        except (OSError, UnicodeDecodeError):
            return ""

    def read(self, log: Log) -> Session:
        folder = self.first_folder(log)
        if not folder:  # so neither its project nor `exclude` could be heeded
            return Session(skip="Gemini CLI has not recorded its folder")
        from dshmem_plugins.hosts.gemini_log import read_session  # here, since every hook lists the logs

        return read_session(log, folder)

    def loaded_files(self, folder: Path) -> Iterator[Path]:
        from dshmem_plugins.hosts.kit import instructions  # here, since few hooks need it

        settings = [_home() / "settings.json", folder / ".gemini/settings.json"]
        if not instructions.is_set_in(settings, "fileName", "contextFileName"):
            yield from (one / "GEMINI.md" for one in (_home(), *instructions.up_to_repository(folder)))

    def wiring(self) -> Wiring:
        path = _home() / "settings.json"
        # Gemini CLI hands a server a variable that is named like a key only if its entry lists it.
        server = Server(path, defaults={"env": {"DSHMEM_API_KEY": "${DSHMEM_API_KEY:-}"}})
        # The first prompt gets the snapshot. What SessionStart answers is thrown away after /clear; and with -p it is
        # put before the prompt, which Gemini CLI then drops when the session is resumed.
        hooks = Hooks(
            path,
            start_event="",
            prompt_event="BeforeAgent",
            failure_event="AfterTool",
            failure_matcher=SHELL_TOOL,
            defaults=HANDLER_DEFAULTS,
        )
        return Wiring(
            "gemini", server, hooks, advice="Restart Gemini CLI. It runs dshmem in the folders that you trust."
        )

    def switches(self, installation: "Installation") -> Iterator[Finding]:
        from dshmem_plugins.hosts.kit.json_file import JsonFile  # here, since no hook process needs it

        file = installation.server_file
        yield from server_switches(file)
        enablement = JsonFile(_home() / "mcp-server-enablement.json")
        if inner(enablement.get([], {}), "dshmem").get("enabled") is False:
            yield Finding(False, f"the MCP server is switched off in {enablement.path}.")
        if not file.get(["hooksConfig", "enabled"], True):
            yield Finding(False, f"hooksConfig.enabled is false in {file.path}.")
        if HANDLER_DEFAULTS["name"] in file.get(["hooksConfig", "disabled"], []):
            yield Finding(False, f"hooksConfig.disabled in {file.path} has dshmem.")
