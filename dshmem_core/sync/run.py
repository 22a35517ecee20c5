"""`dshmem sync`: commit, fetch, merge and push.

Files are written before the commit that records them. So a sync that is killed at any point leaves HEAD behind the
files, never ahead, and the next one merges the same changes again, to no effect.
"""

import os
import re
from hashlib import sha1

from dshmem_core import replies
from dshmem_core.dates import from_epoch
from dshmem_core.engine import Engine
from dshmem_core.errors import DamagedError
from dshmem_core.masking import mask
from dshmem_core.settings import CONFIG
from dshmem_core.store.brief import BRIEF, archive_brief, read_brief
from dshmem_core.store.catalog import CANDIDATES, FACTS, SHARD_INDEX
from dshmem_core.store.store import Change
from dshmem_core.sync.git import Git, SyncError
from dshmem_core.sync.merging import REMOVED, Merged, is_synced, merge
from hookspecs.records import Result

_SET_UP, _UNDER_WAY = ".git/dshmem-sync", ".git/dshmem-syncing"
_LOCAL = (CONFIG, SHARD_INDEX, ".sessions.json", ".lock", ".organize.lock", ".sync.lock", ".journal")
_TRIES = 5


def is_set_up(engine: Engine) -> bool:
    return engine.store.disk.signature(_SET_UP) is not None


def sync(engine: Engine, remote: str | None) -> Result:
    root = engine.settings.memory_dir
    if not remote and not (root / ".git").is_dir():
        raise SyncError("Sync is not set up. Give a git remote once: dshmem sync REMOTE")
    if (root / ".git").is_file():
        raise SyncError(f"{root} is a submodule or worktree of another repository, which sync never commits to.")
    with engine.store.disk.alone(".sync.lock") as alone:
        if not alone:
            raise SyncError("Another sync of this memory is under way.")
        if (root / _UNDER_WAY).exists():  # the last one was killed, and git's locks with it
            for lock in [*root.glob(".git/*.lock"), *root.glob(".git/refs/**/*.lock")]:
                lock.unlink()
        (root / ".git").mkdir(0o700, exist_ok=True)
        (root / _UNDER_WAY).touch()
        try:
            return _Sync(engine, remote).run()
        finally:
            (root / _UNDER_WAY).unlink()


