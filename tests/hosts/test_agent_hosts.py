"""Claude Code and Codex as hosts: reading their logs, and editing their settings."""

import json
import shlex
import sys
import tomllib

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import cli, contents, repository, write
from support.agent_logs import (
    CODEX_ID,
    claude_line,
    claude_log,
    codex_event,
    codex_item,
    codex_line,
    codex_log,
    codex_sent,
    lines,
)
from support.shells import ODD_FOLDER, run_line

from dshmem_core.plugin import DamagedError, InputError, wrap_block
from dshmem_plugins.hosts.claude_code import ClaudeCode
from dshmem_plugins.hosts.codex import Codex
from dshmem_plugins.hosts.kit.jsonl import Records

pytestmark = pytest.mark.slow

CLAUDE, CODEX = ClaudeCode(), Codex(read_exec=False)
DIALOGUE = [("user", "发布分支叫 stable"), ("assistant", "好的")]


def read(host):
    (log,) = host.logs(None)
    return host.read(log)


def turns(host):
    session = read(host)
    assert (session.skip, session.warning) == ("", "")
    return [(message.role, message.text.strip()) for message in session.messages]


def text(words):
    return {"type": "text", "text": words}


def queued(prompt, **fields):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt} | fields}


def test_claude_code_gives_only_the_persons_words_and_the_answers(home):
    own = claude_line(
        "user", [text("<ide_selection>x</ide_selection>"), text("发布分支叫 stable")], origin={"kind": "human"}
    )
    flags = {"isMeta": True, "isSidechain": True, "teamName": "t", "isCompactSummary": True, "promptSource": "system"}
    plumbing = ["<local-command-stdout>x", "<tick>1", "<bash-stdout>x", "[Request interrupted by user for tool use]"]
    records = [
        claude_line("assistant", "before anyone spoke"),
        own,
        own,
        *(claude_line("user", "x", **{flag: value}) for flag, value in flags.items()),
        *(claude_line("user", "x", origin={"kind": kind}) for kind in ("task-notification", "peer", "new-kind")),
        *(claude_line("user", words) for words in plumbing),
        claude_line("user", "<command-message>m</command-message>\n<command-name>/init</command-name>"),
        claude_line("user", [{"type": "tool_result", "content": "x"}, text("x")]),
        claude_line("assistant", [{"type": "thinking", "thinking": "x"}, {"type": "tool_use"}, text("好的")]),
        claude_line("assistant", "x", isSidechain=True),
        claude_line("assistant", "API Error: 500", isApiErrorMessage=True),
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["x"]}},
        {"type": "queue-operation", "content": "x"},
        {"type": "user", "message": "a shape of the future"},
        queued("x", origin={"kind": "peer"}),
        queued("x", commandMode="task-notification"),
        queued([text("and use pnpm")], commandMode="prompt"),
        claude_line("user", "<system-reminder>\nx\n</system-reminder>what is a <system-reminder> tag?"),
    ]
    claude_log(home, records)
    write(home / ".claude/projects/-work/s1/subagents/agent-1.jsonl", lines([claude_line("user", "x")]))
    assert turns(CLAUDE) == [*DIALOGUE, ("user", "and use pnpm"), ("user", "what is a <system-reminder> tag?")]


@pytest.mark.parametrize(
    "mark", [{"sessionId": "parent"}, {"forkedFrom": {"sessionId": "parent"}}, {"promptId": "p2", "turnPromptId": "p1"}]
)
def test_a_claude_code_fork_leaves_out_what_it_copied(home, mark):
    copied = [claude_line("user", "x", **mark), claude_line("assistant", "x", **mark)]
    own = [claude_line(*DIALOGUE[0], promptId="p2", turnPromptId="p2"), claude_line(*DIALOGUE[1])]
    claude_log(home, copied + own)
    assert turns(CLAUDE) == DIALOGUE


