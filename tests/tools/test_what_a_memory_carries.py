"""A note's kind, cues, end date, further values and files; and subjects that are alike."""

from datetime import UTC, datetime

import pytest
from support import cli_json, git, history, repository, values, write

from dshmem_core import InputError
from dshmem_core.store import kinds


def hit(memory, query, **arguments):
    return memory.recall(query, **arguments).data["hits"][0]


@pytest.fixture
def today():
    """The clock's time, in a list so that a test can move it."""
    return [datetime(2026, 10, 8, 12, tzinfo=UTC)]


@pytest.fixture
def memory(open_memory, today):
    return open_memory(clock=lambda: today[0])


@pytest.mark.parametrize("wording", kinds.ENGLISH + kinds.CHINESE, ids=lambda wording: wording.example)
def test_text_that_is_worded_as_an_instruction_is_a_rule_unless_told_otherwise(memory, root, wording):
    assert memory.note("one", wording.example).data["kind"] == "rule"
    assert "kind" not in (root / "facts.yaml").read_text("utf-8")
    assert memory.note("other", wording.example, kind="fact").data["kind"] == "fact"


@pytest.mark.parametrize(
    "value",
    [
        "helix",
        "make release",
        "Never been to Japan",
        "Always eats lunch at noon",
        "Use of the cache is optional",
        "The upload failed on a BOM. Never save it from Excel.",
        "用户住在杭州",
        "别名是 shop",
        "请求超时是 30 秒",
    ],
)
def test_a_statement_is_a_fact(memory, value):
    assert memory.note("one", value).data["kind"] == "fact"


def test_a_kind_stays_through_a_change_and_may_be_typed_by_hand(memory, root):
    write(root / "facts.yaml", "- fact: 缩进\n  value: 两个空格\n  kind: 规则\n  cues: [format, 排版]\n")
    assert memory.note("缩进", "四个空格").data["kind"] == "rule"
    assert values(memory, "排版") == {"缩进": "四个空格"}


def test_cues_find_a_fact_and_are_never_shown(memory):
    noted = memory.note("diet", "no gluten", cues=["restaurant, lunch", "点菜"])
    memory.note("diet", "no gluten", cues=["Lunch", "bakery"])
    found = memory.recall("where should we go for lunch?")
    assert found.data["hits"][0]["cues"] == ["restaurant", "lunch", "点菜", "bakery"]
    for text in (noted.text, found.text, memory.snapshot()):
        assert "restaurant" not in text


def test_only_the_latest_cues_are_kept(memory):
    for round in range(10):
        cues = memory.note("a", f"{round}", cues=[f"cue{round}x{i}" for i in range(10)]).data["cues"]
    assert (len(cues), cues[-1]) == (64, "cue9x9")


def test_a_secret_that_only_the_subject_shows_is_masked_in_every_field(memory, root):
    memory.note("db password", "Zq81kfLm", source="Zq81kfLm, said ops", tags=["Zq81kfLm"], cues=["Zq81kfLm"])
    assert "Zq81" not in (root / "facts.yaml").read_text("utf-8")


def test_a_fact_is_handed_over_on_its_last_day_and_marked_expired_after(memory, today):
    memory.note("code freeze", "no releases for the holiday", until="2026/10/8")
    session = memory.view(session="s")
    assert "no releases for the holiday (2026-10-08, until 2026-10-08)" in session.snapshot()
    assert hit(memory, "freeze")["expired"] is False

    today[0] = datetime(2026, 10, 9, 0, 1, tzinfo=UTC)
    assert "holiday" not in session.snapshot() + memory.snapshot()
    assert "holiday" not in memory.view(session="t").auto_recall("is the code freeze still on for releases?")
    assert (hit(memory, "freeze")["until"], hit(memory, "freeze")["expired"]) == ("2026-10-08", True)
    assert "(expired after 2026-10-08)" in memory.recall("freeze").text
    assert hit(memory, "freeze", as_of="2026-10-08")["expired"] is False


def test_an_end_date_belongs_to_its_value(memory):
    assert "It expired after" in memory.note("office", "Berlin", until="2026-01-31").text
    assert memory.note("office", "Berlin").data["until"] is None
    assert memory.note("office", "Berlin", until="2026-12-31").data["until"] == "2026-12-31"
    assert memory.note("office", "Berlin").data["until"] == "2026-12-31"
    assert memory.note("office", "Lyon").data["until"] is None
    with pytest.raises(InputError, match="before date"):
        memory.note("office", "Rome", date="2026-03-01", until="2026-02-01")


def test_an_added_value_holds_beside_the_first(memory):
    memory.note("过敏", "花生", date="2026-01-01")
    added = memory.note("过敏", "虾", add=True)
    assert (added.data["value"], added.data["add"], added.data["status"]) == ("花生; 虾", True, "changed")
    assert "过敏: 花生; 虾" in memory.snapshot()
    for repeat in ("花生", "虾", "花生; 虾"):
        assert memory.note("过敏", repeat).data["status"] == "unchanged"
    assert history(memory, "过敏") == ["花生", "虾"]
    assert values(memory, as_of="2026-02-01") == {"过敏": "花生"}


def test_the_reply_to_a_change_says_how_to_keep_both(memory):
    memory.note("allergy", "peanuts")
    assert "`add: true`" in memory.note("allergy", "shellfish").text
    assert memory.note("allergy", "peanuts", add=True).data["value"] == "shellfish; peanuts"


