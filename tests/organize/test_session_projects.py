"""Which project a session belongs to, and that an agent is shown only its own project's. All logs are invented."""

import json
import shutil
import time

import pytest
from support import cli, cli_json, git, remove_tree, repository, values, write
from support.agent_logs import claude_line, claude_log, codex_event, codex_log, lines

from dshmem_core import InputError
from dshmem_core.testing import ScriptedModel, write_session

SHOP = "example.org/acme/shop"
BANK = "example.org/other/bank"
RULE = "以后发布分支叫 stable"
REPLY = {"facts": [{"fact": "发布分支", "value": "stable", "quote": RULE}]}
HOSTS = ["dsh", "files", "claude-code", "codex"]


@pytest.fixture
def shop(home):
    return repository(home / "shop", f"https://{SHOP}.git")


@pytest.fixture
def bank(home):
    return repository(home / "bank", f"https://{BANK}.git")


@pytest.fixture
def memory(open_memory):
    return open_memory(hosts=HOSTS, host="claude-code")


@pytest.fixture
def filed_under(open_memory):
    """Organizes every session with `REPLY`, and returns the project that the fact went to."""

    def run():
        scripted = ScriptedModel(REPLY)
        (added,) = open_memory(hosts=HOSTS, model=scripted, organizer_provider="any").organize().data["added"]
        return added["project"]

    return run


def found(memory, folder, **arguments):
    return memory.view(cwd=folder).source("stable", **arguments).data["total"]


def replace_with_bank(folder):
    remove_tree(folder)
    time.sleep(0.03)  # file times move in ticks
    repository(folder, f"https://{BANK}.git")


def dsh_log(home, cwd, *events):
    header = {"type": "session", "version": 4, "id": "d1", "cwd": str(cwd)}
    numbered = [{"seq": seq, "time": 1_777_860_000_000} | event for seq, event in enumerate(events)]
    write(home / ".dsh/sessions/--x--/d1/session.v4.jsonl", lines([header, *numbered]))


def dsh_says(text):
    return {"type": "user/message", "data": {"source": {"kind": "user"}, "content": [{"type": "text", "text": text}]}}


def dsh_moves(folder):
    return {"type": "working-directory/change", "data": {"cwd": str(folder)}}


# Which project


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit"])
def test_a_session_that_the_hook_saw_outlasts_its_worktree(memory, home, shop, filed_under, event):
    git(shop, "commit", "--allow-empty", "-m", "first")
    git(shop, "worktree", "add", home / "tree")
    fields = {"hook_event_name": event, "session_id": "s1", "cwd": str(home / "tree"), "prompt": "hi"}
    memory.ready(wait=True)
    cli("hook", "--host", "claude-code", input=json.dumps(fields))
    claude_log(home, [claude_line("user", RULE)], cwd=str(home / "tree"))
    git(shop, "worktree", "remove", home / "tree")
    shutil.rmtree(home / "cache")
    assert (filed_under(), found(memory, shop)) == (SHOP, 1)


def test_codex_names_the_remote_of_a_worktree_that_is_gone(memory, home, root, shop, filed_under):
    url = "https://me:hunter2@example.org/acme/shop.git"
    codex_log(home, [codex_event("user", RULE)], cwd=str(home / "gone"), git={"repository_url": url})
    assert (filed_under(), found(memory, shop)) == (SHOP, 1)
    assert not any(b"hunter2" in path.read_bytes() for path in (root / ".seen").iterdir())


@pytest.mark.parametrize("is_gone", [True, False])
def test_codex_may_name_a_folder_as_the_remote(memory, home, filed_under, is_gone):
    url = f"file://{home}/srv/shop.git"
    clone = repository(home / "clone", url)
    cwd = home / "gone" if is_gone else clone
    codex_log(home, [codex_event("user", RULE)], cwd=str(cwd), git={"repository_url": url})
    assert filed_under() == memory.view(cwd=clone).project


def test_the_remote_of_a_home_folder_in_git_is_no_project(home, filed_under):
    git(home, "init")
    codex_log(home, [codex_event("user", RULE)], cwd=str(home), git={"repository_url": "git@example.org:me/dotfiles"})
    assert filed_under() == ""


