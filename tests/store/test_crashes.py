"""Changes that are cut off at each file operation in turn, and writers killed at random moments."""

import errno
import os
import shutil
import time
from collections import Counter
from itertools import count, product
from random import Random

import pytest
from support import contents, wait_for, write
from support.children import CUT, Child, at_file_operation, die, facts_text, forks, on_disk, recalled
from support.erasing import CANARY, holding
from support.scale import times

from dshmem_core import DshmemError, Memory
from dshmem_core.testing import ScriptedModel

pytestmark = [pytest.mark.slow, forks]
SAID = '{"role": "user", "content": "以后发布分支叫 stable, and I may prefer tabs", "time": "2026-04-18T07:12:03Z"}\n'
REPLY = {
    "facts": [{"fact": "发布分支", "value": "stable", "quote": "以后发布分支叫 stable"}],
    "candidates": [{"fact": "prefers tabs", "quote": "I may prefer tabs"}],
    "brief": "发布分支是 stable",
}
CANDIDATE = "- id: c1\n  fact: editor\n  status: pending\n"
FIRST = {"memory/facts.yaml": facts_text(4, ("git", "ops"))}
SHARDS = {
    "memory/facts/git.yaml": facts_text(2, ("git", "ops")),
    "memory/facts/unsorted.yaml": "- {fact: x, value: y, tags: git}\n",
}
# The files before, the change, and the versions that it adds.
CHANGES = {
    "note": (FIRST, lambda memory: memory.note("fact 1", "new"), [("fact 1", "new")]),
    "first sharding": (FIRST, Memory.organize, []),
    "reshard": (SHARDS, lambda memory: memory.organize(reshard=True), []),
    "filing unsorted": (SHARDS, Memory.organize, []),
    "promote": (
        FIRST | {"memory/candidates.yaml": CANDIDATE},
        lambda memory: memory.promote("c1", value="helix"),
        [("editor", "helix")],
    ),
    "organize": (
        {"memory/facts.yaml": facts_text(1), "memory/brief.md": "old brief\n", "sessions/s.jsonl": SAID},
        Memory.organize,
        [("发布分支", "stable")],
    ),
}
ERASURE = {
    "erase": (
        {
            f"memory/facts/{CANARY}.yaml": f"- {{id: m1, fact: 代号, value: {CANARY}}}\n- {{fact: x, value: y}}\n",
            "memory/brief.md": f"代号是 {CANARY}\nkept\n",
            "memory/log/brief-2026-04-18.md": f"{CANARY}\n",
        },
        lambda memory: memory.erase("m1"),
        [],
    )
}


def opened(place):
    model = ScriptedModel(REPLY) if (place / "sessions").exists() else None
    settings = {"sessions_dir": place / "sessions", "hosts": ["files"], "shard_threshold": 3}
    return Memory(place / "memory", model=model, **settings)


def no_room():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def interrupted(place, change, number, event):
    """Runs `change` in a child, with `event` at an operation. Returns whether it got there, and if it succeeded."""

    def job():
        operations = at_file_operation(place / "memory", number, event)
        try:
            ok = change(opened(place)).ok
        except DshmemError as error:
            assert "No space left" in str(error) or "was edited" in str(error)
            ok = False
        return len(operations) >= number, ok

    result = Child(job).result()
    return (True, False) if result == CUT else result


def cuts(home, name, event):
    """For each operation of a change: the folder as it was left, the versions before, and if it succeeded."""
    files, change, _ = (CHANGES | ERASURE)[name]
    for number in count(1):
        place = home / str(number)
        for path, text in files.items():
            write(place / path, text)
        before = on_disk(place / "memory")
        reached, acknowledged = interrupted(place, change, number, lambda: event(place))  # noqa: B023
        if not reached:
            assert number > 4
            print(f"{name}: cut at each of {number - 1} operations")
            return
        yield place, before, acknowledged


@pytest.mark.parametrize(
    ("name", "event"), [*product(CHANGES, [die]), *product(times(["note", "promote"], CHANGES), [no_room])]
)
def test_a_change_that_is_cut_off_anywhere_happens_wholly_or_not_at_all(home, name, event):
    _, change, added = CHANGES[name]
    for place, before, acknowledged in cuts(home, name, lambda place: event()):
        root, after = place / "memory", before + Counter(added)
        with opened(place) as memory:
            found = recalled(memory)
            assert found == on_disk(root) and found in ([after] if acknowledged else [before, after])
            if name == "promote":
                assert memory.candidates().data["total"] == (found == before)
            if name == "organize":
                assert ("stable" in (root / "brief.md").read_text("utf-8")) == (found == after)
            assert change(memory).ok
            assert recalled(memory) == on_disk(root) == after
            if name == "organize":
                assert [one["count"] for one in memory.candidates().data["candidates"]] == [1]
                assert [path.read_bytes() for path in root.glob("log/brief-*")] == [b"old brief\n"]
            if name == "first sharding":
                assert [path.read_text("utf-8") for path in root.glob(".archive/*")] == [*FIRST.values()]
        assert not [*root.rglob("*.dshmem-tmp"), *root.glob(".journal")]


