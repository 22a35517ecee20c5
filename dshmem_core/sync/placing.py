"""Choosing the file for a merged record, when the machines have moved it or have sharded their facts."""

from dshmem_core.store.file_sets import Files
from dshmem_core.store.layout import FACTS, UNSORTED, is_shard
from dshmem_core.sync.sides import Sides


class Placer:
    """What each side has done to the layout of the fact files since their common ancestor."""

    def __init__(self, sides: Sides[Files]) -> None:
        shards = sides.map(lambda files: set(filter(is_shard, files)))
        self._their_shards = shards.theirs

        # Any note can create the unsorted shard, so that one does not show that a side has sharded.
        old_shards = shards.ancestor | {UNSORTED}
        self._both_sharded = bool(shards.ours - old_shards) and bool(shards.theirs - old_shards)

        was_sharded = _has_only_shards(sides.ancestor)
        is_sharded = _has_only_shards(sides.ours) or _has_only_shards(sides.theirs)
        self._facts_file_goes = is_sharded and not was_sharded

    def home(self, paths: Sides[str | None]) -> str:
        """Return the file that a record belongs in, given the file that each side has it in, if any."""
        path = self._preferred(paths)
        if path is None or self._is_given_up(path):
            return UNSORTED
        return path

    def _preferred(self, paths: Sides[str | None]) -> str | None:
        """Return their file, unless we alone have put the record somewhere."""
        if paths.ours is None or paths.theirs is None:
            return paths.ours or paths.theirs
        if self._both_sharded:  # the remote's layout wins
            return paths.theirs
        they_left_it = paths.theirs == (paths.ancestor or FACTS)  # a new fact starts in facts.yaml
        return paths.ours if they_left_it else paths.theirs

    def _is_given_up(self, path: str) -> bool:
        """Return whether a file has no place in the merged layout."""
        if path == FACTS:
            return self._facts_file_goes
        return self._both_sharded and is_shard(path) and path not in self._their_shards


def _has_only_shards(files: Files) -> bool:
    return FACTS not in files and any(is_shard(path) for path in files)
