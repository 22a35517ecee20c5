"""Loading, choosing and wrapping plugins, and those that cannot be loaded."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest
from support import cli, cli_json, values, write
from support.offering import choosing, install, numbered, offering

from dshmem_core import DshmemError, SettingsError
from dshmem_core.plugin import (
    BriefRenderer,
    Hit,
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


@pytest.fixture
def site(home, monkeypatch):
    """A folder of installed packages, for this process and for the command."""
    (folder := home / "site").mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    yield folder
    for path in folder.glob("*.py"):
        sys.modules.pop(path.stem, None)


BROKEN = {
    "missing": ("import no_such_library", "No module named 'no_such_library'"),
    "syntax": ("def broken(:", "SyntaxError"),
    "exits": ("import sys; sys.exit('no key')", "SystemExit: no key"),
    "leaks": ("raise OSError('https://me:hunter2222@example.org\\n' * 9999)", "OSError: https://"),
    "empty": ("", "implements no hook"),
    "misspelt": (GOOD.replace("strategies", "strategy"), 'the nearest is "dshmem_recall_strategies"'),
    "unmarked": (GOOD + "def dshmem_models(): yield", "dshmem_models lacks @hookimpl"),
    "future": (GOOD.replace(", 1)", ", 3)"), "plugin API 3, and this dshmem has 1 to 2"),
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
