"""`dshmem ui`, as a real process, driven in headless Chromium."""

import json
import os
import re
import shutil
import signal
import subprocess
from typing import NamedTuple

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from support import DSHMEM, cli, contents, history, repository, values, write
from support.model_server import ModelServer

pytestmark = pytest.mark.slow

SHOP, BLOG = "example.org/team/shop", "example.org/me/blog"
MARKUP = "\"'><img src=x onerror=alert(1)></textarea></pre><script>alert(1)</script>{{ 7*7 }} &amp;"
expect.set_options(timeout=15_000)


class Server(NamedTuple):
    url: str
    process: subprocess.Popen


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
        yield playwright.chromium.launch(executable_path=chromium, args=quiet, env=env)


@pytest.fixture
def serve(home):
    started = []

    def serve_(*arguments):
        env = os.environ | {"DSHMEM_SESSIONS_DIR": str(home / "sessions"), "DSHMEM_TIME_ZONE": "Asia/Shanghai"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(process := subprocess.Popen([DSHMEM, "ui", *arguments], env=env, text=True, **pipes))
        return Server(process.stdout.readline().strip(), process)

    yield serve_
    for process in started:
        process.terminate()
        assert process.communicate()[1] == ""


@pytest.fixture
def page(browser, serve):
    """The first page. No script may fail, break the content security policy or fetch from elsewhere."""
    url, faults = serve().url, []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog) or dialog.dismiss())
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        page.goto(url)
        yield page
    assert not faults


@pytest.fixture
def facts(memory):
    shop = memory.view(project=SHOP)
    shop.note("发布分支", "release", tags=["git"], date="2026-03-02", note="和 CI 一致")
    shop.note("发布分支", "main", date="2026-04-01")
    memory.view(project=BLOG).note("theme", "paper", tags=["写作"], date="2026-03-20")
    memory.note("installer", "uv", date="2026-03-10")


@pytest.fixture
def organized(facts, open_memory, home):
    shop = repository(home / "shop", "git@example.org:team/shop.git")
    dialogue = [
        ("user", "Always run the tests with pytest -n auto."),
        ("assistant", "You seem to prefer small pull requests."),
        ("user", "以后发布分支叫 stable，别再用 main 了"),
    ]
    lines = (
        {"role": role, "content": text, "time": "2026-04-18T07:12:00Z", "cwd": str(shop)} for role, text in dialogue
    )
    write(home / "sessions/s1.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    proposals = [
        {"fact": "发布分支", "value": "stable", "quote": "以后发布分支叫 stable", "note": "用户要求改名"},
        {"fact": "test command", "value": "pytest -n auto", "quote": "run the tests with pytest -n auto"},
        {"fact": "pull request size", "value": "small", "quote": "You seem to prefer small pull requests"},
        {"fact": "editor", "value": "vim", "quote": "I always use vim for this"},
    ]
    assert open_memory(model=lambda system, prompt: json.dumps({"facts": proposals})).organize().ok


def visit(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    page.wait_for_load_state()


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_search_and_filters_apply_as_they_change(facts, page):
    shown = page.locator(".facts .value")
    expect(shown).to_have_text(["main", "paper", "uv"])
    page.keyboard.type("发布")
    expect(shown).to_have_text(["main"])
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_label("As of").fill("2026-03-15")
    expect(shown).to_have_text(["release"])
    page.reload()
    expect(shown).to_have_text(["release"])
    page.get_by_role("searchbox").fill("nothing like it")
    page.get_by_role("link", name="clear the filters").click()
    page.wait_for_load_state()
    page.get_by_label("Tag").select_option("写作")
    expect(shown).to_have_text(["paper"])
    page.get_by_label("Tag").select_option("")
    for project, expected in ((SHOP, ["main"]), ("", ["uv"])):
        page.get_by_label("Project").select_option(value=project)
        expect(shown).to_have_text(expected)


def test_a_long_list_says_what_it_leaves_out(root, page):
    write(root / "facts.yaml", "".join(f"- fact: subject {n}\n  value: v\n" for n in range(130)))
    page.reload()
    expect(page.locator(".facts li")).to_have_count(100)
    expect(page.locator("#summary")).to_contain_text("130 facts; these are the newest 100")


def test_a_fact_is_added_changed_and_retired(facts, memory, page):
    page.get_by_role("link", name="Add a fact").click()
    page.get_by_label("Subject").fill("部署")
    page.get_by_label("Value").fill("周五\n下午")
    page.get_by_label("Project").select_option(BLOG)
    page.get_by_label("Tags").fill("ops，流程, pinned")
    press(page, "Add")
    expect(page.get_by_role("status")).to_have_text("Added.")
    (hit,) = memory.recall("部署").data["hits"]
    assert (hit["value"], hit["project"], hit["tags"]) == ("周五\n下午", BLOG, ["ops", "流程", "pinned"])
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("no version was added")
    page.get_by_label("Value").fill("每次合并后")
    page.get_by_label("Why").fill("有了自动测试")
    press(page, "Save")
    expect(page.locator(".timeline li").first).to_contain_text("有了自动测试")
    press(page, "Retire")
    expect(page.get_by_role("status")).to_contain_text("Retired")
    assert history(memory, "部署") == ["周五\n下午", "每次合并后", "每次合并后"]
    assert "部署" not in memory.preview(BLOG)


def test_text_that_is_no_secret_can_be_saved_as_typed(memory, page):
    id = memory.note("db password", "in the safe").data["id"]
    page.reload()
    page.get_by_role("link", name="db password").click()
    page.get_by_label("Value").fill("butterfly")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("save it again with")).to_be_visible()
    page.get_by_label("Value").fill("butterfly")
    page.get_by_label("Not a secret").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("save it again with")).to_have_count(0)
    expect(page.get_by_label("Not a secret")).to_be_checked()
    assert memory.recall(id).data["hits"][0]["value"] == "butterfly"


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
    page.keyboard.press("Enter")
    tab_to(page.get_by_label("Value"))
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("pipx")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Changed")
    assert history(memory, "installer") == ["uv", "pipx"]


