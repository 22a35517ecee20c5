"""A plugin's own folders, settings and clock."""

import os
import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest
from support import git, write
from support.offering import choosing, offering

from dshmem_core import SettingsError
from dshmem_core.plugin import PluginContext


@pytest.fixture
def context_of(open_memory):
    """Opens a memory, and gives the context that its renderer was built with."""

    def open_(**keywords):
        contexts = []

        def build(context: PluginContext):
            contexts.append(context)
            return SimpleNamespace(render=lambda briefing: "text")

        open_memory(**choosing("brief", build), **keywords).snapshot()
        return contexts[0]

    return open_


def test_the_state_folder_is_made_on_demand_and_outlives_the_cache(context_of, root):
    context = context_of()
    assert not (root / ".state").exists()
    write(context.state_folder() / "seen", "发布分支")
    write(context.cache_folder() / "vectors", "x")
    shutil.rmtree(context.settings.cache_dir)

    later = context_of()
    assert later.state_folder() == root / ".state" / "mine"
    assert (later.state_folder() / "seen").read_text("utf-8") == "发布分支"
    assert list(later.cache_folder().iterdir()) == []


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_the_state_folder_is_private(context_of, root):
    folder = context_of().state_folder()
    assert {path.stat().st_mode & 0o777 for path in (root, folder.parent, folder)} == {0o700}


def test_state_is_never_synced(context_of, memory, home, root):
    write(context_of().state_folder() / "facts.yaml", "- {fact: mine, value: only here}")
    memory.note("editor", "vim")
    git(home, "init", "--bare", "-q", "remote.git")
    assert memory.sync(str(home / "remote.git")).ok
    sent = git(home / "remote.git", "log", "--all", "--name-only", "--format=")
    assert "facts.yaml" in sent
    assert ".state" not in sent + git(root, "status", "--porcelain")


def test_the_time_is_in_the_memorys_zone(context_of):
    context = context_of(time_zone="Asia/Shanghai")
    assert context.settings.time_zone == "Asia/Shanghai"
    assert context.now().utcoffset() == timedelta(hours=8)


def evaluated(width: int, context: PluginContext | None = None, **others):
    return SimpleNamespace(render=lambda briefing: f"{width + 1} {context.settings.time_zone}")


def unevaluated(context: "PluginContext", width=0, other: "OnlyForTypeCheckers" = None):  # noqa: F821
    return evaluated(width, context)


@pytest.mark.parametrize("build", [evaluated, unevaluated])
def test_the_context_stands_beside_options_and_is_none_itself(open_memory, build):
    plugins = [offering("brief", build)]
    assert "8 UTC" in open_memory(plugins=plugins, brief={"use": "mine", "width": "7"}).snapshot()
    with pytest.raises(SettingsError, match='no option "context"'):
        open_memory(plugins=plugins, brief={"use": "mine", "width": "7", "context": "x"})
