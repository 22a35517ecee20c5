"""`dshmem import markdown`. The files and the people in them are invented."""

import os
import re

import pytest
from support import cli, repository, write
from support.imported import hits

INSTRUCTIONS = """\
# CLAUDE.md

This file provides guidance to Claude Code (claude.ai/code) when working with code in this repository.

@docs/more.md
<!-- for maintainers -->

## Layout

The API lives in `src/api`.

## 🎨 Code style

- Tabs for indents
  - even in YAML
- 金额一律用整数

## Releases

Never:
- push to main
- tag by hand

1. Build
2. Publish

Check it with
```sh
# no heading
make check
```
"""
ENTRIES = {
    "The API lives in `src/api`.": "fact",
    "Tabs for indents\n  - even in YAML": "rule",
    "金额一律用整数": "rule",
    "Never:\n- push to main\n- tag by hand": "rule",
    "1. Build\n2. Publish": "fact",
    "Check it with\n```sh\n# no heading\nmake check\n```": "fact",
}
PROFILE = """\
# USER.md - About Your Human

- **Name:** Mira Invented
- **Pronouns:** _(optional)_
- **Timezone:** Europe/Oslo
- **Notes:**
"""


def values(memory, key):
    return {hit["value"]: hit[key] for hit in hits(memory, all_projects=True)}


@pytest.mark.parametrize(
    "resave",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: re.sub(r"(?<=\s)- ", "* ", text),
        lambda text: re.sub(r"(?<=\s)- ", "+ ", text),
        lambda text: re.sub(r"(?<=\s)- ", "• ", text),
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace(" Build", "\xa0Build").replace("## ", "##\xa0"),
    ],
    ids=["plain", "windows", "cr", "stars", "pluses", "dots", "trailing spaces", "no-break spaces"],
)
def test_each_entry_is_a_fact_however_the_file_was_saved(memory, home, resave):
    path = write(home / ".claude/CLAUDE.md", resave(INSTRUCTIONS).encode())
    memory.import_from("markdown", path)
    assert values(memory, "kind") == ENTRIES
    assert values(memory, "fact")["金额一律用整数"] == "Code style 金额一律用整数"
    assert values(memory, "source")["金额一律用整数"] == ["markdown:~/.claude/CLAUDE.md, line 16"]
    assert memory.import_from("markdown", write(path, INSTRUCTIONS)).data["imported"] == 0


@pytest.mark.parametrize(
    ("name", "project"),
    [
        ("shop/AGENTS.md", "example.org/team/shop"),
        ("shop/docs/notes.md", "example.org/team/shop"),
        ("plain/.claude/CLAUDE.md", "{home}/plain"),
        ("AGENTS.md", None),
        (".codex/AGENTS.md", None),
        (".openclaw/workspace/MEMORY.md", None),
        ("basic-memory/coffee.md", None),
    ],
)
def test_a_file_in_a_repository_belongs_to_it_and_one_at_home_applies_everywhere(memory, home, name, project):
    repository(home / "shop", origin="git@example.org:team/shop.git")
    repository(home / ".openclaw/workspace")
    memory.import_from("markdown", write(home / name, "- Be brief\n"))
    assert values(memory, "project") == {"Be brief": project and project.format(home=home)}


def test_hermes_entries_are_cut_at_their_sign(memory, home):
    write(home / ".hermes/memories/USER.md", "用户住在杭州。\n§\nHas\xa0two cats. \n* one is grey\n§\n")
    write(home / ".hermes/skills/x/SKILL.md", "No memory.")
    assert "Imported 2 facts" in cli("import", "markdown", home / ".hermes").stdout
    assert set(values(memory, "fact")) == {"用户住在杭州。", "Has two cats.\n- one is grey"}


def test_a_labelled_entry_goes_by_its_label_and_follows_the_file(memory, home):
    path = write(home / ".openclaw/workspace/USER.md", PROFILE)
    os.utime(path, (1_700_000_000,) * 2)
    memory.import_from("markdown", path)
    assert values(memory, "fact") == {"Mira Invented": "user Name", "Europe/Oslo": "user Timezone"}
    memory.import_from("markdown", write(path, PROFILE.replace("Oslo", "Rome")))
    assert values(memory, "fact") == {"Mira Invented": "user Name", "Europe/Rome": "user Timezone"}


def test_basic_memorys_observations_keep_their_tags(memory, home):
    note = "---\ntitle: Search\ntags: [design]\n---\n## Observations\n- [decision] We chose SQLite #storage #本地\n"
    write(home / "basic-memory/specs/search.md", note + "## Relations\n- depends_on [[Index]]\n")
    memory.import_from("markdown", home / "basic-memory")
    assert values(memory, "tags") == {
        "We chose SQLite": ["decision", "storage", "本地", "design"],
        "depends_on [[Index]]": ["relation", "design"],
    }


