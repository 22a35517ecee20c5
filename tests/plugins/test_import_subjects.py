"""What every import keeps to: readable subjects, knowing a statement again, and room for the user's own facts.

The data is invented. data/import/imported-by-0.1.0.yaml is what that release made of the files beside it.
"""

import json
from datetime import UTC, datetime, timedelta

import pytest
from support import REPOSITORY, contents, repository, write
from support.imported import hits

from dshmem_core import DshmemError

DATA = REPOSITORY / "tests/data/import"


def graph(home, *records):
    return write(home / "memory.jsonl", "\n".join(map(json.dumps, records)))


def entity(name, observations):
    return {"type": "entity", "name": name, "entityType": "service", "observations": observations}


def test_what_the_first_release_imported_is_known_again(open_memory, root):
    write(root / "facts.yaml", (DATA / "imported-by-0.1.0.yaml").read_bytes())
    memory = open_memory()
    before = (root / "facts.yaml").read_bytes()
    sources = {"memory.jsonl": "mcp-memory", "mem0.json": "mem0", "mem0-js.json": "mem0", "claude": "claude-code"}
    for name, kind in sources.items():
        result = memory.import_from(kind, DATA / name)
        assert (result.data["imported"], "another value" in result.text) == (0, False), name
    assert (root / "facts.yaml").read_bytes() == before


def test_a_memory_that_changed_since_the_first_release_imported_it_gets_a_version(open_memory, root, home):
    write(root / "facts.yaml", (DATA / "imported-by-0.1.0.yaml").read_bytes())
    memory = open_memory()
    dump = json.loads((DATA / "mem0.json").read_text("utf-8"))
    dump["results"][1] |= {
        "memory": "Prefers cocoa",
        "updated_at": (datetime.now(UTC) - timedelta(seconds=1)).isoformat(),
    }
    memory.import_from("mem0", write(home / "dump.json", json.dumps(dump)))
    (hit,) = hits(memory, "cocoa")
    assert hit["history"][0]["value"] == "Prefers coffee"


def test_subjects_are_words_and_never_take_another_facts(memory, home):
    memory.note("billing Deploys Tuesdays", "my own")
    memory.import_from("mcp-memory", graph(home, entity("billing", ["Deploys on Tuesdays", "发布分支叫 stable"])))
    assert {hit["fact"]: hit["value"] for hit in hits(memory)} == {
        "billing Deploys Tuesdays": "my own",
        "billing Deploys Tuesdays (2)": "Deploys on Tuesdays",
        "billing 发布分支叫": "发布分支叫 stable",
    }


def test_a_renamed_fact_is_known_again(memory, home):
    path = graph(home, entity("billing", ["Deploys on Tuesdays"]))
    memory.import_from("mcp-memory", path)
    memory.edit(hits(memory)[0]["id"], fact="deploy day")
    assert memory.import_from("mcp-memory", path).data["imported"] == 0


@pytest.mark.slow
def test_two_imports_of_many_like_statements_lose_none(memory, home):
    for start in (0, 1_500):
        said = [f"The nightly job of the billing service handles batch {n}" for n in range(start, start + 1_500)]
        assert memory.import_from("mcp-memory", graph(home, entity("billing", said))).data["imported"] == 1_500
    assert memory.overview()["facts"] == 3_000


def test_an_import_takes_only_the_room_that_the_users_facts_leave(memory, home):
    own = [f"the answer to question {n} is in drawer {n}" for n in range(40)]
    for n, value in enumerate(own):
        memory.note(f"own {n}", value)
    memory.note("commits", "Never push to main", kind="rule")
    relations = [{"type": "relation", "from": f"a{n}", "relationType": "calls", "to": "b"} for n in range(150)]
    observations = [f"Observed thing {n}" for n in range(150)]
    memory.import_from("mcp-memory", graph(home, *relations[:9], entity("shop", observations), *relations[9:]))
    shown = memory.preview("")
    assert "Observed thing 0 " in shown
    assert "calls b" not in shown

    memory.import_from("markdown", write(home / "AGENTS.md", "".join(f"- Never do thing {n}\n" for n in range(300))))
    shown = memory.preview("")
    assert [value for value in [*own, "Never push to main", "Never do thing 0"] if value not in shown] == []


