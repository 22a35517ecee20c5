"""Mass removals, restored backups and deliberate deletions."""

import json
import os
import re
import shutil

import pytest
from support import cli, history, remove_tree, values
from support.sync_machines import exchange, push_by_hand

from dshmem_core import DshmemError

pytestmark = pytest.mark.slow

SUBJECTS = [f"主题 {number}" for number in range(8)]
BRIEF = "General.\n\n## pinned\n用中文回答。\n"


@pytest.fixture(autouse=True)
def shared(a, b):
    a.write("facts.yaml", "# my facts\n")
    for subject in SUBJECTS:
        a.memory.note(subject, "old", tags=["git"])
    a.write("brief.md", BRIEF)
    exchange(a, b)


def subjects(side):
    return sorted(record["fact"] for _, record in side.records())


def delete(side, *gone, name="facts.yaml"):
    for record in re.findall(r"(?m)^- .*\n(?: .*\n)*", side.text(name)):
        if any(f'"{subject}"' in record for subject in gone):
            side.edit(record, "", name)


def is_holding(side):
    """The reply and the snapshot agree on it."""
    result = side.sync()
    texts = (result.text, side.memory.snapshot())
    said = {"--allow-removals" in text and "--undo-removals" in text for text in texts}
    assert said == {result.data["held_back"]}
    return result.data["held_back"]


def settled(*sides):
    for side in (*sides, *sides):
        assert not is_holding(side)
    assert all(side.records() == sides[0].records() for side in sides)


def lose_all_but_git(side):
    for name in side.files():
        (side.root / name).unlink()


ACCIDENTS = {
    "emptied": lambda side: side.write("facts.yaml", ""),
    "deleted": lambda side: (side.root / "facts.yaml").unlink(),
    "cut short": lambda side: delete(side, *SUBJECTS[2:]),
    "brief emptied": lambda side: side.write("brief.md", ""),
    "all but .git": lose_all_but_git,
}


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_an_accident_stays_on_its_machine_while_the_rest_syncs_and_can_be_undone(a, b, accident):
    ACCIDENTS[accident](a)
    a.memory.note("from a", "x")
    b.memory.note("from b", "x")
    b.sync()
    assert is_holding(a)
    assert not is_holding(b)
    assert is_holding(a)
    assert not a.sync().data["pushed"]
    assert "from b" in subjects(a)
    assert subjects(b) == ["from a", "from b", *SUBJECTS]
    assert b.text("brief.md") == BRIEF

    assert "Brought back" in a.memory.sync(undo_removals=True).text
    settled(a, b)
    assert subjects(a) == ["from a", "from b", *SUBJECTS]
    assert a.text("brief.md") == BRIEF


def test_the_nightly_run_holds_it_back_and_logs_that(a, b):
    before = a.text()
    a.write("facts.yaml", "")
    assert "removal of 8 records" in a.memory.organize_if_due().text
    (log,) = a.root.glob("log/*.json")
    assert json.loads(log.read_text().splitlines()[-1])["sync"]["held_back"]
    b.sync()
    assert b.text() == before
    doctor = cli("doctor", "--memory-dir", a.root, ok=False)
    assert "PROBLEM Sync is holding back the removal of 8 records" in doctor.stdout + doctor.stderr
    cli("sync", "--undo-removals", "--memory-dir", a.root)
    assert "holding back" not in cli("doctor", "--memory-dir", a.root).stdout
    assert a.text() == before


def test_each_machine_confirms_for_itself(a, b):
    delete(a, *SUBJECTS[:6])
    assert is_holding(a)
    cli("sync", "--allow-removals", "--memory-dir", a.root)
    assert is_holding(b)
    assert subjects(b) == SUBJECTS
    assert not is_holding(a)
    assert subjects(a) == SUBJECTS[6:]
    b.memory.sync(allow_removals=True)
    settled(a, b)
    assert subjects(b) == SUBJECTS[6:]
    assert SUBJECTS[0] in b.archived()


