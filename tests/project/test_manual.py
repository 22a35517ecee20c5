"""The manual's examples run, its tables are complete, and its links lead somewhere."""

import inspect
import os
import re
import subprocess
import sys

import pytest
from support import DSHMEM, REPOSITORY, cli, values, write

from dshmem_core.plugin import Memory, Settings

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])


def page(name):
    return (REPOSITORY / name).read_text("utf-8")


def blocks(name, language):
    found = re.findall(rf"(?ms)^```{language}\n(.*?)^```", page(name))
    assert found
    return found


@pytest.mark.parametrize("name", ["docs/tools.md", "docs/organizer.md", "docs/past-sessions.md"])
def test_the_commands_shown_succeed(name):
    path = os.path.dirname(DSHMEM) + os.pathsep + os.environ["PATH"]
    script = "\n".join(blocks(name, "sh"))
    done = subprocess.run(["sh", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_the_program_shown_runs():
    (program,) = blocks("docs/memory.md", "python")
    assert "发布分支: stable" in subprocess.check_output(
        [sys.executable, "-X", "utf8", "-c", program], encoding="utf-8"
    )


def test_the_programs_for_a_service_run():
    programs = blocks("docs/service.md", "python")
    assert len(programs) == 2
    for program in programs:
        subprocess.run([sys.executable, "-X", "utf8", "-c", program], check=True)


def test_the_files_shown_are_read_as_described(memory, root, home):
    write(root / "facts.yaml", blocks("README.md", "yaml")[0])
    write(home / "sessions/s.jsonl", blocks("docs/organizer.md", "json")[0])
    write(root / "config.yaml", blocks("docs/settings.md", "yaml")[0])
    assert values(memory, as_of="2026-03-31") == {"发布分支": "release"}
    assert memory.source("stable").data["messages"][0]["ref"] == "files:s#1"
    assert memory.settings.recall.options == {"match": "exact"}


def test_every_setting_tool_argument_and_command_is_documented(memory):
    assert [name for name in Settings._fields if f"`{name}`" not in page("docs/settings.md")] == []
    text = page("docs/tools.md")
    for tool in memory.tools:
        name = tool["name"]
        assert f"\n| `{name}` " in text, f"docs/tools.md has no row for {name}"
        row = re.search(rf"(?m)^\| `{name}` .*", text)[0]
        assert [argument for argument in tool["parameters"]["properties"] if f"`{argument}`" not in row] == []
    commands = re.findall(r"(?m)^  (\w+)  ", cli("--help").stdout.partition("Commands:")[2])
    assert "recall" in commands
    assert [command for command in commands if f"`{command}" not in text] == []


def test_every_key_of_a_hit_is_documented(memory):
    memory.note("a", "b")
    row = re.search(r"(?m)^\| a hit .*", page("docs/tools.md"))[0]
    assert [key for key in memory.recall().data["hits"][0] if f"`{key}`" not in row] == []


def test_the_reference_names_every_member_and_keyword_of_memory():
    names = [name for name in dir(Memory) if not name.startswith("_")]
    names += [name for name in inspect.signature(Memory).parameters if name != "settings"]
    assert [name for name in names if not re.search(rf"`{name}\b", page("docs/memory.md"))] == []


def test_the_architecture_page_names_only_files_that_exist():
    named = re.findall(r"`([\w/]+(?:\.py|/))`", page("docs/architecture.md") + page("CONTRIBUTING.md"))
    assert len(named) > 30
    folders = [REPOSITORY, REPOSITORY / "dshmem_core", REPOSITORY / "dshmem_plugins"]
    assert [name for name in named if not any((folder / name).exists() for folder in folders)] == []


def test_both_readmes_and_ci_give_the_same_commands():
    assert blocks("README.md", "sh") == blocks("README.zh.md", "sh")
    assert blocks("README.md", "sh")[1].rpartition("&& ")[2] in page(".ci/run")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_to_files_and_headings(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", path.read_text("utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
