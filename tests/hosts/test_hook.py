"""`dshmem hook`, as a process that gets a host's event."""

import json
import re

import pytest
from support import cli, repository, wait_for, write
from support.agent_logs import claude_line, claude_log, codex_event, codex_log, many_facts
from support.hook_events import SHAPES, context, event, run
from support.offering import install

from dshmem_core import Memory

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("host", "encoding"), [("claude-code", "cp1252"), ("codex", "gbk")])
def test_a_session_gets_the_snapshot_and_a_prompt_what_the_snapshot_lacks(memory, host, encoding):
    given = {"host": host, "env": {"PYTHONIOENCODING": encoding}}
    memory.note("发布分支", "部署 Đ 🚀 {{cwd}}")
    assert "发布分支: 部署 Đ 🚀 {{cwd}}" in context(**given)
    memory.note("周报格式", "表格 Đ 🚀")
    assert "周报格式: 表格 Đ 🚀" in context("周报格式 Đ 🚀", **given)
    assert context("发布分支", **given) == ""
    assert context("what a nice day", **given) == ""


def test_a_fact_from_dsh_follows_its_repository_and_no_other(open_memory, home):
    first = repository(home / "a" / "web", "git@example.org:team/web.git")
    clone = repository(home / "项目甲", "https://example.org/team/web")
    other = repository(home / "b" / "web", "https://example.org/else/web")
    dsh = open_memory(host="dsh", cwd=first)
    dsh.note("release branch", "stable")
    dsh.note("editor", "helix", scope="user")
    moved = first.rename(home / "moved")
    for folder in (clone, moved):
        assert "release branch: stable" in context(cwd=folder)
    elsewhere = context(cwd=other)
    assert "editor: helix" in elsewhere
    assert "stable" not in elsewhere + context("which release branch?", cwd=other)


def test_a_cd_inside_a_plain_folder_stays_in_its_project(memory, home):
    memory.view(cwd=home / "thesis").note("citation style", "APA")
    assert "APA" in context(cwd=home / "thesis" / "figures", env={"CLAUDE_PROJECT_DIR": str(home / "thesis")})


@pytest.mark.parametrize("host", SHAPES)
def test_a_huge_brief_and_huge_facts_stay_within_the_limits(memory, root, home, host):
    write(root / "brief.md", "".join(f"- 第{n:04}条：{'记' * 20}。\n" for n in range(1100)))
    write(root / "config.yaml", "hosts: [claude-code, codex]\n")
    claude_log(home, [claude_line("user", "hello")])
    codex_log(home, [codex_event("user", "hello")])
    many_facts(root, 200, "长" * 400)
    memory.ready(wait=True)
    text = context(host=host)
    assert len(text.encode()) < 8000
    assert all(line.endswith("。") for line in re.findall(r"第\d+条.*", text))
    assert "The rest is cut" in text
    assert re.search(r"\d+ more facts are left out; memory_recall", text)
    assert "organize run is due" in text
    for number in range(4):
        memory.note(f"鲸鱼观测{number}", "鲸" * 19_000)
    assert 0 < len(context("鲸鱼观测", host=host).encode()) < 8000


@pytest.mark.parametrize("has_start", [True, False])
def test_no_setting_takes_an_answer_over_the_limit(memory, root, home, has_start):
    write(root / "config.yaml", "hosts: [claude-code]\nsnapshot_bytes: 100000\n")
    claude_log(home, [claude_line("user", "hello")])
    many_facts(root, 400, "长" * 20)
    for number in range(3):
        memory.note(f"鲸鱼观测{number}", "鲸" * 350, date="2020-01-01")
    text = context() if has_start else context("鲸鱼观测")
    assert 6000 < len(text.encode()) < 8000
    assert text.startswith("<dshmem>\n# Memory")
    assert ("organize run is due" if has_start else "鲸" * 350) in text


def test_a_session_is_told_of_a_change_at_its_next_prompt_and_only_once(memory):
    memory.note("发布分支", "stable")
    memory.note("editor", "helix")
    context()
    memory.note("发布分支", "main")
    memory.note("editor", "helix", retire=True)
    told = context("ok")
    assert "发布分支: main" in told
    assert "retired: editor" in told
    assert context("ok") == ""


