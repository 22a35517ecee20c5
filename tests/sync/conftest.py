"""Two machines, `a` and `b`, and the empty remote that they sync with."""

import pytest
from support import git
from support.sync_machines import Machine, exchange


@pytest.fixture
def remote(home):
    git(home, "init", "-q", "--bare", "remote.git")
    return home / "remote.git"


@pytest.fixture
def machine(open_memory, home, remote):
    """Makes a further machine."""
    return lambda name, **settings: Machine(open_memory(home / name, **settings), remote)


@pytest.fixture
def a(machine):
    return machine("a", shard_threshold=3)


@pytest.fixture
def b(machine):
    return machine("b", shard_threshold=3)


@pytest.fixture(params=["a syncs first", "b syncs first"])
def meet(request, a, b):
    """Brings `a` and `b` level. The test runs once for each order, since a merge must not depend on who makes it."""
    if request.param == "a syncs first":
        return lambda: exchange(a, b)
    return lambda: exchange(b, a)
