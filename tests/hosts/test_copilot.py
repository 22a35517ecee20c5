"""GitHub Copilot CLI as a host. The logs and events are invented, in the shapes of version 1.0.102."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import cli, repository, write
from support.agent_logs import lines
from support.installs import hook_answer, restores, turns

from dshmem_core.plugin import wrap_block
from dshmem_plugins.hosts.copilot import Copilot

HOST = Copilot()


def event(kind, second=0, **data):
    return {"type": kind, "data": data, "timestamp": f"2026-05-04T10:00:{second:02}.000Z"}


def user(content, second=0, **data):
    sent = f"<current_datetime>now</current_datetime>\n\n{content}\n\n<system_reminder>\nx\n</system_reminder>"
    return event("user.message", second, content=content, transformedContent=sent, **data)


def assistant(content, second=0):
    return event("assistant.message", second, content=content)


def shell(id, command, **outcome):
    start = event("tool.execution_start", toolCallId=id, toolName="bash", arguments={"command": command})
    return [start, event("tool.execution_complete", toolCallId=id, **outcome)]


def response(actor="human_response", **fields):
    return event("human_response.recorded", actor=actor, response=fields)


def session(home, records, id="s1", cwd="/work", **header):
    start = event("session.start", sessionId=id, context={"cwd": str(cwd)}, **header)
    write(home / ".copilot/session-state" / id / "events.jsonl", lines([start, *records]))
    return HOST.read(next(log for log in HOST.logs(None) if log.id == id))


def test_only_the_persons_words_are_theirs(home):
    records = [
        user("发布分支叫 stable"),
        event("system.message", content="x"),
        event("hook.end", output={"additionalContext": "x"}),
        *(user("x", source=source) for source in ("system", "skill-pdf", "schedule-1", "agent-7", "command-3")),
        user("x", isAutopilotContinuation=True),
        user("/init"),
        user("Continue the work that was interrupted."),
        user("x") | {"agentId": "sub"},
        assistant("x") | {"agentId": "sub"},
        {"type": "user.message", "data": "a shape of the future"},
        assistant("好的"),
        user("/review use pnpm", source="user", delivery="steering"),
        event("permission.completed", result={"kind": "denied-interactively-by-user", "feedback": "never push"}),
        event("permission.completed", result={"kind": "denied-by-rules", "feedback": "x"}),
    ]
    assert turns(session(home, records)) == [
        ("user", "发布分支叫 stable"),
        ("assistant", "好的"),
        ("user", "/review use pnpm"),
        ("user", "never push"),
    ]


def test_answers_and_verdicts_follow_what_was_put_to_the_person(home):
    records = [
        user("set it up"),
        response(responseKind="user_input", question="哪个数据库？", answer="SQLite"),
        response("host_automation", responseKind="user_input", question="x", answer="x"),
        response(responseKind="ask_user", message="Which systems?", content={"systems": ["Linux", "macOS"]}),
        response(responseKind="exit_plan_mode", planContent="1. Use tabs", approved=True),
    ]
    read = session(home, records)
    said = ["哪个数据库？", "SQLite", "Which systems?", "Linux, macOS", "1. Use tabs", "Plan approved."]
    assert turns(read)[1:] == list(zip(["assistant", "user"] * 3, said, strict=True))
    assert read.messages[-2].is_plan


def test_shell_commands_that_ran_are_kept_with_their_outcome(home):
    failed = "没有锁文件\n<shellId: 1 completed with exit code 2>"
    records = [
        user("build"),
        assistant("trying"),
        *shell("a", "make", success=True, result={"content": failed}),
        *shell("b", "make lock", success=True, result={"content": "ok"}, shellExecution={"exitCode": 0}),
        *shell("c", "rm -r x", success=False, error={"message": "Permission denied", "code": "denied"}),
        assistant("done"),
    ]
    read = session(home, records)
    assert [(one.text, one.failed, one.error) for one in read.commands] == [
        ("make", True, failed),
        ("make lock", False, ""),
    ]
    assert [message.is_narration for message in read.messages] == [False, True, False]


def test_a_fork_has_only_its_own_words_and_keeps_its_parents_tag(home, open_memory):
    forked = event("session.info", infoType="fork", message="Forked from p as f.")
    left = event("session.info", infoType="fork", message="Forked this session into f.")
    assert turns(session(home, [user("鲸鱼 one"), left, user("鲸鱼 two")], "p"))[0] == ("user", "鲸鱼 one")
    assert turns(session(home, [user("鲸鱼 one"), forked, user("鲸鱼 three")], "f")) == [("user", "鲸鱼 three")]
    session(home, [user("#nomem"), forked, user("鲸鱼 secret")], "private")
    found = open_memory(hosts=["copilot"]).source("鲸鱼").data["messages"]
    assert sorted(message["text"] for message in found) == ["鲸鱼 one", "鲸鱼 three", "鲸鱼 two"]


def test_what_is_said_after_a_rewind_takes_no_earlier_number(home):
    before = session(home, [user("one", 1), user("undone", 2), assistant("undone", 3)]).messages
    after = session(home, [user("one", 1), user("two", 9)]).messages
    assert after[0].seq == before[0].seq
    assert after[1].seq > before[-1].seq


def test_sessions_keep_to_their_project_and_never_give_back_our_block(home, open_memory):
    shop, blog = repository(home / "商店"), repository(home / "blog")
    session(home, [user(f"{wrap_block('editor: helix')}\nwhich editor?")], cwd=shop)
    memory = open_memory(hosts=["copilot"])
    assert [one["text"] for one in memory.view(cwd=shop).source("editor").data["messages"]] == ["which editor?"]
    assert not memory.view(cwd=blog).source("editor").data["messages"]


def test_sessions_without_a_person_are_skipped_and_a_new_format_is_warned_of(home):
    assert session(home, [user("x")], detachedFromSpawningParentSessionId="p").skip
    assert session(home, [event("session.shutdown")]).skip
    assert "person.said" in session(home, [event("person.said", words="hello")]).warning


@pytest.mark.parametrize(
    "servers", [None, "", '{\r\n\t// 我的\r\n\t"mcpServers": {}\r\n}', '{"mcpServers": {"a": {}}}']
)
def test_uninstalling_restores_the_files_and_the_hooks_folder_has_only_hooks(home, memory, servers):
    installed = restores(HOST, memory.settings, home / ".copilot", {"mcp-config.json": servers})
    assert [name for name in installed if name.startswith("hooks/")] == ["hooks/dshmem.json"]
    assert json.loads(installed["hooks/dshmem.json"])["version"] == 1


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="runs the hook through a POSIX shell")
def test_the_installed_hooks_answer_as_copilot_expects(home, memory):
    cli("install", "copilot")
    hooks = json.loads((home / ".copilot/hooks/dshmem.json").read_bytes())["hooks"]

    def told(name, **fields):
        (handler,) = hooks[name]
        answer = hook_answer(handler, {"hook_event_name": name, "session_id": "s", "cwd": str(home)} | fields)
        return answer["additionalContext"] if answer else ""

    def ran(code, **fields):
        output = f"ERR_WHALE_LOCK stale whale lockfile\n<shellId: 0 completed with exit code {code}>"
        return told("PostToolUse", tool_name="Bash", tool_result={"text_result_for_llm": output}, **fields)

    memory.note("编辑器", "helix")
    assert "编辑器: helix" in told("SessionStart", source="new")
    memory.note("吉祥物", "鲸鱼")
    assert not told("UserPromptSubmit", prompt="吉祥物", agent_id="sub", parent_agent_id="s", session_id="sub")
    assert "吉祥物: 鲸鱼" in told("UserPromptSubmit", prompt="吉祥物")
    memory.note("whale build", "ERR_WHALE_LOCK stale whale lockfile: 删除 .whale", kind="lesson")
    assert not ran(0)
    assert "删除 .whale" in ran(3)
    assert "删除 .whale" in told("PostToolUseFailure", session_id="t", error="ERR_WHALE_LOCK stale whale lockfile")

    assert "copilot: installed; it can start dshmem" in cli("doctor").stdout
    write(home / ".copilot/settings.json", '{"disableAllHooks": true, "disabledMcpServers": ["dshmem"]}')
    assert [finding.ok for finding in HOST.check(memory.settings)] == [False, False]


def answer_to(name, session, **fields):
    sent = json.dumps({"hook_event_name": name, "session_id": session} | fields)
    return cli("hook", "--host", "copilot", "--plain", input=sent).stdout


@pytest.mark.slow
def test_a_start_that_is_slower_than_the_first_prompt_does_not_repeat_the_snapshot(memory):
    memory.note("编辑器", "helix")
    assert "编辑器: helix" in answer_to("UserPromptSubmit", "s", prompt="你好")
    assert answer_to("SessionStart", "s", source="new") == ""
    assert "编辑器: helix" in answer_to("SessionStart", "s", source="resume")


@pytest.mark.slow
@pytest.mark.parametrize("source", ["new", "resume"])
def test_a_start_and_a_prompt_at_the_same_time_hand_over_one_snapshot(memory, source):
    memory.note("编辑器", "helix")
    for session in ("s1", "s2", "s3"):
        if source == "resume":
            answer_to("SessionStart", session, source="new")
        with ThreadPoolExecutor() as pool:
            start = pool.submit(answer_to, "SessionStart", session, source=source)
            prompt = pool.submit(answer_to, "UserPromptSubmit", session, prompt="你好")
        assert (start.result() + prompt.result()).count("编辑器: helix") == 1
