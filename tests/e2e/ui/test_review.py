"""The page for review."""

import pytest
from playwright.sync_api import expect
from support import history, repository, write
from support.browsing import (
    card,
    open_fact,
    press,
    stored,
    visit,
)

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("answer", "holding"), [("This one holds", "编辑器: vim "), ("They all hold", "vim; helix"), ("None holds", "")]
)
def test_a_dispute_is_settled(memory, root, page, answer, holding):
    write(root / "facts.yaml", "- fact: 编辑器\n  value: vim\n")
    memory.note("编辑器", "helix", date="2026-01-05")
    open_fact(page, "编辑器")
    expect(page.get_by_role("button", name="This one holds")).to_have_count(2)
    visit(page, "Review")
    press(page.locator("form").filter(has_text=answer).first, answer)
    expect(card(page, "编辑器").locator(".done")).to_be_visible()
    assert holding in memory.preview("")
    assert stored(memory, "编辑器")["retired"] == (not holding)
    page.reload()
    expect(page.locator(".empty")).to_contain_text("All in order")


def test_twins_expired_facts_and_missing_files_are_dealt_with(memory, home, page):
    shop = repository(home / "shop", "git@example.org:team/shop.git")
    script = write(shop / "deploy.sh", "")
    here = memory.view(cwd=shop)
    here.note("部署", "运行 deploy.sh")
    script.unlink()
    here.note("production database host", "db1", date="2026-01-01")
    here.note("prod db host", "db2")
    memory.note("休假", "在杭州", date="2026-01-01", until="2026-01-09")
    open_fact(page, "部署")
    expect(page.locator(".attention")).to_contain_text("deploy.sh")

    visit(page, "Review")
    press(page.get_by_role("listitem").filter(has_text="db1"), "Merge under this subject")
    press(card(page, "休假"), "It still holds")
    expect(card(page, "部署")).to_contain_text("Missing from the repository now: deploy.sh")
    press(card(page, "部署"), "Retire")
    expect(page.locator(".decided .done")).to_contain_text(["Merged", "It holds again", "Retired"])
    assert history(memory, "production database host") == ["db1", "db2"]
    assert "在杭州" in memory.preview("")
    page.reload()
    expect(page.locator(".empty")).to_contain_text("All in order")