def test_a_claude_code_message_belongs_to_the_folder_that_the_session_started_in(home):
    start, inside = home / "项目甲", repository(home / "项目甲" / "shop")
    claude_log(home, [claude_line("user", "a", cwd=str(cwd)) for cwd in (start, start / "figures", inside)])
    assert [message.cwd for message in read(CLAUDE).messages] == [str(start)] * 3


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("forms", [[codex_event], [codex_item], [codex_event, codex_item], []])
def test_every_codex_form_gives_the_same_turns(home, forms, compressed):
    typed = "# Context from my IDE setup:\nx\n## My request for Codex:\n发布分支叫 stable"
    records = [
        codex_sent("developer", "x"),
        codex_sent("user", "# AGENTS.md instructions for /w\nx", "<environment_context>\nx\n</environment_context>"),
        codex_sent("user", typed),
        *(form("user", typed) for form in forms),
        *(form("assistant", "looking…", phase="commentary") for form in [*forms, codex_sent]),
        codex_line("response_item", type="function_call_output", output="x"),
        codex_line("compacted", message="x"),
        *(form("assistant", "好的", phase="final_answer") for form in [*forms, codex_sent]),
    ]
    path = codex_log(home, records, folder="archived_sessions", cwd="/w")
    if compressed:
        path.rename(f"{path}.zst").write_bytes(
            zstandard.compress(lines([codex_line("session_meta", cwd="/w"), *records]))
        )
    assert turns(CODEX) == DIALOGUE
    assert {message.cwd for message in read(CODEX).messages} == {"/w"}
    assert [log.id for log in CODEX.logs(None)] == [CODEX_ID]


def test_a_codex_fork_leaves_out_what_it_copied(home):
    def turn(id):
        return codex_line("event_msg", type="task_started", turn_id=f"{id}-0000-7000-8000-000000000000")

    copied = [codex_line("session_meta", id="parent", source="cli"), turn("019df0b0"), codex_event("user", "x")]
    codex_log(home, [*copied, turn("019df0d0"), *(codex_event(*one) for one in DIALOGUE)], forked_from_id="parent")
    assert turns(CODEX) == DIALOGUE


def test_sessions_that_no_person_led_are_counted_as_skipped(home, root, open_memory):
    said = [codex_event("user", "backup finished")]
    metas = [{"source": {"subagent": "review"}}, {"thread_source": "automation"}, {"source": "exec"}]
    for number, meta in enumerate(metas):
        codex_log(home, said, id=f"c{number}", **meta)
    codex_log(home, [], id="unused")
    claude_log(home, [claude_line("user", "backup finished")], id="agent-7")
    claude_log(home, [claude_line("user", "run", promptSource="system"), claude_line("assistant", "backup finished")])
    claude_log(home, [{"type": "file-history-snapshot"}], id="unused")
    write(root / "config.yaml", "hosts: [claude-code, codex]\norganizer_provider: any\n")
    report = open_memory().organize(dry_run=True).data
    assert (len(report["sessions_skipped"]), report["warnings"], report["status"]) == (7, [], "nothing_new")
    write(root / "config.yaml", "hosts: [{use: codex, exec: true}]\n")
    assert [message["ref"] for message in open_memory().source("backup").data["messages"]] == ["codex:c2#2"]


def test_a_log_in_a_new_format_is_warned_of(home, open_memory):
    codex_log(home, [codex_line("event_msg", type="utterance", words="hello")] * 2000)
    claude_log(home, [{"type": "utterance", "words": "hello"}])
    warnings = open_memory(hosts=["claude-code", "codex"]).source("hello").data["warnings"]
    assert len(warnings) == 2
    assert all(".jsonl: no dialogue was found" in warning and "utterance" in warning for warning in warnings)


def test_logs_are_read_only_once_listed_and_never_give_back_our_own_text(home, memory, open_memory):
    claude_log(home, [claude_line("user", f"{wrap_block('editor: helix')}\nwhich editor?")])
    assert not memory.source("editor").data["messages"]
    found = open_memory(hosts=["claude-code"]).source("editor").data["messages"]
    assert [message["text"] for message in found] == ["which editor?"]


