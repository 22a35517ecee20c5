"""`dshmem mcp`. The SDK is slow to import, so it stays out of this module, which `dshmem --help` loads."""

import gc
import os
import sys
import threading
import time
from importlib.util import find_spec

import click

from dshmem_core.plugin import CliContext, Memory
from dshmem_plugins.hosts.kit.wiring import MissingExtra

PARENT_CHECK_SECONDS = 0.5


def _exit_with_parent(parent: int) -> None:
    """End this process once its parent has gone.

    A host that is killed does not close our input if another of its children holds that pipe too.
    """
    if sys.platform == "win32":
        from dshmem_plugins.commands.mcp.windows_host import wait_for_host

        wait_for_host()
    else:
        while os.getppid() == parent:
            time.sleep(PARENT_CHECK_SECONDS)
    os._exit(0)


def _project_folder(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    """Return the folder of --project. A variable that the host left unexpanded, as in an empty window, names none."""
    if value is None or (value.startswith("${") and not os.path.isdir(value)):
        return None
    return str(click.Path(exists=True, file_okay=False).convert(value, option, context))


@click.command("mcp", epilog="Example: dshmem mcp --memory-dir ~/memory")
@click.option("--host", default="", metavar="NAME", help="The host whose sessions the calling agent may organize.")
@click.option(
    "--project", metavar="DIR", callback=_project_folder, help="The project's folder. [default: the host's workspace]"
)
@click.option("--workspace", default="", metavar="DIR", help="Stands for the working directory, if it is a folder.")
@click.pass_obj
def command(cli: CliContext, host: str, project: str | None, workspace: str) -> None:
    """Serve the tools over MCP on standard input and output. The project is the host's workspace."""
    if not find_spec("mcp"):
        raise MissingExtra("The MCP server")
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    gc.disable()  # the import makes many objects and no garbage
    from dshmem_plugins.commands.mcp.instructions import instructions
    from dshmem_plugins.commands.mcp.server import Service
    from dshmem_plugins.commands.mcp.workspace import Workspace

    gc.freeze()
    gc.enable()

    def open_memory(host_of_client: str) -> Memory:
        return cli(cwd=None, host=host or host_of_client, progress=None, lenient=True)

    Service(open_memory, Workspace(project or cli.project, workspace)).serve(instructions(host))


def build() -> click.Command:
    """Return the command, for its offer."""
    return command
