"""A full disk, files that may not be read or written, permissions and symlinks."""

import os
import shutil
import signal
import stat
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from support import DSHMEM, contents, values, write
from support.children import Child, die, facts_text, forks, on_disk, recalled

from dshmem_core import DshmemError, Memory

pytestmark = [forks, pytest.mark.skipif(os.name == "nt", reason="needs POSIX users, modes, limits and links")]
NOBODY = 65534


@pytest.fixture
def place():
    """A folder that an ordinary user can reach, unlike those of pytest when root runs it."""
    with TemporaryDirectory() as folder:
        yield Path(folder)


def as_ordinary_user(place, job):
    """Permissions do not bind root, so root hands `place` to another user and runs `job` as that one."""

    def child():
        if os.getuid() == 0:
            with Memory(place / "warm", cache_dir=place / "warm cache") as warm:  # imports, while Python can be read
                warm.note("a", "b")
                warm.organize()
                warm.recall("a")
            memory = Memory(place / "memory", cache_dir=place / "cache")
            for path in (place, *place.rglob("*")):
                os.chown(path, NOBODY, NOBODY)
            os.setgid(NOBODY)
            os.setuid(NOBODY)
            return job(memory)
        return job(Memory(place / "memory", cache_dir=place / "cache"))

    return Child(child).result()


def refusal(call, *arguments):
    with pytest.raises(DshmemError) as caught:
        call(*arguments)
    return str(caught.value)


def test_a_full_disk_refuses_writes_clearly_and_reads_go_on(root, open_memory):
    import resource

    write(root / "facts.yaml", facts_text(90))
    before = contents(root)

    def job():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
        memory = Memory(root)
        assert "File too large" in refusal(memory.note, "new", "value")
        assert len(values(memory)) == 90 and contents(root) == before
        assert "File too large" in memory.organize().text and on_disk(root) == recalled(memory)
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        return memory.note("new", "value").data["status"]

    assert Child(job).result() == "created"
    assert len(values(open_memory())) == 91 and (root / "facts.yaml").read_bytes().startswith(before["facts.yaml"])


