"""The tools that write, their arguments, and the table that they come from."""

import inspect
import json

import pytest
from support import cli, cli_json, contents, history, values, write

from dshmem_core import InputError


def test_a_note_says_created_changed_or_unchanged(memory):
    assert memory.note("发布分支", "release", tags=["git"]).data["status"] == "created"
    changed = memory.note("发布分支", "stable", note="用户要求改名")
    assert (changed.data["status"], changed.data["previous"]) == ("changed", "release")
    assert 'was "release"' in changed.text
    same = memory.note(" 发布分支", "stable", tags=["GIT", "release"], source="chat")
    assert (same.data["status"], same.data["tags"], same.data["source"]) == ("unchanged", ["git", "release"], ["chat"])
    assert history(memory, "发布分支") == ["release", "stable"]


def test_an_id_means_that_very_fact(memory):
    id = memory.note("editor", "vim").data["id"]
    memory.note(value="helix", id=id)
    assert values(memory, id) == {"editor": "helix"}
    cli("note", "--id", id, "zed")
    assert values(memory) == {"editor": "zed"}


def test_a_retired_fact_leaves_the_snapshot_but_is_recalled_marked_and_can_come_back(memory):
    memory.note("standup", "daily")
    memory.note("standup", retire=True, note="cancelled")
    assert "standup" not in memory.snapshot()
    assert "(retired) standup: daily" in memory.recall("standup").text
    memory.note("standup", "daily")
    assert "standup: daily" in memory.snapshot()
    assert history(memory, "standup") == ["daily"] * 3


def test_a_third_mention_of_a_candidate_suggests_promoting_and_promoting_twice_does_nothing(memory, root):
    texts = [memory.candidate("喜欢 tab 缩进", tags=["style"]).text for _ in range(3)]
    assert ["memory_promote" in text for text in texts] == [False, False, True]
    assert "Unconfirmed candidates:\n- 喜欢 tab 缩进" in memory.recall("缩进").text
    id = memory.promote(fact="喜欢 tab 缩进", tags=["code"]).data["candidate"]
    (hit,) = memory.recall("缩进").data["hits"]
    assert (hit["value"], hit["tags"]) == ("喜欢 tab 缩进", ["style", "code"])
    assert 'status: "promoted"' in (root / "candidates.yaml").read_text("utf-8")
    before = contents(root)
    assert "already promoted" in memory.promote(id, value="other").text
    assert contents(root) == before
    assert memory.brief().data["pending_candidates"] == 0


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("memory_not", {}, "memory_note"),
        ("memory_note", [], "must be an object"),
        ("memory_note", {"fact": "a"}, "needs value"),
        ("memory_note", {"fact": " ", "value": "b"}, "needs fact"),
        ("memory_note", {"fact": "a", "value": 1.10}, "value must be a string"),
        ("memory_note", {"fact": "a", "value": "b", "tag": "c"}, 'no argument "tag"'),
        ("memory_note", {"fact": "a", "value": "b", "tags": [1.5]}, "list of strings"),
        ("memory_note", {"fact": "a", "value": "b", "scope": "all"}, "user or project"),
        ("memory_note", {"fact": "a", "value": "b", "scope": "project"}, "no project"),
        ("memory_note", {"fact": "a", "value": "b", "date": "2026-02-30"}, "not a date"),
        ("memory_note", {"fact": "a", "value": "b", "date": "2999-01-01"}, "future"),
        ("memory_note", {"fact": "a", "value": "b", "retire": "no"}, "true or false"),
        ("memory_note", {"fact": "a", "retire": True}, "No fact"),
        ("memory_note", {"id": "mem-1", "value": "b"}, "No fact"),
        ("memory_candidate", {}, "needs fact"),
        ("memory_promote", {"id": "cand-1"}, "No candidate"),
        ("memory_recall", {"limit": 101}, "1 to 100"),
        ("memory_recall", {"query": "x" * 10_001}, "10,000"),
        ("memory_organize", {"ticket": "t"}, "go together"),
        ("memory_organize", {"scan_sessions": 41}, "1 to 40"),
        ("memory_source", {"ref": "files:s#1", "query": "both"}, "ref or query"),
        ("memory_source", {"ref": "12"}, "not a ref"),
    ],
)
def test_wrong_arguments_are_named_and_nothing_is_written(memory, root, tool, arguments, cause):
    with pytest.raises(InputError, match=cause):
        memory.call(tool, arguments)
    assert contents(root) == {}


def test_each_tool_has_a_typed_method_with_its_arguments_and_a_command_with_its_data(memory):
    for tool in memory.tools:
        method = getattr(memory, tool["name"].removeprefix("memory_"))
        for_a_person = ["all", "relearn"] if tool["name"] == "memory_organize" else []
        assert list(inspect.signature(method).parameters) == [*tool["parameters"]["properties"], *for_a_person]
    cli("note", "a", "1", "--tag", "x", "--tag", "y", "--date", "2026-01-02")
    data = memory.recall(tags=["y"], as_of="2026-01-02").data
    assert data["total"] == 1
    assert cli_json("recall", "--tag", "y", "--as-of", "2026-01-02") == data == json.loads(json.dumps(data))


def test_doctor_points_to_damage_twins_and_secrets_by_line(root):
    assert "0 facts" in cli("doctor").stdout
    write(
        root / "facts.yaml", "- fact: API\n  value: a\n- fact: api\n  value: b\n- fact: k\n  value: password=Zq7-fake\n"
    )
    write(root / "facts/bad.yaml", '- fact: a\n  value: b\n- fact: "unclosed\n')
    report = cli("doctor", ok=False).stdout
    assert "facts/bad.yaml, line 3" in report
    assert 'share the subject "api"' in report
    assert 'facts.yaml, line 5: "k" holds a secret' in report
    assert "Zq7" not in report
