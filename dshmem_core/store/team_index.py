"""A team's facts in an index of their own, so that nothing which writes, organizes or syncs can meet them."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from dshmem_core.base.files import Signature
from dshmem_core.cache.folder import CacheContext, CacheFolder
from dshmem_core.store.disk import checksum
from dshmem_core.store.fact_index import FactIndex, FileState
from dshmem_core.store.scope import TEAM_FILE
from dshmem_core.store.selection import Selection
from dshmem_core.store.team_file import read_contents
from hookspecs.facts import Fact

T = TypeVar("T")

_FOLDER = "team"  # in the memory's cache, with a subfolder for each working tree
_PROJECT = "team"  # any name but the user's; a reader puts in the one that the project has by then
_NO_SIGNATURE = Signature(0, 0, 0, 0)  # the file is small, so its checksum is compared on every call


def read_indexed(cache: CacheContext, top: str, data: bytes, job: Callable[[Selection[Fact]], T]) -> tuple[T, str]:
    """What `job` makes of the masked facts in `data`, the file in `top`, and a sentence on its first fault."""
    folder = CacheFolder(cache.folder.create(_FOLDER), Path(top))

    def run_job() -> tuple[T, str]:
        facts = Selection(fact_index, Fact, fact_index.index.live)
        return job(facts), fact_index.files[TEAM_FILE].problem

    def attempt() -> tuple[T, str]:
        with fact_index.index.reading():
            state = fact_index.files.get(TEAM_FILE)
            if state and state.checksum == checksum(data):
                return run_job()
        folder.remove_orphans()
        with fact_index.index.writing():
            _fill(fact_index, data)
            return run_job()

    with closing(FactIndex(CacheContext(folder, cache.progress))) as fact_index:
        return fact_index.index.database.run(attempt)


def _fill(fact_index: FactIndex, data: bytes) -> None:
    fact_index.drop(list(fact_index.index.live))
    contents = read_contents(data)
    for entry in contents.entries:
        fact_index.add(TEAM_FILE, entry.position, b"", entry.fact._replace(project=_PROJECT))
    fact_index.index.flush()
    first_fault = contents.faults[0] if contents.faults else ""
    fact_index.files[TEAM_FILE] = FileState(_NO_SIGNATURE, checksum(data), False, len(contents.entries), first_fault)
