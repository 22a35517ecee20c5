"""Several memory directories around one bare repository."""

import pytest

from dshmem_core.plugin import load_yaml
from support import contents, git, write


class Machine:
    def __init__(self, memory, remote):
        self.memory, self.root, self.remote = memory, memory.settings.memory_dir, remote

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


@pytest.fixture
def remote(home):
    git(home, "init", "-q", "--bare", "remote.git")
    return home / "remote.git"


@pytest.fixture
def machine(open_memory, home, remote):
    return lambda name, **settings: Machine(open_memory(home / name, **settings), remote)


@pytest.fixture
def a(machine):
    return machine("a", shard_threshold=3)


@pytest.fixture
def b(machine):
    return machine("b", shard_threshold=3)


def exchange(first, second):
    """Bring two machines level; returns the result of the sync that had to merge."""
    first.sync()
    result = second.sync()
    first.sync()
    assert first.records() == second.records()
    return result
