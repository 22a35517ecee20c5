"""Which of a session's unread messages the model is sent: all of the person's, and what of the rest bears on them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from dshmem_core.organize.reading.remedies import remedies
from dshmem_core.organize.reading.trimming import is_picked_from
from dshmem_core.store.messages import TOOL, PastSession
from hookspecs.hosts import Message

MAX_LAST_ANSWERS = 5  # of an assistant that works on by itself, so many are sent after its first
MAX_REMEDIES_IN_A_ROW = 3
MAX_BARE_REPLY_CHARACTERS = 80
QUESTION_CHARACTERS = 300  # a question this near to a message's end is put to the person


class Chosen(NamedTuple):
    """A message that is sent."""

    message: Message
    reply: str = ""
    """For the assistant's, what the person said next."""
    is_proposal: bool = False
    """Whether that reply may be a verdict on it."""
    is_context: bool = False
    """Whether it was read before, and is sent again for the sake of the reply."""


def is_bare(reply: str) -> bool:
    """Whether a reply is so short that it says little by itself, as "yes, do that" does."""
    return len(reply) <= MAX_BARE_REPLY_CHARACTERS


def _asks(message: Message, reply: str) -> bool:
    """Whether the assistant's message plainly asks for the reply."""
    ending = message.text[-QUESTION_CHARACTERS:]
    return message.is_plan or "?" in ending or "？" in ending or is_picked_from(message.text, reply)


def _is_proposal(message: Message, reply: str, *, is_last: bool) -> bool:
    """Whether the person's reply may be a verdict on a message. `is_last` is set for the last one before the reply."""
    if not reply:
        return False
    if message.is_narration:
        return is_picked_from(message.text, reply) or (is_last and _asks(message, reply))
    return _asks(message, reply) or (is_last and is_bare(reply))


def _answers(turn: Sequence[Message], reply: str) -> list[Chosen]:
    """What is sent of all that the assistant said between two messages of the person. `reply` is the second, if any."""
    said = [message for message in turn if message.role == "assistant"]
    answers = []
    for message in said:
        is_proposal = _is_proposal(message, reply, is_last=message is said[-1])
        if is_proposal or not message.is_narration:
            answers.append(Chosen(message, reply, is_proposal))
    first, later = answers[:1], answers[1:]
    return first + later[-MAX_LAST_ANSWERS:]


def _turn(turn: Sequence[Message], reply: str, read_until: int) -> list[Chosen]:
    """What is sent of a turn of the assistant, of which all up to the number `read_until` was read before."""
    answers = _answers(turn, reply)
    unread = [answer for answer in answers if answer.message.seq > read_until]
    proposals = [answer for answer in answers if answer.is_proposal and answer.message.seq <= read_until]
    context = [proposal._replace(is_context=True) for proposal in proposals[-1:]]

    of_commands = [message for message in turn if message.role == TOOL and message.seq > read_until]
    if not reply:  # a cursor stands only on a message, so a remedy waits until one follows it
        last_seq = unread[-1].message.seq if unread else read_until
        of_commands = [remedy for remedy in of_commands if remedy.seq < last_seq]
    unread += map(Chosen, of_commands[:MAX_REMEDIES_IN_A_ROW])
    return context + sorted(unread, key=lambda one: one.message.seq)


def _in_one_project(messages: Sequence[Message], read_until: int) -> Iterator[Chosen]:
    """What is sent of messages that follow each other in one project; nothing until the person says something new."""
    if not any(message.role == "user" and message.seq > read_until for message in messages):
        return
    turn: list[Message] = []
    for message in messages:
        if message.role != "user":
            turn.append(message)
            continue
        if message.seq > read_until:
            yield from _turn(turn, message.text, read_until)
            yield Chosen(message)
        turn = []
    yield from _turn(turn, "", read_until)


def choose(session: PastSession, first_unread: int) -> Iterator[Chosen]:
    """What is sent of a session, in order. `first_unread` is an index into its messages."""
    if first_unread >= len(session.messages):
        return
    read_until = session.messages[first_unread - 1].seq if first_unread else -1
    numbers = {message.seq for message in session.messages}
    of_commands = [remedy for remedy in remedies(session.commands) if remedy.seq not in numbers]  # refs must be unique
    merged = sorted([*session.messages, *of_commands], key=lambda message: message.seq)
    for _, messages in groupby(merged, key=lambda message: session.projects[message.cwd]):
        yield from _in_one_project(list(messages), read_until)
