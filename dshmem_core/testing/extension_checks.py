"""The contract checks for the plugins that add something to dshmem: commands, tools and observers."""

from typing import Any

from dshmem_core.runtime.registry import COMMAND
from dshmem_core.testing.kit import temporary_memory
from dshmem_core.testing.samples import runtime_of
from hookspecs.offers import Choice


def check_command(name: str, **keywords: Any) -> None:
    """Check that a plugin builds a click command that has help, under a name that dshmem does not use itself."""
    import click

    from dshmem_core.cli.commands import COMMANDS

    with temporary_memory(**keywords) as memory:
        taken = {*COMMANDS, *(tool["name"].removeprefix("memory_") for tool in memory.tools)}
        assert name not in taken, f"dshmem's own {name} command would run instead"
        command = runtime_of(memory).plugins.get(COMMAND, Choice(name))
    assert isinstance(command, click.Command), f"Its build must return a click.Command, not {command!r:.80}"
    assert command.help, "It has no help text"
