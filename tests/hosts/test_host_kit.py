"""The kit as a stranger uses it: the manual's example, agents with other layouts, and a missing extra."""

import json
import os
import re
import subprocess

import pytest
import zstandard
from support import REPOSITORY, cli, contents, write
from support.agent_logs import lines
from support.offering import install

from dshmem_core.plugin import DamagedError
from dshmem_plugins.hosts import kit

PAGE = (REPOSITORY / "docs" / "host-plugins.md").read_text("utf-8")
SETTINGS = '{\n\t// mine\n\t"theme": "深色",\n\t"hooks": {}\n}\n'
needs_posix_shell = pytest.mark.skipif(os.name == "nt", reason="runs the hook through a POSIX shell")


def run_handler(handler, **event):
    done = subprocess.run(handler["command"], shell=True, input=json.dumps(event).encode(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


@pytest.fixture
def pilot(home, monkeypatch):
    """The manual's example, installed as a package."""
    (source,) = re.findall(r"(?s)```python\n(.*?)```", PAGE)
    assert len(source.splitlines()) <= 60
    install(home / "site", "pilot", source)
    monkeypatch.setenv("PYTHONPATH", str(home / "site"))
    return home / ".pilot"


@needs_posix_shell
@pytest.mark.slow
def test_the_manuals_host_is_installed_read_hooked_and_uninstalled(pilot, memory):
    settings = write(pilot / "settings.json", SETTINGS)
    chat = [{"type": "header"}, {"type": "human", "message": {"content": "发布分支叫 stable"}}]
    write(pilot / "chats/s1.jsonl", lines(chat))
    before = contents(pilot)

    assert "the MCP server dshmem, and the SessionStart and BeforeTurn hooks" in cli("install", "pilot").stdout
    assert "pilot: installed; it can start dshmem" in cli("doctor").stdout
    assert "pilot:s1#2" in cli("source", "发布分支").stdout

    hooks = json.loads(settings.read_text("utf-8").replace("// mine", ""))["hooks"]
    started = run_handler(hooks["SessionStart"][0]["hooks"][0], hook_event_name="SessionStart", session_id="s2")
    assert "organize run is due" in started
    cli("note", "editor", "helix")
    prompt = {"hook_event_name": "BeforeTurn", "session_id": "s2", "prompt": "editor helix?"}
    answer = json.loads(run_handler(hooks["BeforeTurn"][0]["hooks"][0], **prompt))["hookSpecificOutput"]
    assert answer["hookEventName"] == "BeforeTurn"
    assert "editor: helix" in answer["additionalContext"]

    cli("uninstall", "pilot")
    assert contents(pilot) == before


def test_the_manual_names_all_that_the_kit_exports():
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", PAGE))))
    assert {*kit.__all__, *kit.Wiring._fields, *kit.Server._fields, *kit.Hooks._fields} <= words


class Wired(kit.Agent):
    def __init__(self, server, hooks=None):
        self.server = server
        self.hooks = hooks

    def wiring(self):
        return kit.Wiring("wired", self.server, self.hooks)


@pytest.mark.parametrize("content", [None, "", '{"mcp": {}}', '{"mcp": {"servers": {}}}', '{"mcp": {"on": true}}'])
def test_an_agent_with_nested_servers_and_no_hooks_is_restored(home, memory, content):
    path = home / "agent" / "config.json"
    if content is not None:
        write(path, content)
    before = contents(path.parent)
    agent = Wired(kit.Server(path, ["mcp", "servers"]))
    agent.install(memory.settings, None)
    assert "wired" in json.loads(path.read_bytes())["mcp"]["servers"]["dshmem"]["args"]
    agent.uninstall(memory.settings, None)
    assert contents(path.parent) == before


@needs_posix_shell
@pytest.mark.parametrize(
    ("arguments", "start"), [(["--plain"], "<dshmem>"), (["--reply-key", "context"], '{"context": "<dshmem>')]
)
def test_an_agent_with_flat_hooks_gets_its_own_form_of_answer(home, memory, arguments, start):
    path = write(home / "agent" / "hooks.json", '{"hooks": {"begin": [{"command": "mine"}]}}')
    before = contents(path.parent)
    hooks = kit.Hooks(path, start_event="begin", prompt_event="", is_grouped=False, arguments=arguments)
    agent = Wired(kit.Server(home / "agent" / "mcp.json"), hooks)
    for _ in range(2):
        agent.install(memory.settings, None)
    _, ours = json.loads(path.read_bytes())["hooks"]["begin"]
    memory.note("编辑器", "helix")
    answer = run_handler(ours)
    assert answer.startswith(start)
    assert "编辑器: helix" in answer
    agent.uninstall(memory.settings, None)
    assert contents(path.parent) == before


def test_only_editing_codexs_settings_needs_tomlkit(home, root):
    write(home / "site/sitecustomize.py", "import sys; sys.modules['tomlkit'] = None")
    write(root / "config.yaml", "hosts: [claude-code, codex]\n")
    env = {"PYTHONPATH": home / "site"}
    assert 'pip install ".[mcp]"' in cli("install", "codex", env=env, ok=False).stderr
    assert not (home / ".codex").exists()
    assert "codex: sessions are read, but its settings were not checked" in cli("doctor", env=env).stdout
    assert "claude-code: installed" in cli("install", "claude-code", env=env).stdout


def frames(count):
    return [zstandard.compress(lines([{"n": number, "text": os.urandom(40).hex()}])) for number in range(count)]


def test_a_compressed_log_cut_anywhere_gives_its_whole_lines(home):
    *whole, last = frames(300)
    for kept in range(len(last)):
        records = kit.Records(write(home / "a.zst", b"".join(whole) + last[:kept]))
        assert [record["n"] for _, record in records] == list(range(299))


def test_damage_between_frames_is_reported_with_its_line(home):
    first, second, third = frames(3)
    with pytest.raises(DamagedError, match="cannot be unpacked") as raised:
        list(kit.Records(write(home / "a.zst", first + second + b"damage" + third)))
    assert raised.value.line == 3


def test_a_small_file_that_unpacks_past_the_limit_is_refused(home):
    bomb = zstandard.compress(b"\n" * 2**24) * 17
    with pytest.raises(DamagedError, match="more than the limit of 256 MB"):
        list(kit.Records(write(home / "a.zst", bomb)))
