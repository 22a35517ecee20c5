"""Reading a session for the organizer. Of a very long one, only the stretch around its cursor is held in memory."""

from collections import deque
from collections.abc import Iterator
from heapq import merge

from dshmem_core.organize.ledger import PAST_OPENING, Ledger
from dshmem_core.runtime.session_excerpts import PART_CHARACTERS, size_of
from dshmem_core.runtime.sessions import SessionLog, Sessions
from dshmem_core.store.messages import PastSession
from hookspecs.hosts import Message, Session, ShellCommand

Record = Message | ShellCommand


def read_stretch(sessions: Sessions, ledger: Ledger, log: SessionLog, *, record: bool) -> PastSession:
    """Return what a run can use of a session, which is all of most. `has_more` says that it goes on after that."""
    cursors = [ledger.cursor(log.key)]
    if log.key + PAST_OPENING in ledger.sessions:
        cursors.append(ledger.cursor(log.key + PAST_OPENING))
    has_more = False

    def shorten(session: Session) -> Session:
        nonlocal has_more
        kept: dict[int, Record] = {}
        for seq in sorted(cursor.seq for cursor in cursors):
            near, has_more = _around(session, seq)
            kept |= near
        records = [kept[position] for position in sorted(kept)]
        return session._replace(
            messages=[one for one in records if not isinstance(one, ShellCommand)],
            commands=[one for one in records if isinstance(one, ShellCommand)],
        )

    stretch = sessions.read(log, record=record, shorten=shorten)
    return stretch._replace(has_more=has_more)


def _around(session: Session, seq: int) -> tuple[dict[int, Record], bool]:
    """A part's worth of records on each side of the number `seq`, by position; and whether more follow.

    If more do, the last that is kept is a message, on which a cursor can stand.
    """
    records: Iterator[Record] = merge(session.messages, session.commands, key=_number)
    before: deque[tuple[int, Record]] = deque()
    after: dict[int, Record] = {}
    size_before = 0
    size_after = 0
    for position, one in enumerate(records):
        if _number(one) <= seq and not after:
            while size_before > PART_CHARACTERS:
                size_before -= size_of(before.popleft()[1])
            before.append((position, one))
            size_before += size_of(one)
            continue
        after[position] = one
        size_after += size_of(one)
        if size_after > PART_CHARACTERS and not isinstance(one, ShellCommand):
            break
    return dict(before) | after, next(records, None) is not None


def _number(record: Record) -> int:
    return int(record.seq)