def test_claude_code_names_the_checkout_of_a_worktree_that_is_gone(memory, home, shop, filed_under):
    tree = {"originalCwd": str(shop), "worktreePath": str(home / "gone")}
    records = [claude_line("user", RULE), {"type": "worktree-state", "worktreeSession": tree}]
    claude_log(home, records, cwd=str(home / "gone"))
    assert (filed_under(), found(memory, shop)) == (SHOP, 1)


@pytest.mark.parametrize("seen", ["live", "in its log", "never"])
def test_another_clone_at_the_same_path_gets_nothing(memory, home, shop, filed_under, seen):
    claude_log(home, [claude_line("user", RULE)], cwd=str(shop))
    if seen == "live":
        memory.view(cwd=shop, session="s1").snapshot()
    elif seen == "in its log":
        assert found(memory, shop) == 1
    replace_with_bank(shop)
    assert found(memory, shop) == 0
    assert filed_under() == (f"{shop}#earlier" if seen == "never" else SHOP)
    assert values(memory.view(cwd=shop)) == {}


def test_a_repository_without_a_remote_is_kept_apart_from_the_next_at_its_path(memory, home, filed_under):
    folder = repository(home / "work")
    git(folder, "commit", "--allow-empty", "-m", "first")
    memory.view(cwd=folder, session="s1").snapshot()
    claude_log(home, [claude_line("user", RULE)], cwd=str(folder))
    replace_with_bank(folder)
    assert filed_under() == str(folder)
    assert (found(memory, folder), values(memory.view(cwd=folder))) == (0, {})


def test_a_checkout_keeps_its_sessions_when_its_origin_changes(memory, home, shop, filed_under):
    memory.view(cwd=shop, session="s1").snapshot()
    claude_log(home, [claude_line("user", RULE)], cwd=str(shop))
    git(shop, "remote", "set-url", "origin", "git@example.org:acme/store.git")
    assert (filed_under(), found(memory, shop)) == ("example.org/acme/store", 1)


def test_a_session_of_an_earlier_checkout_can_be_linked_to_its_project(memory, home, shop, filed_under):
    claude_log(home, [claude_line("user", RULE)], cwd=str(shop))
    replace_with_bank(shop)
    clone = repository(home / "clone", f"https://{SHOP}.git")
    memory.link_projects(filed_under(), clone)
    assert (found(memory, clone), values(memory.view(cwd=clone))) == (1, {"发布分支": "stable"})


def test_a_folder_that_is_put_under_git_later_keeps_its_sessions(memory, home):
    write(home / "thesis" / "draft.md", "text")
    claude_log(home, [claude_line("user", RULE)], cwd=str(home / "thesis"))
    git(home / "thesis", "init")
    assert found(memory, home / "thesis") == 1


@pytest.mark.parametrize("is_seen", [True, False])
@pytest.mark.parametrize("to", ["shop/vendor/lib", "beside"])
def test_a_cd_into_another_repository_leaves_the_project_as_it_was(memory, home, shop, filed_under, to, is_seen):
    library = repository(home / to, "https://example.org/x/lib.git")
    if is_seen:
        memory.view(cwd=shop, session="s1").snapshot()
    claude_log(home, [claude_line("user", "hello", cwd=str(shop)), claude_line("user", RULE, cwd=str(library))])
    assert filed_under() == memory.view(cwd=library, session="s1").project == SHOP
    assert (found(memory, shop), found(memory, library)) == (2, 0)  # the match and its neighbour


@pytest.mark.parametrize(("start", "project"), [("shop", SHOP), ("", BANK)])
def test_notes_and_organized_facts_agree_after_dsh_changes_folder(
    open_memory, home, shop, bank, filed_under, start, project
):
    live = open_memory(host="dsh", session="d1")
    for folder in (home / start, bank):
        live.view(cwd=folder).snapshot()
    dsh_log(home, home / start, dsh_moves(bank), dsh_says(RULE))
    assert live.view(cwd=bank).project == filed_under() == project


