"""The hook waits for nothing for ever, and a session gets its snapshot all the same."""

import os
import subprocess
import sys

import psutil
import pytest
from filelock import FileLock
from support import DSHMEM, wait_for, write
from support.agent_logs import many_facts
from support.hook_events import context, event, run
from support.offering import install

pytestmark = pytest.mark.slow

HANGS = {
    "sleep": "import time; time.sleep(600)",
    "loop": "while True: pass",
    "pattern": "import re; re.match('(a+)+$', 'a' * 99 + 'b')",
    "native": "sum(range(10**15))",
    "exit": "import os; os._exit(2)",
}
# As on a machine that gives the process a twentieth of a processor.
SLOW_IMPORT = """
import time
end = time.monotonic() + 3.5
while time.monotonic() < end:
    until = time.process_time() + 0.003
    while time.process_time() < until:
        pass
    time.sleep(0.05)
"""


def with_plugin(home, source):
    install(home / "site", "mine", source)
    return {"PYTHONPATH": str(home / "site")}


def indexers(root):
    lines = [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]
    return [line for line in lines if "hook-indexer" in line and str(root) in line]


@pytest.mark.parametrize("hang", HANGS)
def test_a_start_that_a_plugin_holds_up_gives_up_and_the_next_prompt_has_the_snapshot(memory, home, hang):
    if hang == "exit" and sys.platform == "win32":
        pytest.skip("with no fork, nothing can change the status of a process that ends itself")
    memory.note("发布分支", "stable")
    done = run(input=event(), env=with_plugin(home, HANGS[hang]))
    assert not done.stdout
    assert hang == "exit" or b"mine.py" in done.stderr
    assert "发布分支: stable" in context("what a nice day")
    assert context("what a nice day") == ""


def test_a_recall_strategy_that_hangs_costs_only_that_prompts_facts(memory, home):
    source = """
import time, types
@hookimpl
def dshmem_recall_strategies():
    yield Offer("mine", lambda: types.SimpleNamespace(recall=lambda query, corpus: time.sleep(600)), api=2)
"""
    context()
    memory.note("release branch", "stable")
    assert context("which release branch?", env=with_plugin(home, source) | {"DSHMEM_RECALL": "mine"}) == ""
    assert "release branch: stable" in context("which release branch?")


def test_a_start_that_is_only_slow_gets_its_snapshot(memory, home):
    memory.note("发布分支", "stable")
    assert "发布分支: stable" in context(env=with_plugin(home, SLOW_IMPORT))


def test_a_thread_that_a_plugin_leaves_running_does_not_keep_the_agent_waiting(memory, home):
    memory.note("发布分支", "stable")
    source = "import threading; threading.Thread(target=threading.Event().wait).start()"
    assert "发布分支: stable" in context(env=with_plugin(home, source))


@pytest.mark.parametrize("is_whole", [True, False])
def test_standard_input_may_stay_open(memory, is_whole):
    memory.note("发布分支", "stable")
    with subprocess.Popen([DSHMEM, "hook"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        hook.stdin.write(event() if is_whole else event()[:-1])
        hook.stdin.flush()
        assert hook.wait(60) == 0
        assert (b"stable" in hook.stdout.read()) == is_whole


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such pipes")
@pytest.mark.parametrize("name", ["facts.yaml", "brief.md", "config.yaml"])
def test_a_named_pipe_in_place_of_a_file_is_named(root, name):
    root.mkdir(parents=True, exist_ok=True)
    os.mkfifo(root / name)
    text = context()
    assert name in text
    assert "a pipe" in text


def test_a_held_lock_hides_no_edit_and_starts_no_process(memory, root):
    memory.note("editor", "helix")
    context()
    with FileLock(root / ".lock"):
        write(root / "facts.yaml", (root / "facts.yaml").read_text() + "- {fact: 周报格式, value: 表格}\n")
        assert "周报格式: 表格" in context("周报格式是什么")
        assert "周报格式: 表格" in context(session_id="next")
        assert not indexers(root)


def test_a_large_memory_has_one_indexer_and_the_first_prompt_after_it_has_the_snapshot(root):
    many_facts(root, 20_000)
    with FileLock(root / ".lock"):
        assert "still being indexed" in context()
        for _ in range(3):
            assert context("what a nice day") == ""
        wait_for(lambda: len(indexers(root)) <= 1)
    assert "部署" in wait_for(lambda: context("what a nice day"), 60)
    wait_for(lambda: not indexers(root), 60)


def test_where_no_mark_can_be_left_prompts_do_not_repeat_the_snapshot(memory, home):
    memory.note("发布分支", "stable")
    env = {"DSHMEM_CACHE_DIR": str(write(home / "a file", "") / "cache")}
    assert "发布分支: stable" in context(env=env)
    assert context("what a nice day", env=env) == ""
