"""What each open session has been handed, so that it is handed nothing twice, and is told when something changes.

Each hook is a new process, so this is a file in the cache, with a line of JSON for each event. Processes append to it.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from xxhash import xxh3_64_hexdigest, xxh32_intdigest

from dshmem_core.base.files import open_to_append, replace_file
from dshmem_core.base.log import log_failure
from dshmem_core.base.text import fold
from dshmem_core.runtime.runtime import CallContext
from hookspecs.facts import Fact

_FOLDER = "handouts"
_KEEP_SECONDS = 30 * 86400  # after its last change, a session's file is cleared away
_MAX_LINES = 1_000  # a longer file is written anew, in short
_MAX_WATCHED = 200  # the latest facts that a session has seen; each costs a look-up when the memory changes

Event = Literal["started", "snapshot", "shown", "handed", "named", "seen", "gone", "checked"]
"""What a line says:

- `started`: the session began at this time. It is the first line.
- `snapshot`: it got a new snapshot, so it may have lost what it was handed before.
- `shown`: the snapshot has this value.
- `handed`: auto-recall gave it this value.
- `named`: auto-recall gave it this subject.
- `seen`: it met this value in a tool's reply.
- `gone`: it was told that this no longer holds.
- `checked`: it has been told of every change up to this version of the memory.
"""


class Line(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One event."""

    event: Event

    key: str = ""
    """A fact's folded subject; or else the time or the version."""

    subject: str = ""
    id: str = ""

    checksum: int = 0
    """Of the value."""


_encode = msgspec.json.Encoder().encode_lines
_decode = msgspec.json.Decoder(Line).decode_lines


def value_checksum(fact: Fact) -> int:
    return xxh32_intdigest(fact.value.encode())


def lines_for(event: Event, facts: Iterable[Fact]) -> list[Line]:
    return [Line(event, fold(fact.subject), fact.subject, fact.id, value_checksum(fact)) for fact in facts]


class Handed:
    """What the lines of one session add up to. Facts are known by their folded subjects."""

    def __init__(self, lines: Iterable[Line] = ()) -> None:
        self.started = ""
        self.checked = ""
        self.has_snapshot = False
        self.shown: set[str] = set()
        self.values: set[str] = set()
        self.names: set[str] = set()
        self._known: dict[str, Line] = {}
        for line in lines:
            self._take_in(line)

    def _take_in(self, line: Line) -> None:
        match line.event:
            case "started":
                self.started = self.started or line.key
            case "snapshot":
                self.has_snapshot = True
                self.shown.clear()
                self.values.clear()
                self.names.clear()
            case "checked":
                self.checked = line.key
            case "named":
                self.names.add(line.key)
            case "gone":
                self._known.pop(line.key, None)
                self.shown.discard(line.key)
                self.values.discard(line.key)
            case "shown" | "handed" | "seen":
                self._known.pop(line.key, None)  # so that it moves to the end
                self._known[line.key] = line
                if line.event == "shown":
                    self.shown.add(line.key)
                elif line.event == "handed":
                    self.values.add(line.key)

    @property
    def watched(self) -> list[Line]:
        """The values that the session believes: all that it was handed, and the latest that it has seen."""
        known = list(self._known.values())
        earlier = [line for line in known[:-_MAX_WATCHED] if line.key in self.shown or line.key in self.values]
        return earlier + known[-_MAX_WATCHED:]

    def in_short(self) -> list[Line]:
        """Fewer lines that add up to the same, but for what a very long session met long ago."""
        lines = [Line("started", self.started), Line("checked", self.checked)]
        if self.has_snapshot:
            lines.append(Line("snapshot"))
        lines += [Line("named", key) for key in list(self.names)[:_MAX_WATCHED]]
        for line in self.watched[-2 * _MAX_WATCHED :]:
            event: Event = "handed" if line.key in self.values else "seen"
            if line.key in self.shown:
                event = "shown"
            lines.append(msgspec.structs.replace(line, event=event))
        return lines


class Handouts:
    """The file of the caller's session. Without a session, nothing is kept."""

    def __init__(self, context: CallContext) -> None:
        self._context = context
        name = xxh3_64_hexdigest(ascii((context.session, context.project.name)).encode())
        self._path = os.path.join(context.runtime.cache.folder.path, _FOLDER, name)

    @property
    def is_kept(self) -> bool:
        """Whether this is a session that gets a snapshot or auto-recall, and so can be told of changes."""
        return bool(self._context.session) and os.path.exists(self._path)

    def read(self) -> Handed:
        if not self._context.session:
            return Handed()
        try:
            with open(self._path, "rb") as file:
                whole_lines, _, _ = file.read().rpartition(b"\n")
            lines = _decode(whole_lines)
            handed = Handed(lines)
            if len(lines) > _MAX_LINES:  # what another process appends meanwhile is lost, which costs only a repeat
                replace_file(Path(self._path), _encode(handed.in_short()))
            return handed
        except OSError:
            return Handed()
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            log_failure("Reading what a session was handed", error)
            with suppress(OSError):
                os.remove(self._path)
            return Handed()

    def add(self, lines: list[Line]) -> None:
        """Append, in one write. A failure is only logged: the worst that follows is a repeat."""
        if not lines or not self._context.session:
            return
        try:
            if not os.path.exists(self._path):
                self._clear_old_files()
                lines = [Line("started", self._context.runtime.clock.now()), *lines]
            with open_to_append(self._path) as file:
                file.write(_encode(lines))
        except OSError as error:
            log_failure("Recording what a session was handed", error)

    def add_seen(self, facts: Iterable[Fact]) -> None:
        """Watch the facts in a tool's reply."""
        if self.is_kept:
            self.add(lines_for("seen", facts))

    def add_noted(self, subject: str, holding: list[Fact]) -> None:
        """A session needs no telling of what it has noted itself. `holding` is what the subject now stands for."""
        if self.is_kept:
            self.add(lines_for("seen", holding) or [Line("gone", fold(subject))])

    def _clear_old_files(self) -> None:
        too_old = time.time() - _KEEP_SECONDS  # the system's time, as the files have it
        for entry in list(os.scandir(self._context.runtime.cache.folder.create(_FOLDER))):
            with suppress(FileNotFoundError):  # another process is at it too
                if entry.stat().st_mtime < too_old:
                    os.remove(entry.path)
