"""Files as people type and save them."""

import os
import re
from random import Random

import pytest
from ruamel.yaml import YAML
from support import cli, cli_json, contents, history, values, write
from support.layouts import Typist, a_fact
from support.scale import times

from dshmem_core.base.errors import StoreError
from dshmem_core.store import disk

BEFORE = "# mine\n- fact: before\n  value: 'one'  # stays\n\n"
RECORD = "- fact: 发布分支  # why\n  owner: {team: ops}\n  history:\n  - date: 2026-03-02\n    value: release # old\n"
AFTER = "\n# about the next\n- {fact: after, value: two}\n"
STYLES = {
    "plain": lambda text: text,
    "indented": lambda text: re.sub("(?m)^(?=.)", "    ", text),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("head", "cut"), [("", 0), ("\ufeff", 0), ("---\n", 0), ("", 1)])
def test_a_write_only_adds_lines_to_its_record(root, memory, style, head, cut):
    before, record, after = (STYLES[style](text) for text in (BEFORE, RECORD, AFTER))
    before, after = (
        head + before if head != "---\n" else STYLES[style](head).lstrip() + before,
        after.rstrip() if cut else after,
    )
    path = write(root / "facts.yaml", before + record + after)
    assert memory.note("发布分支", "stable", tags=["git"]).data["previous"] == "release"
    text = path.read_bytes().decode()
    assert text.startswith(before + record) and text.endswith(after)
    memory.note("new", "three")
    assert path.read_bytes().decode().startswith(text)
    assert values(memory) == {"before": "one", "发布分支": "stable", "after": "two", "new": "three"}
    assert len(YAML(typ="safe").load(path.read_bytes())) == 4
    assert style != "crlf" or b"\n" not in path.read_bytes().replace(b"\r\n", b"")


def test_notes_into_files_of_random_layouts_keep_comments_and_unknown_keys(root, memory):
    for seed in range(times(40, 3000)):
        random = Random(seed)
        records, typist = [a_fact(random, f"s{i}") for i in range(3)], Typist(random)
        path = write(root / "facts.yaml", typist.file(records))
        expected = {record["fact"]: [entry["value"] for entry in record.get("history", [record])] for record in records}
        memory.note("s0", "live", tags=["new"])
        memory.note("s1", "past", date="2026-03-01", source="a test")
        memory.note("s2", expected["s2"][-1], tags=["again"])
        memory.note("s3", "fresh")
        expected |= {"s0": [*expected["s0"], "live"], "s1": ["past", *expected["s1"]], "s3": ["fresh"]}
        assert {subject: history(memory, subject) for subject in expected} == expected, seed
        data = path.read_bytes()
        stored = [record for document in YAML(typ="base", pure=True).load_all(data) for record in document or ()]
        assert [record.get("owner") for record in stored[:3]] == [record.get("owner") for record in records], seed
        assert all(comment.encode() in data for comment in typist.comments), seed


@pytest.mark.parametrize(
    "empty",
    [
        "",
        "\n",
        "\ufeff",
        "[]",
        "[ ]\n",
        "---\n[]\n",
        "--- []\n",
        "# mine",
        "# mine\n[] # too\n",
        "[\n# mine\n]\n",
        "---\n...\n",
    ],
)
def test_an_empty_file_in_any_spelling_takes_facts(root, memory, empty):
    path = write(root / "facts.yaml", empty)
    assert not memory.recall().data["warnings"]
    memory.note("a", "b")
    memory.note("c", "d")
    assert values(memory) == {"a": "b", "c": "d"} and len(YAML(typ="safe").load(path.read_bytes())) == 2
    assert all(comment.encode() in path.read_bytes() for comment in re.findall("#.*", empty))


def test_an_edit_made_while_we_run_is_seen_and_survives_the_next_write(root, memory):
    memory.note("a", "b")
    path = root / "facts.yaml"
    write(path, path.read_bytes() + b"# keep me\n- fact: X\n  value: Y\n  tags: mine\n")
    assert values(memory, tags=["mine"]) == {"X": "Y"}
    id = memory.recall("X").data["hits"][0]["id"]
    memory.note(id=id, value="Z")
    assert history(memory, "X") == ["Y", "Z"] and memory.recall("X").data["hits"][0]["id"] == id
    assert b"# keep me\n" in path.read_bytes()


def test_changing_one_of_many_facts_leaves_the_rest_byte_for_byte(root, memory):
    for i in range(30):
        memory.note(f"事实{i}", f"内容{i}")
    before = (root / "facts.yaml").read_bytes().split(b"\n- ")
    memory.note("事实16", "新内容")
    after = (root / "facts.yaml").read_bytes().split(b"\n- ")
    assert [i for i, (old, new) in enumerate(zip(before, after, strict=True)) if old != new] == [17]


