"""What a sync makes of changes to records and run logs on two machines."""

import json
import shutil
from contextlib import suppress

import pytest
from support import git, history, values
from support.sync_machines import exchange

from dshmem_core import DshmemError

pytestmark = pytest.mark.slow

FACTS = """\
# my facts
- id: "mem-1"
  fact: "发布分支"
  tags: ["git"]
  history:
    - date: "2026-03-02"
      value: "main"
    - date: "2026-04-18"
      value: "release"
- fact: editor  # since school
  value: vim
"""
BRANCH = FACTS[FACTS.index("- id") : FACTS.index("- fact")]
EDITOR = FACTS[FACTS.index("- fact") :]


@pytest.fixture(autouse=True)
def shared(a, b):
    a.write("facts.yaml", FACTS)
    a.sync()
    b.sync()
    assert b.files() == a.files()


def test_both_sides_versions_are_kept_in_time_order(a, b, meet):
    for side, value in ((a, "one"), (b, "two"), (a, "three")):
        side.memory.note("发布分支", value, tags=[value])
    b.memory.note("发布分支", "between", date="2026-04-01")
    assert meet().data["conflicts"] == []
    assert history(a.memory, "发布分支") == ["main", "between", "release", "one", "two", "three"]
    assert set(a.records()[0][1]["tags"]) == {"git", "one", "two", "three"}
    assert a.text().startswith("# my facts\n")
    assert a.text().endswith(EDITOR)
    assert a.archived() == b.archived() == ""


def test_two_copies_of_a_directory_merge_and_a_second_merge_changes_nothing(machine, home):
    one = machine("one")
    one.memory.note("shared", "old")
    one.memory.candidate("maybe")
    shutil.copytree(one.root, home / "two")
    two = machine("two")
    git(home, "init", "-q", "--bare", "fresh.git")
    for side in (one, two):
        side.remote = home / "fresh.git"
        side.memory.note(side.root.name, "added")
        side.memory.note("shared", f"from {side.root.name}")
    two.memory.candidate("maybe")
    exchange(one, two)
    assert values(one.memory) == {"one": "added", "two": "added", "shared": "from two"}
    assert history(one.memory, "shared") == ["old", "from one", "from two"]
    assert one.records("candidates.yaml")[0][1]["count"] == "2"
    before = one.files(), two.files()
    assert [side.sync().text for side in (one, two)] == ["Already in sync."] * 2
    assert (one.files(), two.files()) == before


def test_a_subject_new_on_both_becomes_one_fact_within_its_project(a, b, meet, home):
    a.memory.note("Test Runner", "nose")
    b.memory.note("test  runner", "pytest")
    a.memory.note("shell", "fish")
    b.memory.note("shell", "fish")
    b.memory.view(cwd=home / "shop").note("editor", "emacs")
    meet()
    found = [[version["value"] for version in record["history"]] for _, record in a.records() if "history" in record]
    assert sorted(found) == [["emacs"], ["fish"], ["main", "release"], ["nose", "pytest"]]


@pytest.mark.parametrize("first", ["typed by hand", "dated today"])
def test_a_value_with_no_time_stays_before_the_notes_that_followed_it(a, b, meet, first):
    if first == "dated today":
        a.memory.note("editor", "vim")
        a.write("facts.yaml", BRANCH)
        a.memory.note("editor", "vim", date=a.memory.note("x", "y").data["history"][0]["date"])
        exchange(a, b)
    a.memory.note("editor", "helix")
    b.memory.note("editor", "zed")
    meet()
    assert history(a.memory, "editor") == ["vim", "helix", "zed"]


def test_a_later_confirmation_or_retirement_outlasts_a_change(a, b, meet):
    a.memory.note("发布分支", "stable")
    a.memory.note("editor", "zed")
    b.memory.note("发布分支", "release")
    b.memory.note("editor", retire=True)
    meet()
    assert history(a.memory, "发布分支") == ["main", "release", "stable", "release"]
    assert "zed" in history(a.memory, "editor")
    assert "editor" not in a.memory.snapshot()


def test_candidates_add_up_their_counts_and_keep_a_decision(a, b, meet):
    for subject in ("often", "decided"):
        a.memory.candidate(subject)
    exchange(a, b)
    for side, subject in ((a, "often"), (b, "often"), (b, "often"), (b, "decided"), (a, "new"), (b, "new")):
        side.memory.candidate(subject)
    a.memory.promote(fact="decided")
    meet()
    found = {one["fact"]: (one["count"], one["status"]) for _, one in b.records("candidates.yaml")}
    assert found == {"often": ("4", "pending"), "decided": ("2", "promoted"), "new": ("2", "pending")}


