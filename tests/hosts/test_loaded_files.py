"""A host is not handed again the imported facts that it loads from their file by itself."""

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
        ("shop/CLAUDE.md", {"claude-code", "dsh", "opencode", "copilot"}),
        ("shop/AGENTS.md", {"codex", "dsh", "opencode", "copilot", "cursor", "qwen"}),
        ("shop/GEMINI.md", {"gemini", "copilot"}),
        ("shop/QWEN.md", {"qwen"}),
        ("shop/docs/CLAUDE.md", set()),
        (".claude/CLAUDE.md", {"claude-code", "opencode"}),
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
