"""The built-in commands: one for each tool, made from the tool table, and the rest by hand."""

import sys
from typing import Any

import click

from dshmem_core.base.errors import InputError
from dshmem_core.cli.context import CliContext
from dshmem_core.tools.table import Argument, Tool
from dshmem_core.yamltext.parse import decode
from hookspecs.tools import Result


def _parameter(tool: Tool, name: str, argument: Argument) -> click.Parameter:
    if name == "query":  # people leave the quotes off a search
        return click.Argument([name], nargs=-1, callback=lambda context, option, words: " ".join(words) or None)
    if name in tool.positional:
        return click.Argument([name], required=argument.required)
    spelling = "--tag" if name == "tags" else f"--{name.replace('_', '-')}"
    kinds: dict[str, dict[str, Any]] = {
        "boolean": {"is_flag": True},
        "integer": {"type": int, "metavar": "N"},
        "texts": {"multiple": True, "metavar": "TAG"},
        "date": {"metavar": "DATE"},
        "text": {"type": click.Choice(argument.choices)} if argument.choices else {},
    }
    return click.Option([spelling, name], help=argument.help or f"{argument.hint}.", **kinds[argument.kind])


def _with_next_command(result: Result) -> Result:
    """A result that asks for an answer, with the command that gives one."""
    if not (ticket := result.data.get("ticket")):
        return result
    return result._replace(
        text=f"{result.text}\n\nTo answer: dshmem organize --ticket {ticket} --reply - < answer.json"
    )


def tool_command(tool: Tool) -> click.Command:
    name = tool.name.removeprefix("memory_")
    parameters = [_parameter(tool, *item) for item in tool.arguments.items()]
    if name == "organize":
        parameters += [
            click.Option(
                ["--if-due"], is_flag=True, help="For cron: the nightly run, unless it has been tried tonight."
            ),
            click.Option(["--host"], default="", metavar="NAME", help="The host whose agent will answer the request."),
        ]

    @click.pass_obj
    def run(opener: CliContext, /, if_due: bool = False, host: str = "", **arguments: Any) -> None:
        if arguments.get("reply") == "-":
            arguments["reply"] = decode(sys.stdin.buffer.read())
        if name == "note" and arguments["id"] and arguments["value"] is None and not arguments["retire"]:
            arguments |= {"fact": None, "value": arguments["fact"]}  # with --id, a single word is the value
        memory = opener(host=host)
        if not if_due:
            return opener.show(_with_next_command(memory.call(tool.name, arguments)), name, tool.check(arguments))
        if any(arguments.values()):
            raise InputError("--if-due takes no other option of organize.")
        result = memory.organize_if_due()
        return opener.show(result or Result("", {"status": "not_due"})) if result or opener.json else None

    example = f"\b\nExample: dshmem {tool.example}"  # \b keeps click from wrapping it
    return click.Command(name, callback=run, params=parameters, help=tool.description, epilog=example)


@click.command(epilog="Example: dshmem candidates --all-projects")
@click.option("--limit", type=click.IntRange(1), default=100, metavar="N", help="How many to list.")
@click.option("--all-projects", is_flag=True, help="List the other projects' too.")
@click.pass_obj
def candidates(opener: CliContext, limit: int, all_projects: bool) -> None:
    """List the pending candidates, each with its quote."""
    opener.show(opener().candidates(limit=limit, all_projects=all_projects), "candidates")


@click.command(epilog="Example: dshmem reject cand-1792927799706-001")
@click.argument("id")
@click.pass_obj
def reject(opener: CliContext, id: str) -> None:
    """Turn a candidate down. The same evidence will not bring it back."""
    opener.show(opener().reject(id))


@click.command(epilog="Example: dshmem plugins --json")
@click.pass_obj
def plugins(opener: CliContext) -> None:
    """List what each plugin offers, what is chosen, and what failed to load."""
    from dshmem_core.admin.plugins import list_plugins

    opener.show(list_plugins(opener.runtime()), "plugins")


@click.command(epilog="Example: dshmem doctor")
@click.pass_obj
def doctor(opener: CliContext) -> None:
    """Check the files, plugins, hosts and model. Exits with 1 if anything needs mending."""
    from dshmem_core.admin import doctor

    opener.show(doctor.doctor(opener.runtime()), "doctor")


def _installer(name: str, help: str) -> click.Command:
    @click.command(name, help=help, epilog=f"Example: dshmem {name} dsh --profile web")
    @click.argument("host")
    @click.option("--profile", metavar="NAME", help="One dsh profile. [default: all]")
    @click.pass_obj
    def command(opener: CliContext, host: str, profile: str | None) -> None:
        from dshmem_core.admin.install import install

        opener.show(install(opener.runtime(), host, profile, remove=name == "uninstall"))

    return command


@click.command("import", epilog="Example: dshmem import mcp-memory memory.jsonl --dry-run")
@click.argument("kind")
@click.argument("path", type=click.Path())
@click.option("--dry-run", is_flag=True, help="Report only.")
@click.pass_obj
def import_(opener: CliContext, kind: str, path: str, dry_run: bool) -> None:
    """Bring in another product's memory. KIND is mcp-memory, mem0, claude-code or a plugin's."""
    opener.show(opener().import_from(kind, path, dry_run=dry_run))


@click.command(epilog="Example: dshmem sync git@example.org:me/memory.git")
@click.argument("remote", required=False)
@click.pass_obj
def sync(opener: CliContext, remote: str | None) -> None:
    """Merge this memory with a git remote's. Give REMOTE the first time."""
    opener.show(opener().sync(remote))


@click.command(epilog='Example: eval "$(dshmem completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete dshmem's commands."""
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "dshmem", "_DSHMEM_COMPLETE", f"{shell}_source")


BUILT_IN: dict[str, click.Command] = {
    str(command.name): command
    for command in (
        candidates,
        reject,
        _installer("install", "Wire dshmem into a host: dsh, claude-code or codex."),
        _installer("uninstall", "Take dshmem out of a host. The memory stays."),
        doctor,
        plugins,
        import_,
        sync,
        completion,
    )
}
