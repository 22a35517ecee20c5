"""Running `dshmem hook` as an agent does."""

import json
import os
import subprocess

from support import DSHMEM

SHAPES = {
    "claude-code": {"transcript_path": "/logs/now.jsonl", "permission_mode": "default"},
    "codex": {"transcript_path": None, "model": "scripted", "turn_id": "t1"},
}


def run(*arguments, input=b"", env=None):
    environment = os.environ | (env or {})
    done = subprocess.run([DSHMEM, "hook", *arguments], input=input, capture_output=True, env=environment, timeout=60)
    assert done.returncode == 0
    assert b"Traceback" not in done.stderr
    return done


def event(prompt=None, cwd=".", host="claude-code", **others):
    kind = {"hook_event_name": "UserPromptSubmit", "prompt": prompt} if prompt else {"hook_event_name": "SessionStart"}
    fields = {"session_id": "now", "cwd": os.path.abspath(cwd)} | SHAPES[host] | kind | others
    return json.dumps(fields, ensure_ascii=False).encode()


def context(prompt=None, *, env=None, **fields):
    """What the model is handed. Codex rejects an answer that has any other key."""
    if not (output := run(input=event(prompt, **fields), env=env).stdout):
        return ""
    answer = json.loads(output.decode())
    text = answer["hookSpecificOutput"]["additionalContext"]
    name = json.loads(event(prompt, **fields))["hook_event_name"]
    assert answer == {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
    return text
