"""Loading, choosing and wrapping plugins, and all the ways in which one can be wrong."""

import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest
from offering import choosing, install, offering
from support import cli, cli_json, contents, repository, values, write

from dshmem_core import DshmemError, PluginError, SettingsError
from dshmem_core.plugin import (
    SNAPSHOT_BYTES,
    BriefRenderer,
    Hit,
    Imported,
    ModelReply,
    Prompt,
    Version,
    default_organizer,
    default_recall,
    lazy,
)
from dshmem_core.testing import ScriptedModel, write_session

GOOD = """
class Everything:
    def __init__(self, score: float = 1): self.score = score
    def recall(self, query, corpus): return [Hit(id, self.score) for id in corpus.ids]
@hookimpl
def dshmem_recall_strategies(): yield Offer("everything", Everything, 1)
"""
PNPM = {"fact": "package manager", "value": "pnpm", "quote": "I always use pnpm"}


@pytest.fixture
def site(home, monkeypatch):
    """A folder of installed packages, for this process and for the command."""
    (folder := home / "site").mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    yield folder
    for path in folder.glob("*.py"):
        sys.modules.pop(path.stem, None)


def raising(error):
    def method(*_):
        raise error

    return method


def midway(first):
    def method(*arguments):
        yield first(*arguments)
        raise RuntimeError("midway")

    return method


def numbered(root, count):
    lines = (f"- {{id: m{n}, fact: service {n}, value: team {n % 10} runs it}}\n" for n in range(count))
    write(root / "facts.yaml", "".join(lines))


BROKEN = {
    "missing": ("import no_such_library", "No module named 'no_such_library'"),
    "syntax": ("def broken(:", "SyntaxError"),
    "exits": ("import sys; sys.exit('no key')", "SystemExit: no key"),
    "leaks": ("raise OSError('https://me:hunter2222@example.org\\n' * 9999)", "OSError: https://"),
    "empty": ("", "implements no hook"),
    "misspelt": (GOOD.replace("strategies", "strategy"), 'the nearest is "dshmem_recall_strategies"'),
    "unmarked": (GOOD + "def dshmem_models(): yield", "dshmem_models lacks @hookimpl"),
    "future": (GOOD.replace(", 1)", ", 2)"), "plugin API 2, and this dshmem has 1"),
    "arguments": (GOOD.replace("strategies()", "strategies(config)"), "config"),
    "returns": (GOOD.replace("yield", "return"), "must yield its offers"),
    "forgets": (GOOD.replace("yield", ""), "must yield its offers"),
    "bare": (GOOD.replace('Offer("everything", Everything, 1)', "Everything"), "must yield Offer(name, build, api)"),
    "built": (GOOD.replace("Everything, 1", "Everything(), 1"), "must be a class or a function"),
    "spaced": (GOOD.replace('"everything"', '"every thing"'), "only letters"),
    "halfway": (GOOD.rstrip() + "; 1 / 0", "ZeroDivisionError"),
}


def test_plugins_that_cannot_load_are_skipped_and_reported_and_the_rest_work(site, open_memory):
    install(site, "good", GOOD)
    install(site, "typo", GOOD, target="a typo:")
    for name, (source, _) in BROKEN.items():
        install(site, name, source)
    report = cli_json("plugins", env={"DSHMEM_RECALL": "everything"})
    failed = {one["package"]: one["why"] for one in report["failed"]}
    assert failed.pop("dshmem-typo 2.0")
    assert len(failed) == len(BROKEN)
    for name, (_, why) in BROKEN.items():
        assert why in failed[f"dshmem-{name} 2.0"]
    assert all(len(why) < 500 and "hunter2" not in why for why in failed.values())
    offered = [(one["package"], one["chosen"]) for one in report["offers"] if one["name"] == "everything"]
    assert offered == [("dshmem-good 2.0", True)]
    assert "Failed to load: exits (dshmem-exits 2.0): SystemExit: no key" in cli("plugins").stdout
    (memory := open_memory(recall="everything")).note("发布分支", "stable")
    assert values(memory, "anything") == {"发布分支": "stable"}


