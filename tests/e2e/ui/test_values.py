"""Changing what a fact says."""

import pytest
from playwright.sync_api import expect
from support import cli, contents, history, values, write
from support.browsing import (
    SHOP,
    expect_banner,
    expect_refusal,
    field,
    open_fact,
    press,
    stored,
)

pytestmark = pytest.mark.slow


def save(page, value, *, since=""):
    field(page, "Value").fill(value)
    page.get_by_label("True since").fill(since)
    press(page, "Save the value")


def test_a_fact_is_changed_retired_and_revived(facts, memory, root, page):
    write(root / "brief.md", "- installer: pipx\n")
    open_fact(page, "installer")
    field(page, "Why").fill("有了隔离环境")
    save(page, "pipx")
    expect_banner(page, "Changed.")
    expect(page.locator(".timeline li").first).to_contain_text("有了隔离环境")
    press(page, "Retire")
    expect_banner(page, "Retired.")
    assert "pipx" not in memory.preview("")
    press(page, "It still holds")
    expect_banner(page, "It holds again")
    assert "installer: pipx" in memory.preview("")


def test_a_double_click_presses_one_button(facts, memory, page):
    open_fact(page, "installer")
    retire = page.get_by_role("button", name="Retire")
    retire.hover()
    page.mouse.down()
    page.mouse.up()
    page.mouse.down(click_count=2)
    expect_banner(page, "Retired.")
    page.mouse.up(click_count=2)
    expect(page.locator("[aria-busy]")).to_have_count(0)
    assert (stored(memory, "installer")["retired"], history(memory, "installer")) == (True, ["uv", "uv"])


@pytest.mark.parametrize(("change", "shown"), [(["300s"], "300s"), (["--retire"], "60s (retired)")])
def test_a_value_that_changed_meanwhile_is_shown_before_it_is_replaced(memory, page, change, shown):
    memory.note("timeout", "60s")
    open_fact(page, "timeout")
    cli("note", "timeout", *change)
    save(page, "90s")
    expect_refusal(page, f"It is now: {shown}")
    expect(field(page, "Value")).to_have_value("90s")
    assert "90s" not in history(memory, "timeout")
    press(page, "Go ahead anyway")
    expect_banner(page, "Changed.")
    assert values(memory) == {"timeout": "90s"}


def test_a_reason_or_a_date_alone_is_refused_and_kept(facts, root, page):
    open_fact(page, "installer")
    before = contents(root)
    field(page, "Why").fill("很快")
    save(page, "uv", since="2026-02-01")
    expect_refusal(page, "goes with a new value")
    expect(field(page, "Why")).to_have_value("很快")
    assert contents(root) == before


def test_a_dated_value_becomes_current_after_a_tag_and_on_a_typed_fact(facts, memory, root, page):
    with (root / "facts.yaml").open("a", encoding="utf-8") as file:
        file.write("- fact: 编辑器\n  value: vim\n")
    for subject in ("编辑器", "installer"):
        open_fact(page, subject)
        field(page, "Tags").fill("工具")
        press(page, "Save the details")
        save(page, "新的", since="2026-05-01")
        expect_banner(page, "Changed.")
        assert values(memory)[subject] == "新的"


@pytest.mark.parametrize(("answer", "current"), [("Mine holds now", "right"), ("Mine is a past value", "wrong")])
def test_a_value_dated_before_the_current_one_is_asked_about(memory, page, answer, current):
    memory.note("port", "wrong")
    open_fact(page, "port")
    save(page, "right", since="2026-05-01")
    expect_refusal(page, "later than yours")
    press(page, answer)
    expect(page.locator(".timeline .holds .value")).to_have_text(current)
    assert values(memory, as_of="2026-05-02") == {"port": "right"}


def test_a_value_is_added_beside_another_and_ended(facts, memory, page):
    open_fact(page, "installer")
    page.get_by_label("It holds beside").check()
    save(page, "pipx")
    expect_banner(page, "Added beside")
    assert values(memory)["installer"] == "uv; pipx"
    press(page.locator(".timeline li").filter(has_text="uv"), "End this value")
    expect_banner(page, "That value has ended")
    assert values(memory)["installer"] == "pipx"


def test_text_that_is_no_secret_can_be_saved_as_typed(memory, page):
    memory.note("db password", "in the safe")
    open_fact(page, "db password")
    save(page, "butterfly")
    expect_banner(page, "save it again with", "warning")
    page.get_by_label("Not a secret").check()
    save(page, "butterfly")
    expect(page.get_by_text("save it again with")).to_have_count(0)
    expect(page.get_by_label("Not a secret")).to_be_checked()
    assert values(memory) == {"db password": "butterfly"}


def test_facts_that_share_an_id_are_never_mixed_up(root, memory, page):
    records = [("editor", "vim", ""), ("shell", "zsh", ""), ("shell", "fish", SHOP)]
    lines = [f"- {{id: one, fact: {f}, value: {v}, project: '{p}'}}\n" for f, v, p in records]
    write(root / "facts.yaml", "".join(lines))
    open_fact(page, "editor")
    save(page, "helix")
    expect(page.locator(".timeline .value")).to_have_text(["helix", "vim"])
    open_fact(page, "shell")
    press(page.locator(".columns").first, "Retire")
    expect_refusal(page, "Several facts share this id")
    assert not any(hit["retired"] for hit in memory.recall().data["hits"])
