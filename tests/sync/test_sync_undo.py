"""An undo reaches every machine, whichever of them made the run."""

import pytest
from support import history, values
from support.sync_machines import exchange

from dshmem_core.testing import ScriptedModel, write_session

pytestmark = pytest.mark.slow
SUBJECTS = [f"{colour} team" for colour in ("red", "blue", "green", "pink", "grey", "gold", "teal")]


@pytest.fixture
def a(machine, home, b):
    """A machine whose one run has changed many facts, added one and written the first brief."""
    said = [{"fact": subject, "value": "Lisbon", "quote": f"The {subject} is in Lisbon"} for subject in SUBJECTS]
    said.append({"fact": "编辑器", "value": "helix", "quote": "编辑器用 helix"})
    a = machine(
        "a", model=ScriptedModel({"facts": said, "brief": "- In Lisbon."}, {}), sessions_dir=home / "a-sessions"
    )
    for subject in SUBJECTS:
        a.memory.note(subject, "Porto", date="2026-03-02")
    write_session(a.memory, "s", *(fact["quote"] for fact in said))
    assert len(a.memory.organize().data["changed"]) == len(SUBJECTS)
    exchange(a, b)
    return a


@pytest.mark.parametrize("undoers", ["a", "b", "ab"])
def test_it_is_no_mass_removal(a, b, meet, undoers):
    for name in undoers:
        {"a": a, "b": b}[name].memory.undo()
    result = meet()
    assert not result.data["held_back"] and not result.data["conflicts"]
    for machine in (a, b):
        assert values(machine.memory) == dict.fromkeys(SUBJECTS, "Porto")
        assert "In Lisbon" not in machine.memory.snapshot()
        assert machine.memory.undoable().data["runs"][0]["undone"] and not machine.sync().data["held_back"]


def test_what_the_other_machine_noted_meanwhile_stays(a, b, meet):
    b.memory.note("red team", "Faro")
    b.memory.note("编辑器", "kakoune")
    a.memory.undo()
    meet()
    assert history(a.memory, "red team") == ["Porto", "Faro"] and values(a.memory)["编辑器"] == "kakoune"


def test_a_value_that_the_other_machine_said_again_meanwhile_stays(a, b, meet):
    b.memory.note("red team", "Lisbon")
    b.memory.note("编辑器", "helix")
    a.memory.undo()
    meet()
    for machine in (a, b):
        assert values(machine.memory) == dict.fromkeys(SUBJECTS, "Porto") | {"red team": "Lisbon", "编辑器": "helix"}
