"""`dshmem import`. The files in data/import were written by the MCP reference server 2026.8.31 and mem0 2.2.1."""

import json
import sqlite3
from contextlib import closing

import pytest
from support import REPOSITORY, cli, cli_json, contents, write
from support.imported import hits, statements

from dshmem_core import DshmemError

DATA = REPOSITORY / "tests/data/import"
GRAPH = [
    ("billing", "Deploys on Tuesdays"),
    ("billing", "Owned by the payments team"),
    ("billing", "Runs version 1.10"),
    ("billing", "depends_on ledger"),
    ("ledger", "service"),
    ("发布分支", '两行\n文字\u2028与 "引号" }{'),
    ("发布分支", "叫 stable"),
]
MEM0 = [("user-a", "Prefers coffee"), ("user-a", "发布分支叫 stable"), ("user-b", "Prefers coffee")]


def entity(name, *observations):
    return json.dumps({"type": "entity", "name": name, "entityType": "t", "observations": observations})


@pytest.fixture
def bring(memory, home):
    """Imports a text, or a value as JSON."""

    def bring_(kind, content):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        return memory.import_from(kind, write(home / "export.json", content))

    return bring_


def test_each_statement_of_the_reference_server_is_one_fact_found_by_its_entity(memory, root):
    path = DATA / "memory.jsonl"
    assert cli("import", "mcp-memory", path, "--dry-run").stdout.startswith("Would import 7 facts")
    assert not root.exists()
    assert cli("import", "mcp-memory", path).stdout.startswith("Imported 7 facts; 0 already present, 0 skipped.\n")
    assert statements(memory) == GRAPH
    assert statements(memory, "billing") == GRAPH[:4]
    assert all(len(hit["history"]) == 1 for hit in hits(memory))
    (hit,) = hits(memory, "叫 stable")
    assert (hit["tags"], hit["source"]) == (["约定"], ["mcp-memory:memory.jsonl, line 2"])
    assert "billing Deploys Tuesdays: Deploys on Tuesdays" in memory.snapshot()
    before = contents(root)
    assert cli_json("import", "mcp-memory", path)["already_present"] == 7
    assert contents(root) == before


def _reformatted(text, **style):
    lines = [text] if text.startswith("{\n") else text.split("\n")
    return "\n".join(json.dumps(json.loads(line), **style) for line in lines)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n",
        lambda text: "\n" + text.replace("\n", " \t\n\n"),
        lambda text: text.replace("\n", ""),
        lambda text: text.replace("\n", "\r"),
        lambda text: _reformatted(text, indent="\t", sort_keys=True),
        lambda text: text if text.startswith("{\n") else "[" + text.replace("\n", ",\n") + "]",
    ],
    ids=["windows", "blank lines", "glued", "cr", "pretty and escaped", "array"],
)
@pytest.mark.parametrize(
    ("kind", "name", "expected"), [("mcp-memory", "memory.jsonl", GRAPH), ("mem0", "mem0.json", MEM0)]
)
def test_a_resaved_file_reads_the_same(memory, bring, resave, kind, name, expected):
    bring(kind, resave((DATA / name).read_text("utf-8")))
    assert statements(memory) == expected
    assert memory.import_from(kind, DATA / name).data["imported"] == 0


