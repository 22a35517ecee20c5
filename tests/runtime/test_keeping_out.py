"""The setting `exclude`, and `#nomem`. All that is said here is invented."""

import json
import os

import pytest
from support import cli, contents, git, repository, values, write
from support.agent_logs import claude_line, claude_log, codex_event, codex_line, codex_log, lines

from dshmem_core import DshmemError
from dshmem_core.plugin import Log, Message, Offer, Session, hookimpl
from dshmem_core.testing import ScriptedModel

SAID = "项目代号 the codename is zebrafish"
LEARNT = {
    "facts": [{"fact": "codename", "value": "zebrafish", "quote": "the codename is zebrafish"}],
    "candidates": [{"fact": "may like fish", "quote": "the codename is zebrafish"}],
    "brief": "The codename is zebrafish [files:s#1]",
}
posix = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")


def session(home, *texts, cwd="", role="user"):
    records = [{"role": "user", "content": SAID, "cwd": str(cwd)}, *({"role": role, "content": one} for one in texts)]
    return write(home / "sessions/s.jsonl", lines(records))


def is_found(memory):
    return bool(memory.source("zebrafish", all_projects=True).data["messages"])


def is_cached(home):
    return any(b"zebrafish" in data for data in contents(home / "cache").values())


def prompt(text, folder, id="s1"):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": id, "cwd": str(folder), "prompt": text}
    return cli("hook", "--host", "claude-code", "--plain", input=json.dumps(event)).stdout


@pytest.fixture
def shop(home):
    return repository(home / "clients/shop", "git@example.org:Acme/Shop.git")


@pytest.mark.parametrize(
    ("entry", "is_excluded"),
    [
        ("example.org/acme/shop", True),
        ("https://example.org/ACME/shop.git", True),
        ("git@example.org:acme/*", True),
        ("acme/shop", True),
        ("~/clients", True),
        ("~/clients/*", True),
        ("~/**/shop/", True),
        ("~/client", False),
        ("", False),
        ("example.org/acme/sho", False),
        ("example.org/other/*", False),
    ],
)
def test_an_excluded_place_is_not_read_and_stores_nothing(open_memory, home, shop, entry, is_excluded):
    session(home, cwd=shop / "src")
    model = ScriptedModel({})
    memory = open_memory(exclude=[entry], model=model)
    memory.organize()
    assert bool(model.prompts) == is_found(memory) == (not is_excluded)
    there = memory.view(cwd=shop / "src")
    assert ("`exclude`" in there.snapshot()) == is_excluded
    if is_excluded:
        assert not memory.source(ref="files:s#1").data["messages"]
        for tool, arguments in {
            "memory_note": {"fact": "a", "value": "b", "scope": "user"},
            "memory_candidate": {"fact": "a"},
            "memory_promote": {"fact": "a"},
        }.items():
            with pytest.raises(DshmemError, match=r"Nothing was stored.*`exclude`"):
                there.call(tool, arguments)


@posix
@pytest.mark.parametrize("entry", ["example.org/acme/shop", "~/clients/shop", "~/links/*"])
def test_worktrees_links_and_nested_repositories_count(open_memory, home, shop, entry):
    git(shop, "commit", "--allow-empty", "-m", "start")
    git(shop, "worktree", "add", home / "elsewhere")
    (home / "links").mkdir()
    (home / "links/one").symlink_to(shop)
    nested = repository(shop / "vendor/lib", "https://example.org/other/lib")
    for folder in (shop, home / "elsewhere", home / "links/one", nested):
        with pytest.raises(DshmemError, match="exclude"):
            open_memory(exclude=[entry], cwd=folder).note("a", "b")


def test_the_command_refuses_in_a_plain_folder_with_a_space(home):
    folder = home / "客户 [a] files"
    folder.mkdir()
    assert "`exclude`" in cli("note", "a", "b", cwd=folder, env={"DSHMEM_EXCLUDE": folder}, ok=False).stderr


def test_adding_the_setting_erases_the_index_and_removing_it_lets_sessions_in(open_memory, home, root, shop):
    session(home, cwd=shop)
    memory = open_memory(model=ScriptedModel(LEARNT))
    assert is_found(memory) and is_cached(home)
    write(root / "config.yaml", "exclude: [~/clients]\n")
    assert memory.organize().data["sessions_skipped"][0]["why"] == "in an excluded project or folder"
    assert not is_cached(home) and not is_found(memory) and not memory.organize_due()
    write(root / "config.yaml", "")
    assert is_found(memory) and memory.organize().data["added"]


def test_an_excluded_log_is_opened_no_further_than_its_folder(open_memory, home, shop):
    path = session(home, cwd=shop)
    write(path, path.read_bytes() + b"damaged\n{}\n")
    assert not open_memory(exclude=[str(shop)]).source("zebrafish").data["warnings"]


def test_a_session_that_enters_an_excluded_folder_is_kept_out_whole(open_memory, home, shop):
    later = claude_line("user", "now here", cwd=str(shop))
    claude_log(home, [claude_line("user", SAID), later], cwd=str(shop.parent))
    assert not is_found(open_memory(hosts=["claude-code"], exclude=[str(shop)]))


@pytest.mark.parametrize(
    ("text", "is_private"),
    [
        ("#nomem", True),
        ("please (#NoMem).", True),
        ("这个＃nomem不要记", True),
        ("＃ｎｏｍｅｍ", True),
        ("看 https://example.org/a，#nomem", True),
        ("#nomemory", False),
        ("https://example.org/文档#nomem", False),
        ("page.html#nomem", False),
        ("<dshmem>\n#nomem\n</dshmem> hello", False),
    ],
)
def test_what_counts_as_the_tag(memory, home, text, is_private):
    session(home, text)
    assert is_found(memory) != is_private


