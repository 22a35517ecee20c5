"""Importing again what 0.1.0 imported, wherever it filed that and whatever it masked.

The data is invented. data/import/upgrade/facts.yaml is what that release made of the files beside it, with the notes
of each folder in a repository's .claude/memory.
"""

import shutil
from datetime import UTC, datetime

import pytest
from support import REPOSITORY, contents, repository, write
from support.imported import hits

DATA = REPOSITORY / "tests/data/import/upgrade"
SHOP = "example.org/team/shop"
STAND_IN = "claude-code:.claude"


@pytest.fixture
def old(open_memory, root):
    write(root / "facts.yaml", (DATA / "facts.yaml").read_bytes())
    return open_memory()


def notes_in(home, name):
    top = repository(home / name, origin=f"git@example.org:team/{name}.git")
    return shutil.copytree(DATA / name, top / ".claude/memory")


def replace_in(file, before, after):
    text = file.read_text("utf-8")
    assert before in text
    write(file, text.replace(before, after))


def projects(memory, query):
    return [hit["project"] for hit in hits(memory, query) if query in hit["value"]]


def test_notes_under_a_stand_in_move_to_their_repository_and_no_other(old, home, root):
    count = old.overview()["facts"]
    notes = notes_in(home, "shop")
    result = old.import_from("claude-code", notes)
    assert (result.data["imported"], result.data["moved"]) == (0, 4)
    assert "Moved 4 facts" in result.text
    assert projects(old, "发布分支叫") == [SHOP]
    assert projects(old, "Hugo") == [STAND_IN]

    before = (root / "facts.yaml").read_bytes()
    assert old.import_from("claude-code", notes).data["id"] is None
    assert (root / "facts.yaml").read_bytes() == before

    assert old.import_from("claude-code", notes_in(home, "blog")).data["imported"] == 0
    assert projects(old, "Hugo") == ["example.org/team/blog"]
    assert old.overview()["facts"] == count


def test_a_move_can_be_tried_and_undone(old, home, root):
    notes = notes_in(home, "shop")
    before = contents(root)["facts.yaml"]
    assert "Would move 4 facts" in old.import_from("claude-code", notes, dry_run=True).text
    assert contents(root)["facts.yaml"] == before
    old.undo(old.import_from("claude-code", notes).data["id"])
    assert projects(old, "发布分支叫") == [STAND_IN]


def test_another_repositorys_file_of_the_same_name_takes_nothing(old, home):
    notes = repository(home / "wiki") / ".claude/memory"
    write(notes / "deploy.md", "---\nname: deploy\ndescription: Where the wiki lives\n---\nIt is copied with rsync.\n")
    result = old.import_from("claude-code", notes)
    assert (result.data["imported"], result.data["moved"]) == (1, 0)


def test_a_topic_file_that_has_changed_since_is_there_once(old, home, root):
    notes = notes_in(home, "shop")
    replace_in(notes / "deploy.md", "on Tuesdays", "on Fridays")
    replace_in(notes / "deploy.md", "2025-03-01T10:00:00Z", datetime.now(UTC).isoformat())
    old.import_from("claude-code", notes)
    assert projects(old, "on Tuesdays") == []
    assert projects(old, "on Fridays") == projects(old, "canary") == projects(old, "How the shop") == [SHOP]
    before = (root / "facts.yaml").read_bytes()
    old.import_from("claude-code", notes)
    assert (root / "facts.yaml").read_bytes() == before


@pytest.mark.parametrize("change", ["rename", "correct", "type", "retire", "forget"])
def test_a_note_that_the_user_has_changed_since_does_not_come_again(old, home, root, change):
    replace_in(root / "facts.yaml", f'  project: "{STAND_IN}"\n', "")  # as for a note about the user
    (hit,) = hits(old, "canary")
    if change == "rename":
        old.edit(hit["id"], fact="release steps")
    elif change == "correct":
        old.note(hit["fact"], "We deploy by hand", id=hit["id"])
    elif change == "type":
        replace_in(root / "facts.yaml", "on Tuesdays", "on Mondays")
    elif change == "retire":
        old.note(hit["fact"], "No longer so", id=hit["id"], retire=True)
    else:
        old.forget(hit["id"])
    assert old.import_from("claude-code", notes_in(home, "shop")).data["imported"] == 0


def test_notes_whose_project_can_no_longer_be_told_stay_in_it(open_memory, root, home):
    write(root / "facts.yaml", (DATA / "facts.yaml").read_text("utf-8").replace(STAND_IN + '"', SHOP + '"'))
    replace_in(root / "facts.yaml", "claude-code:.claude/", "claude-code:-gone-shop/")
    notes = shutil.copytree(DATA / "shop", home / ".claude/projects/-gone-shop/memory")
    result = open_memory().import_from("claude-code", notes)
    assert (result.data["imported"], result.data["moved"]) == (0, 0)


def test_a_mask_stands_for_the_one_statement_that_it_hid(old, home):
    path = shutil.copy(DATA / "memory.jsonl", home / "memory.jsonl")
    assert old.import_from("mcp-memory", path).data["imported"] == 0
    replace_in(path, '"client_secret_v2.json"]', '"client_secret_v2.json", "Rotated each spring"]')
    for imported in (1, 0):
        assert old.import_from("mcp-memory", path).data["imported"] == imported
    assert projects(old, "Rotated each spring") == [None]


def test_a_graph_stays_where_it_applies_unless_a_scope_is_given(old, home):
    top = repository(home / "shop", origin="git@example.org:team/shop.git")
    path = shutil.copy(DATA / "memory.jsonl", top / "memory.jsonl")
    assert old.import_from("mcp-memory", path).data["imported"] == 0
    assert projects(old, "监听 8002") == [None]
    assert old.view(cwd=top).import_from("mcp-memory", path, scope="project").data["imported"] == 0
    assert projects(old, "监听 8002") == [SHOP]
