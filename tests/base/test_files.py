"""Replacing a file atomically, and the limits on files."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from support import write
from support.children import CUT, Child, die, forks, processes

from dshmem_core import DamagedError
from dshmem_core.base.files import (
    MAX_FILE,
    has_content,
    is_reserved_name,
    open_to_append,
    read_file,
    remove_file,
    sync_file,
)
from dshmem_core.plugin import replace_file
from dshmem_core.store.disk import Disk

pytestmark = forks
CONTENTS = [letter * 50_000 for letter in (b"a", b"b", b"c", b"d")]


def replace_and_read(path, data):
    """How many reads, each after a write of its own, found anything but one writer's whole content."""
    torn = 0
    for _ in range(40):
        replace_file(path, data)
        torn += read_file(str(path)) not in CONTENTS
    return torn


def test_threads_may_replace_one_file_at_once(home):
    path = home / "shared/file"
    with ThreadPoolExecutor(len(CONTENTS)) as pool:
        torn = list(pool.map(lambda data: replace_and_read(path, data), CONTENTS))
    assert torn == [0, 0, 0, 0]
    assert os.listdir(path.parent) == ["file"]


def test_processes_may_replace_one_file_at_once(home):
    path = home / "shared/file"
    children = [Child(replace_and_read, path, data) for data in CONTENTS]
    assert [child.result() for child in children] == [0, 0, 0, 0]
    assert os.listdir(path.parent) == ["file"]


def test_processes_that_append_at_once_lose_no_line(home):
    start = processes.Barrier(4)

    def append(name):
        start.wait()
        for number in range(300):
            with open_to_append(home / "记录") as file:
                file.write(f"{name} {number}\n".encode())

    for child in [Child(append, name) for name in "甲乙丙丁"]:
        child.result()
    assert len(set((home / "记录").read_bytes().splitlines())) == 1200


def test_a_file_is_replaced_and_removed_though_a_reader_has_it_open_for_a_moment(home):
    path = write(home / "file", "old")
    for change in (lambda: replace_file(path, b"new"), lambda: remove_file(str(path))):
        reader = threading.Timer(0.05, path.open("rb").close)
        reader.start()
        change()
        reader.join()
    assert not path.exists()


def test_macos_is_asked_to_flush_the_drives_cache_too(home, monkeypatch):
    asked = []
    fcntl = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda descriptor, command: asked.append(command))
    with (home / "file").open("wb") as file, monkeypatch.context() as patch:
        patch.setitem(sys.modules, "fcntl", fcntl)
        patch.setattr(sys, "platform", "darwin")
        sync_file(file.fileno())
    assert asked == [51]


def test_a_file_with_the_longest_name_can_be_replaced(home):
    path = home / ("名" * 85)
    replace_file(path, b"new")
    assert path.read_bytes() == b"new"


@pytest.mark.parametrize("name", ["config.yaml", "log/run.md"])
def test_what_a_killed_writer_left_in_the_memory_directory_is_swept(root, memory, name):
    path = write(root / name, "# old\n")

    def killed_before_the_rename():
        os.replace = lambda source, target: die()
        replace_file(path, b"# new\n")

    assert Child(killed_before_the_rename).result() == CUT
    assert len(list(root.rglob("*.dshmem-tmp"))) == 1
    memory.note("editor", "helix")
    assert list(root.rglob("*.dshmem-tmp")) == []
    assert path.read_bytes() == b"# old\n"


def test_a_sweep_does_not_fail_a_writer_that_is_alive(root):
    path = write(root / "config.yaml", "# old\n")

    def swept_before_the_rename():
        real_replace = os.replace

        def sweep_then_replace(source, target):
            os.replace = real_replace
            disk = Disk(root)
            with disk.locked(timeout=60):
                disk.commit({"facts.yaml": (None, b"[]\n")})
            assert not os.path.exists(source)
            real_replace(source, target)

        os.replace = sweep_then_replace
        replace_file(path, b"# new\n")

    Child(swept_before_the_rename).result()
    assert path.read_bytes() == b"# new\n"


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("facts.yaml", "; split it into files under facts/"),
        ("facts/git.yaml", "; split it into files under facts/"),
        ("config.yaml", ""),
        ("candidates.yaml", ""),
        ("brief.md", ""),
    ],
)
def test_only_an_oversized_fact_file_is_told_to_split(root, name, advice):
    os.truncate(write(root / name, ""), MAX_FILE + 1)
    with pytest.raises(DamagedError) as caught:
        Disk(root).read(name)
    assert str(caught.value) == f"larger than the limit of 256 MB{advice}"


def test_the_names_of_windows_devices_are_reserved():
    names = ["con", "NUL", "Com1", "lpt9", "com", "com10", "coma", "console", "", "发布"]
    assert [name for name in names if is_reserved_name(name)] == ["con", "NUL", "Com1", "lpt9"]


def test_a_large_file_has_some_content_only_if_every_byte_is_the_same(tmp_path):
    data = "发布分支 stable\n".encode() * 20_000
    path = tmp_path / "facts.yaml"
    assert not has_content(str(path), b"")
    path.write_bytes(data)
    assert has_content(str(path), data)
    for other in (b"", data[:-1], data + b"\n", data[:-2] + b"x\n", b"x" + data[1:]):
        assert not has_content(str(path), other)
