""".sessions.json: how far each session has been read, when the nightly run was last tried, and the open tickets."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

from dshmem_core.base.dates import Clock, stamp
from dshmem_core.base.errors import DamagedError
from dshmem_core.runtime.sessions import SessionLog
from dshmem_core.store.disk import Disk
from dshmem_core.store.layout import LEDGER
from dshmem_core.yamltext.parse import decode
from hookspecs.hosts import Message

if TYPE_CHECKING:
    from dshmem_core.store.transaction import Transaction

TICKET_LIFETIME = timedelta(days=1)
PAST_OPENING = " past its opening"
"""Ends the key of a session's second cursor. An opening is what was said before the session entered a project.

That project's agent is not shown it, so it reads on with this cursor, and the first waits for whoever may read all.
"""


def text_checksum(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())


class ReadCursor(msgspec.Struct, omit_defaults=True, frozen=True):
    """How far a session has been read. The first four fields describe the last message read."""

    seq: int = -1
    """Its number in the log."""
    offset: int = 0
    """How many of its characters were read; 0 if all were."""
    time: str = ""
    checksum: str = msgspec.field(default="", name="digest")
    """Of its text, by which it is found again in a log that was renumbered."""
    fingerprint: tuple[int, int] | None = msgspec.field(default=None, name="log")
    """The log's, if it was read to its end."""


def cursor_after(message: Message) -> ReadCursor:
    """The cursor of a session that has been read to the end of this message."""
    return ReadCursor(seq=message.seq, time=message.time, checksum=text_checksum(message.text))


class Position(NamedTuple):
    """A place in a session's list of messages."""

    message: int
    """An index into that list."""
    offset: int = 0
    """An index into that message's text."""


class BriefChecksums(NamedTuple):
    """The two parts of the brief as a request showed them, by which an edit in the meantime is noticed."""

    general: str
    project: str


class Ticket(msgspec.Struct, omit_defaults=True):
    """A request that was handed to the caller and waits for its reply. It holds none of the request's text."""

    issued: str
    """When it was handed out."""
    chunks: dict[str, int] = msgspec.field(name="pieces")
    """How many chunks of each session it held, counted from that session's cursor."""
    brief: BriefChecksums
    round: int
    """1 for a run's first request, and one more for each that a reply brought."""
    until: str
    """When the first round was issued. A session with nothing unread from before then gets no further round."""
    past_opening: list[str] = []
    """The sessions whose chunks are counted from after an unread opening."""
    run: str = ""
    """The id of the run that issued it."""

    def is_expired(self, clock: Clock) -> bool:
        return self.issued < stamp(clock.moment() - TICKET_LIFETIME)


class Ledger(msgspec.Struct, omit_defaults=True):
    """What one organize run leaves for the next."""

    ids: list[str] = []
    """The sessions that the original plugin has read."""
    ids_read_at: str = ""
    """The time up to which those count as read."""
    sessions: dict[str, ReadCursor] = {}
    """By the session's key, `host:id`."""
    nightly: dict[str, str] = {}
    """When each reader (see `schedule.reader`) last tried the nightly run."""
    organized: dict[str, str] = {}
    """When each reader last applied a model's reply or finished a run in two steps, by `schedule.reader_for`."""
    tickets: dict[str, Ticket] = {}
    """By name, oldest first."""
    described: list[str] = []
    """The ids of facts that the model was asked about, and that it left without a kind or cues."""

    def cursor(self, key: str) -> ReadCursor:
        return self.sessions.get(key, ReadCursor())

    def add_described(self, ids: Iterable[str]) -> None:
        self.described = list(dict.fromkeys([*self.described, *ids]))

    def is_fully_read(self, log: SessionLog, *, in_project: bool = False) -> bool:
        """Whether a log is known to hold nothing new, without opening it. `in_project` leaves out its opening."""
        if in_project and self.cursor(log.key + PAST_OPENING).fingerprint == log.fingerprint:
            return True
        if log.key in self.sessions:
            return self.sessions[log.key].fingerprint == log.fingerprint
        return log.log.id in self.ids and log.modified <= self.ids_read_at

    def first_unread(self, log: SessionLog, messages: Sequence[Message], suffix: str = "") -> Position:
        """Where reading goes on: after the last message read or, if that is gone, after its time."""
        cursor = self.cursor(log.key + suffix)
        last_read = _find_message(cursor, messages)
        if last_read is not None:
            if cursor.offset:
                return Position(last_read, cursor.offset)
            return Position(last_read + 1)

        read_until = cursor.time
        if not read_until and log.log.id in self.ids:
            read_until = self.ids_read_at
        for index, message in enumerate(messages):
            is_next_at_same_time = message.time == cursor.time and message.seq > cursor.seq
            if message.time > read_until or is_next_at_same_time:
                return Position(index)
        return Position(len(messages))


def _find_message(cursor: ReadCursor, messages: Sequence[Message]) -> int | None:
    """The index of the cursor's message, even if the host has changed its number or its time; None if it is gone."""
    matches = []
    for index, message in enumerate(messages):
        in_place = message.seq == cursor.seq or message.time == cursor.time
        if in_place and text_checksum(message.text) == cursor.checksum:
            matches.append(index)
    return min(matches, key=lambda index: abs(messages[index].seq - cursor.seq), default=None)


class LedgerFile(NamedTuple):
    """What reading .sessions.json gave."""

    ledger: Ledger
    """Empty if the file is missing or damaged."""
    problem: str = ""
    """A sentence, if it is damaged."""


def read_ledger(disk: Disk) -> LedgerFile:
    try:
        data = disk.read(LEDGER)
        if not data:
            return LedgerFile(Ledger())
        ledger = msgspec.json.decode(decode(data), type=Ledger)
    except (DamagedError, msgspec.DecodeError) as error:
        problem = f"{LEDGER} is damaged ({error}), so sessions are read from their start; it goes to .archive/."
        return LedgerFile(Ledger(), problem)
    if ledger.ids and not ledger.ids_read_at:  # as the original plugin left it
        ledger.ids_read_at = disk.saved_at(LEDGER)
    return LedgerFile(ledger)


@contextmanager
def editing_ledger(transaction: "Transaction", clock: Clock) -> Iterator[Ledger]:
    """The ledger, to change in place. It is saved with the transaction, and a damaged file is archived."""
    ledger, problem = read_ledger(transaction.disk)
    yield ledger
    if problem:
        transaction.archive(LEDGER, transaction.read(LEDGER) or b"", clock.today())
    transaction.put(LEDGER, msgspec.json.format(msgspec.json.encode(ledger), indent=1) + b"\n")
