"""Installing into Gemini CLI and Qwen Code, and the hook's answers to their events."""

import json

import pytest
from support import cli, contents, repository, write
from support.gemini_logs import (
    ATTACHED,
    HOOK_CONTEXT,
    SESSION,
    gemini_log,
    gemini_report,
    gemini_said,
    gemini_user,
    qwen_line,
    qwen_log,
    qwen_report,
)
from support.shells import run_line

from dshmem_core import InputError
from dshmem_core.testing import check_host
from dshmem_plugins.hosts.gemini import Gemini
from dshmem_plugins.hosts.qwen import Qwen

HOSTS = {"gemini": Gemini(), "qwen": Qwen()}
PROMPT_EVENTS = {"gemini": "BeforeAgent", "qwen": "UserPromptSubmit"}
SETTINGS = '{\r\n\t// 我的\r\n\t"mcpServers": {"other": {"command": "x"}},\r\n\t"hooks": {}\r\n}'
ERROR = "ERR_WHALE_LOCK stale whale lockfile"


def write_logs(home):
    gemini_log(home, [gemini_user("1", "以后用 pnpm")], session="earlier")
    qwen_log(home, [qwen_line("user", "以后用 pnpm")], session="earlier")


def answer(home, host, event, **fields):
    """What the model is handed by the command that was installed for an event."""
    (group,) = json.loads((home / f".{host}/settings.json").read_text("utf-8"))["hooks"][event]
    (handler,) = group["hooks"]
    assert handler["timeout"] == 10_000
    sent = {"session_id": SESSION, "cwd": str(home / "shop"), "hook_event_name": event} | fields
    output = run_line(handler["command"], json.dumps(sent).encode())
    return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""


@pytest.mark.parametrize("host", HOSTS)
def test_the_host_keeps_the_contract_and_restores_the_settings(home, host):
    write_logs(home)
    (home / f".{host}/settings.json").write_bytes(SETTINGS.encode())
    before = contents(home / f".{host}")
    check_host(host, said="以后用 pnpm", installs_into=home / f".{host}")
    assert contents(home / f".{host}") == before


def test_the_hosts_own_variables_move_their_files(home, memory, monkeypatch):
    write_logs(home / "别处")
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "别处"))
    monkeypatch.setenv("QWEN_HOME", str(home / "设置"))
    monkeypatch.setenv("QWEN_RUNTIME_DIR", str(home / "别处/.qwen"))
    for host in HOSTS.values():
        host.install(memory.settings, None)
        assert [log.id for log in host.logs(memory.settings)] == ["earlier"]
    assert set(home.rglob("settings.json")) == {home / "别处/.gemini/settings.json", home / "设置/settings.json"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("host", "settings", "causes"),
    [
        ("gemini", {}, []),
        (
            "gemini",
            {"mcp": {"allowed": ["other"]}, "hooksConfig": {"enabled": False, "disabled": ["dshmem"]}},
            ["mcp.allowed", "hooksConfig.enabled", "hooksConfig.disabled"],
        ),
        ("qwen", {"mcp": {"excluded": ["dshmem"]}, "disableAllHooks": True}, ["mcp.excluded", "disableAllHooks"]),
    ],
)
def test_doctor_names_each_switch_that_is_off(home, memory, host, settings, causes):
    write(home / f".{host}/settings.json", json.dumps(settings))
    HOSTS[host].install(memory.settings, None)
    assert [text.split()[1] for ok, text in HOSTS[host].check(memory.settings) if not ok] == causes


@pytest.mark.slow
@pytest.mark.parametrize("host", HOSTS)
def test_the_first_prompt_gets_the_snapshot_and_only_typed_words_recall(home, open_memory, host):
    memory = open_memory(cwd=repository(home / "shop"))
    memory.note("发布分支", "stable")
    write_logs(home)
    cli("install", host)
    if host == "qwen":
        answer(home, host, "SessionStart", source="startup")  # which an older version throws away
    first = answer(home, host, PROMPT_EVENTS[host], prompt="你好")
    assert "发布分支: stable" in first
    assert "An organize run is due" in first
    assert answer(home, host, PROMPT_EVENTS[host], prompt="".join([HOOK_CONTEXT, "看看", *ATTACHED, "#nomem"])) == ""
    assert "private" in answer(home, host, PROMPT_EVENTS[host], prompt="#nomem 看看")


@pytest.mark.slow
def test_a_gemini_session_that_has_lost_its_snapshot_gets_another(home, memory):
    memory.note("发布分支", "stable")
    repository(home / "shop")
    cli("install", "gemini")

    def next_prompt(*records):
        return answer(home, "gemini", "BeforeAgent", prompt="你好", transcript_path=str(gemini_log(home, records)))

    escaped = next_prompt().replace("<", "&lt;").replace(">", "&gt;")
    first = gemini_user("1", "你好", f"<hook_context>{escaped}</hook_context>")
    compression = gemini_said("3", "Got it. Thanks for the additional context!")
    assert next_prompt(first, gemini_user("2", "oops"), {"$rewindTo": "2"}) == ""
    assert "发布分支: stable" in next_prompt(first, {"$rewindTo": "1"})
    assert "发布分支: stable" in next_prompt(first, compression)
    assert next_prompt(first, compression, first | {"id": "4"}) == ""


@pytest.mark.slow
def test_a_qwen_that_hears_the_start_gets_the_snapshot_once(home, memory, monkeypatch):
    memory.note("发布分支", "stable")
    repository(home / "shop")
    cli("install", "qwen")
    monkeypatch.setenv("QWEN_CODE_SESSION_ID", SESSION)
    assert "发布分支: stable" in answer(home, "qwen", "SessionStart", source="startup")
    assert answer(home, "qwen", "UserPromptSubmit", prompt="你好") == ""


@pytest.mark.slow
def test_only_a_failed_command_brings_its_lesson_back(home, memory):
    memory.note("鲸鱼 build", f"{ERROR}: 删除 .whale 再试", kind="lesson")
    repository(home / "shop")
    cli("install", "gemini")
    cli("install", "qwen")

    def after_gemini(code):
        given = {"llmContent": gemini_report(ERROR, code), "returnDisplay": ERROR}
        return answer(home, "gemini", "AfterTool", tool_name="run_shell_command", tool_response=given)

    assert after_gemini(0) == ""
    assert "删除 .whale" in after_gemini(2)
    assert "删除 .whale" in answer(home, "qwen", "PostToolUseFailure", error=qwen_report(ERROR, 2), session_id="2")
    assert "删除 .whale" in answer(home, "qwen", "PostToolUseFailure", error=ERROR, session_id="3")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('{"mcpServers": {"dshmem": {"httpUrl": "https://example.org/mcp"}}}', "another MCP server named dshmem"),
        ('{"mcpServers": null}', "mcpServers must be an object"),
        ('{\n  "主题": "a,}", // 我的\n\n}', r"line 2: not valid JSON \(a comma follows the last member"),
        ('{"a": oops,\n"b": 1,}', r"line 1: not valid JSON \(Expecting value"),
    ],
)
def test_settings_that_cannot_take_the_entry_are_refused_with_the_cause(home, memory, settings, cause):
    path = home / ".gemini/settings.json"
    write(path, settings)
    with pytest.raises(InputError, match=cause):
        Gemini().install(memory.settings, None)
    assert path.read_text("utf-8") == settings
