"""What a host tells dshmem of an agent's sessions, and how dshmem is installed into the agent."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from hookspecs.settings import Settings


class Log(NamedTuple):
    """A host's record of one session: a file of its own, or rows of a database.

    For a file, `Log(id, path)` is enough, and dshmem sees for itself when the file changes. Any other log
    gives `modified` and `version`.
    """

    id: str
    """The host's name for the session, unique among its logs."""
    path: Path = Path()
    """The log's file. With `modified`, dshmem does not look at it, and it may be left out."""
    modified: str = ""
    """When the session last changed, in ISO 8601."""
    version: str = ""
    """Any text that changes whenever the session does, such as its number of messages."""


class Message(NamedTuple):
    """One thing that the person typed or the assistant answered."""

    seq: int
    """A number that rises through the session, and ends the message's ref."""
    role: str
    """Either "user" or "assistant"."""
    text: str
    """The words alone, without tool output or injected text."""
    time: str = ""
    """In ISO 8601. If empty, the time of the message before, or else of the log's last change."""
    name: str = ""
    """The speaker's name, where several people talk."""
    cwd: str = ""
    """The folder that the agent worked in. The first that is in a project decides the session's."""
    is_narration: bool = False
    """Whether the assistant said it in the middle of a turn, and then worked on. The organizer is not sent it."""
    is_plan: bool = False
    """Whether it is a plan that the assistant put to the person, whose verdict is the next message.

    Its role is "assistant", even where the host shows an approved plan as the user's own message.
    """
    pasted: Sequence[tuple[int, int]] = ()
    """The start and end, as for a slice of `text`, of each part that the log says was pasted or attached."""


class ShellCommand(NamedTuple):
    """A shell command that the agent ran. Neither it nor its output is ever the person's words."""

    seq: int
    """Its place in the numbering of the messages, which ends its ref."""
    text: str
    """The command line. dshmem keeps 1,000 characters, from its start and its end."""
    failed: bool = False
    """Whether it ended with an error."""
    error: str = ""
    """What it printed, if it failed. Give it whole: dshmem masks it, and then keeps 600 characters."""
    time: str = ""
    """In ISO 8601. If empty, the time of the command before, or else of the first message."""
    cwd: str = ""
    """The folder that the agent worked in, as for a message."""


class Session(NamedTuple):
    """The dialogue that a log holds."""

    messages: Sequence[Message] = ()
    """The messages, oldest first."""
    skip: str = ""
    """Why this is not a person's own session, if it is not."""
    warning: str = ""
    """What part of the log could not be read, if any."""
    remote: str = ""
    """The URL of the git remote of the session's first folder, if the log says. It outlasts that folder."""
    also_typed: Sequence[str] = ()
    """What the person typed that `messages` leaves out, as a fork leaves out its parent's. #nomem counts there too."""
    also_visited: Sequence[str] = ()
    """Folders that the agent entered and that no message has as its `cwd`. The setting `exclude` counts there too."""
    commands: Sequence[ShellCommand] = ()
    """The shell commands that ran to their end, oldest first."""
    bookmark: str = ""
    """For a host with `read_on`: its own note of where it stopped. It is cached, so it holds nothing that was said."""


class Finding(NamedTuple):
    """A line of `dshmem doctor`."""

    ok: bool
    """False if the user has something to mend."""
    text: str
    """What was found, and for a fault what to do."""


class Host(Protocol):
    """A reader of one agent's sessions. It may have the methods of `Installer` as well.

    A host's sessions go only to that host's own model, or to one that the user has named. With the optional
    attribute `is_shared = True`, they may go to any model.

    A host that is read by default may have the method `uses_memory(settings)`. While that returns False, the host is
    read only if `hosts` names it or it is the caller.

    With the optional method `first_folder(log)`, which reads only the start of a log, a session that started in an
    excluded place is never passed to `read`.

    The optional method `loaded_files(folder)` yields the files that the agent loads whole into a session in that
    folder. What was imported from one of them, and is still in it, is not handed to that agent unasked.

    A host whose logs name no folder sets `needs_hook = True`, and only the sessions that the hook saw are read.
    One that has no logs at all sets `has_logs = False`.

    A file of over 256 MB is passed to `read` only with the attribute `is_streamed = True`. The optional method
    `read_on(log, bookmark)` returns a session with what a grown log has gained, or None to have it read whole.
    """

    def logs(self, settings: Settings) -> Iterable[Log]:
        """Return a log for every session, without reading any. This runs for every new snapshot."""

    def read(self, log: Log) -> Session:
        """Return one log's dialogue. If this raises, the session is skipped with a warning."""


class Installer(Protocol):
    """The optional methods of a host that wire dshmem into the agent. A host may have `check` alone.

    With two more, `dshmem install` finds the agent when it is given no name: `is_here()` says whether it is on this
    machine, and `preview(settings)` returns lines that say what `install` would change.
    """

    def install(self, settings: Settings, profile: str | None) -> Iterable[str]:
        """Wire dshmem into the agent, and return lines that say what was changed. It is safe to run twice."""

    def uninstall(self, settings: Settings, profile: str | None) -> Iterable[str]:
        """Undo `install`, and return lines that say what was changed. It is safe to run twice."""

    def check(self, settings: Settings) -> Iterable[Finding]:
        """Return findings on whether the agent is wired up, can start dshmem and uses this memory directory."""