def test_a_hand_edit_carries_over_and_what_it_replaced_is_archived(a, b, meet):
    a.edit('"release"', '"stable"  # agreed')
    a.edit("# my facts", "# our facts")
    b.memory.note("shell", "fish")
    assert meet().data["conflicts"] == []
    assert history(b.memory, "发布分支") == ["main", "stable"]
    assert "# agreed" in b.text()
    assert b.text().startswith("# our facts\n")
    assert '"release"' in b.archived()
    assert "# my facts" in b.archived()


def test_a_deletion_carries_over_and_is_archived_only_where_it_arrives(a, b, meet):
    a.edit(EDITOR, "")
    b.memory.note("shell", "fish")
    meet()
    assert values(b.memory) == {"发布分支": "release", "shell": "fish"}
    assert b.archived() == EDITOR
    assert a.archived() == ""


def test_a_deleted_file_is_archived_and_the_reply_says_where(a, b):
    (a.root / "facts.yaml").unlink()
    result = exchange(a, b)
    assert values(b.memory) == {}
    assert b.archived().startswith(BRANCH + EDITOR)
    assert result.data["archived"][0] in result.text


def test_a_change_outlives_a_deletion_and_is_reported(a, b, meet):
    a.edit(BRANCH, "")
    b.memory.note("发布分支", "stable")
    assert 'Conflict: "发布分支" was deleted on one machine' in meet().text
    assert history(a.memory, "发布分支") == ["main", "release", "stable"]


def test_a_fact_deleted_and_noted_anew_is_not_doubled(a, b, meet):
    a.edit(BRANCH, "")
    a.memory.note("发布分支", "fresh")
    b.memory.note("发布分支", "stable")
    meet()
    assert history(a.memory, "发布分支") == ["fresh", "stable"]


@pytest.mark.parametrize("other", ["by hand", "by a note"])
def test_an_edit_that_meets_another_loses_neither_and_is_reported(a, b, meet, other):
    a.edit('"release"', '"stable"')
    if other == "by hand":
        b.edit('"release"', '"trunk"')
    else:
        b.memory.note("发布分支", "trunk")
    assert 'Conflict: Both machines edited the history of "发布分支"' in meet().text
    assert sorted(history(a.memory, "发布分支")) == ["main", "stable", "trunk"]
    assert "<<<<" not in a.text()


def test_two_renamings_keep_the_remotes_and_archive_ours(a, b):
    a.edit("发布分支", "branch A")
    b.edit("发布分支", "branch B")
    assert "Conflict" in exchange(a, b).text
    assert "branch A" in values(b.memory)
    assert "branch B" in b.archived()


def test_versions_reordered_by_hand_stay_so(a, b, meet):
    first = '    - date: "2026-03-02"\n      value: "main"\n'
    a.write("facts.yaml", FACTS.replace(first, "").replace("- fact: editor", first + "- fact: editor"))
    b.edit('["git"]', '["git", "ci"]')
    meet()
    assert history(b.memory, "发布分支") == ["release", "main"]
    assert b.records()[0][1]["tags"] == ["git", "ci"]


def test_a_copied_record_that_shares_an_id_stays_its_own_fact(a, b, meet):
    a.write("facts.yaml", FACTS + BRANCH.replace("发布分支", "测试分支"))
    b.memory.note("发布分支", "stable")
    meet()
    assert values(a.memory) == {"发布分支": "stable", "测试分支": "release", "editor": "vim"}


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "".join(f"  {line}\n" for line in text.splitlines()).rstrip(),
        lambda text: f"---\n{text}...\n",
        lambda text: text.replace('tags: ["git"]', 'tags: &t ["git"]').replace(
            "  value: vim", "  value: vim\n  tags: *t"
        ),
        lambda text: (
            "[{id: mem-1, fact: 发布分支, tags: [git], history: [{date: 2026-03-02, value: main},"
            " {date: 2026-04-18, value: release}]},\n {fact: editor, value: vim}]\n"
        ),
    ],
    ids=["windows", "indented", "document marks", "anchors", "flow"],
)
def test_a_file_saved_in_another_style_merges_the_same(a, b, meet, resave):
    a.write("facts.yaml", resave(FACTS))
    a.memory.note("shell", "fish")
    b.memory.note("editor", "zed")
    b.memory.note("os", "debian")
    assert meet().data["conflicts"] == []
    assert values(a.memory) == {"发布分支": "release", "editor": "zed", "shell": "fish", "os": "debian"}
    assert history(a.memory, "editor") == ["vim", "zed"]
    assert not a.memory.overview()["warnings"]


def test_a_merge_that_would_strand_an_alias_is_refused(a, b):
    a.edit('tags: ["git"]', 'tags: &t ["git"]')
    exchange(a, b)
    a.write("facts.yaml", "# my facts\n" + EDITOR)
    b.write("facts.yaml", b.text() + "- {fact: ci, value: on, tags: *t}\n")
    a.sync()
    before = b.files()
    with pytest.raises(DshmemError, match="anchors"):
        b.sync()
    assert b.files() | {"edits.jsonl": b""} == before | {"edits.jsonl": b""}


