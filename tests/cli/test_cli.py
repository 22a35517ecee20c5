"""The command line, as a real process: in a pipe and on a pseudo-terminal."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.metadata import version
from unicodedata import east_asian_width

import click
import pytest
from click.testing import CliRunner
from support import DSHMEM, cli, cli_json, repository, values, wait_for, write

from dshmem_core.cli.app import dshmem

pytestmark = pytest.mark.slow

posix = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal or signals")
ESCAPES = re.compile(r"\x1b\[[\d;?]*[a-zA-Z]")
HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


def on_terminal(*arguments, columns=100, meanwhile=lambda process: None, encoding="utf-8", **env):
    """The exit status, and all that reached the terminal."""
    import pty

    ours, theirs = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if "COLOR" not in name}
    env = inherited | {"TERM": "xterm", "COLUMNS": str(columns), "PYTHONIOENCODING": encoding} | env
    shown = b""
    with subprocess.Popen([DSHMEM, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        meanwhile(process)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return process.returncode, shown.decode(encoding).replace("\r\n", "\n")


def cells(text):
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def test_json_is_the_results_data_and_a_pipe_gets_its_text(memory):
    cli("note", "发布分支", "release", "--tag", "git", "--tag", "流程", "--date", "2026-03-02")
    assert cli_json("note", "发布分支", "stable", "--note", "改名")["previous"] == "release"
    cli("candidate", "may prefer tabs")
    for arguments, result in (
        (["recall", "发布", "--as-of", "2026-04-01"], memory.recall("发布", as_of="2026-04-01")),
        (["recall", "--tag", "流程"], memory.recall(tags=["流程"])),
        (["recall", "nothing", "like", "it"], memory.recall("nothing like it")),
        (["candidates"], memory.candidates()),
        (["brief"], memory.brief()),
    ):
        assert cli_json(*arguments) == result.data
        assert cli(*arguments).stdout == result.text + "\n"


def test_candidates_are_promoted_and_rejected(memory):
    kept, dropped = (memory.candidate(text).data["id"] for text in ("indentation", "likes emoji"))
    cli("promote", kept, "--value", "tabs")
    cli("reject", dropped)
    assert values(memory) == {"indentation": "tabs"}
    assert memory.candidates().data["total"] == 0


def test_shared_options_go_before_or_after_the_command(home, root):
    cli("--memory-dir", home / "other", "note", "--", "flag", "--force")
    assert json.loads(cli("--json", "recall", "--memory-dir", home / "other").stdout)["hits"][0]["value"] == "--force"
    assert not root.exists()


def test_only_a_repository_is_a_project_unless_one_is_named(home):
    shop = repository(home / "shop", "git@example.org:team/shop.git")
    (notes := home / "notes").mkdir()
    assert cli_json("note", "a", "1", cwd=shop)["project"] == "example.org/team/shop"
    assert cli_json("note", "b", "2", cwd=notes)["project"] is None
    assert cli_json("note", "c", "3", "--project", notes, cwd=shop)["project"] == str(notes.resolve())


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["note", "subject"], "needs value"),
        (["note", "floor", "-5"], "Put -- before"),
        (["note", "a", "b", "--memory-dir", ""], "It is empty"),
        (["note", "a", "b", "--project", "missing"], "does not exist"),
        (["recall", "--as-of", "soon"], "as_of"),
        (["recal"], "Did you mean 'recall'?"),
        (["reject", "cand-1"], 'No candidate "cand-1"'),
        (["organize", "--if-due", "--dry-run"], "no other option"),
    ],
)
def test_a_mistake_is_a_short_message_on_stderr(root, arguments, said):
    done = cli(*arguments, ok=False)
    assert said in done.stderr and len(done.stderr) < 300
    assert not done.stdout and not (root / "facts.yaml").exists()


def test_a_failed_result_is_printed_and_its_cause_named(root):
    write(root / "facts.yaml", "- fact: a\n  value: b\n- fact: [\n")
    done = cli("doctor", "--json", ok=False)
    assert not all(finding["ok"] for finding in json.loads(done.stdout)["findings"])
    assert done.stderr.startswith("dshmem: facts.yaml, line 3")


def test_every_commands_help_has_an_example_that_parses():
    context = click.Context(dshmem)
    commands = {name: dshmem.get_command(context, name) for name in dshmem.list_commands(context)}
    assert {"recall", "doctor", "ui"} < commands.keys()
    for name, command in commands.items():
        if not command.hidden:
            assert "Example: " in CliRunner().invoke(dshmem, [name, "--help"]).output, name
            command.make_context(name, shlex.split(re.search(rf"dshmem {name}([^<)|]*)", command.epilog)[1]))


def test_help_and_reads_import_nothing_heavy():
    for arguments in (["--help"], ["recall", "x"]):
        listing = cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": 1}).stderr
        imported = set(re.findall(r"\| +(\w+)$", listing, re.MULTILINE))
        assert "msgspec" in imported and not imported & {"flask", "waitress", "rich", "httpx", "mcp"}
    assert cli("--version").stdout == f"dshmem, version {version('dshmem')}\n"


def test_a_plugins_command_that_cannot_be_built_breaks_only_itself(home):
    write(home / "site/odd-1.dist-info/METADATA", "Name: odd\nVersion: 1\n")
    write(home / "site/odd-1.dist-info/entry_points.txt", "[dshmem]\nodd = odd\n")
    write(
        home / "site/odd.py",
        "from dshmem_core.plugin import Offer, hookimpl\n"
        "@hookimpl\n"
        "def dshmem_commands():\n"
        "    yield Offer('raises', build=lambda: 1 / 0, api=1)\n"
        "    yield Offer('shapeless', build=object, api=1)\n",
    )
    env = {"PYTHONPATH": home / "site"}
    listing = cli("--help", env=env).stdout
    assert re.search(r"raises +Unavailable", listing) and re.search(r"shapeless +Unavailable", listing)
    assert "ZeroDivisionError" in cli("raises", "--any", "thing", env=env, ok=False).stderr
    write(home / "other/config.yaml", "disable_plugins: [odd]\n")
    assert "No such command" in cli("--memory-dir", home / "other", "raises", env=env, ok=False).stderr


@pytest.mark.parametrize("encoding", ["cp1252", "gbk"])
def test_a_pipe_gets_utf8_whatever_the_locale(encoding):
    env = {"PYTHONIOENCODING": encoding}
    assert cli_json("note", "问候", "你好 🙂", env=env)["value"] == "你好 🙂"
    assert "问候: 你好 🙂" in cli("recall", env=env).stdout
    assert "没有🙂" in cli("reject", "没有🙂", env=env, ok=False).stderr


@posix
@pytest.mark.parametrize(("encoding", "shown"), [("cp1252", "?? ?"), ("gbk", "你好 ?")])
def test_a_terminal_gets_its_own_encoding(memory, encoding, shown):
    memory.note("greeting", "你好 🙂")
    status, output = on_terminal("recall", encoding=encoding)
    assert status == 0 and shown in output


@posix
@pytest.mark.parametrize("columns", [70, 130])
def test_a_table_aligns_chinese_and_fits_the_terminal(memory, columns):
    ids = [
        memory.note("发布分支", "用中文回答，提交信息用英文。" * 9, date="2026-03-02").data["id"],
        memory.note("a subject of a good many words " * 4, "uv", date="2026-03-03").data["id"],
    ]
    _, output = on_terminal("recall", columns=columns)
    lines = ESCAPES.sub("", output).splitlines()
    assert ESCAPES.search(output) and max(map(cells, lines)) <= columns
    starts = [cells(line[: found.start()]) for line in lines if (found := re.search("Since|2026-03-0", line))]
    assert len(starts) == 3 and len(set(starts)) == 1
    assert all(id in output for id in ids)


@posix
def test_a_table_dates_a_value_that_came_back_by_the_day_asked_for(memory):
    for day, value in (("2026-01-01", "pip"), ("2026-02-01", "uv"), ("2026-03-01", "pip")):
        memory.note("installer", value, date=day)
    _, output = on_terminal("recall", "--as-of", "2026-01-15")
    assert re.search(r"installer +pip +2026-01-01", ESCAPES.sub("", output))


@posix
@pytest.mark.parametrize("command", ["recall", "candidates", "brief"])
def test_stored_text_cannot_drive_the_terminal(memory, command):
    text = "[red]x[/red] :smile: \x1b]0;title\x07"
    memory.note("subject", text, tags=[text], note=text)
    memory.candidate(text, note=text)
    status, output = on_terminal(command, columns=200)
    assert status == 0 and "[red]x[/red] :smile:" in output
    assert "\x1b]" not in output and "\x07" not in output


@posix
def test_ctrl_c_ends_quietly_and_takes_the_progress_bar_down(home, model_server):
    write(home / "sessions/s.jsonl", json.dumps({"role": "user", "content": "We release from stable."}) + "\n")
    over = threading.Event()
    model_server.replies = [lambda request: over.wait(30) and "{}"]

    def interrupt(process):
        wait_for(lambda: model_server.requests)
        process.send_signal(signal.SIGINT)

    settings = {"DSHMEM_MODEL_URL": model_server.url, "DSHMEM_SESSIONS_DIR": str(home / "sessions")}
    status, output = on_terminal("organize", meanwhile=interrupt, DSHMEM_ORGANIZER_MODEL="scripted", **settings)
    over.set()
    assert status == 130 and "Organizing" in output and "Traceback" not in output
    assert output.rindex(SHOW_CURSOR) > output.rindex(HIDE_CURSOR)


@posix
@pytest.mark.parametrize("arguments", [["brief"], ["brief", "--json"], ["--help"]])
def test_a_closed_pipe_is_quiet(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([DSHMEM, *arguments], stdout=writer, stderr=subprocess.PIPE, timeout=60)
    os.close(writer)
    assert done.stderr == b""


@posix
def test_a_removed_working_directory_is_no_project(home):
    (gone := home / "gone").mkdir()
    script = 'rmdir "$PWD" && "$0" note a b --json'
    done = subprocess.run(["sh", "-c", script, DSHMEM], cwd=gone, capture_output=True, check=True)
    assert json.loads(done.stdout)["project"] is None


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bash"), reason="needs a recent bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("cand", ["candidate", "candidates"]), ("recall --as", ["--as-of"]), ("note --scope u", ["user"])],
)
def test_bash_completes_commands_options_and_choices(typed, offered):
    script = f"""eval "$("$0" completion bash)"
        COMP_WORDS=(dshmem {typed}); COMP_CWORD={len(typed.split())}
        _dshmem_completion "$0"; echo "${{COMPREPLY[@]}}" """
    assert subprocess.check_output(["bash", "-c", script, DSHMEM], text=True).split() == offered


@pytest.mark.skipif(os.name == "nt", reason="it needs a POSIX shell")
@pytest.mark.parametrize(
    ("line", "status"), [("hook </dev/null 2>&-", 0), ("recall --as-of never 2>&-", 1), ("brief --json >&-", 0)]
)
def test_what_is_meant_for_a_closed_stream_goes_to_no_other(line, status):
    done = subprocess.run(["sh", "-c", f'"$0" {line}', DSHMEM], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (status, b"", b"")