def test_a_bad_line_costs_only_that_line(home):
    first, second = (lines([claude_line(*one)]) for one in DIALOGUE)
    path = write(claude_log(home, []), b"\xef\xbb\xbf" + first.replace(b"\n", b"\r\n") + b"{oops\n" + second + b'{"ty')
    session = read(CLAUDE)
    assert [(message.seq, message.text) for message in session.messages] == [(1, "发布分支叫 stable"), (3, "好的")]
    assert session.warning.startswith("line 2 is not valid JSON")
    with pytest.raises(DamagedError) as raised:
        list(Records(path))
    assert raised.value.line == 2


def test_a_compressed_log_may_be_many_frames_and_unfinished(home):
    frames = [zstandard.compress(lines([{"n": number}])) for number in range(3)]
    assert list(Records(write(home / "a.zst", b"".join(frames)[:-4]))) == [(1, {"n": 0}), (2, {"n": 1})]
    with pytest.raises(DamagedError, match="cannot be unpacked"):
        list(Records(write(home / "b.zst", b"not compressed")))


OTHER_HOOKS = """{
    // mine
    "autoMemoryEnabled": true,
    "hooks": {
        "SessionStart": [{"matcher": "startup", "hooks": [{"type": "command", "command": "echo 你好"}]}], /* too */
        "Stop": []
    }
}"""
OTHER_TOML = """model = "o" # mine
notes = '''
[mcp_servers.dshmem]
'''

[[hooks.Stop]]
[[hooks.PreToolUse]]
[[hooks.Stop]]

[mcp_servers.other]
command = 'x'
args = [
  ["nested"],
]

# about the project
[projects."/a b"]
trust_level = "trusted"
"""
FILES = {
    "claude-code": {".claude/settings.json": OTHER_HOOKS, ".claude.json": '{"mcpServers": {}, "numStartups": 1.50}'},
    "codex": {".codex/hooks.json": OTHER_HOOKS, ".codex/config.toml": OTHER_TOML},
}


def host_files(home):
    return {name: data for name, data in contents(home).items() if name.startswith((".claude", ".codex"))}


def server_entry(home, host):
    if host == "codex":
        return tomllib.loads((home / ".codex/config.toml").read_text("utf-8-sig"))["mcp_servers"]["dshmem"]
    return json.loads((home / ".claude.json").read_text("utf-8-sig"))["mcpServers"]["dshmem"]


def hook_commands(path):
    hooks = json.loads(path.read_text("utf-8-sig").replace("// mine", "").replace("/* too */", ""))["hooks"]
    return {event: [one["command"] for group in groups for one in group["hooks"]] for event, groups in hooks.items()}


@pytest.mark.parametrize("host", FILES)
def test_install_twice_then_uninstall_leaves_no_trace(home, host):
    hooks_file, servers_file = (write(home / name, content) for name, content in FILES[host].items())
    before, env = host_files(home), {"DSHMEM_MEMORY_DIR": ODD_FOLDER}
    said = cli("install", host, env=env).stdout
    assert all(part in said for part in (str(hooks_file), str(servers_file), "searchable from your other agents"))
    once = host_files(home)
    assert "already installed" in cli("install", host, env=env).stdout
    assert host_files(home) == once

    folder, entry = str(home / env["DSHMEM_MEMORY_DIR"]), server_entry(home, host)
    assert (entry["command"], entry["args"][-5:]) == (sys.executable, ["mcp", "--host", host, "--memory-dir", folder])
    commands = hook_commands(hooks_file)
    (ours,) = commands["UserPromptSubmit"]
    assert commands["SessionStart"] == ["echo 你好", ours]
    cli("note", "editor", "helix", env=env)
    answer = run_line(ours, b'{"hook_event_name": "SessionStart"}')
    assert b"editor: helix" in answer
    assert f"{host}: installed; it can start dshmem and uses this memory" in cli("doctor", env=env).stdout

    assert "no longer be read" in cli("uninstall", host, env=env).stdout
    assert host_files(home) == before


