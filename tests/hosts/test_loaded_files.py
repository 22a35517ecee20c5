"""A host is not handed again the imported facts that it loads from their file by itself."""

import re

import pytest
from support import repository, write
from support.imported import hits

RULES = "## Rules\n- Never rebase the **zanzibar** branch\n- 金额一律用整数\n"


@pytest.fixture
def shop(home):
    return repository(home / "shop", origin="git@example.org:team/shop.git")


@pytest.mark.parametrize(
    ("name", "loaded_by"),
    [
        ("shop/CLAUDE.md", {"claude-code", "dsh", "copilot"}),
        ("shop/AGENTS.md", {"codex", "dsh", "opencode", "copilot", "cursor", "qwen"}),
        ("shop/GEMINI.md", {"gemini", "copilot"}),
        ("shop/QWEN.md", {"qwen"}),
        ("shop/docs/CLAUDE.md", set()),
        (".claude/CLAUDE.md", {"claude-code"}),
        (".codex/AGENTS.md", {"codex"}),
    ],
)
def test_only_the_hosts_that_do_not_load_a_file_are_handed_its_entries(open_memory, home, shop, name, loaded_by):
    open_memory().import_from("markdown", write(home / name, RULES))
    for host in ("", "claude-code", "codex", "dsh", "opencode", "copilot", "cursor", "gemini", "qwen"):
        memory = open_memory(host=host, cwd=shop, session=f"of-{host}")
        handed = memory.snapshot() + memory.auto_recall("May I rebase the zanzibar branch?")
        assert ("zanzibar" not in handed) == (host in loaded_by), host
        assert hits(memory, "zanzibar")


def test_what_leaves_the_file_or_is_changed_is_handed_over(open_memory, home, shop):
    memory = open_memory(host="claude-code", cwd=shop)
    write(shop / "CLAUDE.md", "@AGENTS.md\n")
    memory.import_from("markdown", write(shop / "AGENTS.md", RULES + "- Use tabs\n"))
    write(shop / "AGENTS.md", RULES)
    memory.note(id=hits(memory, "整数")[0]["id"], value="金额一律用小数")
    shown = memory.snapshot()
    assert ["zanzibar" in shown, "Use tabs" in shown, "小数" in shown] == [False, True, True]


@pytest.mark.parametrize(
    ("host", "name", "settings_file", "settings"),
    [
        ("claude-code", "CLAUDE.md", "shop/.claude/settings.json", '{"claudeMdExcludes": ["**"]}'),
        ("codex", "AGENTS.md", ".codex/config.toml", "project_doc_max_bytes = 0"),
        ("gemini", "GEMINI.md", ".gemini/settings.json", '{"context": {"fileName": "AGENTS.md"}}'),
        ("qwen", "QWEN.md", "shop/.qwen/settings.json", '{"context": {"fileName": "AGENTS.md"}}'),
    ],
)
def test_a_host_that_is_set_to_load_other_files_is_handed_all(
    open_memory, home, shop, host, name, settings_file, settings
):
    write(home / settings_file, settings)
    memory = open_memory(host=host, cwd=shop)
    memory.import_from("markdown", write(shop / name, RULES))
    assert "zanzibar" in memory.snapshot()


def test_claude_code_is_handed_its_own_notes_once_its_auto_memory_is_off(open_memory, home, shop):
    notes = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(shop)) / "memory"
    open_memory().import_from("claude-code", write(notes / "MEMORY.md", RULES))
    assert "zanzibar" not in open_memory(host="claude-code", cwd=shop, session="before").snapshot()
    write(home / ".claude/settings.json", '{"autoMemoryEnabled": false}')
    assert "zanzibar" in open_memory(host="claude-code", cwd=shop, session="after").snapshot()


def test_an_entry_of_two_files_is_withheld_from_the_hosts_of_both(open_memory, shop):
    for name in ("AGENTS.md", "CLAUDE.md"):
        write(shop / name, RULES)
    open_memory().import_from("markdown", shop)
    for host in ("claude-code", "codex"):
        assert "zanzibar" not in open_memory(host=host, cwd=shop).snapshot()
