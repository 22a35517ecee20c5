"""Correcting a fact without a new version, and paging through recall."""

import pytest
from support import cli, cli_json, contents, history, repository, values, write

from dshmem_core import DshmemError


@pytest.fixture
def shop(memory, home):
    return memory.view(cwd=repository(home / "shop", "https://example.org/team/shop.git"))


def noted(memory, *arguments, **keywords):
    return memory.note(*arguments, **keywords).data["id"]


def test_an_edit_adds_no_version_and_confirms_nothing(memory, root):
    id = noted(memory, "editor", "helix", tags=["pinned", "tools"], cues=["ide"], until="2999-01-01")
    edited = memory.edit(id, kind="rule", tags=["工具"], cues=["编辑器"], until="2998-01-01").data
    assert (edited["kind"], edited["tags"], edited["cues"]) == ("rule", ["工具"], ["编辑器"])
    assert edited["changed"] == ["kind", "tags", "cues", "until"]

    cleared = memory.call("memory_edit", {"id": id, "tags": [], "cues": [], "until": ""}).data
    assert (cleared["tags"], cleared["cues"], cleared["until"], len(cleared["history"])) == ([], [], None, 1)
    assert "confirmed_at" not in (root / "facts.yaml").read_text("utf-8")
    assert memory.edit(id, kind="rule").data["status"] == "unchanged"


def test_the_old_subject_still_finds_a_renamed_fact(memory):
    id = noted(memory, "分支, 发布用", "stable")
    memory.edit(id, fact="release branch")
    assert values(memory, "分支, 发布用") == {"release branch": "stable"}
    assert noted(memory, "分支, 发布用", "main") == id
    assert history(memory, "release branch") == ["stable", "main"]
    assert memory.edit(id, fact="分支, 发布用").data["former_subjects"] == ["release branch"]


def test_a_typed_fact_keeps_its_id_and_comment(memory, root):
    write(root / "facts.yaml", "- fact: shell  # mine\n  value: fish\n")
    id = memory.recall().data["hits"][0]["id"]
    assert memory.edit(id, fact="login shell", until="2999-01-01").data["id"] == id
    assert "# mine" in (root / "facts.yaml").read_text("utf-8")


def test_a_rename_cannot_show_a_typed_secret(memory, root):
    write(root / "facts.yaml", "- id: a\n  fact: db password\n  value: butterfly\n")
    with pytest.raises(DshmemError, match="secret"):
        memory.edit("a", fact="db")
    assert "butterfly" not in memory.recall().text


def test_a_taken_subject_is_refused_with_advice_to_merge(shop, root):
    users = noted(shop, "editor", "vim", scope="user")
    own = noted(shop, "editor", "helix")
    other = noted(shop, "ide", "zed")
    before = contents(root)
    for id, change, taken in [(own, {"scope": "user"}, users), (other, {"fact": "Editor"}, own)]:
        with pytest.raises(DshmemError, match=f'merge: "{taken}"'):
            shop.edit(id, **change)
    assert contents(root) == before
    assert shop.edit(own, scope="user", merge=users).data["project"] is None
    assert history(shop, "editor") == ["vim", "helix"]


def test_a_merge_gives_one_history_in_time_order(memory):
    kept = noted(memory, "发布分支", "release", date="2026-01-05", tags=["git"])
    other = noted(memory, "ship from", "stable", date="2026-02-05", tags=["ci"])
    memory.note("发布分支", "main", date="2026-03-05")
    assert sorted(memory.edit(kept, merge=other).data["tags"]) == ["ci", "git"]
    assert history(memory, "发布分支") == ["release", "stable", "main"]
    assert values(memory) == values(memory, other) == values(memory, "ship from") == {"发布分支": "main"}
    assert noted(memory, id=other, value="trunk") == kept
    with pytest.raises(DshmemError, match="same fact"):
        memory.edit(kept, merge=other)


def test_an_agent_reaches_only_what_applies_in_its_project(memory, shop, home):
    blog = memory.view(cwd=repository(home / "blog", "https://example.org/me/blog.git"))
    theirs = noted(shop, "port", "8080")
    ours = noted(blog, "theme", "dark")
    for attempt in (
        lambda: blog.edit(theirs, tags=[]),
        lambda: blog.edit(ours, merge=theirs),
        lambda: blog.forget(theirs),
        lambda: memory.forget(theirs),
    ):
        with pytest.raises(DshmemError, match="another project"):
            attempt()
    memory.move(theirs, blog.project)
    assert values(blog) == {"theme": "dark", "port": "8080"}
    assert values(shop) == {}


def test_the_commands_reach_any_fact_from_outside_a_project(shop):
    id = noted(shop, "port", "8080", tags=["net"])
    assert cli_json("edit", id, "--fact", "端口", "--tag", "")["tags"] == []
    cli("forget", id)
    assert "端口" in cli("forgotten").stdout
    cli("restore", id)
    assert cli_json("move", id, "")["project"] is None


@pytest.mark.parametrize(
    ("change", "why"), [({}, "something to change"), ({"until": "soon"}, "until"), ({"until": "2001-01-01"}, "before")]
)
def test_a_wrong_edit_names_its_cause(memory, change, why):
    with pytest.raises(DshmemError, match=why):
        memory.edit(noted(memory, "a", "b"), **change)


@pytest.mark.parametrize("change", [{"fact": "listen port"}, {"scope": "user"}])
def test_a_note_by_id_says_which_tool_renames_or_moves(shop, change):
    id = noted(shop, "port", "8080")
    assert "memory_edit" in shop.note(id=id, value="8080", **change).text
    with pytest.raises(DshmemError, match="memory_edit"):
        shop.note(id=id, **change)


def test_an_open_session_is_told_of_a_rename_once(memory):
    id = noted(memory, "editor", "helix")
    session = memory.view(session="s")
    session.snapshot()
    memory.edit(id, fact="编辑器")
    told = session.auto_recall("go on")
    assert "Renamed: editor → 编辑器" in told
    assert "No longer" not in told
    assert session.auto_recall("go on") == ""
    assert "编辑器: helix" in session.snapshot()


@pytest.mark.parametrize("query", ["", "widget"])
def test_pages_reach_every_fact_once(memory, root, query):
    write(root / "facts.yaml", "".join(f"- fact: widget {n}\n  value: 值 {n}\n" for n in range(130)))
    assert "`offset: 50`" in memory.recall(query, limit=50).text
    pages = [memory.recall(query, limit=50, offset=offset).data["hits"] for offset in (0, 50, 100)]
    assert sorted(hit["fact"] for page in pages for hit in page) == sorted(f"widget {n}" for n in range(130))
    assert "past the last" in memory.recall(query, offset=130).text


def test_facts_are_filtered_by_scope_kind_and_state(shop):
    shop.note("diet", "vegan", scope="user")
    shop.note("pushing", "ask first", kind="rule")
    shop.note("freeze", "on", date="2026-01-01", until="2026-01-02")
    shop.note(id=noted(shop, "ci", "jenkins"), retire=True)
    shop.forget(noted(shop, "pet", "猫"))
    assert values(shop, scope="user") == {"diet": "vegan"}
    assert values(shop, scope="project", kind="rule") == {"pushing": "ask first"}
    states = {"current": ["pushing"], "expired": ["freeze"], "retired": ["ci"], "forgotten": ["pet"], "disputed": []}
    for state, subjects in states.items():
        assert [hit["fact"] for hit in shop.browse(shop.project, state=state).data["hits"]] == subjects
    with pytest.raises(DshmemError, match="no argument"):
        shop.call("memory_recall", {"state": "forgotten"})
