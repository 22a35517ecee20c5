"""Undoing a run or an import, which shows what will change and asks."""

import pytest
from playwright.sync_api import expect
from support import REPOSITORY, contents, values
from support.browsing import SHOP, expect_banner, expect_refusal, follow, open_fact, press, visit

pytestmark = pytest.mark.slow


def test_a_run_is_undone_only_as_it_was_shown(organized, memory, root, page):
    visit(page, "Runs")
    before = contents(root)
    follow(page, page.get_by_role("link", name="Undo…"))
    expect(page.locator(".taken")).to_contain_text("发布分支 stable → main")
    assert contents(root) == before

    memory.view(project=SHOP).note("test command", "tox")
    press(page, "Undo it")
    expect_refusal(page, "Nothing was done")
    page.reload()
    press(page, "Undo it")
    expect_banner(page, "Undone.")
    expect(page.locator(".run .badge")).to_have_text(["undone"])
    expect(page.get_by_role("link", name="Undo…")).to_have_count(0)
    assert (values(memory)["发布分支"], values(memory)["test command"]) == ("main", "tox")
    open_fact(page, "发布分支")
    expect(page.locator(".timeline .holds .value")).to_have_text("main")


def test_an_import_is_undone(memory, page):
    memory.import_from("mem0", REPOSITORY / "tests/data/import/mem0.json")
    assert values(memory)
    visit(page, "Runs")
    follow(page, page.get_by_role("link", name="Undo…"))
    expect(page.locator("h1")).to_have_text("Undo this import?")
    press(page, "Undo it")
    expect(page.locator(".imports .badge")).to_have_text("undone")
    assert not values(memory)
