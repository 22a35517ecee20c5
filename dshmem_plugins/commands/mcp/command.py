"""`dshmem mcp`. The SDK is slow to import, so it stays out of this module, which `dshmem --help` loads."""

import gc
import os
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
    while os.getppid() == parent:
        time.sleep(PARENT_CHECK_SECONDS)
    os._exit(0)


@click.command("mcp", epilog="Example: dshmem mcp --memory-dir ~/memory")
@click.option("--host", default="", metavar="NAME", help="The host whose sessions the calling agent may organize.")
@click.pass_obj
def command(cli: CliContext, host: str) -> None:
    """Serve the tools over MCP on standard input and output. The project is the host's workspace."""
    if not find_spec("mcp"):
        raise MissingExtra("The MCP server")
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    gc.disable()  # the import makes many objects and no garbage
    from dshmem_plugins.commands.mcp.instructions import instructions
    from dshmem_plugins.commands.mcp.server import Service

    gc.freeze()
    gc.enable()

    def open_memory(host_of_client: str) -> Memory:
        return cli(cwd=None, host=host or host_of_client, progress=None, lenient=True)

    Service(open_memory, cli.project).serve(instructions(host))


def build() -> click.Command:
    """Return the command, for its offer."""
    return command
