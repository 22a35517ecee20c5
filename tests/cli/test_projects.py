"""Listing and linking projects, and what becomes of a subject that both had."""

import pytest
from support import cli, cli_json, history, remove_tree, repository, values, write
from support.checkouts import repointed, started

from dshmem_core import DshmemError

pytestmark = pytest.mark.slow

SHOP = "example.org/acme/shop"
STORE = "example.org/acme/store"
TWO_SPELLINGS = """\
- fact: 端口
  project: example.org/Acme/Shop
  tags: [web]
  history: [{date: 2026-01-01, value: first}, {date: 2026-03-01, value: third}]
- fact: 端口  # 我的注释
  id: mem-z
  project: example.org/acme/shop
  tags: [ops]
  history: [{date: 2026-02-01, value: second}]
"""


@pytest.fixture
def shop(memory, home):
    return memory.view(cwd=repository(home / "shop", f"https://{SHOP}"))


@pytest.fixture
def store(memory, home):
    return memory.view(cwd=repository(home / "store", f"https://{STORE}"))


def test_a_renamed_project_is_listed_once_with_its_counts_and_names(memory, shop, home):
    memory.note("editor", "helix")
    shop.note("端口", "80")
    repointed(home / "shop", f"https://{STORE}")
    shop.candidate("uses pg")
    data = cli_json("projects", cwd=home / "shop")
    (project,) = data["projects"]
    assert (project["name"], project["facts"], project["candidates"], project["current"]) == (STORE, 1, 1, True)
    assert SHOP in project["other_names"]
    assert project["folders"] == [str(home / "shop")]
    assert data["user_facts"] == 1
    assert f"also named {SHOP}" in cli("projects").stdout


def test_a_new_origin_is_listed_beside_the_old_one_while_that_has_a_clone(shop, home):
    shop.note("端口", "80")
    repointed(home / "shop", f"https://{STORE}")
    cli("recall", cwd=repository(home / "template", f"https://{SHOP}"))
    assert [(one["name"], one["facts"]) for one in shop.projects().data["projects"]] == [(SHOP, 1), (STORE, 0)]


def test_a_link_leaves_one_fact_with_every_version_and_the_latest_value(memory, shop, store):
    store.note("端口", "80")
    shop.note("端口", "81")
    shop.note("db", "pg")
    data = cli_json("projects", "link", "git@example.org:Acme/Shop.git", "store")
    assert (data["old"], data["new"], data["merged"]) == (SHOP, STORE, 1)
    assert values(shop) == values(store) == {"端口": "81", "db": "pg"}
    assert history(store, "端口") == ["80", "81"]
    assert [project["name"] for project in memory.projects().data["projects"]] == [STORE]
    assert "already" in memory.link_projects(STORE, SHOP).text


def test_a_value_that_was_confirmed_last_wins(memory, shop, store):
    store.note("端口", "80")
    shop.note("端口", "81")
    store.note("端口", "80")
    memory.link_projects(SHOP, STORE)
    assert history(shop, "端口") == ["80", "81", "80"]


def test_a_retirement_that_came_last_wins(memory, shop, store, root):
    store.note("端口", "old-port")
    shop.note("端口", "81")
    shop.note("端口", retire=True)
    write(root / "projects.jsonl", f'{{"kind": "link", "old": "{SHOP}", "new": "{STORE}", "by_hand": true}}')
    assert "old-port" not in store.snapshot()


def test_two_spellings_read_as_one_fact_and_become_one_at_the_next_note(memory, shop, root):
    write(root / "facts.yaml", TWO_SPELLINGS)
    assert shop.recall("端口").data["total"] == 1
    assert history(shop, "端口") == ["first", "second", "third"]
    assert values(shop, "second") == values(shop) == {"端口": "third"}
    assert values(shop, as_of="2026-02-15") == {"端口": "second"}
    assert "second" not in shop.snapshot()

    shop.note("端口", "fourth")
    (hit,) = memory.recall().data["hits"]
    assert [version["value"] for version in hit["history"]] == ["first", "second", "third", "fourth"]
    assert sorted(hit["tags"]) == ["ops", "web"]
    (archive,) = (root / ".archive").iterdir()
    assert "我的注释" in archive.read_text("utf-8")


@pytest.mark.parametrize(("old", "new"), [("example.org/acme/shpo", STORE), (SHOP, "stor"), (SHOP, "~"), ("", SHOP)])
def test_a_link_of_what_is_no_project_is_refused(memory, shop, root, old, new):
    shop.note("端口", "80")
    with pytest.raises(DshmemError, match=r"(?i)no project"):
        memory.link_projects(old, new)
    assert not (root / "projects.jsonl").exists()


@pytest.mark.parametrize("new_folder", ["shop", "elsewhere/shop"])
def test_doctor_points_to_stranded_facts_and_its_command_brings_them_back(memory, home, new_folder):
    memory.view(cwd=started(home / "shop")).note("端口", "80")
    assert "stranded" not in cli("doctor").stdout
    remove_tree(home / "shop")
    heir = memory.view(cwd=started(home / new_folder))
    assert values(heir) == {}
    (finding,) = (line for line in cli("doctor").stdout.splitlines() if "stranded" in line)
    assert f"dshmem projects link {home / 'shop'} " in finding
    cli("projects", "link", home / "shop", home / new_folder)
    assert values(heir) == {"端口": "80"}
    assert "stranded" not in cli("doctor").stdout


def test_a_damaged_line_costs_only_itself(shop, root):
    shop.note("端口", "80")
    write(root / "projects.jsonl", '[1]\n{"kind": "link", "old": 1, "new": 2}\n{oops\n')
    assert values(shop) == {"端口": "80"}
    assert "projects.jsonl, line 2" in cli("doctor", ok=False).stdout


@pytest.mark.parametrize("arguments", [("sync", "--project", "."), ("--project", ".", "sync", "remote.git")])
def test_sync_refuses_a_project(root, arguments):
    assert "whole memory" in cli(*arguments, ok=False).stderr
    assert not root.exists()


def test_doctor_suggests_the_checkout_that_was_cloned_afresh_after_a_rename(home, root):
    write(root / "facts.yaml", f"- {{fact: 端口, value: 80, project: {SHOP}}}\n")
    assert "stranded" not in cli("doctor", cwd=repository(home / "bank", "https://example.org/client/bank")).stdout
    assert f"link {SHOP} {STORE}" in cli("doctor", cwd=repository(home / "store", f"https://{STORE}")).stdout


def test_a_link_from_a_folder_that_is_gone_gives_nothing_to_the_next_repository_there(memory, store, home, root):
    write(root / "facts.yaml", "- {fact: 端口, value: 80, project: ~/gone}\n")
    memory.link_projects("~/gone", STORE)
    assert values(store) == {"端口": "80"}
    assert values(memory.view(cwd=repository(home / "gone"))) == {}


def test_a_plain_folder_that_was_moved_is_linked_to_its_new_place(memory, home):
    memory.view(cwd=write(home / "notes/README", "").parent).note("端口", "80")
    moved = memory.view(cwd=(home / "notes").rename(home / "笔记"))
    cli("projects", "link", "notes", "笔记")
    moved.note("端口", "81")
    assert history(moved, "端口") == ["80", "81"]
    assert moved.project == str(home / "笔记")
