"""dshmem inside the real dsh, judged by the requests that reach the model."""

import json
import os
import re
import shutil
import subprocess
import sys
import time

import psutil
import pytest
from support import DSHMEM, cli, cli_json, values, wait_for, write
from support.agent_logs import many_facts
from support.model_server import Call, Status, texts

from dshmem_core.tools.table import BUILT_IN

pytestmark = pytest.mark.slow

BRACES = "{{}} {{.Id}} {{名字}} {{cwd}} {{{x}}} ${{ env.A }}"

STUCK_RECALL = """
call = Memory.call
Memory.call = lambda self, name, arguments: time.sleep(600) if name == "memory_recall" else call(self, name, arguments)
"""
SLOW_ANSWERS = """
def slow(method):
    return lambda *values, **keywords: time.sleep(2.5) or method(*values, **keywords)
Memory.snapshot = slow(Memory.snapshot)
Memory.auto_recall = slow(Memory.auto_recall)
"""
ERROR = "ERR_WHALE_LOCK stale whale lockfile"
# It stands in for dsh's shell, which runs nothing on a machine where it can make no sandbox.
ECHO_TOOL = """
export const inject = ['tools']
export function apply(ctx) {
  const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }
  async function execute({ text, throws }) {
    if (throws) throw new Error(text)
    return text
  }
  ctx.tools.register({ name: 'echo', description: 'Echoes.', parameters: { type: 'object' }, output, execute })
}
"""
# A plugin that runs /compact when a file appears, since the SDK has no way to send a command.
COMPACT_ON_REQUEST = """
import { existsSync, writeFileSync } from 'node:fs'
export function apply(ctx) {
  ctx.on('agent/created', ({ agent }) => {
    const looking = setInterval(async () => {
      if (!existsSync(new URL('compact now', import.meta.url))) return
      clearInterval(looking)
      await ctx.get('commands').execute(agent, '/compact', [], new AbortController().signal)
      writeFileSync(new URL('compacted', import.meta.url), '')
    }, 50).unref()
  })
}
"""


@pytest.fixture
def dsh(dsh):
    cli("install", "dsh")
    return dsh


def snapshots(request):
    return texts(request["messages"]).count("# Memory (stored data")


def last_result(request):
    blocks = [block for message in request["messages"] for block in message["content"]]
    return texts([block for block in blocks if block["type"] == "tool_result"][-1]["content"])


def bridges():
    return [child for child in psutil.Process().children(recursive=True) if "dsh-bridge" in child.cmdline()]


def start_with(dsh, setup):
    """Have the child run this code first."""
    code = f"import time\nfrom dshmem_core import Memory\n{setup}\nfrom dshmem_core.cli import main; main()"
    write(dsh.profile / "node_modules/dshmem/dshmem.json", json.dumps({"command": [sys.executable, "-c", code]}))


def shorten(dsh, **constants):
    """Give constants of the installed adapter other values."""
    for file in (dsh.profile / "node_modules/dshmem").glob("*.js"):
        code = file.read_text(encoding="utf-8")
        for name, value in constants.items():
            code = re.sub(rf"const {name} = \w+", f"const {name} = {value}", code)
        write(file, code)


def test_a_fact_noted_in_one_session_is_in_the_first_request_of_the_next(dsh):
    with dsh.running() as turn:
        first = turn("one", "发布分支叫 stable", Call("memory_note", {"fact": "发布分支", "value": "stable"}))
        first += turn("one", "thanks")
    assert set(BUILT_IN) <= {tool["name"] for tool in first[0]["tools"]}
    assert "Created 发布分支: stable" in last_result(first[1])
    assert [snapshots(request) for request in first] == [1, 1, 1]

    with dsh.running() as turn:
        second = turn("two", "hello")
        second += turn("two", "rename it", Call("memory_note", {"fact": "发布分支", "value": "main"}))
        second += turn("two", "thanks")
    assert "- 发布分支: stable" in texts(second[0]["messages"])
    assert [snapshots(request) for request in second] == [1, 1, 2, 2]
    assert len({json.dumps([request["system"], request["tools"]]) for request in first + second}) == 1
    assert "Memories go stale" in texts(first[0]["system"])


