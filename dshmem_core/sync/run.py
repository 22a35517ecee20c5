"""`dshmem sync`: the loop that commits, fetches, merges and pushes.

A merge writes the memory's files and the name of the commit that it merged in one transaction of the store. So a sync
that is killed at any point has merged all or nothing, and the next one knows which.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from dshmem_core.base import replies
from dshmem_core.base.log import log_failure
from dshmem_core.base.masking import mask
from dshmem_core.base.projects import open_register
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.brief import BRIEF, archive_brief
from dshmem_core.store.disk import Disk
from dshmem_core.store.erasing.places import clear_leftovers
from dshmem_core.store.file_sets import Files, write_changes
from dshmem_core.store.gathering import finish_merges
from dshmem_core.store.layout import EDITS
from dshmem_core.store.sync_marks import held_back
from dshmem_core.store.transaction import Transaction
from dshmem_core.sync.backups import Backups
from dshmem_core.sync.erasures import Erasures
from dshmem_core.sync.errors import SyncError, damaged_here
from dshmem_core.sync.git import Git
from dshmem_core.sync.guard import Decision, RemovalGuard, State
from dshmem_core.sync.merging import DirectoryMerge, check_text_files, merge_directory
from dshmem_core.sync.paths import REMOVED_PREFIX, SYNCED_FILES, SYNCED_FOLDERS, is_synced
from dshmem_core.sync.repository import MERGED_MARKER, Incoming, Repository, brief_time
from dshmem_core.sync.setting_up import has_been_set_up, open_repository
from dshmem_core.sync.sides import Sides
from hookspecs.tools import Result

MAX_ATTEMPTS = 8  # at pushing, while other machines keep pushing first
_SECRET_WARNING = "A secret in a memory file reached the remote earlier; `dshmem doctor` points to it. Revoke it."
_SQUASHED_WARNING = "Commits that were never pushed held a secret, so the memory as it is now took their place."


def is_set_up(runtime: Runtime) -> bool:
    """Return whether the user has set sync up for this memory. Being a git repository is not enough."""
    return has_been_set_up(runtime.store.disk)


def sync(runtime: Runtime, remote: str | None, decision: Decision = Decision.HOLD) -> Result:
    """Sync the memory, and return what happened. `remote` is a git address, needed the first time. Raises SyncError."""
    with open_repository(runtime.store.disk, remote) as repository:
        with suppress(OSError), open_register(runtime.settings.memory_dir) as register:  # or the next sync will
            register.share_changed_origins(runtime.privacy.is_excluded_name)
        return _Sync(runtime, repository, decision).run()


def secrets_in_the_way(runtime: Runtime) -> list[str]:
    """Return the places of the secrets for which the next sync would be refused. The remote is not asked."""
    disk = runtime.store.disk
    repository = Repository(Git(disk.root), disk)
    return repository.outgoing(repository.last_fetched()).secret_places(_synced_files(disk, disk.read))


def _synced_files(disk: Disk, read: Callable[[str], bytes | None]) -> dict[str, bytes]:
    paths = list(SYNCED_FILES)
    for folder in SYNCED_FOLDERS:
        paths += disk.names(folder)
    files = {}
    for path in filter(is_synced, paths):
        data = read(path)
        if data is not None:
            files[path] = data
    return files


def _edit_log(transaction: Transaction) -> Files:
    """Return edits.jsonl with the times of all the hand edits, which other machines need to put them in order."""
    transaction.keep_edit_times()
    data = transaction.read(EDITS)
    return {EDITS: data} if data else {}


class _WrittenMerge(NamedTuple):
    """A merge that has been written to the memory's files."""

    merge: DirectoryMerge
    """What the merge changed and found."""

    files: Files
    """The files to commit."""

    brief_time: int
    """When a person or the organizer last saved the brief that is now here, in nanoseconds since 1970."""


