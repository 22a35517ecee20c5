"""Links between addresses reach other machines. What one machine knows of its folders moves no other's facts."""

import pytest
from support import git, history, remove_tree, repository, values, write
from support.checkouts import cloned, repointed, started
from support.sync_machines import exchange, tracked

pytestmark = pytest.mark.slow

OLD = "https://example.org/acme/shop"
NEW = "https://example.org/acme/store"


@pytest.mark.parametrize("has_claim", [True, False])
def test_a_folders_facts_stay_when_the_path_is_another_repository_elsewhere(a, b, home, has_claim):
    folder = home / "work"
    a.memory.view(cwd=started(folder)).note("端口", "80")
    if not has_claim:  # as the first release leaves it
        (a.root / "projects.jsonl").unlink()
    exchange(a, b)
    remove_tree(folder)
    bank = b.memory.view(cwd=started(folder, "https://example.org/client/bank"))
    if has_claim:
        assert values(bank) == {}
    bank.note("端口", "90")
    b.memory.organize()
    exchange(b, a)
    assert values(a.memory.view(project=str(folder))) == {"端口": "80"}
    assert values(b.memory.view(cwd=repository(home / "clone", "https://example.org/client/bank"))) == {"端口": "90"}


def test_what_was_noted_before_the_remote_reaches_another_machines_clone(a, b, home):
    shop = started(home / "shop")
    a.memory.view(cwd=shop).note("端口", "80")
    exchange(a, b)
    git(shop, "remote", "add", "origin", OLD)
    a.memory.organize()
    exchange(a, b)
    assert values(b.memory.view(cwd=cloned(shop, home / "clone", OLD))) == {"端口": "80"}


def test_a_rename_and_a_link_made_on_two_machines_reach_both(a, b, home):
    shop = started(home / "shop", OLD)
    a.memory.view(cwd=shop).note("端口", "80")
    exchange(a, b)
    a.memory.view(cwd=repointed(shop, NEW)).recall()
    b.memory.view(project="example.org/acme/legacy").note("端口", "81")
    b.memory.link_projects("example.org/acme/legacy", OLD)
    exchange(a, b)
    assert history(b.memory.view(cwd=cloned(shop, home / "clone", NEW)), "端口") == ["80", "81"]
    assert values(a.memory.view(project="example.org/acme/legacy")) == {"端口": "81"}
    assert ".checkouts.jsonl" not in tracked(a.remote)


def test_a_link_from_a_folder_stays_on_its_machine(a, home):
    a.memory.view(cwd=write(home / "notes/README", "").parent).note("端口", "80")
    a.memory.link_projects(home / "notes", OLD)
    assert "link" not in a.text("projects.jsonl")
    assert [record["project"] for _, record in a.records()] == ["example.org/acme/shop"]


@pytest.mark.parametrize("entry", ["acme/shop", "acme/store", "~/shop"])
def test_the_rename_of_an_excluded_checkout_stays_on_its_machine(a, b, home, entry):
    write(a.root / "config.yaml", f"exclude: [{entry}]\n")
    a.memory.note("editor", "helix")
    shop = a.memory.view(cwd=started(home / "shop", OLD))
    shop.recall()
    repointed(home / "shop", NEW)
    assert shop.is_kept_out
    exchange(a, b)
    assert "projects.jsonl" not in tracked(a.remote)
