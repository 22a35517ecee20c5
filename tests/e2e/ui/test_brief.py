"""Editing the brief."""

import pytest
from playwright.sync_api import expect
from support import write
from support.browsing import (
    expect_banner,
    expect_refusal,
    field,
    press,
    visit,
)

pytestmark = pytest.mark.slow


def test_the_brief_is_edited_and_a_clash_keeps_the_typing(memory, root, page):
    visit(page, "Brief")
    field(page, "The brief").fill("## pinned\n- 用中文回答")
    press(page, "Save the brief")
    expect_banner(page, "The brief is saved.")
    assert "用中文回答" in memory.preview("")

    write(root / "brief.md", "- written meanwhile\n")
    field(page, "The brief").fill("- 我的版本")
    press(page, "Save the brief")
    expect_refusal(page, "- written meanwhile")
    expect(field(page, "The brief")).to_have_value("- 我的版本")
    assert "written meanwhile" in memory.preview("")
    press(page, "Go ahead anyway")
    assert memory.brief_text().data["text"] == "- 我的版本"
