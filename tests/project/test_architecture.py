"""Which way imports run, what is public, and that every hook is documented and can be checked."""

import ast
import re
import subprocess
import sys
import tomllib

import pytest
from support import REPOSITORY

import dshmem_core
from dshmem_core import plugin, testing
from dshmem_core.runtime.registry import EXTENSION_POINTS
from hookspecs import hooks

HOOKS = [name for name, value in vars(hooks).items() if hasattr(value, "dshmem_spec")]
OURS = ("hookspecs", "dshmem_core", "dshmem_plugins")


def nodes(pattern):
    paths = list(REPOSITORY.glob(pattern))
    assert paths
    for path in paths:
        for node in ast.walk(ast.parse(path.read_bytes())):
            yield path.relative_to(REPOSITORY).as_posix(), node


def imports(pattern):
    """Each file and a module that it imports, at the top or inside a function."""
    for path, node in nodes(pattern):
        if isinstance(node, ast.Import):
            yield from ((path, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield path, node.module


@pytest.mark.parametrize(
    ("files", "allowed"),
    [
        ("hookspecs/**/*.py", r"hookspecs\..*"),
        ("dshmem_core/**/*.py", r"(hookspecs|dshmem_core)(\..*)?"),
        ("dshmem_plugins/**/*.py", r"dshmem_core\.plugin|dshmem_plugins(\..*)?"),
        ("examples/*/*.py", r"dshmem_core\.plugin"),
        ("examples/*.py", r"dshmem_core(\.testing)?"),
    ],
)
def test_imports_run_one_way(files, allowed):
    assert [
        (path, name) for path, name in imports(files) if name.startswith(OURS) and not re.fullmatch(allowed, name)
    ] == []


def test_plugins_import_only_public_names():
    found = (node for _, node in nodes("dshmem_plugins/**/*.py") if isinstance(node, ast.ImportFrom))
    used = {alias.name for node in found if node.module == "dshmem_core.plugin" for alias in node.names}
    assert used <= set(plugin.__all__)


def test_only_the_loader_drives_pluggy():
    users = {path for package in OURS for path, name in imports(f"{package}/**/*.py") if name == "pluggy"}
    assert users == {"hookspecs/hooks.py", "dshmem_core/runtime/loading.py"}


def test_hookspecs_does_no_io():
    modules = {name.partition(".")[0] for _, name in imports("hookspecs/*.py")}
    assert modules <= {
        "collections",
        "hookspecs",
        "pathlib",
        "pluggy",
        "typing",
        "datetime",
        "re",
        "zoneinfo",
        "difflib",
    }


def test_importing_the_core_loads_no_plugin_and_opening_a_memory_nothing_heavy():
    script = "import sys, dshmem_core.plugin; print(*sys.modules); dshmem_core.Memory(); print(*sys.modules)"
    imported, opened = map(str.split, subprocess.check_output([sys.executable, "-c", script], text=True).splitlines())
    assert "dshmem_plugins" not in imported
    assert "dshmem_plugins.recall.substring" in opened
    assert not {"click", "flask", "httpx", "mcp", "numpy", "rich", "tomlkit", "zstandard"} & set(opened)


def test_no_example_makes_pip_fetch_dshmem():
    for path in REPOSITORY.glob("examples/*/pyproject.toml"):
        assert not any("dshmem" in one for one in tomllib.loads(path.read_text())["project"].get("dependencies", ()))


@pytest.mark.parametrize(
    ("module", "names"),
    [
        (
            dshmem_core,
            """BusyError DamagedError DshmemError InputError Memory ModelError PluginError Result SettingsError
            StoreError""",
        ),
        (
            testing,
            """ScriptedModel check_brief check_command check_host check_importer check_model check_organizer
            check_recall check_sharding temporary_memory write_session""",
        ),
        (
            plugin,
            """PluginContext Observer Between MaxLength Parse BusyError PluginError StoreError Choice CliContext
            API SNAPSHOT_BYTES Help OnCommandLine tool ChoosingBriefRenderer Facts
            BriefRenderer Briefing Candidate Corpus DamagedError Document DshmemError
            Excerpt Fact Finding Hit Host Ids Imported Importer InputError Installer Log Material Memory Message Model
            ModelError ModelReply Offer Organizer Prompt Proposal Query RecallStrategy Result Session Settings
            SettingsError ShardPolicy ShardRequest Skipped Version wrap_block decode default_brief default_organizer
            default_recall default_sharding describe default_home fold from_epoch hookimpl is_word launcher lazy
            load_yaml log_failure mask one_line parse_date quick_recall
            replace_file split_terms statement""",
        ),
    ],
    ids=["core", "testing", "plugin"],
)
def test_the_public_names_change_only_on_purpose(module, names):
    assert set(module.__all__) == set(names.split())
    assert all(hasattr(module, name) for name in module.__all__)


@pytest.mark.parametrize("hook", HOOKS)
def test_every_hook_is_loaded_documented_and_has_a_contract_check(hook):
    assert hook in [kind.hook for kind in EXTENSION_POINTS]
    assert getattr(hooks, hook).__doc__
    section = re.search(rf"(?ms)^## {hook}\n(.*?)^## ", (REPOSITORY / "docs" / "hooks.md").read_text("utf-8"))
    assert section, f"docs/hooks.md has no section on {hook}"
    assert set(re.findall(r"`(check_\w+)\(", section[1])) & set(testing.__all__)


def test_the_reference_names_every_member_of_what_plugins_get_and_give():
    text = (REPOSITORY / "docs" / "hooks.md").read_text("utf-8")
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", text))))
    protocols = "Corpus RecallStrategy ShardPolicy Organizer BriefRenderer Model Host Importer"
    records = """Briefing Document Excerpt Fact Finding Hit Imported Log Material Message ModelReply Offer Prompt
        Proposal Query Session ShardRequest Skipped Version"""
    for name in f"{protocols} {records}".split():
        assert {member for member in vars(getattr(plugin, name)) if not member.startswith("_")} <= words, name
