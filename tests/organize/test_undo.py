"""`dshmem undo` of organize runs and imports. The model's replies are scripted."""

import json

import pytest
from support import cli, cli_json, contents, history, values, write
from support.erasing import CANARY, holding, id_of

from dshmem_core import DshmemError
from dshmem_core.plugin import load_yaml
from dshmem_core.testing import write_session

SAID = "以后发布分支叫 stable. Our editor is helix. We no longer use jenkins. The port is 8080. I may prefer tabs."
REPLY = {
    "facts": [
        {"fact": "发布分支", "value": "stable", "quote": "以后发布分支叫 stable", "tags": ["git"], "cues": ["上线"]},
        {"fact": "editor", "value": "helix", "quote": "Our editor is helix"},
        {"fact": "ci", "retire": True, "quote": "We no longer use jenkins"},
        {"fact": "port", "value": "8080", "quote": "The port is 8080", "kind": "rule", "cues": ["listen"]},
    ],
    "candidates": [{"fact": "prefers tabs", "quote": "I may prefer tabs"}],
    "brief": "- Tests come first.\n- The editor is helix.",
}
BRIEF = "- Tests come first.\n- Moving the wiki.\n"


@pytest.fixture
def memory(open_memory, root, model):
    memory = open_memory(model=model)
    for subject, value in (("发布分支", "release"), ("ci", "jenkins"), ("port", "8080")):
        memory.note(subject, value, date="2026-03-02")
    write(root / "brief.md", BRIEF)
    return memory


def organize(memory, model, said=SAID, reply=REPLY):
    model.replies = [reply, {}, {}]
    write_session(memory, "s", said)
    result = memory.organize()
    assert result.ok and not result.data["refused"]
    return result


def one_fact(memory, model, subject, value):
    said = f"The {subject} is {value}"
    return organize(memory, model, said, {"facts": [{"fact": subject, "value": value, "quote": said}]})


def brief(memory):
    lines = (memory.settings.memory_dir / "brief.md").read_text("utf-8").splitlines()
    return "\n".join(line for line in lines if line and not line.startswith("<!--"))


def state(memory):
    hits = {hit["fact"]: hit for hit in memory.recall().data["hits"]}
    return hits, memory.candidates().data["candidates"], brief(memory)


def test_a_run_is_taken_back_whole_and_stays_in_the_files_marked(root, memory, model):
    before = state(memory)
    run = organize(memory, model)
    id = run.data["id"]
    assert id in run.text and state(memory) != before
    assert [(one["id"], one["can_undo"]) for one in memory.runs()] == [(id, True)]

    files = contents(root)
    plan = memory.undo(dry_run=True).data
    assert contents(root) == files
    done = memory.undo().data
    assert done == plan | {"dry_run": False} and not done["kept"]
    assert {one["fact"]: (one["outcome"], one["now"]) for one in done["records"]} == {
        "发布分支": ("reverted", "release"),
        "editor": ("withdrawn", None),
        "ci": ("reverted", "jenkins"),
        "port": ("amended", "8080"),
        "prefers tabs": ("withdrawn", None),
    }
    assert state(memory) == before and memory.runs()[0]["undone"]
    assert values(memory, as_of="2999-01-01") == {"发布分支": "release", "ci": "jenkins", "port": "8080"}
    assert not values(memory, "helix") and not values(memory, "stable")
    assert "The editor is helix" not in memory.snapshot() and "editor: helix" not in memory.snapshot()

    records = {record["fact"]: record for record in load_yaml((root / "facts.yaml").read_bytes())}
    assert all(record["undone"][0]["run"] == id for record in records.values())
    assert records["editor"]["undone"][0]["history"][0]["value"] == "helix"
    assert "confirmed_at" in records["port"]["undone"][0] and "confirmed_at" not in records["port"]
    # An older release goes by the last version.
    assert records["发布分支"]["history"][-1]["value"] == "release" and records["editor"]["history"][-1]["retired"]
    assert "prefers tabs" in (root / "candidates.yaml").read_text("utf-8")
    assert any(b"helix" in path.read_bytes() for path in root.glob("log/brief-*"))
    assert not memory.recall().data["warnings"]

    with pytest.raises(DshmemError, match="undone already"):
        memory.undo(id)
    with pytest.raises(DshmemError, match="left to undo"):
        memory.undo()
    with pytest.raises(DshmemError, match="--list"):
        memory.undo("run-0")


def test_later_changes_stay(root, memory, model):
    organize(memory, model)
    memory.note("发布分支", "trunk")
    memory.note("editor", "helix")
    memory.note("port", "8080", cues=["socket"])
    memory.promote(memory.candidates().data["candidates"][0]["id"], value="yes")
    write(root / "brief.md", (root / "brief.md").read_text("utf-8") + "- 手写的一行\n")
    kept = memory.undo().data["kept"]
    assert {one["fact"] for one in kept} == {"editor", "prefers tabs"}
    assert history(memory, "发布分支") == ["release", "trunk"] and values(memory)["editor"] == "helix"
    assert memory.recall("port").data["hits"][0]["cues"] == ["socket"]
    assert brief(memory) == BRIEF + "- 手写的一行"


def test_a_value_and_a_line_that_were_corrected_by_hand_stay(root, memory, model):
    organize(memory, model)
    for name in ("facts.yaml", "brief.md"):
        write(root / name, (root / name).read_text("utf-8").replace("helix", "kakoune"))
    assert "changed by hand" in memory.undo().text
    assert values(memory)["editor"] == "kakoune" and "kakoune" in memory.brief().text


