"""Making what a host read of a session safe to store and show: secrets masked, our own text cut out, times set."""

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError
from dshmem_core.base.masking import mask
from dshmem_core.base.text import drop_surrogates, strip_blocks
from hookspecs.hosts import Message, Session, ShellCommand

MAX_COMMAND_CHARACTERS = 1_000
MAX_ERROR_CHARACTERS = 600
_CUT = " […] "


def safe(text: str) -> str:
    """Return a host's text as it may be stored and shown."""
    return mask(drop_surrogates(text))


def clean_messages(session: Session, clock: Clock, time: str) -> list[Message]:
    """Return the messages that say something. `time` serves until one has its own. Raises DamagedError."""
    messages = []
    for message in session.messages:
        time = _time_of(message, clock) or time
        text = cleaned_text(message.text)
        if text and message.role in ("user", "assistant"):
            cleaned = Message(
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
            messages.append(cleaned)
    return messages


def clean_commands(session: Session, clock: Clock, time: str) -> list[ShellCommand]:
    """Return the commands, cut short. `time` serves until one has its own. Raises DamagedError."""
    commands = []
    for command in session.commands:
        time = _time_of(command, clock) or time
        # Masking comes first, since half of a secret is no longer recognized.
        text = _ends(cleaned_text(command.text), MAX_COMMAND_CHARACTERS)
        error = _ends(cleaned_text(command.error), MAX_ERROR_CHARACTERS)
        if text:
            cwd = drop_surrogates(command.cwd)
            commands.append(ShellCommand(int(command.seq), text, bool(command.failed), error, time, cwd))
    return commands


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
