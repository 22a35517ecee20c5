"""What each open session has been handed.

Hosts send a snapshot again whenever it changes, which spoils their prompt cache. So a session keeps the subjects, the
counts and the dates that it started with: its baseline. Only the values change.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

from dshmem_core.base.log import log_failure
from dshmem_core.runtime.runtime import CallContext

_NEW_START_SECONDS = 12 * 3600  # a session that is taken up again after so long starts anew
_KEEP_FILE_SECONDS = 7 * 86400
_MAX_SESSIONS = 500  # that one process remembers
_FOLDER = "baselines"  # in the cache


class ShownFact(NamedTuple):
    """A fact that a snapshot shows."""

    id: str
    subject: str


class Baseline(NamedTuple):
    """What was so when a session started."""

    facts: list[ShownFact]

    left_out: int
    """How many more facts there were."""

    today: str

    last_session: str
    """The date on which the session before it ended."""


class Handed(msgspec.Struct, frozen=True):
    """The snapshot that a session was last given."""

    baseline: Baseline
    text: str

    version: object
    """Stands for all that the text was made from. It is None if that cannot be told."""

    when: float
    """As a Unix time."""


class SessionStates:
    """The snapshots of one process's sessions. Baselines also go to the cache, since each hook is a new process."""

    def __init__(self) -> None:
        self._handed: dict[tuple[str, str], Handed] = {}  # by session and project, the longest idle first

    def last_handed(self, context: CallContext) -> Handed | None:
        """What this process last gave the session; None if the session starts now."""
        handed = self._handed.get(_key(context))
        now = context.runtime.clock.moment().timestamp()
        if handed and handed.when >= now - _NEW_START_SECONDS:
            return handed
        return None

    def remember(self, context: CallContext, handed: Handed) -> None:
        if not context.session:
            return
        self._handed.pop(_key(context), None)
        self._handed[_key(context)] = handed
        if len(self._handed) > _MAX_SESSIONS:
            for idle in list(self._handed)[:-_MAX_SESSIONS]:
                self._handed.pop(idle, None)

    def baseline(self, context: CallContext) -> Baseline | None:
        """The session's baseline, also if another process made it."""
        handed = self._handed.get(_key(context))
        if handed:
            return handed.baseline
        try:
            return msgspec.msgpack.decode(_file(context).read_bytes(), type=Baseline)
        except (OSError, msgspec.DecodeError):
            return None


def publish_baseline(context: CallContext, baseline: Baseline) -> None:
    """Leave a new session's baseline where other processes find it, and clear old ones away."""
    if not context.session:
        return
    try:
        too_old = time.time() - _KEEP_FILE_SECONDS  # the system's time, as the files have it
        for path in context.runtime.cache.folder.create(_FOLDER).iterdir():
            with suppress(FileNotFoundError):  # another process is at it too
                if path.stat().st_mtime < too_old:
                    path.unlink()
        _file(context).write_bytes(msgspec.msgpack.encode(baseline))
    except OSError as error:
        log_failure("Saving a session's baseline", error)


def _key(context: CallContext) -> tuple[str, str]:
    return context.session, context.project.name


def _file(context: CallContext) -> Path:
    return context.runtime.cache.folder.path / _FOLDER / xxh3_64_hexdigest(repr(_key(context)).encode())
