"""What teams share in the repositories on this machine."""

import json

import pytest
from playwright.sync_api import expect
from support import repository, write
from support.browsing import card, expect_banner, visit

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


def test_each_file_is_shown_with_its_trust_its_damage_and_what_is_hidden(memory, home, page):
    visit(page, "Team")
    expect(page.locator(".empty")).to_contain_text("Nothing is shared")

    shop = memory.view(cwd=repository(home / "shop", "git@example.org:team/shop.git"))
    entries = [{"fact": "发布分支", "value": "stable"}, {"fact": "html", "value": f"Never use {MARKUP}"}, {"fact": "a"}]
    write(home / "shop/.dshmem/facts.yaml", "".join(f"- {json.dumps(entry)}\n" for entry in entries))
    shop.note("发布分支", "main")
    visit(page, "Team")
    expect(page.locator("h2")).to_contain_text("example.org/team/shop not trusted")
    expect_banner(page, "line 3", "warning")
    expect(card(page, "发布分支")).to_contain_text("hidden by your own fact")
    expect(card(page, MARKUP)).to_contain_text("rule")

    shop.trust()
    visit(page, "Team")
    expect(page.locator("h2")).to_have_text("example.org/team/shop trusted")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
