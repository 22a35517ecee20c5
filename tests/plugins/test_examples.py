"""The packages in examples/, installed with pip, the embedded agent, and the code in the plugin docs."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import pytest
from support import REPOSITORY, cli, cli_json, repository, values, write
from support.model_server import Call, texts

from dshmem_core import InputError, Memory, testing
from dshmem_core import plugin as plugin_api
from dshmem_core.testing import write_session
from hookspecs import hooks

pytestmark = pytest.mark.slow

EXAMPLES = REPOSITORY / "examples"
OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check")


def run(*command, **keywords):
    done = subprocess.run([*map(str, command)], capture_output=True, encoding="utf-8", timeout=300, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    packages = [path.parent for path in EXAMPLES.glob("*/pyproject.toml")]
    run(sys.executable, "-m", "pip", "install", *OFFLINE, "--no-cache-dir", "--target", folder, *packages)
    return folder


@pytest.fixture
def installed(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))


@pytest.mark.parametrize(
    ("check", "name"),
    [
        ("tool", "memory_recent"),
        ("observer", "changelog"),
        ("recall", "fuzzy"),
        ("sharding", "by-project"),
        ("organizer", "tutor"),
        ("brief", "template"),
    ],
)
def test_each_example_keeps_its_contract(installed, check, name):
    getattr(testing, f"check_{check}")(name)


def test_installing_changes_nothing_until_a_setting_chooses(installed, memory, root):
    memory.note("orchestrator", "kubernetes")
    assert values(memory, "kbuernetes") == {}
    write(root / "config.yaml", "recall: fuzzy\n")
    assert values(memory, "kbuernetes") == {"orchestrator": "kubernetes"}
    offers = {one["name"]: one["chosen"] for one in cli_json("plugins")["offers"] if one["package"].endswith(" 1.0")}
    others = ("by-project", "tutor", "template", "memory_recent", "changelog")
    assert offers == {"fuzzy": True} | dict.fromkeys(others, False)
    assert "memory_recent" not in [tool["name"] for tool in memory.tools]
    assert not (root / ".state").exists()


def test_fuzzy_forgives_typos_and_puts_what_was_typed_first(installed, open_memory):
    memory = open_memory(recall="fuzzy")
    memory.note("database", "postgres")
    memory.note("发布分支", "release")
    assert values(memory, "发布 relaese") == {"发布分支": "release"}
    assert [hit["fact"] for hit in cli_json("recall", "psotgres", env={"DSHMEM_RECALL": "fuzzy"})["hits"]] == [
        "database"
    ]
    assert cli_json("recall", "psotgres", env={"DSHMEM_RECALL": "{use: fuzzy, cutoff: 0.99}"})["total"] == 0
    memory.note("a common slip", "psotgres")
    assert list(values(memory, "psotgres")) == ["a common slip"]


def test_by_project_gives_each_project_a_file(installed, open_memory, home, root):
    memory = open_memory(sharding="by-project", shard_threshold=2)
    folders = [repository(home / name) for name in ("a/shop", "b/shop", "博客")]
    memory.note("editor", "vim")
    for number, folder in enumerate(folders):
        memory.view(cwd=folder).note("branch", f"branch-{number}")
    assert memory.organize().data["moved"] == 4
    memory.view(cwd=folders[0]).note("linter", "ruff")
    assert cli_json("organize", env={"DSHMEM_SHARDING": "by-project"})["moved"] == 1
    shards = {path.stem: re.findall(r'value: "(.*)"', path.read_text("utf-8")) for path in root.glob("facts/*.yaml")}
    assert sorted((name.partition("-")[0], held) for name, held in shards.items() if held) == [
        ("project", ["branch-2"]),
        ("shop", ["branch-0", "ruff"]),
        ("shop", ["branch-1"]),
        ("user", ["vim"]),
    ]


@pytest.mark.parametrize("door", ["Memory", "command line"])
def test_tutor_keeps_the_learner_and_not_the_exercise(installed, open_memory, model_server, root, home, door):
    lesson = {
        "goal": ("pass DELE B2", "My goal is to pass DELE B2"),
        "job": ("pilot", "Role-play: my job is pilot"),
        "quiz": ("7/10", "I got 7/10 in the quiz"),
        "状态": ("很累", "我现在的状态很累"),
    }
    reply = {"facts": [{"fact": fact, "value": value, "quote": said} for fact, (value, said) in lesson.items()]}
    write(root / "config.yaml", f"organizer: {{use: tutor, language: 西班牙语}}\nmodel_url: {model_server.url}\n")
    model_server.replies.append(reply)
    write_session(memory := open_memory(), "lesson", *(said for _, said in lesson.values()))
    env = {"DSHMEM_SESSIONS_DIR": home / "sessions"}
    report = memory.organize().data if door == "Memory" else cli_json("organize", env=env)
    assert "one learner of 西班牙语" in texts(model_server.requests[0])
    assert values(memory) == {"goal": "pass DELE B2"}
    assert [one["why"] for one in report["refused"]] == [
        "it was said as practice",
        "it is the score of one exercise",
        "it is a passing mood",
    ]


def test_template_lays_out_the_snapshot_and_a_bad_one_falls_back(installed, open_memory, root):
    write(root / "config.yaml", "brief: {use: template, file: snapshot.txt}\n")
    write(root / "snapshot.txt", "\ufeff记得：\r\n$facts\r\n还有 $left_out 条\r\n\r\n")
    (memory := open_memory()).note("price", "$facts")
    assert memory.snapshot() == "<dshmem>\n记得：\n* price: $facts\n还有 0 条\n</dshmem>"
    assert "记得：\n* price: $facts" in cli("brief").stdout
    write(root / "snapshot.txt", "$fact")
    assert "- price: $facts" in memory.snapshot()
    assert "snapshot.txt has $fact; the known names are" in memory.snapshot()
    write(root / "snapshot.txt", "")
    assert "snapshot.txt is empty" in memory.snapshot()


def test_recent_lists_the_last_days_for_the_model_and_on_the_command_line(installed, memory, root):
    write(root / "config.yaml", "tools: [memory_recent]\n")
    assert memory.call("memory_recent").text.startswith("Nothing has changed since")
    memory.note("shell", "zsh", date="2020-01-01")
    memory.note("发布分支", "stable")
    assert [change["fact"] for change in memory.call("memory_recent", {"days": 2}).data["changes"]] == ["发布分支"]
    assert "发布分支: stable" in cli("recent", "--days", "30").stdout
    with pytest.raises(InputError, match="from 1 to 365"):
        memory.call("memory_recent", {"days": 366})


def test_changelog_keeps_a_line_for_each_change_of_any_process(installed, memory, root):
    write(root / "config.yaml", "observers: [changelog]\n")
    memory.note("发布分支", "release")
    cli("note", "发布分支", "stable")
    memory.note("发布分支", "stable")
    memory.note("发布分支", retire=True)
    memory.candidate("likes short replies")
    text = "".join(path.read_text("utf-8") for path in sorted(root.glob(".state/changelog/*.md")))
    assert re.findall(r"(?m)^- \S+ \S+ (.*)", text) == [
        "added 发布分支: release",
        "changed 发布分支: stable (was release)",
        "retired 发布分支: stable",
        "candidate likes short replies is pending",
    ]


def test_examples_work_inside_the_real_dsh(site, dsh, memory):
    memory.note("orchestrator", "kubernetes")
    cli("install", "dsh")
    dsh.env["PYTHONPATH"] = str(site)
    dsh.configure(recall={"use": "fuzzy", "cutoff": 0.8}, brief="template")
    with dsh.running() as turn:
        first, after = turn("one", "hello", Call("memory_recall", {"query": "kbuernetes"}))
    assert "* orchestrator: kubernetes" in texts(first["messages"])
    assert "- orchestrator: kubernetes [mem-" in texts(after["messages"][-1])


def test_the_embedded_agent_notes_organizes_and_remembers(model_server, home):
    def chat(said, *replies):
        model_server.requests.clear()
        model_server.replies[:] = replies
        command = (
            sys.executable,
            "-X",
            "utf8",
            EXAMPLES / "embed_agent.py",
            model_server.url,
            "scripted",
            home / "agent",
        )
        return run(*command, input=said).stdout, list(model_server.requests)

    learned = {"facts": [{"fact": "周报", "value": "周五发", "quote": "周报都是周五发"}]}
    calls = Call("memory_note", {"fact": "editor"}), Call("memory_note", {"fact": "editor", "value": "vim"})
    output, requests = chat("I use vim\n\n周报都是周五发\n", *calls, "Noted.", "好的", learned)
    assert output == "Noted.\n好的\n"
    assert requests[0]["messages"][0]["content"].startswith(Memory.guide)
    assert "memory_recall" in {tool["function"]["name"] for tool in requests[0]["tools"]}
    assert requests[1]["messages"][-1]["content"].startswith("Error:")
    assert requests[2]["messages"][-1]["content"].startswith("Created editor: vim")

    _, requests = chat("what did I say?\n", Call("memory_source", {"query": "周报"}), "On Fridays.", {})
    assert "- editor: vim" in requests[0]["messages"][0]["content"]
    assert "- 周报: 周五发" in requests[0]["messages"][0]["content"]
    assert "user] 周报都是周五发" in requests[1]["messages"][-1]["content"]


def blocks(page):
    """Each fenced block's language, the file that its first line names, and its text."""
    found = re.findall(r"(?ms)^```(\w+)\n((?:# (\S+)\n)?.*?)^```$", (REPOSITORY / "docs" / page).read_text("utf-8"))
    assert all(name for language, _, name in found if language == "python"), "Python in the docs must name its file"
    return [(language, name, text) for language, text, name in found]


