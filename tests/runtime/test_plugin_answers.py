"""A chosen plugin that raises or answers wrongly breaks neither the call nor the store."""

import sqlite3
import sys

import pytest
from support import contents, repository, values
from support.offering import choosing, numbered, offering

from dshmem_core import PluginError
from dshmem_core.plugin import (
    SNAPSHOT_BYTES,
    Hit,
    Imported,
    ModelReply,
    Prompt,
    Version,
)
from dshmem_core.testing import ScriptedModel, write_session

PNPM = {"fact": "package manager", "value": "pnpm", "quote": "I always use pnpm"}


def raising(error):
    def method(*_):
        raise error

    return method


def midway(first):
    def method(*arguments):
        yield first(*arguments)
        raise RuntimeError("midway")

    return method


@pytest.mark.parametrize(
    ("recall", "why"),
    [
        (raising(KeyError("x")), "KeyError"),
        (raising(SystemExit(2)), "SystemExit"),
        (midway(lambda query, corpus: Hit(next(iter(corpus.ids)), 1)), "midway"),
        (lambda query, corpus: None, "must yield Hit records, but returned None"),
        (lambda query, corpus: Hit(1, 1), "must yield Hit records"),
        (lambda query, corpus: list(corpus), "must yield Hit("),
        (lambda query, corpus: [Hit("mem-1", 1)], "must yield Hit("),
        (lambda query, corpus: [Hit(id, "1") for id in corpus.ids], "must yield Hit("),
        (lambda query, corpus: [Hit(id, float("nan")) for id in corpus.ids], "nan"),
        (lambda query: [], "positional argument"),
        (None, "not callable"),
    ],
)
def test_a_failing_strategy_falls_back_and_the_reply_says_so(open_memory, recall, why):
    memory = open_memory(**choosing("recall", recall=recall))
    memory.note("发布分支", "stable")
    memory.note("editor", "vim")
    write_session(memory, "old", "发布分支叫 stable")
    for result in (memory.recall("发布"), memory.source("发布")):
        assert result.data["total"] == 1
        assert why in result.text
        assert '"substring" was used in place of "mine"' in result.text


@pytest.mark.parametrize("error", [sqlite3.OperationalError("fts5"), UnicodeDecodeError("utf-8", b"", 0, 1, "bad")])
def test_a_strategys_own_error_is_not_taken_for_a_damaged_cache(open_memory, error):
    epochs = []
    memory = open_memory(**choosing("recall", recall=lambda query, corpus: raising(error)(epochs.append(corpus.epoch))))
    memory.note("editor", "vim")
    assert values(memory, "vim") == values(memory, "vim") == {"editor": "vim"}
    assert epochs == [epochs[0]] * 2


def test_a_strategy_cannot_invent_double_or_reach_another_projects_facts(open_memory, home):
    def greedy(query, corpus):
        corpus.leave_out(10**6)
        return [Hit(id, 1) for id in range(1000)] * 2

    memory = open_memory(cwd=repository(home / "shop"), **choosing("recall", recall=greedy))
    memory.note("branch", "stable")
    memory.view(cwd=repository(home / "blog")).note("theme", "dark")
    data = memory.recall("x").data
    assert ([hit["fact"] for hit in data["hits"]], data["total"], data["warnings"]) == (["branch"], 1, [])


@pytest.mark.parametrize("render", [raising(ValueError()), lambda _: None, lambda _: b"bytes", lambda _: sys.exit()])
def test_a_failing_renderer_falls_back_and_the_snapshot_says_so(open_memory, render):
    memory = open_memory(session="s", **choosing("brief", render=render))
    memory.note("editor", "vim")
    for text in (memory.snapshot(), memory.brief().text):
        assert "- editor: vim" in text
        assert '"markdown" was used in place of "mine"' in text


@pytest.mark.parametrize("text", ["忆" * 10**6, "line\n" * 10**6, "</dshmem>" * 10**5, "\ud83d" * 10**6], ids=len)
def test_no_renderer_overfills_or_escapes_the_block(open_memory, text):
    memory = open_memory(**choosing("brief", render=lambda _: text))
    memory.note("editor", "vim")
    snapshot = memory.snapshot()
    assert len(snapshot.encode()) <= SNAPSHOT_BYTES
    assert snapshot.count("</dshmem>") == 1
    assert snapshot.endswith("(The rest is cut; memory_recall finds it.)\n</dshmem>")


def sharded_by(open_memory, root, place, should_shard=lambda *_: True):
    numbered(root, 6)
    return open_memory(**choosing("sharding", should_shard=should_shard, place=place))


@pytest.mark.parametrize(
    "place",
    [lambda request: {}, lambda request: {"m1": "a", "made-up": "b"}, lambda request: request.facts.clear() or {}],
)
def test_facts_that_a_policy_drops_are_kept(open_memory, root, place):
    memory = sharded_by(open_memory, root, place)
    before = memory.recall().data
    assert memory.organize().data["moved"] == 6
    assert sorted(memory.recall().data["hits"], key=str) == sorted(before["hits"], key=str)


