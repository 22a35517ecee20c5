"""The three-way merge of a whole memory directory, as bytes in and bytes out."""

import re
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from dshmem_core.dates import Clock
from dshmem_core.errors import DamagedError
from dshmem_core.store.brief import BRIEF, Brief
from dshmem_core.store.catalog import CANDIDATES, FACTS, is_shard
from dshmem_core.sync.git import SyncError
from dshmem_core.sync.lists import Files, ListMerge
from dshmem_core.sync.records import three_way

# What a sync removes stays on its machine: sent back, it would undo an erasure.
REMOVED = "removed-by-sync"
_SAFE_NAME = r"(?![.\s]|(?i:_index\.|(?:con|prn|aux|nul|com\d|lpt\d)\.))[^\0-\x1f/\\:*?\"<>|\ufffd]{1,120}"
_SYNCED = re.compile(
    rf"facts/{_SAFE_NAME}\.ya?ml|log/{_SAFE_NAME}\.(?:json|md)|\.archive/(?!{REMOVED}|sessions-){_SAFE_NAME}\.\w+"
)


def is_synced(name: str) -> bool:
    """Whether a path is memory. No other path is sent, and no other is ever written here from the remote."""
    return name in (BRIEF, FACTS, CANDIDATES) or _SYNCED.fullmatch(name) is not None


class Merged(NamedTuple):
    """`files` are to be written (None: removed), `removed` kept under .archive/, and `briefs` under log/."""

    files: dict[str, bytes | None]
    removed: dict[str, bytes]
    briefs: list[bytes]
    conflicts: list[str]
    arrived: int


def merge(base: Files, ours: Files, theirs: Files, clock: Clock, *, our_brief_is_newer: bool) -> Merged:
    lists = ListMerge(base, ours, theirs, clock)
    removed = {FACTS: b"".join(lists.removed)} if lists.removed else {}
    merged = Merged(lists.files, removed, [], lists.conflicts, lists.arrived)
    for name in sorted({*base, *ours, *theirs}):
        if name in (FACTS, CANDIDATES) or is_shard(name):
            continue
        old, mine, its = base.get(name), ours.get(name), theirs.get(name)
        data, both = three_way(old, mine, its)
        if name == BRIEF and its != old:
            data = _merge_brief(old, mine, its, our_brief_is_newer, merged, clock)
        elif both and (mine is None or its is None):
            data = mine or its
        elif both and name.endswith(".json"):
            data = _union(old or b"", mine or b"", its or b"")
        elif both:
            stem, _, suffix = name.rpartition(".")
            merged.files[f"{stem}-{xxh3_64_hexdigest(mine or b'')[:8]}.{suffix}"] = mine
        if data != mine:
            merged.files[name] = data
            if name != BRIEF and mine and not both and set(mine.splitlines()) - set((data or b"").splitlines()):
                removed[name] = mine
    if removed.get(BRIEF) in theirs.values():  # the organizer there has archived it already
        del removed[BRIEF]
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
) -> bytes | None:
    try:
        its = Brief.parse(theirs)
    except DamagedError as error:
        raise SyncError(
            f"On the remote, {BRIEF}, line {error.line}: {error}. Nothing was merged; mend it first."
        ) from error
    if ours in (base, theirs):
        if ours and ours != theirs:
            merged.removed[BRIEF] = ours
        return theirs
    was, mine = Brief.parse((base or b"").decode(errors="replace").encode()), Brief.parse(ours)
    result, losers = mine, set()
    for key in dict.fromkeys(section.key for section in (*its.sections, *mine.sections)):
        body, both = three_way(was.part(key), mine.part(key), its.part(key))
        if both:
            body = mine.part(key) if ours_newer else body
            losers.add(theirs if ours_newer else ours)
            merged.conflicts.append(
                f"Both machines changed the brief ({key or 'general'}); the newer stays, the other is in log/."
            )
        if body != mine.part(key):
            result = result.with_part([key], body)
    merged.briefs.extend(filter(None, losers))
    if result == mine:
        return ours
    if ours and ours not in losers:
        merged.removed[BRIEF] = ours
    return result.render(max(mine.date, its.date) or clock.today())
