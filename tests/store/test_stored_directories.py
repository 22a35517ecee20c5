"""Directories that every release must open. Never change them; add one when the format changes.

`format-1` was written by dshmem 0.1. `original` was typed to the shapes that the plugin dsh-memory writes.
"""

import shutil

import pytest
from support import REPOSITORY, contents, history, values

FACTS = {"发布分支": "stable", "Node version": "22.10"}
STORED = {"original": FACTS, "format-1": FACTS | {"ci": "Jenkins", "database": 'Postgres\n  🚀 "16"'}}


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
