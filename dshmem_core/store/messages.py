"""Past sessions and their messages, as the core holds them once they are cleaned."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from hookspecs.hosts import Message, ShellCommand

TOOL = "tool"  # the role of what no one said: a command, and the error that it printed
OPENING_REQUESTS = 3  # of a session's first messages from the person, which may tell what it was asked to do
MAX_INDEXED_CHARACTERS = 32_000  # of one document; a search holds some hundreds of them in memory
_OVERLAP_CHARACTERS = 1_000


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

    is_unreadable: bool = False
    """Whether reading failed. Any parts of the log that came before then count for nothing."""

    has_more: bool = False
    """Whether this is one part of a long session, and another follows."""


class PastMessage(NamedTuple):
    """A message, and where it was said."""

    session: str
    """The key of its session, such as `dsh:7f3a`."""

    position: int
    """Its place in that session's indexed dialogue, or among its commands, from 0."""

    message: Message
    """A very long one is indexed as several, which have the same `seq`."""

    request: str | None = None
    """For a session's opening, the start of what was typed. It is kept since telling that from a paste is slow."""


class Outline(msgspec.Struct, frozen=True):
    """Enough of a session to tell any audience how it began and ended."""

    messages: Sequence[Message]

    projects: Mapping[str, str]
    """The project's name for the `cwd` of each message."""

    known_requests: Mapping[str, str] = {}
    """The index's `request` for the text of each message that has one."""


def known_requests(messages: Iterable[PastMessage]) -> dict[str, str]:
    """The `request` for the text of each message that has one. A text that has been changed since is not found."""
    return {past.message.text: past.request for past in messages if past.request is not None}


def as_message(command: ShellCommand) -> Message:
    """A command and its error in the form in which they are searched and shown."""
    text = f"$ {command.text}"
    if command.failed:
        text += f"\nFailed: {command.error}".rstrip(": ")
    return Message(command.seq, TOOL, text, command.time, cwd=command.cwd)


def in_pieces(message: Message) -> Iterator[Message]:
    """A message, or the pieces of one that is too long to index. They overlap, so that each phrase is whole in one."""
    if len(message.text) <= MAX_INDEXED_CHARACTERS:
        yield message
        return
    yield message._replace(text=message.text[:MAX_INDEXED_CHARACTERS], pasted=_pasted_before_cut(message))
    step = MAX_INDEXED_CHARACTERS - _OVERLAP_CHARACTERS
    for start in range(step, len(message.text) - _OVERLAP_CHARACTERS, step):
        text = message.text[start : start + MAX_INDEXED_CHARACTERS]
        yield message._replace(text=text, pasted=((0, len(text)),))  # it may start in the middle of a paste


def _pasted_before_cut(message: Message) -> tuple[tuple[int, int], ...]:
    cut = MAX_INDEXED_CHARACTERS
    return tuple((start, min(end, cut)) for start, end in message.pasted if start < cut)
