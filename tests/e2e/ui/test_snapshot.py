"""What a new session would be handed."""

import pytest
from playwright.sync_api import expect
from support import contents, write
from support.browsing import (
    SHOP,
    visit,
)

pytestmark = pytest.mark.slow


def test_the_snapshot_is_what_a_new_session_gets(organized, open_memory, home, page):
    expected = open_memory(cwd=home / "shop", session="new", time_zone="Asia/Shanghai").snapshot()
    visit(page, "Snapshot")
    expect(page.locator("pre")).not_to_contain_text("stable")
    page.get_by_role("combobox", name="Project").select_option(SHOP)
    expect(page.locator("pre")).to_contain_text("stable")
    assert page.locator("pre").text_content() == expected
    expect(page.locator("#snapshot")).to_contain_text(f"{len(expected.encode())} of 7,500 bytes")


def test_a_typed_message_shows_what_it_would_bring(memory, root, page):
    memory.note("灰度发布", "周四晚上" + "，先看监控" * 60)
    write(root / "config.yaml", "snapshot_bytes: 1000\n")
    before = contents(root)
    visit(page, "Snapshot")
    page.get_by_label("Try a message").fill("灰度发布是什么时候？")
    expect(page.locator("#recalled")).to_contain_text("灰度发布: 周四晚上")
    page.get_by_label("Try a message").fill("hello there")
    expect(page.locator("#recalled")).to_contain_text("Nothing more")
    assert contents(root) == before