def test_five_records_go_unasked_and_a_hold_does_not_lapse_as_it_shrinks(a, b):
    delete(a, *SUBJECTS[3:])
    settled(a, b)
    assert subjects(b) == SUBJECTS[:3]
    for subject in SUBJECTS[3:]:
        a.memory.note(subject, "again")
    settled(a, b)
    delete(a, *SUBJECTS[:6])
    assert is_holding(a)
    for subject in SUBJECTS[:2]:
        b.memory.note(subject, "new")
    b.sync()
    assert "4 records" in a.sync().text
    assert is_holding(a)


def test_a_removal_from_the_remote_is_kept_here_and_can_be_undone_everywhere(a, b, remote):
    push_by_hand(remote, {"facts.yaml": "- fact: pushed\n  value: x\n", "brief.md": ""})
    assert is_holding(a)
    assert "主题" not in a.archived()
    a.memory.note(SUBJECTS[0], "new")
    a.memory.note(SUBJECTS[1], "old")
    assert "7 records and brief.md" in a.sync().text
    assert subjects(a) == ["pushed", *SUBJECTS]
    b.memory.sync(allow_removals=True)
    assert subjects(b) == ["pushed", SUBJECTS[0]]
    a.memory.sync(undo_removals=True)
    settled(a, b)
    assert subjects(b) == ["pushed", *SUBJECTS]
    assert b.text("brief.md") == BRIEF


def test_allowing_and_undoing_at_once_is_refused(a):
    with pytest.raises(DshmemError, match="not both"):
        a.memory.sync(allow_removals=True, undo_removals=True)


def test_candidates_and_a_deleted_shard_count(a, b):
    for subject in SUBJECTS:
        a.memory.candidate(f"maybe {subject}")
    a.memory.organize()
    settled(a, b)
    for name in ("candidates.yaml", "facts/git.yaml"):
        before = a.text(name)
        (a.root / name).unlink()
        assert is_holding(a)
        a.memory.sync(undo_removals=True)
        assert a.text(name) == before


@pytest.mark.parametrize("confirmed", [False, True])
def test_many_versions_that_vanish_are_held_back(a, b, confirmed):
    for subject in SUBJECTS:
        a.memory.note(subject, "new")
    settled(a, b)
    a.write("facts.yaml", re.sub(r' +- date: .*\n +value: "old"\n +at: .*\n +check: .*\n', "", a.text()))
    assert "8 versions" in a.sync().text
    a.memory.sync(allow_removals=confirmed)
    assert is_holding(b) == is_holding(b) == confirmed
    assert history(b.memory, SUBJECTS[0]) == ["old", "new"]
    (b if confirmed else a).memory.sync(undo_removals=True)
    settled(a, b)
    assert history(a.memory, SUBJECTS[0]) == ["old", "new"]


def test_renaming_editing_and_merging_are_no_removals(a, b, home):
    a.write("facts/typed.yaml", "".join(f"- fact: typed {number}\n  value: v{number}\n" for number in range(8)))
    for subject in SUBJECTS:
        for name in ("example.org/team/one", "example.org/team/two"):
            a.write("facts.yaml", a.text() + f"- fact: {subject}\n  value: {name}\n  project: {name}\n")
    settled(a, b)
    a.edit("fact: typed", "fact: renamed", "facts/typed.yaml")
    a.edit('"old"', '"edited"')
    a.memory.link_projects("example.org/team/one", "example.org/team/two")
    settled(a, b)
    assert len(subjects(b)) == 24


def copy_directory_back(backup, root):
    remove_tree(root)
    shutil.copytree(backup, root)


def copy_directory_over(backup, root):
    def force(source, target):
        if os.path.exists(target):
            os.chmod(target, 0o600)  # Windows removes no read-only file
            os.unlink(target)
        shutil.copy2(source, target)

    shutil.copytree(backup, root, dirs_exist_ok=True, copy_function=force)


RESTORES = {
    "the directory": copy_directory_back,
    "over the directory": copy_directory_over,
    "the file with its time": lambda backup, root: shutil.copy2(backup / "facts.yaml", root),
    "the file": lambda backup, root: shutil.copy(backup / "facts.yaml", root),
}


