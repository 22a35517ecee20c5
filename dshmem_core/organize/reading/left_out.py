"""The messages that no model is sent: those that state a forgotten fact, and those of a run that was undone."""

from dshmem_core.runtime.runtime import Runtime
from dshmem_core.runtime.sessions import SessionLog
from dshmem_core.store.disk import Disk
from dshmem_core.store.messages import PastSession
from dshmem_core.store.scope import USER, Scope
from dshmem_core.store.undoing.change_log import read_undone
from dshmem_core.store.view import View
from hookspecs.hosts import Message


def without_forgotten(runtime: Runtime, key: str, session: PastSession) -> PastSession:
    """The session with no text in the messages that state a forgotten fact. They keep their places."""
    scope = Scope((USER, *dict.fromkeys(session.projects.values())))

    def read(view: View) -> PastSession:
        withheld = view.withheld(scope)
        return withheld.session(key, session) if withheld else session

    return runtime.store.read(read)


class UndoneMessages:
    """The messages of one log that an undone run had read. They return only if the ledger is lost or set back."""

    def __init__(self, disk: Disk, log: SessionLog) -> None:
        self._log = log
        self._reads = [
            (read[log.key], undone.time) for undone in read_undone(disk) for read in undone.read if log.key in read
        ]

    def __contains__(self, message: Message) -> bool:
        has_own_time = message.time != self._log.modified
        for (first, last), undone_at in self._reads:
            is_later = has_own_time and message.time > undone_at  # in a log that was numbered anew
            if first <= message.seq <= last and not is_later:
                return True
        return False
