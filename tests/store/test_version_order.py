"""Which record a note belongs to, and where in its history the version goes."""

import pytest
from support import history, repository, values, write

from dshmem_core.base.errors import InputError
from dshmem_core.testing import ScriptedModel, write_session


@pytest.fixture
def said(open_memory):
    """Organizes a session in which the user gave `ci` a value at a time."""

    def organize(value, time):
        quote = f"our ci is {value} now"
        memory = open_memory(model=ScriptedModel({"facts": [{"fact": "ci", "value": value, "quote": quote}]}))
        write_session(memory, value, quote, time=time)
        assert memory.organize().ok

    return organize


def test_a_subject_is_the_same_after_folding_and_an_equal_value_only_merges(root, memory):
    memory.note("Release  Branch", "stable", tags=["git"], source="a")
    again = memory.note("ｒelease branch\n", "stable", tags=["GIT", "ops"], source="b").data
    assert (again["status"], again["tags"], again["source"]) == ("unchanged", ["git", "ops"], ["a", "b"])
    assert history(memory, "Release  Branch") == ["stable"] and b"confirmed_at" in (root / "facts.yaml").read_bytes()


def test_a_contradiction_adds_a_version_and_touches_no_other_fact(memory):
    memory.note("standup room", "7")
    for value in ("daily", "cancelled", "daily"):
        memory.note("standup", value)
    assert history(memory, "standup") == ["daily", "cancelled", "daily"] and history(memory, "standup room") == ["7"]


def test_versions_from_the_past_go_in_by_their_time(memory, said):
    memory.note("ci", "Buildkite", date="2026-06-01")
    assert memory.note("ci", "Jenkins", date="2026-01-10").data["status"] == "backdated"
    said("Travis", "2026-02-05T10:00:00Z")
    assert history(memory, "ci") == ["Jenkins", "Travis", "Buildkite"]
    days = ("2026-01-09", "2026-01-10", "2026-03-01", "2026-06-01")
    assert [values(memory, as_of=day).get("ci") for day in days] == [None, "Jenkins", "Travis", "Buildkite"]


def test_within_a_day_time_decides_and_a_bare_date_is_the_end_of_the_day(memory, said):
    said("Drone", "2026-02-05T15:00:00Z")
    said("Travis", "2026-02-05T10:00:00Z")
    memory.note("ci", "Jenkins", date="2026-02-05")
    said("Circle", "2026-02-05T23:00:00Z")
    assert history(memory, "ci") == ["Travis", "Drone", "Circle", "Jenkins"]


def test_a_value_confirmed_later_stays_current(memory, said):
    memory.note("ci", "Jenkins", date="2026-01-10")
    memory.note("ci", "Jenkins")
    said("Travis", "2026-02-05T10:00:00Z")
    assert history(memory, "ci") == ["Jenkins", "Travis", "Jenkins"]


def test_dates_typed_out_of_order_are_named_and_a_live_note_goes_last(root, memory):
    write(root / "facts.yaml", "- fact: ci\n  history: [{date: 2999-01-01, value: a}, {date: 2020-01-01, value: b}]\n")
    assert values(memory) == {"ci": "b"}
    assert "line 2: this version has a later date" in memory.recall("ci").text
    memory.note("ci", "c")
    assert history(memory, "ci") == ["a", "b", "c"]


def test_retiring_adds_a_version_and_a_new_value_brings_the_fact_back(root, memory):
    memory.note("ci", "Jenkins")
    memory.note("ci", retire=True)
    assert b"retired: true" in (root / "facts.yaml").read_bytes() and "(retired)" in memory.recall("ci").text
    assert "Jenkins" not in memory.snapshot() + memory.auto_recall("which ci do we use, Jenkins?")
    memory.note("ci", "Jenkins")
    assert history(memory, "ci") == ["Jenkins"] * 3 and "Jenkins" in memory.snapshot()
    with pytest.raises(InputError, match='subject "cd"'):
        memory.note("cd", retire=True)


def test_the_same_subject_in_two_projects_is_two_facts(home, memory):
    shop, blog = (memory.view(cwd=repository(home / name)) for name in ("shop", "blog"))
    shop.note("ci", "Jenkins")
    blog.note("ci", "Travis")
    assert (history(shop, "ci"), history(blog, "ci")) == (["Jenkins"], ["Travis"])


def test_promoting_over_a_fact_adds_a_version_and_keeps_the_candidate(root, memory):
    memory.note("editor", "vim")
    memory.promote(memory.candidate("editor").data["id"], value="helix")
    assert history(memory, "editor") == ["vim", "helix"] and b"project" not in (root / "facts.yaml").read_bytes()
    assert b'status: "promoted"' in (root / "candidates.yaml").read_bytes()
