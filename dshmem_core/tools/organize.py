"""The tool `memory_organize`. The run itself is in the package `organize`."""

from typing import Annotated

from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.fields import ShortText
from dshmem_core.tools.tool import JsonText
from hookspecs.constraints import Between, MaxLength
from hookspecs.settings import MAX_SCAN
from hookspecs.tools import Help, Result, tool

_MAX_REPLY = 1_000_000  # characters


@tool(example="--dry-run")
def organize(
    context: CallContext,
    *,
    dry_run: Annotated[bool, Help(person="Report only.")] = False,
    scan_sessions: Annotated[int, Between(1, MAX_SCAN), Help(person="How many sessions to read.")] = 0,
    reshard: Annotated[bool, Help(person="Regroup the shards.")] = False,
    ticket: Annotated[ShortText, Help(person="The ticket that came with the request.")] = "",
    reply: Annotated[
        str,
        MaxLength(_MAX_REPLY),
        JsonText(),
        Help("Your JSON answer", "The JSON text itself, or - to read it from standard input."),
    ] = "",
    all_projects: Annotated[bool, Help(person="Show the other projects' requests and results too.")] = False,
) -> Result:
    """Extract facts and a brief from recent sessions. Given a ticket, answer its request and call again.

    The result's `ok` is false if any part of the run failed.
    """
    from dshmem_core.organize import run  # here, since a host that only lists the tools needs none of it

    return run.organize(
        context,
        dry_run=dry_run,
        scan_sessions=scan_sessions,
        reshard=reshard,
        ticket=ticket,
        reply=reply,
        all_projects=all_projects,
    )
