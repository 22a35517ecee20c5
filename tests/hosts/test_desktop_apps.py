"""Cursor and Claude Desktop as hosts. Neither is run: the events and transcripts are invented."""

import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters
from support import cli, hook_events, repository, write
from support.agent_logs import lines
from support.installs import hook_answer, restores

from dshmem_plugins.hosts.claude_desktop import ClaudeDesktop
from dshmem_plugins.hosts.cursor import Cursor

pytestmark = [pytest.mark.slow, pytest.mark.anyio]
needs_posix = pytest.mark.skipif(os.name == "nt", reason="runs the hook through a POSIX shell")


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def note_through(entry, cwd, workspace="${workspaceFolder}"):
    arguments = [argument.replace("${workspaceFolder}", str(workspace)) for argument in entry["args"]]
    command = StdioServerParameters(command=entry["command"], args=arguments, cwd=cwd, env=dict(os.environ))
    async with Client(command, read_timeout_seconds=60) as client:
        return (await client.call_tool("memory_note", {"fact": "端口", "value": "7001"})).content[0].text


def cursor_event(name, *roots, id="c1", **fields):
    common = {"conversation_id": id, "cursor_version": "3.0", "workspace_roots": list(map(str, roots))}
    return {"hook_event_name": name} | common | fields


def cursor_told(home, event):
    (handler,) = json.loads((home / ".cursor/hooks.json").read_bytes())["hooks"][event["hook_event_name"]]
    answer = hook_answer(handler, event, cwd=home / ".cursor")
    return answer["additional_context"] if answer else ""


@pytest.mark.parametrize(
    "hooks",
    [None, "{}", '{"version": 1}', '{"version": 1, "hooks": {}}', '// 我的\n{"hooks": {"stop": [{"command": "x"}]}}'],
)
def test_uninstalling_restores_cursors_files(home, memory, hooks):
    restores(Cursor(), memory.settings, home / ".cursor", {"hooks.json": hooks, "mcp.json": '{"mcpServers": {}}'})


async def test_cursors_server_finds_the_workspace_or_says_that_it_has_none(home):
    shop = repository(home / "商店", "https://example.org/a/shop")
    cli("install", "cursor")
    entry = json.loads((home / ".cursor/mcp.json").read_bytes())["mcpServers"]["dshmem"]
    assert "example.org/a/shop" in await note_through(entry, home, shop)
    assert "No project is known" in await note_through(entry, home)
    assert "cursor: installed; it can start dshmem" in cli("doctor").stdout


def test_the_server_starts_with_an_unexpanded_project_but_not_with_a_misspelt_one():
    cli("mcp", "--project", "${workspaceFolder}")
    assert "does not exist" in cli("mcp", "--project", "shpo", ok=False).stderr


@needs_posix
def test_cursors_hooks_give_the_workspaces_snapshot_and_lessons_and_claude_codes_stay_silent(home, memory):
    shop = repository(home / "商店")
    cli("install", "cursor")
    memory.view(cwd=shop).note("发布分支", "stable")
    assert "发布分支: stable" in cursor_told(home, cursor_event("sessionStart", shop))
    empty_window = cursor_told(home, cursor_event("sessionStart", id="c2"))
    assert ".cursor" not in empty_window
    for name in ("sessionStart", "SessionStart"):
        event = json.dumps(cursor_event(name, shop)).encode()
        assert not hook_events.run("--host", "claude-code", input=event).stdout

    def ran(code):
        output = json.dumps({"exitCode": code, "stdout": "ERR_WHALE_LOCK stale whale lockfile"})
        return cursor_told(home, cursor_event("postToolUse", shop, tool_name="Shell", tool_output=output))

    memory.note("whale build", "ERR_WHALE_LOCK stale whale lockfile: 删除 .whale", kind="lesson")
    assert not cursor_told(home, cursor_event("beforeSubmitPrompt", shop, prompt="whale build ERR_WHALE_LOCK"))
    assert not ran(0)
    assert "删除 .whale" in ran(1)


@needs_posix
async def test_the_tag_in_a_prompt_to_cursor_stops_notes(home):
    shop = repository(home / "商店")
    cli("install", "cursor")
    cursor_told(home, cursor_event("beforeSubmitPrompt", shop, prompt="这个＃NoMem不要记"))
    entry = json.loads((home / ".cursor/mcp.json").read_bytes())["mcpServers"]["dshmem"]
    assert "private" in await note_through(entry, home, shop)


@needs_posix
def test_cursors_transcripts_are_read_in_the_project_that_the_hook_saw(home, open_memory):
    def transcript(name, *said):
        records = [{"role": role, "message": {"content": [{"type": "text", "text": text}]}} for role, text in said]
        path = home / ".cursor/projects/home-shop/agent-transcripts" / name
        write(path, lines([*records, {"type": "turn_ended", "status": "success"}]))

    def query(words):
        return (
            "user",
            f"<attached_files>鲸鱼 <user_query>x</user_query></attached_files>\n<user_query>\n{words}\n</user_query>",
        )

    shop, blog = repository(home / "商店"), repository(home / "blog")
    cli("install", "cursor")
    for id in ("c1", "private"):
        cursor_told(home, cursor_event("sessionStart", shop, id=id))
    transcript("c1/c1.jsonl", ("user", "<rules>鲸鱼</rules>"), query("鲸鱼 is the mascot"), ("assistant", "鲸鱼，好的"))
    transcript("c1/subagents/a.jsonl", query("鲸鱼 task"))
    transcript("private.jsonl", query("#nomem what is <user_query> for?"), query("鲸鱼 secret"))
    transcript("unseen/unseen.jsonl", query("鲸鱼 from who knows where"))

    def found(memory):
        return sorted((one["role"], one["text"]) for one in memory.source("鲸鱼").data["messages"])

    memory = open_memory()
    said = [("assistant", "鲸鱼，好的"), ("user", "鲸鱼 is the mascot")]
    assert found(memory) == found(memory.view(cwd=shop)) == said
    assert not found(memory.view(cwd=blog))
    assert not found(open_memory(exclude=[str(shop)]))


async def test_claude_desktop_takes_no_folder_for_a_project_and_leaves_claude_codes_name_free(home):
    config = write(ClaudeDesktop().wiring().server.path, '{"preferences": {"名字": 1}}')
    said = cli("install", "claude-desktop").stdout
    ((name, entry),) = json.loads(config.read_bytes())["mcpServers"].items()
    assert name != "dshmem"
    assert "sessions" not in said
    assert "No project is known" in await note_through(entry, write(home / "System32/x", "").parent)
    assert "claude-desktop: installed; it can start dshmem" in cli("doctor").stdout
    cli("uninstall", "claude-desktop")
    assert config.read_text("utf-8") == '{"preferences": {"名字": 1}}'


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("darwin", "Library/Application Support/Claude"),
        ("win32", "Claude"),
        ("win32", "Packages/Claude_abc/LocalCache/Roaming/Claude"),
    ],
)
def test_claude_desktops_settings_are_found_on_each_system(home, monkeypatch, platform, folder):
    (home / folder).mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        path = ClaudeDesktop().wiring().server.path
    assert path == home / folder / "claude_desktop_config.json"
