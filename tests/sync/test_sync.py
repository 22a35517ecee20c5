"""Setting sync up, and what can go wrong with git, the remote and the files."""

import subprocess

import pytest
from support import DSHMEM, cli, cli_json, contents, git, history, repository, values, write
from support.sync_machines import exchange, hook, posix, push_by_hand, refused, tracked

from dshmem_core import DshmemError

pytestmark = pytest.mark.slow


def test_the_command_sets_up_once_and_a_second_machine_receives(remote, root, home):
    cli("note", "发布分支", "stable")
    assert "not set up" in cli("sync", ok=False).stderr
    assert not (root / ".git").exists()
    assert cli("sync", "remote.git").stdout == "Synced: pushed our changes.\n"
    assert cli("sync", cwd=root).stdout == "Already in sync.\n"
    assert git(root, "status", "--porcelain") == ""
    assert cli_json("sync", remote, "--memory-dir", home / "b")["received"] == 1
    assert cli_json("recall", "发布", "--memory-dir", home / "b")["hits"][0]["value"] == "stable"


def test_an_empty_memory_and_an_empty_remote_are_in_sync(a):
    assert a.sync().text == "Already in sync."


def test_settings_the_ledger_the_index_and_stray_files_stay_here(a, remote):
    for name, text in {"config.yaml": "auto_recall: false\n", ".sessions.json": '{"ids": []}', ".env": "x"}.items():
        a.write(name, text)
    for number in range(4):
        a.memory.note(f"fact {number}", "x", tags=["git"])
    a.memory.organize()
    a.sync()
    assert (a.root / "facts/_index.yaml").exists()
    assert [name.rstrip("0123456789-.jsonyaml") for name in tracked(remote)] == [".archive/fact", "facts/git", "log/"]


def test_the_users_identity_is_used_and_their_line_ending_rules_are_not(a, b, remote, home):
    write(home / ".gitconfig", "[user]\nname=Test\nemail=test@example.org\n[core]\nautocrlf=true\n")
    a.write("facts.yaml", "- fact: editor\r\n  value: vim\r\n")
    exchange(a, b)
    assert b.files() == a.files()
    assert git(remote, "log", "--format=%ae") == "test@example.org\n"


def test_machines_with_different_default_branches_share_one(a, b, remote, home):
    a.memory.note("editor", "vim")
    a.sync()
    write(home / ".gitconfig", "[init]\ndefaultBranch=trunk\n")
    b.memory.note("shell", "fish")
    exchange(b, a)
    assert len(values(a.memory)) == 2
    assert len(git(remote, "for-each-ref").splitlines()) == 1


@pytest.mark.parametrize("other", ["backup", "main", "master"])
def test_a_branch_that_someone_adds_does_not_divide_the_machines(a, b, machine, remote, home, other):
    write(home / ".gitconfig", "[init]\ndefaultBranch=trunk\n")
    a.memory.note("editor", "vim")
    a.sync()
    write(home / ".gitconfig", "[init]\ndefaultBranch=master\n")
    b.sync()
    git(remote, "branch", other, "trunk")
    untouched = git(remote, "rev-parse", other)
    c = machine("c")
    for side in (c, b, a):
        side.memory.note(side.root.name, "x")
        side.sync()
    assert len(values(a.memory)) == 4
    assert git(remote, "rev-parse", other) == untouched


def test_the_remotes_default_branch_is_chosen_among_several(a, remote):
    push_by_hand(remote, {"README.md": "Memory\n"})
    git(remote, "branch", "-m", "trunk")
    git(remote, "branch", "backup")
    a.memory.note("editor", "vim")
    a.sync()
    assert "facts.yaml" in tracked(remote)


def test_a_plain_clone_syncs_and_other_files_on_the_remote_are_kept(a, machine, remote, home):
    push_by_hand(remote, {"README.md": "Memory\n"})
    a.memory.note("editor", "vim")
    a.sync()
    git(remote.with_name("clone"), "pull", "-q")
    push_by_hand(remote, {"notes.txt": ""})
    git(home, "clone", "-q", remote, "c")
    c = machine("c")
    c.memory.note("editor", "zed")
    exchange(c, a)
    assert history(a.memory, "editor") == ["vim", "zed"]
    assert tracked(remote) == ["README.md", "facts.yaml", "notes.txt"]


