"""Directories that every release must open. Never change them; add one when the format changes.

`format-1` was written by dshmem 0.1.0, and `format-2` by the release after it, on a copy of that. `original` was typed
to the shapes that the plugin dsh-memory writes.
"""

import shutil

import pytest
from support import REPOSITORY, contents, history, values

FACTS = {"发布分支": "stable", "Node version": "22.10"}
FORMAT_1 = FACTS | {"ci": "Jenkins", "database": 'Postgres\n  🚀 "16"'}
FORMAT_2 = FORMAT_1 | {
    "提交": "不要直接推主分支",
    "allergy": "peanuts; shellfish",
    "freeze": "no releases",
    "编辑器": "helix",
    "amounts": "integer cents",
    "signing in tests": "The tests fail with `gpg failed to sign` unless commit.gpgsign is off",
}
STORED = {"original": FACTS, "format-1": FORMAT_1, "format-2": FORMAT_2}


@pytest.mark.parametrize("name", STORED)
def test_a_stored_directory_is_read_unchanged_and_then_takes_writes(root, open_memory, name):
    before = contents(shutil.copytree(REPOSITORY / "tests/fixtures" / name, root))
    memory = open_memory()
    assert values(memory) == STORED[name] and not memory.recall().data["warnings"]
    assert values(memory, "发布分支", as_of="2026-04-01") == {"发布分支": "release"}
    assert "用户要求改名" in memory.recall("发布").text and "用户用中文写周报" in memory.snapshot()
    assert [one["fact"] for one in memory.candidates().data["candidates"]] == ["可能偏好 tabs"]
    assert contents(root) == before

    memory.note("发布分支", "main")
    memory.promote(fact="可能偏好 tabs", value="tabs")
    result = memory.organize(reshard=True)
    assert result.ok and not result.data["warnings"]
    assert history(memory, "发布分支") == ["release", "stable", "main"]
    assert values(memory) == STORED[name] | {"发布分支": "main", "可能偏好 tabs": "tabs"}


def test_our_own_keys_are_read(root, open_memory):
    shutil.copytree(REPOSITORY / "tests/fixtures/format-1", root)
    memory = open_memory()
    hits = {hit["fact"]: hit for hit in memory.recall().data["hits"]}
    assert hits["ci"]["retired"] and hits["database"]["project"] == "example.org/team/shop"
    said = {"at": "2026-04-18T07:12:03.120Z", "ref": "files:7f3a#1", "quote": "以后发布分支叫 stable"}
    assert hits["发布分支"]["history"][-1].items() >= said.items()
    assert memory.settings.shard_threshold == 3 and len(memory.runs()) == 1


def test_what_the_second_format_adds_is_read(root, open_memory):
    shutil.copytree(REPOSITORY / "tests/fixtures/format-2", root)
    memory = open_memory()
    hits = {hit["fact"]: hit for hit in memory.recall().data["hits"]}
    assert (hits["提交"]["kind"], hits["提交"]["cues"]) == ("rule", ["push", "上线"])
    assert hits["freeze"]["until"] == "2099-01-01"
    assert hits["signing in tests"]["history"][0]["by"] == "assistant"
    assert hits["amounts"]["history"][0]["proposal"] == "Amounts could be integer cents"
    assert history(memory, "编辑器") == ["vim", "helix"] and "text editor" in hits["编辑器"]["former_subjects"]
    assert "database" in values(memory.view(project="example.org/team/store"))
    assert [hit["fact"] for hit in memory.browse(None, state="forgotten").data["hits"]] == ["locker"]
    assert [run["undone"] for run in memory.undoable().data["runs"][:2]] == [True, False]
    assert "amounts are rounded" in memory.source(query="rounded").text
