"""A second import follows what has changed in a file, and leaves the rest alone. The files are invented."""

import json
import random
import socket

import pytest
from support import cli, git, repository, write
from support.imported import hits

NPM = "Use npm for installs in the web folder"
PNPM = "Use pnpm for installs in the web folder"
MONEY = "金额一律用整数"
REVIEW = "Never merge without a review"


def rules(*entries, heading="Rules"):
    return f"## {heading}\n" + "".join(f"- {entry}\n" for entry in entries)


def held(memory):
    """The values that hold now, in any project."""
    return sorted(fact["value"] for fact in memory.export(all_projects=True).data["facts"])


@pytest.fixture
def bring(memory, home):
    def bring_(*entries, name=".claude/CLAUDE.md", heading="Rules", **arguments):
        return memory.import_from("markdown", write(home / name, rules(*entries, heading=heading)), **arguments)

    return bring_


@pytest.mark.parametrize(
    ("old", "new", "subject"),
    [
        (NPM, PNPM, "Rules Use pnpm installs"),
        ("金额一律用整数，单位是分", "金额一律用整数，单位是厘", "Rules 金额一律用整数"),
    ],
)
def test_a_reworded_entry_becomes_a_version(memory, bring, old, new, subject):
    bring(REVIEW, old)
    result = bring(REVIEW, new)
    assert (result.data["imported"], result.data["updated"], result.data["retired"]) == (1, 1, [])
    assert "Updated 1 fact whose entry has changed." in result.text
    (hit,) = hits(memory, new)
    assert (hit["fact"], [version["value"] for version in hit["history"]]) == (subject, [old, new])
    assert old not in memory.snapshot()
    assert bring(REVIEW, new).data["id"] is None


def test_a_removed_entry_is_retired_and_named_and_may_come_back(memory, bring, home, root):
    bring(REVIEW, MONEY)
    assert "Would retire 1 fact" in bring(REVIEW, dry_run=True).text
    assert held(memory) == [REVIEW, MONEY]
    assert f"Retired 1 fact whose entry is gone: Rules {MONEY}" in cli("import", "markdown", home / ".claude").stdout
    assert MONEY not in memory.snapshot()
    assert MONEY in (root / "facts.yaml").read_text("utf-8")
    assert bring(REVIEW).data["id"] is None
    assert bring().data["retired"] == ["Rules Never merge without"]
    bring(MONEY)
    assert held(memory) == [MONEY]


def test_a_second_import_can_be_undone(memory, bring):
    bring(NPM, MONEY)
    before = memory.export().data["facts"]
    memory.undo(bring(PNPM, REVIEW).data["id"])
    assert memory.export().data["facts"] == before
    bring(PNPM, REVIEW)
    assert held(memory) == [REVIEW, PNPM]


@pytest.mark.parametrize("how", ["noted", "typed", "pinned", "repeated"])
def test_what_the_user_has_spoken_on_stays(memory, bring, root, how):
    bring(NPM, MONEY)
    (hit,) = hits(memory, "npm")
    value = "Use bun" if how in ("noted", "typed") else NPM
    if how == "typed":
        write(root / "facts.yaml", (root / "facts.yaml").read_text("utf-8").replace(NPM, value))
    else:
        memory.note(id=hit["id"], value=value, tags=["pinned"] if how == "pinned" else [])
    assert bring(MONEY).data["retired"] == []
    assert held(memory) == [value, MONEY]


def test_a_new_heading_doubles_nothing_and_revives_nothing(memory, bring):
    bring(NPM, MONEY, REVIEW)
    memory.note(id=hits(memory, "npm")[0]["id"], value="Use bun")
    memory.note(id=hits(memory, "review")[0]["id"], retire=True)
    for _ in range(2):
        assert bring(MONEY, REVIEW, NPM, heading="Conventions").data["imported"] == 0
    assert held(memory) == ["Use bun", MONEY]
    assert [hit["fact"] for hit in hits(memory, MONEY)] == [f"Conventions {MONEY}"]


def test_an_entry_of_two_files_holds_until_both_have_lost_it(memory, bring):
    bring(NPM, MONEY)
    bring(NPM, REVIEW, name=".codex/AGENTS.md")
    bring(MONEY)
    assert held(memory) == [REVIEW, NPM, MONEY]
    bring(REVIEW, name=".codex/AGENTS.md")
    assert held(memory) == [REVIEW, MONEY]


