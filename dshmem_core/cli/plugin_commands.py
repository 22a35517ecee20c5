"""The commands that plugins add: those that they offer as such, and one for each of their tools that is turned on."""

import sys
from contextlib import redirect_stdout
from types import FunctionType

import click

from dshmem_core.base.errors import DshmemError, PluginError
from dshmem_core.cli.context import Opener
from dshmem_core.cli.tool_commands import function_command, tool_command
from dshmem_core.runtime.registry import COMMAND, plugin_errors
from dshmem_core.tools.plugin_tools import plugin_tool
from dshmem_core.tools.table import command_name
from dshmem_core.tools.tool import Tool
from hookspecs.offers import Choice


class PluginCommands:
    """The plugins of the memory that the user means."""

    def __init__(self, opener: Opener) -> None:
        self._plugins, tools = opener.plugins_and_tools()
        self._tools = {command_name(choice.use): choice for choice in tools}

    def names(self) -> list[str]:
        return [*self._plugins.names(COMMAND), *self._tools]

    def get(self, name: str) -> click.Command:
        """The command. If it cannot be built, one that says why, so that help and completion still work."""
        try:
            with redirect_stdout(sys.stderr):
                return self._build(name)
        except DshmemError as error:
            return _unavailable(name, error)

    def _build(self, name: str) -> click.Command:
        if name not in self._plugins.names(COMMAND):
            return tool_command(plugin_tool(self._plugins, self._tools[name]))
        built = self._plugins.get(COMMAND, Choice(name))
        if isinstance(built, click.Command):
            return built
        if not isinstance(built, FunctionType):
            raise PluginError(f'The command "{name}" failed: its build returned no click.Command and no function.')
        with plugin_errors(COMMAND, Choice(name)):
            return function_command(Tool(name, built))


def _unavailable(name: str, error: DshmemError) -> click.Command:
    def fail() -> None:
        raise error

    return click.Command(
        name,
        context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
        callback=fail,
        short_help="Unavailable; run it to see why.",
        add_help_option=False,
    )
