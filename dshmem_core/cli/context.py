"""What every command is handed: a way to open the memory that the user means, and a way to print a result."""

import os
import sys
from contextlib import ExitStack, redirect_stdout
from typing import Any

from dshmem_core.base.errors import DshmemError, SettingsError
from dshmem_core.base.files import is_terminal
from dshmem_core.base.projects import find_project
from dshmem_core.cli import output
from dshmem_core.cli.progress import ProgressBar
from dshmem_core.memory import Memory
from dshmem_core.runtime.registry import Plugins
from dshmem_core.runtime.runtime import HostOptions, Runtime, RuntimeReloader
from hookspecs.offers import Choice
from hookspecs.tools import Result


class Opener:
    """Every command's context object. It implements `CliContext`, and holds the options that all commands share.

    What a plugin prints as it is loaded goes to standard error: standard output may be JSON, or a host's protocol.
    """

    memory_dir: str | None = None
    project: str | None = None
    json = False

    def __init__(self) -> None:
        self._opened = ExitStack()
        self._bar = ProgressBar()
        self._host_options = HostOptions(progress=self._bar) if is_terminal(sys.stderr) else HostOptions()

    def __call__(self, **keywords: Any) -> Memory:
        """Open the memory, with any of `Memory`'s keywords. It is closed when the command ends."""
        usual = {"memory_dir": self.memory_dir, "cwd": self.project, "progress": self._host_options.progress}
        arguments: dict[str, Any] = usual | keywords
        with redirect_stdout(sys.stderr):
            memory = self._opened.enter_context(Memory(**arguments))
        if self.project or "cwd" in keywords:
            return memory
        return _seen_from_here(memory)

    def runtime(self) -> Runtime:
        """The runtime, even if the settings choose plugins wrongly, for the commands that explain such things."""
        with redirect_stdout(sys.stderr):
            return RuntimeReloader({"memory_dir": self.memory_dir}, self._host_options).unchecked()

    def plugins_and_tools(self) -> tuple[Plugins, tuple[Choice, ...]]:
        """The plugins that may offer a command, and the tools that are turned on. It works with wrong settings too."""
        try:
            runtime = self.runtime()
        except DshmemError:  # the command will say what is wrong, if it reads the same settings
            with redirect_stdout(sys.stderr):
                return Plugins(), ()
        return runtime.plugins, runtime.settings.tools

    def close(self) -> None:
        """Close what was opened. A progress bar that an error or Ctrl-C left up goes too, which frees the cursor."""
        self._opened.close()
        self._bar.stop()

    def show(self, result: Result, *, table: str = "") -> None:
        """Print a result, as the named table if this is a terminal. Exit with 1 if it failed."""
        self._bar.stop()
        output.show(result, as_json=self.json, table=table)

    def confirm(self, plan: Result, question: str, if_declined: str) -> None:
        """Return only if the person at the terminal agrees to the plan."""
        self._bar.stop()
        output.confirm(plan, question, if_declined, as_json=self.json)


def _seen_from_here(memory: Memory) -> Memory:
    """The memory as seen from the working directory, if that is in a repository or is excluded; else as it is.

    A shell wanders through many plain folders, and those are not meant as projects.
    """
    try:
        here = os.getcwd()
        is_repository = find_project(here, memory.settings.memory_dir).is_repository
    except (FileNotFoundError, SettingsError):
        # The folder was removed; or the memory is lenient, and its calls will say what is wrong.
        return memory
    there = memory.view(cwd=here)
    return there if is_repository or there.is_kept_out else memory