def test_a_package_that_has_lost_its_metadata_is_still_listed(site):
    install(site, "good", GOOD)
    next(site.glob("*/METADATA")).unlink()
    assert "everything (" in cli("plugins", env={"DSHMEM_DISABLE_PLUGINS": "another"}).stdout


def test_what_a_plugin_prints_on_import_does_not_spoil_the_output(site):
    install(site, "chatty", f"print('loading'){GOOD}")
    assert cli_json("recall", "x")["total"] == 0
    assert cli("recall", "x").stderr == "loading\n"


def test_a_hook_of_a_later_release_may_be_marked_optional(site, open_memory):
    install(site, "ahead", GOOD + "@hookimpl(optionalhook=True)\ndef dshmem_dreams(): yield 1")
    assert open_memory(recall="everything").recall("x").data["warnings"] == []


def test_an_unknown_name_lists_the_known_ones_and_what_failed(site, open_memory):
    install(site, "good", GOOD)
    install(site, "fuzzy", "import no_such_library")
    with pytest.raises(SettingsError, match=r'named "fuzzy". Installed: everything, .*substring.*no_such_library'):
        open_memory(recall="fuzzy")


@pytest.mark.parametrize("spelling", ["second", "dshmem-second", "DSHMEM_second"])
def test_a_name_from_two_packages_names_both_until_one_is_disabled(site, open_memory, spelling):
    install(site, "first", GOOD)
    install(site, "second", GOOD)
    open_memory(recall="everything", disable_plugins=[spelling])
    assert "second" not in sys.modules
    with pytest.raises(SettingsError, match=r"dshmem-first 2\.0 .* and by dshmem-second 2\.0"):
        open_memory(recall="everything")
    with pytest.raises(SettingsError, match='"first" is in disable_plugins'):
        open_memory(recall="everything", disable_plugins=["first", spelling])


def test_one_plugin_found_twice_is_no_clash(site, home, open_memory, monkeypatch):
    install(site, "good", GOOD)
    install(home / "other", "good", GOOD)
    monkeypatch.syspath_prepend(home / "other")
    assert open_memory(recall="everything", plugins=[__import__("good")]).recall("x").data["warnings"] == []


def test_without_discovery_other_packages_are_not_even_imported(site, open_memory):
    install(site, "good", GOOD)
    with pytest.raises(SettingsError, match=r"Installed: mine, semantic, substring\.$"):
        open_memory(discover=False, plugins=[offering("recall")], recall="everything")
    assert "good" not in sys.modules


@dataclass
class Options:
    cutoff: float
    quick: bool = False
    words: tuple[str, ...] = ()
    file: Path | None = None
    either: str | Path = ""
    mode: Literal["a", "b"] = "a"

    def render(self, briefing):
        return repr(self)


@pytest.mark.parametrize("build", [Options, lazy(f"{__name__}:Options")], ids=["class", "lazy"])
def test_options_get_their_types_and_a_wrong_one_is_named(open_memory, root, build):
    def opened(options):
        write(root / "config.yaml", f"brief: {{use: mine, {options}}}")
        return open_memory(plugins=[offering("brief", build)])

    memory = opened("cutoff: 0.5, quick: yes, words: 一个, file: a.txt, either: b")
    assert repr(Options(0.5, True, ("一个",), Path("a.txt"), "b")) in memory.snapshot()
    for options, message in {
        "cutof: 1": 'has no option "cutof". The nearest is "cutoff"',
        "cutoff: high": "Bad value 'high' for option \"cutoff\"",
        "cutoff: 1, quick: perhaps": 'option "quick"',
        "cutoff: 1, mode: c": 'option "mode"',
        "quick: no": 'needs the option "cutoff"',
    }.items():
        with pytest.raises(SettingsError, match=message):
            opened(options)