@pytest.mark.skipif(os.name == "nt", reason="the tutorial is written for a POSIX shell")
def test_the_tutorial_works_as_written(home, tmp_path):
    """All its commands run in one shell, and each prints the lines that stand under it."""
    script, expected = [f'pip() {{ command pip "$@" {" ".join(OFFLINE)} --target "$PYTHONPATH"; }}'], []
    for language, name, text in blocks("plugins.md"):
        if name:
            script.append(f"cat > {name} <<'END'\n{text}END")
        for step in text.split("$ ")[1:] if language == "console" else ():
            command, *lines = step.splitlines()
            script += [command, "printf '\\0'"]
            expected.append(lines)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    env = os.environ | {"PATH": path, "PYTHONPATH": str(home / "site"), "PYTHONUTF8": "1"}
    outputs = run("sh", "-ec", "\n".join(script), cwd=tmp_path, env=env).stdout.split("\0")[:-1]
    assert len(outputs) > 8
    for output, lines in zip(outputs, expected, strict=True):
        assert all(line in output for line in lines), output


def test_the_manuals_pinned_first_lifts_a_tag_and_not_an_old_value(home, open_memory):
    (text,) = (text for _, name, text in blocks("plugins.md") if name == "wrapping.py")
    plugin = run_path(str(write(home / "wrapping.py", text)))["Mine"]()
    memory = open_memory(plugins=[plugin], recall="pinned-first")
    memory.note("versions in the deploy script", "pinned")
    memory.note("versions in the deploy script", "floating")
    memory.note("deploy", "with make release")
    memory.note("rule", "never deploy on Fridays", tags=["pinned"])
    assert list(values(memory, "deploy")) == ["rule", "deploy", "versions in the deploy script"]