def test_a_huge_entry_arrives_in_parts_and_a_secret_in_none(memory, home, root):
    text = "- **db password:** hunter2xyz\n\n" + "".join(f"word{n} " for n in range(4_000))
    assert memory.import_from("markdown", write(home / "MEMORY.md", text)).data["skipped"] == []
    assert hits(memory, "word3999")
    assert "hunter2xyz" not in (root / "facts.yaml").read_text()


def test_a_checkbox_hides_no_tags_and_a_long_title_is_cut_between_words(memory, home):
    title = "Analysis of what the nightly search index rebuild can and cannot do"
    memory.import_from("markdown", write(home / "note.md", f"# {title}\n- [x] [goal] Works offline #本地\n"))
    assert values(memory, "tags") == {"[x] Works offline": ["goal", "本地"]}
    assert values(memory, "fact") == {"[x] Works offline": f"{title.removesuffix(' cannot do')} Works offline"}


def test_each_label_of_a_paragraph_is_an_entry_and_a_daily_note_has_its_date(memory, home):
    memory.import_from(
        "markdown", write(home / "memory/2025-05-23.md", "**Goal**: ship\n**范围**：后端\n\nIt rained.\n")
    )
    dates = {value: history[0]["date"] for value, history in values(memory, "history").items()}
    assert dates == dict.fromkeys(["ship", "后端", "It rained."], "2025-05-23")


def test_a_template_that_hermes_took_over_is_left_out(memory, home):
    pieces = ["Context: _(What do they care about?)_", "Context: ---", "Context: 喜欢简单的方案"]
    memory.import_from("markdown", write(home / ".hermes/memories/USER.md", "\n§\n".join(pieces)))
    assert list(values(memory, "fact")) == pieces[2:]


