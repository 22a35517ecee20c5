"""Nobody waits for a reader, and a reader waits for nobody."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import values, write
from support.children import Child, at_file_operation, forks, processes
from support.offering import choosing

from dshmem_core import Memory
from dshmem_core.plugin import default_recall
from dshmem_core.testing import write_session

PATIENCE = 60  # seconds; only a test that fails waits so long


class StuckStrategy:
    """The default strategy, except that the query "stuck" waits until it is released."""

    def __init__(self):
        self.entered, self.released = threading.Event(), threading.Event()
        self.default = default_recall()

    def recall(self, query, corpus):
        if query.text == "stuck":
            self.entered.set()
            assert self.released.wait(PATIENCE)
        return self.default.recall(query, corpus)


@pytest.mark.parametrize("tool", ["recall", "source"])
def test_a_slow_strategy_holds_up_no_note_snapshot_or_other_search(open_memory, tool):
    strategy = StuckStrategy()
    memory = open_memory(**choosing("recall", lambda: strategy))
    memory.note("发布分支", "stuck on stable")
    write_session(memory, "old", "发布分支叫 stable")
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(getattr(memory, tool), "stuck")
        assert strategy.entered.wait(PATIENCE)

        memory.note("editor", "helix")
        assert "editor: helix" in memory.view(session="other").snapshot(wait=False)
        assert values(memory, "helix") == {"editor": "helix"}
        assert memory.source("发布").data["total"] == 1
        assert not slow.done()

        strategy.released.set()
        assert slow.result().data["warnings"] == []


def test_threads_that_read_and_write_at_once_lose_nothing_and_see_their_own_writes(memory):
    def work(thread):
        for number in range(15):
            memory.note(f"thread {thread} fact {number}", f"值{thread}x{number}y")
            assert f"thread {thread} fact {number}" in values(memory, f"值{thread}x{number}y")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert memory.overview()["facts"] == 90


@forks
def test_a_read_sees_a_hand_edit_while_a_stuck_writer_has_the_lock(root, memory):
    holding = processes.Event()

    def stuck():
        at_file_operation(root, 2, lambda: (holding.set(), threading.Event().wait()))
        Memory(root).note("never", "acknowledged")

    write(root / "facts.yaml", "- fact: port\n  value: 7001\n")
    child = Child(stuck)
    try:
        assert holding.wait(PATIENCE)
        write(root / "facts.yaml", "- fact: port\n  value: 8002\n")
        assert values(memory) == {"port": "8002"}
        assert "port: 8002" in memory.snapshot(wait=False)
    finally:
        child.kill()
    assert values(memory) == {"port": "8002"}
