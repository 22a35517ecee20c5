"""The three-way merge of a whole memory directory, as bytes in and bytes out."""

import re
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError
from dshmem_core.store.brief import BRIEF, GENERAL, Brief
from dshmem_core.store.fact_index import CANDIDATES, FACTS
from dshmem_core.sync.lists import THERE, Files, ListMerge, damaged, is_list
from dshmem_core.sync.records import three_way
from dshmem_core.yamltext.parse import decode

# What a sync removes stays on its machine: sent back, it would undo an erasure.
REMOVED = "removed-by-sync"
_SAFE_NAME = r"(?![.\s]|(?i:_index\.|(?:con|prn|aux|nul|com\d|lpt\d)\.))[^\0-\x1f/\\:*?\"<>|\ud800-\udfff\ufffd]{1,120}"
_SYNCED = re.compile(
    rf"facts/{_SAFE_NAME}\.ya?ml|log/{_SAFE_NAME}\.(?:json|md)|\.archive/(?!{REMOVED}|sessions-){_SAFE_NAME}\.\w+"
)


def is_synced(name: str) -> bool:
    """Whether a path is memory. No other path is sent, and no other is ever written here from the remote."""
    return name in (BRIEF, FACTS, CANDIDATES) or _SYNCED.fullmatch(name) is not None


def check_texts(files: Files, side: int) -> None:
    """Refuse a brief that cannot be read, and what a merge by hand left in the brief or a run log."""
    try:
        decode(files.get(BRIEF, b""))
    except DamagedError as error:
        raise damaged(side, f"{BRIEF}, line {error.line}", error) from error
    for name, data in files.items():
        if (name == BRIEF or name.endswith(".json")) and (at := (b"\n" + data).find(b"\n<<<<<<< ")) >= 0:
            line = data.count(b"\n", 0, at) + 1
            raise damaged(side, f"{name}, line {line}", "a git conflict marker")


class Merged(NamedTuple):
    """`files` are to be written (None: removed), `removed` kept under .archive/, and `briefs` under log/."""

    files: dict[str, bytes | None]
    removed: dict[str, bytes]
    briefs: list[bytes]
    conflicts: list[str]
    arrived: int


def merge(base: Files, ours: Files, theirs: Files, clock: Clock, *, our_brief_is_newer: bool) -> Merged:
    check_texts(theirs, THERE)
    lists = ListMerge(base, ours, theirs, clock)
    removed = {"records.yaml": b"".join(lists.removed)} if lists.removed else {}
    merged = Merged(lists.files, removed, [], lists.conflicts, lists.arrived)
    for name in sorted(name for name in {*base, *ours, *theirs} if not is_list(name)):
        old, mine, its = base.get(name), ours.get(name), theirs.get(name)
        data, both = three_way(old, mine, its)
        if both and name == BRIEF:
            data = _merge_brief(old, mine, its, our_brief_is_newer, merged, clock)
        elif both and not (mine and its):
            data = mine or its
        elif both and name.endswith(".json"):
            data = _union(old or b"", mine or b"", its or b"")
        elif both:  # such as two archives of one day: each keeps a file
            stem, _, suffix = name.rpartition(".")
            merged.files[f"{stem}-{xxh3_64_hexdigest(mine or b'')[:8]}.{suffix}"] = mine
        if data != mine:
            merged.files[name] = data
            kept = mine in (*merged.briefs, *merged.files.values(), *theirs.values())
            if mine and not kept and set(mine.splitlines()) - set((data or b"").splitlines()):
                removed[name] = mine
    return merged


def _union(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """The lines of two run logs in time order, less those that a person took out of either."""
    was, mine, its = (set(side.splitlines()) for side in (base, ours, theirs))
    lines = ((mine | its) - was) | (mine & its)
    return b"".join(
        line + b"\n" for line in sorted(lines, key=lambda line: (re.findall(rb'"time": ?"(.*?)"', line)[:1], line))
    )


def _merge_brief(
    base: bytes | None, ours: bytes | None, theirs: bytes | None, ours_newer: bool, merged: Merged, clock: Clock
) -> bytes:
    was, mine, its = (
        Brief.parse((base or b"").decode(errors="replace").encode()),
        Brief.parse(ours),
        Brief.parse(theirs),
    )
    if mine.date and its.date and len({was.date, mine.date, its.date}) == 3:  # a file's time may be that of a copy
        ours_newer = mine.date > its.date
    newer, older = (mine, its) if ours_newer else (its, mine)
    result, clashes = newer, []
    for key in dict.fromkeys(section.key for section in (*newer.sections, *older.sections)):
        body, both = three_way(was.part(key), older.part(key), newer.part(key))
        clashes += [key or "general"] * both
        if both and not body:  # a change outlives a deletion
            body = older.part(key)
        if body != newer.part(key):
            result = result.with_part([key], body)
    if clashes:
        merged.briefs.extend(filter(None, [theirs if ours_newer else ours]))
        merged.conflicts.append(
            f"Both machines changed the brief ({', '.join(clashes)}); the newer text stays, and the older is in log/."
        )
    if result == newer and (unchanged := ours if ours_newer else theirs):
        return unchanged
    sections = tuple(section for section in result.sections if section.key == GENERAL or section.body.strip())
    return result._replace(sections=sections).render(max(mine.date, its.date) or clock.today())
