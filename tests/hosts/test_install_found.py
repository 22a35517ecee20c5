"""`dshmem install` with no name."""

import json
import os
import subprocess

import pytest
from support import DSHMEM, cli, cli_json, contents, write

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def no_programs(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home / "bin"))


@pytest.fixture
def agents(home):
    write(home / ".cursor/mcp.json", '{"mcpServers": {}} // 我的')
    (home / ".copilot").mkdir()
    write(home / ".dsh/profiles/web/package.json", "{}")


def files(home):
    return {name: data for name, data in contents(home).items() if not name.startswith("cache/")}


def test_with_no_agent_it_says_so():
    assert "No agent was found" in cli("install", "--yes", ok=False).stderr


def test_with_no_terminal_it_shows_the_changes_and_makes_none(home, agents):
    before = files(home)
    done = cli("install", input="y\ny\ny\n", ok=False)
    assert all(str(home / name) in done.stdout for name in (".cursor/hooks.json", ".copilot/mcp-config.json"))
    assert "--yes" in done.stderr
    assert sorted(cli_json("install", ok=False)["found"]) == ["copilot", "cursor", "dsh"]
    assert files(home) == before


def test_yes_installs_into_all_and_then_there_is_nothing_to_do(home, root, agents):
    assert sorted(cli_json("install", "--yes")["installed"]) == ["copilot", "cursor", "dsh"]
    assert all(name in (root / "config.yaml").read_text() for name in ("copilot", "cursor", "dsh"))
    once = files(home)
    assert cli("install").stdout.count("already installed") == 3
    assert files(home) == once


def test_an_agent_with_broken_settings_does_not_stop_the_others(home, agents):
    write(home / ".copilot/mcp-config.json", "{")
    done = cli("install", "--yes", ok=False)
    assert "mcp-config.json, line 1" in done.stderr
    assert "cursor: installed" in done.stdout


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX program")
def test_an_agent_that_was_never_started_is_found_by_its_program_which_is_not_run(home):
    write(home / "bin/claude", f"#!/bin/sh\n: > '{home}/ran'\n").chmod(0o755)
    assert list(cli_json("install", ok=False)["found"]) == ["claude-code"]
    assert not (home / "ran").exists()


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_on_a_terminal_it_asks_about_each(home, agents):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"\ny\nn\n")  # for copilot, cursor and dsh
    subprocess.run([DSHMEM, "install"], stdin=terminal, stdout=terminal, check=True, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert not contents(home / ".copilot")
    assert json.loads((home / ".cursor/hooks.json").read_bytes())["version"] == 1
    assert contents(home / ".dsh/profiles") == {"web/package.json": b"{}"}
