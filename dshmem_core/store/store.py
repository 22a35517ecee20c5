"""The store: consistent reads of one memory directory, and all-or-nothing writes to it.

Each call works on an index handle of its own, so readers wait neither for one another nor for a writer. Writers take
turns. A job may run again if the cache turns out to be damaged, so it must have no effect but through what it is given.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import BusyError, StoreError
from dshmem_core.base.projects import save_register
from dshmem_core.cache.database import PATIENCE
from dshmem_core.cache.folder import CacheContext
from dshmem_core.cache.pool import Pool
from dshmem_core.store.disk import Disk
from dshmem_core.store.fact_index import FactIndex
from dshmem_core.store.indexer import Indexer
from dshmem_core.store.view import View
from hookspecs.facts import Change

if TYPE_CHECKING:
    from dshmem_core.store.transaction import Transaction

T = TypeVar("T")

_NONBLOCKING_BYTES = 600_000  # a read that must not block parses no more than this
_INDEXING_SPEED = 2_000_000  # bytes a second, roughly
_USUAL_WRITE = 0.05  # seconds; nearly every write is over in this time


class _DryRun(Exception):
    """Ends a dry run, so that what it did to the index is rolled back."""


class Store:
    """One memory directory and its index. `on_commit` is told what each write did to records, with no lock held."""

    def __init__(
        self,
        root: Path,
        cache: CacheContext,
        clock: Clock,
        on_commit: Callable[[Sequence[Change]], None] | None = None,
    ) -> None:
        self.disk = Disk(root)
        self._clock = clock
        self._on_commit = on_commit
        self._indexer = Indexer(self.disk)
        self._indexes = Pool(lambda: FactIndex(cache))
        self._turn = threading.Lock()
        self._exclusive: dict[int, list[Sequence[Change]]] = {}  # the thread in `exclusively`, and what it has written
        self._serials = count(os.urandom(1)[0])  # from a random start, so that two machines do not make the same ids

    def close(self) -> None:
        self._indexes.close()

    # Reading

    def read(self, job: Callable[[View], T], *, nonblocking: bool = False) -> T:
        """Return what `job` makes of the records as they are now.

        With `nonblocking`, raise BusyError rather than take long to bring the index up to date.
        """
        with self._indexes.borrow() as fact_index:
            return fact_index.index.database.run(lambda: self._read(fact_index, job, nonblocking))

    def _read(self, fact_index: FactIndex, job: Callable[[View], T], nonblocking: bool) -> T:
        with fact_index.index.reading():
            backlog = self._indexer.backlog(fact_index).size
            if not backlog:
                return job(self._view(fact_index))
        if nonblocking and backlog > _NONBLOCKING_BYTES:
            raise BusyError("The index is being built; try again in a moment.")

        # Whoever has the lock will bring the index up to date. We wait about as long as doing it ourselves would take.
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            if self._refresh_shared(fact_index, _USUAL_WRITE + backlog / _INDEXING_SPEED):
                with fact_index.index.reading():
                    return job(self._view(fact_index))
            with closing(fact_index.private_copy()) as copy:
                if self._refresh_private(copy):
                    with copy.index.reading():
                        return job(self._view(copy))
        raise BusyError("The memory's files keep changing; try again in a moment.")

    def _view(self, fact_index: FactIndex) -> View:
        return View(fact_index, self.disk, self._clock)

    def _refresh_shared(self, fact_index: FactIndex, timeout: float) -> bool:
        """Bring the index up to date under the lock. Returns False if that could not be had in time."""
        try:
            with self._locked(timeout, may_be_read_only=True), fact_index.index.writing():
                self._indexer.refresh(fact_index)
        except BusyError:
            return False
        return True

    def _refresh_private(self, copy: FactIndex) -> bool:
        """Bring a copy up to date with no lock. Returns False if a write came between, of which it may hold a part."""
        before = self._indexer.scan()
        with copy.index.writing():
            copy.index.diverge()
            self._indexer.refresh(copy)
        return self._indexer.scan() == before

    # Writing

    def write(self, job: Callable[["Transaction"], T], *, dry_run: bool = False, saved_here: bool = True) -> T:
        """Run `job` under the lock and put its changes on disk; with `dry_run`, drop them. Returns what it returns.

        Without `saved_here`, any new hand edits came from another machine, so a file's time is not theirs.
        """
        if not dry_run:
            self.disk.create()
            save_register(self.disk.root)
        committed: list[T] = []

        def attempt() -> T:
            if committed:  # the files are written, and only the cache failed after that
                return committed[0]
            with self._locked(PATIENCE, may_be_read_only=dry_run), suppress(_DryRun), fact_index.index.writing():
                transaction = self._begin(fact_index)
                transaction.time_hand_edits(saved_here=saved_here)
                result = job(transaction)
                if dry_run:
                    raise _DryRun
                transaction.commit()
                committed.append(result)
                if self._on_commit:  # to learn what became of the records in files that were replaced whole
                    self._indexer.refresh(fact_index)
            return result

        with self._indexes.borrow() as fact_index:
            try:
                result = fact_index.index.database.run(attempt)
            finally:
                changes = fact_index.stop_tracking()
        if committed and changes:
            self._tell(changes)
        return result

    def exclusively(self, job: Callable[[], T]) -> T:
        """Run `job` under the lock. Its thread may read and write, and nobody else's write comes between."""
        thread = threading.get_ident()
        if thread in self._exclusive:
            return job()
        self.disk.create()
        written: list[Sequence[Change]] = []
        try:
            with self._locked(PATIENCE, may_be_read_only=False):
                self._exclusive[thread] = written
                return job()
        finally:
            self._exclusive.pop(thread, None)
            for changes in written:
                self._tell(changes)

    def _tell(self, changes: Sequence[Change]) -> None:
        """Call `on_commit`, now or when the lock is let go."""
        written = self._exclusive.get(threading.get_ident())
        if written is not None:
            written.append(changes)
        elif self._on_commit:
            self._on_commit(changes)

    def _begin(self, fact_index: FactIndex) -> "Transaction":
        from dshmem_core.store.transaction import Transaction  # here, since a read needs nothing that edits

        fact_index.stop_tracking()  # of an attempt that failed
        backlog = self._indexer.backlog(fact_index)
        verified = backlog.verified
        if backlog.size:
            self._indexer.refresh(fact_index)
            fact_index.index.commit_so_far()
            verified = {}
        if self._on_commit:
            fact_index.start_tracking()
        return Transaction(self.disk, fact_index, self._clock, self._serials, verified)

    @contextmanager
    def _locked(self, timeout: float, *, may_be_read_only: bool) -> Iterator[None]:
        """Keep other threads' and processes' writes out. Raises BusyError if one of them takes too long.

        With `may_be_read_only`, a directory that is missing or cannot be written in is no error.
        """
        if threading.get_ident() in self._exclusive:
            yield
            return
        if not self._turn.acquire(timeout=timeout):
            raise BusyError(f"Another write to this memory has taken {timeout:g} s; try again.")
        with ExitStack() as held:
            held.callback(self._turn.release)
            try:
                if not may_be_read_only or self.disk.root.is_dir():
                    held.enter_context(self.disk.locked(timeout))
            except StoreError as error:
                if isinstance(error, BusyError) or not may_be_read_only:
                    raise
            yield
