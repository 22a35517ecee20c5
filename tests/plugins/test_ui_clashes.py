"""A form's check and its write are one step."""

import re
import threading
from html import unescape

import pytest
from support import history, write

from dshmem_core import InputError
from dshmem_core.plugin import Offer, hookimpl
from dshmem_plugins.commands.ui.app import create_app
from dshmem_plugins.commands.ui.pages import values


def test_a_note_that_comes_after_the_check_is_not_written_over(memory, open_memory, monkeypatch):
    id = memory.note("发布分支", "main").data["id"]
    browser = create_app(memory, "token").test_client()
    start = browser.get("/?token=token", follow_redirects=True).request.path
    page = browser.get(f"{start}fact", query_string={"id": id}).text
    address, seen = re.search(r'(?s)action="([^"]*/fact/value[^"]*)".*?name="seen" value="(\w+)"', page).groups()

    agent = threading.Thread(target=open_memory().note, args=("发布分支", "the agent's"))
    check = values.refuse_if_value_changed

    def check_and_let_the_agent_try(fact):
        check(fact)
        agent.start()
        agent.join(0.3)

    monkeypatch.setattr(values, "refuse_if_value_changed", check_and_let_the_agent_try)
    form = {"value": "typed", "was_value": "main", "seen": seen}
    assert browser.post(unescape(address), data=form, headers={"Origin": "http://localhost"}).status_code == 303
    agent.join()
    assert history(memory, "发布分支") == ["main", "typed", "the agent's"]


def test_observers_are_told_once_the_lock_is_let_go_even_after_an_error(open_memory, root):
    told = []

    class Plugin:
        def observe(self, changes):
            told.extend(change.after.subject for change in changes)

        @hookimpl
        def dshmem_observers(self):
            yield Offer("told", build=lambda: self, api=1)

    write(root / "config.yaml", "observers: [told]\n")
    memory = open_memory(plugins=[Plugin()])

    def job(alone):
        alone.note("editor", "vim")
        alone.exclusively(lambda same: same.note("shell", "fish"))
        assert told == []
        alone.note("no value")

    with pytest.raises(InputError):
        memory.exclusively(job)
    assert told == ["editor", "shell"]