def test_after_a_compaction_the_snapshot_has_what_the_session_noted(memory, root):
    many_facts(root, 300)
    context()
    memory.note("发布分支", "stable")
    assert "发布分支: stable" in context(source="compact")


ERROR = "ERR_WHALE_LOCK stale whale lockfile"
FAILURE = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "error": f"Exit code 3\n{ERROR}"}


@pytest.fixture
def lesson(memory):
    context()
    context(host="codex")
    memory.note("鲸鱼 build", f"{ERROR}: 删除 .whale 再试", kind="lesson")
    return "删除 .whale 再试"


def test_a_lesson_returns_with_its_error_once(lesson):
    assert context(**FAILURE, is_interrupt=True) == ""
    assert context(**FAILURE | {"tool_name": "mcp__dshmem__memory_note"}) == ""
    assert context(**FAILURE | {"error": "No such file or directory"}) == ""
    assert lesson in context(**FAILURE)
    assert context(**FAILURE) == ""


def test_what_a_sub_agent_is_told_the_session_is_still_told(lesson):
    context(**FAILURE, agent_id="a1")
    assert lesson in context(**FAILURE)


@pytest.mark.parametrize("fields", [{"error": ERROR}, {"error": {"message": ERROR}}, {"tool_response": ERROR}])
def test_any_agent_can_report_a_failure(lesson, fields):
    failure = event(hook_event_name="OnToolError", **fields)
    assert lesson in run("--on", "failure", "--plain", input=failure).stdout.decode()


@pytest.mark.parametrize("is_newer_form", [True, False])
def test_codexs_log_tells_which_command_failed(lesson, home, is_newer_form):
    def ended(call, exit_code):
        if is_newer_form:
            payload = {
                "type": "item_completed",
                "item": {"type": "CommandExecution", "id": call, "exit_code": exit_code},
            }
        else:
            payload = {"type": "exec_command_end", "call_id": call, "exit_code": exit_code}
        return json.dumps({"type": "event_msg", "payload": payload}) + "\n"

    def after(call, log):
        fields = {"hook_event_name": "PostToolUse", "tool_use_id": call, "tool_response": ERROR, "transcript_path": log}
        return run("--host", "codex", "--on", "failure", input=event(host="codex", **fields)).stdout.decode()

    log = str(write(home / "rollout-1.jsonl", ended("call_1", 0) + ended("call_12", 3) + '{"exit_code": "call_12'))
    assert after("call_1", log) + after("call_2", log) + after("call_12", None) == ""
    assert lesson in after("call_12", log)


def test_only_the_host_with_unread_sessions_hears_that_a_run_is_due(open_memory, root, home):
    write(root / "config.yaml", "hosts: [claude-code, codex]\n")
    claude_log(home, [claude_line("user", "we release from stable")])
    assert "memory_organize" in context()
    assert "memory_organize" not in context(host="codex")
    assert "memory_organize" not in context(env={"DSHMEM_ENABLE_SCHEDULE": "false"})
    agent = open_memory(host="claude-code")
    agent.organize(ticket=agent.organize().data["ticket"], reply="{}")
    assert "memory_organize" not in context()


def test_the_index_is_built_behind_the_hook(root, open_memory):
    many_facts(root, 10_000)
    text = context()
    assert "still being indexed" in text
    assert "部署" not in text
    wait_for(open_memory().ready)
    assert "部署" in context()


@pytest.mark.parametrize(
    ("host", "prompt", "others"),
    [
        ("claude-code", "<task-notification>\n<result>灰度发布 rollout</result>\n</task-notification>", {}),
        ("claude-code", "<command-name>/ship</command-name>\nDo the 灰度发布 rollout", {}),
        ("claude-code", "This session is being continued from a previous conversation. 灰度发布 rollout", {}),
        ("claude-code", "Stop hook feedback:\n灰度发布 rollout", {}),
        ("claude-code", "[SCHEDULED TASK - AUTOMATED] 灰度发布 rollout", {}),
        ("claude-code", "灰度发布 rollout", {"source": "loop_wakeup"}),
        ("claude-code", "灰度发布 rollout", {"agent_id": "a1"}),
        ("codex", "灰度发布 rollout", {"agent_id": "a1"}),
        ("codex", "<heartbeat>灰度发布 rollout</heartbeat>", {}),
        ("codex", "Another language model started to solve this problem. 灰度发布 rollout", {}),
        ("codex", "# Open tabs: 灰度发布 rollout\n## My request for Codex:\nwrite a poem", {}),
    ],
)
def test_what_the_host_sends_as_a_prompt_gets_no_facts(memory, host, prompt, others):
    context(host=host)
    memory.note("灰度发布 rollout", "周四晚上")
    assert context(prompt, host=host, **others) == ""
    assert "周四晚上" in context("灰度发布 rollout", host=host)


