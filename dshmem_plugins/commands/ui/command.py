"""The `ui` command. Flask and waitress are imported only when it runs."""

import logging
import secrets
import socket
from typing import Any

import click

from dshmem_core.plugin import DshmemError, Result

_LOOPBACK = "127.0.0.1"
_NEEDS_EXTRA = 'The page needs the extra dshmem[ui]. In a checkout of dshmem, run: pip install ".[ui]"'


@click.command("ui", epilog="Example: dshmem ui --port 8765")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The port. [default: a free one]")
@click.pass_obj
def command(open_memory: Any, port: int) -> None:
    """Serve a page on this machine that shows, and edits, what the agent remembers."""
    try:
        from waitress.server import create_server

        from dshmem_plugins.commands.ui.app import create_app
    except ModuleNotFoundError as error:
        raise DshmemError(_NEEDS_EXTRA) from error

    memory, token = open_memory(), secrets.token_urlsafe(24)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise DshmemError(
            f"Cannot listen on port {port}: {error.strerror}. Leave out --port for a free one."
        ) from error
    with listener:
        memory.ready(wait=True)
        # Typing quickly queues requests, which waitress would warn of.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        app = create_app(memory, token)
        server = create_server(app, sockets=[listener], max_request_body_size=app.config["MAX_CONTENT_LENGTH"])
        url = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        text = f"{url}\nWhoever has this address can read and change your memory. Ctrl-C stops the page."
        open_memory.show(Result(text, {"url": url}))
        server.run()


def build() -> click.Command:
    return command
