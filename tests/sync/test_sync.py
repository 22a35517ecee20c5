"""Setting sync up, and what can go wrong with git, the remote and the files."""

import json
import os
import signal
import subprocess
import sys

import pytest
from support import DSHMEM, cli, cli_json, contents, git, history, repository, values, wait_for, write
from support.sync_machines import a, b, exchange, machine, remote  # noqa: F401

from dshmem_core import DshmemError

# ruff: noqa: F811

posix = pytest.mark.skipif(os.name == "nt", reason="needs shell hooks and signals")


def tracked(remote):
    return git(remote, "ls-tree", "-r", "--name-only", "HEAD").split()


def hook(remote, script):
    write(remote / "hooks/pre-receive", f"#!/bin/sh\n{script}\n").chmod(0o755)


def push_by_hand(remote, files):
    """Commit to the remote from a plain clone. A file's content is text, or a function that makes it."""
    clone = remote.with_name("clone")
    if not clone.exists():
        git(remote.parent, "clone", "-q", remote, clone)
    for name, content in files.items():
        (clone / name).unlink(missing_ok=True)
        content(clone / name) if callable(content) else write(clone / name, content)
    git(clone, "add", "-Af")
    git(clone, "commit", "-qm", "By hand")
    git(clone, "push", "-q", "origin", "HEAD")


def refused(side, match, remote=None):
    """The sync fails with this message, no file changes, and the memory still takes a note."""
    before = side.files()
    with pytest.raises(DshmemError, match=match):
        side.memory.sync(str(remote)) if remote else side.sync()
    assert side.files() == before
    side.memory.candidate("still usable")


def test_the_command_sets_up_once_and_a_second_machine_receives(remote, root, home):
    cli("note", "发布分支", "stable")
    assert "not set up" in cli("sync", ok=False).stderr and not (root / ".git").exists()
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
    assert b.files() == a.files() and git(remote, "log", "--format=%ae") == "test@example.org\n"


def test_machines_with_different_default_branches_share_one(a, b, remote, home):
    a.memory.note("editor", "vim")
    a.sync()
    write(home / ".gitconfig", "[init]\ndefaultBranch=trunk\n")
    b.memory.note("shell", "fish")
    exchange(b, a)
    assert len(values(a.memory)) == 2 and len(git(remote, "for-each-ref").splitlines()) == 1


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
    assert history(a.memory, "editor") == ["vim", "zed"] and tracked(remote) == ["README.md", "facts.yaml", "notes.txt"]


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
    assert not (root / ".git").exists() and cli_json("sync", remote)["pushed"]


def test_a_damaged_repository_can_be_set_up_again(a, b):
    a.memory.candidate("maybe")
    a.memory.note("editor", "vim")
    a.sync()
    a.memory.note("editor", "zed")
    a.write(".git/HEAD", "")
    refused(a, "delete that folder")
    (a.root / ".git").rename(a.root.with_name("trash"))
    exchange(a, b)
    assert history(b.memory, "editor") == ["vim", "zed"] and b.records("candidates.yaml")[0][1]["count"] == "1"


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
    assert git(remote, "for-each-ref") == "" and list(a.files()) == [name]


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
        return subprocess.check_output(["git", "-C", remote, *arguments], input=input, text=True).strip()

    a.memory.note("editor", "vim")
    a.sync()
    blob = make("hash-object", "-w", "--stdin", input="- fact: out\n  value: side\n")
    tree = make("mktree", input=f"100644 blob {blob}\tescaped.yaml\n")
    for _ in range(2):
        tree = make("mktree", input=f"040000 tree {tree}\t..\n")
    top = make("mktree", input=git(remote, "ls-tree", "HEAD") + f"040000 tree {tree}\tfacts\n")
    git(remote, "update-ref", "HEAD", git(remote, "commit-tree", top, "-p", "HEAD", "-m", "Odd").strip())
    a.sync()
    assert not list(home.rglob("escaped.yaml")) and values(a.memory) == {"editor": "vim"}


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
    before, inner = contents(outer / ".git"), machine("project/memory")
    inner.memory.note("editor", "vim")
    with pytest.raises(DshmemError, match="not set up"):
        inner.memory.sync()
    with monkeypatch.context() as patch:  # as in one of that repository's hooks
        patch.setenv("GIT_DIR", str(outer / ".git"))
        patch.setenv("GIT_INDEX_FILE", str(outer / ".git/index"))
        inner.sync()
    assert contents(outer / ".git") == before and tracked(remote) == ["facts.yaml"]


