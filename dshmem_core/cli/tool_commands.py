"""A tool or other typed function as a command. Positional arguments stay so, and each other becomes an option."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from dshmem_core.base.errors import InputError
from dshmem_core.base.validation import Declaration, Invalid, convert_declared
from dshmem_core.cli.context import Opener
from dshmem_core.tools.table import command_name
from dshmem_core.tools.tool import Argument, Tool
from dshmem_core.yamltext.parse import decode, load
from hookspecs.tools import Result


def tool_command(tool: Tool) -> click.Command:
    name = command_name(tool.name)
    parameters = [_parameter(argument) for argument in tool.arguments.values()]
    run: Callable[..., None] = _run
    if name == "note":
        run = _run_note
    elif name in ("edit", "forget"):
        run = _run_on_fact
    elif name == "organize":
        run = _run_organize
        parameters += _organize_options()
    return _command(name, tool, parameters, partial(run, tool))


def function_command(function: Tool) -> click.Command:
    """The command for a plugin's typed function, which takes the context object and prints for itself."""

    def run(opener: Opener, /, **arguments: Any) -> None:
        function.function(opener, **_given(arguments))

    parameters = [_parameter(argument) for argument in function.arguments.values()]
    return _command(function.name, function, parameters, run)


def _command(name: str, tool: Tool, parameters: list[click.Parameter], run: Callable[..., None]) -> click.Command:
    example = f"\b\nExample: dshmem {name} {tool.traits.example}".rstrip()  # \b keeps click from wrapping it
    return click.Command(name, callback=click.pass_obj(run), params=parameters, help=tool.description, epilog=example)


def _parameter(argument: Argument) -> click.Parameter:
    declared = argument.declared
    typing = argument.on_command_line
    if argument.is_positional and declared.kind is not bool:
        if typing.joins_words:
            return click.Argument([argument.name], nargs=-1, callback=lambda context, option, words: " ".join(words))
        if declared.item is not None:
            return click.Argument([argument.name], nargs=-1, type=_value_type(Declaration.of(declared.item)))
        return click.Argument([argument.name], required=argument.is_required, type=_value_type(declared))

    option = argument.option
    help = argument.help.person or (argument.help.model and f"{argument.help.model.rstrip('.')}.")
    if declared.kind is bool:
        if argument.default is not False:
            option += f"/--no-{option.removeprefix('--')}"
        return click.Option([option, argument.name], help=help, is_flag=True, default=None)
    placeholder = typing.placeholder or ("N" if declared.kind is int else None)
    is_list = declared.item is not None
    value_type = _value_type(Declaration.of(declared.item) if is_list else declared)
    return click.Option([option, argument.name], help=help, metavar=placeholder, multiple=is_list, type=value_type)


def _value_type(declared: Declaration) -> Any:
    if declared.choices:
        return click.Choice(declared.choices)
    if declared.kind in (str, int, float):
        return declared.kind

    def structured(typed: str) -> object:
        """Anything else is typed as YAML or JSON."""
        try:
            return convert_declared(load(typed.encode()), declared, from_text=True)
        except Invalid as error:
            raise click.BadParameter(f"It {error}.") from error

    return structured


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    """Without those that were not typed, for which the tool has its own defaults."""
    return {name: value for name, value in arguments.items() if value not in (None, ())}


def _run(tool: Tool, opener: Opener, /, **arguments: Any) -> None:
    opener.show(opener().call(tool.name, _given(arguments)), table=command_name(tool.name))


def _run_note(tool: Tool, opener: Opener, /, **arguments: Any) -> None:
    if arguments["id"] and arguments["value"] is None and not arguments["retire"]:
        arguments["value"] = arguments.pop("fact")  # with --id, a single word is the value
    _run(tool, opener, **arguments)


def _run_on_fact(tool: Tool, opener: Opener, /, **arguments: Any) -> None:
    """Outside any project, a person reaches each fact by its id."""
    memory = opener()
    if arguments["id"] and not memory.project:
        for hit in memory.browse(None, query=arguments["id"], limit=1).data["hits"]:
            memory = memory.view(project=hit["project"]) if hit["project"] else memory
    opener.show(memory.call(tool.name, _given(arguments)))


def _organize_options() -> list[click.Parameter]:
    return [
        click.Option(
            ["--all"], is_flag=True, help="Work through every pending session. With --dry-run, only estimate."
        ),
        click.Option(["--relearn"], is_flag=True, help="Forget what was learnt of the model's limits and fields."),
        click.Option(["--if-due"], is_flag=True, help="For cron: the nightly run, unless it has been tried tonight."),
        click.Option(["--host"], default="", metavar="NAME", help="The host whose agent will answer the request."),
    ]


def _run_organize(tool: Tool, opener: Opener, /, if_due: bool, host: str, **arguments: Any) -> None:
    if if_due:
        if any(arguments.values()):
            raise InputError("--if-due takes no other option of organize.")
        _run_nightly(opener, host)
        return
    if arguments["reply"] == "-":
        arguments["reply"] = decode(sys.stdin.buffer.read())
    memory = opener(host=host)
    if arguments["all"] and not arguments["dry_run"]:
        click.echo(memory.organize(**_given(arguments | {"dry_run": True})).text, err=True)
        click.echo("Ctrl-C stops it, and the same command goes on from there.", err=True)
    result = memory.organize(**_given(arguments))
    ticket = result.data.get("ticket")
    if ticket:
        how = f"To answer: dshmem organize --ticket {ticket} --reply - < answer.json"
        result = result._replace(text=f"{result.text}\n\n{how}")
    opener.show(result)


def _run_nightly(opener: Opener, host: str) -> None:
    """If the run is not due, print nothing, since cron would mail it."""
    result = opener(host=host).organize_if_due()
    if result:
        opener.show(result)
    elif opener.json:
        opener.show(Result("", {"status": "not_due"}))