def test_a_label_in_another_file_is_another_fact(memory, bring):
    bring("**Timezone:** UTC", name="work/memories/USER.md")
    bring("**Timezone:** Asia/Shanghai", name="play/memories/USER.md")
    bring("**Timezone:** Europe/Oslo", name="work/memories/USER.md")
    assert held(memory) == ["Asia/Shanghai", "Europe/Oslo"]


def test_a_repositorys_file_is_the_same_in_each_clone_but_for_a_local_one(memory, bring, home):
    for clone in ("one", "two"):
        repository(home / clone, origin="git@example.org:team/shop.git")
    bring(NPM, MONEY, name="one/CLAUDE.md")
    bring("Use port 3001", name="one/CLAUDE.local.md")
    bring(PNPM, name="two/CLAUDE.md")
    bring(REVIEW, name="two/CLAUDE.local.md")
    assert held(memory) == [REVIEW, PNPM, "Use port 3001"]


@pytest.mark.parametrize(("is_synced", "expected"), [(True, [REVIEW, MONEY]), (False, [REVIEW])])
def test_the_same_path_on_another_machine_is_another_file(memory, bring, home, monkeypatch, is_synced, expected):
    bring(MONEY)
    if is_synced:
        remote = home / "remote.git"
        git(home, "init", "-q", "--bare", remote)
        memory.sync(str(remote))
    monkeypatch.setattr(socket, "gethostname", lambda: "laptop")
    bring(REVIEW)
    assert held(memory) == expected


def test_in_a_folder_a_deleted_file_retires_its_facts_and_a_moved_or_unreadable_one_does_not(memory, home):
    notes = home / "notes"
    for name, entry in {"a.md": NPM, "b.md": MONEY, "c.md": REVIEW}.items():
        write(notes / name, rules(entry))
    memory.import_from("markdown", notes)
    (notes / "a.md").unlink()
    (notes / "b.md").rename(notes / "money.md")
    write(notes / "c.md", b"\xff\x00\xfe")
    memory.import_from("markdown", notes)
    assert held(memory) == [REVIEW, MONEY]
    write(notes / "money.md", "")
    memory.import_from("markdown", notes)
    assert held(memory) == [REVIEW]


def test_claude_codes_deleted_note_is_retired_in_its_own_project_only(memory, home):
    for project in ("-work-shop", "-work-blog"):
        write(home / f".claude/projects/{project}/memory/review.md", REVIEW)
    memory.import_from("claude-code", home / ".claude")
    (home / ".claude/projects/-work-shop/memory/review.md").unlink()
    memory.import_from("claude-code", home / ".claude")
    assert [fact["project"] for fact in memory.export().data["facts"]] == ["claude-code:-work-blog"]


def test_the_reference_servers_file_is_followed_unless_it_is_damaged_or_another(memory, home):
    def bring(*observations, end=""):
        entity = json.dumps({"type": "entity", "name": "shop", "observations": observations})
        return memory.import_from("mcp-memory", write(home / "memory.jsonl", entity + end))

    bring(NPM, MONEY, REVIEW)
    assert bring(MONEY, end='\n{"type":"entity","na').data["retired"] == []
    bring(PNPM, MONEY)
    assert held(memory) == [PNPM, MONEY]
    assert "nothing in common" in bring("Opens at nine").text
    bring("Opens at nine")
    assert held(memory) == ["Opens at nine", PNPM, MONEY]


def test_only_what_mem0_says_is_deleted_is_retired(memory, home):
    def bring(*memories):
        return memory.import_from("mem0", write(home / "dump.json", json.dumps(memories)))

    id = "00000000-0000-4000-8000-000000000001"
    tea = {"id": id, "memory": "喜欢喝茶", "user_id": "mira"}
    bring(tea, {"id": "2", "memory": "Has a cat", "user_id": "mira"})
    added = {"memory_id": id, "new_memory": "喜欢喝茶", "event": "ADD"}
    assert bring(added).data["already_present"] == 1
    assert bring(added, added | {"new_memory": None, "event": "DELETE"}).data["retired"] == ["mira 喜欢喝茶"]
    bring(tea)
    assert held(memory) == ["Has a cat"]


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_memory_holds_just_what_the_files_say(memory, bring, seed):
    chance = random.Random(seed)
    entries = [NPM, PNPM, MONEY, "金额一律用小数", REVIEW, "Never merge without two reviews"]
    files = {}
    for _ in range(25):
        name = chance.choice([".claude/CLAUDE.md", ".codex/AGENTS.md"])
        files[name] = chance.sample(entries, chance.randrange(5))
        bring(*files[name], name=name)
        assert held(memory) == sorted({entry for said in files.values() for entry in said})