@pytest.mark.parametrize("where", ["project", "worktree"])
def test_a_memory_that_is_another_repositorys_checkout_is_refused(outer, machine, remote, where):
    git(outer, "worktree", "add", "-q", "../worktree")
    before, inner = contents(outer / ".git"), machine(where)
    inner.memory.note("editor", "vim")
    refused(inner, "never commits to", remote)
    assert contents(outer / ".git") == before


def test_a_secret_typed_by_hand_is_pointed_out(a):
    a.write("facts.yaml", "- fact: db\n  value: the password is hunter2xyz\n")
    assert "A secret typed into a memory file" in a.sync().text


# Dies just before the nth step that changes something: renaming or removing a file, committing or pushing.
DYING = """
import os, sys
from dshmem_core import Memory

def count(event, details, left=[int(sys.argv[2])]):
    is_git = event == "subprocess.Popen" and any(word in str(details[1]) for word in ("fast-import", "push"))
    if is_git or event == "os.rename" or (event == "os.remove" and os.path.exists(details[0])):
        left[0] -= 1
        if not left[0]:
            os._exit(9)

sys.addaudithook(count)
Memory(sys.argv[1]).sync()
"""


def test_a_sync_that_dies_at_any_step_loses_and_doubles_nothing(a, b):
    a.memory.candidate("maybe")
    exchange(a, b)
    for step in range(1, 100):
        for side in (a, b, b):
            side.memory.candidate("maybe")
        a.memory.note("editor", f"a{step}")
        b.memory.note("editor", f"b{step}")
        b.sync()
        status = subprocess.run([sys.executable, "-c", DYING, a.root, str(step)]).returncode
        assert f"a{step}" in history(a.memory, "editor")
        assert exchange(a, b).data["conflicts"] == []
        assert history(a.memory, "editor") == [f"{side}{n + 1}" for n in range(step) for side in "ab"]
        assert a.records("candidates.yaml")[0][1]["count"] == str(1 + 3 * step)
        if status != 9:
            break
    assert status == 0 and step > 7


@posix
def test_a_second_sync_is_turned_away_and_a_killed_one_leaves_no_lock(a, remote, home):
    a.sync()
    a.memory.note("editor", "vim")
    hook(remote, f"touch {home}/pushing; while [ -e {home}/pushing ]; do sleep 0.02; done; exit 1")
    with subprocess.Popen([DSHMEM, "sync", "--memory-dir", a.root]) as process:
        try:
            wait_for((home / "pushing").exists)
            refused(a, "Another sync")
        finally:
            process.send_signal(signal.SIGKILL)
    (home / "pushing").unlink()
    (remote / "hooks/pre-receive").unlink()
    write(a.root / ".git/HEAD.lock", "")
    assert a.sync().data["pushed"]


def test_the_nightly_run_syncs_only_once_that_is_set_up(a, b, remote):
    repository(a.root, origin=str(remote))
    a.memory.note("editor", "vim")
    assert "sync" not in a.memory.organize_if_due().data and git(remote, "for-each-ref") == ""
    b.sync()
    b.memory.note("shell", "fish")
    assert b.memory.organize_if_due().data["sync"]["pushed"] and "facts.yaml" in tracked(remote)
    assert b.memory.organize_if_due() is None


def test_a_failed_nightly_sync_is_logged(a, remote):
    a.sync()
    remote.rename(remote.with_name("away"))
    assert "The sync failed" in cli("organize", "--if-due", "--memory-dir", a.root, ok=False).stderr
    (log,) = a.root.glob("log/*.json")
    assert "git fetch failed" in json.loads(log.read_text().splitlines()[-1])["sync"]["error"]
