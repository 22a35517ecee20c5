"""Reading a session for the organizer. Of a very long one, only the stretch around its cursor is held in memory."""

from collections.abc import Iterator
from heapq import merge

from dshmem_core.organize.ledger import PAST_OPENING, Ledger
from dshmem_core.runtime.session_excerpts import near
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
            in_order: Iterator[Record] = merge(session.messages, session.commands, key=_number)
            kept |= near(in_order, seq, end_on_message=True)  # since a cursor stands only on a message
            has_more = next(in_order, None) is not None
        records = [kept[position] for position in sorted(kept)]
        return session._replace(
            messages=[one for one in records if not isinstance(one, ShellCommand)],
            commands=[one for one in records if isinstance(one, ShellCommand)],
        )

    stretch = sessions.read(log, record=record, shorten=shorten)
    return stretch._replace(has_more=has_more)


def _number(record: Record) -> int:
    return int(record.seq)
