"""Edits, merges and forgettings on one machine, against what the other did meanwhile."""

import pytest
from support import history, values
from support.sync_machines import exchange

pytestmark = pytest.mark.slow


@pytest.fixture
def ids(a, b):
    ids = [a.memory.note(*fact, tags=["pinned"]).data["id"] for fact in [("editor", "vim"), ("编辑器", "helix")]]
    exchange(a, b)
    return ids


def test_an_edit_and_a_note_both_hold(a, b, ids, meet):
    a.memory.edit(ids[0], fact="ide", tags=[])
    b.memory.note("editor", "zed")
    assert meet().data["conflicts"] == []
    (hit,) = b.memory.recall(ids[0]).data["hits"]
    assert (hit["fact"], hit["value"], hit["tags"]) == ("ide", "zed", [])


def test_a_rename_joins_a_fact_that_took_the_subject_meanwhile(a, b, ids, meet):
    a.memory.edit(ids[0], fact="ide")
    b.memory.note("ide", "zed")
    meet()
    assert history(b.memory, "ide") == ["vim", "zed"]


def test_a_note_on_a_merged_fact_goes_to_the_one_that_took_it_in(a, b, ids, meet):
    a.memory.edit(ids[0], merge=ids[1])
    b.memory.note("编辑器", "zed")
    meet()
    assert values(a.memory) == {"editor": "zed"}
    assert history(a.memory, "editor") == ["vim", "helix", "zed"]


def test_opposite_merges_leave_one_fact(a, b, ids, meet):
    a.memory.edit(ids[0], merge=ids[1])
    b.memory.edit(ids[1], merge=ids[0])
    meet()
    (hit,) = a.memory.recall().data["hits"]
    assert [version["value"] for version in hit["history"]] == ["vim", "helix"]


@pytest.mark.parametrize("value", ["vim", "zed"])
def test_a_forgetting_outlasts_a_note_and_loses_nothing(a, b, ids, meet, value):
    a.memory.forget(ids[0])
    b.memory.note("editor", value)
    assert "editor" not in meet().text
    assert values(b.memory) == {"编辑器": "helix"}
    assert b.records()[0][1]["history"][-1]["retired"] == "true"  # all that an older release goes by
    b.memory.restore(ids[0])
    meet()
    assert values(a.memory) == {"editor": value, "编辑器": "helix"}


def test_a_forgetting_outlasts_a_merge(a, b, ids, meet):
    a.memory.edit(ids[0], merge=ids[1])
    b.memory.forget(ids[1])
    meet()
    assert values(a.memory) == {}