def test_a_list_of_orders_is_a_rule_whatever_leads_into_it(memory, home):
    text = "## Changes\nWhen editing code:\n- Match its style.\n- Don't reformat it.\n"
    memory.import_from("markdown", write(home / "AGENTS.md", text))
    assert list(values(memory, "kind").values()) == ["rule"]


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("AGENTS.md", "# Shop\n## Core Directives\n- **Types**: strict everywhere", "rule"),
        ("AGENTS.md", "Key principles:\n- Small functions\n- Few layers", "rule"),
        ("AGENTS.md", "Forbidden in billing: direct SQL.", "rule"),
        ("AGENTS.md", "Read `ROLE.md` first.", "rule"),
        ("AGENTS.md", "Read replicas lag by a second.", "fact"),
        ("CLAUDE.md", "> 这是商店的后端。\n> 所有注释使用**中文**。", "rule"),
        ("CLAUDE.md", "| 字段 | 说明 |\n|---|---|\n| id | 主键。必须唯一 |", "fact"),
        ("USER.md", "## 沟通偏好\n- **长度**: 三句以内", "rule"),
        ("USER.md", "## 用户偏好\n- 喜欢绿茶", "fact"),
        ("MEMORY.md", "## 基础\n- 回复风格：直接给结论", "rule"),
        ("MEMORY.md", "## Communication style\n- Short, with no emoji", "rule"),
        ("MEMORY.md", "## Firewall rules\n- Port 22 is open", "fact"),
        ("chess.md", "## Rules\n- White moves first", "fact"),
        ("naming.md", "## Naming rules\n1. **Use dashes:** no spaces\n2. No dates", "rule"),
        ("AGENTS.md", "# Shop Directives\nThe API lives in `src/api`.", "fact"),
        ("AGENTS.md", "# Shop Directives\n## Layout\n- The API lives in `src/api`", "fact"),
        ("AGENTS.md", "# Shop Directives\n- Tabs for indents", "rule"),
        ("AGENTS.md", "## Start\n# Framework Guidelines\n## Versions\n- PHP 8", "fact"),
        ("AGENTS.md", "## Conventions\n### Git\n- One topic to a commit", "rule"),
        ("AGENTS.md", "## Rules\nFor more details, see the wiki.", "fact"),
        ("AGENTS.md", "Prices are cached. If one looks\nwrong, do **not** edit it by hand.", "rule"),
        ("AGENTS.md", "**Mandatory steps:**\n1. Lint\n2. Push", "rule"),
        ("AGENTS.md", "Assets sync by themselves:\n- On each save\n- No upload needed", "fact"),
        ("AGENTS.md", "## 红线\n- 客户数据留在内网", "rule"),
        ("AGENTS.md", "## 格式\n- 邮件：不使用表格", "rule"),
        ("AGENTS.md", "## 格式\n- 旧版不支持表格", "fact"),
        ("USER.md", "Tools: vim, tmux. Likes small diffs. NEVER force-push.\n§\n", "rule"),
        ("USER.md", "User likes short replies. Avoid long openings.\n§\n", "rule"),
        ("USER.md", "Lives in Oslo. Never been to Asia. Always eats late.\n§\n", "fact"),
        ("MEMORY.md", "Installs: requires explicit approval.\n§\n", "rule"),
        ("MEMORY.md", "主机是 Ubuntu。端口 8002。改配置前必须备份。\n§\n", "rule"),
        ("MEMORY.md", 'The job failed. Its log said: "Stop. Do not retry."\n§\n', "fact"),
        ("MEMORY.md", "- 用 Vue 重写了首页", "fact"),
    ],
)
def test_an_instruction_is_a_rule_and_nothing_else_is(memory, home, name, text, kind):
    memory.import_from("markdown", write(home / name, text))
    assert list(values(memory, "kind").values()) == [kind]


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("## Ports\n| Name | Number |\n|---|---|\n| web | 80 |", "Ports"),
        ("## Commands\n```sh\n# start it\nmake run\n```", "Commands"),
        ("## Stack\n- Database: Postgres with two replicas", "Stack Database"),
        ("## 资料\n- 城市: 杭州", "资料 城市"),
        ("## 资料\n- 备份:每晚 rsync 到 NAS,保留一周", "资料 备份"),
        ("## 资料（待补充）\n- 订单数据的唯一来源是仓库，别处都是副本", "资料 订单数据的唯一来源是仓库"),
        ("## 资料\n- 读了 3 本 Rust 入门书，都很厚", "资料 读了 3 本 Rust 入门书"),
        ("## Billing\n### Other\n- Invoices go monthly", "Billing Invoices go monthly"),
        ("## Do not\n### Tests\n- Mock the database", "Do not Tests Mock database"),
        ("## Do not\n### Tests\n- Never mock the database", "Tests Never mock database"),
        ("---\ntitle: Search\n---\n# On search\n## Summary\nIt went well.", "Search Summary went well"),
        ("## Team\n> **Lead**: Mira Invented", "Team Lead"),
        ("## Team\n- Mira prefers not flying at night", "Team Mira prefers not flying"),
        ("## Team\n_只在私聊中加载_", "Team 只在私聊中加载"),
        ("## Team\n- **Mascot:** 🦊", "Team Mascot"),
    ],
)
def test_a_subject_says_what_its_entry_is_about(memory, home, text, subject):
    memory.import_from("markdown", write(home / "notes.md", text))
    assert list(values(memory, "fact").values()) == [subject]


def test_the_items_of_a_long_list_are_named_by_their_own_words(memory, home):
    items = "".join(f"- Pump {n}: {'runs well, ' * 30}\n" for n in range(8))
    memory.import_from("markdown", write(home / "notes.md", f"## Plant\nKey findings of the spring audit:\n{items}"))
    assert set(values(memory, "fact").values()) == {f"Plant Key findings Pump {n}" for n in range(8)}


def test_the_first_rules_of_a_long_file_are_the_ones_shown_even_if_labelled(memory, home):
    rules = "".join(f"- Never do thing {n}\n" for n in range(400))
    path = write(home / "AGENTS.md", f"## Rules\n- **Types**: strict everywhere\n{rules}")
    os.utime(path, (1_700_000_000,) * 2)
    memory.import_from("markdown", path)
    assert "Rules Types: strict everywhere" in memory.preview("")


def test_a_masked_secret_is_reported_only_when_its_entry_is_stored(memory, home):
    path = write(home / "MEMORY.md", "- db password: hunter2xyz\n")
    assert [memory.import_from("markdown", path).data["masked"] for _ in range(2)] == [True, False]


def test_a_value_corrected_by_hand_stays_when_another_entry_of_its_file_changes(memory, home, root):
    path = write(home / "USER.md", "- **City:** Oslo\n- Has two cats\n")
    memory.import_from("markdown", path)
    stored = root / "facts.yaml"
    write(stored, stored.read_text("utf-8").replace("Oslo", "Rome").replace("Has two cats", "Has one cat"))
    assert set(values(memory, "fact")) == {"Rome", "Has one cat"}
    memory.import_from("markdown", write(path, path.read_text() + "- 喜欢绿茶\n"))
    assert set(values(memory, "fact")) == {"Rome", "Has one cat", "喜欢绿茶"}
