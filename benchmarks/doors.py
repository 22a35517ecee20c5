"""The ways in to dshmem and its peers, each as `call(tool, arguments)`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil

DSHMEM = str(Path(sys.executable).with_name("dshmem"))


def environment(folder):
    """A throw-away home, with every peer's telemetry and updates off."""
    quiet = {
        "MEM0_TELEMETRY": "False",
        "ORT_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "BASIC_MEMORY_NO_PROMOS": "1",
        "BASIC_MEMORY_AUTO_UPDATE": "false",
        "BASIC_MEMORY_FORCE_LOCAL": "true",
        "BASIC_MEMORY_SEMANTIC_SEARCH_ENABLED": "false",
        "FASTMCP_CHECK_FOR_UPDATES": "off",
    }
    places = {
        "HOME": folder,
        "DSHMEM_MEMORY_DIR": folder / "memory",
        "DSHMEM_CACHE_DIR": folder / "cache",
        "DSHMEM_SESSIONS_DIR": folder / "sessions",
        "MEMORY_FILE_PATH": folder / "reference.jsonl",
        "BASIC_MEMORY_CONFIG_DIR": folder / "basic-config",
        "BASIC_MEMORY_HOME": folder / "basic",
    }
    kept = {name: value for name, value in os.environ.items() if name.startswith(("PATH", "HF_", "SSL_", "REQUESTS_"))}
    return kept | quiet | {name: str(path) for name, path in places.items()}


class Child:
    """A long-lived process that speaks JSON lines."""

    def __init__(self, command, folder):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process, self._count = subprocess.Popen(command, env=environment(folder), cwd=folder, **pipes), 0

    def send(self, message):
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        self._process.stdin.flush()

    def request(self, method, params, **more):
        self._count += 1
        self.send({"id": self._count, "method": method, "params": params} | more)
        while (answer := json.loads(self._process.stdout.readline())).get("id") != self._count:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def megabytes(self):
        return psutil.Process(self._process.pid).memory_info().rss / 2**20

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()


class Mcp(Child):
    """The same bare client drives every MCP server, so that no client library is in the figures."""

    def __init__(self, command, folder):
        super().__init__(command, folder)
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self.request("initialize", hello, jsonrpc="2.0")
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def call(self, tool, arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments}, jsonrpc="2.0")
        assert not result.get("isError"), result
        return result["content"][0]["text"]


class Pipe(Child):
    """What the dsh adapter talks to."""

    def __init__(self, folder):
        super().__init__([DSHMEM, "dsh-bridge"], folder)
        self.send({"settings": {"enable_schedule": False}})

    def call(self, tool, arguments):
        if tool in ("snapshot", "auto_recall"):
            return self.request(tool, {"session": "s"} | arguments, off=["llm"])
        params = {"session": "s", "name": tool, "arguments": arguments}
        return self.request("call", params, off=["llm"])  # or an organize run would wait for a model's answer


def run(folder, *arguments, input=None):
    done = subprocess.run([DSHMEM, *arguments], input=input, env=environment(folder), cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def command_line(folder, tool, arguments):
    words = [arguments[name] for name in ("query", "fact", "value") if name in arguments]
    return run(folder, tool.removeprefix("memory_"), *["--fact"] * (tool == "memory_promote"), *words)


def hook(folder, tool, arguments):
    name = "SessionStart" if tool == "snapshot" else "UserPromptSubmit"
    event = {"hook_event_name": name, "session_id": "s", "cwd": str(folder), "prompt": arguments.get("message")}
    return run(folder, "hook", input=json.dumps(event).encode())
