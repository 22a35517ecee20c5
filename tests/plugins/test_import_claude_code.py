"""`dshmem import claude-code`. The notes and projects are invented."""

import json
import os
import re

import pytest
from support import repository, write
from support.imported import hits, statements

TOPIC = """\
---
name: release-branch
description: Which branch releases come from
metadata:
  node_type: memory
  type: project
  originSessionId: 00000000-0000-4000-8000-000000000001
  modified: 2026-09-01T08:00:00.000Z
---
Releases are cut from stable.
"""
INDEX = """\
# Memory

- [Release branch](release.md) — where releases come from
## Build
- Use pnpm,
  never npm
- 测试很慢

Run this first:
```sh
# not a heading

- nor an item
```
"""


def claude_project(home, folder, files, *, transcript=True):
    project = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(folder))
    if transcript:
        write(project / "s1.jsonl", '{"type":"summary"}\n' + json.dumps({"type": "user", "cwd": str(folder)}) + "\n")
    for name, text in files.items():
        write(project / "memory" / name, text)
    return project / "memory"


@pytest.mark.parametrize("resave", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_claude_code_topic_files_and_the_notes_in_an_index_arrive(memory, home, resave):
    files = {"MEMORY.md": INDEX, "release.md": TOPIC, "plain.md": "No front matter.\n"}
    files["style.md"] = "---\nname: style\ndescription: Rule: be brief\ntype: feedback\n---\n\nShort answers.\n"
    folder = claude_project(home, home / "shop", {name: resave(text) for name, text in files.items()})
    os.utime(folder / "plain.md", (1_700_000_000,) * 2)
    assert memory.import_from("claude-code", folder).text.startswith("Imported 6 facts; 0 already present, 0 skipped.")
    assert statements(memory) == [
        ("Build", INDEX[INDEX.index("Run this") :].strip()),
        ("Build", "Use pnpm,\n  never npm"),
        ("Build", "测试很慢"),
        ("plain", "No front matter."),
        ("release-branch", "Which branch releases come from\nReleases are cut from stable."),
        ("style", "Rule: be brief\nShort answers."),
    ]
    (release,) = hits(memory, tags=["project"])
    (style,) = hits(memory, tags=["feedback"])
    assert release["history"][0]["at"] == "2026-09-01T08:00:00.000Z"
    assert "8000-000000000001" in release["source"][0]
    assert style["kind"] == "rule"
    assert hits(memory, "No front matter")[0]["history"][0]["date"] == "2023-11-14"

    memory.note(id=hits(memory, "No front matter")[0]["id"], retire=True)
    (folder / "plain.md").touch()
    assert memory.import_from("claude-code", home / ".claude").data["already_present"] == 6


@pytest.mark.parametrize("transcript", [True, False])
def test_one_projects_notes_stay_in_it_and_the_users_apply_everywhere(memory, home, transcript):
    shop = repository(home / "my-shop", origin="git@example.org:team/shop.git")
    blog = home / "my" / "博客"
    blog.mkdir(parents=True)
    for folder in (shop, blog):
        role = f"---\nname: role\ntype: user\n---\nRole seen in {folder.name}\n"
        files = {"release.md": TOPIC.replace("stable", folder.name), "role.md": role}
        claude_project(home, folder, files, transcript=transcript)
    assert memory.import_from("claude-code", home / ".claude/projects").data["imported"] == 4
    for here, other in ((shop, blog), (blog, shop)):
        shown = memory.view(cwd=here).snapshot()
        assert f"cut from {here.name}" in shown
        assert f"cut from {other.name}" not in shown
        assert shown.count("Role seen in") == 2
    assert hits(memory, "cut from my-shop")[0]["project"] == "example.org/team/shop"


def test_notes_of_an_unknown_project_are_found_but_never_injected(memory, home):
    for name in ("商店", "博客"):  # Claude Code gives both one name
        (home / name).mkdir()
    folder = claude_project(home, home / "商店", {"release.md": TOPIC}, transcript=False)
    assert "Nothing shows whose notes" in memory.import_from("claude-code", folder).text
    assert hits(memory, "stable")
    assert not any("stable" in memory.view(cwd=home / name).snapshot() for name in ("商店", "博客", ""))


def test_a_scope_moves_notes_out_of_their_stand_in(memory, home):
    folder = write(home / ".claude/projects/-gone-shop/memory/MEMORY.md", "- 发布分支叫 stable").parent
    memory.import_from("claude-code", folder)
    shop = memory.view(cwd=repository(home / "shop", origin="git@example.org:team/shop.git"))
    assert shop.import_from("claude-code", folder, scope="project").data["moved"] == 1
    assert [hit["project"] for hit in hits(memory, all_projects=True)] == ["example.org/team/shop"]


def test_a_bad_claude_code_file_is_named_and_the_rest_arrive(memory, home):
    files = {"release.md": TOPIC, "empty.md": "", "gbk.md": b"ok\n" + "发布分支".encode("gbk")}
    result = memory.import_from("claude-code", claude_project(home, home / "shop", files))
    assert result.data["imported"] == 1
    assert "gbk.md: line 2: not UTF-8" in result.text
    assert "empty.md" in result.text


def test_notes_that_are_kept_in_a_repository_belong_to_it(memory, home):
    shop = repository(home / "shop", origin="git@example.org:team/shop.git")
    write(shop / ".claude/memory/release.md", TOPIC)
    assert not memory.import_from("claude-code", shop).data["warnings"]
    assert {hit["project"] for hit in hits(memory, all_projects=True)} == {"example.org/team/shop"}


def imported_topic(memory, home, note_type, body):
    """The hits, by subject, of one topic file named `log`."""
    text = f"---\nname: log\ndescription: What we know\ntype: {note_type}\n---\n{body}"
    folder = claude_project(home, home / "shop", {"log.md": text})
    memory.import_from("claude-code", folder)
    assert memory.import_from("claude-code", folder).data["imported"] == 0
    return {hit["fact"]: hit for hit in hits(memory, all_projects=True)}


SECTIONS = "# 踩坑\n" + "".join(f"## ⚠️ {name}\n{'It broke once. ' * 8}\n" for name in ("编码", "CORS", "Fonts"))


def test_a_topic_file_of_several_sections_has_a_fact_for_each(memory, home):
    assert set(imported_topic(memory, home, "project", SECTIONS)) == {"log", "log 编码", "log CORS", "log Fonts"}


def test_one_piece_of_feedback_stays_whole(memory, home):
    assert set(imported_topic(memory, home, "feedback", SECTIONS)) == {"log", "log details"}


def test_a_topic_file_that_lists_many_named_matters_has_a_fact_for_each(memory, home):
    body = "".join(f"- **Tool {n}**: it is set up, and it works well.\n" for n in range(8))
    assert set(imported_topic(memory, home, "reference", body)) == {"log", *(f"log Tool {n}" for n in range(8))}


def test_a_profile_goes_entry_by_entry_and_its_instructions_are_rules(memory, home):
    body = f"# Profile\n## Role\n- Job: {'a very ' * 30}senior baker\n## 协作偏好\n- 先给方案再动手\n"
    found = imported_topic(memory, home, "user", body)
    assert {subject: (hit["kind"], hit["tags"]) for subject, hit in found.items()} == {
        "log": ("fact", ["user"]),
        "log Role Job": ("fact", ["user"]),
        "log 协作偏好 先给方案再动手": ("rule", ["user"]),
    }


def test_an_instruction_in_a_note_on_a_project_is_a_rule_of_its_own(memory, home):
    story = "The sale has ended, and the cron job never ran again. " * 5
    advice = "**How to apply:**\n- Do not restart the cron job.\n- The totals are in `sale.json`.\n- 改价格前必须备份。"
    found = imported_topic(memory, home, "project", f"{story}\n\n{advice}")
    assert {hit["value"] for hit in found.values() if hit["kind"] == "rule"} == {
        "Do not restart the cron job.",
        "改价格前必须备份。",
    }
    assert found["log details"]["value"] == f"{story.strip()}\n\n**How to apply:**\n- The totals are in `sale.json`."


def test_feedback_comes_before_the_instructions_in_notes_on_a_project(memory, home):
    orders = "".join(f"- Never touch the shelf with the number {n} in the warehouse.\n" for n in range(300))
    files = {
        "a.md": "---\ndescription: Ask before deleting\ntype: feedback\nmodified: 2024-01-01\n---\n",
        "b.md": f"---\ndescription: The warehouse\ntype: project\n---\n{orders}",
    }
    memory.import_from("claude-code", claude_project(home, home / "shop", files), scope="user")
    shown = memory.preview("")
    assert "Ask before deleting" in shown
    assert "Never touch the shelf" in shown


def test_a_section_keeps_the_ban_that_it_stands_under_and_an_index_loses_its_blanks(memory, home):
    body = "# 习惯\n## 禁止事项\n### 测试\n- 模拟数据库\n## 代码风格\n- 函数要短\n## 环境\n" + "本机有两块硬盘。" * 30
    memory.import_from("claude-code", write(home / "notes/habits.md", body))
    memory.import_from("claude-code", write(home / "notes/MEMORY.md", "## Index\n- _(none yet)_"))
    assert {hit["fact"]: hit["kind"] for hit in hits(memory, all_projects=True)} == {
        "habits 禁止事项 测试": "rule",
        "habits 代码风格": "rule",
        "habits 环境": "fact",
    }


def test_a_long_name_is_cut_between_words(memory, home):
    name = "The review of the shop's payment application needs the address pay.example.org/review"
    memory.import_from("claude-code", write(home / "a.md", f"---\nname: {name}\n---\nIt does."))
    assert [hit["fact"] for hit in hits(memory)] == [name.rpartition(" ")[0]]
