"""Merging the fact files, or the candidate file, as one set of records wherever each side keeps them."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from dshmem_core.dates import Clock
from dshmem_core.errors import DamagedError
from dshmem_core.masking import mask
from dshmem_core.store.catalog import CANDIDATES, FACTS, UNSORTED, Catalog, is_shard
from dshmem_core.store.parsing import Anchors
from dshmem_core.store.shapes import Raw
from dshmem_core.store.sheet import Sheet
from dshmem_core.store.store import new_file
from dshmem_core.sync.git import SyncError
from dshmem_core.sync.records import merge_candidate, merge_fact, three_way
from dshmem_core.text import fold

Files = Mapping[str, bytes]
_BOOKKEEPING = ("id", "updated_at", "confirmed_at", "since", "first_seen", "last_seen", "count", "status", "at", "date")


class Held(NamedTuple):
    """A record as one side holds it. `alone` is false if its text needs the rest of its file to be read."""

    file: str
    position: int
    piece: bytes
    sheet: Sheet
    raw: Raw
    id: str
    subject: tuple[str, ...]
    alone: bool

    def styled(self, into: Sheet) -> bytes:
        return into.restyle(self.piece, self.sheet) if self.alone else into.render(self.raw)


def _content(value: Any) -> Iterator[str]:
    """The texts in a record that a person would miss."""
    if isinstance(value, str):
        yield fold(value)
    else:
        for item in (
            [item for key, item in value.items() if key not in _BOOKKEEPING] if isinstance(value, dict) else value
        ):
            yield from _content(item)


def _comments(held: Held | None) -> set[bytes]:
    found = re.findall(rb"(?m)(?:^|\s)#([^\r\n]*)", re.sub(rb'"(?:[^"\\\n]|\\.)*"', b"", held.piece)) if held else ()
    return set(found)


def _refuse(why: str) -> None:
    raise DamagedError(why)


class ListMerge:
    """`files` has the merged content (None: gone) of each list file that either side changed."""

    def __init__(self, base: Files, ours: Files, theirs: Files, clock: Clock) -> None:
        self._sides, self._clock = (base, ours, theirs), clock
        self.conflicts: list[str] = []
        self.removed: list[bytes] = []
        self.arrived = 0
        self.files: dict[str, bytes | None] = {}
        names = sorted(name for name in {*base, *ours, *theirs} if name in (FACTS, CANDIDATES) or is_shard(name))
        self._names = [name for name in names if not base.get(name) == ours.get(name) == theirs.get(name)]
        self._was_sharded, self._we_shard, self._they_shard = (any(map(is_shard, side)) for side in self._sides)
        self._frames: dict[str, Sheet] = {}
        self._write(*self._read())

    def _read(self) -> list[dict[Hashable, Held]]:
        """Each side's records by identity, leaving out unparsed those that all three have word for word."""
        held: list[list[Held]] = [[], [], []]
        for name in self._names:
            sheets = [self._sheet(side, name) for side in range(3)]
            pieces = [list(sheet) for sheet in sheets]
            common = Counter(pieces[0]) & Counter(pieces[1]) & Counter(pieces[2])
            parsed: dict[bytes, tuple[Raw, Any]] = {}
            for side, sheet in enumerate(sheets):
                skip, anchors = common.copy(), Anchors()
                for position, piece in enumerate(pieces[side]):
                    skip[piece] -= 1
                    if skip[piece] >= 0 and b"&" not in piece:
                        continue
                    uses = anchors.uses
                    try:
                        if piece not in parsed or b"&" in piece or b"*" in piece:
                            raw = sheet.read(piece, anchors)
                            parsed[piece] = raw, Catalog.to_record(name, raw, _refuse)
                    except DamagedError as error:
                        self._damaged(side, name, sheet.line(position) + error.line - 1, error)
                        continue
                    raw, record = parsed[piece]
                    subject = (name == CANDIDATES) * ("candidate", fold(record.value)) + (
                        record.project,
                        fold(record.fact),
                    )
                    if skip[piece] < 0:
                        alone = anchors.uses == uses and not sheet.flow
                        held[side].append(Held(name, position, piece, sheet, raw, record.id, subject, alone))
        return _identify(held)

    def _sheet(self, side: int, name: str) -> Sheet:
        try:
            return Sheet(self._sides[side].get(name, b""))
        except DamagedError as error:
            self._damaged(side, name, error.line, error)
            return Sheet(b"")

    @staticmethod
    def _damaged(side: int, name: str, line: int, error: DamagedError) -> None:
        if side:  # damage in the common past has been mended since, or will show on one side
            where = ("this machine", "the remote")[side - 1]
            raise SyncError(
                mask(f"On {where}, {name}, line {line}: {error}. Nothing was merged; mend it first.")
            ) from error

    def _frame_side(self, name: str) -> int:
        """Whose text a merged file starts from: the remote's if we did not change it or have none."""
        base, ours, theirs = (side.get(name) for side in self._sides)
        return 2 if theirs is not None and ours in (base, None) else 1

    def _frame(self, name: str) -> Sheet:
        if name not in self._frames:
            self._frames[name] = Sheet(self._sides[self._frame_side(name)].get(name) or new_file(name))
        return self._frames[name]

    def _home(self, base: Held | None, ours: Held | None, theirs: Held | None) -> str:
        """The file that a record belongs in."""
        name: str = (theirs or ours or base).file  # type: ignore[union-attr]
        if base and ours and theirs and theirs.file == base.file:
            name = ours.file
        both_sharded = self._we_shard and self._they_shard and not self._was_sharded
        other = self._sides[1 if theirs and theirs.file == name else 2]
        if (
            name == FACTS
            and FACTS not in other
            and any(map(is_shard, other))
            and (FACTS in self._sides[0] or not self._was_sharded)
        ):
            return UNSORTED
        return UNSORTED if both_sharded and is_shard(name) and name not in self._sides[2] else name

    def _merged(self, base: Held | None, ours: Held | None, theirs: Held | None) -> Held | None:
        if ours is None or theirs is None:
            kept = ours or theirs
            if base and kept and kept.raw != base.raw:
                self.conflicts.append(
                    f'"{kept.raw["fact"]}" was deleted on one machine and changed on the other, so it stays.'
                )
                return kept
            return None if base else kept
        if base and base.piece in (ours.piece, theirs.piece):
            return theirs if ours.piece == base.piece else ours
        keys, sides = list[str](), (base.raw if base else {}, ours.raw, theirs.raw)
        if ours.raw == theirs.raw:
            raw = theirs.raw
        else:
            raw = merge_candidate(*sides, keys) if ours.file == CANDIDATES else merge_fact(*sides, keys, self._clock)
        for key in dict.fromkeys(keys):
            kept_as = "both are in its history" if key == "history" else "the remote's stays, and ours is in .archive/"
            self.conflicts.append(f'Both machines edited the {key} of "{raw["fact"]}"; {kept_as}.')
        text = ours if _comments(ours) - _comments(base) and not _comments(theirs) - _comments(base) else theirs
        try:
            return text._replace(raw=raw, piece=text.sheet.edited(text.piece, text.raw, raw) if text.alone else b"")
        except DamagedError:
            return text._replace(raw=raw, piece=b"", alone=False)

    def _write(self, base: dict[Hashable, Held], ours: dict[Hashable, Held], theirs: dict[Hashable, Held]) -> None:
        for identity in theirs | ours:
            sides = (base.get(identity), ours.get(identity), theirs.get(identity))
            result, home, mine = self._merged(*sides), self._home(*sides), sides[1]
            self.arrived += (mine and mine.raw) != (result and result.raw)
            if mine and result is not mine and self._loses(mine, result):
                self.removed.append(mine.styled(Sheet(b"")))
            placed = False
            for side, held in enumerate(sides):
                if held and side == self._frame_side(held.file):
                    frame = self._frame(held.file)
                    if result and held.file == home:
                        placed = True
                        if result.piece != held.piece:
                            frame.replace(held.position, result.styled(frame))
                    else:
                        frame.replace(held.position, b"")
            if result and not placed:
                self._frame(home).append(result.styled(self._frame(home)))
        for name in {*self._names, *self._frames}:
            self.files[name] = self._finished(name)

    @staticmethod
    def _loses(mine: Held, result: Held | None) -> bool:
        if result is None or set(_content(mine.raw)) - set(_content(result.raw)):
            return True
        return bool(_comments(mine) - _comments(result))

    def _finished(self, name: str) -> bytes | None:
        sheet = Sheet(self._frame(name).content())
        base, ours, theirs = (name in side for side in self._sides)
        if next(iter(sheet), None) is None and not (ours and theirs) and (base or not theirs) and name in self._names:
            return None if base or self._they_shard or not ours else sheet.data
        heads = [self._sheet(side, name).head for side in range(3)]
        if not (ours and theirs and base) or sheet.flow or b"[" in heads[2]:
            return sheet.data
        head: bytes = three_way(*heads)[0]
        if lost := [line for line in heads[1].splitlines(keepends=True) if b"#" in line and line.strip() not in head]:
            self.removed += lost
        return head + sheet.data[len(sheet.head) :]


def _identify(held: list[list[Held]]) -> list[dict[Hashable, Held]]:
    """Records are the same if they have the same id; and so are two that are new on both sides under one subject."""
    subjects = defaultdict(set)
    for one in held[1] + held[2]:
        subjects[one.id].add(one.subject)
    known = {one.id for one in held[0]}
    unsure = {id for id, its in subjects.items() if len(its) > 1 and id not in known}
    unsure |= {id for side in held for id, count in Counter(one.id for one in side).items() if count > 1}
    sides: list[dict[Hashable, Held]] = []
    for side in held:
        seen, keyed = Counter[Hashable](), dict[Hashable, Held]()
        for one in side:
            key = (one.id, one.subject if one.id in unsure else ())
            seen[key] += 1
            keyed[key, seen[key]] = one
        sides.append(keyed)
    base, ours, theirs = sides
    new_there = {one.subject: key for key, one in theirs.items() if key not in base and key not in ours}
    renamed = {
        key: new_there.pop(one.subject)
        for key, one in ours.items()
        if key not in base and key not in theirs and one.subject in new_there
    }
    return [base, {renamed.get(key, key): one for key, one in ours.items()}, theirs]
