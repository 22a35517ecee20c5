"""An erasure reaches every machine, and nothing that syncs brings the text back."""

import shutil

import pytest
from support import remove_tree, values
from support.erasing import CANARY, SAID, holding, id_of, learn
from support.sync_machines import exchange, push_by_hand

from dshmem_core.testing import ScriptedModel, write_session

pytestmark = pytest.mark.slow


@pytest.fixture
def a(machine, home):
    """A machine that has learnt the text, and has it in a shard's name, its brief, its log and its archive."""
    model = ScriptedModel()
    a = machine("a", model=model, shard_threshold=1, sessions_dir=home / "a-sessions")
    a.memory.note("分支", "stable", tags=["git"])
    learn(a.memory, model, candidates=[])
    return a


@pytest.fixture
def id(a, b):
    exchange(a, b)
    return id_of(a.memory, "codename")


def is_gone(home, *machines):
    for machine in machines:
        result = machine.sync()
        assert not result.data["held_back"] and not result.data["conflicts"]
        assert not holding(machine.root) and "We ship weekly" in machine.text("brief.md")
    return not holding(home / "cache")


def test_the_other_machine_clears_its_own_files_cache_and_sessions(home, a, b, id, meet):
    write_session(b.memory, "own", SAID)
    assert b.memory.source(CANARY).data["messages"]
    b.write(".archive/removed-by-sync-brief-2026-01-01.md", f"Old: {CANARY}\n")
    b.write("log/brief-2026-01-01.md", f"kept\nOld: {CANARY}\n")
    b.write("brief.md", b.text("brief.md") + "Typed on b.\n")
    a.memory.erase(id)
    meet()
    assert is_gone(home, a, b) and CANARY not in b.memory.source("codename").text
    assert values(b.memory) == {"分支": "stable"} and "Typed on b." in a.text("brief.md")


@pytest.mark.parametrize("meanwhile", ["repeat", "tag", "candidate", "new value", "erase"])
def test_what_the_other_machine_did_meanwhile_does_not_bring_it_back(home, a, b, id, meet, meanwhile):
    a.memory.erase(id)
    if meanwhile == "erase":
        b.memory.erase(id)
    elif meanwhile == "candidate":
        b.memory.candidate("something else", note=f"unlike {CANARY}")
    else:
        b.memory.note("codename", "SPARROW" if meanwhile == "new value" else CANARY, tags=[meanwhile])
    meet()
    assert is_gone(home, a, b)
    assert values(a.memory).get("codename") == ("SPARROW" if meanwhile == "new value" else None)


def test_a_machine_that_noted_the_same_by_itself_loses_it_too(home, a, b, meet):
    a.memory.erase(id_of(a.memory, "codename"))
    b.memory.note("Codename", CANARY)
    meet()
    assert is_gone(home, a, b)


def test_what_is_noted_again_stays(a, b, id, meet):
    a.memory.erase(id)
    a.memory.note("codename", CANARY)
    a.write("brief.md", a.text("brief.md") + f"It is {CANARY} after all.\n")
    meet()
    meet()
    assert values(b.memory)["codename"] == CANARY and "after all" in b.text("brief.md")


def test_a_record_that_is_typed_again_stays(a, b, meet):
    typed = "- fact: 住址\n  value: 青石巷十二号\n"
    a.write("facts/mine.yaml", typed)
    meet()
    a.memory.erase(id_of(a.memory, "住址"))
    meet()
    a.write("facts/mine.yaml", typed)
    meet()
    assert values(b.memory)["住址"] == "青石巷十二号"


@pytest.mark.parametrize("what", ["all, in place of it", "all, over it", "facts", "brief.md"])
@pytest.mark.parametrize("where", ["a", "b"])
def test_a_restored_backup_does_not_bring_it_back(home, a, b, id, what, where):
    root = home / where
    backup = shutil.copytree(root, home / "backup")
    a.memory.erase(id)
    exchange(a, b)
    if what.startswith("all"):
        remove_tree(root if "in place" in what else root / ".git")
        shutil.copytree(backup, root, dirs_exist_ok=True)
    elif what == "facts":
        shutil.copytree(backup / what, root / what, dirs_exist_ok=True, copy_function=shutil.copyfile)
    else:
        shutil.copy2(backup / what, root / what)
    assert holding(root)
    assert is_gone(home, a, b, a) and values(a.memory) == {"分支": "stable"}


def test_many_erased_records_are_not_held_back(home, a, b, meet):
    ids = [a.memory.note(f"fact {number}", f"{CANARY} {number}").data["id"] for number in range(9)]
    meet()
    a.memory.erase(id_of(a.memory, "codename"), *ids)
    meet()
    assert is_gone(home, a, b)


@pytest.mark.parametrize("eraser", ["a", "b"])
def test_a_removal_that_is_held_back_loses_it_too(home, a, b, eraser):
    id = a.memory.note("address", "12 Elm Street").data["id"]
    for number in range(9):
        a.memory.note(f"fact {number}", "kept")
    exchange(a, b)
    backup = a.text("facts/unsorted.yaml")
    a.write("facts/unsorted.yaml", "")
    a.write(".archive/mine.yaml", backup)
    a.memory.sync(allow_removals=True)
    assert b.sync().data["held_back"] and ".git/dshmem-held-back" in holding(b.root, "Elm")
    {"a": a, "b": b}[eraser].memory.erase(id)
    for machine in (a, b, a):
        machine.sync()
    assert not holding(b.root, "Elm")
    b.memory.sync(undo_removals=True)
    a.sync()
    assert len(values(a.memory)) == 11 and not holding(a.root, "Elm") and not holding(b.root, "Elm")


def test_a_release_that_cannot_erase_does_not_bring_it_back(home, a, b, id, remote):
    old_files = {name: a.text(name) for name in holding(a.root) if "_index" not in name}
    a.memory.erase(id)
    a.sync()
    push_by_hand(remote, old_files)
    assert is_gone(home, a, b, a)
