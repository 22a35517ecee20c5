"""The real agents against the scripted model. docs/hosts.md says how to run these.

They run only if REAL_AGENTS names the folder that npm installed them into, and only where loopback is the one network.
"""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from support import cli, repository, write
from support.model_server import Call, Status, texts

from dshmem_core import Memory

PROGRAMS = Path(os.environ.get("REAL_AGENTS", ""), "node_modules", ".bin").absolute()
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not os.environ.get("REAL_AGENTS"), reason="REAL_AGENTS is not set")]

# Also for Qwen Code, which adds "$version" to a file that lacks it, and has a memory of its own that calls the model.
GEMINI_CONFIG = """{
  "$version": 4,
  "privacy": {"usageStatisticsEnabled": false}, // 我的
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false},
  "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
  "security": {"auth": {"selectedType": "AUTH"}}
}
"""

FOLDER_VARIABLES = {
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "QWEN_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
}
CODEX_CONFIG = """model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 0  # wait for the server, which on a busy machine takes over the usual second
analytics.enabled = false
feedback.enabled = false
features = {{ apps = false, plugins = false, daemon_auto_start = false, daemon_updates = false }}
model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", env_key = "MADE_UP_KEY" }}
"""

OPENCODE_CONFIG = """{
  "$schema": "https://opencode.ai/config.json",
  "share": "disabled",
  "model": "scripted/model", // 我的
  "agent": {"title": {"disable": true}},
  "provider": {
    "scripted": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "ADDRESS/v1"}, "models": {"model": {}}},
  },
}
"""


class Shell(NamedTuple):
    """A reply that runs a command with the host's own tool."""

    command: str