@pytest.mark.parametrize("event", [die, no_room])
def test_an_erasure_that_is_cut_off_anywhere_can_be_run_again(home, event):
    for place, _, _ in cuts(home, "erase", lambda place: event()):
        with opened(place) as memory:
            assert memory.erase("m1").ok
            assert not holding(place) and not holding(home / "cache")
            assert recalled(memory) == Counter([("x", "y")]) and "kept" in memory.brief().text


def test_an_undo_that_is_cut_off_anywhere_happens_wholly_or_not_at_all(home):
    for number in count(1):
        place = home / str(number)
        for path, text in CHANGES["organize"][0].items():
            write(place / path, text)
        with opened(place) as memory:
            before = recalled(memory)
            memory.organize()
        reached, _ = interrupted(place, Memory.undo, number, die)
        with opened(place) as memory:
            is_undone = recalled(memory) == before
            assert memory.undoable().data["runs"][0]["undone"] == is_undone == ("old brief" in memory.brief().text)
            assert is_undone or memory.undo().ok
        if not reached:
            break


def add_by_hand(place):
    with (place / "memory/facts.yaml").open("ab") as file:
        file.write(b"- fact: by hand\n  value: kept\n")


def clear_staged_files(place):
    for path in place.rglob("*.dshmem-tmp"):
        path.unlink()


@pytest.mark.parametrize("name", ["first sharding", "promote"])
@pytest.mark.parametrize("meddle", [add_by_hand, clear_staged_files])
def test_nothing_is_lost_if_a_person_gets_to_the_files_of_a_cut_off_change_first(home, name, meddle):
    journalled = False
    for place, before, _ in cuts(home, name, lambda place: die()):
        if not (place / "memory/.journal").exists():
            if journalled:
                break
            continue
        journalled = True
        meddle(place)
        kept = before + Counter([("by hand", "kept")] * (meddle is add_by_hand))
        with opened(place) as memory:
            assert recalled(memory) in (kept, kept + Counter(CHANGES[name][2]))
    assert journalled


def test_an_edit_that_lands_during_a_change_is_kept_and_the_change_is_not_acknowledged(home):
    refused = 0
    for place, before, acknowledged in cuts(
        home, "promote", lambda place: write(place / "memory/candidates.yaml", CANDIDATE + "# mine\n")
    ):
        with opened(place) as memory:
            assert recalled(memory) == before + Counter([("editor", "helix")] * acknowledged)
        assert acknowledged or (place / "memory/candidates.yaml").read_bytes().endswith(b"# mine\n")
        refused += not acknowledged
    assert refused > 5


def test_a_recovery_may_be_cut_off_too(home):
    states = cuts(home, "first sharding", lambda place: die())
    place, before, _ = next(state for state in states if len([*state[0].glob("memory/facts/[!.]*")]) == 1)
    for edited in (False, True):
        if edited:
            add_by_hand(place)
            before["by hand", "kept"] = 1
        for number in count(1):
            again = shutil.copytree(place, home / f"again-{edited}-{number}")
            reached, _ = interrupted(again, Memory.recall, number, die)
            with opened(again) as memory:
                assert recalled(memory) == before
            if not reached:
                break


def test_a_damaged_journal_is_named_and_nothing_is_written(root, memory):
    memory.note("a", "b")
    write(root / ".journal", "junk")
    before = contents(root)
    with pytest.raises(DshmemError, match=r"\.journal is damaged"):
        memory.note("c", "d")
    assert contents(root) == before


def test_every_acknowledged_write_survives_sigkill_once(home, root):
    receipts, random = write(home / "receipts", ""), Random(4)

    def writer(life):
        memory, file = Memory(root, shard_threshold=5, hosts=["files"]), os.open(receipts, os.O_WRONLY | os.O_APPEND)
        for i in count():
            subject, value = f"s{(life + i) % 30}", f"{life}-{i}"
            if i % 3 == 1:
                memory.promote(memory.candidate(subject := f"c{value}").data["id"], value=value)
            else:
                memory.note(subject, value, tags=[f"t{i % 4}"])
            os.write(file, f"{subject} {value}\n".encode())
            if (life + i) % 4 == 0:
                assert memory.organize(reshard=life % 2 == 0).ok

    cut_journals = 0
    for life in range(times(12, 200)):
        size, child = receipts.stat().st_size, Child(writer, life)
        wait_for(lambda: receipts.stat().st_size > size)  # noqa: B023
        time.sleep(random.uniform(0, 0.05))
        child.kill()
        cut_journals += (root / ".journal").exists()
    with Memory(root) as memory:
        total = memory.recall().data["total"]
    stored, acknowledged = on_disk(root), [tuple(line.split()) for line in receipts.read_text().splitlines()]
    assert set(stored.values()) == {1} and stored.keys() >= set(acknowledged)
    assert total == len({subject for subject, _ in stored})
    print(f"{life + 1} kills, {cut_journals} inside a journalled change; {len(acknowledged)} acknowledged writes kept")
