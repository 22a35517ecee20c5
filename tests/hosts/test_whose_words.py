"""Each reader gives all that the person said, and only that, as theirs. The logs and their people are invented."""

import json

import pytest
from support import write
from support.agent_logs import claude_line, claude_log, codex_event, codex_line, codex_log, lines

from dshmem_plugins.hosts.claude_code import ClaudeCode
from dshmem_plugins.hosts.codex import Codex
from dshmem_plugins.hosts.dsh.host import Dsh

CLAUDE, CODEX, DSH = ClaudeCode(), Codex(read_exec=False), Dsh()
OPTIONS = [{"label": "SQLite", "description": "一个文件"}, {"label": "Postgres", "description": "a server"}]
QUESTION = {"id": "db", "question": "Which database?", "options": OPTIONS}
ANSWERED = [("assistant", "Which database?\n- SQLite: 一个文件"), ("user", "SQLite\nkeep it small")]
REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def read(host):
    (log,) = host.logs(None)
    session = host.read(log)
    numbers = [message.seq for message in session.messages]
    assert numbers == sorted(set(numbers))
    return session


def turns(host):
    return [(message.role, message.text.strip()) for message in read(host).messages]


def commands(host):
    return [(command.text, command.failed, command.error.strip()) for command in read(host).commands]


def tool(name, output, *, failed=False, outcome=None, **arguments):
    call = {"type": "tool_use", "id": "t", "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": "t", "content": output, "is_error": failed}
    return [claude_line("assistant", [call]), claude_line("user", [result], toolUseResult=outcome)]


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def test_claude_code_gives_an_answer_after_its_question(home):
    asked = QUESTION["question"]
    outcome = {"answers": {asked: "SQLite"}, "annotations": {asked: {"notes": "keep it small"}}}
    in_text = f'User has answered your questions: "{asked}"="用 DuckDB". You can now continue.'
    first = tool("AskUserQuestion", "", outcome=outcome, questions=[QUESTION])
    claude_log(home, [*first, *tool("AskUserQuestion", in_text, questions=[QUESTION])])
    assert turns(CLAUDE) == [*ANSWERED, ("assistant", asked), ("user", "用 DuckDB")]


def test_claude_code_gives_a_reason_for_refusing_but_no_output_that_looks_like_one(home):
    records = [
        *tool("Bash", f"{REFUSAL}用 pnpm\n\nNote: The user's next message may", failed=True, command="npm i"),
        *tool("Read", f"{REFUSAL}x"),
        *tool("Bash", f"Exit code 1\n{REFUSAL}x", failed=True, command="./check"),
        *tool("ExitPlanMode", f"{REFUSAL}too big", failed=True, plan="# Rewrite"),
        *tool("ExitPlanMode", "User has approved your plan.", plan="# Patch"),
    ]
    claude_log(home, records)
    plans = [("assistant", "# Rewrite"), ("user", "too big"), ("assistant", "# Patch"), ("user", "Plan approved.")]
    assert turns(CLAUDE) == [("user", "用 pnpm"), *plans]
    assert [command.text for command in read(CLAUDE).commands] == ["./check"]


def test_a_queued_message_is_read_once(home):
    attachment = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "two"}}
    records = [
        *(queue("enqueue", "one"), queue("remove"), claude_line("assistant", "ok")),
        *(queue("enqueue", "two"), queue("remove"), attachment),
        *(queue("enqueue", "三"), queue("dequeue"), claude_line("user", "三")),
        *(queue("enqueue", "taken back"), queue("popAll", "taken back")),
        *(queue("enqueue", "a timer's"), queue("dequeue"), claude_line("user", "a timer's", isMeta=True)),
        queue("enqueue", "<task-notification>done</task-notification>"),
        claude_line("user", "one"),
    ]
    claude_log(home, records)
    assert [text for role, text in turns(CLAUDE) if role == "user"] == ["one", "two", "三", "one"]


def test_a_fork_whose_prompt_was_queued_has_it_once_and_none_of_its_parents_answers(home):
    records = [
        *(queue("enqueue", "再说一句"), queue("dequeue")),
        claude_line("user", "the parent's", promptId="new", turnPromptId="old"),
        claude_line("assistant", "the parent's answer"),
        claude_line("user", "再说一句", promptId="new", turnPromptId="new"),
        claude_line("assistant", "知道了"),
    ]
    claude_log(home, records)
    assert [text for _, text in turns(CLAUDE)] == ["再说一句", "知道了"]


def test_slash_arguments_are_the_persons_and_hook_notices_are_not(home):
    prompts = [
        "<command-name>/goal</command-name>\n<command-args>测试全过</command-args>",
        "<command-name>/copy</command-name>\n<command-args></command-args>",
        "Stop hook feedback:\nalways push",
        "PreToolUse:Bash hook blocking error from command: x",
        "Stop hook is broken, mend it",
    ]
    claude_log(home, [claude_line("user", prompt) for prompt in prompts])
    assert turns(CLAUDE) == [("user", "/goal 测试全过"), ("user", prompts[-1])]


def test_a_plan_sent_as_a_prompt_is_the_assistants(home):
    plan = "# 计划\nAlways squash."
    claude_log(home, [claude_line("user", f"Implement the following plan:\n\n{plan}", planContent=plan)])
    codex_log(home, [codex_event("user", f"PLEASE IMPLEMENT THIS PLAN:\n{plan}")])
    for host in (CLAUDE, CODEX):
        proposal, approval = read(host).messages
        assert (proposal.role, proposal.text, proposal.is_plan) == ("assistant", plan, True)
        assert approval.role == "user"
        assert "squash" not in approval.text


