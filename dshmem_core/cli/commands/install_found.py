"""`dshmem install` with no name: find the agents on this machine, show what would change in each, and ask."""

import sys

import click

from dshmem_core.admin.install import install_into, preview
from dshmem_core.base.errors import DshmemError, InputError, describe
from dshmem_core.base.files import is_terminal
from dshmem_core.base.printable import printable
from dshmem_core.cli.context import Opener
from dshmem_core.runtime.registry import HOST
from dshmem_core.runtime.runtime import Runtime
from hookspecs.tools import Result

_NOT_ASKED = "Nothing was changed. To go ahead, run dshmem install --yes, or dshmem install HOST for one of them."


def install_found(opener: Opener, *, yes: bool) -> Result:
    """Install into each agent that the user agrees to. One that fails does not stop the others."""
    runtime = opener.runtime()
    errors: list[str] = []
    found = _find(runtime, errors)
    if not found and not errors:
        raise InputError("No agent was found on this machine. Name one; dshmem install --help lists them.")
    out_of_date = [name for name, changes in found.items() if changes]
    if not opener.json:
        _print_changes(found)

    can_ask = not opener.json and is_terminal(sys.stdin) and is_terminal(sys.stdout)
    if yes or not out_of_date:
        wanted = out_of_date
    elif can_ask:
        wanted = [name for name in out_of_date if click.confirm(f"Install into {name}?")]
    else:
        wanted = []
        errors.append(_NOT_ASKED)

    installed = []
    lines = []
    for name in wanted:
        try:
            lines += install_into(opener.runtime(), name, None).data["changes"]
            installed.append(name)
        except (DshmemError, OSError) as error:
            errors.append(f"{name}: {describe(error)}")
    data = {"found": found, "installed": installed, "changes": lines, "errors": errors}
    text = "\n".join([*lines, *errors[1:]])  # the first error is the command's complaint
    if not text and not errors:
        text = "Nothing was changed."
    return Result(text, data, ok=not errors)


def _print_changes(found: dict[str, list[str]]) -> None:
    for name, changes in found.items():
        heading = f"{name} would get these changes:" if changes else f"{name}: already installed."
        click.echo(printable("\n  ".join([heading, *changes])))


def _find(runtime: Runtime, errors: list[str]) -> dict[str, list[str]]:
    """Return what installing would change in each agent that is here. One that cannot tell adds to `errors`."""
    found = {}
    for name in runtime.plugins.names(HOST):
        try:
            changes = preview(runtime, name)
        except (DshmemError, OSError) as error:
            errors.append(f"{name}: {describe(error)}")
            continue
        if changes is not None:
            found[name] = changes
    return found
