"""The commands with which a person looks over and corrects the facts, the candidates and their projects."""

import click

from dshmem_core.cli.context import Opener


@click.command(epilog="Example: dshmem candidates --all-projects")
@click.option("--limit", type=click.IntRange(1), default=100, metavar="N", help="How many to list.")
@click.option("--all-projects", is_flag=True, help="List the other projects' too.")
@click.pass_obj
def candidates(opener: Opener, limit: int, all_projects: bool) -> None:
    """List the pending candidates, each with its quote."""
    opener.show(opener().candidates(limit=limit, all_projects=all_projects), table="candidates")


@click.command(epilog="Example: dshmem reject cand-1792927799706-001")
@click.argument("id")
@click.pass_obj
def reject(opener: Opener, id: str) -> None:
    """Turn a candidate down. The same evidence will not bring it back."""
    opener.show(opener().reject(id))


@click.command(epilog="Example: dshmem forgotten address")
@click.argument("words", nargs=-1)
@click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help="How many to skip, for the next page.")
@click.pass_obj
def forgotten(opener: Opener, words: tuple[str, ...], offset: int) -> None:
    """List or search the forgotten facts, of every project."""
    opener.show(opener().browse(None, state="forgotten", query=" ".join(words), offset=offset), table="recall")


@click.command(epilog="Example: dshmem restore mem-1792927799706-001")
@click.argument("id")
@click.pass_obj
def restore(opener: Opener, id: str) -> None:
    """Bring a forgotten fact back."""
    opener.show(opener().restore(id))


@click.command(epilog="Example: dshmem move mem-1792927799706-001 example.org/team/shop")
@click.argument("id")
@click.argument("name")
@click.pass_obj
def move(opener: Opener, id: str, name: str) -> None:
    """Move a fact to the project NAME, as `dshmem projects` lists it."""
    opener.show(opener().move(id, name))


@click.command(epilog="Example: dshmem erase mem-1792927799706-001")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only show where the text is.")
@click.pass_obj
def erase(opener: Opener, ids: tuple[str, ...], yes: bool, dry_run: bool) -> None:
    """Remove facts or candidates, and their text, for good. It shows where the text is, and asks."""
    memory = opener()
    if not yes and not dry_run:
        opener.confirm(memory.erase(*ids, dry_run=True), "Erase? This cannot be undone.", "Nothing was erased.")
    opener.show(memory.erase(*ids, dry_run=dry_run))


@click.command(epilog="Example: dshmem undo run-20260418-071203-5e1c")
@click.argument("run", required=False)
@click.option("--list", "lists", is_flag=True, help="List the runs and imports, with their ids.")
@click.option("--limit", type=click.IntRange(1), default=20, metavar="N", help="How many to list.")
@click.option("--dry-run", is_flag=True, help="Report only.")
@click.pass_obj
def undo(opener: Opener, run: str | None, lists: bool, limit: int, dry_run: bool) -> None:
    """Take back an organize run or an import; the latest, without RUN. Later changes stay."""
    if lists and run:
        raise click.UsageError("Give either RUN or --list.")
    if lists:
        opener.show(opener().undoable(limit=limit))
    else:
        opener.show(opener().undo(run, dry_run=dry_run))


@click.group(invoke_without_command=True, epilog="Example: dshmem projects --json")
@click.pass_context
def projects(context: click.Context) -> None:
    """List the projects, with their counts and other names."""
    if context.invoked_subcommand is None:
        opener: Opener = context.obj
        opener.show(opener().projects(), table="projects")


@projects.command(epilog="Example: dshmem projects link ~/old/shop git@example.org:team/shop.git")
@click.argument("old")
@click.argument("new")
@click.pass_obj
def link(opener: Opener, old: str, new: str) -> None:
    """Make two projects one. OLD and NEW are each a name, a git URL or a folder."""
    opener.show(opener().link_projects(old, new))
