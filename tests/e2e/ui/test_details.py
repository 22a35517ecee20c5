"""Correcting a fact's details, merging it and forgetting it."""

import pytest
from playwright.sync_api import expect
from support import cli
from support.browsing import (
    BLOG,
    expect_banner,
    expect_refusal,
    field,
    follow,
    open_fact,
    press,
    stored,
)

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("change", [["300s"], ["--retire"]])
def test_adding_a_tag_leaves_alone_what_changed_meanwhile(memory, page, change):
    memory.note("timeout", "60s", tags=["http", "旧的"])
    open_fact(page, "timeout")
    cli("note", "timeout", *change, "--tag", "agent")
    before = stored(memory, "timeout")
    field(page, "Tags").fill("http, 网络")
    press(page, "Save the details")
    expect_banner(page, "Saved: tags.")
    assert stored(memory, "timeout") == before | {"tags": ["http", "agent", "网络"]}


def test_every_detail_is_corrected_and_the_other_form_keeps_its_typing(facts, memory, page):
    open_fact(page, "发布分支")
    field(page, "Value").fill("还没想好")
    field(page, "Subject").fill("release branch")
    page.get_by_role("combobox", name="Project").select_option(BLOG)
    page.get_by_label("Kind").select_option("Rule")
    page.get_by_label("Last day").fill("2099-01-01")
    field(page, "Tags").fill("")
    field(page, "Cues").fill("上线")
    press(page, "Save the details")
    expect_banner(page, "Saved: subject, project, kind, last day, tags, cues.")
    expect(field(page, "Value")).to_have_value("还没想好")
    hit = stored(memory, "release branch")
    assert (hit["project"], hit["kind"], hit["until"]) == (BLOG, "rule", "2099-01-01")
    assert (hit["tags"], hit["cues"], hit["value"]) == ([], ["上线"], "main")

    page.get_by_role("combobox", name="Project").select_option("")
    page.get_by_label("Last day").fill("")
    press(page, "Save the details")
    expect_banner(page, "Saved: project, last day.")
    assert "release branch: main" in memory.preview("")
    press(page, "Save the details")
    expect_refusal(page, "nothing was edited")


def test_a_detail_that_changed_meanwhile_is_shown_before_it_is_replaced(facts, memory, page):
    open_fact(page, "installer")
    memory.edit(stored(memory, "installer")["id"], fact="安装工具")
    field(page, "Subject").fill("python installer")
    press(page, "Save the details")
    expect_refusal(page, "subject: 安装工具")
    press(page, "Go ahead anyway")
    expect(page.locator("h1")).to_have_text("python installer")


def test_any_two_facts_are_merged(facts, memory, page):
    memory.note("装包工具", "pipx")
    open_fact(page, "installer")
    follow(page, page.get_by_role("link", name="Merge with another"))
    page.get_by_role("searchbox").fill("装包工具")
    expect(page.locator("#results .subject")).to_have_text(["装包工具"])
    press(page, "Merge it into this fact")
    expect_banner(page, "Merged")
    expect(page.locator(".timeline .value")).to_have_text(["pipx", "uv"])


def test_a_fact_is_forgotten_and_brought_back(facts, memory, page):
    open_fact(page, "theme")
    for way_back in ("Undo", "Bring it back"):
        press(page, "Forget")
        expect_banner(page, "Forgotten.")
        assert "paper" not in memory.preview(BLOG)
        press(page, way_back)
        expect_banner(page, "remembered again")
        assert "paper" in memory.preview(BLOG)
