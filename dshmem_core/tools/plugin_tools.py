"""The tools that plugins offer and the setting `tools` turns on."""

import re
from collections.abc import Iterator

import msgspec

from dshmem_core.base.errors import DshmemError, InputError, PluginError, nearest
from dshmem_core.base.log import log_failure
from dshmem_core.base.printable import printable
from dshmem_core.base.text import drop_surrogates
from dshmem_core.runtime.registry import TOOL, Plugins, plugin_errors
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.tools.keeping_out import refuse_writing
from dshmem_core.tools.table import BUILT_IN
from dshmem_core.tools.tool import Tool
from hookspecs.offers import Choice
from hookspecs.tools import Result

_NAME = "[A-Za-z0-9_-]{1,64}"  # what the models' APIs take


def plugin_tool(plugins: Plugins, choice: Choice) -> Tool:
    """The tool that a plugin offers. Raises PluginError if a host could not give it to a model."""
    with plugin_errors(TOOL, choice):
        if choice.use in BUILT_IN:
            raise ValueError("dshmem has a tool of that name")
        if not re.fullmatch(_NAME, choice.use):
            raise ValueError("a tool's name may have up to 64 ASCII letters, digits, - and _")
        tool = Tool(choice.use, plugins.get(TOOL, choice))
        if not tool.definition()["description"]:
            raise ValueError("its function has no docstring, so a model would not know what it is for")
    return tool


def plugin_tools(runtime: Runtime) -> Iterator[Tool]:
    """Those that are turned on and work. A broken one costs a host only itself; calling it says what is wrong."""
    for choice in runtime.settings.tools:
        try:
            yield plugin_tool(runtime.plugins, choice)
        except DshmemError as error:
            log_failure(f'Listing the tool "{choice.use}"', error)


def call_plugin_tool(context: CallContext, memory: object, name: object, arguments: object) -> Result:
    """Run the plugin's tool of this name on `memory`."""
    runtime = context.runtime
    choice = next((choice for choice in runtime.settings.tools if choice.use == name), None)
    if choice is None:
        known = [*BUILT_IN, *(choice.use for choice in runtime.settings.tools)]
        raise InputError(f'No tool named "{str(name)[:40]}". The nearest is {nearest(str(name), known)}.')
    tool = plugin_tool(runtime.plugins, choice)
    if not tool.traits.read_only:
        refuse_writing(context)
    with plugin_errors(TOOL, choice):
        answer = tool.function(memory, **tool.check(arguments))
        if isinstance(answer, str):
            answer = Result(answer, {"text": drop_surrogates(answer)})
        if not isinstance(answer, Result) or not isinstance(answer.text, str) or not isinstance(answer.data, dict):
            raise PluginError(f'The tool "{name}" must return text or a Result, not {answer!r:.80}')
        return Result(printable(drop_surrogates(answer.text)), msgspec.to_builtins(answer.data), bool(answer.ok))
