"""`dshmem hook`, as a process that gets a host's event."""

import json
import os
import re
import subprocess

import pytest
from support import DSHMEM, cli, repository, wait_for, write
from support.agent_logs import claude_line, claude_log, codex_event, codex_log, many_facts
from support.offering import install

pytestmark = pytest.mark.slow

SHAPES = {
    "claude-code": {"transcript_path": "/logs/now.jsonl", "permission_mode": "default"},
    "codex": {"transcript_path": None, "model": "scripted", "turn_id": "t1"},
}


def run(*arguments, input=b"", env=None):
    done = subprocess.run([DSHMEM, "hook", *arguments], input=input, capture_output=True, env=os.environ | (env or {}))
    assert done.returncode == 0
    assert b"Traceback" not in done.stderr
    return done


def event(prompt=None, cwd=".", host="claude-code"):
    kind = {"hook_event_name": "UserPromptSubmit", "prompt": prompt} if prompt else {"hook_event_name": "SessionStart"}
    fields = {"session_id": "now", "cwd": os.path.abspath(cwd)} | SHAPES[host] | kind
    return json.dumps(fields, ensure_ascii=False).encode()


def context(prompt=None, *, env=None, **fields):
    """What the model is handed. Codex rejects an answer that has any other key."""
    if not (output := run(input=event(prompt, **fields), env=env).stdout):
        return ""
    answer = json.loads(output.decode())
    text = answer["hookSpecificOutput"]["additionalContext"]
    name = "UserPromptSubmit" if prompt else "SessionStart"
    assert answer == {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
    return text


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
    "arguments", [["--nonsense"], ["--memory-dir"], ["--project", "missing"], ["surplus"], ["--host"]]
)
def test_bad_arguments_do_not_block_the_prompt(arguments):
    done = run(*arguments, input=event("hello"))
    assert not done.stdout
    assert done.stderr.startswith(b"dshmem hook: ")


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
        assert "click" in imported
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