def test_glued_records_arrive_and_a_truncated_line_is_reported(memory, bring):
    result = bring("mcp-memory", entity("a", "x") + entity("b", "x") + '\n{"type":"entity","name":"c","obser')
    assert statements(memory) == [("a", "x"), ("b", "x")]
    assert result.ok
    assert "Skipped line 2: not valid JSON" in result.text


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        ('{"type":"entity","observations":[', "not valid JSON"),
        ('{"type":"entity","name":"cut o', "not valid JSON"),
        ("[" * 100_000, "too deep"),
        ('"text"', "not a JSON object"),
        ('{"type":"entity","observations":["x"]}', '"name" is missing'),
        ('{"type":"note","name":"n"}', "not entity or relation"),
        (entity("n", {"size": "x"}), "not text"),
        (entity("n", "x" * 20_001), "the limit is 20,000"),
        (entity("n", "\ud83d"), "lone surrogate"),
        ('{"type":"entity","name":"发布分支"}'.encode("gbk"), "not UTF-8"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_reported_by_number_and_the_rest_arrive(memory, bring, bad, why):
    lines = [entity("a", "x").encode(), b"", bad if isinstance(bad, bytes) else bad.encode(), entity("b", "y").encode()]
    (skipped,) = bring("mcp-memory", b"\n".join(lines)).data["skipped"]
    assert skipped["where"].endswith("line 3")
    assert why in skipped["why"]
    assert statements(memory) == [("a", "x"), ("b", "y")]


def test_a_record_written_straight_after_a_cut_off_one_arrives(memory, bring):
    assert len(bring("mcp-memory", '{"type":"entity","name":"cu' + entity("b", "y")).data["skipped"]) == 1
    assert statements(memory) == [("b", "y")]


def test_what_cannot_be_imported_at_all_fails_with_the_cause(home, root):
    utf16 = write(home / "utf16.jsonl", entity("a", "x").encode("utf-16"))
    for kind, path, why in [
        ("mcp-memory", utf16, "save the file as UTF-8"),
        ("mcp-memory", home / "nowhere", "does not exist"),
        ("mem0", DATA, "is a folder"),
        ("mem0", DATA / "memory.jsonl", '"memory" is missing'),
        ("mem0", write(home / "history.db", "no database"), "cannot be read as mem0's history"),
        ("claude-code", write(home / "other/notes.txt", "x").parent, "no Markdown files"),
        ("markdown", home / "other", "no Markdown memory"),
        ("memo", utf16, "mem0"),
    ]:
        assert why in cli("import", kind, path, ok=False).stderr
    assert not (root / "facts.yaml").exists()


def test_an_empty_export_is_pointed_out(bring):
    assert "holds no memories" in bring("mem0", "").text


def test_an_expiry_counts_in_any_spelling_of_its_date(memory, bring):
    dates = ["31 Jan 2024", "2024/01/31", "01/02/2999", "31.01.2999"]
    result = bring("mem0", [{"memory": day, "expiration_date": day} for day in dates])
    assert statements(memory) == [("mem0", "31.01.2999")]
    assert "day or month first" in result.text


def test_statements_that_are_nearly_the_same_stay_apart_and_readable(memory, bring):
    said = ["Uses the API", "uses the api", "Long. " * 500 + "One end.", "Long. " * 500 + "Another end."]
    bring("mcp-memory", entity("shop", *said, said[0]))
    assert statements(memory) == sorted(("shop", one) for one in said)
    assert memory.snapshot().count(": Long. Long.") == 2


def test_a_second_import_undoes_nothing_that_was_done_since(memory, bring, root):
    bring("mcp-memory", entity("shop", "changed", "retired", "mispelt"))
    memory.note(id=hits(memory, "changed")[0]["id"], value="newer")
    memory.note(id=hits(memory, "retired")[0]["id"], retire=True)
    facts = write(root / "facts.yaml", (root / "facts.yaml").read_text().replace("mispelt", "misspelt"))
    before = facts.read_bytes()
    result = bring("mcp-memory", "\n" + entity("shop", "added", "mispelt", "retired", "changed"))
    assert (result.data["imported"], result.data["already_present"]) == (1, 3)
    assert facts.read_bytes().startswith(before)
    assert "For 1 fact the memory has another value" in result.text


def test_secrets_are_masked_and_leave_no_trace_in_a_subject(memory, bring, root, open_memory, home):
    def export(secret):
        return "\n".join([entity("database password", secret), entity("ci", f"The token is ghp_{secret * 2}")])

    result = bring("mcp-memory", export("hunter2xyz"))
    assert "masked" in result.text
    assert "hunter2xyz" not in (root / "facts.yaml").read_text()
    assert bring("mcp-memory", export("hunter2xyz")).data["imported"] == 0
    other = open_memory(home / "other")
    other.import_from("mcp-memory", write(home / "other.json", export("another9pw")))
    assert {hit["fact"] for hit in hits(other)} == {hit["fact"] for hit in hits(memory)}


def test_progress_is_reported_up_to_the_total(open_memory, home):
    heard = []
    memory = open_memory(progress=lambda *step: heard.append(step))
    memory.import_from("mcp-memory", write(home / "big.jsonl", entity("n", *map(str, range(450)))))
    assert heard == [("Importing", done, 450) for done in (200, 400, 450)]


def test_an_import_into_a_damaged_file_writes_nothing(bring, root):
    facts = write(root / "facts.yaml", '- fact: "open\n')
    with pytest.raises(DshmemError, match=r"facts\.yaml, line 1"):
        bring("mcp-memory", entity("a", "x"))
    assert facts.read_text() == '- fact: "open\n'


def test_mem0_keeps_users_apart_with_dates_tags_and_origin(memory, bring):
    dump = json.loads((DATA / "mem0.json").read_text("utf-8"))
    dump["results"][1]["updated_at"] = "2025-03-01T23:30:00.250000-08:00"
    assert "record 3: it expired on 2020-01-01" in bring("mem0", dump).text
    assert statements(memory) == MEM0
    assert statements(memory, tags=["user:user-b"]) == MEM0[2:]
    assert hits(memory, "stable")[0]["tags"] == ["git", "发布", "user:user-a", "agent:coder"]
    (hit,) = hits(memory, tags=["food"])
    assert hit["history"] == [
        {"date": "2025-03-02", "value": "Prefers coffee", "note": '{"app": "shop"}', "at": "2025-03-02T07:30:00.250Z"}
    ]
    assert dump["results"][1]["id"] in hit["source"][0]


def test_a_memory_that_mem0_changed_gets_a_version_in_its_place_in_time(memory, bring):
    def version(text, day):
        return bring("mem0", [{"id": "m1", "user_id": 7, "memory": text, "updated_at": day}]).data["imported"]

    assert [version("tea", "2025-01-01"), version("coffee", "2025-02-01")] == [1, 1]
    memory.note(id=hits(memory)[0]["id"], value="water")
    assert [version("juice", "2025-03-01"), version("tea", "2025-01-01"), version("x", "01/02/2025")] == [1, 0, 0]
    (hit,) = hits(memory)
    assert [one["value"] for one in hit["history"]] == ["tea", "coffee", "juice", "water"]


def test_mem0_import_files_need_only_text(memory, bring):
    bring("mem0", {"text": "one"})
    bring("mem0", '{"content": "two"}\n{"memory": "two", "user_id": "user-a"}\n')
    assert statements(memory) == [("mem0", "one"), ("mem0", "two"), ("user-a", "two")]


@pytest.mark.parametrize(
    ("size", "page", "partial"),
    [(20, {}, True), (21, {}, False), (20, {"count": 20}, False), (2, {"count": 3}, True), (2, {"next": "?p=2"}, True)],
)
def test_a_partial_mem0_dump_is_flagged(bring, size, page, partial):
    result = bring("mem0", page | {"results": [{"memory": f"note {number}"} for number in range(size)]})
    assert (result.data["imported"], result.data["skipped"], "partial" in result.text) == (size, [], partial)


@pytest.mark.parametrize("form", ["json", "db"])
def test_mem0_history_gives_versions_and_revives_nothing_deleted(memory, home, root, form):
    path = DATA / "mem0-history.json"
    if form == "db":
        rows = json.loads(path.read_text())
        path = home / "history.db"
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(f"CREATE TABLE history ({', '.join(rows[0])})")
            database.executemany(f"INSERT INTO history VALUES (:{', :'.join(rows[0])})", rows)
    result = memory.import_from("mem0", path)
    (hit,) = hits(memory)
    assert [one["value"] for one in hit["history"]] == ["Prefers tea", "Prefers coffee"]
    assert "deleted in mem0" in result.text
    assert "old address" not in (root / "facts.yaml").read_text() + result.text
    assert memory.import_from("mem0", path).data["imported"] == 0


def test_the_history_of_mem0s_javascript_client_arrives(memory, home):
    rows = [
        ("m1", None, "Prefers tea", "ADD"),
        ("m1", "Prefers tea", "喜欢咖啡", "UPDATE"),
        ("m2", "x", None, "DELETE"),
    ]
    with closing(sqlite3.connect(home / "memory.db")) as database, database:
        database.execute("CREATE TABLE memory_history (memory_id, previous_value, new_value, action)")
        database.executemany("INSERT INTO memory_history VALUES (?, ?, ?, ?)", rows)
    memory.import_from("mem0", home / "memory.db")
    assert statements(memory) == [("mem0", "喜欢咖啡")]


def test_openmemorys_export_arrives_without_what_is_not_active(memory, bring):
    user = "0badcafe-0000-4000-8000-000000000001"
    states = ["active", "paused", *["deleted"] * 30]
    memories = [{"id": n, "user_id": user, "content": f"Has {n} cats", "state": one} for n, one in enumerate(states)]
    result = bring("mem0", {"user": {"id": user}, "memories": memories})
    assert statements(memory) == [("0badcafe", "Has 0 cats")]
    assert len(result.data["skipped"]) == 31
    assert "Skipped 25 more for the same reason." in result.text


def test_a_thing_to_do_once_is_no_rule(memory, bring):
    kinds = {"Call the dentist": "fact", "Add tests for each fix": "rule", "Use tabs": "rule", "金额一律用整数": "rule"}
    bring("mcp-memory", entity("work", *kinds))
    bring("mem0", [{"memory": text} for text in kinds])
    assert {(hit["value"], hit["kind"]) for hit in hits(memory)} == set(kinds.items())
