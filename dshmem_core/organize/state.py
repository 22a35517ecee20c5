"""What the steps of one organize run share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from dshmem_core.base.errors import DshmemError
from dshmem_core.base.masking import mask
from dshmem_core.organize.model.limits import SuspectedCut, read_limits
from dshmem_core.organize.report import Report
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.runtime.session_projects import EVERYONE, Audience
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.undoing.change_log import Read, new_run_id
from dshmem_core.store.undoing.recording import recording

T = TypeVar("T")
MAX_ERROR_CHARACTERS = 1_000


class ProgressBar:
    """How many bytes of excerpts have been read, for whoever hears of progress."""

    def __init__(self, runtime: Runtime, total: int) -> None:
        self._progress = runtime.cache.progress
        self._total = total
        self.done = 0

    def show(self) -> None:
        self._progress("Organizing", max(0, min(self.done, self._total - 1)), self._total)  # sessions may grow

    def finish(self) -> None:
        self._progress("Organizing", self._total, self._total)


class Run:
    """One run: what it was asked to do, and the report and warnings that its steps add to."""

    def __init__(
        self,
        runtime: Runtime,
        *,
        audience: Audience = EVERYONE,
        dry_run: bool = False,
        nightly: bool = False,
        reshard: bool = False,
        scan_sessions: int = 0,
        oldest_first: bool = False,
        bar: ProgressBar | None = None,
    ) -> None:
        self.runtime = runtime
        self.audience = audience  # whose sessions and facts the caller may be shown
        self.dry_run = dry_run
        self.nightly = nightly  # started by the timer, so there is no caller to answer a ticket
        self.reshard = reshard
        self.max_sessions = scan_sessions or runtime.settings.scan_sessions
        self.oldest_first = oldest_first  # for a whole backlog, so that the brief ends with the latest work
        self.bar = bar  # that of the series, if the run is one of several
        self.limits = read_limits(runtime)
        self.suspected_cut = SuspectedCut()  # about the last reply
        self.report = Report(id="" if dry_run else new_run_id("run", runtime.clock), dry_run=dry_run)
        self.shown = Report()  # the part of what the replies led to that is for the audience
        self.shown_sessions: set[str] = set()  # the keys of the sessions that are for the audience
        self.sessions_for_others = 0  # those of other projects, which wait since the caller may not read them
        self.sessions_left_alone = 0  # pending ones that no run of this kind reads: too old, or another host's
        self.described: set[str] = set()  # the ids of the facts that it has asked about
        self.warnings: list[str] = []
        self.masked_a_secret = False  # in the excerpts of any request

    def write(self, job: Callable[[Transaction], T]) -> T:
        """The result of `job`, whose changes go to disk unless this is a dry run."""
        return self.runtime.store.write(job, dry_run=self.dry_run)

    def write_undoably(self, job: Callable[[Transaction], T], *, read: Read | None = None) -> T:
        """The same, for changes that `dshmem undo` takes back. `read` has the messages that they come from."""

        def recorded(transaction: Transaction) -> T:
            with recording(transaction, self.runtime.clock, self.report.id) as entry:
                entry.read = read or {}
                return job(transaction)

        return self.write(recorded)

    def record_error(self, error: DshmemError) -> None:
        self.report.errors.append(mask(str(error))[:MAX_ERROR_CHARACTERS])

    @contextmanager
    def step(self) -> Iterator[None]:
        """A block whose failure goes into the report, so that the next step still runs."""
        try:
            yield
        except DshmemError as error:
            self.record_error(error)
