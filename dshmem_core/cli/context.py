"""What every command is handed: a way to open the memory, and a way to print a result."""

import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

import click
import msgspec

from dshmem_core.base.masking import mask
from dshmem_core.base.projects import find_project
from dshmem_core.memory import Memory
from dshmem_core.runtime.runtime import HostOptions, Runtime, RuntimeReloader
from hookspecs.tools import Result

if TYPE_CHECKING:
    from rich.progress import Progress


def _is_terminal(stream: IO[str] | None) -> bool:
    return stream is not None and stream.isatty()


def complain(why: str) -> None:
    """Say on standard error why the command failed."""
    why = mask(why)
    if _is_terminal(sys.stderr):
        from dshmem_core.cli.terminal import printable

        why = printable(why)
    with suppress(OSError):
        click.echo(f"dshmem: {why}", err=True)


class _ProgressBar:
    """A `progress` callback. The bar shows, and rich is imported, only if the work takes a noticeable time."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._quiet_until = time.monotonic() + 0.2

    def __call__(self, label: str, done: int, total: int) -> None:
        if done >= total:
            return self.stop()
        if self._bar is None and (not done or time.monotonic() > self._quiet_until):
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(label)
            self._bar.start()
        if self._bar:
            self._bar.update(self._bar.task_ids[0], description=label, completed=done, total=total)
        return None

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


class CliContext:
    """Every command's context object. Call it, with any of `Memory`'s keywords, for the memory that the user means."""

    memory_dir: str | None = None
    project: str | None = None
    json = False

    def __init__(self) -> None:
        self._bar = _ProgressBar()
        self._host_options = HostOptions(progress=self._bar) if _is_terminal(sys.stderr) else HostOptions()

    def __call__(self, **keywords: Any) -> Memory:
        given: dict[str, Any] = {
            "memory_dir": self.memory_dir,
            "cwd": self.project,
            "progress": self._host_options.progress,
        }
        memory = Memory(**given | keywords)
        if context := click.get_current_context(silent=True):
            context.call_on_close(memory.close)
        if not self.project and "cwd" not in keywords:
            with suppress(FileNotFoundError):  # a folder that was removed is in no repository
                if find_project(here := os.getcwd(), memory.settings.memory_dir).is_repository:
                    return memory.view(cwd=here)
        return memory

    def runtime(self) -> Runtime:
        return RuntimeReloader({"memory_dir": self.memory_dir}, self._host_options).unchecked()

    def close(self) -> None:
        """Take down a progress bar that an error or Ctrl-C left up, which gives the cursor back."""
        self._bar.stop()

    def show(self, result: Result, table: str = "", arguments: Mapping[str, Any] | None = None) -> None:
        """Print a result: as JSON, as a `table` on a terminal, or as its text. Exits with 1 if it failed."""
        self._bar.stop()
        if self.json:
            click.echo(msgspec.json.format(msgspec.json.encode(result.data)))
        elif _is_terminal(sys.stdout):
            from dshmem_core.cli.terminal import draw

            draw(result, table, arguments or {})
        else:
            click.echo(result.text, color=True)  # without `color`, click would cut escape sequences out of values
        if not result.ok:
            problems = [finding["text"] for finding in result.data.get("findings", ()) if not finding["ok"]]
            complain([*result.data.get("errors", ()), *problems, result.text.partition("\n")[0]][0])
            sys.exit(1)
