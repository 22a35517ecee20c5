"""Past messages as a reply gives them."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from dshmem_core.base.replies import REPLY_BYTES, within_budget
from dshmem_core.base.text import fold, one_line
from dshmem_core.store.messages import MAX_INDEXED_CHARACTERS
from dshmem_core.tools.wording import from_near_a_term
from hookspecs.hosts import Message

_MIN_TEXT_BYTES = 600  # of each message that is shown
_LINE_BYTES = 200  # what a message's line takes beside its text
_REQUEST_BYTES = 160


class Cited(NamedTuple):
    """A message as a reply gives it."""

    ref: str
    role: str
    time: str
    text: str
    name: str = ""

    @classmethod
    def of(cls, session: str, message: Message) -> "Cited":
        return cls(f"{session}#{message.seq}", message.role, message.time, message.text, message.name)

    def data(self) -> dict[str, str]:
        data = self._asdict()
        if not self.name:
            del data["name"]
        return data


def lines_of(messages: list[Cited], query: str = "", budget: int = REPLY_BYTES) -> list[str]:
    """A line for each message that fits `budget` bytes. The first gets twice the room of the others."""
    folded_query = fold(query)
    share = budget // (len(messages) + 1)
    lines = []
    for place, message in enumerate(messages):
        room = max(_MIN_TEXT_BYTES, (share if place else 2 * share) - _LINE_BYTES)
        who = one_line(f"{message.ref} {message.time[:16]}Z {message.name or message.role}")
        lines.append(f"- [{who}] {one_line(from_near_a_term(message.text, folded_query, room), room)}")
    return within_budget(lines, budget)


def short_request(message: Message, known: Mapping[str, str] | None = None) -> str:
    """The start of what a session was asked to do, on one line. Only what was typed: a paste may hold an order.

    `known` has the answers that the index holds, by a message's text.
    """
    if known and message.text in known:
        return known[message.text]
    from dshmem_core.organize.language.pastes import split_typed  # here, since its patterns take a while to compile

    typed = split_typed(message.text[:MAX_INDEXED_CHARACTERS], message.pasted).own
    return one_line(" ".join(typed.split()), _REQUEST_BYTES)


def quoted(text: str) -> str:
    """Text in quotation marks that it cannot close."""
    return json.dumps(text, ensure_ascii=False)
