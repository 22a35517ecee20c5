"""A checkout keeps its facts through a new origin or a move, and no other repository gets them."""

import shutil
import time

import pytest
from support import cli, contents, git, history, is_wine, remove_tree, repository, values, write
from support.checkouts import cloned, repointed, started

from dshmem_core.base.files import birth_marks

OLD = "git@example.org:acme/shop.git"
NEW = "git@example.org:acme/store.git"
OTHER = "git@example.org:client/bank.git"
PORT = {"端口": "80"}


@pytest.fixture
def at(memory):
    return lambda folder: memory.view(cwd=folder)


@pytest.mark.parametrize("make", [repository, started])
@pytest.mark.parametrize("first", ["shop", "new"])
def test_after_a_rename_clones_of_both_addresses_keep_the_facts_and_a_link_joins_them(at, memory, home, make, first):
    shop = make(home / "shop", OLD)
    cli("note", "端口", "80", cwd=shop)
    before = contents(repointed(shop, NEW) / ".git")
    folders = {"shop": shop, "old": cloned(shop, home / "old", OLD), "new": cloned(shop, home / "new", NEW)}
    assert values(at(folders[first])) == PORT
    at(folders["new"]).note("db", "pg")
    assert (values(at(shop)), values(at(folders["old"]))) == (PORT | {"db": "pg"}, PORT)
    assert "projects link example.org/acme/shop example.org/acme/store" in cli("doctor").stdout
    memory.link_projects(OLD, NEW)
    for folder in folders.values():
        assert values(at(folder)) == PORT | {"db": "pg"}
    assert contents(shop / ".git") == before


def test_facts_of_the_first_release_outlive_a_rename_once_they_have_been_read(at, home, root):
    write(root / "facts.yaml", "- {fact: 端口, value: 80, project: example.org/Acme/Shop}\n")
    write(root / "brief.md", "## project: example.org/Acme/Shop\n周五不发布\n")
    shop = started(home / "shop", OLD)
    cli("recall", cwd=shop)
    shutil.rmtree(home / "cache")
    assert values(at(repointed(shop, NEW))) == PORT
    assert "周五不发布" in at(shop).snapshot()
    git(shop, "remote", "remove", "origin")
    assert values(at(shop)) == PORT


@pytest.mark.parametrize("make", [repository, started])
def test_pointing_a_checkout_at_another_clients_repository_joins_nothing(at, memory, home, make):
    shop = make(home / "shop", OLD)
    clone = cloned(shop, home / "clone", OLD)
    bank = make(home / "bank", OTHER)
    at(shop).note("端口", "80")
    at(bank).note("端口", "90")
    at(bank).note("vault", "north")
    at(repointed(shop, OTHER)).recall()
    memory.organize()
    assert values(at(bank)) == {"端口": "90", "vault": "north"}
    assert history(at(bank), "端口") == ["90"]
    assert values(at(clone)) == values(at(repointed(shop, OLD))) == PORT


def test_a_client_that_comes_later_to_the_address_gets_nothing(at, memory, home):
    shop = started(home / "shop", OLD)
    at(shop).note("端口", "80")
    assert values(at(repointed(shop, OTHER))) == PORT
    bank = at(started(home / "bank", OTHER))
    assert values(bank) == {}
    bank.note("端口", "90")
    memory.organize()
    assert history(bank, "端口") == ["90"]
    assert history(at(cloned(shop, home / "clone", OLD)), "端口") == ["80"]


def test_a_checkout_that_takes_another_origin_and_history_is_another_project(at, home):
    shop = started(home / "shop", OLD)
    at(shop).note("端口", "80")
    bank = started(home / "bank", OTHER)
    git(repointed(shop, OTHER), "fetch", "-q", bank)
    git(shop, "reset", "-q", "--hard", "FETCH_HEAD")
    assert values(at(shop)) == values(at(bank)) == {}


def test_two_projects_made_from_one_template_stay_apart(at, home):
    template = started(home / "template", OLD)
    at(template).note("端口", "80")
    for name, origin in (("a", NEW), ("b", OTHER)):
        folder = cloned(template, home / name, OLD)
        at(folder).recall()
        at(repointed(folder, origin)).note(name, "x")
    at(home / "a").note("端口", "81")
    assert history(at(home / "a"), "端口") == ["80", "81"]
    assert values(at(home / "a")) == {"端口": "81", "a": "x"}
    assert values(at(home / "b")) == PORT | {"b": "x"}


@pytest.mark.parametrize("make", [repository, started])
@pytest.mark.parametrize("first", [None, OLD])
@pytest.mark.parametrize("second", [None, OTHER])
def test_another_repository_at_an_old_path_sees_nothing(at, memory, home, make, first, second):
    folder = make(home / "work")
    cli("note", "端口", "80", cwd=folder)
    if first:
        git(folder, "remote", "add", "origin", first)
        at(folder).note("db", "pg")
    remove_tree(folder)
    make(folder, second)
    assert values(at(folder)) == {}
    at(folder).note("端口", "90")
    memory.organize()
    assert values(at(folder)) == {"端口": "90"}
    assert history(at(folder), "端口") == ["90"]
    assert values(memory.view(project=first or str(folder)))["端口"] == "80"


