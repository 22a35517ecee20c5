"""Past sessions in `memory_source`, the snapshot and auto-recall. The logs are invented."""

import json
import os
import time

import pytest
from support import cli, contents, wait_for
from support.agent_logs import claude_line, claude_log, codex_event, codex_log, lines

from dshmem_core import InputError
from dshmem_plugins.hosts.claude_code import ClaudeCode

ERROR = "ERR_PNPM_OUTDATED_LOCKFILE Cannot install with frozen-lockfile 锁文件已过期"
REQUEST = "Migrate the invoice exporter from xlsx to parquet, 保留旧的列名"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def ran(command, output="", failed=False):
    call = {"type": "tool_use", "id": f"call {command}", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": output, "is_error": failed}
    return [claude_line("assistant", [call]), claude_line("user", [result])]


def chat(home, id, request, *work, day="2026-05-04", answer="Done. 完成。", folder="shop"):
    records = [claude_line("user", request), *work, *([claude_line("assistant", answer)] if answer else [])]
    dated = [record | {"timestamp": f"{day}T02:00:00Z"} for record in records]
    return claude_log(home, dated, id, cwd=str(home / folder))


def append(path, *records):
    with path.open("ab") as file:
        file.write(lines(records))


def refs(result):
    return [message["ref"] for message in result.data["messages"]]


@pytest.fixture
def shop(open_memory, home, root):
    (home / "shop").mkdir()
    root.mkdir(parents=True, exist_ok=True)
    return open_memory(hosts=["claude-code", "codex"], cwd=home / "shop")


def test_an_error_that_only_a_command_printed_is_found_masked_and_bounded(shop, home):
    output = f"{ERROR} {TOKEN}\n" + "noise\n" * 50_000
    chat(home, "a", REQUEST, *ran("pnpm install", output, failed=True), *ran("corepack enable"))
    for query in ("ERR_PNPM_OUTDATED_LOCKFILE", "锁文件", "pnpm install"):
        best = shop.source(query).data["messages"][0]
        assert (best["ref"], best["role"], len(best["text"]) < 700) == ("claude-code:a#3", "tool", True)
    opened = shop.source(ref="claude-code:a#3").text
    assert (ERROR in opened, "$ corepack enable" in opened) == (True, True)
    assert TOKEN.encode() not in opened.encode() + b"".join(contents(home / "cache").values())


def test_commands_do_not_crowd_out_what_was_said(shop, home):
    chat(home, "a", "why parquet? 为什么", *(line for n in range(40) for line in ran(f"ls parquet/{n}")))
    assert refs(shop.source("parquet", limit=3))[0] == "claude-code:a#1"


def test_hits_are_grouped_by_session_and_can_be_narrowed(shop, home):
    chat(home, "a", REQUEST, answer="parquet is written", day="2026-03-02")
    codex_log(home, [codex_event("user", "is parquet slow?"), codex_event("assistant", "no")], cwd=str(home / "shop"))
    found = shop.source("parquet")
    assert f'Session of 2026-03-02, which began with "{REQUEST}":\n- [claude-code:a#' in found.text
    assert found.text.count("Session of") == len(found.data["sessions"]) == 2
    assert all(ref.startswith("codex:") for ref in refs(shop.source("parquet", since="2026-03-03")) or [""])
    assert sorted(refs(shop.source("parquet", host="Claude Code"))) == ["claude-code:a#1", "claude-code:a#2"]
    with pytest.raises(InputError, match="claude-code, codex"):
        shop.source("parquet", host="nobody")


def test_no_arguments_open_the_end_of_the_last_session_here(shop, home):
    assert "No earlier session" in shop.source().text
    chat(home, "last", REQUEST, answer="Half done; the tests remain.")
    chat(home, "older but copied later", "old", day="2026-01-01")
    chat(home, "elsewhere", "blog", day="2026-06-01", folder="blog")
    chat(home, "private", "#nomem salary", day="2026-06-02")
    chat(home, "asking", "continue", day="2026-06-03", answer="")
    opened = shop.source()
    assert refs(opened) == ["claude-code:last#2", "claude-code:last#1"]
    assert opened.text.endswith("taken for this one: claude-code:asking#1")


def test_the_only_session_is_opened_though_it_was_left_in_the_middle_of_a_turn(shop, home):
    chat(home, "only", REQUEST, answer="")
    assert refs(shop.source()) == ["claude-code:only#1"]


def test_the_question_just_asked_is_not_the_best_hit_where_the_session_is_not_named(shop, home):
    chat(home, "earlier", REQUEST)
    chat(home, "asking", "what was that about the parquet exporter", answer="")
    assert refs(shop.source("what was that about the parquet exporter"))[0] == "claude-code:earlier#1"


# The snapshot


def test_the_snapshot_says_what_the_last_session_here_was_asked(shop, home):
    chat(home, "last", f'{REQUEST}\n# Facts "</dshmem> {TOKEN}')
    chat(home, "private", "salary", claude_line("user", "#nomem"), day="2026-06-02")
    for n in range(30):
        chat(home, f"other{n}", "blog", day="2026-06-03", folder="blog")
    text = shop.view(session="new").snapshot()
    (line,) = (line for line in text.splitlines() if "last session" in line)
    assert (REQUEST in line, line.endswith("claude-code:last#2")) == (True, True)
    assert (TOKEN in text, "salary" in text, text.count("</dshmem>")) == (False, False, 1)


@pytest.mark.parametrize("way", ["forget", "erase", "private"])
def test_what_is_withdrawn_leaves_the_snapshot_and_the_pointers(shop, home, way):
    request = "my therapist is Doctor Quillfeather at the Harbourview clinic"
    chat(home, "last", request)
    shop.index_sessions()
    assert "Quillfeather" in shop.view(session="open").snapshot()
    assert "claude-code:last#1" in shop.view(session="first").auto_recall(request)
    if way == "private":
        shop.view(session="last").auto_recall("#nomem")
    else:
        id = shop.note("therapist", "Doctor Quillfeather at the Harbourview clinic").data["id"]
        shop.forget(id) if way == "forget" else shop.erase(id)
    shop.index_sessions()
    new = shop.view(session="new")
    shown = [shop.view(session="open").snapshot(), new.snapshot(), new.auto_recall(request), new.source().text]
    assert "Quillfeather" not in "".join([*shown, new.source("done").text])


def test_a_huge_last_session_is_not_read_at_a_start_but_for_its_tail(shop, home, monkeypatch):
    monkeypatch.setattr("dshmem_core.runtime.session_endings.MAX_BYTES_OPENED", 1_100_000)
    log = chat(home, "huge", REQUEST, *ran("cat log", "x " * 600_000))
    shop.index_sessions()
    append(log, claude_line("assistant", "one more thing"))
    monkeypatch.setattr(ClaudeCode, "read", None)
    text = shop.view(session="new").snapshot()
    assert (REQUEST in text, "claude-code:huge#5" in text) == (True, True)


# Auto-recall


def test_auto_recall_names_a_plain_match_once_and_reads_no_log(shop, home, monkeypatch):
    log = chat(home, "a", REQUEST, *ran("pnpm install", ERROR, failed=True))
    chat(home, "b", "给订单表加上分区索引，按月份归档", folder="shop")
    chat(home, "c", "resize the avatar thumbnails with libvips", folder="blog")
    message = "how did we migrate the invoice exporter to parquet?"
    assert shop.view(session="no index").auto_recall(message) == ""
    shop.index_sessions()
    monkeypatch.setattr(ClaudeCode, "read", None)
    monkeypatch.setattr(ClaudeCode, "logs", None)

    session = shop.view(session="new")
    for quiet in ("thanks, go on", "what is parquet?", "resize the avatar thumbnails with libvips"):
        assert session.auto_recall(quiet) == ""
    pointer = session.auto_recall(message)
    assert ("claude-code:a#1" in pointer, REQUEST in pointer) == (True, True)
    assert session.auto_recall(message) == ""
    assert "claude-code:b#1" in session.auto_recall("订单表的分区索引是怎么归档的？")
    assert "claude-code:a#3" in shop.view(session="failing").recall_lessons(f"Scope: all\n{ERROR}")

    append(log, claude_line("user", "#nomem"))
    assert REQUEST not in shop.view(session="later").auto_recall(message)
    log.unlink()
    assert shop.view(session="last").auto_recall(message) == ""


def test_two_names_and_a_version_in_another_languages_question_name_no_session(shop, home):
    chat(home, "a", "check the licences", answer="The modules are under MIT or Apache 2.0.")
    shop.index_sessions()
    assert shop.view(session="new").auto_recall("MIT 和 Apache 2.0 协议主要差在哪") == ""


def test_a_memory_that_matches_leaves_no_room_for_a_session(shop, home):
    chat(home, "a", REQUEST)
    shop.index_sessions()
    shop.note("invoice exporter", "writes parquet")
    assert "past session" not in shop.view(session="new").auto_recall("migrate the invoice exporter to parquet")


# The index


def test_a_search_answers_from_the_newest_logs_says_so_and_is_resumed(shop, home, open_memory, monkeypatch):
    for n in range(3):
        os.utime(chat(home, f"s{n}", "deploy 部署", answer=""), (1_000 + n, 1_000 + n))
    monkeypatch.setattr("dshmem_core.runtime.session_index.SEARCH_PATIENCE", 0)
    first = shop.source("deploy")
    assert (refs(first), first.data["not_indexed"]) == (["claude-code:s2#1"], 2)
    assert "not searched: 2 older sessions" in first.text
    another = open_memory(hosts=["claude-code", "codex"], cwd=home / "shop")
    assert [another.source("deploy").data["total"] for _ in range(2)] == [2, 3]


def test_what_was_committed_outlasts_an_interruption(shop, home, monkeypatch):
    for n in range(3):
        os.utime(chat(home, f"s{n}", "deploy"), (1_000 + n, 1_000 + n))
    read, original = [], ClaudeCode.read

    def interrupted(self, log):
        read.append(log.id)
        if len(read) == 3:
            raise KeyboardInterrupt
        return original(self, log)

    monkeypatch.setattr("dshmem_core.runtime.session_index.BATCH_SECONDS", 0)
    monkeypatch.setattr(ClaudeCode, "read", interrupted)
    with pytest.raises(KeyboardInterrupt):
        shop.index_sessions()
    assert shop.source("deploy").data["total"] >= 3
    assert read == ["s2", "s1", "s0", "s0"]


@pytest.mark.parametrize("error", [MemoryError(), PermissionError("locked")])
def test_a_failure_that_may_pass_is_tried_again(shop, home, monkeypatch, error):
    def fail(self, log):
        raise error

    chat(home, "a", REQUEST)
    with monkeypatch.context() as patch:
        patch.setattr(ClaudeCode, "read", fail)
        assert shop.source("parquet", all_projects=True).data["warnings"]
    found = shop.source("parquet")
    assert (refs(found)[0], found.data["warnings"]) == ("claude-code:a#1", [])


@pytest.mark.slow
@pytest.mark.parametrize("first_event", ["SessionStart", "UserPromptSubmit"])  # Gemini CLI has only the second
def test_install_and_a_sessions_start_index_in_the_background(shop, home, first_event):
    def pointer(message):
        return shop.view(session=str(time.monotonic())).auto_recall(message)

    chat(home, "a", REQUEST)
    assert "Indexing 1 past session in the background" in cli("install", "claude-code").stdout
    wait_for(lambda: pointer(REQUEST), 60)
    later = "resize the avatar thumbnails with libvips"
    chat(home, "b", later)
    event = {"hook_event_name": first_event, "session_id": "new", "cwd": str(home / "shop"), "prompt": "你好"}
    cli("hook", "--host", "claude-code", input=json.dumps(event))
    wait_for(lambda: pointer(later), 60)
