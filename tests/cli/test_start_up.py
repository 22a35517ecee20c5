"""Start-up time is guarded by what gets imported, never by a clock."""

import json
import re

import pytest
from support import cli

HEAVY = {
    "httpx",
    "rich",
    "mcp",
    "flask",
    "numpy",
    "opencc",
    "torch",
    "zstandard",
    "tomlkit",
    "importlib_metadata",
    "pkgutil",
}
FOR_WRITES = {
    "asyncio",
    "difflib",
    "filelock",
    "logging",
    "ruamel",
    "shutil",
    "subprocess",
    "tempfile",
    "dshmem_core.store.candidates",
    "dshmem_core.store.notes",
    "dshmem_core.store.transaction",
    "dshmem_core.yamltext.edit",
    "dshmem_core.yamltext.list_file",
}
FOR_OTHER_JOBS = {
    "dshmem_core.admin",
    "dshmem_core.organize.run",
    "dshmem_core.sync",
    "dshmem_plugins.defaults.negative_list",
    "dshmem_plugins.defaults.openai_compatible",
    "dshmem_plugins.defaults.threshold",
    "dshmem_plugins.importers",
}
FOR_SESSIONS = {"dshmem_core.organize", "dshmem_core.runtime.sessions", "dshmem_plugins.hosts.codex"}
FOR_SEARCHES = {"dshmem_plugins.recall.substring.ranking"}
FOR_SNAPSHOTS = {"dshmem_core.store.brief", "dshmem_core.tools.snapshot"}
FOR_COMMANDS = {"click", "dshmem_core.tools.recall"}
FOR_OTHERS_PLUGINS = {"dshmem_core.runtime.hook_calls"}

# Each of our modules costs every start about 0.3 ms. Before you raise a limit, try importing where it is used.
MAX_OWN_MODULES = {"recall": 121, "SessionStart": 141, "UserPromptSubmit": 130}


def imported(*arguments, **keywords):
    trace = cli(*arguments, env={"PYTHONVERBOSE": "1"}, **keywords).stderr
    return set(re.findall(r"(?m)^import '([\w.]+)'", trace))


def imported_by_hook(event_name):
    event = {"hook_event_name": event_name, "session_id": "s", "prompt": "which editor? 编辑器"}
    return imported("hook", "--host", "codex", input=json.dumps(event))


def count_own(modules):
    return sum(name.startswith(("dshmem_", "hookspecs")) for name in modules)


@pytest.fixture
def in_use(memory):
    """A memory as `dshmem install` and a first command leave it."""
    memory.note("editor", "helix")
    (memory.settings.memory_dir / "config.yaml").write_text("hosts: [dsh, files, codex]\n")
    cli("brief")


def test_a_recall_imports_only_what_it_needs(in_use):
    modules = imported("recall", "which editor? 编辑器")
    assert modules >= FOR_SEARCHES
    assert not modules & (HEAVY | FOR_WRITES | FOR_OTHER_JOBS | FOR_SESSIONS | {"dshmem_plugins.commands"})
    assert not modules & (FOR_SNAPSHOTS | {"dshmem_core.tools.auto_recall", "dshmem_core.cli.commands"})
    assert not modules & (FOR_OTHERS_PLUGINS | {"click", "dshmem_core.tools.notes", "hookspecs.organizing"})
    assert count_own(modules) <= MAX_OWN_MODULES["recall"]


def test_a_brief_imports_only_what_it_needs(in_use):
    assert not imported("brief") & (HEAVY | FOR_WRITES | FOR_OTHER_JOBS | FOR_SEARCHES)


def test_the_hook_at_a_sessions_start_imports_only_what_it_needs(in_use):
    modules = imported_by_hook("SessionStart")
    assert "dshmem_plugins.defaults.markdown" in modules
    assert not modules & (HEAVY | FOR_WRITES | FOR_OTHER_JOBS | FOR_SEARCHES | FOR_COMMANDS | FOR_OTHERS_PLUGINS)
    assert count_own(modules) <= MAX_OWN_MODULES["SessionStart"]


def test_the_hook_at_a_prompt_imports_only_what_it_needs(in_use):
    imported_by_hook("SessionStart")
    modules = imported_by_hook("UserPromptSubmit")
    assert modules >= FOR_SEARCHES
    assert not modules & (HEAVY | FOR_WRITES | FOR_OTHER_JOBS | FOR_SESSIONS | {"dshmem_plugins.defaults"})
    assert not modules & (FOR_SNAPSHOTS | FOR_COMMANDS | FOR_OTHERS_PLUGINS)
    assert count_own(modules) <= MAX_OWN_MODULES["UserPromptSubmit"]


def test_a_note_imports_no_plugin_client_or_terminal_library():
    modules = imported("note", "editor", "helix")
    assert "filelock" in modules
    assert not modules & (HEAVY | FOR_OTHER_JOBS | FOR_SESSIONS | FOR_SEARCHES | {"pluggy"})
