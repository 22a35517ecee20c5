"""Keeping erased text out of what is read from the hosts' logs, which still have it."""

from pathlib import Path

from dshmem_core.store.disk import Disk
from dshmem_core.store.erasing.matching import Erased, erased_from
from hookspecs.hosts import Message, Session, ShellCommand


def without_erased(session: Session, key: str, memory_dir: Path) -> Session:
    """Return a session without the messages that erased records were quoted from, and without their text in others.

    What was said after an erasure stays as it is.
    """
    erased = erased_from(Disk(memory_dir))
    messages = [_message(erased, one) for one in session.messages if not erased.was_quoted(f"{key}#{one.seq}")]
    return session._replace(messages=messages, commands=[_command(erased, one) for one in session.commands])


def _message(erased: Erased, message: Message) -> Message:
    text = erased.removed_from(message.text, said_at=message.time)
    if text != message.text and message.pasted:  # its parts have moved; in doubt, none of it counts as typed
        message = message._replace(pasted=((0, len(text)),))
    return message._replace(text=text)


def _command(erased: Erased, command: ShellCommand) -> ShellCommand:
    return command._replace(
        text=erased.removed_from(command.text, said_at=command.time),
        error=erased.removed_from(command.error, said_at=command.time),
    )
