"""`dshmem hook`: the answer to one hook event of an agent, such as the snapshot or the facts for a prompt.

The core keeps this command's deadline, since a plugin may hang before the command is found.
"""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Annotated

from dshmem_core.plugin import CliContext, Help, InputError, OnCommandLine, tool
from dshmem_plugins.commands.hook.answers import ANSWERS, complain
from dshmem_plugins.commands.hook.event import read_event
from dshmem_plugins.hosts.events import OCCASIONS

_Host = Annotated[str, Help("The agent's host; by default claude-code or codex"), OnCommandLine(placeholder="NAME")]
_Occasion = Annotated[
    str, Help("What the event is, if its name does not say"), OnCommandLine(placeholder="|".join(ANSWERS))
]
_Key = Annotated[
    str, Help("Answer with a JSON object that has the text under this key"), OnCommandLine(placeholder="KEY")
]
_Plain = Annotated[bool, Help("Answer with the text alone")]


@tool(example="--host codex < event.json")
def hook(cli: CliContext, *, host: _Host = "", on: _Occasion = "", reply_key: _Key = "", plain: _Plain = False) -> None:
    """Answer an agent's hook event on standard input. Always exits with 0."""
    try:
        _answer(cli, host, on, reply_key, plain)
    except Exception as error:
        complain(error)


def _answer(cli: CliContext, host: str, on: str, reply_key: str, plain: bool) -> None:
    if on and on not in ANSWERS:
        raise InputError(f"--on must be one of {', '.join(ANSWERS)}.")
    event = read_event(host)
    occasion = on or OCCASIONS.get(event.hook_event_name)
    if occasion is None:
        return
    with redirect_stdout(sys.stderr):  # what a plugin prints must not reach the agent
        answer = ANSWERS[occasion](cli, event)
    text = answer.claim_text()
    if not text:
        return
    if plain:
        print(text, flush=True)
    elif reply_key:
        _print_json({reply_key: text})
    else:
        _print_json({"hookSpecificOutput": {"hookEventName": event.hook_event_name, "additionalContext": text}})


def _print_json(answer: object) -> None:
    print(json.dumps(answer, ensure_ascii=False), flush=True)


def build() -> Callable[..., None]:
    """Return the command, for its offer."""
    return hook
