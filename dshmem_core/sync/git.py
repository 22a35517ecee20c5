"""The few git operations that sync needs. None of them checks files out: only the store writes memory files."""

import hashlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dshmem_core.base.files import is_terminal
from dshmem_core.base.masking import mask
from dshmem_core.base.programs import NO_WINDOW, git_program
from dshmem_core.sync.errors import SyncError

MAX_SECONDS = 300  # for one git command; a first push over a slow line takes minutes
MAX_REASON = 600  # characters of git's own words in an error
_SHA1_DIGITS = 40  # a repository with longer object ids uses SHA-256
_FILE_MODE_PREFIX = "100"  # of 100644 and 100755; links and submodules have other modes

# Set by git for its hooks and aliases; they would point our commands at another repository.
_LOCATING = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_\w+|NAMESPACE|PREFIX)")
# Git's advice, the prefix of the remote's lines, and control characters, which a remote could aim at the terminal.
_NOISE = re.compile(r"^hint:.*|^remote:|[\0-\x1f\x7f-\x9f]", re.MULTILINE)


class TreeEntry(NamedTuple):
    """What a commit has at one path."""

    is_file: bool
    """False for a link or a submodule."""

    object_id: str
    """Git's hash of the content."""

    size: int
    """In bytes."""

    def holds(self, data: bytes) -> bool:
        """Return whether this is the content, which its hash shows without a call to git."""
        algorithm = "sha1" if len(self.object_id) == _SHA1_DIGITS else "sha256"
        blob = b"blob %d\0%b" % (len(data), data)
        return hashlib.new(algorithm, blob, usedforsecurity=False).hexdigest() == self.object_id


Tree = dict[str, TreeEntry]
"""All that a commit holds, by path."""


class Git:
    """The repository in `root` itself, never one around it. An empty commit id stands for no commit."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._is_unattended = not is_terminal(sys.stdin)
        self._env = {name: value for name, value in os.environ.items() if not _LOCATING.fullmatch(name)}
        self._env["GIT_DIR"] = str(root / ".git")
        self._env["GIT_WORK_TREE"] = str(root)
        if self._is_unattended:
            self._env["GIT_TERMINAL_PROMPT"] = "0"
            self._env["GCM_INTERACTIVE"] = "never"  # or Git Credential Manager would open a window
            if sys.platform == "win32":  # or ssh would wait for a passphrase on a console that nobody sees
                self._env.setdefault("SSH_ASKPASS_REQUIRE", "force")

    def run(self, *arguments: str, input: bytes = b"", check: bool = True) -> bytes:
        """Return the output of a git command. If it fails, raise SyncError, or without `check` return no output."""
        command = f"git {arguments[0]}"
        try:
            process = subprocess.run(
                [git_program(), *arguments],
                input=input,
                capture_output=True,
                cwd=self._root,
                env=self._env,
                timeout=MAX_SECONDS,
                start_new_session=self._is_unattended,  # or ssh would ask for a passphrase on the host's terminal
                creationflags=NO_WINDOW if self._is_unattended else 0,
            )
        except OSError as error:
            raise SyncError(f"Sync needs git on the PATH, and cannot run it: {error.strerror}.") from error
        except subprocess.TimeoutExpired as error:
            raise SyncError(f"{command} did not finish in {MAX_SECONDS} s. The local memory is whole.") from error
        if process.returncode == 0:
            return process.stdout
        if check:
            raise SyncError(f"{command} failed: {_reason(process.stderr)}. The local memory is whole.")
        return b""

    def text(self, *arguments: str, check: bool = True) -> str:
        """Return the output of `run` as stripped text."""
        return self.run(*arguments, check=check).decode(errors="replace").strip()

    def commit_at(self, ref: str) -> str:
        """Return the id of the commit that `ref` names, if there is one."""
        return self.text("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}", check=False)

    def common_ancestor(self, one: str, other: str) -> str:
        """Return the last commit that two commits share, if there is one."""
        if not one or not other:
            return ""
        return self.text("merge-base", one, other, check=False)

    def tree(self, commit: str) -> Tree:
        if not commit:
            return {}
        listing = self.run("ls-tree", "-r", "-z", "--long", commit).decode(errors="replace")
        tree = {}
        for line in listing.split("\0")[:-1]:
            details, path = line.split("\t", 1)
            mode, _, object_id, size = details.split()
            is_file = mode.startswith(_FILE_MODE_PREFIX)
            tree[path] = TreeEntry(is_file, object_id, int(size) if size.isdecimal() else 0)  # a submodule's is "-"
        return tree

    def read(self, entries: Iterable[TreeEntry]) -> dict[TreeEntry, bytes]:
        """Return the content of these files, from one call to git."""
        wanted = list(set(entries))
        request = "".join(f"{entry.object_id}\n" for entry in wanted)
        output = self.run("cat-file", "--batch", input=request.encode())
        contents = {}
        header_start = 0
        for entry in wanted:  # each answer is a header line, the content and a newline
            start = output.index(b"\n", header_start) + 1
            end = start + entry.size
            contents[entry] = output[start:end]
            header_start = end + 1
        return contents

    def commit(self, branch: str, parents: Sequence[str], changes: Mapping[str, bytes | None], message: str) -> str:
        """Move `branch` to a new commit, and return its id.

        It holds the first parent's files with `changes` made, where None removes a file. They are stored byte for
        byte, whatever the user's rules for line endings.
        """
        script = [
            f"commit refs/heads/{branch}\n".encode(),
            b"mark :1\n",
            f"committer {self._committer()}\n".encode(),
            _data_command(message.encode()),
        ]
        if parents:
            script.append(f"from {parents[0]}\n".encode())
        for parent in parents[1:]:
            script.append(f"merge {parent}\n".encode())
        for path, content in changes.items():
            if content is None:
                script.append(f"D {path}\n".encode())
            else:
                script.append(f"M 100644 inline {path}\n".encode())
                script.append(_data_command(content))
        script.append(b"\nget-mark :1\ndone\n")
        # With --done, git commits nothing if we are killed while feeding it.
        return self.run("fast-import", "--quiet", "--done", input=b"".join(script)).decode().strip()

    def _committer(self) -> str:
        """Return the user's git identity, or else a stand-in, with the system's time as git itself would give it."""
        identity = self.text("var", "GIT_COMMITTER_IDENT", check=False)
        return identity or f"dshmem <dshmem@localhost> {time.time():.0f} +0000"


def _data_command(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def _reason(stderr: bytes) -> str:
    """Return why git failed, on one line and with secrets masked."""
    said = _NOISE.sub(" ", stderr.decode(errors="replace"))
    return " ".join(mask(said).split())[:MAX_REASON].rstrip(".")
