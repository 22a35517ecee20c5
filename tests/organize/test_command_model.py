"""A program as the organizer's model."""

import json
import os
import sys
import time

import pytest
from support import DSHMEM, values, write

from dshmem_core.plugin import ORGANIZER_FOLDER_PREFIX
from dshmem_core.testing import write_session

ANSWER = "print(json.dumps({'facts': [{'fact': '发布分支', 'value': 'stable', 'quote': '发布分支叫 stable'}]}))"


@pytest.fixture
def with_program(open_memory, home):
    def open_(source, *arguments, **options):
        opening = "import json, os, subprocess, sys, time\nprompt = sys.stdin.buffer.read().decode()\n"
        run = [sys.executable, str(write(home / "program.py", opening + source)), *map(str, arguments)]
        memory = open_memory(model={"use": "command", "run": run} | options)
        write_session(memory, "s", "发布分支叫 stable")
        return memory

    return open_


def test_it_gets_the_prompt_with_no_shell_in_an_empty_folder(with_program, home):
    record = "json.dump([prompt, sys.argv[2], os.listdir(), os.getcwd()], open(sys.argv[1], 'w'))\n"
    memory = with_program(record + ANSWER, home / "seen.json", "$HOME; *")
    assert memory.organize().ok
    prompt, argument, files, folder = json.loads((home / "seen.json").read_text())
    assert ("发布分支叫 stable" in prompt, argument, files, os.path.exists(folder)) == (True, "$HOME; *", [], False)
    assert values(memory) == {"发布分支": "stable"}


def test_its_own_sessions_are_never_read_back(with_program, home):
    log = "print(json.dumps({'role': 'user', 'content': %s}), file=open(os.path.join(sys.argv[1], '%s.jsonl'), 'w'))\n"
    source = log % ("prompt", "by-prompt") + log % ("'hello', 'cwd': os.getcwd()", "by-folder")
    memory = with_program(source + ANSWER, home / "sessions")
    memory.organize()
    report = memory.organize().data
    assert (report["status"], report["requests"], len(report["sessions_skipped"])) == ("nothing_new", 0, 2)


@pytest.mark.slow
def test_a_hook_inside_it_hands_over_nothing(with_program, home):
    event = {"hook_event_name": "SessionStart", "session_id": "inner", "cwd": str(home)}
    source = f"told = subprocess.check_output([sys.argv[1], 'hook'], input={json.dumps(event).encode()!r})\n"
    memory = with_program(f"{source}assert not told, told\n{ANSWER}", DSHMEM)
    memory.note("editor", "helix")
    assert memory.organize().data["errors"] == []


def test_its_folder_alone_keeps_memory_out_and_starts_no_run(with_program, home):
    memory = with_program(ANSWER)
    memory.note("editor", "helix")
    inside = memory.view(cwd=home / f"{ORGANIZER_FOLDER_PREFIX}x", session="inner")
    assert (inside.snapshot(), inside.auto_recall("which editor?"), inside.is_kept_out) == ("", "", True)
    assert (inside.organize_due(), inside.organize_if_due()) == (False, None)


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("print('{}'); sys.exit('not signed in')", {}, "exited with 1: not signed in"),
        ("time.sleep(600)", {"timeout": 0.2}, "did not finish"),
        ("print('x' * 5_000_000, flush=True); time.sleep(600)", {}, "printed over"),
        ("", {"run": "ollama run small"}, "items of a list"),
    ],
)
def test_a_failure_is_named_and_the_session_stays_pending(with_program, source, options, cause):
    result = with_program(source, **options).organize()
    assert (result.ok, result.data["sessions_pending"], cause in result.text) == (False, 1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="it uses flock")
def test_a_child_that_it_leaves_behind_is_ended(with_program, home):
    import fcntl

    source = "import fcntl\nlock = open(sys.argv[1], 'w')\nfcntl.flock(lock, fcntl.LOCK_EX)\n"
    source += "if not os.fork(): time.sleep(90); os._exit(0)\n"
    assert with_program(source + ANSWER, home / "lock").organize().ok
    with (home / "lock").open() as lock:
        for _ in range(300):
            try:
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.1)
    pytest.fail("the child still holds its lock")