def shard(side, tag):
    for number in range(4):
        side.memory.note(f"{tag} {number}", "x", tags=[tag])
    assert side.memory.organize().data["moved"]


def test_a_fact_that_the_other_side_moved_is_not_doubled(a, b, meet):
    shard(a, "db")
    layout = {record["fact"]: name for name, record in a.records()}
    b.memory.note("发布分支", "stable")
    b.memory.note("shell", "fish")
    meet()
    assert sorted((record["fact"], name) for name, record in b.records()) == sorted(
        (layout | {"shell": "facts/unsorted.yaml"}).items()
    )
    assert history(b.memory, "发布分支")[-1] == "stable"
    assert not (b.root / "facts.yaml").exists()
    assert b.archived() == ""


def test_if_both_sharded_the_remotes_layout_wins(a, b):
    shard(a, "db")
    layout = {record["fact"]: name for name, record in a.records()}
    b.edit('["git"]', '["ci"]')
    shard(b, "ci")
    exchange(a, b)
    layout |= {f"ci {number}": "facts/unsorted.yaml" for number in range(4)}
    assert sorted((record["fact"], name) for name, record in b.records()) == sorted(layout.items())
    assert not (b.root / "facts/ci.yaml").exists()
    assert len(list(a.root.glob(".archive/facts-*"))) == 2


def test_a_new_machine_brings_its_facts_into_the_remotes_shards(a, machine):
    shard(a, "db")
    new = machine("new")
    new.memory.note("发布分支", "stable")
    new.memory.note("shell", "fish")
    exchange(a, new)
    assert len(new.records()) == 7
    assert not (new.root / "facts.yaml").exists()
    assert history(new.memory, "发布分支") == ["main", "release", "stable"]


def test_logs_merge_by_union(a, b, meet):
    lines = [json.dumps({"time": f"2026-05-04T0{hour}:00:00Z"}) + "\n" for hour in range(3)]
    a.write("log/2026-05-04.json", lines[0] + lines[2])
    b.write("log/2026-05-04.json", lines[0] + lines[1])
    meet()
    assert a.text("log/2026-05-04.json") == b.text("log/2026-05-04.json") == "".join(lines)


def test_a_lost_comment_is_archived_whole_though_it_has_quotes(a, b):
    a.edit("# my facts", '# see "the wiki" first')
    a.edit("# since school", '# since "school"')
    exchange(a, b)
    a.edit('# see "the wiki" first', "# facts")
    a.edit('"school"', '"college"')
    exchange(a, b)
    assert '# see "the wiki" first\n' in b.archived()
    assert '# since "school"' in b.archived()


def test_a_hash_sign_in_a_value_is_not_taken_for_a_comment(a, b):
    a.edit("value: vim", "value: 'vim #9'")
    exchange(a, b)
    archived_before = b.archived()
    a.edit("'vim #9'", '"vim #9"')
    exchange(a, b)
    assert '"vim #9"' in b.text()
    assert b.archived() == archived_before


def test_a_key_of_the_persons_own_merges_like_ordinary_text(a, b):
    a.edit("  value: vim", "  value: vim\n  owner: team A")
    b.edit("  value: vim", "  value: vim\n  owner: team B")
    assert 'Both machines edited the owner of "editor"' in exchange(a, b).text
    assert b.records()[1][1]["owner"] == "team A"
    assert "team B" in b.archived()


@pytest.mark.parametrize("other", ["note", "edit"])
def test_a_record_typed_with_slips_merges_as_it_was_meant(a, b, meet, other):
    a.edit("  value: vim\n", "  Value：vim, in #dev\n  tag: 工具, mine\n  kind: preference\n")
    assert "facts.yaml, line 13: kind" in a.sync().text
    b.sync()
    a.memory.note("editor", "helix", tags=["a"])
    if other == "note":
        b.memory.note("editor", "vim, in #dev", tags=["b"])
    else:
        b.edit("工具, mine", "工具, mine, b")
    assert meet().data["conflicts"] == []
    record = a.records()[1][1]
    assert set(record["tags"]) == {"工具", "mine", "a", "b"} and record["kind"] == "preference"
    assert "tag" not in record and "Value" not in record and "# since school" in a.text()
    assert history(a.memory, "editor")[:2] == ["vim, in #dev", "helix"]


def test_a_secret_under_misspelt_keys_is_not_pushed(a, b):
    a.write("facts.yaml", FACTS + "- Fact：db password\n  vaule：butterfly\n")
    with suppress(DshmemError):
        a.sync()
    b.sync()
    assert "butterfly" not in b.text()
