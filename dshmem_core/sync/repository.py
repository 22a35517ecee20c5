"""The memory's git repository as the sync loop sees it: commits of memory files, and one branch on one remote."""

import re
from typing import NamedTuple

from dshmem_core.base.files import MAX_FILE, TOO_LARGE
from dshmem_core.store.brief import BRIEF
from dshmem_core.store.disk import Disk
from dshmem_core.store.file_sets import Files
from dshmem_core.store.layout import SHARD_FOLDER, holds_records
from dshmem_core.sync.errors import SyncError, damaged_on_remote
from dshmem_core.sync.git import Git, Tree
from dshmem_core.sync.outgoing import Outgoing
from dshmem_core.sync.paths import LOCAL_FILES, foreign_path, is_synced

BRIEF_TIME = "Brief-Time"
"""A trailer in our commit messages. Git keeps no file times, and two changed briefs are told apart by them."""

_BRANCH = "Sync-Branch"
"""A trailer that names the remote's branch, so that every machine keeps to it when other branches appear."""

MERGED_MARKER = ".git/dshmem-merged"
"""Names the remote's commit from when it is merged into the files until that merge is committed."""


class RemoteBranch(NamedTuple):
    """The branch of the remote that we sync with."""

    name: str
    """Its name, such as `main`."""

    commit: str
    """Its latest commit; empty if the remote has none yet."""


class Incoming(NamedTuple):
    """The two sides of a merge that come from git."""

    ancestor: Files
    """The memory files of the last commit that we share with the remote."""

    theirs: Files
    """The memory files of the remote's commit."""

    brief_time: int
    """When the remote's brief was saved, in nanoseconds since 1970; 0 if it is still the ancestor's."""


def brief_time(disk: Disk) -> int:
    """Return when the brief here was saved, in nanoseconds since 1970; 0 if there is none."""
    signature = disk.signature(BRIEF)
    return signature.modified_ns if signature else 0