def test_a_disk_with_no_block_left_fails_no_read_and_crashes_nothing(home):
    """Unlike a size limit, this lets the cache's mapped file grow a hole, which kills the process that touches it."""
    (disk := home / "disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = 'mount -t tmpfs -o size=512k tmpfs "$0"'
    if not shutil.which("unshare") or subprocess.run([*private, mount, disk], capture_output=True).returncode:
        pytest.skip("cannot mount a small file system here")
    fill = 'head -c 1M /dev/zero >>"$0/filler"'  # more than once, since a cache that is thrown away makes room
    script = f'{mount} || exit; "$1" note a b; {fill}; "$1" recall; {fill}; "$1" note c d; {fill}; "$1" recall; '
    script += 'rm "$0/filler"; "$1" note c d'
    env = os.environ | {"DSHMEM_MEMORY_DIR": str(disk / "memory"), "DSHMEM_CACHE_DIR": str(disk / "cache")}
    done = subprocess.run([*private, script, disk, DSHMEM], env=env, capture_output=True, encoding="utf-8")
    assert "No space left on device. Nothing stored was lost." in done.stderr
    assert done.stdout.count("1 fact:\n- a: b") == 2 and "Created c: d" in done.stdout


@pytest.mark.parametrize("locked", ["memory", "memory/facts.yaml"])
@pytest.mark.parametrize("used_before", [False, True])
def test_what_is_read_only_is_read_and_never_written(place, locked, used_before):
    write(place / "memory/facts.yaml", facts_text(3))

    def job(memory):
        if used_before:
            memory.note("fact 0", "值 0")
        before = contents(place / "memory")
        (place / locked).chmod(0o500)
        said = refusal(memory.note, "new", "value")
        assert str(place / "memory") in said and ("Permission denied" in said or "read-only" in said)
        assert "值 1" in memory.snapshot() and contents(place / "memory") == before
        return values(memory, "值")

    assert len(as_ordinary_user(place, job)) == 3


def test_a_cut_off_change_in_a_read_only_directory_reads_whole(place):
    root = place / "memory"
    write(root / "facts.yaml", facts_text(90))

    def shard():
        real = os.replace
        os.replace = lambda source, target: die() if target.endswith("ops.yaml") else real(source, target)
        Memory(root).organize()

    def job(memory):
        for folder in (root / "facts", root):
            folder.chmod(0o500)
        return recalled(memory)

    before = on_disk(root)
    Child(shard).result()
    assert on_disk(root) != before and as_ordinary_user(place, job) == before


def test_an_unwritable_cache_costs_only_time(place):
    (place / "cache").mkdir(0o500)
    assert as_ordinary_user(place, lambda memory: memory.note("a", "b").ok and values(memory, "a")) == {"a": "b"}


def test_an_unreadable_shard_is_named_and_the_others_work(place):
    write(place / "memory/facts/git.yaml", "- {fact: a, value: b}\n").chmod(0)

    def job(memory):
        said = memory.note("c", "d").text
        (place / "memory/facts/git.yaml").chmod(0o600)
        return said, values(memory)

    said, found = as_ordinary_user(place, job)
    assert "facts/git.yaml" in said and "Permission denied" in said and found == {"a": "b", "c": "d"}


def test_a_directory_that_cannot_be_entered_does_not_pass_for_empty(place):
    write(place / "memory/facts.yaml", facts_text(1))
    assert "Permission denied" in as_ordinary_user(
        place, lambda memory: (place / "memory").chmod(0) or refusal(memory.recall)
    )


def test_a_link_to_a_missing_file_does_not_pass_for_empty(root, home, memory):
    root.mkdir(parents=True)
    (root / "facts.yaml").symlink_to(home / "unplugged.yaml")
    assert "facts.yaml, line 1: a link" in memory.recall().text and "a link" in refusal(memory.note, "a", "b")
    write(home / "unplugged.yaml", facts_text(1))
    assert len(recalled(memory)) == 1
    (root / "facts").symlink_to(home / "unplugged")
    assert "Cannot list" in refusal(memory.recall)


def test_symlinks_and_permissions_stay(root, home, memory):
    real = write(home / "dotfiles/facts.yaml", facts_text(1))
    real.chmod(0o640)
    write(root / "candidates.yaml", "- {id: c1, fact: editor}\n").chmod(0o664)
    (root / "facts.yaml").symlink_to(real)
    memory.note("new", "value")
    memory.promote("c1", value="helix")
    assert (
        (root / "facts.yaml").is_symlink() and b"helix" in real.read_bytes() and os.listdir(real.parent) == [real.name]
    )
    assert [stat.S_IMODE(path.stat().st_mode) for path in (real, root / "candidates.yaml")] == [0o640, 0o664]


def test_what_we_create_is_private(root, open_memory):
    memory = open_memory(shard_threshold=1)
    memory.note("a", "b", tags=["git"])
    memory.note("c", "d")
    memory.organize()
    for path in (root, *root.rglob("*.yaml"), root / "facts", root / "log", *memory.settings.cache_dir.iterdir()):
        assert not path.stat().st_mode & 0o077, path


def test_a_note_syncs_its_file_then_renames_it_then_syncs_the_folder(root, memory):
    memory.note("editor", "helix")
    memory.close()

    def job():
        steps, sync, replace = [], os.fsync, os.replace
        os.fsync = lambda fd: steps.append("folder" if stat.S_ISDIR(os.fstat(fd).st_mode) else "file") or sync(fd)
        os.replace = lambda *paths: steps.append("rename") or replace(*paths)
        Memory(root).note("a", "b")
        return steps

    assert Child(job).result() == ["file", "rename", "folder"]
