"""Past sessions and their messages, as the core holds them once they are cleaned."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hookspecs.hosts import Message, ShellCommand

TOOL = "tool"  # the role of what no one said: a command, and the error that it printed


class PastSession(NamedTuple):
    """A host's `Session`, cleaned, with the projects that it worked in."""

    messages: Sequence[Message]
    skip: str
    warning: str

    projects: Mapping[str, str]
    """The project's name for the `cwd` of each message and command. It is never empty."""

    commands: Sequence[ShellCommand] = ()

    bookmark: str = ""
    """With this, the host can read on from the log's present end."""

    may_recover: bool = False
    """Whether reading failed for a reason that may pass, such as a lack of memory."""


class PastMessage(NamedTuple):
    """A message, and where it was said."""

    session: str
    """The key of its session, such as `dsh:7f3a`."""

    position: int
    """Its place among that session's indexed messages and commands, from 0."""

    message: Message


def as_message(command: ShellCommand) -> Message:
    """A command and its error in the form in which they are searched and shown."""
    text = f"$ {command.text}"
    if command.failed:
        text += f"\nFailed: {command.error}".rstrip(": ")
    return Message(command.seq, TOOL, text, command.time, cwd=command.cwd)
