"""What a `Memory` takes from its surroundings as it opens, and what it lets go of when its settings change."""

import gc
import os
import shutil
import subprocess
import sys
import tomllib
import weakref
import zipfile
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from support import REPOSITORY, cli, values, write
from support.offering import choosing, install, offering

import dshmem_plugins
from dshmem_core import PluginError, SettingsError, testing
from dshmem_core.base.files import MAX_FILE
from dshmem_core.plugin import Choice, Offer, default_recall, hookimpl
from dshmem_core.runtime.loading import LoadedPlugins

STRATEGY = "@hookimpl\ndef dshmem_recall_strategies(): yield Offer('other', default_recall, 1)"


def test_the_test_kit_ignores_the_users_variables(model_server, monkeypatch):
    monkeypatch.setenv("DSHMEM_MODEL_URL", model_server.url)
    monkeypatch.setenv("DSHMEM_SHARD_TRESHOLD", "a slip of the user's")
    testing.check_sharding("threshold")
    assert model_server.requests == []


def test_edits_of_the_config_leave_no_plugin_alive_and_no_file_open(open_memory, root, home):
    alive = weakref.WeakSet()

    class Strategy:
        def __init__(self):
            alive.add(self)

        def recall(self, query, corpus):
            return []

    memory = open_memory(**choosing("recall", Strategy))
    memory.note("editor", "vim")
    testing.write_session(memory, "old", "发布分支叫 stable")
    for number in range(5):
        write(root / "config.yaml", f"scan_sessions: {number + 1}")
        memory.view(session=f"s{number}").snapshot()
        memory.recall("vim")
        memory.source("发布")
    memory.close()
    assert [file.path for file in psutil.Process().open_files() if Path(file.path).is_relative_to(home)] == []
    gc.collect()
    assert len(alive) == 1


@pytest.mark.parametrize(
    ("plugin", "why"),
    [
        (SimpleNamespace(dshmem_models=list), "dshmem_models lacks @hookimpl"),
        (SimpleNamespace(dshmem_models=hookimpl(lambda: 1 / 0)), "ZeroDivisionError"),
        (SimpleNamespace(dshmem_models=hookimpl(lambda: [Offer("mine", dict, 0)])), "plugin API 0"),
        (SimpleNamespace(dshmem_models=hookimpl(wrapper=True)(lambda: (yield))), "cannot be a wrapper"),
    ],
)
def test_a_broken_plugin_object_is_reported_to_the_program(open_memory, plugin, why):
    with pytest.raises(PluginError, match=f"in `plugins` cannot be loaded: .*{why}"):
        open_memory(plugins=[plugin])


@pytest.mark.parametrize("api", [1, 2])
def test_plugins_for_every_supported_api_load(open_memory, api):
    offer = Offer("mine", lambda: SimpleNamespace(render=lambda briefing: "my text"), api)
    plugin = SimpleNamespace(dshmem_brief_renderers=hookimpl(lambda: [offer]))
    assert "my text" in open_memory(plugins=[plugin], brief="mine").snapshot()


def test_a_copy_without_package_metadata_has_the_defaults(home):
    vendor = home / "vendor"
    for package in ("hookspecs", "dshmem_core", "dshmem_plugins"):
        shutil.copytree(REPOSITORY / package, vendor / package)
    for library in Path(psutil.__file__).parents[1].iterdir():
        if "dshmem" not in library.name:
            (vendor / library.name).symlink_to(library)

    def run(*arguments):
        command = [sys.executable, "-S", "-m", "dshmem_core", *arguments]
        return subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(vendor)}, encoding="utf-8")

    run("note", "发布分支", "stable")
    assert "发布分支: stable" in run("recall", "发布")
    assert "substring (dshmem) chosen" in run("plugins")


def test_the_table_of_shipped_plugins_agrees_with_the_entry_points():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["entry-points"]["dshmem"] == {name: module for name, (module, _) in dshmem_plugins.PLUGINS.items()}