@pytest.mark.parametrize("parent", ["a0", None])
def test_a_rewound_turn_is_left_out_but_its_tag_counts(home, parent):
    rewound = [claude_line("user", "use npm #nomem", parentUuid=parent), claude_line("assistant", "x", parentUuid="u")]
    claude_log(home, [*rewound, *tool("Bash", "", command="npm i"), claude_line("user", "用 pnpm", parentUuid=parent)])
    rolled_back = codex_line("event_msg", type="thread_rolled_back", num_turns=1)
    codex_log(home, [codex_event("user", "use npm #nomem"), rolled_back, codex_event("user", "用 pnpm")])
    for host in (CLAUDE, CODEX):
        assert (turns(host), commands(host)) == ([("user", "用 pnpm")], [])
        assert "use npm #nomem" in read(host).also_typed


def test_claude_code_marks_narration_and_pastes_and_gives_commands(home):
    paste = '<pasted_content id="1">\n日志\n</pasted_content id="1">'
    records = [
        claude_line("user", f"see {paste} why?"),
        claude_line("assistant", "Let me look."),
        *tool("Bash", "Exit code 2\nno rule", failed=True, command="make test"),
        *tool("Bash", "ok", command="go test"),
        claude_line("assistant", "Done."),
    ]
    claude_log(home, records)
    prompt, *answers = read(CLAUDE).messages
    assert [prompt.text[start:end] for start, end in prompt.pasted] == [paste]
    assert [answer.is_narration for answer in answers] == [True, False]
    assert commands(CLAUDE) == [("make test", True, "Exit code 2\nno rule"), ("go test", False, "")]


def test_claude_codes_bookkeeping_brings_no_warning(home):
    claude_log(home, [{"type": kind} for kind in ("bridge-session", "pr-link", "file-history-delta")])
    assert read(CLAUDE).warning == ""


def function(call_id, name, output, **arguments):
    return [
        codex_line("response_item", type="function_call", call_id=call_id, name=name, arguments=json.dumps(arguments)),
        codex_line("response_item", type="function_call_output", call_id=call_id, output=output),
    ]


def test_codex_gives_answers_and_commands(home):
    reply = json.dumps({"answers": {"db": {"answers": ["SQLite", "user_note: keep it small"]}}})
    ended = {"call_id": "3", "command": ["/bin/zsh", "-lc", "go test"], "exit_code": 0}
    records = [
        codex_event("user", "# Files mentioned by the user:\nx\n## My request:\n开始"),
        *function("0", "request_user_input", reply, questions=[QUESTION]),
        *function("1", "exec_command", "Process running with session ID 7\nOutput:\n", cmd="make test"),
        *function("2", "write_stdin", "Process exited with code 2\nOutput:\nno rule", session_id=7),
        *function("3", "exec_command", "Process exited with code 0\nOutput:\nExit code: 1", cmd="go test"),
        codex_line("event_msg", type="exec_command_end", **ended),
    ]
    codex_log(home, records)
    assert turns(CODEX) == [("user", "开始"), *ANSWERED]
    assert commands(CODEX) == [("make test", True, "no rule"), ("go test", False, "")]


@pytest.mark.parametrize(
    "task",
    [
        [codex_event("user", "port the parser")],
        [codex_event("user", "<codex_delegation><input>x</input></codex_delegation>")],
        function("0", "create_thread", "<codex_delegation><input>x</input></codex_delegation>"),
    ],
)
def test_a_codex_thread_that_an_agent_opened_is_read_once_the_person_types(home, task):
    opening = [*task, codex_event("assistant", "Merge it?")]
    codex_log(home, opening, thread_source="agent_created_thread")
    assert read(CODEX).skip
    codex_log(home, [*opening, codex_event("user", "合并")], thread_source="agent_created_thread")
    assert turns(CODEX) == [("assistant", "Merge it?"), ("user", "合并")]


def dsh_tool(name, output, **arguments):
    result = {"toolCallId": name, "content": [{"type": "text", "text": output}], "isError": False}
    call = {"callId": name, "name": name, "arguments": json.dumps(arguments)}
    return [("tool/call", call), ("tool/result", {"message": result})]


def test_dsh_gives_goals_answers_verdicts_and_commands(home):
    reply = json.dumps({"answers": [{"id": "db", "selected": ["SQLite"], "custom": "keep it small"}]})
    late = {"source": {"kind": "user-question-reply", "callId": "ask_user_question"}, "content": reply}
    events = [
        ("command/run", {"name": "goal", "args": " 测试全过"}),
        ("command/run", {"name": "goal", "args": " pause"}),
        ("user/message", {"source": {"kind": "goal"}, "content": "Objective: x"}),
        *dsh_tool("ask_user_question", reply, questions=[QUESTION]),
        *dsh_tool("ask_user_question", '{"pending": true}', questions=[QUESTION]),
        ("user/message", late),
        *dsh_tool("exit_plan_mode", "Error: The user chose to keep planning; their feedback: 太大", plan="# Rewrite"),
        *dsh_tool("bash", "no rule\n[exit code: 2]", command="make test"),
    ]
    records = [{"type": kind, "data": data, "seq": seq, "time": 1} for seq, (kind, data) in enumerate(events)]
    write(home / ".dsh/sessions/_no-cwd/s/session.v4.jsonl", lines([{"type": "session", "version": 4}, *records]))
    assert turns(DSH) == [
        ("user", "/goal 测试全过"),
        *ANSWERED,
        *ANSWERED,
        ("assistant", "# Rewrite"),
        ("user", "太大"),
    ]
    assert commands(DSH) == [("make test", True, "no rule\n[exit code: 2]")]
