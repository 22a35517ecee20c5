import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import cli, history, values, write
from support.children import Child, at_file_operation, facts_text, forks, on_disk, processes
from support.scale import times

from dshmem_core import Memory
from dshmem_core.base.errors import BusyError

pytestmark = [pytest.mark.slow, forks]


@pytest.mark.parametrize("attempt", range(times(1, 10)))
def test_processes_and_threads_write_through_a_first_sharding_and_readers_miss_nothing(root, open_memory, attempt):
    write(root / "facts.yaml", facts_text(60))
    start, stop, acknowledged = processes.Barrier(11), processes.Event(), processes.Value("i", 0)

    def note_all(memory, name, count):
        ids = []
        for i in range(count):
            ids.append(memory.note(f"{name} 第{i}条", f"v{i}", tags=[name]).data["id"])
            with acknowledged.get_lock():
                acknowledged.value += 1
        return ids

    def writer(name):
        start.wait()
        return note_all(Memory(root), name, 50)

    def reader(cache):
        memory, looks = Memory(root, cache_dir=cache), 0
        start.wait()
        while not stop.wait(0.01):
            least = 60 + acknowledged.value
            total, old = memory.recall(limit=1).data["total"], memory.recall("值", limit=100).data
            assert least <= total <= 60 + acknowledged.value + 10  # each writer may have one more under way
            assert sorted(hit["fact"] for hit in old["hits"]) == sorted(f"fact {i}" for i in range(60))
            assert not old["warnings"]
            looks += 1
        return looks

    writers = [Child(writer, f"p{i}") for i in range(8)]
    readers = [Child(reader, cache) for cache in (None, root.parent / "another cache")]
    memory = open_memory()
    start.wait()
    with ThreadPoolExecutor() as pool:
        threads = [pool.submit(note_all, memory, f"t{i}", 20) for i in range(2)]
        while not memory.organize().data["moved"]:
            pass
        ids = [id for one in (*writers, *threads) for id in one.result()]
    stop.set()
    assert all(one.result() for one in readers)
    assert len(set(ids)) == 440 and memory.recall().data["total"] == 500
    stored = on_disk(root)
    assert len(stored) == 500 and set(stored.values()) == {1} and not (root / "facts.yaml").exists()


def test_processes_that_note_the_same_fact_make_one_version(root, memory):
    start = processes.Barrier(8)

    def writer():
        start.wait()
        return Memory(root).note("shell", "zsh").data["status"]

    assert sorted(one.result() for one in [Child(writer) for _ in range(8)]) == ["created"] + ["unchanged"] * 7
    assert on_disk(root) == {("shell", "zsh"): 1}


def test_commands_that_change_one_fact_at_once_each_add_their_version(memory):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: cli("note", "shell", f"v{i}"), range(4)))
    assert sorted(history(memory, "shell")) == ["v0", "v1", "v2", "v3"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_an_open_memory_works_on_in_forked_children(root, memory):
    memory.note("parent", "before")
    children = [Child(lambda i: [memory.note(f"{i}-{n}", "v").ok for n in range(10)], i) for i in range(3)]
    memory.note("parent", "after")
    assert all(all(child.result()) for child in children)
    assert len(on_disk(root)) == 32 and memory.recall().data["total"] == 31


def test_a_lock_is_held_until_its_process_dies_and_no_longer(root, memory, monkeypatch):
    holding = processes.Event()

    def stuck():
        at_file_operation(root, 2, lambda: (holding.set(), threading.Event().wait()))
        Memory(root).note("never", "acknowledged")

    write(root / "facts.yaml", "- fact: a\n  value: b\n")
    child = Child(stuck)
    assert holding.wait(60)
    monkeypatch.setattr("dshmem_core.store.store.PATIENCE", 0.05)
    with pytest.raises(BusyError, match=r"\.lock"):
        memory.note("c", "d")
    child.kill()
    memory.note("c", "d")
    assert values(memory) == {"a": "b", "c": "d"}