def test_a_programs_session_may_serve_several_folders(open_memory, shop, bank):
    memory = open_memory(cwd=shop, session="main")
    memory.snapshot()
    assert memory.view(cwd=repository(shop / "vendor" / "lib")).project == SHOP
    assert memory.view(cwd=bank).project == BANK


def test_two_hosts_may_use_one_id(open_memory, shop, bank):
    open_memory(host="codex", cwd=shop, session="1").snapshot()
    assert open_memory(host="dsh", cwd=bank, session="1").project == BANK


def test_the_record_is_bounded_and_survives_damage(memory, root, shop, bank, monkeypatch):
    monkeypatch.setattr("dshmem_core.runtime.seen_sessions.MAX_FILE_BYTES", 2_000)
    for folder in [shop, bank] * 20:
        memory.view(cwd=folder, session="会话").snapshot(new_session=True)
    (record,) = (root / ".seen").glob("??")
    assert record.stat().st_size <= 2_000
    record.write_bytes(record.read_bytes()[:-9] + b"\xff")
    memory.view(cwd=bank, session="会话").snapshot(new_session=True)
    assert memory.view(cwd=shop.parent / "elsewhere", session="会话").project == BANK


# Who is shown it


def test_a_session_in_the_home_folder_is_searched_only_outside_projects(memory, home, shop):
    claude_log(home, [claude_line("user", RULE)], cwd=str(home))
    assert (found(memory, shop), found(memory, shop, all_projects=True), found(memory, home)) == (0, 1, 1)


def test_a_programs_session_that_names_no_folder_is_searched_everywhere(memory, shop):
    write_session(memory, "s", RULE)
    assert found(memory, shop) == 1


@pytest.mark.parametrize("caller", ["shop", ""])
def test_a_request_in_two_steps_holds_only_the_callers_project(memory, home, root, shop, bank, caller):
    claude_log(home, [claude_line("user", RULE)], id="theirs", cwd=str(bank))
    claude_log(home, [claude_line("user", "we use pnpm")], id="ours", cwd=str(home / caller))
    write(home / ".claude/projects/-bank/damaged.jsonl", lines([{"type": "new-kind"}]))
    memory.view(cwd=bank, session="damaged").snapshot()
    memory.view(cwd=bank).note("vault", "basement")
    write(root / "brief.md", f"## project: {BANK}\n- the merger\n")
    agent = memory.view(cwd=home / caller)

    request = agent.organize()
    done = agent.organize(ticket=request.data["ticket"], reply='{"facts": []}')
    assert "we use pnpm" in request.text
    assert "ticket" not in done.data
    for word in (RULE, "basement", "merger", "theirs", "damaged"):
        assert word not in repr((request, done))

    theirs = agent.organize(all_projects=True).data
    assert RULE in theirs["prompt"]
    with pytest.raises(InputError, match="another project's"):
        agent.organize(ticket=theirs["ticket"], reply=json.dumps(REPLY))
    assert agent.organize(ticket=theirs["ticket"], reply=json.dumps(REPLY), all_projects=True).data["added"]


def test_a_model_organizes_every_project_but_the_report_and_the_refs_keep_to_one(open_memory, shop, bank):
    memory = open_memory(model=ScriptedModel(REPLY), cwd=shop)
    log = write_session(memory, "theirs", RULE, cwd=str(bank))
    report = memory.organize()
    assert "Other projects: 1 session read" in report.text
    assert "stable" not in repr(report)
    assert "theirs" not in repr(report)
    assert values(memory.view(cwd=bank)) == {"发布分支": "stable"}
    assert memory.runs()[0]["added"]

    for _ in ("from the log", "from the stored quote"):
        assert "stable" not in repr(memory.source(ref="files:theirs#1"))
        assert RULE in memory.source(ref="files:theirs#1", all_projects=True).text
        assert RULE in memory.view(cwd=bank).source(ref="files:theirs#1").text
        log.unlink(missing_ok=True)


