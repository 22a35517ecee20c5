"""Tools that plugins offer, and renderers that choose the snapshot's facts."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

import pytest
from support import cli, cli_json, repository, write
from support.offering import choosing, install, numbered, offering

from dshmem_core import InputError, PluginError, SettingsError
from dshmem_core.plugin import Between, Fact, Help, Memory, Result, Version, default_brief, tool
from dshmem_core.tools.staleness import SIGNS, may_be_stale


@tool(read_only=True)
def count(
    memory: Memory,
    tag: Annotated[str, Help("Which tag")],
    *,
    at_most: Annotated[int, Between(1, 9)] = 9,
    unit: Literal["facts", "条"] = "facts",
) -> Result:
    """Count the facts
    with a tag.

    This paragraph is for programmers.
    """
    total = min(memory.recall(tags=[tag]).data["total"], at_most)
    return Result(f"{total} {unit}", {"total": total})


def with_tool(open_memory, function, **keywords):
    return open_memory(plugins=[offering("tools", lambda: function)], tools=["mine"], **keywords)


def test_a_tool_is_off_until_the_setting_turns_it_on(open_memory, root):
    memory = open_memory(plugins=[offering("tools", lambda: count)])
    with pytest.raises(InputError, match="No tool named"):
        memory.call("mine", {"tag": "git"})
    write(root / "config.yaml", "tools: [mine]")
    assert memory.tools[-1] == {
        "name": "mine",
        "description": "Count the facts with a tag.",
        "parameters": {
            "type": "object",
            "properties": {
                "tag": {"type": "string", "description": "Which tag"},
                "at_most": {"type": "integer"},
                "unit": {"type": "string", "enum": ["facts", "条"]},
            },
            "required": ["tag"],
        },
    }
    assert "mine" in memory.read_only_tools


def test_a_tool_sees_the_callers_project_and_has_its_arguments_checked(open_memory, home):
    memory = with_tool(open_memory, count, cwd=repository(home / "shop"))
    memory.note("branch", "stable", tags=["git"])
    assert memory.call("mine", {"tag": "git", "unit": "条", "at_most": None}).text == "1 条"
    assert memory.view(cwd=repository(home / "blog")).call("mine", {"tag": "git"}).data == {"total": 0}
    for arguments, why in (({}, "needs tag"), ({"tag": "a", "at_most": 10}, "1 to 9"), ({"tga": "a"}, '"tga"')):
        with pytest.raises(InputError, match=why):
            memory.call("mine", arguments)


def untyped(memory, word):
    """Has no types."""


def undescribed(memory: Memory) -> str:
    return "hello"


@pytest.mark.parametrize(
    ("function", "why"), [(untyped, "no type annotation"), (undescribed, "no docstring"), (7, "7")]
)
def test_a_tool_that_a_model_could_not_use_is_left_out_and_says_why(open_memory, function, why):
    memory = with_tool(open_memory, function)
    assert memory.tools == open_memory().tools
    with pytest.raises(PluginError, match=why):
        memory.call("mine")


@pytest.mark.parametrize("answer", [None, Result("text", {"data": object()}), Result(7, {})])
def test_a_wrong_answer_is_put_down_to_the_tool(open_memory, answer):
    def answering(memory: Memory) -> Result:
        """Answers."""
        return answer

    with pytest.raises(PluginError, match='tool "mine"'):
        with_tool(open_memory, answering).call("mine")


def test_a_tool_is_a_command_too(home, root, monkeypatch):
    source = '''
def echo(memory, word: str, *, times: int = 1, also: list[float] = [], loud: bool = True, named: dict[str, int] = {}):
    """Say it back."""
    return Result(word * times, {"also": also, "loud": loud, "named": named})
@hookimpl
def dshmem_tools(): yield Offer("memory_say_back", lambda: echo, 1)
'''
    install(home / "site", "echoing", source)
    monkeypatch.setenv("PYTHONPATH", str(home / "site"))
    assert "No such command" in cli("say-back", "hi", ok=False).stderr
    write(root / "config.yaml", "tools: [memory_say_back]")
    assert "Say it back." in cli("--help").stdout
    assert cli("say-back", "好", "--times", "2").stdout == "好好\n"
    assert cli_json("say-back", "a") == {"also": [], "loud": True, "named": {}}
    typed = cli_json("say-back", "a", "--also", "1.5", "--also", "2", "--no-loud", "--named", "{x: 1}")
    assert typed == {"also": [1.5, 2], "loud": False, "named": {"x": 1}}


def test_a_lenient_memory_opens_with_a_wrong_setting_and_recovers(open_memory, root):
    write(root / "config.yaml", "recal: substring")
    memory = open_memory(lenient=True)
    assert "memory_note" in [one["name"] for one in memory.tools]
    assert "The memory is unavailable" in memory.snapshot()
    with pytest.raises(SettingsError, match='"recall"'):
        memory.recall()
    write(root / "config.yaml", "")
    assert memory.recall().data["total"] == 0


def choosing_with(choose):
    return choosing("brief", render=default_brief().render, choose=choose)


def test_a_renderer_chooses_the_facts_and_auto_recall_knows_which(open_memory, root):
    numbered(root, 500)
    memory = open_memory(session="s", **choosing_with(lambda facts: facts.tagged("规则")))
    memory.note("commit language", "English", tags=["规则"])
    memory.note("staging host", "kestrel")
    snapshot = memory.snapshot()
    assert "commit language: English" in snapshot
    assert "501 more facts" in snapshot
    assert "kestrel" in memory.auto_recall("which staging host is it?")
    assert memory.auto_recall("which commit language is it?") == ""


def test_a_renderer_cannot_choose_what_it_was_not_offered(open_memory, home):
    plain = open_memory(cwd=repository(home / "blog"))
    theirs = plain.note("theme", "dark").data
    foreign = Fact(theirs["id"], "theme", tuple(Version(**one) for one in theirs["history"]), project=theirs["project"])

    def choose(facts):
        (own,) = facts
        return [foreign, own._replace(fact="forged"), own, own]

    memory = open_memory(cwd=repository(home / "shop"), **choosing_with(choose))
    memory.note("branch", "stable")
    assert [line.split(" (")[0] for line in memory.snapshot().splitlines() if line[0] == "-"] == ["- branch: stable"]


def test_a_choice_that_fails_falls_back_and_says_so(open_memory):
    memory = open_memory(**choosing_with(lambda facts: ["editor"]))
    memory.note("editor", "vim")
    assert "- editor: vim" in memory.snapshot()
    assert "choose must give Fact records" in memory.snapshot()


def test_an_injected_clock_dates_notes_and_ages_sessions(open_memory):
    now = [datetime(2031, 5, 6, 7, 8, 9, tzinfo=UTC)]
    memory = open_memory(session="s", clock=lambda: now[0])
    memory.snapshot()
    assert memory.note("editor", "vim").data["history"][0]["at"] == "2031-05-06T07:08:09.000Z"
    now[0] += timedelta(hours=13)
    assert "editor: vim (2031-05-06)" in memory.snapshot()


def test_a_persons_methods_check_their_arguments_and_repeat_no_secret(memory):
    with pytest.raises(InputError, match="limit must be a whole number"):
        memory.candidates(limit=-1)
    with pytest.raises(InputError, match=r"No candidate .*\[secret\]") as refused:
        memory.reject("password=Zq7fake41Xy")
    assert "Zq7" not in str(refused.value)


def test_only_the_hook_command_hides_its_failure():
    assert "needs value" in cli("--memory-dir", "hook", "note", "x", ok=False).stderr
    assert "No such command" in cli("--memory-dir", "note", "hook", env={"DSHMEM_DISABLE_PLUGINS": "agents"}).stderr


@pytest.mark.parametrize("sign", SIGNS, ids=lambda sign: sign.name)
def test_each_sign_of_staleness_finds_its_example(sign):
    assert may_be_stale(["a subject"], [sign.example])
    assert not may_be_stale(["a subject"], ["an ordinary value, e.g. this one."])
