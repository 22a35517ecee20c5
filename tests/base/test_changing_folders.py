"""A process that lives long must find a folder's project as the folder is now."""

import sys

import pytest
from support import values, write

from dshmem_core.base.projects import Project, find_project

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")


def repository(folder, origin):
    write(folder / ".git/config", f'[core]\n\tbare = false\n[remote "origin"]\n\turl = {origin}\n')
    return folder


def point(link, target):
    link.unlink(missing_ok=True)
    link.symlink_to(target)
    return link


def test_a_link_that_is_pointed_at_another_repository_shows_that_ones_facts(home, open_memory):
    for name in ("a", "b"):
        open_memory(cwd=repository(home / name, f"git@example.org:team/{name}.git")).note("port", f"port of {name}")
    link = point(home / "current", home / "a")
    memory = open_memory(cwd=link)
    assert values(memory) == {"port": "port of a"}
    point(link, home / "b")
    assert values(memory) == {"port": "port of b"}
    assert values(open_memory(cwd=link)) == {"port": "port of b"}


def test_a_memory_directory_that_is_pointed_elsewhere_is_followed(home):
    link = point(home / "memory", home / "a")
    assert find_project(str(home / "a"), link) == Project()
    point(link, home / "b")
    assert find_project(str(home / "a"), link).name == str(home / "a")
    assert find_project(str(home / "b"), link) == Project()


def test_a_home_that_is_pointed_elsewhere_is_followed(home, root, monkeypatch):
    monkeypatch.setenv("HOME", str(point(home / "link", home / "a")))
    assert find_project(str(home / "a"), root) == Project()
    point(home / "link", home / "b")
    assert find_project(str(home / "a"), root).name == str(home / "a")


def test_a_changed_origin_is_seen_at_once(home, root):
    for name in ("a", "b", "c"):
        folder = repository(home / "app", f"https://example.org/team/{name}.git")
        assert find_project(str(folder), root).name == f"example.org/team/{name}"


def test_an_origin_that_is_a_link_is_followed(home, root):
    folder = repository(home / "app", "../upstream")
    for name in ("a", "b"):
        point(home / "upstream", home / name)
        assert find_project(str(folder), root).name == str(home / name)


def test_a_worktree_follows_its_main_checkout(home, root):
    write(home / "tree/.git", f"gitdir: {home}/main/.git/worktrees/tree\n")
    for name in ("a", "b"):
        write(repository(home / name, f"git@example.org:{name}") / ".git/worktrees/tree/commondir", "../..\n")
        point(home / "main", home / name)
        assert find_project(str(home / "tree"), root).names == (f"example.org/{name}", str(home / name))
