"""Logs are streamed, and of one that has grown only the end is read. The logs are invented."""

import json
import random
import sys
import tracemalloc
from itertools import accumulate

import pytest
from support import contents, write
from support.agent_logs import CODEX_ID, claude_line, claude_log, codex_event, codex_line, codex_log, lines
from support.gemini_logs import qwen_call, qwen_line, qwen_report, qwen_system

from dshmem_core.plugin import Log
from dshmem_plugins.hosts import kit
from dshmem_plugins.hosts.claude_code import ClaudeCode
from dshmem_plugins.hosts.codex import Codex
from dshmem_plugins.hosts.copilot import Copilot
from dshmem_plugins.hosts.dsh.host import Dsh
from dshmem_plugins.hosts.files.host import Files
from dshmem_plugins.hosts.qwen import Qwen

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


@pytest.fixture(autouse=True)
def bookmarks_in_small_logs(monkeypatch):
    monkeypatch.setattr("dshmem_plugins.hosts.kit.bookmarks.MIN_LOG_BYTES", 0)


def claude_records(chance):
    records, parents = [], []
    for turn in range(12):
        parent = chance.choice(parents) if parents and chance.random() < 0.15 else f"parent {turn}"
        parents.append(parent)
        call = {"type": "tool_use", "id": f"c{turn}", "name": "Bash", "input": {"command": f"make 目标{turn}"}}
        result = {"type": "tool_result", "tool_use_id": f"c{turn}", "content": "坏了", "is_error": turn % 2 == 0}
        records += [claude_line("user", f"请求 {turn}", parentUuid=parent, cwd="/work", sessionId="s")]
        records += [claude_line("assistant", [call]), claude_line("user", [result]), claude_line("assistant", "done")]
        records += chance.choices(records, k=chance.randrange(2))  # written again, as after a compaction
    return records


def codex_records(chance):
    records = [codex_line("session_meta", id=CODEX_ID, source="cli", cwd="/work")]
    for turn in range(12):
        call = {"name": "exec_command", "call_id": f"c{turn}", "arguments": json.dumps({"cmd": f"make 目标{turn}"})}
        output = f"Process exited with code {turn % 2}\nOutput:\n坏了"
        records += [codex_event("user", f"请求 {turn}"), codex_line("response_item", type="function_call", **call)]
        records += [codex_line("response_item", type="function_call_output", call_id=f"c{turn}", output=output)]
        records += [codex_event("assistant", "done")]
        if chance.random() < 0.15:
            records += [codex_line("event_msg", type="thread_rolled_back", num_turns=1)]
    return records


def dsh_records(chance):
    events = []
    for turn in range(12):
        call = {"name": "bash", "callId": f"c{turn}", "arguments": json.dumps({"command": f"make 目标{turn}"})}
        events += [("user/message", {"source": {"kind": "user"}, "content": f"请求 {turn}"}), ("tool/call", call)]
        events += [
            ("tool/result", {"message": {"toolCallId": f"c{turn}", "content": f"坏了\n[exit code: {turn % 2}]"}})
        ]
        events += [("assistant/message", {"message": {"content": "done"}}), ("turn/end", {})]
        if chance.random() < 0.15:
            events += [("working-directory/change", {"cwd": f"/work/{turn}"})]
    numbered = [{"type": kind, "seq": seq, "time": 1e12, "data": data} for seq, (kind, data) in enumerate(events, 1)]
    return [{"type": "session", "version": 4, "cwd": "/work"}, *numbered]


def qwen_records(chance):
    records = []
    for turn in range(12):
        records += [qwen_line("user", f"请求 {turn}")]
        records += [*qwen_call("run_shell_command", qwen_report("坏了", turn % 2), command=f"make 目标{turn}")]
        records += [qwen_line("assistant", "done")]
        if chance.random() < 0.15:
            records += [qwen_system("rewind") | {"parentUuid": f"u{len(records) - 5}"}]
    return [{"uuid": f"u{n}", "cwd": "/work"} | record for n, record in enumerate(records)]


def copilot_records(chance):
    events = [("session.start", {"context": {"cwd": "/work"}})]
    for turn in range(12):
        call = {"toolCallId": f"c{turn}", "toolName": "bash", "arguments": {"command": f"make 目标{turn}"}}
        events += [("user.message", {"content": f"请求 {turn}"}), ("tool.execution_start", call)]
        events += [("tool.execution_complete", {"toolCallId": f"c{turn}", "shellExecution": {"exitCode": turn % 2}})]
        events += [("assistant.message", {"content": "done"})]
    times = sorted(f"2026-05-04T10:00:{chance.randrange(60):02}Z" for _ in events)
    return [{"type": kind, "data": data, "timestamp": time} for (kind, data), time in zip(events, times, strict=True)]