def test_an_edit_of_the_same_size_in_the_same_instant_as_our_write_is_seen(root, open_memory, monkeypatch):
    """On a disk whose clock has not ticked since, nothing but the bytes tells the two files apart."""
    memory, other, path = open_memory(), open_memory(), root / "facts.yaml"
    memory.note("first", "write")
    tick, real = (path.stat().st_mtime_ns // 10**9) * 10**9, disk.signature
    monkeypatch.setattr(
        disk, "signature", lambda path: (found := real(path)) and found._replace(modified_ns=tick, changed_ns=tick)
    )
    monkeypatch.setattr("time.time_ns", lambda: tick + 10**9)
    memory.note("port", "7001")
    for port, reader in (("7002", memory), ("7003", other), ("7004", memory)):
        write(path, re.sub(rb'"700\d"', f'"{port}"'.encode(), path.read_bytes()))
        assert values(reader, "port") == {"port": port}


def test_an_edit_that_restores_the_modification_time_is_seen(root, memory):
    path = write(root / "facts.yaml", "- {fact: port, value: 7001}\n")
    os.utime(path, (10**9, 10**9))
    assert values(memory) == {"port": "7001"}
    os.utime(write(path, "- {fact: port, value: 7002}\n"), (10**9, 10**9))
    assert values(memory) == {"port": "7002"} or os.name == "nt"


@pytest.mark.parametrize(
    "typed", ["no", "on", "1.10", "010", "007", "12:30", "1e3", "2026-03-02", "null", "~", "0x1F", "C#"]
)
def test_a_scalar_is_the_text_as_typed_also_after_a_write(root, memory, typed):
    write(root / "facts.yaml", f"- fact: {typed}\n  value: {typed}\n  tags: [{typed}]\n")
    assert values(memory, tags=[typed]) == {typed: typed}
    memory.note(typed, "a: b # c", tags=["more"])
    assert history(memory, typed) == [typed, "a: b # c"] and values(memory, tags=[typed])


@pytest.mark.parametrize(
    "typed",
    ["2026-3-14", "2026/03/14", "2026.3.14", "20260314", "2026年3月14日", "２０２６-０３-１４",
     "14/03/2026", "3/14/2026",
     "14.03.2026", "14 March 2026", "Mar 14, 2026", "March 14th, 2026", "14-Mar-2026", "Sat, 14 Mar 2026",
     "2026-03-14 09:30", "2026-03-14T09:30:00+08:00"],
)  # fmt: skip
def test_a_date_is_read_in_any_clear_spelling(root, memory, typed):
    write(root / "facts.yaml", f"- fact: ci\n  history:\n  - date: {typed}\n    value: Jenkins\n")
    assert values(memory, as_of="2026-03-13") == {} and values(memory, as_of=typed) == {"ci": "Jenkins"}
    memory.note("ci", "Travis", date="2026-03-13")
    assert history(memory, "ci") == ["Travis", "Jenkins"] and f"date: {typed}\n" in (root / "facts.yaml").read_text(
        "utf-8"
    )


def test_nulls_and_dates_at_the_ends_of_the_calendar_are_read(root, open_memory):
    write(
        root / "facts.yaml",
        "- {fact: a, value: b, date: null, at: ~, project: null}\n- {fact: c, value: d, date: 9999-12-31}\n",
    )
    memory = open_memory(time_zone="America/New_York")
    assert not memory.note("c", "earlier", date="0001-01-01").data["warnings"]
    assert values(memory) == {"a": "b", "c": "d"}


def test_a_fact_moved_between_files_by_hand_is_found_once_and_changed_where_it_is(root, memory):
    moved, staying = "- id: m1\n  fact: a\n  value: b\n", "- {fact: c, value: d}\n"
    write(root / "facts/git.yaml", moved + staying)
    for version, (name, left) in enumerate([("facts/ops.yml", "facts/git.yaml"), ("facts.yaml", "facts/ops.yml")]):
        assert memory.recall().data["total"] == 2
        text = (root / left).read_text("utf-8")
        write(root / name, text.removesuffix(staying))
        write(root / left, staying * (version == 0))
        memory.note("a", f"v{version}")
        assert f"v{version}" in (root / name).read_text("utf-8")
    assert history(memory, "a") == ["b", "v0", "v1"] and memory.recall().data["total"] == 2


def test_records_that_share_a_subject_or_an_id_all_stay_visible(root, memory):
    write(
        root / "facts.yaml",
        "- {id: 1, fact: API, value: a}\n- {id: 2, fact: api, value: b}\n- {id: 2, fact: c, value: d}\n",
    )
    memory.note("API", "changed")
    assert values(memory) == {"API": "changed", "api": "b", "c": "d"}
    said = cli("doctor", ok=False).stdout
    assert 'subject "api"' in said and 'id "2"' in said


ANCHORED = (
    "- fact: a\n  value: &v shared\n  tags: &t [git]\n- fact: b\n  value: *v\n  tags: *t\n- fact: c\n  value: plain\n"
)


def test_anchors_are_read_and_a_write_to_their_records_is_refused_with_its_line(root, memory):
    path = write(root / "facts.yaml", ANCHORED)
    assert values(memory, tags=["git"]) == {"a": "shared", "b": "shared"}
    for subject, line in (("a", 1), ("b", 4)):
        with pytest.raises(StoreError, match=f"facts.yaml, line {line}: .*anchors"):
            memory.note(subject, "other")
    assert path.read_bytes().decode() == ANCHORED
    memory.note("c", "changed")
    write(path, path.read_bytes().replace(b"shared", b"edited"))
    assert values(memory) == {"a": "edited", "b": "edited", "c": "changed"}


GOOD = "- fact: good\n  value: fine\n"
DAMAGE = {
    "missing quote": (GOOD + '- fact: lost\n  value: "open\n', 4, "quoted scalar"),
    "indentation": (GOOD + "- fact: lost\n value: x\n", 4, "not valid YAML"),
    "tab": (GOOD + "- fact: lost\n\tvalue: x\n", 4, "tab"),
    "two keys on a line": (GOOD + "- fact: lost\n  value: a tags: b\n", 4, "not valid YAML"),
    "no-break indent": (GOOD + "- fact: lost\n \xa0value: x\n", 4, "no-break"),
    "code fence": ("```yaml\n" + GOOD + "```\n", 1, "remove the ```"),
    "missing dash": (GOOD + "  fact: lost\n  value: x\n", 3, "twice"),
    "no value": (GOOD + "- fact: lost\n  owner: x\n", 3, 'needs "value'),
    "open quote": (GOOD + '- fact: lost\n  value: "nano\n  note: "why"\n', 4, "a quote is not closed"),
    "star": (GOOD + "- fact: lost\n  value: *bold\n", 4, "in quotes"),
    "merge conflict": (GOOD + "<<<<<<< HEAD\n- fact: lost\n  value: x\n=======\n", 3, "not valid YAML"),
    "mapping": ("facts:\n" + GOOD, 1, "must be a list"),
    "gbk": ((GOOD + "- fact: lost\n  value: 发布分支\n").encode("gbk"), 4, "UTF-8"),
    "utf-16": (GOOD.encode("utf-16"), 1, "UTF-8"),
    "zeros": (bytes(100), 1, "control character"),
    "old mac": (GOOD.replace("\n", "\r"), 1, "CR alone"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_named_with_its_line_and_never_written(root, memory, damage):
    data, line, why = DAMAGE[damage]
    path = write(root / "facts/broken.yaml", data)
    write(root / "facts/git.yaml", "- {fact: branch, value: stable}\n")
    before, warning = path.read_bytes(), f"facts/broken.yaml, line {line}: .*{why}"
    for result in (memory.recall("branch"), memory.note("new", "value"), memory.note("branch", "main"), memory.brief()):
        assert re.search(warning, result.text)
    assert values(memory).items() >= {"branch": "main", "new": "value"}.items()
    for subject in ("good", "lost"):
        if f"fact: {subject}".encode() in before and damage != "old mac":
            with pytest.raises(StoreError, match=warning):
                memory.note(subject, "other")
    assert not memory.organize(reshard=True).ok and path.read_bytes() == before
    write(path, GOOD)
    assert not memory.note("good", "mended").data["warnings"]


def test_the_command_line_names_a_damaged_file_and_reads_the_rest_of_it(root):
    write(root / "facts.yaml", DAMAGE["missing quote"][0])
    write(root / "candidates.yaml", "fact: not a list\n")
    before, found = contents(root), cli_json("recall", "good")
    assert found["total"] == 1 and len(found["warnings"]) == 2
    assert "facts.yaml, line 4" in cli("note", "a", "b", ok=False).stderr
    assert "candidates.yaml, line 1" in cli("candidate", "a", ok=False).stderr
    assert contents(root) == before
