"""The few git operations that sync needs. None of them checks files out: only the store writes memory files."""

import hashlib
import os
import re
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dshmem_core.base.errors import DshmemError
from dshmem_core.base.masking import mask

_TIMEOUT = 300
# Set by git for its hooks and aliases; they would point our commands at another repository.
_LOCATING = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_\w+|NAMESPACE|PREFIX)")


class SyncError(DshmemError):
    """A sync did not finish. The local memory is whole."""


class Entry(NamedTuple):
    """A path in a commit. `is_file` is false for a link or a submodule."""

    is_file: bool
    object: str
    size: int

    def holds(self, data: bytes) -> bool:
        kind = "sha1" if len(self.object) == 40 else "sha256"
        return hashlib.new(kind, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest() == self.object


class Git:
    """The repository in `root` itself, never one around it."""

    def __init__(self, root: Path) -> None:
        self._root, self._unattended = root, not os.isatty(0)
        self._env = {name: value for name, value in os.environ.items() if not _LOCATING.fullmatch(name)}
        self._env |= {"GIT_DIR": str(root / ".git"), "GIT_WORK_TREE": str(root)}
        if self._unattended:
            self._env["GIT_TERMINAL_PROMPT"] = "0"

    def run(self, *arguments: str, input: bytes = b"", check: bool = True) -> bytes:
        """Git's output. Without `check`, a failure gives none."""
        try:
            done = subprocess.run(
                ["git", *arguments],
                input=input,
                capture_output=True,
                cwd=self._root,
                env=self._env,
                timeout=_TIMEOUT,
                start_new_session=self._unattended,  # or ssh would ask for a passphrase on the host's terminal
            )
        except OSError as error:
            raise SyncError(f"Sync needs git on the PATH, and cannot run it: {error.strerror}.") from error
        except subprocess.TimeoutExpired as error:
            raise SyncError(f"git {arguments[0]} did not finish in {_TIMEOUT} s. The local memory is whole.") from error
        if done.returncode and check:
            said = re.sub(r"(?m)^hint:.*|^remote:|[\0-\x1f\x7f-\x9f]", " ", done.stderr.decode(errors="replace"))
            said = " ".join(mask(said).split())[:600].rstrip(".")
            raise SyncError(f"git {arguments[0]} failed: {said}. The local memory is whole.")
        return b"" if done.returncode else done.stdout

    def text(self, *arguments: str, check: bool = True) -> str:
        return self.run(*arguments, check=check).decode(errors="replace").strip()

    def commit_at(self, ref: str) -> str:
        return self.text("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}", check=False)

    def tree(self, commit: str) -> dict[str, Entry]:
        entries = {}
        for line in self.run("ls-tree", "-rzl", commit).decode(errors="replace").split("\0")[:-1] if commit else ():
            details, path = line.split("\t", 1)
            mode, _, name, size = details.split()
            entries[path] = Entry(mode.startswith("100"), name, int(size) if size.isdecimal() else 0)
        return entries

    def read(self, entries: Iterable[Entry]) -> dict[Entry, bytes]:
        wanted, found, end = set(entries), {}, -1
        output = self.run("cat-file", "--batch", input="".join(f"{entry.object}\n" for entry in wanted).encode())
        for entry in wanted:
            start = output.index(b"\n", end + 1) + 1
            found[entry] = output[start : (end := start + entry.size)]
        return found

    def commit(self, branch: str, parents: Sequence[str], changes: Mapping[str, bytes | None], message: str) -> str:
        """Move `branch` to a new commit: the first parent with `changes`, stored byte for byte."""

        def data(content: bytes) -> bytes:
            return b"data %d\n%b\n" % (len(content), content)

        who = (
            self.text("var", "GIT_COMMITTER_IDENT", check=False) or f"dshmem <dshmem@localhost> {time.time():.0f} +0000"
        )
        script = [f"commit refs/heads/{branch}\nmark :1\ncommitter {who}\n".encode(), data(message.encode())]
        script += (f"{'merge' if index else 'from'} {parent}\n".encode() for index, parent in enumerate(parents))
        for path, content in changes.items():
            script.append(
                f"D {path}\n".encode() if content is None else f"M 100644 inline {path}\n".encode() + data(content)
            )
        # With --done, git commits nothing if we are killed while feeding it.
        script.append(b"\nget-mark :1\ndone\n")
        return self.run("fast-import", "--quiet", "--done", input=b"".join(script)).decode().strip()
