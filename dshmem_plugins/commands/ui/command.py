"""The `ui` command. Flask and waitress are imported only when it runs."""

import logging
import secrets
import socket

import click

from dshmem_core.plugin import CliContext, DshmemError, Result

_LOOPBACK = "127.0.0.1"
_TOKEN_BYTES = 24  # of randomness in the token
_NEEDS_EXTRA = 'The page needs the extra dshmem[ui]. In a checkout of dshmem, run: pip install ".[ui]"'


@click.command("ui", epilog="Example: dshmem ui --port 8765")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The port. [default: a free one]")
@click.pass_obj
def command(context: CliContext, port: int) -> None:
    """Serve a page on this machine that shows, and edits, what the agent remembers."""
    try:
        from waitress.server import create_server

        from dshmem_plugins.commands.ui.app import MAX_REQUEST_BYTES, create_app
    except ModuleNotFoundError as error:
        raise DshmemError(_NEEDS_EXTRA) from error

    memory = context()
    token = secrets.token_urlsafe(_TOKEN_BYTES)
    with _listen(port) as listener:
        memory.ready(wait=True)
        # Typing quickly queues requests, which waitress would warn of.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        app = create_app(memory, token)
        server = create_server(app, sockets=[listener], max_request_body_size=MAX_REQUEST_BYTES)

        _, bound_port = listener.getsockname()
        url = f"http://{_LOOPBACK}:{bound_port}/?token={token}"
        text = f"{url}\nWhoever has this address can read and change your memory. Ctrl-C stops the page."
        context.show(Result(text, {"url": url}))
        server.run()


def _listen(port: int) -> socket.socket:
    """A socket that listens on loopback. Port 0 means any free port."""
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        message = f"Cannot listen on port {port}: {error.strerror}. Leave out --port for a free one."
        raise DshmemError(message) from error


def build() -> click.Command:
    """The command. `lazy` cannot name it directly, since it calls what it names, and calling a command runs it."""
    return command
