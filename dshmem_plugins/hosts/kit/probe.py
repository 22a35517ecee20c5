"""Finding out, for `dshmem doctor`, whether the command in an agent's settings really reaches this memory."""

import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from dshmem_core.plugin import DshmemError, Memory, Settings, default_memory_dir

MAX_VERSION_SECONDS = 30
MAX_SERVER_SECONDS = 60  # the MCP SDK is slow to import


def start_problem(launcher: Sequence[str], their_settings: Mapping[str, Any], settings: Settings) -> str:
    """Return why an agent that runs `launcher` with `their_settings` would not reach this memory; else ""."""
    keywords: dict[str, Any] = {"memory_dir": default_memory_dir(), **their_settings}
    try:
        subprocess.run([*launcher, "--version"], capture_output=True, timeout=MAX_VERSION_SECONDS, check=True)
        with Memory(**keywords) as memory:
            their_directory = memory.settings.memory_dir
    except (OSError, subprocess.SubprocessError):
        return f"it cannot start {launcher[0]}; install again."
    except DshmemError as error:
        return str(error)
    if their_directory.resolve() != settings.memory_dir.resolve():
        return f"it uses another memory directory, {their_directory}."
    return ""


def server_problem(command: Sequence[str], settings: Settings) -> str:
    """Return why `command`, which has the word "mcp", would not serve this memory; else ""."""
    their_settings = {}
    if "--memory-dir" in command[:-1]:
        their_settings["memory_dir"] = command[command.index("--memory-dir") + 1]
    launcher = command[: command.index("mcp", 1)]
    if problem := start_problem(launcher, their_settings, settings):
        return problem
    served = subprocess.run(command, input="", capture_output=True, encoding="utf-8", timeout=MAX_SERVER_SECONDS)
    if served.returncode != 0:
        return f"its MCP server does not start: {served.stderr.strip()}"
    return ""
