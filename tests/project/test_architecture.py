"""Which way imports run, what is public, and that every hook is documented and can be checked."""

import ast
import re
import subprocess
import sys
import tomllib
from functools import cache
from graphlib import TopologicalSorter

import pytest
from support import REPOSITORY

import dshmem_core
import dshmem_plugins
from dshmem_core import plugin, testing
from dshmem_core.runtime.loading import LoadedPlugins
from dshmem_core.runtime.registry import EXTENSION_POINTS
from hookspecs import hooks

HOOKS = [name for name, value in vars(hooks).items() if hasattr(value, "dshmem_spec")]
OURS = ("hookspecs", "dshmem_core", "dshmem_plugins")

# The core from the bottom up. A module imports from its own folder and from lower rows, never from its own row.
LAYERS = [
    ["base"],
    ["yamltext"],
    ["cache"],
    ["store"],
    ["runtime"],
    ["organize", "sync"],
    ["tools"],
    ["admin"],
    ["memory"],
    ["plugin"],
    ["cli"],
    ["testing", "__init__", "__main__"],
]
# The same within dshmem_core/organize/.
ORGANIZE_LAYERS = [
    ["language", "refs", "ledger", "report"],
    ["model", "stale_lines", "report_text", "run_log"],
    ["schedule", "state"],
    ["reading", "sharding"],
    ["applying"],
    ["asking"],
    ["result"],
    ["run"],
    ["series", "__init__"],
]


@cache
def nodes_in(path):
    return list(ast.walk(ast.parse(path.read_bytes())))


def nodes(pattern):
    paths = list(REPOSITORY.glob(pattern))
    assert paths
    for path in paths:
        for node in nodes_in(path):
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


def module_name(path):
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def import_graph():
    """Each of our modules and those of ours that it imports, also inside functions and under TYPE_CHECKING."""
    files = [path.relative_to(REPOSITORY) for package in OURS for path in REPOSITORY.glob(f"{package}/**/*.py")]
    graph = {module_name(path.as_posix()): set() for path in files}
    for package in OURS:
        for path, node in nodes(f"{package}/**/*.py"):
            imported = graph[module_name(path)]
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names if alias.name in graph)
            elif isinstance(node, ast.ImportFrom) and node.module in graph:
                for alias in node.names:
                    submodule = f"{node.module}.{alias.name}"
                    imported.add(submodule if submodule in graph else node.module)
    return graph


@pytest.mark.parametrize(("package", "layers"), [("dshmem_core", LAYERS), ("dshmem_core.organize", ORGANIZE_LAYERS)])
def test_each_layer_imports_only_lower_ones(package, layers):
    heights = {name: height for height, row in enumerate(layers) for name in row}

    def layer(module):
        return f"{module}.__init__".removeprefix(f"{package}.").split(".")[0]

    upwards = []
    for module, imported in import_graph().items():
        if not module.startswith(package):
            continue
        for other in imported:
            is_other_layer = other.startswith(package) and layer(other) != layer(module)
            if is_other_layer and heights[layer(other)] >= heights[layer(module)]:
                upwards.append((module, other))
    assert upwards == []


def test_no_modules_import_one_another_in_a_cycle():
    graph = import_graph()
    assert set(TopologicalSorter(graph).static_order()) == set(graph)  # it raises an error that names the cycle


def test_sql_and_bitmaps_stay_inside_the_store_and_the_cache():
    users = {path for path, name in imports("dshmem_core/**/*.py") if name in ("sqlite3", "pyroaring")}
    assert {path for path in users if not path.startswith(("dshmem_core/store/", "dshmem_core/cache/"))} == set()


def test_the_core_names_no_plugin_and_no_host():
    """Its defaults are in hookspecs/settings.py. Prose, such as help, may give a name as an example."""
    offers = LoadedPlugins(discover=False).offers()
    names = {one.offer.name for one in offers} | set(dshmem_plugins.PLUGINS)
    names -= {"hook"}  # also pluggy's word, and a key of `dshmem plugins --json`
    names -= {"command"}  # also the word for what a plugin adds to the command line
    names -= {"markdown"}  # also a format of the export
    names -= {"files"}  # also a key of a version
    found = []
    for path, node in nodes("dshmem_core/**/*.py"):
        if not isinstance(node, ast.Constant) or not isinstance(node.value, str):
            continue
        if node.value in names or re.search(r"dshmem_plugins|DSH_HOME|\.dsh\b", node.value):
            found.append((path, node.value))
    assert found == []


