"""What a host tells dshmem of an agent's sessions."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from hookspecs.settings import Settings


class Log(NamedTuple):
    """Where a host keeps one session."""

    id: str
    path: Path


class Message(NamedTuple):
    """What the person typed (`user`) or the assistant answered. `seq` rises through a session, and ends its ref."""

    seq: int
    role: str
    text: str
    time: str = ""
    name: str = ""
    cwd: str = ""


class Session(NamedTuple):
    """A log's dialogue. `skip` says why it is not a person's own session; `warning` what could not be read."""

    messages: Sequence[Message] = ()
    skip: str = ""
    warning: str = ""


class Finding(NamedTuple):
    """A line of `dshmem doctor`."""

    ok: bool
    text: str


class Host(Protocol):
    def logs(self, settings: Settings) -> Iterable[Log]:
        """Every session log, found without opening any."""

    def read(self, log: Log) -> Session:
        """One log's dialogue: no tool output and no injected text. Raise if the log is damaged."""

    def install(self, settings: Settings, profile: str | None) -> Iterable[str]:
        """Wire dshmem into the host, and say what was changed. Safe to run twice."""

    def uninstall(self, settings: Settings, profile: str | None) -> Iterable[str]:
        """Undo `install`, and say what was changed."""

    def check(self, settings: Settings) -> Iterable[Finding]:
        """Whether the host is wired up, can start dshmem and uses the same memory directory."""
