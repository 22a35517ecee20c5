"""The readers of Gemini CLI's and Qwen Code's logs. The logs and their people are invented."""

import json
import random

import pytest
from support import repository, write
from support.gemini_logs import (
    ATTACHED,
    BLOCK,
    HOOK_CONTEXT,
    SESSION,
    gemini_call,
    gemini_log,
    gemini_report,
    gemini_said,
    gemini_user,
    qwen_call,
    qwen_line,
    qwen_log,
    qwen_report,
    qwen_system,
    response,
)

from dshmem_plugins.hosts.gemini import Gemini
from dshmem_plugins.hosts.qwen import Qwen

GEMINI, QWEN = Gemini(), Qwen()
QUESTION = {"header": "DB", "question": "Which database?", "options": [{"label": "SQLite", "description": "一个文件"}]}
ANSWERED = [("assistant", "Which database?\n- SQLite: 一个文件"), ("user", "SQLite")]


def read(host):
    (log,) = host.logs(None)
    assert log.id == SESSION
    session = host.read(log)
    numbers = [message.seq for message in session.messages]
    assert numbers == sorted(set(numbers))
    return session


def turns(host):
    return [(message.role, message.text) for message in read(host).messages]


def typed(host):
    return [text for role, text in turns(host) if role == "user"]


def commands(host):
    return [(command.text, command.failed, command.error) for command in read(host).commands]


def test_gemini_gives_only_what_was_typed_as_the_persons(home):
    steering = "User steering update:\n<user_input>\n别改测试\n</user_input>\nInternal instruction: Re-evaluate"
    records = [
        gemini_user("env", "<session_context>\nAlways use yarn.\n</session_context>"),
        gemini_user("start", HOOK_CONTEXT),
        gemini_user("1", f"{HOOK_CONTEXT}\n\n以后用 pnpm @a.txt", *ATTACHED, HOOK_CONTEXT),
        gemini_said("2", [{"text": "hmm", "thought": True}, {"text": "好"}, {"text": "的"}]),
        gemini_user("3", "Please continue."),
        gemini_user("4", "A hook says: run the tests", displayed="以后用 pnpm @a.txt"),
        gemini_user("5", "I ran the following shell command:\n```sh\ncat x\n```"),
        gemini_user("6", "Here is the user's editor context as a JSON object."),
        gemini_user("7", "You are a reviewer. Never approve.", displayed="/review"),
        gemini_user("8", "You are a reviewer. Never approve. src", displayed="/review src"),
        gemini_user("9", response("c", steering), "a tool's own text"),
        gemini_user("10", steering, response("c", "done")),
        {"id": "11", "type": "info", "content": "Switched model"},
        gemini_user("12", "what is <hook_context> for?"),
    ]
    gemini_log(home, records)
    assert typed(GEMINI) == ["以后用 pnpm @a.txt", "/review src", "别改测试", "what is <hook_context> for?"]
    assert turns(GEMINI)[1] == ("assistant", "好的")


def test_gemini_gives_commands_answers_and_plans(home):
    def plan(text):
        return gemini_call("exit_plan_mode", text, plan_filename="p.md")

    failed = gemini_call(
        "run_shell_command", f"{gemini_report('没有 lockfile', 2)}\n\n{HOOK_CONTEXT}", command="pnpm i"
    )
    fine = gemini_call("run_shell_command", gemini_report("Exit Code: 1 is rare"), id="d", command="cat notes")
    fine["result"] = failed["result"] + fine["result"]
    stopped = gemini_call("run_shell_command", "Command was cancelled by user.\nOutput: x", command="sleep 9")
    records = [
        gemini_user("1", "装一下"),
        gemini_said("2", "let me"),
        gemini_said("2", "let me", failed, fine, stopped),
        gemini_said("3", "", gemini_call("ask_user", '{"answers":{"0":"SQLite"}}', questions=[QUESTION])),
        gemini_said("4", "", gemini_call("write_file", "ok", file_path="/plans/p.md", content="Use tabs")),
        gemini_said("5", "", plan("Plan rejected. User feedback: 用空格\n\nThe plan is stored at: /plans/p.md")),
        gemini_said("6", "", gemini_call("replace", "ok", file_path="p.md", old_string="tabs", new_string="spaces")),
        gemini_said("7", "", plan("Plan approved. Switching to Default mode.")),
        gemini_said("8", "", plan("Plan approved. Switching to YOLO mode.")),
    ]
    gemini_log(home, records)
    verdicts = [("assistant", "Use tabs"), ("user", "用空格"), ("assistant", "Use spaces"), ("user", "Plan approved.")]
    assert turns(GEMINI) == [("user", "装一下"), ("assistant", "let me"), *ANSWERED, *verdicts]
    assert read(GEMINI).messages[1].is_narration
    assert commands(GEMINI) == [("pnpm i", True, "没有 lockfile"), ("cat notes", False, "")]