def test_a_class_that_inherits_its_protocol_takes_no_option_by_accident(open_memory):
    class Plain(BriefRenderer):
        def render(self, briefing):
            return "plain"

    assert "plain" in open_memory(**choosing("brief", Plain)).snapshot()
    with pytest.raises(SettingsError, match='no option "width"'):
        open_memory(plugins=[offering("brief", Plain)], brief={"use": "mine", "width": 1})


def test_a_lazy_build_is_imported_only_when_used(site, open_memory):
    install(site, "heavy", GOOD)
    memory = open_memory(discover=False, **choosing("recall", lazy("heavy:Everything")))
    memory.note("editor", "vim")
    assert "heavy" not in sys.modules
    assert values(memory, "anything") == {"editor": "vim"}


def test_a_lazy_build_that_cannot_be_imported_falls_back(open_memory):
    memory = open_memory(plugins=[offering("recall", lazy("no_such_library:Thing"))], recall={"use": "mine", "x": 1})
    memory.note("editor", "vim")
    assert "No module named 'no_such_library'" in memory.recall("vim").text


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


def test_a_host_with_wrong_answers_is_named_by_install_and_doctor(site, root):
    host = "class Sloppy:\n    def install(self, *_): return 'done'\n    def check(self, _): yield 'fine'\n"
    install(site, "sloppy", f"{host}@hookimpl\ndef dshmem_hosts(): yield Offer('sloppy', Sloppy, 1)")
    assert "install must yield lines of text" in cli("install", "sloppy", ok=False).stderr
    assert not root.exists()
    assert 'host "sloppy" failed: check must give' in cli("doctor", env={"DSHMEM_HOSTS": "sloppy"}, ok=False).stdout


@pytest.mark.parametrize("limit", [1, 20, 100])
def test_a_wrapper_that_filters_or_reranks_sees_every_match_and_gets_the_right_total(open_memory, root, limit):
    default = default_recall()

    def only_team_3_oldest_first(query, corpus):
        documents = corpus.documents(hit.id for hit in default.recall(query, corpus))
        return [Hit(one.id, -int(one.subject.split()[1])) for one in documents if "team 3" in one.value]

    numbered(root, 300)
    data = open_memory(**choosing("recall", recall=only_team_3_oldest_first)).recall("runs it", limit=limit).data
    assert data["total"] == 30
    assert [hit["id"] for hit in data["hits"]] == [f"m{n}" for n in range(3, 300, 10)][:limit]


def test_a_shortlist_still_counts_every_match(open_memory, root):
    numbered(root, 300)
    memory = open_memory(**choosing("recall", lambda: default_recall(shortlist=True)))
    assert memory.recall("runs it").data == open_memory().recall("runs it").data


def test_one_line_can_be_added_to_the_negative_list(open_memory):
    model = ScriptedModel({})
    memory = open_memory(model=model, organizer={"use": "negative-list", "also": "anyone's salary"})
    write_session(memory, "one", "hello")
    memory.organize()
    assert "Never keep:\n- anyone's salary\n- anything about" in model.prompts[0].system
    with pytest.raises(DshmemError, match='no option "als"'):
        default_organizer(als=["x"])


def test_memories_with_different_plugins_do_not_affect_each_other(open_memory):
    memories = {word: open_memory(**choosing("brief", render=lambda _, word=word: word)) for word in ("one", "two")}
    memories["No facts yet"] = open_memory()
    with ThreadPoolExecutor(3) as pool:
        texts = list(pool.map(lambda memory: memory.snapshot(), [*memories.values()] * 10))
    assert [text.splitlines()[-2].rstrip(".") for text in texts] == [*memories] * 10
    with pytest.raises(SettingsError, match=r"Installed: markdown\.$"):
        open_memory(brief="mine", discover=False)
