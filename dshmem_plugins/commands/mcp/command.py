"""`dshmem mcp`. The SDK is slow to import, so it stays out of here, where `dshmem --help` looks."""

import gc
import os
import threading
import time
from importlib.util import find_spec
from typing import Any

import click

from dshmem_core.plugin import SettingsError

NEEDS_EXTRA = 'The MCP server needs the mcp extra. In a checkout of dshmem, run: pip install ".[mcp]"'


def _exit_with(parent: int) -> None:
    """A host that is killed does not close our input if another of its children holds that pipe too."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


@click.command("mcp", epilog="Example: dshmem mcp --memory-dir ~/memory")
@click.option("--host", default="", metavar="NAME", help="The host whose sessions the calling agent may organize.")
@click.pass_obj
def command(open_memory: Any, host: str) -> None:
    """Serve the tools over MCP on standard input and output. The project is the working directory."""
    if not find_spec("mcp"):
        raise SettingsError(NEEDS_EXTRA)
    threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    gc.disable()  # the import makes many objects and no garbage
    from dshmem_plugins.commands.mcp.server import Service

    gc.freeze()
    gc.enable()
    here = os.getcwd()
    cwd = open_memory.project or (here if here != os.path.dirname(here) else None)  # desktop apps start us in /
    Service(lambda client: open_memory(cwd=cwd, host=host or client, progress=None)).serve()


def build() -> click.Command:
    return command
