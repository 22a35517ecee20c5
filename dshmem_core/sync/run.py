"""`dshmem sync`: commit, fetch, merge and push.

A merge writes the memory's files and the name of the commit that it merged as one change of the store. So a sync that
is killed at any point has merged all or nothing, and the next one knows which.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dshmem_core.base import replies
from dshmem_core.base.files import MAX_FILE
from dshmem_core.base.masking import mask
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.runtime.settings import CONFIG
from dshmem_core.store.brief import BRIEF, archive_brief
from dshmem_core.store.fact_index import CANDIDATES, FACTS, SHARD_INDEX
from dshmem_core.store.transaction import Transaction
from dshmem_core.sync.git import Entry, Git, SyncError
from dshmem_core.sync.lists import HERE, THERE, Files, damaged, is_list
from dshmem_core.sync.merging import REMOVED, Merged, check_texts, is_synced, merge
from hookspecs.tools import Result

_SET_UP, _UNDER_WAY, _MERGED = ".git/dshmem-sync", ".git/dshmem-syncing", ".git/dshmem-merged"
_LOCAL = (CONFIG, SHARD_INDEX, ".sessions.json", ".lock", ".organize.lock", ".sync.lock", ".journal")
_TRIES = 8


def is_set_up(runtime: Runtime) -> bool:
    return runtime.store.disk.signature(_SET_UP) is not None


def sync(runtime: Runtime, remote: str | None) -> Result:
    root = runtime.settings.memory_dir
    if (root / ".git").is_file():
        raise SyncError(f"{root} is a submodule or worktree of another repository, which sync never commits to.")
    git = Git(root)
    before = git.text("config", "--local", "remote.origin.url", check=False) if (root / ".git").is_dir() else ""
    if not before and is_set_up(runtime) and not git.text("rev-parse", "--git-dir", check=False):
        raise SyncError(
            f"Git cannot read {root / '.git'}. The memory is whole: delete that folder, and set sync up again."
        )
    if not (remote or before):
        raise SyncError("Sync is not set up. Give a git remote once: dshmem sync REMOTE")
    with _alone(runtime, git):
        if remote:
            git.run("config", "--", "remote.origin.url", os.path.abspath(remote) if os.path.exists(remote) else remote)
        try:
            return _Sync(runtime, git).run()
        except SyncError:
            if remote and before:  # a mistyped address does not replace one that works
                git.run("config", "--", "remote.origin.url", before)
            raise


@contextmanager
def _alone(runtime: Runtime, git: Git) -> Iterator[None]:
    """The repository, set up and free of other syncs. Notes go on meanwhile."""
    root = runtime.settings.memory_dir
    with runtime.store.disk.try_job_lock(".sync.lock") as alone:
        if not alone:
            raise SyncError("Another sync of this memory is under way.")
        foreign = "" if is_set_up(runtime) else _foreign(git.tree(git.commit_at("HEAD")))
        if foreign and not git.text("log", "-1", "--format=%H", "--grep=^Brief-Time: "):  # no clone of a memory
            raise SyncError(f"{root} is the repository of another project ({foreign}), which sync never commits to.")
        try:
            if (root / _UNDER_WAY).exists():  # the last one was killed, and may have left git's locks behind
                for lock in [*root.glob(".git/*.lock"), *root.glob(".git/refs/**/*.lock")]:
                    lock.unlink(missing_ok=True)
            (root / ".git").mkdir(0o700, exist_ok=True)
            (root / _UNDER_WAY).touch()
            if not is_set_up(runtime):
                git.run("init", "--quiet")
                git.run("config", "--replace-all", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
                (root / ".git/info").mkdir(exist_ok=True)
                with (root / ".git/info/exclude").open("a", encoding="utf-8") as exclude:
                    exclude.write("".join(f"\n/{name}" for name in (*_LOCAL, f".archive/{REMOVED}*")) + "\n")
                (root / _SET_UP).touch()
            yield
        except OSError as error:
            raise SyncError(f"Cannot write {error.filename}: {error.strerror}. The local memory is whole.") from error
        finally:
            with suppress(OSError):
                (root / _UNDER_WAY).unlink()


class _Sync:
    def __init__(self, runtime: Runtime, git: Git) -> None:
        self._runtime, self._git, self._root = runtime, git, runtime.settings.memory_dir
        self._branch = git.text("symbolic-ref", "HEAD").removeprefix("refs/heads/")
        self._warnings: list[str] = []
        self._conflicts: list[str] = []
        self._archived: list[str] = []
        self._received = 0

    def run(self) -> Result:
        git = self._git
        files = self._runtime.store.write(self._local_files)
        uncommitted = self._runtime.store.disk.read(_MERGED)
        head = self._commit(files, git.commit_at(uncommitted.decode()) if uncommitted else "", git.commit_at("HEAD"))
        pulled, refusal, refused_at = False, None, ""
        for _ in range(_TRIES):
            branch, theirs = self._fetch()
            if refusal and theirs == refused_at:  # so it was not because another machine pushed first
                raise refusal
            base = git.text("merge-base", head, theirs, check=False) if head and theirs else ""
            if theirs and base != theirs:
                head, pulled = self._commit(self._merge(base, theirs), theirs, "" if base == head else head), True
            try:
                if head != theirs:
                    git.run("push", "--quiet", "origin", f"{head}:refs/heads/{branch}")
            except SyncError as error:
                refusal, refused_at = SyncError("\n".join([str(error), *self._remarks()])), theirs
            else:
                return self._result(head, pulled, pushed=head != theirs)
        raise SyncError(f"Other machines pushed first {_TRIES} times in a row. The local memory is whole; try again.")

    def _remarks(self) -> list[str]:
        kept = [f"What the merge removed here is in {name}." for name in self._archived]
        return replies.within_budget([*(f"Conflict: {one_line(one)}" for one in self._conflicts), *kept])

    def _result(self, head: str, pulled: bool, *, pushed: bool) -> Result:
        done = [f"{replies.plural(self._received, 'record')} changed here"] * pulled + ["pushed our changes"] * pushed
        data = {"received": self._received, "pushed": pushed, "commit": head}
        data |= {"conflicts": self._conflicts, "archived": self._archived}
        summary = f"Synced: {'; '.join(done)}." if done else "Already in sync."
        return replies.reply([summary, *self._remarks()], data, self._warnings)

    def _local_files(self, change: Transaction) -> dict[str, bytes]:
        catalog = change.catalog
        if catalog.problems:
            raise SyncError(mask(f"{' '.join(catalog.problems)} Nothing was synced; mend it first."))
        if odd := [name for name in catalog.shards if not is_synced(name)]:
            raise SyncError(f"{odd[0]} has a name that not every system can hold; rename it. Nothing was synced.")
        if catalog.index.labelled("secret"):
            self._warnings.append("A secret typed into a memory file is synced with it; `dshmem doctor` points to it.")
        names = [BRIEF, FACTS, CANDIDATES]
        names += (name for folder in ("facts", "log", ".archive") for name in catalog.disk.names(folder))
        files = {name: data for name in names if is_synced(name) and (data := change.read(name)) is not None}
        check_texts(files, HERE)
        return files

    def _brief_time(self) -> int:
        found = self._runtime.store.disk.signature(BRIEF)
        return found[1] if found else 0

    def _commit(self, files: Files, *parents: str) -> str:
        """Make HEAD a commit of `files` with these parents; the only parent itself, if it has those files already."""
        git, parents = self._git, tuple(dict.fromkeys(filter(None, parents)))
        head = parents[0] if parents else ""
        before = git.tree(head)
        changes: dict[str, bytes | None] = {path: None for path in before if is_synced(path) or path in _LOCAL}
        changes |= files
        changes = {
            path: data
            for path, data in changes.items()
            if data is None or not (path in before and before[path].holds(data))
        }
        if changes or len(parents) > 1:
            # Git keeps no file times, and two changed briefs are told apart by them.
            head = git.commit(self._branch, parents, changes, f"Sync memory\n\nBrief-Time: {self._brief_time()}\n")
        elif head:
            git.run("update-ref", "HEAD", head)
        git.run("read-tree", "HEAD", check=False)  # only so that `git status` makes sense
        (self._root / _MERGED).unlink(missing_ok=True)
        return head

    def _fetch(self) -> tuple[str, str]:
        """The remote's branch and its commit; ours and nothing, if the remote is empty."""
        self._git.run("fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "origin")
        listed = self._git.text("for-each-ref", "--format=%(objectname) %(refname:lstrip=3)", "refs/remotes/origin")
        branches = {name: commit for commit, name in re.findall(r"(\w+) (.+)", listed) if name != "HEAD"}
        branch = next((name for name in (self._branch, "main", "master", *branches) if name in branches), self._branch)
        return branch, branches.get(branch, "")

    def _read(self, base: str, theirs: str) -> list[Files]:
        """The memory files of the common commit and of the remote's."""
        trees = [self._git.tree(base), self._git.tree(theirs)]
        if not (base or BRIEF in trees[1] or any(map(is_list, trees[1]))) and (foreign := _foreign(trees[1])):
            raise SyncError(f"The remote holds another project ({foreign}), so nothing was pushed. Use an empty one.")
        for path, entry in trees[1].items():
            if (is_synced(path) or path == "facts") and (not entry.is_file or entry.size > MAX_FILE):
                raise damaged(THERE, path, "larger than the limit of 256 MB" if entry.is_file else "a link, not a file")
        trees = [{path: entry for path, entry in tree.items() if is_synced(path) and entry.is_file} for tree in trees]
        contents = self._git.read(entry for tree in trees for entry in tree.values())
        return [{path: contents[entry] for path, entry in tree.items()} for tree in trees]

    def _merge(self, base: str, theirs: str) -> Files:
        """Merge the remote's commit into the files as they are now; returns them as they are afterwards."""
        clock, (old, its), its_time = self._runtime.clock, self._read(base, theirs), 0
        if old.get(BRIEF) != its.get(BRIEF):
            said = self._git.text(
                "log", "-1", "--no-show-signature", "--format=%B%nBrief-Time: %ct000000000", theirs, "--", BRIEF
            )
            its_time = int([*re.findall(r"(?m)^Brief-Time: (\d{1,19})$", said), 0][0])

        def job(change: Transaction) -> tuple[Merged, list[str], Files, int]:
            mine, my_time = self._local_files(change), self._brief_time()
            merged = merge(old, mine, its, clock, our_brief_is_newer=my_time > its_time)
            archived = [
                change.archive(f"{REMOVED}-{os.path.basename(name)}", data, clock.today())
                for name, data in merged.removed.items()
            ]
            for name, content in (merged.files | {_MERGED: theirs.encode()}).items():
                change.put(name, content)
            after = mine | merged.files | {archive_brief(change, clock, data): data for data in merged.briefs}
            edited = its_time if after.get(BRIEF) == its.get(BRIEF) else max(my_time, its_time)
            return merged, archived, {name: data for name, data in after.items() if data is not None}, edited

        merged, archived, files, edited = self._runtime.store.write(job)
        if merged.files.get(BRIEF):  # arriving does not make a brief newer
            with suppress(OSError):
                os.utime(self._root / BRIEF, ns=(min(edited, self._brief_time()),) * 2)
        self._conflicts += map(mask, merged.conflicts)
        self._archived += archived
        self._received += merged.arrived
        return files


def _foreign(tree: dict[str, Entry]) -> str:
    """A path that is no part of a memory, and that no git host puts in a new repository."""
    usual = re.compile(r"(?i)readme|licen[cs]e|\.git\w+$")
    return next((repr(path) for path in tree if not (usual.match(path) or is_synced(path) or path in _LOCAL)), "")