class Repository:
    """A repository that is set up and locked for one sync. An empty commit id stands for no commit."""

    def __init__(self, git: Git, disk: Disk) -> None:
        self._git = git
        self._disk = disk
        self._branch = git.text("symbolic-ref", "HEAD").removeprefix("refs/heads/")
        self._remote_branch = self._branch

    def last_synced(self, files: Files) -> Files:
        """Return the memory files as the last sync left them. Those that `files` has unchanged are not read again."""
        entries = _memory_files(self._git.tree(self._uncommitted_merge() or self._git.commit_at("HEAD")))
        changed = {path: entry for path, entry in entries.items() if path not in files or not entry.holds(files[path])}
        contents = self._git.read(changed.values()) if changed else {}
        return {path: contents[entry] if path in changed else files[path] for path, entry in entries.items()}

    def once_held(self, path: str, data: bytes) -> bool:
        """Return whether a file has had exactly this content in some commit."""
        object_id = self._git.run("hash-object", "--no-filters", "--stdin", input=data).decode().strip()
        search = ("log", "-1", "-m", "--format=%H", f"--find-object={object_id}", "HEAD", "--", f":(literal){path}")
        return bool(self._git.text(*search, check=False))

    def _uncommitted_merge(self) -> str:
        """Return the remote's commit if the last sync was killed between its merge and its commit."""
        merged = self._disk.read(MERGED_MARKER)
        return self._git.commit_at(merged.decode()) if merged else ""

    def commit_local(self, files: Files) -> str:
        """Commit the files as they are before any merge, and return HEAD."""
        return self.commit(files, self._uncommitted_merge(), self._git.commit_at("HEAD"))

    def commit(self, files: Files, *parent_ids: str) -> str:
        """Make HEAD a commit of `files` with these parents, and return it.

        If there is one parent, and it has those files already, HEAD moves to that parent itself.
        """
        parents = [parent for parent in dict.fromkeys(parent_ids) if parent]
        head = parents[0] if parents else ""
        changes = _changes(self._git.tree(head), files)
        if changes or len(parents) > 1:
            message = f"Sync memory\n\n{BRIEF_TIME}: {brief_time(self._disk)}\n{_BRANCH}: {self._remote_branch}\n"
            head = self._git.commit(self._branch, parents, changes, message)
        elif head:
            self._git.run("update-ref", "HEAD", head)
        self._git.run("read-tree", "HEAD", check=False)  # only so that `git status` makes sense
        (self._disk.root / MERGED_MARKER).unlink(missing_ok=True)
        return head

    def fetch(self) -> RemoteBranch:
        """Fetch, and return the branch to sync with. Machines may have different names for their default branch."""
        self._git.run("fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "origin")
        branch = self.last_fetched(may_ask_remote=True)
        self._remote_branch = branch.name
        return branch

    def last_fetched(self, *, may_ask_remote: bool = False) -> RemoteBranch:
        """Return the branch to sync with, as it was at the last fetch or push. Every machine chooses the same."""
        columns = "--format=%(objectname) %(refname:lstrip=3)"
        listing = self._git.text("for-each-ref", "--sort=-committerdate", columns, "refs/remotes/origin")
        commits = {name: commit for commit, name in re.findall(r"(\w+) (.+)", listing) if name != "HEAD"}
        if not commits:
            return RemoteBranch(self._branch, commit="")
        preferred = []
        if len(commits) > 1:
            preferred.append(self._branch_of_last_sync())
            if may_ask_remote and preferred[0] not in commits:
                preferred.append(self._default_branch())
        name = next(name for name in (*preferred, "main", "master", self._branch, *commits) if name in commits)
        return RemoteBranch(name, commits[name])

    def _branch_of_last_sync(self) -> str:
        """Return the branch that the newest sync on the remote was made for; empty if no commit says."""
        search = ("log", "-1", "--no-show-signature", "--format=%B", f"--grep=^{_BRANCH}: ", "--remotes=origin")
        found = re.search(rf"^{_BRANCH}: (.+)$", self._git.text(*search), re.MULTILINE)
        return found[1] if found else ""

    def _default_branch(self) -> str:
        """Return the branch that a clone of the remote would get; empty if there is none."""
        found = re.match(r"ref: refs/heads/(\S+)", self._git.text("ls-remote", "--symref", "origin", "HEAD"))
        return found[1] if found else ""

    def outgoing(self, branch: RemoteBranch) -> Outgoing:
        return Outgoing(self._git, branch.commit)

    def squash(self, files: Files, branch: RemoteBranch) -> str:
        """Put one commit of `files` in place of all that the remote lacks, and return it."""
        if branch.commit:
            self._git.run("update-ref", "HEAD", branch.commit)
        else:
            self._git.run("update-ref", "-d", "HEAD")
        return self.commit(files, branch.commit)

    def push(self, commit: str, branch: RemoteBranch) -> None:
        self._git.run("push", "--quiet", "--no-follow-tags", "origin", f"{commit}:refs/heads/{branch.name}")

    def common_ancestor(self, ours: str, theirs: str) -> str:
        return self._git.common_ancestor(ours, theirs)

    def incoming(self, ancestor: str, theirs: str) -> Incoming:
        """Return the memory files of these two commits. Raises SyncError if the remote's are not safe to merge."""
        ancestor_tree = self._git.tree(ancestor)
        their_tree = self._git.tree(theirs)
        if not ancestor:
            _refuse_another_project(their_tree)
        _refuse_links_and_huge_files(their_tree)

        ancestor_entries = _memory_files(ancestor_tree)
        their_entries = _memory_files(their_tree)
        contents = self._git.read([*ancestor_entries.values(), *their_entries.values()])
        brief_changed = ancestor_entries.get(BRIEF) != their_entries.get(BRIEF)
        return Incoming(
            ancestor={path: contents[entry] for path, entry in ancestor_entries.items()},
            theirs={path: contents[entry] for path, entry in their_entries.items()},
            brief_time=self._brief_time_at(theirs) if brief_changed else 0,
        )

    def _brief_time_at(self, commit: str) -> int:
        """Return the trailer of the last commit that changed the brief; for one made by hand, that commit's time."""
        message_then_commit_time = f"--format=%B%n{BRIEF_TIME}: %ct000000000"
        output = self._git.text("log", "-1", "--no-show-signature", message_then_commit_time, commit, "--", BRIEF)
        found = re.search(rf"^{BRIEF_TIME}: (\d{{1,19}})$", output, re.MULTILINE)
        return int(found[1]) if found else 0


def _changes(tree: Tree, files: Files) -> dict[str, bytes | None]:
    """Return what to write, or with None to remove, to give a tree these memory files. A README and the like stay."""
    changes: dict[str, bytes | None] = {}
    for path in tree:
        if path not in files and (is_synced(path) or path in LOCAL_FILES):
            changes[path] = None
    for path, data in files.items():
        if path not in tree or not tree[path].holds(data):
            changes[path] = data
    return changes


def _memory_files(tree: Tree) -> Tree:
    return {path: entry for path, entry in tree.items() if entry.is_file and is_synced(path)}


def _refuse_another_project(tree: Tree) -> None:
    if BRIEF in tree or any(holds_records(path) for path in tree):
        return
    foreign = foreign_path(tree)
    if foreign is not None:
        raise SyncError(f"The remote holds another project ({foreign!r}), so nothing was pushed. Use an empty one.")


def _refuse_links_and_huge_files(tree: Tree) -> None:
    for path, entry in tree.items():
        if is_synced(path) or path == SHARD_FOLDER:
            if not entry.is_file:
                raise damaged_on_remote(path, "a link, not a file")
            if entry.size > MAX_FILE:
                raise damaged_on_remote(path, TOO_LARGE)
