"""The spellings of one remote are one project, in git's settings and in the memory's files."""

import pytest
from support import git, repository, values, write

from dshmem_core.base.projects import usual_name
from dshmem_core.base.projects.names import RESPELLINGS

SHOP = "example.org/acme/shop"
SAME = [
    ("git@github.com:Acme/Shop.git", "https://me:pw@GitHub.com/acme/shop/"),
    ("ssh://git@ssh.github.com:443/acme/shop.git", "https://github.com/acme/shop"),
    ("git@ssh.dev.azure.com:v3/Acme/My%20Web/Shop", "https://Acme@dev.azure.com/Acme/My%20Web/_git/Shop"),
    ("acme@vs-ssh.visualstudio.com:v3/acme/shop/shop", "https://acme.visualstudio.com/DefaultCollection/_git/shop"),
    ("ssh://git@git.example.org:7999/web/商店.git", "https://git.example.org/bitbucket/scm/WEB/商店.git"),
]


@pytest.mark.parametrize("row", RESPELLINGS, ids=lambda row: row.service)
def test_each_respelling_turns_its_example_into_a_name_that_stays(row):
    assert usual_name(row.example) == usual_name(row.usual) == row.usual


@pytest.mark.parametrize(("one", "other"), SAME)
def test_clones_by_two_spellings_share_one_fact(memory, home, one, other):
    first = memory.view(cwd=repository(home / "a", one))
    second = memory.view(cwd=repository(home / "b", other))
    first.note("端口", "80")
    second.note("端口", "81")
    assert first.project == second.project == memory.view(project=one).project
    assert values(first) == {"端口": "81"}
    assert memory.overview()["facts"] == 1


def test_a_gitlab_group_named_scm_is_no_spelling():
    assert usual_name("https://gitlab.com/scm/acme/shop") != usual_name("https://gitlab.com/acme/shop")


@pytest.mark.parametrize(
    "typed",
    ["git@example.org:Acme/Shop.git", "https://example.org/acme/shop/", "Example.org/ACME/shop", "~/shop", "~/shop/"],
)
def test_a_project_that_is_typed_by_hand_is_that_project(memory, home, root, typed):
    write(root / "facts.yaml", f"- fact: 端口\n  value: 80\n  project: {typed}\n")
    write(root / "brief.md", f"## project: {typed}\n周五不发布\n")
    shop = memory.view(cwd=repository(home / "shop", f"https://{SHOP}.git"))
    blog = memory.view(cwd=repository(home / "blog", "https://example.org/acme/blog.git"))
    assert values(shop) == {"端口": "80"}
    assert "周五不发布" in shop.snapshot()
    assert values(blog) == {}
    assert "周五不发布" not in blog.snapshot()


def test_the_files_keep_the_spelling_that_the_first_release_knows(memory, home, root):
    write(root / "facts.yaml", "- fact: port\n  value: 80\n  project: ssh.dev.azure.com/v3/Acme/Web/Shop\n")
    shop = memory.view(cwd=repository(home / "shop", "https://dev.azure.com/Acme/Web/_git/Shop"))
    shop.note("port", "81")
    shop.note("数据库", "Postgres")
    memory.organize()
    text = (root / "facts.yaml").read_text("utf-8")
    assert text.count("project: ssh.dev.azure.com/v3/Acme/Web/Shop\n") == 1
    assert text.count("dev.azure.com/Acme/Web/_git/Shop") == 1


@pytest.mark.parametrize("where", ["shop/.git/config", ".gitconfig", ".config/git/config", "included", "conditional"])
def test_an_instead_of_prefix_is_expanded(memory, home, root, where):
    write(home / ".gitconfig", '[include]\npath = included\n[includeIf "gitdir:~/shop/"]\npath = ~/conditional\n')
    write(root / "facts.yaml", "- {fact: port, value: 80, project: ex/shop}\n")
    shop = memory.view(cwd=repository(home / "shop", "ex:shop"))
    assert shop.project == "ex/shop"
    (home / where).parent.mkdir(parents=True, exist_ok=True)
    git(home, "config", "--file", where, "url.git@example.org:acme/.insteadOf", "ex:")
    assert shop.project == SHOP
    assert values(shop) == {"port": "80"}


def test_a_mirror_does_not_rename_a_project(memory, home):
    git(home, "config", "--global", "url.https://mirror.example.net/.insteadOf", "https://example.org/")
    shop = memory.view(cwd=repository(home / "shop", f"https://{SHOP}"))
    shop.note("port", "80")
    assert shop.project == SHOP
    assert values(memory.view(cwd=repository(home / "b", "https://mirror.example.net/acme/shop"))) == {"port": "80"}


@pytest.mark.parametrize("alias", ["work", "example.org-work"])
def test_an_ssh_alias_stands_for_its_host(memory, home, alias):
    write(
        home / ".ssh/config", f"Host other\n HostName example.net\nHost x {alias}\n  User git\n  HostName example.org\n"
    )
    assert memory.view(cwd=repository(home / "shop", f"git@{alias}:acme/shop.git")).project == SHOP


def test_origin_names_the_project_and_else_the_remote_that_did(memory, home):
    folder = repository(home / "shop")
    shop = memory.view(cwd=folder)
    git(folder, "remote", "add", "github", f"https://{SHOP}")
    assert shop.project == SHOP
    git(folder, "remote", "add", "backup", "https://example.net/backup")
    assert shop.project == SHOP
    git(folder, "remote", "add", "origin", "https://example.org/me/shop")
    assert shop.project == "example.org/me/shop"
