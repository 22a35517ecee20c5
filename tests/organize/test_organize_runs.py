"""Which sessions a run reads, how it is bounded, who may answer it, and when it is due."""

import json
import os
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import zstandard
from support import cli, cli_json, contents, values, write
from support.model_server import Status

from dshmem_core import InputError
from dshmem_core.testing import ScriptedModel, write_session

PNPM = {"facts": [{"fact": "pm", "value": "pnpm", "quote": "always use pnpm"}]}


class Reader:
    """A model that proposes nothing and keeps the excerpts of each request."""

    def __init__(self, chokes_on="\0", reply="no"):
        self.requests, self.sizes, self._chokes_on, self._reply = [], [], chokes_on, reply

    def __call__(self, system, user):
        self.sizes.append(len((system + user).encode()))
        self.requests.append([json.loads(line)["text"] for line in user.partition("## New excerpts\n")[2].split("\n")])
        return self._reply if self._chokes_on in user else "{}"


def dsh_log(home, id, *events, version=4, **header):
    """A log as dsh writes it: a zstd frame for the header and for each event."""
    lines = [{"type": "session", "version": version, "id": id} | header]
    lines += [{"seq": seq, "time": 1_790_000_000_000 + seq} | event for seq, event in enumerate(events)]
    frames = (zstandard.compress(json.dumps(line).encode() + b"\n") for line in lines)
    return write(home / f".dsh/sessions/_no-cwd/{id}/session.v{version}.jsonl.zstd", b"".join(frames))


def typed(text, kind="user", **more):
    return {
        "type": "user/message",
        "data": {"source": {"kind": kind}, "content": [{"type": "text", "text": text}]},
    } | more


def answered(text):
    content = [{"type": "reasoning", "text": "THINKING"}, {"type": "text", "text": text}]
    return {"type": "assistant/message", "data": {"message": {"content": content}}}


def age(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)


def test_a_growing_session_is_picked_up_and_with_nothing_new_no_model_is_called(open_memory, root):
    memory = open_memory(model=(model := Reader()))
    path = write_session(memory, "s", "one", "again")
    write_session(memory, "memory-organizer", "our own talk")
    memory.organize()
    path.touch()
    assert [memory.organize().data["status"] for _ in range(2)] == ["nothing_new"] * 2
    write_session(memory, "s", "again", "two")
    memory.organize()
    assert model.requests == [["one", "again"], ["again", "two"]]


def test_only_typed_words_and_answers_are_taken_from_dsh_logs(open_memory, home):
    seed_end = {"type": "session/end-seed", "data": {"inherited": True}}
    summary = typed("SUMMARY", surfaceOp={"op": "replace"})
    result = {"type": "tool/result", "data": {"message": {"content": "TOOL"}}}
    dsh_log(home, "old", typed("v3 words"), typed("SNAPSHOT", "plugin"), version=3)
    dsh_log(home, "fork", typed("COPIED"), seed_end, typed("own \ud83d"), result, summary, answered("answer"))
    for i in range(5):
        dsh_log(home, f"sub{i}", typed("backup finished"), origin="subagent")
        dsh_log(home, f"cron{i}", typed("back up", "schedule"), answered("backup finished"))
    report = open_memory(model=(model := Reader()), host="dsh", scan_sessions=3).organize().data
    assert sorted(model.requests[0]) == ["answer", "own ?", "v3 words"]
    assert len(report["sessions_skipped"]) + report["sessions_pending"] == 10


