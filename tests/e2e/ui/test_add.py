"""The form for a new fact."""

import pytest
from playwright.sync_api import expect
from support import history, values
from support.browsing import (
    BLOG,
    SHOP,
    expect_banner,
    expect_refusal,
    field,
    follow,
    press,
    stored,
    visit,
)

pytestmark = pytest.mark.slow


def start_adding(page, subject, value):
    visit(page, "Facts")
    follow(page, page.get_by_role("link", name="Add a fact"))
    field(page, "Subject").fill(subject)
    field(page, "Value").fill(value)


def test_a_fact_is_added_with_all_its_details(facts, memory, page):
    start_adding(page, "部署", "周五\n下午")
    page.get_by_role("combobox", name="Project").select_option(BLOG)
    page.get_by_label("Kind").select_option("Rule")
    field(page, "Tags").fill("ops，流程, pinned")
    field(page, "Cues").fill("上线、release")
    page.get_by_label("Last day").fill("2099-01-01")
    press(page, "Add")
    expect_banner(page, "Added.")
    expect(page.locator("h1")).to_have_text("部署")
    hit = stored(memory, "部署")
    assert (hit["value"], hit["project"], hit["tags"]) == ("周五\n下午", BLOG, ["ops", "流程", "pinned"])
    assert (hit["kind"], hit["cues"], hit["until"]) == ("rule", ["上线", "release"], "2099-01-01")


def test_a_value_for_everywhere_says_where_a_project_shadows_it(facts, page):
    start_adding(page, "发布分支", "trunk")
    press(page, "Add")
    expect_banner(page, f"does not reach {SHOP}", "warning")
    expect(page.locator("section").filter(has_text="The same subject elsewhere")).to_contain_text("main")


def test_a_known_subject_gets_a_new_value_only_after_asking(facts, memory, page):
    start_adding(page, "Installer", "pipx")
    press(page, "Add")
    expect_refusal(page, "already has a value there: uv")
    assert history(memory, "installer") == ["uv"]
    page.get_by_label("True since").fill("2026-01-01")
    press(page, "Make mine the new value")
    press(page, "Mine holds now")
    expect_banner(page, "Changed.")
    assert values(memory)["installer"] == "pipx"
