"""Checking all that a push would send, so that no secret reaches the remote: the files, and the commits behind them.

What the remote has already is passed over, since holding back a sync would not take it away.
"""

from collections.abc import Iterable

from dshmem_core.base.masking import find_secrets
from dshmem_core.store.brief import BRIEF
from dshmem_core.store.file_sets import Files
from dshmem_core.sync.errors import SyncError
from dshmem_core.sync.git import Git
from dshmem_core.sync.secret_lines import SecretFinder

MAX_PLACES = 20  # named in one error


class Outgoing:
    """What this machine has beyond one commit of the remote. An empty commit id stands for an empty remote."""

    def __init__(self, git: Git, their_commit: str) -> None:
        self._git = git
        self._their_commit = their_commit
        self._their_tree = git.tree(their_commit)
        self._finder = SecretFinder()
        self._compared: set[str] = set()  # the paths whose content on the remote the finder has accepted

    def secret_places(self, files: Files) -> list[str]:
        """Return where these files hold a secret that the remote lacks, each as "brief.md, line 3"."""
        changed = [path for path in files if not self._is_on_remote(path, files[path])]
        if changed:
            self._accept_theirs([*changed, BRIEF])  # an old brief moves to log/
        places = []
        for path in changed:
            places += [f"{path}, line {line}" for line in self._finder.lines(path, files[path])]
        return places

    def refuse_secrets(self, files: Files) -> None:
        """Raise SyncError, naming the lines, if these files hold a secret that the remote lacks."""
        places = self.secret_places(files)
        if places:
            raise SyncError(f"Nothing was pushed. {describe_places(places)}")

    def history_has_secret(self, head: str) -> bool:
        """Return whether a commit that pushing `head` would send has a secret, in any file or in its message."""
        unsent = [head, f"^{self._their_commit}"] if self._their_commit else [head]
        if find_secrets(self._git.text("log", "--no-show-signature", "--format=%B", *unsent, "--")):
            return True
        seen = set(self._their_tree.items())
        for commit in self._git.text("rev-list", *unsent, "--").split():
            tree = self._git.tree(commit)
            new = {path: entry for path, entry in tree.items() if entry.size and (path, entry) not in seen}
            seen.update(new.items())
            contents = self._git.read(new.values())
            if self.secret_places({path: contents[entry] for path, entry in new.items()}):
                return True
        return False

    def _is_on_remote(self, path: str, data: bytes) -> bool:
        return path in self._their_tree and self._their_tree[path].holds(data)

    def _accept_theirs(self, paths: Iterable[str]) -> None:
        wanted = (self._their_tree.keys() & set(paths)) - self._compared
        entries = {path: self._their_tree[path] for path in wanted if self._their_tree[path].is_file}
        if not entries:
            return
        self._compared |= wanted
        contents = self._git.read(entries.values())
        for path, entry in entries.items():
            self._finder.accept(path, contents[entry])


def describe_places(places: list[str]) -> str:
    """Return the sentences that name the lines which hold up a sync, and say what to do."""
    named = "; ".join(places[:MAX_PLACES])
    if len(places) > MAX_PLACES:
        named += f"; and {len(places) - MAX_PLACES} more"
    return (
        f"There is a secret in {named}. Erase it and sync again. "
        "If it is ordinary text, reword it, or give its record `literal: true`."
    )
