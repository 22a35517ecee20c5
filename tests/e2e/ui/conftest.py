import json
import os
import shutil
import subprocess
from typing import NamedTuple

import pytest
from playwright.sync_api import sync_playwright
from support import DSHMEM, repository, write
from support.browsing import (
    BLOG,
    SHOP,
)


class Server(NamedTuple):
    url: str
    process: subprocess.Popen


@pytest.fixture(scope="package")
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
def locale():
    return "en-GB"


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def page(browser, server, locale):
    """The first page. No script may fail, break the content security policy or fetch from elsewhere."""
    faults = []
    with browser.new_context(locale=locale) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog) or dialog.dismiss())
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        page.goto(server.url)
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
