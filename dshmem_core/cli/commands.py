"""The commands that are for a person only, and so are no tools."""

import os
from contextlib import suppress
from typing import Any

import click

from dshmem_core.base.printable import printable
from dshmem_core.cli.context import Opener
from dshmem_core.cli.output import complain
from dshmem_core.runtime.registry import HOST, IMPORTER, ExtensionPoint, Plugins
from hookspecs.tools import Result


class _Choosing(click.Command):
    """A command that takes the name of something that a plugin offers. Its help lists those names."""

    def __init__(self, point: ExtensionPoint[Any], **details: Any) -> None:
        super().__init__(**details)
        self._point = point

    def format_help_text(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(context, formatter)
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(f"The {self._point.noun} is one of: {', '.join(Plugins().names(self._point))}.")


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
    opener.show(opener().undoable(limit=limit) if lists else opener().undo(run, dry_run=dry_run))


_profile_option = click.option("--profile", metavar="NAME", help="One profile of a host that has them. [default: all]")


@click.command(cls=_Choosing, point=HOST, epilog="Example: dshmem install HOST")
@click.argument("host", required=False)
@_profile_option
@click.option("--yes", "-y", is_flag=True, help="With no HOST, install into all that are found, without asking.")
@click.pass_obj
def install(opener: Opener, host: str | None, profile: str | None, yes: bool) -> None:
    """Wire dshmem into a host: the agent that is to have the memory.

    With no HOST, it finds those on this machine, shows what it would change, and asks.
    """
    from dshmem_core.admin import install
    from dshmem_core.cli.install_found import install_found

    if host is not None:
        opener.show(_with_indexing(opener, install.install(opener.runtime(), host, profile)))
    elif profile:
        raise click.UsageError("--profile needs a HOST.")
    else:
        result = install_found(opener, yes=yes)
        opener.show(_with_indexing(opener, result) if result.data["installed"] else result)


def _with_indexing(opener: Opener, installed: Result) -> Result:
    """Start indexing the past sessions of the hosts that are listed now, and say so."""
    from dshmem_core.admin.session_indexing import start_after_install

    line = start_after_install(opener.runtime())
    return installed._replace(text=f"{installed.text}\n{line}") if line else installed


@click.command("index-sessions", hidden=True)
@click.pass_obj
def index_sessions(opener: Opener) -> None:
    """Index all past sessions. `install` and the hook start this in the background."""
    from dshmem_core.admin import session_indexing

    session_indexing.index_sessions(opener.runtime())


@click.command(cls=_Choosing, point=HOST, epilog="Example: dshmem uninstall HOST")
@click.argument("host")
@_profile_option
@click.pass_obj
def uninstall(opener: Opener, host: str, profile: str | None) -> None:
    """Take dshmem out of a host. The memory stays."""
    from dshmem_core.admin import install

    opener.show(install.install(opener.runtime(), host, profile, remove=True))


@click.command(epilog="Example: dshmem doctor")
@click.pass_obj
def doctor(opener: Opener) -> None:
    """Check the files, plugins, hosts and model. Exits with 1 if anything needs mending."""
    from dshmem_core.admin import doctor

    folder = ""
    with suppress(FileNotFoundError):  # the working folder was removed
        folder = os.path.abspath(os.path.expanduser(opener.project or os.curdir))
    opener.show(doctor.doctor(opener.runtime(), folder))


@click.command(epilog="Example: dshmem plugins --json")
@click.pass_obj
def plugins(opener: Opener) -> None:
    """List what each plugin offers, what is chosen, and what failed to load."""
    from dshmem_core.admin.plugins import list_plugins

    opener.show(list_plugins(opener.runtime()), table="plugins")


@click.command("import", cls=_Choosing, point=IMPORTER, epilog="Example: dshmem import KIND memory.jsonl --dry-run")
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
    opener.close()  # any progress bar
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


@click.command(epilog='Example: eval "$(dshmem completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete dshmem's commands."""
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "dshmem", "_DSHMEM_COMPLETE", f"{shell}_source")


_ALL = (
    candidates,
    reject,
    forgotten,
    restore,
    move,
    erase,
    undo,
    install,
    uninstall,
    index_sessions,
    doctor,
    plugins,
    import_,
    export,
    sync,
    share,
    unshare,
    trust,
    untrust,
    projects,
    completion,
)
COMMANDS: dict[str, click.Command] = {str(command.name): command for command in _ALL}