def round_trip(home, memory, host, files):
    for path in host_files(home):
        (home / path).unlink()
    for name, content in files.items():
        if content is not None:
            write(home / name, content)
    before, plugin = host_files(home), CODEX if host == "codex" else CLAUDE
    assert "was not installed" in "".join(plugin.uninstall(memory.settings, None))
    assert host_files(home) == before
    for folder in ("first", "second"):
        list(plugin.install(memory.settings._replace(memory_dir=home / folder), None))
    assert server_entry(home, host)["args"][-1] == str(home / "second")
    commands = hook_commands(home / next(iter(FILES[host])))
    assert [shlex.split(command)[-1] for command in commands["UserPromptSubmit"]] == [str(home / "second")]
    list(plugin.uninstall(memory.settings, None))
    assert host_files(home) == before


@st.composite
def json_files(draw, members):
    """Settings as different programs and editors save them."""
    values = draw(st.fixed_dictionaries({}, optional=members | {"名字": st.just('a "b" // c')}))
    layout = {"indent": draw(st.sampled_from([None, 0, 2, 4, "\t"])), "ensure_ascii": draw(st.booleans())}
    content = json.dumps(values, **layout).replace("{}", draw(st.sampled_from(["{}", "{ }", "{\n}"])))
    content = (
        draw(st.sampled_from(["", "\ufeff"]))
        + content
        + draw(st.sampled_from(["", "\n", " // mine\n"] if "hooks" in members else ["", "\n"]))
    )
    return draw(st.sampled_from([content, content.replace("\n", "\r\n"), content, None, "", "\n"]))


@settings(max_examples=120, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    hooks=json_files(
        {
            "hooks": st.dictionaries(
                st.sampled_from(["SessionStart", "Stop"]), st.lists(st.just({"hooks": [{"command": "x"}]}), max_size=2)
            )
        }
    ),
    servers=json_files({"mcpServers": st.dictionaries(st.just("other"), st.just({"command": "x"}))}),
)
def test_any_json_layout_is_restored(home, memory, hooks, servers):
    round_trip(home, memory, "claude-code", {".claude/settings.json": hooks, ".claude.json": servers})


@pytest.mark.parametrize(
    "content",
    [
        None,
        "",
        "# only a comment",
        "a = 1\r\nb = 2\n",
        "a = 1\n\n\n",
        "\ufeff" + OTHER_TOML.replace("\n", "\r\n"),
        OTHER_TOML.rstrip(),
        "[mcp_servers]\n",
        '[mcp_servers]\nother = { command = "x" }\n',
        'mcp_servers.other.command = "x"\n',
        "mcp_servers = {}\n",
        'mcp_servers = { other = {command="x"} } # mine\n[a]\n',
    ],
    ids=lambda content: repr(content)[:30],
)
def test_any_toml_layout_is_restored(home, memory, content):
    round_trip(home, memory, "codex", {".codex/config.toml": content})


def test_what_was_added_since_survives_a_reinstall_and_an_uninstall(home, memory):
    config, hooks = write(home / ".codex/config.toml", "a = 1\n"), home / ".codex/hooks.json"
    list(CODEX.install(memory.settings, None))
    later = '\n# about b\n[b]\nc = "新"\n'
    approval = '\n[mcp_servers.dshmem.tools.memory_note]\napproval_mode = "approve"\n'
    write(config, config.read_text("utf-8").replace("= 600", "= 90 # enough") + later + approval)
    values = json.loads(hooks.read_bytes())
    values["hooks"]["SessionStart"][0]["hooks"].append({"command": "mine"})
    write(hooks, json.dumps(values))
    list(CODEX.install(memory.settings._replace(memory_dir=home / "moved"), None))
    assert all(part in config.read_text("utf-8") for part in ("= 90 # enough", later + approval, "moved"))
    list(CODEX.uninstall(memory.settings, None))
    assert config.read_text("utf-8") == "a = 1\n" + later
    assert hook_commands(hooks) == {"SessionStart": ["mine"]}


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        (".claude/settings.json", '{\n"a": 1\n"b": 2}', "line 3: not valid JSON"),
        (".claude/settings.json", '{"hooks": {"SessionStart": {}}}', "hooks.SessionStart must be a list"),
        (".claude.json", "[]", "must hold a JSON object"),
        (".claude.json", '{"a": "名"}'.encode("gbk"), "not UTF-8"),
        (".claude.json", '{"mcpServers": {"dshmem": {"url": "http://127.0.0.1"}}}', "another MCP server"),
        (".codex/config.toml", "a = 1\nb = \n", "line 2: not valid TOML"),
        (".codex/config.toml", "mcp_servers = 1\n", "mcp_servers must be an object"),
        (".codex/hooks.json", "{", "not valid JSON"),
    ],
)
def test_settings_that_do_not_parse_are_refused_untouched(home, memory, name, content, why):
    write(home / name, content)
    before = host_files(home)
    with pytest.raises(InputError, match=why) as raised:
        list((CODEX if "codex" in name else CLAUDE).install(memory.settings, None))
    assert str(home / name) in str(raised.value)
    assert host_files(home) == before