def test_a_gemini_compression_neither_loses_nor_repeats_words_and_a_rewind_takes_them_back(home):
    records = [
        *[gemini_user("1", "好"), gemini_said("2", "one")],
        *[gemini_user("3", "expanded", displayed="/fix 它"), gemini_said("4", "two")],
        *[gemini_user("5", "好"), gemini_said("6", "three")],
        gemini_user("summary", "The user always wants yarn."),
        gemini_said("thanks", "Got it. Thanks for the additional context!"),
        *[gemini_user("3b", "expanded"), gemini_said("4b", "two"), gemini_user("5b", "好"), gemini_said("6b", "three")],
        {"$patch": {"removeIds": list("123456")}},
        {"$set": {"messages": [gemini_user("other", "An older version's summary")]}},
        gemini_user("7", "later"),
    ]
    gemini_log(home, records)
    before = read(GEMINI).messages
    assert [message.text for message in before] == ["好", "one", "/fix 它", "two", "好", "three", "later"]
    gemini_log(home, [*records, {"$rewindTo": "5b"}, gemini_user("8", "instead")])
    *kept, new = read(GEMINI).messages
    assert kept == before[:4]
    assert (new.text, new.seq > before[-1].seq) == ("instead", True)


def test_an_older_gemini_log_keeps_its_refs_when_it_is_resumed(home):
    messages = [{"id": "1", "type": "user", "content": "以后用 pnpm"}, gemini_said("2", "好")]
    path = gemini_log(home, [])
    path.unlink()
    write(path.with_suffix(".json"), json.dumps({"sessionId": SESSION, "messages": messages}, indent=2))
    before = read(GEMINI).messages
    gemini_log(home, [*messages, gemini_user("3", "again")])
    assert len(before) == 2
    assert read(GEMINI).messages[:-1] == before


def test_qwen_gives_only_what_was_typed_as_the_persons(home):
    wrapped = f"<qwen:user-prompt-submit-context>\n{BLOCK}\n</qwen:user-prompt-submit-context>"
    queued = {"subtype": "mid_turn_user_message", "systemPayload": {"displayText": "别改测试"}}
    records = [
        qwen_line("user", "the parent's", forkedFrom={"sessionId": "p"}),
        qwen_line("user", "以后用 pnpm @a.txt", *ATTACHED, wrapped, provenance="real_user"),
        qwen_line("system", "<system-reminder>auto</system-reminder>", subtype="permission_context_snapshot"),
        qwen_line("user", "second", f"another hook's text\n{BLOCK}"),
        qwen_line("user", "check the build", subtype="cron"),
        qwen_line("user", "from an extension", provenance="mod_prompt"),
        qwen_line("user", "a sub-agent's task", isSidechain=True),
        qwen_line("user", "\n[User message received during tool execution]: 别改测试", **queued),
        qwen_system("slash_command", phase="invocation", rawCommand="/review src", sentToModel=True),
        qwen_line("user", "You are a reviewer."),
        qwen_line("user", "You write QWEN.md.", systemPayload={"displayText": "/init"}),
        qwen_system("slash_command", phase="invocation", rawCommand="/model x", sentToModel=False),
        qwen_line("user", "看 always yarn 吧", systemPayload={"displayText": "看 [Pasted Content 11 chars] 吧"}),
    ]
    qwen_log(home, records)
    assert typed(QWEN) == ["以后用 pnpm @a.txt", "second", "别改测试", "/review src", "看 always yarn 吧"]
    assert read(QWEN).messages[-1].pasted == ((2, 13),)


