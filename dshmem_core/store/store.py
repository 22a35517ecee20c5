"""Consistent reads of the memory, and all-or-nothing changes to it."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from dshmem_core.base.errors import BusyError, StoreError
from dshmem_core.cache.corpus import CacheContext
from dshmem_core.cache.database import PATIENCE, Database
from dshmem_core.store.disk import Disk
from dshmem_core.store.fact_index import FactIndex
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.view import View

T = TypeVar("T")
_HURRY_SECONDS, _HURRY_BYTES = 0.3, 600_000


class _Rehearsed(Exception):
    pass


class Store:
    """One memory directory. Jobs may run twice, if the cache turns out to be damaged, so keep them free of effects."""

    def __init__(self, root: Path, cache: CacheContext) -> None:
        self.disk = Disk(root)
        self._catalog = FactIndex(self.disk, cache)
        self._database = Database(cache.folder, "facts")
        self._counter = count(os.urandom(1)[0])  # so that two machines do not make the same ids

    def read(self, job: Callable[[Any], T], *, nonblocking: bool = False) -> T:
        """Run `job` on the memory as it is now. In a `hurry`, raises BusyError rather than wait for the index."""
        catalog, timeout = self._catalog, _HURRY_SECONDS if nonblocking else PATIENCE

        def attempt(sql: sqlite3.Connection) -> T:
            with catalog.index.reading(sql):
                if not (backlog := catalog.backlog()):
                    return job(View(catalog))
            if nonblocking and backlog > _HURRY_BYTES:
                raise BusyError("The index is being built; try again in a moment.")
            with self._locked_if_possible(timeout), catalog.index.writing(sql):
                catalog.refresh()
            with catalog.index.reading(sql):
                return job(View(catalog))

        return self._database.run(attempt, timeout)

    @contextmanager
    def _locked_if_possible(self, timeout: float) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                if self.disk.root.is_dir():
                    stack.enter_context(self.disk.locked(timeout))
            except BusyError:
                raise
            except StoreError:  # a directory that we cannot write in can still be read
                pass
            yield

    def write(self, job: Callable[[Transaction], T], *, dry_run: bool = False) -> T:
        """Run `job` under the lock and put its changes on disk, or with `dry_run` drop them."""
        catalog, done = self._catalog, list[T]()

        def attempt(sql: sqlite3.Connection) -> T:
            if done:  # the files are written, and only the cache failed
                return done[0]
            lock = self._locked_if_possible if dry_run else self.disk.locked
            with lock(PATIENCE), suppress(_Rehearsed), catalog.index.writing(sql):
                if catalog.backlog(contents := dict[str, bytes | None]()):
                    catalog.refresh()
                    catalog.index.keep()
                    contents.clear()
                result = job(change := Transaction(catalog, self._counter, contents))
                if dry_run:
                    raise _Rehearsed
                change.commit()
                done.append(result)
            return result

        if not dry_run:
            self.disk.create()
        return self._database.run(attempt)

    def close(self) -> None:
        self._database.close()
