"""The command group: finding a command, the options that all share, and help."""

import sys
from typing import Any

import click

from dshmem_core.base.errors import nearest
from dshmem_core.cli.context import Opener
from dshmem_core.cli.plugin_commands import PluginCommands
from dshmem_core.cli.tool_commands import tool_command
from dshmem_core.tools.table import BUILT_IN, built_in_tool, command_name

_TOOLS = {command_name(name): name for name in BUILT_IN}

_LIKE_ENOUGH = 0.6  # for "Did you mean", from 0 to 1
_SHORT_HELP_CHARACTERS = 200
_INTERRUPTED = 130  # the exit status by which a shell knows Ctrl-C


def _remember(context: click.Context, option: click.Parameter, value: str | bool | None) -> None:
    """Keep a shared option in the context object, whether it stands before the command's name or after it."""
    if value == "":  # an unset shell variable must not mean the default memory
        raise click.BadParameter("It is empty.")
    if value and option.name:
        setattr(context.ensure_object(Opener), option.name, value)


def _shared_options() -> list[click.Option]:
    def shared(name: str, help: str, **details: Any) -> click.Option:
        return click.Option([name], help=help, expose_value=False, callback=_remember, **details)

    return [
        shared(
            "--memory-dir",
            "Where the memory's files are. [default: as `dshmem doctor` prints it]",
            type=click.Path(file_okay=False),
            metavar="DIR",
        ),
        shared(
            "--project",
            "The project's folder. [default: the repository that you are in]",
            type=click.Path(exists=True, file_okay=False),
            metavar="DIR",
        ),
        shared("--json", "Print the result as JSON.", is_flag=True),
    ]


def _add_shared_options(command: click.Command) -> None:
    taken = {spelling for parameter in command.params for spelling in parameter.opts}
    command.params += [option for option in _shared_options() if option.opts[0] not in taken]
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _add_shared_options(subcommand)


def _persons_commands() -> dict[str, click.Command]:
    from dshmem_core.cli.commands import COMMANDS  # here, since a tool's command needs none of them

    return COMMANDS


def _plugin_commands(context: click.Context) -> PluginCommands:
    """The plugins' commands. They are loaded once, and only if a command is not one of our own."""
    if "dshmem.plugin_commands" not in context.meta:
        context.meta["dshmem.plugin_commands"] = PluginCommands(context.ensure_object(Opener))
    commands: PluginCommands = context.meta["dshmem.plugin_commands"]
    return commands


class _Commands(click.Group):
    """A group that builds only the command that is asked for."""

    def list_commands(self, context: click.Context) -> list[str]:
        return list(dict.fromkeys([*_TOOLS, *_persons_commands(), *_plugin_commands(context).names()]))

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name in _TOOLS:
            command = tool_command(built_in_tool(_TOOLS[name]))
        elif name in _persons_commands():
            command = _persons_commands()[name]
        elif name in _plugin_commands(context).names():
            command = _plugin_commands(context).get(name)
        elif context.resilient_parsing:  # a shell is completing a half-typed name
            return None
        else:
            guess = nearest(name, self.list_commands(context), _LIKE_ENOUGH)
            hint = f" Did you mean {guess!r}?" if guess else ""
            context.fail(f"No such command {name!r}.{hint}")
        _add_shared_options(command)
        return command

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        """List each command with its whole first sentence, which click would cut short."""
        rows = []
        for name in self.list_commands(context):
            command = self.get_command(context, name)
            if command and not command.hidden:
                rows.append((name, command.get_short_help_str(_SHORT_HELP_CHARACTERS)))
        with formatter.section("Commands"):
            formatter.write_dl(rows)

    def invoke(self, context: click.Context) -> Any:
        context.call_on_close(context.ensure_object(Opener).close)
        try:
            return super().invoke(context)
        except click.NoSuchOption as error:
            if error.possibilities:
                raise
            message = f"{error.message} Put -- before a text that starts with a dash."
            raise click.UsageError(message, error.ctx) from error
        except KeyboardInterrupt:  # or click would print "Aborted!" and exit with 1
            sys.exit(_INTERRUPTED)


@click.group(
    cls=_Commands,
    params=list(_shared_options()),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog='Example: dshmem note "release branch" stable; dshmem recall release',
)
@click.version_option(package_name="dshmem", prog_name="dshmem")
def dshmem() -> None:
    """Long-term memory for LLM agents, in files that you can read, edit and move."""


def run() -> None:
    """Parse the command line and run the command. It ends with SystemExit."""
    dshmem(prog_name="dshmem", windows_expand_args=False)  # or * and %NAME% in a value would be expanded
