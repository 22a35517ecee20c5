"""What every command is handed: a way to open the memory that the user means, and a way to print a result."""

import os
import sys
from contextlib import redirect_stdout, suppress
from typing import Any

import click
import msgspec

from dshmem_core.base.errors import SettingsError
from dshmem_core.base.files import is_terminal
from dshmem_core.base.masking import mask
from dshmem_core.base.printable import printable, printable_json
from dshmem_core.base.projects import find_project
from dshmem_core.cli.progress import ProgressBar
from dshmem_core.memory import Memory
from dshmem_core.runtime.runtime import HostOptions, Runtime, RuntimeReloader
from hookspecs.tools import Result


def complain(why: str) -> None:
    """Say on standard error why the command failed."""
    with suppress(OSError):
        click.echo(f"dshmem: {printable(mask(why))}", err=True)


class Opener:
    """Every command's context object. It implements `CliContext`, and holds the options that all commands share.

    What a plugin prints as it is loaded goes to standard error: standard output may be JSON, or a host's protocol.
    """

    memory_dir: str | None = None
    project: str | None = None
    json = False

    def __init__(self) -> None:
        self._bar = ProgressBar()
        self._host_options = HostOptions(progress=self._bar) if is_terminal(sys.stderr) else HostOptions()

    def __call__(self, **keywords: Any) -> Memory:
        """Open the memory, with any of `Memory`'s keywords. It is closed when the command ends."""
        usual = {"memory_dir": self.memory_dir, "cwd": self.project, "progress": self._host_options.progress}
        arguments: dict[str, Any] = usual | keywords
        with redirect_stdout(sys.stderr):
            memory = Memory(**arguments)
        context = click.get_current_context(silent=True)
        if context:
            context.call_on_close(memory.close)
        if self.project or "cwd" in keywords:
            return memory
        return _seen_from_here(memory)

    def runtime(self) -> Runtime:
        """The runtime, even if the settings choose plugins wrongly, for the commands that explain such things."""
        with redirect_stdout(sys.stderr):
            return RuntimeReloader({"memory_dir": self.memory_dir}, self._host_options).unchecked()

    def close(self) -> None:
        """Take down a progress bar that an error or Ctrl-C left up, which gives the cursor back."""
        self._bar.stop()

    def show(self, result: Result, *, table: str = "") -> None:
        """Print a result: as JSON, as the named table on a terminal, or as its text. Exit with 1 if it failed."""
        self._bar.stop()
        if self.json:
            click.echo(printable_json(msgspec.json.format(msgspec.json.encode(result.data)).decode()).encode())
        elif is_terminal(sys.stdout):
            from dshmem_core.cli.terminal import draw

            draw(result, table)
        else:
            click.echo(printable(result.text))
        if not result.ok:
            complain(_first_failure(result))
            sys.exit(1)

    def confirm(self, plan: Result, question: str, if_declined: str) -> None:
        """Show a plan, and return only if the person at the terminal agrees to it. Else exit with 1."""
        if not is_terminal(sys.stdin):
            self.show(plan)
            complain(f"{if_declined} There is no terminal to ask at; add --yes.")
            sys.exit(1)
        self._bar.stop()
        click.echo(printable(plan.text), err=True)  # beside the question, since standard output may be a file
        if not click.confirm(question, err=True):
            complain(if_declined)
            sys.exit(1)


def _seen_from_here(memory: Memory) -> Memory:
    """A shell wanders through many folders, so only a repository counts as its project, or an excluded place."""
    try:
        here = os.getcwd()
        is_repository = find_project(here, memory.settings.memory_dir).is_repository
    except (FileNotFoundError, SettingsError):
        # The folder was removed; or the memory is lenient, and its calls will say what is wrong.
        return memory
    there = memory.view(cwd=here)
    return there if is_repository or there.is_kept_out else memory


def _first_failure(result: Result) -> str:
    for error in result.data.get("errors", ()):
        return str(error)
    for finding in result.data.get("findings", ()):
        if not finding["ok"]:
            return str(finding["text"])
    return result.text.partition("\n")[0]
