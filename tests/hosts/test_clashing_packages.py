"""The commands that `install` writes work whatever Python packages the shell or the working directory has."""

import json
import os
import subprocess

import pytest
from support import cli, write


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_the_installed_hook_and_server_use_their_own_packages(home, memory):
    memory.note("发布分支", "stable")
    (home / ".claude").mkdir()
    cli("install", "claude-code")
    clashing = home / "work"
    for name in ("click", "msgspec", "json", "hookspecs", "dshmem_core", "sitecustomize", "mcp"):
        write(clashing / name / "__init__.py", "raise SystemExit('the wrong package')")
    env = os.environ | {"PYTHONPATH": f"{clashing}{os.pathsep}.", "PYTHONHOME": str(clashing)}
    given = {"cwd": clashing, "env": env, "capture_output": True, "encoding": "utf-8", "check": True}

    hooks = json.loads((home / ".claude/settings.json").read_text("utf-8"))["hooks"]
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(clashing)})
    hook = subprocess.run(hooks["SessionStart"][0]["hooks"][0]["command"], shell=True, input=event, **given)
    assert "stable" in hook.stdout
    server = json.loads((home / ".claude.json").read_text("utf-8"))["mcpServers"]["dshmem"]
    subprocess.run([server["command"], *server["args"]], input="", **given)