def test_a_second_undo_takes_the_one_before_and_any_can_be_named(memory, model):
    first, second, third = (one_fact(memory, model, "shell", value).data["id"] for value in ("bash", "zsh", "fish"))
    memory.organize()  # which changes nothing, and so is passed over
    assert [run["id"] for run in memory.undoable().data["runs"]] == [third, second, first]
    memory.undo(second)
    assert history(memory, "shell") == ["bash", "fish"]
    memory.undo()
    assert history(memory, "shell") == ["bash"]
    memory.undo()
    assert "shell" not in values(memory)
    memory.note("shell", "nu")
    assert history(memory, "shell") == ["nu"]


def test_the_same_messages_teach_nothing_again_but_new_ones_do(root, memory, model):
    before = state(memory)
    organize(memory, model)
    memory.undo()
    (root / ".sessions.json").unlink()
    model.replies, model.prompts = [{}], []
    memory.organize()
    assert state(memory) == before and "helix" not in str(model.prompts)
    organize(memory, model)
    assert values(memory)["editor"] == "helix" and memory.candidates().data["total"] == 1


def test_kinds_and_cues_that_a_run_gave_are_taken_back_and_not_asked_for_again(memory, model):
    before = state(memory)
    model.replies = [{"facts": [{"id": hit["id"], "kind": "fact", "cues": ["线索"]} for hit in before[0].values()]}]
    assert memory.organize().data["described"] == 3
    memory.undo()
    assert state(memory) == before and not memory.organize().data["requests"]


def test_the_rounds_of_a_run_in_two_steps_are_one_run(memory, open_memory):
    agent = open_memory()
    write_session(agent, "s", SAID)
    asked = agent.organize().data
    assert agent.organize(ticket=asked["ticket"], reply=json.dumps(REPLY)).data["id"] == asked["id"]
    assert memory.undo().data["run"]["id"] == asked["id"]


@pytest.fixture
def export(home):
    memories = [{"id": "1", "memory": f"Codename is {CANARY}"}, {"id": "2", "memory": "喜欢喝茶"}]
    return write(home / "mem0.json", json.dumps(memories))


def test_an_import_is_taken_back_and_can_be_made_again(root, memory, export):
    before = state(memory)
    imported = memory.import_from("mem0", export)
    assert memory.import_from("mem0", export).data["id"] is None
    (run,) = memory.undoable().data["runs"]
    assert (run["id"], run["importer"], run["facts"]) == (imported.data["id"], "mem0", 2) and run["id"] in imported.text
    memory.undo()
    assert state(memory) == before and holding(root) == {"facts.yaml"}
    assert memory.import_from("mem0", export).data["imported"] == 2 and len(values(memory)) == 5
    memory.erase(memory.recall(CANARY).data["hits"][0]["id"])
    assert not holding(root)


def test_no_model_is_shown_an_undone_fact_when_the_memory_is_sharded(root, memory, model, open_memory):
    one_fact(memory, model, "codename", CANARY)
    memory.undo()
    model.replies, model.prompts = [{}, {}, {}], []
    assert open_memory(model=model, shard_threshold=1).organize().data["moved"]
    assert "codename" not in str(model.prompts) and len(values(memory)) == 3 and "facts/unsorted.yaml" in holding(root)


def test_what_was_undone_can_be_erased_and_what_was_erased_is_not_brought_back(root, memory, model):
    one_fact(memory, model, "codename", CANARY)
    id = id_of(memory, "codename")
    memory.undo()
    memory.erase(id)
    assert not holding(root)

    address = memory.note("address", "12 Elm Street").data["id"]
    write(root / "brief.md", BRIEF + "- Moving to 12 Elm Street.\n")
    organize(memory, model)
    memory.erase(address)
    memory.undo()
    assert not holding(root, "Elm") and brief(memory) == BRIEF.strip()


@pytest.mark.parametrize("brief_is_edited", [False, True])
def test_a_run_that_the_first_release_logged_is_undone_as_far_as_its_report_allows(
    root, memory, model, brief_is_edited
):
    organize(memory, model)
    for path in root.glob("log/changes-*"):
        path.unlink()
    (log,) = root.glob("log/*.json")
    write(log, json.dumps({key: value for key, value in json.loads(log.read_bytes()).items() if key != "id"}))
    if brief_is_edited:
        write(root / "brief.md", "- Mine.\n")
    result = memory.undo(memory.runs()[0]["id"])
    assert "confirmations" in result.text and ("The brief stays" in result.text) == brief_is_edited
    assert history(memory, "发布分支") == ["release"] and "editor" not in values(memory)
    assert not memory.candidates().data["total"]
    assert brief(memory) == ("- Mine." if brief_is_edited else BRIEF.strip())


@pytest.mark.slow
def test_the_command_lists_and_undoes(memory, export):
    id = cli_json("import", "mem0", export)["id"]
    assert f"{id}  import from mem0" in cli("undo", "--list").stdout
    assert "Would undo" in cli("undo", "--dry-run").stdout and len(values(memory)) == 5
    assert "Taken back (2)" in cli("undo", id).stdout and len(values(memory)) == 3
    assert "(undone)" in cli("undo", "--list").stdout
    assert "left to undo" in cli("undo", ok=False).stderr
