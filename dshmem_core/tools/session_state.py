"""The snapshot that each open session was last given.

Hosts send a snapshot again whenever it changes, which spoils their prompt cache. So a session keeps the subjects, the
counts and the ages that it started with: its baseline. Only the values change.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from dshmem_core.runtime.runtime import CallContext
from hookspecs.facts import Fact

if TYPE_CHECKING:
    from dshmem_core.runtime.session_endings import Ending

_NEW_START_SECONDS = 12 * 3600  # a session that is taken up again after so long starts anew
_MAX_SESSIONS = 500  # that one process remembers


class Contents(NamedTuple):
    """What a snapshot holds, beside its header."""

    facts: Sequence[Fact] = ()
    """Those whose values it shows, the most important first."""

    named: Sequence[Fact] = ()
    """Those whose subjects it lists."""

    topics: Sequence[tuple[str, int]] = ()
    """The commonest tags of the rest, with their counts."""

    left_out: int = 0
    """How many facts apply beside `facts`."""

    brief_bytes: int = 0
    """The room for the brief."""


class Baseline(NamedTuple):
    """What was so when a session started."""

    contents: Contents
    today: str

    last_session: "Ending | None"
    """The session before it."""


class LastSnapshot(NamedTuple):
    """The snapshot that a session was last given."""

    baseline: Baseline
    text: str

    shown: Sequence[Fact]
    """The facts whose whole values are in the text."""

    version: object
    """Stands for all that the text was made from. It is None if that cannot be told."""

    when: float
    """As a Unix time."""


class SessionStates:
    """The snapshots of one process's sessions."""

    def __init__(self) -> None:
        self._snapshots: dict[tuple[str, str], LastSnapshot] = {}  # by session and project, the longest idle first

        self.previews: dict[str, LastSnapshot] = {}
        """By project, the snapshot that a new session would get, for callers that have had none."""

    def last_snapshot(self, context: CallContext) -> LastSnapshot | None:
        """What this process last gave the session; None if the session starts now."""
        last = self._snapshots.get(_key(context))
        now = context.runtime.clock.moment().timestamp()
        if last and last.when >= now - _NEW_START_SECONDS:
            return last
        return None

    def remember(self, context: CallContext, snapshot: LastSnapshot) -> None:
        if not context.session:
            return
        self.forget(context)
        self._snapshots[_key(context)] = snapshot
        if len(self._snapshots) > _MAX_SESSIONS:
            for idle in list(self._snapshots)[:-_MAX_SESSIONS]:
                self._snapshots.pop(idle, None)

    def forget(self, context: CallContext) -> None:
        self._snapshots.pop(_key(context), None)


def _key(context: CallContext) -> tuple[str, str]:
    return context.session, context.project.name
