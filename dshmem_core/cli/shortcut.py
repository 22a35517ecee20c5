"""Running the commands that agents wait for without click, whose import would be a tenth of their time.

Those are a hook and the tools that only read. This takes only the simplest lines: the command, and then the words of a
query, `--flag` and `--name TEXT`. Any other line, and so all help and every usage error, is left to click.
"""

import os
import sys
from collections.abc import Callable
from contextlib import closing, redirect_stdout
from functools import partial
from types import FunctionType

from dshmem_core.base.errors import DshmemError
from dshmem_core.cli.context import Opener
from dshmem_core.runtime.registry import COMMAND, plugin_errors
from dshmem_core.tools.table import PREFIX, built_in_tool
from dshmem_core.tools.tool import Tool
from hookspecs.offers import Choice

_MEMORY_DIR = "--memory-dir"
_JSON = "--json"

Arguments = dict[str, str | bool]


def tool_shortcut(name: str, words: list[str]) -> Callable[[], None] | None:
    """What runs our tool's command `name` with the words that follow it; None if that takes click."""
    tool = built_in_tool(PREFIX + name)
    opener = Opener()
    arguments = read_simple_line(words, tool, opener)
    if arguments is None:
        return None
    return partial(_call_tool, tool, opener, arguments)


def _call_tool(tool: Tool, opener: Opener, arguments: Arguments) -> None:
    with closing(opener):
        opener.show(opener().call(tool.name, arguments), table=tool.name.removeprefix(PREFIX))


def plugin_shortcut(name: str, words: list[str]) -> Callable[[], None] | None:
    """What runs a plugin's command `name`; None if that takes click, as any but a typed function does."""
    opener = Opener()
    if _MEMORY_DIR in words[:-1]:  # that memory's settings say which plugins there are
        opener.memory_dir = words[words.index(_MEMORY_DIR) + 1]
    plugins, _ = opener.plugins_and_tools()
    try:
        with redirect_stdout(sys.stderr), plugin_errors(COMMAND, Choice(name)):
            function = plugins.get(COMMAND, Choice(name))
            if not isinstance(function, FunctionType):
                return None
            arguments = read_simple_line(words, Tool(name, function), opener)
    except DshmemError:  # it is raised again under click, which reports it
        return None
    if arguments is None:
        return None
    return partial(_call_function, function, opener, arguments)


def _call_function(function: Callable[..., object], opener: Opener, arguments: Arguments) -> None:
    with closing(opener):
        function(opener, **arguments)


def read_simple_line(words: list[str], tool: Tool, opener: Opener) -> Arguments | None:
    """The tool's arguments, as click would read them; None if the line is not simple. Shared options go to `opener`."""
    options = {one.option: one for one in tool.arguments.values() if not one.is_positional}
    arguments: Arguments = {}
    query = []
    rest = list(words)
    while rest:
        word = rest.pop(0)
        option = options.get(word)
        if not word.startswith("-"):
            query.append(word)
        elif option and option.declared.kind is bool:
            arguments[option.name] = True
        elif option and option.declared.kind is str and rest:
            arguments[option.name] = rest.pop(0)
        elif word == _JSON:
            opener.json = True
        elif word == _MEMORY_DIR and rest and os.path.isdir(rest[0]):
            opener.memory_dir = rest.pop(0)
        else:
            return None

    for argument in tool.arguments.values():
        if argument.on_command_line.joins_words:
            return arguments | {argument.name: " ".join(query)}
    return None if query else arguments