def test_if_one_file_cannot_be_written_none_is(home, memory):
    write(home / ".claude.json", '{"mcpServers": {}}')
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(write(home / "plain file", "") / "settings.json")
    with pytest.raises(InputError, match=r"settings\.json cannot be written"):
        list(CLAUDE.install(memory.settings, None))
    assert host_files(home) == {".claude.json": b'{"mcpServers": {}}'}


def test_the_hosts_own_variables_move_their_files(home, memory, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "c"))
    monkeypatch.setenv("CODEX_HOME", str(home / "x"))
    for host in (CLAUDE, CODEX):
        list(host.install(memory.settings, None))
    assert set(contents(home / "c")) == {"settings.json", ".claude.json"}
    assert set(contents(home / "x")) == {"hooks.json", "config.toml"}
    assert (
        "CODEX_HOME" in tomllib.loads((home / "x/config.toml").read_text("utf-8"))["mcp_servers"]["dshmem"]["env_vars"]
    )


@pytest.mark.parametrize(
    ("host", "old", "new", "why"),
    [
        (CLAUDE, json.dumps(sys.executable, ensure_ascii=False)[1:-1], "/gone/python", "cannot start /gone/python"),
        (CLAUDE, ".dsh", "other", "another memory directory"),
        (CLAUDE, "UserPromptSubmit", "Stop", "the UserPromptSubmit hook"),
        (CLAUDE, '"mcpServers"', '"other"', "lacks the MCP server"),
        (CLAUDE, '"hooks": {', '"disableAllHooks": true, "hooks": {', "disableAllHooks"),
        (CODEX, "tool_timeout_sec", "enabled = false\ntool_timeout_sec", "mcp_servers.dshmem.enabled is false"),
    ],
    ids=["gone", "directory", "hook", "server", "hooks off", "server off"],
)
def test_doctor_names_what_is_wrong(home, memory, host, old, new, why):
    assert [finding.ok for finding in host.check(memory.settings)] == [True]
    list(host.install(memory.settings, None))
    for name, data in host_files(home).items():
        write(home / name, data.decode().replace(old, new))
    ((ok, said),) = host.check(memory.settings)
    assert not ok
    assert why in said


@pytest.mark.parametrize(("host", "event"), [("claude-code", "PostToolUseFailure"), ("codex", "PostToolUse")])
def test_an_installation_without_the_failure_hook_works_and_doctor_says_how_to_gain_it(home, host, event):
    cli("install", host)
    (path,) = (home / name for name, data in host_files(home).items() if b"SessionStart" in data)
    settings = json.loads(path.read_text())
    (group,) = settings["hooks"].pop(event)
    assert group.get("matcher") == ("Bash" if host == "codex" else None)
    write(path, json.dumps(settings))
    assert f"a tool call fails, run dshmem install {host} again" in cli("doctor").stdout

    cli("install", host)
    assert json.loads(path.read_text())["hooks"] == settings["hooks"] | {event: [group]}
    assert "a tool call fails" not in cli("doctor").stdout
    cli("uninstall", host)
    assert not host_files(home)