def test_damaged_and_unknown_logs_are_reported_and_a_half_written_one_waits(open_memory, home):
    memory = open_memory(model=(model := Reader()), host="dsh")
    dsh_log(home, "future", typed("unknown"), version=9)
    write(dsh_log(home, "garbage"), b"not zstd at all")
    half = dsh_log(home, "half", typed("whole"), typed("the rest " + os.urandom(40).hex()))
    data = half.read_bytes()
    write(half, data[:-9])
    write(home / "sessions/bad.jsonl", '{"role": "user", "content": "a"}\n{oops\n{"role": "user", "content": "b"}\n')
    warnings = "\n".join(memory.organize().data["warnings"])
    assert [part in warnings for part in ("future", "garbage", "bad.jsonl, line 2")] == [True] * 3
    write(half, data)
    memory.organize()
    assert [[text[:8] for text in request] for request in model.requests] == [["whole"], ["the rest"]]


def test_a_migrated_log_is_not_read_twice(open_memory, home):
    memory = open_memory(model=(model := Reader()), host="dsh")
    dsh_log(home, "s", typed("old", time=5), version=3)
    memory.organize()
    dsh_log(home, "s", {"type": "other", "data": {}}, typed("old", time=5), typed("new"))
    memory.organize()
    assert model.requests == [["old"], ["new"]]


def test_sessions_in_the_originals_ledger_count_as_read_up_to_its_time(open_memory, root):
    memory = open_memory(model=(model := Reader()))
    age(write(root / ".sessions.json", '{"ids": ["grown", "done"]}'), 5)
    then = (datetime.now(UTC) - timedelta(6)).isoformat()
    for id in ("grown", "done", "unlisted"):
        write_session(memory, id, f"{id} early", time=then)
    memory.organize()
    write_session(memory, "grown", "grown late", time=datetime.now(UTC).isoformat())
    memory.organize()
    assert model.requests == [["unlisted early"], ["grown late"]]


def test_a_damaged_ledger_is_kept_and_reported(open_memory, root):
    write(root / ".sessions.json", "{oops")
    assert ".sessions.json is damaged" in open_memory().organize().text
    assert [path.read_text() for path in root.glob(".archive/*")] == ["{oops"]


def test_a_backlog_is_worked_off_in_bounded_requests_one_project_at_a_time(open_memory, home, root):
    write(root / "facts.yaml", "".join(f"- fact: subject {i}\n  value: {'值' * 300}\n" for i in range(500)))
    memory = open_memory(model=(model := Reader()), scan_sessions=3, max_requests=2, enable_shard=False)
    for i in range(7):
        letter = "甲乙"[i % 2]
        write_session(memory, f"s{i}", letter * 30_000, letter * 5, cwd=str(home / letter))
    reports = [memory.organize().data for _ in range(12)]
    assert max(report["requests"] for report in reports) == 2
    assert (reports[0]["sessions_pending"], reports[-1]["status"]) == (7, "nothing_new")
    assert max(model.sizes) < 64_000
    assert all(len(set("".join(request))) == 1 for request in model.requests)
    assert sum(len("".join(request)) for request in model.requests) == 7 * 30_005


def test_the_relevant_facts_are_sent_from_a_large_store(open_memory, root):
    memory = open_memory(model=(model := ScriptedModel({})), enable_shard=False)
    memory.note("发布分支", "release", date="2020-01-01")
    write(root / "facts/many.yaml", "".join(f"- fact: subject {i}\n  value: x\n" for i in range(2000)))
    write_session(memory, "s", "发布分支改叫 stable")
    memory.organize()
    assert '"value": "release"' in model.prompts[0].user


def test_a_session_that_keeps_failing_does_not_block_the_others(open_memory):
    memory = open_memory(model=Reader(chokes_on="poison"), max_requests=1)
    for id in ("poison", "a", "b"):
        write_session(memory, id, f"{id} text")
    read = [key for _ in range(5) for key in memory.organize().data["sessions_read"]]
    assert sorted(read) == ["files:a", "files:b"]


def test_after_a_cut_off_reply_the_session_is_tried_in_smaller_pieces(open_memory):
    memory = open_memory(model=(model := Reader(chokes_on="#", reply='{"facts": [{"fa')))
    write_session(memory, "s", *[f"message {i}" for i in range(8)])
    for _ in range(3):
        memory.organize()
    assert [len(request) for request in model.requests] == [8, 4, 2]