class _Sync:
    def __init__(self, engine: Engine, remote: str | None) -> None:
        self._engine, self._root = engine, engine.settings.memory_dir
        self._git = git = Git(self._root)
        self._warnings: list[str] = []
        if not is_set_up(engine):
            git.run("init", "--quiet")
            (self._root / ".git/info").mkdir(exist_ok=True)
            with (self._root / ".git/info/exclude").open("a") as exclude:
                exclude.write("".join(f"\n/{name}" for name in (*_LOCAL, f".archive/{REMOVED}*")) + "\n")
        if remote:
            git.run("config", "--", "remote.origin.url", os.path.abspath(remote) if os.path.exists(remote) else remote)
        elif not git.text("config", "remote.origin.url", check=False):
            raise SyncError("This memory has no remote. Give one once: dshmem sync REMOTE")
        (self._root / _SET_UP).touch()

    def run(self) -> Result:
        git, conflicts, arrived, refusal = self._git, list[str](), 0, None
        head = git.commit_at("HEAD")
        head = self._commit(self._engine.store.write(self._local_files), head, "")
        last_seen = None
        for _ in range(_TRIES):
            branch, theirs = self._fetch()
            if refusal and theirs == last_seen:  # not because another machine pushed first
                raise refusal
            base = git.text("merge-base", head, theirs, check=False) if head and theirs else ""
            if theirs and base != theirs:
                merged, files = self._merge(base, theirs)
                conflicts, arrived = conflicts + merged.conflicts, arrived + merged.arrived
                head = self._commit(files, "" if base == head else head, theirs)
            try:
                if head != theirs:
                    git.run("push", "--quiet", "origin", f"{head}:refs/heads/{branch}")
            except SyncError as error:
                refusal, last_seen = error, theirs
                continue
            received, sent = bool(theirs and base != theirs), head != theirs
            text = f"Synced: {replies.plural(arrived, 'record')} changed here{', and ours were pushed' * sent}."
            conflicts = [mask(conflict) for conflict in conflicts]
            lines = [text if received or sent else "Already in sync.", *(f"Conflict: {one}" for one in conflicts)]
            data = {"received": arrived, "pushed": sent, "conflicts": conflicts, "commit": head}
            return replies.reply(replies.within_budget(lines), data, self._warnings)
        raise SyncError(f"Other machines pushed first {_TRIES} times in a row. The local memory is whole; try again.")

    def _local_files(self, change: Change) -> dict[str, bytes]:
        catalog = change.catalog
        if problem := " ".join([*catalog.problems, read_brief(catalog.disk, self._engine.clock)[2]]).strip():
            raise SyncError(f"{problem} Nothing was synced; mend it first.")
        if odd := [name for name in catalog.shards if not is_synced(name)]:
            raise SyncError(f"{odd[0]} has a name that not every system can hold; rename it. Nothing was synced.")
        if catalog.index.labelled("secret"):
            self._warnings.append("A secret typed into a memory file is synced with it; `dshmem doctor` points to it.")
        names = [
            BRIEF,
            FACTS,
            CANDIDATES,
            *(name for folder in ("facts", "log", ".archive") for name in catalog.disk.names(folder)),
        ]
        return {name: data for name in names if is_synced(name) and (data := change.read(name)) is not None}

    def _commit(self, files: dict[str, bytes], ours: str, theirs: str) -> str:
        """Make HEAD a commit of `files` that descends from both; one of them, if it has these files already."""
        git = self._git
        before = {path: entry[:2] for path, entry in git.tree(theirs or ours).items()}
        entries = {path: entry for path, entry in before.items() if not is_synced(path) and path not in _LOCAL}
        names = {path: _blob_name(data) for path, data in files.items()}
        names |= git.store({path: files[path] for path in files if before.get(path, ("", ""))[1] != names[path]})
        entries |= {path: ("100644", name) for path, name in names.items()}
        if entries == before and not (ours and theirs):
            head = ours or theirs
            if theirs:
                git.run("read-tree", theirs)
        else:
            edited = self._engine.store.disk.signature(BRIEF)
            message = "Sync memory" + (f"\n\nBrief-Edited: {from_epoch(edited[1] / 1e9)}" if edited else "")
            head = git.commit(entries, (ours, theirs), message)
        if head != ours:
            git.run("update-ref", "HEAD", head)
        return head

    def _fetch(self) -> tuple[str, str]:
        """The remote's branch and its commit; ours and nothing, if the remote is empty."""
        git = self._git
        git.run(
            "fetch",
            "--quiet",
            "--prune",
            "--no-tags",
            "--no-recurse-submodules",
            "origin",
            "+refs/heads/*:refs/remotes/origin/*",
        )
        listed = git.text("for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", "refs/remotes/origin")
        branches = {name: commit for name, commit in map(str.split, listed.splitlines()) if name != "HEAD"}
        own = git.text("symbolic-ref", "--short", "HEAD")
        branch = next((name for name in (own, "main", "master", *branches) if name in branches), own)
        return branch, branches.get(branch, "")

    def _merge(self, base: str, theirs: str) -> tuple[Merged, dict[str, bytes]]:
        """Merge the remote's commit into the files as they are now; returns those as they are afterwards too."""
        git, clock = self._git, self._engine.clock
        trees = [git.tree(commit) for commit in (base, theirs)]
        if not base and (foreign := _foreign(trees[1])):
            raise SyncError(
                f"The remote holds another project ({foreign}), so nothing was pushed. Use an empty repository."
            )
        if odd := [path for path, (mode, _, _) in trees[1].items() if is_synced(path) and not mode.startswith("100")]:
            raise SyncError(f"On the remote, {odd[0]} is a link, not a file. Nothing was merged.")
        names = [
            {path: name for path, (mode, name, _) in tree.items() if is_synced(path) and mode[:3] == "100"}
            for tree in trees
        ]
        blobs = git.blobs([*names[0].values(), *names[1].values()])
        old, its = ({path: blobs[name] for path, name in side.items()} for side in names)
        said = git.text("log", "-1", "--format=%ct %B", theirs, "--", BRIEF) if old.get(BRIEF) != its.get(BRIEF) else ""
        its_time = "".join(re.findall(r"Brief-Edited: (\S+)", said)[:1]) or (said and from_epoch(int(said.split()[0])))

        def job(change: Change) -> tuple[Merged, dict[str, bytes]]:
            mine, edited = self._local_files(change), change.catalog.disk.signature(BRIEF)
            newer = bool(edited and from_epoch(edited[1] / 1e9) > its_time)
            try:
                merged = merge(old, mine, its, clock, our_brief_is_newer=newer)
            except DamagedError as error:
                raise SyncError(f"A record cannot be merged: {error}. Nothing was merged.") from error
            for name, data in merged.removed.items():
                change.archive(f"{REMOVED}-{os.path.basename(name)}", data, clock.today())
            for name, content in merged.files.items():
                change.put(name, content)
            after = mine | merged.files | {archive_brief(change, clock, data): data for data in merged.briefs}
            return merged, {name: data for name, data in after.items() if data is not None}

        return self._engine.store.write(job)


def _blob_name(data: bytes) -> str:
    return sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def _foreign(tree: dict[str, tuple[str, str, int]]) -> str:
    """A path that shows a tree to be no memory and no new repository either."""
    if any(map(is_synced, tree)):
        return ""
    return next((path for path in tree if not re.match(r"(?i)readme|licen[cs]e|\.git\w+$", path)), "")
