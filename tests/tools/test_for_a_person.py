"""What `Memory` offers a person's interface: the review lists, the brief, previews and candidates."""

import pytest
from support import cli, contents, repository, values, write

from dshmem_core import InputError, StoreError

SHOP = "example.org/team/shop"


def subjects(facts):
    return [fact["fact"] for fact in facts]


@pytest.fixture
def shop(home):
    return repository(home / "shop", "git@example.org:team/shop.git")


def test_review_lists_disputes_twins_expired_facts_and_missing_files(memory, root, shop):
    write(root / "facts.yaml", "- fact: 编辑器\n  value: vim\n")
    memory.note("编辑器", "helix", date="2026-01-05")
    memory.note("休假", "在杭州", date="2026-01-01", until="2026-01-09")
    memory.note("production database host", "db1")
    here = memory.view(cwd=shop)
    here.note("prod db host", "db2")
    for name in ("deploy.sh", "build.sh"):
        write(shop / name, "")
        id = here.note(name.removesuffix(".sh"), f"run {name}").data["id"]
    (shop / "build.sh").unlink()

    found = memory.review().data
    assert (subjects(found["disputed"]), subjects(found["expired"])) == (["编辑器"], ["休假"])
    assert [subjects(pair) for pair in found["twins"]] == [["prod db host", "production database host"]]
    assert [(fact["fact"], fact["missing_files"]) for fact in found["missing_files"]] == [("build", ["build.sh"])]
    alone = memory.review(id=id).data
    assert (alone["twins"], alone["missing_files"]) == ([], found["missing_files"])
    assert "missing from the repository now: build.sh" in memory.preview(SHOP)


def test_a_file_is_not_missing_while_any_checkout_has_it(memory, shop, home):
    other = repository(home / "other", "git@example.org:team/shop.git")
    write(shop / "deploy.sh", "")
    memory.view(cwd=shop).note("deploy", "run deploy.sh")
    memory.view(cwd=other).note("branch", "main")
    assert memory.review().data["missing_files"] == []


def test_review_reaches_the_oldest_twins_in_steps(memory, root):
    old = "".join(f"- {{fact: {name}, value: x, date: 2020-01-01}}\n" for name in ("pkg manager", "package manager"))
    write(root / "facts.yaml", old + "".join(f"- {{fact: s{n}, value: v, date: 2026-01-01}}\n" for n in range(600)))
    first = memory.review().data
    rest = memory.review(offset=first["next_offset"]).data
    assert (len(first["twins"]), len(rest["twins"]), rest["next_offset"]) == (0, 1, None)


def test_a_preview_of_a_message_records_nothing(memory, root, home):
    memory.view(project=SHOP).note("灰度发布", "周四晚上" + "，先看监控" * 60)
    write(root / "config.yaml", "snapshot_bytes: 1000\n")
    before = contents(root)
    for _ in range(2):
        assert "周四晚上" in memory.preview_recall(SHOP, "灰度发布是什么时候？")
    assert memory.preview_recall("", "灰度发布是什么时候？") == ""
    assert "private" in memory.preview_recall(SHOP, "#nomem 灰度发布")
    assert contents(root) == before
    assert not list((home / "cache").rglob("handouts"))


def test_the_brief_is_edited_unless_it_has_changed_meanwhile(memory, root):
    empty = memory.brief_text().data
    first = memory.edit_brief("- 在写方案\n\n## pinned\n- 用中文回答", version=empty["version"]).data
    assert (first["status"], first["text"]) == ("changed", "- 在写方案\n\n## pinned\n- 用中文回答")
    assert "用中文回答" in memory.snapshot()

    late = memory.edit_brief("- something else", version=empty["version"])
    assert (late.ok, late.data["status"], late.data["text"]) == (False, "clash", first["text"])
    assert memory.edit_brief(first["text"], version=first["version"]).data["status"] == "unchanged"
    assert memory.edit_brief("", version=first["version"]).data["text"] == ""
    (archived,) = root.glob("log/brief-*.md")
    assert "在写方案" in archived.read_text("utf-8")


def test_an_edit_of_the_brief_masks_new_secrets_and_leaves_other_lines_as_they_are(memory, root):
    write(root / "brief.md", "<!-- mine -->\r\n- wifi password: butterfly9\r\n- uses vim\r\n")
    shown = memory.brief_text().data
    assert "butterfly9" not in shown["text"]
    typed = shown["text"].replace("uses vim", "db password: hunter2x9")
    assert memory.edit_brief(typed, version=shown["version"]).data["masked"]
    saved = (root / "brief.md").read_bytes()
    assert saved.startswith(b"<!-- mine -->\r\n")
    assert b"- wifi password: butterfly9\r\n- db password: " in saved
    assert b"hunter2x9" not in saved


def test_a_brief_that_cannot_be_read_is_not_written_over(memory, root):
    version = memory.brief_text().data["version"]
    write(root / "brief.md", "简报".encode("gbk"))
    with pytest.raises(StoreError, match=r"brief\.md"):
        memory.edit_brief("new", version=version)


def test_a_rejected_candidate_can_be_put_back(memory):
    id = memory.candidate("喜欢表情符号").data["id"]
    memory.reject(id)
    assert subjects(memory.candidates(status="rejected").data["candidates"]) == ["喜欢表情符号"]
    memory.reconsider(id)
    (pending,) = memory.candidates().data["candidates"]
    assert (pending["id"], pending["rejected_at"]) == (id, "")
    memory.promote(id)
    with pytest.raises(InputError, match="is promoted, not rejected"):
        memory.reconsider(id)


def test_a_candidate_with_no_value_never_replaces_a_facts_value(memory):
    memory.note("发布分支", "stable")
    id = memory.view(project=SHOP).candidate("发布分支").data["id"]
    assert memory.candidates().data["candidates"][0]["replaces"]["value"] == "stable"
    assert "Give a value" in cli("promote", id, "--all-projects", ok=False).stderr
    assert values(memory) == {"发布分支": "stable"}
