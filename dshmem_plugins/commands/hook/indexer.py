"""The process that builds a large memory's index behind the hook. A memory has one at a time."""

from contextlib import suppress

import click
from filelock import BaseFileLock, FileLock, Timeout

from dshmem_core.plugin import CliContext, Memory, start_behind
from dshmem_plugins.commands.hook.marks import mark_path


def start_indexer(memory: Memory) -> None:
    """Start the process, unless one is at work."""
    try:
        with _lock(memory):
            pass
    except Timeout:
        return
    start_behind(memory.settings, "hook-indexer")


def _lock(memory: Memory) -> BaseFileLock:
    return FileLock(mark_path(memory.settings, "indexer"), timeout=0)


@click.command("hook-indexer", hidden=True)
@click.pass_obj
def command(cli: CliContext) -> None:
    """Bring the index up to date, unless another such process is at it."""
    memory = cli(cwd=None)
    with suppress(Timeout), _lock(memory):
        memory.ready(wait=True)


def build() -> click.Command:
    """Return the command, for its offer."""
    return command
