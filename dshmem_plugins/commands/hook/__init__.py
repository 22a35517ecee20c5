"""`dshmem hook`: the answer to one hook event of an agent, such as the snapshot or the facts for a prompt.

The core keeps this command's deadline, since a plugin may hang before the command is found.
"""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import click

from dshmem_core.plugin import CliContext
from dshmem_plugins.commands.hook.answers import ANSWERS, complain
from dshmem_plugins.commands.hook.event import read_event
from dshmem_plugins.hosts.kit.wiring import OCCASIONS


@contextmanager
def _exiting_with_zero() -> Iterator[None]:
    """Turn any error into a complaint. Exit status 2, which a usage error has, would block the user's prompt."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except Exception as error:
        complain(error)
        raise click.exceptions.Exit(0) from error


class _NeverFailing(click.Command):
    """A command that exits with 0 even if its arguments are wrong."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        with _exiting_with_zero():
            return super().parse_args(context, args)

    def invoke(self, context: click.Context) -> object:
        with _exiting_with_zero():
            return super().invoke(context)


@click.command("hook", cls=_NeverFailing, epilog="Example: dshmem hook --host codex < event.json")
@click.option("--host", default="", metavar="NAME", help="The agent's host. [default: claude-code or codex]")
@click.option("--on", type=click.Choice(list(ANSWERS)), help="What the event is. [default: told from its name]")
@click.option("--reply-key", metavar="KEY", help="Answer with a JSON object that has the text under this key.")
@click.option("--plain", is_flag=True, help="Answer with the text alone.")
@click.pass_obj
def command(cli: CliContext, host: str, on: str | None, reply_key: str | None, plain: bool) -> None:
    """Answer an agent's hook event on standard input. Always exits with 0."""
    event = read_event(host)
    occasion = on or OCCASIONS.get(event.hook_event_name)
    if occasion is None:
        return
    with redirect_stdout(sys.stderr):  # what a plugin prints must not reach the agent
        text, mark = ANSWERS[occasion](cli, event)
    if not text:
        return
    if plain:
        click.echo(text)
    elif reply_key:
        click.echo(json.dumps({reply_key: text}, ensure_ascii=False))
    else:
        output = {"hookEventName": event.hook_event_name, "additionalContext": text}
        click.echo(json.dumps({"hookSpecificOutput": output}, ensure_ascii=False))
    if mark:
        mark.set()


def build() -> click.Command:
    """Return the command, for its offer."""
    return command