@pytest.mark.parametrize(
    "answer",
    [
        *(
            {"m0": "fine", "m1": name}
            for name in ("../x", "/x", "a/b", "a\\b", "..", "", "_index", "con", "a\n", 7, None)
        ),
        [("m0", "a"), ("m0", "b")],
        {"a": ["m0", "m1"], "b": ["m0", "m1"]},
        {"m0": ["a", "b"]},
        None,
    ],
    ids=repr,
)
def test_a_policy_that_doubles_facts_or_names_a_bad_file_moves_nothing(open_memory, root, home, answer):
    memory = sharded_by(open_memory, root, lambda request: answer)
    before = contents(root)
    result = memory.organize()
    assert not result.ok
    assert 'shard policy "mine"' in result.text
    assert {name: data for name, data in contents(root).items() if not name.startswith("log/")} == before
    assert list(home.rglob("*.yaml")) == [root / "facts.yaml"]


@pytest.mark.parametrize("should_shard", [raising(OSError()), lambda *_: "no"])
def test_a_policy_that_cannot_decide_moves_nothing(open_memory, root, should_shard):
    assert 'shard policy "mine" failed' in sharded_by(open_memory, root, None, should_shard).organize().text
    assert not (root / "facts").exists()


def test_an_organizer_that_refuses_nothing_still_cannot_store_an_unquoted_fact(open_memory):
    made_up = [{"fact": "editor", "value": "emacs"}, {"fact": "shell", "value": "zsh", "quote": "my shell is zsh"}]
    lax = choosing("organizer", prompt=lambda _: Prompt("my shell is zsh", ""), refuse=lambda _: None)
    memory = open_memory(model=ScriptedModel({"facts": [PNPM, *made_up]}), **lax)
    write_session(memory, "one", "I always use pnpm")
    assert len(memory.organize().data["refused"]) == 2
    assert values(memory) == {"package manager": "pnpm"}


@pytest.mark.parametrize(
    ("keywords", "why"),
    [
        (choosing("organizer", prompt=raising(KeyError("x"))), "KeyError"),
        (choosing("organizer", prompt=lambda _: "ab"), "must give Prompt(system, user)"),
        (choosing("organizer", prompt=lambda _: {"system": "a", "user": "b"}), "must give Prompt(system, user)"),
        (choosing("organizer", prompt=lambda _: Prompt("a" * 10**6, "")), "over the limit"),
        (choosing("organizer", prompt=lambda _: Prompt("a", "b"), refuse=lambda _: True), "a reason or None"),
        (
            choosing("organizer", prompt=lambda _: Prompt("a", "b"), refuse=lambda p: {"pnpm": None}[p.value]),
            "KeyError: 'vim'",
        ),
        (choosing("organizer", raising(OSError("no licence"))), "no licence"),
        (choosing("model", complete=lambda *_: "{}"), "must give a ModelReply"),
        (choosing("model", complete=lambda *_: ModelReply(None)), "must give a ModelReply"),
        (choosing("model", complete=raising(SystemExit())), "SystemExit"),
    ],
)
def test_a_failure_while_organizing_writes_nothing_and_the_session_waits(open_memory, keywords, why):
    reply = {"facts": [PNPM, {"fact": "editor", "value": "vim", "quote": "my editor is vim"}], "brief": "- uses pnpm"}
    memory = open_memory(**{"model": ScriptedModel(reply)} | keywords)
    write_session(memory, "one", "I always use pnpm", "my editor is vim")
    result = memory.organize()
    assert (result.ok, values(memory)) == (False, {})
    assert why in result.text
    assert not (memory.settings.memory_dir / "brief.md").exists()
    assert len(open_memory(model=ScriptedModel(reply)).organize().data["added"]) == 2


FINE = Imported("editor", (Version("vim"),), "test")


@pytest.mark.parametrize(
    "read",
    [
        midway(lambda path: FINE),
        lambda path: FINE,
        lambda path: [FINE, {"fact": "a", "value": "b"}],
        lambda path: [FINE, Imported("port", (Version(8080),), "test")],
        lambda path: [FINE, Imported("shell", "zsh", "test")],
        lambda path: [FINE, FINE._replace(tags="tools")],
    ],
)
def test_a_failing_importer_imports_nothing(open_memory, home, read):
    memory = open_memory(plugins=[offering("importer", read=read)])
    with pytest.raises(PluginError, match='importer "mine" failed'):
        memory.import_from("mine", home)
    assert values(memory) == {}


def test_a_failing_host_costs_only_its_own_sessions(open_memory):
    memory = open_memory(plugins=[offering("hosts", logs=lambda settings: ["a path"])], hosts=["mine", "files"])
    write_session(memory, "old", "发布分支叫 stable")
    result = memory.source("发布")
    assert result.data["total"] == 1
    assert 'host "mine" failed' in result.text
    assert "No facts yet" in memory.snapshot()