def test_an_unreachable_remote_is_tried_again_later(a, remote):
    a.memory.note("editor", "vim")
    away = remote.rename(remote.with_name("away"))
    refused(a, "git fetch failed.*remote.git.*local memory is whole")
    away.rename(remote)
    assert a.sync().data["pushed"]


def test_a_mistyped_remote_does_not_replace_a_working_one(a, home):
    a.sync()
    refused(a, "git fetch failed", home / "typo.git")
    assert a.sync().data["pushed"]


def test_a_remote_that_looks_like_an_option_is_only_an_address(a, home):
    a.memory.note("editor", "vim")
    refused(a, "git fetch failed", "--upload-pack=touch ran")
    assert not list(home.rglob("ran"))


@posix
def test_a_refused_push_gives_the_remotes_reason_once(a, remote, home):
    a.memory.note("editor", "vim")
    hook(remote, f"echo tried >> {home}/tries; echo 'the branch is protected' >&2; exit 1")
    refused(a, "git push failed.*the branch is protected")
    assert (home / "tries").read_text() == "tried\n"
    hook(remote, "")
    assert a.sync().data["pushed"]


@posix
def test_notes_go_on_during_a_push_and_a_lost_race_is_run_again(a, b, remote):
    b.memory.note("shell", "fish")
    b.sync()
    a.sync()
    a.memory.note("editor", "vim")
    b.memory.note("os", "debian")
    meanwhile = f"{DSHMEM} note pager less --memory-dir {a.root} && {DSHMEM} sync --memory-dir {b.root}"
    write(a.root / ".git/hooks/pre-push", f'#!/bin/sh\nrm "$0"; {meanwhile}\n').chmod(0o755)
    assert a.sync().data["received"] == 1
    b.sync()
    assert values(b.memory) == {"shell": "fish", "editor": "vim", "os": "debian", "pager": "less"}


def test_without_git_the_message_says_so(remote, root, home):
    cli("note", "editor", "vim")
    assert "Sync needs git" in cli("sync", remote, env={"PATH": home}, ok=False).stderr
    assert not (root / ".git").exists()
    assert cli_json("sync", remote)["pushed"]


def test_a_damaged_repository_can_be_set_up_again(a, b):
    a.memory.candidate("maybe")
    a.memory.note("editor", "vim")
    a.sync()
    a.memory.note("editor", "zed")
    a.write(".git/HEAD", "")
    refused(a, "delete that folder")
    (a.root / ".git").rename(a.root.with_name("trash"))
    exchange(a, b)
    assert history(b.memory, "editor") == ["vim", "zed"]
    assert b.records("candidates.yaml")[0][1]["count"] == "1"


DAMAGE = [
    ("facts.yaml", '- fact: editor\n  value: vim\n- fact: "shell\n', "facts.yaml, line 3"),
    ("facts.yaml", "<<<<<<< HEAD\n- fact: a\n  value: b\n=======\n>>>>>>> other\n", "facts.yaml, line"),
    ("facts/git.yaml", "fact: not a list\n", "facts/git.yaml, line 1"),
    ("candidates.yaml", b"- fact: \xff\n", "candidates.yaml, line 1"),
    ("brief.md", "发布分支".encode("gbk"), "brief.md, line 1"),
    ("brief.md", "Fine\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", "brief.md, line 2"),
]


@pytest.mark.parametrize(("name", "content", "place"), DAMAGE)
def test_damage_on_the_remote_is_named_and_does_not_arrive(a, remote, name, content, place):
    a.memory.note("editor", "vim")
    a.sync()
    push_by_hand(remote, {name: content})
    refused(a, f"On the remote, {place}")
    push_by_hand(remote, {name: "- fact: shell\n  value: fish\n"})
    assert a.sync().data["pushed"]


@pytest.mark.parametrize(("name", "content", "place"), DAMAGE)
def test_damage_here_is_named_and_does_not_leave(a, remote, name, content, place):
    a.write(name, content)
    with pytest.raises(DshmemError, match=f"{place}.*Nothing was synced"):
        a.sync()
    assert git(remote, "for-each-ref") == ""
    assert list(a.files()) == [name]


