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
    """The command that calls a tool and prints its result."""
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
    on_command_line = argument.on_command_line
    if argument.is_positional and declared.kind is not bool:
        if on_command_line.joins_words:
            return click.Argument([argument.name], nargs=-1, callback=lambda context, option, words: " ".join(words))
        if declared.item is not None:
            return click.Argument([argument.name], nargs=-1, type=_value_type(Declaration.of(declared.item)))
        return click.Argument([argument.name], required=argument.is_required, type=_value_type(declared))

    option = argument.option
    help = _help_text(argument)
    if declared.kind is bool:
        if argument.default is not False:
            option += f"/--no-{option.removeprefix('--')}"
        return click.Option([option, argument.name], help=help, is_flag=True, default=None)
    placeholder = on_command_line.placeholder or ("N" if declared.kind is int else None)
    is_list = declared.item is not None
    value_type = _value_type(Declaration.of(declared.item) if is_list else declared)
    return click.Option([option, argument.name], help=help, metavar=placeholder, multiple=is_list, type=value_type)


def _help_text(argument: Argument) -> str:
    """What `--help` says of an option: its help for a person, or else that for a model, as a sentence."""
    if argument.help.person or not argument.help.model:
        return argument.help.person
    return f"{argument.help.model.rstrip('.')}."


def _value_type(declared: Declaration) -> Any:
    """The `type` by which click converts a typed word."""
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
    """The arguments without those that were not typed, for which the tool has its own defaults."""
    return {name: value for name, value in arguments.items() if value not in (None, ())}


def _run(tool: Tool, opener: Opener, /, **arguments: Any) -> None:
    opener.show(opener().call(tool.name, _given(arguments)), table=command_name(tool.name))


def _run_note(tool: Tool, opener: Opener, /, **arguments: Any) -> None:
    if arguments["id"] and arguments["value"] is None and not arguments["retire"]:
        arguments["value"] = arguments.pop("fact")  # with --id, a single word is the value
    _run(tool, opener, **arguments)


def _run_on_fact(tool: Tool, opener: Opener, /, **arguments: Any) -> None:
    """Run a tool on one fact. Outside any project, it runs in the project of the fact that has the id."""
    memory = opener()
    if arguments["id"] and not memory.project:
        for hit in memory.browse(None, query=arguments["id"], limit=1).data["hits"]:
            if hit["project"]:
                memory = memory.view(project=hit["project"])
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
    """Do the nightly run. If it is not due, print nothing, since cron would mail it."""
    result = opener(host=host).organize_if_due()
    if result:
        opener.show(result)
    elif opener.json:
        opener.show(Result("", {"status": "not_due"}))