class _Sync:
    """One sync under way, and what it has to report so far."""

    def __init__(self, runtime: Runtime, repository: Repository, decision: Decision) -> None:
        self._store = runtime.store
        self._clock = runtime.clock
        self._repository = repository
        self._backups = Backups(runtime.store.disk, repository, runtime.clock)
        self._guard = RemovalGuard(self._backups, runtime.clock, decision)
        self._cache = runtime.cache.folder
        self._erasures = Erasures(runtime.clock)
        self._files: Files = {}  # those of HEAD, which differ from the memory's by the removals that are held back
        self._has_merged = False
        self._received = 0
        self._conflicts: list[str] = []
        self._archives: list[str] = []
        self._warnings: list[str] = []

    def run(self) -> Result:
        last_synced = self._repository.last_synced(self._store.write(self._local_files))
        is_restored = self._backups.directory_is_restored
        self._erase(lambda transaction: self._erasures.clean_here(transaction, last_synced, is_restored=is_restored))
        self._files = self._erasures.cleaned(last_synced)
        self._files = self._store.write(self._settle_local_files)
        branch = self._repository.fetch()
        outgoing = self._repository.outgoing(branch)
        outgoing.refuse_secrets(self._files)  # before the commit, so that not even the history here gets one
        self._files = {**self._files, **self._store.write(_edit_log)}
        head = self._repository.commit_local(self._files)
        for _ in range(MAX_ATTEMPTS):
            head = self._merge_commit(head, branch.commit)
            if head != branch.commit and outgoing.history_has_secret(head):
                outgoing.refuse_secrets(self._files)  # the merge read them anew
                head = self._repository.squash(self._files, branch)
                self._warnings.append(_SQUASHED_WARNING)
            if head == branch.commit:
                return self._finish(head, pushed=False)
            try:
                self._repository.push(head, branch)
            except SyncError as error:
                refused_at = branch.commit
                branch = self._repository.fetch()
                if branch.commit == refused_at:  # so it was not because another machine pushed first
                    raise SyncError("\n".join([str(error), *self._remarks()])) from error
                outgoing = self._repository.outgoing(branch)
            else:
                return self._finish(head, pushed=True)
        raise SyncError(
            f"Other machines pushed first {MAX_ATTEMPTS} times in a row. The local memory is whole; try again."
        )

    def _local_files(self, transaction: Transaction) -> dict[str, bytes]:
        """Return the files to sync. Raises SyncError if one is damaged, since damage must not spread."""
        view = transaction.view
        if view.damaged_files:
            raise SyncError(mask(f"{' '.join(view.problems)} Nothing was synced; mend it first."))
        for shard in view.shards:
            if not is_synced(shard):
                raise SyncError(f"{shard} has a name that not every system can hold; rename it. Nothing was synced.")
        if view.with_secrets(1):
            self._warnings.append(_SECRET_WARNING)

        files = _synced_files(transaction.disk, transaction.read)
        check_text_files(files, damaged_here)
        return files

    def _erase(self, job: Callable[[Transaction], bool]) -> None:
        """Do a job that says whether it has erased anything here, and then see to the cache."""
        has_erased = self._store.write(job)
        clear_leftovers(self._store, self._cache, always=has_erased)

    def _settle_local_files(self, transaction: Transaction) -> Files:
        """Deal with what was removed here since the last sync, and return the files to commit."""
        ours = self._local_files(transaction)
        state = self._guard.outgoing(transaction, self._files, ours)
        self._write(transaction, ours, state)
        return state.shared

    def _merge_commit(self, head: str, theirs: str) -> str:
        """Merge the remote's commit into the memory, unless `head` includes it already. Return the new HEAD."""
        ancestor = self._repository.common_ancestor(head, theirs)
        if not theirs or ancestor == theirs:
            return head
        incoming = self._repository.incoming(ancestor, theirs)
        self._erase(lambda transaction: self._erasures.receive(transaction, incoming.theirs))
        self._files = self._erasures.cleaned(self._files)
        cleaned = self._erasures.cleaned_incoming(incoming)
        written = self._store.write(lambda transaction: self._write_merge(transaction, cleaned, theirs))
        self._store.write(_edit_log, saved_here=False)  # for hand edits that came with no time
        if written.merge.changes.get(BRIEF):
            self._backdate_brief(written.brief_time)

        self._files = written.files
        self._has_merged = True
        self._conflicts += [mask(conflict) for conflict in written.merge.conflicts]
        if self._store.write(lambda transaction: finish_merges(transaction, self._clock)):
            self._files = self._store.write(self._settle_local_files)
        if ancestor == head:  # we have no commits of our own to join to theirs
            return self._repository.commit(self._files, theirs)
        return self._repository.commit(self._files, theirs, head)

    def _write_merge(self, transaction: Transaction, incoming: Incoming, their_commit: str) -> _WrittenMerge:
        """Merge into the files as they are now, which includes any note made since our commit."""
        ours = self._local_files(transaction)
        our_brief_time = brief_time(transaction.disk)
        before = self._guard.outgoing(transaction, self._files, ours)
        sides = Sides(incoming.ancestor, before.shared, incoming.theirs)
        merge = merge_directory(sides, self._clock, our_brief_is_newer=our_brief_time > incoming.brief_time)
        merged = merge.applied_to(before.shared)
        if merge.older_brief:
            merged[archive_brief(transaction, self._clock, merge.older_brief)] = merge.older_brief

        after = self._guard.incoming(before, merged)
        is_plain_merge = ours == before.shared and after.here == merged
        self._write(transaction, ours, after, merge if is_plain_merge else None)
        transaction.put(MERGED_MARKER, their_commit.encode())

        files = after.shared
        if files.get(BRIEF) == incoming.theirs.get(BRIEF):
            saved_at = incoming.brief_time
        else:
            saved_at = max(our_brief_time, incoming.brief_time)
        return _WrittenMerge(merge, files, saved_at)

    def _write(self, transaction: Transaction, ours: Files, state: State, effect: DirectoryMerge | None = None) -> None:
        """Turn our files into `state.here`, and archive the text that goes. `effect` saves working that out again."""
        self._guard.record(transaction, state)
        if state.here == ours:
            return
        effect = effect or merge_directory(Sides(ours, ours, state.here), self._clock, our_brief_is_newer=False)
        self._received += effect.received
        for path, removed in effect.removed.items():
            name = f"{REMOVED_PREFIX}-{os.path.basename(path)}"
            self._archives.append(transaction.archive(name, removed, self._clock.today()))
        write_changes(transaction, ours, state.here)

    def _backdate_brief(self, saved_at: int) -> None:
        """Give the brief the time at which it was really saved. Arriving here does not make it newer."""
        disk = self._store.disk
        file_time = min(saved_at, brief_time(disk))
        try:
            os.utime(disk.root / BRIEF, ns=(file_time, file_time))
        except OSError as error:
            log_failure("Setting the time of the merged brief", error)

    def _remarks(self) -> list[str]:
        lines = [f"Conflict: {one_line(conflict)}" for conflict in self._conflicts]
        lines += self._guard.remarks
        if self._erasures.received:
            lines.append(f"Erased here as on another machine: {replies.plural(self._erasures.received, 'record')}.")
        lines += [f"What the merge removed here is in {path}." for path in self._archives]
        return replies.within_budget(lines)

    def _finish(self, head: str, *, pushed: bool) -> Result:
        """Mark the sync as complete, and return its report."""
        self._backups.mark_synced()
        held = held_back(self._store.disk)
        done = []
        if self._has_merged or self._received:
            done.append(f"{replies.plural(self._received, 'record')} changed here")
        if pushed:
            done.append("pushed our changes")
        summary = f"Synced: {'; '.join(done)}." if done else "Already in sync."
        if held and not done:
            summary = "All else is in sync."
        data = {
            "received": self._received,
            "erased": self._erasures.received,
            "pushed": pushed,
            "commit": head,
            "conflicts": self._conflicts,
            "archived": self._archives,
            "held_back": bool(held),
        }
        problems = self._store.read(lambda view: view.problems)  # only now, since a merge moves lines
        return replies.reply([summary, *self._remarks()], data, held + self._warnings + problems)