def test_observations_may_be_objects(memory, home):
    said = [
        {"text": "Deploys on Tuesdays", "timestamp": "2025-03-01T10:00:00Z"},
        {"text": "慢", "timestamp": 1_700_000_000_000},
    ]
    assert memory.import_from("mcp-memory", graph(home, entity("billing", said))).data["skipped"] == []
    assert [hit["history"][0]["date"] for hit in hits(memory)] == ["2025-03-01", "2023-11-14"]


def test_mem0s_javascript_shape_reads_like_the_python_one(memory):
    assert "expired on 2020-01-01" in memory.import_from("mem0", DATA / "mem0-js.json").text
    assert [(hit["tags"], hit["history"][0]["date"]) for hit in hits(memory)] == [
        (["user:user-d", "agent:coach"], "2025-04-01"),
        (["user:user-c"], "2025-03-01"),
    ]


def test_descriptions_show_feedback_is_a_rule_and_a_long_file_goes_by_section(memory, home):
    folder = repository(home / "shop") / "notes"
    for n in range(34):
        head = f"---\nname: topic-{n}\ndescription: Gist number {n}.\ntype: {'project' if n else 'feedback'}\n---\n"
        write(folder / f"{n}.md", head + "A long opening. " * 30)
    parts = "".join(f"## Part {n}\n{'Words of the log. ' * 100}marker{n}x\n" for n in range(20))
    write(folder / "long.md", f"---\ndescription: The whole log\n---\n{parts}")
    assert memory.import_from("claude-code", folder).data["skipped"] == []
    here = memory.view(cwd=home / "shop")
    shown = here.snapshot()
    assert all(f"Gist number {n}." in shown for n in range(34))
    assert hits(here, "Gist number 0")[0]["kind"] == "rule"
    assert hits(here, "marker19x")[0]["fact"] == "long Part 19"


def test_a_scope_overrides_the_importers(memory, home, root):
    shop = memory.view(cwd=repository(home / "shop", origin="git@example.org:team/shop.git"))
    shop.import_from("mcp-memory", graph(home, entity("a", ["x"])), scope="project")
    shop.import_from("markdown", write(home / "shop/AGENTS.md", "- Be brief\n"), scope="user")
    assert {hit["value"]: hit["project"] for hit in hits(shop)} == {"x": "example.org/team/shop", "Be brief": None}
    before = contents(root)
    for scope, why in [("project", "No project is known"), ("team", "not user or project")]:
        with pytest.raises(DshmemError, match=why):
            memory.view(cwd=home).import_from("markdown", home / "shop/AGENTS.md", scope=scope)
    assert contents(root) == before


@pytest.mark.parametrize(
    ("folder", "project"),
    [("shop", "example.org/team/shop"), ("shop/.vscode", "example.org/team/shop"), ("shop/node_modules/server", None)],
)
def test_a_graph_that_a_repository_keeps_belongs_to_it(memory, home, folder, project):
    repository(home / "shop", origin="git@example.org:team/shop.git")
    memory.import_from("mcp-memory", graph(home / folder, entity("后端", ["Listens on 8002"])))
    assert [hit["project"] for hit in hits(memory)] == [project]


def test_a_repositorys_graph_that_the_first_release_applied_everywhere_is_not_doubled(open_memory, root, home):
    write(root / "facts.yaml", (DATA / "imported-by-0.1.0.yaml").read_bytes())
    path = write(repository(home / "shop") / "memory.jsonl", (DATA / "memory.jsonl").read_bytes())
    assert open_memory().import_from("mcp-memory", path).data["imported"] == 0