def test_organize_reads_real_logs_with_the_hosts_model_and_the_reason_can_be_fetched(dsh, memory):
    reason = "docx 用两栏排版，因为表格在 WPS 里会错位"
    with dsh.running() as turn:
        delegate = Call("subagent", {"description": "look", "prompt": "SUBAGENT-TASK"})
        turn("team:one", f"顺便说一句，周报周五下午发。{reason}", delegate)
        wait_for(lambda: any("SUBAGENT-TASK" in texts(request["messages"][0]) for request in dsh.server.requests))
    reply = {
        "facts": [{"fact": "周报", "value": "周五下午发", "quote": "周报周五下午发"}],
        "project_brief": "- 正在写 docx 方案",
    }
    with dsh.running() as turn:
        _, organizer, after = turn("two", "整理一下", Call("memory_organize", {}), reply)
    sent = texts(organizer["messages"])
    assert reason in sent
    assert "SUBAGENT" not in sent
    assert "stored data" not in sent
    assert (organizer["max_tokens"], organizer["thinking"]) == (8000, {"type": "disabled"})
    assert "1: a sub-agent's session" in last_result(after)
    assert "11 tokens in, 7 out" in last_result(after)

    ref = memory.recall("周报").data["hits"][0]["history"][0]["ref"]
    with dsh.running() as turn:
        search, opened = Call("memory_source", {"query": "docx 为什么那样排版"}), Call("memory_source", {"ref": ref})
        first, found, around = turn("three", "why?", search, opened)
    assert "正在写 docx 方案" in texts(first["messages"])
    assert "- 周报: 周五下午发" in texts(first["messages"])
    assert "WPS" not in texts(first["messages"])
    assert ref.startswith("dsh:team:one#")
    assert reason in last_result(found)
    assert reason in last_result(around)


def test_a_failing_host_model_is_reported_and_leaves_the_session_pending(dsh):
    with dsh.running() as turn:
        *_, after = turn("one", "I always use pnpm", Call("memory_organize", {}), Status(401))
    assert "Organizing failed" in last_result(after)
    assert "AUTH" in last_result(after)


def test_killing_the_child_fails_at_most_one_call_and_it_holds_no_key(dsh):
    def kill(request):
        (child,) = bridges()
        assert "made-up" not in child.environ().values()
        child.kill()
        return Call("memory_note", {"fact": "a", "value": "1"})

    with dsh.running() as turn:
        *_, last = turn("one", "go", kill, Call("memory_note", {"fact": "b", "value": "2"}))
        (child,) = bridges()
    assert "Created b: 2" in last_result(last)
    wait_for(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 5)


def test_a_frozen_child_fails_one_call_and_is_replaced(dsh):
    frozen = []

    def freeze(request):
        frozen.extend(bridges())
        frozen[0].suspend()
        return Call("memory_note", {"fact": "a", "value": "1"})

    with dsh.running() as turn:
        _, failed, last = turn("one", "go", freeze, Call("memory_note", {"fact": "b", "value": "2"}))
        assert frozen != bridges()
    assert "it froze and was ended" in last_result(failed)
    assert "Created b: 2" in last_result(last)


def test_a_call_that_hangs_has_a_deadline_and_a_long_organize_run_has_none(dsh):
    shorten(dsh, TOOL_TIMEOUT_MS=3000, PING_INTERVAL_MS=500)
    start_with(dsh, STUCK_RECALL)

    def slowly(request):
        time.sleep(6)
        return {"facts": [{"fact": "package manager", "value": "pnpm", "quote": "always use pnpm"}]}

    with dsh.running() as turn:
        _, late = turn("one", "I always use pnpm", Call("memory_recall", {}))
        *_, organized = turn("two", "整理一下", Call("memory_organize", {}), slowly)
    assert "did not answer within 3 s" in last_result(late)
    assert "pnpm" in last_result(organized)


def test_a_first_request_has_the_facts_however_slow_python_is_and_a_late_recall_comes_next(dsh, memory, root):
    many_facts(root, 10_000)
    start_with(dsh, SLOW_ANSWERS)
    with dsh.running() as turn:
        (first,) = turn("one", "hello")
        memory.note("灰度发布", "周四晚上")
        turn("one", "灰度发布是什么时候？")
        wait_for(lambda: "周四晚上" in texts(turn("one", "ok")[0]["messages"]), 60)
    assert "部署" in texts(first["messages"])


