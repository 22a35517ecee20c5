"""The ways in to dshmem and its peers, each as `call(tool, arguments)`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil

DSHMEM = str(Path(sys.executable).with_name("dshmem"))
NO_TOOLS = ("snapshot", "auto_recall", "recall_lessons")  # what a host asks for itself

_EVENTS = {"snapshot": "SessionStart", "auto_recall": "UserPromptSubmit", "recall_lessons": "PostToolUseFailure"}
_OPTIONS = {"tags": "--tag", "cues": "--cue"}  # those that are not named like their argument
_POSITIONAL = {
    "memory_recall": ["query"],
    "memory_source": ["query"],
    "memory_note": ["fact", "value"],
    "memory_candidate": ["fact"],
    "memory_edit": ["id"],
    "memory_forget": ["id"],
    "share": ["id"],
}


def workplace(folder):
    """Where every caller works: in the repository `work` if there is one, and else in no project."""
    return folder / "work" if (folder / "work").is_dir() else folder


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
        self._process = subprocess.Popen(command, env=environment(folder), cwd=workplace(folder), **pipes)
        self._count = 0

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
        self._caller = {"session": "pipe", "cwd": str(workplace(folder))}

    def call(self, tool, arguments):
        if tool in NO_TOOLS:
            return self.request(tool, self._caller | arguments, off=["llm"])
        params = self._caller | {"name": tool, "arguments": arguments}
        return self.request("call", params, off=["llm"])  # or an organize run would wait for a model's answer


def run(folder, *arguments, input=None):
    place = {"env": environment(folder), "cwd": workplace(folder)}
    done = subprocess.run([DSHMEM, *arguments], input=input, capture_output=True, **place)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def in_process(memory, tool, arguments):
    """Through `Memory`. As in the other doors, an argument `session` names another session than the usual one."""
    arguments = dict(arguments)
    if "session" in arguments:
        memory = memory.view(session=arguments.pop("session"))
    if tool.startswith("memory_"):
        return memory.call(tool, arguments)
    ids = [arguments.pop("id")] if "id" in arguments else []
    return getattr(memory, tool)(*ids, **arguments)


def command_line(folder, tool, arguments):
    positional = _POSITIONAL.get(tool, [])
    words = [arguments[name] for name in positional if name in arguments]
    for name, value in arguments.items():
        option = _OPTIONS.get(name, "--" + name.replace("_", "-"))
        if value is True:
            words.append(option)
        elif name not in positional:
            words += [f"{option}={one}" for one in (value if isinstance(value, list) else [value])]
    return run(folder, tool.removeprefix("memory_"), *words)


def hook(folder, tool, arguments):
    event = {
        "hook_event_name": _EVENTS[tool],
        "session_id": arguments.get("session", "hook"),
        "cwd": str(workplace(folder)),
        "prompt": arguments.get("message"),
        "error": arguments.get("output"),
    }
    return run(folder, "hook", input=json.dumps(event).encode())
