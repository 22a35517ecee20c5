"""Several memory directories around one bare repository."""

import os

import pytest

from dshmem_core import DshmemError
from dshmem_core.plugin import load_yaml
from support import contents, git, write


class Machine:
    """One memory directory, with shorthands for syncing it and for reading and editing its files by hand."""

    def __init__(self, memory, remote):
        self.memory = memory
        self.root = memory.settings.memory_dir
        self.remote = remote

    def sync(self):
        return self.memory.sync(None if (self.root / ".git").exists() else str(self.remote))

    def files(self):
        return {name: data for name, data in contents(self.root).items() if not name.startswith(".git/")}

    def text(self, name="facts.yaml"):
        return (self.root / name).read_bytes().decode()

    def write(self, name, text):
        return write(self.root / name, text)

    def edit(self, old, new, name="facts.yaml"):
        assert old in self.text(name)
        self.write(name, self.text(name).replace(old, new))

    def records(self, *patterns):
        """Each record as typed, with the name of its file."""
        paths = [path for pattern in patterns or ("facts.yaml", "facts/[!_]*") for path in self.root.glob(pattern)]
        return [
            (path.relative_to(self.root).as_posix(), record)
            for path in sorted(paths)
            for record in load_yaml(path.read_bytes())
        ]

    def archived(self):
        return "".join(path.read_text("utf-8") for path in self.root.glob(".archive/removed-by-sync*"))


def exchange(first, second):
    """Bring two machines level; returns the result of the sync that had to merge."""
    first.sync()
    result = second.sync()
    first.sync()
    assert first.records() == second.records()
    return result


posix = pytest.mark.skipif(os.name == "nt", reason="needs shell hooks and signals")


def tracked(remote):
    return git(remote, "ls-tree", "-r", "--name-only", "HEAD").split()


def push_by_hand(remote, files):
    """Commit to the remote from a plain clone. A file's content is text, or a function that makes it."""
    clone = remote.with_name("clone")
    if not clone.exists():
        git(remote.parent, "clone", "-q", remote, clone)
    for name, content in files.items():
        (clone / name).unlink(missing_ok=True)
        if callable(content):
            content(clone / name)
        else:
            write(clone / name, content)
    git(clone, "add", "-Af")
    git(clone, "commit", "-qm", "By hand")
    git(clone, "push", "-q", "origin", "HEAD")


def hook(remote, script):
    write(remote / "hooks/pre-receive", f"#!/bin/sh\n{script}\n").chmod(0o755)


def refused(side, match, remote=None):
    """The sync fails with this message, no file changes, and the memory still takes a note."""
    before = side.files()
    with pytest.raises(DshmemError, match=match):
        if remote:
            side.memory.sync(str(remote))
        else:
            side.sync()
    assert side.files() == before
    side.memory.candidate("still usable")