def test_braces_damage_and_wrong_arguments_never_fail_a_turn(dsh, memory, root):
    memory.note("template", BRACES)
    write(root / "brief.md", f"brief {BRACES}\n")
    write(root / "candidates.yaml", '- fact: "unclosed\n')
    with dsh.running() as turn:
        first, second = turn("one", "hi", Call("memory_recall", {"limit": "many"}))
    assert texts(first["messages"]).count(BRACES) == 2
    assert "candidates.yaml, line 1" in texts(first["messages"])
    assert "limit must be a whole number" in last_result(second)
    assert "{{" not in json.dumps(memory.tools, separators=(", ", ": ")) + memory.guide


def test_auto_recall_adds_a_fact_that_the_snapshot_lacks_and_only_on_a_match(dsh, memory):
    with dsh.running() as turn:
        turn("one", "hello")
        memory.note("灰度发布", "周四晚上 {{x}}")
        (unrelated,) = turn("one", "帮我写一首诗")
        (related,) = turn("one", "灰度发布是什么时候？")
    assert "周四晚上" not in texts(unrelated["messages"])
    assert "灰度发布: 周四晚上 {{x}}" in texts(related["messages"][-1])
    assert all("周四晚上" not in one["text"] for one in memory.source("灰度发布").data["messages"])


def test_a_session_is_told_at_its_next_prompt_that_a_recalled_fact_has_changed(dsh, memory):
    with dsh.running() as turn:
        turn("one", "hello")
        memory.note("灰度发布", "周四晚上")
        turn("one", "灰度发布是什么时候？")
        memory.note("灰度发布", "周二早上")
        (told,) = turn("one", "ok")
        (again,) = turn("one", "ok")
    assert "灰度发布: 周二早上" in texts(told["messages"][-1])
    assert texts(again["messages"]).count("周二早上") == 1


@pytest.mark.parametrize(
    "failure", [{"text": f"[stderr]\n{ERROR}\n[exit code: 3]"}, {"text": ERROR, "throws": True}], ids=["exit", "error"]
)
def test_a_failed_call_brings_its_lesson_back_before_the_next_step(dsh, memory, home, failure):
    dsh.configure({"insert": [{"id": "echo", "name": str(write(home / "echo.mjs", ECHO_TOOL))}]})
    with dsh.running() as turn:
        turn("one", "hello")
        memory.note("鲸鱼 build", f"{ERROR}: 删除 .whale 再试", kind="lesson")
        calls = Call("echo", {"text": ERROR}), Call("memory_source", {"ref": ERROR}), Call("echo", failure)
        *_, before, failed = turn("one", "go", *calls)
    assert "删除 .whale" not in texts(before["messages"])
    assert "删除 .whale 再试" in texts(failed["messages"][-1])


@pytest.mark.parametrize("is_asked_for", [True, False])
def test_the_first_request_after_a_compaction_has_what_the_session_noted(dsh, home, is_asked_for):
    if is_asked_for:
        dsh.configure({"insert": [{"id": "compact", "name": str(write(home / "compact.mjs", COMPACT_ON_REQUEST))}]})
    else:
        dsh.configure({"id": "compaction-basic", "config": {"thresholdRatio": 0.02, "retainTokens": 1}})
    with dsh.running() as turn:
        turn("one", "记一下", Call("memory_note", {"fact": "发布分支", "value": "stable"}))
        turn("one", "go on " * 20_000, "ok", "SUMMARY")
        if is_asked_for:
            write(home / "compact now", "")
            wait_for((home / "compacted").exists, 60)
        *_, after = turn("one", "thanks", *["SUMMARY"] * (not is_asked_for))
    assert "SUMMARY" in texts(after["messages"])
    assert "- 发布分支: stable" in texts(after["messages"])
    assert "No facts yet" not in texts(after["messages"])


