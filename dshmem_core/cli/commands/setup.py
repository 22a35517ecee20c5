"""The commands that put dshmem into agents and shells, and say what state it is in."""

import os
from contextlib import suppress

import click

from dshmem_core.cli.commands.choosing import ChoosingCommand
from dshmem_core.cli.context import Opener
from dshmem_core.runtime.registry import HOST
from hookspecs.tools import Result

_profile_option = click.option("--profile", metavar="NAME", help="One profile of a host that has them. [default: all]")


@click.command(cls=ChoosingCommand, point=HOST, epilog="Example: dshmem install HOST")
@click.argument("host", required=False)
@_profile_option
@click.option("--yes", "-y", is_flag=True, help="With no HOST, install into all that are found, without asking.")
@click.pass_obj
def install(opener: Opener, host: str | None, profile: str | None, yes: bool) -> None:
    """Wire dshmem into a host: the agent that is to have the memory.

    With no HOST, it finds those on this machine, shows what it would change, and asks.
    """
    from dshmem_core.admin.install import install_into
    from dshmem_core.cli.commands.install_found import install_found

    if host is not None:
        result = _with_indexing(opener, install_into(opener.runtime(), host, profile))
    elif profile:
        raise click.UsageError("--profile needs a HOST.")
    else:
        result = install_found(opener, yes=yes)
        if result.data["installed"]:
            result = _with_indexing(opener, result)
    opener.show(result)


def _with_indexing(opener: Opener, installed: Result) -> Result:
    """Start indexing the past sessions of the hosts that are listed now, and say so."""
    from dshmem_core.admin.session_indexing import start_after_install

    line = start_after_install(opener.runtime())
    return installed._replace(text=f"{installed.text}\n{line}") if line else installed


@click.command("index-sessions", hidden=True)
@click.pass_obj
def index_sessions(opener: Opener) -> None:
    """Index all past sessions. `install` and the hook start this in the background."""
    from dshmem_core.admin import session_indexing

    session_indexing.index_sessions(opener.runtime())


@click.command(cls=ChoosingCommand, point=HOST, epilog="Example: dshmem uninstall HOST")
@click.argument("host")
@_profile_option
@click.pass_obj
def uninstall(opener: Opener, host: str, profile: str | None) -> None:
    """Take dshmem out of a host. The memory stays."""
    from dshmem_core.admin.install import uninstall_from

    opener.show(uninstall_from(opener.runtime(), host, profile))


@click.command(epilog="Example: dshmem doctor")
@click.pass_obj
def doctor(opener: Opener) -> None:
    """Check the files, plugins, hosts and model. Exits with 1 if anything needs mending."""
    from dshmem_core.admin import doctor

    folder = ""
    with suppress(FileNotFoundError):  # the working folder was removed
        folder = os.path.abspath(os.path.expanduser(opener.project or os.curdir))
    opener.show(doctor.doctor(opener.runtime(), folder))


@click.command(epilog="Example: dshmem plugins --json")
@click.pass_obj
def plugins(opener: Opener) -> None:
    """List what each plugin offers, what is chosen, and what failed to load."""
    from dshmem_core.admin.plugins import list_plugins

    opener.show(list_plugins(opener.runtime()), table="plugins")


@click.command(epilog='Example: eval "$(dshmem completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete dshmem's commands."""
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "dshmem", "_DSHMEM_COMPLETE", f"{shell}_source")
