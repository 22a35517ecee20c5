"""`dshmem hook`: the answer to one hook event of an agent, which is the snapshot or the facts for a prompt."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import NamedTuple

import click

from dshmem_core.plugin import (
    CliContext,
    DshmemError,
    InputError,
    Memory,
    decode,
    describe,
    launcher,
    log_failure,
    mask,
    quick_recall,
    wrap_block,
)
from dshmem_plugins.hosts.kit import work_folder
from dshmem_plugins.hosts.kit.wiring import PROMPT_EVENT, START_EVENT

_OCCASIONS = {START_EVENT: "start", PROMPT_EVENT: "prompt"}
_GOING_ON = ("resume", "compact")  # the sources of a start event with which an earlier session goes on
# A statement, since Claude Code may take a command from a hook for an injection.
_ORGANIZE_NOTICE = (
    "An organize run is due: earlier sessions hold things that the memory has not taken in yet."
    " The tool memory_organize does that, and can wait until the user's request is done."
)


class _Event(NamedTuple):
    """What the agent sends. A field that is missing or is not text is empty."""

    hook_event_name: str = ""
    """The agent's name for the event."""
    session_id: str = ""
    """The id that the session's log has too."""
    cwd: str = ""
    """The folder that the agent works in now."""
    prompt: str = ""
    """What the person typed."""
    source: str = ""
    """Why a session starts."""
    transcript_path: str | None = None
    """The session's log, whose name tells the agent if --host does not."""


def _read_event() -> _Event:
    try:
        fields = json.loads(decode(sys.stdin.buffer.read()))
    except (ValueError, RecursionError, DshmemError) as error:
        raise InputError(f"Standard input must be a hook event, one JSON object ({error}).") from error
    if not isinstance(fields, dict):
        raise InputError("Standard input must be a hook event, one JSON object.")
    return _Event(**{name: fields[name] for name in _Event._fields if isinstance(fields.get(name), str)})


def _guess_host(event: _Event) -> str:
    """Return the host of a hook that was written without --host. Codex sends no log, or one named rollout-*."""
    if event.transcript_path is None or os.path.basename(event.transcript_path).startswith("rollout-"):
        return "codex"
    return "claude-code"


def _complain(error: Exception) -> None:
    log_failure("The hook", error)
    why = str(error) if isinstance(error, click.UsageError) else describe(error)
    click.echo(f"dshmem hook: {mask(why)}", err=True)


def _index_in_background(memory: Memory) -> None:
    """Start a process that builds the index, as any read does. The agent must neither wait for it nor end it."""
    import subprocess  # here, since it is slow to import and seldom needed

    creation_flags = 0
    if sys.platform == "win32":
        creation_flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        [*launcher(), "brief", "--memory-dir", str(memory.settings.memory_dir)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=creation_flags,
    )


def _open(cli: CliContext, event: _Event, host: str, **keywords: object) -> Memory:
    """Return the memory as the event's session sees it."""
    folder = work_folder(os.environ.get("CLAUDE_PROJECT_DIR", ""), event.cwd or os.getcwd())
    return cli(cwd=cli.project or folder, session=event.session_id, host=host or _guess_host(event), **keywords)


def _start_context(cli: CliContext, event: _Event, host: str) -> str:
    """Return the snapshot, with a notice if an organize run is due."""
    memory = _open(cli, event, host, lenient=True)  # if a setting is wrong, the snapshot says so
    text = memory.snapshot(wait=False, new_session=event.source not in _GOING_ON)
    try:
        if not memory.ready():
            _index_in_background(memory)
        if memory.settings.enable_schedule and memory.organize_due():
            text += f"\n{wrap_block(_ORGANIZE_NOTICE)}"
    except (DshmemError, OSError) as error:  # the snapshot is still worth handing over
        _complain(error)
    return text


def _prompt_context(cli: CliContext, event: _Event, host: str) -> str:
    """Return the facts that bear on the prompt, or "" if there are none or the index is not ready."""
    memory = _open(cli, event, host)
    strategy = quick_recall(memory.settings)
    if strategy != memory.settings.recall:
        memory = _open(cli, event, host, recall=strategy.use)
    if not memory.ready():
        _index_in_background(memory)
    return memory.auto_recall(_typed(event, host))  # which does not wait for the index, and heeds #nomem without it


def _typed(event: _Event, host: str) -> str:
    """Return the person's own part of a prompt. Claude Code also sends its own messages, such as a task's result."""
    if "<" not in event.prompt or (host or _guess_host(event)) != "claude-code":
        return event.prompt
    from dshmem_plugins.hosts.claude_code import own_words

    return own_words(event.prompt)


@contextmanager
def _exiting_with_zero() -> Iterator[None]:
    """Turn any error into a complaint. Exit status 2, which a usage error has, would block the user's prompt."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except Exception as error:
        _complain(error)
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
@click.option("--on", type=click.Choice(["start", "prompt"]), help="What the event is. [default: told from its name]")
@click.option("--reply-key", metavar="KEY", help="Answer with a JSON object that has the text under this key.")
@click.option("--plain", is_flag=True, help="Answer with the text alone.")
@click.pass_obj
def command(cli: CliContext, host: str, on: str | None, reply_key: str | None, plain: bool) -> None:
    """Answer an agent's hook event on standard input. Always exits with 0."""
    event = _read_event()
    occasion = on or _OCCASIONS.get(event.hook_event_name)
    if occasion is None:
        return
    make_context = _start_context if occasion == "start" else _prompt_context
    with redirect_stdout(sys.stderr):  # what a plugin prints must not reach the agent
        text = make_context(cli, event, host)
    if not text:
        return
    if plain:
        click.echo(text)
    elif reply_key:
        click.echo(json.dumps({reply_key: text}, ensure_ascii=False))
    else:
        output = {"hookEventName": event.hook_event_name, "additionalContext": text}
        click.echo(json.dumps({"hookSpecificOutput": output}, ensure_ascii=False))


def build() -> click.Command:
    """Return the command, for its offer."""
    return command
