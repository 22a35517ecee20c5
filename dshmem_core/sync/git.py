"""The few git operations that sync needs. None of them checks files out: only the store writes memory files."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from dshmem_core.errors import DshmemError
from dshmem_core.masking import mask
from dshmem_core.store.disk import MAX_FILE

_TIMEOUT = 300
_IDENTITY = {"NAME": "dshmem", "EMAIL": "dshmem@localhost"}
# Set by git for its hooks and aliases; they would point our commands at another repository.
_LOCATING = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_\w+|NAMESPACE|PREFIX)")


class SyncError(DshmemError):
    """A sync did not finish. The local memory is whole."""


class Git:
    """The repository in `root` itself, never one around it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._env = {name: value for name, value in os.environ.items() if not _LOCATING.fullmatch(name)}
        self._env |= {"GIT_DIR": str(root / ".git"), "GIT_WORK_TREE": str(root), "LC_ALL": "C"}
        if not os.isatty(0):
            self._env["GIT_TERMINAL_PROMPT"] = "0"

    def run(self, *arguments: str, input: bytes = b"", check: bool = True) -> bytes:
        """Git's output. Without `check`, a failure gives none."""
        try:
            done = subprocess.run(
                ["git", *arguments], input=input, capture_output=True, cwd=self._root, env=self._env, timeout=_TIMEOUT
            )
        except FileNotFoundError as error:
            raise SyncError("Sync needs git, which is not on the PATH.") from error
        except subprocess.TimeoutExpired as error:
            raise SyncError(f"git {arguments[0]} did not finish in {_TIMEOUT} s. The local memory is whole.") from error
        if done.returncode and check:
            said = " ".join(line for line in done.stderr.decode(errors="replace").splitlines() if line[:5] != "hint:")
            raise SyncError(f"git {arguments[0]} failed: {mask(said)[:600]} The local memory is whole.")
        return b"" if done.returncode else done.stdout

    def text(self, *arguments: str, check: bool = True) -> str:
        return self.run(*arguments, check=check).decode(errors="replace").strip()

    def commit_at(self, ref: str) -> str:
        return self.text("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}", check=False)

    def tree(self, commit: str) -> dict[str, tuple[str, str, int]]:
        """Each path of a commit with its mode, object and size."""
        entries = {}
        for line in self.run("ls-tree", "-rzl", commit).split(b"\0")[:-1] if commit else ():
            details, path = line.split(b"\t", 1)
            mode, _, name, size = details.decode().split()
            entries[path.decode(errors="replace")] = (mode, name, int(size) if size.isdecimal() else 0)
        return entries

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        wanted, found, position = sorted(set(names)), {}, 0
        output = (
            self.run("cat-file", "--batch", input="".join(f"{name}\n" for name in wanted).encode()) if wanted else b""
        )
        for name in wanted:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            if not size.isdigit() or int(size) > MAX_FILE:
                raise SyncError(f"The git object {name} is missing or over the limit of 256 MB.")
            found[name], position = output[start : start + int(size)], start + int(size) + 1
        return found

    def store(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """Put contents in the repository exactly as they are, with no filter or line-ending change."""
        script = b"".join(
            b"blob\nmark :%d\ndata %d\n%b\nget-mark :%d\n" % (mark, len(data), data, mark)
            for mark, data in enumerate(files.values(), 1)
        )
        names = self.run("fast-import", "--quiet", input=script).decode().split() if files else []
        return dict(zip(files, names, strict=True))

    def commit(self, entries: Mapping[str, tuple[str, str]], parents: Iterable[str], message: str) -> str:
        """A new commit of these paths, each with its mode and object."""
        listing = "".join(f"{mode} {name}\t{path}\0" for path, (mode, name) in entries.items())
        self.run("read-tree", "--empty")
        self.run("update-index", "-z", "--index-info", input=listing.encode())
        if not self.text("var", "GIT_COMMITTER_IDENT", check=False):
            self._env |= {
                f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in _IDENTITY.items()
            }
        options = [word for parent in parents if parent for word in ("-p", parent)]
        return self.text("commit-tree", self.text("write-tree"), *options, "-m", message)
