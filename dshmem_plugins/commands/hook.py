"""`dshmem hook`: the answer to one hook event of Claude Code or Codex."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

import click

from dshmem_core.plugin import DshmemError, InputError, Memory, decode, describe, launcher, mask, wrap_block
from dshmem_plugins.hosts.kit import work_folder

EVENTS = ("SessionStart", "UserPromptSubmit")
# A statement, since Claude Code may take a command from a hook for an injection.
_DUE = (
    "An organize run is due: earlier sessions hold things that the memory has not taken in yet."
    " The tool memory_organize does that, and can wait until the user's request is done."
)


def _complain(error: Exception) -> None:
    click.echo(f"dshmem hook: {mask(str(error) if isinstance(error, click.UsageError) else describe(error))}", err=True)


def _read_event() -> dict[str, str]:
    """The event's fields that are text."""
    try:
        event = json.loads(decode(sys.stdin.buffer.read()))
        return {key: value for key, value in event.items() if isinstance(value, str)}
    except (ValueError, AttributeError, RecursionError, DshmemError) as error:
        raise InputError(f"Standard input must be a hook event, one JSON object ({error}).") from error


def _index_in_background(memory: Memory) -> None:
    """Any read builds the index. The host must not wait for this one, nor end it along with the hook."""
    from subprocess import DEVNULL, Popen

    command = [*launcher(), "brief", "--memory-dir", str(memory.settings.memory_dir)]
    detached = 0x208 * (os.name == "nt")  # DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP
    Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True, creationflags=detached)


def _context(open_memory: Any, host: str, event: dict[str, str]) -> str:
    starts = event["hook_event_name"] == "SessionStart"
    from_codex = os.path.basename(event.get("transcript_path", "rollout-")).startswith("rollout-")
    cwd = work_folder(os.environ.get("CLAUDE_PROJECT_DIR", ""), event.get("cwd") or os.getcwd())
    given = {
        "cwd": open_memory.project or cwd,
        "session": event.get("session_id"),
        "host": host or ("codex" if from_codex else "claude-code"),
    }
    try:
        memory: Memory = open_memory(**given)
    except DshmemError as error:
        if starts:
            return wrap_block(f"The memory is unavailable. {mask(str(error))[:1000]}")
        raise
    if not starts and memory.settings.recall.use == "semantic":  # its model takes seconds to load
        memory = open_memory(**given, recall="substring")
    text = memory.snapshot(wait=False) if starts else ""
    try:
        if not memory.ready():
            _index_in_background(memory)
        elif not starts:
            return memory.auto_recall(event.get("prompt", ""))
        if starts and memory.settings.enable_schedule and memory.organize_due():
            text += f"\n{wrap_block(_DUE)}"
    except (DshmemError, OSError) as error:
        _complain(error)
    return text


class _NeverFailing(click.Command):
    """Exit status 2, which a usage error has, would make the host block the user's prompt."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        return list(_guarded(lambda: click.Command.parse_args(self, context, args)))

    def invoke(self, context: click.Context) -> Any:
        return _guarded(lambda: click.Command.invoke(self, context))


def _guarded(job: Callable[[], Any]) -> Any:
    try:
        return job()
    except click.exceptions.Exit:
        raise
    except Exception as error:
        _complain(error)
        raise click.exceptions.Exit(0) from error


@click.command("hook", cls=_NeverFailing, epilog="Example: dshmem hook --host codex < event.json")
@click.option("--host", default="", metavar="NAME", help="claude-code or codex. [default: told from the event]")
@click.pass_obj
def command(open_memory: Callable[..., Memory], host: str) -> None:
    """Answer a hook event of Claude Code or Codex on standard input. Always exits with 0."""
    event = _read_event()
    if (name := event.get("hook_event_name")) in EVENTS:
        with redirect_stdout(sys.stderr):  # what a plugin prints must not reach the host
            text = _context(open_memory, host, event)
        if text:
            answer = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
            click.echo(json.dumps(answer, ensure_ascii=False))


def build() -> click.Command:
    return command