def test_no_write_waits_for_the_model_and_two_runs_do_the_work_once(open_memory, root):
    def thinking(system, user):
        with ThreadPoolExecutor() as pool:
            assert pool.submit(memory.organize).result(30).data["status"] == "busy"
        cli("note", "meanwhile", "kept")
        write(root / "brief.md", "typed meanwhile\n")
        return json.dumps(PNPM | {"brief": "the model's"})

    memory = open_memory(model=thinking)
    write_session(memory, "s", "I always use pnpm")
    assert "edited while the model was thinking" in memory.organize().text
    assert values(memory) == {"meanwhile": "kept", "pm": "pnpm"}
    assert (root / "brief.md").read_text() == "typed meanwhile\n"


def test_a_hosts_sessions_go_only_to_that_host_unless_the_user_names_a_model(open_memory, home):
    dsh_log(home, "s", typed("private words"))
    model = Reader()
    for host in ("", "codex"):
        assert "go only to dsh" in open_memory(host=host, model=model).organize().text
        assert (model.requests, open_memory(host=host).organize().data.get("prompt")) == ([], None)
    open_memory(model=model, organizer_provider="mine").organize()
    assert model.requests == [["private words"]]


def test_the_keyless_route_on_the_command_line_and_a_reused_ticket(memory, home):
    write_session(memory, "s", "I always use pnpm")
    env = {"DSHMEM_SESSIONS_DIR": home / "sessions"}
    asked = cli_json("organize", env=env)
    assert (asked["status"], "I always use pnpm" in asked["prompt"]) == ("needs_reply", True)
    write_session(memory, "s", {"role": "assistant", "content": "answering"}, time="2999-01-01T00:00:00Z")
    answer = ("organize", "--ticket", asked["ticket"], "--reply", "-")
    cli(*answer, input="babble", env=env, ok=False)
    assert "pm: pnpm" in cli(*answer, "--dry-run", input=json.dumps(PNPM), env=env).stdout
    assert values(memory) == {}
    assert "ticket" not in cli_json(*answer, input=json.dumps(PNPM), env=env)
    assert values(memory) == {"pm": "pnpm"}
    assert "already used" in cli(*answer, input="{}", env=env, ok=False).stderr


def test_a_ticket_is_stale_once_its_sessions_were_read_or_rewritten(memory, open_memory):
    path = write_session(memory, "s", "I always use pnpm")
    for overtake in (lambda: write(path, path.read_text().replace("I ", "We ")), open_memory(model=Reader()).organize):
        ticket = memory.organize().data["ticket"]
        overtake()
        with pytest.raises(InputError, match="stale"):
            memory.organize(ticket=ticket, reply=json.dumps(PNPM))


def test_each_reply_brings_the_next_request_until_all_is_read(memory):
    write_session(memory, "s", *[f"m{i} " + "x" * 1000 for i in range(40)])
    data, seen = memory.organize().data, []
    while "ticket" in data:
        seen += re.findall(r"m(\d+) x", data["prompt"])
        data = memory.organize(ticket=data["ticket"], reply="{}").data
    assert seen == [str(i) for i in range(40)]


def test_the_nightly_run_happens_once_however_often_it_is_fired_and_leaves_idle_sessions(open_memory, root):
    model, start = Reader(), threading.Barrier(20)
    memories = [open_memory(model=model) for _ in range(20)]
    write_session(memories[0], "fresh", "fresh words")
    age(write_session(memories[0], "idle", "idle words"), 15)
    assert memories[0].organize_due()
    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(lambda memory: (start.wait(), memory.organize_if_due())[1], memories))
    assert (len([result for result in results if result]), model.requests) == (1, [["fresh words"]])
    write_session(memories[0], "fresh", "more")
    assert (memories[0].organize_due(), memories[0].organize_if_due()) == (False, None)
    memories[0].organize()
    assert sorted(model.requests[1]) == ["idle words", "more"]


