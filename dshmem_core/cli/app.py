"""The command group: finding a command, the options that all share, and turning failures into short messages."""

import io
import os
import sys
from contextlib import suppress
from typing import Any

import click

from dshmem_core.base.errors import DshmemError, PluginError, describe, nearest
from dshmem_core.cli.commands import BUILT_IN, tool_command
from dshmem_core.cli.context import CliContext, complain
from dshmem_core.runtime.registry import COMMAND, Plugins
from dshmem_core.runtime.runtime import HostOptions, RuntimeReloader
from dshmem_core.tools.table import TOOLS
from hookspecs.offers import Choice


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    if value == "":  # an unset shell variable must not mean the default memory
        raise click.BadParameter("It is empty.")
    if value:
        setattr(context.ensure_object(CliContext), option.name or "", value)


def _shared_options() -> list[click.Option]:
    options: dict[str, dict[str, Any]] = {
        "--memory-dir": {
            "type": click.Path(file_okay=False),
            "metavar": "DIR",
            "help": "Where the memory's files are. [default: ~/.dsh/memory]",
        },
        "--project": {
            "type": click.Path(exists=True, file_okay=False),
            "metavar": "DIR",
            "help": "The project's folder. [default: the repository that you are in]",
        },
        "--json": {"is_flag": True, "help": "Print the result as JSON."},
    }
    return [click.Option([name], expose_value=False, callback=_remember, **rest) for name, rest in options.items()]


def _plugins(context: click.Context) -> Plugins:
    try:
        return (
            RuntimeReloader({"memory_dir": context.ensure_object(CliContext).memory_dir}, HostOptions())
            .unchecked()
            .plugins
        )
    except DshmemError:  # the command will say what is wrong, if it reads the same settings
        return Plugins()


def _plugin_command(plugins: Plugins, name: str) -> click.Command:
    """A plugin's command; if that cannot be built, one that says why, so that help and completion still work."""
    try:
        command = plugins.get(COMMAND, Choice(name))
        if not isinstance(command, click.Command):
            raise PluginError(f'The command "{name}" failed: its build returned no click.Command.')
    except DshmemError as error:
        failure = error

        def fail() -> None:
            raise failure

        anything = {"ignore_unknown_options": True, "allow_extra_args": True}
        return click.Command(name, anything, fail, short_help="Unavailable; run it to see why.", add_help_option=False)
    return command


class _Commands(click.Group):
    """Builds only the command that is asked for."""

    def list_commands(self, context: click.Context) -> list[str]:
        tools = (name.removeprefix("memory_") for name in TOOLS)
        return list(dict.fromkeys([*tools, *BUILT_IN, *_plugins(context).names(COMMAND)]))

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if f"memory_{name}" in TOOLS:
            command = tool_command(TOOLS[f"memory_{name}"])
        elif name in BUILT_IN:
            command = BUILT_IN[name]
        elif name in (plugins := _plugins(context)).names(COMMAND):
            command = _plugin_command(plugins, name)
        elif context.resilient_parsing:
            return None
        else:
            guess = nearest(name, self.list_commands(context), 0.6)
            context.fail(f"No such command {name!r}." + f" Did you mean {guess!r}?" * bool(guess))
        taken = {spelling for parameter in command.params for spelling in parameter.opts}
        command.params += [option for option in _shared_options() if option.opts[0] not in taken]
        return command

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        """Each command's whole first sentence, which click would cut short."""
        commands = {name: self.get_command(context, name) for name in self.list_commands(context)}
        with formatter.section("Commands"):
            formatter.write_dl(
                [(name, c.get_short_help_str(200)) for name, c in commands.items() if c and not c.hidden]
            )

    def invoke(self, context: click.Context) -> Any:
        context.call_on_close(context.ensure_object(CliContext).close)
        try:
            return super().invoke(context)
        except click.NoSuchOption as error:
            if error.possibilities:
                raise
            raise click.UsageError(
                f"{error.message} Put -- before a text that starts with a dash.", error.ctx
            ) from error
        except KeyboardInterrupt:
            sys.exit(130)


@click.group(
    cls=_Commands,
    params=list(_shared_options()),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog='Example: dshmem note "release branch" stable; dshmem recall release',
)
@click.version_option(package_name="dshmem", prog_name="dshmem")
def dshmem() -> None:
    """Long-term memory for LLM agents, in files that you can read, edit and move."""


def _is_hook() -> bool:
    """Whether the command is `hook`, which must not fail even if its plugin is missing: that would block a prompt."""
    others = {*BUILT_IN, *(name.removeprefix("memory_") for name in TOOLS)}
    return next((word for word in sys.argv[1:] if word == "hook" or word in others), "") == "hook"


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # programs read UTF-8 from us; a terminal keeps its own encoding
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        dshmem(prog_name="dshmem", windows_expand_args=False)  # or * and %NAME% in a value would be expanded
    except SystemExit as end:
        sys.exit(0 if _is_hook() else end.code)
    except Exception as error:
        complain(describe(error))
        if os.environ.get("DSHMEM_TRACEBACK"):
            raise
        with suppress(OSError, AttributeError):  # or the exit would complain of a full disk a second time
            sys.stdout.close()
        sys.exit(0 if _is_hook() else 1)