def test_a_moved_repository_keeps_its_facts_and_its_worktrees_share_them(at, home):
    at(started(home / "shop")).note("端口", "80")
    moved = (home / "shop").rename(home / "商店")
    assert values(at(started(home / "shop", OTHER))) == {}
    assert values(at(moved)) == PORT
    git(moved, "worktree", "add", "-q", home / "tree")
    assert values(at(home / "tree")) == PORT


def test_a_copy_of_a_repository_does_not_take_its_place(at, home):
    at(started(home / "shop")).note("端口", "80")
    shutil.copytree(home / "shop", home / "copy")
    assert values(at(home / "copy")) == {}
    assert values(at(home / "shop")) == PORT


def test_a_submodule_is_the_project_of_its_own_remote(at, home):
    library = started(home / "library", OTHER)
    shop = started(home / "shop", OLD)
    git(shop, "-c", "protocol.file.allow=always", "submodule", "-q", "add", library, "vendor")
    at(shop).note("端口", "80")
    at(library).note("db", "pg")
    assert values(at(shop / "vendor")) == {"db": "pg"}
    assert values(at(repointed(shop / "vendor", OTHER))) == {"db": "pg"}


@pytest.mark.skipif(is_wine(), reason="Wine gives a folder's last change as its birth")
def test_a_plain_folder_keeps_its_facts_when_it_becomes_a_repository(at, home):
    folder = write(home / "shop/README", "").parent
    at(folder).note("端口", "80")
    git(folder, "init", "-q")
    git(folder, "remote", "add", "origin", OLD)
    assert values(at(folder)) == values(at(repository(home / "clone", OLD))) == PORT


def test_a_subject_noted_before_the_remote_and_again_in_a_clone_is_one_fact(at, home):
    shop = started(home / "shop")
    at(shop).note("端口", "80")
    git(shop, "remote", "add", "origin", OLD)
    at(cloned(shop, home / "clone", OLD)).note("端口", "81")
    assert history(at(shop), "端口") == ["80", "81"]
    assert at(shop).overview()["facts"] == 1


def test_a_memory_that_cannot_be_written_in_is_read_all_the_same(at, home, root):
    write(root / "facts.yaml", "- {fact: 端口, value: 80, project: example.org/acme/shop}\n")
    (root / ".checkouts.jsonl").mkdir()  # unlike permissions, this stops root too
    shop = started(home / "shop", OLD)
    assert values(at(shop)) == values(at(repointed(shop, NEW))) == PORT


def test_a_read_creates_no_memory_directory(at, home, root):
    at(started(home / "shop", OLD)).recall()
    assert not root.exists()


def test_a_clone_whose_origin_changed_before_we_met_it_keeps_its_facts(at, home, root):
    write(root / "facts.yaml", "- {fact: 端口, value: 80, project: example.org/acme/shop}\n")
    source = started(home / "source")
    git(home, "-c", f"url.{source}.insteadOf={OLD}", "clone", "-q", OLD, "shop")
    assert values(at(repointed(home / "shop", NEW))) == PORT


def test_what_was_stored_for_a_folder_yet_to_be_made_is_shown_there(at, memory, home):
    memory.view(project="~/shop").note("端口", "80")
    assert values(at(started(home / "shop", OLD))) == PORT


@pytest.mark.parametrize("origins", [[OTHER], [OLD, OTHER]])
def test_what_was_noted_before_any_remote_does_not_go_to_another_client(at, memory, home, origins):
    bank = at(started(home / "bank", OTHER))
    bank.note("vault", "north")
    shop = started(home / "shop")
    at(shop).note("端口", "80")
    for origin in origins:
        git(shop, "config", "remote.origin.url", origin)
        assert values(at(shop))["端口"] == "80"
    memory.organize()
    assert values(bank) == {"vault": "north"}


@pytest.mark.parametrize("is_met_before", [True, False])
@pytest.mark.parametrize("origins", [[OTHER], [None], [None, OTHER]])
def test_nothing_noted_after_a_change_of_origin_reaches_the_template(at, memory, home, origins, is_met_before):
    template = started(home / "template", OLD)
    at(template).note("端口", "80")
    git(home, "-c", f"url.{template}.insteadOf={OLD}", "clone", "-q", OLD, "bank")
    bank = at(home / "bank")
    if is_met_before:
        bank.recall()
    for origin in origins:
        if origin:
            git(home / "bank", "config", "remote.origin.url", origin)
        else:
            git(home / "bank", "remote", "remove", "origin")
        assert "端口" in values(bank)
        bank.note("端口", "90")
        bank.note("vault", "north")
    memory.organize()
    assert values(bank) == {"端口": "90", "vault": "north"}
    assert values(at(template)) == PORT
    assert history(at(template), "端口") == ["80"]


def test_a_change_of_origin_that_is_undone_loses_nothing(at, home):
    shop = started(home / "shop", OLD)
    at(shop).note("端口", "80")
    at(repointed(shop, NEW)).note("db", "pg")
    assert values(at(repointed(shop, OLD))) == PORT | {"db": "pg"}
    assert values(at(cloned(shop, home / "clone", OLD))) == PORT


def test_a_new_repository_where_a_plain_folder_was_deleted_sees_nothing(at, home):
    folder = write(home / "work/README", "").parent
    if not birth_marks(str(folder)):
        pytest.skip("this disk does not keep the time at which a folder was made")
    at(folder).note("端口", "80")
    remove_tree(folder)
    time.sleep(0.03)  # file times move in ticks
    assert values(at(started(folder))) == {}