@pytest.mark.parametrize(
    "arguments",
    [["--nonsense"], ["--memory-dir"], ["--project", "missing"], ["surplus"], ["--host"], ["--on", "lunch"]],
)
def test_bad_arguments_do_not_block_the_prompt(arguments):
    done = run(*arguments, input=event("hello"))
    assert not done.stdout
    assert arguments[0].encode() in done.stderr


@pytest.mark.parametrize("spelling", ["hook --memory-dir {} --plain", "--memory-dir {} hook --plain --host=codex"])
def test_each_spelling_of_the_options_gets_the_same_answer(tmp_path, spelling):
    with Memory(tmp_path / "other") as other:
        other.note("release branch", "stable")
    words = [word.format(tmp_path / "other") for word in spelling.split()]
    answer = cli(*words, input=json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})).stdout
    assert answer.startswith("<dshmem>")
    assert "release branch: stable" in answer


@pytest.mark.parametrize("input", [b"", b'{"hook_event_name": ', b"[]", b"\xff\xfe{", b"[" * 100_000], ids=len)
def test_bad_input_does_not_block_the_prompt(input):
    done = run(input=input)
    assert not done.stdout
    assert b"one JSON object" in done.stderr


@pytest.mark.parametrize(
    "input", [b'{"hook_event_name": "Stop"}', b'{"hook_event_name": "UserPromptSubmit", "prompt": 1}']
)
def test_other_events_get_no_answer(input):
    done = run(input=input)
    assert done.stdout + done.stderr == b""


@pytest.mark.parametrize(("name", "text"), [("facts.yaml", "- fact: [oops\n"), ("config.yaml", "auto_recal: no\n")])
def test_damage_is_named_at_the_start_and_silent_after(root, name, text):
    write(root / name, text)
    assert name in context()
    assert context("hello") == ""


def test_nothing_heavy_is_imported_even_with_semantic_recall(memory, root):
    context()
    memory.note("release branch", "stable")
    write(root / "config.yaml", "recall: semantic\nhosts: [claude-code, codex]\n")
    for prompt in ("which release branch?", None):
        done = run(input=event(prompt), env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert b"release branch: stable" in done.stdout
        imported = set(re.findall(r"\| +([\w.]+)$", done.stderr.decode(), re.MULTILINE))
        assert "msgspec" in imported
        assert not imported & {"dshmem_plugins.recall.semantic.blend", "numpy", "mcp", "httpx", "tomlkit", "rich"}
        installer = {"installation", "hook_entries", "json_file", "settings_file", "probe", "profiles"}
        assert not {name.rpartition(".")[2] for name in imported if name.startswith("dshmem_plugins")} & installer


@pytest.mark.parametrize("is_slow", [True, False])
def test_a_strangers_strategy_is_used_unless_it_is_slow_to_start(memory, home, is_slow):
    source = f"""
def build():
    open("built", "w").close()
    return default_recall()
@hookimpl
def dshmem_recall_strategies():
    yield Offer("mine", build, api=2, slow_to_start={is_slow})
"""
    install(home / "site", "mine", source)
    context()
    memory.note("release branch", "stable")
    env = {"PYTHONPATH": str(home / "site"), "DSHMEM_RECALL": "mine"}
    assert "release branch: stable" in context("which release branch?", env=env)
    assert (home / "built").exists() != is_slow


def test_help_is_still_given():
    assert "Always exits with 0" in " ".join(cli("hook", "--help").stdout.split())


def test_the_hook_exits_with_0_even_when_its_own_plugin_is_gone():
    assert "No such command" in cli("hook", env={"DSHMEM_DISABLE_PLUGINS": "agents"}).stderr
    assert "--bad" in cli("--bad", "hook").stderr
    cli("recall", "hook", "--bad", ok=False)
