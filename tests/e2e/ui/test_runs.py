"""The reports of the organize runs."""

import json

import pytest
from playwright.sync_api import expect
from support import write
from support.browsing import (
    visit,
)

pytestmark = pytest.mark.slow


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


def test_a_run_that_skipped_a_damaged_log_is_not_called_ok(open_memory, home, page):
    write(home / "sessions/good.jsonl", json.dumps({"role": "user", "content": "我用 vim"}) + "\n")
    write(home / "sessions/broken.jsonl", "not json\n")
    open_memory(model=lambda system, prompt: '{"facts": []}').organize()
    visit(page, "Runs")
    expect(page.locator(".badge")).to_have_text(["skipped a damaged log"])
    expect(page.locator(".skipped")).to_contain_text("files:broken")


def test_a_request_shows_whether_it_was_answered(memory, home, page):
    write(home / "sessions/s.jsonl", json.dumps({"role": "user", "content": "我用 vim"}) + "\n")
    ticket = memory.organize().data["ticket"]
    visit(page, "Runs")
    expect(page.locator(".badge")).to_have_text(["asked the agent, with no answer"])
    memory.organize(ticket=ticket, reply='{"facts": []}')
    page.reload()
    expect(page.locator(".badge")).to_have_text(["ok", "asked the agent, and was answered"])