def test_the_remote_cannot_change_settings_or_add_other_files(a, remote):
    a.write("config.yaml", "auto_recall: false\n")
    a.memory.note("editor", "vim")
    a.sync()
    before = a.files()
    names = ("config.yaml", ".sessions.json", ".journal", "facts/_index.yaml", ".gitattributes", "facts/x/y.yaml")
    push_by_hand(remote, dict.fromkeys(names, "shard_threshold: 1\n"))
    a.sync()
    assert a.files() == before


@posix
@pytest.mark.parametrize("name", ["facts.yaml", "facts", "log/2026-05-04.json"])
def test_a_link_on_the_remote_is_refused(a, remote, home, name):
    a.memory.note("editor", "vim")
    a.sync()
    push_by_hand(remote, {"log/keep.md": "", name: lambda path: path.symlink_to(home / "outside")})
    refused(a, f"On the remote, {name}: a link")


def test_paths_that_climb_out_of_the_directory_are_never_written(a, remote, home):
    def make(*arguments, input):
        given = input.encode()  # as text, its line ends would be changed on Windows
        return subprocess.check_output(["git", "-C", remote, *arguments], input=given).decode().strip()

    a.memory.note("editor", "vim")
    a.sync()
    blob = make("hash-object", "-w", "--stdin", input="- fact: out\n  value: side\n")
    tree = make("mktree", input=f"100644 blob {blob}\tescaped.yaml\n")
    for _ in range(2):
        tree = make("mktree", input=f"040000 tree {tree}\t..\n")
    top = make("mktree", input=git(remote, "ls-tree", "HEAD") + f"040000 tree {tree}\tfacts\n")
    git(remote, "update-ref", "HEAD", git(remote, "commit-tree", top, "-p", "HEAD", "-m", "Odd").strip())
    a.sync()
    assert not list(home.rglob("escaped.yaml"))
    assert values(a.memory) == {"editor": "vim"}


def test_another_projects_remote_is_left_alone(a, remote):
    push_by_hand(remote, {"setup.py": "", "log/notes.md": ""})
    a.memory.note("editor", "vim")
    refused(a, "another project.*setup.py")
    assert tracked(remote) == ["log/notes.md", "setup.py"]


@pytest.fixture
def outer(home):
    folder = repository(home / "project", origin=str(home / "project.git"))
    write(folder / "main.py", "")
    write(folder / "brief.md", "")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Start")
    return folder


def test_a_memory_inside_another_repository_gets_its_own(outer, machine, remote, monkeypatch):
    before = contents(outer / ".git")
    inner = machine("project/memory")
    inner.memory.note("editor", "vim")
    with pytest.raises(DshmemError, match="not set up"):
        inner.memory.sync()
    with monkeypatch.context() as patch:  # as in one of that repository's hooks
        patch.setenv("GIT_DIR", str(outer / ".git"))
        patch.setenv("GIT_INDEX_FILE", str(outer / ".git/index"))
        inner.sync()
    assert contents(outer / ".git") == before
    assert tracked(remote) == ["facts.yaml"]


@pytest.mark.parametrize("where", ["project", "worktree"])
def test_a_memory_that_is_another_repositorys_checkout_is_refused(outer, machine, remote, where):
    git(outer, "worktree", "add", "-q", "../worktree")
    before = contents(outer / ".git")
    inner = machine(where)
    inner.memory.note("editor", "vim")
    refused(inner, "never commits to", remote)
    assert contents(outer / ".git") == before


@posix
def test_only_names_that_every_system_can_hold_are_sent(a, remote):
    sent = [".archive/notes.v2.txt", "log/2026-05-04.json", "log/console.md"]
    kept_here = [".archive/removed-by-sync-x.yaml", ".archive/sessions-1.json", ".archive/no-suffix", "log/x.txt"]
    unportable = ["log/CON.md", "log/lpt1.old.md", "log/a:b.md", "log/ space.md", f"log/{'x' * 121}.md"]
    for name in sent + kept_here + unportable:
        a.write(name, "{}\n")
    a.sync()
    assert tracked(remote) == sent
