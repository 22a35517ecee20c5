""".sessions.json: how far each session has been read, when the nightly run was last tried, and the open tickets."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import msgspec
from xxhash import xxh3_64_hexdigest

from dshmem_core.base.dates import Clock, from_epoch, stamp
from dshmem_core.base.errors import DamagedError
from dshmem_core.runtime.sessions import SessionLog
from dshmem_core.store.disk import Disk
from dshmem_core.store.transaction import Transaction
from dshmem_core.yamltext.parse import decode
from hookspecs.hosts import Message

LEDGER = ".sessions.json"


class Mark(msgspec.Struct, omit_defaults=True, frozen=True):
    """The last message read, and `offset` characters of it if not all.

    `log` is the log's size and time when it was read to its end.
    """

    seq: int = -1
    offset: int = 0
    time: str = ""
    digest: str = ""
    log: tuple[int, int] | None = None


class Ticket(msgspec.Struct):
    """A request that waits for its reply: how many pieces of each session it held, and the brief that it showed."""

    issued: str
    pieces: dict[str, int]
    brief: tuple[str, str]
    round: int
    until: str

    @property
    def is_expired(self) -> bool:
        return self.issued < stamp(datetime.now(UTC) - timedelta(days=1))


def digest(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())


class Ledger(msgspec.Struct, omit_defaults=True):
    """`ids` is the original plugin's list; those sessions count as read up to `ids_read_at`.

    For each reader, `nightly` has when it last tried the nightly run, and `organized` when it last applied a reply.
    """

    ids: list[str] = []
    ids_read_at: str = ""
    sessions: dict[str, Mark] = {}
    nightly: dict[str, str] = {}
    organized: dict[str, str] = {}
    tickets: dict[str, Ticket] = {}

    def is_settled(self, source: SessionLog) -> bool:
        """Whether a log is known to hold nothing new, without opening it."""
        if mark := self.sessions.get(source.key):
            return mark.log == source.signature[:2]
        return source.log.id in self.ids and source.modified <= self.ids_read_at

    def resume(self, source: SessionLog, messages: Sequence[Message]) -> tuple[int, int]:
        """The message and the character at which reading goes on, even in a log that was renumbered."""
        mark = self.sessions.get(source.key) or Mark()
        if mark.digest:
            same = [i for i, m in enumerate(messages) if mark.seq == m.seq or mark.time == m.time]
            same = [i for i in same if digest(messages[i].text) == mark.digest]
            if same:
                last = min(same, key=lambda i: abs(messages[i].seq - mark.seq))
                return (last, mark.offset) if mark.offset else (last + 1, 0)
        until = mark.time or (self.ids_read_at if source.log.id in self.ids else "")
        return next((i for i, message in enumerate(messages) if message.time > until), len(messages)), 0


def read_ledger(disk: Disk) -> tuple[Ledger, str]:
    """The ledger, and a sentence if it is damaged (it is then empty)."""
    try:
        data = disk.read(LEDGER)
        ledger = msgspec.json.decode(decode(data), type=Ledger) if data else Ledger()
    except (DamagedError, msgspec.DecodeError) as error:
        return Ledger(), f"{LEDGER} is damaged ({error}), so sessions are read from their start; it goes to .archive/."
    if ledger.ids and not ledger.ids_read_at and (found := disk.signature(LEDGER)):
        ledger.ids_read_at = from_epoch(found[1] / 1e9)
    return ledger, ""


def write_ledger(change: Transaction, ledger: Ledger, clock: Clock) -> None:
    if read_ledger(change.disk)[1]:
        change.archive(LEDGER, change.read(LEDGER) or b"", clock.today())
    change.put(LEDGER, msgspec.json.format(msgspec.json.encode(ledger), indent=1) + b"\n")
