"""Merging the fact files and the candidate file as one set of records, wherever each side keeps them."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError
from dshmem_core.base.masking import mask
from dshmem_core.base.text import fold
from dshmem_core.store.codec import Raw
from dshmem_core.store.fact_index import CANDIDATES, FACTS, UNSORTED, FactIndex, is_shard
from dshmem_core.store.transaction import new_file
from dshmem_core.sync.git import SyncError
from dshmem_core.sync.records import merge_candidate, merge_fact, three_way
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.parse import Anchors

Files = Mapping[str, bytes]
BASE, HERE, THERE = range(3)
_BOOKKEEPING = ("id", "updated_at", "confirmed_at", "since", "first_seen", "last_seen", "count", "status", "at", "date")
_ANCHOR = re.compile(rb"[&*](?<=[\s\[{,].)[\w-]")


def is_list(name: str) -> bool:
    return name in (FACTS, CANDIDATES) or is_shard(name)


def damaged(side: int, where: str, why: object) -> SyncError:
    if side == HERE:
        return SyncError(mask(f"{where}: {why}. Nothing was synced; mend it first."))
    return SyncError(mask(f"On the remote, {where}: {why}. Nothing was merged; mend it in a clone, and push that."))


class Held(NamedTuple):
    """A record as one side holds it. `alone` is false if its text needs the rest of its file to be read."""

    file: str
    position: int
    piece: bytes
    sheet: YamlListFile
    raw: Raw
    id: str
    subject: tuple[str, ...]
    alone: bool

    def styled(self, into: YamlListFile) -> bytes:
        return into.restyle(self.piece, self.sheet) if self.alone else into.render(self.raw)


def _refuse(why: str) -> None:
    raise DamagedError(why)


def _common(sides: list[list[bytes]]) -> set[bytes]:
    """The pieces that every side has once, word for word. They need no parsing, unless anchors tie them to others."""
    once = ({piece for piece, count in Counter(pieces).items() if count == 1} for pieces in sides)
    return {piece for piece in set.intersection(*once) if not _ANCHOR.search(piece)}


def _records(
    name: str, sheet: YamlListFile, pieces: Iterable[bytes], skip: set[bytes], *, lenient: bool
) -> Iterator[Held]:
    """A file's records, less the pieces in `skip`. Raises DamagedError with the line, unless `lenient`."""
    anchors = Anchors()
    for position, piece in enumerate(pieces):
        if piece in skip:
            continue
        uses = anchors.uses
        try:
            record = FactIndex.to_record(name, raw := sheet.read(piece, anchors), _refuse)
        except DamagedError as error:
            if lenient:
                continue
            raise DamagedError(str(error), sheet.line(position) + error.line - 1) from error
        subject = (record.project, fold(record.fact), *[fold(record.value)] * (name == CANDIDATES))
        yield Held(name, position, piece, sheet, raw, record.id, subject, anchors.uses == uses and not sheet.flow)


def _identify(held: list[list[Held]]) -> list[dict[Hashable, Held]]:
    """Each side's records by identity: the id, or the subject of one that is new on a side and unknown to the other."""
    subjects = defaultdict(set)
    for one in held[HERE] + held[THERE]:
        subjects[one.id].add(one.subject)
    known = {one.id for one in held[BASE]}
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
    for side_, other in ((sides[HERE], sides[THERE]), (sides[THERE], sides[HERE])):
        unmatched = {one.subject: key for key, one in other.items() if key not in side_}
        for new in [key for key in side_ if key not in sides[BASE] and key not in other]:
            if match := unmatched.pop(side_[new].subject, None):
                side_[match] = side_.pop(new)
    return sides


def _content(value: Any) -> Iterator[str]:
    """The texts in a record that a person would miss."""
    if isinstance(value, str):
        yield fold(value)
    else:
        for item in [value[key] for key in value if key not in _BOOKKEEPING] if isinstance(value, dict) else value:
            yield from _content(item)


def _comments(text: bytes) -> set[bytes]:
    return set(re.findall(rb"(?:^|\s)(#[^\r\n]*)", re.sub(rb'"(?:[^"\\\n]|\\.)*"|\xef\xbb\xbf', b"", text)))


