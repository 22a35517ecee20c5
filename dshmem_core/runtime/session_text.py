"""Making what a host read of a session safe to store and show: secrets masked, our own text cut out, times set."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError
from dshmem_core.base.masking import mask
from dshmem_core.base.text import drop_surrogates, strip_blocks
from dshmem_core.runtime.session_excerpts import PART_CHARACTERS, size_of
from dshmem_core.runtime.session_logs import SessionLog
from hookspecs.hosts import Message, Session, ShellCommand

MAX_COMMAND_CHARACTERS = 1_000
MAX_ERROR_CHARACTERS = 600
_CUT = " […] "


def safe(text: str) -> str:
    """Return a host's text as it may be stored and shown."""
    return mask(drop_surrogates(text))


def clean_parts(
    session: Session, log: SessionLog, clock: Clock, shorten: Callable[[Session], Session] | None, *, is_whole: bool
) -> Iterator[tuple[Session, bool]]:
    """Yield a cleaned session in parts of a bounded size, each with whether more follow. Raises DamagedError."""
    if shorten:
        session = shorten(session)
    warning = safe(f"{log.place}: {session.warning}.") if session.warning else ""
    dialogue = _clean_messages(() if session.skip else session.messages, clock, log.modified)
    first = next(dialogue, None)
    if first is None and is_whole:
        yield Session([], session.skip, warning, drop_surrogates(session.remote)), False
        return

    all_commands = _clean_commands(session.commands, clock, first.time if first else log.modified)
    remote = drop_surrogates(session.remote)
    messages: list[Message] = []
    commands: list[ShellCommand] = []
    size = 0
    records: Iterator[Message | ShellCommand] = chain([first] if first else [], dialogue, all_commands)
    for record in records:
        if size > PART_CHARACTERS:
            yield Session(messages, remote=remote, commands=commands), True
            messages = []
            commands = []
            size = 0
            remote = ""  # it is that of the first folder only
        size += size_of(record)
        if isinstance(record, Message):
            messages.append(record)
        else:
            commands.append(record)
    yield Session(messages, "", warning, remote, commands=commands, bookmark=drop_surrogates(session.bookmark)), False


def _clean_messages(messages: Iterable[Message], clock: Clock, time: str) -> Iterator[Message]:
    """Yield the messages that say something. `time` serves until one has its own."""
    for message in messages:
        time = _time_of(message, clock) or time
        text = cleaned_text(message.text)
        if text and message.role in ("user", "assistant"):
            yield Message(
                seq=int(message.seq),
                role=message.role,
                text=text,
                time=time,
                name=safe(message.name),
                cwd=drop_surrogates(message.cwd),
                is_narration=bool(message.is_narration),
                is_plan=bool(message.is_plan),
                pasted=_pasted_spans(message, text),
            )


def _clean_commands(commands: Iterable[ShellCommand], clock: Clock, time: str) -> Iterator[ShellCommand]:
    """Yield the commands, cut short. `time` serves until one has its own."""
    for command in commands:
        time = _time_of(command, clock) or time
        # Masking comes first, since half of a secret is no longer recognized.
        text = _ends(cleaned_text(command.text), MAX_COMMAND_CHARACTERS)
        error = _ends(cleaned_text(command.error), MAX_ERROR_CHARACTERS)
        if text:
            yield ShellCommand(int(command.seq), text, bool(command.failed), error, time, drop_surrogates(command.cwd))


def cleaned_text(text: str) -> str:
    return mask(strip_blocks(drop_surrogates(text)).strip())


def _time_of(record: Message | ShellCommand, clock: Clock) -> str:
    if not record.time:
        return ""
    try:
        return clock.parse(record.time)
    except ValueError as error:
        raise DamagedError(f'the time "{record.time[:40]}" is not ISO 8601', record.seq) from error


def _ends(text: str, limit: int) -> str:
    """Return the text, or its start and its end if it is over the limit."""
    if len(text) <= limit:
        return text
    half = (limit - len(_CUT)) // 2
    return text[:half] + _CUT + text[-half:]


def _pasted_spans(message: Message, cleaned: str) -> tuple[tuple[int, int], ...]:
    """Return where the pasted parts of a message stand in its cleaned text."""
    if cleaned == message.text:
        return tuple((int(start), int(end)) for start, end in sorted(message.pasted))
    spans: list[tuple[int, int]] = []
    position = 0
    for start, end in sorted(message.pasted):
        paste = cleaned_text(message.text[start:end])
        found = cleaned.find(paste, position)
        if found < 0:  # a secret ran over its edge; in doubt, none of the rest counts as typed
            return (*spans, (position, len(cleaned)))
        position = found + len(paste)
        spans.append((found, position))
    return tuple(spans)
