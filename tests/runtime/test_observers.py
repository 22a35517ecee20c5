"""Observers hear of each committed change, and cannot spoil a write."""

import logging
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from support import cli, git, values, write
from support.offering import choosing, install, offering

from dshmem_core import InputError
from dshmem_core.plugin import Candidate, Offer, hookimpl
from dshmem_core.testing import ScriptedModel, write_session


@pytest.fixture
def heard():
    return []


@pytest.fixture
def observed(open_memory, heard):
    """Opens a memory whose observer adds each change to `heard`."""
    return lambda **keywords: open_memory(**choosing("observers", observe=heard.extend), **keywords)


def test_an_observer_hears_the_record_before_and_after(observed, heard):
    memory = observed()
    memory.note("发布分支", "release")
    memory.note("发布分支", "stable")
    memory.candidate("likes short replies")
    created, changed, candidate = heard
    assert (created.before, created.after.value) == (None, "release")
    assert (changed.before.value, changed.after.value) == ("release", "stable")
    assert isinstance(candidate.after, Candidate)


def test_an_observer_that_is_not_chosen_hears_nothing(open_memory, heard):
    open_memory(plugins=[offering("observers", observe=heard.extend)]).note("editor", "vim")
    assert heard == []


def test_organize_runs_imports_and_syncs_are_heard_but_no_dry_run_or_refused_write(observed, heard, home, open_memory):
    reply = {"facts": [{"fact": "package manager", "value": "pnpm", "quote": "I always use pnpm"}]}
    memory = observed(model=ScriptedModel(reply, reply))
    write_session(memory, "one", "I always use pnpm")
    export = write(home / "all.json", '{"results": [{"id": "1", "memory": "喜欢 vim"}]}')
    memory.organize(dry_run=True)
    memory.import_from("mem0", export, dry_run=True)
    with pytest.raises(InputError):
        memory.note("no value")
    assert heard == []

    git(home, "init", "--bare", "-q", "remote.git")
    elsewhere = open_memory(home / "elsewhere")
    elsewhere.note("shell", "zsh")
    elsewhere.sync(str(home / "remote.git"))
    memory.organize()
    memory.import_from("mem0", export)
    memory.sync(str(home / "remote.git"))
    assert [change.after.value for change in heard] == ["pnpm", "喜欢 vim", "zsh"]


def test_an_observer_sees_no_secret(observed, heard, root):
    write(root / "facts.yaml", "- {fact: database, value: 'postgres://me:hunter2222@example.org/shop'}\n")
    observed().note("database", "sqlite")
    assert len(heard) == 1
    assert "hunter2222" not in repr(heard)


def test_the_change_is_on_disk_and_no_lock_is_held(open_memory, heard):
    def observe(changes):
        other = open_memory()
        with ThreadPoolExecutor(1) as pool:
            heard.append(pool.submit(values, memory).result(60))
            pool.submit(other.note, "shell", "zsh").result(60)

    memory = open_memory(**choosing("observers", observe=observe))
    memory.note("editor", "vim")
    assert heard == [{"editor": "vim"}]
    assert values(memory) == {"editor": "vim", "shell": "zsh"}


@pytest.mark.parametrize("through", ["the same memory", "a memory of its own"])
def test_an_observers_own_write_is_heard_only_by_the_others(open_memory, heard, through):
    def count(changes):
        writer = memory if through == "the same memory" else open_memory(**keywords)
        writer.note("last change", changes[0].after.subject)

    offers = [
        Offer("counting", lambda: SimpleNamespace(observe=count), 2),
        Offer("listening", lambda: SimpleNamespace(observe=heard.extend), 2),
    ]
    plugin = SimpleNamespace(dshmem_observers=hookimpl(lambda: offers))
    keywords = {"plugins": [plugin], "observers": ["listening", "counting"]}
    memory = open_memory(**keywords)
    memory.note("editor", "vim")
    assert [change.after.subject for change in heard] == ["editor", "last change"]


async def never_awaited(changes):
    pass


@pytest.mark.parametrize(
    ("build", "why"),
    [
        (lambda: SimpleNamespace(observe=lambda changes: 1 / 0), "ZeroDivisionError"),
        (lambda: SimpleNamespace(observe=lambda changes: sys.exit()), "SystemExit"),
        (lambda: SimpleNamespace(observe=never_awaited), "must not be async"),
        (lambda: SimpleNamespace(observe=lambda changes: (yield)), "must not yield"),
        (lambda: SimpleNamespace(), "AttributeError"),
        (lambda: {}["licence"], "KeyError"),
    ],
)
def test_a_failing_observer_is_logged_and_spoils_nothing(open_memory, heard, caplog, build, why):
    offers = [Offer("failing", build, 2), Offer("listening", lambda: SimpleNamespace(observe=heard.extend), 2)]
    plugin = SimpleNamespace(dshmem_observers=hookimpl(lambda: offers))
    memory = open_memory(plugins=[plugin], observers=["failing", "listening"])
    with caplog.at_level(logging.WARNING, "dshmem"):
        assert memory.note("editor", "vim").ok
    assert values(memory) == {"editor": "vim"}
    assert len(heard) == 1
    assert 'observer "failing" failed' in caplog.text
    assert why in caplog.text


PICKY = """
class Picky:
    def observe(self, changes):
        if changes[0].after.value == "emacs":
            raise OSError("https://me:hunter2222@example.org is down")
@hookimpl
def dshmem_observers(): yield Offer("picky", Picky, 2)
"""


def test_doctor_shows_a_failure_of_another_process_until_the_observer_works_again(home, root):
    install(home / "site", "picky", PICKY)
    write(root / "config.yaml", "observers: [picky]")
    env = {"PYTHONPATH": home / "site"}
    cli("note", "editor", "emacs", env=env)
    report = cli("doctor", env=env, ok=False).stdout
    assert 'PROBLEM The observer "picky" missed a change' in report
    assert "example.org is down" in report
    assert "hunter2222" not in report
    cli("note", "editor", "vim", env=env)
    assert "PROBLEM" not in cli("doctor", env=env).stdout
