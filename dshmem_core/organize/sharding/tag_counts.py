"""How many facts of each shard have each tag. Counting reads every fact, so the counts are kept in the cache."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

import msgspec

from dshmem_core.base.errors import DshmemError
from dshmem_core.base.files import replace_file
from dshmem_core.cache.folder import CacheFolder
from dshmem_core.store.records import counts
from dshmem_core.store.view import View

_FILE = "shard-tags.json"

_ByChecksum = dict[int, dict[str, int]]
"""The counts of each shard, by the checksum of its content."""


def count_tags(view: View, cache: CacheFolder) -> dict[str, Counter[str]]:
    """The counts for the file of each shard. Only those that have changed since the last call are read."""
    saved = _read(cache.path / _FILE)
    current: _ByChecksum = {}
    by_file = {}
    for file in view.shards:
        checksum = view.checksum_of(file)
        current[checksum] = saved[checksum] if checksum in saved else _count_in(view, file)
        by_file[file] = Counter(current[checksum])
    if current != saved:
        with suppress(OSError, DshmemError):  # a cache may not be writable
            replace_file(cache.create() / _FILE, msgspec.json.encode(current))
    return by_file


def _read(path: Path) -> _ByChecksum:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_ByChecksum)
    except (OSError, ValueError, msgspec.DecodeError):
        return {}


def _count_in(view: View, file: str) -> dict[str, int]:
    facts = [row.record for row in view.facts_in(file) if counts(row.record)]
    return dict(Counter(tag for fact in facts for tag in fact.tags))
