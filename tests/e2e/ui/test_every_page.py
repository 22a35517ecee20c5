"""What holds on every page: the keyboard, stored text, damage, colours and the language."""

import json
import re

import httpx
import pytest
from playwright.sync_api import expect
from support import contents, history, write
from support.browsing import (
    expect_banner,
    expect_refusal,
    field,
    follow,
    open_fact,
    press,
    visit,
)

pytestmark = pytest.mark.slow


MARKUP = "\"'><img src=x onerror=alert(1)></textarea></pre><script>alert(1)</script>{{ 7*7 }} &amp;"
PAGES = ("Review", "Candidates", "Brief", "Team", "Snapshot", "Runs", "Facts")


def test_it_all_works_by_keyboard(facts, memory, page):
    def tab_to(target):
        for _ in range(30):
            if target.evaluate("element => element === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {target}")

    tab_to(page.get_by_role("link", name="theme"))
    page.keyboard.type("/inst")
    expect(page.locator(".subject")).to_have_text(["installer"])
    tab_to(page.get_by_role("link", name="installer"))
    with page.expect_navigation():
        page.keyboard.press("Enter")
    tab_to(field(page, "Value"))
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("pipx")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect_banner(page, "Changed.")
    assert history(memory, "installer") == ["uv", "pipx"]


def test_an_empty_memory_says_so_and_is_not_created(root, page):
    for name, said in {"Facts": "Nothing is remembered", "Candidates": "Nothing is waiting", "Runs": "No runs"}.items():
        visit(page, name)
        expect(page.locator(".empty")).to_contain_text(said)
    for name in PAGES:
        visit(page, name)
    visit(page, "Snapshot")
    expect(page.locator("pre")).to_contain_text("<dshmem>")
    assert not root.exists()


def test_stored_text_is_text_and_fits_a_phone(root, home, page):
    text = MARKUP + "w" * 90
    said = {"value": text, "note": text, "quote": text, "ref": "files:s#1"}
    rival = {"value": text + "!", "disputed": True}
    common = {"fact": text, "tags": [text], "project": text, "source": [text]}
    write(root / "facts.yaml", f"- {json.dumps(common | {'id': text, 'history': [said, rival]})}\n")
    write(root / "candidates.yaml", f"- {json.dumps(common | said)}\n")
    write(home / "sessions/s.jsonl", json.dumps({"role": "user", "content": text, "name": text}) + "\n")
    run = {"time": text, "status": text, "sessions_read": [], "errors": [text], "refused": [said | common]}
    write(root / "log/2026-01-01.json", json.dumps(run))
    page.set_viewport_size({"width": 360, "height": 700})

    def check():
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main script")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.title()

    page.keyboard.type(MARKUP)
    expect(page.locator(".subject")).to_have_text(text)
    check()
    page.locator(".subject").click()
    expect(field(page, "Subject")).to_have_value(text)
    check()
    page.get_by_role("link", name="See the conversation").click()
    expect(page.locator("#cited")).to_be_visible()
    check()
    for name in ("Candidates", "Runs", "Review"):
        visit(page, name)
        check()
    visit(page, "Snapshot")
    page.get_by_role("combobox", name="Project").select_option(value=text)
    check()


def test_the_colours_follow_the_system(page):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        return sum(map(int, re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))))

    assert brightness("dark") < 150 < 600 < brightness("light")


def test_damage_is_named_on_every_page_and_a_refused_form_keeps_its_text(root, page):
    write(root / "facts.yaml", "- fact: editor\n  value: vim\n- fact: [\n")
    before = contents(root)
    for name in PAGES:
        visit(page, name)
        expect(page.get_by_role("alert")).to_contain_text("facts.yaml, line 3")
    open_fact(page, "editor")
    field(page, "Value").fill("很长的一段话")
    press(page, "Save the value")
    expect_refusal(page, "Nothing was written")
    expect(field(page, "Value")).to_have_value("很长的一段话")
    assert contents(root) == before


def test_typing_outlives_a_broken_record_broken_settings_and_the_server(facts, root, server, page):
    open_fact(page, "installer")
    field(page, "Value").fill("很长的一段话")
    write(root / "facts.yaml", "- fact: [installer\n")
    press(page, "Save the value")
    expect_refusal(page, "No fact has that id now")
    expect(page.locator("#warnings")).to_contain_text("facts.yaml, line")
    write(root / "config.yaml", "recal: substring\n")
    press(page, "Save the value")
    expect_refusal(page, "config.yaml, line 1")
    server.process.terminate()
    server.process.wait()
    press(page, "Save the value")
    expect_refusal(page, "No answer")
    expect(field(page, "Value")).to_have_value("很长的一段话")


def test_broken_candidates_are_not_called_none_and_broken_settings_keep_the_style(root, page):
    write(root / "candidates.yaml", "not a list\n")
    visit(page, "Candidates")
    expect(page.locator(".empty h2")).to_have_text("A file cannot be read")
    write(root / "config.yaml", "recal: substring\n")
    for name in PAGES:
        visit(page, name)
        expect(page.get_by_role("alert")).to_contain_text("config.yaml, line 1")
    expect(page.locator("header")).to_have_css("display", "flex")


@pytest.mark.parametrize("locale", ["zh-CN"])
def test_a_browser_that_asks_for_chinese_gets_it(facts, page):
    expect(page.locator("html")).to_have_attribute("lang", "zh-Hans")
    expect(page.locator("#summary")).to_have_text("3 条事实")
    follow(page, page.get_by_role("link", name="installer"))
    field(page, "标签").fill("工具")
    press(page, "保存属性")
    expect_banner(page, "已保存：标签。")


def test_the_first_known_language_is_taken(server):
    asked = {"zh-TW,en;q=0.8": "zh-Hans", "en-US,zh;q=0.9": "en", "fr,en;q=0.2,zh;q=0.5": "zh-Hans", "fr": "en"}
    with httpx.Client(trust_env=False, follow_redirects=True) as client:
        for header, language in asked.items():
            assert f'lang="{language}"' in client.get(server.url, headers={"Accept-Language": header}).text