def test_the_last_session_and_the_notice_are_the_projects_own(memory, home, shop, bank):
    claude_log(home, [claude_line("user", RULE)], cwd=str(bank))
    in_shop, in_bank = memory.view(cwd=shop), memory.view(cwd=bank)
    assert ("2026-05-04" in in_shop.snapshot(), in_shop.organize_due()) == (False, False)
    assert ("2026-05-04" in in_bank.snapshot(), in_bank.organize_due()) == (True, True)

    claude_log(home, [claude_line("user", "we use pnpm")], id="s2", cwd=str(shop))
    in_shop.organize(ticket=in_shop.organize().data["ticket"], reply='{"facts": []}')
    assert (in_shop.organize_due(), in_bank.organize_due()) == (False, True)


def test_another_projects_candidate_is_not_promoted_by_its_id(memory, shop, bank):
    id = memory.view(cwd=bank).candidate("may merge in May").data["id"]
    with pytest.raises(InputError, match="another project's"):
        memory.view(cwd=shop).promote(id)
    assert "may merge" in memory.view(cwd=shop).promote(id, all_projects=True).text


def test_what_a_model_puts_in_the_general_brief_stays_in_the_project(open_memory, root, shop, bank):
    write(root / "brief.md", f"- writes in Chinese\n\n## project: {BANK}\n- old line\n")
    memory = open_memory(model=ScriptedModel({"brief": "- writes in Chinese\n- 正在准备并购 [files:s#1]"}))
    write_session(memory, "s", "我们正在准备并购", cwd=str(bank))
    memory.organize()
    assert "- old line\n> - 正在准备并购 [files:s#1]" in memory.view(cwd=bank).snapshot()
    assert "并购" not in memory.view(cwd=shop).snapshot()
    assert "writes in Chinese" in memory.view(cwd=shop).snapshot()


# Whose logs


def test_only_a_memory_that_dsh_uses_reads_its_logs(open_memory, home, root):
    dsh_log(home, home, dsh_says(RULE))
    other = home / "other"
    assert found(open_memory(root), home) == 1
    assert found(open_memory(other), home) == 0
    assert found(open_memory(other, hosts=["dsh"]), home) == found(open_memory(other, host="dsh"), home) == 1

    cli("install", "claude-code", "--memory-dir", home / "third")
    assert found(open_memory(home / "third"), home) == 0

    write(home / ".dsh/profiles/web/package.json", json.dumps({"dsh": {"profile": {"bundles": ["dshmem"]}}}))
    write(home / ".dsh/profiles/web/cordis.patch.yml", "- id: dshmem\n  config:\n    memory_dir: ~/other\n")
    assert cli_json("source", "stable", "--memory-dir", other)["total"] == 1


def test_an_agent_organizes_its_part_of_a_session_that_began_at_home(memory, home, root, shop):
    records = [claude_line("user", "在家闲聊", cwd=str(home)), claude_line("user", RULE, cwd=str(shop))]
    claude_log(home, records)
    agent = memory.view(cwd=shop)
    request = agent.organize().data
    assert (RULE in request["prompt"], "在家闲聊" in request["prompt"]) == (True, False)
    assert agent.organize(ticket=request["ticket"], reply=json.dumps(REPLY)).data["added"][0]["project"] == SHOP
    assert agent.organize().data["status"] == "nothing_new"
    ledger = json.loads((root / ".sessions.json").read_text("utf-8"))
    write(root / ".sessions.json", json.dumps(ledger | {"organized": {}}))  # as on the next day
    assert not agent.organize_due()

    claude_log(home, [*records, claude_line("user", "we use pnpm", cwd=str(shop))])
    prompts = []
    result = memory.organize(all_projects=True).data
    while "ticket" in result:
        prompts.append(result["prompt"])
        result = memory.organize(ticket=result["ticket"], reply='{"facts": []}', all_projects=True).data
    assert [("在家闲聊" in one, "we use pnpm" in one) for one in prompts] == [(True, False), (False, True)]


def test_a_session_that_changes_the_origin_is_not_shown_to_the_old_address(memory, home, shop):
    live = memory.view(cwd=shop, session="s1")
    live.snapshot()
    git(shop, "remote", "set-url", "origin", f"https://{BANK}")
    live.auto_recall(RULE)
    claude_log(home, [claude_line("user", RULE)], cwd=str(shop))
    assert (found(memory, shop), found(memory, repository(home / "template", f"https://{SHOP}"))) == (1, 0)
