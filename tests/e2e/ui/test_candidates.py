"""Deciding on candidates."""

import pytest
from playwright.sync_api import expect
from support import history, values
from support.browsing import (
    SHOP,
    card,
    expect_banner,
    expect_refusal,
    field,
    follow,
    press,
    visit,
)

pytestmark = pytest.mark.slow


def pending(memory):
    return [candidate["fact"] for candidate in memory.candidates().data["candidates"]]


def test_a_candidate_is_promoted_with_the_evidence_in_view(organized, memory, page):
    visit(page, "Candidates")
    size = card(page, "pull request size")
    expect(size.locator("blockquote")).to_have_text("You seem to prefer small pull requests")
    field(size, "Value").fill("under 300 lines")
    press(size, "Promote")
    expect_banner(size, "Added.")
    assert values(memory.view(project=SHOP))["pull request size"] == "under 300 lines"
    page.reload()
    expect(page.locator("main")).to_contain_text("Nothing is waiting")


@pytest.mark.parametrize("width", [1280, 360])
def test_two_clicks_reject_one_candidate_and_that_can_be_undone(memory, page, width):
    for subject in ("喜欢表情符号", "likes tabs"):
        memory.candidate(subject)
    page.set_viewport_size({"width": width, "height": 700})
    visit(page, "Candidates")
    tabs = card(page, "likes tabs")
    box = tabs.get_by_role("button", name="Reject").bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + 20, box["y"] + 20)
        expect_banner(tabs, "Rejected.")
    expect(page.locator("[aria-busy]")).to_have_count(0)
    assert pending(memory) == ["喜欢表情符号"]
    press(tabs, "Undo")
    assert len(pending(memory)) == 2

    press(tabs, "Reject")
    follow(page, page.get_by_role("link", name="Rejected"))
    press(tabs, "Put it back")
    expect_banner(tabs, "waiting again")
    assert len(pending(memory)) == 2


def test_deciding_on_one_keeps_the_typing_the_scroll_position_and_the_focus(memory, page):
    for letter in "abcdefghijkl":
        memory.candidate(f"候选 {letter}")
    visit(page, "Candidates")
    field(card(page, "候选 c"), "Value").fill("写了一半")
    card(page, "候选 d").get_by_role("button", name="Reject").focus()
    scrolled = page.evaluate("scrollY")
    press(card(page, "候选 d"), "Reject")
    expect(card(page, "候选 d")).to_be_focused()
    expect(field(card(page, "候选 c"), "Value")).to_have_value("写了一半")
    expect(page.get_by_role("navigation")).to_contain_text("Candidates 11")
    assert page.evaluate("scrollY") == scrolled > 0


def test_a_card_shows_what_it_would_replace_and_needs_a_value_for_that(facts, memory, page):
    memory.candidate("installer")
    visit(page, "Candidates")
    expect(card(page, "installer")).to_contain_text("It would replace this value: uv")
    press(page, "Promote")
    expect_refusal(page, "no new value")
    memory.note("installer", "poetry")
    field(page, "Value").fill("pipx")
    press(page, "Promote")
    expect_refusal(page, "It is now: poetry")
    press(page, "Go ahead anyway")
    assert history(memory, "installer") == ["uv", "poetry", "pipx"]