class ListMerge:
    """`files` has the merged content (None: gone) of each list file that either side changed.

    A merged file is one side's text, its frame, with the other's changes made in it, so comments and layout stay.
    """

    def __init__(self, base: Files, ours: Files, theirs: Files, clock: Clock) -> None:
        self._sides, self._clock = (base, ours, theirs), clock
        self.conflicts: list[str] = []
        self.removed: list[bytes] = []
        self.arrived = 0
        shards = [set(filter(is_shard, side)) for side in self._sides]
        self._both_sharded = all(side - shards[BASE] - {UNSORTED} for side in shards[HERE:])
        self._facts_file_goes = (FACTS in base or not shards[BASE]) and any(
            shards[side] and FACTS not in self._sides[side] for side in (HERE, THERE)
        )
        self._sheets: dict[str, list[YamlListFile]] = {}
        self._common: set[bytes] = set()
        held: list[list[Held]] = [[], [], []]
        for name in sorted(filter(is_list, {*base, *ours, *theirs})):
            if not base.get(name) == ours.get(name) == theirs.get(name):
                self._read(name, held)
        old, mine, its = _identify(held)
        for identity in its | mine:
            self._place(old.get(identity), mine.get(identity), its.get(identity))
        self.files = {name: self._finished(name) for name in self._sheets}
        for comment in sorted({line for sheets in self._sheets.values() for line in _comments(sheets[HERE].head)}):
            if not any(comment in (data or b"") for data in (new_file(FACTS), *self.files.values())):
                self.removed.append(comment + b"\n")

    def _read(self, name: str, held: list[list[Held]]) -> None:
        """Add to `held` those records of each side that may differ from another's."""
        sheets = self._sheets[name] = [YamlListFile(new_file(name)) for _ in self._sides]
        with suppress(DamagedError):  # damage in the common past has been mended since, or will show on a side
            sheets[BASE] = YamlListFile(self._sides[BASE].get(name, new_file(name)))
        try:
            for side in (HERE, THERE):
                sheets[side] = YamlListFile(self._sides[side].get(name, new_file(name)))
            common = _common(pieces := [list(sheet) for sheet in sheets])
            self._common |= common
            for side, sheet in enumerate(sheets):
                held[side] += _records(name, sheet, pieces[side], common, lenient=side == BASE)
        except DamagedError as error:
            raise damaged(side, f"{name}, line {error.line}", error) from error

    def _frame_side(self, name: str) -> int:
        base, ours, theirs = (side.get(name) for side in self._sides)
        return THERE if theirs is not None and ours in (base, None) else HERE

    def _frame(self, name: str) -> YamlListFile:
        if name not in self._sheets:  # neither side changed it
            self._read(name, [[], [], []])
        return self._sheets[name][self._frame_side(name)]

    def _home(self, base: Held | None, ours: Held | None, theirs: Held | None) -> str:
        """The file that a record belongs in."""
        old, mine, its = (held and held.file for held in (base, ours, theirs))
        we_moved_it = mine and (its == old or (its == FACTS and not old)) and not self._both_sharded
        name = (mine if we_moved_it else its or mine) or UNSORTED
        outvoted = self._both_sharded and is_shard(name) and name not in self._sides[THERE]
        return UNSORTED if outvoted or (name == FACTS and self._facts_file_goes) else name

    def _merged(self, base: Held | None, ours: Held | None, theirs: Held | None) -> Held | None:
        if ours is None or theirs is None:
            kept = ours or theirs
            if base and kept and kept.raw != base.raw:
                subject = kept.raw["fact"]
                self.conflicts.append(f'"{subject}" was deleted on one machine and changed on the other, so it stays.')
                return kept
            return None if base else kept
        for unchanged, changed in ((ours, theirs), (theirs, ours)):
            if base and (base.piece, base.raw) == (unchanged.piece, unchanged.raw):
                return changed
        keys, sides = list[str](), (base.raw if base else {}, ours.raw, theirs.raw)
        raw, both = three_way(*sides)
        if both:
            raw = merge_candidate(*sides, keys) if ours.file == CANDIDATES else merge_fact(*sides, keys, self._clock)
        for key in dict.fromkeys(keys):
            kept_as = "the new values of both are in it" if key == "history" else "ours is in .archive/"
            self.conflicts.append(f'Both machines edited the {key} of "{raw["fact"]}"; {kept_as}.')
        was = _comments(base.piece) if base else set()
        text = ours if _comments(theirs.piece) == was != _comments(ours.piece) else theirs
        with suppress(DamagedError):
            if text.alone:
                return text._replace(raw=raw, piece=text.sheet.edited(text.piece, text.raw, raw))
        return text if raw == text.raw else text._replace(raw=raw, piece=b"", alone=False)

    def _place(self, base: Held | None, ours: Held | None, theirs: Held | None) -> None:
        result, home = self._merged(base, ours, theirs), self._home(base, ours, theirs)
        self.arrived += (ours and ours.raw) != (result and result.raw)
        if ours and result is not ours and self._loses(ours, result):
            self.removed.append(ours.styled(YamlListFile(b"")))
        for side, held in ((HERE, ours), (THERE, theirs)):
            if held and side == self._frame_side(held.file):
                if result and held.file == home:
                    if result.piece != held.piece:
                        held.sheet.replace(held.position, result.styled(held.sheet))
                    result = None
                else:
                    held.sheet.replace(held.position, b"")
        if result:
            self._frame(home).append(result.styled(self._frame(home)))

    @staticmethod
    def _loses(ours: Held, result: Held | None) -> bool:
        if result is None or set(_content(ours.raw)) - set(_content(result.raw)):
            return True
        return bool(_comments(ours.piece) - _comments(result.piece))

    def _finished(self, name: str) -> bytes | None:
        frame, sheets = self._frame(name), self._sheets[name]
        in_base, in_ours, in_theirs = (name in side for side in self._sides)
        try:
            sheet = YamlListFile(frame.content())
            if sheet.data != frame.data and _ANCHOR.search(frame.data):
                list(_records(name, sheet, sheet, self._common, lenient=False))
        except DamagedError as error:
            raise damaged(HERE, name, f"its YAML anchors or layout do not survive the merge ({error})") from error
        if not (in_ours and in_theirs):
            return None if not any(sheet) and (in_base or any(frame)) else sheet.data
        head: bytes = three_way(*(one.head for one in sheets))[0]
        if head == frame.head or any(one.flow for one in sheets):
            return sheet.data
        return head + b"\n" * (head[-1:] not in b"\n") + sheet.data[len(sheet.head) :]