def test_the_shipped_plugins_pass_the_checks_that_their_usual_loading_leaves_out():
    usual = LoadedPlugins(discover=False)
    checked = LoadedPlugins(discover=False, disabled=["no-such-plugin"])
    assert usual.is_as_shipped and not checked.is_as_shipped
    assert not checked.failures
    assert {(one.hook, one.offer.name) for one in checked.offers()} == {
        (one.hook, one.offer.name) for one in usual.offers()
    }


def test_the_table_of_shipped_plugins_has_the_hooks_of_each():
    for module, hooks in dshmem_plugins.PLUGINS.values():
        assert set(hooks) == {name for name in vars(import_module(module)) if name.startswith("dshmem_")}


def test_a_plugin_in_a_zip_archive_is_found(home):
    install(home / "site", "zipped", STRATEGY)
    with zipfile.ZipFile(home / "site.zip", "w") as archive:
        for path in (home / "site").rglob("*"):
            archive.write(path, path.relative_to(home / "site"))
    assert "other (dshmem-zipped 2.0)" in cli("plugins", env={"PYTHONPATH": home / "site.zip"}).stdout


def test_each_call_builds_a_default_of_its_own():
    assert default_recall(shortlist=True) is not default_recall(shortlist=True)


@pytest.mark.parametrize("config", ["", "hosts: [dsh, files]"])
def test_a_default_host_whose_plugin_is_disabled_is_not_used(open_memory, root, config):
    write(root / "config.yaml", f"disable_plugins: [dsh]\n{config}")
    memory = open_memory()
    memory.note("editor", "vim")
    assert memory.settings.hosts == (Choice("files"),)
    assert values(memory) == {"editor": "vim"}
    assert "PROBLEM" not in cli("doctor").stdout


def test_another_plugin_can_stand_in_for_a_disabled_default_host(open_memory):
    plugin = SimpleNamespace(dshmem_hosts=hookimpl(lambda: [Offer("dsh", SimpleNamespace, 1)]))
    assert Choice("dsh") in open_memory(plugins=[plugin], disable_plugins=["dsh"]).settings.hosts


def test_any_other_host_whose_plugin_is_disabled_is_an_error(open_memory):
    with pytest.raises(SettingsError, match='"agents" is in disable_plugins'):
        open_memory(hosts=["codex"], disable_plugins=["agents"])


def test_an_oversized_config_is_not_told_to_split_into_shards(open_memory, root):
    os.truncate(write(root / "config.yaml", ""), MAX_FILE + 1)
    with pytest.raises(SettingsError, match=r"config\.yaml is larger than the limit") as raised:
        open_memory()
    assert "facts/" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("daily_time", " 4:30 ", "04:30:00"),
        ("shard_threshold", "False", 0),
        ("auto_recall", "no", False),
        ("hosts", "files, dsh", (Choice("files"), Choice("dsh"))),
        ("hosts", "[{use: codex, exec: true}]", (Choice("codex", {"exec": "true"}),)),
        ("disable_plugins", "ui importers", ("ui", "importers")),
    ],
)
def test_a_variable_gets_its_settings_type(open_memory, monkeypatch, name, typed, value):
    monkeypatch.setenv(f"DSHMEM_{name.upper()}", typed)
    assert getattr(open_memory().settings, name) == value


@pytest.mark.parametrize(
    ("name", "value", "why"),
    [
        ("daily_time", "25:00", "a time such as"),
        ("time_zone", "Asia/Shangai", 'nearest is "Asia/Shanghai"'),
        ("scan_sessions", 41, "from 1 to 40"),
        ("scan_sessions", "false", "from 1 to 40"),
        ("sessions_dir", ["a"], "not a path"),
        ("organizer_model", 7, "must be a string"),
        ("recall", "{use: [", "not valid YAML"),
        ("recall", ["substring"], "must be a name"),
        ("hosts", {"use": "files"}, "must be a list"),
        ("model_url", "https://me:hunter2@example.org", "^Bad value for .*no credentials"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(open_memory, name, value, why):
    with pytest.raises(SettingsError, match=why):
        open_memory(**{name: value})


def test_a_host_that_lacks_a_method_is_named(open_memory):
    memory = open_memory(plugins=[offering("hosts")], hosts=["mine"])
    assert 'host "mine" failed: AttributeError' in memory.source("x").text
