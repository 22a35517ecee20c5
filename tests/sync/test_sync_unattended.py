"""Syncs that nobody watches: one that is killed, two at once, and the nightly run's."""

import json
import os
import signal
import subprocess
import sys

import pytest
from support import DSHMEM, cli, git, history, repository, wait_for, write
from support.sync_machines import exchange, hook, posix, refused, tracked

# Dies just before the nth step that changes something: renaming or removing a file, committing or pushing.
DYING = """
import os, sys
from dshmem_core import Memory

def count(event, details, left=[int(sys.argv[2])]):
    is_git = event == "subprocess.Popen" and any(word in str(details[1]) for word in ("fast-import", "push"))
    if is_git or event == "os.rename" or (event == "os.remove" and os.path.exists(details[0])):
        left[0] -= 1
        if not left[0]:
            os._exit(9)

sys.addaudithook(count)
Memory(sys.argv[1]).sync()
"""


@pytest.mark.slow
def test_a_sync_that_dies_at_any_step_loses_and_doubles_nothing(a, b):
    a.memory.candidate("maybe")
    exchange(a, b)
    for step in range(1, 100):
        for side in (a, b, b):
            side.memory.candidate("maybe")
        a.memory.note("editor", f"a{step}")
        b.memory.note("editor", f"b{step}")
        b.sync()
        status = subprocess.run([sys.executable, "-c", DYING, a.root, str(step)]).returncode
        assert f"a{step}" in history(a.memory, "editor")
        assert exchange(a, b).data["conflicts"] == []
        assert history(a.memory, "editor") == [f"{side}{n + 1}" for n in range(step) for side in "ab"]
        assert a.records("candidates.yaml")[0][1]["count"] == str(1 + 3 * step)
        if status != 9:
            break
    assert status == 0
    assert step > 7


@posix
def test_a_second_sync_is_turned_away_and_a_killed_one_leaves_no_lock(a, remote, home):
    a.sync()
    a.memory.note("editor", "vim")
    hook(remote, f"touch {home}/pushing; while [ -e {home}/pushing ]; do sleep 0.02; done; exit 1")
    with subprocess.Popen([DSHMEM, "sync", "--memory-dir", a.root]) as process:
        try:
            wait_for((home / "pushing").exists)
            refused(a, "Another sync")
        finally:
            process.send_signal(signal.SIGKILL)
    (home / "pushing").unlink()
    (remote / "hooks/pre-receive").unlink()
    locks = [write(a.root / ".git" / name, "") for name in ("HEAD.lock", "reftable/tables.list.lock")]
    assert a.sync().data["pushed"]
    assert not any(lock.exists() for lock in locks)


def test_a_lock_of_a_git_that_died_long_ago_is_cleared(a):
    a.memory.note("editor", "vim")
    a.sync()
    os.utime(write(a.root / ".git/HEAD.lock", ""), (0, 0))
    a.memory.note("editor", "zed")
    assert a.sync().data["pushed"]


def test_the_nightly_run_syncs_only_once_that_is_set_up(a, b, remote):
    repository(a.root, origin=str(remote))
    a.memory.note("editor", "vim")
    assert "sync" not in a.memory.organize_if_due().data
    assert git(remote, "for-each-ref") == ""
    b.sync()
    b.memory.note("shell", "fish")
    assert b.memory.organize_if_due().data["sync"]["pushed"]
    assert "facts.yaml" in tracked(remote)
    assert b.memory.organize_if_due() is None


def test_a_failed_nightly_sync_is_logged(a, remote):
    a.sync()
    remote.rename(remote.with_name("away"))
    assert "The sync failed" in cli("organize", "--if-due", "--memory-dir", a.root, ok=False).stderr
    (log,) = a.root.glob("log/*.json")
    assert "git fetch failed" in json.loads(log.read_text().splitlines()[-1])["sync"]["error"]
