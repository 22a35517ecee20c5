"""When each hand edit was made.

An edit is as old as its file, until dshmem writes that file again. So a write first adds the times of new edits to
edits.jsonl, which is synced. That leaves the person's own text as it is, and a read writes nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property

import msgspec
from xxhash import xxh3_64_hexdigest

from dshmem_core.base.dates import Clock, from_epoch
from dshmem_core.base.errors import DamagedError
from dshmem_core.store.disk import Disk
from dshmem_core.store.fact_index import FileState, Row
from dshmem_core.store.layout import EDITS
from dshmem_core.store.order import horizon, typed_positions, value_check
from hookspecs.facts import Fact, Version

_NANOSECONDS = 1e9  # in a second


class _Edit(msgspec.Struct, frozen=True):
    """A line of the log. It holds none of the fact's text."""

    time: str

    version: str
    """Stands for one version of one fact."""

    check: str
    """Of the value that was typed."""

    exact: bool
    """Whether it was saved at that time. Otherwise it may have been earlier."""


def _version_key(fact: Fact, position: int) -> str:
    """A name for a version that stays when its value is changed, or when others are put in before it."""
    times = [(version.date, version.at) for version in fact.history[: position + 1]]
    return xxh3_64_hexdigest(f"{fact.id} {times[-1]} {times.count(times[-1])}".encode())


def version_keys(fact: Fact) -> list[str]:
    """The names under which the log may know a fact's versions."""
    return [_version_key(fact, position) for position in range(len(fact.history))]


class EditLog:
    """What a copy of edits.jsonl says: the latest edit of each version."""

    def __init__(self, data: bytes | None) -> None:
        self.data = data or b""

    @cached_property
    def _edits(self) -> dict[str, _Edit]:
        edits = {}
        for line in self.data.splitlines():
            with suppress(msgspec.DecodeError):  # the edit then counts as new
                edit = msgspec.json.decode(line, type=_Edit)
                edits[edit.version] = edit
        return edits

    def _find(self, fact: Fact, position: int) -> _Edit | None:
        edit = self._edits.get(_version_key(fact, position))
        return edit if edit and edit.check == value_check(fact.history[position]) else None

    def _edited(self, fact: Fact, is_retyped: bool) -> list[int]:
        """The positions of a fact's hand edits. With no `check`, only the index or a line shows that there was one."""
        typed = typed_positions(fact)
        last = len(fact.history) - 1
        if last not in typed and not fact.history[last].check and (is_retyped or self._find(fact, last)):
            typed.append(last)
        return typed

    def unlisted(self, fact: Fact, *, is_retyped: bool) -> list[int]:
        """The positions of a fact's hand edits that have no line."""
        return [position for position in self._edited(fact, is_retyped) if not self._find(fact, position)]

    def timed(self, fact: Fact, bound: str, *, is_retyped: bool = False) -> Fact:
        """The fact with a time on each hand edit. One that has no line was saved before `bound`."""
        history = list(fact.history)
        for position in self._edited(fact, is_retyped):
            edit = self._find(fact, position)
            if edit and edit.exact:
                history[position] = history[position]._replace(saved_at=edit.time, saved_before="")
            else:
                history[position] = saved_before(history[position], edit.time if edit else bound)
        return fact._replace(history=tuple(history))


def as_stored(revised: Fact, timed: Fact, stored: Fact) -> Fact:
    """`revised`, which was made from `timed`, without the times that the log gave. So what was typed stays as it is."""
    if len(revised.history) == len(stored.history):
        history = [
            version._replace(saved_at=before.saved_at, saved_before=before.saved_before)
            for version, before in zip(revised.history, stored.history, strict=True)
        ]
        return revised._replace(history=tuple(history))

    originals = dict(zip(timed.history, stored.history, strict=True))
    history = [originals.get(version, version) for version in revised.history]
    typed = [originals[version] for version in timed.history if version != originals[version]]
    # An older program's version would pass for a typed one, once a version of ours stands before it.
    for position in range(len(history) - len(revised.current), len(history)):
        version = history[position]
        if not version.check and not version.at and version not in typed:
            history[position] = version._replace(check=value_check(version))
    return revised._replace(history=tuple(history))


def saved_before(version: Version, bound: str) -> Version:
    return version._replace(saved_at="", saved_before=bound)


class EditTimes:
    """The times of the hand edits in one memory directory, for one read or write."""

    def __init__(self, disk: Disk, clock: Clock, files: Mapping[str, FileState]) -> None:
        self._files = files
        self._disk = disk
        self._clock = clock

    @cached_property
    def _log(self) -> EditLog:
        try:
            return EditLog(self._disk.read(EDITS))
        except DamagedError:
            return EditLog(None)

    def timed(self, row: Row[Fact]) -> Fact:
        """A stored fact with a time on each hand edit."""
        if row.record.history[-1].check and not typed_positions(row.record):
            return row.record
        return self._log.timed(row.record, self._file_time(row.file), is_retyped=self._is_retyped(row))

    def may_hide_edit(self, row: Row[Fact], since: str) -> bool:
        """Whether a fact's value may have been changed by hand after `since`, with nothing to show for it."""
        last = self.timed(row).history[-1]
        if last.check or last.saved_at or last.saved_before or last.value.strip() in last.quote:
            return False
        state = self._files.get(row.file)
        unseen_until = _time_of(state.sightings.unseen_until_ns if state else 0)
        return since < unseen_until <= horizon(self._clock)

    def _is_retyped(self, row: Row[Fact]) -> bool:
        state = self._files.get(row.file)
        return bool(state and not state.edits_logged and row.record.id in state.sightings.retyped)

    def log_new(self, rows: Iterable[Row[Fact]], *, saved_here: bool) -> bytes:
        """Take in the edits of these facts that have no line, and return the log to write; empty if there are none.

        A file's time is that of its last edit only. It is a bound if the file has several, or was not `saved_here`.
        """
        by_file: defaultdict[str, list[tuple[Fact, int]]] = defaultdict(list)
        for row in rows:
            positions = self._log.unlisted(row.record, is_retyped=self._is_retyped(row))
            by_file[row.file] += [(row.record, position) for position in positions]
        lines = []
        for file, edits in sorted(by_file.items()):
            time = self._file_time(file)
            exact = saved_here and len(edits) == 1
            for fact, position in edits:
                edit = _Edit(time, _version_key(fact, position), value_check(fact.history[position]), exact)
                lines.append(msgspec.json.encode(edit))
        if not lines:
            return b""
        self._log = EditLog(b"\n".join([*self._log.data.splitlines(), *sorted(lines), b""]))
        return self._log.data

    def _file_time(self, file: str) -> str:
        """When a file was saved, but never a time to come."""
        state = self._files.get(file)
        now = self._clock.now()
        if not state:
            return now
        return min(now, _time_of(state.signature.modified_ns if state.edits_logged else state.sightings.saved_ns))


def _time_of(nanoseconds: int) -> str:
    return from_epoch(max(0, nanoseconds / _NANOSECONDS))