def test_one_of_several_values_can_end_and_a_new_value_replaces_all(memory, today):
    for allergy in ("peanuts", "eggs", "shellfish"):
        memory.note("allergy", allergy, add=True)
    assert memory.note("allergy", "eggs", retire=True).data["value"] == "peanuts; shellfish"
    memory.note("allergy", "pollen", add=True, until="2026-10-31")
    today[0] = datetime(2026, 11, 1, tzinfo=UTC)
    assert values(memory) == {"allergy": "peanuts; shellfish"}
    assert "pollen" not in memory.snapshot()
    assert memory.note("allergy", "none").data["value"] == "none"
    memory.note("allergy", retire=True)
    assert memory.note("allergy", "cats", add=True).data["value"] == "cats"


def test_a_value_added_in_a_project_hides_none_of_the_users(memory, home):
    memory.note("allergy", "peanuts")
    memory.note("reviewers", "one")
    shop = memory.view(cwd=home / "shop")
    shop.note("allergy", "shellfish", add=True)
    assert shop.note("reviewers", "two", add=True, scope="project").data["value"] == "one; two"
    assert values(memory.view(cwd=home / "blog")) == {"allergy": "peanuts; shellfish", "reviewers": "one"}


def test_a_named_file_that_has_gone_is_pointed_out_in_any_clone(memory, home):
    shop = repository(home / "shop", "git@example.org:team/shop")
    for name in ("deploy/run.sh", "Makefile", "文档/部署.md", "src/app.py", "docs/index.md"):
        write(shop / name, "")
    session = memory.view(cwd=shop / "src")
    session.note("deploy", "见deploy/run.sh和`文档/部署.md`, the docs, Makefile, app.py:12 and never/there.txt.")
    assert hit(session, "deploy")["missing_files"] == []

    (shop / "deploy/run.sh").unlink()
    assert hit(session, "deploy")["missing_files"] == ["deploy/run.sh"]
    for text in (session.recall("deploy").text, session.snapshot()):
        assert "missing from the repository now: deploy/run.sh" in text
    clone = memory.view(cwd=repository(home / "clone", "https://example.org/team/shop.git"))
    assert set(hit(clone, "deploy")["missing_files"]) == {"deploy/run.sh", "Makefile", "文档/部署.md", "src/app.py"}
    assert hit(memory, "deploy")["missing_files"] == []


def test_files_are_checked_in_the_worktree_at_hand_and_never_outside_it(memory, home):
    shop = repository(home / "shop")
    git(shop, "commit", "--allow-empty", "-m", "start")
    git(shop, "worktree", "add", home / "tree")
    write(home / "tree/new.py", "")
    write(home / "outside.txt", "")
    noted = memory.view(cwd=home / "tree").note("layout", f"new.py, ../outside.txt and {home / 'outside.txt'}")
    assert noted.data["history"][0]["files"] == ["new.py"]
    assert hit(memory.view(cwd=shop), "layout")["missing_files"] == ["new.py"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("deploy day", "deployment day"),
        ("test command", "command to run tests"),
        ("editor", "preferred editor"),
        ("staging database host", "staging db host"),
        ("package manager", "node package manager"),
        ("发布分支", "发布用的分支"),
        ("包管理器", "包管理工具"),
    ],
)
def test_a_new_note_is_told_of_a_similar_subject_and_nothing_is_merged(memory, old, new):
    first = memory.note(old, "one").data["id"]
    second = memory.note(new, "two")
    assert second.data["similar"] == [{"id": first, "fact": old}]
    assert f"Similar subjects: {old}: one [{first}]" in second.text
    assert values(memory) == {old: "one", new: "two"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("editor", "editor theme"),
        ("redis port", "redis password"),
        ("room 1 key", "room 2 key"),
        ("生产库地址", "测试库地址"),
    ],
)
def test_different_things_are_not_called_similar(memory, old, new):
    memory.note(old, "one")
    assert memory.note(new, "two").data["similar"] == []


def test_a_subject_that_is_anothers_cue_is_similar(memory):
    memory.note("deploy day", "Tuesday", cues=["release day"])
    assert [one["fact"] for one in memory.note("release day", "Thursday").data["similar"]] == ["deploy day"]


def test_either_script_of_chinese_finds_the_other(memory):
    memory.note("数据库备份", "每天凌晨之后")
    memory.note("發佈流程", "先跑測試")
    assert values(memory, "數據庫備份") == values(memory, "之後") == {"数据库备份": "每天凌晨之后"}
    assert values(memory, "测试") == {"發佈流程": "先跑測試"}


def test_a_long_value_shows_where_it_matched_and_is_whole_by_id(memory):
    value = "很长的说明。" * 1500 + "最后要关掉维护模式"
    id = memory.note("步骤", value).data["id"]
    assert "最后要关掉维护模式" in memory.recall("维护模式").text
    assert "recall its id for the whole value" in memory.recall("步骤").text
    assert value in memory.recall(id).text


@pytest.mark.slow
def test_the_command_takes_them_all():
    cli_json("note", "allergy", "peanuts")
    noted = cli_json("note", "allergy", "eggs", "--add", "--kind", "fact", "--cue", "a,b", "--until", "2999-01-01")
    assert (noted["value"], noted["cues"], noted["history"][-1]["until"]) == ("peanuts; eggs", ["a", "b"], "2999-01-01")
