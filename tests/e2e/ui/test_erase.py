"""Erasing, which shows what will go and asks."""

import pytest
from playwright.sync_api import expect
from support import contents, values, write
from support.browsing import expect_banner, expect_refusal, follow, open_fact, press, visit

pytestmark = pytest.mark.slow


def test_a_fact_is_erased_only_from_the_places_that_were_shown(facts, memory, root, page):
    memory.note("住址", "西湖区灵隐路十八号")
    open_fact(page, "住址")
    before = contents(root)
    follow(page, page.get_by_role("link", name="Erase…"))
    expect(page.locator(".places")).to_contain_text("facts.yaml")
    assert contents(root) == before

    write(root / "brief.md", "- 住在西湖区灵隐路十八号\n")
    press(page, "Erase for good")
    expect_refusal(page, "Nothing was done")
    page.reload()
    expect(page.locator(".places")).to_contain_text("brief.md")
    press(page, "Erase for good")
    expect_banner(page, "Erased from 2 places.")
    expect(page.locator(".subject")).to_have_count(3)
    assert "住址" not in values(memory)
    assert [name for name, data in contents(root).items() if "灵隐路".encode() in data] == []


def test_a_rejected_candidate_is_erased(memory, root, page):
    memory.reject(memory.candidate("可能想换一份工作").data["id"])
    visit(page, "Candidates")
    follow(page, page.get_by_role("link", name="Rejected"))
    follow(page, page.get_by_role("link", name="Erase…"))
    press(page, "Erase for good")
    expect_banner(page, "Erased from")
    assert "换一份工作" not in (root / "candidates.yaml").read_text("utf-8")
