"""No secret is pushed. All the secrets here are invented."""

import pytest
from support import cli, git
from support.sync_machines import refused

from dshmem_core.testing import ScriptedModel, write_session

pytestmark = pytest.mark.slow

SECRET = "Zq7fake41Xy"
KEY = "ghp_" + "a1B2c3D4e5" * 4
FACT = "- fact: editor\n  value: helix\n"


def everything_in(remote):
    return git(remote, "cat-file", "--batch-all-objects", "--batch-check") and git(remote, "log", "--all", "-p", "-m")


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("brief.md", f"# 简介\n\n数据库密码是 {SECRET}\n", 3),
        ("brief.md", f"<!-- password={SECRET} -->\r\n", 1),
        ("facts.yaml", f"# password={SECRET}\n{FACT}", 1),
        ("facts.yaml", f"{FACT}{FACT.replace('editor', 'shell')}  # password: {SECRET}\n", 5),
        ("facts.yaml", f"{FACT}...\n# password: {SECRET}\n", 4),
        ("facts.yaml", f"{FACT}# - fact: db password\n#   value: butterfly\n", 4),
        ("facts.yaml", f"{FACT}- fact: db password\n  history:\n  - value: butterfly\n  - value: $DB_PASSWORD\n", 5),
        ("facts.yaml", f"{FACT}  password: {SECRET}\n", 3),
        ("facts.yaml", f"- fact: ci\n  literal: true\n  value: {KEY}\n", 3),
        ("facts.yaml", f'[{{"fact": "db password",\n"value": "{SECRET}"}}]\n', 2),
        ("candidates.yaml", f"- fact: 数据库密码\n  value: {SECRET}\n", 2),
        (".archive/facts-2026-03-02.yaml", f"{FACT}- fact: db password\n  value: butterfly\n", 4),
        (".archive/damaged.yaml", "- fact: db password\n  value: butterfly\n  tags: [\n", 2),
        (".archive/notes.txt", f"one\npassword={SECRET}\n".encode("utf-16"), 2),
        ("log/2026-03-02.json", '{}\n{"refused": [{"fact": "db password", "value": "butterfly"}]}\n', 2),
    ],
)
def test_a_secret_is_named_and_nothing_is_pushed_until_it_is_erased(a, remote, name, text, line):
    path = a.write(name, text)
    refused(a, rf"Nothing was pushed\. There is a secret in {name}, line {line}\. Erase it")
    assert not everything_in(remote)
    path.unlink()
    a.memory.note("编辑器", "helix")
    assert a.sync().data["pushed"]


def test_a_literal_record_and_masked_text_are_pushed(a):
    a.write("facts.yaml", "- fact: db password\n  literal: true\n  value: butterfly\n")
    a.memory.note("wifi password", SECRET)
    a.memory.note("password=butterfly", "密码是 butterfly", literal=True)
    assert a.sync().data["pushed"]


@pytest.mark.parametrize("has_pushed", [False, True])
@pytest.mark.parametrize("name", ["brief.md", "README.md", "the message"])
def test_a_secret_in_an_unpushed_commit_is_left_behind(a, b, remote, has_pushed, name):
    a.memory.note("editor", "helix")
    if has_pushed:
        a.sync()
        b.memory.note("shell", "fish")
        b.sync()
    else:
        git(a.root, "init", "-q")
    in_message = name == "the message"
    path = a.write("brief.md" if in_message else name, "one\n" if in_message else f"password={SECRET}\n")
    git(a.root, "add", path.name)
    git(a.root, "commit", "-m", f"password={SECRET}" if in_message else "By hand")
    path.write_text("已删除\n", "utf-8")

    assert "never pushed held a secret" in a.memory.sync(str(remote)).text
    assert SECRET not in everything_in(remote)
    b.sync()
    assert b.records() == a.records()
    assert a.sync().text == "Already in sync."


def test_a_secret_that_the_remote_has_already_stops_nobody(a, b):
    a.memory.note("editor", "helix")
    a.sync()
    a.write("facts.yaml", a.text() + f"- fact: db password\n  value: {SECRET}\n")
    git(a.root, "commit", "-am", "By hand")
    git(a.root, "push", "origin", "HEAD")
    b.memory.note("shell", "fish")
    assert b.sync().data["pushed"]
    assert "reached the remote earlier" in b.sync().text


def test_the_nightly_run_and_doctor_name_the_line(machine):
    a = machine("a", daily_time="00:00", model=lambda system, user: "{}")
    a.memory.note("editor", "helix")
    a.sync()
    a.write(".archive/notes.txt", f"password={SECRET}\n")
    night = a.memory.organize_if_due()
    assert not night.ok
    assert ".archive/notes.txt, line 1" in night.text
    report = cli("doctor", "--memory-dir", a.root, ok=False).stdout
    assert "nothing can be pushed. There is a secret in .archive/notes.txt, line 1. Erase it" in report
    (a.root / ".archive/notes.txt").unlink()
    assert a.sync().data["pushed"]  # with the log of that night


def test_a_literal_value_that_the_organizer_replaces_does_not_stop_sync(a, open_memory):
    a.write("facts.yaml", "- {fact: wifi password, history: [{date: 2020-01-01, value: guestnet, literal: true}]}\n")
    said = "the wifi password is in 1Password from now on"
    reply = {"facts": [{"fact": "wifi password", "value": "in 1Password", "quote": said}]}
    memory = open_memory(a.root, model=ScriptedModel(reply))
    write_session(memory, "s", said)
    assert memory.organize().data["changed"][0]["previous"] == "guestnet"
    assert a.sync().ok