def test_a_version_leads_to_its_conversation_or_to_the_kept_quote(organized, home, page):
    page.get_by_role("link", name="发布分支").click()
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


def test_candidates_are_decided_with_the_evidence_in_view(organized, memory, page):
    memory.candidate("likes emoji")
    visit(page, "Candidates")
    size = page.get_by_role("article").filter(has_text="pull request size")
    expect(size.locator("blockquote")).to_have_text("You seem to prefer small pull requests")
    size.get_by_label("Value").fill("under 300 lines")
    press(size, "Promote")
    expect(page.get_by_role("article")).to_have_count(1)
    press(page, "Reject")
    expect(page.locator("main")).to_contain_text("Nothing is waiting")
    assert values(memory.view(project=SHOP))["pull request size"] == "under 300 lines"
    assert "likes emoji" not in values(memory)


def test_the_snapshot_is_what_a_new_session_gets(organized, open_memory, home, page):
    expected = open_memory(cwd=home / "shop", session="new", time_zone="Asia/Shanghai").snapshot()
    visit(page, "Snapshot")
    expect(page.locator("pre")).not_to_contain_text("stable")
    page.get_by_label("Project").select_option(SHOP)
    expect(page.locator("pre")).to_contain_text("stable")
    assert page.locator("pre").text_content() == expected
    expect(page.locator("#summary")).to_have_text(f"{len(expected.encode())} of 6,000 bytes")


def test_a_run_shows_what_it_added_changed_and_refused(organized, page):
    visit(page, "Runs")
    expect(page.locator(".run h2")).to_have_text(["Added", "Changed", "Held as candidates", "Refused"])
    expect(page.locator(".run li")).to_contain_text(
        [
            "test command: pytest",
            "发布分支: main → stable",
            "only the assistant said it",
            "— its quote is not in the sessions",
        ]
    )
    page.get_by_role("link", name="test command").click()
    expect(page.locator("h1")).to_have_text("test command")


def test_an_empty_memory_says_so_and_is_not_created(root, page):
    for name, said in {"Facts": "Nothing is remembered", "Candidates": "Nothing is waiting", "Runs": "No runs"}.items():
        visit(page, name)
        expect(page.locator(".empty")).to_contain_text(said)
    visit(page, "Snapshot")
    expect(page.locator("pre")).to_contain_text("<dshmem>")
    assert not root.exists()


def test_stored_text_is_text_and_fits_a_phone(root, home, page):
    text = MARKUP + "w" * 90
    said = {"value": text, "note": text, "quote": text, "ref": "files:s#1"}
    common = {"fact": text, "tags": [text], "project": text, "source": [text]}
    write(root / "facts.yaml", f"- {json.dumps(common | {'id': text, 'history': [said]})}\n")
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
    expect(page.get_by_label("Value")).to_have_value(text)
    check()
    page.get_by_role("link", name="See the conversation").click()
    expect(page.locator("#cited")).to_be_visible()
    check()
    for name in ("Candidates", "Runs"):
        visit(page, name)
        check()
    visit(page, "Snapshot")
    page.get_by_label("Project").select_option(value=text)
    check()