def test_the_examples_in_the_hooks_docstrings_keep_their_contracts(home):
    plugins = []
    for name in vars(hooks):
        if name.startswith("dshmem_"):
            names = {public: getattr(plugin_api, public) for public in plugin_api.__all__}
            names |= {"__name__": "example", "json": json, "Path": Path}
            exec(textwrap.dedent(getattr(hooks, name).__doc__.partition("Example::")[2]), names)
            plugins.append(SimpleNamespace(**{name: names[name]}))
    write(home / "diary" / "monday.txt", "发布分支叫 stable\n")
    testing.check_recall("containing", plugins=plugins)
    testing.check_sharding("by-year", plugins=plugins)
    testing.check_organizer("no-salaries", plugins=plugins)
    testing.check_brief("facts-only", plugins=plugins)
    testing.check_model("silent", plugins=plugins)
    testing.check_host("diary", said="发布分支", plugins=plugins)
    testing.check_importer("pairs", write(home / "pairs.json", '{"editor": "vim"}'), plugins=plugins)
    testing.check_command("count", plugins=plugins)
    testing.check_tool("memory_count", {"tag": "git"}, plugins=plugins)
    testing.check_observer("stamp", plugins=plugins)


def test_the_reference_examples_keep_their_contracts(home, memory):
    files = [write(home / name, text) for _, name, text in blocks("hooks.md") if name]
    given = {"plugins": [SimpleNamespace(**run_path(str(path))) for path in files]}
    write(home / "diary" / "monday.txt", "发布分支叫 stable\n")
    testing.check_sharding("by-year", **given)
    testing.check_brief({"use": "with-footer", "footer": "Answer in Chinese."}, **given)
    testing.check_model({"use": "piped", "command": [sys.executable, "-c", "print({})"]}, **given)
    testing.check_host({"use": "diary", "folder": "~/diary"}, said="发布分支", **given)
    testing.check_importer("pairs", write(home / "pairs.txt", "editor = vim\nnonsense\n"), **given)
    testing.check_command("count", **given)
    testing.check_tool("memory_tagged", {"tag": "git"}, **given)
    testing.check_observer("subjects", **given)

    write(home / "count-1.dist-info" / "entry_points.txt", "[dshmem]\ncount = count\n")
    memory.note("editor", "vim")
    assert cli_json("count", env={"PYTHONPATH": home}) == {"facts": 1}


def test_the_examples_and_the_docs_pass_strict_type_checking(home):
    files = [
        write(home / name, text)
        for page in ("plugins.md", "hooks.md")
        for kind, name, text in blocks(page)
        if kind == "python"
    ]
    programs = EXAMPLES / "embed_agent.py", EXAMPLES / "serve_users.py"
    run(sys.executable, "-m", "mypy", "--strict", *files, *EXAMPLES.glob("*/*.py"), *programs)