@pytest.mark.parametrize("role", ["assistant", "tool", "system"])
def test_only_the_person_can_make_a_session_private(memory, home, role):
    session(home, "#nomem", role=role)
    assert is_found(memory)


def test_a_late_tag_erases_the_index_closes_refs_and_is_told_by_doctor(open_memory, home):
    session(home)
    memory = open_memory(model=ScriptedModel(LEARNT))
    memory.organize()
    memory.view(session="s").note("编辑器", "helix")
    assert is_found(memory)
    session(home, "#nomem")

    report = cli("doctor", env={"DSHMEM_SESSIONS_DIR": home / "sessions"}, ok=False).stdout
    for named in ('fact "codename: zebrafish"', 'candidate "may like fish"', "brief.md, line", 'fact "编辑器"'):
        assert named in report
    assert not list((home / "cache").glob("*/messages*"))
    assert not is_found(memory)
    assert "zebrafish" not in str(memory.source(ref="files:s#1"))


def test_an_open_ticket_is_void_and_the_session_is_never_the_last(memory, home):
    session(home)
    ticket = memory.organize().data["ticket"]
    assert "last session" in memory.brief().text.lower()
    session(home, "#nomem")
    with pytest.raises(DshmemError, match="stale"):
        memory.organize(ticket=ticket, reply=json.dumps(LEARNT))
    assert memory.organize().data["status"] == "nothing_new"
    assert "last session" not in memory.brief().text.lower()


@pytest.mark.parametrize(
    "first",
    [
        claude_line("user", "#nomem", forkedFrom={"sessionId": "parent"}),
        claude_line("user", "#nomem", sessionId="parent"),
        claude_line("user", "<command-name>/review</command-name><command-args>#nomem</command-args>"),
    ],
)
def test_a_tag_in_a_claude_code_fork_or_command_counts(open_memory, home, first):
    claude_log(home, [first, claude_line("user", SAID)])
    memory = open_memory(hosts=["claude-code"], session="s1", cwd=home)
    assert "private" in memory.snapshot()
    assert not is_found(memory.view(session=""))


def test_a_tag_in_a_codex_fork_counts(open_memory, home):
    copied = [codex_line("turn_context", turn_id="019df0b0-0000-7000-8000-000000000001"), codex_event("user", "#nomem")]
    own = [codex_line("turn_context", turn_id="019df0d0-0000-7000-8000-000000000001"), codex_event("user", SAID)]
    codex_log(home, copied + own, forked_from_id="parent")
    assert not is_found(open_memory(hosts=["codex"]))


def test_a_tag_in_a_dsh_fork_counts(open_memory, home):
    def typed(seq, text):
        return {"type": "user/message", "seq": seq, "time": 1e12, "data": {"source": {"kind": "user"}, "content": text}}

    events = [typed(1, "#nomem"), {"type": "session/end-seed", "data": {"inherited": True}}, typed(3, SAID)]
    write(home / ".dsh/sessions/p/s/session.v4.jsonl", lines([{"type": "session", "version": 4}, *events]))
    assert open_memory(host="dsh").organize().data["sessions_skipped"] == [
        {"session": "dsh:s", "why": "private (#nomem)"}
    ]


def test_another_package_s_host_needs_to_do_nothing(open_memory, home, shop):
    said = {"tagged": Message(2, "user", "#nomem"), "excluded": Message(2, "user", "hello", cwd=str(shop))}

    class Diary:
        def logs(self, settings):
            return [Log(id, modified="2026-05-04T02:00:00Z") for id in said]

        def read(self, log):
            return Session([Message(1, "user", SAID), said[log.id]])

        @hookimpl
        def dshmem_hosts(self):
            yield Offer("diary", build=Diary, api=1)

    assert not is_found(open_memory(plugins=[Diary()], hosts=["diary"], exclude=["acme/shop"]))


def test_the_hook_records_the_tag_at_once_and_the_tools_refuse(open_memory, home, shop):
    claude_log(home, [claude_line("user", SAID)], cwd=str(shop))
    server = open_memory(host="claude-code", hosts=["claude-code"], cwd=shop)  # which is not told the session
    assert is_found(server)
    assert not prompt("<task-notification>#nomem</task-notification>", shop)
    assert "do not note anything" in prompt("别记 #nomem", shop)
    assert not is_found(server) and not is_cached(home)
    for caller in (server, server.view(session="s1")):
        with pytest.raises(DshmemError, match=r"Nothing was stored\. This session is private"):
            caller.note("a", "b", scope="user")

    prompt("another session", shop, id="s2")
    server.note("a", "b")
    assert values(server) == {"a": "b"}


def test_the_tag_is_heard_with_auto_recall_off(open_memory):
    memory = open_memory(auto_recall=False, session="s")
    memory.snapshot()
    assert "private" in memory.auto_recall("#nomem")
    assert "private" in memory.snapshot()


@pytest.mark.parametrize("told_by", ["hook", "log"])
def test_an_agent_that_enters_an_excluded_subfolder_can_note_no_more(open_memory, home, root, shop, told_by):
    write(root / "config.yaml", "hosts: [claude-code]\nexclude: [~/clients/shop/私密]\n")
    inside = write(shop / "私密/README", "").parent
    server = open_memory(cwd=shop, host="claude-code")
    prompt("hello", shop)
    server.note("port", "80")
    if told_by == "hook":
        prompt("go on", inside)
    else:
        claude_log(home, [claude_line("user", "hi", cwd=str(shop)), claude_line("assistant", "ok", cwd=str(inside))])
    with pytest.raises(DshmemError, match="`exclude`"):
        server.note("codename", "zebrafish")
    prompt("hello", shop, id="s2")
    server.note("port", "81")