def test_the_colours_follow_the_system(page):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        return sum(map(int, re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))))

    assert brightness("dark") < 150 < 600 < brightness("light")


def test_a_damaged_file_is_a_banner_and_a_refused_form_keeps_its_text(root, page):
    write(root / "facts.yaml", "- fact: editor\n  value: vim\n- fact: [\n")
    before = contents(root)
    for name in ("Runs", "Snapshot", "Candidates", "Facts"):
        visit(page, name)
        expect(page.get_by_role("alert")).to_contain_text("facts.yaml, line 3")
    page.get_by_role("link", name="editor").click()
    page.get_by_label("Value").fill("很长的一段话")
    press(page, "Save")
    expect(page.locator(".error")).to_contain_text("Nothing was written")
    expect(page.get_by_label("Value")).to_have_value("很长的一段话")
    assert contents(root) == before
    write(root / "config.yaml", "recal: substring\n")
    visit(page, "Facts")
    expect(page.get_by_role("alert")).to_contain_text("config.yaml, line 1")


def test_facts_that_share_an_id_are_never_mixed_up(root, memory, page):
    records = [("editor", "vim", ""), ("shell", "zsh", ""), ("shell", "fish", SHOP)]
    write(
        root / "facts.yaml", "".join(f"- {{id: one, fact: {f}, value: {v}, project: '{p}'}}\n" for f, v, p in records)
    )
    page.reload()
    page.get_by_role("link", name="editor").click()
    page.get_by_label("Value").fill("helix")
    press(page, "Save")
    expect(page.locator(".timeline .value")).to_have_text(["helix", "vim"])
    visit(page, "Facts")
    page.get_by_role("link", name="shell").first.click()
    page.get_by_role("button", name="Retire").first.click()
    expect(page.get_by_role("alert")).to_contain_text("Several facts share this id")
    assert not any(hit["retired"] for hit in memory.recall().data["hits"])


def test_another_port_gets_neither_the_cookie_nor_a_referrer(page):
    assert "token" not in page.url
    with ModelServer() as other, page.expect_request(f"{other.url}/") as sent:
        page.evaluate("url => location.assign(url)", other.url)
        page.wait_for_url(f"{other.url}/")
    assert not sent.value.all_headers().keys() & {"cookie", "referer"}


def test_only_the_holder_of_this_starts_token_gets_in(facts, root, serve):
    url, other = serve().url, serve().url
    origin, before = url.partition("/?")[0], contents(root)
    with httpx.Client(trust_env=False, follow_redirects=True) as owner, httpx.Client(trust_env=False) as stranger:
        first = owner.get(url)
        base, form = str(first.url), {"fact": "planted", "value": "x"}
        assert "installer" in first.text
        assert "default-src 'none'" in first.headers["Content-Security-Policy"]
        assert "unsafe" not in first.headers["Content-Security-Policy"]
        assert "HttpOnly" in first.history[0].headers["Set-Cookie"]
        for refused in (
            stranger.get(origin),
            stranger.get(f"{origin}/?token=猜"),
            stranger.get(f"{origin}/?{other.partition('?')[2]}"),
            stranger.get(base),
            stranger.get(f"{base}static/style.css"),
            stranger.post(f"{base}add", data=form, headers={"Origin": origin}),
            stranger.get(url, headers={"Host": "example.org"}),
            owner.get(base, headers={"Host": "example.org"}),
            owner.get(base, headers={"Origin": "http://example.org"}),
            owner.post(f"{base}add", data=form),
            owner.post(f"{base}add", data=form, headers={"Origin": "null"}),
            owner.post(f"{base}add", data=form, headers={"Origin": other.partition("/?")[0]}),
        ):
            assert refused.status_code == 403, refused.request
            assert first.url.path not in refused.text and "Set-Cookie" not in refused.headers
        assert contents(root) == before
        for address, status in (("?as_of=soon", 400), ("fact?id=none", 404), ("conversation?ref=x", 400)):
            assert owner.get(base + address).status_code == status
        longest = {"fact": "long", "value": "🙂" * 20_000, "note": "🙂" * 20_000}
        assert owner.post(f"{base}add", data=longest, headers={"Origin": origin}).status_code == 200


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_taken_port_is_explained_and_ctrl_c_stops_the_server(serve):
    server = serve()
    port = httpx.URL(server.url).port
    assert f"Cannot listen on port {port}" in cli("ui", "--port", port, ok=False).stderr
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) in (0, 130)


def test_without_the_extra_it_says_what_to_install(home):
    write(home / "site/flask.py", "raise ModuleNotFoundError('flask')")
    assert "dshmem[ui]" in cli("ui", env={"PYTHONPATH": home / "site"}, ok=False).stderr
