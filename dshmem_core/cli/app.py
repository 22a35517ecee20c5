"""The command group: finding a command, the options that all share, and turning failures into short messages."""

import gc
import io
import os
import sys
from contextlib import suppress
from typing import Any

import click

from dshmem_core.cli.commands import BUILT_IN, Opener, tool_command
from dshmem_core.engine import Engines, Hosting
from dshmem_core.errors import DshmemError, describe
from dshmem_core.loader import COMMAND, Plugins
from dshmem_core.masking import mask
from dshmem_core.tools import TOOLS
from hookspecs.records import Choice


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    if value:
        setattr(context.ensure_object(Opener), option.name or "", value)


def _shared_options() -> list[click.Option]:
    options: dict[str, dict[str, Any]] = {
        "--memory-dir": {"metavar": "DIR", "help": "Where the memory's files are."},
        "--project": {
            "type": click.Path(exists=True, file_okay=False),
            "help": "The project's folder. [default: the repository that you are in]",
        },
        "--json": {"is_flag": True, "help": "Print the result as JSON."},
    }
    return [click.Option([name], expose_value=False, callback=_remember, **rest) for name, rest in options.items()]


def _plugins() -> Plugins:
    try:
        return Engines({}, Hosting()).unchecked().plugins
    except DshmemError:  # the command will say what is wrong, if it reads the same settings
        return Plugins()


class _Commands(click.Group):
    """Builds only the command that is asked for."""

    def list_commands(self, context: click.Context) -> list[str]:
        return [*(name.removeprefix("memory_") for name in TOOLS), *BUILT_IN, *_plugins().names(COMMAND)]

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if f"memory_{name}" in TOOLS:
            command = tool_command(TOOLS[f"memory_{name}"])
        elif name in BUILT_IN:
            command = BUILT_IN[name]
        elif name in (plugins := _plugins()).names(COMMAND):
            command = plugins.get(COMMAND, Choice(name))
        else:
            return None
        taken = {spelling for parameter in command.params for spelling in parameter.opts}
        command.params += [option for option in _shared_options() if option.opts[0] not in taken]
        return command

    def invoke(self, context: click.Context) -> Any:
        context.ensure_object(Opener)
        try:
            return super().invoke(context)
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


def main() -> None:
    gc.freeze()  # what is imported lives to the end, so neither collections nor the exit need look at it
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        dshmem(prog_name="dshmem")
    except Exception as error:
        with suppress(OSError):
            click.echo(f"dshmem: {mask(describe(error))}", err=True)
        if os.environ.get("DSHMEM_TRACEBACK"):
            raise
        sys.exit(1)
