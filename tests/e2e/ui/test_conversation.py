"""From a quote back to its conversation."""

import re

import pytest
from playwright.sync_api import expect
from support import cli
from support.browsing import (
    follow,
    open_fact,
)
from support.model_server import Call

pytestmark = pytest.mark.slow


def test_a_version_leads_to_its_conversation_or_to_the_kept_quote(organized, home, page):
    open_fact(page, "发布分支")
    expect(page.locator(".timeline .value")).to_have_text(["stable", "main", "release"])
    expect(page.locator(".timeline .note")).to_have_text(["用户要求改名", "和 CI 一致"])
    expect(page.locator("blockquote")).to_have_text("以后发布分支叫 stable")
    page.get_by_role("link", name="See the conversation").click()
    expect(page.locator(".messages li")).to_contain_text(["Always run", "You seem", "以后发布"])
    expect(page.locator("#cited")).to_have_text(re.compile(r"user · 2026-04-18 15:12\s+以后发布分支叫 stable，别再"))
    (home / "sessions/s1.jsonl").unlink()
    page.reload()
    expect(page.locator("main")).to_contain_text("This is the quote that was kept")
    expect(page.locator(".messages .text")).to_have_text(["以后发布分支叫 stable"])


def test_a_quote_leads_into_a_real_dsh_log(dsh, memory, page):
    cli("install", "dsh")
    with dsh.running() as turn:
        turn("team:one", "先看看这个仓库", "看完了")
        turn("team:one", "顺便说一句，周报周五下午发。", "记住了")
    reply = {"facts": [{"fact": "周报", "value": "周五下午发", "quote": "周报周五下午发"}]}
    with dsh.running() as turn:
        turn("two", "整理一下", Call("memory_organize", {}), reply)
    open_fact(page, "周报")
    follow(page, page.get_by_role("link", name="See the conversation"))
    expect(page.locator(".messages .text")).to_contain_text(["先看看这个仓库", "看完了", "顺便说一句", "记住了"])
    expect(page.locator("#cited")).to_contain_text("周报周五下午发")