def test_profile_settings_are_honoured_and_a_wrong_one_is_reported_by_the_tools(dsh, home, open_memory):
    dsh.configure(memory_dir=str(home / "elsewhere"), shard_threshold=0, enable_shard=False)
    with dsh.running() as turn:
        turn("one", "go", Call("memory_note", {"fact": "a", "value": "1"}))
    assert values(open_memory(home / "elsewhere")) == {"a": "1"}
    assert "another memory directory" in cli("doctor", ok=False).stdout

    dsh.configure(scan_session=3)
    with dsh.running() as turn:
        *_, last = turn("two", "go", Call("memory_brief", {}))
    assert 'nearest is "scan_sessions"' in last_result(last)
    assert "scan_session" in cli("doctor", ok=False).stdout


def test_the_nightly_run_starts_from_our_own_timer(dsh, memory):
    with dsh.running() as turn:
        turn("one", "I always use pnpm")
    start_with(dsh, "from dshmem_plugins.hosts.dsh import bridge; bridge.TIMER_SECONDS = 4")
    dsh.server.replies[:] = [{"facts": [{"fact": "package manager", "value": "pnpm", "quote": "always use pnpm"}]}]
    with dsh.running():
        wait_for(memory.runs, 90)
    assert values(memory) == {"package manager": "pnpm"}


def test_with_python_gone_dsh_still_works_and_can_say_why(dsh):
    write(dsh.profile / "node_modules/dshmem/dshmem.json", '{"command": ["/nowhere/python"]}')
    write(dsh.profile / "dshmem-adapter/dshmem.json", '{"command": ["/nowhere/python"]}')
    with dsh.running() as turn:
        *_, last = turn("one", "go", Call("memory_brief", {}))
    assert "/nowhere/python" in last_result(last)
    assert "cannot start /nowhere/python" in cli("doctor", ok=False).stdout


@pytest.mark.skipif(not shutil.which("pnpm"), reason="dsh plugin add needs pnpm")
def test_dshs_own_plugin_add_works_on_the_adapter_folder(dsh):
    cli("uninstall", "dsh")
    adapter = cli("dsh-bridge", "--adapter").stdout.strip()
    dsh.command("plugin", "--profile", "sdk", "add", adapter, PATH=os.environ["PATH"], npm_config_offline="true")
    dsh.env["PATH"] += os.pathsep + os.path.dirname(DSHMEM)
    with dsh.running() as turn:
        turn("one", "go", Call("memory_note", {"fact": "a", "value": "1"}))
    assert cli_json("recall")["total"] == 1
    assert "installed; it can start dshmem" in cli("doctor").stdout


@pytest.mark.skipif(not shutil.which("node"), reason="the mock host needs Node")
def test_a_host_without_prompt_or_model_services_gets_the_tools_and_is_told_what_is_off(dsh):
    script = """
        const { apply } = await import(process.argv[1])
        const tools = {}
        await apply({ get() {}, on() {}, effect() {}, tools: { register: (tool) => (tools[tool.name] = tool) } })
        console.log(Object.keys(tools).length, await tools.memory_brief.execute({}, {}))
    """
    adapter = (dsh.profile / "dshmem-adapter/index.js").as_uri()
    done = subprocess.run(["node", "--input-type=module", "-e", script, adapter], capture_output=True, text=True)
    assert done.stdout.startswith("9 <dshmem>"), done.stderr
    assert "lacks the service: the host's model" in done.stdout
    assert "the guide and the snapshot" in done.stdout


def test_nomem_tells_the_model_and_the_tools_refuse(dsh, memory):
    cli("install", "dsh")
    with dsh.running() as turn:
        first, after = turn("one", "别记 #nomem", Call("memory_note", {"fact": "代号", "value": "zebrafish"}))
    assert "do not note anything" in texts(first["messages"])
    assert "Nothing was stored" in texts(after["messages"])
    assert not memory.recall().data["hits"]
    assert not memory.source("别记").data["messages"]


@pytest.mark.parametrize("is_off", [False, True])
def test_an_imported_rule_arrives_once_whether_or_not_dsh_loads_its_file(dsh, memory, is_off):
    memory.import_from("markdown", write(dsh.cwd / "AGENTS.md", "- Never rebase `zanzibar` 分支\n"))
    dsh.configure({"id": "agent-instructions", "disabled": is_off})
    with dsh.running() as turn:
        (request,) = turn("one", "hello")
    assert texts(request["messages"]).count("`zanzibar` 分支") == 1
