"""When a run goes on after a request has failed, and when it stops asking."""

import pytest

from dshmem_core.plugin import Offer, Prompt, hookimpl
from dshmem_core.testing import ScriptedModel, write_session

DOWN = OSError("down")


def write_four_projects(memory, home):
    """Four sessions that need a request each."""
    for name in "abcd":
        write_session(memory, name, "I always use pnpm", cwd=str(home / name))


@pytest.mark.parametrize(
    ("replies", "requests", "read"),
    [
        pytest.param(["babble", "babble", "babble", {}], 4, 1, id="bad replies never stop it"),
        pytest.param([DOWN, DOWN, {}, {}], 2, 0, id="two failed calls stop it"),
        pytest.param([DOWN, "babble", DOWN, {}], 3, 0, id="a bad reply between them does not help"),
        pytest.param([DOWN, {}, DOWN, {}], 4, 2, id="a good reply between them does"),
    ],
)
def test_a_run_gives_up_only_on_a_model_that_is_down(open_memory, home, replies, requests, read):
    memory = open_memory(model=ScriptedModel(*replies))
    write_four_projects(memory, home)
    report = memory.organize().data
    assert report["requests"] == requests
    assert len(report["sessions_read"]) == read
    assert report["sessions_pending"] == 4 - read


@pytest.mark.parametrize(
    ("text", "cause"), [pytest.param("x" * 200_001, "over the limit", id="long"), ("\ud83d", "lone surrogate")]
)
def test_an_organizer_whose_prompt_cannot_be_sent_is_named_and_stops_the_run(open_memory, home, text, cause):
    class Unsendable:
        def prompt(self, material):
            return Prompt("", text)

        def refuse(self, proposal):
            return None

        @hookimpl
        def dshmem_organizer_prompts(self):
            yield Offer("unsendable", build=Unsendable, api=1)

    model = ScriptedModel()
    memory = open_memory(model=model, plugins=[Unsendable()], organizer="unsendable")
    write_four_projects(memory, home)
    (error,) = memory.organize().data["errors"]
    assert '"unsendable" failed' in error
    assert cause in error
    assert model.prompts == []
