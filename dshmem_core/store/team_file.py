"""The file in a repository through which a team shares facts. It is read as a stranger's."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from xxhash import xxh3_64_hexdigest

from dshmem_core.base.errors import DamagedError, InputError, StoreError
from dshmem_core.base.files import read_file, replace_file, signature
from dshmem_core.base.masking import mask
from dshmem_core.base.text import fold
from dshmem_core.store.kinds import ASSISTANT, PINNED, kind_of
from dshmem_core.store.layout import FACTS
from dshmem_core.store.records import check_limits, counts
from dshmem_core.store.scope import TEAM_FILE, TEAM_ID
from dshmem_core.yamltext.parse import Anchors
from hookspecs.facts import Fact, Version

MAX_BYTES = 256 * 2**10

_TOO_LARGE = f"larger than the limit of {MAX_BYTES // 2**10} KB"
_ID_DIGITS = 12
_CONFLICT_MARKER = rb"(?m)^(?:<{7,}|>{7,}) "


class Entry(msgspec.Struct, frozen=True):
    """One readable item of the file."""

    position: int

    fact: Fact
    """As `plain` makes it, with an id that starts with `TEAM_ID`."""

    holds: bool
    """False if somebody has marked it as retired."""

    remark: str = ""
    """A sentence on the first doubt about what was typed, such as a date that cannot be read."""


class Contents(msgspec.Struct, frozen=True):
    """What a whole file says."""

    entries: list[Entry]
    """Those that hold. Of two with one subject, the later counts."""

    faults: list[str]
    """A sentence on each item that cannot be read, and then on each that is in doubt."""


def team_id(text: str) -> str:
    """An entry's id, from that of the fact that it is a copy of. It does not tell when that was noted."""
    return TEAM_ID + xxh3_64_hexdigest(text.encode())[:_ID_DIGITS]


def plain(fact: Fact, id: str) -> Fact:
    """All that a team's file can say of a fact: its current value and what helps to find it."""
    by = ASSISTANT if any(version.by for version in fact.current) else ""
    version = Version(fact.value, date=fact.history[-1].date, until=fact.until, by=by)
    tags = tuple(tag for tag in fact.tags if fold(tag) != PINNED)
    copy = Fact(id, fact.subject, (version,), tags=tags, kind=fact.kind, cues=fact.cues)
    return copy._replace(kind=kind_of(copy))


def sentence(damage: DamagedError) -> str:
    return f"{TEAM_FILE}, line {damage.line}: {mask(str(damage))}."


def read_bytes(top: str) -> bytes:
    """The file of the checkout in `top`; empty if there is none. Raises DamagedError, which quotes none of it."""
    path = os.path.normpath(os.path.join(top, TEAM_FILE))
    if os.path.realpath(path) != path:
        raise DamagedError("it or its folder is a link, which is not followed")
    found = signature(path)
    if found and found.size > MAX_BYTES:
        raise DamagedError(_TOO_LARGE)
    return read_file(path) or b""


def write_bytes(top: str, data: bytes) -> None:
    """Replace the file. A new one gets the usual permissions, as the repository's other files have."""
    if len(data) > MAX_BYTES:
        raise InputError(f"Nothing was shared: {TEAM_FILE} would be {_TOO_LARGE}.")
    path = Path(top, TEAM_FILE)
    try:
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.touch()
        replace_file(path, data)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}.") from error


def count_items(data: bytes) -> int:
    """How many items the file has, readable or not. Raises DamagedError."""
    from dshmem_core.yamltext.list_file import YamlListFile  # here, since a file that is indexed is not parsed

    return len(list(YamlListFile(data)))


def read_contents(data: bytes) -> Contents:
    by_subject = {}
    problems = []
    remarks = []
    for entry in read_entries(data):
        if isinstance(entry, DamagedError):
            problems.append(sentence(entry))
        elif entry.holds:
            by_subject[fold(entry.fact.subject)] = entry
            if entry.remark:
                remarks.append(entry.remark)
    return Contents(list(by_subject.values()), problems + remarks)


def read_entries(data: bytes) -> Iterator[Entry | DamagedError]:
    """Each item, or else what is wrong with it. A file that cannot be cut into items gives one error."""
    from dshmem_core.store.items import read_item  # here, since a file that is indexed is not parsed
    from dshmem_core.yamltext.list_file import YamlListFile

    try:
        _check_merged(data)
        list_file = YamlListFile(data)
    except DamagedError as damage:
        yield damage
        return
    for position, text in enumerate(list_file):
        lines_before = list_file.line(position) - 1
        try:
            # Each item has anchors of its own, so that aliases cannot make a small file large.
            item = read_item(FACTS, list_file, text, Anchors())
            assert isinstance(item.record, Fact)
            remarks = [sentence(DamagedError(why, lines_before + line)) for line, why in item.doubts]
            entry = _entry(position, item.record, remarks[0] if remarks else "")
        except DamagedError as damage:
            line = min(damage.line, text.count(b"\n") or 1)
            yield DamagedError(str(damage), lines_before + line)
        else:
            yield entry


def _check_merged(data: bytes) -> None:
    marker = re.search(_CONFLICT_MARKER, data)
    if marker:
        raise DamagedError("a merge conflict is not resolved", data.count(b"\n", 0, marker.start()) + 1)


def _entry(position: int, typed: Fact, remark: str) -> Entry:
    has_id = re.fullmatch(rf"{TEAM_ID}[0-9a-f]{{{_ID_DIGITS}}}", typed.id)
    fact = plain(typed, typed.id if has_id else team_id(fold(typed.subject)))
    try:
        check_limits(fact)
    except InputError as error:
        raise DamagedError(str(error).rstrip(".")) from error
    return Entry(position, fact, holds=counts(typed) and not typed.retired, remark=remark)