def test_plugins_import_only_public_names():
    found = (node for _, node in nodes("dshmem_plugins/**/*.py") if isinstance(node, ast.ImportFrom))
    used = {alias.name for node in found if node.module == "dshmem_core.plugin" for alias in node.names}
    assert used <= set(plugin.__all__)


def test_only_the_loader_drives_pluggy():
    users = {path for package in OURS for path, name in imports(f"{package}/**/*.py") if name == "pluggy"}
    assert users == {"hookspecs/hooks.py", "dshmem_core/runtime/hook_calls.py"}


def test_hookspecs_does_no_io():
    modules = {name.partition(".")[0] for _, name in imports("hookspecs/*.py")}
    assert modules <= {
        "__future__",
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
    script = (
        "import sys, dshmem_core.plugin; print(*sys.modules); dshmem_core.Memory().recall('x'); print(*sys.modules)"
    )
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
            """AsyncMemory BusyError DamagedError DshmemError InputError Memory ModelError PluginError Result
            SettingsError StoreError""",
        ),
        (
            testing,
            """ScriptedModel check_brief check_command check_host check_importer check_model check_organizer
            check_recall check_sharding check_observer check_tool temporary_memory write_session""",
        ),
        (
            plugin,
            """PluginContext Observer Between MaxLength Parse BusyError PluginError StoreError Choice CliContext
            Change SNAPSHOT_BYTES Help OnCommandLine tool ChoosingBriefRenderer Facts
            BriefRenderer Briefing Candidate Corpus DamagedError Document DshmemError
            Excerpt Fact Finding Hit Host Ids Imported Importer InputError Installer Log Material Memory Message Model
            ORGANIZER_FOLDER_PREFIX ORGANIZER_VARIABLE
            ModelError ModelReply Offer Organizer Prompt Proposal Query RecallStrategy Result Session Settings
            ShellCommand WholeFile
            SettingsError ShardPolicy ShardRequest Skipped Version wrap_block decode default_brief default_organizer
            default_recall default_sharding describe default_home fold from_epoch hookimpl is_word launcher lazy
            load_yaml log_failure mask one_line parse_date printable quick_recall
            replace_file split_terms start_behind statement MAX_FILE is_reserved_name default_memory_dir
            DescribingOrganizer""",
        ),
    ],
    ids=["core", "testing", "plugin"],
)
def test_the_public_names_change_only_on_purpose(module, names):
    assert set(module.__all__) == set(names.split())
    assert all(hasattr(module, name) for name in module.__all__)
    assert set(module.__all__) <= set(dir(module))


@pytest.mark.parametrize("hook", HOOKS)
def test_every_hook_is_loaded_documented_and_has_a_contract_check(hook):
    assert hook in [kind.hook for kind in EXTENSION_POINTS]
    assert getattr(hooks, hook).__doc__
    section = re.search(rf"(?ms)^## {hook}\n(.*?)^## ", (REPOSITORY / "docs" / "hooks.md").read_text("utf-8"))
    assert section, f"docs/hooks.md has no section on {hook}"
    assert set(re.findall(r"`(check_\w+)\(", section[1])) & set(testing.__all__)


def code_words(*pages):
    """The words that these pages of the manual set as code in their prose and tables."""
    text = "\n".join((REPOSITORY / "docs" / page).read_text("utf-8") for page in pages)
    return set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", text))))


def test_the_reference_names_all_that_plugins_can_import():
    assert set(plugin.__all__) - code_words("hooks.md") == set()


def test_the_reference_names_every_member_of_what_plugins_get_and_give():
    words = code_words("hooks.md", "host-plugins.md")
    protocols = """Corpus RecallStrategy ShardPolicy Organizer BriefRenderer Model Host Installer Importer Observer
        PluginContext CliContext"""
    records = """Candidate Change Choice Briefing Document Excerpt Fact Finding Hit Imported Log Material Message
        ModelReply Offer Prompt Proposal Query Session ShardRequest Skipped Version"""
    for name in f"{protocols} {records}".split():
        assert {member for member in vars(getattr(plugin, name)) if not member.startswith("_")} <= words, name