class Real:
    """A host whose own folder is not in the default place. `session` returns the requests that reached the model."""

    shows_guide = True
    can_fork = True

    def __init__(self, home, server):
        self.server = server
        self.env = {
            "HOME": str(home),
            "TMPDIR": str(home),
            "PATH": f"{Path(shutil.which('node')).parent}{os.pathsep}{os.defpath}",
            "DSHMEM_CACHE_DIR": str(home / "cache"),
        }

    def session(self, cwd, prompt, *replies, fork=False):
        self.server.requests.clear()
        self.server.replies[:] = [
            lambda request, reply=reply: self.encode(reply(request) if callable(reply) else reply) for reply in replies
        ]
        options = {"cwd": cwd, "env": self.env, "capture_output": True, "encoding": "utf-8", "timeout": 120}
        done = subprocess.run(self.command(prompt, fork), stdin=subprocess.DEVNULL, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        assert not self.server.replies
        return [texts(request) for request in self.server.requests]


class ClaudeCode(Real):
    name = "claude-code"

    def __init__(self, home, server):
        super().__init__(home, server)
        off = ("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
        self.env |= dict.fromkeys(off, "1") | {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": "made-up"}
        self.env["CLAUDE_CONFIG_DIR"] = str(home / "claude 目录")

    def finish_setup(self, root):
        """It needs nothing beyond the install."""

    def command(self, prompt, fork):
        return [
            PROGRAMS / "claude",
            "-p",
            prompt,
            *["--continue", "--fork-session"] * fork,
            "--allowedTools",
            "mcp__dshmem",
            "Bash",
        ]

    def encode(self, reply):
        if isinstance(reply, Shell):
            return Call("Bash", {"command": reply.command})
        return reply._replace(name=f"mcp__dshmem__{reply.name}") if isinstance(reply, Call) else reply


class Gemini(Real):
    name = "gemini"
    can_fork = False

    def __init__(self, home, server):
        super().__init__(home, server)
        self.env |= {"GOOGLE_GEMINI_BASE_URL": server.url, "GEMINI_API_KEY": "made-up"}
        self.env |= {"GEMINI_TELEMETRY_ENABLED": "false", "GEMINI_CLI_HOME": str(home / "gemini 目录")}
        self.config = write(home / "gemini 目录/.gemini/settings.json", GEMINI_CONFIG.replace("AUTH", "gemini-api-key"))
        self.home = home

    def finish_setup(self, root):
        """Trust the test's three folders, as its dialog does."""
        trusted = {str(self.home / name): "TRUST_FOLDER" for name in ("shop", "商店 2", "blog")}
        write(self.config.with_name("trustedFolders.json"), json.dumps(trusted))

    def command(self, prompt, fork):
        tools = "run_shell_command,mcp_dshmem_memory_note,mcp_dshmem_memory_organize"
        return [PROGRAMS / "gemini", "--model", "scripted", "--allowed-tools", tools, "-p", prompt]

    def encode(self, reply):
        """As a stream of Gemini's protocol."""
        if isinstance(reply, Shell):
            part = {"functionCall": {"name": "run_shell_command", "args": {"command": reply.command}}}
        elif isinstance(reply, Call):
            arguments = reply.arguments | {"wait_for_previous": True}
            part = {"functionCall": {"name": f"mcp_dshmem_{reply.name}", "args": arguments}}
        else:
            part = {"text": reply}
        answer = {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
        return Status(200, {"Content-Type": "text/event-stream"}, f"data: {json.dumps(answer)}\n\n")


class Qwen(Real):
    name = "qwen"

    def __init__(self, home, server):
        super().__init__(home, server)
        self.env |= {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": "made-up", "OPENAI_MODEL": "scripted"}
        self.env["QWEN_HOME"] = str(home / "qwen 目录")
        write(home / "qwen 目录/settings.json", GEMINI_CONFIG.replace("AUTH", "openai"))

    def finish_setup(self, root):
        """It needs nothing beyond the install."""

    def command(self, prompt, fork):
        options = ["--continue", "--fork-session"] * fork
        return [PROGRAMS / "qwen", *options, "--allowed-tools", "run_shell_command,mcp__dshmem", "-p", prompt]

    def encode(self, reply):
        if isinstance(reply, Shell):
            return Call("run_shell_command", {"command": reply.command})
        return reply._replace(name=f"mcp__dshmem__{reply.name}") if isinstance(reply, Call) else reply


class Codex(Real):
    name = "codex"

    def __init__(self, home, server):
        super().__init__(home, server)
        self.config = write(home / "codex 目录" / "config.toml", CODEX_CONFIG.format(url=server.url))
        self.env |= {"CODEX_HOME": str(self.config.parent), "MADE_UP_KEY": "made-up"}

    def finish_setup(self, root):
        """Trust the hooks as /hooks does, and have the sessions of `codex exec` read."""
        write(root / "config.yaml", "hosts: [{use: codex, exec: true}]\n")
        assert "once you have trusted them" in cli("doctor").stdout
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen([PROGRAMS / "codex", "app-server"], env=self.env, **pipes) as codex:

            def ask(method, **params):
                print(json.dumps({"id": method, "method": method, "params": params}), file=codex.stdin, flush=True)
                return next(one for one in map(json.loads, codex.stdout) if one.get("id") == method)["result"]

            ask("initialize", clientInfo={"name": "test", "version": "1"})
            hooks = ask("hooks/list")["data"][0]["hooks"]
            trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
            ask("config/batchWrite", edits=[{"keyPath": "hooks.state", "value": trust, "mergeStrategy": "upsert"}])
        assert "once you have trusted them" not in cli("doctor").stdout

    def command(self, prompt, fork):
        last = [max(self.config.parent.rglob("rollout-*"), key=os.path.getmtime).stem[-36:]] if fork else []
        return [PROGRAMS / "codex", "exec", *["fork"] * fork, *last, prompt]

    def encode(self, reply):
        """As a stream of OpenAI's Responses protocol."""
        id = f"item_{len(self.server.requests)}"
        if isinstance(reply, Shell):
            call = {"name": "exec_command", "arguments": json.dumps({"cmd": reply.command})}
            item = {"type": "function_call", "call_id": id} | call
        elif isinstance(reply, Call):
            call = {"namespace": "mcp__dshmem", "name": reply.name, "arguments": json.dumps(reply.arguments)}
            item = {"type": "function_call", "call_id": id} | call
        else:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
        events = [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": id}},
        ]
        return Status(200, {"Content-Type": "text/event-stream"}, "".join(f"data: {json.dumps(e)}\n\n" for e in events))


class Copilot(Real):
    name = "copilot"
    shows_guide = False  # it leaves out the instructions of a server that it does not know
    can_fork = False  # only at its own prompt

    def __init__(self, home, server):
        super().__init__(home, server)
        self.env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "scripted"}
        self.env |= {"COPILOT_PROVIDER_BASE_URL": f"{server.url}/v1", "COPILOT_HOME": str(home / "copilot 目录")}
        self.config = write(home / "copilot 目录" / "mcp-config.json", '{\n  // 我的\n  "mcpServers": {}\n}\n')

    def finish_setup(self, root):
        """It needs nothing beyond the install."""

    def command(self, prompt, fork):
        return [PROGRAMS / "copilot", "-p", prompt, "--allow-tool", "dshmem"]

    def encode(self, reply):
        if isinstance(reply, Shell):
            return Call("bash", {"command": reply.command, "description": "build"})
        return reply._replace(name=f"dshmem-{reply.name}") if isinstance(reply, Call) else reply


class OpenCode(Real):
    name = "opencode"

    def __init__(self, home, server):
        super().__init__(home, server)
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "FREE_MODELS")
        self.env |= {f"OPENCODE_DISABLE_{what}": "1" for what in off} | {"npm_config_offline": "true"}
        self.env |= {"XDG_CONFIG_HOME": str(home / "设置 目录"), "XDG_DATA_HOME": str(home / "数据 #1")}
        self.config = home / "设置 目录" / "opencode" / "opencode.jsonc"
        write(self.config, OPENCODE_CONFIG.replace("ADDRESS", server.url))

    def finish_setup(self, root):
        """It needs nothing beyond the install."""

    def command(self, prompt, fork):
        return [PROGRAMS / "opencode", "run", prompt, *["--continue", "--fork"] * fork]

    def encode(self, reply):
        if isinstance(reply, Shell):
            return Call("bash", {"command": reply.command, "description": "build"})
        return reply._replace(name=f"dshmem_{reply.name}") if isinstance(reply, Call) else reply


class OpenCode2(OpenCode):
    """It does not wait for a server to start, and has the model call a server's tools from code."""

    shows_guide = False  # in its first request

    def session(self, cwd, prompt, *replies, fork=False):
        if not any(isinstance(reply, Call) for reply in replies):
            return super().session(cwd, prompt, *replies, fork=fork)
        first, _, *others = super().session(cwd, prompt, Shell("sleep 10"), *replies)
        return [first, *others]

    def command(self, prompt, fork):
        program = PROGRAMS.parents[1] / "opencode2" / "node_modules" / ".bin" / "opencode"
        return [program, "run", "--standalone", prompt, *["--continue", "--fork"] * fork]

    def encode(self, reply):
        if isinstance(reply, Shell):
            return Call("shell", {"command": reply.command})
        if isinstance(reply, Call):
            return Call("execute", {"code": f"return await tools.dshmem.{reply.name}({json.dumps(reply.arguments)})"})
        return reply


@pytest.mark.parametrize("kind", [ClaudeCode, Gemini, Qwen, Codex, Copilot, OpenCode, OpenCode2])
def test_install_note_new_session_organize_uninstall(kind, home, model_server, monkeypatch):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these under `unshare -n`"
    host, root = kind(home, model_server), home / """我的 "mem" it's $x"""
    for name in host.env.keys() & FOLDER_VARIABLES:
        monkeypatch.setenv(name, host.env[name])
    monkeypatch.setenv("DSHMEM_MEMORY_DIR", str(root))
    shop, clone = (repository(home / name, "https://example.org/team/shop") for name in ("shop", "商店 2"))
    settings_before = {path: path.read_bytes() for path in home.rglob("*.json*")}
    cli("install", host.name)
    host.finish_setup(root)

    note = Call("memory_note", {"fact": "发布分支", "value": "stable 🚀"})
    first, second = host.session(shop, "以后用 pnpm 安装依赖", note, "好的，已记下")
    assert all(line in first for line in Memory.guide.splitlines()) == host.shows_guide
    assert "Created 发布分支: stable 🚀" in second
    host.session(shop, "再说一句", "知道了", fork=host.can_fork)

    (elsewhere,) = host.session(repository(home / "blog"), "发布分支", "不知道")
    assert "No facts yet" in elsewhere
    assert "stable 🚀" not in elsewhere

    def answer(request):
        facts = [{"fact": "包管理器", "value": "pnpm", "quote": "以后用 pnpm 安装依赖"}]
        ticket = re.search(r'with ticket "(\w+)"', texts(request))[1]
        return Call("memory_organize", {"ticket": ticket, "reply": json.dumps({"facts": facts})})

    opening, *_ = host.session(clone, "整理一下", Call("memory_organize", {}), answer, "整理好了")
    assert opening.count("发布分支: stable 🚀") == 1
    assert "An organize run is due" in opening
    with Memory(cwd=shop) as memory:
        ref = memory.recall("包管理器").data["hits"][0]["history"][0]["ref"]
        said = [(message["role"], message["text"]) for message in memory.source(ref=ref).data["messages"]]
        assert sorted(said) == [("assistant", "好的，已记下"), ("user", "以后用 pnpm 安装依赖")]
        for words in ("以后用 pnpm 安装依赖", "再说一句"):  # the fork has its own words, and not its parent's
            assert [message["text"] for message in memory.source(words).data["messages"]].count(words) == 1

    def note_elsewhere_and_print_the_error(request):
        with Memory(cwd=shop) as memory:
            memory.note("鲸鱼 build", "ERR_WHALE_LOCK stale whale lockfile: 删除 .whale 再试", kind="lesson")
        return Shell("echo ERR_WHALE_LOCK stale whale lockfile")

    fail = Shell("ls 'ERR_WHALE_LOCK stale whale lockfile'")  # which only reads, so that no agent asks first
    _, fine, failed = host.session(clone, "构建一下", note_elsewhere_and_print_the_error, fail, "好")
    assert "删除 .whale 再试" not in fine
    assert "删除 .whale 再试" in failed

    with Memory(cwd=shop) as memory:
        memory.note("吉祥物", "鲸鱼，" + "很大" * 150)
    with (root / "config.yaml").open("a") as config:
        config.write("snapshot_bytes: 1000\n")  # which has no room for that
    (recalled,) = host.session(clone, "吉祥物", "鲸鱼")
    assert re.search(r"From memory.*\n- 吉祥物: 鲸鱼", recalled)

    cli("uninstall", host.name)
    (bare,) = host.session(clone, "还在吗", "在")
    assert "dshmem" not in bare.replace(str(home), "")
    assert {path: path.read_bytes() for path in settings_before} == settings_before


ALL_NAMES = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md", "CLAUDE.local.md", ".claude/CLAUDE.md"]
LAYOUTS = {
    "every name": [*ALL_NAMES, ".github/copilot-instructions.md", "copilot-instructions.md"],
    "overridden": ["AGENTS.override.md", "AGENTS.md"],
    "claude alone": ["CLAUDE.md"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", [ClaudeCode, Gemini, Qwen, Codex, Copilot, OpenCode, OpenCode2])
def test_an_imported_entry_is_withheld_only_if_the_agent_loads_its_file(kind, layout, home, model_server, monkeypatch):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these under `unshare -n`"
    host = kind(home, model_server)
    own_folders = []
    for name in host.env.keys() & FOLDER_VARIABLES:
        monkeypatch.setenv(name, host.env[name])
        own_folders += [Path(host.env[name], inner) for inner in ("", ".gemini", "opencode")]
    cwd = repository(home / "shop") / "api" / "v2"
    files = [one / name for one in (*own_folders, home, *cwd.parents[:2], cwd) for name in LAYOUTS[layout]]
    entries = {file: f"x{number}x" for number, file in enumerate([*files, home / ".claude/CLAUDE.md"])}
    for file, entry in entries.items():
        write(file, f"- {entry}\n")
    if kind is Gemini:
        host.finish_setup(None)

    (request,) = host.session(cwd, "你好", "好")
    with Memory(cwd=cwd, host=host.name) as memory:
        for file in entries:
            memory.import_from("markdown", file, scope="user")
        snapshot = memory.snapshot()
    assert [file for file, entry in entries.items() if entry not in request + snapshot] == []