def plain_records(chance):
    return [{"role": "user", "content": f"请求 {n}", "cwd": chance.choice(["", "", "/a", "/b"])} for n in range(40)]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("host", "make", "suffix"),
    [
        (ClaudeCode(), claude_records, ""),
        (Codex(read_exec=False), codex_records, ""),
        (Files(), plain_records, ""),
        (Dsh(), dsh_records, ""),
        (Dsh(), dsh_records, ".zstd"),
        (Qwen(), qwen_records, ""),
        (Copilot(), copilot_records, ""),
    ],
)
def test_reading_on_gives_what_reading_whole_does(home, monkeypatch, host, make, suffix, seed):
    monkeypatch.setattr("dshmem_plugins.hosts.kit.spool.MAX_BYTES_IN_MEMORY", 500 * seed)
    monkeypatch.setattr("dshmem_plugins.hosts.kit.lines_by_id.MAX_PLAIN", 10 * seed)
    chance = random.Random(seed)
    pieces = [lines([record]) for record in make(chance)]
    if suffix:
        pieces = list(map(zstd.compress, pieces))
    data = b"".join(pieces)
    between_pieces = chance.sample(list(accumulate(map(len, pieces)))[4:], 25)
    log = Log("s", write(home / f"s.jsonl{suffix}", b""))
    messages, commands, bookmark, times_read_on = [], [], "", 0
    for end in sorted({*between_pieces, *chance.sample(range(600, len(data)), 15), len(data)}):
        with log.path.open("ab") as file:
            file.write(data[file.tell() : end])
        whole = host.read(log)
        gained = host.read_on(log, bookmark) if bookmark else None
        times_read_on += gained is not None
        if gained is None:
            messages, commands, gained = [], [], whole
        messages += gained.messages
        commands += gained.commands
        bookmark = gained.bookmark
        assert (messages, commands, gained.warning) == (list(whole.messages), list(whole.commands), whole.warning)
        assert "u8bf7" not in bookmark
        assert "make" not in bookmark
    assert times_read_on > 5


def test_a_bookmark_does_not_grow_with_the_log_and_what_it_lacks_is_read_whole(home):
    def turn(n):
        fields = {"timestamp": f"2026-05-04T02:{n // 60:02}:{n % 60:02}Z", "uuid": f"m{n}", "parentUuid": f"m{n - 1}"}
        return claude_line("user", f"请求 {n}", sessionId="s1", **fields)

    host = ClaudeCode()
    shorter = host.read(Log("s1", claude_log(home, map(turn, range(400))))).bookmark
    log = Log("s1", claude_log(home, map(turn, range(900))))
    bookmark = host.read(log).bookmark
    assert len(bookmark) < 1.1 * len(shorter)
    before = log.path.read_bytes()

    def after(record):
        log.path.write_bytes(before + lines([record]))
        return host.read_on(log, bookmark)

    assert [message.text for message in after(turn(900)).messages] == ["请求 900"]
    assert not after(turn(899)).messages
    assert after(turn(5)) is None
    assert after(turn(900) | {"parentUuid": "m5"}) is None


def test_a_search_reads_only_the_tail_unless_the_log_was_rewritten(open_memory, home, monkeypatch):
    memory = open_memory(hosts=["codex"])
    log = codex_log(home, [codex_event("user", "which port 端口?")])
    memory.source("port")
    with log.open("ab") as file:
        file.write(lines([codex_event("assistant", "8042")]))
    with monkeypatch.context() as patch:
        patch.setattr(Codex, "read", None)
        assert [hit["text"] for hit in memory.source("端口").data["messages"]] == ["which port 端口?", "8042"]
    log.write_bytes(log.read_bytes().replace(b"8042", b"a longer answer"))
    assert not memory.source("8042").data["messages"]


def test_a_tag_in_the_tail_erases_what_was_indexed(open_memory, home):
    memory = open_memory(hosts=["claude-code"])
    log = claude_log(home, [claude_line("user", "quillfeather 薪水")])
    assert memory.source("quillfeather").data["messages"]
    with log.open("ab") as file:
        file.write(lines([claude_line("user", "#nomem")]))
    assert not memory.source("quillfeather").data["messages"]
    assert b"quillfeather" not in b"".join(contents(home / "cache").values())


@pytest.mark.parametrize("middle", ["QUJD" * 300_000, '中文\\"引号"\n' * 60_000], ids=["base64", "escapes"])
def test_a_very_long_line_keeps_the_ends_of_its_texts(home, monkeypatch, middle):
    monkeypatch.setattr("dshmem_plugins.hosts.kit.lines.MAX_LINE_BYTES", 300_001)
    record = {"before": 'a "b" \\', "text": f"start {middle} #nomem {middle} end", "after": [1]}
    (_, read), following = kit.Records(write(home / "a.jsonl", lines([record, {"n": 2}])))
    assert (read["before"], read["after"], following) == (record["before"], [1], (2, {"n": 2}))
    assert (read["text"][:5], read["text"][-3:], "#nomem" in read["text"]) == ("start", "end", True)


@pytest.mark.slow
def test_a_log_over_the_limit_for_files_is_searched_in_little_memory(open_memory, home):
    log = claude_log(home, [claude_line("user", "look at the screenshots 截图")])
    with log.open("ab") as file:
        for megabytes in [60, *[2] * 100]:
            image = {"type": "image", "source": {"data": "@"}}
            file.write(lines([claude_line("user", [image])]).replace(b"@", b"QUJD" * 2**18 * megabytes))
        file.write(lines([claude_line("assistant", "the button overlaps")]))
    tracemalloc.start()
    try:
        found = open_memory(hosts=["claude-code"]).source("overlaps")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        log.unlink()
    assert (found.data["messages"][0]["text"], found.data["warnings"]) == ("the button overlaps", [])
    assert peak < 50 * 2**20
