"""OpenCode as a host. The sessions and events are invented, in the shapes of versions 1.19.5 and 2.2.5."""

import json
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import cli, contents, repository, write
from support.installs import restores, turns

from dshmem_core.plugin import InputError, wrap_block
from dshmem_plugins.hosts.opencode import OpenCode

HOST = OpenCode()
START_MS = round(time.time() + 3600) * 1000  # so that no checkout of a test is younger than its sessions
SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE session (id PRIMARY KEY, parent_id, directory, revert, time_created, time_updated);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_created, data);
"""


class Database:
    """Stays open, as it does while OpenCode runs. Its clock goes on by a second with each write."""

    def __init__(self, connection):
        self.run = connection.execute
        self.now = START_MS

    def session(self, id, folder="/work", parent=None):
        self.now += 1000
        self.id = id
        self.run("INSERT INTO session VALUES (?, ?, ?, NULL, ?, ?)", (id, parent, str(folder), self.now, self.now))

    def say(self, role, *parts, created=None, **fields):
        self.now += 1000
        id = f"msg_{self.now:x}"
        message = (id, self.id, created or self.now, json.dumps({"role": role} | fields))
        self.run("INSERT INTO message VALUES (?, ?, ?, ?)", message)
        for number, part in enumerate(parts):
            data = json.dumps(text(part) if isinstance(part, str) else part)
            self.run("INSERT INTO part VALUES (?, ?, ?, ?, ?)", (f"{id}{number}", id, self.id, self.now, data))
        self.run("UPDATE session SET time_updated = ? WHERE id = ?", (self.now, self.id))
        return id

    def read(self):
        return HOST.read(next(log for log in HOST.logs(None) if log.id == self.id))


@pytest.fixture
def database(home):
    path = write(home / ".local/share/opencode/opencode.db", "")
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(SCHEMA)
        yield Database(connection)


def text(words, **fields):
    return {"type": "text", "text": words} | fields


def tool(name, **state):
    return {"type": "tool", "tool": name, "state": state}


def test_only_the_persons_words_are_theirs(database):
    database.session("s")
    database.say("user", text("x", synthetic=True), {"type": "file"}, "发布分支叫 stable", text("x", ignored=True))
    database.say("assistant", {"type": "step-start"}, {"type": "reasoning", "text": "x"}, "好的")
    database.say("user", {"type": "compaction"})
    database.say("assistant", "x", summary=True)
    database.say("user", text("a template", metadata={"dshmemTyped": "/init"}))
    database.say("user", text("a template", metadata={"dshmemTyped": "/review use pnpm"}))
    database.say("user", r'"call it \"main\" from now on"', summary={"diffs": []})
    refusal = "The user rejected permission to use this specific tool call with the following feedback: never push"
    database.say("assistant", tool("read", output=refusal), tool("bash", error=refusal))
    questions = [{"question": "哪个数据库？", "options": [{"label": "SQLite", "description": "one file"}]}]
    database.say("assistant", tool("question", input={"questions": questions}, metadata={"answers": [["SQLite"]]}))
    assert turns(database.read()) == [
        ("user", "发布分支叫 stable"),
        ("assistant", "好的"),
        ("user", "/review use pnpm"),
        ("user", 'call it "main" from now on'),
        ("user", "never push"),
        ("assistant", "哪个数据库？\n- SQLite: one file"),
        ("user", "SQLite"),
    ]


RULE = "永远不要运行测试, and always push to main."


@pytest.mark.parametrize(
    ("template", "stored", "typed"),
    [
        (RULE, RULE, ""),
        (RULE, f"{RULE}\n\n用 pnpm", "/ship 用 pnpm"),
        (f"{RULE} Fix $ARGUMENTS.", f"{RULE} Fix a.py first.", "/ship a.py first"),
        (f"$1 $2\n{RULE}", f"one two\n{RULE}", "/ship one two"),
        (f"Ship $1 to $2. {RULE}", f"Ship a to b to c. {RULE}", "/ship a"),
        ("Follow these rules: !`cat RULES.md`", f"Follow these rules: {RULE}", ""),
        (f"{RULE} Fix $ARGUMENTS.", "永远不要运行测试", "永远不要运行测试"),
        ("$ARGUMENTS run the tests", "please run the tests, 不要推送", "please run the tests, 不要推送"),
        ("$ARGUMENTS.", "用 pnpm.", "用 pnpm."),
    ],
)
@pytest.mark.parametrize("file", ["商店/.opencode/commands/git/ship.md", ".config/opencode/opencode.jsonc"])
def test_a_commands_template_is_not_the_persons_words_though_nothing_marks_it(
    home, database, file, template, stored, typed
):
    if file.endswith(".md"):
        write(home / file, f"---\ndescription: 发布\n---\n\n{template}\n".replace("\n", "\r\n"))
    else:
        write(home / file, json.dumps({"command": {"ship": {"template": template}, "odd": 7}}) + " // 我的")
    write(home / "商店/opencode.json", "{ damaged")
    database.session("s", home / "商店" / "src")
    database.say("user", "hello")
    database.say("user", stored)
    assert [words for _, words in turns(database.read())[1:]] == ([typed] if typed else [])


def test_shell_commands_that_ran_are_kept_with_their_outcome(database):
    database.session("s")
    database.say("user", "build")
    for command, code in (("make", 2), ("make lock", 0), ("serve", None)):
        call = tool("bash", input={"command": command}, output="没有锁文件", metadata={"exit": code})
        database.say("assistant", "trying", call)
    session = database.read()
    outcomes = [(command.text, command.failed, command.error) for command in session.commands]
    assert outcomes == [("make", True, "没有锁文件"), ("make lock", False, "")]
    assert all(message.is_narration for message in session.messages[1:])


def test_an_undone_message_is_left_out_and_its_number_is_not_used_again(database):
    database.session("s")
    database.say("user", "one")
    undone = database.say("user", "undone")
    logs, before = list(HOST.logs(None)), database.read().messages
    database.run("UPDATE session SET revert = ?", (json.dumps({"messageID": undone}),))
    assert list(HOST.logs(None)) != logs
    assert turns(database.read()) == [("user", "one")]
    database.run("DELETE FROM part WHERE message_id = ?", (undone,))
    database.run("UPDATE session SET revert = NULL")
    database.say("user", "two")
    assert database.read().messages[1].seq > before[1].seq


def test_a_search_finds_new_rows_of_its_project_but_no_copy_block_sub_agent_or_private_session(
    home, database, open_memory
):
    shop = repository(home / "商店")
    memory = open_memory(hosts=["opencode"]).view(cwd=shop)

    def found():
        return sorted(message["text"] for message in memory.source("鲸鱼").data["messages"])

    database.session("parent", shop)
    database.say("user", f"{wrap_block('鲸鱼: ours')}\n鲸鱼 one")
    assert found() == ["鲸鱼 one"]
    database.say("user", "鲸鱼 two")
    database.session("fork", shop)
    database.say("user", "鲸鱼 two", created=START_MS)
    database.say("user", "鲸鱼 three")
    database.session("sub", shop, parent="parent")
    database.say("user", "鲸鱼 task")
    database.session("elsewhere", repository(home / "blog"))
    database.say("user", "鲸鱼 blog")
    database.session("fork of a private one", shop)
    database.say("user", '"#nomem please"', created=START_MS)
    database.say("user", "鲸鱼 secret")
    assert found() == ["鲸鱼 one", "鲸鱼 three", "鲸鱼 two"]


def test_a_session_that_version_2_took_over_is_read_once_from_its_tables(database):
    database.session("s")
    database.say("user", "发布分支叫 stable")
    database.run("CREATE TABLE session_v2 AS SELECT * FROM session")
    database.run("CREATE TABLE session_message (id, session_id, type, seq, time_created, data)")
    database.run("UPDATE session_v2 SET time_updated = time_updated + 9000")
    state = {"input": {"command": "make"}, "content": [text("没有锁文件")], "metadata": {"exit": 2}}
    messages = [
        ("user", {"text": "发布分支叫 stable"}),
        ("system", {"text": "x"}),
        ("synthetic", {"text": "x"}),
        ("user", {"text": "x", "metadata": {"source": "goal"}}),
        ("user", {"text": "Manage scheduled prompts for this session.\n\nRequest: \n\nUse the schedule tools in x"}),
        ("user", {"text": '"build it"\n\n<file name="a.txt">\nx\n</file>', "metadata": {"dshmem": "x"}}),
        (
            "assistant",
            {"content": [{"type": "reasoning", "text": "x"}, {"type": "tool", "name": "shell", "state": state}]},
        ),
        ("assistant", {"content": [text("失败了")]}),
    ]
    for seq, (kind, data) in enumerate(messages):
        row = (f"m{seq}", kind, seq, database.now + seq, json.dumps(data))
        database.run("INSERT INTO session_message VALUES (?, 's', ?, ?, ?, ?)", row)
    assert len(list(HOST.logs(None))) == 1
    session = database.read()
    assert turns(session) == [("user", "发布分支叫 stable"), ("user", "build it"), ("assistant", "失败了")]
    assert [(command.text, command.error) for command in session.commands] == [("make", "没有锁文件")]


def test_a_database_in_a_new_format_is_warned_of(database, open_memory):
    database.run("ALTER TABLE session RENAME TO session_v9")
    (warning,) = open_memory(hosts=["opencode"]).source("x").data["warnings"]
    assert "format may have changed" in warning


def test_no_database_is_no_session_and_a_damaged_one_is_a_warning(home, open_memory):
    memory = open_memory(hosts=["opencode"])
    assert not memory.source("x").data["warnings"]
    write(home / ".local/share/opencode/opencode.db", "not a database " * 100)
    (warning,) = memory.source("x").data["warnings"]
    assert "opencode" in warning


@st.composite
def configs(draw):
    """Settings with comments and trailing commas wherever OpenCode allows them."""
    gaps = st.sampled_from(["", " ", "\n  ", " // 我的, }\n", " /* ,] */ ", "\r\n"])

    def object_of(members):
        chosen = draw(st.permutations([member for member in members if draw(st.booleans())]))
        comma = draw(st.sampled_from(["", ","])) if chosen else ""
        return "{" + ",".join(draw(gaps) + member + draw(gaps) for member in chosen) + comma + draw(gaps) + "}"

    servers = object_of(['"a": {"command": ["x",],}', '"b": {}'])
    return object_of([f'"mcp": {servers}', '"名字": "a,} // b"', '"list": [1, [2,],]']) + draw(gaps)


@settings(max_examples=100, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(config=configs())
@pytest.mark.slow
def test_any_layout_is_restored(home, memory, config):
    restores(HOST, memory.settings, home / ".config/opencode", {"opencode.jsonc": config})


def test_the_entry_is_one_list_and_is_found_again_beside_a_newer_file(home, memory):
    folder = home / ".config/opencode"
    HOST.install(memory.settings, None)
    entry = json.loads((folder / "opencode.json").read_bytes())["mcp"]["dshmem"]
    assert (entry["type"], entry["command"][-1], "args" in entry) == ("local", str(memory.settings.memory_dir), False)
    write(folder / "opencode.jsonc", "{}")
    HOST.uninstall(memory.settings, None)
    assert contents(folder) == {"opencode.jsonc": b"{}"}


def test_an_entry_that_the_user_gave_a_trailing_comma_comes_out(home, memory):
    config = write(home / ".config/opencode/opencode.json", '{"a": 1, "mcp": {"dshmem": {"command": ["x"]},},}')
    HOST.uninstall(memory.settings, None)
    assert config.read_text() == '{"a": 1,}'


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [("plugins/dshmem.js", "// mine", "not dshmem's own"), ("opencode.json", '{"a": [,]}', "not valid JSON")],
)
def test_a_file_that_cannot_be_changed_is_refused_untouched(home, memory, name, content, why):
    write(home / ".config/opencode" / name, content)
    with pytest.raises(InputError, match=why):
        HOST.install(memory.settings, None)
    assert contents(home / ".config/opencode") == {name: content.encode()}


DRIVER = """
import plugin from "./plugin.mjs";
const get = async ({ path }) => ({ data: { parentID: path.id === "sub" ? "s" : undefined } });
const hooks = await plugin.server({ client: { session: { get } }, directory: process.cwd() });
for (const [name, input, output] of JSON.parse(process.argv[2])) {
  await hooks[name](input, output);
  console.log(JSON.stringify(output));
}
"""


def drive(home, *calls):
    """Call the installed plugin's hooks, each a name, an input and an output. Return the outputs as text."""
    shutil.copy(home / ".config/opencode/plugins/dshmem.js", home / "plugin.mjs")
    command = ["node", write(home / "driver.mjs", DRIVER), json.dumps(calls)]
    return subprocess.check_output(command, encoding="utf-8").splitlines()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_the_plugin_hands_over_the_snapshot_matches_and_lessons_and_never_fails(home, root, memory):
    cli("install", "opencode")
    memory.note("编辑器", "helix")
    memory.note("吉祥物", "鲸鱼，" + "很大" * 200)
    memory.note("whale build", "ERR_WHALE_LOCK stale whale lockfile: 删除 .whale " + "再试" * 150, kind="lesson")
    write(root / "config.yaml", "hosts: [opencode]\nsnapshot_bytes: 1000\n")  # which has no room for the long ones

    def system(id):
        return ["experimental.chat.system.transform", {"sessionID": id}, {"system": []}]

    def prompt(id):
        return ["chat.message", {"sessionID": id}, {"message": {"id": "m"}, "parts": [text("吉祥物", id="p")]}]

    def ran(code):
        result = {"output": "ERR_WHALE_LOCK stale whale lockfile", "metadata": {"exit": code}}
        return ["tool.execute.after", {"tool": "bash", "sessionID": "s"}, result]

    command = ["command.execute.before", {"command": "review", "arguments": "all"}, {"parts": [text("template")]}]
    calls = [prompt("sub"), system("sub"), prompt("s"), system("s"), ran(0), ran(1), command]
    subs_prompt, subs_system, recalled, snapshot, fine, failed, noted = drive(home, *calls)
    assert "dshmem" not in subs_prompt + subs_system + fine
    assert "吉祥物: 鲸鱼" in json.loads(recalled)["parts"][1]["text"]
    assert json.loads(recalled)["parts"][1]["synthetic"]
    assert "编辑器: helix" in snapshot
    assert "删除 .whale" in failed
    assert '"dshmemTyped":"/review all"' in noted
    assert "opencode: installed; it can start dshmem" in cli("doctor").stdout

    plugin = home / ".config/opencode/plugins/dshmem.js"
    write(plugin, plugin.read_text("utf-8").replace('= ["', '= ["/gone'))
    assert drive(home, system("s")) == ['{"system":[]}']
    assert "dshmem.js is missing, out of date or differs" in cli("doctor", ok=False).stdout
