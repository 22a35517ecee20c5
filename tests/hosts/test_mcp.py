"""`dshmem mcp`, as a process that the official SDK's client talks to."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from contextlib import asynccontextmanager

import psutil
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp_types.version import LATEST_PROTOCOL_VERSION, OLDEST_SUPPORTED_VERSION
from support import DSHMEM, cli, repository, values, wait_for, write
from support.agent_logs import CODEX_ID, claude_line, claude_log, codex_event, codex_log, many_facts

from dshmem_core import Memory
from dshmem_core.testing import write_session

pytestmark = [pytest.mark.slow, pytest.mark.anyio]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def connect(*arguments, cwd=None, env=None, **options):
    command = StdioServerParameters(command=DSHMEM, args=["mcp", *arguments], cwd=cwd, env=os.environ | (env or {}))
    async with Client(command, read_timeout_seconds=60, **options) as client:
        yield client


async def call(client, tool, *, ok=True, meta=None, **arguments):
    result = await client.call_tool(f"memory_{tool}", arguments, meta=meta)
    (content,) = result.content
    assert result.is_error != ok, content.text
    return content.text


@pytest.mark.parametrize(
    ("revision", "encoding"), [(OLDEST_SUPPORTED_VERSION, "cp1252"), (LATEST_PROTOCOL_VERSION, "gbk")]
)
async def test_twenty_calls_at_once_all_arrive(monkeypatch, memory, revision, encoding):
    monkeypatch.setattr("mcp.client.session.LATEST_HANDSHAKE_VERSION", OLDEST_SUPPORTED_VERSION)  # what it offers
    mode = "legacy" if revision == OLDEST_SUPPORTED_VERSION else "auto"
    facts = {f"主题 {number}": f"部署 Đ 🚀 {number}" for number in range(20)}
    async with connect(mode=mode, env={"PYTHONIOENCODING": encoding}) as client:
        assert client.protocol_version == revision
        assert client.instructions.endswith(Memory.guide)
        replies = await asyncio.gather(*(call(client, "note", fact=k, value=v) for k, v in facts.items()))
        assert all(f"Created {k}: {v} " in reply for (k, v), reply in zip(facts.items(), replies, strict=True))
        (resource,) = (await client.list_resources()).resources
        assert (await client.read_resource(resource.uri)).contents[0].text == memory.snapshot()
    assert values(memory) == facts
    assert len({hit["id"] for hit in memory.recall().data["hits"]}) == 20


async def test_the_tool_list_is_small_fixed_and_needs_no_index(root, home, open_memory):
    async def listed(seed):
        async with connect(env={"PYTHONHASHSEED": seed}) as client:
            tools = (await client.list_tools()).tools
            return [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]

    tools = await listed("1")
    many_facts(root, 10_000)
    assert json.dumps(await listed("2")) == json.dumps(tools)
    assert not list(home.glob("cache/*/*"))
    assert len(json.dumps(tools)) < 5500
    assert "{{" not in json.dumps(tools) + Memory.guide
    assert [(t["name"], t["inputSchema"]) for t in tools] == [(t["name"], t["parameters"]) for t in open_memory().tools]
    read_only = {tool["name"] for tool in tools if tool["annotations"]["readOnlyHint"]}
    assert read_only == {"memory_brief", "memory_recall", "memory_source"}
    assert not any(tool["annotations"]["destructiveHint"] for tool in tools)


async def test_the_working_directory_is_the_project_and_replies_name_it(home):
    first, second = home / "a" / "web", repository(home / "b" / "web", "https://example.org/b/web.git")
    first.mkdir(parents=True)
    async with connect(cwd=first) as one, connect(cwd=second) as two:
        assert str(first) in await call(one, "note", fact="port", value="7001")
        assert str(first) in await call(one, "note", fact="editor", value="helix", scope="user")
        assert "example.org/b/web" in await call(two, "candidate", fact="may use tabs")
        seen = await call(two, "recall")
        assert "editor: helix" in seen
        assert "7001" not in seen + await call(two, "brief")


@pytest.mark.filterwarnings("ignore:.*roots capability is deprecated")
@pytest.mark.parametrize("by", ["argument", "variable", "root", "nothing"])
async def test_a_server_started_in_the_home_folder_finds_the_workspace_or_says_that_it_has_none(home, by):
    shop = repository(home / "商店 1", "https://example.org/a/shop.git")

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=shop.as_uri())])

    arguments = ["--project", str(shop)] if by == "argument" else []
    env = {"WORKSPACE_FOLDER_PATHS": f"{shop},{home}" if by == "variable" else "${workspaceFolder}"}
    options = {"list_roots_callback": roots, "mode": "legacy"} if by == "root" else {}
    async with connect(*arguments, cwd=home, env=env, **options) as client:
        reply = await call(client, "note", fact="port", value="7001")
    assert ("No project is known" if by == "nothing" else "example.org/a/shop") in reply


async def test_mistakes_are_answers_and_a_mended_setting_needs_no_restart(root):
    write(root / "config.yaml", "auto_recal: no\n")
    async with connect() as client:
        assert len((await client.list_tools()).tools) == 9
        assert '"auto_recall"' in await call(client, "brief", ok=False)
        assert '"auto_recall"' in (await client.read_resource("dshmem://snapshot")).contents[0].text
        write(root / "config.yaml", "")
        assert "limit must be a whole number" in await call(client, "recall", limit="many", ok=False)
        assert "The nearest is memory_recall" in await call(client, "recal", ok=False)
        with pytest.raises(MCPError, match="only resource"):
            await client.read_resource("dshmem://other")
        many_facts(root, 5000)
        with (root / "facts.yaml").open("a", encoding="utf-8") as file:
            file.write(f"- fact: 部署\n  value: {'长' * 17_000}\n")
        flood = await call(client, "recall", query="部署", limit=100)
        assert len(flood.encode()) < 15_000
        assert "more left out; `offset: " in flood


@pytest.mark.parametrize(("arguments", "name"), [(["--host", "claude-code"], "other"), ([], "claude-code")])
async def test_the_agent_organizes_its_own_hosts_sessions_in_two_steps(root, home, memory, arguments, name):
    write(root / "config.yaml", "hosts: [claude-code, codex]\n")
    claude_log(home, [claude_line("user", "以后发布分支叫 stable")])
    codex_log(home, [codex_event("user", "we use pnpm from now on")])
    async with connect(*arguments, client_info=types.Implementation(name=name, version="1")) as client:
        request = await call(client, "organize")
        assert "以后发布分支叫 stable" in request
        assert "pnpm" not in request
        reply = json.dumps({"facts": [{"fact": "发布分支", "value": "stable", "quote": "以后发布分支叫 stable"}]})
        await call(client, "organize", ticket=request.split('ticket "')[1].split('"')[0], reply=reply)
        assert "we use pnpm" in await call(client, "source", query="pnpm")
        assert "we use pnpm" not in await call(client, "source", query="pnpm", meta={"threadId": CODEX_ID})
    assert memory.recall("发布分支").data["hits"][0]["history"][0]["ref"] == "claude-code:s1#1"


def send(process, id, method, **params):
    process.stdin.write(json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode() + b"\n")
    process.stdin.flush()


def start(*command):
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    client = {"name": "test", "version": "1"}
    send(process, 1, "initialize", protocolVersion=OLDEST_SUPPORTED_VERSION, capabilities={}, clientInfo=client)
    assert "result" in json.loads(process.stdout.readline())
    return process


def test_it_exits_when_its_input_ends_even_while_a_model_thinks(memory, home, model_server, monkeypatch):
    write_session(memory, "s1", "we release from stable")
    released = threading.Event()
    model_server.replies[:] = [lambda request: released.wait(60) and "{}"]
    for name, value in {
        "SESSIONS_DIR": home / "sessions",
        "MODEL_URL": model_server.url,
        "ORGANIZER_MODEL": "m",
    }.items():
        monkeypatch.setenv(f"DSHMEM_{name}", str(value))
    with start(DSHMEM, "mcp") as process:
        send(process, 2, "tools/call", name="memory_organize")
        wait_for(lambda: model_server.requests)
        send(process, 3, "tools/call", name="memory_note", arguments={"fact": "editor", "value": "helix"})
        assert json.loads(process.stdout.readline())["id"] == 3
        process.stdin.close()
        assert process.wait(20) == 0
    released.set()
    assert memory.organize().data["status"] == "needs_reply"


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_exits_when_its_host_is_killed_though_its_input_stays_open():
    python = sys._base_executable  # on Windows, a virtual environment's own is only a launcher
    with start(python, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])", DSHMEM, "mcp") as host:
        server = psutil.Process(host.pid).children(recursive=True)  # on Windows, with its launchers
        send(host, 2, "tools/list")
        assert "result" in json.loads(host.stdout.readline())
        host.kill()
        wait_for(lambda: all(map(has_ended, server)))


async def test_the_instructions_ask_for_the_snapshot_only_where_no_hook_hands_it_over(home):
    cli("install", "gemini")
    write(home / ".qwen/settings.json", "{ damaged")
    async with connect("--host", "gemini") as client:
        assert client.instructions == Memory.guide
    for arguments in ([], ["--host", "claude-code"], ["--host", "qwen"]):
        async with connect(*arguments) as client:
            assert client.instructions.startswith("Call memory_brief first")
            assert len(client.instructions) <= 2048  # where Claude Code cuts them