@pytest.fixture
def backup(a, home):
    return shutil.copytree(a.root, home / "backup")


@pytest.fixture(params=RESTORES)
def restore(request, a, backup):
    return lambda: RESTORES[request.param](backup, a.root)


@pytest.mark.parametrize("count", [2, 8])
def test_a_restored_backup_stays_restored_on_every_machine(a, b, restore, count):
    delete(a, *SUBJECTS[:count])
    a.memory.note("newer", "x")
    for side in (a, b):
        side.memory.sync(allow_removals=True)
    restore()
    settled(a, b)
    assert subjects(b) == ["newer", *SUBJECTS]
    delete(b, SUBJECTS[0])
    settled(b, a)
    assert SUBJECTS[0] not in subjects(a)


def test_a_restore_settles_a_removal_that_is_held_back(a, b, restore):
    a.write("facts.yaml", "")
    assert is_holding(a)
    restore()
    settled(a, b)
    assert subjects(b) == SUBJECTS


@pytest.mark.parametrize("sharded", [False, True])
def test_an_old_backup_deletes_nothing_newer(a, b, restore, sharded):
    b.memory.note("newer", "x")
    b.memory.note(SUBJECTS[0], "later")
    if sharded:
        b.memory.organize()
    settled(b, a)
    restore()
    settled(a, b)
    assert subjects(b) == ["newer", *SUBJECTS]
    assert history(b.memory, SUBJECTS[0]) == ["old", "later"]
    assert b.archived() == ""


@pytest.mark.parametrize("write", ["note", "organize"])
def test_a_restored_file_is_known_though_it_is_written_to_before_the_sync(a, b, backup, write):
    a.memory.note("newer", "x")
    settled(a, b)
    shutil.copy2(backup / "facts.yaml", a.root)
    if write == "note":
        a.memory.note(SUBJECTS[0], "since the restore")
    else:
        a.memory.organize()
    settled(a, b)
    assert subjects(b) == ["newer", *SUBJECTS]
    delete(a, "newer", name=next(name for name, record in a.records() if record["fact"] == "newer"))
    settled(a, b)
    assert subjects(b) == SUBJECTS


def test_a_file_that_may_be_an_old_copy_or_a_deletion_is_asked_about(a, b, backup):
    for subject in ("newer", "newest"):
        a.memory.note(subject, "x")
    settled(a, b)
    shutil.copy(backup / "facts.yaml", a.root)
    assert is_holding(a)
    assert is_holding(a)
    shutil.copy2(backup / "facts.yaml", a.root)
    settled(a, b)
    assert len(subjects(a)) == 10


def test_the_newest_record_and_the_newest_version_can_be_deleted(a, b):
    a.memory.note("newer", "x")
    settled(a, b)
    delete(a, "newer")
    settled(a, b)
    assert subjects(b) == SUBJECTS
    a.memory.note(SUBJECTS[0], "later")
    settled(a, b)
    a.write("facts.yaml", re.sub(r' +- date: .*\n +value: "later"\n +at: .*\n +check: .*\n', "", a.text()))
    b.memory.note(SUBJECTS[0], "later")
    settled(a, b)
    assert history(b.memory, SUBJECTS[0]) == ["old"]


def test_a_repeat_does_not_undo_a_deletion_but_a_new_value_does(a, b, meet):
    a.memory.candidate("maybe")
    exchange(a, b)
    delete(a, *SUBJECTS[:3])
    a.write("candidates.yaml", "")
    b.memory.note(SUBJECTS[0], "old", tags=["ci"], source="a wiki")
    b.memory.note(SUBJECTS[1], retire=True)
    b.memory.note(SUBJECTS[2], "new")
    b.memory.candidate("maybe")
    assert len(meet().data["conflicts"]) == 1
    assert subjects(b) == SUBJECTS[2:]
    assert values(a.memory)[SUBJECTS[2]] == "new"
    assert b.records("candidates.yaml") == []