def test_after_a_manual_run_none_is_due(open_memory):
    memory = open_memory(model=Reader())
    write_session(memory, "s", "words")
    memory.organize()
    write_session(memory, "s", "more words")
    assert not memory.organize_due()


@pytest.mark.parametrize(("minutes", "due"), [(-5, True), (5, False)])
def test_the_night_is_due_at_daily_time_in_the_time_zone(open_memory, root, minutes, due):
    now = datetime.now(UTC)
    write(
        root / ".sessions.json",
        json.dumps({"nightly": {"files": f"{now - timedelta(hours=1):%Y-%m-%dT%H:%M:%S}.000Z"}}),
    )
    daily_time = f"{now + timedelta(hours=8, minutes=minutes):%H:%M}"
    assert bool(open_memory(daily_time=daily_time, time_zone="Asia/Shanghai").organize_if_due()) == due


def test_cron_with_no_model_says_so_and_a_failed_night_is_not_tried_again(memory, home):
    write_session(memory, "s", "I always use pnpm")
    env = {"DSHMEM_SESSIONS_DIR": home / "sessions"}
    assert "no model" in cli("organize", "--if-due", env=env, ok=False).stdout
    assert cli("organize", "--if-due", env=env).stdout == ""


@pytest.fixture
def served(open_memory, model_server, monkeypatch):
    monkeypatch.setenv("DSHMEM_API_KEY", "made-up-key")

    def organize(*replies, **settings):
        memory = open_memory(model_url=f"{model_server.url}/v1", organizer_model="small", **settings)
        write_session(memory, "s", "I always use pnpm")
        model_server.replies[:] = replies
        return memory.organize()

    return organize


def test_a_service_is_retried_after_the_pause_that_it_asks_for(served, model_server, monkeypatch):
    monkeypatch.setattr("time.sleep", (pauses := []).append)
    report = served(Status(429, {"Retry-After": "7"}), Status(503), PNPM).data
    assert (pauses, report["requests"], report["input_tokens"], len(report["added"])) == ([7, 1], 3, 11, 1)
    request = model_server.requests[-1]
    assert (request["model"], request["max_tokens"], request["thinking"]) == ("small", 8000, {"type": "disabled"})
    assert model_server.headers[-1]["Authorization"] == "Bearer made-up-key"


def test_a_parameter_that_a_service_refuses_is_left_out(served, model_server):
    assert served(Status(400, {}, "Unknown parameter: thinking"), Status(400, {}, "max_tokens: no"), PNPM).ok
    assert set(model_server.requests[-1]) == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize(
    ("replies", "settings", "requests", "cause"),
    [
        ([Status(500, {"Retry-After": "0"})] * 9, {}, 3, "500"),
        ([Status(500, {"Retry-After": "0"})] * 9, {"max_requests": 2}, 2, "500"),
        ([Status(429, {"Retry-After": "3600"})], {}, 1, "429"),
        ([Status(401, {}, "bad key made-up-key")], {}, 1, "DSHMEM_API_KEY"),
        ([Status(200, {}, "<html>")], {}, 1, "not answer with a chat completion"),
        (
            [Status(200, {}, '{"choices": [{"message": {"content": "{}"}, "finish_reason": "length"}]}')],
            {},
            1,
            "cut off",
        ),
        ([lambda _: time.sleep(1) or "{}"], {"model": {"use": "openai-compatible", "timeout": 0.1}}, 1, "Timeout"),
    ],
)
def test_a_failing_service_is_bounded_and_named(served, root, replies, settings, requests, cause):
    result = served(*replies, **settings)
    assert (result.ok, result.data["requests"], cause in result.text) == (False, requests, True)
    assert b"made-up-key" not in b"".join(contents(root).values())