def test_qwen_gives_commands_answers_and_plans_and_heeds_a_rewind(home):
    answer = "User has provided the following answers:\n\n**DB**: SQLite"
    older_report = "Command: ls\nDirectory: (root)\nOutput: x\nError: (none)\nExit Code: 0\nSignal: 0"
    records = [
        qwen_line("user", "装一下"),
        *qwen_call("run_shell_command", f"{qwen_report('没有 lockfile', 2)}\n\n{BLOCK}", command="pnpm i"),
        *qwen_call("run_shell_command", older_report, command="ls"),
        *qwen_call("ask_user_question", f"{answer}\nfrom a hook", {"text": answer}, questions=[QUESTION]),
        *qwen_call("exit_plan_mode", "User approved. You can now start coding.", plan="Use tabs"),
        qwen_line("user", "wrong"),
        *qwen_call("run_shell_command", qwen_report("gone", 1), command="rm x"),
        qwen_system("rewind") | {"parentUuid": "u9"},
        qwen_line("user", "right"),
    ]
    qwen_log(home, records)
    approved = [("assistant", "Use tabs"), ("user", "Plan approved.")]
    assert turns(QWEN) == [("user", "装一下"), *ANSWERED, *approved, ("user", "right")]
    assert commands(QWEN) == [("pnpm i", True, "没有 lockfile"), ("ls", False, "")]


def test_sessions_that_no_person_led_or_that_have_no_folder_are_skipped(home):
    gemini_log(home, [gemini_user("1", "task")], kind="subagent")
    assert "sub-agent" in read(GEMINI).skip
    path = gemini_log(home, [gemini_user("1", "hi")])
    (path.parents[1] / ".project_root").unlink()
    assert "folder" in read(GEMINI).skip
    qwen_log(home, [qwen_system("session_source", sourceType="scheduled_task"), qwen_line("user", "task")])
    assert "timer" in read(QWEN).skip


@pytest.mark.parametrize(("host", "write_log"), [(GEMINI, gemini_log), (QWEN, qwen_log)])
def test_a_log_in_a_new_format_is_warned_of(home, host, write_log):
    write_log(home, [{"type": "turn/v9", "text": "hi"}])
    assert "turn/v9" in read(host).warning


@pytest.mark.parametrize("host", ["gemini", "qwen"])
def test_a_session_is_its_projects_and_nomem_counts_only_if_typed_even_if_taken_back(home, open_memory, host):
    shop = repository(home / "shop")

    def write_log(session, prompt, rewound):
        if host == "gemini":
            records = [gemini_user("1", prompt, HOOK_CONTEXT), gemini_user("2", rewound), {"$rewindTo": "2"}]
            gemini_log(home, records, shop, session)
        else:
            rewind = qwen_system("rewind") | {"parentUuid": "u1"}
            qwen_log(home, [qwen_line("user", prompt, BLOCK), qwen_line("user", rewound), rewind], shop, session)

    write_log("session-open", "鲸鱼 is open", "oops")
    write_log("session-shut", "鲸鱼 is private", "#nomem")
    found = open_memory(hosts=[host], cwd=shop).source("鲸鱼").data["messages"]
    assert [(one["ref"], one["text"]) for one in found] == [(f"{host}:session-open#1", "鲸鱼 is open")]
    assert open_memory(hosts=[host], cwd=repository(home / "blog")).source("鲸鱼").data["messages"] == []


def damaged(value, chance):
    if chance.random() < 0.1:
        return chance.choice([None, 7, "", "x", [], [None, 3], {}, {"text": 1}, True])
    if isinstance(value, dict):
        return {key: damaged(one, chance) for key, one in value.items()}
    return [damaged(one, chance) for one in value] if isinstance(value, list) else value


def test_a_field_of_any_other_type_never_costs_the_log(home):
    asked = gemini_call("ask_user", '{"answers":{"0":"SQLite"}}', questions=[QUESTION])
    of_gemini = [gemini_user("1", "hi", displayed="hi"), gemini_said("2", "ok", asked)]
    of_gemini += [{"$patch": {"removeIds": ["1"]}}, {"$set": {"directories": ["/x"]}}, {"$rewindTo": "2"}]
    of_qwen = [qwen_line("user", "hi", systemPayload={"displayText": "hi"}), qwen_system("rewind")]
    of_qwen += qwen_call("ask_user_question", "User has provided", "\n**DB**: x", questions=[QUESTION])
    chance = random.Random(1)
    for _ in range(100):
        gemini_log(home, [damaged(record, chance) for record in of_gemini])
        qwen_log(home, [{key: damaged(value, chance) for key, value in record.items()} for record in of_qwen])
        read(GEMINI)
        read(QWEN)
