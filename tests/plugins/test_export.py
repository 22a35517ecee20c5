"""`dshmem export`, and importing its Markdown again."""

import json

import pytest
from support import cli, repository, write
from support.imported import hits

from dshmem_core import DshmemError

ODD = "第一行\n\n- **no:** entry\n  <!-- {} -->\n```\n# nor a heading -->\n```"


@pytest.fixture
def shop(memory, home):
    shop = memory.view(cwd=repository(home / "shop", origin="git@example.org:team/shop.git"))
    shop.note("editor", "vim", scope="user", tags=["工具"])
    shop.note("odd *subject*: <b>\\", ODD, kind="rule", note="why --> so")
    shop.note("reviewers", "the payments team")
    shop.note("reviewers", "the ledger team", add=True, until="2999-01-01")
    shop.note("old host", "alpha")
    shop.note("old host", retire=True)
    shop.note("deploy day", "Monday")
    shop.note("deploy day", "Tuesday")
    shop.note("home address", "12 Invented Street")
    shop.forget(hits(shop, "Invented Street")[0]["id"])
    return shop


def essentials(memory):
    facts = memory.export(all_projects=True).data["facts"]
    return [[fact[key] for key in ("fact", "value", "kind", "tags", "project")] for fact in facts]


def test_a_projects_export_has_only_its_current_facts(shop, home):
    text = cli("export", "--project", home / "shop").stdout
    assert "## example.org/team/shop\n\n- **deploy day:** Tuesday\n" in text
    assert not any(word in text for word in ("vim", "alpha", "Monday", "Invented"))
    everything = json.loads(cli("export", "--format", "json", "--all-projects", "--project", home / "shop").stdout)
    assert [fact["value"] for fact in everything["facts"]] == [
        "vim",
        "Tuesday",
        ODD,
        "the payments team; the ledger team",
    ]
    with pytest.raises(DshmemError, match="not markdown or json"):
        shop.export(format="csv")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_markdown_imports_again(shop, open_memory, home, line_end):
    path = write(home / "export.md", cli("export").stdout.replace("\n", line_end).encode())
    other = open_memory(home / "other")
    assert other.import_from("markdown", path).data["skipped"] == []
    assert essentials(other) == essentials(shop)
    assert [memory.import_from("markdown", path).data["imported"] for memory in (shop, other)] == [0, 0]


def test_a_spoilt_entry_is_named_and_the_rest_arrive(shop, open_memory, home):
    text = shop.export().text.replace('{"kind": "rule"', '{"kind": 7') + "\n- typed by hand"
    result = open_memory(home / "other").import_from("markdown", write(home / "export.md", text))
    assert (result.data["imported"], len(result.data["skipped"])) == (3, 2)
