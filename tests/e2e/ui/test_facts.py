"""The list of facts."""

import re

import pytest
from playwright.sync_api import expect
from support import write
from support.browsing import (
    SHOP,
    follow,
    visit,
)

pytestmark = pytest.mark.slow


def test_search_and_filters_apply_as_they_change(facts, page):
    shown = page.locator(".facts .value")
    expect(shown).to_have_text(["main", "paper", "uv"])
    page.keyboard.type("发布")
    expect(shown).to_have_text(["main"])
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_label("As of").fill("2026-03-15")
    expect(shown).to_have_text(["release"])
    page.reload()
    expect(shown).to_have_text(["release"])
    page.get_by_role("searchbox").fill("nothing like it")
    follow(page, page.get_by_role("link", name="Clear the search"))
    page.get_by_label("Tag").select_option("写作")
    expect(shown).to_have_text(["paper"])
    page.get_by_label("Tag").select_option("")
    for project, expected in ((SHOP, ["main"]), ("", ["uv"])):
        page.get_by_role("combobox", name="Project").select_option(value=project)
        expect(shown).to_have_text(expected)


def test_facts_are_filtered_by_kind_and_state(memory, root, page):
    write(root / "facts.yaml", "- fact: 编辑器\n  value: vim\n")
    memory.note("编辑器", "helix", date="2026-01-05")
    memory.note("语言", "用中文回答", kind="rule")
    memory.note("休假", "在杭州", date="2026-01-01", until="2026-01-09")
    memory.note(id=memory.note("shell", "zsh").data["id"], retire=True)
    memory.forget(memory.note("住址", "西湖边").data["id"])
    page.get_by_label("Kind").select_option("Rule")
    expect(page.locator(".subject")).to_have_text(["语言"])
    page.get_by_label("Kind").select_option("")
    for state, subject in {"disputed": "编辑器", "expired": "休假", "retired": "shell", "forgotten": "住址"}.items():
        page.get_by_label("State").select_option(state)
        expect(page.locator(".subject")).to_have_text([subject])
        expect(page.locator(".facts .badge").first).to_contain_text(state)


def test_each_of_400_facts_is_reached_by_paging(root, page):
    write(
        root / "facts.yaml", "".join(f"- {{fact: subject {n}, value: v, date: {1600 + n}-01-01}}\n" for n in range(400))
    )
    page.keyboard.type("subject")
    expect(page.locator("[rel=next]")).to_have_attribute("href", re.compile("q=subject&"))
    seen = page.locator(".subject").all_text_contents()
    for _ in range(3):
        follow(page, page.get_by_role("link", name="Next"))
        seen += page.locator(".subject").all_text_contents()
    assert len(set(seen)) == 400
    expect(page.locator("#summary")).to_contain_text("400 facts · showing 301 to 400")
    expect(page.get_by_role("link", name="Next")).to_have_count(0)
    visit(page, "Facts")
    follow(page, page.get_by_role("link", name="Last"))
    expect(page.locator(".subject").last).to_have_text("subject 0")
