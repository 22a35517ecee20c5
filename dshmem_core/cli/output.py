"""Printing a command's result or failure, and asking the person at the terminal."""

import sys
from contextlib import suppress

import msgspec

from dshmem_core.base.files import is_terminal
from dshmem_core.base.masking import mask
from dshmem_core.base.printable import printable, printable_json
from hookspecs.tools import Result


def complain(why: str) -> None:
    """Say on standard error why the command failed."""
    with suppress(OSError):
        print(f"dshmem: {printable(mask(why))}", file=sys.stderr, flush=True)


def show(result: Result, *, as_json: bool, table: str = "") -> None:
    """Print a result: as JSON, as the named table on a terminal, or as its text. Exit with 1 if it failed."""
    if as_json:
        encoded = printable_json(msgspec.json.format(msgspec.json.encode(result.data)).decode())
        sys.stdout.buffer.write(f"{encoded}\n".encode())  # JSON is UTF-8, on any terminal
        sys.stdout.buffer.flush()
    elif is_terminal(sys.stdout):
        from dshmem_core.cli.terminal import draw

        draw(result, table)
    else:
        print(printable(result.text), flush=True)
    if not result.ok:
        complain(_first_failure(result))
        sys.exit(1)


def confirm(plan: Result, question: str, if_declined: str, *, as_json: bool) -> None:
    """Show a plan, and return only if the person at the terminal agrees to it. Else exit with 1."""
    import click  # here, since the commands that agents wait for do without

    if not is_terminal(sys.stdin):
        show(plan, as_json=as_json)
        complain(f"{if_declined} There is no terminal to ask at; add --yes.")
        sys.exit(1)
    click.echo(printable(plan.text), err=True)  # beside the question, since standard output may be a file
    if not click.confirm(question, err=True):
        complain(if_declined)
        sys.exit(1)


def _first_failure(result: Result) -> str:
    for error in result.data.get("errors", ()):
        return str(error)
    for finding in result.data.get("findings", ()):
        if not finding["ok"]:
            return str(finding["text"])
    return result.text.partition("\n")[0]
