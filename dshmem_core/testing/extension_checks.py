"""The contract checks for the plugins that add something to dshmem: commands, tools and observers."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from types import FunctionType
from typing import Any

from dshmem_core.base.errors import InputError, PluginError, SettingsError
from dshmem_core.runtime.registry import COMMAND, OBSERVER
from dshmem_core.testing import samples
from dshmem_core.testing.kit import temporary_memory
from dshmem_core.testing.samples import Chosen, clean_data, runtime_of, write_facts
from hookspecs.facts import Candidate, Change, Fact, Version
from hookspecs.offers import Choice


@contextmanager
def _failing_the_check() -> Iterator[None]:
    try:
        yield
    except (PluginError, SettingsError) as error:
        raise AssertionError(str(error)) from error


def check_command(name: str, **keywords: Any) -> None:
    """Check that a plugin builds a command that has help, under a name that dshmem does not use itself."""
    import click

    from dshmem_core.cli.commands import COMMANDS
    from dshmem_core.cli.tool_commands import function_command
    from dshmem_core.tools.tool import Tool

    with temporary_memory(**keywords) as memory:
        taken = {*COMMANDS, *(tool["name"].removeprefix("memory_") for tool in memory.tools)}
        assert name not in taken, f"dshmem's own {name} command would run instead"
        command = runtime_of(memory).plugins.get(COMMAND, Choice(name))
    if isinstance(command, FunctionType):
        command = function_command(Tool(name, command))
    assert isinstance(command, click.Command), f"Its build must return a click.Command, not {command!r:.80}"
    assert command.help, "It has no help text"


def check_tool(choice: Chosen, arguments: Mapping[str, Any] | None = None, **keywords: Any) -> None:
    """Check that a tool describes itself, and answers a call with `arguments` in an empty memory and in a small one.

    In the empty memory it may refuse with InputError.
    """
    with _failing_the_check(), temporary_memory(tools=[choice], **keywords) as memory:
        name = memory.settings.tools[0].use
        definitions = [tool for tool in memory.tools if tool["name"] == name]
        if not definitions:
            memory.call(name, arguments)  # its error says why the tool is missing
        assert definitions[0]["description"], "It has no description; give its function a docstring"

        with suppress(InputError):
            memory.call(name, arguments)
        write_facts(memory, samples.FACTS)
        result = memory.call(name, arguments)
        assert result.text, "Its reply has no text, which is all that a model sees"
        try:
            json.dumps(clean_data(result), allow_nan=False)
        except (TypeError, ValueError) as error:
            raise AssertionError(f"Its data is not plain JSON: {error}") from error


def check_observer(choice: Chosen, **keywords: Any) -> None:
    """Check that an observer takes every kind of change: facts and candidates that are created, changed or removed."""
    with _failing_the_check(), temporary_memory(observers=[choice], **keywords) as memory:
        runtime = runtime_of(memory)
        write_facts(memory, samples.FACTS)
        writes: list[Callable[[], object]] = [
            lambda: memory.note("editor", "vim\nwith no plugins"),
            lambda: memory.note("周报", "周一上午发"),  # typed by hand, so its old version has no date
            lambda: memory.note("周报", "周一上午发"),
            lambda: memory.note("editor", retire=True),
            lambda: memory.candidate("likes short replies"),
            lambda: memory.promote(fact="likes short replies", value="yes"),
        ]
        for write in writes:
            write()
            failures = runtime.observers.failures()
            assert not failures, failures[0]

        removed = (Fact("mem-9", "shell", (Version("zsh"),)), Candidate("cand-9", "喜欢简短的回答"))
        observer = runtime.plugins.get(OBSERVER, memory.settings.observers[0])
        observer.observe(tuple(Change(before=record, after=None) for record in removed))
