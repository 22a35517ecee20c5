"""`dshmem export`, and importing it again."""

import json

import pytest
from markdown_it import MarkdownIt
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
@pytest.mark.parametrize(
    ("format", "kind"), [("markdown", "markdown"), ("markdown", "dshmem-export"), ("json", "dshmem-export")]
)
def test_an_export_imports_again(shop, open_memory, home, format, kind, line_end):
    path = write(home / "export", cli("export", "--format", format).stdout.replace("\n", line_end).encode())
    other = open_memory(home / "other")
    assert other.import_from(kind, path).data["skipped"] == []
    assert essentials(other) == essentials(shop)
    assert [memory.import_from(kind, path).data["imported"] for memory in (shop, other)] == [0, 0]


def test_a_spoilt_entry_is_named_and_the_rest_arrive(shop, open_memory, home):
    text = shop.export().text.replace('{"kind": "rule"', '{"kind": 7') + "\n- typed by hand"
    result = open_memory(home / "other").import_from("markdown", write(home / "export.md", text))
    assert (result.data["imported"], len(result.data["skipped"])) == (3, 2)


def test_a_spoilt_json_record_is_named_and_another_file_is_refused(shop, open_memory, home):
    other = open_memory(home / "other")
    text = shop.export(format="json").text.replace('"kind": "rule"', '"kind": 7')
    result = other.import_from("dshmem-export", write(home / "export.json", text))
    assert (result.data["imported"], result.data["skipped"][0]["where"]) == (3, "record 2")
    with pytest.raises(DshmemError, match="not one that `dshmem export` wrote"):
        other.import_from("dshmem-export", write(home / "export.json", '{"results": []}'))


@pytest.mark.parametrize(
    ("value", "html"),
    [
        ("```sh\nmake 测试\n```", "<pre>"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "<th>a</th>"),
        ("1. Build\n2. Ship", "<ol>"),
    ],
)
def test_a_value_that_is_code_a_table_or_a_list_shows_as_one(memory, open_memory, home, value, html):
    memory.note("how", value)
    text = memory.export().text
    shown = MarkdownIt("commonmark").enable("table").render(text)
    assert html in shown
    assert "&lt;!--" not in shown
    other = open_memory(home / "other")
    other.import_from("dshmem-export", write(home / "export.md", text))
    assert essentials(other) == essentials(memory)
