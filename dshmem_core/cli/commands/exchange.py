"""The commands that carry facts in and out: import, export, sync, and sharing with a team."""

import click

from dshmem_core.base.printable import printable
from dshmem_core.cli.commands.choosing import ChoosingCommand
from dshmem_core.cli.context import Opener
from dshmem_core.cli.output import complain
from dshmem_core.runtime.registry import IMPORTER


@click.command(
    "import", cls=ChoosingCommand, point=IMPORTER, epilog="Example: dshmem import KIND memory.jsonl --dry-run"
)
@click.argument("kind")
@click.argument("path", type=click.Path())
@click.option("--scope", type=click.Choice(["user", "project"]), help="Apply it all everywhere, or in this project.")
@click.option("--dry-run", is_flag=True, help="Report only.")
@click.pass_obj
def import_(opener: Opener, kind: str, path: str, scope: str | None, dry_run: bool) -> None:
    """Bring in another product's memory. KIND names the importer."""
    opener.show(opener().import_from(kind, path, scope=scope or "", dry_run=dry_run))


@click.command(epilog="Example: dshmem export --all-projects")
@click.option("--format", type=click.Choice(["markdown", "json"]), default="markdown", help="[default: markdown]")
@click.option("--all-projects", "--all", is_flag=True, help="Every project's facts, and those that apply everywhere.")
@click.pass_obj
def export(opener: Opener, format: str, all_projects: bool) -> None:
    """Print this project's current facts; outside a project, all."""
    result = opener().export(format="json" if opener.json else format, all_projects=all_projects)
    opener.close()  # which takes down any progress bar
    click.echo(printable(result.text).encode())
    for warning in result.data["warnings"]:
        complain(warning)


@click.command(epilog="Example: dshmem sync git@example.org:me/memory.git")
@click.argument("remote", required=False)
@click.option("--allow-removals", is_flag=True, help="Confirm a mass removal, made here or on another machine.")
@click.option("--undo-removals", is_flag=True, help="Bring back what a mass removal took, on every machine.")
@click.pass_obj
def sync(opener: Opener, remote: str | None, allow_removals: bool, undo_removals: bool) -> None:
    """Merge this memory with a git remote's. Give REMOTE the first time."""
    if opener.project:
        raise click.UsageError("Sync is of the whole memory, every project included, so it takes no --project.")
    opener.show(opener().sync(remote, allow_removals=allow_removals, undo_removals=undo_removals))


@click.command(epilog="Example: dshmem share mem-1792927799706-001")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.pass_obj
def share(opener: Opener, ids: tuple[str, ...]) -> None:
    """Copy project facts to the repository's .dshmem/facts.yaml, for the team. Sharing again updates them."""
    opener.show(opener().share(*ids))


@click.command(epilog="Example: dshmem unshare team-5e1c07a9b3d2")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.pass_obj
def unshare(opener: Opener, ids: tuple[str, ...]) -> None:
    """Take facts out of the team's file. Your own stay in your memory."""
    opener.show(opener().unshare(*ids))


@click.command(epilog="Example: dshmem trust --dry-run")
@click.option("--dry-run", is_flag=True, help="List the rules and facts, and trust nothing yet.")
@click.pass_obj
def trust(opener: Opener, dry_run: bool) -> None:
    """Hand this repository's team facts, rules included, to your agents. It lists them."""
    opener.show(opener().trust(dry_run=dry_run))


@click.command(epilog="Example: dshmem untrust")
@click.pass_obj
def untrust(opener: Opener) -> None:
    """Stop handing this repository's team facts to your agents."""
    opener.show(opener().untrust())
