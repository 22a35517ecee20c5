"""A night's runs, a whole backlog, and what starts a run or asks for one."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import cli, contents, write
from support.hook_events import context

from dshmem_core import InputError
from dshmem_core.testing import ScriptedModel, write_session


def write_sessions(memory, count, days_old=0):
    for number in range(count):
        path = write_session(memory, f"{days_old}-{number}", f"第{number}场 I always use pnpm")
        os.utime(path, (time.time() - days_old * 86400,) * 2)


@pytest.mark.parametrize(("sessions", "runs", "pending"), [(5, 1, 0), (30, 3, 0), (40, 3, 4)])
def test_a_night_makes_up_to_three_runs_while_work_is_left(open_memory, sessions, runs, pending):
    memory = open_memory(model=ScriptedModel({}, {}, {}))
    write_sessions(memory, sessions)
    write_sessions(memory, 1, days_old=20)
    report = memory.organize_if_due().data
    assert (len(memory.runs()), report["requests"], report["sessions_pending"]) == (runs, runs, pending + 1)
    assert (len(report["sessions_read"]), len(report["sessions_skipped"])) == (sessions - pending, 1)


def test_a_night_lists_twins_once_though_two_of_its_runs_find_them(open_memory):
    twin = {"fact": "release branch name", "value": "稳定版", "quote": "release branch name 是稳定版"}
    memory = open_memory(model=ScriptedModel({"facts": [twin]}, {}, {}), scan_sessions=1)
    memory.note("release branch", "stable")
    for id in ("a", "b"):
        write_session(memory, id, twin["quote"])
    report = memory.organize_if_due().data
    assert [len(run["twins"]) for run in memory.runs()] == [1, 1]
    assert len(report["twins"]) == 1


def test_idle_sessions_are_a_visible_backlog_until_all_is_read(open_memory, home):
    heard = []
    memory = open_memory(model=ScriptedModel(*[{}] * 9), progress=lambda *step: heard.append(step))
    write_sessions(memory, 50, days_old=20)
    night = memory.organize_if_due()
    assert (night.data["status"], night.data["sessions_pending"], "--all" in night.text) == ("waiting", 50, True)
    env = {"DSHMEM_SESSIONS_DIR": home / "sessions"}
    assert "50 sessions pending, 50 of them too old" in cli("doctor", env=env).stdout

    report = memory.organize(all=True).data
    assert (len(report["sessions_read"]), report["requests"], report["estimate"]["requests"]) == (50, 5, 5)
    done = [done / total for label, done, total in heard if label == "Organizing" and total]
    assert (done, len(done), done[-1]) == (sorted(done), 6, 1)
    assert memory.organize(all=True).data["status"] == "nothing_new"
    assert "Backlog: none" in cli("doctor", env=env).stdout


def test_all_goes_on_after_a_stop(open_memory):
    memory = open_memory(model=ScriptedModel({}, KeyboardInterrupt(), {}, {}))
    write_sessions(memory, 30)
    with pytest.raises(KeyboardInterrupt):
        memory.organize(all=True)
    assert len(memory.organize(all=True).data["sessions_read"]) == 18


def test_all_stops_when_a_run_gets_nowhere_and_forgets_a_failure_that_was_made_good(open_memory):
    memory = open_memory(model=(model := ScriptedModel(*["babble"] * 9)))
    write_sessions(memory, 30)
    report = memory.organize(all=True).data
    assert (report["status"], report["requests"], report["sessions_pending"]) == ("failed", 1, 30)
    model.replies = [{}, {}, "babble", *[{}] * 30]
    report = memory.organize(all=True).data
    assert (report["status"], report["errors"], report["sessions_pending"]) == ("ok", [], 0)


def test_the_estimate_comes_first_and_is_all_that_a_dry_run_does(memory, home, root, model_server):
    write_sessions(memory, 3)
    memory.note("editor", "helix")
    env = {"DSHMEM_SESSIONS_DIR": home / "sessions", "DSHMEM_MODEL_URL": model_server.url}
    before = contents(root)
    assert "To read: 3 sessions" in cli("organize", "--all", "--dry-run", env=env).stdout
    assert (model_server.requests, contents(root)) == ([], before)
    model_server.replies = [{}]
    done = cli("organize", "--all", env=env)
    assert ("about 1 request" in done.stderr, "3 read, 0 pending" in done.stdout) == (True, True)


def test_a_dry_run_of_all_says_whether_sessions_wait(open_memory):
    memory = open_memory(model=ScriptedModel())
    assert memory.organize(all=True, dry_run=True).data["status"] == "nothing_new"
    write_sessions(memory, 2)
    report = memory.organize(all=True, dry_run=True).data
    assert (report["id"], report["status"], report["sessions_pending"]) == ("", "waiting", 2)


def test_all_needs_a_model_and_is_not_offered_to_one(memory):
    with pytest.raises(InputError, match="needs a model"):
        memory.organize(all=True)
    with pytest.raises(InputError):
        memory.call("memory_organize", {"all": True})


def test_the_notice_stays_until_the_last_request_is_answered(memory):
    write_session(memory, "s", *[f"m{i} " + "x" * 1000 for i in range(20)])
    assert memory.organize_if_due().data["status"] == "no_model"
    data = memory.organize().data
    while "ticket" in data:
        assert memory.organize_due()
        data = memory.organize(ticket=data["ticket"], reply="{}").data
    write_session(memory, "s", "what was said since waits for tomorrow")
    assert not memory.organize_due()


@pytest.mark.slow
def test_with_a_model_the_hook_starts_the_run_and_without_one_asks_for_a_sub_agent(memory, home, root, model_server):
    write(root / "config.yaml", f"sessions_dir: {home / 'sessions'}\n")
    write_session(memory, "s", "I always use pnpm")
    assert "sub-agent" in context()

    write(root / "config.yaml", f"sessions_dir: {home / 'sessions'}\nmodel_url: {model_server.url}\n")
    model_server.replies = [{}]
    with ThreadPoolExecutor() as pool:
        told = list(pool.map(lambda host: context(host=host), ["codex", "claude-code"]))
    assert "is due" not in "".join(told)
    for _ in range(600):
        if memory.runs():
            break
        time.sleep(0.1)
    assert ([run["sessions_read"] for run in memory.runs()], len(model_server.requests)) == ([["files:s"]], 1)
