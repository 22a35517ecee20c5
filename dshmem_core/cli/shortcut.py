"""Running a hook without click, whose import would be an eighth of the time that an agent waits for each prompt.

This takes only a line such as an installer writes: the command, and then `--name VALUE` and `--flag`. Any other line,
and so all help and every usage error, is left to click.
"""

import sys
from collections.abc import Callable, Mapping
from contextlib import closing, redirect_stdout
from functools import partial
from types import FunctionType
from typing import Any

from dshmem_core.base.errors import DshmemError
from dshmem_core.cli.context import Opener
from dshmem_core.runtime.registry import COMMAND
from hookspecs.offers import Choice

_MEMORY_DIR = "--memory-dir"


def find_shortcut(name: str, words: list[str]) -> Callable[[], None] | None:
    """What runs the plugin's command `name` with the words that follow it; None if that takes click."""
    opener = Opener()
    if _MEMORY_DIR in words[:-1]:
        position = words.index(_MEMORY_DIR)
        opener.memory_dir = words[position + 1]
        words = words[:position] + words[position + 2 :]
    if opener.memory_dir == "":
        return None
    plugins, _ = opener.plugins_and_tools()
    try:
        with redirect_stdout(sys.stderr):
            function = plugins.get(COMMAND, Choice(name))
    except DshmemError:
        return None
    if not isinstance(function, FunctionType):
        return None
    arguments = _arguments(words, function.__kwdefaults__ or {})
    if arguments is None:
        return None
    return partial(_run, function, opener, arguments)


def _arguments(words: list[str], defaults: Mapping[str, Any]) -> dict[str, str | bool] | None:
    """The keyword arguments that the words stand for; None unless each is an option that takes text, or a flag."""
    names = {f"--{name.replace('_', '-')}": name for name in defaults}
    arguments: dict[str, str | bool] = {}
    rest = list(words)
    while rest:
        name = names.get(rest.pop(0))
        if name and defaults[name] is False:
            arguments[name] = True
        elif name and defaults[name] == "" and rest:
            arguments[name] = rest.pop(0)
        else:
            return None
    return arguments


def _run(function: Callable[..., object], opener: Opener, arguments: Mapping[str, object]) -> None:
    with closing(opener):
        function(opener, **arguments)
